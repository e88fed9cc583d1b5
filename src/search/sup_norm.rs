//! Searches for the witnesses of the sup-norm rules, and hands them over.

use super::Budget;
use super::design::optimised_design;
use super::grid::scatter;
use super::measure::{nodes, optimised_roots};
use super::survey::{Survey, wide_cost};
use crate::number::{BINARY64, Ball};
use crate::problem::{Design, Problem};
use crate::rules::cover::{MOST_AXES, Partition, Refinement};
use crate::rules::{DesignCover, Fact, MOST_BITS, NodeMatrix, PowerFunction, Value};

/// The most points for which dense matrices are used at the default effort.
const MOST_POINTS: f64 = 1000.0;

/// The most points of one cover, which bounds its memory.
const MOST_EVALUATIONS: usize = 1 << 22;

fn is_in_reach(problem: &Problem, count: usize, budget: &Budget) -> bool {
    problem.dimension() <= MOST_AXES
        && count as f64 <= MOST_POINTS * budget.effort().cbrt()
        && !budget.is_over()
}

/// An upper bound on the error of a good design of at most `count` points. It works harder to get below
/// `goal` where that is in sight.
pub fn bound_design(
    problem: &Problem,
    count: usize,
    goal: Option<f64>,
    budget: &Budget,
) -> Option<Fact> {
    let survey =
        is_in_reach(problem, count, budget).then(|| Survey::new(problem, count, budget))??;
    let proposal = optimised_design(&survey, budget);
    if survey.exponent == 0 && proposal.error > 0.998 {
        // No cover would improve much on the trivial bound, which is at most 1.
        return None;
    }
    let design = Design::near(problem.domain(), proposal.points.as_ref(), 6)?;
    cover_design(problem, design, survey.level(proposal.error), goal, budget)
}

/// An upper bound on the error of the given points.
pub fn bound_points(
    problem: &Problem,
    design: &Design,
    goal: Option<f64>,
    budget: &Budget,
) -> Option<Fact> {
    is_in_reach(problem, design.len() / 4, budget)
        .then(|| cover_design(problem, design.clone(), 0, goal, budget))?
}

/// The precision that resolves the design's error, and that error's binary exponent, from a guess at it.
fn precision(
    problem: &Problem,
    design: &Design,
    mut unit: i32,
    budget: &Budget,
) -> Option<(u32, i32)> {
    let mut probes = scatter(24 * problem.dimension().min(4), problem.dimension());
    faer::zip!(&mut probes).for_each(|faer::unzip!(x)| *x = (1.2 * *x - 0.1).clamp(0.0, 1.0));
    let mut bits = if unit > -19 { BINARY64 } else { (32 - 2 * unit) as u32 };
    loop {
        let (kernel, points) =
            (problem.unit_kernel(bits)?, design.in_unit_cube(problem.domain(), bits));
        let (_, squares) =
            PowerFunction::new(&*kernel, &points, unit, budget).best_weights(probes.clone());
        let largest = squares.iter().map(|square| square.upper()).fold(f64::MIN_POSITIVE, f64::max);
        let rounding =
            squares.iter().map(|square| square.upper() - square.lower()).fold(0.0, f64::max);
        unit += (largest.min(f64::MAX).log2() / 2.0).round() as i32;
        // More bits cost so much more than binary64 that it may lose a little first.
        let tolerable = if bits == BINARY64 { 0.15 } else { 0.01 };
        let next = (bits * 3 / 2).max(96);
        let work = (design.len() as f64).powi(3) * wide_cost(next);
        if rounding <= tolerable * largest
            || next > MOST_BITS
            || work > 2e10 * budget.effort()
            || budget.is_over()
        {
            return Some((bits, unit));
        }
        bits = next;
    }
}

fn cover_design(
    problem: &Problem,
    design: Design,
    unit: i32,
    goal: Option<f64>,
    budget: &Budget,
) -> Option<Fact> {
    let (bits, unit) = precision(problem, &design, unit, budget)?;
    let k = design.len() as f64;
    // The tolerance, and about the nanoseconds for one point and for all, on one core.
    let (tolerance, each, all) = if bits == BINARY64 {
        (0.01, 300.0 + 4.0 * k + 0.1 * k * k, 3e8 * (k / 100.0).max(1.0))
    } else {
        let digits = f64::from(bits) / 19.0 + 1.0;
        (0.04, (k + 2.0) * (180.0 * wide_cost(bits) + 0.1 * k * digits * digits), 1.5e10)
    };
    let evaluations = ((all * budget.effort() / each) as usize).min(MOST_EVALUATIONS);
    let refinement =
        Refinement { tolerance: tolerance / budget.effort().sqrt(), goal, evaluations };
    let start = DesignCover { design, bits, unit, partition: Partition::default() };
    start.refine(problem, refinement, budget).ok()
}

/// A lower bound on width(`count`), by the eigenvalue tail.
pub fn bound_width(problem: &Problem, count: usize, budget: &Budget) -> Option<Fact> {
    let survey =
        is_in_reach(problem, count, budget).then(|| Survey::new(problem, count, budget))??;
    let level = survey.level(survey.greedy_error);
    let attempt = |level: Option<i32>| {
        let matrix =
            NodeMatrix::new(problem, nodes(&survey, count, level, budget)?, budget).ok()?;
        let (roots, tail) = optimised_roots(matrix.blocks(), count, budget);
        let fact = matrix.tail(count, roots, budget).ok()?;
        let hoped = Ball::new(tail.max(0.0), 64).sqrt() * matrix.scale();
        let is_sharp = matches!(fact.value(), Value::Number(value) if (hoped * 0.93).is_below(&value.enclose(64)));
        Some((fact, is_sharp))
    };
    let in_binary64 = if level > -17 { attempt(None) } else { None };
    match in_binary64 {
        Some((fact, is_sharp)) if is_sharp || level > -8 => Some(fact),
        _ => attempt(Some(level)).or(in_binary64).map(|(fact, _)| fact),
    }
}
