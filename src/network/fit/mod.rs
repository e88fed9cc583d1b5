//! From data to a model, with all that is proved about it.

mod patched;
mod premises;
mod second_stage;

use std::sync::Arc;

use super::least_squares::{
    HURRIED, Leverages, MOST_CHOSEN, choose, default_neurons, least_squares,
};
use super::optimal::{FEW, Given, Optimal, Rows};
use super::patches::{Patchwork, Table};
use super::{Data, FitError, Solver};
use crate::approx::Budget;
use crate::model::system::{covariance, remark_ridge};
use crate::model::{
    Chosen, ErrorBound, ErrorClaim, Layer, LeastRadius, Model, Network, NetworkError, Refutation,
    SlopeBound,
};
use crate::number::BINARY64;
use crate::problem::{Design, Noise, Numbers, Problem, ProblemError, Transform};
use second_stage::{Candidate, Dense, SecondStage};

/// The most samples that each get a neuron, once the budget is used up.
const MOST_HURRIED_SAMPLES: usize = 600;

/// Past this many samples, a fit keeps its system for the cross-validation.
const WORTH_KEEPING: usize = 1000;

/// The corners of cells, for each neuron, that bound the slopes of a fit with no radius.
const QUICK_CORNERS: usize = 200;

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
#[non_exhaustive]
pub enum Method {
    /// A neuron on each sample, with the optimal weights.
    Optimal,
    /// Least squares on all rows with some of them as centres, since they are too many for that.
    TooManyRows,
    /// Small networks on patches of the domain, blended, since the rows are too many for one.
    Patches,
    /// Least squares, since the dense system needs more bits than are affordable for so many rows.
    TooFlat,
    /// The same with few centres, since the time was up.
    Hurried,
    /// Fewer neurons, chosen greedily and then moved.
    Greedy,
    /// Fewer neurons, by interpolation on a design of their own.
    TwoStep,
}

/// What is known of one target.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Findings {
    /// No function of a smaller norm fits the samples.
    pub least_radius: LeastRadius,
    /// If the data contradict the radius and the noise.
    pub refutation: Option<Refutation>,
    /// Given a radius that is not refuted, bounds the network's error over the domain.
    pub error_bound: Option<ErrorBound>,
    /// The same for each network of fewer neurons that was not kept.
    pub alternatives: Vec<(Method, ErrorBound)>,
    /// Bounds the network's derivative along each axis over the domain.
    pub gradient_bounds: Vec<SlopeBound>,
    /// The largest difference between the network and a row, with no promise.
    pub largest_residual: f64,
    /// The bound on the error in the target's units, which differ from those of f under a logarithm.
    pub error_in_units: Option<f64>,
}

/// What a fit starts from.
#[derive(Clone, Copy)]
pub(super) struct Origin<'a> {
    /// What was chosen from the data.
    pub chosen: &'a Chosen,
    /// A fit of the same data, kernel and mean, whose network takes the place of the optimal one.
    pub earlier: Option<&'a Fit>,
}

/// The best network of all rows, and the dense fit on which the proofs rest.
struct FirstStage {
    optimal: Optimal,
    network: Network,
    method: Method,
    leverages: Leverages,
}

/// What the rows say of one target.
struct Proved {
    least_radius: LeastRadius,
    refutation: Option<Refutation>,
    largest_residual: f64,
}

/// A model, and what was found on the way.
pub struct Fit {
    /// The model. It gives no bands if the prior [is refuted](Fit::is_refuted).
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
    /// If the first network is one of least squares.
    pub(super) leverages: Leverages,
    /// The system of a dense fit, where it would take long to factor again.
    pub(super) solver: Option<Solver>,
    /// If the rows are many.
    pub(super) patchwork: Option<Arc<Patchwork>>,
}

impl Fit {
    /// Fits every target of `data` under one problem, which was fixed before the data were read. For one
    /// that is to be chosen from them, use a [`Recipe`](super::Recipe).
    pub fn new(
        problem: &Problem,
        data: &Data,
        size: Size,
        budget: &Budget,
    ) -> Result<Fit, FitError> {
        let origin = Origin { chosen: &Chosen::new(), earlier: None };
        Ok(Fit::from(origin, problem, data, size, budget)?.with_slopes(budget))
    }

