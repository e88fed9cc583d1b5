//! Grades the outer levels of a lattice, so that the boundary is no worse than the inside.
//!
//! The gaps move to lower a soft maximum of the power function of a short copy of the lattice. Where
//! binary64 cannot resolve that, the copy is enlarged until it can.

use std::sync::Arc;

use faer::Mat;
use rayon::prelude::*;
use rug::{Integer, Rational};

use super::Budget;
use super::grid::product_grid;
use super::layout::rim;
use super::soft_maximum::Trial;
use crate::approx::minimise;
use crate::expr::Real;
use crate::kernel::{Kernel, UnitKernel};
use crate::number::BINARY64;
use crate::number::select;
use crate::problem::{Domain, Lattice, Levels};

/// The least P² that binary64 resolves well.
const RESOLVED: f64 = 4e-11;
/// With more levels than this, a finer rim costs next to nothing.
const MANY: f64 = 150.0;
const SHARPNESS: i32 = 30;

/// About how large the error of a graded lattice is.
pub struct Estimate {
    /// The binary logarithm of the error of the enlarged copy, for the kernel on the unit cube.
    pub log_error: f64,
    /// The binary logarithm of the enlargement.
    pub log_zoom: u32,
}

/// The short copy.
struct ShortCopy<'a> {
    lattice: &'a Lattice,
    counts: Vec<usize>,
    indices: Vec<Vec<usize>>,
    /// Where each axis's gaps are among the variables. Axes that are alike share them.
    variables: Vec<std::ops::Range<usize>>,
    /// In levels, from −1 for the boundary.
    probes: Mat<f64>,
    /// Those near the middle.
    inner: Mat<f64>,
    budget: &'a Budget,
}

impl ShortCopy<'_> {
    /// How much longer the rim makes a regular gap, given that the whole lattice's span stays as it is.
    fn stretch(&self, axis: usize, variables: &[f64]) -> f64 {
        let gaps = &variables[self.variables[axis].clone()];
        let whole = self.lattice.axes[axis].count.to_f64().min(MANY);
        whole / (whole + 1.0 + 2.0 * gaps.iter().map(|gap| gap - 1.0).sum::<f64>())
    }

    fn mean_log_stretch(&self, variables: &[f64]) -> f64 {
        let logs = (0..self.counts.len()).map(|axis| self.stretch(axis, variables).ln());
        logs.sum::<f64>() / self.counts.len() as f64
    }

    /// The copy is too short to show the error deep inside once its rim is graded. So this gives that
    /// error's logarithm for any rim, from the middle of two copies whose gaps are all regular.
    fn inside(
        &self,
        kernel: &Arc<dyn UnitKernel>,
        margins: &[usize],
    ) -> impl Fn(&[f64]) -> f64 + Sync {
        let [(near, low), (far, high)] = [0.5, 0.1].map(|margin| {
            let count = self.variables.iter().map(|range| range.end).max().unwrap_or(0);
            let gap = |i| if margins.contains(&i) { margin } else { 1.0 };
            let gaps: Vec<f64> = (0..count).map(gap).collect();
            (self.mean_log_stretch(&gaps), self.judge(kernel, &gaps, &self.inner).0)
        });
        let slope = ((high - low) / (far - near)).clamp(0.0, 40.0);
        move |gaps| low + slope * (self.mean_log_stretch(gaps) - near)
    }

    /// The boundary and the levels of an axis.
    fn positions(&self, axis: usize, variables: &[f64]) -> Vec<f64> {
        let (gaps, count) = (&variables[self.variables[axis].clone()], self.counts[axis]);
        let step = self.stretch(axis, variables) / count as f64;
        let mut sum = 0.0;
        let level = |i: usize| {
            sum += gaps.get(i.min(count - i)).unwrap_or(&1.0);
            sum * step
        };
        [0.0].into_iter().chain((0..count).map(level)).collect()
    }

    /// The logarithm of a soft maximum of P², and the largest P².
    fn judge(
        &self,
        kernel: &Arc<dyn UnitKernel>,
        variables: &[f64],
        probes: &Mat<f64>,
    ) -> (f64, f64) {
        let axes = self.counts.len();
        let lines: Vec<Vec<f64>> = (0..axes).map(|axis| self.positions(axis, variables)).collect();
        let points =
            Mat::from_fn(self.indices.len(), axes, |i, a| lines[a][self.indices[i][a] + 1]);
        let probes = Mat::from_fn(probes.nrows(), axes, |i, axis| {
            let (place, line) = (probes[(i, axis)] + 1.0, &lines[axis]);
            let below = (place as usize).min(line.len() - 2);
            line[below] + (place - below as f64) * (line[below + 1] - line[below])
        });
        let squares = Trial::new(kernel, points.as_ref(), self.budget).squares(&probes);
        let largest = squares.iter().copied().fold(0.0, f64::max);
        let sum: f64 = squares.iter().map(|square| (square / largest).powi(SHARPNESS)).sum();
        (largest.ln() + sum.ln() / f64::from(SHARPNESS), largest)
    }
}

