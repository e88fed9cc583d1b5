//! The dense solve of Kon and Plaskota's Theorem 2 and Remark 2: (M + γΣ)c = y − mean.

use nalgebra::DMatrix;
use rug::Float;

use crate::kernel::Points;
use crate::model::system::{
    MOST_BITS, MOST_DENSE_ROWS, Ridge, System, covariance, factor, remark_ridge,
};
use crate::model::{Layer, Network, NetworkError, Parts};
use crate::number::{BINARY64, Matrix};
use crate::problem::{Numbers, Problem, Transform};
use crate::search::wide_cost;

/// About the nanoseconds that one factorisation over rug may take.
const MOST_WORK: f64 = 4e9;

/// The factored system for one set of sample points, which any number of targets share.
///
/// With exact samples it solves Mc = y − mean, where M is the points' Gram matrix. With noise of
/// level δ and radius a, it solves (M + γΣ)c = y − mean for γ = δ²/a². Σ is the noise's covariance or
/// the identity, and a is 1 if no radius is stated. Nothing else is ever added to M: where binary64
/// cannot resolve it, the solve moves to more bits. Under a trend, c annihilates it, and a polynomial takes
/// the place of the mean.
pub struct Solver {
    pub(super) layer: Layer,
    pub(super) factor: System,
}

impl Solver {
    /// Factors the system for these points, one a row, in the domain's own coordinates.
    pub fn new(problem: &Problem, points: impl Into<Numbers>) -> Result<Solver, NetworkError> {
        let layer = Layer::new(problem, points.into(), BINARY64)?;
        let radius = problem.radius().map_or(1.0, |radius| radius.to_f64());
        let ridge = remark_ridge(&layer, radius);
        Solver::with_ridge(layer, Ridge::Uniform(ridge))
    }

    /// Starts from the precision of `layer`.
    pub(super) fn with_ridge(mut layer: Layer, ridge: Ridge) -> Result<Solver, NetworkError> {
        let size = layer.points.count();
        if size > MOST_DENSE_ROWS {
            return Err(NetworkError::TooManyRows);
        }
        if let Some(covariance) = covariance(&layer.problem) {
            NetworkError::expect(
                "samples, one for each row of the covariance,",
                size,
                covariance.size(),
            )?;
        }
        layer.reproduction()?;
        let mut last_rank = 0;
        loop {
            let bits = layer.bits();
            if let Some(factor) = factor(&layer, ridge) {
                // A kernel of finite rank stays singular at every precision.
                let is_whole = factor.rank() == size || factor.rank() == last_rank && bits >= 1024;
                last_rank = factor.rank();
                if is_whole && is_resolved(&layer, &factor, ridge) {
                    return Ok(Solver { layer, factor });
                }
            }
            let next = (2 * bits).next_power_of_two();
            if next > MOST_BITS || factorisation_work(size, next) > MOST_WORK {
                return Err(NetworkError::IllConditioned { bits });
            }
            layer = Layer::new(&layer.problem, layer.centres.clone(), next)?;
        }
    }

    /// The precision that the system needed.
    pub fn bits(&self) -> u32 {
        self.layer.bits()
    }

    /// The network for these values: a row for each point, a column for each target.
    pub fn fit(&self, values: impl Into<Numbers>) -> Result<Network, NetworkError> {
        let values = values.into();
        NetworkError::expect("rows of values", values.rows(), self.layer.points.count())?;
        if !values.is_finite() {
            return Err(NetworkError::NotFinite);
        }
        let is_negative = |t| (0..values.rows()).any(|i| values.get(i, t) <= 0);
        if self.layer.problem.transform() == Transform::Log
            && (0..values.columns()).any(is_negative)
        {
            return Err(crate::rules::Refusal("values above 0, for their logarithms").into());
        }
        Ok(self.network(&self.layer.problem.centred(&values, self.bits())).0)
    }

    /// The network for rows of values of f less the mean, and its weights as [`solve`](Solver::solve) gives them.
    pub(super) fn network(&self, rows: &Matrix) -> (Network, Matrix) {
        let weights = self.factor.solve(rows);
        let trend =
            self.factor.reduction.as_ref().map(|it| it.coefficients(rows, &weights).transpose());
        (Network { trend, ..Network::from_unit_weights(self.layer.clone(), &weights) }, weights)
    }

