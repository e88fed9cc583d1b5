//! Places points by P-greedy, and then moves them.
//!
//! No fixed set of probes fills a cube of many axes, and a search would learn its gaps. So each step draws
//! new ones, and follows the mean of the recent gradients (Kingma and Ba's Adam).

use std::sync::Arc;

use faer::{Mat, MatRef};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use super::decimals::TICKS;
use super::mirrors::{Mirrors, parts};
use super::probes::Probes;
use super::tiles::{copies, is_shared};
use crate::approx::Budget;
use crate::kernel::UnitKernel;
use crate::number::BINARY64;
use crate::problem::{Design, Norm, Problem, Region};
use crate::rules::Tiling;
use crate::search::conditioned::Conditioned;
use crate::search::landscape::Landscape;
use crate::search::soft_maximum::Trial;
use crate::search::survey::greedy;
use crate::search::working::noise_level;

/// The rounds in which the points of a symmetric design are picked. Each sees the images from the last.
const ROUNDS: usize = 10;
/// About the operations of all steps, at the default effort.
const WORK: f64 = 7e10;
const MOST_STEPS: f64 = 160.0;
/// The first step's length, in gaps between points.
const FIRST_STEP: f64 = 0.14;

/// The kernel as it is left by the given points, with the noise's variance on each sample.
pub fn landscape(
    problem: &Problem,
    given: Option<&Design>,
    budget: &Budget,
) -> Option<Conditioned> {
    let kernel = problem.unit_kernel(BINARY64).filter(|kernel| kernel.fill_error() < 1e-10)?;
    let given = given.map_or(Mat::zeros(0, problem.dimension()), |given| {
        given.in_unit_cube(problem.domain(), BINARY64).rounded().to_owned()
    });
    let ridge = noise_level(problem)?.powi(2).clamp(1e-12, 1e3);
    Some(Conditioned::new(Box::new(kernel), given.as_ref(), ridge, budget))
}

/// A search for some new points.
pub struct Placing<'a> {
    pub kernel: Arc<dyn UnitKernel>,
    problem: &'a Problem,
    probes: Probes,
    given: Option<&'a Design>,
    count: usize,
    budget: &'a Budget,
}

