//! Finds functions that the noise hides from every design.

use faer::Mat;
use rug::Integer;

use super::Budget;
use super::grid::scatter;
use super::resolution::Resolution;
use super::soft_maximum::symmetric;
use super::working::noise_level;
use crate::approx::{Inverse, Pivoted};
use crate::number::select;
use crate::number::{BINARY64, Matrix, Shape, add_to_lower, product};
use crate::problem::{Problem, Quantity};
use crate::rules::cover::{FixedWeights, Partition, Refinement};
use crate::rules::{Fact, FlatFunction, HiddenBumps};

/// The most axes that a grid of some hundred nodes can resolve.
pub const MOST_HIDDEN_AXES: usize = 5;
/// The rounds in which both measures move, and those after them in which only the samples do.
const ROUNDS: [usize; 2] = [24, 10];

/// Multiplies each weight by a power of its slope over the mean one, and keeps their sum at 1.
fn shift_toward(weights: &mut [f64], slopes: &[f64], power: f64) {
    let mean = mean(weights, slopes);
    let moved = |(weight, slope): (&mut f64, &f64)| {
        *weight = (*weight * (slope / mean).clamp(0.1, 10.0).powf(power)).max(1e-9);
    };
    weights.iter_mut().zip(slopes).for_each(moved);
    let sum: f64 = weights.iter().sum();
    weights.iter_mut().for_each(|weight| *weight /= sum);
}

fn mean(weights: &[f64], values: &[f64]) -> f64 {
    weights.iter().zip(values).map(|(weight, value)| weight * value).sum()
}

/// `factor` times the weighted sum of each row's transpose times itself.
fn moments(rows: &Matrix, weights: &[f64], factor: f64) -> Mat<f64> {
    let (mut scaled, size) = (rows.clone().into_double(), rows.columns());
    let roots: Vec<f64> = weights.iter().map(|weight| weight.sqrt()).collect();
    for j in 0..size {
        scaled.col_as_slice_mut(j).iter_mut().zip(&roots).for_each(|(entry, root)| *entry *= root);
    }
    let mut lower = Mat::zeros(size, size);
    add_to_lower(lower.as_mut(), factor, scaled.transpose(), scaled.transpose(), Shape::Full);
    symmetric(&lower)
}

/// A lower bound on e2(`count`) for l2 noise in the sup norm, if it promises to beat `known`.
///
/// The samples are spread as a measure on some nodes, so as to lower the mean variance that is left under a
/// second measure, which moves to raise it. The functions are the covariances that are left.
pub fn bound_by_bumps(
    problem: &Problem,
    count: &Integer,
    known: f64,
    budget: &Budget,
) -> Option<Fact> {
    let (kernel, axes) = (problem.unit_kernel(BINARY64)?, problem.dimension());
    let precision = count.to_f64() / noise_level(problem)?.powi(2);
    if axes > MOST_HIDDEN_AXES || precision > 1e13 || axes > 1 && FixedWeights::suits(&*kernel) {
        return None;
    }
    let total = [200.0, 400.0, 512.0][axes.min(3) - 1] * budget.effort().cbrt();
    let nodes = Resolution::of(problem.domain(), &*kernel, 60).grid(total, 0.3, &[]);
    let size = Some(nodes.nrows()).filter(|size| *size as f64 <= 2.5 * total)?;
    let gram = kernel.matrix(nodes.as_ref(), nodes.as_ref());
    // Directions that are far below the noise play no part in the search.
    let Pivoted { columns, .. } = Pivoted::new(
        kernel.diagonal(nodes.as_ref()),
        |i| gram.col_as_slice(i).to_vec(),
        |rank, &square| rank == 0 || square > (0.01 * rank as f64 / precision).min(1e-3),
    );
    let features = Matrix::Double(Mat::from_fn(size, columns.len(), |i, j| columns[j][i]));
    let known = (known / problem.error_scale(&*kernel)?.to_f64()).powi(2);
    let (mut samples, mut places) = (vec![1.0 / size as f64; size], vec![1.0 / size as f64; size]);
    let mut best: Option<(f64, Vec<f64>, Vec<f64>)> = None;
    for round in (0..ROUNDS[0] + ROUNDS[1]).take_while(|_| !budget.is_over()) {
        let mut information = Matrix::Double(moments(&features, &samples, precision));
        information.add_to_diagonal(|_| 1.0);
        // The covariance that is left is this times its transpose.
        let left = Inverse::new(&information, budget).whiten(&features);
        let variances = left.row_dots(&left).into_double().col_as_slice(0).to_vec();
        let pulled = left.times(&Matrix::Double(moments(&left, &places, 1.0)), Shape::Full);
        let gains = pulled.row_dots(&left).into_double().col_as_slice(0).to_vec();
        let (variance, highest) =
            (mean(&places, &variances), gains.iter().copied().fold(0.0, f64::max));
        // The nodes must be several times as many as the directions that the samples resolve.
        let is_coarse = precision * mean(&samples, &variances) > size as f64 / 3.0;
        if is_coarse || variances.iter().all(|variance| *variance < known) {
            break;
        }
        let promise =
            variance.powi(2) / (variance + precision * (highest - mean(&samples, &gains)));
        if best.as_ref().is_none_or(|best| promise > best.0) {
            best = Some((promise, samples.clone(), places.clone()));
        }
        shift_toward(&mut samples, &gains, 0.7);
        if round < ROUNDS[0] {
            shift_toward(&mut places, &variances, 0.7);
        }
    }
    let (_, samples, places) = best.filter(|best| best.0 > known)?;
    let mut noisy = Matrix::Double(gram.clone());
    noisy.add_to_diagonal(|j| (precision * samples[j]).recip());
    let inverse = Inverse::new(&noisy, budget);
    let kept: Vec<usize> = (0..size).filter(|&i| places[i] * size as f64 > 0.01).collect();
    let weights = inverse.solve(&Matrix::Double(select(&gram, &kept))).into_double();
    let targets: Vec<(usize, f64)> = kept.iter().map(|&node| (node, places[node].sqrt())).collect();
    let coefficient =
        |j: usize, i: usize| (f64::from(u8::from(j == kept[i])) - weights[(i, j)]) * targets[i].1;
    let coefficients = Mat::from_fn(size, kept.len(), coefficient);
    let each = 8.0 * size as f64 + (0.06 * size as f64 + 4.0) * kept.len() as f64;
    let refinement = Refinement {
        tolerance: 0.04,
        goal: None,
        evaluations: (4e8 * budget.effort() / each) as usize,
    };
    let step = HiddenBumps {
        count: count.clone(),
        nodes,
        coefficients,
        targets,
        partition: Partition::default(),
    };
    Fact::refined(problem, step, refinement, budget).ok()
}

