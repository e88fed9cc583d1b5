//! A first look at a problem: about how small its error is, and so which arithmetic it needs.

use std::f64::consts::LN_2;
use std::sync::Arc;

use faer::{Mat, MatRef};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::Budget;
use super::conditioned::Conditioned;
use super::landscape::Landscape;
use super::resolution::Resolution;
use super::surrogate::Surrogate;
use crate::approx::pivots;
use crate::kernel::UnitKernel;
use crate::number::{BINARY64, Ball, select};
use crate::problem::{Domain, Problem};
use crate::rules::MOST_BITS;

/// What a search for `count` points starts from.
pub struct Survey {
    /// The kernel in binary64.
    pub kernel: Arc<dyn UnitKernel>,
    /// That kernel, or a stand-in where it cannot resolve the error.
    pub landscape: Box<dyn Landscape>,
    /// True errors are about 2^this times the landscape's.
    pub exponent: i32,
    /// Where the points may lie.
    pub domain: Domain,
    /// How the axes share the points.
    pub resolution: Resolution,
    /// The number of points that were given.
    pub given: usize,
    /// The P-greedy design, without those.
    pub greedy: Mat<f64>,
    /// Its error in the landscape.
    pub greedy_error: f64,
}

/// Roughly the nanoseconds that a product and a sum take in rug.
pub fn wide_cost(bits: u32) -> f64 {
    30.0 + 0.9 * (f64::from(bits) / 64.0).powf(1.8)
}

/// P-greedy on `candidates`, and the error that it leaves on them.
pub fn greedy(
    landscape: &dyn Landscape,
    candidates: &Mat<f64>,
    count: usize,
    budget: &Budget,
) -> (Mat<f64>, f64) {
    let embedded = landscape.embed(candidates.clone());
    let block = |rows: &[usize], columns: &[usize]| {
        landscape.matrix(select(&embedded, rows).as_ref(), select(&embedded, columns).as_ref())
    };
    let (ridge, diagonal) = (landscape.ridge(), landscape.diagonal(embedded.as_ref()));
    let proceed = |remainder: f64| remainder > 1e-15 && !budget.is_over();
    let (chosen, remainder) = pivots(&diagonal, block, (ridge, count), proceed);
    let square = if chosen.len() == count { remainder - ridge } else { 0.0 };
    (select(candidates, &chosen), square.max(0.0).sqrt())
}

/// A grid with its points in random order, after one near the middle. Ties are then broken at random.
pub fn candidates(resolution: &Resolution, count: usize, seed: u64) -> Mat<f64> {
    let grid = resolution.grid(12.0 * count as f64 + 200.0, 0.4, &[]);
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut order: Vec<usize> = (0..grid.nrows()).collect();
    (1..order.len()).for_each(|i| order.swap(i, random.random_range(0..=i)));
    let off_centre = |&i: &usize| grid.row(order[i]).iter().map(|x| (x - 0.5).abs()).sum::<f64>();
    let middle = (0..order.len()).min_by(|a, b| off_centre(a).total_cmp(&off_centre(b)));
    order.swap(0, middle.unwrap_or(0));
    select(&grid, &order)
}

/// The points, at most `count`, after which binary64 sees no error left, if there are so few. A formula
/// may have a finite rank, and then there is no landscape to survey.
pub fn exhausting_design(problem: &Problem, count: usize, budget: &Budget) -> Option<Mat<f64>> {
    let kernel = problem.unit_kernel(BINARY64).filter(|kernel| kernel.fill_error() < 1e-10)?;
    let candidates =
        candidates(&Resolution::of(problem.domain(), &*kernel, count), count, budget.seed());
    let (design, error) = greedy(&kernel, &candidates, count, budget);
    (error < 1e-6).then_some(design)
}

impl Survey {
    /// There is none if the kernel has no numerical form, or the error needs more work than is allowed.
    pub fn new(problem: &Problem, count: usize, budget: &Budget) -> Option<Survey> {
        Survey::beyond(problem, Mat::zeros(0, problem.dimension()).as_ref(), count, 0.0, budget)
    }

