//! A lower bound on the width, and so against every design (Ismagilov).
//!
//! **Statement.** For any probability weights w on any points z of the domain, width(k)² in the sup
//! norm is at least the sum of all but the k largest eigenvalues of A = W^½ K_zz W^½.
//!
//! **Proof.** For a subspace V of dimension k, sup dist(K_x, V)² ≥ Σ wᵢ dist(K_zᵢ, V)². That is the
//! trace of A less the trace on V of the operator Σ wᵢ K_zᵢ ⊗ K_zᵢ, which has A's eigenvalues. By Ky Fan
//! that trace is at most the sum of the k largest.
//!
//! **Tiny errors.** The sum does not rise when the matrix falls in Löwner's order. So in more bits,
//! factor K_zz ≈ FFᵀ, check the difference, and shrink F's large columns to a few hundred times the
//! answer. The tail hardly changes, and binary64 can resolve it.

use faer::Mat;
use rayon::prelude::*;
use rug::Float;

use super::mirror::mirror_blocks;
use crate::approx::{Budget, Pivoted};
use crate::number::{BINARY64, Ball, Ball64, BallMatrix, Enclosure, Matrix};
use crate::problem::{Problem, Quantity, as_written};
use crate::rules::eigenvalues::weighted_tail;
use crate::rules::fact::{
    Claim, MOST_BITS, Rule, Staged, numerical_kernel, require, require_sup_norm,
};
use crate::rules::{Fact, Refusal, Side};

/// The most entries of all blocks together.
const MOST_ENTRIES: usize = 1 << 27;
/// Columns shrink to 2^this times the expected error.
const CAP: i32 = 9;
/// The factorisation goes on to 2^−this times the expected error.
const DEPTH: i32 = 13;

/// Points that may carry weight.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Nodes {
    /// Points of the unit cube, as rows.
    #[serde(with = "as_written")]
    pub points: Mat<f64>,
    /// Axes on which each point stands for its mirror image too.
    pub mirrored: Vec<usize>,
    /// To work in more bits than binary64: the binary exponent of about the error, for the unit ball of
    /// the kernel on the unit cube.
    pub level: Option<i32>,
}

/// The kernel on some nodes, as blocks in binary64. Each true block, over `scale`², is at least a symmetric
/// matrix of its block's set.
pub struct NodeMatrix {
    problem: Problem,
    nodes: Nodes,
    blocks: Vec<BallMatrix>,
    scale: Ball,
}

/// A measure for the eigenvalue tail.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct EigenvalueTail {
    /// The argument of the width.
    pub count: usize,
    /// The points.
    pub nodes: Nodes,
    /// For each point, a number whose square is proportional to its weight.
    pub roots: Vec<f64>,
}

impl NodeMatrix {
    /// Evaluates the problem's kernel on the nodes.
    pub fn new(problem: &Problem, nodes: Nodes, budget: &Budget) -> Result<NodeMatrix, Refusal> {
        require_sup_norm(problem)?;
        let Nodes { points, mirrored, level } = &nodes;
        require(
            level.is_none_or(|level| level.unsigned_abs() < MOST_BITS),
            "a level within the limit",
        )?;
        let bits = level.map_or(BINARY64, |level| (2 * (DEPTH - level) + 24).max(64) as u32);
        let (kernel, scale) = numerical_kernel(problem, bits)?;
        let coordinates = || points.col_iter().flat_map(|column| column.iter());
        let has_image = |z: f64| (1.0 - Ball::new(z, BINARY64)).width().upper().is_zero();
        require(
            problem.domain().holds(points.as_ref()) && coordinates().all(|z| has_image(*z)),
            "nodes inside the domain",
        )?;
        let is_mirrored = |&axis: &usize| axis < points.ncols() && kernel.is_mirrored(axis);
        require(
            mirrored.is_sorted_by(|a, b| a < b) && mirrored.iter().all(is_mirrored),
            "a symmetric kernel",
        )?;
        require(mirrored.is_empty() || problem.domain().is_box(), "a box, for mirrors")?;
        let most_entries = MOST_ENTRIES >> mirrored.len().min(32);
        require(
            (1..=most_entries.isqrt()).contains(&points.nrows()),
            "a number of nodes within the limit",
        )?;
        let cap = level.map_or(0, |level| level + CAP);
        let reduce = |block| if level.is_some() { shrink(block, cap, budget) } else { block };
        let blocks = mirror_blocks(&*kernel, points.as_ref(), mirrored);
        let blocks: Vec<_> = blocks.into_par_iter().map(reduce).collect();
        require(
            blocks.iter().all(|block| block.entry_error().is_known()),
            "kernel values with a finite error",
        )?;
        Ok(NodeMatrix {
            problem: problem.clone(),
            nodes,
            blocks,
            scale: scale.times_power_of_two(cap),
        })
    }

