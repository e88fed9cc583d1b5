//! Finds the arm of a star.

use rug::{Integer, Rational};

use super::lowest;
use crate::approx::Budget;
use crate::problem::{Axis, Problem};
use crate::rules::{Fact, Star};

/// An upper bound on the error of 2d + 1 points in the sup norm, for a Matérn or imq kernel.
pub fn bound_star(problem: &Problem, budget: &Budget) -> Option<Fact> {
    let lengths = Star::lengths(problem)?;
    let room = |(axis, length): (&Axis, &Rational)| axis.side().to_f64() / length.to_f64() / 2.0;
    let room = problem.domain().axes().iter().zip(&lengths).map(room).fold(f64::INFINITY, f64::min);
    // With these arms every coordinate is a decimal.
    let common = lengths.iter().fold(Integer::from(1), |all, length| all.lcm(length.denom()));
    let room = Rational::from_f64(room * 0.999).filter(|room| *room > 0)?;
    let mut arm = Rational::from(common);
    while arm < room {
        arm *= 2;
    }
    while arm > room {
        arm /= 2;
    }
    let star = |halvings: u32| {
        Fact::derive(problem, Star { arm: arm.clone() >> halvings }, Vec::new(), budget).ok()
    };
    lowest([0, 2, 5].into_iter().filter_map(star))
}
