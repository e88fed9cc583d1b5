//! Proposes witnesses. Nothing here is trusted.

mod design;
mod grid;
mod landscape;
mod lattice;
mod layout;
mod measure;
pub mod neurons;
mod resolution;
mod rim;
mod soft_maximum;
mod sup_norm;
mod surrogate;
mod survey;

pub use crate::approx::Budget;
pub use lattice::{bound_lattice, bound_scale_free};
pub use sup_norm::{bound_design, bound_points, bound_width};
pub(crate) use survey::wide_cost;
