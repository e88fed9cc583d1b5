//! Bounds σf on a whole cell in many dimensions, with the [expansion](crate::rules::scattered) of K_x.
//!
//! **The ellipsoid.** The kernel is below a sum of products K and a rest of variance v. So f = f₁ + f₂ with
//! ‖f₁‖² + ‖f₂‖² ≤ a² and |f₂| ≤ √v‖f₂‖. Count f₂ at the k samples as noise, and let ‖η‖₂ ≤ δ. For γ > 0 and
//! r ≥ γ + kv, the whole noise η′ has ‖f₁‖² + ‖η′‖²/r ≤ a² + δ²/γ. For any weights c, put
//!
//! ```text
//! S = (a² + δ²/γ − 2cᵀy + cᵀ(M + rI)c)^½ + ‖y − (M + rI)c‖/√r.
//! ```
//!
//! Then each p of the space has |⟨f₁ − q_c, p⟩| ≤ S E, where E² is the least ‖p − Σ uⱼK_xⱼ‖² + r‖u‖². The proof
//! is that of the [quick band](crate::rules::data::quick_band).
//!
//! **A cell.** Write K_x = Σ φ_α(x)ψ_α + R_x with φ₀ = 1, so that E² ≤ φᵀCφ for p = Σ φ_αψ_α. Let the rest of C,
//! without its first row and column, be at most diag(D). For any t > 0, since SE ≤ t/2 + S²E²/2t,
//!
//! ```text
//! σf ≤ σ Σ ⟨q_c, ψ_α⟩φ_α + t/2 + (C₀₀ + 2 Σ C₀_α φ_α + Σ D_α) S²/2t + a(‖R_x‖² + v)^½.
//! ```
//!
//! That is a [polynomial](super::polynomial). It keeps the slope of E, which at a peak cancels that of q_c.

use std::sync::Arc;

use faer::Mat;
use rayon::prelude::*;

use super::dense::{evidence, noise_length};
use super::many::thinned;
use super::polynomial::Polynomial;
use crate::approx::{Budget, diagonal_above, solve_with};
use crate::kernel::Points;
use crate::number::{BINARY64, Ball, Ball64, BallMatrix, Enclosure, Matrix};
use crate::problem::{Figure, Noise, Norm};
use crate::rules::cover::Partition;
use crate::rules::fact::require;
use crate::rules::scattered::{Cell, Expansion, MOST_CELLS, Memo, Prover, trace_above};
use crate::rules::{Refusal, ScatteredCover};

/// The most solves for c, each of which corrects the last.
const SOLVES: usize = 5;
/// The most values of t that are tried, each this share of the last.
const TRIALS: (usize, f64) = (12, 0.75);

/// The functions that a figure's prior and samples allow.
pub(crate) struct Ellipsoid {
    pub(crate) figure: Figure,
    /// γ, and the variance that may be left out of the sum.
    pub(super) settings: [f64; 2],
    pub(super) prover: Prover,
    pub(super) points: Points,
    /// c, as a column.
    pub(super) weights: BallMatrix,
    /// S.
    pub(super) spread: Ball64,
    radius: Ball64,
    pub(super) mean: Ball64,
    /// By the cell, its depth, and whether σ is 1.
    proved: Memo<(Cell, u8, bool), f64>,
}

/// What is proved of one cell, with what a search can learn from it.
pub(crate) struct CellBound {
    /// Bounds σf.
    pub upper: f64,
    pub expansion: Arc<Expansion>,
    /// About what the bound loses on each tuple.
    pub losses: Vec<f64>,
}

impl Ellipsoid {
    pub fn new(
        figure: &Figure,
        ridge: f64,
        negligible: f64,
        budget: &Budget,
    ) -> Result<Ellipsoid, Refusal> {
        require(figure.check().is_ok() && ridge > 0.0, "a radius, and readings in the domain")?;
        require(figure.problem.is_plain(), "a problem with no trend and no categories")?;
        let (whole, figure) = (figure.clone(), &thinned(figure)?);
        let exact = figure.problem.clone().with_norm(Norm::Sup).with_noise(Noise::Exact);
        let exact = exact.map_err(|_| Refusal("exact samples"))?;
        let (design, partition) = (figure.readings.points.clone(), Partition::default());
        let (mirrors, depths) = Default::default();
        let cover = ScatteredCover { design, mirrors, negligible, ridge, partition, depths };
        let prover = Prover::new(&exact, &cover, budget)?;
        let evidence = evidence(figure, BINARY64)?;
        let (points, count) = (evidence.points.clone(), evidence.count());
        let values =
            BallMatrix::from_balls(count, 1, BINARY64, |i, _| evidence.values[0][i].clone());
        let allowed = evidence.radius().square() + noise_length(figure)?.square() / ridge;

        let mut weights = BallMatrix::from_numbers(Mat::zeros(count, 1), BINARY64);
        let (mut residual, mut drift) = (values.clone(), Ball::unknown(64));
        for _ in 0..SOLVES {
            let mut next = solve_with(prover.factor().factor(), &residual.estimate().transpose());
            next.add_multiple(1.0, &weights.estimate().transpose());
            weights = BallMatrix::exact(next.transpose());
            let own = values.clone().minus(&weights.scaled(prover.ridge()));
            residual = prover.terms().listed.iter().fold(own, |rest, term| {
                rest.plus_multiple(
                    -term.weight,
                    &term.product.enclose_sums(&points, &points, &weights),
                )
            });
            drift = residual.frobenius().upper_end() / prover.ridge().sqrt();
            if (drift.square() * 1e6).is_below(&evidence.radius().square()) {
                break;
            }
        }
        let explained = weights.transpose().times(&values.plus(&residual)).get(0, 0);
        Ok(Ellipsoid {
            figure: whole,
            settings: [ridge, negligible],
            spread: Ball64::from_ball(
                ((allowed - explained).positive_part().sqrt() + drift).upper_end(),
            ),
            radius: Ball64::from_ball(evidence.radius()),
            mean: Ball64::from_ball(figure.problem.mean().enclose(64)),
            proved: Memo::default(),
            prover,
            points,
            weights,
        })
    }

