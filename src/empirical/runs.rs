//! Measured errors, averaged over the repeats of each pair of samples and hidden units.

use super::Error;
use super::sweep::Run;

const MAX_PAIRS: usize = 10_000;
/// A network overfits if a smaller one has this many times less error on as many samples.
const OVERFITTING: f64 = 2.0;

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
    let mut pairs: Vec<Pair> = groups.map(average).collect();
    if pairs.len() > MAX_PAIRS {
        return Err(Error(format!(
            "the runs have more than the limit of {MAX_PAIRS} distinct pairs"
        )));
    }
    if let Some(Pair { samples, hidden, .. }) = pairs.iter().find(|pair| pair.error == 0.0) {
        return Err(Error(format!(
            "the error is exactly 0 with {samples} samples and {hidden} hidden units, and a model of \
             positive errors cannot fit that; is the target constant?"
        )));
    }
    check_variety(&pairs)?;
    pairs.chunk_by_mut(|a, b| a.samples == b.samples).for_each(discount_overfitting);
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

/// Among pairs with the same samples, gives those past the best size its error, if any overfits.
fn discount_overfitting(pairs: &mut [Pair]) {
    let best = (0..pairs.len()).min_by(|&a, &b| pairs[a].error.total_cmp(&pairs[b].error));
    let larger = &mut pairs[best.unwrap_or(0)..];
    let least = larger[0].error;
    if larger.iter().any(|pair| pair.error > OVERFITTING * least) {
        larger.iter_mut().for_each(|pair| pair.attainable_error = least);
    }
}

/// The fewer of the distinct numbers of samples and the distinct numbers of hidden units.
pub(super) fn levels(pairs: &[Pair]) -> usize {
    let distinct = |axis: fn(&Pair) -> f64| {
        let values = pairs.iter().map(|pair| axis(pair).to_bits());
        values.collect::<std::collections::BTreeSet<u64>>().len()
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
        let logs =
            nalgebra::DVector::from_iterator(pairs.len(), pairs.iter().map(|pair| axis(pair).ln()));
        logs.add_scalar(-logs.mean()).normalize()
    };
    if centred_logs(|pair| pair.samples).dot(&centred_logs(|pair| pair.hidden)) > 0.9999 {
        let cause = "samples and hidden units grow in step in these runs, so their effects cannot be \
                     told apart; vary each with the other fixed";
        return Err(Error(cause.into()));
    }
    Ok(())
}
