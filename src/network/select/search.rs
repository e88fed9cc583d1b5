//! The search for the likeliest kernel: widely on small blocks of rows, then closely on large ones.

use std::f64::consts::LN_2;

use rayon::prelude::*;

use super::NO_EVIDENCE;
use super::guess::{Family, Guess, Season, alone, folded, reordered, stretched};
use super::likelihood::Likelihood;
use super::sample::{Block, Sample};
use super::seasons::seasons;
use super::stage::{Limits, Scored, Stage, best};
use crate::approx::Budget;

/// The family that is tried first, and the others in order of their distance from it.
const FIRST: Family = Family(2.5);
const ROUGHER: [Family; 2] = [Family(1.5), Family(0.5)];
const SMOOTHER: [Family; 2] = [Family(4.5), Family::GAUSSIAN];

/// Up to this many rows are one block while families are compared, and up to twice as many in the end.
const FEW_ROWS: usize = 256;

/// The most rows of a block in the end.
const LARGE_BLOCK: usize = 700;

/// A neighbourhood that is below this share of the typical lengths gets guesses of its own.
const TINY: f64 = 0.02;

/// A trend is tried if it leaves at most this share of the squares that the last one left.
const TREND_LEAVES: f64 = 0.6;

/// The most axes along each of which a streak is tried.
const MOST_STREAK_AXES: usize = 3;

/// What the search found.
pub(super) struct Choice {
    pub guess: Guess,
    /// The factor of the guess's kernel and ridge.
    pub amplitude: f64,
    /// How much the deviance rises without the ridge.
    pub gain_of_noise: f64,
    /// The deviance with the price of each parameter, and the rows that it is of.
    pub score: f64,
    pub rows: Vec<usize>,
}