impl<'a> Placing<'a> {
    pub fn new(
        problem: &'a Problem,
        given: Option<&'a Design>,
        count: usize,
        budget: &'a Budget,
    ) -> Option<Placing<'a>> {
        let kernel = problem.unit_kernel(BINARY64).filter(|kernel| kernel.fill_error() < 1e-10)?;
        noise_level(problem)?;
        (count > 0 && !budget.is_over()).then(|| Placing {
            probes: Probes::new(problem),
            kernel,
            problem,
            given,
            count,
            budget,
        })
    }

    fn held(&self) -> usize {
        self.given.map_or(0, Design::len)
    }

    /// The points, with all their images, and then one more for each of the `fixed` values, which it has on
    /// every axis. On a tile, their copies are at most the given number.
    pub fn place(
        &self,
        mirrors: &Mirrors,
        tiled: Option<(&Tiling, u64)>,
        fixed: &[f64],
    ) -> Mat<f64> {
        let axes = self.problem.dimension();
        let fixed = Mat::from_fn(fixed.len(), axes, |i, _| fixed[i]);
        let Some(landscape) = landscape(self.problem, self.given, self.budget) else {
            return fixed;
        };
        let mut random = ChaCha8Rng::seed_from_u64(self.budget.seed());
        let mut points = self.pick(&landscape, mirrors, &fixed, &mut random);
        if let Some((tiling, most)) = tiled {
            let mut total = 0.0;
            let fits = |&i: &usize| {
                total += mirrors
                    .images(points.subrows(i, 1))
                    .row_iter()
                    .map(|x| copies(tiling, x))
                    .sum::<f64>();
                total <= most as f64
            };
            points = points.subrows(0, (0..points.nrows()).take_while(fits).count()).to_owned();
        }
        let is_held =
            |x: f64, axis: usize| tiled.is_some_and(|(tiling, _)| is_shared(tiling, axis, x));
        self.descend(&landscape, mirrors, &fixed, &mut points, is_held, &mut random);
        faer::zip!(&mut points).for_each(|faer::unzip!(x)| *x = (*x * TICKS).round() / TICKS);
        faer::concat![[mirrors.images(points.as_ref())], [fixed]]
    }

    /// P-greedy, for one point of each set of images.
    fn pick(
        &self,
        landscape: &Conditioned,
        mirrors: &Mirrors,
        fixed: &Mat<f64>,
        random: &mut ChaCha8Rng,
    ) -> Mat<f64> {
        let (axes, wanted) = (self.problem.dimension(), self.count / mirrors.size());
        let each = if mirrors.size() == 1 { wanted } else { wanted.div_ceil(ROUNDS) };
        let mut points = Mat::zeros(0, axes);
        while points.nrows() < wanted && !self.budget.is_over() {
            let batch = each.min(wanted - points.nrows());
            let affordable = 2e7 / (self.held() + self.count) as f64;
            let candidates = (10 * batch + 400).min(affordable as usize).max(2 * batch);
            let mut candidates = self.probes.draw(self.problem.norm(), candidates, random);
            mirrors.fold(&mut candidates);
            let (picked, _) = if mirrors.size() == 1 {
                greedy(landscape, &candidates, batch, self.budget)
            } else {
                let taken = faer::concat![[mirrors.images(points.as_ref())], [fixed]];
                let kernel = Box::new(self.kernel.clone());
                let left = Conditioned::new(kernel, taken.as_ref(), landscape.ridge(), self.budget);
                greedy(&left, &candidates, batch, self.budget)
            };
            points = faer::concat![[points], [picked]];
            if picked.nrows() < batch {
                break;
            }
        }
        points
    }

    /// Moves the coordinates that are not held, to lower a mean of a power of the error.
    fn descend(
        &self,
        landscape: &Conditioned,
        mirrors: &Mirrors,
        fixed: &Mat<f64>,
        points: &mut Mat<f64>,
        is_held: impl Fn(f64, usize) -> bool,
        random: &mut ChaCha8Rng,
    ) {
        let ((count, axes), norm) = (points.shape(), self.problem.norm());
        let (moved, held) = ((count * mirrors.size()) as f64, self.held() as f64);
        let drawn = (4 * count + 380).min(1536);
        let entry = 150.0 + 12.0 * axes as f64;
        let step = (drawn as f64 + moved / 2.0) * (moved + held) * (5.0 * moved + held + entry);
        let most = if count <= 2 { MOST_STEPS / 5.0 } else { MOST_STEPS };
        let steps = ((WORK / step).min(most) * self.budget.effort()) as i32;
        if count == 0 || steps < 6 {
            return;
        }
        let share = self.problem.domain().region().map_or(1.0, Region::rough_share);
        let gaps = parts(&*self.kernel, (moved + held) / share);
        let frozen =
            Mat::from_fn(count, axes, |i, axis| f64::from(is_held(points[(i, axis)], axis)));
        let (mut mean, mut squares) = (Mat::<f64>::zeros(count, axes), vec![0.0; axes]);
        for done in (1..=steps).take_while(|_| !self.budget.is_over()) {
            let progress = f64::from(done) / f64::from(steps + 1);
            let sharpness = if norm == Norm::Sup { (3.0 + 7.0 * progress) as i32 } else { 1 };
            let all = faer::concat![[mirrors.images(points.as_ref())], [fixed]];
            let probes = landscape.embed(self.probes.draw(norm, drawn, random));
            let (_, gradient) =
                Trial::new(landscape, all.as_ref(), self.budget).soft_maximum(&probes, sharpness);
            let gradient =
                mirrors.pull_back(MatRef::subrows(gradient.as_ref(), 0, count * mirrors.size()));
            if !gradient.is_all_finite() {
                return;
            }
            for axis in 0..axes {
                squares[axis] = 0.95 * squares[axis]
                    + 0.05 * gradient.col(axis).squared_norm_l2() / count as f64;
                let spread = (squares[axis] / (1.0 - 0.95f64.powi(done))).sqrt().max(1e-100);
                let length = FIRST_STEP * (1.0 - progress) / (gaps[axis] + 0.5).max(2.0);
                for i in (0..count).filter(|&i| frozen[(i, axis)] == 0.0) {
                    mean[(i, axis)] = 0.8 * mean[(i, axis)] + 0.2 * gradient[(i, axis)];
                    let pull = mean[(i, axis)] / (1.0 - 0.8f64.powi(done)) / spread;
                    points[(i, axis)] =
                        (points[(i, axis)] - length * pull.clamp(-3.0, 3.0)).clamp(0.0, 1.0);
                }
            }
            *points = self.problem.domain().pulled(points.clone());
        }
    }
}
