//! What a prior leaves free, and the scale on which it describes the target.

use std::fmt;

use crate::number::simd;

/// The polynomials of some degree, in the axes that are intervals, which cost a function nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Trend(pub(super) u32);

impl Trend {
    /// The constants.
    pub const CONSTANT: Trend = Trend(0);
    /// The polynomials of degree 1.
    pub const LINEAR: Trend = Trend(1);
    /// The polynomials of degree 2.
    pub const QUADRATIC: Trend = Trend(2);

    /// The highest degree.
    pub fn degree(self) -> u32 {
        self.0
    }

    /// The number of monomials in this many variables.
    pub(crate) fn terms(self, variables: usize) -> usize {
        (1..=self.0 as usize).fold(1, |count: usize, j| count.saturating_mul(variables + j) / j)
    }
}

impl fmt::Display for Trend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match ["constant", "linear", "quadratic"].get(self.0 as usize) {
            Some(name) => f.write_str(name),
            None => write!(f, "degree {}", self.0),
        }
    }
}

/// What f is: the target itself, or a function of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Transform {
    /// The target.
    #[default]
    None,
    /// Its natural logarithm.
    Log,
}

impl Transform {
    /// From a reading to the scale of f, with no promise.
    pub(crate) fn apply(self, reading: f64) -> f64 {
        if self == Transform::Log { reading.ln() } else { reading }
    }

    /// From the scale of f to the target's units, within 4 roundings and an underflow.
    pub(crate) fn undo(self, value: f64) -> f64 {
        if self == Transform::Log { simd::exp_of(value) } else { value }
    }
}

impl fmt::Display for Transform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Transform::Log { "log" } else { "none" })
    }
}
