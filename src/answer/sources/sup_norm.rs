//! Optimised designs and measures, for the sup norm.

use super::Request;
use crate::problem::{Norm, Quantity, Samples};
use crate::rules::{Fact, Side};
use crate::search::{bound_design, bound_points, bound_width};

/// e2 from above, by a design that is searched for or given.
pub(super) fn design(request: &Request) -> Vec<Fact> {
    let Request { problem, goal, budget, .. } = *request;
    if problem.norm() != Norm::Sup {
        return Vec::new();
    }
    let fact = match (request.quantity, request.side) {
        (Quantity::E2(Samples::Points(design)), Side::Upper) => {
            bound_points(problem, design, goal, budget)
        }
        _ => request
            .e2(Side::Upper)
            .filter(|_| problem.noise().is_exact())
            .and_then(|count| bound_design(problem, count.to_usize()?, goal, budget)),
    };
    fact.into_iter().collect()
}

/// The width from below, by the eigenvalue tail.
pub(super) fn eigenvalue_tail(request: &Request) -> Vec<Fact> {
    let count = request.width(Side::Lower).filter(|_| request.problem.norm() == Norm::Sup);
    count
        .and_then(|count| bound_width(request.problem, count.to_usize()?, request.budget))
        .into_iter()
        .collect()
}
