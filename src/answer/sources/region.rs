//! What only a region needs: the bounds of a box inside it and of the one around it, and grids that are cut to it.

use rug::Integer;

use super::reach::rung;
use crate::answer::solver::{Request, Solver};
use crate::problem::{Noise, Norm, Problem, Quantity, Samples};
use crate::rules::{Fact, Holes, Side, Step, Subdomain};
use crate::search::{bound_cut_grid, most_cut_points, noisy_spectrum};

/// Up to this count, a design whose points all move is always better than a grid.
const FEW: u32 = 100;

/// The first bound behind `fact` that holds for points outside its domain too.
fn portable(fact: &Fact) -> Option<Fact> {
    match (fact.step(), fact.premises()) {
        _ if fact.side() == Side::Upper || Subdomain::holds_for_any_points(fact) => {
            Some(fact.clone())
        }
        (Step::Order(_) | Step::Transfer(_), [premise]) => portable(premise),
        _ => None,
    }
}

/// Lower bounds from a box inside, and upper bounds from the box around. Costly work goes only into those that
/// no rule for the region itself beats.
pub(super) fn boxes(request: &Request) -> Vec<Fact> {
    let Request { problem, quantity, side, goal, .. } = *request;
    let is_sup = problem.norm() == Norm::Sup;
    let is_unrivalled = !is_sup || problem.dimension() > 4;
    let is_worthwhile = match (quantity, side) {
        (Quantity::Width(_), _) | (Quantity::E2(Samples::Points(_)), Side::Upper) => {
            is_unrivalled || !request.is_costly()
        }
        (Quantity::E1(_) | Quantity::LocalE1 { .. }, Side::Lower) => true,
        _ => false,
    };
    let premise = |plain: &Problem| {
        let goal = goal.filter(|_| plain.norm() == problem.norm());
        // The closed form for e1 has its centres in the box.
        let closed_forms = request.solver.closed_forms && !matches!(quantity, Quantity::E1(_));
        portable(&Solver { closed_forms, ..request.solver }.bound(plain, quantity, side, goal))
    };
    is_worthwhile.then(|| carried(request, premise)).flatten().into_iter().collect()
}

/// What a bound for the box that suits the request's side says of the region.
fn carried(request: &Request, premise: impl FnOnce(&Problem) -> Option<Fact>) -> Option<Fact> {
    let Request { problem, side, solver, .. } = *request;
    let problem = match problem.norm() {
        Norm::Rms => problem.clone().with_norm(Norm::L2),
        _ => problem.clone(),
    };
    let premise = premise(&Subdomain::on_box(&problem, side))?;
    solver.derive(&premise.problem().on(problem.domain().clone()), Subdomain, vec![premise])
}

/// e2 from below on a box inside: by the largest hole, and by a bump that noise hides.
pub(super) fn hidden(request: &Request) -> Vec<Fact> {
    let Request { problem, solver, .. } = *request;
    let suits = |count: &&Integer| problem.norm() == Norm::Sup && **count > 0;
    let Some(count) = request.e2(Side::Lower).filter(suits) else { return Vec::new() };
    let hole = |plain: &Problem| solver.derive(plain, Holes { samples: count.clone() }, Vec::new());
    let bump = |plain: &Problem| solver.derive(plain, noisy_spectrum(plain, count)?, Vec::new());
    let bound = match problem.noise() {
        Noise::Exact => carried(request, hole),
        Noise::L2 { covariance: None, .. } => carried(request, bump),
        _ => None,
    };
    bound.into_iter().collect()
}

/// e2 from above, by a grid whose points near the boundary are moved onto it.
pub(super) fn grid(request: &Request) -> Vec<Fact> {
    let Request { problem, goal, budget, .. } = *request;
    let suits = problem.norm() == Norm::Sup && problem.noise().is_exact();
    let count = request.e2(Side::Upper).filter(|count| suits && **count > FEW);
    let find = |count: &Integer| {
        let most = most_cut_points(problem, budget)?;
        match rung(problem, count.to_usize().map_or(most, |count| count.min(most))) {
            own if *count == own => bound_cut_grid(problem, own, goal, budget),
            fewer => Some(request.ask(problem, &Quantity::e2(fewer as u64), Side::Upper, goal)),
        }
    };
    count.and_then(find).into_iter().collect()
}
