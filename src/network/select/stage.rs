//! How likely a guess is on one set of blocks, with a weak prior, and the way to a likelier one.

use std::f64::consts::LN_2;

use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;

use super::MOST_WIDE_SAMPLES;
use super::guess::{Family, Guess};
use super::likelihood::Likelihood;
use super::sample::{Block, Sample};
use crate::approx::Budget;
use crate::network::solver::BITS_TO_LOSE_WITH_NOISE;

/// About the rows of a patch, which takes the place of a dense solve for a long table.
const PATCH: usize = 401;

/// The logarithms of the shortest and the longest length, in sides of the domain.
const LOG_LENGTHS: [f64; 2] = [-25.0, 9.2];

/// The same for the length of a season, which has no unit.
const LOG_SEASON_LENGTHS: [f64; 2] = [-2.5, 2.5];

/// The prior takes the logarithms of a part's lengths to differ by about this, with heavy tails.
const LENGTH_SCATTER: f64 = 0.4;

/// Its deviation for their mean, about that of typical lengths.
const MEAN_DEVIATION: f64 = 4.0;

/// It charges a deviance of 2 for a ridge far below this, since short lengths can pass for noise.
const SMALL_RIDGE: f64 = 1e-3;

/// The most that a descent's first step, and any step, changes a logarithm.
const REACH: [f64; 2] = [1.5, 4.0];

/// A descent is expected to gain at most this many times its last step.
const HOPE: f64 = 5.0;

/// What the search is held to.
pub(super) struct Limits {
    /// The monomials of a trend that is stated, or 0.
    pub terms: usize,
    /// Those of each trend that may be chosen, ascending.
    pub trends: Vec<usize>,
    /// That of the noise, if it is stated.
    pub variance: Option<f64>,
}

/// A guess with its deviance, that of the prior included.
#[derive(Clone)]
pub(super) struct Scored {
    pub guess: Guess,
    pub score: f64,
}

pub(super) fn best(candidates: impl IntoIterator<Item = Scored>) -> Scored {
    candidates.into_iter().min_by(|a, b| a.score.total_cmp(&b.score)).expect("there is a candidate")
}

/// The search on one set of blocks.
pub(super) struct Stage<'a> {
    pub sample: &'a Sample,
    pub blocks: Vec<Block>,
    pub limits: &'a Limits,
    /// That of the noise, once it is held fixed.
    pub variance: Option<f64>,
    pub budget: &'a Budget,
}

