//! Proved bounds on the samples and neurons that a network needs for a given error.
//!
//! **Start with the [guide]**, which does each main job in a few lines.
//!
//! | to | use |
//! |---|---|
//! | answer a spec's text | [`Spec`] and [`evaluate`] |
//! | state what is known of the function | [`Problem`], with a [`Domain`] and a [`Kernel`] |
//! | bracket an error or a count, or choose sample points | [`Engine`] |
//! | fit a network, and predict with proved bands | [`Fit`] or [`Recipe`], and [`Model`] |
//! | save and load a model | [`ModelFile`] |
//! | ask a model for a maximum, a minimum or an average | [`Spec::about`], and [`Engine::runs_toward`] for the next runs |
//! | write a model as a C header | [`export`] |
//! | write a derivation out, and check it | [`Certificate`] and [`Checker`] |
//! | size a perceptron by experiment | [`empirical`] |
//!
//! Without the default feature `full`, the crate only checks certificates and models.

#![cfg_attr(
    not(feature = "full"),
    allow(dead_code, unused_imports, reason = "the searches and the fitter use the rest")
)]

mod proof;
#[doc(hidden)]
pub mod table;

pub use certificate::{Certificate, Checked, Checker, Rejection};
#[doc(inline)]
pub use expr::{Expr, Function, IntoReal, NumberError, Real};
pub use kernel::Kernel;
pub use language::{Draft, Spec, SpecError};
#[doc(inline)]
pub use model::{Band, Model, ModelError, ModelFile, NetworkError, Standing};
#[doc(inline)]
pub use number::in_mpfr_alone;
pub use problem::{
    Axis, Constraint, Design, Domain, Figure, FigureKind, Noise, Norm, Outline, Problem,
    ProblemError, Quantity, Query, Transform, Trend,
};
#[doc(inline)]
pub use proof::approx::Budget;
pub use proof::bracket::{Answer, AnswerError, Answers, Bracket, Interval, Verdict};
pub use proof::output::{Report, Results};
#[doc(hidden)]
pub use proof::{approx, expr, model, number, rules};
pub use proof::{certificate, kernel, language, problem};
#[doc(inline)]
pub use rules::Fact;
pub use {nalgebra, rug};

#[cfg(feature = "full")]
pub mod answer;
#[cfg(feature = "full")]
pub mod empirical;
#[cfg(feature = "full")]
mod evaluate;
#[cfg(feature = "full")]
mod export;
#[cfg(feature = "full")]
pub mod network;
#[cfg(feature = "full")]
pub mod report;
#[cfg(feature = "full")]
#[doc(hidden)]
pub mod search;

#[cfg(feature = "full")]
pub use {
    answer::{DesignGoal, Designed, Engine},
    evaluate::evaluate,
    export::export,
    network::{Data, Fit, FitError, Prediction, Radius, Recipe, Size},
    proof::header::{ExportError, Exported, Header, Precision},
};

#[cfg(feature = "full")]
#[doc = include_str!("../docs/library.md")]
pub mod guide {}
