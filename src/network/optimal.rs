//! The optimal network of some samples, with a neuron on each, and the witnesses for its bands.

use std::sync::Arc;

use super::least::{Search, lengths, row_of};
use super::model::{Prover, Support};
use super::neurons::Layer;
use super::solver::{Ridge, remark_ridge};
use super::{FitError, Network, Solver};
use crate::approx::Budget;
use crate::kernel::Points;
use crate::number::{BINARY64, Ball, Matrix};
use crate::problem::{Noise, Numbers, Problem};
use crate::rules::data::{Anchor, Evidence};
use crate::search::scattered;

/// Up to this many samples, bands are as tight as they can be made, whatever that costs.
const FEW: usize = 400;

/// What a dense fit finds.
pub(super) struct Optimal {
    pub network: Network,
    /// The network's γ, for the kernel on the unit cube, and its weights.
    pub estimate: (f64, Anchor),
    pub prover: Prover,
    /// For each target: the least radius and, if the stated one is below it, the least noise.
    pub least: Vec<(f64, Option<f64>)>,
}

impl Optimal {
    /// Fits in binary64, and again with more bits if rounding is a large part of what is proved.
    pub fn new(
        problem: &Problem,
        points: &Numbers,
        values: &Numbers,
        budget: &Budget,
    ) -> Result<Optimal, FitError> {
        let (first, is_blurred) = Optimal::starting_at(BINARY64, problem, points, values, budget)?;
        if is_blurred
            && let Ok((second, _)) = Optimal::starting_at(128, problem, points, values, budget)
        {
            return Ok(second);
        }
        Ok(first)
    }

    fn starting_at(
        bits: u32,
        problem: &Problem,
        points: &Numbers,
        values: &Numbers,
        budget: &Budget,
    ) -> Result<(Optimal, bool), FitError> {
        let layer = Arc::new(Layer::new(problem, points.clone(), bits)?);
        let stated = problem.radius().map(|radius| radius.to_f64());
        let is_bounded = matches!(problem.noise(), Noise::Bounded(_) | Noise::L2 { .. });
        let largest = values.centred(problem.mean(), BINARY64).into_double().norm_max();
        let guess = if is_bounded && largest > 0.0 {
            largest / layer.kernel.amplitude().to_f64().sqrt()
        } else {
            1.0
        };
        let mut ridge = remark_ridge(&layer, stated.unwrap_or(guess));
        let mut solver = Solver::with_ridge(layer, Ridge::Uniform(ridge))?;
        let (layer, bits) = (solver.layer.clone(), solver.bits());
        let evidence = Arc::new(Evidence::new(problem, points, values, bits)?);

        budget.report("the least radius");
        let fitted = solver.solve(values);
        let search = |target| Search { layer: &layer, evidence: &evidence, target, budget };
        let witness = |target| search(target).least_radius(row_of(&fitted, target, bits));
        let witnesses: Vec<_> = (0..values.columns()).map(witness).collect();
        let anchor = Matrix::from_fn(witnesses.len(), points.rows(), bits, |t, j| {
            witnesses[t].weights.get(0, j)
        });
        let radii = evidence.least_radii(&evidence.anchor(0, &anchor));
        let least = |(target, radius): (usize, &Ball)| {
            let is_refuted =
                problem.radius().is_some_and(|stated| stated.enclose(bits + 24).is_below(radius));
            let level =
                is_refuted.then(|| search(target).least_level(row_of(&anchor, target, bits)));
            (radius.lower_f64().max(0.0), level)
        };
        let least: Vec<_> = radii.iter().enumerate().map(least).collect();

        let probes = Points::exact(scattered(
            if points.rows() > FEW { 24 } else { 96 },
            problem.dimension(),
        ));
        let (mut ridges, mut quick_ridge) = (vec![ridge], None);
        if is_bounded {
            let twice_least = least.iter().map(|(radius, _)| 2.0 * radius).fold(0.0, f64::max);
            let radius = stated.unwrap_or(if twice_least > 0.0 { twice_least } else { guess });
            let tuner = Tuner {
                evidence: &evidence,
                values,
                probes: &probes,
                plain: remark_ridge(&layer, radius),
            };
            let best = tuner.tune(&mut solver, &mut ridge);
            ridges = if points.rows() > FEW { vec![best] } else { vec![tuner.plain, ridge, best] };
            ridges.dedup_by(|next, last| *next < 3.0 * *last);
            quick_ridge =
                matches!(problem.noise(), Noise::L2 { covariance: None, .. }).then_some(best);
        }
        let mut support = Support {
            points: points.clone(),
            values: values.clone(),
            weights: anchor,
            ridges,
            quick_ridge: None,
        };
        if stated.is_some() && points.rows() > FEW {
            support.quick_ridge = quick_ridge.or(problem.noise().is_exact().then_some(0.0));
        }
        let mut prover = Prover::with_evidence(layer, evidence.clone(), support);
        if problem.noise().is_exact() {
            let remainder = |(least, _): &(f64, _)| {
                (stated.unwrap_or(0.0).powi(2) - least * least).max(0.0).sqrt()
            };
            let power = solver.powers(&probes).into_iter().fold(0.0, f64::max);
            prover.keep_quick_if_within(
                &probes,
                least.iter().map(|least| 1.05 * power * remainder(least)),
            );
        }
        let weights = solver.solve(values);
        let estimate = (ridge, evidence.anchor(0, &weights));
        // With Gaussian noise, the rounding of the weights adds to the radius in the bound on the error.
        let drifts = |radius: f64| {
            let allowed = 0.05 * radius * solver.layer.kernel.amplitude().to_f64().sqrt();
            matches!(problem.noise(), Noise::Gaussian(_))
                && (0..values.columns()).any(|t| estimate.1.drift(t, ridge).upper_f64() > allowed)
        };
        let is_blurred = bits == BINARY64
            && points.rows() <= FEW
            && (radii.iter().any(|radius| {
                radius.lower_f64() < 0.99 * radius.upper_f64() && radius.upper_f64() > 1e-6 * guess
            }) || stated.is_some_and(drifts)
                || stated.is_some() && prover.bands().share_of_rounding(&probes) > 0.2);
        let network = Network::from_unit_weights(solver.layer, &weights);
        Ok((Optimal { network, estimate, prover, least }, is_blurred))
    }
}

