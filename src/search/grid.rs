//! Product grids on the unit cube, crowded toward the boundary.

use std::f64::consts::PI;

use faer::Mat;

/// Moves t in [0, 1] toward the nearer end: not at all for `crowding` 0, and as Chebyshev's points for 1.
pub fn crowd(t: f64, crowding: f64) -> f64 {
    (1.0 - crowding) * t + crowding * (1.0 - (PI * t).cos()) / 2.0
}

/// `count` points of [0, 1]. Before crowding, the outer ones are `margin` gaps from the ends.
pub fn line(count: usize, margin: f64, crowding: f64) -> Vec<f64> {
    let gaps = count as f64 - 1.0 + 2.0 * margin;
    (0..count)
        .map(|i| if count == 1 { 0.5 } else { crowd((i as f64 + margin) / gaps, crowding) })
        .collect()
}

/// All combinations of the coordinates, as rows. The last axis varies fastest.
pub fn product_grid(lines: &[Vec<f64>]) -> Mat<f64> {
    let count_from = |axis: usize| lines[axis..].iter().map(Vec::len).product::<usize>();
    let strides: Vec<usize> = (1..=lines.len()).map(count_from).collect();
    Mat::from_fn(count_from(0), lines.len(), |i, axis| {
        lines[axis][i / strides[axis] % lines[axis].len()]
    })
}

/// Points that fill the cube evenly: multiples of the powers of the generalised golden ratio, modulo 1.
pub fn scatter(count: usize, dimension: usize) -> Mat<f64> {
    scatter_from(0, count, dimension)
}

/// The points of [`scatter`] from an index on.
pub fn scatter_from(start: u64, count: usize, dimension: usize) -> Mat<f64> {
    let ratio = (0..64).fold(2.0, |ratio: f64, _| (1.0 + ratio).powf(1.0 / (dimension + 1) as f64));
    // In many dimensions those steps lie too close together, and multiples of them do not.
    let step = |axis: usize| ratio.powi(-1 - axis as i32) * if dimension > 6 { 997.0 } else { 1.0 };
    let steps: Vec<f64> = (0..dimension).map(step).collect();
    Mat::from_fn(count, dimension, |i, axis| {
        (0.5 + (start + i as u64) as f64 * steps[axis]).fract()
    })
}

/// The points of [`scatter`], stretched so that some lie on the cube's faces.
pub fn scattered(count: usize, dimension: usize) -> Mat<f64> {
    stretched(scatter(count, dimension), 0.04)
}

/// Stretches points past the cube by `margin` on each side, and moves those outside back to its faces.
pub fn stretched(mut points: Mat<f64>, margin: f64) -> Mat<f64> {
    faer::zip!(&mut points)
        .for_each(|faer::unzip!(x)| *x = ((1.0 + 2.0 * margin) * *x - margin).clamp(0.0, 1.0));
    points
}
