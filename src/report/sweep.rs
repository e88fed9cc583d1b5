//! A sweep's runs as JSON, and their mean test errors as a table.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::Report;
use super::estimates::{UNITS, short};
use super::markup::elements;
use super::tabular::Tabular;
use crate::empirical::Run;
use crate::rules::counted;

/// The runs of a sweep, to be shown.
pub struct SweepReport<'a>(pub &'a [Run]);

impl SweepReport<'_> {
    /// The mean test errors as HTML.
    pub(super) fn html(&self) -> String {
        elements("p", [self.caption()]) + &self.means().html()
    }

    fn caption(&self) -> String {
        format!("Test errors, estimated from {}, as {UNITS}", counted(self.0.len(), "run"))
    }

    fn means(&self) -> Tabular {
        let sizes: BTreeSet<usize> = self.0.iter().map(|run| run.trial.hidden).collect();
        let mut errors: BTreeMap<usize, BTreeMap<usize, Vec<f64>>> = BTreeMap::new();
        for Run { trial, test_error, .. } in self.0 {
            errors
                .entry(trial.samples)
                .or_default()
                .entry(trial.hidden)
                .or_default()
                .push(*test_error);
        }
        let headings = sizes.iter().map(|hidden| format!("{hidden} hidden"));
        let mut table = Tabular::new(["samples".to_owned()].into_iter().chain(headings));
        for (samples, row) in errors {
            let mean = |errors: &Vec<f64>| short(errors.iter().sum::<f64>() / errors.len() as f64);
            let means = sizes.iter().map(|hidden| row.get(hidden).map_or(String::new(), mean));
            table.push([samples.to_string()].into_iter().chain(means));
        }
        table
    }
}

impl Report for SweepReport<'_> {
    /// The mean test errors, one row a number of samples.
    fn text(&self) -> String {
        format!("{}\n\n{}", self.caption(), self.means().text())
    }

    /// Every run.
    fn json(&self) -> Value {
        let run = |run: &Run| {
            json!({
                "samples": run.trial.samples,
                "hidden": run.trial.hidden,
                "repeat": run.trial.repeat,
                "train_error": run.train_error,
                "test_error": run.test_error,
                "seconds": run.seconds,
            })
        };
        json!({"format": 1, "estimate": true, "errors": UNITS, "runs": self.0.iter().map(run).collect::<Value>()})
    }

    /// The same as CSV.
    fn csv(&self) -> String {
        self.means().csv()
    }

    /// The same as a LaTeX `tabular`.
    fn latex(&self) -> String {
        format!("% {}\n{}", self.caption(), self.means().latex())
    }
}
