//! Proved bounds on the samples and neurons that a network needs for a given error.

pub mod answer;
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
pub mod search;
pub mod table;

/// The Rust examples of the README, as tests.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
