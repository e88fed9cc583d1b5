//! What the data suggest where nothing is stated: a problem, its error on new rows, and a radius.
//!
//! Everything here is an estimate. What is proved of a fit holds for the problem that was chosen.

mod frame;
mod guess;
mod held_out;
mod likelihood;
mod nearby;
mod outliers;
mod sample;
mod search;
mod seasons;
mod sensitivity;
mod stage;
mod validation;

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

pub(super) use frame::choose_domain;
pub(super) use outliers::{Attempt, held_out_error, without_outliers};
pub use validation::{Validation, suggest_radius};

use super::data::MOST_SAMPLES;
use super::optimal::FEW;
use super::solver::{BITS_TO_LOSE_WITH_NOISE, bits_to_lose};
use super::{Data, FitError};
use crate::approx::Budget;
use crate::kernel::Kernel;
use crate::model::Layer;
use crate::model::system::remark_ridge;
use crate::number::BINARY64;
use crate::problem::{Noise, Outline, Problem, Transform};
use frame::Frame;
use guess::stretched;
use held_out::HeldOut;
use search::Choice;

/// Samples may be exact if noise lowers the deviance by less than this.
const NO_EVIDENCE: f64 = 0.2;

/// Noise is faint below this share of the values' spread.
const FAINT: f64 = 0.003;

/// The rows of the neighbourhood in which exact samples are tried, if there are more than twice as many.
const MOST_TRIED: usize = 1000;

/// The most exact samples that are given more bits than binary64 has.
const MOST_WIDE_SAMPLES: usize = 100;

/// They are, only if the held-out error is below this many times the noise that binary64 needs.
const NOISE_LIMITS: f64 = 20.0;

/// Chooses a domain, a mean or a trend, a kernel and a noise for one target, by their marginal likelihood.
///
/// The axes take `names`, if there are any. Every number is a short decimal, and there is no radius.
///
/// ```
/// use nalgebra::DMatrix;
/// use rbf_bounds::approx::Budget;
/// use rbf_bounds::network::{Data, Fit, Size, Validation, choose_problem};
///
/// let points = DMatrix::from_fn(30, 1, |i, _| i as f64 / 29.0);
/// let data = Data::new(&points, points.map(|x| (6.0 * x).sin()))?;
/// let budget = Budget::default();
/// let problem = choose_problem(&data, 0, &[], &budget)?;
/// let fit = Fit::new(&problem, &data, Size::Full, &budget)?;
/// assert!(Validation::of(&fit, &data, &budget)[0].rmse.unwrap() < 1e-3);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn choose_problem(
    data: &Data,
    target: usize,
    names: &[String],
    budget: &Budget,
) -> Result<Problem, FitError> {
    let outline = Outline { domain: Some(choose_domain(data, names)?), ..Outline::default() };
    Ok(choose(&data.for_target(target), &outline, budget)?.problem)
}

/// A problem that was chosen.
pub(super) struct Selection {
    pub problem: Problem,
    /// Whether the data show no noise. Any that the problem has then only keeps its system in binary64.
    pub is_deterministic: bool,
    /// Whether the noise is tiny beside the values, and no repeats show it.
    pub is_faint: bool,
    /// The deviance of the readings in their own units, with the price of each parameter.
    pub score: f64,
}

