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
use crate::number::BINARY64;
use crate::number::select;
use crate::problem::Problem;
use crate::rules::MOST_BITS;

/// What a search for `count` points starts from.
pub struct Survey {
    /// The kernel in binary64.
    pub kernel: Arc<dyn UnitKernel>,
    /// That kernel, or a stand-in where it cannot resolve the error.
    pub landscape: Box<dyn Landscape>,
    /// True errors are about 2^this times the landscape's.
    pub exponent: i32,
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
fn candidates(resolution: &Resolution, count: usize, seed: u64) -> Mat<f64> {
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
    let candidates = candidates(&Resolution::new(&*kernel, count), count, budget.seed());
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
        let resolution = Resolution::new(&*kernel, total);
        let candidates = candidates(&resolution, count + given.nrows().min(400), budget.seed());
        let conditioned = |landscape: Box<dyn Landscape>| match given.nrows() {
            0 if ridge == 0.0 => landscape,
            _ => Box::new(Conditioned::new(landscape, given, ridge, budget)),
        };
        let (mut landscape, mut exponent) = (conditioned(Box::new(kernel.clone())), 0);
        let (mut design, mut error) = greedy(&*landscape, &candidates, count, budget);
        if error * error < 2e5 * kernel.fill_error().max(1e-15) && ridge == 0.0 {
            let surrogate = stand_in(problem, &*kernel, &resolution, total, budget)?;
            (exponent, landscape) = (surrogate.exponent, conditioned(Box::new(surrogate)));
            (design, error) = greedy(&*landscape, &candidates, count, budget);
        }
        (error > 0.0).then_some(Survey {
            kernel,
            landscape,
            exponent,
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

fn stand_in(
    problem: &Problem,
    kernel: &dyn UnitKernel,
    resolution: &Resolution,
    count: usize,
    budget: &Budget,
) -> Option<Surrogate> {
    // A good design beats a product grid, the more so the more axes there are.
    let axes = kernel.dimension() as f64;
    let mut log_error = resolution.log_error.min(-8.0) * (0.7 + 0.3 * axes) - 5.0;
    for _ in 0..3 {
        let size = |axis| {
            let most = (resolution.count(axis) * (1.9 + 1.1 / axes) + 3.0) as usize;
            Resolution::count_for(kernel, axis, log_error, most)
                .max(resolution.count(axis) as usize + 3)
        };
        let sizes: Vec<usize> = (0..kernel.dimension()).map(size).collect();
        let bits = (-2.0 * log_error / LN_2 + 24.0).min(f64::from(MOST_BITS)) as u32;
        // An entry costs about as much as a hundred products.
        let entries = sizes.iter().map(|&size| size as f64).product::<f64>() * count as f64;
        if entries * (count as f64 / 2.0 + 100.0) * wide_cost(bits) > 2.2e9 * budget.effort()
            || budget.is_over()
        {
            return None;
        }
        match Surrogate::new(&*problem.unit_kernel(bits)?, &sizes, count, budget) {
            Some(surrogate) => return Some(surrogate),
            None => log_error *= 1.6,
        }
    }
    None
}
