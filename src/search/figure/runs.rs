//! Chooses the runs that narrow the bracket on a maximum most.
//!
//! A run can raise the lower end, or lower the upper one. The best run for the former has the largest expected
//! improvement, and that for the latter has the highest band. Whichever promises more is taken. It is then
//! believed to read as predicted, while the rest of its batch is chosen.

use faer::{Mat, MatRef};

use super::ends::best_point;
use super::envelope::{DIGITS, Envelope, Place, Samples, direction, height};
use super::many::Heights;
use crate::approx::Budget;
use crate::problem::{Design, Figure, Noise};

/// Ends of bands within about this share of the bracket's width of the highest count toward the upper end.
/// So a run gets credit for lowering one of several equal peaks.
const SOFTNESS: f64 = 0.05;
/// How much more a rise of the lower end counts than a fall of the upper one. It brings a better point too.
const PREFERENCE: f64 = 10.0;

/// About the logarithm of E max(0, z + N) for a standard normal N, with the right slope at 0 and the right tail.
fn log_improvement(z: f64) -> f64 {
    let below = -0.5 * z * z - 0.918_938_5 - (1.0 + 1.253_314 * z.abs() + z * z).ln();
    if z > 0.0 { (z + below.exp()).ln() } else { below }
}

fn soft_maximum(values: impl Iterator<Item = f64> + Clone, softness: f64) -> f64 {
    let top = values.clone().fold(f64::MIN, f64::max);
    top + softness * values.map(|value| ((value - top) / softness).exp()).sum::<f64>().ln()
}

/// Points of the cube for the next run, the most promising first.
fn candidates(envelope: &Envelope, seed: u64, budget: &Budget) -> Mat<f64> {
    let Envelope { samples, deviation, ridge, .. } = envelope;
    let probes = samples.probes(seed);
    let best = envelope.at(probes.as_ref()).into_iter().rev().take(samples.count().min(8));
    let best = best.map(|place| place.mean).fold(f64::MIN, f64::max);
    // A reading with noise resolves only a part of what is unknown at its point.
    let improvement = |Place { mean, power }| {
        let learnt = deviation * power * power / (power * power + ridge).sqrt();
        learnt.ln() + log_improvement((mean - best) / learnt)
    };
    let rising = envelope.peaks(probes.as_ref(), improvement, budget);
    let rise = improvement(envelope.at(rising.as_ref())[0]).exp();

    let width = envelope.highest(probes.as_ref(), 1.0) - envelope.highest(probes.as_ref(), -1.0);
    let highest = envelope.peaks(probes.as_ref(), |place| envelope.end(place, 1.0) / width, budget);
    let pool = faer::concat![[highest], [probes]];
    let (places, shared) =
        (envelope.at(pool.as_ref()), envelope.covariance(pool.as_ref(), pool.subrows(0, 1)));
    let afterward = |(i, place): (usize, &Place)| {
        let square =
            place.power.powi(2) - shared[(i, 0)].powi(2) / (places[0].power.powi(2) + ridge);
        envelope.end(Place { power: square.max(0.0).sqrt(), ..*place }, 1.0)
    };
    let fall = soft_maximum(places.iter().map(|&place| envelope.end(place, 1.0)), SOFTNESS * width)
        - soft_maximum(places.iter().enumerate().map(afterward), SOFTNESS * width);
    if PREFERENCE * rise > fall {
        faer::concat![[rising], [highest]]
    } else {
        faer::concat![[highest], [rising]]
    }
}

/// The envelope once these points have been sampled, and have read as it predicts.
fn believing(envelope: &Envelope, points: MatRef<f64>) -> Option<Envelope> {
    let mut samples = envelope.samples.clone();
    samples.values.extend(envelope.at(points).iter().map(|place| place.mean));
    samples.points = faer::concat![[samples.points], [points.to_owned()]];
    let mut next = Envelope::new(samples, envelope.ridge)?;
    next.deviation = envelope.deviation;
    Some(next)
}

/// At most `count` runs for a maximum or a minimum, beside the `pending` ones. None lies where the bands prove
/// that the figure is not attained.
pub fn next_runs(
    figure: &Figure,
    count: usize,
    pending: Option<&Design>,
    budget: &Budget,
) -> Option<Design> {
    let (domain, sign) = (figure.problem().domain(), direction(figure));
    let (attained, banded) = best_point(figure, budget)?;
    let attained = height(figure, attained.value().to_f64());
    let pending =
        pending.map_or(Mat::zeros(0, domain.dimension()), |all| Samples::in_cube(figure, all));
    if let Some(heights) = Heights::new(figure, &banded, budget) {
        return heights.runs(count, pending, attained);
    }
    let mut envelope = Envelope::new(Samples::of(figure)?, banded.ridge())?;
    if pending.nrows() > 0 {
        envelope = believing(&envelope, pending.as_ref())?;
    }
    let (may_repeat, mut chosen) =
        (matches!(figure.problem().noise(), Noise::Gaussian(_)), Vec::new());
    for index in (0..count).take_while(|_| !budget.is_over()) {
        let seed = budget.seed().wrapping_add(envelope.samples.count() as u64);
        let candidates =
            Design::near(domain, candidates(&envelope, seed, budget).as_ref(), DIGITS)?;
        let (places, bands) = (Samples::in_cube(figure, &candidates), banded.at(&candidates));
        let is_worth_a_run = |&i: &usize| {
            let mut taken = envelope.samples.points.row_iter();
            let is_taken = taken.any(|taken| (places.row(i) - taken).norm_max() < 1e-9);
            (bands[i] * sign).upper() > attained && (may_repeat || !is_taken)
        };
        let Some(next) = (0..candidates.len()).find(is_worth_a_run) else { break };
        chosen.extend(candidates.points().nth(next)?.iter().cloned());
        if index + 1 < count {
            envelope = believing(&envelope, places.subrows(next, 1))?;
        }
    }
    Design::new(domain, chosen).ok()
}
