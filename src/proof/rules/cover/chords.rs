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
//!
//! **On a region** M is the supremum over that, and |f| ≤ M holds only there. So a loss may have a bᵢ only if it comes
//! from a window that lies inside, for every line through the cell. Any other bᵢM becomes bᵢ times a bound on N over the cube.
//! As |f| ≤ N everywhere, N's values [around a cell](super::curvature) give losses too. The same losses bound f's distance
//! from its multilinear interpolant, so V may be a bound on N's interpolant over [the cell's part](super::edge) of the region.
//! A cell that misses the region needs no bound. If M is not attained, take points that come ever nearer to it.

use faer::Mat;
use rayon::prelude::*;

use super::corners::Corners;
use super::curvature::{Grid, Grids};
use super::differences::Loss;
use super::edge::highest_within;
use super::windows::Windows;
use super::{Cell, CellBound, CellRule, MOST_AXES, worst_axis};
use crate::kernel::UnitKernel;
use crate::number::{Ball, Ball64, Enclosure};
use crate::problem::{Position, Problem, Region};

/// The most cells on which the supremum over the cube is bounded, for the sake of a region.
const MOST_ROUGH_CELLS: usize = 1 << 15;
/// A loss that is worth the nodes of a grid around a cell.
const WORTH_A_GRID: f64 = 0.06;

/// The loss on each axis.
type Losses = [Loss; MOST_AXES];

