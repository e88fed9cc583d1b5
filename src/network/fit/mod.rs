//! From data to a model, with all that is proved about it.

mod second_stage;

use super::many_rows::{MOST_CHOSEN, choose, default_neurons, least_squares};
use super::neurons::Layer;
use super::optimal::Optimal;
use super::solver::{covariance, remark_ridge};
use super::{Data, ErrorClaim, FitError, Model, Network};
use crate::approx::Budget;

use crate::number::{BINARY64, Ball};
use crate::problem::{Axis, Design, Noise, Norm, Problem, ProblemError};

use crate::rules::data::Neurons;
use second_stage::{Candidate, SecondStage};

/// The most samples that each get a neuron.
pub(super) const MOST_SAMPLES: usize = 5000;

/// How many neurons a network is to have.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Size {
    /// One for each sample, where a dense solve can take them.
    #[default]
    Full,
    /// At most this many.
    Neurons(usize),
    /// As few as are found for which the error is proved to be at most this.
    Error(f64),
}

/// How a network was made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// A neuron on each sample, with the optimal weights.
    Optimal,
    /// Least squares on all rows with some of them as centres, since they are too many for that.
    TooManyRows,
    /// The same, since the dense system needs more bits than are affordable for so many rows.
    TooFlat,
    /// Fewer neurons, chosen greedily and then moved.
    Greedy,
    /// Fewer neurons, by interpolation on a design of their own.
    TwoStep,
}

/// What is known of one target. Bounds are proved, and rounded outward.
#[derive(Clone, Debug, Default)]
pub struct Findings {
    /// No function of a smaller norm fits the samples. With Gaussian noise, a smaller one would give
    /// such samples less than once in a million times.
    pub least_radius: f64,
    /// If the data refute the prior: a level that the noise must have for the radius to hold. For exact
    /// samples it is a bound on each one's error.
    pub least_noise: Option<f64>,
    /// Given a radius, bounds the network's error over the domain.
    pub error_bound: Option<f64>,
    /// The same for each network of fewer neurons that was not kept.
    pub alternatives: Vec<(Method, f64)>,
    /// Bounds the network's derivative along each axis over the domain. It may be infinite.
    pub gradient_bounds: Vec<f64>,
    /// The largest difference between the network and a row, with no promise.
    pub largest_residual: f64,
}

/// A model, and what was found on the way.
pub struct Fit {
    /// The model. Its bands mean nothing if the prior [is refuted](Fit::is_refuted).
    pub model: Model,
    /// How its network was made.
    pub method: Method,
    /// The number of rows.
    pub rows: usize,
    /// The number of distinct samples that the proofs rest on.
    pub samples: usize,
    /// The γ of (M + γΣ)c = y − mean in the fit that the network is, or comes from.
    pub ridge: f64,
    /// One for each target.
    pub findings: Vec<Findings>,
    /// Whether the error that was asked for, if any, is proved.
    pub is_reached: bool,
}

