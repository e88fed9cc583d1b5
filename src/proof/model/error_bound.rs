//! The error of a network as it is evaluated, over the domain and in the problem's norm.
//!
//! **Statement.** [The rules](crate::rules::data) bound the error of the exact network. The rounding of its
//! evaluation adds to that, and an error in L2 is √|D| times its root mean square over the domain D.

use faer::Mat;

use super::{Network, Prover, Standing};
use crate::approx::Budget;
use crate::kernel::Points;
use crate::number::{Ball, Matrix};
use crate::problem::{Norm, Problem};
use crate::rules::cover::Refinement;
use crate::rules::data::{Anchor, ByDesign, Neurons, Supremum};
use crate::rules::{Fact, Refusal};

/// The points at which the size of an error is gauged before it is bounded.
const PROBES: usize = 96;

/// The fact that a network's error over the domain is at most this, if the spec holds.
///
/// With Gaussian noise it bounds a sum at each point: the root mean square error of the ridge estimate
/// over the noise, and the network's distance from that estimate.
#[derive(Clone, Debug)]
pub struct ErrorBound {
    value: f64,
    standing: Standing,
    premises: Vec<Fact>,
    largest_seen: f64,
    is_plain: bool,
}

impl ErrorBound {
    /// The same in the target's units, for the network that it is about.
    ///
    /// Under a logarithm, a largest error of E there is one of at most exp(E) − 1 times the largest prediction,
    /// and the rounding of the exponential and of its shortest decimal adds to that. A mean error does not carry
    /// over, unless it is an estimate anyway.
    pub(crate) fn in_units(&self, network: &Network, target: usize, budget: &Budget) -> f64 {
        let Some(ceiling) = network.ceiling(target, budget) else { return self.value };
        let is_largest = network.problem().norm() == Norm::Sup && self.value.is_finite();
        if !is_largest || self.standing == Standing::Probable {
            return f64::INFINITY;
        }
        let error = Ball::new(self.value, 64).exp_m1() * &ceiling;
        let largest = ceiling + &error;
        let may_overflow = (&largest * 2.0).upper_f64().is_infinite();
        if may_overflow { f64::INFINITY } else { (error + largest.rounding_loss(5)).upper_f64() }
    }

    /// The bound, on the scale of f and rounded up. It may be infinite.
    pub fn value(&self) -> f64 {
        self.value
    }

    /// How it holds.
    pub fn standing(&self) -> Standing {
        self.standing
    }

    /// The bounds on e2 of the samples' points on which it rests. A cover of the bands needs none.
    pub fn premises(&self) -> &[Fact] {
        &self.premises
    }

    /// An estimate of what the best proof would give: the largest error that a band was seen to allow.
    pub fn largest_seen(&self) -> f64 {
        self.largest_seen
    }

    /// Whether only the bound from norms is left, although no band was seen to come near it.
    pub fn is_trivial(&self) -> bool {
        self.is_plain && self.value > 1.5 * self.largest_seen
    }

    /// A bound that a cover has proved.
    pub(super) fn without_premises(
        value: f64,
        standing: Standing,
        largest_seen: f64,
        is_plain: bool,
    ) -> ErrorBound {
        ErrorBound { value, standing, premises: Vec::new(), largest_seen, is_plain }
    }

    /// The norm of the constant 1.
    pub(super) fn norm_of_one(problem: &Problem) -> Ball {
        match problem.norm() {
            Norm::L2 => problem.domain().measure().sqrt(),
            Norm::Sup | Norm::Rms => Ball::new(1, 64),
        }
    }

    /// The better of two bounds on the same error.
    pub(crate) fn min(self, other: ErrorBound) -> ErrorBound {
        let largest_seen = self.largest_seen.max(other.largest_seen);
        let (best, worst) = if other.value < self.value { (other, self) } else { (self, other) };
        let is_plain = best.is_plain || worst.is_plain && best.value > 0.9 * worst.value;
        ErrorBound { largest_seen, is_plain, ..best }
    }
}

/// The rules for errors, with an estimate of each target through which they go.
pub(crate) struct Errors<'a> {
    prover: &'a Prover,
    /// The γ of Gaussian noise, or 0.
    ridge: f64,
    estimate: Anchor,
    probes: Points,
}

/// The same for one target of one network.
pub(crate) struct ErrorRules<'a> {
    errors: &'a Errors<'a>,
    target: usize,
    neurons: Neurons<'a>,
    rounding: Ball,
    /// The norm of the constant 1.
    factor: Ball,
}