    /// The blocks, for a search to weigh.
    pub fn blocks(&self) -> impl Iterator<Item = &Mat<f64>> {
        self.blocks.iter().filter_map(|block| block.estimate().as_double())
    }

    /// Encloses the factor from the root of a mean tail of the blocks to an error of the problem.
    pub fn scale(&self) -> &Ball {
        &self.scale
    }

    /// The bound on width(`count`) for the weights `roots`².
    pub fn tail(&self, count: usize, roots: Vec<f64>, budget: &Budget) -> Result<Fact, Refusal> {
        let witness = EigenvalueTail { count, nodes: self.nodes.clone(), roots };
        Fact::derive_from(&self.problem, witness, self, budget)
    }
}

/// Encloses in binary64 a matrix that is at most `block`/4^`cap` in Löwner's order.
fn shrink(block: BallMatrix, cap: i32, budget: &Budget) -> BallMatrix {
    let (size, bits) = (block.rows(), block.bits());
    let floor = Float::with_val(bits, 1) << (2 * (cap - CAP - DEPTH));
    let factor = Pivoted::of(block.estimate(), |_, pivot| *pivot > floor && !budget.is_over());
    let (rank, entry) = (factor.columns.len(), |i: usize, j: usize| factor.columns[j][i].clone());
    let columns = BallMatrix::exact(Matrix::from_fn(size, rank, bits, entry));
    let difference = block.minus(&columns.times(&columns.transpose())).largest_entry();
    let shrunk = BallMatrix::from_balls(size, rank, BINARY64, |i, j| {
        columns.get(i, j).times_power_of_two(-factor.exponent(j).max(cap))
    });
    shrunk.times(&shrunk.transpose()).widened(&difference.times_power_of_two(-2 * cap))
}

impl Staged<NodeMatrix> for EigenvalueTail {
    fn conclude_from(
        &self,
        problem: &Problem,
        matrix: &NodeMatrix,
        budget: &Budget,
    ) -> Result<Claim, Refusal> {
        let EigenvalueTail { count, nodes, roots } = self;
        require(
            matrix.problem == *problem && matrix.nodes == *nodes,
            "the matrix of its own nodes",
        )?;
        let is_plain = |root: &f64| (0.0..=1.0).contains(root);
        require(
            roots.len() == nodes.points.nrows() && roots.iter().all(is_plain),
            "a weight for each node",
        )?;
        require(*count < roots.len() * matrix.blocks.len(), "more nodes than functionals")?;
        let mass: Ball64 = roots.iter().map(|&root| Ball64::from(root).square()).sum();
        let tail = weighted_tail(&matrix.blocks, roots, *count, budget);
        let mean = tail.ok_or(Refusal("verified eigenvalues"))?
            / mass.to_ball()
            / matrix.blocks.len() as f64;
        let error = mean.positive_part().sqrt() * &matrix.scale;
        Claim::from_ball(Quantity::width(*count as u64), Side::Lower, &error)
    }
}

impl Rule for EigenvalueTail {
    fn conclude(&self, problem: &Problem, _: &[Fact], budget: &Budget) -> Result<Claim, Refusal> {
        self.conclude_from(problem, &NodeMatrix::new(problem, self.nodes.clone(), budget)?, budget)
    }

    fn reason(&self, _: &[Fact]) -> String {
        "eigenvalue tail".to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The factor leaves the second entry out, and binary64 would round its size down to 2²⁰.
    #[test]
    fn a_shrunk_block_holds_what_the_factor_leaves_out() {
        let left_out = -(Float::with_val(200, 1) + 2f64.powi(-54)) << 20u32;
        let diagonal = [Float::with_val(200, 1), left_out.clone()];
        let entry = |i: usize, j: usize| if i == j { diagonal[i].clone() } else { Float::new(200) };
        let block = BallMatrix::exact(Matrix::from_fn(2, 2, 200, entry));
        let corner = shrink(block, 0, &Budget::default()).get(1, 1);
        assert!(corner.contains(&left_out) && corner.lower_f64() > 1.000001 * left_out.to_f64());
    }
}
