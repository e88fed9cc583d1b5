//! Finds k functionals whose largest error is small, among the combinations of a few times k samples.
//!
//! The leading eigenvectors in the Newton basis are the start. They then tilt toward the others, to lower
//! a soft maximum of the error.

use faer::{Mat, MatRef, Side};

use super::Budget;
use super::survey::Survey;
use super::working::Working;
use crate::approx::{Inverse, Pivoted, minimise};
use crate::number::select;
use crate::number::{Matrix, product, row_sums};
use crate::problem::{Design, Problem};
use crate::rules::{Fact, SubspaceCover};

/// The sharpness and the number of evaluations of each stage.
const STAGES: [(i32, f64); 3] = [(4, 15.0), (14, 20.0), (40, 20.0)];
/// The most functionals at the default effort.
const MOST_FUNCTIONALS: f64 = 250.0;

/// The eigenfunctions at the probes. The subspace is spanned by the columns of `leading` + `others` · Z.
struct Modes {
    diagonal: Vec<f64>,
    leading: Mat<f64>,
    others: Mat<f64>,
}

impl Modes {
    /// ln(Σ error^(2·`sharpness`))/`sharpness`, its gradient in Z, and the largest squared error.
    fn soft_maximum(
        &self,
        tilt: MatRef<f64>,
        sharpness: i32,
        budget: &Budget,
    ) -> (f64, Mat<f64>, f64) {
        let values = product(self.others.as_ref(), tilt) + &self.leading;
        let gram =
            product(tilt.transpose(), tilt) + Mat::<f64>::identity(tilt.ncols(), tilt.ncols());
        let inverse = Inverse::new(&Matrix::Double(gram), budget);
        let whitened = inverse.whiten(&Matrix::Double(values)).into_double();
        let explained = row_sums(whitened.as_ref(), whitened.as_ref(), |a, _| a * a);
        let squares: Vec<f64> = self
            .diagonal
            .iter()
            .zip(explained)
            .map(|(all, part)| (all - part).max(1e-18))
            .collect();
        let largest = squares.iter().copied().fold(0.0, f64::max);
        let terms: Vec<f64> =
            squares.iter().map(|square| (square / largest).powi(sharpness)).collect();
        let sum: f64 = terms.iter().sum();
        let active: Vec<usize> = (0..terms.len()).filter(|&i| terms[i] > 1e-3).collect();
        let weights = inverse.unwhiten(&Matrix::Double(select(&whitened, &active))).into_double();
        let factor = |i: usize| 2.0 * terms[active[i]] / (sum * squares[active[i]]);
        let scaled = Mat::from_fn(active.len(), tilt.ncols(), |i, j| weights[(i, j)] * factor(i));
        let (moments, mixed) = rayon::join(
            || product(weights.transpose(), scaled.as_ref()),
            || product(select(&self.others, &active).transpose(), scaled.as_ref()),
        );
        (
            largest.ln() + sum.ln() / f64::from(sharpness),
            product(tilt, moments.as_ref()) - mixed,
            largest,
        )
    }
}

/// Points of the unit cube, the functionals on them, and the largest error seen in the landscape.
fn propose(survey: &Survey, count: usize, budget: &Budget) -> Option<(Mat<f64>, Mat<f64>, f64)> {
    let (landscape, axes) = (&survey.landscape, survey.kernel.dimension());
    let points = survey.resolution.grid(
        [10.0, 20.0, 30.0][axes.min(3) - 1] * count as f64 + 400.0,
        0.4,
        &[],
    );
    let probes = landscape.embed(points.clone());
    let diagonal = landscape.diagonal(probes.as_ref());
    let column =
        |i| landscape.matrix(probes.as_ref(), probes.subrows(i, 1)).col_as_slice(0).to_vec();
    let floor = (0.07 * survey.greedy_error).powi(2);
    let proceed = |rank: usize, &square: &f64| {
        rank < 3 * count + 20 && (rank <= count || square > floor) && !budget.is_over()
    };
    let Pivoted { pivots, columns } = Pivoted::new(diagonal.clone(), column, proceed);
    let spare = pivots.len().checked_sub(count).filter(|&spare| spare > 0)?;
    let basis = Mat::from_fn(points.nrows(), pivots.len(), |i, j| columns[j][i]);
    let eigen = product(basis.transpose(), basis.as_ref()).self_adjoint_eigen(Side::Lower).ok()?;
    // The eigenvalues increase, so the leading vectors come last.
    let (others, leading) = eigen.U().split_at_col(spare);
    let modes = Modes {
        diagonal,
        leading: product(basis.as_ref(), leading),
        others: product(basis.as_ref(), others),
    };
    let values = eigen.S().column_vector();
    let scales: Vec<f64> =
        (0..count).map(|j| (values[spare] / values[spare + j]).abs().sqrt()).collect();
    let unpack = |flat: &[f64]| Mat::from_fn(spare, count, |l, j| flat[j * spare + l] * scales[j]);
    let (mut flat, mut largest) = (vec![0.0; spare * count], 1.0);
    let pace = (100.0 / count as f64).powi(2).clamp(0.3, 2.0) * budget.effort();
    for (sharpness, evaluations) in STAGES {
        let objective = |flat: &[f64]| {
            let (value, gradient, square) = (!budget.is_over())
                .then(|| modes.soft_maximum(unpack(flat).as_ref(), sharpness, budget))?;
            largest = square;
            Some((
                value,
                (0..flat.len())
                    .map(|i| gradient[(i % spare, i / spare)] * scales[i / spare])
                    .collect(),
            ))
        };
        minimise(&mut flat, |_| -1e3..=1e3, 0.3, (evaluations * pace).ceil() as usize, objective);
    }
    // From the Newton basis to the neurons.
    let mut functionals = product(others, unpack(&flat).as_ref()) + leading;
    select(&basis, &pivots).transpose().solve_upper_triangular_in_place(&mut functionals);
    Some((select(&points, &pivots), functionals.qr().compute_thin_Q() * 0.5, largest.sqrt()))
}

/// An upper bound on width(`count`) in the sup norm.
pub fn bound_subspace(
    problem: &Problem,
    count: usize,
    goal: Option<f64>,
    budget: &Budget,
) -> Option<Fact> {
    if problem.dimension() > 4
        || count == 0
        || count as f64 > MOST_FUNCTIONALS * budget.effort().cbrt()
    {
        return None;
    }
    let survey = Survey::new(problem, count, budget)?;
    let (points, functionals, error) = propose(&survey, count, budget)?;
    if survey.exponent == 0 && error > 0.998 {
        return None;
    }
    // The functionals suit these very points, so they keep more digits than a design does.
    let design = Design::near(problem.domain(), points.as_ref(), 10)?;
    let (cover, refinement) =
        Working::guess(problem, &design, survey.level(error), budget)?.cover(goal);
    let refinement =
        crate::rules::cover::Refinement { tolerance: refinement.tolerance.max(0.02), ..refinement };
    Fact::refined(problem, SubspaceCover { cover, functionals }, refinement, budget).ok()
}
