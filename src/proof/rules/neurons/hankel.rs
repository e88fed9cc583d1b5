//! A Gaussian network has low rank on the midpoints of a grid (Sylvester's catalecticant).
//!
//! **Statement.** Take points xᵢ of the domain, and put Wᵢⱼ = bᵢbⱼK(xᵢ/2, xⱼ/2), with b > 0 such that ‖W‖ = 1.
//! For a function f of the ball let H(f)ᵢⱼ = Wᵢⱼ f((xᵢ + xⱼ)/2). Then e1(n) is at least singular value n + 1
//! of H(f), in the sup norm.
//!
//! **Proof.** In lengths of the kernel, K(x/2, y/2) K((x + y)/2, t) is exp(−|t|²/2) times the same function
//! exp(t·x/2 − |x|²/4) of x and of y. So H(g) has rank at most n for a network g, and by Weyl's inequality the
//! singular value is at most ‖H(f − g)‖. That is at most sup |f − g|, since W is positive.
//!
//! **The grid** has the N roots xⱼ = L cos θⱼ of a Chebyshev polynomial on each axis [−L, L], and bᵢ⁻² is the
//! sum of row i of the kernel. Then W has the positive eigenvector 1/b with the eigenvalue 1.
//!
//! **The function** is a sum of products of even functions, one for each axis. Those are Σⱼ cos(2γθⱼ)K_xⱼ for
//! γ = 0, 1, ..., made orthonormal in that order, so ‖f‖ is the length of the coefficients. H(f) is
//! compressed to some products of the orthonormal vectors cos(αθⱼ), which only lowers singular values. As f is
//! even, products that differ in the parity of some α do not meet, and the matrix splits into blocks M. If
//! (MV)ᵀMV − σ²VᵀV is positive definite, M has a singular value above σ for each column of V.

use std::collections::{BTreeMap, BTreeSet};

use faer::Mat;
use rayon::prelude::*;

use crate::approx::{Budget, eigenvectors};
use crate::kernel::Kernel;
use crate::number::{BINARY64, Ball, Ball64, BallMatrix, Enclosure, Shape};
use crate::problem::{Problem, Quantity};
use crate::rules::fact::{Claim, Rule, Staged, numerical_kernel, require, require_sup_norm};
use crate::rules::orthonormal::{Orthonormal, dot};
use crate::rules::room::require_room;
use crate::rules::{Fact, Refusal, Side};

/// The most roots on an axis.
pub(crate) const MOST_ROOTS: u8 = 72;
/// The most products of either kind.
const MOST_PRODUCTS: usize = 4096;
/// The singular value that is verified is this share of the one that is seen.
const SHARE: f64 = 0.9995;

/// A function whose matrix has more large singular values than there are neurons.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Hankel {
    /// The argument of e1.
    pub neurons: usize,
    /// N for each axis.
    pub roots: Vec<u8>,
    /// The products to which the matrix is compressed, each with its α on every axis.
    pub tests: Vec<Vec<u8>>,
    /// The terms of the function, each with its γ on every axis and its coefficient.
    pub terms: Vec<(Vec<u8>, f64)>,
    /// The working precision.
    pub bits: u32,
}

/// The compressed matrices of the even functions of one axis.
#[derive(Clone)]
pub(crate) struct AxisMatrices {
    roots: usize,
    /// For each γ, entry (α, β) is at α · `roots` + β.
    pub matrices: Vec<Vec<Ball64>>,
}

