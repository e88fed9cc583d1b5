//! Functions of which l2 noise hides one, whatever the points. It suits any kernel in the sup norm.
//!
//! **Statement.** Take functions gᵢ of the space, points zᵢ, and numbers ρᵢ with Σρᵢ² = 1. With k samples
//! and noise of level λ,
//!
//! ```text
//! e2(k) ≥ Σ ρᵢgᵢ(zᵢ) / √(Σ ‖gᵢ‖² + (k/λ²) sup Σ gᵢ(t)²).
//! ```
//!
//! **Proof.** For any points X with the error e, each g has g(z) ≤ e max(‖g‖, ‖g(X)‖/λ), since that
//! multiple of g is in the ball and hidden. Bound the maximum by the root of the sum of squares, and apply
//! Cauchy and Schwarz. The root of Σ gᵢ(t)² is a seminorm of K_t, so a [cover](super::super::cover) bounds it.

use faer::Mat;
use rayon::prelude::*;
use rug::Integer;

use super::euclidean_level;
use crate::approx::Budget;
use crate::kernel::Points;
use crate::number::{BINARY64, Ball, Ball64, BallMatrix, Enclosure};
use crate::problem::{Problem, Quantity, as_written};
use crate::rules::cover::{Chords, Covered, MOST_AXES, Partition, Supremum};
use crate::rules::fact::{Claim, Rule, numerical_kernel, require, require_sup_norm};
use crate::rules::{Fact, Refusal, Side};

/// The most nodes, and the most functions.
const MOST_NODES: usize = 1 << 12;
/// The points that one thread takes at a time.
const TILE: usize = 192;

/// The functions, as networks on some nodes.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct HiddenBumps {
    /// k.
    #[serde(with = "as_written")]
    pub count: Integer,
    /// Points of the unit cube, as rows.
    #[serde(with = "as_written")]
    pub nodes: Mat<f64>,
    /// A column for each function, with a coefficient for each node.
    #[serde(with = "as_written")]
    pub coefficients: Mat<f64>,
    /// For each function, the index of its node zᵢ and a multiple of ρᵢ.
    pub targets: Vec<(usize, f64)>,
    /// The cells.
    pub partition: Partition,
}

impl HiddenBumps {
    fn check(&self, problem: &Problem) -> Result<(), Refusal> {
        require_sup_norm(problem)?;
        require(problem.dimension() <= MOST_AXES, "at most 8 dimensions")?;
        require(self.count >= 1, "a count from 1")?;
        let (size, functions) = self.coefficients.shape();
        require(size.max(functions) <= MOST_NODES, "a number of nodes within the limit")?;
        require(self.nodes.shape() == (size, problem.dimension()), "a coefficient for each node")?;
        require(problem.domain().holds(self.nodes.as_ref()), "nodes inside the domain")?;
        require(self.coefficients.is_all_finite(), "finite coefficients")?;
        let has_nodes = self.targets.iter().all(|&(node, _)| node < size);
        require(has_nodes && self.targets.len() == functions, "a node for each function")
    }
}

impl Covered for HiddenBumps {
    fn partition(&mut self) -> &mut Partition {
        &mut self.partition
    }

    fn claim(
        &self,
        problem: &Problem,
        supremum: Supremum,
        budget: &Budget,
    ) -> Result<Claim, Refusal> {
        self.check(problem)?;
        let (kernel, scale) = numerical_kernel(problem, BINARY64)?;
        let level = euclidean_level(problem.noise())?.enclose(64) / &scale;
        let nodes = Points::exact(self.nodes.clone());
        let coefficients = BallMatrix::from_numbers(self.coefficients.clone(), BINARY64);
        let values_at = |x: &Points| kernel.enclose(x, &nodes).times(&coefficients);
        let values = values_at(&nodes);
        let height = |(i, &(node, root)): (usize, &(usize, f64))| {
            Ball64::from_ball(values.get(node, i)) * root
        };
        let mass: Ball64 = self.targets.iter().map(|&(_, root)| Ball64::from(root).square()).sum();
        let height = self.targets.iter().enumerate().map(height).sum::<Ball64>() / mass.sqrt();
        let energies = coefficients.transpose().row_dots(&values.transpose()).column(0);
        let norm = Ball64::from(energies.into_iter().sum::<Ball64>().upper()).sqrt();
        require(norm.lower() > 0.0, "a function other than 0")?;

        let seminorms =
            |values: BallMatrix| values.row_lengths().into_iter().map(|length| length / norm);
        let largest = seminorms(values).map(Ball64::upper).fold(1e-100, f64::max).min(1.0);
        let unit = Ball::new(largest, BINARY64).upper().get_exp().unwrap_or(0);
        let per_unit = Ball64::from_ball(Ball::new(1, BINARY64).times_power_of_two(-unit));
        let at = |points: Mat<f64>| {
            let tile = |start: usize| {
                let count = if budget.is_over() { 0 } else { TILE.min(points.nrows() - start) };
                let values = values_at(&Points::exact(points.subrows(start, count).to_owned()));
                let bounds = seminorms(values).map(|value| (value * per_unit).upper());
                bounds
                    .chain(std::iter::repeat(f64::INFINITY))
                    .take(TILE.min(points.nrows() - start))
            };
            (0..points.nrows()).into_par_iter().step_by(TILE).flat_map_iter(tile).collect()
        };
        let unit_size = Ball::new(1, 64).times_power_of_two(unit);
        let seen = (supremum(&mut Chords::new(&*kernel, unit, at), &unit_size)? / level).square();
        let error = (height / norm).to_ball() / (seen * Ball::new(&self.count, 64) + 1.0).sqrt();
        let quantity = Quantity::e2_of(self.count.clone());
        Claim::from_ball(quantity, Side::Lower, &(error.positive_part() * scale))
    }
}

impl Rule for HiddenBumps {
    fn conclude(&self, problem: &Problem, _: &[Fact], budget: &Budget) -> Result<Claim, Refusal> {
        self.on_own_cells(problem, budget)
    }

    fn reason(&self, _: &[Fact]) -> String {
        "a bump that the noise hides".to_owned()
    }
}
