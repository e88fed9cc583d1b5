//! The theorems. Each takes a witness and earlier facts, and gives a [`Fact`].
//!
//! A rule's file opens with its statement and its proof. Nothing else can construct a fact, so a
//! fault in a search can make a bracket wide but not false.

pub mod cover;
mod design_cover;
mod eigenvalue_tail;
mod eigenvalues;
mod fact;
mod mirror;
mod power_function;
mod spectral_tail;
mod step;

pub use design_cover::DesignCover;
pub use eigenvalue_tail::{EigenvalueTail, NodeMatrix, Nodes};
pub use fact::{Fact, MOST_BITS, Refusal, Side, Value};
pub use power_function::PowerFunction;
pub use spectral_tail::SpectralTail;
pub use step::Step;
