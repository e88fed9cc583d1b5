//! Predicts the count at which a costly bound meets a goal.

use crate::kernel::Kernel;
use crate::problem::Problem;
use crate::rules::Side;

/// The logarithms of costly bounds, against an abscissa in which they are nearly straight.
pub(super) struct Curve {
    /// Counts with the logarithm of the bound.
    pub points: Vec<(f64, f64)>,
    goal: f64,
    /// The dimension, if errors fall exponentially in that root of the count and not as a power.
    pub exponential: Option<f64>,
}

fn is_analytic(kernel: &Kernel) -> bool {
    let parts = kernel.parts();
    matches!(kernel, Kernel::Gaussian { .. } | Kernel::Imq { .. })
        || !parts.is_empty() && parts.iter().all(is_analytic)
}

impl Curve {
    pub fn new(problem: &Problem, goal: f64) -> Curve {
        let exponential = is_analytic(problem.kernel()) && problem.noise().is_exact();
        let exponential = exponential.then_some(problem.dimension() as f64);
        Curve { points: Vec::new(), goal, exponential }
    }

    fn abscissa(&self, count: f64) -> f64 {
        self.exponential.map_or(count.ln_1p(), |d| d * (count.ln_1p() / d).exp_m1())
    }

    fn count(&self, abscissa: f64) -> f64 {
        self.exponential.map_or(abscissa, |d| d * (abscissa / d).ln_1p()).exp_m1()
    }

    fn slope(&self, (a, at_a): (f64, f64), (b, at_b): (f64, f64)) -> Option<f64> {
        let slope = (at_b - at_a) / (self.abscissa(b) - self.abscissa(a));
        (slope.is_finite() && slope < 0.0).then_some(slope)
    }

    /// Where the bound is expected to meet the goal. The `cheap` lower bound, which does so at about
    /// `few`, lends its slope until there are two probes far enough apart to have one.
    pub fn crossing(&self, side: Side, few: f64, cheap: impl Fn(f64) -> f64) -> Option<f64> {
        let mut points = self.points.clone();
        points.sort_by(|a, b| (a.1 - self.goal).abs().total_cmp(&(b.1 - self.goal).abs()));
        // The usual ratios of a costly bound to the cheap lower one.
        let ratio: f64 = if side == Side::Lower { 1.2 } else { 1.9 };
        let start = || (few, cheap(few).max(self.goal) + ratio.ln());
        let (count, error) = points.first().copied().unwrap_or_else(start);
        // A probe beyond the goal gives the safer slope: two on one side may lie on a plateau.
        let apart = points.iter().filter(|other| (other.0 - count).abs() > 0.1 * count);
        let apart = apart.min_by_key(|other| (other.1 > self.goal) == (error > self.goal));
        let further = (count * 1.25 + 1.0).ceil();
        let slope = apart
            .and_then(|other| self.slope((count, error), *other))
            .or_else(|| self.slope((count, cheap(count)), (further, cheap(further))))?;
        Some(self.count(self.abscissa(count) + (self.goal - error) / slope))
    }
}