impl Fit {
    /// Fits every target of `data` under one problem.
    pub fn new(
        problem: &Problem,
        data: &Data,
        size: Size,
        budget: &Budget,
    ) -> Result<Fit, FitError> {
        match size {
            Size::Error(_) if problem.radius().is_none() => {
                return Err(ProblemError::NoRadius.into());
            }
            Size::Error(error) if error.is_nan() || error <= 0.0 => {
                return Err(FitError::NotPositive("error"));
            }
            Size::Neurons(0) => return Err(FitError::NotPositive("number of neurons")),
            _ => data.check(problem.domain())?,
        }
        let rows = data.distinct_rows(problem.noise())?;
        budget.report("fitting");
        let (optimal, samples, network, method) = first_stage(problem, data, &rows, size, budget)?;
        network.check_finite()?;
        let finding = |&(least_radius, least_noise)| Findings {
            least_radius,
            least_noise,
            ..Findings::default()
        };
        let mut findings: Vec<Findings> = optimal.least.iter().map(finding).collect();
        let is_refuted = findings.iter().any(|findings| findings.least_noise.is_some());

        let stage = SecondStage::new(&optimal, budget);
        let mut candidates = match size {
            _ if is_refuted => vec![Candidate { network, method, errors: Vec::new() }],
            Size::Neurons(count) if count < network.neurons() => {
                stage.fewer(&network, count, None)?
            }
            Size::Error(goal) => vec![stage.fewest(network, method, goal)],
            _ => vec![stage.prove(network, method, None, false)],
        };
        let kept = candidates.remove(0);
        kept.network.check_finite()?;
        let residuals = largest_residuals(&kept.network, data)?;
        budget.report("the gradient");
        for (target, findings) in findings.iter_mut().enumerate() {
            findings.error_bound = kept.errors.get(target).copied();
            let alternative = |other: &Candidate| Some((other.method, *other.errors.get(target)?));
            findings.alternatives = candidates.iter().filter_map(alternative).collect();
            findings.largest_residual = residuals[target];
            if !is_refuted {
                findings.gradient_bounds = gradient_bounds(&kept.network, target, budget);
                findings.least_noise = unexplained(problem, findings);
            }
        }
        let is_reached = !matches!(size, Size::Error(goal) if !kept.is_within(goal));
        let ridge = optimal.estimate.0 * optimal.network.layer.kernel.amplitude().to_f64();
        let claim = ErrorClaim::of(&findings, optimal.estimate.0);
        let model = Model::with_prover(kept.network, optimal.prover).with_claim(claim);
        Ok(Fit {
            model,
            method: kept.method,
            rows: data.rows(),
            samples,
            ridge,
            findings,
            is_reached,
        })
    }

    /// Whether the data contradict the radius and the noise that were stated.
    pub fn is_refuted(&self) -> bool {
        self.findings.iter().any(|findings| findings.least_noise.is_some())
    }
}

/// The dense fit with the number of its samples, and the best network of all rows.
fn first_stage(
    problem: &Problem,
    data: &Data,
    rows: &[usize],
    size: Size,
    budget: &Budget,
) -> Result<(Optimal, usize, Network, Method), FitError> {
    let dense = |rows: &[usize]| {
        Optimal::new(
            problem,
            &data.points().select_rows(rows),
            &data.values().select_rows(rows),
            budget,
        )
    };
    let mut method = Method::TooManyRows;
    if rows.len() <= MOST_SAMPLES && data.rows() == data.points().rows() {
        match dense(rows)
            .and_then(|optimal| check_interpolation(&optimal.network, data).map(|()| optimal))
        {
            Err(FitError::IllConditioned { .. }) if covariance(problem).is_none() => {
                method = Method::TooFlat
            }
            other => {
                let optimal = other?;
                let network = optimal.network.clone();
                return Ok((optimal, rows.len(), network, Method::Optimal));
            }
        }
    }
    if let Some(covariance) = covariance(problem) {
        FitError::expect(
            "samples, one for each row of the covariance,",
            data.rows(),
            covariance.size(),
        )?;
    }
    let layer = Layer::new(problem, data.points().select_rows(&[]), BINARY64)?;
    let ridge = remark_ridge(&layer, problem.radius().map_or(1.0, |radius| radius.to_f64()));
    let samples = choose(problem, data, rows, ridge, MOST_CHOSEN)?;
    let optimal = dense(&samples)?;
    let asked = if let Size::Neurons(count) = size { count.min(MOST_CHOSEN) } else { 0 };
    let centres = choose(problem, data, rows, 0.0, default_neurons(data.rows()).max(asked))?;
    budget.report("least squares on all rows");
    let network = least_squares(problem, data, &centres, optimal.estimate.0)?;
    Ok((optimal, samples.len(), network, method))
}