    /// A fit with every neuron and no bounds on its slopes.
    pub(super) fn full(problem: &Problem, data: &Data, budget: &Budget) -> Result<Fit, FitError> {
        let origin = Origin { chosen: &Chosen::new(), earlier: None };
        Fit::from(origin, problem, data, Size::Full, budget)
    }

    /// It has no bounds on its slopes yet, since it may be only a trial.
    pub(super) fn from(
        origin: Origin,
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
            Size::Error(_) if problem.transform() != Transform::None => {
                return Err(FitError::ErrorOfLogarithm);
            }
            Size::Neurons(0) => return Err(FitError::NotPositive("number of neurons")),
            _ => data.check(problem)?,
        }
        budget.report("fitting");
        if let Some(covariance) = covariance(problem) {
            NetworkError::expect(
                "samples, one for each row of the covariance,",
                data.rows(),
                covariance.size(),
            )?;
        } else if origin.earlier.is_some_and(|fit| fit.patchwork.is_some())
            || data.are_many(problem)?
        {
            return patched::fit(origin, problem, data, size, budget);
        }
        let Some(FirstStage { optimal, network, method, leverages }) =
            first_stage(origin, problem, data, size, budget)?
        else {
            return patched::fit(origin, problem, data, size, budget);
        };
        network.check_finite()?;
        let is_refuted = optimal.refutations.iter().any(Option::is_some);

        let candidates = if is_refuted {
            vec![Candidate { network, method, errors: Vec::new() }]
        } else {
            let judge = Dense::new(&optimal, budget);
            let stage = SecondStage::new(&judge, budget);
            match size {
                Size::Neurons(count) if count < network.neurons() => {
                    stage.fewer(&network, count, None)?
                }
                Size::Error(goal) => {
                    vec![stage.fewest(network.clone(), method, goal, || Some(network))]
                }
                _ => vec![stage.prove(network, method, None, false)],
            }
        };
        let network = candidates[0].network.clone();
        network.check_finite()?;
        let Optimal { prover, ridge, refutations, solver, .. } = optimal;
        let solver = Some(solver).filter(|_| {
            method == Method::Optimal && origin.earlier.is_none() && data.rows() > WORTH_KEEPING
        });
        let least: Vec<_> = (0..refutations.len()).map(|t| prover.least_radius(t)).collect();
        let samples = prover.support().points.rows();
        let misses = worst_rows(&network, data)?;
        let mut model = Model::new(network, Some(prover))?;
        let mut proved = Vec::new();
        for (target, (least_radius, refutation)) in least.into_iter().zip(refutations).enumerate() {
            let (Miss { size, point, value }, is_unused) = (&misses[target], samples < data.rows());
            // A row that the proofs did not use may still contradict them.
            let mut by_row = || model.confront(target, point, *value);
            let refutation =
                refutation.or_else(|| (is_unused && !budget.is_over()).then(&mut by_row)?);
            proved.push(Proved { least_radius, refutation, largest_residual: *size });
        }
        let fit = Fit::of(model, candidates, proved, (size, ridge), budget)?;
        let ridge = origin.earlier.map_or(fit.ridge, |earlier| earlier.ridge);
        Ok(Fit { rows: data.rows(), samples, ridge, leverages, solver, ..fit })
    }

    /// The findings for a model of the first candidate, whose ridge is for the kernel on the unit cube.
    fn of(
        model: Model,
        mut candidates: Vec<Candidate>,
        proved: Vec<Proved>,
        (size, ridge): (Size, f64),
        budget: &Budget,
    ) -> Result<Fit, FitError> {
        let (kept, network) = (candidates.remove(0), model.network());
        network.check_finite()?;
        let findings =
            |(target, Proved { least_radius, refutation, largest_residual }): (usize, Proved)| {
                let error = |candidate: &[ErrorBound]| {
                    candidate.get(target).filter(|_| refutation.is_none()).cloned()
                };
                let alternative = |other: &Candidate| Some((other.method, error(&other.errors)?));
                Findings {
                    least_radius,
                    error_in_units: error(&kept.errors)
                        .map(|it| it.in_units(network, target, budget)),
                    error_bound: error(&kept.errors),
                    alternatives: candidates.iter().filter_map(alternative).collect(),
                    gradient_bounds: Vec::new(),
                    largest_residual,
                    refutation,
                }
            };
        let findings = proved.into_iter().enumerate().map(findings).collect();
        let (samples, amplitude) = (model.samples(), network.layer.kernel.amplitude().to_f64());
        let model = model.with_claim(ErrorClaim::of(&kept.errors, ridge));
        Ok(Fit {
            model: if budget.is_over() { model.cut_short() } else { model },
            method: kept.method,
            rows: samples,
            samples,
            ridge: ridge * amplitude,
            findings,
            is_reached: !matches!(size, Size::Error(goal) if !kept.is_within(goal)),
            leverages: Vec::new(),
            solver: None,
            patchwork: None,
        })
    }

    pub(super) fn with_slopes(mut self, budget: &Budget) -> Fit {
        budget.report("the gradient");
        if !self.is_refuted() {
            for (target, findings) in self.findings.iter_mut().enumerate() {
                findings.gradient_bounds = gradient_bounds(self.model.network(), target, budget);
            }
        }
        if budget.is_over() { Fit { model: self.model.cut_short(), ..self } } else { self }
    }

    /// Whether the data contradict the radius and the noise that were stated.
    pub fn is_refuted(&self) -> bool {
        self.model.refuted_target().is_some()
    }
}

