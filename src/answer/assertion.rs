//! Deciding a claim, with no more work than that takes.

use std::cmp::Ordering;
use std::convert::Infallible;

use super::{Combined, Decision, End, Engine, Interval, Verdict, every_count};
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

/// The outcome of a claim with this [`difference`], given a way to bound formulas.
fn decide_by<E>(
    problem: &Problem,
    claim: &Assertion,
    difference: &Combination,
    combine: impl Fn(&Combination) -> Result<Combined, E>,
) -> Result<Decision, E> {
    // A count from 0 goes without saying only where it plainly is one: a rule may have used another.
    let always_holds =
        |c: &Condition| c.is_idle() && super::arithmetic::is_not_negative(&c.subject);
    let is_general = |side: &Combined| side.valid_for().iter().all(always_holds);
    let (left, right) = (combine(&claim.left)?, combine(&claim.right)?);
    // A term cancels between the sides only if it is finite and defined.
    let (is_general, difference) = if left.interval.is_bounded() && right.interval.is_bounded() {
        let difference = combine(difference)?;
        (is_general(&difference), difference.interval)
    } else {
        (is_general(&left) && is_general(&right), left.interval.minus(&right.interval))
    };
    let difference = if is_general { &difference } else { &Interval::WHOLE_LINE };
    let (verdict, note) = match verdict(problem, claim, difference) {
        Verdict::Undecided => every_count::decide(problem, claim, &left, &right),
        decided => (decided, None),
    };
    Ok(Decision { verdict, left, right, note })
}

/// The outcome of a claim, given a way to bound formulas.
pub(super) fn decide<E>(
    problem: &Problem,
    claim: &Assertion,
    combine: impl Fn(&Combination) -> Result<Combined, E>,
) -> Result<Decision, E> {
    decide_by(problem, claim, &difference(claim), combine)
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
            engine.decision_if(claim, &difference, sides).verdict != Verdict::Undecided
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

    /// The outcome from what is known, had the ends on the `improved` sides gained what may be hoped.
    fn decision_if(
        &self,
        claim: &Assertion,
        difference: &Combination,
        improved: &[Side],
    ) -> Decision {
        let combine = |all: &Combination| {
            Ok::<_, Infallible>(self.combine(all, |interval| hoped(interval, improved)))
        };
        let Ok(decision) = decide_by(self.problem(), claim, difference, combine);
        decision
    }

    /// The outcome of a claim, from what is known.
    pub(super) fn decision(&self, claim: &Assertion) -> Decision {
        self.decision_if(claim, &difference(claim), &[])
    }
}
