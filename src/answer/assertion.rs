//! Deciding a claim, with no more work than that takes.

use std::cmp::Ordering;

use super::{Decision, End, Engine, Interval, Verdict};
use crate::expr::{Expr, Real};
use crate::problem::{Assertion, Combination, Problem, Quantity, Samples};
use crate::rules::{ClosedForm, Condition, Order, Side};

/// The multiples of the effort with which a claim is tried again.
const MORE_EFFORT: [f64; 2] = [4.0, 16.0];
/// The most, in percent, that more effort can be hoped to gain on one end of a bracket.
const HOPED_GAIN: i32 = 8;

const BOTH: &[Side] = &[Side::Lower, Side::Upper];

/// The left side less the right, with one variable for each distinct quantity.
fn difference(claim: &Assertion) -> Combination {
    let named = [claim.left.quantities(), claim.right.quantities()];
    let quantities = named.concat().into_iter().map(|(_, quantity)| quantity).collect();
    Combination::new(quantities, |variables| {
        let renamed = |side: &Combination, variables: &[Expr]| {
            let names = side.quantities().iter().map(|(name, _)| name.as_str());
            side.formula().substitute(&names.zip(variables.iter().cloned()).collect::<Vec<_>>())
        };
        let (left, right) = variables.split_at(named[0].len());
        renamed(&claim.left, left) - renamed(&claim.right, right)
    })
}

/// Whether a theorem puts two lone quantities in this order, whatever their values.
fn is_at_most(problem: &Problem, small: &Combination, large: &Combination) -> bool {
    let Some((small, large)) = small.as_quantity().zip(large.as_quantity()) else { return false };
    match large {
        Quantity::Width(count) if ClosedForm::attains_width(problem) => {
            Order::holds(problem, small, large)
                || Order::holds(problem, small, &Quantity::E2(Samples::Count(count.clone())))
        }
        _ => Order::holds(problem, small, large),
    }
}

fn verdict(problem: &Problem, claim: &Assertion, difference: &Interval) -> Verdict {
    let (lower, negated) = (&difference.lower, difference.upper.negated());
    let (left, right) = (&claim.left, &claim.right);
    let ruled_out = [
        (Ordering::Less, lower.is_not_negative() || is_at_most(problem, right, left)),
        (Ordering::Equal, lower.is_positive() || negated.is_positive()),
        (Ordering::Greater, negated.is_not_negative() || is_at_most(problem, left, right)),
    ];
    let mut possible = ruled_out.iter().filter(|(_, is_out)| !is_out).map(|(order, _)| *order);
    if possible.clone().all(|order| claim.relation.holds(order)) {
        Verdict::Proved
    } else if possible.any(|order| claim.relation.holds(order)) {
        Verdict::Undecided
    } else {
        Verdict::Refuted
    }
}

/// The interval that more effort on some sides might give. Nothing is proved by it.
fn hoped(mut interval: Interval, sides: &[Side]) -> Interval {
    for side in sides {
        let (end, percent) = match side {
            Side::Lower => (&mut interval.lower, 100 + HOPED_GAIN),
            Side::Upper => (&mut interval.upper, 100 - HOPED_GAIN),
        };
        if let Some(moved) = end.to_expr().and_then(|end| End::finite(end * percent / 100)) {
            *end = moved;
        }
    }
    interval
}

impl Engine {
    /// Works on a claim until it is decided, or more effort holds no promise.
    pub(super) fn work_on_assertion(&mut self, claim: &Assertion) {
        let difference = difference(claim);
        let constant = |side: &Combination| Real::new(side.formula().clone()).ok();
        let goal = match (claim.left.as_quantity(), claim.right.as_quantity()) {
            (Some(error), None) if !error.is_count() => constant(&claim.right),
            (None, Some(error)) if !error.is_count() => constant(&claim.left),
            _ => None,
        };
        let goal = goal.map(|goal| goal.to_f64()).filter(|goal| goal.is_normal() && *goal > 0.0);
        let quantities: Vec<_> = difference.quantities().iter().map(|(_, q)| q).collect();
        let decides = |engine: &Engine, sides: &[Side]| {
            engine.verdict_if(claim, &difference, sides) != Verdict::Undecided
        };
        if !decides(self, &[]) {
            self.refine(&quantities, BOTH, goal, 1.0);
        }
        for effort in MORE_EFFORT {
            let choices = [&[], &BOTH[..1], &BOTH[1..], BOTH];
            match choices.into_iter().find(|sides| decides(self, sides)) {
                None | Some([]) => break,
                Some(sides) => self.refine(&quantities, sides, goal, effort),
            }
        }
    }

    /// The verdict from what is known, had the ends on the `improved` sides gained what may be hoped.
    fn verdict_if(
        &self,
        claim: &Assertion,
        difference: &Combination,
        improved: &[Side],
    ) -> Verdict {
        let range = |all: &Combination| {
            let combined = self.combine(all, |interval| hoped(interval, improved));
            let is_general = combined.valid_for().iter().all(Condition::is_idle);
            (combined.interval, is_general)
        };
        let sides = [&claim.left, &claim.right].map(range);
        // A term cancels between the sides only if it is finite and defined.
        let (difference, is_general) = if sides.iter().all(|(side, _)| side.is_bounded()) {
            range(difference)
        } else {
            (sides[0].0.minus(&sides[1].0), sides.iter().all(|(_, is_general)| *is_general))
        };
        verdict(self.problem(), claim, if is_general { &difference } else { &Interval::WHOLE_LINE })
    }

    /// The outcome of a claim, from what is known.
    pub(super) fn decision(&self, claim: &Assertion) -> Decision {
        Decision {
            verdict: self.verdict_if(claim, &difference(claim), &[]),
            left: self.combine(&claim.left, |interval| interval),
            right: self.combine(&claim.right, |interval| interval),
        }
    }
}
