//! Bounds for a region, from a box inside it and from the box around it.
//!
//! **Statement.** Let Q ⊂ D ⊂ B, where Q and B are boxes, and take the sup norm or L2. Upper bounds on the width, and
//! on the error of points that lie in D, carry over from B to D. Lower bounds on the width carry over from Q to D.
//! So do those on e1 and on e2, if their proofs let the centres or the samples lie anywhere in B.
//!
//! **Proof.** The ball on a smaller set holds just the restrictions of the functions of the ball on a larger one, and
//! the extension of least norm is linear. So functionals on either set give as many on the other, and leave the same
//! functions unseen. The norm of a function over a smaller set is no larger. A lower bound on e1 or e2 gives a
//! function whose error on Q is large for all centres or samples in B, and so for those in D.

use crate::approx::Budget;
use crate::problem::{Norm, Problem, Quantity, Samples};
use crate::rules::fact::{Claim, Rule, require};
use crate::rules::{Fact, Refusal, Side, Step};

/// Carries a bound from a box to a region.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Subdomain;

impl Subdomain {
    /// The problem on a box whose bounds on one side may serve. For a box it is the same problem.
    pub(crate) fn on_box(problem: &Problem, side: Side) -> Problem {
        let domain = problem.domain();
        problem.on(if side == Side::Lower { domain.inner_box() } else { domain.outer_box() })
    }

    /// Whether a lower bound holds wherever the centres or the samples lie, in its domain or outside.
    pub(crate) fn holds_for_any_points(fact: &Fact) -> bool {
        match fact.step() {
            _ if matches!(fact.quantity(), Quantity::Width(_)) => true,
            Step::Alternation(_)
            | Step::EmptyCells(_)
            | Step::Hankel(_)
            | Step::Holes(_)
            | Step::KnownAlternation(_)
            | Step::KnownLobes(_)
            | Step::Lobes(_)
            | Step::NoisySpectrum(_)
            | Step::Oscillation(_)
            | Step::Rank(_)
            | Step::Shells(_)
            | Step::SignPatterns(_) => true,
            _ => false,
        }
    }
}

impl Rule for Subdomain {
    fn conclude(&self, problem: &Problem, premises: &[Fact], _: &Budget) -> Result<Claim, Refusal> {
        let [premise] = premises else { return Err(Refusal("one premise")) };
        let (origin, quantity, side) = (premise.problem(), premise.quantity(), premise.side());
        let (domain, other) = (problem.domain(), origin.domain());
        require(problem.norm() != Norm::Rms, "the sup norm or L2")?;
        require(problem.on(other.clone()) == *origin, "a premise that differs only in the domain")?;
        require(quantity.check(problem).is_ok(), "arguments in range")?;
        match side {
            Side::Upper => {
                require(*other == domain.outer_box(), "a premise about the box around the region")?;
                let carries =
                    matches!(quantity, Quantity::Width(_) | Quantity::E2(Samples::Points(_)));
                require(carries, "an upper bound on the width or for given points")?;
            }
            Side::Lower => {
                require(domain.holds_box(other), "a premise about a box inside the region")?;
                let carries = Subdomain::holds_for_any_points(premise);
                require(carries, "a lower bound that holds for points outside its box")?;
            }
        }
        Ok(Claim { quantity: quantity.clone(), side, value: premise.value().clone() })
    }

    fn reason(&self, premises: &[Fact]) -> String {
        let which =
            if premises[0].side() == Side::Lower { "a box inside" } else { "the whole box" };
        format!("{}, on {which}", premises[0].reason())
    }
}
