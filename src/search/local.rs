//! Chooses the blocks and stencils for a given design of many points.

use super::Budget;
use super::grid::scatter;
use super::region::grid_design;
use super::resolution::Resolution;
use super::survey::wide_cost;
use crate::kernel::UnitKernel;
use crate::number::BINARY64;
use crate::problem::{Design, Problem};
use crate::rules::cover::{MOST_AXES, Partition, Refinement, nearest};
use crate::rules::{Fact, LocalCover, PowerFunction};

/// The most points of one cover, which bounds its memory.
pub const MOST_EVALUATIONS: usize = 1 << 22;
/// A kernel with this many derivatives counts as smooth without limit.
pub const SMOOTH: u32 = 12;
/// The most points of a grid on a region, at the default effort.
const MOST_CUT_POINTS: f64 = 20_000.0;
/// The most blocks, as a power of two.
const MOST_HALVINGS: u32 = 15;

/// The number of derivatives that the kernel has on every axis, up to [`SMOOTH`].
pub fn derivatives(kernel: &dyn UnitKernel) -> u32 {
    let has = |order| (0..kernel.dimension()).all(|axis| kernel.derivative(axis, order).is_known());
    (1..=SMOOTH).take_while(|&order| has(order)).count() as u32
}

/// The size of a stencil that is nearly as good as the whole design.
pub fn neighbours(axes: usize, derivatives: u32) -> usize {
    [10, 24, 40, 60, 90, 140][axes.min(6) - 1] * (2 + derivatives.min(7) as usize) / 2
}

/// About the nanoseconds that the power function takes at one point.
pub fn point_cost(neighbours: usize, bits: u32) -> f64 {
    let size = neighbours as f64;
    if bits == BINARY64 {
        300.0 + 4.0 * size + 0.1 * size * size
    } else {
        size * (150.0 + 0.5 * size) * wide_cost(bits)
    }
}

/// The most points of a grid that is cut to a region, unless local stencils do not serve the problem.
pub fn most_cut_points(problem: &Problem, budget: &Budget) -> Option<usize> {
    let kernel = problem.unit_kernel(BINARY64).filter(|_| problem.dimension() <= 3)?;
    (derivatives(&*kernel) < SMOOTH).then(|| (MOST_CUT_POINTS * budget.effort().sqrt()) as usize)
}

/// An upper bound on the error of such a grid, of at most `count` points.
pub fn bound_cut_grid(
    problem: &Problem,
    count: usize,
    goal: Option<f64>,
    budget: &Budget,
) -> Option<Fact> {
    let resolution = Resolution::of(problem.domain(), &*problem.unit_kernel(BINARY64)?, count);
    let design = grid_design(problem.domain(), count, |total| resolution.grid(total, 0.05, &[]))?;
    bound_locally(problem, &design, goal, budget)
}

/// An upper bound on the error of the given points, from local stencils.
pub fn bound_locally(
    problem: &Problem,
    design: &Design,
    goal: Option<f64>,
    budget: &Budget,
) -> Option<Fact> {
    let (axes, count) = (problem.dimension(), design.len() as f64);
    let kernel = problem.unit_kernel(BINARY64).filter(|_| axes <= MOST_AXES)?;
    let neighbours = neighbours(axes, derivatives(&*kernel)) * 5 / 4;
    let metric: Vec<f64> = (0..axes).map(|axis| kernel.scale(axis)).collect();
    let mut blocks = vec![0u8; axes];
    let per_block = neighbours as f64 / [2.0, 4.0, 8.0, 12.0][axes.min(4) - 1];
    for _ in 0..((count / per_block).log2().ceil() as u32).min(MOST_HALVINGS) {
        let width = |axis: usize| metric[axis] / f64::from(1 << blocks[axis]);
        let widest = (0..axes).max_by(|&a, &b| width(a).total_cmp(&width(b)))?;
        blocks[widest] += 1;
    }
    let probes = problem.domain().spread(scatter(48, axes));
    let largest = |bits: u32| {
        let (kernel, points) =
            (problem.unit_kernel(bits)?, design.in_unit_cube(problem.domain(), bits));
        let at = |i: usize| {
            let sides: Vec<_> = probes.row(i).iter().map(|&x| (x, x)).collect();
            let chosen = nearest(points.rounded(), 0..points.count(), &sides, &metric, neighbours);
            let power = PowerFunction::owning(&*kernel, points.select(&chosen), 0, budget);
            power.at(probes.subrows(i, 1).to_owned())[0]
        };
        Some((0..probes.nrows()).map(at).fold(0.0, f64::max)).filter(|seen| seen.is_normal())
    };
    let all = (1e9 + 3e5 * count) * budget.effort();
    let (mut bits, mut seen) = (BINARY64, largest(BINARY64)?);
    let needed = count * 6f64.powi(axes as i32);
    if seen < 2e-6 && needed * point_cost(neighbours, 160) < 3.0 * all {
        (bits, seen) = (160, largest(160)?);
    }
    let evaluations = (all / point_cost(neighbours, bits)).max(needed) as usize;
    let (tolerance, evaluations) =
        (0.02 / budget.effort().sqrt(), evaluations.min(MOST_EVALUATIONS));
    let (design, unit, partition) =
        (design.clone(), seen.log2().ceil() as i32, Partition::default());
    let witness = LocalCover { design, bits, unit, blocks, neighbours, partition };
    Fact::refined(problem, witness, Refinement { tolerance, goal, evaluations }, budget).ok()
}
