//! Finds sample points that leave a small largest eigenvalue.
//!
//! The points start where the leading eigenfunctions are best told apart. They move first to lower the
//! trace of the conditioned operator, and then a soft maximum of its eigenvalues that grows sharper.

use std::f64::consts::PI;

use faer::Mat;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::refine::unit;
use super::soft_eigenvalue::Spectrum;
use crate::approx::{Budget, Pivoted};
use crate::kernel::UnitKernel;
use crate::number::{BINARY64, product, row_sums};
use crate::problem::Problem;
use crate::rules::cover::MOST_AXES;
use crate::search::descent::move_points;
use crate::search::grid::{product_grid, scatter, select};
use crate::search::landscape::Landscape;
use crate::search::resolution::Resolution;
use crate::search::soft_maximum::Trial;
use crate::search::survey::Survey;

/// The squarings and the number of evaluations of each stage.
const STAGES: [(u32, f64); 3] = [(2, 20.0), (4, 25.0), (6, 20.0)];
/// The least mean square error that binary64 can steer by.
const RESOLVED: f64 = 1e-11;

fn knob(name: &str, default: f64) -> f64 {
    std::env::var(name).ok().map_or(default, |v| v.parse().unwrap())
}

/// Points that fill the cube evenly. On many axes random ones do that best.
fn even_points(count: usize, axes: usize) -> Mat<f64> {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    if axes <= MOST_AXES {
        scatter(count, axes)
    } else {
        Mat::from_fn(count, axes, |_, _| random.random())
    }
}

/// About `total` nodes with the roots of their weights: nearly Gauss's on few axes, and else scattered.
fn quadrature(resolution: &Resolution, axes: usize, total: f64) -> (Mat<f64>, Vec<f64>) {
    if axes > knob("GRIDAXES", 3.0) as usize {
        let count = total as usize;
        return (even_points(count, axes), vec![(count as f64).sqrt().recip(); count]);
    }
    let angles = |n: usize| (0..n).map(|i| PI * (i as f64 + 0.75) / (n as f64 + 0.5)).collect();
    let angles =
        product_grid(&resolution.shares(total).into_iter().map(angles).collect::<Vec<_>>());
    let weights: Vec<f64> =
        angles.row_iter().map(|row| row.iter().map(|a| a.sin()).product()).collect();
    let sum: f64 = weights.iter().sum();
    let nodes = Mat::from_fn(angles.nrows(), axes, |i, axis| (1.0 - angles[(i, axis)].cos()) / 2.0);
    (nodes, weights.iter().map(|weight| (weight / sum).sqrt()).collect())
}

/// The nodes that a pivoted factorisation of the leading eigenvectors picks.
fn telling_nodes(spectrum: &Spectrum, nodes: &Mat<f64>, roots: &[f64], count: usize) -> Mat<f64> {
    let e = knob("E", 1.0);
    let leading =
        Mat::from_fn(roots.len(), count, |i, j| spectrum.functionals[(i, j)] / roots[i].powf(e));
    let diagonal = row_sums(leading.as_ref(), leading.as_ref(), |a, _| a * a);
    let column = |i: usize| {
        product(leading.as_ref(), leading.subrows(i, 1).transpose()).col_as_slice(0).to_vec()
    };
    select(nodes, &Pivoted::new(diagonal, column, |rank, _| rank < count).pivots)
}

/// The design in one landscape, and about its mean square error there. There is none if that is lost in
/// rounding.
fn search(
    landscape: &dyn Landscape,
    kernel: &dyn UnitKernel,
    count: usize,
    budget: &Budget,
) -> Option<(Mat<f64>, f64)> {
    let (axes, k) = (kernel.dimension(), count as f64);
    let resolution = Resolution::new(kernel, count);
    let gaps = |axis| resolution.count(axis).max(2.0);
    let total = knob("N", 12.0) * k + 300.0;
    let modes = knob("M", 2.5) * k + 30.0;
    // About the seconds that all stages take on one core. Small searches go on for longer.
    let seconds = (total * k * (modes + 40.0 * axes as f64) + 2.0 * modes.powi(3)) * 6e-9;
    let pace =
        (0.3 / seconds).clamp(1.0, 4.0).min(3.0 / seconds) * budget.effort() * knob("PACE", 1.0);
    let t0 = std::time::Instant::now();
    if pace < knob("MINPACE", 0.3) {
        return by_trace(landscape, axes, count, gaps, budget);
    }
    let (nodes, roots) = quadrature(&resolution, axes, total);
    let spectrum = Spectrum::new(landscape, nodes.clone(), &roots, modes as usize);
    let square = spectrum
        .values
        .get(count)
        .copied()
        .filter(|&square| square > RESOLVED * spectrum.values[0])?;
    let mut points = telling_nodes(&spectrum, &nodes, &roots, count);
    let show = |points: &Mat<f64>| {
        if knob("V", 0.0) > 0.0 {
            eprintln!(
                "  design {:.4} {:?}",
                (spectrum.soft_maximum(points, 10, budget).0.exp() / square).sqrt(),
                t0.elapsed()
            );
        }
    };
    show(&points);
    for (squarings, evaluations) in STAGES {
        let objective = |points: &Mat<f64>| spectrum.soft_maximum(points, squarings, budget);
        move_points(&mut points, gaps, (evaluations * pace).ceil() as usize, budget, objective);
        show(&points);
    }
    Some((points, square))
}

/// For many points: scattered ones, moved to lower the mean square of the power function.
fn by_trace(
    landscape: &dyn Landscape,
    axes: usize,
    count: usize,
    gaps: impl Fn(usize) -> f64,
    budget: &Budget,
) -> Option<(Mat<f64>, f64)> {
    let k = count as f64;
    let all = even_points(count * (1 + knob("P", 6.0) as usize), axes);
    let probes = landscape.embed(all.subrows(count, all.nrows() - count).to_owned());
    let mut points = all.subrows(0, count).to_owned();
    let evaluations =
        (3.0 / (k * k * (k + 80.0 * axes as f64) * 4e-10)).min(60.0) * budget.effort();
    move_points(&mut points, gaps, evaluations as usize, budget, |points| {
        Trial::new(landscape, points.as_ref(), budget).soft_maximum(&probes, knob("SH", 1.0) as i32)
    });
    let squares = Trial::new(landscape, points.as_ref(), budget).squares(&probes);
    let mean = squares.iter().sum::<f64>() / squares.len() as f64;
    (mean > RESOLVED).then_some((points, 8.0 * mean / k))
}

/// A good design in the unit cube, and the binary exponent of about its error.
pub fn optimised(problem: &Problem, count: usize, budget: &Budget) -> Option<(Mat<f64>, i32)> {
    let kernel = problem.unit_kernel(BINARY64).filter(|kernel| kernel.fill_error() < 1e-3)?;
    let ((points, square), exponent) = match search(&kernel, &*kernel, count, budget) {
        Some(found) => (found, 0),
        None if problem.dimension() > MOST_AXES => return None,
        None => {
            let survey = Survey::new(problem, count, budget)?;
            let found = search(&*survey.landscape, &*kernel, count, budget);
            let greedy = || (survey.greedy.clone(), (survey.greedy_error / 30.0).powi(2));
            (found.unwrap_or_else(greedy), survey.exponent)
        }
    };
    Some((points, exponent + (unit(problem)? + square.log2() / 2.0).floor() as i32))
}