/// Gives each axis of `lattice` its rim. `scales` are the sides in the kernel's lengths.
pub fn grade(
    lattice: &mut Lattice,
    kernel: &Kernel,
    domain: &Domain,
    scales: &[f64],
    budget: &Budget,
) -> Option<Estimate> {
    let axes = scales.len();
    let (most, depth, per_gap) =
        [(21, 5, 8), (13, 4, 5), (9, 3, 4), (7, 3, 3), (5, 2, 2), (3, 1, 2)][axes.min(6) - 1];
    let mut short = lattice.clone();
    short.axes.iter_mut().for_each(|a| a.count = a.count.clone().min(Integer::from(most)));
    let counts: Vec<usize> =
        short.axes.iter().map(|a| a.count.to_usize()).collect::<Option<_>>()?;
    let is_alike = |a: usize, b: usize| {
        let shape = |axis: usize| (counts[axis], lattice.axes[axis].is_staggered);
        let gaps = Rational::from((&lattice.axes[b].count, &lattice.axes[a].count)).to_f64();
        shape(a) == shape(b) && (gaps * scales[a] / scales[b]).ln().abs() < 0.35
    };
    let (mut variables, mut start, mut ordered) = (Vec::new(), Vec::new(), Vec::new());
    for (axis, count) in counts.iter().enumerate() {
        if let Some(twin) = (0..axis).rfind(|&twin| is_alike(twin, axis)) {
            variables.push(std::ops::Range::clone(&variables[twin]));
            ordered.push((twin, axis));
        } else {
            let length = count.div_ceil(2).min(depth);
            variables.push(start.len()..start.len() + length);
            start.extend(&[0.2, 0.6, 0.9, 1.0, 1.0][..length]);
        }
    }
    let line = |&count: &usize| {
        let inner = (0..=(count - 1) * per_gap / 2).map(|i| i as f64 / per_gap as f64);
        [-1.0].into_iter().chain(inner).collect()
    };
    let grid = product_grid(&counts.iter().map(line).collect::<Vec<_>>());
    let is_ordered = |&i: &usize| ordered.iter().all(|&(a, b)| grid[(i, a)] <= grid[(i, b)]);
    let kept: Vec<usize> = (0..grid.nrows()).filter(is_ordered).collect();
    let is_inner = |&&i: &&usize| {
        (0..axes).all(|a| 2.0 * grid[(i, a)] + 3.0 >= counts[a].max(3) as f64 || counts[a] < 3)
    };
    let inner = select(&grid, &kept.iter().filter(is_inner).copied().collect::<Vec<_>>());
    let kept: Vec<usize> = kept.iter().copied().step_by(kept.len() / 3000 + 1).collect();
    let indices = short.indices()?.collect();
    let copy = ShortCopy {
        lattice,
        indices,
        variables,
        probes: select(&grid, &kept),
        inner,
        counts,
        budget,
    };

    let enlarged = |log_zoom: u32| {
        let end = |(axis, levels): (usize, &Levels)| {
            let share =
                Rational::from((Integer::from(copy.counts[axis]) << log_zoom, &levels.count));
            &domain.axes()[axis].side() * &Real::from(share)
        };
        let (zero, ends) = (Real::from(0), lattice.axes.iter().enumerate().map(end));
        let ends: Vec<Real> = ends.collect();
        kernel.on_unit_cube(&ends.iter().map(|end| (&zero, end)).collect::<Vec<_>>(), BINARY64)
    };
    // No kernel is resolved while the gaps are below 2⁻⁴⁰ of its length.
    let log_gaps = lattice.axes.iter().zip(scales);
    let log_gaps = log_gaps.map(|(a, scale)| f64::from(a.count.significant_bits()) - scale.log2());
    let mut log_zoom = (log_gaps.fold(f64::INFINITY, f64::min) - 40.0).max(0.0) as u32;
    let mut unit = enlarged(log_zoom)?;
    for _ in 0..60 {
        let square = copy.judge(&unit, &start, &copy.probes).1;
        if square >= RESOLVED * if log_zoom == 0 { 1.0 } else { 1e3 } {
            break;
        }
        log_zoom += if square < 1e-13 { 2 } else { 1 };
        unit = enlarged(log_zoom)?;
    }
    let margins: Vec<usize> = copy.variables.iter().map(|range| range.start).collect();
    let range = |i: usize| if margins.contains(&i) { 0.02..=1.5 } else { 0.1..=1.2 };
    let inside = copy.inside(&unit, &margins);
    let worst = |gaps: &[f64]| {
        let (near, deep) = (copy.judge(&unit, gaps, &copy.probes).0, inside(gaps));
        let sharpness = f64::from(SHARPNESS);
        near.max(deep) + (-sharpness * (near - deep).abs()).exp().ln_1p() / sharpness
    };
    let objective = |gaps: &[f64]| {
        let moved = |i: usize| {
            let mut gaps = gaps.to_vec();
            gaps.get_mut(i).into_iter().for_each(|gap| *gap += 2e-3);
            worst(&gaps)
        };
        let mut values: Vec<f64> = (0..=gaps.len()).into_par_iter().map(moved).collect();
        let value = values.pop().filter(|_| !budget.is_over())?;
        Some((value, values.iter().map(|moved| (moved - value) / 2e-3).collect()))
    };
    minimise(&mut start, range, 0.3, (20.0 * budget.effort().sqrt()) as usize, objective);
    let log_error = copy.judge(&unit, &start, &copy.probes).1.log2() / 2.0;
    let rims: Vec<_> = copy.variables.iter().map(|range| rim(&start[range.clone()])).collect();
    drop(inside);
    lattice.axes.iter_mut().zip(rims).for_each(|(levels, rim)| levels.rim = rim);
    Some(Estimate { log_error, log_zoom })
}
