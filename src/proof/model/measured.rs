//! A model's samples, one target at a time, as the questions to it take them.

use rug::Rational;

use super::patches::Survey;
use super::{ModelFile, Part, Support};
use crate::language::{SavedModel, SavedTarget};
use crate::number::BINARY64;
use crate::problem::{Design, Measured, Problem};

impl Survey {
    /// One target's rows, given the names of the inputs and of all targets.
    fn measured(&self, names: (&[String], &[String]), target: usize) -> Option<Measured> {
        Some(Measured {
            points: Design::new(self.prior.problem.domain(), Vec::new()).ok()?,
            values: Vec::new(),
            is_noise_chosen: !self.chosen.is_empty(),
            bits: BINARY64,
            weights: Vec::new(),
            ridges: vec![Rational::new()],
            patches: Some(self.patched(names, target)?),
        })
    }
}

impl Support {
    /// One target's samples, unless a witness is not finite.
    fn measured(&self, problem: &Problem, target: usize) -> Option<Measured> {
        let Support { points, values, weights, ridges, chosen, .. } = self;
        let rows = || 0..points.rows();
        Some(Measured {
            points: Design::new(problem.domain(), rows().flat_map(|i| points.row(i)).collect())
                .ok()?,
            values: rows().map(|i| values.get(i, target)).collect(),
            is_noise_chosen: [Part::Noise, Part::Rows].iter().any(|part| chosen.contains(part)),
            bits: weights.bits(),
            weights: rows().map(|i| weights.get(target, i).to_rational()).collect::<Option<_>>()?,
            ridges: ridges.iter().map(|&ridge| Rational::from_f64(ridge)).collect::<Option<_>>()?,
            patches: None,
        })
    }
}

impl ModelFile {
    /// What a spec takes from it.
    pub(crate) fn saved(&self) -> SavedModel {
        let mut targets = Vec::new();
        for (names, model) in &self.models {
            let problem = model.network().problem();
            targets.extend(names.iter().enumerate().map(|(target, name)| SavedTarget {
                name: name.clone(),
                spec: problem.to_spec(),
                samples: match model.survey() {
                    Some(survey) => survey.measured((&self.inputs, names), target),
                    None => model.support().and_then(|support| support.measured(problem, target)),
                },
            }));
        }
        SavedModel { inputs: self.inputs.clone(), targets }
    }
}
