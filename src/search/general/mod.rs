//! Searches for the witnesses of the rules for a trend and for categories.

mod landscape;

use faer::Mat;
use rug::{Integer, Rational};

use super::Budget;
use super::conditioned::Conditioned;
use super::design::optimised_design;
use super::grid::scattered;
use super::landscape::Landscape;
use super::measure::optimised_roots;
use super::peaks::{highest_points, lowest_place};
use super::resolution::Resolution;
use super::survey::{Survey, candidates, greedy};
use crate::approx::Refinement;
use crate::expr::Real;
use crate::kernel::Kernel;
use crate::number::{BINARY64, Ball64, Rounding, round_to_digits};
use crate::problem::{Design, Noise, Problem};
use crate::rules::cover::{MOST_AXES, Partition};
use crate::rules::{
    Fact, GeneralCover, GeneralPoint, GeneralPower, GeneralTail, GeneralTiles, Inclusion,
};
use landscape::General;

/// The most points of a design that is searched for, at the default effort.
const MOST_POINTS: f64 = 400.0;
/// The most combinations of categories that a search takes on.
const MOST_COMBINATIONS: f64 = 1000.0;
/// The most points whose error is bounded in more bits than binary64 has.
const MOST_WIDE_POINTS: usize = 60;

/// The most points of a design that is searched for.
pub fn most_general_points(budget: &Budget) -> usize {
    (MOST_POINTS * budget.effort().cbrt()) as usize
}

/// The problem with no trend whose ball lies inside this one's. For a spline it has a long Matérn kernel.
pub fn definite_stand_in(problem: &Problem) -> Option<Problem> {
    let (domain, mut kernel) = (problem.domain(), problem.kernel().clone());
    if let Some(order) = kernel.spline(domain.dimension()) {
        let short = |x: f64| Some(round_to_digits(&Rational::from_f64(x)?, 4, Rounding::Down));
        let length = domain.sides().iter().map(Real::to_f64).fold(0.0, f64::hypot) * 2.0;
        kernel = Kernel::matern(Rational::from((order.power, 2)), short(length)?).ok()?;
        let factor = short(0.9999 / Inclusion::excess(problem, &kernel)?.upper_f64())?;
        kernel = kernel.scaled(factor).ok()?;
    }
    problem.moved_to(domain.clone(), kernel).ok()
}

/// Roughly the level of the noise, for the unit ball of the kernel on the unit cube.
fn noise_level(problem: &Problem) -> Option<f64> {
    let scale = problem.error_scale(&*problem.general_kernel(BINARY64)?)?.to_f64();
    Some(problem.noise().level().map_or(0.0, |level| (level.to_f64() / scale).min(1e40)))
}

fn resolution(problem: &Problem, count: usize) -> Option<Resolution> {
    let kernel = definite_stand_in(problem)?.general_kernel(BINARY64)?;
    let combinations: f64 =
        problem.domain().levels().iter().map(|&count| count.max(1) as f64).product();
    (problem.dimension() <= MOST_AXES && combinations <= MOST_COMBINATIONS)
        .then(|| Resolution::of(problem.domain(), &*kernel, count))
}

/// The given points, followed by at most `count` more that make a good design of them.
pub fn general_design(
    problem: &Problem,
    given: &Design,
    count: usize,
    budget: &Budget,
) -> Option<Design> {
    if count.max(given.len() / 4) > most_general_points(budget) || budget.is_over() {
        return None;
    }
    let (resolution, ridge) =
        (resolution(problem, given.len() + count)?, noise_level(problem)?.powi(2).min(1e3));
    let mut landscape: Box<dyn Landscape> = Box::new(General::new(problem)?);
    if !given.is_empty() || ridge > 0.0 {
        let held = given.in_unit_cube(problem.domain(), BINARY64);
        landscape = Box::new(Conditioned::new(landscape, held.rounded(), ridge.max(1e-12), budget));
    }
    let places = candidates(&resolution, count + given.len().min(400), budget.seed());
    let (mut points, greedy_error) = greedy(&*landscape, &places, count, budget);
    if greedy_error > 1e-5 && !problem.domain().intervals().is_empty() {
        let (kernel, given) = (problem.general_kernel(BINARY64)?, given.len());
        let survey = Survey {
            kernel,
            landscape,
            exponent: 0,
            domain: problem.domain().clone(),
            resolution,
            given,
            greedy: points,
            greedy_error,
        };
        points = optimised_design(&survey, None, budget).points;
    }
    let new = Design::near(problem.domain(), points.as_ref(), 6)?;
    Some(given.with_points(given.points().chain(new.points())))
}