/// There is none if the kernel is too flat for so many rows, which patches then take.
fn first_stage(
    Origin { chosen, earlier }: Origin,
    problem: &Problem,
    data: &Data,
    size: Size,
    budget: &Budget,
) -> Result<Option<FirstStage>, FitError> {
    let rows = data.distinct_rows(problem.noise(), problem.transform())?;
    let given = earlier.map(|fit| fit.model.network().under(problem)).transpose()?;
    let dense = |rows: &[usize]| {
        let (points, values) = (data.points().select_rows(rows), data.values().select_rows(rows));
        let rows = Rows { points: &points, values: &values, chosen };
        let settings = |fit: &Fit| {
            let network = fit.model.network();
            Given {
                bits: network.bits(),
                ridge: fit.ridge / network.layer.kernel.amplitude().to_f64(),
            }
        };
        Optimal::new(problem, rows, earlier.map(settings), budget)
    };
    let stage = |optimal, (network, leverages), method| {
        Some(FirstStage {
            optimal,
            network,
            method: earlier.map_or(method, |fit| fit.method),
            leverages: earlier.map_or(leverages, |fit| fit.leverages.clone()),
        })
    };
    let mut method = Method::Hurried;
    let is_hurried = budget.is_over() && covariance(problem).is_none();
    if !is_hurried || rows.len() <= MOST_HURRIED_SAMPLES {
        match dense(&rows)
            .and_then(|optimal| check_interpolation(&optimal.network, data).map(|()| optimal))
        {
            Err(FitError::Network(NetworkError::IllConditioned { .. }))
                if covariance(problem).is_none() =>
            {
                if rows.len() > MOST_CHOSEN && earlier.is_none() {
                    return Ok(None);
                }
                method = Method::TooFlat
            }
            other => {
                let optimal = other?;
                let network = given.unwrap_or_else(|| optimal.network.clone());
                return Ok(stage(optimal, (network, Vec::new()), Method::Optimal));
            }
        }
    }
    let layer = Layer::bare(problem)?;
    let ridge = remark_ridge(&layer, problem.radius().map_or(1.0, |radius| radius.to_f64()));
    let pick = |ridge, most| {
        choose(problem, data, &rows, ridge, if budget.is_over() { HURRIED } else { most })
    };
    let mut samples = pick(ridge, MOST_CHOSEN)?;
    if budget.is_over() {
        samples.truncate(HURRIED);
    }
    let optimal = dense(&samples)?;
    if let Some(network) = given {
        return Ok(stage(optimal, (network, Vec::new()), method));
    }
    let asked = if let Size::Neurons(count) = size { count.min(MOST_CHOSEN) } else { 0 };
    let centres = pick(0.0, default_neurons(data.rows()).max(asked))?;
    budget.report("least squares on all rows");
    let fitted = least_squares(
        problem,
        data,
        &Table::new(problem, data)?,
        (&centres, optimal.ridge),
        budget,
    )?;
    Ok(stage(optimal, fitted, method))
}

