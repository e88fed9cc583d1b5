//! Proposes witnesses. Nothing here is trusted.

mod design;
mod grid;
mod landscape;
mod measure;
pub mod neurons;
mod resolution;
mod soft_maximum;
mod sup_norm;
mod surrogate;
mod survey;

pub use crate::approx::Budget;
pub use sup_norm::{bound_design, bound_points, bound_width};
pub(crate) use survey::wide_cost;
