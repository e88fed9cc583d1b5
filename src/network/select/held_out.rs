//! Leaves out one sample at a time, with one factorisation for all.
//!
//! For A = M + γΣ and c = A⁻¹y, the fit without sample i misses it by cᵢ/(A⁻¹)ᵢᵢ, and its power function
//! there has the square 1/(A⁻¹)ᵢᵢ − γΣᵢᵢ (Rippa, 1999). The m samples at one point leave together, since a
//! repeat would give each other away. With 1 for their indicator, their mean is missed by 1ᵀc/1ᵀA⁻¹1.

use std::collections::BTreeMap;

use faer::Mat;
use rayon::prelude::*;
use rug::Float;

use crate::model::system::{Ridge, System, covariance, factor};
use crate::model::{Layer, Parts};
use crate::network::patches::stratified;
use crate::network::solver::{Solver, factorisation_work};
use crate::number::{BINARY64, Matrix, Shape};
use crate::problem::Numbers;

/// About the nanoseconds that leaving out samples may take. Past that, only some are left out.
const WORK: f64 = 4e8;

/// Samples that one thread leaves out at a time.
const SHARE: usize = 96;

/// The factored system of some points, for the kernel on the unit cube.
pub(super) struct HeldOut<'a> {
    layer: &'a Layer,
    factor: Factored<'a>,
    pub ridge: f64,
    /// The samples that are left out.
    pub samples: Vec<usize>,
    /// For each sample that is left out, all those at its point.
    groups: Vec<Vec<usize>>,
    /// 1ᵀA⁻¹1 for each of those groups.
    precisions: Vec<f64>,
}

enum Factored<'a> {
    Own(Box<System>),
    Borrowed(&'a System),
}

impl std::ops::Deref for Factored<'_> {
    type Target = System;

    fn deref(&self) -> &System {
        match self {
            Factored::Own(system) => system,
            Factored::Borrowed(system) => system,
        }
    }
}

/// How the fits of one target do.
pub(super) struct Trial {
    /// The error at each sample that is left out.
    pub errors: Vec<f64>,
    /// The norm of the fit of all samples, in the problem's space.
    pub norm: f64,
}

pub(super) fn root_mean_square(errors: &[f64]) -> f64 {
    faer::ColRef::from_slice(errors).norm_l2() / (errors.len() as f64).sqrt()
}

impl Trial {
    pub fn rmse(&self) -> f64 {
        root_mean_square(&self.errors)
    }
}