    /// The design, which knows the expansions.
    pub fn prover(&self) -> &Prover {
        &self.prover
    }

    /// Bounds what f₂ and a functional of this squared norm add.
    pub(super) fn rest(&self, square: Ball64) -> Ball64 {
        let narrow = Ball64::from_ball(self.prover.terms().narrow.clone());
        self.radius * (square + narrow).positive_part().sqrt()
    }

    /// Bounds σf on a cell, unless the depth gives too many tuples.
    pub fn bound(&self, sign: f64, cell: &Cell, depth: u8) -> Option<CellBound> {
        let (expansion, rows) = self.prover.expanded(cell, depth)?;
        let (tuples, matrix) = (&expansion.tuples.kept, self.prover.conditioned(&expansion, &rows));
        assert!(tuples[0].iter().all(|&degree| degree == 0));
        let (diagonal, trace) = rest_of(&matrix)?;
        let means: Vec<Ball64> = rows.times(&self.weights).column(0);
        let mut squares: Vec<Ball64> = matrix.column(0).into_iter().map(|own| own * 2.0).collect();
        squares[0] = squares[0] / 2.0 + trace;
        let price = |t: f64| self.spread.square() / t / 2.0;
        let polynomial = |t: f64| {
            let terms =
                means.iter().zip(&squares).map(|(&own, &square)| own * sign + square * price(t));
            Polynomial::new(tuples, terms, Ball64::from(t) / 2.0)
        };

        let largest: f64 = squares.iter().map(|square| square.abs().upper()).sum();
        let mut t = (self.spread.upper() * largest.sqrt()).max(1e-14 * self.radius.upper());
        let mut best = polynomial(t);
        for _ in 0..TRIALS.0 {
            let next = polynomial(t * TRIALS.1);
            if next.estimate() >= best.estimate() {
                break;
            }
            (t, best) = (t * TRIALS.1, next);
        }
        let upper =
            (self.mean * sign + best.ceiling() + self.rest(expansion.remainder.square())).upper();
        self.proved.get((cell.clone(), depth, sign > 0.0), || (upper, tuples[0].len()));
        // The tangent for the root loses about what E² varies.
        let loss = |(i, own): (usize, &f64)| match i {
            0 => 0.0,
            _ => own + price(t).upper() * (diagonal[i - 1] + 0.2 * squares[i].abs().upper()),
        };
        let losses = best.losses().iter().enumerate().map(loss).collect();
        Some(CellBound { upper, losses, expansion })
    }

    /// Bounds σf on the domain.
    pub(super) fn over_cells(
        &self,
        sign: f64,
        partition: &Partition,
        depths: &[u8],
        budget: &Budget,
    ) -> Result<f64, Refusal> {
        require(partition.0.len() < 2 * MOST_CELLS, "a number of cells within the limit")?;
        let cells = self.prover.region().parts(partition);
        let cells = cells.ok_or(Refusal("cells that cover the domain"))?;
        require(cells.len() == depths.len(), "a depth for each cell")?;
        let upper = |(cell, &depth): (&Cell, &u8)| {
            if self.prover.misses(cell) {
                return Some(f64::MIN);
            }
            let known = self.proved.held(&(cell.clone(), depth, sign > 0.0)).map(|upper| *upper);
            known.or_else(|| {
                (!budget.is_over()).then(|| Some(self.bound(sign, cell, depth)?.upper))?
            })
        };
        let uppers = cells.par_iter().zip(depths).map(upper);
        let largest = uppers.try_reduce(|| f64::NEG_INFINITY, |a, b| Some(a.max(b)));
        largest.ok_or(Refusal("a verified matrix inequality on each cell"))
    }
}

/// About D, and a bound on its sum.
fn rest_of(matrix: &BallMatrix) -> Option<(Vec<f64>, Ball64)> {
    let others: Vec<usize> = (1..matrix.rows()).collect();
    if others.is_empty() {
        return Some((Vec::new(), 0.0.into()));
    }
    let rest = matrix.select(&others, &others);
    let Matrix::Double(estimate) = rest.estimate() else { return None };
    let diagonal = diagonal_above(estimate.as_ref());
    let trace = trace_above(&rest, &diagonal)?;
    Some((diagonal, trace))
}
