//! Counts, by a search over their errors.

use rug::Integer;

use super::errors::{Depth, Solver};
use super::knowledge::is_tighter;
use crate::problem::{Problem, Quantity};
use crate::rules::{Fact, Inversion, Side};

/// One side of a count.
pub(super) fn bound(solver: Solver, problem: &Problem, quantity: &Quantity, side: Side) -> Fact {
    let mut best = solver.bound(problem, quantity, side, None);
    let mut is_enough = |count: &Integer| {
        let error = Inversion::error_at(quantity, side, count.clone()).expect("it is a count");
        let error = solver.at(Depth::Known).bound(problem, &error, side, None);
        let fact = solver.derive(problem, Inversion { quantity: quantity.clone() }, vec![error]);
        let is_enough = fact.is_some() == (side == Side::Upper);
        if let Some(fact) = fact.filter(|fact| is_tighter(fact, &best)) {
            best = fact;
        }
        is_enough
    };
    let (mut few, mut many) = (Integer::from(-1), Integer::from(1) << 64u32);
    while Integer::from(&many - &few) > 1 {
        let middle = Integer::from(&many + &few) >> 1;
        *(if is_enough(&middle) { &mut many } else { &mut few }) = middle.clone();
    }
    best
}
