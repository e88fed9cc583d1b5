//! The theorems. Each takes a witness and earlier facts, and gives a [`Fact`].
//!
//! A rule's file opens with its statement and its proof. Nothing else can construct a fact, so a
//! fault in a search can make a bracket wide but not false.

mod closed_form;
mod conditioned_tail;
pub mod cover;
pub mod data;
mod design_cover;
mod disjoint_bumps;
mod eigenvalue_tail;
mod eigenvalues;
mod fact;
mod holes;
mod inverse_norm;
mod inversion;
pub mod known;
mod lattice_cover;
mod local_cover;
mod marching;
mod mean_square;
mod mirror;
pub mod neurons;
mod noise;
mod order;
mod peak;
pub mod pieces;
mod power_function;
mod power_law;
pub(crate) mod product;
mod rate;
mod shortening;
mod spectral_tail;
mod step;
mod subspace_cover;
mod transfer;
mod trivial;
mod two_stages;
mod value;
mod worst_point;

pub use closed_form::{ClosedForm, Gaps, Tent};
pub use conditioned_tail::ConditionedTail;
pub use design_cover::DesignCover;
pub use disjoint_bumps::DisjointBumps;
pub use eigenvalue_tail::{EigenvalueTail, NodeMatrix, Nodes};
pub(crate) use fact::SLACK;
pub use fact::{Fact, MOST_BITS, Refusal, Side};
pub use holes::Holes;
pub use inversion::Inversion;
use known::{KnownAlternation, KnownError, KnownLobes};
pub use lattice_cover::{Gauge, LatticeCover};
pub use local_cover::LocalCover;
pub use marching::Marching;
pub use mean_square::{Basis, Mesh, NoisyOperator, OperatorDesign, OperatorWidth, SpectralDensity};
pub(crate) use mean_square::{Operator, Sketch, root_measure};
use neurons::{Alternation, EmptyCells, GreedyNeurons, Lobes, Oscillation, Rank};
pub use noise::{
    Averaging, FlatFunction, HiddenBumps, HiddenDirections, NoiseFloor, NoisyGrid, NoisySpectrum,
    RidgeNetwork, Smoothing, TwoPoint, UnitNoise, Whitening,
};
pub(crate) use order::Means;
pub use order::Order;
use pieces::{ChebyshevPieces, GaussPieces};
pub use power_function::PowerFunction;
pub use product::{AxisMeasure, NestedPoints, ProductTail, SparseGrid, Star, TensorGrid};
pub use rate::Rate;
pub use shortening::Shortening;
pub use spectral_tail::SpectralTail;
pub use step::Step;
pub use subspace_cover::SubspaceCover;
pub use transfer::Transfer;
pub use trivial::Trivial;
pub use two_stages::TwoStages;
pub use value::{Condition, Value};
pub use worst_point::WorstPoint;
pub(crate) use worst_point::informative_points;
