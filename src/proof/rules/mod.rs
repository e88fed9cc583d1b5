//! The theorems. Each takes a witness and earlier facts, and gives a [`Fact`].
//!
//! A rule's file opens with its statement and its proof. Nothing else can construct a fact, so a
//! fault in a search can make a bracket wide but not false.

mod closed_form;
pub mod cover;
pub mod data;
mod eigenvalues;
mod fact;
mod general;
mod informative;
mod inverse_norm;
pub mod known;
mod mean_square;
pub mod neurons;
mod noise;
mod orthonormal;
pub mod pieces;
mod power_function;
pub(crate) mod product;
mod rate;
mod relations;
mod reproduction;
mod room;
pub(crate) mod scattered;
mod step;
mod sup_norm;
mod value;

pub use closed_form::{ClosedForm, Gaps, Tent};
pub use data::figure::{FigureBound, FigureMethod};
pub use fact::{Fact, MOST_BITS, Refusal, Side};
pub(crate) use fact::{SLACK, counted};
pub(crate) use general::GeneralPower;
pub use general::{GeneralCover, GeneralPoint, GeneralTail, GeneralTiles, Inclusion, Undetermined};
pub(crate) use informative::informative_points;
pub use known::{KnownAlternation, KnownError, KnownLobes};
pub use mean_square::{Basis, Mesh, NoisyOperator, OperatorDesign, OperatorWidth, SpectralDensity};
pub(crate) use mean_square::{Operator, Sketch, root_measure};
pub use neurons::{
    Alternation, EmptyCells, GreedyNeurons, Hankel, Lobes, Oscillation, Pairs, Rank, Shells,
    SignPatterns,
};
pub(crate) use noise::UnitNoise;
pub use noise::{
    Averaging, FlatFunction, HiddenBumps, HiddenDirections, NoiseFloor, NoisyGrid, NoisySpectrum,
    RidgeNetwork, Smoothing, TwoPoint, Whitening,
};
pub use pieces::{ChebyshevPieces, GaussPieces};
pub(crate) use power_function::PowerFunction;
pub use product::{AxisMeasure, NestedPoints, ProductTail, SparseGrid, Star, TensorGrid, TwoGrids};
pub use rate::{Rate, SharpRate};
pub(crate) use relations::Means;
use relations::norm_factor;
pub use relations::{
    Domination, Inversion, Order, Shortening, Subdomain, Transfer, Trivial, TwoStages,
};
pub(crate) use reproduction::Reproduction;
pub use scattered::{ScatteredCover, Tiling};
pub use step::Step;
pub use sup_norm::{
    Commutator, Comparison, ConditionedTail, Coupling, DesignCover, DisjointBumps, EigenvalueTail,
    Gauge, Holes, LatticeCover, LocalCover, Marching, Nodes, SpectralTail, SubspaceCover, SumRule,
    WorstPoint,
};
pub(crate) use sup_norm::{NodeMatrix, RadialDensity, Taylor};
pub use value::{Condition, Value};
