//! A saved model: its network, its file, and the facts that its samples prove.
//!
//! [`Band`], [`LeastRadius`], [`Refutation`], [`SlopeBound`] and [`ErrorBound`] are facts. Only the rules in
//! this folder construct them, from weights and other witnesses that are not trusted.

mod band;
mod checked;
mod claim;
mod error;
mod error_bound;
mod file;
mod layer;
mod measured;
mod names;
mod network;
pub(crate) mod patches;
mod prover;
mod refutation;
mod slope;
mod standing;
mod statistics;
pub(crate) mod system;

use std::sync::{Arc, OnceLock};

pub use band::Band;
pub use checked::CheckedModel;
pub(crate) use checked::{meaning_of_error, rounded};
pub use claim::{ErrorClaim, Unproved};
pub use error::NetworkError;
pub use error_bound::ErrorBound;
pub(crate) use error_bound::{ErrorRules, Errors};
pub use file::{ModelError, ModelFile};
pub(crate) use layer::{Layer, Parts};
pub use network::Network;
pub(crate) use prover::Prover;
pub use prover::Support;
pub use refutation::{LeastRadius, Refutation};
pub use slope::SlopeBound;
pub use standing::{Chosen, Part, Standing, chosen_phrase};
pub(crate) use statistics::{Readings, Statistics, Unevenness};

use crate::approx::Damped;
use crate::problem::{Noise, Problem};
use patches::{Patches, Shelf, Survey};

/// A network, with what it takes to put bands around it.
pub struct Model {
    network: Network,
    prover: Option<Prover>,
    /// What takes its place in a model of many rows.
    pub(crate) many: Option<ManyRows>,
    /// The first target whose data contradict the prior.
    refuted: Option<usize>,
    claim: Option<ErrorClaim>,
    is_complete: bool,
    pub(crate) statistics: Statistics,
    /// The factored system of the statistical estimates, once they are asked for. No fact rests on it.
    pub(crate) posterior: OnceLock<Result<(Layer, system::System), NetworkError>>,
}

/// The patches of a model of many rows.
pub(crate) struct ManyRows {
    pub patches: Arc<Patches>,
    /// There is one if there is a radius.
    pub survey: Option<Survey>,
    /// The factored systems of the statistical estimates. No fact rests on them.
    pub posteriors: Shelf<Option<Damped>>,
}

impl Model {
    /// Whether a model of this problem has any use for its samples.
    fn needs_support(problem: &Problem) -> bool {
        problem.radius().is_some() || matches!(problem.noise(), Noise::Gaussian(_))
    }

    /// The model of a network. Its bands come from `prover`, whatever the network is.
    pub(crate) fn new(network: Network, prover: Option<Prover>) -> Result<Model, NetworkError> {
        let prover = match Model::needs_support(network.problem()) {
            true => prover.filter(|prover| prover.problem() == network.problem()).map(Some),
            false => Some(None),
        };
        let prover = prover.ok_or(NetworkError::NoSamples)?;
        if let Some(Prover { evidence, .. }) = &prover {
            NetworkError::expect("targets with samples", evidence.targets(), network.targets())?;
        }
        let refuted = prover.as_ref().and_then(Prover::refuted_target);
        Ok(Model { prover, refuted, ..Model::bare(network) })
    }

    fn bare(network: Network) -> Model {
        let (prover, many, refuted, claim, statistics, posterior) = Default::default();
        Model { network, prover, many, refuted, claim, is_complete: true, statistics, posterior }
    }

    /// The model of a network for many rows. Its bands come from `survey`, whatever the network is.
    pub(crate) fn of_patches(
        network: Network,
        patches: Arc<Patches>,
        survey: Option<Survey>,
    ) -> Result<Model, NetworkError> {
        let problem = network.problem();
        let suits = |survey: &Survey| {
            survey.prior.problem == *problem && Arc::ptr_eq(&survey.patches, &patches)
        };
        let survey = problem
            .radius()
            .map(|_| survey.filter(suits).ok_or(NetworkError::NoSamples))
            .transpose()?;
        let mut refuted = None;
        if let Some(survey) = &survey {
            NetworkError::expect("targets with samples", survey.targets(), network.targets())?;
            refuted = (0..survey.targets()).find(|&target| survey.refutation(target).is_some());
        }
        let is_needed = Model::needs_support(problem) || network.patches.is_some();
        let many = is_needed.then(|| ManyRows {
            posteriors: Shelf::new(patches.count()),
            patches,
            survey,
        });
        Ok(Model { many, refuted, ..Model::bare(network) })
    }

    /// The same model, with no bands if a row has refuted the prior of this target.
    pub(crate) fn refuted_at(self, target: Option<usize>) -> Model {
        Model { refuted: self.refuted.or(target), ..self }
    }

    /// The rules for the rows of its patches, if it has those and a radius.
    fn survey(&self) -> Option<&Survey> {
        self.many.as_ref()?.survey.as_ref()
    }

    /// What was chosen from the samples that it holds.
    pub fn chosen(&self) -> Option<&Chosen> {
        self.support().map(|support| &support.chosen).or(self.survey().map(|survey| &survey.chosen))
    }

    /// The number of those samples.
    pub fn samples(&self) -> usize {
        self.support()
            .map(|support| support.points.rows())
            .or(self.survey().map(Survey::count))
            .unwrap_or(0)
    }

    /// How its bands hold, if it has a radius.
    fn standing(&self) -> Option<Standing> {
        let problem = self.network.problem();
        problem.radius().and(self.chosen()).map(|chosen| Standing::of(problem, !chosen.is_empty()))
    }

    /// The same model, with what it claims of its error.
    pub fn with_claim(self, claim: Option<ErrorClaim>) -> Model {
        Model { claim, ..self }
    }

    /// The same model, marked as the result of work that was cut short.
    pub fn cut_short(self) -> Model {
        Model { is_complete: false, ..self }
    }

    /// False if a time limit or an interruption cut its fit short. Its bounds are still true.
    pub fn is_complete(&self) -> bool {
        self.is_complete
    }

    /// What it claims of its error, if anything.
    pub fn claim(&self) -> Option<&ErrorClaim> {
        self.claim.as_ref()
    }

    /// The network.
    pub fn network(&self) -> &Network {
        &self.network
    }

    /// The samples and witnesses, if the model has a use for them and is not one of many rows.
    pub fn support(&self) -> Option<&Support> {
        self.prover.as_ref().map(Prover::support)
    }

    /// The first target whose data contradict the radius and the noise. The model then gives no bands.
    pub fn refuted_target(&self) -> Option<usize> {
        self.refuted
    }

    /// What a reader must be told of bands that hold only with a probability.
    pub fn caveat_on_bands(&self) -> Option<String> {
        let probability = crate::rules::data::PROBABILITY;
        match self.standing()? {
            Standing::Certain => None,
            Standing::Probable => Some(format!(
                "each band holds with probability {probability} over the samples' noise, if the spec was \
                 fixed before they were read"
            )),
            Standing::Estimate => Some(format!(
                "the bands are estimates, each meant to hold {:.0}% of the time, since {}",
                100.0 * probability,
                chosen_phrase(self.chosen()?)
            )),
        }
    }
}
