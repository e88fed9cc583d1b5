//! The supremum over the cube of a seminorm N(K_x), where N ≤ R‖·‖.
//!
//! **Statement.** [`Chords`] bounds it. In any dimension it is also at most R, and at most its value at the
//! cube's middle m plus R sup‖K_x − K_m‖. Under a trend, N ≤ R‖·‖ holds only of functionals that annihilate it,
//! so the first of those two fails, and the second needs the trend to be constant.

use faer::Mat;
use rayon::prelude::*;

use crate::approx::Budget;
use crate::kernel::{Points, UnitKernel, least};
use crate::number::{BINARY64, Ball, Ball64, Enclosure};
use crate::problem::{Domain, Problem, Trend};
use crate::rules::cover::{CellRule, Chords, MOST_AXES, Partition, Refinement, cover};

/// The efforts at which a cover is taken stock of, up to the default. Past that each is twice the last.
const RUNGS: [f64; 4] = [1.0 / 64.0, 1.0 / 16.0, 0.25, 1.0];

/// A cover that may evaluate any points may evaluate this many.
const LEAST_EVALUATIONS: usize = 300;

/// Bounds a supremum by cells, with the evaluations of `refinement` for each unit of effort. Every
/// effort passes through the same covers, so more of it never gives a larger bound.
pub(super) fn climb(
    rule: &mut dyn CellRule,
    dimension: usize,
    refinement: Refinement,
    budget: &Budget,
) -> f64 {
    let efforts = RUNGS.into_iter().chain((1..=10).map(|power| 2f64.powi(power)));
    let (mut best, mut partition) = (f64::INFINITY, Partition::default());
    for effort in efforts.take_while(|effort| *effort <= budget.effort()) {
        let evaluations = (refinement.evaluations as f64 * effort) as usize;
        let evaluations = evaluations.max(refinement.evaluations.min(LEAST_EVALUATIONS));
        let rung = Refinement { evaluations, ..refinement };
        let Some(found) = cover(rule, dimension, &partition, rung, budget) else { break };
        (best, partition) = (best.min(found.upper), found.partition);
        let seen = rule.largest_seen();
        let goal = refinement.goal.filter(|goal| *goal > seen).unwrap_or(f64::INFINITY);
        if best <= goal.min(seen * (1.0 + refinement.tolerance)) || budget.is_over() {
            break;
        }
    }
    best
}

/// A bound on a supremum, and how good it is.
pub struct Supremum {
    /// Its upper end is the bound.
    pub upper: Ball,
    /// About the largest value that was met.
    pub seen: f64,
    /// Whether it rests on norms alone, since no cover did better.
    pub is_plain: bool,
}

impl Supremum {
    /// The bound R, where no value was met.
    pub(super) fn plain(range: Ball) -> Supremum {
        Supremum { upper: range, seen: 0.0, is_plain: true }
    }
}

/// A seminorm of K_x, that is at most `range` · ‖K_x‖.
pub(super) struct Seminorm<'a, F> {
    pub kernel: &'a dyn UnitKernel,
    /// Whose trend, categories and constraints count. With none, there are none of those.
    pub problem: Option<&'a Problem>,
    pub range: Ball,
    pub at: F,
}

impl<F: Fn(&Points) -> Vec<Ball64> + Sync> Seminorm<'_, F> {
    /// Bounds the supremum. The probes only set the scale.
    pub fn supremum(&self, probes: &Points, refinement: Refinement, budget: &Budget) -> Supremum {
        let (kernel, range) = (self.kernel, self.range.upper_end());
        let trend = self.problem.and_then(Problem::trend);
        let by_norm = if trend.is_some() { Ball::unknown(BINARY64) } else { range.clone() };
        if budget.is_over() {
            return Supremum::plain(by_norm);
        }
        let on_domain = |points: Mat<f64>| match self.problem {
            Some(problem) => (self.at)(&Points::exact(problem.domain().snapped(points))),
            None => (self.at)(&Points::exact(points)),
        };
        let dimension = kernel.dimension();
        let middle = on_domain(Mat::from_fn(1, dimension, |_, _| 0.5))[0].to_ball();
        let half = Ball::new(0.5, kernel.amplitude().bits());
        let plain =
            (0..dimension).fold(middle, |sum, axis| sum + kernel.increment(axis, &half) * &range);
        let is_central = trend <= Some(Trend::CONSTANT)
            && self.problem.is_none_or(|problem| !problem.domain().has_categories());
        let plain = if is_central { least([plain, by_norm]) } else { by_norm };
        let domain = self.problem.map(Problem::domain);
        let probes = domain.iter().fold(probes.rounded().to_owned(), |all, own| own.pulled(all));
        let typical = on_domain(probes).iter().map(|value| value.upper()).fold(0.0, f64::max);
        let Some(unit) = (typical / &range).upper().get_exp().filter(|_| dimension <= MOST_AXES)
        else {
            return Supremum { seen: typical, ..Supremum::plain(plain) };
        };
        let scale = range.times_power_of_two(unit);
        let divisor = Ball64::from_ball(scale.clone());
        let at = |points: Mat<f64>| {
            let size = if kernel.bits() > BINARY64 { 48 } else { 192 };
            let tile = |start: usize| {
                let tile = points.subrows(start, size.min(points.nrows() - start)).to_owned();
                let values = if budget.is_over() {
                    vec![Ball64::UNKNOWN; tile.nrows()]
                } else {
                    on_domain(tile)
                };
                values.into_iter().map(|value| (value / divisor).upper())
            };
            (0..points.nrows()).into_par_iter().step_by(size).flat_map_iter(tile).collect()
        };
        let goal = refinement.goal.map(|goal| (goal / &scale).lower_f64() * (1.0 - 1e-9));
        let mut rule = match self.problem {
            Some(problem) => Chords::of(problem, kernel, unit, at),
            None => Chords::new(kernel, unit, at),
        };
        domain.and_then(Domain::region).inspect(|region| rule.confine(region));
        let covered =
            &scale * climb(&mut rule, dimension, Refinement { goal, ..refinement }, budget);
        let seen = Some((&scale * rule.largest_seen()).to_f64()).filter(|seen| seen.is_finite());
        Supremum {
            is_plain: !(covered.is_below(&plain) || covered.is_known() && !plain.is_known()),
            seen: typical.max(seen.unwrap_or(0.0)),
            upper: least([plain, covered]),
        }
    }
}
