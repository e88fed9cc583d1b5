//! The norm that a matrix's inverse gives, from above.
//!
//! **Statement.** If W is square and ‖WMWᵀ − I‖ ≤ η < 1, then M is positive definite and
//! rᵀM⁻¹r ≤ ‖Wr‖²/(1 − η), since M⁻¹ = Wᵀ(WMWᵀ)⁻¹W.
//!
//! **Rounding.** With wᵢ the ‖·‖₁ of row i of W, entry (i, j) of WMWᵀ is off by at most
//! (exp(e + 2ρ) − 1) wᵢwⱼ, where e is M's error and ρ that of a dot product.

use crate::approx::Inverse;
use crate::number::{Ball, Ball64, Enclosed, Enclosure, Matrix, Shape};

/// Bounds √(rᵀM⁻¹r) for the one row r, and a symmetric M whose entries are at most 1 in size. There is
/// no bound unless `inverse` proves that M is positive definite.
pub(super) fn inverse_norm(matrix: &Enclosed, inverse: &Inverse, row: &Enclosed) -> Option<Ball> {
    let (factor, size, zero) = (&inverse.factor, matrix.values.rows(), Ball::new(0, 64));
    if size == 0 || factor.rows() != size {
        return (size == 0).then_some(zero);
    }
    let rounding = Matrix::rounding(factor.bits(), size + 1);
    let norms = factor.row_norms().into_iter().map(|norm| norm.to_ball());
    let weight = norms.fold(zero.clone(), |sum, norm| sum + norm.square());
    let mut defect =
        factor.times(&factor.times(&matrix.values, Shape::Full).transpose(), Shape::Full);
    defect.add_to_diagonal(|_| -1.0);
    let sums = defect.row_norms().into_iter().chain(defect.transpose().row_norms());
    let largest = Ball64::from(sums.map(Ball64::upper).fold(0.0, f64::max)).to_ball();
    let eta = largest * (&rounding + 1.0) + (&matrix.error + &rounding * 2.0).exp_m1() * &weight;

    let entry = |matrix: &Matrix, i, j| Ball::new(&matrix.get(i, j), 64).abs();
    let tallest = (0..size).fold(zero.clone(), |most, j| most.max(&entry(&row.values, 0, j)));
    let image = factor.times(&row.values.transpose(), Shape::Full);
    let length = (0..size).fold(zero, |sum, i| sum + entry(&image, i, 0).square()).sqrt();
    let slack = (&row.error + rounding * (tallest + &row.error)) * weight.sqrt();
    let margin = 1.0 - eta;
    margin.is_positive().then(|| (length + slack) / margin.sqrt())
}
