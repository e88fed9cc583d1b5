//! The error of a network g over the whole domain, from any bound on e2 of its samples' points.
//!
//! **Statement.** Let e2(X) ≤ E for the radius a′, and let h be any function of the space. Its size, in the
//! norm of that bound, is at most
//!
//! - E · max(‖h‖/a′, ‖h(X)‖/δ′) for noise of level δ′, with ‖h(X)‖ in the norm of that noise;
//! - E ‖h‖/a′ + ν for exact samples, where ν² = h(X)ᵀM⁻¹h(X);
//! - E √(‖h‖²/a′² + ‖h(X)‖₂²/σ′²) for Gaussian noise, if the bound comes from weights.
//!
//! This applies to h = f − g, whose norm is at most [R](super::whole_domain) and whose samples are
//! y − g(X) − η. It also applies to f − q_c and to q_c − g in turn. With Gaussian noise in the samples, the
//! last case bounds P_γ, and so what [the cover](super::whole_domain) bounds.
//!
//! **Proof.** If the noise can hide the samples of a function of the ball, no method tells it from its
//! negative, so its size is at most E. Scale h to be such a function. For exact samples, first take from h
//! its interpolant, which has the norm ν and leaves no larger a norm. For weights u,
//! h(x) = ⟨h, K_x − Σ uⱼK_xⱼ⟩ + uᵀh(X), and a′²Q_u + σ′²‖u‖² ≤ E²; use Cauchy and Schwarz.

use super::supremum::Seminorm;
use super::{Anchor, Evidence, Neurons};
use crate::approx::{Budget, Inverse};
use crate::kernel::{Points, least};
use crate::number::{Ball, BallMatrix};
use crate::problem::{Noise, Norm, Quantity, Samples};
use crate::rules::cover::Refinement;
use crate::rules::fact::require;
use crate::rules::inverse_norm::inverse_norm;
use crate::rules::{Fact, Refusal, Side, Step};

/// The most samples for which ν is bounded, since that takes several products of their matrices.
const MOST_INVERTED: usize = 1500;

/// What is known of a function h.
pub struct Gap {
    /// Bounds ‖h‖.
    pub norm: Ball,
    /// Bounds ‖h(X)‖∞.
    pub largest: Ball,
    /// Bounds ‖h(X)‖₂.
    pub length: Ball,
    /// Encloses h(X), unless noise hides it.
    values: Option<Vec<Ball>>,
}

impl Gap {
    fn new(norm: Ball, values: Vec<Ball>) -> Gap {
        let zero = || Ball::new(0, 64);
        let largest = values.iter().fold(zero(), |most, value| most.max(&value.abs()));
        let length = values.iter().fold(zero(), |sum, value| sum + value.square()).sqrt();
        Gap { norm, largest, length, values: Some(values) }
    }
}

/// A bound on e2(X), for the kernel on the unit cube.
struct Premise<'a> {
    /// E, as a bound on the largest error or on its root mean square.
    error: Ball,
    /// a′.
    radius: Ball,
    noise: &'a Noise,
}

/// The rule, for one target and one network.
pub struct ByDesign<'a> {
    evidence: &'a Evidence,
    target: usize,
    network: &'a Neurons<'a>,
    /// γ and c.
    estimate: (f64, &'a Anchor),
    anchored: Neurons<'a>,
    /// f − g and f − q_c, unless the noise is Gaussian.
    errors: Option<[Gap; 2]>,
    /// q_c − g.
    link: Gap,
}

impl<'a> ByDesign<'a> {
    /// `estimate` is as for [the cover](super::Bands::worst_error), and `least` has other weights.
    pub fn new(
        evidence: &'a Evidence,
        target: usize,
        network: &'a Neurons<'a>,
        estimate: (f64, &'a Anchor),
        least: &Anchor,
    ) -> ByDesign<'a> {
        let anchored = evidence.anchored(estimate.1, target);
        let [own, fitted] = [network, &anchored].map(|neurons| neurons.balls(&evidence.points));
        let less = |a: &[Ball], b: &[Ball]| a.iter().zip(b).map(|(a, b)| a - b).collect();
        let error = |neurons: &Neurons, values: &[Ball]| {
            let range = evidence.range(&[estimate.1, least], target, neurons);
            evidence.with_noise(Gap::new(range, less(&evidence.values[target], values)))
        };
        let errors = error(network, &own).zip(error(&anchored, &fitted)).map(Into::into);
        let link = Gap::new(anchored.distance(network), less(&fitted, &own));
        ByDesign { evidence, target, network, estimate, anchored, errors, link }
    }

    /// f − q_c, unless the noise is Gaussian, and q_c − g. They tell a search which premises would serve.
    pub fn gaps(&self) -> (Option<&Gap>, &Gap) {
        (self.errors.as_ref().map(|[_, anchored]| anchored), &self.link)
    }

