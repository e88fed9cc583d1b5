//! Finds points whose values and gradients leave a small power function.
//!
//! The search takes d + 1 close samples for each point, and moves them together.

use faer::Mat;
use rug::Integer;

use crate::approx::{Budget, Refinement};
use crate::number::{BINARY64, Ball};
use crate::problem::Problem;
use crate::rules::Fact;
use crate::rules::cover::Partition;
use crate::rules::neurons::Pairs;
use crate::search::descent::move_points;
use crate::search::modes::{gaussian_scales, log_widths};
use crate::search::soft_maximum::Trial;
use crate::search::survey::{Survey, wide_cost};

/// The most values and derivatives at the default effort.
const MOST_FUNCTIONALS: f64 = 420.0;
/// With more axes, a cover by cells costs too much.
const MOST_AXES: usize = 4;
/// From one number of points that is searched for to the next, the logarithm of the error falls by this. A
/// search is seldom so unlucky, so the bound does not rise with the neurons.
const RUNG: f64 = 0.2;
/// The logarithm of the factor by which such points usually miss the rough width.
const LOSS: f64 = 0.7;
/// The sharpness and the number of evaluations of each stage.
const STAGES: [(i32, f64); 4] = [(1, 60.0), (3, 50.0), (10, 40.0), (30, 30.0)];

/// The number of points that promises most, and roughly the logarithm of its bound for the unit ball.
fn promise(scales: &[f64], neurons: &Integer, budget: &Budget) -> Option<(usize, f64)> {
    let each = scales.len() + 1;
    let most = (MOST_FUNCTIONALS * budget.effort().cbrt()) as usize / each;
    let widths = log_widths(scales, most * each + 1);
    let (mut last, mut rungs) = (0.0, Vec::new());
    for count in (1..=most).take_while(|count| *neurons >= 2 * count) {
        if widths[count * each] <= last - RUNG {
            last = widths[count * each];
            let added = Ball::new(&(neurons.clone() - 2 * count), 64);
            rungs.push((count, last + LOSS - added.ln_1p().to_f64() / 2.0));
        }
    }
    rungs.into_iter().min_by(|a, b| a.1.total_cmp(&b.1))
}

/// Good points, and the logarithm to base 2 of the largest power function that was seen for them.
fn optimised_points(problem: &Problem, count: usize, budget: &Budget) -> Option<(Mat<f64>, f64)> {
    let (axes, each) = (problem.dimension(), problem.dimension() + 1);
    let survey = Survey::new(problem, count * each, budget)?;
    let (landscape, all) = (&*survey.landscape, (count * each) as f64);
    // Closer samples would drown the error in rounding.
    let closeness = (1e-6 / survey.greedy_error).clamp(0.01, 0.1);
    let width = |axis: usize| closeness / survey.resolution.count(axis).max(1.0);
    let clusters = |points: &Mat<f64>| {
        Mat::from_fn(count * each, axes, |i, axis| {
            points[(i / each, axis)] * (1.0 - width(axis))
                + if i % each == axis { width(axis) } else { 0.0 }
        })
    };
    let probes =
        |per_point: f64| landscape.embed(survey.resolution.grid(per_point * all + 200.0, 0.5, &[]));
    let (coarse, fine) = (probes(3.0 * each as f64), probes(8.0 * each as f64));
    let pace =
        (3e7 / (coarse.nrows() as f64 * all * (all + 80.0))).clamp(0.2, 2.0) * budget.effort();
    // P-greedy crowds the boundary, where half of a gradient is wasted.
    let mut points =
        Mat::from_fn(count, axes, |i, axis| 0.5 + 0.9 * (survey.greedy[(i, axis)] - 0.5));
    for (sharpness, evaluations) in STAGES {
        let probes = if sharpness > 10 { &fine } else { &coarse };
        let objective = |points: &Mat<f64>| {
            let samples = clusters(points);
            let (value, slopes) =
                Trial::new(landscape, samples.as_ref(), budget).soft_maximum(probes, sharpness);
            let slope = |i: usize, axis: usize| {
                (0..each).map(|j| slopes[(i * each + j, axis)]).sum::<f64>()
            };
            (value, Mat::from_fn(count, axes, slope))
        };
        let gaps = |axis| survey.resolution.count(axis);
        move_points(&mut points, gaps, (evaluations * pace).ceil() as usize, budget, objective);
    }
    let samples = clusters(&points);
    let largest = Trial::new(landscape, samples.as_ref(), budget)
        .squares(&fine)
        .into_iter()
        .fold(0.0, f64::max);
    let middle = |i: usize, axis: usize| {
        let mean = (0..each).map(|j| samples[(i * each + j, axis)]).sum::<f64>() / each as f64;
        (mean * 65536.0).round() / 65536.0
    };
    Some((Mat::from_fn(count, axes, middle), f64::from(survey.exponent) + largest.log2() / 2.0))
}

/// Roughly the least logarithm of a bound on e1(`neurons`) from a design and greedy neurons, for a Gaussian.
pub fn hope_of_designs(problem: &Problem, neurons: &Integer) -> Option<f64> {
    let (scales, most) = (gaussian_scales(problem)?, neurons.to_usize().filter(|n| *n <= 1000)?);
    let scale = problem.error_scale(&*problem.unit_kernel(BINARY64)?)?.ln().to_f64();
    let widths = log_widths(&scales, most + 1).into_iter().enumerate();
    widths
        .map(|(count, width)| scale + width - ((most - count + 1) as f64).ln() / 2.0)
        .reduce(f64::min)
}

/// An upper bound on e1(`neurons`) for a Gaussian, if it promises to beat the one whose logarithm is `rival`.
pub fn bound_by_pairs(
    problem: &Problem,
    neurons: &Integer,
    rival: f64,
    budget: &Budget,
) -> Option<Fact> {
    let scales =
        gaussian_scales(problem).filter(|scales| (2..=MOST_AXES).contains(&scales.len()))?;
    let scale = problem.error_scale(&*problem.unit_kernel(BINARY64)?)?.ln().to_f64();
    let (count, promised) = promise(&scales, neurons, budget)?;
    if promised + scale >= rival {
        return None;
    }
    let (points, seen) = optimised_points(problem, count, budget)?;
    let (unit, all) = (seen.round() as i32, (count * (scales.len() + 1)) as f64);
    let added = Ball::new(&(neurons.clone() - 2 * count), 64);
    let hoped = seen * std::f64::consts::LN_2 + scale - added.ln_1p().to_f64() / 2.0;
    let bound = |bits: u32| {
        // The tolerance, and about the nanoseconds for one point and for all, on one core.
        let (tolerance, each, work) = match bits {
            BINARY64 => (0.02, 300.0 + 10.0 * all + 0.1 * all * all, 1e9),
            _ => (
                0.08,
                all * (100.0 * wide_cost(bits)
                    + 0.1 * all * (f64::from(bits) / 19.0 + 1.0).powi(2)),
                1e10,
            ),
        };
        let evaluations = (work * budget.effort() / each) as usize;
        let (neurons, points, partition) = (neurons.clone(), points.clone(), Partition::default());
        let witness = Pairs { neurons, points, bits, unit, partition };
        Fact::refined(problem, witness, Refinement { tolerance, goal: None, evaluations }, budget)
            .ok()
    };
    let plain = (unit > -17).then(|| bound(BINARY64)).flatten();
    let is_resolved =
        plain.as_ref().is_some_and(|fact| unit > -14 || fact.value().logarithm() < hoped + 0.4);
    if is_resolved { plain } else { bound((40 - 2 * unit).max(64) as u32).or(plain) }
}