/// A lower bound on `quantity` in L2, by a smoothed fit to the constant 1.
pub fn bound_by_level(problem: &Problem, quantity: &Quantity, budget: &Budget) -> Option<Fact> {
    let axes = Some(problem.dimension()).filter(|axes| *axes <= MOST_HIDDEN_AXES)?;
    let kernel = problem.unit_kernel(BINARY64)?;
    let hidden =
        (FlatFunction::hidden(problem, quantity).ok()? / problem.error_scale(&*kernel)?).to_f64();
    let centres =
        Resolution::new(&*kernel, 200).grid(if axes == 1 { 200.0 } else { 400.0 }, 0.0, &[]);
    // Halve the axis that gains most, for as long as the grid is affordable.
    let mut levels = vec![0u8; axes];
    let points = |levels: &[u8]| levels.iter().map(|&n| f64::from(n).exp2() + 1.0).product::<f64>();
    while points(&levels) < 1e5 * budget.effort().min(16.0)
        && FlatFunction::loss(&*kernel, &levels).upper() > 1e-5
    {
        let halved = |axis: usize| {
            let mut levels = levels.clone();
            levels[axis] += 1;
            (FlatFunction::loss(&*kernel, &levels).upper(), levels[axis], levels)
        };
        levels = (0..axes).map(halved).min_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)))?.2;
    }
    let loss = FlatFunction::loss(&*kernel, &levels).upper();
    let (size, probes) = (centres.nrows(), faer::concat![[&centres], [scatter(1000, axes)]]);
    let cross = kernel.matrix(probes.as_ref(), centres.as_ref());
    let fit = |ridge: f64| {
        let mut gram = Matrix::Double(cross.subrows(0, size).to_owned());
        gram.add_to_diagonal(|_| ridge);
        let ones = Matrix::Double(Mat::from_fn(1, size, |_, _| 1.0));
        let row = Inverse::new(&gram, budget).solve(&ones).into_double();
        let values = product(cross.as_ref(), row.transpose());
        let values = values.col_as_slice(0);
        let coefficients: Vec<f64> = row.row(0).iter().copied().collect();
        let norm = mean(&coefficients, values).sqrt();
        let level = values[size..].iter().sum::<f64>() / (values.len() - size) as f64 - norm * loss;
        let height = values.iter().copied().fold(0.0, f64::max) + norm * loss;
        (level * norm.recip().min(hidden / height), coefficients)
    };
    let fits = [10.0, 1.0, 0.1, 1e-2, 1e-4, 1e-7].map(fit).into_iter().filter(|fit| fit.0 > 0.0);
    let coefficients = fits.max_by(|a, b| a.0.total_cmp(&b.0))?.1;
    let step = FlatFunction { quantity: quantity.clone(), centres, coefficients, levels };
    Fact::derive(problem, step, Vec::new(), budget).ok()
}