/// The network of a full fit, where one dense solve is all that it depends on.
pub(super) fn network_alone(problem: &Problem, data: &Data) -> Option<Network> {
    let is_untuned = matches!(problem.noise(), Noise::Exact | Noise::Gaussian(_));
    data.check(problem).ok()?;
    (is_untuned && problem.radius().is_none() && !data.are_many(problem).ok()?).then_some(())?;
    let rows = data.distinct_rows(problem.noise(), problem.transform()).ok()?;
    (rows.len() > FEW).then_some(())?;
    let solver = Solver::new(problem, data.points().select_rows(&rows)).ok()?;
    let network = solver.fit(data.values().select_rows(&rows)).ok()?;
    (network.check_finite().is_ok() && check_interpolation(&network, data).is_ok())
        .then_some(network)
}

/// Checks that a network of exact samples passes through them.
fn check_interpolation(network: &Network, data: &Data) -> Result<(), FitError> {
    let problem = network.problem();
    if !problem.noise().is_exact() {
        return Ok(());
    }
    let (values, mean) =
        (&data.values().rounded().map(|y| problem.transform().apply(y)), problem.mean().to_f64());
    let misses = (network.values(data.points())? - values).abs();
    let is_pinned = |row: usize| {
        let (domain, bits) = (problem.domain(), network.bits());
        Design::new(domain, data.points().row(row)).is_ok_and(|point| {
            let x = &point.in_unit_cube(domain, bits).balls(bits)[0];
            problem.trend().is_none() && network.layer.kernel.value(x, x).upper().is_zero()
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
                return Err(NetworkError::IllConditioned { bits: network.bits() }.into());
            }
        }
    }
    Ok(())
}

/// The row that is furthest from a network.
#[derive(Clone)]
struct Miss {
    size: f64,
    point: Numbers,
    value: f64,
}

/// For each target.
fn worst_rows(network: &Network, data: &Data) -> Result<Vec<Miss>, FitError> {
    let none = Miss { size: -1.0, point: data.points().select_rows(&[0]), value: f64::NAN };
    let mut worst = vec![none; network.targets()];
    data.for_each_chunk(|points, values, _| {
        let misses = network.values(points)?.map(|y| network.problem().transform().undo(y))
            - values.rounded();
        for (target, worst) in worst.iter_mut().enumerate() {
            let row = misses.column(target).iamax();
            let (size, value) = (misses[(row, target)].abs(), values.rounded()[(row, target)]);
            if size > worst.size {
                *worst = Miss { size, point: points.select_rows(&[row]), value };
            }
        }
        Ok(())
    })?;
    Ok(worst)
}

fn gradient_bounds(network: &Network, target: usize, budget: &Budget) -> Vec<SlopeBound> {
    let problem = network.problem();
    let each = if network.bits() > BINARY64 { 40.0 * f64::from(network.bits()) } else { 1.0 };
    let cost = (80.0 + each * network.neurons_at_a_point() as f64)
        * (problem.dimension() * network.targets()) as f64;
    // A cover of thousands of neurons stays far from tight, so it gets less work.
    let evaluations = 2e8 / cost / (network.neurons() as f64 / 2000.0).max(1.0);
    // Unless there are bands to prove too, the cover could take most of a small fit's time.
    let quick = (QUICK_CORNERS * network.neurons().max(100) / problem.dimension()) as f64;
    let evaluations = if problem.radius().is_none() { evaluations.min(quick) } else { evaluations };
    // A cell takes an evaluation at each corner, and a few cells in many dimensions gain nothing.
    let cells = evaluations * budget.effort() / 2f64.powi(problem.dimension() as i32);
    let is_futile = problem.dimension() > 5 && cells < 4.0 * 2f64.powi(problem.dimension() as i32)
        || budget.is_over();
    network.slope_bounds(target, if is_futile { 0 } else { evaluations as usize }, budget)
}
