//! What each family's formulas are about, and how their constants are rounded.

use rug::Integer;

use crate::expr::{Expr, Real};
use crate::number::{Ball, Rounding, round_to_digits};
use crate::problem::{PointStream, Problem};
use crate::rules::Side;

/// The precision at which constants are enclosed.
pub const BITS: u32 = 64;
/// The significant digits to which they are rounded.
const DIGITS: u32 = 4;
/// The coordinates of a grid are within 10^−this sides of its nodes, or closer.
pub const GRID_DIGITS: u32 = 14;

/// What a family's formulas are about.
pub struct Setting {
    /// The sides of the box, each over its length.
    pub sides: Vec<Real>,
    pub is_sup: bool,
    /// The factor from errors in the sup norm or in rms, for the plain kernel, to those asked for.
    pub factor: Ball,
    /// The degree of the trend, if there is one.
    pub free_degree: Option<u32>,
}

/// The formulas of one family, for radius 1.
pub trait Law {
    /// A bound on the width or on e2, and the least count for which it holds.
    fn error(&self, count: &Expr, side: Side) -> Option<(Expr, Integer)>;

    /// A bound on k(ε), and a limit below which ε must lie, if there is one.
    fn count(&self, error: &Expr, side: Side) -> Option<(Expr, Option<Expr>)>;

    /// At most `count` points for which the upper bound on their error holds exactly as they are.
    fn grid(&self, problem: &Problem, count: u32) -> Option<PointStream>;
}

/// A number at that precision.
pub fn ball(value: impl Into<f64>) -> Ball {
    Ball::new(value.into(), BITS)
}

/// A short decimal on the stated side of a constant.
pub fn rounded(constant: &Ball, side: Side) -> Option<Expr> {
    let (lower, upper) = constant.ends()?;
    Some(Expr::from(match side {
        Side::Lower => round_to_digits(&lower, DIGITS, Rounding::Down),
        Side::Upper => round_to_digits(&upper, DIGITS, Rounding::Up),
    }))
}

/// The least whole number above a constant.
pub fn above(constant: &Ball) -> Option<Integer> {
    Some(constant.floor().upper().to_integer()? + 1)
}
