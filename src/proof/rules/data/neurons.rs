//! A network g on the unit cube: its values and its norm.

use faer::Mat;

use super::supremum::Seminorm;
use crate::approx::Budget;
use crate::expr::Real;
use crate::kernel::{Points, Polynomials, UnitKernel};
use crate::number::{BINARY64, Ball, Ball64, BallMatrix, Enclosure, Matrix};
use crate::problem::Problem;
use crate::rules::cover::Refinement;

/// The error of a kernel's values that an evaluation over rug must stay within.
pub fn wide_tolerance(bits: u32) -> Ball {
    Ball::new(1, BINARY64).times_power_of_two(32 - bits as i32)
}

/// g = `factor` · Σ wⱼK_tⱼ, for a kernel on the unit cube.
pub struct Neurons<'a> {
    pub(super) kernel: &'a dyn UnitKernel,
    pub(super) centres: &'a Points,
    /// w, as a column.
    weights: BallMatrix,
    factor: Ball,
    /// ‖g‖².
    energy: Ball,
    trend: Option<Free>,
}

/// What a network has under a trend. Its seminorm is then that of g′, which has nearby weights.
struct Free {
    polynomials: Polynomials,
    /// β, as a column.
    coefficients: BallMatrix,
    /// Bounds the distance of those weights from `factor` · w, in ‖·‖₁, and so |g′ − g|.
    defect: Ball,
}

