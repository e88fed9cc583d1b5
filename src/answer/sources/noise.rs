//! Errors with noisy samples.

use rug::{Integer, Rational};

use super::reach::rung;
use super::scattered;
use crate::answer::solver::Request;
use crate::answer::solver::noiseless;
use crate::expr::Real;
use crate::problem::{Count, Noise, Norm, Problem, Quantity, Samples};
use crate::rules::{
    Averaging, Fact, HiddenDirections, NoiseFloor, Order, RidgeNetwork, Side, Tent, TwoPoint,
    Whitening,
};
use crate::search::scattered::serves;
use crate::search::{
    MOST_HIDDEN_AXES, bound_by_bumps, bound_by_level, bound_design, bound_noisy_l2_design,
    bound_noisy_l2_points, finite_count, lowest_place, noisy_grid, noisy_spectrum,
    points_and_repeats,
};

/// The most functionals for which a costly bound on the width is asked.
const MOST_DIRECTIONS: u32 = 400;
/// A design is searched for if the best bound is this many times the least that its points could leave. The
/// second figure is for a large design that is repeated.
const PROMISING: [f64; 2] = [1.05, 1.8];

fn width(count: &Integer) -> Quantity {
    Quantity::Width(Count::Known(count.clone()))
}

fn is_euclidean(problem: &Problem) -> bool {
    matches!(problem.noise(), Noise::L2 { covariance: None, .. })
}

/// k from 1, if this is a request for `side` of e2(k) with noise.
fn noisy_count<'a>(request: &'a Request, side: Side) -> Option<&'a Integer> {
    request.e2(side).filter(|count| **count > 0 && !request.problem.noise().is_exact())
}

/// A bound on width(0). It is worth costly work only where no level function is searched for.
fn whole_ball(request: &Request, problem: &Problem, side: Side) -> Fact {
    match problem.dimension() > MOST_HIDDEN_AXES {
        true => request.ask(problem, &Quantity::width(0), side, None),
        false => request.ask_cheaply(problem, &Quantity::width(0), side),
    }
}

