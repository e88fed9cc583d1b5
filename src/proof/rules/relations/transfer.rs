//! From one problem to another with the same kernel and domain.
//!
//! **Statement.** Errors in L2 are √|D| times those in rms, which are at most those in the sup norm.
//! e1 and the width do not depend on the noise, and noise never lowers another error. Errors that
//! no noise enters are proportional to the radius, but for that of one known function.
//!
//! **Proof.** The norms compare so for each function. A function that vanishes at the samples gives
//! the same data as its negative, with any noise. Scaling f scales its exact samples and its networks.

use crate::approx::Budget;
use crate::expr::Expr;
use crate::problem::{Norm, Problem, Quantity};
use crate::rules::fact::{Claim, Rule, require};
use crate::rules::{Fact, Refusal, Side};

/// Carries a bound on an error to another norm, noise or radius.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Transfer;

/// The norm of the constant 1 over the box.
pub(in crate::proof::rules) fn norm_factor(problem: &Problem) -> Expr {
    if problem.norm() == Norm::L2 { problem.domain().volume().expr().sqrt() } else { 1.into() }
}

/// Bounds the norm of the constant 1 over the domain from one side. It is exact for a box.
pub(super) fn norm_of_one(problem: &Problem, side: Side) -> Expr {
    let region = problem.domain().region().filter(|_| problem.norm() == Norm::L2);
    let Some(region) = region else { return norm_factor(problem) };
    let (lower, upper) = region.share().sqrt().ends().expect("a share is at most 1");
    norm_factor(problem) * Expr::from(if side == Side::Lower { lower } else { upper })
}

impl Rule for Transfer {
    fn conclude(&self, problem: &Problem, premises: &[Fact], _: &Budget) -> Result<Claim, Refusal> {
        let [premise] = premises else { return Err(Refusal("one premise")) };
        let (origin, quantity, side) = (premise.problem(), premise.quantity(), premise.side());
        require(!quantity.is_count(), "a bound on an error")?;
        require(
            origin.domain() == problem.domain()
                && origin.kernel() == problem.kernel()
                && origin.mean() == problem.mean(),
            "the same kernel, domain and mean",
        )?;
        let (easy, hard) = if side == Side::Lower { (origin, problem) } else { (problem, origin) };
        require(easy.norm() != Norm::Sup || hard.norm() == Norm::Sup, "norms that are in order")?;
        let is_noiseless = !quantity.counts_noise() || easy.noise().is_exact();
        require(is_noiseless || easy.noise() == hard.noise(), "noise that is in order")?;
        let mut factor = match problem.norm() == origin.norm() {
            true => 1.into(),
            false => norm_of_one(problem, side) / norm_of_one(origin, side.opposite()),
        };
        let radii = (problem.radius_formula(), origin.radius_formula());
        if radii.0 != radii.1 && !matches!(quantity, Quantity::LocalE1 { .. }) {
            require(is_noiseless, "exact samples, to change the radius")?;
            require(origin.radius().is_some(), "a premise with a known radius")?;
            let (new, old) = radii.0.zip(radii.1).ok_or(Refusal("a radius"))?;
            factor = factor * new / old;
        }
        let value = premise.value().times(&factor).ok_or(Refusal("a value that is defined"))?;
        Ok(Claim { quantity: quantity.clone(), side, value })
    }

    fn reason(&self, premises: &[Fact]) -> String {
        premises[0].reason()
    }
}
