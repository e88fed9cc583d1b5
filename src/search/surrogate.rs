//! A stand-in, in binary64, for a kernel whose errors are too small for binary64.
//!
//! In more bits, factor the kernel on a Chebyshev grid into its Newton basis. The large basis functions
//! must be interpolated almost exactly by any good design, whatever their size. So shrink them to a few
//! hundred times the error: good designs stay good, and the range of sizes now fits binary64.

use std::f64::consts::PI;

use faer::{Mat, MatRef};
use rug::Float;

use super::Budget;
use super::grid::{line, product_grid};
use super::landscape::Landscape;
use crate::approx::Pivoted;
use crate::kernel::{Points, UnitKernel};
use crate::number::select;
use crate::number::{product, row_sums};

/// Basis functions shrink to 2^this times the error.
const CAP: i32 = 8;
/// Those below 2^−this times the error are left out.
const DEPTH: i32 = 7;

/// The kernel Σ φⱼ(x)φⱼ(y), for polynomials φⱼ.
pub struct Surrogate {
    nodes: Vec<Vec<f64>>,
    /// The φⱼ at the grid's points, as columns.
    features: Mat<f64>,
    /// Errors for the true kernel are about 2^this times those for the stand-in.
    pub exponent: i32,
}

impl Surrogate {
    /// The stand-in for designs of `count` points, from `sizes` nodes on each axis. There is none if
    /// the kernel's precision does not resolve their error. For a region, the basis comes from `places` in it.
    pub fn new(
        kernel: &dyn UnitKernel,
        places: Option<&Mat<f64>>,
        sizes: &[usize],
        count: usize,
        budget: &Budget,
    ) -> Option<Surrogate> {
        let nodes: Vec<Vec<f64>> = sizes.iter().map(|&size| line(size, 0.0, 1.0)).collect();
        let whole = product_grid(&nodes);
        let first = if places.is_some() { whole.nrows() } else { 0 };
        let grid = places.map_or(whole.clone(), |places| faer::concat![[whole], [places]]);
        let (size, points) = (grid.nrows(), Points::exact(grid.clone()));
        let as_vector =
            |column: crate::number::Matrix| (0..size).map(|i| column.get(i, 0)).collect();
        let column = |i: usize| {
            as_vector(kernel.enclose(&points, &Points::exact(select(&grid, &[i]))).into_estimate())
        };
        let noise = 8 - kernel.bits() as i32;
        let mut level = None;
        let proceed = |rank: usize, square: &Float| {
            let exponent =
                square.get_exp().filter(|&exponent| exponent > noise + 2 * DEPTH || rank > count);
            if rank == count {
                level = exponent.map(|exponent| exponent / 2);
            }
            let is_needed =
                exponent.is_some_and(|e| level.is_none_or(|level| e > 2 * (level - DEPTH)));
            is_needed && *square > 0 && rank < 3 * count + 20 && !budget.is_over()
        };
        let mut diagonal: Vec<Float> = as_vector(kernel.enclose_diagonal(&points).into_estimate());
        diagonal[..first].iter_mut().for_each(|no_pivot| *no_pivot *= 0);
        let factor = Pivoted::new(diagonal, column, proceed);
        let features = factor.capped(size, level? + CAP);
        // Scale so that K(x, x) ≤ 1, as for any other kernel.
        let largest = row_sums(features.as_ref(), features.as_ref(), |a, _| a * a)
            .into_iter()
            .skip(first)
            .fold(1.0, f64::max);
        let shift = (largest.log2() / 2.0).ceil();
        Some(Surrogate {
            nodes,
            features: features.subrows(0, whole.nrows()) * (-shift).exp2(),
            exponent: level? + CAP + shift as i32,
        })
    }
}

/// The Lagrange basis of Chebyshev's extreme points at x, by the barycentric formula.
fn lagrange(nodes: &[f64], x: f64) -> Vec<f64> {
    let weight =
        |i: usize| (PI * i as f64).cos() * if i == 0 || i + 1 == nodes.len() { 0.5 } else { 1.0 };
    let gap = |node: f64| if x == node { 1e-100 } else { x - node };
    let terms: Vec<f64> =
        nodes.iter().enumerate().map(|(i, &node)| weight(i) / gap(node)).collect();
    let sum: f64 = terms.iter().sum();
    terms.into_iter().map(|term| term / sum).collect()
}

impl Landscape for Surrogate {
    fn embed(&self, points: Mat<f64>) -> Mat<f64> {
        let mut embedded = Mat::zeros(points.nrows(), self.features.ncols());
        for (start, mut strip) in crate::number::row_strips(embedded.as_mut(), 256) {
            let mut basis = Mat::zeros(self.features.nrows(), strip.nrows());
            for i in 0..strip.nrows() {
                let mut values = vec![1.0];
                for (axis, nodes) in self.nodes.iter().enumerate() {
                    let factors = lagrange(nodes, points[(start + i, axis)]);
                    values = values
                        .iter()
                        .flat_map(|value| factors.iter().map(move |f| value * f))
                        .collect();
                }
                basis.col_as_slice_mut(i).copy_from_slice(&values);
            }
            strip.copy_from(product(basis.transpose(), self.features.as_ref()));
        }
        embedded
    }

    fn matrix(&self, x: MatRef<f64>, y: MatRef<f64>) -> Mat<f64> {
        product(x, y.transpose())
    }

    fn diagonal(&self, x: MatRef<f64>) -> Vec<f64> {
        row_sums(x, x, |a, _| a * a)
    }

    fn gradient(&self, x: MatRef<f64>, _: MatRef<f64>, c: MatRef<f64>) -> Mat<f64> {
        product(c.transpose(), x)
    }

    fn pull_back(&self, points: MatRef<f64>, gradient: Mat<f64>) -> Mat<f64> {
        const STEP: f64 = 1e-7;
        let along = |axis: usize| {
            let moved = |step: f64| {
                let mut moved = points.to_owned();
                moved.col_mut(axis).iter_mut().for_each(|x| *x += step);
                self.embed(moved)
            };
            let change = moved(STEP) - moved(-STEP);
            row_sums(change.as_ref(), gradient.as_ref(), |change, gradient| {
                change * gradient / (2.0 * STEP)
            })
        };
        let columns: Vec<Vec<f64>> = (0..points.ncols()).map(along).collect();
        Mat::from_fn(points.nrows(), points.ncols(), |i, axis| columns[axis][i])
    }
}
