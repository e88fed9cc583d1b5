//! The spec language: text to a [`Problem`](crate::problem::Problem) and its queries.
//!
//! ```
//! use rbf_bounds::language::Spec;
//!
//! let spec = Spec::parse("domain [0, 1]\nkernel brownian\nradius 1\ne2(1..3)")?;
//! assert_eq!(spec.questions.len(), 3);
//! assert_eq!(spec.questions[2].text, "e2(3)");
//! # Ok::<(), rbf_bounds::language::SpecError>(())
//! ```

mod arguments;
mod arithmetic;
mod builtins;
mod compose;
mod definitions;
mod diagnostic;
mod file_arguments;
mod files;
mod formula;
mod kernels;
mod limits;
mod models;
mod queries;
mod questions;
mod regions;
mod scope;
mod settings;
mod spec;
mod syntax;
#[cfg(feature = "full")]
mod tables;
mod value;
#[cfg(feature = "full")]
mod variation;
mod words;

pub use diagnostic::SpecError;
pub use files::Files;
pub(crate) use files::{SavedModel, SavedTarget};
pub use formula::parse_expression;
pub use spec::{Draft, Question, Spec};
#[cfg(feature = "full")]
pub use tables::read_points;
#[cfg(feature = "full")]
pub use variation::{Variant, Variation};
