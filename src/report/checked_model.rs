//! The error bounds of a model that was checked.

use serde_json::{Value, json};

use super::ModelFile;
use super::Report;
use super::fit::rounded;
use super::tabular::{Cell, Tabular};
use crate::answer::Engine;
use crate::approx::Budget;
use crate::language::Spec;
use crate::network::Unproved;
use crate::number::Rounding;
use crate::problem::Problem;

/// Each target of a model file, with the bound on its error that was proved again.
pub struct CheckedModel<'a> {
    file: &'a ModelFile,
    /// For each network, for each of its targets.
    errors: Vec<Vec<f64>>,
}

impl ModelFile {
    /// Proves every network's error bounds again. A failure comes with the network's index.
    pub fn check(&self, budget: &Budget) -> Result<CheckedModel<'_>, (usize, Unproved)> {
        let models = self.models.iter().enumerate();
        let errors = models.map(|(index, (_, model))| model.check(budget).map_err(|e| (index, e)));
        Ok(CheckedModel { file: self, errors: errors.collect::<Result<_, _>>()? })
    }
}

impl CheckedModel<'_> {
    /// Each target's name, problem and bound.
    fn targets(&self) -> impl Iterator<Item = (&String, &Problem, String)> {
        self.file.models.iter().zip(&self.errors).flat_map(|((names, model), errors)| {
            let bounds =
                errors.iter().map(|&error| rounded(error, Spec::DEFAULT_DIGITS, Rounding::Up));
            names.iter().zip(bounds).map(|(name, bound)| (name, model.network().problem(), bound))
        })
    }

    fn table(&self) -> Tabular {
        let mut table = Tabular::new(["target", "error_bound", "problem", "assumptions"]);
        for (name, problem, bound) in self.targets() {
            let assumptions = Engine::new(problem).assumptions().join("; ").into();
            table.push([
                name.as_str().into(),
                Cell::Number(bound),
                problem.to_string().into(),
                assumptions,
            ]);
        }
        table
    }
}

impl Report for CheckedModel<'_> {
    /// A few lines for each target.
    fn text(&self) -> String {
        let lines = |(name, problem, bound): (&String, &Problem, String)| {
            let assumptions = Engine::new(problem).assumptions().into_iter();
            let caveats: String = assumptions.map(|a| format!("assuming that {a}\n")).collect();
            format!(
                "{problem}\n{caveats}the error of {name:?} is at most {bound} over the domain\n"
            )
        };
        self.targets().map(lines).collect::<Vec<_>>().join("\n")
    }

    /// An object for each target.
    fn json(&self) -> Value {
        let entry = |(name, problem, bound): (&String, &Problem, String)| {
            let assumptions = Engine::new(problem).assumptions();
            json!({"target": name, "spec": problem.to_spec(), "assumptions": assumptions, "error_bound": bound})
        };
        json!({"format": 1, "targets": self.targets().map(entry).collect::<Vec<_>>()})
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
