//! Proposes witnesses. Nothing here is trusted.

mod descent;
mod design;
mod grid;
mod landscape;
mod lattice;
mod layout;
mod mean_square;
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
pub use mean_square::{bound_l2_design, bound_l2_points, bound_l2_width};
pub use sup_norm::{bound_design, bound_points, bound_width};
pub(crate) use survey::wide_cost;
