//! Kernels: what the user describes, their values, and what is proved of them.
//!
//! A [`Kernel`] is a description. Inside the crate, `on_unit_cube` turns it into a `UnitKernel`, which has
//! the values and bounds that the rules use, at one precision.

mod bell;
mod block;
mod build;
mod composite;
mod description;
mod distances;
mod envelope;
mod families;
mod formula;
mod green;
mod points;
mod polynomials;
mod power_law;
mod radial;
mod roundoff;
mod separated;
mod shared;
mod sides;
mod table;
mod unit;

pub(crate) use bell::{Bell, SharpPart};
pub use description::{IntoLength, Kernel, KernelError, Length, MAX_SMOOTHNESS};
pub(crate) use description::{MAX_SPLINE_ORDER, SPLINES};
pub(crate) use families::{
    SOBOLEV_ANY_DISTANCE, SOBOLEV_DISTANCE, half_integer_polynomial, matern_density,
    squared_frequency, wendland_profile,
};
pub use formula::Counterexample;
pub(crate) use formula::refute;
pub(crate) use green::{Green, Wave};
#[doc(hidden)]
pub use points::Points;
pub(crate) use polynomials::Polynomials;
pub(crate) use power_law::{PowerLaw, PowerLawFrame};
pub(crate) use separated::Factor;
pub(crate) use unit::GUARD_BITS;
#[doc(hidden)]
pub use unit::{Separation, UnitKernel, least};
#[cfg(feature = "full")]
pub(crate) use {
    distances::{LANES, for_each_block},
    families::{Gaussian, HalfInteger},
    radial::Profile,
};