impl Prover {
    /// `weights` has a row for each target. Any will do, and those of the ridge estimate do best.
    pub fn errors(&self, weights: &Matrix) -> Errors<'_> {
        let place = |i: usize, axis: usize| (i as f64 * (axis as f64 + 1.5).sqrt()).fract();
        let place = |i, axis| (1.08 * place(i, axis) - 0.04).clamp(0.0, 1.0);
        Errors {
            prover: self,
            ridge: self.random_ridge().unwrap_or(0.0),
            estimate: self.evidence.anchor(0, weights),
            probes: Points::exact(self.problem().domain().snapped(Mat::from_fn(
                PROBES,
                self.problem().dimension(),
                place,
            ))),
        }
    }

    /// The points at which the error of one target may be evaluated, at the default effort.
    pub fn affordable(&self) -> usize {
        let (count, ridges) = (self.evidence.count() as f64, self.support.ridges.len() as f64);
        let solves = if self.quick.is_some() { 1.0 } else { 5.0 * ridges };
        let nanoseconds = match f64::from(self.bits()) / 53.0 {
            1.0 => 500.0 + count * (3.0 + 0.012 * solves * count),
            words => count * words * (2e3 + 0.2 * words * solves * count),
        };
        (1e9 / (nanoseconds * self.evidence.targets() as f64)).max(300.0) as usize
    }
}

impl Errors<'_> {
    /// Gives `prove` the rules for one target of `network`.
    pub fn of<T>(
        &self,
        network: &Network,
        target: usize,
        prove: impl FnOnce(&ErrorRules) -> T,
    ) -> Result<T, Refusal> {
        let Prover { layer, evidence, support, .. } = self.prover;
        let (problem, kernel) = (&layer.problem, &*layer.kernel);
        if network.problem() != problem || problem.radius().is_none() {
            return Err(Refusal("a radius, and a network of the same problem"));
        } else if network.bits() > kernel.bits() {
            return Err(Refusal("proofs with at least the network's bits"));
        }
        let apart =
            (*network.centres() != support.points).then(|| layer.chart.all(network.centres()));
        let centres = apart.as_ref().unwrap_or(evidence.points());
        let neurons = network.for_rules(kernel, centres, target);
        let own = &network.layer;
        let rounding = neurons.evaluation_error(&*own.kernel, own.chart.slack(), problem.mean());
        let factor = ErrorBound::norm_of_one(problem);
        Ok(prove(&ErrorRules { errors: self, target, neurons, rounding, factor }))
    }
}

impl ErrorRules<'_> {
    /// The bound from a cover of the bands.
    pub fn by_cells(&self, refinement: Refinement, budget: &Budget) -> ErrorBound {
        let Errors { prover, ridge, estimate, probes } = self.errors;
        let (target, neurons) = (self.target, &self.neurons);
        let search = (probes, self.before_rounding(refinement), budget);
        let found = match &prover.quick {
            _ if budget.is_over() => {
                prover.evidence.plain_error(target, neurons, (*ridge, estimate))
            }
            Some(quick) => quick.worst_error(target, neurons, estimate, search),
            None => prover.bands(budget).worst_error(target, neurons, (*ridge, estimate), search),
        };
        self.conclude(found, Vec::new())
    }

    /// The rule that takes bounds on e2 of the samples' points.
    pub fn design_rule(&self) -> ByDesign<'_> {
        let Errors { prover, ridge, estimate, .. } = self.errors;
        let estimate = (*ridge, estimate);
        ByDesign::new(&prover.evidence, self.target, &self.neurons, estimate, &prover.anchor)
    }

    /// The bound from such premises.
    pub fn by_design(
        &self,
        premises: &[Fact],
        refinement: Refinement,
        budget: &Budget,
    ) -> Result<ErrorBound, Refusal> {
        let search = (&self.errors.probes, self.before_rounding(refinement), budget);
        let upper = self.design_rule().error(premises, search)?;
        Ok(self.conclude(Supremum { upper, seen: 0.0, is_plain: false }, premises.to_vec()))
    }

    fn before_rounding(&self, refinement: Refinement) -> Refinement {
        let goal = refinement.goal.map(|goal| (goal / &self.factor - &self.rounding).lower_f64());
        Refinement { goal, ..refinement }
    }

    fn conclude(&self, found: Supremum, premises: Vec<Fact>) -> ErrorBound {
        let total = |error: Ball| ((error + &self.rounding) * &self.factor).upper_f64();
        ErrorBound {
            value: total(found.upper),
            standing: self.errors.prover.standing(),
            premises,
            largest_seen: total(Ball::new(found.seen, 64)),
            is_plain: found.is_plain,
        }
    }
}