/// The floor of bounded noise, alone and on top of the error with exact samples.
pub(super) fn floor(request: &Request) -> Vec<Fact> {
    let Request { problem, quantity, side, .. } = *request;
    let is_asked = matches!(quantity, Quantity::E2(_) | Quantity::K { .. }) && side == Side::Lower;
    if !is_asked || !matches!(problem.noise(), Noise::Bounded(_)) {
        return Vec::new();
    }
    let mut premises = vec![whole_ball(request, problem, side)];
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

/// e2 from below for l2 noise in the sup norm, by a bump that has a formula.
pub(super) fn bump(request: &Request) -> Vec<Fact> {
    let problem = request.problem;
    let suits = problem.norm() == Norm::Sup && is_euclidean(problem);
    let Some(count) = noisy_count(request, Side::Lower).filter(|_| suits) else {
        return Vec::new();
    };
    let smooth = noisy_spectrum(problem, count).and_then(|step| request.derive(step, Vec::new()));
    smooth.into_iter().chain(request.derive(Tent { count: count.clone() }, Vec::new())).collect()
}

/// e2 or k from below, by functions that are searched for.
pub(super) fn hidden_functions(request: &Request) -> Vec<Fact> {
    let Request { problem, quantity, side, budget, best, .. } = *request;
    let is_bounded = matches!(problem.noise(), Noise::Bounded(_));
    let fact = match (problem.norm(), quantity) {
        _ if side == Side::Upper || !is_bounded && !is_euclidean(problem) => None,
        (Norm::Sup, _) => noisy_count(request, side)
            .filter(|_| !is_bounded)
            .and_then(|count| bound_by_bumps(problem, count, best.value().to_f64(), budget)),
        _ if !problem.domain().is_box() => None,
        (_, Quantity::E2(_) | Quantity::K { .. }) => bound_by_level(problem, quantity, budget),
        _ => None,
    };
    fact.into_iter().collect()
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
        derive(&m, &n, false).map_or(f64::INFINITY, |fact| -fact.value().logarithm())
    };
    let all = finite_count(count).ln_1p();
    let (m, n) = pair(lowest_place([0.0, all], 5 + 2 * all.ln_1p() as usize, loss));
    let whole = vec![
        whole_ball(request, &everywhere, Side::Upper),
        whole_ball(request, problem, Side::Lower),
    ];
    let mut facts = vec![
        derive(&m, &n, false),
        request.derive(HiddenDirections { count: count.clone() }, whole),
    ];
    // The bound is a share of width(n), which costs far less than the width in the sup norm.
    let may_gain = || {
        let most = request.ask(problem, &width(&n), Side::Lower, None);
        most.value().logarithm() > request.best.value().logarithm() + 0.01
    };
    if request.is_costly() && !is_euclidean(problem) && n <= MOST_DIRECTIONS && may_gain() {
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

/// e2 from above, by a design that is searched for and repeated, or in L2 by one that is given.
pub(super) fn design(request: &Request) -> Vec<Fact> {
    let Request { problem, quantity, side, goal, budget, best, .. } = *request;
    let is_sup = problem.norm() == Norm::Sup;
    if !is_sup && !problem.domain().is_box() {
        return Vec::new();
    }
    let find = || {
        if let Quantity::E2(Samples::Points(design)) = quantity {
            let suits = side == Side::Upper && !is_sup && !problem.noise().is_exact();
            return suits.then(|| bound_noisy_l2_points(problem, design, budget))?;
        }
        let count = noisy_count(request, Side::Upper)?;
        let fewer =
            count.to_usize().map(|count| rung(problem, count)).filter(|fewer| count > fewer);
        if let Some(fewer) = fewer {
            return Some(request.ask(problem, &Quantity::e2(fewer as u64), side, goal));
        }
        let (points, repeats) = points_and_repeats(problem, count, budget)?;
        let is_bounded = !problem.noise().averages_out();
        let easier = if is_bounded { problem.clone() } else { noiseless(problem) };
        let least = request.ask_cheaply(&easier, &Quantity::e2(points as u64), Side::Lower);
        let promising = PROMISING[usize::from(points > 300 && repeats > 1)];
        if least.value().logarithm() + promising.ln() > best.value().logarithm() {
            return Some(best.clone());
        }
        let search = |problem: &Problem| match is_sup {
            true if serves(problem) => scattered::search(request, problem, points as u64),
            true => bound_design(problem, points, request.neighbour(), goal, budget),
            false => bound_noisy_l2_design(problem, points, budget),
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

/// e(n, k) from above for Gaussian noise in the sup norm, with a neuron at each distinct point.
pub(super) fn network(request: &Request) -> Vec<Fact> {
    let Request { problem, quantity, side, goal, .. } = *request;
    let suits = problem.norm() == Norm::Sup && matches!(problem.noise(), Noise::Gaussian(_));
    let (Quantity::E { neurons: Count::Known(neurons), samples }, Side::Upper, true) =
        (quantity, side, suits)
    else {
        return Vec::new();
    };
    let as_network = |error: Fact| request.derive(RidgeNetwork, vec![error]);
    let best = as_network(request.ask(problem, &Quantity::E2(samples.clone()), side, None));
    let on_fewer_points = || {
        let Samples::Count(Count::Known(count)) = samples else { return None };
        let step = Averaging { repeats: Integer::from(count / neurons) };
        let fewer = Quantity::E2(Samples::Count(Count::Known(neurons.clone())));
        let premise = request.ask(&step.quieter(problem)?, &fewer, side, goal);
        as_network(request.derive(step, vec![premise])?)
    };
    let fits = |fact: &Fact| Order::holds(problem, quantity, fact.quantity());
    best.filter(fits).or_else(on_fewer_points).into_iter().collect()
}
