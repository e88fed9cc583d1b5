//! Measured errors, averaged over the repeats of each pair of samples and hidden units.

use std::collections::BTreeSet;

use nalgebra::DVector;

use super::Error;
use super::sweep::Run;
use crate::rules::counted;

const MAX_PAIRS: usize = 10_000;
/// Networks overfit if a smaller one has this many times less error on as many samples, and the gap
/// is this many standard errors wide.
const OVERFITTING_FACTOR: f64 = 2.0;
const OVERFITTING_ERRORS: f64 = 4.0;
/// The deviation of an error's logarithm that is assumed where no repeats show it.
const UNKNOWN_SCATTER: f64 = 0.3;

/// One trained network's error, from a sweep or from anyone's records.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Observation {
    /// How many samples it learnt from.
    pub samples: f64,
    /// Its size.
    pub hidden: f64,
    /// Its error on new samples.
    pub error: f64,
    /// Its error on its own samples, if that is known.
    pub train_error: Option<f64>,
}

impl From<Run> for Observation {
    fn from(run: Run) -> Self {
        Self {
            samples: run.trial.samples as f64,
            hidden: run.trial.hidden as f64,
            error: run.test_error,
            train_error: Some(run.train_error),
        }
    }
}

/// The runs at one number of samples and one of hidden units.
#[derive(Clone, Copy, Debug)]
pub struct Pair {
    /// The number of samples.
    pub samples: f64,
    /// The number of hidden units.
    pub hidden: f64,
    /// How many runs there are.
    pub runs: usize,
    /// Their mean error.
    pub error: f64,
    /// The error to fit. It is a smaller network's where this one overfits, since no model here
    /// can rise with the size, and nobody would choose the larger network.
    pub attainable_error: f64,
    /// How far the mean training error is above the best repeat's.
    pub training_excess: Option<f64>,
}

/// The pairs in ascending order, if they can tell the effect of samples from that of units.
pub(super) fn pairs(observations: &[Observation]) -> Result<Vec<Pair>, Error> {
    let is_count = |value: f64| value.is_finite() && value > 0.0;
    let is_valid = |run: &Observation| {
        is_count(run.samples) && is_count(run.hidden) && (run.error == 0.0 || is_count(run.error))
    };
    if let Some(run) = observations.iter().find(|run| !is_valid(run)) {
        return Err(Error(format!(
            "counts must be positive and errors not negative, unlike {run:?}"
        )));
    }
    let mut sorted = observations.to_vec();
    let key = |run: &Observation| (run.samples, run.hidden, run.error);
    sorted.sort_by(|a, b| key(a).partial_cmp(&key(b)).expect("the values are finite"));
    let groups = sorted.chunk_by(|a, b| (a.samples, a.hidden) == (b.samples, b.hidden));
    let mut pairs: Vec<Pair> = groups.clone().map(average).collect();
    if pairs.len() > MAX_PAIRS {
        return Err(Error(format!(
            "the runs have more than the limit of {MAX_PAIRS} distinct pairs"
        )));
    }
    if let Some(Pair { samples, hidden, .. }) = pairs.iter().find(|pair| pair.error == 0.0) {
        return Err(Error(format!(
            "the error is exactly 0 with {} and {}, and a model of \
             positive errors cannot fit that; is the target constant?",
            counted(samples, "sample"),
            counted(hidden, "hidden unit")
        )));
    }
    check_variety(&pairs)?;
    discount_overfitting(&mut pairs, typical_scatter(groups));
    Ok(pairs)
}

fn average(runs: &[Observation]) -> Pair {
    let count = runs.len() as f64;
    let error = runs.iter().map(|run| run.error / count).sum();
    let train_errors: Option<Vec<f64>> = runs.iter().map(|run| run.train_error).collect();
    let training_excess = train_errors.filter(|errors| errors.len() > 1).map(|errors| {
        let best = errors.iter().copied().fold(f64::INFINITY, f64::min);
        errors.iter().map(|error| (error - best) / count).sum()
    });
    let Observation { samples, hidden, .. } = runs[0];
    Pair { samples, hidden, runs: runs.len(), error, attainable_error: error, training_excess }
}

/// The median over the pairs of the standard deviation of their runs' logarithms.
fn typical_scatter<'a>(groups: impl Iterator<Item = &'a [Observation]>) -> f64 {
    let scatter = |runs: &[Observation]| {
        let logs = DVector::from_iterator(runs.len(), runs.iter().map(|run| run.error.ln()));
        logs.add_scalar(-logs.mean()).norm() / (runs.len() as f64 - 1.0).sqrt()
    };
    let mut scatters: Vec<f64> =
        groups.map(scatter).filter(|scatter| scatter.is_finite()).collect();
    scatters.sort_by(f64::total_cmp);
    scatters.get(scatters.len() / 2).copied().unwrap_or(UNKNOWN_SCATTER)
}

/// If networks clearly overfit anywhere, gives each pair past the best size for its samples that
/// size's error. Doing so on chance differences would hide a floor.
fn discount_overfitting(pairs: &mut [Pair], scatter: f64) {
    let rows = pairs.chunk_by_mut(|a, b| a.samples == b.samples);
    let from_best = rows.map(|row| {
        let best = (0..row.len()).min_by(|&a, &b| row[a].error.total_cmp(&row[b].error));
        &mut row[best.unwrap_or(0)..]
    });
    let rows: Vec<&mut [Pair]> = from_best.collect();
    let overfits = |pair: &Pair, best: &Pair| {
        let standard_error = scatter * (1.0 / pair.runs as f64 + 1.0 / best.runs as f64).sqrt();
        pair.error / best.error
            > OVERFITTING_FACTOR.max((OVERFITTING_ERRORS * standard_error).exp())
    };
    if rows.iter().any(|row| row.iter().any(|pair| overfits(pair, &row[0]))) {
        for row in rows {
            let least = row[0].error;
            row.iter_mut().for_each(|pair| pair.attainable_error = least);
        }
    }
}

/// The fewer of the distinct numbers of samples and the distinct numbers of hidden units.
pub(super) fn levels(pairs: &[Pair]) -> usize {
    let distinct = |axis: fn(&Pair) -> f64| {
        let values = pairs.iter().map(|pair| axis(pair).to_bits());
        values.collect::<BTreeSet<u64>>().len()
    };
    distinct(|pair| pair.samples).min(distinct(|pair| pair.hidden))
}

fn check_variety(pairs: &[Pair]) -> Result<(), Error> {
    if levels(pairs) < 2 {
        return Err(Error(
            "the runs need at least two numbers of samples and two of hidden units".into(),
        ));
    }
    let centred_logs = |axis: fn(&Pair) -> f64| {
        let logs = DVector::from_iterator(pairs.len(), pairs.iter().map(|pair| axis(pair).ln()));
        logs.add_scalar(-logs.mean()).normalize()
    };
    if centred_logs(|pair| pair.samples).dot(&centred_logs(|pair| pair.hidden)) > 0.9999 {
        let cause = "samples and hidden units grow in step in these runs, so their effects cannot be \
                     told apart; vary each with the other fixed";
        return Err(Error(cause.into()));
    }
    Ok(())
}
