//! The `model` statement, and the questions to a model.

use std::sync::{Arc, OnceLock};

use super::diagnostic::{Checked, Fault, SpecError};
use super::files::SavedModel;
use super::syntax::{Pair, Parts, Rule, text_of, unquoted};
use super::words::nearest;
use crate::problem::{Design, Figure, FigureKind, Measured, Problem, ProblemError};
use crate::rules::data::figure::{has_reach, is_refuted};

/// The statements that a model makes for itself.
pub(super) const STATED_BY_MODEL: [&str; 6] =
    ["domain", "kernel", "mean", "noise", "trend", "transform"];

/// The model that a spec names.
#[derive(Clone, Debug)]
pub(super) struct NamedModel {
    pub file: String,
    pub inputs: Vec<String>,
    /// There is at least one.
    targets: Vec<Target>,
}

#[derive(Clone, Debug)]
struct Target {
    name: String,
    problem: Problem,
    samples: Option<Arc<Measured>>,
    is_refuted: OnceLock<bool>,
    has_reach: OnceLock<bool>,
}

impl NamedModel {
    /// `read` gives the problem of a spec's text.
    pub fn new(
        file: &str,
        saved: &SavedModel,
        read: impl Fn(&str) -> Result<Problem, SpecError>,
    ) -> Result<NamedModel, String> {
        let mut targets: Vec<Target> = Vec::new();
        for target in &saved.targets {
            let problem = read(&target.spec).map_err(|error| error.message().to_owned())?;
            if problem.dimension() != saved.inputs.len() {
                return Err("the model needs a name for each input".to_owned());
            } else if targets.iter().any(|earlier| earlier.name == target.name) {
                return Err(format!("two of the model's targets are named {:?}", target.name));
            }
            let (name, samples) = (target.name.clone(), target.samples.clone().map(Arc::new));
            let (is_refuted, has_reach) = Default::default();
            targets.push(Target { name, problem, samples, is_refuted, has_reach });
        }
        match targets.is_empty() {
            true => Err("the model has no target".to_owned()),
            false => {
                Ok(NamedModel { file: file.to_owned(), inputs: saved.inputs.clone(), targets })
            }
        }
    }

    /// The problem of its first target.
    pub fn problem(&self) -> &Problem {
        &self.targets[0].problem
    }

    /// Whether all its targets have that problem.
    pub fn has_one_problem(&self) -> bool {
        self.targets.iter().all(|target| target.problem == *self.problem())
    }

    /// The points of its first target's samples, if it holds them exactly.
    pub fn points(&self) -> Option<&Design> {
        self.targets[0]
            .samples
            .as_ref()
            .map(|samples| &samples.points)
            .filter(|all| !all.is_empty())
    }

    /// Passes each target's problem through `change`.
    pub fn restate<E>(&mut self, change: impl Fn(Problem) -> Result<Problem, E>) -> Result<(), E> {
        self.targets.iter_mut().try_for_each(|target| {
            change(target.problem.clone()).map(|problem| target.problem = problem)
        })
    }

    /// A figure of the target with this name, or why there is none.
    pub fn figure(&self, kind: FigureKind, name: &str) -> Result<Figure, String> {
        let Some(target) = self.targets.iter().find(|target| target.name == name) else {
            let names: Vec<&str> = self.targets.iter().map(|target| &*target.name).collect();
            return Err(match nearest(name, &names) {
                Some(meant) => format!("the model has no target {name:?}; did you mean {meant:?}?"),
                None => format!("the model has no target {name:?}; its targets are {names:?}"),
            });
        };
        let readings = target.samples.clone().ok_or(
            "the model does not hold its samples; fit it with a radius, such as `--radius suggested`",
        )?;
        let figure =
            Figure { kind, target: name.to_owned(), problem: target.problem.clone(), readings };
        figure.check().map_err(|error: ProblemError| error.to_string())?;
        if *target.is_refuted.get_or_init(|| is_refuted(&figure)) {
            return Err(format!(
                "the samples of {name:?} refute the radius and the noise, so no function is left to ask about"
            ));
        } else if !*target.has_reach.get_or_init(|| has_reach(&figure)) {
            let feature = "this spline or trend; fit with a Matérn kernel and a `mean`";
            return Err(ProblemError::ModelWith(feature).to_string());
        }
        Ok(figure)
    }

    /// The figure of each target in a list of arguments. A name needs no quotes if it is one word.
    pub fn figures<'s>(&self, kind: FigureKind, list: Pair<'s>) -> Checked<'s, Vec<Figure>> {
        let figure = |argument: Pair<'s>| {
            let at = text_of(&argument).trim();
            let mut parts = Parts::of(argument).flat_map(|part| part.into_inner().flatten());
            let quoted = parts.find(|part| part.as_rule() == Rule::text && part.as_str() == at);
            self.figure(kind, &quoted.map_or_else(|| at.to_owned(), |_| unquoted(at)))
                .map_err(|cause| Fault::new(at, cause))
        };
        Parts::of(list).map(figure).collect()
    }
}

/// The fault of a question to a model, in a spec that names none.
pub(super) fn no_model<'s>(word: &str, at: &'s str) -> Fault<'s> {
    Fault::new(at, format!("`{word}` is a question to a model, and the spec names none"))
        .help("add a line such as `model \"model.json\"`, in place of the domain and the kernel")
}
