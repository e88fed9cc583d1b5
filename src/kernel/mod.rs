//! Kernels: what the user describes, their values, and what is proved of them.
//!
//! A [`Kernel`] is a description. [`Kernel::on_unit_cube`] turns it into a [`UnitKernel`], which has
//! the values and bounds that the rules use, at one precision.

mod anchored;
mod bell;
mod bessel;
mod block;
mod build;
mod description;
mod distances;
mod envelope;
mod expansion;
mod formula;
mod gaussian;
mod green;
mod half_integer;
mod imq;
mod korobov;
mod matern;
mod pinned;
mod points;
mod product;
mod radial;
mod separated;
mod shared;
mod sobolev;
mod spectrum;
mod sum;
mod table;
mod tensor;
mod unit;
mod wendland;

pub(crate) use bell::{Bell, SharpPart};
pub use description::{IntoLength, Kernel, KernelError, Length, MAX_SMOOTHNESS};
pub use formula::Counterexample;
pub(crate) use formula::refute;
pub(crate) use green::{Green, Wave};
pub(crate) use half_integer::polynomial as half_integer_polynomial;
pub use points::Points;
pub(crate) use separated::Factor;
pub(crate) use sobolev::{SOBOLEV_ANY_DISTANCE, SOBOLEV_DISTANCE};
pub use unit::{GUARD_BITS, Separation, UnitKernel, least};