/// Finds the γ whose weights u have the least a√Q_u + δ‖u‖ at a typical point, in the noise's dual norm.
struct Tuner<'a> {
    evidence: &'a Evidence,
    values: &'a Numbers,
    probes: &'a Points,
    /// Remark 2's γ = δ²/a².
    plain: f64,
}

impl Tuner<'_> {
    /// Returns the best γ. It moves the solver and its ridge as far toward that as the samples allow.
    fn tune(&self, solver: &mut Solver, ridge: &mut f64) -> f64 {
        let layer = solver.layer.clone();
        let at = |ridge: f64| {
            let solver = Solver::with_ridge(layer.clone(), Ridge::Uniform(ridge)).ok();
            solver.filter(|solver| solver.bits() == layer.bits())
        };
        if *ridge != self.plain
            && let Some(plain) = at(self.plain)
        {
            (*solver, *ridge) = (plain, self.plain);
        }
        let first = self.improved(solver, *ridge);
        let best = at(first).map_or(first, |solver| self.improved(&solver, first));
        let level = layer.problem.noise().level().map_or(0.0, |level| level.to_f64());
        let room = if self.is_each(solver) { 1.25 } else { 1.0 };
        let allowed: Vec<f64> =
            self.residuals(solver, *ridge).iter().map(|now| level.max(room * now)).collect();
        for share in [1.0, 0.75, 0.5, 0.25] {
            let next = best.powf(share) * ridge.powf(1.0 - share);
            let is_allowed = |solver: &Solver| {
                self.residuals(solver, next).iter().zip(&allowed).all(|(a, b)| a <= b)
            };
            if let Some(moved) = at(next).filter(is_allowed) {
                (*solver, *ridge) = (moved, next);
                break;
            }
        }
        best
    }

    fn is_each(&self, solver: &Solver) -> bool {
        matches!(solver.layer.problem.noise(), Noise::Bounded(_))
    }

    /// The median over the probes of the γ at which the error is stationary, given this one's weights.
    fn improved(&self, solver: &Solver, ridge: f64) -> f64 {
        let Layer { kernel, points, .. } = &*solver.layer;
        let weights = solver.factor.solve(&kernel.block(self.probes, points).values);
        let (lengths, sizes) = (lengths(self.evidence, &weights), weights.row_norms());
        let amplitude = kernel.amplitude().to_f64();
        let stationary = |(i, power): (usize, f64)| {
            let bias = (power * power / amplitude - ridge * lengths[i].powi(2)).max(0.0).sqrt();
            let dual = if self.is_each(solver) { sizes[i].upper() } else { lengths[i] };
            (self.plain.sqrt() * bias * dual / lengths[i].powi(2))
                .max(self.plain)
                .min(self.plain.max(1.0))
        };
        let mut ridges: Vec<f64> =
            solver.powers(self.probes).into_iter().enumerate().map(stationary).collect();
        ridges.sort_by(f64::total_cmp);
        ridges[ridges.len() / 2]
    }

    /// For each target, the residual γΣc in the noise's norm.
    fn residuals(&self, solver: &Solver, ridge: f64) -> Vec<f64> {
        let weights = solver.solve(self.values);
        let sizes = match self.is_each(solver) {
            true => weights.into_double().row_iter().map(|row| row.norm_max()).collect(),
            false => lengths(self.evidence, &weights),
        };
        sizes.into_iter().map(|size: f64| ridge * size).collect()
    }
}
