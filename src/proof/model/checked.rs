//! The error bounds of a model that was checked, and how they are printed.

use rug::Rational;
use serde_json::{Value, json};

use super::{ErrorBound, Model, ModelFile, Standing, Unproved, chosen_phrase};
use crate::approx::Budget;
use crate::language::Spec;
use crate::number::{Rounding, decimal};
use crate::proof::output::Report;
use crate::proof::output::tabular::{Cell, Tabular};

/// Each target of a model file, with the bound on its error that was proved again.
pub struct CheckedModel<'a> {
    file: &'a ModelFile,
    /// For each network, for each of its targets.
    errors: Vec<Vec<Option<(f64, Standing)>>>,
}

/// One target, with its bound as it is printed.
struct Target<'a> {
    name: &'a str,
    model: &'a Model,
    bound: String,
    standing: Option<Standing>,
}

pub(crate) fn rounded(bound: f64, digits: u32, rounding: Rounding) -> String {
    Rational::from_f64(bound).map_or("inf".to_owned(), |bound| decimal(&bound, digits, rounding))
}

/// What an error bound of this standing means, unless it is the worst case.
pub(crate) fn meaning_of_error(model: &Model, standing: Standing) -> Option<String> {
    let meaning =
        "the error counts the noise by its root mean square, so unlucky noise can exceed it";
    let chosen = chosen_phrase(model.chosen()?);
    match standing {
        Standing::Certain => None,
        Standing::Probable => Some(format!(
            "{meaning}; it is proved if the spec was fixed before the samples were read"
        )),
        Standing::Estimate => Some(format!("{meaning}; it is an estimate, since {chosen}")),
    }
}

impl ModelFile {
    /// Proves every network's error bounds again. A failure comes with the network's index.
    pub fn check(&self, budget: &Budget) -> Result<CheckedModel<'_>, (usize, Unproved)> {
        let models = self.models.iter().enumerate();
        let errors = models.map(|(index, (_, model))| {
            let in_units = |(target, error): (usize, Option<ErrorBound>)| {
                error.map(|error| {
                    (error.in_units(model.network(), target, budget), error.standing())
                })
            };
            let errors = model.check(budget).map_err(|unproved| (index, unproved))?;
            Ok(errors.into_iter().enumerate().map(in_units).collect())
        });
        Ok(CheckedModel { file: self, errors: errors.collect::<Result<_, _>>()? })
    }
}

impl Target<'_> {
    fn assumptions(&self) -> Vec<String> {
        self.model.network().problem().assumptions()
    }

    fn meaning(&self) -> Option<String> {
        meaning_of_error(self.model, self.standing?)
    }
}

impl CheckedModel<'_> {
    fn targets(&self) -> impl Iterator<Item = Target<'_>> {
        self.file.models.iter().zip(&self.errors).flat_map(|((names, model), errors)| {
            names.iter().zip(errors).map(move |(name, error)| {
                let bound = error.map_or(f64::INFINITY, |error| error.0);
                let bound = rounded(bound, Spec::DEFAULT_DIGITS, Rounding::Up);
                Target { name, model, bound, standing: error.map(|error| error.1) }
            })
        })
    }

    fn table(&self) -> Tabular {
        let mut table =
            Tabular::new(["target", "error_bound", "problem", "assumptions", "standing"]);
        for target in self.targets() {
            table.push([
                target.name.into(),
                Cell::Number(target.bound.clone()),
                target.model.network().problem().to_string().into(),
                target.assumptions().join("; ").into(),
                target.standing.map_or("", Standing::key).into(),
            ]);
        }
        table
    }
}

impl Report for CheckedModel<'_> {
    /// A few lines for each target.
    fn text(&self) -> String {
        let lines = |target: Target| {
            let Target { name, model, bound, standing } = &target;
            let samples = model.samples();
            let mut lines = vec![model.network().problem().to_string()];
            lines.push(format!("the inputs are {:?}, in {samples} samples", self.file.inputs));
            lines.extend(target.assumptions().iter().map(|a| format!("assuming that {a}")));
            let verb = if *standing == Some(Standing::Estimate) {
                "is estimated at"
            } else {
                "is at most"
            };
            lines.push(format!("the error of {name:?} {verb} {bound} over the domain"));
            lines.extend(target.meaning());
            if !model.is_complete() {
                lines.push("its fit was stopped early".to_owned());
            }
            lines.join("\n") + "\n"
        };
        self.targets().map(lines).collect::<Vec<_>>().join("\n")
    }

    /// An object for each target.
    fn json(&self) -> Value {
        let entry = |target: Target| {
            json!({
                "target": target.name,
                "spec": target.model.network().problem().to_spec(),
                "assumptions": target.assumptions(),
                "error_bound": target.bound,
                "standing": target.standing.map(Standing::key),
            })
        };
        json!({
            "format": 1,
            "targets": self.targets().map(entry).collect::<Vec<_>>(),
            "inputs": self.file.inputs,
            "complete": self.file.is_complete(),
        })
    }

    /// A row for each target.
    fn csv(&self) -> String {
        self.table().csv()
    }

    /// The same as a `tabular`.
    fn latex(&self) -> String {
        self.table().latex()
    }
}
