//! Proposes witnesses. Nothing here is trusted.

pub use crate::approx::Budget;