    /// The weights for the kernel on the unit cube, a row for each target.
    pub(super) fn solve(&self, values: &Numbers) -> Matrix {
        self.factor.solve(&self.layer.problem.centred(values, self.bits()))
    }

    /// The power function √(K(x, x) − k(x)ᵀ(M + γΣ)⁻¹k(x)) at some points, with no promise. With exact
    /// samples it is the worst error there for a radius of 1.
    pub fn power(&self, points: impl Into<Numbers>) -> Result<Vec<f64>, NetworkError> {
        power(&self.layer, &self.factor, &points.into())
    }

    /// The same at points of the unit cube.
    pub(super) fn powers(&self, points: &Points) -> Vec<f64> {
        powers(&self.layer, &self.factor, points)
    }
}

/// [`Solver::power`], for the parts of a solver.
pub(super) fn power(
    layer: &Layer,
    factor: &System,
    points: &Numbers,
) -> Result<Vec<f64>, NetworkError> {
    let column =
        |tile: &Points| Ok(DMatrix::from_vec(tile.count(), 1, powers(layer, factor, tile)));
    Ok(layer.in_tiles(points, 1, column)?.data.into())
}

fn powers(layer: &Layer, factor: &System, points: &Points) -> Vec<f64> {
    let Parts { kernel, points: centres, .. } = &**layer;
    let amplitude = kernel.amplitude().middle();
    let mut cross = kernel.enclose(points, centres).into_estimate();
    let mut squares = kernel.enclose_diagonal(points).into_estimate();
    if let Some((reduction, polynomials)) =
        factor.reduction.as_ref().zip(layer.polynomials.as_ref())
    {
        let (start, images) = reduction.start(polynomials.enclose(points, layer.bits()).estimate());
        squares.add_multiple(-1.0, &start.row_dots(&cross));
        cross.add_multiple(-1.0, &images);
        squares.add_multiple(-1.0, &start.row_dots(&cross));
    }
    let whitened = factor.whiten(&cross);
    squares.add_multiple(-1.0, &whitened.row_dots(&whitened));
    let root = |square: Float| if square < 0 { 0.0 } else { square.sqrt().to_f64() };
    (0..points.count()).map(|i| root(squares.get(i, 0) * &amplitude)).collect()
}

/// About the nanoseconds that a factorisation takes.
pub(super) fn factorisation_work(size: usize, bits: u32) -> f64 {
    let (product, entry) = if bits > BINARY64 { (wide_cost(bits), 60.0) } else { (0.03, 30.0) };
    (size as f64 / 6.0 + entry) * (size as f64).powi(2) * product
}

/// The bits that a solve in binary64 may lose. More bits cost more for more samples, so binary64 is then
/// kept longer.
pub(super) fn bits_to_lose(size: usize) -> f64 {
    match size {
        ..=100 => 27.0,
        101..=400 => 40.0,
        _ => 48.0,
    }
}

/// The same with noise. The rounding of the network's values is then about a thirtieth of its residuals.
pub(super) const BITS_TO_LOSE_WITH_NOISE: f64 = 48.0;

/// Whether rounding is small beside the system's least eigenvalues.
fn is_resolved(layer: &Layer, factor: &System, ridge: Ridge) -> bool {
    let (size, bits) = (layer.points.count(), layer.bits());
    let allowed = if bits > BINARY64 { f64::from(bits) - 64.0 } else { bits_to_lose(size) };
    if let (Ridge::Uniform(ridge), None) = (ridge, covariance(&layer.problem))
        && (size as f64 / ridge).log2() <= allowed.max(BITS_TO_LOSE_WITH_NOISE)
    {
        return true;
    }
    // For entries of no pattern and mean square 1, bᵀA⁻¹b is about the trace of A⁻¹.
    let scattered = |_, j: usize| Float::with_val(BINARY64, 1.4 * ((j * j) as f64 + 0.5).sin());
    let whitened = factor.whiten(&Matrix::from_fn(1, size, bits, scattered));
    whitened.row_dots(&whitened).get(0, 0).log2() <= allowed
}
