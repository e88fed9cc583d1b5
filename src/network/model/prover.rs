//! The rules for bands and for the error over the domain, set up for some samples.

use std::sync::{Arc, OnceLock};

use crate::approx::Budget;
use crate::kernel::Points;
use crate::network::neurons::Layer;
use crate::network::solver::Ridge;
use crate::network::{FitError, Network, Solver};
use crate::number::{Ball, Ball64, Matrix};
use crate::problem::{Norm, Numbers, Problem};
use crate::rules::cover::Refinement;
use crate::rules::data::{Anchor, Bands, Evidence, Neurons, QuickBands};

/// Samples, and the witnesses from which their bands are proved. Poor witnesses only widen the bands.
#[derive(Clone, Debug)]
pub struct Support {
    /// The sample points, one a row.
    pub points: Numbers,
    /// Their values, a column for each target.
    pub values: Numbers,
    /// The weights of the least radius, a row for each target. They set the precision of the proofs.
    pub weights: Matrix,
    /// Each of these γ gives a band, and the bands are intersected.
    pub ridges: Vec<f64>,
    /// If there is one, bands on values come from a single triangular solve with this γ instead.
    pub quick_ridge: Option<f64>,
}

/// The rules, set up for one support.
pub(in crate::network) struct Prover {
    pub(super) layer: Arc<Layer>,
    evidence: Arc<Evidence>,
    pub(super) support: Support,
    quick: Option<QuickBands>,
    bands: OnceLock<Bands>,
}

impl Prover {
    pub fn new(problem: &Problem, support: Support) -> Result<Prover, FitError> {
        let Support { points, values, weights, .. } = &support;
        let layer = Arc::new(Layer::new(problem, points.clone(), weights.bits())?);
        let evidence = Arc::new(Evidence::new(problem, points, values, weights.bits())?);
        Ok(Prover::with_evidence(layer, evidence, support))
    }

    /// The same, without anything that has been computed so far.
    pub fn afresh(&self) -> Result<Prover, FitError> {
        Prover::new(&self.layer.problem, self.support.clone())
    }

    pub fn with_evidence(layer: Arc<Layer>, evidence: Arc<Evidence>, support: Support) -> Prover {
        let quick = support
            .quick_ridge
            .and_then(|ridge| QuickBands::new(evidence.clone(), &support.weights, ridge));
        Prover { layer, evidence, support, quick, bands: OnceLock::new() }
    }

    pub fn bands(&self) -> &Bands {
        let Support { weights, ridges, .. } = &self.support;
        self.bands.get_or_init(|| Bands::new(self.evidence.clone(), weights, ridges))
    }

    /// Gives up the quick bands unless their half-widths at the probes are within each target's limit.
    pub fn keep_quick_if_within(&mut self, probes: &Points, limits: impl Iterator<Item = f64>) {
        let is_within = |(bands, limit): (&Vec<Ball64>, f64)| {
            bands.iter().all(|band| band.upper() - band.lower() <= 2.0 * limit)
        };
        if !self
            .quick
            .as_ref()
            .is_some_and(|quick| quick.values(probes).iter().zip(limits).all(is_within))
        {
            (self.quick, self.support.quick_ridge) = (None, None);
        }
    }

    pub(super) fn values(&self, points: &Points) -> Vec<Vec<Ball64>> {
        self.quick
            .as_ref()
            .map_or_else(|| self.bands().values(points), |quick| quick.values(points))
    }

    /// Sets up the bands before any threads ask for them.
    pub(super) fn prepare(&self, gradient: bool) {
        if gradient || self.quick.is_none() {
            self.bands();
        }
    }

    /// The first target whose samples contradict the radius and the noise.
    pub fn refuted_target(&self) -> Option<usize> {
        let stated = self.layer.problem.radius()?.enclose(self.bits() + 24);
        let radii = self.evidence.least_radii(&self.evidence.anchor(0, &self.support.weights));
        radii.iter().position(|least| stated.is_below(least))
    }

    /// The γ of a ridge estimate with its weights, if they can be found.
    pub fn estimate(&self, ridge: f64) -> Option<(f64, Anchor)> {
        let solver = Solver::with_ridge(self.layer.clone(), Ridge::Uniform(ridge)).ok()?;
        Some((ridge, self.evidence.anchor(0, &solver.solve(&self.support.values))))
    }

    /// The points at which the error of one target of `network` may be evaluated, at this effort.
    pub fn affordable(&self, network: &Network, effort: f64) -> usize {
        (1e9 * effort / (self.cost() * network.targets() as f64)).max(300.0) as usize
    }

    /// About the nanoseconds that a band at one point takes.
    fn cost(&self) -> f64 {
        let (count, bits) = (self.evidence.count() as f64, self.evidence.bits());
        let solves =
            if self.quick.is_some() { 1.0 } else { 5.0 * self.support.ridges.len() as f64 };
        match f64::from(bits) / 53.0 {
            1.0 => 500.0 + count * (3.0 + 0.012 * solves * count),
            words => count * words * (2e3 + 0.2 * words * solves * count),
        }
    }

    /// Bounds the error of one target of `network` as it is evaluated, in the problem's norm.
    pub fn worst_error(
        &self,
        network: &Network,
        target: usize,
        estimate: &(f64, Anchor),
        (probes, refinement, budget): (&Points, Refinement, &Budget),
    ) -> f64 {
        let (problem, kernel) = (&self.layer.problem, &*self.layer.kernel);
        let centres = self.layer.chart.all(network.centres());
        let neurons = Neurons::new(kernel, &centres, &network.weights, target, kernel.amplitude());
        let rounding = neurons.evaluation_error(
            &*network.layer.kernel,
            network.layer.chart.slack(),
            problem.mean(),
        );
        let factor = match problem.norm() {
            Norm::L2 => problem.domain().volume().enclose(64).sqrt(),
            Norm::Sup | Norm::Rms => Ball::new(1, 64),
        };
        let goal = refinement.goal.map(|goal| (goal / &factor - &rounding).lower_f64());
        let search = (probes, Refinement { goal, ..refinement }, budget);
        let error = match &self.quick {
            Some(quick) => quick.worst_error(target, &neurons, &estimate.1, search),
            None => self.bands().worst_error(target, &neurons, (estimate.0, &estimate.1), search),
        };
        ((error + rounding) * factor).upper_f64()
    }

    /// The precision of the proofs.
    pub fn bits(&self) -> u32 {
        self.evidence.bits()
    }
}
