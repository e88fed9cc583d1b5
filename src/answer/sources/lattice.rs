//! Lattices, for e2 from above with many samples.

use super::Request;
use crate::problem::Norm;
use crate::rules::{Fact, Side};
use crate::search::bound_lattice;

/// Up to this count, a design whose points all move is always better.
const FEW: u32 = 100;

pub(super) fn find(request: &Request) -> Vec<Fact> {
    let Request { problem, goal, budget, .. } = *request;
    let applies = problem.norm() == Norm::Sup && problem.noise().is_exact();
    let count = request.e2(Side::Upper).filter(|count| applies && **count > FEW);
    count.and_then(|count| bound_lattice(problem, count, goal, budget)).into_iter().collect()
}