    /// Bounds the error: the largest, or its root mean square over the domain unless the norm is sup.
    pub fn error(
        &self,
        premises: &[Fact],
        (probes, refinement, budget): (&Points, Refinement, &Budget),
    ) -> Result<Ball, Refusal> {
        let (evidence, (ridge, anchor)) = (self.evidence, self.estimate);
        require(evidence.problem.is_plain(), "a problem with no trend and no categories")?;
        let premises: Vec<Premise> =
            premises.iter().map(|fact| evidence.premise(fact)).collect::<Result<_, _>>()?;
        let size = |gap: &Gap| {
            let sizes = premises.iter().filter_map(|premise| evidence.size(premise, gap, budget));
            sizes.fold(gap.norm.clone(), |a, b| least([a, b]))
        };
        let (direct, first) = match &self.errors {
            Some([direct, anchored]) => (size(direct), size(anchored)),
            None => {
                let powers = premises.iter().filter_map(|premise| premise.power(ridge));
                let power = powers.fold(Ball::new(1, 64), |a, b| least([a, b]));
                let drift = anchor.drift(self.target, ridge) * power.min(&Ball::new(0.5, 64));
                (Ball::unknown(64), evidence.radius_for(ridge) * power + drift)
            }
        };
        let link = size(&self.link);
        let sum = least([direct, &first + &link]);
        let is_enough = refinement.goal.is_some_and(|goal| sum.upper_f64() <= goal);
        if is_enough || sum.upper_f64() <= 1.0005 * first.upper_f64() {
            return Ok(sum);
        }
        let at = |points: &Points| {
            let pairs = self.anchored.values(points).into_iter().zip(self.network.values(points));
            pairs.map(|(a, b)| (a - b).abs()).collect()
        };
        let seminorm = Seminorm {
            kernel: &*evidence.kernel,
            problem: None,
            range: self.link.norm.clone(),
            at,
        };
        let goal = refinement.goal.map(|goal| (goal - &first).lower_f64());
        let covered = seminorm.supremum(probes, Refinement { goal, ..refinement }, budget);
        Ok(least([sum, first + covered.upper]))
    }
}

impl Premise<'_> {
    /// Bounds P_γ, if this is a bound for Gaussian noise.
    fn power(&self, ridge: f64) -> Option<Ball> {
        let Noise::Gaussian(deviation) = self.noise else { return None };
        let per_weight = Ball::new(ridge, 64).sqrt() / deviation.enclose(64);
        Some(&self.error * self.radius.recip().max(&per_weight))
    }
}

impl Evidence {
    /// From the function whose samples are y − g(X), to f − g.
    fn with_noise(&self, gap: Gap) -> Option<Gap> {
        let root = Ball::new(self.count(), 64).sqrt();
        let (each, all) = match self.problem.noise() {
            Noise::Exact => return Some(gap),
            Noise::Gaussian(_) => return None,
            Noise::Bounded(_) => (self.level(), self.level() * root),
            Noise::L2 { covariance: None, .. } => (self.level(), self.level()),
            // |ηᵢ| is at most δ√Σᵢᵢ.
            Noise::L2 { covariance: Some(matrix), .. } => {
                let each = self.level() * Ball::new(&matrix.largest(), 64).sqrt();
                (each.clone(), each * root)
            }
        };
        Some(Gap { largest: gap.largest + each, length: gap.length + all, values: None, ..gap })
    }

    /// Checks that a fact bounds e2(X) for this kernel and domain, in a norm that serves.
    fn premise<'a>(&self, fact: &'a Fact) -> Result<Premise<'a>, Refusal> {
        let (own, other) = (&self.problem, fact.problem());
        let is_same = own.kernel() == other.kernel() && own.domain() == other.domain();
        require(is_same, "a premise about the same kernel and domain")?;
        require(other.is_plain(), "a premise with no trend")?;
        let is_random = |noise: &Noise| matches!(noise, Noise::Gaussian(_));
        let design = match (fact.quantity(), fact.step(), is_random(other.noise())) {
            (Quantity::E2(Samples::Points(design)), _, false) => design,
            (Quantity::E { samples: Samples::Points(design), .. }, Step::RidgeNetwork(_), true) => {
                design
            }
            _ => {
                return Err(Refusal("a premise on e2 of given points, by weights if it is random"));
            }
        };
        let is_own = design.len() == self.count()
            && design.points().enumerate().all(|(row, point)| point == self.design.row(row));
        require(is_own && fact.side() == Side::Upper, "an upper bound for the samples' points")?;
        let needs_sup = own.norm() == Norm::Sup || is_random(own.noise());
        require(other.norm() == Norm::Sup || !needs_sup, "a premise in the sup norm")?;
        let error = fact.value().number().ok_or(Refusal("a premise with a number"))?.enclose(64);
        let radius = other.radius().ok_or(Refusal("a premise with a known radius"))?;
        Ok(Premise {
            error: match other.norm() {
                Norm::L2 => error / other.domain().measure().sqrt(),
                Norm::Sup | Norm::Rms => error,
            },
            radius: radius.enclose(64) * self.kernel.amplitude().sqrt(),
            noise: other.noise(),
        })
    }

    /// Bounds the size of h by one premise.
    fn size(&self, premise: &Premise, gap: &Gap, budget: &Budget) -> Option<Ball> {
        let (error, share) = (&premise.error, &gap.norm / &premise.radius);
        Some(match premise.noise {
            Noise::Exact => error * share + self.interpolant_norm(gap, budget)?,
            Noise::Bounded(level) => error * share.max(&(&gap.largest / level.enclose(64))),
            Noise::L2 { level, covariance: None } => {
                error * share.max(&(&gap.length / level.enclose(64)))
            }
            Noise::L2 { .. } => return None,
            Noise::Gaussian(level) => {
                error * (share.square() + (&gap.length / level.enclose(64)).square()).sqrt()
            }
        })
    }

    /// Bounds ν, if the samples of h are known and M is proved to be definite.
    pub fn interpolant_norm(&self, gap: &Gap, budget: &Budget) -> Option<Ball> {
        let values = gap.values.as_ref().filter(|_| self.count() <= MOST_INVERTED)?;
        let gram = self.kernel.enclose(&self.points, &self.points);
        let row = BallMatrix::from_balls(1, self.count(), self.bits(), |_, j| values[j].clone());
        inverse_norm(&gram, &Inverse::new(gram.estimate(), budget), &row)
    }
}