impl<'a> Neurons<'a> {
    /// The centres lie in the cube, and w is one column of `weights`, which has at most the kernel's
    /// precision. The factor is positive.
    pub fn new(
        kernel: &'a dyn UnitKernel,
        centres: &'a Points,
        weights: &Matrix,
        column: usize,
        factor: Ball,
    ) -> Neurons<'a> {
        assert!(weights.bits() <= kernel.bits());
        let weights =
            Matrix::from_fn(weights.rows(), 1, kernel.bits(), |j, _| weights.get(j, column));
        let (weights, energy) = (BallMatrix::exact(weights), Ball::unknown(BINARY64));
        let mut neurons = Neurons { kernel, centres, weights, factor, energy, trend: None };
        neurons.energy = neurons.product(&neurons).positive_part();
        neurons
    }

    /// The same plus a polynomial, from one column of `coefficients`. For a spline, weights that annihilate the
    /// trend must lie within `defect`. Another kernel's norm bounds the seminorm for any weights.
    pub fn with_trend(
        self,
        polynomials: &Polynomials,
        coefficients: &Matrix,
        column: usize,
        defect: Ball,
    ) -> Self {
        let own = Matrix::from_fn(coefficients.rows(), 1, self.kernel.bits(), |j, _| {
            coefficients.get(j, column)
        });
        let (polynomials, coefficients) = (polynomials.clone(), BallMatrix::exact(own));
        Neurons { trend: Some(Free { polynomials, coefficients, defect }), ..self }
    }

    /// Bounds ‖`factor` · w‖₁.
    fn size(&self) -> Ball {
        self.weights.transpose().row_sums()[0].to_ball().upper_end() * &self.factor
    }

    /// Bounds ‖g‖.
    pub fn norm(&self) -> Ball {
        match &self.trend {
            Some(Free { defect, .. }) => moved_norm(&self.energy, self.size(), defect),
            None => self.energy.sqrt(),
        }
    }

    /// Bounds mean + g from above, to about a hundredth of its size. It takes about this many evaluations.
    pub fn ceiling(&self, problem: &Problem, evaluations: usize, budget: &Budget) -> Ball {
        let at =
            |points: &Points| self.values(points).into_iter().map(Ball64::abs).collect::<Vec<_>>();
        let refinement = Refinement { tolerance: 0.01, goal: None, evaluations };
        let seminorm =
            Seminorm { kernel: self.kernel, problem: Some(problem), range: self.norm(), at };
        let defect = self.trend.as_ref().map_or(Ball::new(0, BINARY64), |free| free.defect.clone());
        seminorm.supremum(self.centres, refinement, budget).upper
            + defect
            + problem.mean().enclose(64)
    }

    /// Bounds how far mean + g is from its value as `evaluator` computes it, for points with this slack,
    /// once that value and the weights are rounded to their shortest decimals.
    pub fn evaluation_error(&self, evaluator: &dyn UnitKernel, slack: f64, mean: &Real) -> Ball {
        let (bits, point) = (evaluator.bits(), Points::within(Mat::zeros(0, 0), slack));
        let entries = match bits {
            BINARY64 => evaluator.rounding_error(&point) * 2.0 + evaluator.fill_error(),
            _ => wide_tolerance(bits),
        };
        let sum = evaluator.sums_error(&entries, self.weights.rows() + 1) * self.size();
        let Some(Free { polynomials, coefficients, defect }) = &self.trend else {
            return (self.norm() + &sum + mean.enclose(64).abs()).rounding_loss(8) + sum;
        };
        let degree = polynomials.terms().last().map_or(0, Vec::len);
        let size = coefficients.transpose().row_sums()[0].to_ball().upper_end();
        let own = size.rounding_loss(coefficients.rows() + 2 * degree + 2)
            + &size * slack * (2 * degree) as f64;
        (self.size() + size + &own + &sum).rounding_loss(8) + own + sum + defect
    }

    /// Encloses ⟨g, other⟩.
    fn product(&self, other: &Neurons) -> Ball {
        let terms =
            self.balls(other.centres).into_iter().enumerate().map(|(j, g)| g * other.weight(j));
        terms.fold(Ball::new(0, BINARY64), |sum, term| sum + term)
    }

    /// Bounds ‖g − other‖. On the same centres the weights are subtracted, so that nothing cancels.
    pub(super) fn distance(&self, other: &Neurons) -> Ball {
        let defects =
            [self, other].into_iter().filter_map(|it| Some(it.trend.as_ref()?.defect.clone()));
        let defect = defects.reduce(|a, b| a + b);
        if !std::ptr::eq(self.centres, other.centres) {
            let square = (&self.energy - self.product(other) * 2.0 + &other.energy).positive_part();
            let moved =
                defect.map(|defect| moved_norm(&square, self.size() + other.size(), &defect));
            return moved.unwrap_or_else(|| square.sqrt());
        }
        let (count, bits) = (self.weights.rows(), self.kernel.bits());
        let gaps: Vec<Ball> = (0..count).map(|j| self.weight(j) - other.weight(j)).collect();
        let middles = Matrix::from_fn(count, 1, bits, |j, _| gaps[j].middle());
        let near = Neurons::new(self.kernel, self.centres, &middles, 0, Ball::new(1, BINARY64));
        let with_rest =
            |start| (0..count).fold(start, |sum: Ball, j| sum + (&gaps[j] - near.weight(j)).abs());
        match defect {
            Some(defect) => moved_norm(&near.energy, near.size(), &with_rest(defect)),
            // No neuron's norm is above 1.
            None => with_rest(near.norm()),
        }
    }

    fn weight(&self, neuron: usize) -> Ball {
        self.weights.get(neuron, 0) * &self.factor
    }

    /// Encloses g without its polynomial at some points, at the kernel's precision.
    pub(super) fn balls(&self, points: &Points) -> Vec<Ball> {
        let sums = self.kernel.enclose_sums(points, self.centres, &self.weights);
        (0..points.count()).map(|i| sums.get(i, 0) * &self.factor).collect()
    }

    /// Encloses g at some points.
    pub(in crate::proof::rules) fn values(&self, points: &Points) -> Vec<Ball64> {
        let sums = self.kernel.enclose_sums(points, self.centres, &self.weights).column(0);
        let factor = Ball64::from_ball(self.factor.clone());
        let sums = sums.into_iter().map(|sum| sum * factor);
        let Some(Free { polynomials, coefficients, defect }) = &self.trend else {
            return sums.collect();
        };
        let own = polynomials.enclose(points, self.kernel.bits()).times(coefficients).column(0);
        sums.zip(own).map(|(sum, own)| (sum + own).widen(defect.upper_f64())).collect()
    }
}

/// Bounds the root of a quadratic form of the kernel, for weights within `defect` of some that have this value
/// and this `size`, both in ‖·‖₁. No entry of the form is above 1.
fn moved_norm(square: &Ball, size: Ball, defect: &Ball) -> Ball {
    (square + (size * 2.0 + defect) * defect).sqrt()
}
