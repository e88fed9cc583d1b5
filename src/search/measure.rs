//! Finds a measure whose eigenvalue tail is large.
//!
//! The tail is concave in the weights, and its slope at a node is what the leading eigenvectors leave
//! unexplained there. So weight moves toward the nodes where that is largest.

use faer::Mat;

use super::Budget;
use super::survey::{Survey, wide_cost};
use crate::approx::Leading;
use crate::rules::Nodes;

/// Nodes for `count` functionals, of which only one is listed for each set of mirror images. There are
/// none if the budget allows too few.
pub fn nodes(survey: &Survey, count: usize, level: Option<i32>, budget: &Budget) -> Option<Nodes> {
    let axes = survey.kernel.dimension();
    let is_mirrored = |&axis: &usize| survey.domain.is_box() && survey.kernel.is_mirrored(axis);
    let mirrored: Vec<usize> = (0..axes).filter(is_mirrored).collect();
    let (k, copies, is_mixed) =
        (count as f64, f64::from(1 << mirrored.len()), survey.resolution.is_mixed());
    let wanted = [6.0, 12.0, 16.0][axes.min(3) - 1] * if is_mixed { 3.0 } else { 1.0 } * k + 100.0;
    // About the nanoseconds for a pair of nodes: a product in each round, and the entry itself.
    let entry = level.map_or(10.0, |level| 60.0 * wide_cost(2 * level.unsigned_abs()));
    let pair = (1.5 * k / copies + entry) / copies;
    let seconds = if level.is_some() { 3.0 } else { 0.4 * (k / 100.0).clamp(1.0, 2.5) };
    let total =
        (wanted * budget.effort().sqrt()).min((seconds * 1e9 * budget.effort() / pair).sqrt());
    if total < 1.3 * k {
        return None;
    }
    let mut points = survey.resolution.grid(total, if is_mixed { 0.1 } else { 0.5 }, &mirrored);
    // Multiples of 2⁻⁴⁰ have exact mirror images.
    faer::zip!(&mut points)
        .for_each(|faer::unzip!(z)| *z = (*z * 2f64.powi(40)).round() / 2f64.powi(40));
    Some(Nodes { points, mirrored, level })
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

/// The roots of good weights for these blocks, and an estimate of the mean tail that they give. From
/// the roots for a nearby count, fewer rounds do.
pub fn optimised_roots<'a>(
    blocks: impl IntoIterator<Item = &'a Mat<f64>>,
    count: usize,
    start: Option<&[f64]>,
    budget: &Budget,
) -> (Vec<f64>, f64) {
    let blocks: Vec<&Mat<f64>> = blocks.into_iter().collect();
    let rounds = if start.is_some() { 7.0 } else { 20.0 };
    let (size, rounds) = (blocks[0].nrows(), (rounds * budget.effort().sqrt()).ceil() as usize);
    let diagonal: Vec<f64> =
        (0..size).map(|i| blocks.iter().map(|block| block[(i, i)]).sum()).collect();
    let mut leading = Leading::new(blocks.clone(), count);
    let mut best = (start.map_or(vec![1.0; size], <[f64]>::to_vec), f64::NEG_INFINITY);
    let mut logs: Vec<f64> = best.0.iter().map(|root| 2.0 * root.ln()).collect();
    let mut velocity = vec![0.0; size];
    let (mut rate, mut last) = (1.4, f64::NEG_INFINITY);
    leading.step(&best.0);
    leading.step(&best.0);
    for _ in (0..rounds).take_while(|_| !budget.is_over()) {
        let highest = logs.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        logs.iter_mut().for_each(|log| *log = (*log - highest).max(-14.0));
        let roots: Vec<f64> = logs.iter().map(|log| (log / 2.0).exp()).collect();
        leading.step(&roots);
        let values = leading.values();
        let mean = |of: &[f64]| of.iter().zip(&roots).map(|(x, root)| x * root * root).sum::<f64>();
        let mass = mean(&vec![1.0; size]);
        let tail = (mean(&diagonal) - values.iter().take(count).sum::<f64>())
            / (mass * blocks.len() as f64);
        let occupancy = occupancy(&values, count, 12);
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
            *velocity = 0.7 * *velocity + rate * (residual / typical).clamp(0.05, 20.0).ln();
            *log += *velocity;
        }
        if tail > best.1 {
            best = (roots, tail);
        }
    }
    best
}