impl<'a> HeldOut<'a> {
    /// There is none if the system is singular at the layer's precision.
    pub fn new(layer: &'a Layer, ridge: f64) -> Option<HeldOut<'a>> {
        HeldOut::with(layer, Factored::Own(Box::new(factor(layer, Ridge::Uniform(ridge))?)), ridge)
    }

    /// The same for a system that is factored already, with this ridge.
    pub fn of(solver: &'a Solver, ridge: f64) -> Option<HeldOut<'a>> {
        HeldOut::with(&solver.layer, Factored::Borrowed(&solver.factor), ridge)
    }

    fn with(layer: &'a Layer, factor: Factored<'a>, ridge: f64) -> Option<HeldOut<'a>> {
        let (size, bits) = (layer.points.count(), layer.bits());
        (factor.rank() == size).then_some(())?;
        let affordable = size as f64 * WORK / (3.0 * factorisation_work(size, bits));
        let count = size.min((affordable as usize).max(if bits > BINARY64 { 60 } else { 400 }));
        let mut at: BTreeMap<_, Vec<usize>> = BTreeMap::new();
        // A covariance tells repeats apart.
        let is_alone = covariance(&layer.problem).is_some();
        let place = |row: usize| (is_alone.then_some(row), layer.centres.row(row));
        (0..size).for_each(|row| at.entry(place(row)).or_default().push(row));
        let samples: Vec<usize> = stratified(size, count).collect();
        let groups: Vec<Vec<usize>> = samples.iter().map(|&row| at[&place(row)].clone()).collect();
        let precisions = |start: usize| {
            let is_in = |i: usize, j: usize| groups[start + i].binary_search(&j).is_ok();
            let unit = |i: usize, j: usize| Float::with_val(bits, u8::from(is_in(i, j)));
            let (rows, is_double) = (SHARE.min(count - start), bits == BINARY64);
            let whitened = factor.whiten(&match is_double {
                true => Matrix::Double(Mat::from_fn(rows, size, |i, j| f64::from(is_in(i, j)))),
                false => Matrix::from_fn(rows, size, bits, unit),
            });
            let squares = whitened.row_dots(&whitened);
            (0..rows).map(move |i| squares.get(i, 0).to_f64())
        };
        let precisions =
            (0..count).into_par_iter().step_by(SHARE).flat_map_iter(precisions).collect();
        Some(HeldOut { layer, factor, ridge, samples, groups, precisions })
    }

    pub fn is_binary64(&self) -> bool {
        self.layer.bits() == BINARY64
    }

    /// About the bits that a solve loses: the logarithm of the trace of A⁻¹.
    pub fn lost_bits(&self) -> f64 {
        let mean = self.precisions.iter().sum::<f64>() / self.precisions.len() as f64;
        (mean * self.layer.points.count() as f64).log2()
    }

    /// Σᵢᵢ, for a place among the samples that are left out.
    pub fn noise_share(&self, place: usize) -> f64 {
        let sample = self.samples[place];
        covariance(&self.layer.problem).map_or(1.0, |matrix| matrix.rows()[sample][sample].to_f64())
    }

    /// The ridge of the mean of a sample's group.
    fn noise(&self, sample: usize) -> f64 {
        self.ridge * self.noise_share(sample) / self.groups[sample].len() as f64
    }

    /// About the number of parameters that the fit spends, the trace of MA⁻¹.
    pub fn freedom(&self) -> f64 {
        let share = |(i, p): (usize, &f64)| (1.0 - self.noise(i) * p) / self.groups[i].len() as f64;
        let sum: f64 = self.precisions.iter().enumerate().map(share).sum();
        sum.max(0.0) * self.layer.points.count() as f64 / self.precisions.len() as f64
    }

    /// For the problem's own kernel, the power function at each sample that is left out.
    pub fn powers(&self) -> Vec<f64> {
        let amplitude = self.layer.kernel.amplitude().to_f64();
        let power = |(i, precision): (usize, &f64)| {
            ((precision.recip() - self.noise(i)).max(0.0) * amplitude).sqrt()
        };
        self.precisions.iter().enumerate().map(power).collect()
    }

    /// For each sample that is left out, its leverage on the kernel's lengths and on the ridge: the share of its
    /// error that tuning those on all samples would take away. To first order, tuning is a regression on the
    /// vectors ∂A c, and this is the leverage of that regression. It is for binary64.
    pub fn leverages(&self, values: &Numbers) -> Vec<f64> {
        let Parts { problem, kernel, points, .. } = &**self.layer;
        let weights = self.factor.solve(&problem.centred(values, BINARY64)).into_double();
        let (points, weights) = (points.rounded(), weights.transpose().to_owned());
        let image = |shrunk: Option<usize>| {
            let factor = |axis| if Some(axis) == shrunk { 0.8 } else { 1.0 };
            let moved = Mat::from_fn(points.nrows(), points.ncols(), |i, axis| {
                points[(i, axis)] * factor(axis)
            });
            kernel.weighted_sums(moved.as_ref(), moved.as_ref(), weights.as_ref())
        };
        let own = image(None);
        let mut changes: Vec<_> = problem
            .domain()
            .intervals()
            .into_par_iter()
            .map(|axis| image(Some(axis)) - &own)
            .collect();
        changes.push(weights);
        let rows = Mat::from_fn(changes.len(), points.nrows(), |k, i| changes[k][(i, 0)]);
        let whitened = self.factor.whiten(&Matrix::Double(rows)).into_double();
        let basis = whitened.transpose().qr().compute_thin_Q().transpose().to_owned();
        let solved =
            self.factor.project(self.factor.factor.unwhiten(Matrix::Double(basis))).into_double();
        let leverage = |(group, precision): (&Vec<usize>, &f64)| {
            let along = |k: usize| group.iter().map(|&j| solved[(k, j)]).sum::<f64>().powi(2);
            (0..solved.nrows()).map(along).sum::<f64>() / precision
        };
        self.groups.iter().zip(&self.precisions).map(leverage).collect()
    }

    /// Fits one column of values.
    pub fn trial(&self, values: &Numbers) -> Trial {
        let Parts { problem, kernel, .. } = &**self.layer;
        let values = problem.centred(values, self.layer.bits());
        let weights = self.factor.solve(&values);
        let error = |(i, (group, precision)): (usize, (&Vec<usize>, &f64))| {
            let sum = |term: &dyn Fn(usize) -> Float| {
                group.iter().fold(Float::new(weights.bits()), |sum, &j| sum + term(j))
            };
            let own = sum(&|j| values.get(0, self.samples[i]) - values.get(0, j)) / group.len();
            (sum(&|j| weights.get(0, j)) / precision + own).to_f64()
        };
        let errors = self.groups.iter().zip(&self.precisions).enumerate().map(error).collect();
        let noise = match covariance(problem) {
            Some(matrix) => weights.times(&matrix.at_precision(self.layer.bits()), Shape::Full),
            None => weights.clone(),
        };
        let mut fitted = values;
        fitted.add_multiple(-self.ridge, &noise);
        let square = weights.row_dots(&fitted).get(0, 0) / kernel.amplitude().middle();
        Trial { errors, norm: square.abs().sqrt().to_f64() }
    }
}