impl Stage<'_> {
    /// The best of these multiples of the typical lengths, with a few levels of noise.
    fn afresh(&self, family: Family, multiples: &[f64]) -> Scored {
        let guess = |multiple: f64, ridge: f64| {
            let lengths = self.sample.typical.iter().map(|log| log + multiple.ln());
            let logs = [ridge.ln(), 0.0].into_iter().chain(lengths).collect();
            self.guess(vec![family], logs)
        };
        self.pick_in_turn(multiples, [0.3, 1e-2, 1e-6], guess)
    }

    /// Changes the family of one part, step by step in each direction, for as long as that helps.
    fn vary(&self, start: &Scored, part: usize, families: [&[Family]; 2]) -> Vec<Scored> {
        let walk = |families: &[Family]| {
            let mut found = vec![start.clone()];
            for &family in families {
                let last = &found[found.len() - 1];
                let is_rougher = family.0 < last.guess.families[part].0;
                let starts = if is_rougher { [1.2, 2.5] } else { [0.45, 0.75] }.map(|multiple| {
                    let mut guess = stretched(&last.guess, part, multiple);
                    guess.families[part] = family;
                    guess
                });
                let next = self.polish_toward(self.pick(starts), 9, last.score + 2.0);
                let is_worse = next.score > last.score + 2.0;
                found.push(next);
                if is_worse {
                    break;
                }
            }
            found.split_off(1)
        };
        let (rougher, smoother) = rayon::join(|| walk(families[0]), || walk(families[1]));
        [vec![start.clone()], rougher, smoother].concat()
    }

    /// Multiples of the typical lengths that suit those of a long table's neighbourhoods which are tiny.
    fn finest(&self) -> Vec<f64> {
        let radius = |block: &Block| {
            let square = |(column, &axis): (faer::ColRef<f64>, &usize)| {
                let mean = column.sum() / column.nrows() as f64;
                let squares: f64 = column.iter().map(|x| (x - mean).powi(2)).sum();
                squares / column.nrows() as f64 / (2.0 * self.sample.typical[axis]).exp()
            };
            block.points.col_iter().zip(&block.owners).map(square).sum::<f64>().sqrt()
        };
        let blocks = self.blocks.iter().filter(|_| !self.sample.neighbourhoods.is_empty());
        let radii = blocks.map(radius).filter(|radius| (1e-10..TINY).contains(radius));
        radii.flat_map(|radius| [0.2 * radius, radius]).collect()
    }

    /// Good guesses of one part.
    fn singles(&self) -> Vec<Scored> {
        let long = self.afresh(FIRST, &[1.0, 4.0]);
        let short = self.afresh(FIRST, &[vec![0.25, 0.06, 0.015, 0.004], self.finest()].concat());
        let (steps, is_hopeless) =
            (18 + self.sample.typical.len().min(30), short.score > long.score + 40.0);
        let goal = long.score;
        let (long, short) = rayon::join(
            || self.polish(long, steps),
            || if is_hopeless { short } else { self.polish_toward(short, steps, goal) },
        );
        let found = best([long, short]);
        let found = best(self.streaks(&found).into_iter().chain([found]));
        self.vary(&found, 0, [&ROUGHER, &SMOOTHER])
    }

    /// Guesses that are short along one axis alone. Where lengths are short, a feature may run either way,
    /// and no descent leads from one direction to another.
    fn streaks(&self, found: &Scored) -> Vec<Scored> {
        let typical = &self.sample.typical;
        let shortest = found.guess.logs[2..].iter().zip(typical).map(|(log, usual)| log - usual);
        if !(2..=MOST_STREAK_AXES).contains(&typical.len()) || shortest.fold(0.0, f64::min) > -2.0 {
            return Vec::new();
        }
        let along = |short: usize| {
            let guess = |multiple: f64| {
                let length = |(axis, log): (usize, &f64)| {
                    log + if axis == short { multiple.ln() } else { -LN_2 }
                };
                let logs =
                    [1e-2f64.ln(), 0.0].into_iter().chain(typical.iter().enumerate().map(length));
                self.guess(vec![FIRST], logs.collect())
            };
            self.polish_toward(self.pick([0.1, 0.03].map(guess)), 10, found.score)
        };
        (0..typical.len()).into_par_iter().map(along).collect()
    }

    /// A descent from shorter lengths for the inputs that a single part ignores, since no slope leads back to them.
    fn revived(&self, found: &Scored, steps: usize) -> Option<Scored> {
        let (mut guess, typical) =
            ((found.guess.families.len() == 1).then(|| found.guess.clone())?, &self.sample.typical);
        let offsets: Vec<f64> =
            guess.logs[2..].iter().zip(typical).map(|(log, usual)| log - usual).collect();
        let most = offsets.iter().copied().fold(f64::INFINITY, f64::min) + 3.0;
        offsets.iter().any(|offset| *offset > most + 1.0).then_some(())?;
        guess.logs[2..]
            .iter_mut()
            .zip(typical)
            .for_each(|(log, usual)| *log = log.min(usual + most));
        Some(self.polish_toward(Scored { guess, score: f64::INFINITY }, steps, found.score))
    }

    fn without_noise(&self, guess: &Guess) -> Scored {
        self.score(Guess {
            logs: [&[self.least_log_ridge()], &guess.logs[1..]].concat(),
            ..guess.clone()
        })
    }

    /// Good guesses of two parts, the longer first. There are none if they come nowhere near `single`.
    fn sums(&self, single: &Scored) -> Vec<Scored> {
        let sum = |[long, short]: [f64; 2], weight: f64, ridge: f64| {
            let (long, short) =
                (stretched(&single.guess, 0, long), stretched(&single.guess, 0, short));
            let start = [single.guess.logs[0] + f64::ln(ridge), 0.0];
            let logs = [&start, &long.logs[2..], &[weight.ln()], &short.logs[2..]].concat();
            self.guess(vec![FIRST; 2], logs)
        };
        // Either some of the noise is a short scale, or the single part has a long one beneath it.
        let noise = single.guess.ridge();
        let offsets =
            single.guess.logs[2..].iter().zip(&self.sample.typical).map(|(log, usual)| log - usual);
        let own = offsets.fold(f64::INFINITY, f64::min).exp();
        let shorts = [0.2, 0.04, 0.008, 0.0016]
            .into_iter()
            .chain(self.finest().into_iter().map(|finest| finest / own));
        let finer: Vec<Guess> = shorts.map(|short| sum([1.0, short], noise, 0.3)).collect();
        let coarser = [[1.0, 0.3], [1.0, 0.1], [1.0, 0.02], [5.0, 0.5], [25.0, 0.5], [25.0, 0.15]];
        let coarser = || {
            self.pick_in_turn(&coarser, [0.2, 1e-2, 1e-4], |scales, weight| {
                sum(scales, weight, 1.0)
            })
        };
        let goal = single.score + 0.75 * self.price_of_part();
        let (finer, coarser) = rayon::join(
            || self.polish_toward(self.pick(finer), 18, goal),
            || self.polish_toward(coarser(), 18, goal),
        );
        let mut found = vec![best([finer, coarser])];
        if found[0].score > goal {
            return Vec::new();
        }
        for part in [1, 0] {
            found.extend(self.vary(&best(found.clone()), part, [&ROUGHER, &[Family::GAUSSIAN]]));
        }
        found
    }

    /// The best guesses with each trend that is worth a trial, from one with none.
    fn trends(&self, plain: &Scored) -> Vec<Scored> {
        let (guess, mut left) = (&plain.guess, self.sample.left_by(1).unwrap_or(0.0));
        let mut found = Vec::new();
        for &terms in &self.limits.trends {
            let Some(now) = self.sample.left_by(terms).filter(|now| *now < TREND_LEAVES * left)
            else {
                continue;
            };
            left = now;
            let last = guess.families.len() - 1;
            let shorter = [(1.0, 0.0), (0.4, 1.5), (0.1, 3.0)].map(|(multiple, more)| {
                let mut own = stretched(guess, 0, multiple);
                own.logs[0] += more;
                own
            });
            let finest = (last > 0).then(|| alone(guess, last, guess.ridge()));
            let start =
                self.pick(shorter.into_iter().chain(finest).map(|own| Guess { terms, ..own }));
            if start.score < plain.score + (2 * terms) as f64 * self.price() {
                found.push(self.polish(start, 8));
            }
        }
        found
    }

    /// Good guesses with these seasons: alone, and beside a part that has none.
    fn seasonal(&self, seasons: &[Season]) -> Vec<Scored> {
        let lengths =
            |multiple: f64| self.sample.typical.iter().map(move |log| log + multiple.ln());
        let guess = |terms: usize, ridge: f64, other: Option<(f64, f64)>| {
            let (mut families, mut logs) =
                (vec![Family::GAUSSIAN; seasons.len()], vec![ridge.ln()]);
            for season in seasons {
                let own = lengths(2.0)
                    .enumerate()
                    .map(|(axis, log)| log + if axis == season.axis { 2.0 } else { 0.0 });
                logs.extend([0.0].into_iter().chain(own));
            }
            if let Some((weight, multiple)) = other {
                families.push(ROUGHER[0]);
                logs.extend([weight.ln()].into_iter().chain(lengths(multiple)));
            }
            logs.extend(seasons.iter().flat_map(|_| [0.4, 0.0]));
            Guess { families, logs, seasons: seasons.to_vec(), terms }
        };
        let usable = self
            .limits
            .trends
            .iter()
            .copied()
            .filter(|&terms| self.sample.left_by(terms).is_some());
        let trends: Vec<usize> = usable.chain([self.limits.terms]).collect();
        let from = |others: &[Option<(f64, f64)>]| {
            let settings = others.iter().flat_map(|&other| [0.1, 3e-3].map(|ridge| (ridge, other)));
            let all = settings
                .flat_map(|(ridge, other)| trends.iter().map(move |&terms| (terms, ridge, other)));
            let found = self
                .polish(self.pick(all.map(|(terms, ridge, other)| guess(terms, ridge, other))), 18);
            let changed =
                self.pick(trends.iter().map(|&terms| Guess { terms, ..found.guess.clone() }));
            if changed.guess.terms == found.guess.terms { found } else { self.polish(changed, 9) }
        };
        let (alone, beside) = rayon::join(
            || from(&[None]),
            || from(&[Some((10.0, 4.0)), Some((1.0, 0.7)), Some((0.05, 0.1))]),
        );
        let varied = (beside.score < alone.score + self.price_of_part())
            .then(|| self.vary(&beside, seasons.len(), [&ROUGHER[1..], &[FIRST]]));
        varied.into_iter().flatten().chain([alone]).collect()
    }

    /// A guess with seasons and a further part, with a long part beneath that too. It may need less of a trend.
    fn deepened(&self, guess: &Guess, steps: usize) -> Option<Scored> {
        let (last, start) = (guess.seasons.len(), guess.seasons_start());
        let size = (last > 0 && guess.families.len() == last + 1)
            .then(|| guess.logs[1 + last * guess.stride()])?;
        let trends = [self.limits.terms].into_iter().chain(self.limits.trends.first().copied());
        let deeper = |(terms, weight): (usize, f64)| {
            let mut own = Guess { terms, ..stretched(guess, last, 0.4) };
            own.logs[1 + last * guess.stride()] -= 0.9;
            let lengths = self.sample.typical.iter().map(|log| log + 1.4);
            own.logs.splice(start..start, [size + weight].into_iter().chain(lengths));
            own.families.push(ROUGHER[0]);
            own
        };
        let first = self.pick(trends.flat_map(|terms| [(terms, 5.0), (terms, 7.5)]).map(deeper));
        (first.score < self.score(guess.clone()).score + 2.0 * self.price_of_part())
            .then(|| self.polish(first, steps))
    }

    /// Guesses with a trend or with seasons that come near one with neither.
    fn structured(&self, plain: &Guess) -> Vec<Scored> {
        let (plain, seasons) = (self.score(plain.clone()), seasons(self.sample));
        // Where there is no noise, a flat kernel follows polynomials by itself.
        let mut found = if plain.guess.logs[0] > self.least_log_ridge() + 5.0 {
            self.trends(&plain)
        } else {
            Vec::new()
        };
        for count in 1..=seasons.len() {
            found.extend(self.seasonal(&seasons[..count]));
        }
        // The stronger wave may be a harmonic of the other.
        if let [first, second] = seasons[..]
            && first.axis == second.axis
            && second.cycles < first.cycles
        {
            found.extend(self.seasonal(&[second]));
        }
        found.retain(|scored| scored.score < plain.score + self.price());
        found
    }
}

