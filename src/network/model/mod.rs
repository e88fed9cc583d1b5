//! A network with the samples that prove its bands, and its predictions.

mod prover;

use std::sync::OnceLock;

use nalgebra::DMatrix;

pub(super) use prover::Prover;
pub use prover::Support;

use super::{ErrorClaim, FitError, Network, Solver};

use crate::kernel::Points;
use crate::number::Ball64;
use crate::problem::{Noise, Numbers, Problem};

/// Values of a network or of one of its derivatives: a row for each point, a column for each target.
#[derive(Clone, Debug)]
pub struct Estimates {
    /// The network's.
    pub values: DMatrix<f64>,
    /// If the problem states a radius: lower and upper ends between which the unknown function's lie,
    /// and the network's too. They are infinite outside the domain.
    pub band: Option<[DMatrix<f64>; 2]>,
}

/// What a model says of some points.
#[derive(Clone, Debug)]
pub struct Prediction {
    /// The values.
    pub value: Estimates,
    /// The derivative along each axis, if the gradient was asked for.
    pub gradient: Vec<Estimates>,
    /// With Gaussian noise, the usual statistical estimate of each point's standard deviation.
    pub deviations: Option<Vec<f64>>,
    /// Whether each point lies outside the domain.
    pub outside: Vec<bool>,
}

/// A network, with what it takes to put bands around it.
pub struct Model {
    network: Network,
    prover: Option<Prover>,
    claim: Option<ErrorClaim>,
    statistics: OnceLock<Result<Solver, FitError>>,
}

impl Model {
    /// Whether a model of this problem has any use for its samples.
    fn needs_support(problem: &Problem) -> bool {
        problem.radius().is_some() || matches!(problem.noise(), Noise::Gaussian(_))
    }

    /// The model of a network. Its bands are proved anew from `support`, whatever the network is.
    pub(crate) fn new(network: Network, support: Option<Support>) -> Result<Model, FitError> {
        let problem = network.problem();
        let Some(support) = support.filter(|_| Model::needs_support(problem)) else {
            return match Model::needs_support(problem) {
                true => Err(FitError::NoSamples),
                false => {
                    Ok(Model { network, prover: None, claim: None, statistics: OnceLock::new() })
                }
            };
        };
        let Support { points, values, weights, ridges, .. } = &support;
        if points.rows() > super::MOST_DENSE_ROWS {
            return Err(FitError::TooManyRows);
        }
        FitError::expect("targets with samples", values.columns(), network.targets())?;
        FitError::expect("targets with witnesses", weights.rows(), network.targets())?;
        FitError::expect("weights of the samples", weights.columns(), points.rows())?;
        // Bands that each hold with some probability do not hold together with it.
        let most = if matches!(problem.noise(), Noise::Gaussian(_)) { 1 } else { 3 };
        FitError::expect("ridges", ridges.len(), ridges.len().clamp(1, most))?;
        let prover = Prover::new(problem, support)?;
        Ok(Model::with_prover(network, prover))
    }

    pub(super) fn with_prover(network: Network, prover: Prover) -> Model {
        let prover = Model::needs_support(network.problem()).then_some(prover);
        Model { network, prover, claim: None, statistics: OnceLock::new() }
    }

    pub(super) fn prover(&self) -> Option<&Prover> {
        self.prover.as_ref()
    }

    /// The same model, with what it claims of its error.
    pub fn with_claim(self, claim: Option<ErrorClaim>) -> Model {
        Model { claim, ..self }
    }

    /// What it claims of its error, if anything.
    pub fn claim(&self) -> Option<&ErrorClaim> {
        self.claim.as_ref()
    }

    /// The network.
    pub fn network(&self) -> &Network {
        &self.network
    }

    /// The samples and witnesses, if the model has a use for them.
    pub fn support(&self) -> Option<&Support> {
        self.prover.as_ref().map(|prover| &prover.support)
    }

    /// The first target whose samples contradict the radius and the noise, so that its bands mean nothing.
    pub fn refuted_target(&self) -> Option<usize> {
        self.prover.as_ref()?.refuted_target()
    }

