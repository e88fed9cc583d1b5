//! Estimated numbers as people read them.

/// What every error of an experiment measures.
pub(super) const UNITS: &str = "mean squared norms in the data's own units";

/// Whole numbers in full, and others to four digits.
pub(super) fn short(value: f64) -> String {
    let rounded: f64 = format!("{value:.3e}").parse().unwrap_or(value);
    match value.abs() {
        0.0 => "0".to_owned(),
        ..=1e15 if value.fract() == 0.0 => value.to_string(),
        1e-4..1e6 => rounded.to_string(),
        _ => format!("{rounded:e}"),
    }
}