    /// The same for `count` points beside the given ones, where noise adds `ridge` to each variance.
    pub fn beyond(
        problem: &Problem,
        given: MatRef<f64>,
        count: usize,
        ridge: f64,
        budget: &Budget,
    ) -> Option<Survey> {
        let kernel = problem.unit_kernel(BINARY64).filter(|kernel| kernel.fill_error() < 1e-3)?;
        let total = given.nrows() + count;
        let resolution = Resolution::of(problem.domain(), &*kernel, total);
        let candidates = candidates(&resolution, count + given.nrows().min(400), budget.seed());
        let conditioned = |landscape: Box<dyn Landscape>| match given.nrows() {
            0 if ridge == 0.0 => landscape,
            _ => Box::new(Conditioned::new(landscape, given, ridge, budget)),
        };
        let (mut landscape, mut exponent) = (conditioned(Box::new(kernel.clone())), 0);
        let (mut design, mut error) = greedy(&*landscape, &candidates, count, budget);
        if !is_resolved(&*kernel, error) && ridge == 0.0 {
            let places = (!problem.domain().is_box())
                .then(|| resolution.grid(5.0 * total as f64 + 100.0, 0.4, &[]));
            let surrogate =
                stand_ins(&*kernel, &resolution, total, budget).find_map(|(sizes, bits)| {
                    Surrogate::new(
                        &*problem.unit_kernel(bits)?,
                        places.as_ref(),
                        &sizes,
                        total,
                        budget,
                    )
                })?;
            (exponent, landscape) = (surrogate.exponent, conditioned(Box::new(surrogate)));
            (design, error) = greedy(&*landscape, &candidates, count, budget);
        }
        (error > 0.0).then_some(Survey {
            kernel,
            landscape,
            exponent,
            domain: problem.domain().clone(),
            resolution,
            given: given.nrows(),
            greedy: design,
            greedy_error: error,
        })
    }

    /// The binary exponent of the true error that goes with one in the landscape.
    pub fn level(&self, error: f64) -> i32 {
        self.exponent + error.max(f64::MIN_POSITIVE).log2().round() as i32
    }
}

/// Whether binary64 can steer by an error of this size.
fn is_resolved(kernel: &dyn UnitKernel, error: f64) -> bool {
    error * error >= 2e5 * kernel.fill_error().max(1e-15)
}

/// Whether the budget allows a survey for so many exact samples, and it may lead below the error `rival`. It
/// costs far less than the survey.
pub fn can_survey(problem: &Problem, count: usize, rival: f64, budget: &Budget) -> bool {
    let Some(kernel) = problem.unit_kernel(BINARY64) else { return false };
    let resolution = Resolution::of(problem.domain(), &*kernel, count);
    let error = || greedy(&kernel, &candidates(&resolution, count, budget.seed()), count, budget).1;
    // Moving P-greedy's points never takes their error down to a quarter.
    let may_win = |scale: Ball| is_resolved(&*kernel, 4.0 * rival / scale.to_f64());
    resolution.log_error > -5.0
        || stand_ins(&*kernel, &resolution, count, budget).next().is_some()
        || !problem.kernel().formulas().is_empty()
        || problem.error_scale(&*kernel).is_none_or(may_win) && is_resolved(&*kernel, error())
}

/// The sizes of a stand-in's grid and its precision, for ever smaller guesses at the error, as far as the
/// budget allows.
fn stand_ins(
    kernel: &dyn UnitKernel,
    resolution: &Resolution,
    count: usize,
    budget: &Budget,
) -> impl Iterator<Item = (Vec<usize>, u32)> {
    // A good design beats a product grid, the more so the more axes there are.
    let axes = kernel.dimension() as f64;
    // So does a region, whose hardest corners are cut off.
    let margin = if resolution.is_of_region() { 8.0 } else { 5.0 };
    let first = resolution.log_error.min(-8.0) * (0.7 + 0.3 * axes) - margin;
    [1.0, 1.6, 2.56].into_iter().map_while(move |factor| {
        let log_error = first * factor;
        let size = |axis| {
            let most = (resolution.count(axis) * (1.9 + 1.1 / axes) + 3.0) as usize;
            Resolution::count_for(kernel, axis, log_error, most)
                .max(resolution.count(axis) as usize + 3)
        };
        let bits = (-2.0 * log_error / LN_2 + 24.0).min(f64::from(MOST_BITS)) as u32;
        // An entry costs about as much as a hundred products.
        let is_affordable = |places: f64| {
            let work = places * count as f64 * (count as f64 / 2.0 + 100.0) * wide_cost(bits);
            work <= 2.2e9 * budget.effort() && !budget.is_over()
        };
        // For a tiny region the grid over its box is so fine that even its sizes take long to find.
        is_affordable((0..kernel.dimension()).map(|axis| resolution.count(axis)).product())
            .then_some(())?;
        let sizes: Vec<usize> = (0..kernel.dimension()).map(size).collect();
        is_affordable(sizes.iter().map(|&size| size as f64).product()).then_some((sizes, bits))
    })
}