impl Stage<'_> {
    /// The ridge that keeps the fit in binary64. For a few rows, it only keeps this search in it.
    pub fn least_log_ridge(&self) -> f64 {
        let rows = self.sample.neighbourhoods.first().map_or(self.sample.rows(), |_| PATCH);
        let bits = if rows <= MOST_WIDE_SAMPLES { 45.0 } else { BITS_TO_LOSE_WITH_NOISE - 1.0 };
        (rows as f64).ln() - bits * LN_2
    }

    /// What one more parameter must gain, by Schwarz's criterion.
    pub fn price(&self) -> f64 {
        let rows: usize = self.blocks.iter().map(|block| block.values.nrows()).sum();
        (rows.max(20) as f64).ln()
    }

    /// The same for a second part.
    pub fn price_of_part(&self) -> f64 {
        (self.sample.typical.len() + 1) as f64 * self.price()
    }

    pub fn guess(&self, families: Vec<Family>, logs: Vec<f64>) -> Guess {
        Guess { terms: self.limits.terms, ..Guess::new(families, logs) }
    }

    /// The deviance of a weak prior that settles the lengths that the rows do not, with the price of the
    /// parameters. Its gradient and a bound on its Hessian are added to `derivatives`.
    fn prior(
        &self,
        guess: &Guess,
        mut derivatives: Option<&mut (DVector<f64>, DMatrix<f64>)>,
    ) -> f64 {
        let mut deviance = 0.0;
        for (index, part) in guess.parts().enumerate() {
            let count = part.log_lengths.len();
            let offsets = DVector::from_fn(count, |axis, _| {
                part.log_lengths[axis] - self.sample.typical[axis]
            });
            let (mean, size) = (offsets.mean(), count as f64);
            // The offsets from their mean have one degree of freedom fewer than there are axes.
            let (offsets, tail) = (offsets.add_scalar(-mean), 1.5 * (size - 1.0) / size);
            let costs = offsets.map(|offset| (offset / LENGTH_SCATTER).powi(2).ln_1p());
            deviance += (mean / MEAN_DEVIATION).powi(2) + tail * costs.sum();
            let Some((gradient, curvature)) = derivatives.as_deref_mut() else { continue };
            let stiffness =
                offsets.map(|offset| 2.0 * tail / (LENGTH_SCATTER.powi(2) + offset * offset));
            let (pulls, first) = (stiffness.component_mul(&offsets), 2 + index * guess.stride());
            let of_mean = 2.0 / MEAN_DEVIATION.powi(2);
            let (shared, both) =
                ((of_mean * mean - pulls.sum()) / size, (of_mean + stiffness.sum()) / size);
            for k in 0..count {
                gradient[first + k] += pulls[k] + shared;
                curvature[(first + k, first + k)] += stiffness[k];
                for l in 0..count {
                    curvature[(first + k, first + l)] +=
                        (both - stiffness[k] - stiffness[l]) / size;
                }
            }
        }
        let smallness = SMALL_RIDGE / (SMALL_RIDGE + guess.ridge());
        deviance += 2.0 * smallness;
        if let Some((gradient, _)) = derivatives {
            gradient[0] -= 2.0 * smallness * (1.0 - smallness);
        }
        // A period that was searched for is known far more closely than other parameters, and counts twice.
        // The likelihood has paid for a trend already, but one that is there by chance misleads far from the rows.
        let of_seasons: usize =
            guess.seasons.iter().map(|it| if it.is_fixed { 1 } else { 3 }).sum();
        let others =
            (guess.terms.saturating_sub(1) as f64 / 2.0 + of_seasons as f64) * self.price();
        deviance + others + (guess.families.len() - 1) as f64 * self.price_of_part()
    }

    fn range(&self, guess: &Guess, index: usize) -> [f64; 2] {
        match index {
            0 => [self.least_log_ridge(), 7.0],
            // The amplitude stands for the first part's weight, and no other is much larger.
            1 => [0.0, 0.0],
            _ if index >= guess.seasons_start() => match index - guess.seasons_start() {
                own if own.is_multiple_of(2) => LOG_SEASON_LENGTHS,
                own if guess.seasons[own / 2].is_fixed => [0.0, 0.0],
                _ => [-25.0, 25.0],
            },
            _ if (index - 1).is_multiple_of(guess.stride()) => {
                [-25.0, if guess.seasons.is_empty() { 2.0 } else { 12.0 }]
            }
            _ => LOG_LENGTHS,
        }
    }

    /// The nearest guess within the ranges.
    fn evaluate(&self, mut guess: Guess) -> (Scored, Option<Likelihood<'_>>) {
        for index in 0..guess.logs.len() {
            let [least, most] = self.range(&guess, index);
            guess.logs[index] = guess.logs[index].clamp(least, most);
        }
        let likelihood = Likelihood::new(&self.blocks, &guess, self.variance);
        let score =
            likelihood.as_ref().map_or(f64::INFINITY, |it| it.deviance + self.prior(&guess, None));
        (Scored { guess, score }, likelihood)
    }

    pub fn score(&self, guess: Guess) -> Scored {
        self.evaluate(guess).0
    }

    /// The best of some guesses, as they are.
    pub fn pick(&self, guesses: impl IntoIterator<Item = Guess>) -> Scored {
        let guesses: Vec<Guess> = guesses.into_iter().collect();
        best(guesses.into_par_iter().map(|guess| self.score(guess)).collect::<Vec<_>>())
    }

    /// The best of some guesses at a usual level, and then the best of that one's other levels.
    pub fn pick_in_turn<T: Copy + Send + Sync>(
        &self,
        kinds: &[T],
        levels: [f64; 3],
        guess: impl Fn(T, f64) -> Guess + Sync,
    ) -> Scored {
        let score = |&kind: &T| (kind, self.score(guess(kind, levels[1])));
        let all: Vec<_> = kinds.par_iter().map(score).collect();
        let (kind, usual) = all
            .into_iter()
            .min_by(|a, b| a.1.score.total_cmp(&b.1.score))
            .expect("there is a guess");
        best([usual, self.pick([levels[0], levels[2]].map(|level| guess(kind, level)))])
    }

    /// The score's gradient and curvature, with 0 for the variables that an end of their range holds. `last` is
    /// the step that led here, and the gradient before it.
    fn derivatives(
        &self,
        guess: &Guess,
        likelihood: Likelihood,
        last: Option<[DVector<f64>; 2]>,
    ) -> (DVector<f64>, DMatrix<f64>) {
        let mut derivatives = likelihood.derivatives(guess);
        self.prior(guess, Some(&mut derivatives));
        let (mut gradient, mut curvature) = derivatives;
        // The information is no Hessian where the kernel misfits, so a short step corrects it, as in BFGS.
        if let Some([step, before]) = last.filter(|[step, _]| step.amax() < 1.0) {
            let change =
                gradient.zip_zip_map(
                    &before,
                    &step,
                    |now, before, step| if step == 0.0 { 0.0 } else { now - before },
                );
            let image = &curvature * &step;
            let (expected, found) = (image.dot(&step), change.dot(&step));
            let share = (0.8 * expected / (expected - found)).abs().min(1.0);
            let change = if found < expected { image.lerp(&change, share) } else { change };
            if expected > 1e-9 {
                curvature.ger(-expected.recip(), &image, &image, 1.0);
                curvature.ger(change.dot(&step).recip(), &change, &change, 1.0);
            }
        }
        for (index, &log) in guess.logs.iter().enumerate() {
            let [least, most] = self.range(guess, index);
            if log <= least && gradient[index] >= 0.0 || log >= most && gradient[index] <= 0.0 {
                gradient[index] = 0.0;
                curvature.fill_row(index, 0.0);
                curvature.fill_column(index, 0.0);
            }
        }
        (gradient, curvature)
    }

    /// Takes at most so many steps of scoring, and ends sooner once little is left to gain.
    pub fn polish(&self, start: Scored, steps: usize) -> Scored {
        self.polish_toward(start, steps, f64::INFINITY)
    }

    /// The same, and it gives up once its pace shows that it will not come below `goal`.
    pub fn polish_toward(&self, start: Scored, steps: usize, goal: f64) -> Scored {
        if self.budget.is_over() {
            return start;
        }
        let enough = 0.05 + 2e-4 * self.blocks[0].values.nrows() as f64;
        let ((mut best, mut likelihood), mut reach) = (self.evaluate(start.guess), REACH[0]);
        let mut last = None;
        for _ in 0..steps {
            let Some(own) = likelihood.take().filter(|_| !self.budget.is_over()) else { break };
            let (gradient, curvature) = self.derivatives(&best.guess, own, last.take());
            for _ in 0..4 {
                let Some(step) = damped_step(&gradient, &curvature, reach) else { break };
                let expected = -gradient.dot(&step) - step.dot(&(&curvature * &step)) / 2.0;
                if expected < enough {
                    break;
                }
                let logs =
                    best.guess.logs.iter().zip(&step).map(|(log, step)| log + step).collect();
                let (trial, own) = self.evaluate(Guess { logs, ..best.guess.clone() });
                let gain = best.score - trial.score;
                if gain < 0.25 * expected {
                    reach = 0.4 * step.amax();
                } else if gain > 0.7 * expected {
                    reach = reach.max(2.0 * step.amax()).min(REACH[1]);
                }
                if gain > 0.0 {
                    let pace = gain.max(expected);
                    let goes_on = pace > 3.0 * enough && trial.score - HOPE * pace < goal;
                    let moved = DVector::from_fn(step.len(), |k, _| {
                        trial.guess.logs[k] - best.guess.logs[k]
                    });
                    last = Some([moved, gradient]);
                    (best, likelihood) = (trial, own.filter(|_| goes_on));
                    break;
                }
            }
        }
        best
    }
}

/// The step of Levenberg and Marquardt that moves no variable by more than `reach`.
fn damped_step(
    gradient: &DVector<f64>,
    curvature: &DMatrix<f64>,
    reach: f64,
) -> Option<DVector<f64>> {
    // Each variable is damped as its own slope asks, so that one on a long slope does not hold the others back.
    let mut damping = gradient.map(|slope| 1e-3 + 0.1 * slope.abs() / reach);
    for _ in 0..30 {
        let Some(factor) = (curvature + DMatrix::from_diagonal(&damping)).cholesky() else {
            damping *= 10.0;
            continue;
        };
        let step = -factor.solve(gradient);
        if step.amax() <= reach {
            return Some(step);
        }
        damping.zip_apply(&step, |own, step| *own *= (1.3 * step.abs() / reach).max(1.0).powf(1.5));
    }
    None
}
