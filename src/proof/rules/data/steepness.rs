//! The gradient of a network g over the unit cube.
//!
//! **Any kernel.** In a cell, ∂g is within ‖g‖ times the [slope's error](super::slope) of the slope across the
//! cell. That slope is within 2‖g‖ Σ chordⱼ/w of its largest value on the cell's edges.
//!
//! **A stationary kernel with three derivatives.** [`Chords`] bounds h = ∂ₐg from its values at corners, and needs
//! far fewer cells. With N = n + 1 and D for the kernel's bounds of order N, |∂ⱼⁿh| ≤ ‖g‖ Dⱼ (Dₐ/Dⱼ)^(1/N).
//!
//! **Proof.** Let mₖ be the norm of the difference of K of order k along a and N − k along j, which is the same at
//! every place. A difference may be moved to the other side of an inner product, so mₖ² ≤ mₖ₋₁mₖ₊₁ by Cauchy and
//! Schwarz. Hence m₁ ≤ m₀ (m_N/m₀)^(1/N). Divide by the steps, and let them go to 0.

use faer::Mat;
use rayon::prelude::*;

use super::Neurons;
use super::slope::{Segments, slope_error};
use super::supremum::climb;
use crate::approx::Budget;
use crate::kernel::{Points, least};
use crate::number::{BINARY64, Ball, Ball64, Enclosure};
use crate::rules::cover::{Cell, CellBound, CellRule, Chords, Corners, MOST_AXES, Refinement};

/// The centres at which the size of a derivative is gauged.
const PROBES: usize = 48;

impl Neurons<'_> {
    /// Bounds |∂g| along each axis of the cube, after about this many corners of cells for each at the
    /// default effort.
    pub fn steepest(&self, evaluations: usize, budget: &Budget) -> Vec<Ball> {
        let (kernel, dimension) = (self.kernel, self.kernel.dimension());
        let plain = (0..dimension).map(|axis| self.norm() * kernel.derivative(axis, 1));
        let refinement = Refinement { tolerance: 0.01, goal: None, evaluations };
        if dimension > MOST_AXES || evaluations == 0 {
            return plain.collect();
        }
        let is_smooth = kernel.is_stationary()
            && kernel.spline().is_none()
            && (0..dimension).all(|axis| kernel.derivative(axis, 3).is_known());
        if is_smooth {
            let refinement = Refinement { evaluations: evaluations / 2, ..refinement };
            let along = |axis| self.by_chords(axis, refinement, budget);
            let found: Vec<Ball> = (0..dimension).into_par_iter().map(along).collect();
            return plain.zip(found).map(|(plain, found)| least([plain, found])).collect();
        }
        let mut corners = Corners::new();
        let along = |(axis, plain): (usize, Ball)| {
            if !plain.is_known() {
                return plain;
            }
            let mut rule = Steepness {
                neurons: self,
                axis,
                corners: &mut corners,
                losses: vec![[None; 32]; dimension],
                largest_seen: 0.0,
                evaluations: 0,
            };
            least([plain, Ball::new(climb(&mut rule, dimension, refinement, budget), BINARY64)])
        };
        plain.enumerate().map(along).collect()
    }

    /// Encloses ∂g along an axis at points of the cube.
    fn derivatives(&self, points: Mat<f64>, axis: usize) -> Vec<Ball64> {
        let (points, norm) = (Points::exact(points), Ball64::from_ball(self.norm()));
        let segments = Segments::around(self.kernel, &points, axis);
        let ends = self.values(&segments.ends).into_iter().zip(self.values(&segments.starts));
        let slopes = ends.map(|(end, start)| (end - start) / segments.width());
        slopes
            .zip(segments.errors(&points))
            .map(|(slope, error)| slope.widen((norm * error).upper()))
            .collect()
    }

    fn by_chords(&self, own: usize, refinement: Refinement, budget: &Budget) -> Ball {
        let (kernel, dimension, centres) =
            (self.kernel, self.kernel.dimension(), self.centres.rounded());
        let count = centres.nrows().min(PROBES);
        let probe = |i: usize, axis| centres[(i * centres.nrows() / count, axis)].clamp(0.0, 1.0);
        let probes = self.derivatives(Mat::from_fn(count, dimension, probe), own);
        let unit = probes.into_iter().map(|slope| slope.abs().upper()).fold(0.0, f64::max);
        if !unit.is_normal() {
            return Ball::unknown(BINARY64);
        }
        let factor = self.norm().upper_end() / unit;
        let derivative = |axis: usize, order: u32| {
            let [along, across] = [axis, own]
                .map(|axis| kernel.derivative(axis, order + 1).with_bits(BINARY64).upper_end());
            let ratio = (across / &along).pow(&(Ball::new(1, BINARY64) / f64::from(order + 1)));
            along * ratio * &factor
        };
        let at = |points: Mat<f64>| {
            self.derivatives(points, own)
                .into_iter()
                .map(|slope| (slope.abs() / unit).upper())
                .collect()
        };
        let mut rule = Chords::of_function(dimension, derivative, at);
        Ball::new(climb(&mut rule, dimension, refinement, budget), BINARY64) * unit
    }
}

struct Steepness<'a> {
    neurons: &'a Neurons<'a>,
    axis: usize,
    corners: &'a mut Corners<Ball64>,
    /// By axis and level: ‖g‖ times the slope's error, or on the other axes times twice the chord.
    losses: Vec<[Option<f64>; 32]>,
    largest_seen: f64,
    evaluations: usize,
}

impl Steepness<'_> {
    fn loss(&mut self, cell: &Cell, axis: usize) -> Ball64 {
        let (neurons, width, is_own) = (self.neurons, cell.width(axis), axis == self.axis);
        let loss = *self.losses[axis][cell.level(axis)].get_or_insert_with(|| {
            let kernel = neurons.kernel;
            let unit = match is_own {
                true => slope_error(kernel, axis, width),
                false => kernel.chord(axis, &Ball::new(width, kernel.amplitude().bits())) * 2.0,
            };
            (unit * neurons.norm()).upper_f64()
        });
        Ball64::from(loss) / if is_own { 1.0 } else { cell.width(self.axis) }
    }
}

impl CellRule for Steepness<'_> {
    fn bound(&mut self, cells: &[Cell]) -> Vec<CellBound> {
        let (dimension, bit) = (self.losses.len(), 1 << self.axis);
        let values = self.corners.of(cells, |points| self.neurons.values(&Points::exact(points)));
        self.evaluations += values.len();
        let bound = |(cell, values): (&Cell, &[Ball64])| {
            let edges = (0..values.len()).filter(|corner| corner & bit == 0);
            let rise = edges.map(|corner| (values[corner | bit] - values[corner]).abs().upper());
            let mut upper = Ball64::from(rise.fold(0.0, f64::max)) / cell.width(self.axis);
            self.largest_seen = self.largest_seen.max(upper.upper());
            let mut worst = (0.0, self.axis);
            for axis in 0..dimension {
                let loss = self.loss(cell, axis);
                upper = upper + loss;
                // Halving the cell's own axis doubles the other losses, so they come first.
                let weight = loss.upper()
                    * if axis == self.axis { 1.0 } else { 2.0 * (dimension - 1) as f64 };
                worst = if weight > worst.0 { (weight, axis) } else { worst };
            }
            CellBound { upper: upper.upper(), axis: worst.1 }
        };
        cells.iter().zip(values.chunks(1 << dimension)).map(bound).collect()
    }

    fn largest_seen(&self) -> f64 {
        self.largest_seen
    }

    fn evaluations(&self) -> usize {
        self.evaluations
    }
}
