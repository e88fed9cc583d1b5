//! Moves points within the unit cube to lower a function of them.

use faer::Mat;

use super::Budget;
use crate::approx::minimise;

/// `objective` gives a value and its gradient in the points. An axis has about `gaps(axis)` gaps between
/// points, which sets the size of a step.
pub fn move_points(
    points: &mut Mat<f64>,
    gaps: impl Fn(usize) -> f64,
    evaluations: usize,
    budget: &Budget,
    objective: impl Fn(&Mat<f64>) -> (f64, Mat<f64>),
) {
    let (count, axes) = points.shape();
    let unit = |i: usize| gaps(i / count);
    let unpack =
        |flat: &[f64]| Mat::from_fn(count, axes, |i, axis| flat[axis * count + i] / gaps(axis));
    let mut flat: Vec<f64> =
        (0..count * axes).map(|i| points[(i % count, i / count)] * unit(i)).collect();
    let flat_objective = |flat: &[f64]| {
        let (value, gradient) = (!budget.is_over()).then(|| objective(&unpack(flat)))?;
        Some((value, (0..flat.len()).map(|i| gradient[(i % count, i / count)] / unit(i)).collect()))
    };
    minimise(&mut flat, |i| 0.0..=unit(i), 0.2, evaluations, flat_objective);
    *points = unpack(&flat);
}
