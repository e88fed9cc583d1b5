//! Finds nested points on one axis.

use std::f64::consts::PI;

use rug::Float;

use super::is_analytic;
use crate::approx::{Budget, Pivoted};
use crate::number::{BINARY64, Ball};
use crate::rules::cover::FixedWeights;
use crate::rules::product::{
    AxisFactor, Levels, MOST_HALVINGS, MOST_MEASURED, MOST_NESTED, graded_cells,
};
use crate::rules::{MOST_BITS, NestedPoints};

/// The gaps of the grid from which a kernel of finite smoothness takes its points, if they are many.
const GAPS: usize = 32;

/// P-greedy with the weight exp(−`pull` (2x − 1)²), and the bits that its last pivot is below 1.
fn greedy(
    factor: &AxisFactor,
    candidates: &[f64],
    count: usize,
    pull: f64,
    bits: u32,
) -> Option<(Vec<f64>, u32)> {
    let kernel = factor.kernel(bits)?;
    let balls: Vec<[Ball; 1]> = candidates.iter().map(|&x| [Ball::new(x, bits)]).collect();
    let weights: Vec<f64> =
        candidates.iter().map(|x| (-pull * (2.0 * x - 1.0).powi(2)).exp()).collect();
    let entry =
        |i: usize, j: usize| kernel.value(&balls[i], &balls[j]).middle() * weights[i] * weights[j];
    let (all, mut depth) = (0..candidates.len(), 0);
    let factorised = Pivoted::new(
        all.clone().map(|i| entry(i, i)).collect(),
        |j| all.clone().map(|i| entry(i, j)).collect(),
        |rank, pivot: &Float| {
            let own = pivot.get_exp().map_or(bits, |exponent| exponent.min(0).unsigned_abs());
            let proceeds = rank < count && own + 24 < bits;
            depth = if proceeds { own } else { depth };
            proceeds
        },
    );
    Some((factorised.pivots.iter().map(|&i| candidates[i]).collect(), depth))
}

/// Adds points, each where the product of the distances to the others is largest (Leja).
fn extend_by_distances(points: &mut Vec<f64>, count: usize) {
    let (gaps, scale) = (8 * count, f64::from(1 << 30));
    let place =
        |i: usize| ((1.0 - (PI * i as f64 / gaps as f64).cos()) / 2.0 * scale).round() / scale;
    let mut candidates: Vec<(f64, f64)> = (0..=gaps).map(|i| (place(i), 1.0)).collect();
    for index in 0..count {
        if index == points.len() {
            points.extend(candidates.iter().max_by(|a, b| a.1.total_cmp(&b.1)).map(|best| best.0));
        }
        candidates.iter_mut().for_each(|(x, size)| *size *= 4.0 * (*x - points[index]).abs());
    }
}

/// The levels of about `count` points, or of all that the rule allows if that is fewer. A larger `pull`
/// keeps the first points nearer the middle. One of many distinct axes gets less work.
pub fn nested_levels(
    factor: &AxisFactor,
    count: usize,
    pull: f64,
    is_one_of_many: bool,
    budget: &Budget,
) -> Option<Levels> {
    let plain = factor.kernel(BINARY64)?;
    let (is_smooth, scale) = (is_analytic(&*plain), factor.gaussian_scale());
    let has_sharp_formula = scale.as_ref().is_some_and(|scale| scale.to_f64() < 3.0);
    let most = match is_smooth {
        true if !has_sharp_formula => MOST_MEASURED,
        false if is_one_of_many => GAPS / 4,
        _ => GAPS,
    };
    let wanted = count.min(most);
    let candidates: Vec<f64> = match is_smooth {
        true => graded_cells(wanted / 2).iter().map(|cell| cell.side(0).0).chain([1.0]).collect(),
        false => (0..=GAPS).map(|i| i as f64 / GAPS as f64).collect(),
    };
    let mut bits = 96 + 8 * wanted as u32;
    let (mut listed, depth) = loop {
        let (points, depth) = greedy(factor, &candidates, wanted, pull, bits)?;
        // Only a kernel of finite smoothness has candidates that add nothing.
        let is_full = points.len() + if is_smooth { 0 } else { 2 } >= wanted.max(3);
        if is_full || 4 * bits > MOST_BITS || budget.is_over() {
            break (points, depth);
        }
        bits *= 2;
    };
    let measured = listed.len();
    if count > wanted && scale.is_some() {
        extend_by_distances(&mut listed, count.min(MOST_NESTED));
    }
    let halvings = if count >= most && scale.is_none() { MOST_HALVINGS } else { 0 };
    let bits = match FixedWeights::suits(&*plain) && depth < 30 {
        true => BINARY64,
        false => (depth + depth / measured.max(1) as u32 + 4 * measured as u32 + 32).max(BINARY64),
    };
    Levels::new(factor, NestedPoints { listed, measured, halvings, bits }, budget)
}
