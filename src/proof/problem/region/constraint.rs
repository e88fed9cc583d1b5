//! One inequality between formulas in the axes.

use std::cmp::Ordering;
use std::fmt;

use crate::expr::{Expr, Real};

/// An inequality that the points of a domain satisfy. Its variables are [those of the
/// domain](crate::problem::Domain::variables).
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Constraint {
    sides: [Expr; 2],
    is_strict: bool,
}

impl Constraint {
    /// `lesser` ≤ `greater`.
    pub fn at_most(lesser: impl Into<Expr>, greater: impl Into<Expr>) -> Constraint {
        Constraint { sides: [lesser.into(), greater.into()], is_strict: false }
    }

    /// `lesser` < `greater`.
    pub fn below(lesser: impl Into<Expr>, greater: impl Into<Expr>) -> Constraint {
        Constraint { is_strict: true, ..Constraint::at_most(lesser, greater) }
    }

    /// The lesser side and the greater one.
    pub(super) fn sides(&self) -> &[Expr; 2] {
        &self.sides
    }

    /// The lesser side less the greater one, with these values for the variables.
    pub(super) fn excess(&self, values: &[(&str, Expr)]) -> Expr {
        self.sides[0].substitute(values) - self.sides[1].substitute(values)
    }

    /// Whether it is proved to hold for these values, in exact arithmetic.
    pub(super) fn holds_at(&self, values: &[(&str, Expr)]) -> bool {
        let sign = Real::new(self.excess(values)).ok().and_then(|excess| excess.sign());
        sign.is_some_and(|sign| self.allows(sign))
    }

    /// Whether it holds where the [excess](Constraint::excess) has this sign.
    pub(super) fn allows(&self, sign: Ordering) -> bool {
        sign.is_lt() || sign.is_eq() && !self.is_strict
    }
}

/// As in a `where` statement. A lone number stands on the right.
impl fmt::Display for Constraint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ([lesser, greater], or_equal) = (&self.sides, if self.is_strict { "" } else { "=" });
        match lesser.is_constant() {
            true => write!(f, "{greater} >{or_equal} {lesser}"),
            false => write!(f, "{lesser} <{or_equal} {greater}"),
        }
    }
}
