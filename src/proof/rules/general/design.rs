//! The error of given points in the sup norm, from both sides.
//!
//! **Statement.** With exact samples, the error at x is the radius times P(x), where P² is the least Q_u(x)
//! over the weights u that [reproduce the trend](crate::rules::reproduction). With noise of level λ, it is at most
//! the least √Q_u + λ‖u‖ in the noise's dual norm, or √(Q_u + λ²‖u‖²) if that is Gaussian. Each of these is a
//! seminorm of the point's functional, so [`Chords`] bounds its supremum.
//!
//! From below, let M′ = M − PS − (PS)ᵀ be definite, and r = k − Mu − Pμ for any S and μ. If u reproduces the
//! trend, then P(x)² ≥ Q_u(x) − rᵀM′⁻¹r.
//!
//! **Proof.** The estimate uᵀy is off by the value of δ_x − Σ uⱼδ_tⱼ at f, less uᵀη. That functional
//! annihilates the trend, so its norm is √Q_u, and by Hahn and Banach some f of the ball that vanishes at the
//! samples has f(x) = P(x). Any other such weights are u + d with Pᵀd = 0, and Q_(u + d) = Q_u − 2dᵀr + dᵀM′d.

use std::collections::HashSet;
use std::sync::Arc;

use faer::Mat;
use rayon::prelude::*;

use super::scaled_kernel;
use crate::approx::{Budget, Inverse, Smoother};
use crate::kernel::{Points, UnitKernel};
use crate::number::{BINARY64, Ball, Ball64, BallMatrix, Enclosure};
use crate::problem::{Design, Noise, Problem, Quantity, Samples};
use crate::rules::cover::{Chords, Covered, MOST_AXES, Partition, Supremum};
use crate::rules::fact::{Claim, Rule, counted, require};
use crate::rules::inverse_norm::inverse_norm;
use crate::rules::reproduction::{Functionals, Reproduction, Weighed, dual_norms};
use crate::rules::room::require_room;
use crate::rules::{Fact, Refusal, Side};

/// The most points of a design.
const MOST_POINTS: usize = 5000;

/// A design, and cells on each of which its error is bounded.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct GeneralCover {
    /// The sample points.
    pub design: Design,
    /// The working precision.
    pub bits: u32,
    /// The binary exponent of about the error, for the unit ball of the kernel on the unit cube.
    pub unit: i32,
    /// What is added to the Gram matrix to choose the weights.
    pub ridge: f64,
    /// The cells.
    pub partition: Partition,
}

/// A design, and a point at which its error is large.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct GeneralPoint {
    /// The sample points.
    pub design: Design,
    /// The working precision.
    pub bits: u32,
    /// A point of the unit cube. It is moved to the nearest categories.
    pub point: Vec<f64>,
}

/// The error of one design at any points, for the unit ball of the kernel on the unit cube.
pub struct GeneralPower<'a> {
    problem: &'a Problem,
    kernel: Arc<dyn UnitKernel>,
    /// The factor from those errors to the problem's.
    scale: Ball,
    points: Points,
    gram: BallMatrix,
    trend: Option<Reproduction>,
    smoother: Smoother,
    covariance: Option<BallMatrix>,
    /// λ.
    level: Ball64,
}

impl<'a> GeneralPower<'a> {
    pub fn new(
        problem: &'a Problem,
        design: &Design,
        (bits, ridge): (u32, f64),
        budget: &Budget,
    ) -> Result<Self, Refusal> {
        require(design.check(problem.domain()).is_ok(), "points inside the domain")?;
        require((1..=MOST_POINTS).contains(&design.len()), "a number of points within the limit")?;
        require((0.0..=1e100).contains(&ridge), "a ridge in range")?;
        let (kernel, scale) = scaled_kernel(problem, bits)?;
        require_room(2 * design.len().pow(2), bits)?;
        let (bits, mut seen) = (kernel.bits(), HashSet::new());
        let distinct = design.points().filter(|x| !problem.noise().is_exact() || seen.insert(*x));
        let points = design.with_points(distinct).in_unit_cube(problem.domain(), bits);
        let covariance = match problem.noise() {
            Noise::L2 { covariance: Some(matrix), .. } => {
                let count = points.count();
                require(count <= matrix.size(), "a row of the covariance for each sample")?;
                Some(BallMatrix::from_rationals(count, count, bits, |i, j| &matrix.rows()[i][j]))
            }
            _ => None,
        };
        let level = problem.noise().level().map_or(Ball::new(0, 64), |it| it.enclose(64) / &scale);
        let (gram, trend) =
            (kernel.enclose(&points, &points), Reproduction::new(problem, &points, bits)?);
        let added = (ridge, covariance.as_ref().map(BallMatrix::estimate));
        let constraint = trend.as_ref().map(|trend| &trend.constraint);
        let smoother = Smoother::new(gram.estimate(), added, constraint, budget);
        let level = Ball64::from_ball(level);
        Ok(GeneralPower {
            problem,
            kernel,
            scale,
            points,
            gram,
            trend,
            smoother,
            covariance,
            level,
        })
    }

