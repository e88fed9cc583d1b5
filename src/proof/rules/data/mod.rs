//! What samples of one function prove: a least radius, bands, and the error of a network.
//!
//! Throughout, K is the kernel on the unit cube, f stands for f − mean, and a is the radius for that
//! kernel. The samples are y = f(X) + η, M is the Gram matrix of X, and q_c = Σ cⱼK_xⱼ. The weights c
//! and u come from solves that nobody trusts.
//!
//! Under a trend, ‖·‖ is the seminorm, and q_c has a polynomial too. Every statement then holds for the
//! nearby weights c′ that annihilate the trend and u′ that reproduce it.

mod band;
mod by_design;
mod distance;
mod evidence;
pub(crate) mod figure;
mod grid;
mod memo;
mod nearby;
mod neurons;
mod piece;
mod prior;
mod quick_band;
mod slope;
mod steepness;
mod supremum;
#[cfg(test)]
mod tests;
mod whole_domain;

pub(crate) use band::Bands;
pub use band::PROBABILITY;
pub(crate) use by_design::{ByDesign, Gap};
pub(crate) use distance::{Difference, distance};
pub(crate) use evidence::{Anchor, Evidence};
pub(crate) use grid::{Grids, MOST_NODES};
pub(crate) use nearby::Nearby;
pub(crate) use neurons::{Neurons, wide_tolerance};
pub(crate) use piece::{Piece, Terms, Weighing};
pub(crate) use prior::{Group, Prior};
pub(crate) use quick_band::QuickBands;
pub(crate) use slope::Segments;
pub(crate) use supremum::Supremum;
