//! Searches for the witnesses of the sup-norm rules, and hands them over.

use super::Budget;
use super::design::optimised_design;
use super::local::{SMOOTH, bound_locally, derivatives};
use super::measure::{nodes, optimised_roots};
use super::neighbour::{nearby_measure, nearby_points};
use super::region::grid_design;
use super::resolution::Resolution;
use super::scattered::{Outlook, can_place, new_points};
use super::survey::{Survey, exhausting_design};
use super::working::{Working, noise_level};
use crate::number::{BINARY64, Ball};
use crate::problem::{Design, Noise, Problem};
use crate::rules::cover::MOST_AXES;
use crate::rules::{Fact, NodeMatrix, Nodes, Value};

/// The most points for which dense matrices are used at the default effort.
const MOST_POINTS: f64 = 1000.0;

/// Past this many points, a kernel of low smoothness is served as well by local stencils.
const MANY_POINTS: usize = 500;
/// For a kernel of finite smoothness, a survey of this many points tells enough about any more.
const MOST_SURVEYED: usize = 250;

/// A smaller variance of the noise is lost in binary64, and the search takes the samples as exact.
const LEAST_RIDGE: f64 = 1e-10;

/// The most points of a design that is searched for and covered by small cells.
pub fn most_dense_points(problem: &Problem, budget: &Budget) -> usize {
    if problem.dimension() <= MOST_AXES {
        (MOST_POINTS * budget.effort().cbrt()) as usize
    } else {
        0
    }
}

fn is_in_reach(problem: &Problem, count: usize, budget: &Budget) -> bool {
    problem.dimension() <= MOST_AXES
        && count <= most_dense_points(problem, budget)
        && !budget.is_over()
}

/// An upper bound on the error of a good design of at most `count` points. It works harder to get below
/// `goal` where that is in sight. The search may start from the design behind a `neighbour`.
pub fn bound_design(
    problem: &Problem,
    count: usize,
    neighbour: Option<&Fact>,
    goal: Option<f64>,
    budget: &Budget,
) -> Option<Fact> {
    let none = Design::new(problem.domain(), Vec::new()).ok()?;
    let (design, unit, is_useless) = propose(problem, &none, count, neighbour, budget)?;
    if is_useless {
        return None;
    }
    if !matches!(problem.noise(), Noise::Bounded(_)) {
        return cover_design(problem, design, unit, goal, budget);
    }
    // Where the noise outweighs the rest, the small weights of an even grid may win.
    let height = |design: &Design| {
        let tuned = Working::new(problem, design, unit, budget).and_then(Working::tuned);
        tuned.map_or(f64::INFINITY, |(_, height)| height)
    };
    let grid = even_grid(problem, count).filter(|grid| height(grid) < height(&design));
    cover_design(problem, grid.unwrap_or(design), unit, goal, budget)
}

/// A product grid of at most `count` points that includes the boundary.
fn even_grid(problem: &Problem, count: usize) -> Option<Design> {
    let resolution = Resolution::of(problem.domain(), &*problem.unit_kernel(BINARY64)?, count);
    if !problem.domain().is_box() {
        return grid_design(problem.domain(), count, |total| resolution.grid(total, 0.15, &[]));
    }
    let totals = (0..20).map(|step| count as f64 * 0.95f64.powi(step));
    let total =
        totals.into_iter().find(|&n| resolution.shares(n).iter().product::<usize>() <= count)?;
    Design::near(problem.domain(), resolution.grid(total, 0.15, &[]).as_ref(), 6)
}

/// The given points and at most `count` more, the binary exponent of about their error, and whether no
/// cover would improve much on the trivial bound.
fn propose(
    problem: &Problem,
    given: &Design,
    count: usize,
    neighbour: Option<&Fact>,
    budget: &Budget,
) -> Option<(Design, i32, bool)> {
    let held = is_in_reach(problem, count.max(given.len() / 4), budget)
        .then(|| given.in_unit_cube(problem.domain(), BINARY64))?;
    let variance = noise_level(problem)?.powi(2);
    let ridge = if variance < LEAST_RIDGE { 0.0 } else { variance.min(1e3) };
    let Some(survey) = Survey::beyond(problem, held.rounded(), count, ridge, budget) else {
        if problem.kernel().formulas().is_empty() || !given.is_empty() {
            return None;
        }
        let points = exhausting_design(problem, count, budget)?;
        return Some((Design::near(problem.domain(), points.as_ref(), 6)?, -18, false));
    };
    // Against much noise, points gather in a few places, and which ones changes with the count.
    let neighbour = neighbour.filter(|_| ridge < survey.greedy_error.powi(2));
    let nearby = neighbour.and_then(|fact| nearby_points(fact, count));
    let proposal = optimised_design(&survey, nearby, budget);
    let new = Design::near(problem.domain(), proposal.points.as_ref(), 6)?;
    let is_useless = survey.exponent == 0 && proposal.error > 0.998;
    Some((
        given.with_points(given.points().chain(new.points())),
        survey.level(proposal.error),
        is_useless,
    ))
}

