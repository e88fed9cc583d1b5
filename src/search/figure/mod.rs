//! Witnesses for the maximum, the minimum and the average of a model's target, and runs that narrow them.

mod average;
mod cells;
mod ends;
mod envelope;
mod many;
mod runs;

pub(crate) use ends::bound_figure;
pub(crate) use runs::next_runs;
