//! Encloses the residual r = f − mean − q on cells.
//!
//! **Statement.** On a cell, r lies within the [stencil's bound](super::stencil) of its interpolant, and
//! so does its root mean square. It also lies in the range of f − mean less that of q.
//!
//! The first bound keeps the cancellation between f and q. The second needs no derivative of f.

use faer::{Mat, MatRef};
use rayon::prelude::*;

use super::formula::{Smoothness, coordinates, hull, spread};
use super::kernel_neurons::KernelNeurons;
use super::network::{Sum, Zero};
use super::ridges::Ridges;
use super::{Formula, KnownNetwork, MOST_TERMS, Stencil, Units};
use crate::approx::Budget;
use crate::number::{BINARY64, Ball64};
use crate::problem::{Norm, Position, Problem, Region, Target};
use crate::rules::Refusal;
use crate::rules::cover::{Cell, MOST_AXES, Partition, worst_axis};
use crate::rules::fact::require;

/// About how many nodes one thread takes at a time.
const TILE: usize = 4096;

/// What is known of the residual on one cell.
#[derive(Clone, Copy)]
pub struct Patch {
    /// Encloses its values.
    pub range: Ball64,
    /// Encloses the integral of its square. It is found only outside the sup norm.
    pub integral: Ball64,
    /// The node at which it is largest, or unknown, and the value there.
    pub peak: (usize, Ball64),
    /// Roughly, the part of `range` that is rounding.
    pub rounding: f64,
    /// The axis along which halving would help most.
    pub axis: usize,
    /// Roughly, the work that it took.
    pub work: usize,
}

/// The residual of one network, on the unit cube.
pub struct Residual<'a> {
    formula: Formula,
    sum: &'a dyn Sum,
    /// For each axis, what holds of f on the whole cube. It is empty past [`MOST_AXES`].
    everywhere: Vec<Smoothness>,
    is_integrated: bool,
    costs: [(usize, usize); 2],
    region: Option<&'a Region>,
}