/// The precision and the ridge that suit a design, and about its error.
fn settings(problem: &Problem, design: &Design, budget: &Budget) -> Option<((u32, f64), f64)> {
    let (level, probes) =
        (noise_level(problem)?, problem.domain().spread(scattered(100, problem.dimension())));
    let largest = |settings| {
        let errors = GeneralPower::new(problem, design, settings, budget)
            .ok()?
            .errors(probes.clone(), budget);
        errors.into_iter().max_by(|a, b| a.upper().total_cmp(&b.upper()))
    };
    let height = |settings| largest(settings).map_or(f64::INFINITY, Ball64::upper);
    let ridge = match problem.noise() {
        Noise::Bounded(_) | Noise::L2 { .. } if level > 1e-100 => {
            let ends = [level * level / 1e3, 300.0 * level * level.max(0.1)];
            lowest_place(ends.map(f64::ln), 8, |log| height((BINARY64, log.exp()))).exp()
        }
        _ => level * level,
    };
    let error = largest((BINARY64, ridge))?;
    match error.lower() < 0.9 * error.upper() && design.len() <= MOST_WIDE_POINTS {
        true => Some(((160, ridge), height((160, ridge)))),
        false => Some(((BINARY64, ridge), error.upper())),
    }
}

/// An upper bound on the error of the given points.
pub fn bound_general_points(
    problem: &Problem,
    design: &Design,
    goal: Option<f64>,
    budget: &Budget,
) -> Option<Fact> {
    let ((bits, ridge), error) =
        settings(problem, design, budget).filter(|found| found.1.is_finite())?;
    let (k, unit) = (design.len() as f64, error.max(1e-100).log2().round() as i32);
    let each = if bits > BINARY64 { 4e3 * (k + 2.0) } else { 600.0 + 10.0 * k + 0.1 * k * k };
    let work =
        if problem.dimension() > 2 { 2e9 } else { 6e8 } * (k / 100.0).max(1.0) * budget.effort();
    let refinement = Refinement {
        tolerance: 0.01 / budget.effort().sqrt(),
        goal,
        evaluations: (work / each).min(4e6) as usize,
    };
    let start =
        GeneralCover { design: design.clone(), bits, unit, ridge, partition: Partition::default() };
    Fact::refined(problem, start, refinement, budget).ok()
}

/// A lower bound on the error of exact samples at the given points.
pub fn bound_general_point(problem: &Problem, design: &Design, budget: &Budget) -> Option<Fact> {
    let (settings, _) = settings(problem, design, budget)?;
    let power = GeneralPower::new(problem, design, settings, budget).ok()?;
    let at = |points| power.errors(points, budget).into_iter().map(Ball64::upper).collect();
    let (k, axes) = (design.len() as f64, problem.dimension());
    let evaluations =
        ((12.0 * k + 600.0) * axes.min(5) as f64).min(1e10 / (k * k)) * budget.effort();
    let peaks = highest_points(
        at,
        problem.domain(),
        (k + 1.0).powf(-1.0 / axes as f64),
        evaluations as usize,
    );
    let point = peaks.row_iter().next()?.iter().copied().collect();
    Fact::derive(
        problem,
        GeneralPoint { design: design.clone(), bits: settings.0, point },
        Vec::new(),
        budget,
    )
    .ok()
}

/// A lower bound on width(`count`), by the eigenvalue tail.
pub fn bound_general_width(problem: &Problem, count: usize, budget: &Budget) -> Option<Fact> {
    let per_point = [6.0, 10.0, 12.0][problem.dimension().min(3) - 1];
    let total =
        (per_point * count as f64 + 150.0).min(1400.0) * budget.effort().sqrt().clamp(0.5, 2.0);
    let nodes: Mat<f64> = resolution(problem, count.max(2))?.grid(total, 0.5, &[]);
    let (matrix, _) = (count < nodes.nrows() && nodes.nrows() <= 5000)
        .then(|| GeneralTail::matrix(problem, &nodes))?
        .ok()?;
    let (roots, _) = optimised_roots(matrix.estimate().as_double(), count, None, budget);
    Fact::derive(problem, GeneralTail { count, nodes, roots }, Vec::new(), budget).ok()
}

/// Tiles with decimal sides that share `count` points, and the number in each.
pub fn general_tiles(
    problem: &Problem,
    count: &Integer,
    budget: &Budget,
) -> Option<(GeneralTiles, usize)> {
    let (intervals, kernel) = (problem.domain().intervals(), problem.general_kernel(BINARY64)?);
    let mut parts = vec![Integer::from(1); problem.dimension()];
    let each = |parts: &[Integer]| count.clone() / parts.iter().product::<Integer>();
    while each(&parts) > most_general_points(budget) / 2 {
        let length =
            |axis: &usize| kernel.scale(*axis).log2() - f64::from(parts[*axis].significant_bits());
        let longest = *intervals.iter().max_by(|a, b| length(a).total_cmp(&length(b)))?;
        parts[longest] *= 2;
    }
    let each = each(&parts).to_usize()?;
    Some((GeneralTiles { parts }, each))
}
