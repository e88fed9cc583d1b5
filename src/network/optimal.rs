//! The optimal network of some samples, with a neuron on each, and the witnesses for its bands.

use super::least::{Search, lengths, row_of};
use super::{FitError, Solver};
use crate::approx::Budget;
use crate::kernel::Points;
use crate::model::system::{Ridge, remark_ridge};
use crate::model::{Chosen, Layer, Network, Part, Parts, Prover, Refutation, Support};
use crate::number::{BINARY64, BallMatrix, Matrix};
use crate::problem::{Noise, Numbers, Problem};
use crate::rules::data::Evidence;
use crate::search::scattered;

/// Up to this many samples, bands are as tight as they can be made, whatever that costs.
pub(super) const FEW: usize = 400;

/// The rows of a dense fit.
#[derive(Clone, Copy)]
pub(super) struct Rows<'a> {
    pub points: &'a Numbers,
    pub values: &'a Numbers,
    pub chosen: &'a Chosen,
}

/// The settings of a network that was fitted before, and that the proofs are for.
#[derive(Clone, Copy)]
pub(super) struct Given {
    pub bits: u32,
    /// Its γ, for the kernel on the unit cube.
    pub ridge: f64,
}

/// What a dense fit finds.
pub(super) struct Optimal {
    pub network: Network,
    /// The network's γ, for the kernel on the unit cube.
    pub ridge: f64,
    /// Its weights for that kernel, a row for each target.
    pub weights: Matrix,
    pub prover: Prover,
    /// The network's system.
    pub solver: Solver,
    /// For each target whose least radius is above the stated one.
    pub refutations: Vec<Option<Refutation>>,
}

impl Optimal {
    /// Fits in binary64, and again with more bits if rounding is a large part of what is proved. For a
    /// given network, it takes more bits than that has only if the system cannot be solved with those.
    pub fn new(
        problem: &Problem,
        rows: Rows,
        given: Option<Given>,
        budget: &Budget,
    ) -> Result<Optimal, FitError> {
        let (bits, ridge) = given.map_or((BINARY64, None), |given| (given.bits, Some(given.ridge)));
        let first = Optimal::starting_at((bits, ridge), problem, rows, budget)?;
        // A noise that was chosen is one that keeps the fit in binary64.
        let is_settled = rows.chosen.contains(&Part::Noise) && !problem.noise().is_exact();
        if given.is_none()
            && !is_settled
            && !budget.is_over()
            && first.is_blurred(budget)
            && let Ok(second) = Optimal::starting_at((128, None), problem, rows, budget)
        {
            return Ok(second);
        }
        Ok(first)
    }

    fn starting_at(
        (bits, given_ridge): (u32, Option<f64>),
        problem: &Problem,
        Rows { points, values, chosen }: Rows,
        budget: &Budget,
    ) -> Result<Optimal, FitError> {
        let layer = Layer::new(problem, points.clone(), bits)?;
        let stated = problem.radius().map(|radius| radius.to_f64());
        let is_bounded = matches!(problem.noise(), Noise::Bounded(_) | Noise::L2 { .. });
        let guess = guess_radius(&layer, values);
        // With bounded noise, any estimate serves the proofs, and the network itself does best.
        let given_ridge = given_ridge.filter(|_| is_bounded);
        let mut ridge =
            given_ridge.unwrap_or_else(|| remark_ridge(&layer, stated.unwrap_or(guess)));
        let mut solver = Solver::with_ridge(layer, Ridge::Uniform(ridge))?;
        let (layer, bits) = (solver.layer.clone(), solver.bits());
        let evidence = Evidence::new(problem, points, values, bits)?;

        budget.report("the least radius");
        let fitted = solver.solve(values);
        let work = if given_ridge.is_some() { 1e8 } else { 1e9 };
        let search = |target| Search { layer: &layer, evidence: &evidence, target, work, budget };
        let witness = |target| search(target).least_radius(row_of(&fitted, target, bits));
        let witnesses: Vec<_> = (0..values.columns()).map(witness).collect();
        let anchor = Matrix::from_fn(witnesses.len(), points.rows(), bits, |t, j| {
            witnesses[t].weights.get(0, j)
        });
        let support = Support {
            points: points.clone(),
            values: values.clone(),
            chosen: chosen.clone(),
            weights: anchor.clone(),
            ridges: vec![ridge],
            quick_ridge: None,
        };
        let mut prover = Prover::new(problem, support)?;
        let refutation = |target| {
            prover.refutation(target, || search(target).least_level(row_of(&anchor, target, bits)))
        };
        let refutations = (0..values.columns()).map(refutation).collect();
        let least: Vec<f64> =
            (0..values.columns()).map(|t| prover.least_radius(t).value()).collect();

        let probes = probes(&layer);
        let (mut ridges, mut quick_ridge) =
            (vec![ridge], problem.noise().is_exact().then_some(0.0));
        if is_bounded && !budget.is_over() {
            let twice_least = least.iter().map(|radius| 2.0 * radius).fold(0.0, f64::max);
            let radius = stated.unwrap_or(if twice_least > 0.0 { twice_least } else { guess });
            let plain = remark_ridge(&layer, radius);
            let tuner = Tuner { evidence: &evidence, values, probes: &probes, plain, budget };
            let best = match given_ridge {
                Some(_) => tuner.improved(&solver, ridge),
                None => tuner.tune(&mut solver, &mut ridge),
            };
            ridges = if points.rows() > FEW { vec![best] } else { vec![plain, ridge, best] };
            ridges.sort_by(f64::total_cmp);
            ridges.dedup_by(|next, last| *next < 3.0 * *last);
            quick_ridge =
                matches!(problem.noise(), Noise::L2 { covariance: None, .. }).then_some(best);
        }
        let is_many = stated.is_some() && points.rows() > FEW && !budget.is_over();
        prover = prover.with_ridges(ridges, quick_ridge.filter(|_| is_many))?;
        if is_many && problem.noise().is_exact() {
            let remainder =
                |least: &f64| (stated.unwrap_or(0.0).powi(2) - least * least).max(0.0).sqrt();
            let power = solver.powers(&probes).into_iter().fold(0.0, f64::max);
            let limits = least.iter().map(|least| 1.05 * power * remainder(least));
            prover.keep_quick_if_within(&probes, limits);
        }
        let (network, weights) = solver.network(&problem.centred(values, bits));
        Ok(Optimal { network, ridge, weights, prover, solver, refutations })
    }

