//! Results as text, JSON, CSV and LaTeX. There is no mathematics here.

mod estimates;
mod sizing;
mod sweep;
mod tabular;

pub use sizing::{Goal, SizingReport};
pub use sweep::SweepReport;
