//! Why there is no network.

use crate::expr::Real;
use crate::kernel::KernelError;
use crate::model::NetworkError;
use crate::problem::ProblemError;
use crate::rules::Refusal;

/// The most rows of a fit.
pub(super) const MOST_ROWS: usize = 20_000_000;

/// The most inputs and targets in all its rows together.
pub(super) const MOST_NUMBERS: usize = 250_000_000;

/// Why a network cannot be fitted.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages explain the variants")]
#[non_exhaustive]
pub enum FitError {
    #[error(transparent)]
    Problem(#[from] ProblemError),
    #[error(transparent)]
    Network(#[from] NetworkError),
    #[error("the {0} must be above 0")]
    NotPositive(&'static str),
    #[error("line {line} lies outside the domain: {value} is not in {side}")]
    LineOutside { line: u64, value: String, side: String },
    #[error("line {line} lies outside the domain: it does not satisfy `{constraint}`")]
    LineExcluded { line: u64, constraint: String },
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
    #[error("line {line} has the value {value}, which has no logarithm")]
    NoLogarithm { line: u64, value: f64 },
    #[error("an error to reach is in the target's units, so it cannot be asked of a logarithm")]
    ErrorOfLogarithm,
    #[error("input {} has other categories in the data than in the domain", input + 1)]
    Categories { input: usize },
    #[error(
        "a fit takes at most the limit of {MOST_ROWS} rows, and of {MOST_NUMBERS} numbers in them; thin the table"
    )]
    TooManyRows,
    #[error("cannot keep the rows in a temporary file: {0}")]
    Spool(String),
}

impl From<KernelError> for FitError {
    fn from(error: KernelError) -> FitError {
        FitError::Problem(error.into())
    }
}

impl From<Refusal> for FitError {
    fn from(refusal: Refusal) -> FitError {
        FitError::Network(refusal.into())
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
}
