//! Eigenvalues of the kernel's integral operator and optimised designs, for L2.

use rug::Integer;

use super::Request;
use crate::problem::{Norm, Quantity, Samples};
use crate::rules::{Fact, Side, SpectralDensity};
use crate::search::{bound_l2_design, bound_l2_points, bound_l2_width};

/// An upper bound that is more than this times a lower one may be beaten by a related error.
const LOOSE: f64 = 2.0;

/// The width from below, and any error from above by that of knowing nothing, at no cost.
pub(super) fn spectral_density(request: &Request) -> Vec<Fact> {
    let side = request.side;
    let count = match side {
        Side::Lower => request.width(side).cloned(),
        Side::Upper => (!request.quantity.is_count()).then(Integer::new),
    };
    let derive = |count| request.derive(SpectralDensity { count, side }, Vec::new());
    count.and_then(derive).into_iter().collect()
}

/// The width, and the error of a design that is searched for or given.
pub(super) fn operator(request: &Request) -> Vec<Fact> {
    let Request { problem, quantity, side, goal, budget, .. } = *request;
    if problem.norm() == Norm::Sup || !problem.noise().is_exact() {
        return Vec::new();
    }
    let mut facts = if let Some(count) = request.width(side) {
        bound_l2_width(problem, count, side, goal, budget)
    } else if let Quantity::E2(Samples::Points(design)) = quantity {
        bound_l2_points(problem, design, side, goal, budget)
    } else {
        let count = request.e2(Side::Upper).and_then(|count| count.to_usize());
        count.map_or(Vec::new(), |count| bound_l2_design(problem, count, goal, budget))
    };
    if side == Side::Upper && !facts.is_empty() && is_loose(&facts, goal) {
        // The engine turns to these related errors only if no source answers.
        facts.push(match quantity {
            Quantity::Width(count) if *quantity != Quantity::width(0) => {
                request.ask(problem, &Quantity::E2(Samples::Count(count.clone())), side, goal)
            }
            _ => request.ask(&problem.clone().with_norm(Norm::Sup), quantity, side, None),
        });
    }
    facts
}

/// Whether the upper bound among the facts misses the goal, and is far above the lower one.
fn is_loose(facts: &[Fact], goal: Option<f64>) -> bool {
    let end = |side| facts.iter().find(|fact| fact.side() == side).map(|f| f.value().logarithm());
    let enough =
        end(Side::Lower).map(|lower| lower + LOOSE.ln()).into_iter().chain(goal.map(f64::ln));
    end(Side::Upper).zip(enough.reduce(f64::max)).is_none_or(|(upper, enough)| upper > enough)
}
