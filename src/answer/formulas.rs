//! Bounds with symbols.

use super::solver::{Solver, noiseless};
use crate::problem::{Norm, Problem, Quantity, Samples};
use crate::rules::{Fact, Rate, SharpRate, Shortening, Side, Subdomain, Trivial, TwoStages};

/// The problem with radius 1 from which an error follows, if the radius is its only symbol.
fn with_unit_radius(problem: &Problem, quantity: &Quantity, side: Side) -> Option<Problem> {
    let scales = side == Side::Lower || !quantity.counts_noise() || problem.noise().is_exact();
    if !scales || quantity.is_symbolic() || quantity.is_count() {
        return None;
    }
    noiseless(problem).with_radius(1).ok()
}

/// The first formula that a rule gives, for the quantity or for one that bounds it.
pub(super) fn bound(solver: Solver, problem: &Problem, quantity: &Quantity, side: Side) -> Fact {
    let scaled = |unit| {
        let fact = solver.bound(&unit, quantity, side, None);
        let short = solver.derive(&unit, Shortening { digits: solver.digits }, vec![fact.clone()]);
        solver.carry(short.unwrap_or(fact), problem, quantity)
    };
    let by_rule = |source: &Quantity| {
        let keeps_noise = quantity.counts_noise() || quantity.is_count();
        let origin = if keeps_noise { problem.clone() } else { noiseless(problem) };
        let on_box = Subdomain::on_box(&origin, side);
        let mut fact = solver.closed_form(&on_box, source, side).or_else(|| {
            let rate = Rate { quantity: source.clone(), side };
            let sharp = solver.derive(&on_box, SharpRate(rate.clone()), Vec::new());
            sharp.or_else(|| solver.derive(&on_box, rate, Vec::new()))
        })?;
        if on_box != origin {
            if side == Side::Upper {
                fact = solver.carry(fact, &on_box, quantity)?;
            }
            fact = solver.derive(&origin, Subdomain, vec![fact])?;
        }
        solver.carry(solver.carry(fact, &origin, quantity)?, problem, quantity)
    };
    with_unit_radius(problem, quantity, side)
        .and_then(scaled)
        .or_else(|| by_rule(quantity))
        .or_else(|| related(quantity, side).iter().find_map(by_rule))
        .or_else(|| match side {
            Side::Lower => by_mean_square(solver, problem, quantity),
            Side::Upper => by_stages(solver, problem, quantity),
        })
        .unwrap_or_else(|| Trivial::about(problem, quantity, side))
}

/// The quantities whose bounds on `side` may serve this one, best first.
fn related(quantity: &Quantity, side: Side) -> Vec<Quantity> {
    let e2 = |count| Quantity::E2(Samples::Count(count));
    match (quantity, side) {
        (Quantity::E2(samples) | Quantity::E { samples, .. }, Side::Lower) => {
            vec![e2(samples.count()), Quantity::Width(samples.count())]
        }
        (Quantity::E { samples, .. }, Side::Upper) => vec![e2(samples.count())],
        (Quantity::E1(count) | Quantity::Width(count), Side::Upper) => vec![e2(count.clone())],
        (Quantity::N { error, samples: None }, Side::Upper) => {
            vec![Quantity::K { error: error.clone(), given: None }]
        }
        _ => Vec::new(),
    }
}

fn by_stages(solver: Solver, problem: &Problem, quantity: &Quantity) -> Option<Fact> {
    let Quantity::E { neurons, samples } = quantity else { return None };
    let stages = [Quantity::E1(neurons.clone()), Quantity::E2(samples.clone())];
    let premises = stages.map(|error| solver.side(problem, &error, Side::Upper, None));
    solver.derive(problem, TwoStages, premises.into())
}

/// A lower bound in the sup norm from a formula for rms.
fn by_mean_square(solver: Solver, problem: &Problem, quantity: &Quantity) -> Option<Fact> {
    let in_rms = (problem.norm() == Norm::Sup).then(|| problem.clone().with_norm(Norm::Rms))?;
    solver.carry(solver.closed_form(&in_rms, quantity, Side::Lower)?, problem, quantity)
}
