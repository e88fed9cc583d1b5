//! Proved bounds on the samples and neurons that a network needs for a given error.

pub mod number;
pub mod table;