    /// Whether rounding is a large part of what is proved, and more bits are affordable.
    fn is_blurred(&self, budget: &Budget) -> bool {
        let (Optimal { prover, ridge, weights, .. }, layer) = (self, &self.network.layer);
        if prover.bits() > BINARY64 || layer.points.count() > FEW {
            return false;
        }
        let (targets, guess) = (0..weights.rows(), guess_radius(layer, &prover.support().values));
        let is_vague = |target| {
            let least = prover.least_radius(target);
            least.value() < 0.99 * least.unrounded() && least.unrounded() > 1e-6 * guess
        };
        // With Gaussian noise, the rounding of the weights adds to the radius in the bound on the error.
        let drifts = |radius: f64| {
            let allowed = 0.05 * radius * layer.kernel.amplitude().to_f64().sqrt();
            let anchor = prover.evidence().anchor(0, weights);
            targets.clone().any(|target| anchor.drift(target, *ridge).upper_f64() > allowed)
        };
        targets.clone().any(is_vague)
            || layer.problem.radius().is_some_and(|radius| {
                prover.random_ridge().is_some() && drifts(radius.to_f64())
                    || prover.bands(budget).share_of_rounding(&probes(layer)) > 0.2
            })
    }
}

/// A radius to start from, where none is stated.
fn guess_radius(layer: &Layer, values: &Numbers) -> f64 {
    let largest = layer.problem.centred(values, BINARY64).into_double().norm_max();
    match layer.problem.noise() {
        Noise::Bounded(_) | Noise::L2 { .. } if largest > 0.0 => {
            largest / layer.kernel.amplitude().to_f64().sqrt()
        }
        _ => 1.0,
    }
}

/// Points at which bands are compared.
fn probes(layer: &Layer) -> Points {
    let count = if layer.points.count() > FEW { 24 } else { 96 };
    let domain = layer.problem.domain();
    Points::exact(domain.snapped(domain.spread(scattered(count, domain.dimension()))))
}

/// Finds the γ whose weights u have the least a√Q_u + δ‖u‖ at a typical point, in the noise's dual norm.
struct Tuner<'a> {
    evidence: &'a Evidence,
    values: &'a Numbers,
    probes: &'a Points,
    /// Remark 2's γ = δ²/a².
    plain: f64,
    budget: &'a Budget,
}

impl Tuner<'_> {
    /// Returns the best γ. It moves the solver and its ridge as far toward that as the samples allow.
    fn tune(&self, solver: &mut Solver, ridge: &mut f64) -> f64 {
        let layer = solver.layer.clone();
        let at = |ridge: f64| {
            let solve = || Solver::with_ridge(layer.clone(), Ridge::Uniform(ridge)).ok();
            let solver = (!self.budget.is_over()).then(solve).flatten();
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
        let Parts { kernel, points, polynomials, .. } = &*solver.layer;
        let mut cross = kernel.enclose(self.probes, points).into_estimate();
        let start = solver.factor.reduction.as_ref().zip(polynomials.as_ref());
        let start =
            start.map(|(it, all)| it.start(all.enclose(self.probes, kernel.bits()).estimate()));
        start.iter().for_each(|(_, images)| cross.add_multiple(-1.0, images));
        let mut weights = solver.factor.solve(&cross);
        start.iter().for_each(|(start, _)| weights.add_multiple(1.0, start));
        let (lengths, sizes) =
            (lengths(self.evidence, &weights), BallMatrix::exact(weights.clone()).row_sums());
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
