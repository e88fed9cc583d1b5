//! Witnesses for a known function: networks from above, and alternating residuals from below.

mod centres;
mod fit;
mod kind;
mod periodic;
mod probes;
mod refine;

use centres::Centres;
use fit::{Fitted, Fitter};
use kind::Kind;
use periodic::Periodic;
use probes::Probes;
use refine::{Aim, even_cells, refine};

use crate::approx::Budget;
use crate::number::{BINARY64, simd};
use crate::problem::{Norm, Problem, Target};
use crate::rules::Step;
use crate::rules::cover::{MOST_AXES, Partition};
use crate::rules::known::{
    KnownAlternation, KnownError, KnownLobes, KnownNetwork, MOST_TERMS, Stencil,
};
use crate::rules::neurons::Line;

/// The most neurons that are fitted for a lower bound on an interval.
const MOST_SUBTRACTED: usize = 128;
/// The same on a line of a box, times the dimension.
const MOST_SUBTRACTED_IN_A_BOX: usize = 24;
/// A network that misses its goal by this factor is not worth polishing.
const HOPELESS: f64 = 30.0;
/// The most networks that are tried on one line.
const MOST_TRIES: usize = 3;

/// The most neurons that are searched for.
pub fn most_neurons(budget: &Budget) -> usize {
    ((400.0 * budget.effort().cbrt()) as usize).min(2000)
}

/// Roughly, what a cover that the budget allows will lose for a weight of 1, among `count` neurons.
fn penalty(kind: &dyn Kind, probes: &Probes, count: usize, budget: &Budget) -> f64 {
    let dimension = if probes.line.is_some() { 1 } else { probes.points.ncols() };
    let width = |cells: f64| kind.rate() / (cells * budget.effort()).powf(1.0 / dimension as f64);
    let loss = match kind.stencil() {
        Stencil::Cubic => width(2e4).powi(4) / 500.0,
        Stencil::Linear => width(1e5).powi(2) / 16.0,
    };
    // From three dimensions on, the cells are too few to go to where the error is largest.
    let scarcity = if dimension > 2 { 40.0 } else { 1.0 };
    // However fine the cells, the bound on a sum's rounding grows with its terms and their sizes.
    let rounding = 1.4e-15 * (count as f64).powf(1.5);
    (loss * scarcity * if kind.cancels() { 0.01 } else { 1.0 }).max(rounding).clamp(1e-14, 1e-2)
}

/// A network with a small error at the probes. It stops early at one that `is_settled`.
fn search(
    (problem, kind): (&Problem, &dyn Kind),
    probes: &Probes,
    count: usize,
    is_settled: &dyn Fn(&Fitted) -> bool,
    budget: &Budget,
) -> Option<(KnownNetwork, Fitted)> {
    let penalty = penalty(kind, probes, count, budget);
    let fitter = Fitter::new(kind, (probes.points.as_ref(), &probes.values), penalty, budget);
    let (points, values) = probes.for_least_squares(count);
    let rough = Fitter::new(kind, (points.as_ref(), &values), penalty, budget);
    let grown = rough.grow(&kind.candidates(probes, count), count);
    let mut fit = fitter.project(grown.units.clone());
    if fit.units.is_empty() {
        return None;
    }
    if !is_settled(&fit) {
        let starts = kind.starts(probes, &grown);
        fit = fitter.project(rough.best_of(grown, starts).units);
    }
    if problem.norm() == Norm::Sup {
        fit = fitter.level(fit, is_settled);
    }
    Some((kind.network(problem, &fit, probes.scale)?, fit))
}