impl Residual<'_> {
    /// Checks that `network` is one for `target`, and hands its residual to `work`.
    pub fn with<T>(
        problem: &Problem,
        target: &Target,
        network: &KnownNetwork,
        work: impl FnOnce(&Residual) -> Result<T, Refusal>,
    ) -> Result<T, Refusal> {
        let (weights, domain, dimension) =
            (&network.weights, problem.domain(), problem.dimension());
        require(target.check(problem).is_ok(), "a function of the domain's axes")?;
        require(weights.len() <= MOST_TERMS, "a number of neurons within the limit")?;
        require(weights.iter().all(|weight| weight.is_finite()), "finite weights")?;
        let gap = target.function.hidden_gap(&coordinates(problem, &target.function));
        require(gap.is_none(), "a function that is defined in the domain")?;
        let run = |sum: &dyn Sum| {
            let formula = Formula::new(problem, &target.function);
            let axes = (0..dimension).filter(|_| dimension <= MOST_AXES);
            let everywhere =
                axes.map(|axis| formula.smoothness(|_| Ball64::between(0.0, 1.0), axis)).collect();
            let (costs, is_integrated) =
                ([formula.costs(), sum.costs()], problem.norm() != Norm::Sup);
            work(&Residual {
                formula,
                sum,
                everywhere,
                is_integrated,
                costs,
                region: domain.region(),
            })
        };
        match (&network.units, &target.activation) {
            (Units::None, _) if weights.is_empty() => run(&Zero(dimension)),
            (Units::Centres(centres), None) if centres.len() == weights.len() => {
                require(!weights.is_empty(), "a neuron")?;
                require(centres.check(domain).is_ok(), "centres inside the domain")?;
                let kernel = problem.unit_kernel(BINARY64);
                let kernel = kernel.ok_or(Refusal("a kernel with a numerical form"))?;
                run(&KernelNeurons::new(&*kernel, &centres.in_unit_cube(domain, BINARY64), weights))
            }
            (Units::Ridges(ridges), Some(activation)) if ridges.len() == weights.len() => {
                let fits = ridges.iter().all(|ridge| ridge.frequency.len() == dimension);
                require(fits, "a frequency for each axis")?;
                let ridges = Ridges::new(domain, activation, ridges, weights);
                require(ridges.has_no_hidden_gap(), "an activation that is defined")?;
                run(&ridges)
            }
            _ => Err(Refusal("neurons of the kind that is asked for, each with a weight")),
        }
    }

    /// Encloses the value at each row.
    pub fn values(&self, points: MatRef<f64>) -> Vec<Ball64> {
        let (own, network) = (self.formula.values(points), self.sum.values(points));
        own.into_iter().zip(network).map(|(f, q)| f - q).collect()
    }

    /// Encloses f − mean on the whole cube, in one step.
    pub(super) fn range_of_function(&self) -> Ball64 {
        self.formula.range(|_| Ball64::between(0.0, 1.0))
    }

    /// The coordinates of a node of a cell.
    pub fn node(&self, cell: &Cell, node: usize) -> Vec<f64> {
        (0..cell.dimension()).map(|axis| self.sum.stencil().coordinate(cell, node, axis)).collect()
    }

    /// What is proved of a cell against the domain.
    pub(crate) fn position(&self, cell: &Cell) -> Position {
        self.region.map_or(Position::Inside, |region| cell.position(region))
    }

    /// The patch of each cell of a partition that may meet the domain, in its order.
    pub(super) fn on(&self, partition: &Partition, budget: &Budget) -> Result<Vec<Patch>, Refusal> {
        require(!self.everywhere.is_empty(), "a dimension within the limit")?;
        let mut cells = partition.cells(self.everywhere.len()).ok_or(Refusal("a partition"))?;
        cells.retain(|cell| self.position(cell) != Position::Outside);
        let mut patches = Vec::with_capacity(cells.len());
        for cells in cells.chunks(1 << 14) {
            require(!budget.is_over(), "more time")?;
            patches.extend(self.patches(cells));
        }
        Ok(patches)
    }

    /// The patch of each cell. None depends on the other cells.
    pub fn patches(&self, cells: &[Cell]) -> Vec<Patch> {
        let (stencil, dimension) = (self.sum.stencil(), self.everywhere.len());
        let size = stencil.size(dimension);
        let tile = |cells: &[Cell]| -> Vec<Patch> {
            let nodes = Mat::from_fn(cells.len() * size, dimension, |row, axis| {
                stencil.coordinate(&cells[row / size], row % size, axis)
            });
            let (own, network) =
                (self.formula.values(nodes.as_ref()), self.sum.values(nodes.as_ref()));
            let values = own.chunks(size).zip(network.chunks(size));
            cells.iter().zip(values).map(|(cell, (f, q))| self.patch(stencil, cell, f, q)).collect()
        };
        cells.par_chunks((TILE / size).clamp(1, 512)).flat_map_iter(tile).collect()
    }

    fn patch(&self, stencil: Stencil, cell: &Cell, own: &[Ball64], network: &[Ball64]) -> Patch {
        let dimension = cell.dimension();
        let values: Vec<Ball64> = own.iter().zip(network).map(|(&f, &q)| f - q).collect();
        let coefficients = stencil.coefficients(&values, dimension);
        let total = |losses: &[f64]| {
            let horner = |sum: Ball64, &loss: &f64| sum * stencil.lebesgue() + loss;
            losses[..dimension].iter().rfold(Ball64::from(0.0), horner).upper()
        };
        let [(value_cost, form_cost), (sum_cost, remainder_cost)] = self.costs;
        let mut work = values.len() * (1 + value_cost + sum_cost) + remainder_cost;
        let of_network = self.sum.remainders(cell);
        let (mut losses, mut own_range, mut is_rough) = (of_network, Ball64::UNKNOWN, false);
        for (axis, everywhere) in self.everywhere.iter().enumerate() {
            let width = Ball64::from(cell.width(axis));
            let mut remainder = everywhere.remainder(stencil, width);
            // A Taylor form of the cell's own is costly, and pays only where f is the larger loss.
            if remainder > of_network[axis] {
                let here = self.formula.smoothness(|axis| cell.enclosure(axis), axis);
                remainder = remainder.min(here.remainder(stencil, width));
                own_range = own_range.intersection(here.range);
                is_rough |= !here.slope.is_known();
                work += form_cost;
            }
            losses[axis] = (Ball64::from(remainder) + of_network[axis]).upper();
        }
        let loss = total(&losses);
        let mut range = hull(&coefficients).widen(loss);
        if own_range.is_known() {
            let network = hull(&stencil.coefficients(network, dimension)).widen(total(&of_network));
            range = range.intersection(own_range - network);
        }
        let mut integral = Ball64::UNKNOWN;
        if self.is_integrated {
            let root = stencil.mean_square(&coefficients, dimension).sqrt().widen(loss);
            let volume: f64 = (0..dimension).map(|axis| cell.width(axis)).product();
            integral = (root.intersection(range.abs()).square() * volume).positive_part();
            work += values.len() * dimension / 4;
        }
        let size = |x: &Ball64| if x.is_known() { x.abs().lower() } else { f64::INFINITY };
        let peak =
            values.iter().copied().enumerate().max_by(|a, b| size(&a.1).total_cmp(&size(&b.1)));
        let axis = worst_axis(cell, |axis| match (is_rough, self.is_integrated) {
            (true, _) => 0.0,
            (false, true) => losses[axis],
            (false, false) => losses[axis] + stencil.overshoot(&coefficients, axis),
        });
        // A node on a jump of f is wide for another reason, so the narrowest node speaks for all.
        let narrowest = values.iter().map(|&value| spread(value)).fold(f64::INFINITY, f64::min);
        let rounding =
            narrowest * if stencil == Stencil::Cubic { 5f64.powi(dimension as i32) } else { 1.0 };
        Patch { range, integral, peak: peak.expect("a cell has nodes"), rounding, axis, work }
    }
}
