//! The supremum of a function over the cube, from a cover by cells.
//!
//! **Statement.** Suppose that each cell of a partition has a number that bounds the supremum if the
//! supremum is attained in that cell. Then the largest of those numbers bounds the supremum.
//!
//! Which cells are halved, and along which axis, is a proposal that the result does not
//! depend on.

mod cell;
mod chords;
mod corners;
mod covered;
mod curvature;
mod differences;
mod edge;
mod fixed_weights;
mod local;
mod power;
mod windows;

pub use cell::Partition;
pub(crate) use cell::{Cell, MOST_AXES};
pub(crate) use chords::Chords;
pub(super) use corners::Corners;
pub(super) use covered::{Covered, Supremum};
pub(super) use differences::{Loss, chord_losses, squared_difference};
pub(crate) use fixed_weights::FixedWeights;
pub(crate) use local::nearest;
pub(super) use local::{Blocks, MOST_NEIGHBOURS, Stencils, WithinBlocks};
pub(super) use power::rule_for;
pub(super) use windows::Windows;

pub(crate) use crate::approx::Refinement;
use crate::approx::{Budget, Progress};
use crate::problem::Region;
use cell::{Leaf, Tree};

/// Cells that are bounded between two looks at the budget.
const BATCH: usize = 1 << 14;

/// What a rule says of one cell.
#[derive(Clone, Copy)]
pub(crate) struct CellBound {
    /// At least the supremum, if that is attained in the cell. Never NaN.
    pub upper: f64,
    /// The axis along which halving would help most.
    pub axis: usize,
}

impl CellBound {
    /// For a cell in which the supremum is not attained.
    pub const NONE: CellBound = CellBound { upper: 0.0, axis: 0 };
}

/// A way to bound a non-negative function on cells.
pub(crate) trait CellRule {
    /// Bounds each cell.
    fn bound(&mut self, cells: &[Cell]) -> Vec<CellBound>;

    /// Asks for the supremum over a region alone, before any cell is bounded. A rule that does not heed this still
    /// bounds it, by the supremum over the cube.
    fn confine(&mut self, _region: &Region) {}

    /// The largest value met so far, which no refinement will get below.
    fn largest_seen(&self) -> f64;

    /// The number of points evaluated so far.
    fn evaluations(&self) -> usize;
}

/// A bound on the supremum, and the partition that proves it.
pub(crate) struct Cover {
    /// The bound, which may be infinite.
    pub upper: f64,
    /// The cells.
    pub partition: Partition,
}

/// Bounds the cells of `start`, and halves those that `refinement` proposes. Gives `None` if `start` is not
/// a partition of the cube.
pub(crate) fn cover(
    rule: &mut dyn CellRule,
    dimension: usize,
    start: &Partition,
    refinement: Refinement,
    budget: &Budget,
) -> Option<Cover> {
    let (mut tree, leaves) = Tree::new(dimension, start)?;
    let mut bounded: Vec<(Leaf, CellBound)> = Vec::new();
    for leaves in leaves.chunks(BATCH) {
        let cells: Vec<Cell> = leaves.iter().map(|leaf| leaf.0).collect();
        bounded.extend(leaves.iter().copied().zip(rule.bound(&cells)));
    }
    let uppers =
        |bounded: &[(Leaf, CellBound)]| bounded.iter().map(|pair| pair.1.upper).collect::<Vec<_>>();
    let mut splits = 0;
    while !budget.is_over() {
        let is_stuck = |i: usize| bounded[i].0.0.halves(bounded[i].1.axis).is_none();
        let progress =
            Progress { seen: rule.largest_seen(), evaluations: rule.evaluations(), splits };
        let mut chosen = refinement.next_cells(&uppers(&bounded), is_stuck, progress);
        chosen.sort_unstable();
        chosen.dedup();
        chosen.retain(|&i| !is_stuck(i));
        if chosen.is_empty() {
            break;
        }
        for batch in chosen.chunks(BATCH / 2) {
            let halves = |&i: &usize| bounded[i].0.0.halves(bounded[i].1.axis);
            let cells: Vec<Cell> = batch.iter().filter_map(halves).flatten().collect();
            let bounds = rule.bound(&cells);
            if budget.is_over() {
                break;
            }
            for (&i, bounds) in batch.iter().zip(bounds.chunks(2)) {
                let [first, second] = tree.split(bounded[i].0, bounded[i].1.axis)?;
                bounded[i] = (first, bounds[0]);
                bounded.push((second, bounds[1]));
                splits += 1;
            }
        }
    }
    let upper = uppers(&bounded).into_iter().fold(0.0, f64::max);
    Some(Cover { upper, partition: tree.partition() })
}

/// The axis with the largest loss, and of those the one that was halved least.
pub(super) fn worst_axis(cell: &Cell, loss: impl Fn(usize) -> f64) -> usize {
    let order = |a: &usize, b: &usize| {
        loss(*a).total_cmp(&loss(*b)).then(cell.level(*b).cmp(&cell.level(*a)))
    };
    (0..cell.dimension()).max_by(order).unwrap_or(0)
}