/// Chooses what an outline with no kernel leaves open, for data with one target.
pub(super) fn choose(
    data: &Data,
    outline: &Outline,
    budget: &Budget,
) -> Result<Selection, FitError> {
    budget.report("choosing a kernel");
    let (frame, transform) = (Frame::new(data, outline)?, outline.transform.unwrap_or_default());
    let plain = frame.problem(Kernel::exponential(frame.lengths(|_| 1.0))?, None)?;
    data.check(&plain)?;
    // Copies of a row would pass for proof that there is no noise, unless other repeats disagree.
    let distinct = data.distinct_rows(&Noise::Exact, transform);
    let repeats_agree = distinct.is_ok();
    let rows = shuffled(distinct.unwrap_or_else(|_| (0..data.points().rows()).collect()), budget);
    if plain.trend().is_some() {
        Layer::new(&plain, data.points().clone(), BINARY64)?.reproduction()?;
    }
    let is_many = data.rows() > data.points().rows()
        || data.rows() > MOST_SAMPLES && !(repeats_agree && rows.len() <= MOST_SAMPLES);
    let blocks = search::many_blocks(plain.dimension());
    let nearby = is_many.then(|| nearby::neighbourhoods(data, &rows, blocks)).transpose()?;
    let Some((sample, limits)) = frame.standardise(data, &rows, nearby.as_ref()) else {
        return Ok(Selection {
            problem: plain,
            is_deterministic: outline.noise.is_none(),
            is_faint: false,
            score: f64::INFINITY,
        });
    };
    let choice = search::likeliest(&sample, &limits, budget);
    let stretch = |&row: &usize| match transform {
        Transform::None => frame.spread.ln(),
        Transform::Log => frame.spread.ln() + frame.on_scale(sample.values[(row, 0)]),
    };
    let score = choice.score + 2.0 * choice.rows.iter().map(stretch).sum::<f64>();
    let exact = frame.chosen(&choice)?;
    if outline.noise.is_some() {
        return Ok(Selection { problem: exact, is_deterministic: false, is_faint: false, score });
    }
    let rows = &rows[..rows.len().min(MOST_SAMPLES)];
    let weights: f64 = choice.guess.parts().map(|part| part.weight).sum();
    let least = 1.1 * weights * rows.len() as f64 / BITS_TO_LOSE_WITH_NOISE.exp2();
    let ridge =
        if rows.len() <= FEW { choice.guess.ridge().max(least) } else { choice.guess.ridge() };
    let noisy = exact.with_noise(frame.noise(&choice, ridge)?)?;
    let is_faint = repeats_agree && choice.amplitude * ridge < FAINT * FAINT;
    let may_be_exact = repeats_agree && choice.gain_of_noise < NO_EVIDENCE;
    // A patch damps whatever rounding would magnify.
    let exact = (may_be_exact && !budget.is_over()).then(|| match is_many {
        true => frame.chosen(&choice).ok(),
        false => without_noise(&noisy, (&frame, choice), data, rows),
    });
    Ok(Selection {
        problem: exact.flatten().unwrap_or(noisy),
        is_deterministic: may_be_exact,
        is_faint,
        score,
    })
}

fn shuffled(mut rows: Vec<usize>, budget: &Budget) -> Vec<usize> {
    rows.shuffle(&mut ChaCha8Rng::seed_from_u64(budget.seed()));
    rows
}

/// The problem with exact samples, if its fit is as good. Under a flat kernel it need not be: the matrix
/// may need too many bits, or the rounding of the data may be magnified. Shorter lengths may then do.
fn without_noise(
    noisy: &Problem,
    (frame, mut choice): (&Frame, Choice),
    data: &Data,
    rows: &[usize],
) -> Option<Problem> {
    // The crowding of the rows decides, and a neighbourhood shows it at far less cost.
    let near =
        (rows.len() > 2 * MOST_TRIED).then(|| nearby::neighbourhoods(data, rows, (1, MOST_TRIED)));
    let (points, values) = match near.transpose().ok()? {
        Some(near) => (near.points, near.values.as_slice().into()),
        None => (data.points().select_rows(rows), data.values().select_rows(rows)),
    };
    let doubt =
        if points.rows() < rows.len() { 5.0 + noisy.dimension().min(8) as f64 } else { 0.0 };
    let layer = Layer::new(noisy, points.clone(), BINARY64).ok()?;
    let smoothed = HeldOut::new(&layer, remark_ridge(&layer, 1.0))?.trial(&values);
    let is_limited = smoothed.rmse() < NOISE_LIMITS * noisy.noise().level()?.to_f64();
    let (bits, to_lose) = match rows.len() {
        ..=MOST_WIDE_SAMPLES if is_limited => (256, 185.0),
        size => (BINARY64, bits_to_lose(size) - 1.0 - doubt),
    };
    for attempt in 0..if bits == BINARY64 && doubt == 0.0 { 4 } else { 1 } {
        let exact = frame.chosen(&choice).ok()?;
        let layer = Layer::new(&exact, points.clone(), bits).ok()?;
        if let Some(system) =
            HeldOut::new(&layer, 0.0).filter(|system| system.lost_bits() < to_lose)
        {
            let trial = system.trial(&values);
            let is_tame = attempt > 0 || trial.norm <= 10.0 * smoothed.norm;
            return (is_tame && trial.rmse() <= 1.02 * smoothed.rmse()).then_some(exact);
        }
        for part in 0..choice.guess.families.len() {
            choice.guess = stretched(&choice.guess, part, 0.5);
        }
    }
    None
}
