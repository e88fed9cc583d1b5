//! Trains perceptrons over a grid of samples and hidden units, and measures them on one test set.

use std::str::FromStr;
use std::sync::Mutex;
use std::time::Instant;

use rand::seq::{SliceRandom, index};
use rayon::prelude::*;

use super::Observation;
use super::perceptron::{Dataset, Perceptron, Training, weight_count};
use super::{Error, robot, stream};

/// The paper's number of test samples, and the most that are taken from a table unasked.
const TEST_SAMPLES: usize = 4000;
/// A table gives one row in this many to the test set.
const TEST_SHARE: usize = 5;
const MAX_SAMPLES: usize = 10_000_000;
const MAX_WEIGHTS: u64 = 1_000_000;
const MAX_TRIALS: usize = 1_000_000;
/// The largest input whose differences are safe from overflow.
const MAX_INPUT: f64 = 1e300;
/// The largest target whose squared errors are safe from overflow.
const MAX_TARGET: f64 = 1e100;

/// The function to learn: where training samples come from, and the test set.
pub struct Task {
    /// The rows to train on, or `None` for the robot, which has as many as are wanted.
    pool: Option<Dataset>,
    test: Dataset,
    seed: u64,
}

impl Task {
    /// A camera on an arm, with five inputs and three outputs. There are 4,000 test samples by default.
    pub fn robot(test_samples: Option<usize>, seed: u64) -> Result<Self, Error> {
        let count = test_samples.unwrap_or(TEST_SAMPLES);
        if !(1..=MAX_SAMPLES).contains(&count) {
            return Err(Error(format!("the test set must have from 1 to {MAX_SAMPLES} samples")));
        }
        Ok(Self { pool: None, test: robot::scenes(count, &mut stream([seed, 0, 0, 0])), seed })
    }

    /// The user's own samples. A random fifth of them, or 4,000 if that is fewer, is by default set
    /// aside for testing, and never trained on.
    pub fn from_data(
        data: &Dataset,
        test_samples: Option<usize>,
        seed: u64,
    ) -> Result<Self, Error> {
        let rows = data.len();
        if rows != data.targets.nrows() || data.inputs.is_empty() || data.targets.is_empty() {
            return Err(Error("each sample needs at least one input and one target".into()));
        }
        if !data.inputs.iter().all(|x| x.abs() <= MAX_INPUT)
            || !data.targets.iter().all(|y| y.abs() <= MAX_TARGET)
        {
            return Err(Error(format!(
                "inputs must be within the limit of ±{MAX_INPUT:e}, and targets within that of ±{MAX_TARGET:e}"
            )));
        }
        let count = test_samples.unwrap_or((rows / TEST_SHARE).clamp(1, TEST_SAMPLES));
        if count == 0 || count >= rows {
            return Err(Error(format!(
                "cannot test on {count} of the {rows} rows: testing and training each need at least one"
            )));
        }
        let mut order: Vec<usize> = (0..rows).collect();
        order.shuffle(&mut stream([seed, 0, 0, 0]));
        let (test, pool) = order.split_at(count);
        Ok(Self { pool: Some(data.select(pool)), test: data.select(test), seed })
    }

    /// The seed that settles every random choice.
    pub(crate) fn seed(&self) -> u64 {
        self.seed
    }

    /// The samples on which every network is tested.
    pub fn test_set(&self) -> &Dataset {
        &self.test
    }

    /// The rows that training samples are drawn from, unless they are generated.
    pub(crate) fn pool(&self) -> Option<&Dataset> {
        self.pool.as_ref()
    }

    /// The paper's grid, whose largest number of samples follows the size of a table up to 1,000.
    pub fn default_grid(&self) -> Grid {
        let most = self.pool().map_or(400, |pool| pool.len().min(1000));
        Grid {
            samples: (1..=8).map(|step| (step * most).div_ceil(8)).collect(),
            hidden: (1..=8).map(|step| 5 * step).collect(),
            repeats: 10,
        }
    }

    /// Refuses a trial that the data cannot supply, or that is past a limit.
    pub fn check(&self, trial: Trial) -> Result<(), Error> {
        let Trial { samples, hidden, .. } = trial;
        let (inputs, outputs) = (self.test.inputs.ncols() as u64, self.test.targets.ncols() as u64);
        let cause = match self.pool() {
            _ if samples == 0 || hidden == 0 => {
                "a network needs at least one sample and one hidden unit".into()
            }
            Some(pool) if samples > pool.len() => format!(
                "cannot train on {samples} samples: {} rows are left after {} are set aside for testing",
                pool.len(),
                self.test.len()
            ),
            _ if samples > MAX_SAMPLES => {
                format!("{samples} samples are past the limit of {MAX_SAMPLES}")
            }
            _ if weight_count(inputs, outputs, hidden as u64) > MAX_WEIGHTS => {
                format!("{hidden} hidden units are past the limit of {MAX_WEIGHTS} weights")
            }
            _ => return Ok(()),
        };
        Err(Error(cause))
    }