/// The rule, for a seminorm that `at` bounds at given points. All values are in units of 2^`unit`.
pub struct Chords<'a, F> {
    at: F,
    windows: Vec<Windows<'a>>,
    /// For the spline −r, the factor of each axis in r/2, in the square of the unit.
    metric: Option<Vec<Ball64>>,
    region: Option<Region>,
    /// Where there is a region, bounds the supremum over the cube.
    ceiling: f64,
    grids: Grids,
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
        Chords {
            at,
            windows,
            metric: None,
            region: None,
            ceiling: f64::INFINITY,
            grids: Grids::default(),
            corners: Corners::new(),
            largest_seen: 0.0,
        }
    }

    fn losses(&mut self, mut loss: impl FnMut(&mut Windows) -> Loss) -> Losses {
        let mut losses = [Loss::absolute(0.0); MOST_AXES];
        losses.iter_mut().zip(&mut self.windows).for_each(|(own, windows)| *own = loss(windows));
        losses
    }

    /// The bound for a cell on which the interpolant of the corners is at most `value`.
    fn upper(&self, cell: &Cell, value: f64, losses: &Losses) -> f64 {
        let (mut top, mut bottom) = (Ball64::from(value), Ball64::from(1.0));
        for loss in &losses[..cell.dimension()] {
            (top, bottom) = (top + loss.absolute, bottom - loss.relative);
        }
        let upper = if bottom.lower() > 0.0 { (top / bottom).upper() } else { f64::INFINITY };
        let by_diagonal = self.metric.as_ref().map_or(f64::INFINITY, |metric| {
            let squares = metric.iter().enumerate().map(|(a, &m)| (m * cell.width(a)).square());
            (squares.sum::<Ball64>().positive_part().sqrt().positive_part().sqrt() + value).upper()
        });
        upper.min(by_diagonal)
    }

    /// The bounds for the supremum over the cube.
    fn bound_on_cube(&mut self, cells: &[Cell]) -> Vec<CellBound> {
        let values = self.corners.of(cells, &self.at);
        self.largest_seen = values.iter().copied().fold(self.largest_seen, f64::max);
        let corners = values.chunks(1 << self.windows.len());
        let bound = |(cell, corners): (&Cell, &[f64])| {
            let losses = self.losses(|windows| windows.loss(cell));
            CellBound {
                upper: self.upper(cell, corners.iter().copied().fold(0.0, f64::max), &losses),
                axis: worst_axis(cell, |axis| losses[axis].size()),
            }
        };
        cells.iter().zip(corners).map(bound).collect()
    }

    /// For each cell, the losses from a grid around it, unless those that it has are small or no grid serves.
    fn by_grids(&mut self, cells: &[Cell], known: &[[Losses; 2]]) -> Vec<Option<Losses>> {
        let grids = std::mem::take(&mut self.grids);
        let around = |(cell, [_, best]): (&Cell, &[Losses; 2])| {
            let is_large = best.iter().map(|loss| loss.size()).sum::<f64>() > WORTH_A_GRID;
            is_large.then(|| grids.around(cell)).flatten()
        };
        let around: Vec<Option<Grid>> = cells.iter().zip(known).map(around).collect();
        let served =
            cells.iter().zip(&around).filter_map(|(cell, grid)| Some((cell, grid.as_ref()?)));
        let values = self.corners.at(
            self.windows.len(),
            served.flat_map(|(cell, grid)| grid.nodes(cell)),
            &self.at,
        );
        let mut rest = &values[..];
        let mut losses = |grid: Grid| {
            let own = rest.split_off(..grid.size()).expect("each node has a value");
            grid.losses(own).map(Loss::absolute)
        };
        let all = around.into_iter().map(|grid| grid.map(&mut losses)).collect();
        self.grids = grids;
        all
    }

    /// The bounds for the supremum over a region, on cells that may meet it. Each says whether it lies inside.
    fn bound_within(&mut self, region: &Region, cells: &[Cell], inside: &[bool]) -> Vec<CellBound> {
        let (values, ceiling) = (self.corners.of(cells, &self.at), self.ceiling);
        for (cell, corners) in cells.iter().zip(values.chunks(1 << self.windows.len())) {
            for (index, &value) in corners.iter().enumerate() {
                let point =
                    (0..cell.dimension()).map(|axis| cell.coordinate(cell.corner(index), axis));
                if value > self.largest_seen && region.holds(&point.collect::<Vec<_>>()) {
                    self.largest_seen = value;
                }
            }
        }
        let known = |(cell, is_inside): (&Cell, &bool)| {
            [None, is_inside.then_some(region)]
                .map(|room| self.losses(|windows| windows.loss_within(cell, room, ceiling)))
        };
        let known: Vec<[Losses; 2]> = cells.iter().zip(inside).map(known).collect();
        let by_grids = self.by_grids(cells, &known);
        let corners = values.par_chunks(1 << self.windows.len());
        let highest = |(i, corners): (usize, &[f64])| match inside[i] {
            true => corners.iter().copied().fold(0.0, f64::max),
            false => highest_within(region, &cells[i], corners),
        };
        let highest: Vec<f64> = corners.enumerate().map(highest).collect();
        let bound = |(i, corners): (usize, &[f64])| {
            let ways = known[i].iter().chain(&by_grids[i]);
            let uppers = ways.map(|losses| self.upper(&cells[i], highest[i], losses));
            // A grid shrinks with its cell, so its losses do not tell which axis to halve.
            let (upper, losses) = (uppers.fold(f64::INFINITY, f64::min), &known[i][1]);
            // Where the boundary crosses, a steep rise along an axis costs something too.
            let rise = |axis: usize| {
                let rises = (0..corners.len()).map(|own| corners[own] - corners[own ^ 1 << axis]);
                if inside[i] { 0.0 } else { rises.fold(0.0, f64::max) / 8.0 }
            };
            CellBound {
                upper,
                axis: worst_axis(&cells[i], |axis| losses[axis].size() + rise(axis)),
            }
        };
        values.chunks(1 << self.windows.len()).enumerate().map(bound).collect()
    }

    /// Bounds that supremum roughly, on equal cells that are just small enough.
    fn rough_supremum(&mut self) -> f64 {
        let dimension = self.windows.len();
        let mut cells = vec![Cell::whole(dimension)];
        for (axis, windows) in self.windows.iter_mut().enumerate() {
            let mut is_fine = |cell: &Cell| {
                let loss = windows.loss(cell);
                loss.absolute.is_finite() && loss.relative * dimension as f64 <= 0.6
            };
            while !is_fine(&cells[0]) {
                if cells.len() >= MOST_ROUGH_CELLS {
                    return f64::INFINITY;
                }
                let halves = |cell: &Cell| cell.halves(axis).expect("so few cells are coarse");
                cells = cells.iter().flat_map(halves).collect();
            }
        }
        self.bound_on_cube(&cells).iter().map(|bound| bound.upper).fold(0.0, f64::max)
    }
}

impl<F: Fn(Mat<f64>) -> Vec<f64>> CellRule for Chords<'_, F> {
    fn bound(&mut self, cells: &[Cell]) -> Vec<CellBound> {
        let Some(region) = self.region.clone() else { return self.bound_on_cube(cells) };
        let positions = cells.iter().map(|cell| cell.position(&region)).enumerate();
        let kept: Vec<(usize, Position)> =
            positions.filter(|(_, position)| *position != Position::Outside).collect();
        let (some, inside): (Vec<Cell>, Vec<bool>) =
            kept.iter().map(|&(i, position)| (cells[i], position == Position::Inside)).unzip();
        let bounds = self.bound_within(&region, &some, &inside);
        let mut all = vec![CellBound::NONE; cells.len()];
        kept.iter().zip(bounds).for_each(|(own, bound)| all[own.0] = bound);
        all
    }

    fn confine(&mut self, region: &Region) {
        self.region = Some(region.clone());
        self.grids = Grids::new(self.windows.len(), |axis, n| self.windows[axis].taylor_size(n));
        if self.windows.iter().any(Windows::needs_ceiling) {
            (self.ceiling, self.largest_seen) = (self.rough_supremum(), 0.0);
        }
    }

    fn largest_seen(&self) -> f64 {
        self.largest_seen
    }

    fn evaluations(&self) -> usize {
        self.corners.count()
    }
}
