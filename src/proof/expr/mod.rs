//! Formulas: one expression tree that is simplified exactly, evaluated in balls and printed.
//!
//! [`Expr`] may hold variables. [`Real`] is an `Expr` without any that is known to be defined.
//!
//! ```
//! use rbf_bounds::expr::{Expr, Real};
//!
//! let error = Expr::variable("a") / (4 * Expr::variable("k") + 1).sqrt();
//! assert_eq!(error.to_string(), "a/sqrt(4*k + 1)");
//! let at_six = error.substitute(&[("a", 1.into()), ("k", 6.into())]);
//! assert_eq!(Real::new(at_six)?.to_string(), "0.2");
//! # Ok::<(), rbf_bounds::expr::NumberError>(())
//! ```

mod compiled;
mod decimal;
mod error;
mod evaluate;
mod exact_values;
mod function;
mod operators;
mod print;
mod provisos;
mod real;
mod sign;
mod simplify;
mod taylor;
mod tree;

pub(crate) use compiled::Compiled;
pub use decimal::parse_decimal;
pub use error::{MAX_DECIMAL_DIGITS, NumberError};
#[doc(hidden)]
pub use evaluate::nearest_f64;
pub(crate) use evaluate::{greater_or_nan, lesser_or_nan};
pub use function::Function;
pub(crate) use print::latex_text;
pub use real::{IntoReal, Real};
pub(crate) use sign::{Sign, is_not_negative};
#[doc(hidden)]
pub use taylor::Taylor;
pub use tree::{Elementary, Expr, Node};
