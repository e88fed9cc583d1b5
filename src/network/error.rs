//! Why there is no network.

use super::MOST_DENSE_ROWS;
use crate::expr::Real;
use crate::kernel::KernelError;
use crate::problem::{Numbers, ProblemError};
use crate::rules::Refusal;

/// Why a network cannot be fitted or evaluated. Rows count from 0 in the fields.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages explain the variants")]
pub enum FitError {
    #[error(transparent)]
    Problem(#[from] ProblemError),
    #[error("the number of {what} is {found}, but it must be {expected}")]
    Shape { what: &'static str, found: usize, expected: usize },
    #[error("a number is not finite, or is past the limit of 1.8e308")]
    NotFinite,
    #[error(
        "a weight of the network is past the limit of 1.8e308; state the targets in larger units"
    )]
    Overflow,
    #[error("there are no samples")]
    NoSamples,
    #[error("sample {} lies outside the domain", row + 1)]
    Outside { row: usize },
    #[error("`{0}` cannot be evaluated on this domain")]
    NoNumericalForm(String),
    #[error("a dense solve takes at most the limit of {MOST_DENSE_ROWS} samples")]
    TooManyRows,
    #[error(
        "the kernel is too flat for these samples: their matrix is ill-conditioned at {bits} bits, \
         the limit for so many; state a `noise`, or a shorter `length`"
    )]
    IllConditioned { bits: u32 },
    #[error("the fit needs {}", .0.0)]
    Refused(#[from] Refusal),
    #[error("the {0} must be above 0")]
    NotPositive(&'static str),
    #[error("line {line} lies outside the domain: {value} is not in {side}")]
    LineOutside { line: u64, value: Real, side: String },
    #[error(
        "lines {} and {} have the same inputs and different values, so each sample's noise must be \
         allowed to be at least {least_noise}",
        lines[0], lines[1]
    )]
    Conflict { lines: [u64; 2], least_noise: Real },
    #[error(
        "no function of this kernel's space has the value of line {line} and those of the others"
    )]
    Unreachable { line: u64 },
    #[error(
        "a kernel is chosen only for a target whose spread is within the limits 1e-100 and 1e100; \
         give it in other units"
    )]
    Spread,
    #[error("cannot keep the rows in a temporary file: {0}")]
    Spool(String),
}

impl From<KernelError> for FitError {
    fn from(error: KernelError) -> FitError {
        FitError::Problem(error.into())
    }
}

impl From<std::io::Error> for FitError {
    fn from(error: std::io::Error) -> FitError {
        FitError::Spool(error.to_string())
    }
}

impl FitError {
    /// Whether the input is well formed, and the data contradict the problem.
    pub fn is_contradiction(&self) -> bool {
        matches!(self, Self::Conflict { .. } | Self::Unreachable { .. })
    }

    pub(super) fn expect(what: &'static str, found: usize, expected: usize) -> Result<(), Self> {
        if found == expected { Ok(()) } else { Err(Self::Shape { what, found, expected }) }
    }

    /// Checks that there are finite points of this dimension.
    pub(super) fn check_points(points: &Numbers, dimension: usize) -> Result<(), Self> {
        Self::expect("coordinates of a point", points.columns(), dimension)?;
        if points.is_finite() { Ok(()) } else { Err(Self::NotFinite) }
    }
}
