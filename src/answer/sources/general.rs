//! The sources for a problem with a trend or with categories. No other source is asked about one.

use crate::answer::solver::Request;
use crate::problem::{Design, Norm, Quantity, Samples};
use crate::rules::{Fact, Inclusion, Side, Undetermined};
use crate::search::{
    bound_general_point, bound_general_points, bound_general_width, definite_stand_in,
    general_design, general_tiles, most_general_points,
};

/// An error that is infinite.
pub(super) fn undetermined(request: &Request) -> Vec<Fact> {
    let step =
        (request.side == Side::Lower).then(|| Undetermined { quantity: request.quantity.clone() });
    step.and_then(|step| request.derive(step, Vec::new())).into_iter().collect()
}

/// A lower bound of the ball with no trend. Where the tail has nodes enough, no costly one is better.
pub(super) fn included(request: &Request) -> Vec<Fact> {
    let Request { problem, quantity, side, goal, budget, .. } = *request;
    let is_beaten = |count: &rug::Integer| {
        request.is_costly()
            && problem.norm() == Norm::Sup
            && problem.dimension() <= 3
            && *count <= most_general_points(budget) / 2
    };
    let is_worthwhile = match quantity {
        Quantity::Width(count) => !count.known().is_some_and(is_beaten),
        Quantity::E2(Samples::Points(_)) if problem.norm() != Norm::Sup => true,
        Quantity::E2(_) | Quantity::K { .. } => !problem.noise().is_exact(),
        _ => false,
    };
    let inner = (is_worthwhile && side == Side::Lower && problem.trend().is_some())
        .then(|| definite_stand_in(problem));
    let premise = inner.flatten().map(|inner| request.ask(&inner, quantity, side, goal));
    premise.and_then(|premise| request.derive(Inclusion, vec![premise])).into_iter().collect()
}

/// The sup norm, from either side.
pub(super) fn sup_norm(request: &Request) -> Vec<Fact> {
    let Request { problem, quantity, side, goal, budget, .. } = *request;
    let searched = |count: usize| {
        let design = general_design(
            problem,
            &Design::new(problem.domain(), Vec::new()).ok()?,
            count,
            budget,
        )?;
        bound_general_points(problem, &design, goal, budget)
    };
    let most = most_general_points(budget);
    let tiled = |count| {
        let suits = problem.noise().is_exact() && problem.domain().is_box();
        let (tiles, each) = general_tiles(problem, count, budget).filter(|_| suits)?;
        let premise =
            request.ask(&tiles.first(problem)?, &Quantity::e2(each as u64), Side::Upper, goal);
        let given = std::iter::successors(Some(&premise), |fact| fact.premises().first()).last()?;
        request.derive(tiles, vec![given.clone()])
    };
    let fact = match (quantity, side) {
        _ if problem.norm() != Norm::Sup => None,
        (Quantity::E2(Samples::Points(design)), Side::Upper) => {
            bound_general_points(problem, design, goal, budget)
        }
        (Quantity::E2(Samples::Points(design)), Side::Lower) if problem.noise().is_exact() => {
            bound_general_point(problem, design, budget)
        }
        (Quantity::Width(count), Side::Lower) => {
            let count =
                count.known().and_then(|count| count.to_usize()).filter(|count| *count <= most);
            count.and_then(|count| bound_general_width(problem, count, budget))
        }
        _ => request.e2(Side::Upper).and_then(|count| match count.to_usize() {
            Some(count) if count <= most => searched(count),
            _ => {
                let fewer = || request.ask(problem, &Quantity::e2(most as u64), Side::Upper, goal);
                let both = tiled(count).into_iter().chain((*count < 8 * most).then(fewer));
                both.min_by(|a, b| a.value().logarithm().total_cmp(&b.value().logarithm()))
                    .or_else(|| Some(fewer()))
            }
        }),
    };
    fact.into_iter().collect()
}
