//! The error of given points in the sup norm, from below.
//!
//! **Statement.** Take any x of the domain and any weights u, and let g = K_x − Σ uⱼK_tⱼ have the values
//! r at the samples. With exact samples and an invertible Gram matrix M, the error is at least
//! √(Q_u(x) − rᵀM⁻¹r). With bounded or l2 noise it is at least g(x)/max(‖g‖, ‖r‖/λ), in the noise's
//! norm, where ‖g‖² = Q_u(x) and g(x) = Q_u(x) + uᵀr.
//!
//! **Proof.** The part of g in the span of the samples has the squared norm rᵀM⁻¹r. The rest vanishes at
//! the samples exactly, and its norm is P(x). With noise, g over that maximum lies in the ball, and it
//! and its negative may both give the data 0.

use faer::Mat;

use crate::approx::Budget;
use crate::number::Enclosure;
use crate::problem::{Design, Problem, Quantity, Samples};
use crate::rules::fact::{Claim, MOST_BITS, Rule, numerical_kernel, require, require_sup_norm};
use crate::rules::room::require_room;
use crate::rules::{Fact, PowerFunction, Refusal, Side, Smoothing, UnitNoise, informative_points};

/// The most points of a design.
const MOST_POINTS: usize = 1 << 13;

/// A design, and a point at which its error is large.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct WorstPoint {
    /// The sample points.
    pub design: Design,
    /// x, in the unit cube.
    pub point: Vec<f64>,
    /// The working precision.
    pub bits: u32,
    /// The binary exponent of about the error, for the unit ball of the kernel on the unit cube.
    pub unit: i32,
    /// How the weights are chosen.
    pub smoothing: Smoothing,
}

impl Rule for WorstPoint {
    fn conclude(&self, problem: &Problem, _: &[Fact], budget: &Budget) -> Result<Claim, Refusal> {
        require_sup_norm(problem)?;
        require(self.design.check(problem.domain()).is_ok(), "points inside the domain")?;
        require(problem.domain().holds_point(&self.point), "a point of the domain")?;
        require(self.unit.unsigned_abs() <= MOST_BITS, "a unit within the limit")?;
        let (kernel, scale) = numerical_kernel(problem, self.bits)?;
        let points = informative_points(problem, &self.design);
        require(points.len() <= MOST_POINTS, "a number of points within the limit")?;
        require_room(2 * points.len().pow(2), self.bits)?;
        let noise = UnitNoise::new(problem, &*kernel, points.len())?.smoothed(self.smoothing)?;
        let points = points.in_unit_cube(problem.domain(), kernel.bits());
        let power = PowerFunction::noisy(&*kernel, &points, self.unit, noise.clone(), budget);
        let x = Mat::from_fn(1, self.point.len(), |_, axis| self.point[axis]);
        let (weights, squares) = power.best_weights(x.clone());
        let square = squares[0].to_ball().times_power_of_two(2 * self.unit);
        let values = power.residual(&weights, x);
        let error = if problem.noise().is_exact() {
            let inside = power.least_norm(&values).ok_or(Refusal("an invertible Gram matrix"))?;
            (square - inside.square()).positive_part().sqrt()
        } else {
            let seen = noise.visibility(&values, budget).ok_or(Refusal("bounded or l2 noise"))?;
            let height = &square + weights.rows.row_dots(&values).get(0, 0);
            height.positive_part() / square.positive_part().sqrt().max(&seen).upper_end()
        };
        let quantity = Quantity::E2(Samples::Points(self.design.clone()));
        Claim::from_ball(quantity, Side::Lower, &(error * scale))
    }

    fn reason(&self, _: &[Fact]) -> String {
        "the worst point".to_owned()
    }
}
