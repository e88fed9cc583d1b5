//! The error bounds that a saved model claims, and their proof from the model alone.

use super::{Findings, Model};
use crate::approx::Budget;
use crate::kernel::Points;
use crate::number::Arithmetic;
use crate::rules::SLACK;
use crate::rules::cover::Refinement;
use crate::search::scattered;

/// A check may evaluate this many times the points that a fit of the same effort does.
const MORE_EVALUATIONS: usize = 4;

/// What a model claims of its error. It is not trusted until it is [checked](Model::check).
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct ErrorClaim {
    /// For each target, a bound on the error over the domain, if there is a finite one.
    pub bounds: Vec<Option<f64>>,
    /// The γ of the estimate through which they were proved, for the kernel on the unit cube.
    pub ridge: f64,
}

/// Why a model's error bound is not proved.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Unproved {
    /// There is none.
    #[error("it claims no error bound; a fit proves one only if its spec has a `radius`")]
    NoClaim,
    /// The parts of the model do not suit one another.
    #[error("it needs {0}")]
    Needs(&'static str),
    /// No function of the prior fits the samples of this target, counted from 0.
    #[error("the samples of target {0} contradict the radius and the noise")]
    Refuted(usize),
    /// Only a larger bound was proved.
    #[error("target {target} claims an error of at most {claimed}, but only {proved} is proved")]
    #[allow(missing_docs, reason = "the message explains the fields")]
    Exceeded { target: usize, claimed: f64, proved: f64 },
}

impl ErrorClaim {
    /// The bounds of a fit, with room for another processor's rounding.
    pub(super) fn of(findings: &[Findings], ridge: f64) -> Option<ErrorClaim> {
        let weaker = |error: f64| (error * (1.0 + 1.0 / f64::from(SLACK))).next_up();
        let bound = |findings: &Findings| {
            findings.error_bound.map(weaker).filter(|error| error.is_finite())
        };
        let bounds: Vec<_> = findings.iter().map(bound).collect();
        bounds.iter().any(Option::is_some).then_some(ErrorClaim { bounds, ridge })
    }
}

impl Model {
    /// Proves the claimed error bounds again from the problem, the samples and the network. It gives
    /// each target's bound, which is below its claim, or ∞ where nothing is claimed.
    pub fn check(&self, budget: &Budget) -> Result<Vec<f64>, Unproved> {
        let (network, problem) = (self.network(), self.network().problem());
        let claim = self.claim().filter(|claim| claim.bounds.iter().any(Option::is_some));
        let ErrorClaim { bounds, ridge } = claim.ok_or(Unproved::NoClaim)?;
        let needs = |holds: bool, what| holds.then_some(()).ok_or(Unproved::Needs(what));
        let prover = self
            .prover()
            .filter(|_| problem.radius().is_some())
            .ok_or(Unproved::Needs("a radius"))?;
        // The model keeps factors and bands that the processor may have computed.
        let fresh = Arithmetic::is_mpfr().then(|| prover.afresh()).transpose();
        let fresh = fresh.map_err(|_| Unproved::Needs("samples that suit its problem"))?;
        let prover = fresh.as_ref().unwrap_or(prover);
        needs(bounds.len() == network.targets(), "one bound for each target")?;
        needs(network.bits() <= prover.bits(), "proofs with at least the network's bits")?;
        needs(*ridge >= 0.0, "a ridge of at least 0")?;
        if let Some(target) = prover.refuted_target() {
            return Err(Unproved::Refuted(target));
        }
        let estimate =
            prover.estimate(*ridge).ok_or(Unproved::Needs("a system that can be solved"))?;
        let probes = Points::exact(scattered(96, problem.dimension()));
        let evaluations = MORE_EVALUATIONS * prover.affordable(network, budget.effort());
        let prove = |(target, claimed): (usize, &Option<f64>)| {
            let Some(claimed) = *claimed else { return Ok(f64::INFINITY) };
            let refinement = Refinement { tolerance: 1e100, goal: Some(claimed), evaluations };
            let proved =
                prover.worst_error(network, target, &estimate, (&probes, refinement, budget));
            // Strictly, since the file's decimal may lie a little below its binary64 number.
            (proved < claimed).then_some(proved).ok_or(Unproved::Exceeded {
                target,
                claimed,
                proved,
            })
        };
        bounds.iter().enumerate().map(prove).collect()
    }
}