/// The neighbourhoods at a long table's finest scale on which the search ends, and the rows of each.
pub(super) fn many_blocks(dimension: usize) -> (usize, usize) {
    if dimension > 3 { (4, 500) } else { (4, 240) }
}

/// The likeliest guess for a sample whose values have about the mean 0.
pub(super) fn likeliest(sample: &Sample, limits: &Limits, budget: &Budget) -> Choice {
    let (rows, dimension) = (sample.rows(), sample.typical.len());
    let stage = |size, neighbourhoods| Stage {
        sample,
        blocks: sample.blocks(size, neighbourhoods),
        limits,
        variance: None,
        budget,
    };
    let small = FEW_ROWS.min(96 + 4 * dimension);
    let wide = if rows <= FEW_ROWS.max(2 * small) && sample.neighbourhoods.is_empty() {
        stage(rows, 1)
    } else {
        stage(small, 2)
    };
    let singles = wide.singles();
    let sums = wide.sums(&best(singles.clone()));

    let mut close = match rows.div_ceil(2) {
        _ if !sample.neighbourhoods.is_empty() => {
            let (finest, size) = many_blocks(dimension);
            stage(size, finest)
        }
        ..=FEW_ROWS => stage(rows, 1),
        half if half <= LARGE_BLOCK => stage(half, 2),
        _ => stage(LARGE_BLOCK, 1),
    };
    let size =
        |stage: &Stage| stage.blocks.iter().map(|block| block.rows.len().pow(2)).sum::<usize>();
    let is_closer = size(&close) != size(&wide);
    let finalists = |mut candidates: Vec<Scored>| {
        candidates.sort_by(|a, b| a.score.total_cmp(&b.score));
        candidates.dedup_by(|a, b| a.score == b.score);
        candidates.truncate(3);
        if is_closer {
            candidates = candidates.into_par_iter().map(|it| close.score(it.guess)).collect();
        } else {
            candidates.truncate(1);
        }
        candidates
    };
    let steps = 12 + dimension.min(40);
    // On more rows each starts some way from its best, so a rival is dropped only if it lags by more than that.
    let contest = |mut all: Vec<Scored>| {
        all.sort_by(|a, b| a.score.total_cmp(&b.score));
        let (start, mut winner) = (all[0].score, close.polish(all[0].clone(), steps));
        let lag = 2.0 * (start - winner.score);
        for rival in all.into_iter().skip(1).take(2) {
            let more = (rival.guess.families.len() > 1).then(|| close.price_of_part());
            if rival.score < winner.score + lag + more.unwrap_or(0.0) {
                winner = best([close.polish_toward(rival, steps, winner.score), winner]);
            }
        }
        winner
    };
    let mut winner = contest([finalists(singles), finalists(sums)].concat());
    // A part so short that no two rows share it is noise, and need not pay for its lengths as that.
    if winner.guess.families.len() == 2 {
        let single = close.pick([0, 1].map(|kept| folded(&winner.guess, kept)));
        if single.score < winner.score + close.price_of_part() {
            winner = best([close.polish(single, steps), winner]);
        }
    }
    if let Some(other) = reordered(&winner.guess) {
        winner = best([close.polish(close.score(other), steps), winner]);
    }
    winner = best(close.revived(&winner, steps).into_iter().chain([winner]));
    // More rows may show that a sum is rougher than it seemed.
    if is_closer && winner.guess.families.len() == 2 {
        for part in [0, 1] {
            let own = winner.guess.families[part].0;
            let rougher: Vec<Family> =
                ROUGHER.into_iter().filter(|family| family.0 < own).collect();
            winner = best(close.vary(&winner, part, [&rougher, &[]]));
        }
    }
    // A descent leaves a ridge that no longer matters where it is.
    let quiet = close.without_noise(&winner.guess);
    let plain = if quiet.score < winner.score + NO_EVIDENCE { &quiet } else { &winner };
    let structured = if budget.is_over() { Vec::new() } else { wide.structured(&plain.guess) };
    let mut noiseless = quiet;
    if !structured.is_empty() {
        winner = best([winner, contest(finalists(structured))]);
        winner = best(close.deepened(&winner.guess, steps).into_iter().chain([winner]));
        noiseless = close.without_noise(&winner.guess);
    }

    if noiseless.score < winner.score + 10.0 && noiseless.guess.logs[0] < winner.guess.logs[0] {
        noiseless = close.polish(noiseless, 10);
    }
    let gain_of_noise = match noiseless.guess.logs[0] < close.least_log_ridge() + 1.0 {
        true => noiseless.score - winner.score,
        false => f64::INFINITY,
    };
    let amplitude = |stage: &Stage, guess: &Guess| {
        Likelihood::new(&stage.blocks, guess, stage.variance).map_or(1.0, |it| it.amplitude)
    };
    let mut winner = best([winner, noiseless]);
    if let Some(variance) = limits.variance {
        // A noise that binary64 cannot resolve leaves the kernel as it is.
        let mut guess = winner.guess.clone();
        guess.logs[0] = (variance / amplitude(&close, &guess)).ln();
        if guess.logs[0] > close.least_log_ridge() + 3.0 {
            close.variance = Some(variance);
            winner = close.polish(close.score(guess), 2 * steps);
        }
    } else if !sample.neighbourhoods.is_empty()
        && winner.guess.families == [Family::GAUSSIAN]
        && winner.guess.logs[0] < close.least_log_ridge() + 1.0
    {
        // Close rows fit better than the least ridge says, which rewards a small amplitude and so short lengths,
        // the more so the longer the table. With the noise held fixed, the amplitude is free to rise eightfold.
        let mut guess = winner.guess.clone();
        guess.logs[0] += 3.0 * LN_2;
        close.variance = Some(amplitude(&close, &winner.guess) * guess.ridge());
        winner.guess = close.polish(close.score(guess), steps).guess;
    }
    let (amplitude, rows) = (
        amplitude(&close, &winner.guess),
        close.blocks.into_iter().flat_map(|block| block.rows).collect(),
    );
    Choice { guess: winner.guess, amplitude, gain_of_noise, score: winner.score, rows }
}
