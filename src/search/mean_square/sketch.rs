//! The rules' own product modes, interpolated from tables. Their integrals hold in any dimension, where
//! a search would learn to exploit any affordable set of nodes.

use faer::{Mat, Scale};
use rayon::prelude::*;

use super::soft_eigenvalue::Modes;
use crate::number::simd;
use crate::rules::Sketch;

/// The entries of a table that one value is interpolated from.
const STENCIL: usize = 6;

/// Lagrange's weights at x, for the entries at 0, 1, ...
fn lagrange(x: f64) -> [f64; STENCIL] {
    let factor =
        |i: usize, j: usize| if i == j { 1.0 } else { (x - j as f64) / (i as f64 - j as f64) };
    std::array::from_fn(|i| (0..STENCIL).map(|j| factor(i, j)).product())
}

/// The first of the entries around a coordinate, and their weights for the value and for the slope.
fn stencil(coordinate: f64, entries: usize) -> (usize, [[f64; STENCIL]; 2]) {
    const STEP: f64 = 1e-4;
    let gaps = (entries - 1) as f64;
    let first =
        ((coordinate * gaps) as usize).saturating_sub(STENCIL / 2 - 1).min(entries - STENCIL);
    let x = coordinate * gaps - first as f64;
    let (right, left) = (lagrange(x + STEP), lagrange(x - STEP));
    (first, [lagrange(x), std::array::from_fn(|i| (right[i] - left[i]) * gaps / (2.0 * STEP))])
}

/// For one point: the factor of every mode on an axis, for a term, or its slope for `order` 1.
fn factors_at(sketch: &Sketch, point: Vec<f64>) -> impl Fn(usize, usize, usize) -> Vec<f64> {
    let entries = |axis: usize| sketch.tables[axis][0].ncols();
    let stencils: Vec<_> =
        (0..point.len()).map(|axis| stencil(point[axis], entries(axis))).collect();
    move |axis, term, order| {
        let (table, (first, weights)) = (&sketch.tables[axis][term], &stencils[axis]);
        let mut line = vec![0.0; table.nrows()];
        for (i, weight) in weights[order].iter().enumerate() {
            line.iter_mut()
                .zip(table.col_as_slice(first + i))
                .for_each(|(sum, x)| *sum += weight * x);
        }
        sketch.indices[axis].iter().map(|&index| line[index]).collect()
    }
}

fn multiplied(mut product: Vec<f64>, factors: &[f64]) -> Vec<f64> {
    product.iter_mut().zip(factors).for_each(|(product, factor)| *product *= factor);
    product
}

/// A vector for each point.
fn for_each_point(
    points: &Mat<f64>,
    each: impl Fn(usize, Vec<f64>) -> Vec<f64> + Sync,
) -> Vec<Vec<f64>> {
    let one = |j: usize| each(j, points.row(j).iter().copied().collect());
    (0..points.nrows()).into_par_iter().with_min_len(16).map(one).collect()
}

impl Modes for Sketch {
    fn gram(&self) -> &Mat<f64> {
        &self.gram
    }

    fn cross(&self, points: &Mat<f64>) -> Mat<f64> {
        let count = self.gram.nrows();
        let columns = for_each_point(points, |_, point| {
            let (factors, mut sums) = (factors_at(self, point), vec![0.0; count]);
            for (term, &(weight, _)) in self.terms.iter().enumerate() {
                let extend = |product, axis| multiplied(product, &factors(axis, term, 0));
                let product = (1..points.ncols()).fold(factors(0, term, 0), extend);
                sums.iter_mut().zip(product).for_each(|(sum, product)| *sum += weight * product);
            }
            sums
        });
        Mat::from_fn(count, columns.len(), |i, j| columns[j][i])
    }

    fn samples(&self, points: &Mat<f64>) -> Mat<f64> {
        let (points, count) = (points.as_ref(), points.nrows());
        let ridge = Mat::<f64>::identity(count, count) * Scale(self.ridge);
        self.terms.iter().fold(ridge, |mut sum, (weight, kernel)| {
            faer::zip!(&mut sum, &kernel.matrix(points, points))
                .for_each(|faer::unzip!(sum, value)| *sum += weight * *value);
            sum
        })
    }

    fn gradient(&self, points: &Mat<f64>, moments: &Mat<f64>, pull: &Mat<f64>) -> Mat<f64> {
        let axes = points.ncols();
        let rows = for_each_point(points, |j, point| {
            let (factors, mut row) = (factors_at(self, point), vec![0.0; axes]);
            for (term, &(weight, _)) in self.terms.iter().enumerate() {
                let values: Vec<_> = (0..axes).map(|axis| factors(axis, term, 0)).collect();
                let mut before = vec![pull.col_as_slice(j).to_vec()];
                (1..axes)
                    .for_each(|a| before.push(multiplied(before[a - 1].clone(), &values[a - 1])));
                let mut after = vec![weight; pull.nrows()];
                for axis in (0..axes).rev() {
                    let slopes = multiplied(factors(axis, term, 1), &after);
                    row[axis] -= simd::dot(&slopes, &before[axis]);
                    after = multiplied(after, &values[axis]);
                }
            }
            row
        });
        let x = points.as_ref();
        self.terms
            .iter()
            .fold(Mat::from_fn(x.nrows(), axes, |j, a| rows[j][a]), |sum, (w, kernel)| {
                sum + kernel.gradient(x, x, moments.as_ref()) * Scale(*w)
            })
    }
}