/// The given points, followed by at most `count` more that make a good design of them.
pub fn extended_design(
    problem: &Problem,
    given: &Design,
    count: usize,
    budget: &Budget,
) -> Option<Design> {
    if !problem.is_plain() {
        return super::general::general_design(problem, given, count, budget);
    }
    let is_resolved = || {
        let outlook = Outlook::new(problem, Some(given), count.min(MOST_SURVEYED), budget);
        outlook.is_some_and(|outlook| outlook.most_resolved() >= count)
    };
    let densely = || Some(propose(problem, given, count, None, budget)?.0);
    let scattered = || {
        let new = new_points(problem, given, count, budget)?;
        Some(given.with_points(given.points().chain(new.points())))
    };
    match can_place(problem) {
        true if is_resolved() => scattered(),
        true => densely().or_else(scattered),
        false => densely(),
    }
}

/// An upper bound on the error of the given points.
pub fn bound_points(
    problem: &Problem,
    design: &Design,
    goal: Option<f64>,
    budget: &Budget,
) -> Option<Fact> {
    let densely = |share: usize| {
        is_in_reach(problem, design.len() / share, budget)
            .then(|| cover_design(problem, design.clone(), 0, goal, budget))?
    };
    let is_many = design.len() > MANY_POINTS && problem.noise().is_exact();
    let Some(local) = is_many.then(|| bound_locally(problem, design, goal, budget)).flatten()
    else {
        return densely(4);
    };
    if problem.dimension() <= 3 && derivatives(&*problem.unit_kernel(BINARY64)?) < 4 {
        return Some(local);
    }
    let size = |fact: &Fact| fact.value().logarithm();
    densely(2).into_iter().chain([local]).min_by(|a, b| size(a).total_cmp(&size(b)))
}

fn cover_design(
    problem: &Problem,
    design: Design,
    unit: i32,
    goal: Option<f64>,
    budget: &Budget,
) -> Option<Fact> {
    let mut working = Working::new(problem, &design, unit, budget)?;
    if !problem.noise().is_exact() {
        working = working.tuned()?.0;
    }
    let (start, refinement) = working.cover(goal);
    Fact::refined(problem, start, refinement, budget).ok()
}

/// A lower bound on width(`count`), by the eigenvalue tail. The search may start from the measure behind a
/// `neighbour`.
pub fn bound_width(
    problem: &Problem,
    count: usize,
    neighbour: Option<&Fact>,
    budget: &Budget,
) -> Option<Fact> {
    // A region's nodes are scattered, so they serve in more dimensions than a grid does.
    let is_scattered = !problem.domain().is_box() && can_place(problem) && count <= MANY_POINTS;
    let is_in_reach = is_in_reach(problem, count, budget) || is_scattered;
    let kernel = is_in_reach.then(|| problem.unit_kernel(BINARY64))??;
    let derivatives = derivatives(&*kernel);
    let surveyed = if derivatives < SMOOTH { count.min(MOST_SURVEYED) } else { count };
    let survey = Survey::new(problem, surveyed, budget)?;
    let rate = (f64::from(derivatives) + 0.5) / problem.dimension() as f64;
    let fall = ((surveyed + 1) as f64 / (count + 1) as f64).powf(rate);
    let level = survey.level(survey.greedy_error * fall);
    let attempt = |level: Option<i32>| {
        let nearby = neighbour.and_then(|fact| nearby_measure(fact, count));
        let nearby = nearby
            .filter(|tail| budget.effort() <= 1.0 && tail.nodes.level.is_some() == level.is_some());
        let nodes = match nearby {
            Some(tail) => Nodes { level, ..tail.nodes.clone() },
            None => nodes(&survey, count, level, budget)?,
        };
        let matrix = NodeMatrix::new(problem, nodes, budget).ok()?;
        let start = nearby.map(|tail| &tail.roots[..]);
        let (roots, tail) = optimised_roots(matrix.blocks(), count, start, budget);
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
