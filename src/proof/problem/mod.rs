//! What is asked: a ball of functions, a norm, a kind of noise, and queries about them.
//!
//! Every value here is checked when it is built.
//!
//! ```
//! use rbf_bounds::kernel::Kernel;
//! use rbf_bounds::problem::{Domain, Norm, Problem};
//!
//! let problem = Problem::new(Domain::unit_cube(2)?, Kernel::matern(2.5, 0.3)?)?
//!     .with_radius(15)?
//!     .with_norm(Norm::L2);
//! assert_eq!(problem.domain().to_string(), "[0, 1]^2");
//! # Ok::<(), rbf_bounds::problem::ProblemError>(())
//! ```

mod argument;
pub(crate) mod as_written;
mod axis;
mod chart;
mod dates;
mod design;
mod domain;
mod error;
mod figure;
mod lattice;
mod noise;
mod numbers;
mod outline;
mod quantity;
mod query;
mod region;
mod setting;
mod stream;
mod suitability;
mod trend;
mod unit_cube;

pub use argument::{Argument, Count, Tolerance};
pub use axis::Axis;
pub(crate) use axis::quoted;
pub(crate) use chart::Chart;
pub(crate) use dates::{date_of, days_of};
pub use design::Design;
pub use domain::Domain;
pub use error::{MAX_CATEGORIES, MAX_DIMENSION, ProblemError};
pub(crate) use figure::Patched;
pub use figure::{Figure, FigureKind, Measured};
pub use lattice::{Lattice, Levels, TICKS};
pub use noise::{Covariance, Noise};
pub use numbers::Numbers;
pub use outline::Outline;
pub use quantity::{Quantity, Samples, Target};
pub use query::{Assertion, Combination, Plan, Query, Relation};
pub use region::Constraint;
#[cfg(feature = "full")]
pub(crate) use region::MARGIN;
pub(crate) use region::{Position, Region};
pub use setting::{Norm, Problem};
pub use stream::PointStream;
pub use trend::{Transform, Trend};
pub(crate) use unit_cube::Ruler;
