//! Finds a measure whose eigenvalue tail is large.
//!
//! The tail is concave in the weights, and its slope at a node is what the leading eigenvectors leave
//! unexplained there. So weight moves toward the nodes where that is largest.

use faer::Mat;

use super::Budget;
use super::design::knob;
use super::grid::{line, product_grid};
use super::survey::Survey;
use crate::approx::Leading;
use crate::rules::Nodes;

/// A grid of about `total` nodes, of which only one is listed for each set of mirror images.
pub fn nodes(survey: &Survey, total: f64, level: Option<i32>) -> Nodes {
    let mirrored: Vec<usize> =
        (0..survey.kernel.dimension()).filter(|&axis| survey.kernel.is_mirrored(axis)).collect();
    let on_axis = |(axis, count): (usize, usize)| {
        let (count, listed) = if mirrored.contains(&axis) {
            (count.next_multiple_of(2), count.div_ceil(2))
        } else {
            (count, count)
        };
        // Multiples of 2⁻⁴⁰ have exact mirror images.
        line(count, 0.0, knob("NCROWD", 0.5))[..listed]
            .iter()
            .map(|z| (z * 2f64.powi(40)).round() / 2f64.powi(40))
            .collect()
    };
    let lines: Vec<Vec<f64>> =
        survey.resolution.shares(total).into_iter().enumerate().map(on_axis).collect();
    Nodes { points: product_grid(&lines), mirrored, level }
}

/// For each value, how far it counts among the `count` largest. Near a tie the tail has a crease, and
/// sharing the count between the tied values keeps the search from zigzagging across it.
fn occupancy(values: &[f64], count: usize, sharpness: i32) -> impl Fn(f64) -> f64 + use<> {
    let share = move |value: f64, level: f64| {
        if value > 0.0 { 1.0 / (1.0 + (level / value).powi(sharpness)) } else { 0.0 }
    };
    let (mut low, mut high) = (1e-18, values.first().map_or(1.0, |largest| largest * 1e3));
    for _ in 0..24 {
        let level = f64::sqrt(low * high);
        let total: f64 = values.iter().map(|&value| share(value, level)).sum();
        *(if total > count as f64 { &mut low } else { &mut high }) = level;
    }
    move |value| share(value, high)
}

/// The roots of good weights for these blocks, and an estimate of the mean tail that they give.
pub fn optimised_roots(
    blocks: &[Mat<f64>],
    count: usize,
    rounds: usize,
    budget: &Budget,
) -> (Vec<f64>, f64) {
    let size = blocks[0].nrows();
    let diagonal: Vec<f64> =
        (0..size).map(|i| blocks.iter().map(|block| block[(i, i)]).sum()).collect();
    let (mut logs, mut velocity) = (vec![0.0; size], vec![0.0; size]);
    let mut leading = Leading::new(blocks, count);
    let mut best = (vec![1.0; size], f64::NEG_INFINITY);
    let (mut rate, mut last) = (knob("RATE", 1.0), f64::NEG_INFINITY);
    leading.step(&best.0);
    leading.step(&best.0);
    for round in (0..rounds).take_while(|_| !budget.is_over()) {
        let highest = logs.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        logs.iter_mut().for_each(|log| *log = (*log - highest).max(-14.0));
        let roots: Vec<f64> = logs.iter().map(|log| (log / 2.0).exp()).collect();
        leading.step(&roots);
        let values = leading.values();
        let mean = |of: &[f64]| of.iter().zip(&roots).map(|(x, root)| x * root * root).sum::<f64>();
        let mass = mean(&vec![1.0; size]);
        let tail = (mean(&diagonal) - values.iter().take(count).sum::<f64>())
            / (mass * blocks.len() as f64);
        if knob("V", 0.0) > 1.0 {
            eprintln!("  round {round} {:.6}", tail.sqrt());
        }
        let occupancy = occupancy(&values, count, knob("BETA", 12.0) as i32);
        let mut residuals = diagonal.clone();
        for pairs in leading.pairs() {
            for (j, &value) in pairs.values.iter().enumerate().filter(|(_, value)| **value > 0.0) {
                let factor = occupancy(value) / value;
                residuals
                    .iter_mut()
                    .zip(pairs.images.col_as_slice(j))
                    .for_each(|(rest, x)| *rest -= factor * x * x);
            }
        }
        if tail < std::mem::replace(&mut last, tail) {
            velocity.fill(0.0);
            rate *= 0.7;
        }
        let typical = (mean(&residuals) / mass).max(f64::MIN_POSITIVE);
        for ((log, velocity), residual) in logs.iter_mut().zip(&mut velocity).zip(residuals) {
            *velocity =
                knob("MOM", 0.7) * *velocity + rate * (residual / typical).max(0.05).min(20.0).ln();
            *log += *velocity;
        }
        if tail > best.1 {
            best = (roots, tail);
        }
    }
    best
}