    /// Trains and tests one network. Its samples and first weights depend on the seed and the trial
    /// alone, so the errors do not depend on what else is run, or where.
    pub fn run(&self, trial: Trial, training: Training) -> Result<Run, Error> {
        self.check(trial)?;
        let start = Instant::now();
        let Trial { samples, hidden, repeat } = trial;
        let random = &mut stream([self.seed, samples as u64, hidden as u64, repeat as u64]);
        let data = match self.pool() {
            Some(pool) => pool.select(&index::sample(random, pool.len(), samples).into_vec()),
            None => robot::scenes(samples, random),
        };
        let network = Perceptron::train(&data, hidden, training, random);
        let (train_error, test_error) = (network.error(&data), network.error(&self.test));
        Ok(Run { trial, train_error, test_error, seconds: start.elapsed().as_secs_f64() })
    }

    /// Runs the trials on every thread, starting them in order, and hands each run to `finished` as
    /// it ends. The first error stops the sweep.
    pub fn sweep<E: From<Error> + Send>(
        &self,
        trials: &[Trial],
        training: Training,
        finished: impl FnMut(Run) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        trials.iter().try_for_each(|&trial| self.check(trial))?;
        let finished = Mutex::new(finished);
        trials.iter().par_bridge().try_for_each(|&trial| {
            let run = self.run(trial, training)?;
            finished.lock().expect("no other thread has panicked")(run)
        })
    }

    /// Runs a whole grid on every thread, and gives what a [`Fit`](super::Fit) needs, in the grid's order.
    pub fn observe(&self, grid: &Grid, training: Training) -> Result<Vec<Observation>, Error> {
        let mut runs = Vec::new();
        self.sweep(&grid.trials(Shard::WHOLE)?, training, |run| {
            runs.push(run);
            Ok::<(), Error>(())
        })?;
        runs.sort_by_key(|run| run.trial);
        Ok(runs.into_iter().map(Observation::from).collect())
    }
}

/// One network to train.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Trial {
    /// How many samples it learns from.
    pub samples: usize,
    /// How many hidden units it has.
    pub hidden: usize,
    /// Which repeat it is, from 1.
    pub repeat: usize,
}

/// A trial's outcome. Errors are mean squared norms in the data's own units.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Run {
    /// What was trained.
    pub trial: Trial,
    /// The error on the samples that it was given.
    pub train_error: f64,
    /// The error on the test set.
    pub test_error: f64,
    /// The wall time that it took.
    pub seconds: f64,
}

/// Every pair of a number of samples and a number of hidden units, several times over.
#[derive(Clone, Debug)]
pub struct Grid {
    /// The numbers of samples.
    pub samples: Vec<usize>,
    /// The numbers of hidden units.
    pub hidden: Vec<usize>,
    /// How many networks each pair trains.
    pub repeats: usize,
}

impl Grid {
    /// One shard's trials, distinct and in ascending order.
    pub fn trials(&self, shard: Shard) -> Result<Vec<Trial>, Error> {
        let [samples, hidden] = [&self.samples, &self.hidden].map(|list| {
            let mut distinct = list.clone();
            distinct.sort_unstable();
            distinct.dedup();
            distinct
        });
        let count = samples.len().saturating_mul(hidden.len()).saturating_mul(self.repeats);
        if !(1..=MAX_TRIALS).contains(&count) {
            return Err(Error(format!(
                "a sweep must have from 1 to {MAX_TRIALS} runs, not {count}"
            )));
        }
        let trial = |index: usize| Trial {
            samples: samples[index / self.repeats / hidden.len()],
            hidden: hidden[index / self.repeats % hidden.len()],
            repeat: index % self.repeats + 1,
        };
        Ok((shard.index - 1..count).step_by(shard.count).map(trial).collect())
    }
}

/// Part I of N of a sweep, written `I/N` with I from 1 to N. Trials are dealt out in turn.
#[derive(Clone, Copy, Debug)]
pub struct Shard {
    index: usize,
    count: usize,
}

impl Shard {
    /// The whole sweep.
    pub const WHOLE: Self = Self { index: 1, count: 1 };
}

impl FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let numbers =
            text.split_once('/').map(|(index, count)| (index.trim().parse(), count.trim().parse()));
        match numbers {
            Some((Ok(index), Ok(count))) if (1..=count).contains(&index) => {
                Ok(Self { index, count })
            }
            _ => Err(Error("a shard is I/N with I from 1 to N, such as 1/4".into())),
        }
    }
}
