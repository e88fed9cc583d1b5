//! The built-in kernels, one a file, with the series and the spectral bounds that several share.

mod anchored;
mod bessel;
mod expansion;
mod gaussian;
mod half_integer;
mod imq;
mod korobov;
mod matern;
mod pinned;
mod season;
mod sobolev;
mod spectrum;
mod spline;
mod wendland;

pub(super) use anchored::Anchored;
pub(crate) use gaussian::Gaussian;
pub(crate) use half_integer::{HalfInteger, polynomial as half_integer_polynomial};
pub(super) use imq::Imq;
pub(super) use korobov::{Korobov, Periodic};
pub(super) use matern::Matern;
pub(crate) use matern::matern_density;
pub(super) use pinned::Pinned;
pub(super) use season::Season;
pub(super) use sobolev::Sobolev;
pub(crate) use sobolev::{SOBOLEV_ANY_DISTANCE, SOBOLEV_DISTANCE};
pub(crate) use spectrum::squared_frequency;
pub(super) use spectrum::taylor_chord;
pub(super) use spline::Spline;
pub(super) use wendland::Wendland;
pub(crate) use wendland::wendland_profile;
