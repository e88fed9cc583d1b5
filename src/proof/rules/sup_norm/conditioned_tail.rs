//! How many samples are needed beyond given ones, from below.
//!
//! **Statement.** Put any weights on the given points X and on nodes z, and let A = W^½ K W^½ on them
//! all. With any m more samples, the squared error in the sup norm is at least the sum of all but the
//! |X| + m largest eigenvalues of A, over the weight of the nodes alone.
//!
//! **Proof.** Let V be the span of all the samples. As for the [eigenvalue tail](crate::rules::EigenvalueTail),
//! that sum is at most Σ w dist(K_x, V)², to which X adds nothing. As the weights on X grow, the sum
//! tends to the tail of the kernel conditioned on X. No matrix is inverted, so repeats do no harm.

use faer::Mat;

use crate::approx::Budget;
use crate::kernel::Points;
use crate::number::{BINARY64, Ball64, Enclosure};
use crate::problem::{Noise, Problem, Quantity, Tolerance, as_written};
use crate::rules::eigenvalues::weighted_tail;
use crate::rules::fact::{Claim, Rule, numerical_kernel, require, require_sup_norm};
use crate::rules::{Fact, Refusal, Side, Value, informative_points};

/// The most given points and nodes together.
const MOST_POINTS: usize = 1 << 13;

/// A measure which shows that `count` more samples are too few.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct ConditionedTail {
    /// `k(eps, given = ...)`.
    pub quantity: Quantity,
    /// m.
    pub count: usize,
    /// Points of the unit cube, as rows.
    #[serde(with = "as_written")]
    pub nodes: Mat<f64>,
    /// For each node, the root of its weight. Each given point has the weight 1.
    pub roots: Vec<f64>,
}

impl Rule for ConditionedTail {
    fn conclude(&self, problem: &Problem, _: &[Fact], budget: &Budget) -> Result<Claim, Refusal> {
        require_sup_norm(problem)?;
        let Quantity::K { error: Tolerance::Known(goal), given: Some(given) } = &self.quantity
        else {
            return Err(Refusal("a count beyond given points"));
        };
        require(self.quantity.check(problem).is_ok(), "arguments in range")?;
        let is_plain = |x: &f64| (0.0..=1.0).contains(x);
        require(problem.domain().holds(self.nodes.as_ref()), "nodes in the domain")?;
        let is_weighed = self.roots.len() == self.nodes.nrows() && self.roots.iter().all(is_plain);
        require(is_weighed, "a weight for each node")?;
        require(self.count < self.roots.len(), "more nodes than samples")?;
        let exact = problem.clone().with_noise(Noise::Exact).map_err(|_| Refusal("a problem"))?;
        let given = informative_points(&exact, given).in_unit_cube(problem.domain(), BINARY64);
        require(given.count() + self.roots.len() <= MOST_POINTS, "points within the limit")?;

        let (kernel, scale) = numerical_kernel(problem, BINARY64)?;
        let all = Points::within(faer::concat![[given.rounded()], [&self.nodes]], given.slack());
        let roots = [&vec![1.0; given.count()][..], &self.roots].concat();
        let tail = weighted_tail(
            &[kernel.enclose(&all, &all)],
            &roots,
            given.count() + self.count,
            budget,
        )
        .ok_or(Refusal("verified eigenvalues"))?;
        let mass: Ball64 = self.roots.iter().map(|&root| Ball64::from(root).square()).sum();
        let error = (tail / mass.to_ball()).positive_part().sqrt() * scale;
        require(goal.enclose(64).is_below(&error), "a tail above the error to reach")?;
        let value = Value::Number(rug::Integer::from(self.count + 1).into());
        Ok(Claim { quantity: self.quantity.clone(), side: Side::Lower, value })
    }

    fn reason(&self, _: &[Fact]) -> String {
        "conditioned eigenvalue tail".to_owned()
    }
}
