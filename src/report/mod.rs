//! Results as text, JSON, CSV and LaTeX. There is no mathematics here.

mod brackets;
mod estimates;
mod json;
mod points;
mod results;
mod sizing;
mod sweep;
mod tabular;

pub use points::write_points;
pub use results::Results;
pub use sizing::{Goal, SizingReport};
pub use sweep::SweepReport;
