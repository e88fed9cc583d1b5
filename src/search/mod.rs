//! Proposes witnesses. Nothing here is trusted.

mod commutator;
mod comparison;
mod conditioned;
mod descent;
mod design;
pub(crate) mod figure;
mod general;
mod given;
mod grid;
mod hidden;
pub(crate) mod known;
mod landscape;
mod lattice;
mod layout;
mod local;
mod marching;
mod mean_square;
mod measure;
mod modes;
mod neighbour;
pub mod neurons;
mod noise;
mod peaks;
mod pieces;
mod product;
mod region;
mod resolution;
mod rim;
pub(crate) mod scattered;
mod soft_maximum;
mod subspace;
mod sum_rule;
mod sup_norm;
mod surrogate;
mod survey;
mod working;

pub use crate::approx::Budget;
pub use commutator::commutator;
pub use comparison::{comparison, is_worth_comparing};
pub(crate) use general::{
    bound_general_point, bound_general_points, bound_general_width, definite_stand_in,
    general_design, general_tiles, most_general_points,
};
pub use given::{bound_count_beyond, bound_worst_point};
pub(crate) use grid::{scatter_from, scattered};
pub(crate) use hidden::MOST_HIDDEN_AXES;
pub use hidden::{bound_by_bumps, bound_by_level};
pub use lattice::{bound_lattice, bound_scale_free};
pub(crate) use local::{SMOOTH, bound_cut_grid, derivatives, most_cut_points};
pub use marching::marching;
pub use mean_square::{
    bound_l2_design, bound_l2_points, bound_l2_width, bound_noisy_l2_design, bound_noisy_l2_points,
    most_l2_points,
};
pub(crate) use neighbour::{is_nearby, measure_behind};
pub(crate) use noise::{finite_count, noisy_grid, noisy_spectrum, points_and_repeats};
pub(crate) use peaks::lowest_place;
pub use pieces::bound_pieces;
pub use product::{
    bound_product_width, bound_sparse_grid, bound_star, bound_tensor_grid, bound_two_grids,
};
pub(crate) use region::filling;
pub use subspace::bound_subspace;
pub use sum_rule::sum_rule;
pub use sup_norm::{bound_design, bound_points, bound_width, extended_design, most_dense_points};
pub(crate) use survey::{can_survey, wide_cost};
