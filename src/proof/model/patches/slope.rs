//! The slopes and the largest value of a blend, over the domain.
//!
//! **Statement.** In the box of patch h, let Δₚ bound |qₚ − q_h| where patch p has a share, and let Δ be the
//! largest of those. Then |∂g| ≤ max |∂qₚ| + Σ |∂Wₚ|(Δₚ + Δ), where Wₚ is the weight of p. And g ≤ max qₚ.
//!
//! **Proof.** ∂g = Σ wₚ∂qₚ + Σ ∂Wₚ (qₚ − g)/ΣW, with ΣW ≥ 1 and W_h constant. [Grids](crate::rules::data)
//! bound each Δₚ, and |∂qₚ| ≤ ‖qₚ‖ ‖∂K_x‖, plus the slope of any trend.

use rayon::prelude::*;

use super::Blend;
use super::pieces::Pieces;
use crate::approx::{Budget, Ends};
use crate::number::Ball64;
use crate::rules::data::{Grids, Piece, Prior};

/// A difference of this share of the norms adds little to a slope.
const SMALL: f64 = 1e-4;

/// Where blending adds more than the first multiple of the patches' own slope, grids take the second multiple of
/// their nodes. In more axes that gains little.
const FINER: [(f64, usize); 2] = [(2.0, 5), (10.0, 25)];
const MOST_FINER_AXES: usize = 3;

fn common(a: &[Ends], b: &[Ends]) -> Vec<Ends> {
    a.iter().zip(b).map(|(a, b)| [a[0].max(b[0]), a[1].min(b[1])]).collect()
}

impl Blend<'_> {
    /// Bounds the derivative along each axis of the cube.
    pub fn steepest(&self, prior: &Prior, pieces: &Pieces, budget: &Budget) -> Vec<Ball64> {
        let (tiling, grids) = (&self.patches.tiling, Grids::new(prior));
        let axes = || 0..prior.problem.dimension();
        if !axes().any(|axis| grids.derivative(axis).is_known()) {
            return axes().map(|_| Ball64::UNKNOWN).collect();
        }
        let pieces: Vec<Piece> =
            (0..tiling.count()).into_par_iter().map(|patch| pieces.of(patch)).collect();
        // For each axis, the steepest of the patches, and what blending adds.
        let parts = |home: usize, multiple: usize| {
            let (sides, mut others) = (tiling.sides(home), Vec::new());
            tiling.for_each_meeting(&|axis| sides[axis], &mut |patch| others.push(patch));
            let nodes = self.patches.range(home).len() / others.len();
            let gap = |&patch: &usize| {
                let (own, other) = (&pieces[home], &pieces[patch]);
                let norm = own.norm + other.norm;
                let plain = if prior.polynomials.is_some() { f64::INFINITY } else { norm.upper() };
                let grid = (patch != home && !budget.is_over()).then(|| {
                    grids.over(
                        &common(sides, tiling.support(patch)),
                        multiple * nodes.max(16),
                        SMALL,
                    )
                });
                let Some(grid) = grid.filter(|grid| (grid.loss * norm).upper() < plain) else {
                    return if patch == home { 0.0 } else { plain };
                };
                let pairs = own
                    .values(grid.points.as_ref())
                    .into_iter()
                    .zip(other.values(grid.points.as_ref()));
                grid.bound(pairs.map(|(a, b)| (a - b).abs().upper()).fold(0.0, f64::max), norm)
                    .min(plain)
            };
            let gaps: Vec<f64> = others.iter().map(gap).collect();
            let widest = gaps.iter().copied().fold(0.0, f64::max);
            let along = |axis: usize| {
                let slope = |&p: &usize| {
                    (pieces[p].norm * grids.derivative(axis) + pieces[p].trend_slope(axis)).upper()
                };
                let falls = |(patch, _): &(&usize, &f64)| {
                    let [start, end] = tiling.sides(**patch)[axis];
                    sides[axis][0] < start || end < sides[axis][1]
                };
                let term = |(&patch, &gap): (&usize, &f64)| {
                    tiling.steepness(patch, axis) * (Ball64::from(gap) + widest)
                };
                let blending: Ball64 = others.iter().zip(&gaps).filter(falls).map(term).sum();
                (others.iter().map(slope).fold(0.0, f64::max), blending)
            };
            axes().map(along).collect::<Vec<_>>()
        };
        let in_box = |home: usize| {
            let mut best = parts(home, 1);
            for (excess, multiple) in FINER.into_iter().filter(|_| axes().len() <= MOST_FINER_AXES)
            {
                if best.iter().any(|(own, blending)| blending.upper() > excess * own) {
                    for (best, (_, blending)) in best.iter_mut().zip(parts(home, multiple)) {
                        best.1 = if blending.upper() < best.1.upper() { blending } else { best.1 };
                    }
                }
            }
            best.into_iter().map(|(own, blending)| (blending + own).upper()).collect::<Vec<f64>>()
        };
        let larger =
            |a: Vec<f64>, b: Vec<f64>| a.into_iter().zip(b).map(|(a, b)| a.max(b)).collect();
        let all = (0..tiling.count()).into_par_iter().map(in_box).reduce_with(larger);
        all.into_iter().flatten().map(Ball64::from).collect()
    }

    /// Its upper end is at least mean + g, as that is computed, anywhere in the cube.
    pub fn ceiling(&self, prior: &Prior, pieces: &Pieces) -> Ball64 {
        let (tiling, grids) = (&self.patches.tiling, Grids::new(prior));
        let cube = vec![[0.0, 1.0]; prior.problem.dimension()];
        let on = |patch: usize| {
            let piece = pieces.of(patch);
            let grid = grids.over(
                &common(&cube, tiling.support(patch)),
                self.patches.range(patch).len().max(64),
                0.01,
            );
            let values = piece.values(grid.points.as_ref());
            // No grid's loss changes when a constant is taken away.
            let level = values.iter().map(|value| value.lower() / values.len() as f64).sum::<f64>();
            let largest =
                values.iter().map(|&value| (value - level).abs().upper()).fold(0.0, f64::max);
            let plain =
                if prior.polynomials.is_some() { f64::INFINITY } else { piece.norm.upper() };
            let upper = (Ball64::from(level) + grid.bound(largest, piece.norm)).upper().min(plain);
            (piece.evaluation_error(2 * tiling.count()) + upper).upper()
        };
        prior.mean + (0..tiling.count()).into_par_iter().map(on).reduce(|| f64::MIN, f64::max)
    }
}
