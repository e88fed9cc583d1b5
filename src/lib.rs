//! Proved bounds on the samples and neurons that a network needs for a given error.
//!
//! **Start with the [guide]**, which does each main job in a few lines, with matrices in and out.
//!
//! | to | use |
//! |---|---|
//! | state what is known of the function | [`problem::Problem`], with a [`kernel::Kernel`] |
//! | bracket an error or a count, or choose sample points | [`answer::Engine`] |
//! | fit a network, and predict with proved bands | [`network::Fit`] |
//! | save and load a model | [`report::ModelFile`] |
//! | write a derivation out, and check it | [`certificate`] |
//! | size a perceptron by experiment | [`empirical`] |
//! | read specs and tables | [`language::Spec`], [`table::Reader`] |

pub mod answer;
#[doc(hidden)]
pub mod approx;
pub mod certificate;
pub mod empirical;
pub mod expr;
pub mod kernel;
pub mod language;
pub mod network;
pub mod number;
pub mod problem;
pub mod report;
pub mod rules;
#[doc(hidden)]
pub mod search;
pub mod table;

#[doc(inline)]
pub use approx::Budget;
pub use {nalgebra, rug};

#[doc = include_str!("../docs/library.md")]
pub mod guide {}