    fn weigh(&self, points: Mat<f64>) -> (BallMatrix, Weighed) {
        let (points, kernel) = (Points::exact(self.problem.domain().snapped(points)), &self.kernel);
        let functionals = Functionals {
            diagonal: kernel.enclose_diagonal(&points),
            cross: kernel.enclose(&points, &self.points),
            wanted: self.trend.as_ref().map(|it| it.polynomials.enclose(&points, kernel.bits())),
        };
        let weighed = functionals.weigh(&self.smoother, &self.gram, self.trend.as_ref());
        (functionals.cross, weighed)
    }

    /// Encloses the bound at each point of the cube, once that is moved to the nearest categories.
    pub fn errors(&self, points: Mat<f64>, budget: &Budget) -> Vec<Ball64> {
        let (noise, size) =
            (self.problem.noise(), if self.kernel.bits() > BINARY64 { 48 } else { 192 });
        let tile = |start: usize| {
            let count = size.min(points.nrows() - start);
            if budget.is_over() {
                return vec![Ball64::UNKNOWN; count];
            }
            let Weighed { rows, defects, squares } =
                self.weigh(points.subrows(start, count).to_owned()).1;
            let squares = squares.into_iter().map(Ball64::positive_part);
            if noise.is_exact() {
                return squares.map(Ball64::sqrt).collect();
            }
            let total = |(square, dual): (Ball64, Ball64)| match noise {
                Noise::Gaussian(_) => {
                    (square + (dual * self.level).square()).positive_part().sqrt()
                }
                _ => square.sqrt() + dual * self.level,
            };
            squares
                .zip(dual_norms((noise, self.covariance.as_ref()), &rows, &defects))
                .map(total)
                .collect()
        };
        (0..points.nrows()).into_par_iter().step_by(size).flat_map_iter(tile).collect()
    }
}

impl Covered for GeneralCover {
    fn partition(&mut self) -> &mut Partition {
        &mut self.partition
    }

    fn claim(
        &self,
        problem: &Problem,
        supremum: Supremum,
        budget: &Budget,
    ) -> Result<Claim, Refusal> {
        require(problem.dimension() <= MOST_AXES, "at most 8 dimensions")?;
        require(self.unit.unsigned_abs() <= 400, "a unit within the limit")?;
        let power = GeneralPower::new(problem, &self.design, (self.bits, self.ridge), budget)?;
        let factor = Ball64::from_ball(Ball::new(1, 64).times_power_of_two(-self.unit));
        let at = |points| {
            power.errors(points, budget).into_iter().map(|e| (e * factor).upper()).collect()
        };
        let mut rule = Chords::of(problem, &*power.kernel, self.unit, at);
        let error = supremum(&mut rule, &power.scale.times_power_of_two(self.unit))?;
        Claim::from_ball(Quantity::E2(Samples::Points(self.design.clone())), Side::Upper, &error)
    }
}

impl Rule for GeneralCover {
    fn conclude(&self, problem: &Problem, _: &[Fact], budget: &Budget) -> Result<Claim, Refusal> {
        self.on_own_cells(problem, budget)
    }

    fn reason(&self, _: &[Fact]) -> String {
        format!("a design of {}", counted(self.design.len(), "point"))
    }
}

impl Rule for GeneralPoint {
    fn conclude(&self, problem: &Problem, _: &[Fact], budget: &Budget) -> Result<Claim, Refusal> {
        require(problem.noise().is_exact(), "exact samples")?;
        require(problem.domain().holds_point(&self.point), "a point of the domain")?;
        let power = GeneralPower::new(problem, &self.design, (self.bits, 0.0), budget)?;
        let (cross, weighed) = power.weigh(Mat::from_fn(1, self.point.len(), |_, a| self.point[a]));
        let GeneralPower { mut gram, trend, scale, .. } = power;
        let defect = Ball::new(weighed.defects[0], 64);
        let mut residual = cross.minus(&weighed.rows.times(&gram)).widened(&defect);
        if let Some(trend) = trend {
            let multipliers = BallMatrix::exact(trend.constraint.coefficients(residual.estimate()));
            residual = residual.minus(&multipliers.times(&trend.basis.transpose()));
            gram = trend.definite(gram, 1.0);
        }
        let gain = inverse_norm(&gram, &Inverse::new(gram.estimate(), budget), &residual);
        let square = weighed.squares[0].to_ball()
            - gain.ok_or(Refusal("an invertible Gram matrix"))?.square();
        let quantity = Quantity::E2(Samples::Points(self.design.clone()));
        Claim::from_ball(quantity, Side::Lower, &(square.positive_part().sqrt() * scale))
    }

    fn reason(&self, _: &[Fact]) -> String {
        "the worst point".to_owned()
    }
}