/// Checks that a network of exact samples passes through them.
fn check_interpolation(network: &Network, data: &Data) -> Result<(), FitError> {
    let problem = network.problem();
    if !problem.noise().is_exact() {
        return Ok(());
    }
    let (values, mean) = (data.values().rounded(), problem.mean().to_f64());
    let misses = (network.values(data.points())? - values).abs();
    let is_pinned = |row: usize| {
        let (domain, bits) = (problem.domain(), network.bits());
        Design::new(domain, data.points().row(row)).is_ok_and(|point| {
            let x = &point.in_unit_cube(domain, bits).balls(bits)[0];
            network.layer.kernel.value(x, x).upper().is_zero()
        })
    };
    // Only a formula can have a finite rank.
    let is_exhausted = network.bits() >= 1024 && !problem.kernel().formulas().is_empty();
    for (values, misses) in values.column_iter().zip(misses.column_iter()) {
        let scale = values.add_scalar(-mean).amax() + 1e-9 * mean.abs();
        for (row, &miss) in misses.iter().enumerate() {
            if miss > 1e-12 * scale + 1e-15 * mean.abs() && (is_exhausted || is_pinned(row)) {
                return Err(FitError::Unreachable { line: data.line(row) });
            } else if miss.is_nan() || miss > 1e-4 * scale {
                return Err(FitError::IllConditioned { bits: network.bits() });
            }
        }
    }
    Ok(())
}

fn largest_residuals(network: &Network, data: &Data) -> Result<Vec<f64>, FitError> {
    let mut largest = vec![0.0; network.targets()];
    data.for_each_chunk(|points, values| {
        let misses = network.values(points)? - values.rounded();
        largest
            .iter_mut()
            .zip(misses.column_iter())
            .for_each(|(largest, misses)| *largest = misses.amax().max(*largest));
        Ok(())
    })?;
    Ok(largest)
}

/// A row that the proofs did not use may still lie further from the network than the error and the noise
/// together allow. The noise then has to be above its stated level, which is returned.
fn unexplained(problem: &Problem, findings: &Findings) -> Option<f64> {
    let level = match problem.noise() {
        Noise::Exact => 0.0,
        Noise::Bounded(level) | Noise::L2 { level, covariance: None } => {
            level.enclose(64).lower_f64()
        }
        _ => return None,
    };
    let volume = match problem.norm() {
        Norm::L2 => problem.domain().volume().to_f64(),
        _ => 1.0,
    };
    let allowed = findings.error_bound? / volume.sqrt() + level;
    (findings.largest_residual > allowed * (1.0 + 1e-6)).then_some(level)
}

fn gradient_bounds(network: &Network, target: usize, budget: &Budget) -> Vec<f64> {
    let Layer { problem, kernel, points, .. } = &*network.layer;
    let neurons = Neurons::new(&**kernel, points, &network.weights, target, kernel.amplitude());
    let each = if network.bits() > BINARY64 { 40.0 * f64::from(network.bits()) } else { 1.0 };
    let cost =
        (80.0 + each * network.neurons() as f64) * (problem.dimension() * network.targets()) as f64;
    // For a rough kernel the cover closes so slowly that it would take most of a small fit's time,
    // unless there are bands to prove too.
    let is_rough = !kernel.derivative(0, 2).is_known() && problem.radius().is_none();
    let share = if is_rough { (network.neurons() as f64 / 1000.0).clamp(0.15, 1.0) } else { 1.0 };
    let evaluations = (2e8 * share * budget.effort() / cost) as usize;
    // A cell takes an evaluation at each corner, and a few cells in many dimensions gain nothing.
    let is_futile = problem.dimension() > 5 && evaluations >> problem.dimension().min(32) < 256;
    let evaluations = if is_futile { 0 } else { evaluations };
    let bound = |(steepest, axis): (Ball, &Axis)| (steepest / axis.side().enclose(64)).upper_f64();
    neurons
        .steepest(evaluations, budget)
        .into_iter()
        .zip(problem.domain().axes())
        .map(bound)
        .collect()
}