impl AxisMatrices {
    fn new(scale: &Ball, roots: usize) -> AxisMatrices {
        let (bits, all) = (scale.bits(), 0..roots);
        let angle = Ball::pi(bits) / (2 * roots) as f64;
        let turn: Vec<Ball> = (0..4 * roots).map(|i| (&angle * i as f64).cos()).collect();
        let cosine = |order: usize, j: usize| &turn[order * (2 * j + 1) % turn.len()];
        let wave = |order: usize| all.clone().map(|j| cosine(order, j).clone()).collect();
        let waves: Vec<Vec<Ball>> = all.clone().step_by(2).map(wave).collect();
        let x: Vec<Ball> = all.clone().map(|j| cosine(1, j) * scale / 2.0).collect();
        let gaussian = |gap: Ball| (gap.square() / -2.0).exp();
        let sums_at = |y: &Ball| {
            let values: Vec<Ball> = x.iter().map(|x| gaussian(x - y)).collect();
            waves.iter().map(|wave| dot(wave, &values)).collect::<Vec<Ball>>()
        };
        let at_roots: Vec<Vec<Ball>> = x.par_iter().map(sums_at).collect();
        let basis = Orthonormal::new(waves.len(), |a, b| {
            dot(&waves[a], &at_roots.iter().map(|sums| sums[b].clone()).collect::<Vec<_>>())
        });

        let kernel =
            |i: usize, j: usize| Ball64::from_ball(gaussian((&x[i] - &x[j]).with_bits(64) / 2.0));
        let balance: Vec<Ball64> =
            all.clone().map(|i| all.clone().map(|j| kernel(i, j)).sum::<Ball64>().sqrt()).collect();
        // The matrices are symmetric about both diagonals, so a quarter of the entries is enough.
        let quarter = |i: usize| {
            let entry = |j: usize| {
                let (sums, weight) =
                    (sums_at(&((&x[i] + &x[j]) / 2.0)), kernel(i, j) / balance[i] / balance[j]);
                let values = basis.coordinates(|gamma| sums[gamma].clone());
                values.into_iter().map(|value| Ball64::from_ball(value) * weight).collect()
            };
            (0..=i.min(roots - 1 - i)).map(entry).collect()
        };
        let entries: Vec<Vec<Vec<Ball64>>> = all.clone().into_par_iter().map(quarter).collect();
        let entry = |i: usize, j: usize| match (i.max(j), i.min(j)) {
            (i, j) if i + j < roots => &entries[i][j],
            (i, j) => &entries[roots - 1 - j][roots - 1 - i],
        };

        let test = |index: usize| {
            let (order, j) = (index / roots, index % roots);
            let square = Ball64::from(if order == 0 { 1.0 } else { 2.0 }) / roots as f64;
            Ball64::from_ball(cosine(order, j).clone()) * square.sqrt()
        };
        let tests: Vec<Ball64> = (0..roots * roots).map(test).collect();
        // The tests times the transpose of a matrix. Twice, that compresses it.
        let half = |matrix: &dyn Fn(usize, usize) -> Ball64| {
            let sum = |index: usize| {
                all.clone()
                    .map(|j| tests[index / roots * roots + j] * matrix(index % roots, j))
                    .sum()
            };
            (0..roots * roots).map(sum).collect::<Vec<Ball64>>()
        };
        let compressed = |gamma: usize| {
            let once = half(&|i, j| entry(i, j)[gamma]);
            half(&|i, j| once[i * roots + j])
        };
        AxisMatrices { roots, matrices: (0..waves.len()).into_par_iter().map(compressed).collect() }
    }

    /// The place of entry (α, β).
    pub fn place(&self, alpha: u8, beta: u8) -> usize {
        usize::from(alpha) * self.roots + usize::from(beta)
    }
}

/// The matrices of every axis.
pub(crate) struct Matrices {
    problem: Problem,
    bits: u32,
    axes: Vec<AxisMatrices>,
}

impl Matrices {
    /// Those of each axis, which a search may read but not change.
    pub fn axes(&self) -> &[AxisMatrices] {
        &self.axes
    }

    pub fn new(
        problem: &Problem,
        roots: &[u8],
        bits: u32,
        budget: &Budget,
    ) -> Result<Self, Refusal> {
        require_sup_norm(problem)?;
        let Kernel::Gaussian { length } = problem.kernel().unscaled().1 else {
            return Err(Refusal("a Gaussian kernel"));
        };
        numerical_kernel(problem, bits)?;
        let are_few = roots.iter().all(|count| (1..=MOST_ROOTS).contains(count));
        require(
            are_few && roots.len() == problem.dimension(),
            "roots on each axis, within the limit",
        )?;
        require_room(
            2 * roots.iter().map(|&count| usize::from(count).pow(3)).sum::<usize>(),
            BINARY64,
        )?;
        let scales = problem.scaled_sides(length, bits.max(64));
        let (sides, mut axes) = (problem.domain().sides(), Vec::<AxisMatrices>::new());
        let setting = |axis: usize| (&sides[axis], length.along(axis), roots[axis]);
        for axis in 0..roots.len() {
            require(!budget.is_over(), "more time")?;
            axes.push(match (0..axis).find(|&earlier| setting(earlier) == setting(axis)) {
                Some(earlier) => axes[earlier].clone(),
                None => AxisMatrices::new(&scales[axis], roots[axis].into()),
            });
        }
        Ok(Matrices { problem: problem.clone(), bits, axes })
    }

    /// One block of the compressed matrix of a function.
    fn block(&self, tests: &[&[u8]], terms: &[(Vec<u8>, f64)]) -> Vec<Vec<Ball64>> {
        let entry = |a: &[u8], b: &[u8]| {
            let places: Vec<usize> = (0..a.len()).map(|i| self.axes[i].place(a[i], b[i])).collect();
            let term = |(orders, coefficient): &(Vec<u8>, f64)| {
                let factor = |i: usize| self.axes[i].matrices[usize::from(orders[i])][places[i]];
                (0..a.len()).fold(Ball64::from(*coefficient), |product, i| product * factor(i))
            };
            terms.iter().map(term).sum()
        };
        let row = |i: usize| tests[..=i].iter().map(|other| entry(tests[i], other)).collect();
        (0..tests.len()).into_par_iter().map(row).collect()
    }
}

