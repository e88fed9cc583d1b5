//! The kernels that the search tries, as vectors of numbers.

use std::sync::LazyLock;

use crate::kernel::{Gaussian, HalfInteger, IntoLength, Kernel, KernelError, Profile};
use crate::number::BINARY64;

/// A kind of kernel: Matérn's of this smoothness, from ½ to 9/2, or the Gaussian for an infinite one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Family(pub f64);

impl Family {
    pub const GAUSSIAN: Family = Family(f64::INFINITY);

    pub fn kernel(self, length: impl IntoLength) -> Result<Kernel, KernelError> {
        if self == Family::GAUSSIAN {
            Kernel::gaussian(length)
        } else {
            Kernel::matern(self.0, length)
        }
    }

    fn matern(self) -> Option<&'static HalfInteger> {
        static ALL: LazyLock<[HalfInteger; 5]> =
            LazyLock::new(|| [0, 1, 2, 3, 4].map(|degree| HalfInteger::new(degree, BINARY64)));
        ALL.get(self.0 as usize)
    }

    /// Replaces each r² by φ(r).
    pub fn fill(self, squares: &mut [f64]) {
        match self.matern() {
            Some(profile) => profile.fill(squares),
            None => Gaussian { bits: BINARY64 }.fill(squares),
        }
    }

    /// Replaces each r² by φ′(r)/r.
    pub fn fill_slopes(self, squares: &mut [f64]) {
        match self.matern() {
            Some(profile) => profile.fill_slopes(squares),
            None => Gaussian { bits: BINARY64 }.fill_slopes(squares),
        }
    }
}

/// A sum of kernels, and a ridge γ.
#[derive(Clone, Debug)]
pub(super) struct Guess {
    pub families: Vec<Family>,
    /// Logarithms: of γ, and then for each part of its weight and of its lengths. Then come, for each season,
    /// that of its length, and how many [`DRIFT`]s its cycles are moved.
    pub logs: Vec<f64>,
    /// Each is a periodic factor of one part, from the first on. Those parts are Gaussian.
    pub seasons: Vec<Season>,
    /// The number of the trend's monomials, or 0.
    pub terms: usize,
}

/// The share of a cycle, over a whole side, by which the search moves a season in one unit.
pub(super) const DRIFT: f64 = 0.02;

/// A period along an axis.
#[derive(Clone, Copy, Debug)]
pub(super) struct Season {
    pub axis: usize,
    /// The periods in a side of the domain.
    pub cycles: f64,
    /// Whether it is one of the calendar, and so is not moved.
    pub is_fixed: bool,
}

/// One term of a guess.
pub(super) struct Part<'a> {
    pub family: Family,
    pub weight: f64,
    pub log_lengths: &'a [f64],
    /// Its season, and the length of that.
    pub season: Option<(Season, f64)>,
}

impl Guess {
    /// With no season and no trend.
    pub fn new(families: Vec<Family>, logs: Vec<f64>) -> Guess {
        Guess { families, logs, seasons: Vec::new(), terms: 0 }
    }

    /// Where the seasons' numbers start.
    pub fn seasons_start(&self) -> usize {
        self.logs.len() - 2 * self.seasons.len()
    }

    pub fn ridge(&self) -> f64 {
        self.logs[0].exp()
    }

    /// The numbers that each part has.
    pub fn stride(&self) -> usize {
        (self.seasons_start() - 1) / self.families.len()
    }

    pub fn parts(&self) -> impl Iterator<Item = Part<'_>> {
        let season = |part: usize| {
            let (season, own) =
                (self.seasons.get(part)?, &self.logs[self.seasons_start() + 2 * part..]);
            Some((Season { cycles: season.cycles + DRIFT * own[1], ..*season }, own[0].exp()))
        };
        let parts = self.families.iter().zip(self.logs[1..].chunks(self.stride())).enumerate();
        parts.map(move |(part, (&family, logs))| Part {
            season: season(part),
            family,
            weight: logs[0].exp(),
            log_lengths: &logs[1..],
        })
    }
}

/// The guess with one part's lengths multiplied.
pub(super) fn stretched(guess: &Guess, part: usize, multiple: f64) -> Guess {
    let (mut guess, stride) = (guess.clone(), guess.stride());
    guess.logs[2 + part * stride..][..stride - 1].iter_mut().for_each(|log| *log += multiple.ln());
    guess
}

/// One part of a sum alone, with this variance of the noise.
pub(super) fn alone(sum: &Guess, kept: usize, noise: f64) -> Guess {
    let part = &sum.logs[1 + kept * sum.stride()..][..sum.stride()];
    let logs = [&[noise.ln() - part[0], 0.0], &part[1..]].concat();
    Guess { terms: sum.terms, ..Guess::new(vec![sum.families[kept]], logs) }
}

/// A sum's one part alone, with the other taken for noise.
pub(super) fn folded(sum: &Guess, kept: usize) -> Guess {
    alone(sum, kept, sum.ridge() + sum.logs[1 + (1 - kept) * sum.stride()].exp())
}

/// The same kernel with the other of two parts first, if that is the heavier.
pub(super) fn reordered(sum: &Guess) -> Option<Guess> {
    let is_pair = sum.families.len() == 2 && sum.seasons.is_empty();
    let (first, second) = is_pair.then(|| sum.logs[1..].split_at(sum.stride()))?;
    let weight = Some(second[0]).filter(|weight| *weight > 1.0)?;
    let logs = [&[sum.logs[0] - weight, 0.0], &second[1..], &[-weight], &first[1..]].concat();
    Some(Guess { families: vec![sum.families[1], sum.families[0]], logs, ..sum.clone() })
}
