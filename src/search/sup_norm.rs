//! Searches for the witnesses of the sup-norm rules, and hands them over.

use super::Budget;
use super::design::{knob, optimised_design};
use super::measure::{nodes, optimised_roots};
use super::survey::{Survey, wide_cost};
use crate::number::{BINARY64, Ball};
use crate::problem::{Design, Problem};
use crate::rules::cover::{MOST_AXES, Partition, Refinement};
use crate::rules::{DesignCover, Fact, MOST_BITS, NodeMatrix, PowerFunction, Value};

/// The most points for which dense matrices are used at the default effort.
const MOST_POINTS: f64 = 1000.0;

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
    let t0 = std::time::Instant::now();
    let survey =
        is_in_reach(problem, count, budget).then(|| Survey::new(problem, count, budget))??;
    let t1 = t0.elapsed();
    let proposal = optimised_design(&survey, budget);
    if knob("V", 0.0) > 0.0 {
        eprintln!(
            "  survey {t1:?} design {:?} error {} exp {} greedy {}",
            t0.elapsed(),
            proposal.error,
            survey.exponent,
            survey.greedy_error
        );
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
    let probes = super::grid::scatter(96, problem.dimension());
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
    // Nanoseconds for one point, and for all, on a typical core.
    let (each, all) = if bits == BINARY64 {
        (300.0 + 4.0 * k + 0.1 * k * k, knob("COVER", 3e8) * (k / 100.0).max(1.0))
    } else {
        (k * (20.0 + 0.15 * k) * wide_cost(bits), 6e9)
    };
    let evaluations = (all * budget.effort() / each) as usize;
    let refinement = Refinement {
        tolerance: knob("TOL", 0.01) / budget.effort().sqrt(),
        goal,
        evaluations: evaluations.min(1 << 22),
    };
    let t0 = std::time::Instant::now();
    let fact = DesignCover { design, bits, unit, partition: Partition::default() }
        .refine(problem, refinement, budget)
        .ok();
    if knob("V", 0.0) > 0.0
        && let Some(crate::rules::Step::DesignCover(c)) = fact.as_ref().map(Fact::step)
    {
        eprintln!(
            "  cover {:?} bits {bits} cells {} of {evaluations}",
            t0.elapsed(),
            c.partition.0.len() / 2
        );
    }
    fact
}

/// A lower bound on width(`count`), by the eigenvalue tail.
pub fn bound_width(problem: &Problem, count: usize, budget: &Budget) -> Option<Fact> {
    let survey =
        is_in_reach(problem, count, budget).then(|| Survey::new(problem, count, budget))??;
    let level = survey.level(survey.greedy_error);
    let attempt = |level: Option<i32>| {
        let per_point = knob("NODES", [6.0, 12.0, 16.0][problem.dimension().min(3) - 1]);
        let matrix = NodeMatrix::new(
            problem,
            nodes(&survey, per_point * count as f64 + 100.0, level),
            budget,
        )
        .ok()?;
        let (roots, tail) =
            optimised_roots(matrix.blocks(), count, knob("ROUNDS", 20.0) as usize, budget);
        let fact = matrix.tail(count, roots, budget).ok()?;
        let hoped = Ball::new(tail.max(0.0), 64).sqrt() * matrix.scale();
        if knob("V", 0.0) > 0.0 {
            eprintln!("  hoped {:e} level {level:?}", hoped.to_f64());
        }
        let is_sharp = matches!(fact.value(), Value::Number(value) if (hoped * 0.93).is_below(&value.enclose(64)));
        Some((fact, is_sharp))
    };
    let in_binary64 = if level > -17 { attempt(None) } else { None };
    match in_binary64 {
        Some((fact, is_sharp)) if is_sharp || level > -8 => Some(fact),
        _ => attempt(Some(level)).or(in_binary64).map(|(fact, _)| fact),
    }
}
