//! A smooth stand-in for the largest eigenvalue that a design leaves, and its gradient in the design.

use faer::{Mat, Scale};

use crate::approx::{Budget, Inverse};
use crate::number::{Matrix, product};

/// Some functionals that stand for the mean square, the largest first, as a search sees them.
pub trait Modes {
    /// Their Gram matrix G.
    fn gram(&self) -> &Mat<f64>;

    /// B: their values at K_t for each point t, as a column.
    fn cross(&self, points: &Mat<f64>) -> Mat<f64>;

    /// M: the points' own Gram matrix.
    fn samples(&self, points: &Mat<f64>) -> Mat<f64>;

    /// The gradient in the points of ⟨`moments`, M⟩/2 − ⟨`pull`, B⟩, for symmetric moments.
    fn gradient(&self, points: &Mat<f64>, moments: &Mat<f64>, pull: &Mat<f64>) -> Mat<f64>;
}

/// ln(Σ λᵖ)/p over the eigenvalues of C = G − BM⁻¹Bᵀ, for p = 2^`squarings`, and its gradient. With
/// U = BM⁻¹, a change of the design changes C by UdMUᵀ − dBUᵀ − UdBᵀ.
pub fn soft_maximum(
    modes: &dyn Modes,
    design: &Mat<f64>,
    squarings: u32,
    budget: &Budget,
) -> (f64, Mat<f64>) {
    let inverse = Inverse::new(&Matrix::Double(modes.samples(design)), budget);
    let whitened = inverse.whiten(&Matrix::Double(modes.cross(design)));
    let weights = inverse.unwhiten(&whitened).into_double();
    let whitened = whitened.into_double();
    // `pull` over `divisor` ends as Cᵖ⁻¹U over the trace of Cᵖ.
    let (mut pull, mut value, mut divisor) = (weights.clone(), 0.0, 1.0);
    if squarings == 0 {
        let trace = modes.gram().diagonal().column_vector().sum() - whitened.squared_norm_l2();
        divisor = trace.max(f64::MIN_POSITIVE);
        value = divisor.ln();
    } else {
        let mut power = modes.gram() - product(whitened.as_ref(), whitened.transpose());
        for squaring in 0..squarings {
            if squaring > 0 {
                power = product(power.as_ref(), power.as_ref());
            }
            let norm = power.norm_l2().max(f64::MIN_POSITIVE);
            power *= Scale(norm.recip());
            value += norm.ln() / f64::from(1 << squaring);
            divisor *= norm;
            pull = product(power.as_ref(), pull.as_ref());
        }
    }
    pull *= Scale(2.0 / divisor);
    (value, modes.gradient(design, &product(weights.transpose(), pull.as_ref()), &pull))
}
