//! Why a problem or a query makes no sense.

use crate::expr::{Expr, NumberError, Real};
use crate::kernel::{Counterexample, KernelError, SOBOLEV_ANY_DISTANCE, SOBOLEV_DISTANCE};

/// The most axes that a domain may have.
pub const MAX_DIMENSION: usize = 1000;

/// The most categories of an axis.
pub const MAX_CATEGORIES: usize = 64;

/// The most constraints of a domain.
pub(super) const MAX_CONSTRAINTS: usize = 100;

/// The most monomials of a trend.
pub(super) const MAX_TREND_TERMS: usize = 500;

/// Why a problem or a query makes no sense.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages explain the variants")]
#[non_exhaustive]
pub enum ProblemError {
    #[error(transparent)]
    Number(#[from] NumberError),
    #[error(transparent)]
    Kernel(#[from] KernelError),
    #[error("a domain has at least one axis, and the limit is {MAX_DIMENSION} dimensions")]
    Dimension,
    #[error(
        "the interval [{lower}, {upper}] has no length: its first end must be below its second"
    )]
    EmptyInterval { lower: Real, upper: Real },
    #[error("an axis has at least one category, and the limit is {MAX_CATEGORIES}")]
    Categories,
    #[error("the category {0:?} is blank, has a line break or is listed twice")]
    Category(String),
    #[error(
        "`{0}` has no meaning for categories; use `gaussian`, `matern`, `exponential`, `ou` or `imq`"
    )]
    NotForCategories(String),
    #[error("a trend takes the place of `mean`, since every constant is then free")]
    MeanAndTrend,
    #[error("`{0}` brings a trend of a higher degree")]
    LowTrend(String),
    #[error("the trend has more than the limit of {MAX_TREND_TERMS} terms")]
    LargeTrend,
    #[error("`{0}` may be scaled, but cannot be combined with other kernels")]
    CombinedSpline(String),
    #[error(
        "`polyharmonic({m})` has no point values in {dimension} dimensions: m must be above half the dimension"
    )]
    LowOrder { m: u32, dimension: usize },
    #[error("two axes are named `{0}`")]
    RepeatedAxis(String),
    #[error("the domain has dimension {dimension}, but the number of {what} is {found}")]
    Mismatch { what: &'static str, found: usize, dimension: usize },
    #[error("`{kernel}` needs a `length`, since a side of the domain is longer than 10")]
    LengthNeeded { kernel: String },
    #[error("`{kernel}` is a kernel only {region}, but the domain has the side {side}")]
    OutsideKernel { kernel: String, region: &'static str, side: String },
    #[error(
        "`sobolev(s = {s})` has no point values in {dimension} dimensions: s must be above half the dimension"
    )]
    TooRough { s: Real, dimension: usize },
    #[error(
        "for `sobolev` with s above {SOBOLEV_ANY_DISTANCE}, the limit for the domain's diagonal is {SOBOLEV_DISTANCE}"
    )]
    TooWide,
    #[error("`{function}` is no kernel on this domain, for {counterexample}")]
    NoKernel { function: String, counterexample: Counterexample },
    #[error("the {what} must be {requirement}, but it is {value}")]
    OutOfRange { what: &'static str, requirement: &'static str, value: Real },
    #[error("a covariance must be {0}")]
    Covariance(&'static str),
    #[error("point {number} lies outside the domain: its coordinate {value} is not in {side}")]
    PointOutside { number: usize, value: Real, side: String },
    #[error("point {number} lies outside the domain: it does not satisfy `{constraint}`")]
    PointExcluded { number: usize, constraint: String },
    #[error("a constraint is a formula in the axes of numbers, and `{0}` is not one of those")]
    ConstraintVariable(String),
    #[error("`{0}` is not proved to have a value everywhere in the box")]
    Gap(Expr),
    #[error("a domain has more than the limit of {MAX_CONSTRAINTS} constraints")]
    Constraints,
    #[error("the region is empty: this constraint leaves no point of the domain")]
    EmptyRegion,
    #[error(
        "this constraint leaves no volume in which the inequalities hold strictly: that part is empty, flat, or thinner than 1e-8 of the box"
    )]
    FlatRegion,
    #[error("a cost is a formula in `neurons` and `samples`, but this one has `{0}`")]
    CostVariable(String),
    #[error("an activation is a function of one variable, but `{0}` is not")]
    Activation(String),
    #[error("an activation has the period 2*pi, as `exp(cos(t))` does, but `{0}` does not")]
    Period(String),
    #[error("no radius is stated, and every error is proportional to it")]
    NoRadius,
    #[error(
        "the radius must be above 0 for all positive values of its symbols, and that could not be proved of `{0}`"
    )]
    RadiusSign(Expr),
    #[error("`{0}` is not proved to have a value for all positive values of its symbols")]
    NoValue(Expr),
    #[error(
        "the model has no radius, and without one its data allow any value; fit it with `--radius`, \
         or state one with a line such as `radius 10`"
    )]
    ModelWithoutRadius,
    #[error("this question has no answer here for a model with {0}")]
    ModelWith(&'static str),
    #[error("each sample of a model needs a value and a weight, and there are from 1 to 3 ridges")]
    Measured,
}

impl ProblemError {
    /// `value`, if it is proved to be above 0.
    pub(super) fn positive(what: &'static str, value: Real) -> Result<Real, Self> {
        if value.is_positive() {
            return Ok(value);
        }
        Err(Self::OutOfRange { what, requirement: "above 0", value })
    }

    /// Checks that a formula has a value for all positive values of its symbols.
    pub(crate) fn has_value(formula: &Expr) -> Result<(), Self> {
        formula.part_without_value().map_or(Ok(()), |part| Err(Self::NoValue(part)))
    }

    /// Checks that there is one of something for each axis.
    pub(super) fn one_each(what: &'static str, found: usize, dimension: usize) -> Result<(), Self> {
        if found == dimension { Ok(()) } else { Err(Self::Mismatch { what, found, dimension }) }
    }
}
