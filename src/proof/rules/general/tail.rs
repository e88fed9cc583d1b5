//! The eigenvalue tail, under a trend or with categories.
//!
//! **Statement.** For probability weights w on any points of the domain, and any S, width(k)² in the sup norm is
//! at least the sum of all but the k largest eigenvalues of A = W^½(K − PS − (PS)ᵀ)W^½.
//!
//! **Proof.** The spline of k functionals is a best method, and it is linear. Let G hold its k coefficient
//! functions at the points. If its error is finite, it reproduces the trend, so the range of G holds that of P.
//! Let Π project on n − k dimensions that are orthogonal to W^½G. It takes the weighted errors at the points to
//! the weighted point values, so their mean square is at least tr ΠW^½KW^½Π = tr ΠAΠ. Apply Ky Fan's principle.

use faer::Mat;

use super::scaled_kernel;
use crate::approx::Budget;
use crate::kernel::Points;
use crate::number::{BINARY64, Ball, Ball64, BallMatrix, Enclosure};
use crate::problem::{Problem, Quantity, as_written};
use crate::rules::eigenvalues::weighted_tail;
use crate::rules::fact::{Claim, Rule, require};
use crate::rules::{Fact, Refusal, Reproduction, Side};

const MOST_NODES: usize = 10_000;

/// A measure.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct GeneralTail {
    /// The argument of the width.
    pub count: usize,
    /// Points of the unit cube, as rows. They are moved to the nearest categories.
    #[serde(with = "as_written")]
    pub nodes: Mat<f64>,
    /// For each point, a number whose square is proportional to its weight.
    pub roots: Vec<f64>,
}

impl GeneralTail {
    /// Encloses K − PS − (PS)ᵀ on some nodes, and the factor from its errors to the problem's.
    pub(crate) fn matrix(
        problem: &Problem,
        nodes: &Mat<f64>,
    ) -> Result<(BallMatrix, Ball), Refusal> {
        let (kernel, scale) = scaled_kernel(problem, BINARY64)?;
        require(problem.domain().holds(nodes.as_ref()), "nodes inside the domain")?;
        require((1..=MOST_NODES).contains(&nodes.nrows()), "a number of nodes within the limit")?;
        let points = Points::exact(problem.domain().snapped(nodes.clone()));
        let gram = kernel.enclose(&points, &points);
        require(gram.entry_error().is_known(), "kernel values with a finite error")?;
        Ok(match Reproduction::new(problem, &points, BINARY64)? {
            Some(trend) => (trend.definite(gram, 4.0 * points.count() as f64), scale),
            None => (gram, scale),
        })
    }
}

impl Rule for GeneralTail {
    fn conclude(&self, problem: &Problem, _: &[Fact], budget: &Budget) -> Result<Claim, Refusal> {
        let GeneralTail { count, nodes, roots } = self;
        let is_plain = roots.iter().all(|root| (0.0..=1.0).contains(root));
        require(roots.len() == nodes.nrows() && is_plain, "a weight for each node")?;
        require(*count < roots.len(), "more nodes than functionals")?;
        let (matrix, scale) = GeneralTail::matrix(problem, nodes)?;
        let mass: Ball64 = roots.iter().map(|&root| Ball64::from(root).square()).sum();
        let tail = weighted_tail(&[matrix], roots, *count, budget);
        let mean = tail.ok_or(Refusal("verified eigenvalues"))? / mass.to_ball();
        Claim::from_ball(
            Quantity::width(*count as u64),
            Side::Lower,
            &(mean.positive_part().sqrt() * scale),
        )
    }

    fn reason(&self, _: &[Fact]) -> String {
        "eigenvalue tail".to_owned()
    }
}
