//! Eigenvalues of the kernel's integral operator and optimised designs, for L2.

use super::Request;
use crate::problem::{Norm, Quantity, Samples};
use crate::rules::{Fact, Side, SpectralDensity};
use crate::search::{bound_l2_design, bound_l2_points, bound_l2_width};

/// An upper bound that is more than this times a lower one may be beaten by way of the sup norm.
const LOOSE: f64 = 4.0;

/// The width from either side, at no cost.
pub(super) fn spectral_density(request: &Request) -> Vec<Fact> {
    let (side, count) = (request.side, request.width(request.side));
    let derive = |count| request.derive(SpectralDensity { count, side }, Vec::new());
    count.cloned().and_then(derive).into_iter().collect()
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
    // With no fact on this side the engine tries the related errors, which may beat a loose one.
    let end = |side| facts.iter().find(|fact| fact.side() == side).map(Fact::value);
    let size = |side| end(side).map(crate::answer::errors::logarithm);
    let is_sharp =
        size(Side::Lower).zip(size(Side::Upper)).is_some_and(|(a, b)| b - a < LOOSE.ln());
    let meets_goal = goal.zip(size(Side::Upper)).is_some_and(|(goal, upper)| upper < goal.ln());
    if !is_sharp && !meets_goal && side == Side::Upper {
        if !facts.is_empty() && *quantity != Quantity::width(0) {
            let same = match quantity {
                Quantity::Width(count) => Quantity::E2(Samples::Count(count.clone())),
                _ => quantity.clone(),
            };
            facts.push(request.ask(&problem.clone().with_norm(Norm::Sup), &same, side, None));
        }
    }
    facts
}
