//! The bounds that always hold, and the errors with no samples or no neurons.
//!
//! **Statement.** Every error and count is at least 0, and at most ∞. With no trend, in the sup norm, every
//! worst-case error is at most a · sup √K(x, x), with equality for no samples or no neurons.
//!
//! **Proof.** The network 0 has the error |f(x)| = |⟨f, K_x⟩| ≤ a √K(x, x), which ±a K_x/‖K_x‖
//! attain. No method without samples tells those two apart. The L2 norm is at most √|D| times that.
//!
//! On a region, K(x, x) is bounded from above on the box around it, and from below on a box inside it.

use super::order::Means;
use super::peak::{attained_peak, highest_peak};
use super::transfer::norm_of_one;
use crate::approx::Budget;
use crate::problem::{Norm, Problem, Quantity};
use crate::rules::fact::{Claim, Rule};
use crate::rules::{Fact, Refusal, Side, Value};

/// The trivial bound on one side of any quantity. It is never refused.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Trivial {
    /// What is bounded.
    pub quantity: Quantity,
    /// From which side.
    pub side: Side,
}

impl Trivial {
    /// The fact itself.
    #[doc(hidden)]
    pub fn about(problem: &Problem, quantity: &Quantity, side: Side) -> Fact {
        let step = Trivial { quantity: quantity.clone(), side };
        Fact::derive(problem, step, Vec::new(), &Budget::default()).expect("it is never refused")
    }

    fn claim(&self, problem: &Problem) -> Claim {
        let value = self.of_zero_network(problem).unwrap_or(match self.side {
            Side::Lower => Value::Number(0.into()),
            Side::Upper => Value::Infinite,
        });
        Claim { quantity: self.quantity.clone(), side: self.side, value }
    }

    fn of_zero_network(&self, problem: &Problem) -> Option<Value> {
        let means = Means::of(&self.quantity).filter(|_| problem.trend().is_none())?;
        let (kernel, axes) = (problem.kernel(), problem.domain().axes());
        let square = match self.side {
            Side::Upper => highest_peak(kernel, axes)?,
            Side::Lower if means.is_nothing(problem) && problem.norm() == Norm::Sup => {
                attained_peak(kernel, problem.domain().inner_box().axes())?
            }
            Side::Lower => return None,
        };
        let error =
            problem.radius_formula()? * square.sqrt().ok()? * norm_of_one(problem, self.side);
        Value::of(error, Vec::new())
    }
}

impl Rule for Trivial {
    fn conclude(&self, problem: &Problem, _: &[Fact], _: &Budget) -> Result<Claim, Refusal> {
        Ok(self.claim(problem))
    }

    fn reason(&self, _: &[Fact]) -> String {
        let is_nothing = self.quantity.target().is_none()
            && !self.quantity.is_count()
            && (self.quantity.counts().any(|count| count.known().is_some_and(|count| *count == 0))
                || self.quantity.design().is_some_and(|design| design.is_empty()));
        if is_nothing { "the kernel's peak" } else { "the trivial bound" }.to_owned()
    }
}