/// Both ends of e1(f, 0).
pub fn own_size(problem: &Problem, target: &Target, budget: &Budget) -> Vec<Step> {
    let (probes, network) = (Probes::on_cube(problem, target, 0), KnownNetwork::default());
    let square = simd::dot(&probes.values, &probes.values) / probes.values.len() as f64;
    let aim = Aim { tolerance: 1e-6, typical: square.sqrt() * probes.scale, goal: None };
    let (partition, peak) = refine((problem, target), &network, Partition::default(), aim, budget);
    let at = |point: Vec<f64>| {
        let (target, network) = (target.clone(), network.clone());
        let line = Line(point.into_iter().map(Some).collect());
        Step::from(KnownAlternation { target, network, line, parameters: vec![0.0] })
    };
    let mut steps: Vec<Step> = if problem.norm() == Norm::Sup {
        peak.into_iter().chain([probes.point(probes.peak())]).map(at).collect()
    } else {
        let (target, network, partition) = (target.clone(), network.clone(), partition.clone());
        vec![KnownLobes { target, network, neurons: 0, partition }.into()]
    };
    steps.push(KnownError { target: target.clone(), network, partition }.into());
    steps
}

/// A network of at most `neurons` ≥ 1 neurons, unless it plainly misses `goal`.
pub fn network(
    problem: &Problem,
    target: &Target,
    neurons: usize,
    goal: Option<f64>,
    budget: &Budget,
) -> Option<KnownError> {
    if problem.dimension() > MOST_AXES {
        return None;
    }
    let count = neurons.min(most_neurons(budget));
    let probes = Probes::on_cube(problem, target, count);
    let root_volume = problem.domain().measure().to_f64().sqrt();
    let estimate = |fit: &Fitted| {
        probes.scale
            * match problem.norm() {
                Norm::Sup => fit.largest_error(),
                Norm::Rms => fit.typical_error(),
                Norm::L2 => fit.typical_error() * root_volume,
            }
    };
    let is_settled =
        |fit: &Fitted| goal.is_some_and(|goal| !(0.7..HOPELESS).contains(&(estimate(fit) / goal)));
    let run = |kind: &dyn Kind| search((problem, kind), &probes, count, &is_settled, budget);
    let (network, fit) = match &target.activation {
        Some(activation) => run(&Periodic::new(problem.domain(), activation)?)?,
        None => run(&Centres(&*problem.unit_kernel(BINARY64)?, problem.domain()))?,
    };
    let (typical, estimate) = (fit.typical_error() * probes.scale, estimate(&fit));
    if goal.is_some_and(|goal| estimate > 1.02 * goal) {
        return None;
    }
    let slack = goal.map_or(0.0, |goal| (goal / estimate - 1.0) / 4.0);
    let aim = Aim { tolerance: slack.clamp(2e-3, 0.1).max(2e-3), typical, goal };
    let (partition, _) = refine((problem, target), &network, Partition::default(), aim, budget);
    Some(KnownError { target: target.clone(), network, partition })
}

/// Among the values of at least this size, the index of the largest in each run of one sign.
fn peaks(values: &[f64], least: f64) -> Vec<usize> {
    let mut peaks: Vec<usize> = Vec::new();
    for (index, value) in values.iter().enumerate().filter(|(_, value)| value.abs() >= least) {
        match peaks.last_mut() {
            Some(last) if (values[*last] > 0.0) == (*value > 0.0) => {
                *last = if value.abs() > values[*last].abs() { index } else { *last };
            }
            _ => peaks.push(index),
        }
    }
    peaks
}

/// `count` increasing indices at which the values alternate, with the least size as large as can be.
fn alternating(values: &[f64], count: usize) -> Option<(Vec<usize>, f64)> {
    let all = peaks(values, f64::MIN_POSITIVE);
    let mut sizes: Vec<f64> = all.iter().map(|&index| values[index].abs()).collect();
    sizes.sort_by(f64::total_cmp);
    let enough = sizes.partition_point(|&least| peaks(values, least).len() >= count);
    let least = sizes[enough.checked_sub(1)?];
    Some((peaks(values, least)[..count].to_vec(), least))
}