/// The tests, grouped by their parities.
pub(crate) fn parity_blocks(tests: &[Vec<u8>]) -> Vec<Vec<&[u8]>> {
    let mut blocks: BTreeMap<Vec<u8>, Vec<&[u8]>> = BTreeMap::new();
    for test in tests {
        blocks.entry(test.iter().map(|order| order % 2).collect()).or_default().push(test);
    }
    blocks.into_values().collect()
}

/// A number that at least `count` singular values of some symmetric blocks exceed, given their lower triangles.
fn singular_value(triangles: &[Vec<Vec<Ball64>>], count: usize, budget: &Budget) -> Option<Ball> {
    let sizes = triangles.iter().flatten().flatten().map(|entry| entry.abs().upper());
    let unit = Some(sizes.fold(0.0, f64::max)).filter(|unit| unit.is_normal())?;
    let propose = |rows: &Vec<Vec<Ball64>>| {
        let block =
            BallMatrix::from_fn(rows.len(), rows.len(), |i, j| rows[i.max(j)][i.min(j)] / unit);
        let vectors = eigenvectors(block.estimate(), budget)?;
        let values = vectors.times(block.estimate(), Shape::Full).row_dots(&vectors).into_double();
        let sizes: Vec<f64> = values.col(0).iter().map(|value| value.abs()).collect();
        Some((block, vectors.into_double(), sizes))
    };
    let blocks: Vec<_> = triangles.par_iter().map(propose).collect::<Option<_>>()?;
    let mut sizes: Vec<f64> = blocks.iter().flat_map(|block| block.2.clone()).collect();
    sizes.sort_by(|a, b| b.total_cmp(a));
    let least = *sizes.get(count - 1)?;
    let level = Ball::new(least * SHARE, 64);
    let verified = |(block, vectors, sizes): &(BallMatrix, Mat<f64>, Vec<f64>)| {
        let chosen: Vec<usize> = (0..sizes.len()).filter(|&i| sizes[i] >= least).collect();
        if chosen.is_empty() {
            return 0;
        }
        let scaled = |i: usize, j: usize| vectors[(chosen[i], j)] / sizes[chosen[i]];
        let rows =
            BallMatrix::from_numbers(Mat::from_fn(chosen.len(), sizes.len(), scaled), BINARY64);
        let gram = |rows: BallMatrix| rows.times(&rows.transpose());
        let excess = gram(rows.times(block)).minus(&gram(rows.scaled(&level)));
        if excess.is_positive_semidefinite() { chosen.len() } else { 0 }
    };
    (blocks.iter().map(verified).sum::<usize>() >= count).then(|| level * unit)
}

impl Staged<Matrices> for Hankel {
    fn conclude_from(
        &self,
        problem: &Problem,
        matrices: &Matrices,
        budget: &Budget,
    ) -> Result<Claim, Refusal> {
        let roots = || matrices.axes.iter().map(|axis| axis.roots);
        let is_own = matrices.problem == *problem && matrices.bits == self.bits;
        require(
            is_own && roots().eq(self.roots.iter().map(|&n| usize::from(n))),
            "the matrices of its own grid",
        )?;
        let are_sound = |products: Vec<&Vec<u8>>, step: usize| {
            let fits = |orders: &&Vec<u8>| {
                orders.len() == self.roots.len()
                    && orders
                        .iter()
                        .zip(roots())
                        .all(|(&order, roots)| step * usize::from(order) < roots)
            };
            products.len() <= MOST_PRODUCTS
                && products.iter().all(fits)
                && products.iter().collect::<BTreeSet<_>>().len() == products.len()
        };
        require(are_sound(self.tests.iter().collect(), 1), "distinct tests within the grid")?;
        require(
            are_sound(self.terms.iter().map(|term| &term.0).collect(), 2),
            "distinct terms within the grid",
        )?;
        require(self.neurons < self.tests.len(), "more tests than neurons")?;
        let block =
            |tests: &Vec<&[u8]>| (!budget.is_over()).then(|| matrices.block(tests, &self.terms));
        let blocks: Option<Vec<_>> = parity_blocks(&self.tests).iter().map(block).collect();
        let value = blocks.and_then(|blocks| singular_value(&blocks, self.neurons + 1, budget));
        let value = value.ok_or(Refusal("verified singular values"))?;
        let coefficients: Vec<Ball> = self.terms.iter().map(|term| Ball::new(term.1, 64)).collect();
        let value = value / dot(&coefficients, &coefficients).sqrt()
            * numerical_kernel(problem, BINARY64)?.1;
        Claim::from_ball(Quantity::e1(self.neurons as u64), Side::Lower, &value)
    }
}

impl Rule for Hankel {
    fn conclude(&self, problem: &Problem, _: &[Fact], budget: &Budget) -> Result<Claim, Refusal> {
        self.conclude_from(
            problem,
            &Matrices::new(problem, &self.roots, self.bits, budget)?,
            budget,
        )
    }

    fn reason(&self, _: &[Fact]) -> String {
        "the rank of a network on midpoints".to_owned()
    }
}
