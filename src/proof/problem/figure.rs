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
    /// Whether the noise's level, or which rows are kept, was chosen from the values.
    pub(crate) is_noise_chosen: bool,
    /// The precision of the bands.
    pub(crate) bits: u32,
    /// The weights of the least radius.
    #[serde(with = "as_written")]
    pub(crate) weights: Vec<Rational>,
    /// The γ of each band.
    #[serde(with = "as_written")]
    pub(crate) ridges: Vec<Rational>,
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

    /// Encloses every value of f that the radius alone allows.
    pub(crate) fn reach(&self) -> Option<Ball> {
        let radius = self.problem.error_scale(&*self.problem.general_kernel(BINARY64)?)?;
        Some(self.problem.mean().enclose(64).widen(&radius))
    }

    /// Checks that the rules for figures cover it. Every question to a model passes through here.
    pub(crate) fn check(&self) -> Result<(), ProblemError> {
        let Measured { points, values, weights, ridges, .. } = &*self.readings;
        let problem = &self.problem;
        problem.radius().ok_or(ProblemError::ModelWithoutRadius)?;
        let (is_average, is_logarithm) =
            (self.kind == FigureKind::Average, problem.transform() == Transform::Log);
        let most = if is_logarithm { 1e4 } else { 1e300 };
        let features = [
            (problem.trend().is_some(), "a trend; fit with a spec that states a `mean`"),
            (is_average && is_logarithm, "a logarithm; fit with `--transform none`"),
            (is_average && problem.domain().has_categories(), "categories"),
            (is_average && !problem.domain().is_box(), "a `where` statement"),
            (self.reach().is_none_or(|reach| reach.abs().upper_f64() > most), "so large a radius"),
        ];
        if let Some((_, feature)) = features.into_iter().find(|(is_there, _)| *is_there) {
            return Err(ProblemError::ModelWith(feature));
        }
        let is_whole = [values.len(), weights.len()] == [points.len(); 2] && !points.is_empty();
        if !is_whole || !(1..=3).contains(&ridges.len()) {
            return Err(ProblemError::Measured);
        }
        points.check(self.problem.domain())
    }

    /// What its bounds take for granted, each as a phrase.
    pub(crate) fn assumptions(&self) -> Vec<String> {
        let mut all = self.problem.assumptions();
        if matches!(self.problem.noise(), Noise::Gaussian(_)) {
            let chosen = match self.readings.is_noise_chosen {
                true => ", where the deviation is an estimate from the same readings",
                false => "",
            };
            all.push(format!(
                "the noise of {} is within the Euclidean norm that Gaussian noise of its deviation \
                 exceeds less than once in a million times{chosen}",
                self.spelt_target()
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