/// Networks with their residuals at the probes, from no neuron up, until one alternates well.
///
/// A best network of n neurons has the 2n + 1 alternations that are needed, unless its centres run into
/// an end or into each other. Each further neuron then adds two, and raises the need by one.
fn residuals(
    (problem, kind): (&Problem, &Centres),
    probes: &Probes,
    neurons: usize,
    goal: Option<f64>,
    budget: &Budget,
) -> Vec<(KnownNetwork, Vec<f64>)> {
    let mut all = vec![(KnownNetwork::default(), probes.values.clone())];
    let is_sup = problem.norm() == Norm::Sup;
    let goal = goal.filter(|_| is_sup).map(|goal| goal / probes.scale);
    let own = peaks(&probes.values, goal.map_or(0.99, |goal| 1.01 * goal)).len();
    let dimension = problem.dimension();
    let most = if dimension == 1 { MOST_SUBTRACTED } else { MOST_SUBTRACTED_IN_A_BOX / dimension };
    if neurons > most || is_sup && own > neurons {
        return all;
    }
    let mut count = neurons;
    for _ in 0..MOST_TRIES {
        let is_settled = |fit: &Fitted| {
            goal.is_some_and(|goal| {
                fit.largest_error() < goal
                    || peaks(&fit.errors, 1.01 * goal).len() > neurons + fit.units.len()
            })
        };
        let Some((network, fit)) = search((problem, kind), probes, count, &is_settled, budget)
        else {
            break;
        };
        let largest = fit.largest_error();
        let least = goal.map_or(largest * if is_sup { 0.5 } else { 0.1 }, |goal| 1.01 * goal);
        let missing = (neurons + count + 1).saturating_sub(peaks(&fit.errors, least).len());
        let is_last = missing == 0 || largest <= least || network.neurons() < count;
        all.push((network, fit.errors));
        if is_last {
            break;
        }
        count += missing.min(4 + neurons / 4);
    }
    all
}

/// The diagonal, and the lines along each axis through the function's peak.
fn lines(problem: &Problem, target: &Target) -> Vec<Line> {
    let dimension = problem.dimension();
    let mut all = vec![Line(vec![None; dimension])];
    if dimension > 1 && problem.norm() == Norm::Sup {
        let probes = Probes::on_cube(problem, target, 0);
        let peak = probes.point(probes.peak());
        let along = |axis| Line((0..dimension).map(|k| (k != axis).then_some(peak[k])).collect());
        all.extend((0..dimension.min(MOST_AXES)).map(along));
    }
    all
}

/// Lower bounds for `neurons` ≥ 1, from the signs of f itself and of its residual after as many neurons.
pub fn signs(
    problem: &Problem,
    target: &Target,
    neurons: usize,
    goal: Option<f64>,
    budget: &Budget,
) -> Vec<Step> {
    let (dimension, is_sup) = (problem.dimension(), problem.norm() == Norm::Sup);
    let applies = target.activation.is_none() && neurons < MOST_TERMS && (is_sup || dimension == 1);
    let applies = applies && problem.domain().is_box();
    let Some(kernel) = problem.unit_kernel(BINARY64).filter(|_| applies) else { return Vec::new() };
    let mut steps = Vec::new();
    for line in lines(problem, target) {
        if !kernel.is_totally_positive(&line.moving()) || budget.is_over() {
            continue;
        }
        let probes = Probes::on_line(problem, target, line, neurons);
        let Some((line, ticks)) = &probes.line else { continue };
        for (network, errors) in residuals(
            (problem, &Centres(&*kernel, problem.domain())),
            &probes,
            neurons,
            goal,
            budget,
        ) {
            let Some((peaks, least)) = alternating(&errors, neurons + network.neurons() + 1) else {
                continue;
            };
            let target = target.clone();
            steps.push(if is_sup {
                let parameters = peaks.iter().map(|&index| ticks[index]).collect();
                KnownAlternation { target, network, line: line.clone(), parameters }.into()
            } else {
                let typical = least * probes.scale;
                let aim = Aim { tolerance: 0.02, typical, goal: None };
                let start = even_cells((peaks.len().ilog2() + 6).clamp(9, 14));
                let (partition, _) = refine((problem, &target), &network, start, aim, budget);
                KnownLobes { target, network, neurons, partition }.into()
            });
        }
    }
    steps
}
