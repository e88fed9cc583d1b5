//! Errors with noisy samples.

use rug::{Integer, Rational};

use super::Request;
use crate::answer::errors::{logarithm, noiseless};
use crate::expr::Real;
use crate::problem::{Count, Noise, Norm, Problem, Quantity};
use crate::rules::{Averaging, Fact, HiddenDirections, NoiseFloor, Side, TwoPoint, Whitening};
use crate::search::{bound_design, lowest_place, noisy_grid, noisy_spectrum, points_and_repeats};

/// The most functionals for which a costly bound on the width is asked.
const MOST_DIRECTIONS: u32 = 400;

fn width(count: &Integer) -> Quantity {
    Quantity::Width(Count::Known(count.clone()))
}

/// k from 1, if this is a request for `side` of e2(k) with noise.
fn noisy_count<'a>(request: &'a Request, side: Side) -> Option<&'a Integer> {
    request.e2(side).filter(|count| **count > 0 && !request.problem.noise().is_exact())
}

/// The floor of bounded noise, alone and on top of the error with exact samples.
pub(super) fn floor(request: &Request) -> Vec<Fact> {
    let Request { problem, quantity, side, .. } = *request;
    let is_asked = matches!(quantity, Quantity::E2(_) | Quantity::K { .. }) && side == Side::Lower;
    if !is_asked || !matches!(problem.noise(), Noise::Bounded(_)) {
        return Vec::new();
    }
    let mut premises = vec![request.ask(problem, &Quantity::width(0), side, None)];
    if !quantity.is_count() && problem.norm() == Norm::Sup {
        premises.push(request.ask(&noiseless(problem), quantity, side, request.goal));
    }
    let derive = |premise| request.derive(NoiseFloor { quantity: quantity.clone() }, vec![premise]);
    premises.into_iter().filter_map(derive).collect()
}

/// e2 from below for Gaussian noise or a covariance, by way of plain l2 noise.
pub(super) fn by_euclidean_noise(request: &Request) -> Vec<Fact> {
    let Request { problem, quantity, side, .. } = *request;
    let plain = |level: Real| {
        let problem = problem.clone().with_noise(Noise::L2 { level, covariance: None }).ok()?;
        Some(vec![request.ask(&problem, quantity, side, None)])
    };
    let find = || match problem.noise() {
        _ if side == Side::Upper || !matches!(quantity, Quantity::E2(_)) => None,
        // This level is within a few percent of the best one at every rate.
        Noise::Gaussian(deviation) => {
            request.derive(TwoPoint, plain(deviation * Real::from(Rational::from((4, 5))))?)
        }
        Noise::L2 { level, covariance: Some(matrix) } if request.is_costly() => request
            .derive(Whitening, plain(level * Real::from_f64(Whitening::ratio(matrix)?).ok()?)?),
        _ => None,
    };
    find().into_iter().collect()
}

/// e2 from below for l2 noise in the sup norm.
pub(super) fn spectrum(request: &Request) -> Vec<Fact> {
    let problem = request.problem;
    let suits = problem.norm() == Norm::Sup
        && matches!(problem.noise(), Noise::L2 { covariance: None, .. });
    let step = noisy_count(request, Side::Lower)
        .filter(|_| suits)
        .and_then(|k| noisy_spectrum(problem, k));
    step.and_then(|step| request.derive(step, Vec::new())).into_iter().collect()
}

/// e2 from below for l2 or Gaussian noise, from two widths.
pub(super) fn hidden_directions(request: &Request) -> Vec<Fact> {
    let problem = request.problem;
    let suits = match problem.noise() {
        Noise::L2 { covariance: None, .. } => true,
        Noise::Gaussian(_) => problem.norm() != Norm::Sup,
        _ => false,
    };
    let Some(count) = noisy_count(request, Side::Lower).filter(|_| suits) else {
        return Vec::new();
    };
    let everywhere = problem.clone().with_norm(Norm::Sup);
    let derive = |m: &Integer, n: &Integer, is_costly: bool| {
        let ask = |problem: &Problem, count, side| match is_costly {
            true => request.ask(problem, &width(count), side, None),
            false => request.ask_cheaply(problem, &width(count), side),
        };
        let premises = vec![ask(&everywhere, m, Side::Upper), ask(problem, n, Side::Lower)];
        request.derive(HiddenDirections { count: count.clone() }, premises)
    };
    // Counts of few digits, so that the many requests of one search share their widths.
    let rounded =
        |log: f64| Integer::from_f64(((4.0 * log).round() / 4.0).exp() - 1.0).unwrap_or_default();
    let pair = |log: f64| (rounded(log), rounded(log + 0.5));
    let loss = |log: f64| {
        let (m, n) = pair(log);
        derive(&m, &n, false).map_or(f64::INFINITY, |fact| -logarithm(fact.value()))
    };
    let all = count.to_f64().ln_1p();
    let (m, n) = pair(lowest_place([0.0, all], 5 + 2 * all.ln_1p() as usize, loss));
    let (zero, is_costly) = (Integer::ZERO, request.is_costly());
    let mut facts = vec![derive(&m, &n, false), derive(&zero, &zero, is_costly)];
    if is_costly && problem.norm() != Norm::Sup && n <= MOST_DIRECTIONS {
        facts.push(derive(&m, &n, true));
    }
    facts.into_iter().flatten().collect()
}

/// e2 from above, by a regular grid.
pub(super) fn grid(request: &Request) -> Vec<Fact> {
    let step =
        noisy_count(request, Side::Upper).and_then(|count| noisy_grid(request.problem, count));
    step.and_then(|step| request.derive(step, Vec::new())).into_iter().collect()
}

/// e2 from above, by a design that is searched for and repeated.
pub(super) fn design(request: &Request) -> Vec<Fact> {
    let Request { problem, goal, budget, .. } = *request;
    let find = || {
        let (points, repeats) =
            points_and_repeats(problem, noisy_count(request, Side::Upper)?, budget)?;
        let search = |problem: &Problem| match problem.norm() {
            Norm::Sup => bound_design(problem, points, goal, budget),
            _ => None,
        };
        if repeats == 1 {
            return search(problem);
        }
        let step = Averaging { repeats };
        let premise = search(&step.quieter(problem)?)?;
        request.derive(step, vec![premise])
    };
    find().into_iter().collect()
}
