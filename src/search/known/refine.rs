//! Finds the cells on which a residual is enclosed tightly.

use crate::approx::Budget;
use crate::problem::{Norm, Position, Problem, Target};
use crate::rules::cover::{Cell, CellBound, CellRule, MOST_AXES, Partition, Refinement, cover};
use crate::rules::known::{KnownNetwork, Residual};

/// The work of a cover at the default effort, where 1 is about that of a node.
const WORK: f64 = 6e6;

/// What a cover is to reach.
pub struct Aim {
    /// The relative width of the enclosure.
    pub tolerance: f64,
    /// An estimate of the root mean square, which sets the scale of that tolerance outside the sup norm.
    pub typical: f64,
    /// A bound on the sup norm that is worth going on for.
    pub goal: Option<f64>,
}

/// In the sup norm a cell's number is its bound. Otherwise it is the width of its integral.
struct Cells<'a> {
    residual: &'a Residual<'a>,
    is_sup: bool,
    tolerance: f64,
    /// The largest value, or an estimate of the integral.
    seen: f64,
    /// The largest finite number in the last batch.
    latest: f64,
    peak: Option<(f64, Vec<f64>)>,
    count: usize,
    work: usize,
}

impl CellRule for Cells<'_> {
    fn bound(&mut self, cells: &[Cell]) -> Vec<CellBound> {
        self.latest = 0.0;
        self.count += cells.len();
        let mut bounds = Vec::with_capacity(cells.len());
        let meets = |cell: &Cell| self.residual.position(cell) != Position::Outside;
        let kept: Vec<Cell> = cells.iter().copied().filter(meets).collect();
        let mut patches = self.residual.patches(&kept).into_iter();
        for cell in cells {
            let position = self.residual.position(cell);
            let Some(patch) = (position != Position::Outside).then(|| patches.next()).flatten()
            else {
                bounds.push(CellBound::NONE);
                continue;
            };
            if position == Position::Across {
                // Its values may lie outside, and all of its integral may.
                let upper = if self.is_sup { patch.range.abs() } else { patch.integral }.upper();
                let widest = (0..cell.dimension()).min_by_key(|&axis| cell.level(axis));
                self.work += patch.work;
                bounds.push(CellBound { upper, axis: widest.unwrap_or(0) });
                continue;
            }
            let (node, size) = (patch.peak.0, patch.peak.1.abs());
            if size.is_known() && self.peak.as_ref().is_none_or(|peak| size.lower() > peak.0) {
                self.peak = Some((size.lower(), self.residual.node(cell, node)));
            }
            // A node without a value makes `seen` infinite, which ends a cover that cannot succeed.
            let least = if size.is_known() { size.lower() } else { f64::INFINITY };
            let (upper, seen) = if self.is_sup || !size.is_known() {
                (patch.range.abs().upper(), least + 2.0 * patch.rounding)
            } else {
                let blur = 4.0 * patch.rounding * (least + patch.rounding) / self.tolerance;
                (patch.integral.upper() - patch.integral.lower(), patch.integral.lower().max(blur))
            };
            self.seen = self.seen.max(seen);
            self.latest = if upper.is_finite() { self.latest.max(upper) } else { self.latest };
            self.work += patch.work;
            bounds.push(CellBound { upper, axis: patch.axis });
        }
        bounds
    }

    /// While nothing large is seen, the worst cells still go first: one of them may hide a spike.
    fn largest_seen(&self) -> f64 {
        let share = if self.is_sup { 1.0 } else { 4.0 * self.tolerance / self.count as f64 };
        (self.seen * share).max(self.latest / 32.0).max(f64::MIN_POSITIVE)
    }

    fn evaluations(&self) -> usize {
        self.work
    }
}

/// Refines `start`. Also gives the point at which the residual was largest.
pub fn refine(
    (problem, target): (&Problem, &Target),
    network: &KnownNetwork,
    start: Partition,
    aim: Aim,
    budget: &Budget,
) -> (Partition, Option<Vec<f64>>) {
    if problem.dimension() > MOST_AXES {
        return (start, None);
    }
    let (is_sup, tolerance) = (problem.norm() == Norm::Sup, aim.tolerance);
    let refined = Residual::with(problem, target, network, |residual| {
        let seen = if is_sup { 0.0 } else { aim.typical.powi(2) };
        let mut rule =
            Cells { residual, is_sup, tolerance, seen, latest: 0.0, peak: None, count: 0, work: 0 };
        let evaluations = (WORK * budget.effort()) as usize;
        let refinement = Refinement { tolerance, goal: aim.goal.filter(|_| is_sup), evaluations };
        let cover = cover(&mut rule, problem.dimension(), &start, refinement, budget);
        Ok(cover.map(|cover| (cover.partition, rule.peak.map(|peak| peak.1))))
    });
    refined.ok().flatten().unwrap_or((start, None))
}

/// The unit interval in 2^`level` equal cells.
pub fn even_cells(level: u32) -> Partition {
    Partition((0..level).fold(vec![0], |half, _| [&[1], &half[..], &half[..]].concat()))
}
