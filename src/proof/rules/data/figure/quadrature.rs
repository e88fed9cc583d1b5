//! A sum F = Σ wᵢK_zᵢ over a grid that stands for the integral of K_x over a box.
//!
//! **Statement.** Cut an axis into panels of width h, and on each integrate the polynomial through p roots of
//! Chebyshev's polynomial (Fejér's rule). That is off by at most 2(h/4)ᵖ‖∂ᵖK‖/p!. One node is also off by
//! at most the kernel's chord for h. On a grid, the errors of the axes add. Categories are summed exactly.
//!
//! **Proof.** The first bound is Cauchy's remainder. For the second, pair the points on either side of the
//! node. Replace the integral by the sum on one axis at a time: Fejér's weights are positive, and sum to 1.

use super::local::Span;
use crate::kernel::{Points, UnitKernel, least};
use crate::number::{Ball, BallMatrix, Matrix};
use crate::rules::Refusal;
use crate::rules::fact::require;

/// The most nodes of a panel.
const MOST_ORDER: usize = 32;
/// The most nodes of a grid.
const MOST_NODES: usize = 1 << 15;

/// The nodes of a panel that give the least error with at most `nodes` on a side, and that error.
fn best_order(kernel: &dyn UnitKernel, axis: usize, side: &Ball, nodes: usize) -> (usize, Ball) {
    let width = |order: usize| side / (nodes / order) as f64;
    let cauchy = |order: usize| {
        (width(order) / 4.0).powi(order as i64) * 2.0 / Ball::new(order + 1, 64).gamma()
            * kernel.derivative(axis, order as u32)
    };
    let first = least([kernel.chord(axis, &width(1)), kernel.increment(axis, &(width(1) / 2.0))]);
    let others = (2..=nodes.min(MOST_ORDER)).map(|order| (order, cauchy(order)));
    let others = others.take_while(|(_, error)| error.is_known());
    others.fold((1, first), |best, next| if next.1.is_below(&best.1) { next } else { best })
}

/// Bounds the error that at most so many nodes leave on one axis.
pub(crate) fn quadrature_error(kernel: &dyn UnitKernel, axis: usize, nodes: usize) -> Ball {
    best_order(kernel, axis, &Ball::new(1, kernel.amplitude().bits()), nodes).1
}

/// Encloses the nodes on [0, 1], each with its weight.
fn fejer(order: usize, panels: usize, bits: u32) -> Vec<(Ball, Ball)> {
    let node = |k: usize| {
        let angle = Ball::pi(bits) * (2 * k + 1) as f64 / (2 * order) as f64;
        let term = |j: usize| (&angle * (2 * j) as f64).cos() * 2.0 / (4 * j * j - 1) as f64;
        let weight = (1..=order / 2).fold(Ball::new(1, bits), |sum, j| sum - term(j));
        ((angle.cos() + 1.0) / 2.0, weight / (order * panels) as f64)
    };
    let first: Vec<_> = (0..order).map(node).collect();
    let panel = |panel: usize| {
        first.iter().map(move |(z, weight)| ((z + panel as f64) / panels as f64, weight.clone()))
    };
    (0..panels).flat_map(panel).collect()
}

/// F, with exact weights.
pub(super) struct Quadrature {
    nodes: Points,
    weights: BallMatrix,
    /// Bounds ‖∫K_x dx − F‖.
    pub error: Ball,
}

impl Quadrature {
    /// The grid with at most so many nodes on each side. If it `is_short`, its weights sum to at most 1.
    pub fn new(
        kernel: &dyn UnitKernel,
        spans: &[Span],
        counts: &[usize],
        is_short: bool,
    ) -> Result<Quadrature, Refusal> {
        let total = counts.iter().try_fold(1, |total: usize, &count| total.checked_mul(count));
        let is_within = total.is_some_and(|total| (1..=MOST_NODES).contains(&total));
        require(is_within && counts.len() == kernel.dimension(), "nodes within the limit")?;
        let bits = kernel.amplitude().bits();
        let (mut grid, mut error) = (vec![(Vec::new(), Ball::new(1, bits))], Ball::new(0, bits));
        for (axis, (span, &count)) in spans.iter().zip(counts).enumerate() {
            let line: Vec<(Ball, Ball)> = match span {
                Span::Categories(all, _) => {
                    let share = Ball::new(all.len(), bits).recip();
                    all.iter().map(|&x| (Ball::new(x, bits), share.clone())).collect()
                }
                &Span::Numbers([start, end]) => {
                    let side = Ball::new(end, bits) - start;
                    let (order, own) = best_order(kernel, axis, &side, count);
                    error = error + own;
                    let line = fejer(order, count / order, bits).into_iter();
                    line.map(|(z, share)| (z * &side + start, share)).collect()
                }
            };
            for (point, weight) in &std::mem::take(&mut grid) {
                let longer = |(z, share): &(Ball, Ball)| {
                    (point.iter().chain([z]).cloned().collect::<Vec<Ball>>(), weight * share)
                };
                grid.extend(line.iter().map(longer));
            }
        }
        let (nodes, shares): (Vec<_>, Vec<_>) = grid.into_iter().unzip();
        let scale =
            1.0 - Ball::new(u8::from(is_short), bits).times_power_of_two(4 - kernel.bits() as i32);
        let weights =
            Matrix::from_fn(shares.len(), 1, kernel.bits(), |i, _| (&shares[i] * &scale).middle());
        let rounding =
            |(i, share): (usize, &Ball)| (share - Ball::new(&weights.get(i, 0), bits)).abs();
        let error = shares.iter().enumerate().map(rounding).fold(error, |sum, lost| sum + lost);
        let nodes = Points::enclosed(counts.len(), nodes);
        Ok(Quadrature { nodes, weights: BallMatrix::exact(weights), error })
    }

    /// Encloses ‖F‖², and as a row F's values at some points.
    pub fn products(&self, kernel: &dyn UnitKernel, points: &Points) -> (BallMatrix, BallMatrix) {
        let at = |points| kernel.enclose_sums(points, &self.nodes, &self.weights).transpose();
        (at(&self.nodes).times(&self.weights), at(points))
    }
}