    /// Whether this binary64 point may stand for any point that rounds to it. The prediction is then the
    /// same, and its bands hold for both.
    pub(crate) fn may_round(&self, point: &[f64]) -> bool {
        let chart = &self.network.layer.chart;
        let is_inside = || point.iter().enumerate().all(|(axis, &x)| chart.is_well_inside(axis, x));
        chart.rounds()
            && self.prover.iter().all(|prover| prover.layer.chart.rounds())
            && (self.network.problem().radius().is_none() || is_inside())
    }

    /// Predicts at some points, one a row.
    pub fn predict(
        &self,
        points: impl Into<Numbers>,
        gradient: bool,
    ) -> Result<Prediction, FitError> {
        let (points, problem) = (points.into(), self.network.problem());
        let values = self.network.values(&points)?;
        let chart = &self.network.layer.chart;
        let is_outside = |row| match problem.radius() {
            None if chart.rounds() => !chart.contains_rounded(&points, row),
            _ => !chart.contains(&points, row),
        };
        let outside: Vec<bool> = (0..points.rows()).map(is_outside).collect();
        let prover = self.prover.as_ref().filter(|_| problem.radius().is_some());
        prover.inspect(|prover| prover.prepare(gradient));
        // Points share their bound on rounding, so one far outside would widen the others' bands.
        let inside: Vec<usize> = (0..points.rows()).filter(|&row| !outside[row]).collect();
        let fewer = prover.filter(|_| outside.contains(&true)).map(|_| points.select_rows(&inside));
        let within = fewer.as_ref().unwrap_or(&points);
        let banded =
            |values: DMatrix<f64>,
             bands: &(dyn Fn(&Prover, &Points) -> Vec<Vec<Ball64>> + Sync)| {
                let Some(prover) = prover else { return Ok(Estimates { values, band: None }) };
                let targets = values.ncols();
                let ends = prover.layer.in_tiles(within, 2 * targets, |tile| {
                    let bands = bands(prover, tile);
                    let end = |i: usize, j: usize| {
                        if j < targets {
                            bands[j][i].lower()
                        } else {
                            bands[j - targets][i].upper()
                        }
                    };
                    Ok(DMatrix::from_fn(tile.count(), 2 * targets, end))
                })?;
                // One more step outward keeps an end true when it is printed with the fewest digits.
                let side = |first: usize, sign: f64| {
                    let mut side =
                        DMatrix::from_element(values.nrows(), targets, sign * f64::INFINITY);
                    for (i, &row) in inside.iter().enumerate() {
                        for t in 0..targets {
                            let end = (sign * ends[(i, first + t)]).max(sign * values[(row, t)]);
                            side[(row, t)] = sign * end.next_up();
                        }
                    }
                    side
                };
                Ok::<_, FitError>(Estimates {
                    band: Some([side(0, -1.0), side(targets, 1.0)]),
                    values,
                })
            };
        let derivatives = if gradient { self.network.derivatives(&points)? } else { Vec::new() };
        let derivative =
            |(axis, values)| banded(values, &|prover, tile| prover.bands().derivatives(tile, axis));
        Ok(Prediction {
            value: banded(values, &Prover::values)?,
            gradient: derivatives
                .into_iter()
                .enumerate()
                .map(derivative)
                .collect::<Result<_, _>>()?,
            deviations: self.deviations(&points)?,
            outside,
        })
    }

    /// The posterior deviation of a Gaussian process with covariance radius² · K, or K.
    fn deviations(&self, points: &Numbers) -> Result<Option<Vec<f64>>, FitError> {
        let problem = self.network.problem();
        let (Noise::Gaussian(_), Some(support)) = (problem.noise(), self.support()) else {
            return Ok(None);
        };
        let solver = self.statistics.get_or_init(|| Solver::new(problem, support.points.clone()));
        let powers = solver.as_ref().map_err(FitError::clone)?.power(points.clone())?;
        let radius = problem.radius().map_or(1.0, |radius| radius.to_f64());
        Ok(Some(powers.into_iter().map(|power| radius * power).collect()))
    }
}
