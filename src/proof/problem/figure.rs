//! Questions to a model: figures of the unknown function behind one target.

use std::fmt;
use std::sync::Arc;

use rug::Rational;
use serde::{Deserialize, Serialize};

use super::{Design, Noise, Numbers, Problem, ProblemError, Transform, as_written};
use crate::number::{BINARY64, Ball};

/// What is asked of a function, over its domain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FigureKind {
    /// Its largest value.
    Maximum,
    /// Its least value.
    Minimum,
    /// Its integral over the volume.
    Average,
}

impl FigureKind {
    /// Each kind, with its name in the language.
    pub(crate) const NAMED: [(&str, FigureKind); 3] =
        [("maximum", Self::Maximum), ("minimum", Self::Minimum), ("average", Self::Average)];

    /// The kind that has this name in the language.
    pub(crate) fn named(word: &str) -> Option<FigureKind> {
        Self::NAMED.iter().find(|(name, _)| *name == word).map(|(_, kind)| *kind)
    }
}

/// The samples of one target, with the witnesses that its model has for their bands.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Measured {
    pub(crate) points: Design,
    #[serde(with = "as_written")]
    pub(crate) values: Vec<Rational>,
    /// Whether the noise's level, or which rows are kept, was chosen from the values. Of many rows, whether
    /// anything was, since the patches depend on the whole spec.
    pub(crate) is_noise_chosen: bool,
    /// The precision of the bands.
    pub(crate) bits: u32,
    /// The weights of the least radius.
    #[serde(with = "as_written")]
    pub(crate) weights: Vec<Rational>,
    /// The γ of each band.
    #[serde(with = "as_written")]
    pub(crate) ridges: Vec<Rational>,
    /// If the rows are many, these take the place of all those lists.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) patches: Option<Patched>,
}

/// The rows of a model of many, which whoever reads them checks.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Patched {
    /// The number of distinct points.
    pub count: usize,
    /// The column of the values.
    pub target: usize,
    /// The field `patches` of the model's file, without the network.
    pub layout: serde_json::Value,
}

impl Measured {
    /// The points and the values, a row for each sample.
    pub(crate) fn tables(&self) -> (Numbers, Numbers) {
        let coordinates = self.points.points().flatten().cloned().collect();
        (
            Numbers::from_rationals(self.points.dimension(), coordinates),
            Numbers::from_rationals(1, self.values.clone()),
        )
    }
}

/// A figure of every function that a problem allows and that fits some readings.
///
/// It has a problem of its own, since each target of a model may have another.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Figure {
    pub(crate) kind: FigureKind,
    pub(crate) target: String,
    pub(crate) problem: Problem,
    pub(crate) readings: Arc<Measured>,
}

impl Figure {
    /// What is asked.
    pub fn kind(&self) -> FigureKind {
        self.kind
    }

    /// The target's name.
    pub fn target(&self) -> &str {
        &self.target
    }

    /// The target's problem.
    pub fn problem(&self) -> &Problem {
        &self.problem
    }

    /// The target's name, as a spec spells it.
    pub(crate) fn spelt_target(&self) -> String {
        let is_word = self.target.starts_with(|c: char| c.is_ascii_alphabetic())
            && self.target.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if is_word {
            self.target.clone()
        } else {
            format!("\"{}\"", self.target.replace('"', "\"\""))
        }
    }

    /// Encloses every value of f that the radius alone allows, any trend aside.
    pub(crate) fn reach(&self) -> Option<Ball> {
        let radius = self.problem.error_scale(&*self.problem.general_kernel(BINARY64)?)?;
        Some(self.problem.mean().enclose(64).widen(&radius))
    }

    /// Checks that the rules for figures cover it. Every question to a model passes through here.
    pub(crate) fn check(&self) -> Result<(), ProblemError> {
        let Measured { points, values, weights, ridges, patches, .. } = &*self.readings;
        let problem = &self.problem;
        problem.radius().ok_or(ProblemError::ModelWithoutRadius)?;
        let most = if problem.transform() == Transform::Log { 1e4 } else { 1e300 };
        if self.kind == FigureKind::Average && !problem.domain().is_box() {
            return Err(ProblemError::ModelWith("a `where` statement"));
        } else if self.reach().is_none_or(|reach| reach.abs().upper_f64() > most) {
            return Err(ProblemError::ModelWith("so large a radius"));
        }
        let is_whole = [values.len(), weights.len()] == [points.len(); 2]
            && points.is_empty() == patches.is_some();
        if !is_whole || !(1..=3).contains(&ridges.len()) {
            return Err(ProblemError::Measured);
        }
        points.check(self.problem.domain())
    }

    /// What its bounds take for granted, each as a phrase.
    pub(crate) fn assumptions(&self) -> Vec<String> {
        let mut all = self.problem.assumptions();
        if matches!(self.problem.noise(), Noise::Gaussian(_)) {
            let (target, Measured { is_noise_chosen, patches, .. }) =
                (self.spelt_target(), &*self.readings);
            let [event, caveat] = match patches {
                None => [
                    "within the Euclidean norm that Gaussian noise of its deviation exceeds less than once in a \
                     million times",
                    ", where the deviation is an estimate from the same readings",
                ],
                Some(_) => [
                    "independent and Gaussian, and not one of the draws, fewer than one in a million, for which \
                     these bounds fail",
                    ", where that chance is an estimate, since the spec was chosen from the same readings",
                ],
            };
            all.push(format!(
                "the noise of {target} is {event}{}",
                if *is_noise_chosen { caveat } else { "" }
            ));
        }
        all
    }
}

impl fmt::Display for Figure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = FigureKind::NAMED.iter().filter(|(_, kind)| *kind == self.kind);
        names.into_iter().try_for_each(|(name, _)| write!(f, "{name}({})", self.spelt_target()))
    }
}
