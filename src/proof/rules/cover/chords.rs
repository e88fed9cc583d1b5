//! Bounds a supremum from values at the corners of cells. It suits differentiable kernels.
//!
//! **Statement.** Let N be a seminorm on the space with N ≤ ‖·‖, such as the distance to a subspace,
//! and let M be the largest N(K_x), attained in a cell whose corners have N(K_z) ≤ V. If on each axis
//! every f with ‖f‖ ≤ 1 and |f| ≤ M is within aᵢ + bᵢM of its chords in the cell, and Σbᵢ < 1, then
//! M ≤ (V + Σaᵢ)/(1 − Σbᵢ).
//!
//! **Proof.** By Hahn and Banach some f with ‖f‖ ≤ 1 has |f(x)| ≤ N(K_x) everywhere, and equals M at
//! the largest point. Move from there to the better end of the cell on each axis in turn. Each move
//! loses at most aᵢ + bᵢM, and the last one ends at a corner.
//!
//! Under a trend, N need only be at most the norm of functionals that annihilate it, and ‖f‖ is the seminorm.
//! For the spline −r and a trend of degree at most 1, f is also within √(D/2) of its multilinear interpolant on
//! a cell of diagonal D. With that interpolant's weights on corners z and z′, the error has the squared norm
//! 2 E|x − z| − E|z − z′| ≤ 2√v − 2v/D ≤ D/2, where v = E|x − z|².

use faer::Mat;

use super::corners::Corners;
use super::differences::Loss;
use super::windows::Windows;
use super::{Cell, CellBound, CellRule, MOST_AXES, worst_axis};
use crate::kernel::UnitKernel;
use crate::number::{Ball, Ball64, Enclosure};
use crate::problem::Problem;

/// The rule, for a seminorm that `at` bounds at given points. All values are in units of 2^`unit`.
pub struct Chords<'a, F> {
    at: F,
    windows: Vec<Windows<'a>>,
    /// For the spline −r, the factor of each axis in r/2, in the square of the unit.
    metric: Option<Vec<Ball64>>,
    corners: Corners<f64>,
    largest_seen: f64,
}

impl<'a, F: Fn(Mat<f64>) -> Vec<f64>> Chords<'a, F> {
    /// `at` takes points as rows, and never gives NaN. The bounds are best if the supremum is near 1.
    pub fn new(kernel: &'a dyn UnitKernel, unit: i32, at: F) -> Self {
        let windows =
            (0..kernel.dimension()).map(|axis| Windows::new(kernel, axis, unit)).collect();
        Chords::with_windows(windows, at)
    }

    /// The same for any problem. `at` must move its points [to categories](crate::problem::Domain::snapped).
    pub fn of(problem: &Problem, kernel: &'a dyn UnitKernel, unit: i32, at: F) -> Self {
        let windows = (0..kernel.dimension()).map(|axis| Windows::of(problem, kernel, axis, unit));
        let is_low = problem.trend().is_some_and(|trend| trend.degree() <= 1);
        let metric =
            kernel.spline().filter(|(power, _)| *power == 1 && is_low).map(|(_, scales)| {
                scales
                    .iter()
                    .map(|scale| Ball64::from_ball(scale.times_power_of_two(-2 * unit - 1)))
                    .collect()
            });
        Chords { metric, ..Chords::with_windows(windows.collect(), at) }
    }

    /// The same, given for each axis and level how far such functions are from their chords.
    pub(in crate::proof::rules) fn with_losses(
        losses: impl Iterator<Item = Vec<Loss>>,
        at: F,
    ) -> Self {
        let windows = losses.enumerate().map(|(axis, table)| Windows::from_table(axis, table));
        Chords::with_windows(windows.collect(), at)
    }

    /// For the size of one function, given bounds on its derivatives by axis and order.
    pub(in crate::proof::rules) fn of_function(
        dimension: usize,
        derivative: impl Fn(usize, u32) -> Ball,
        at: F,
    ) -> Self {
        let windows = |axis| Windows::of_function(axis, |order| derivative(axis, order));
        Chords::with_windows((0..dimension).map(windows).collect(), at)
    }

    fn with_windows(windows: Vec<Windows<'a>>, at: F) -> Self {
        Chords { at, windows, metric: None, corners: Corners::new(), largest_seen: 0.0 }
    }
}

impl<F: Fn(Mat<f64>) -> Vec<f64>> CellRule for Chords<'_, F> {
    fn bound(&mut self, cells: &[Cell]) -> Vec<CellBound> {
        let values = self.corners.of(cells, &self.at);
        self.largest_seen = values.iter().copied().fold(self.largest_seen, f64::max);
        let corners = values.chunks(1 << self.windows.len());
        let bound = |(cell, corners): (&Cell, &[f64])| {
            let value = corners.iter().copied().fold(0.0, f64::max);
            let (mut top, mut bottom, mut losses) =
                (Ball64::from(value), Ball64::from(1.0), [0.0; MOST_AXES]);
            for (axis, windows) in self.windows.iter_mut().enumerate() {
                let Loss { absolute, relative } = windows.loss(cell);
                (top, bottom, losses[axis]) =
                    (top + absolute, bottom - relative, absolute + relative);
            }
            let upper = if bottom.lower() > 0.0 { (top / bottom).upper() } else { f64::INFINITY };
            let by_diagonal = self.metric.as_ref().map_or(f64::INFINITY, |metric| {
                let squares = metric.iter().enumerate().map(|(a, &m)| (m * cell.width(a)).square());
                (squares.sum::<Ball64>().positive_part().sqrt().positive_part().sqrt() + value)
                    .upper()
            });
            CellBound { upper: upper.min(by_diagonal), axis: worst_axis(cell, |axis| losses[axis]) }
        };
        cells.iter().zip(corners).map(bound).collect()
    }

    fn largest_seen(&self) -> f64 {
        self.largest_seen
    }

    fn evaluations(&self) -> usize {
        self.corners.count()
    }
}
