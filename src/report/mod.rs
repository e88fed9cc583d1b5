//! Results as text, JSON, CSV, LaTeX and pictures. There is no mathematics here.

mod brackets;
mod checked_model;
mod estimates;
mod fit;
mod json;
mod markup;
mod model_file;
mod network;
mod pictures;
mod points;
mod predictions;
mod results;
mod sizing;
mod sweep;
mod tabular;

pub use checked_model::CheckedModel;
pub use fit::{FitReport, NamedFit};
pub use model_file::{ModelError, ModelFile};
pub use pictures::Pictures;
pub use points::write_points;
pub use predictions::RowCounts;
pub use results::Results;
pub use sizing::{Goal, SizingReport};
pub use sweep::SweepReport;

/// Findings that can be printed in each format.
pub trait Report {
    /// For people.
    fn text(&self) -> String;
    /// For programs.
    fn json(&self) -> serde_json::Value;
    /// The main table as CSV.
    fn csv(&self) -> String;
    /// The same as a `tabular` that needs no package.
    fn latex(&self) -> String;
}
