//! Kernels: what the user describes, their values, and what is proved of them.
//!
//! A [`Kernel`] is a description. [`Kernel::on_unit_cube`] turns it into a [`UnitKernel`], which has
//! the values and bounds that the rules use, at one precision.

mod bell;
mod block;
mod build;
mod description;
mod envelope;
mod gaussian;
mod green;
mod matern;
mod pinned;
mod points;
mod radial;
mod separated;
mod tensor;
mod unit;

pub(crate) use bell::{Bell, SharpPart};
pub use description::{IntoLength, Kernel, KernelError, Length, MAX_SMOOTHNESS};
pub(crate) use green::{Green, Wave};
pub use points::Points;
pub(crate) use separated::Factor;
pub use unit::{GUARD_BITS, Separation, UnitKernel, least};
