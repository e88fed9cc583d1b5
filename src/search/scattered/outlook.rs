//! A quick look at how the error falls with the count, from one run of P-greedy.

use std::cell::RefCell;

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use super::ladder::{MOST_POINTS, rung};
use super::placing::landscape;
use super::probes::Probes;
use crate::approx::{Budget, pivots};
use crate::number::{BINARY64, select};
use crate::problem::{Design, Norm, Problem};
use crate::search::landscape::Landscape;

/// The points from which P-greedy picks. They do not depend on the count, so longer runs extend shorter ones.
const CANDIDATES: usize = 5000;
/// Smaller errors for the unit ball are lost in the rounding of a proof.
const LEAST_ERROR: f64 = 1.5e-5;
/// The least share of P-greedy's error at which a proof for a moved design has been seen to end.
const HOPED: f64 = 0.8;

/// P-greedy's errors.
pub struct Outlook {
    /// For each count from 0, and for the unit ball.
    errors: Vec<f64>,
    /// The number of given points.
    given: usize,
    /// The factor to the problem's errors.
    scale: f64,
}

impl Outlook {
    /// For up to `count` points beside the given ones.
    pub fn new(
        problem: &Problem,
        given: Option<&Design>,
        count: usize,
        budget: &Budget,
    ) -> Option<Outlook> {
        Outlook::until(problem, given, count, 0.0, budget)
    }

    /// The same, until the problem's error is `goal` or the points are too many.
    pub fn toward(
        problem: &Problem,
        given: Option<&Design>,
        goal: f64,
        budget: &Budget,
    ) -> Option<Outlook> {
        Outlook::until(problem, given, MOST_POINTS, goal, budget)
    }

    fn until(
        problem: &Problem,
        given: Option<&Design>,
        count: usize,
        goal: f64,
        budget: &Budget,
    ) -> Option<Outlook> {
        let scale = problem.error_scale(&*problem.unit_kernel(BINARY64)?)?.to_f64();
        let (landscape, mut random) =
            (landscape(problem, given, budget)?, ChaCha8Rng::seed_from_u64(0));
        let points = landscape.embed(Probes::new(problem).draw(Norm::Sup, CANDIDATES, &mut random));
        let block = |rows: &[usize], columns: &[usize]| {
            landscape.matrix(select(&points, rows).as_ref(), select(&points, columns).as_ref())
        };
        let (errors, ridge) = (RefCell::new(Vec::new()), landscape.ridge());
        let proceed = |remainder: f64| {
            let mut errors = errors.borrow_mut();
            let goes_on = errors.last().is_none_or(|&last| last > LEAST_ERROR.max(goal / scale));
            errors.extend(goes_on.then(|| (remainder - ridge).max(1e-16).sqrt()));
            goes_on && !budget.is_over()
        };
        pivots(&landscape.diagonal(points.as_ref()), block, (ridge, count + 1), proceed);
        let (errors, given) = (errors.into_inner(), given.map_or(0, Design::len));
        (!errors.is_empty() && !budget.is_over()).then_some(Outlook { errors, given, scale })
    }

    /// The most points whose error a proof can tell from that of more.
    pub fn most_resolved(&self) -> usize {
        let last = self.errors.len() - 1;
        if self.errors[last] > LEAST_ERROR { usize::MAX } else { rung(last as u64) as usize }
    }

    /// The problem's error with so many new points. Past the run it goes on as a power of the count.
    pub fn error(&self, count: f64) -> f64 {
        let last = self.errors.len() - 1;
        let all = |count: f64| count + self.given as f64 + 1.0;
        let fall = (self.errors[last / 2] / self.errors[last]).ln();
        let rate = (fall / (all(last as f64) / all((last / 2) as f64)).ln()).max(0.02);
        let beyond = || self.errors[last] * (all(count) / all(last as f64)).powf(-rate);
        self.errors.get(count as usize).copied().unwrap_or_else(beyond) * self.scale
    }

    /// The least that can be hoped to be proved with so many new points.
    pub fn hoped(&self, count: f64) -> f64 {
        (HOPED * self.error(count)).max(LEAST_ERROR * self.scale / 2.0)
    }

    /// The fewest new points for which [`error`](Outlook::error) is at most `goal`.
    pub fn count_for(&self, goal: f64) -> Option<f64> {
        let next = |count: &f64| Some((count * 1.01).floor() + 1.0).filter(|count| *count < 1e15);
        std::iter::successors(Some(0.0), next).find(|&count| self.error(count) <= goal)
    }
}
