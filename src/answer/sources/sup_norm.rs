//! Optimised designs and measures, for the sup norm.

use super::reach::searched_count;
use crate::answer::solver::Request;
use crate::number::BINARY64;
use crate::problem::{Norm, Quantity, Samples};
use crate::rules::{Fact, Side, SpectralTail, Step};
use crate::search::{
    SMOOTH, bound_design, bound_points, bound_width, can_survey, derivatives, most_dense_points,
};

/// Whether what a dense search gains at the boundary is worth its cost, which grows with the count.
/// Lattices and the spectral tail lose about ν over the number of points along an axis there.
fn boundary_matters(request: &Request, count: f64, price: f64) -> bool {
    let kernel = request.problem.unit_kernel(BINARY64);
    let derivatives = kernel.map_or(SMOOTH, |kernel| derivatives(&*kernel));
    let along = count.powf((request.problem.dimension() as f64).recip());
    count <= 100.0
        || derivatives == SMOOTH
        || (f64::from(derivatives) + 0.5) / along * request.budget.effort() > price * count
}

fn rests_on(fact: &Fact, is_rule: fn(&Step) -> bool) -> bool {
    is_rule(fact.step()) || fact.premises().iter().any(|premise| rests_on(premise, is_rule))
}

fn may_beat_the_lattice(request: &Request, count: f64) -> bool {
    // With many axes, a lattice of this size is nearly all boundary.
    let price = if request.problem.dimension() <= 3 { 1.6e-3 } else { 4e-4 };
    !rests_on(request.best, |step| matches!(step, Step::LatticeCover(_) | Step::LocalCover(_)))
        || boundary_matters(request, count, price)
}

/// With this many coordinates the search cannot afford to move its points, and P-greedy loses to grids.
fn may_beat_any_grid(request: &Request, count: f64) -> bool {
    count * request.problem.dimension() as f64 <= 1400.0 * request.budget.effort().cbrt()
        || !rests_on(request.best, |step| {
            matches!(step, Step::LatticeCover(_) | Step::SparseGrid(_) | Step::TwoGrids(_))
        })
}

fn may_beat_the_spectral_tail(request: &Request, count: f64) -> bool {
    let has_tail = || request.derive(SpectralTail { count: 1.into() }, Vec::new()).is_some();
    boundary_matters(request, count, 3e-4) || !has_tail()
}

/// Whether a dense search is worth its cost beside the rules for many inputs. It gains a little on them,
/// and its grids and covers grow by the factor `growth` with each axis.
fn may_beat_the_products(request: &Request, count: f64, growth: f64) -> bool {
    let is_rival = |step: &Step| {
        use Step::{LatticeCover, ProductTail, ScatteredCover, SparseGrid, Star, TensorGrid};
        matches!(
            step,
            LatticeCover(_)
                | ProductTail(_)
                | ScatteredCover(_)
                | SparseGrid(_)
                | Star(_)
                | TensorGrid(_)
        )
    };
    let extra = request.problem.dimension() as i32 - 3;
    extra <= 0
        || !rests_on(request.best, is_rival)
        || count * growth.powi(extra) <= 600.0 * request.budget.effort()
}

/// Whether a scattered design's bound is so near its estimate that smaller cells would gain little. Past a few
/// axes they never do, unless binary64 cannot resolve the error.
fn is_near_estimate(request: &Request) -> bool {
    let Request { problem, quantity, best, solver, .. } = *request;
    let (bound, estimate) = (best.value().to_f64(), solver.knowledge.estimate(problem, quantity));
    let near = if problem.dimension() <= 5 { 1.15 } else { 3.0 };
    rests_on(best, |step| matches!(step, Step::ScatteredCover(_)))
        && estimate.is_some_and(|estimate| bound <= near * estimate)
}

/// e2 from above, by a design that is searched for or given.
pub(super) fn design(request: &Request) -> Vec<Fact> {
    let Request { problem, goal, budget, .. } = *request;
    if problem.norm() != Norm::Sup {
        return Vec::new();
    }
    let fact = match (request.quantity, request.side) {
        (Quantity::E2(Samples::Points(design)), Side::Upper) => {
            let is_worthwhile = !is_near_estimate(request);
            is_worthwhile.then(|| bound_points(problem, design, goal, budget)).flatten()
        }
        _ => request.e2(Side::Upper).filter(|_| problem.noise().is_exact()).and_then(|count| {
            let is_in_reach = |count: usize| {
                may_beat_the_lattice(request, count as f64)
                    && may_beat_any_grid(request, count as f64)
                    && may_beat_the_products(request, count as f64, 2.0)
            };
            let can_survey =
                |count| can_survey(problem, count, request.best.value().to_f64(), budget);
            let limit =
                Some(most_dense_points(problem, budget)).filter(|_| !is_near_estimate(request))?;
            match searched_count(request, count, limit, &[&is_in_reach, &can_survey])? {
                own if *count == own => {
                    bound_design(problem, own, request.neighbour(), goal, budget)
                }
                fewer => Some(request.ask(problem, &Quantity::e2(fewer as u64), Side::Upper, goal)),
            }
        }),
    };
    fact.into_iter().collect()
}

/// The width from below, by the eigenvalue tail.
pub(super) fn eigenvalue_tail(request: &Request) -> Vec<Fact> {
    let count = request.width(Side::Lower).filter(|_| request.problem.norm() == Norm::Sup);
    count
        .filter(|count| may_beat_the_spectral_tail(request, count.to_f64()))
        .filter(|count| may_beat_the_products(request, count.to_f64(), 1.5))
        .and_then(|count| {
            bound_width(request.problem, count.to_usize()?, request.neighbour(), request.budget)
        })
        .into_iter()
        .collect()
}
