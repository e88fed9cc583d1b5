//! How to bound the error of one design in the sup norm: the precision, and the weights for its noise.

use std::sync::Arc;

use faer::Mat;

use super::Budget;
use super::grid::{scatter, stretched};
use super::local::MOST_EVALUATIONS;
use super::peaks::{highest_points, lowest_place};
use super::survey::wide_cost;
use crate::kernel::UnitKernel;
use crate::number::{BINARY64, Ball64};
use crate::problem::{Design, Domain, Noise, Problem};
use crate::rules::cover::{FixedWeights, Partition, Refinement};
use crate::rules::{DesignCover, MOST_BITS, PowerFunction, Smoothing, UnitNoise};

/// The steps toward sparse weights at each point, for bounded noise.
const STEPS: u32 = 10;

/// A design, with the settings that resolve its error.
#[derive(Clone, Copy)]
pub struct Working<'a> {
    problem: &'a Problem,
    design: &'a Design,
    budget: &'a Budget,
    pub bits: u32,
    /// The binary exponent of about the error, for the unit ball.
    pub unit: i32,
    pub smoothing: Smoothing,
}

/// Roughly the level of the noise, for the unit ball of the kernel on the unit cube.
pub fn noise_level(problem: &Problem) -> Option<f64> {
    let noise = UnitNoise::new(problem, &*problem.unit_kernel(BINARY64)?, 0).ok()?;
    Some(noise.level().to_f64().min(1e40))
}

/// Points that fill the domain, some of them on its boundary.
fn probes(count: usize, domain: &Domain) -> Mat<f64> {
    domain.spread(stretched(scatter(count, domain.dimension()), 0.1))
}

impl<'a> Working<'a> {
    /// The settings that suit a guess at the unit.
    pub fn guess(
        problem: &'a Problem,
        design: &'a Design,
        unit: i32,
        budget: &'a Budget,
    ) -> Option<Self> {
        let level = noise_level(problem)?;
        let steps = if matches!(problem.noise(), Noise::Bounded(_)) { STEPS } else { 0 };
        let unit = unit.max(level.min(1.0).log2() as i32);
        let bits = if unit > -19 { BINARY64 } else { (32 - 2 * unit) as u32 };
        let smoothing = Smoothing { ridge: level * level, steps };
        Some(Working { problem, design, budget, bits, unit, smoothing })
    }

    /// Starts from a guess at the unit, and measures.
    pub fn new(
        problem: &'a Problem,
        design: &'a Design,
        unit: i32,
        budget: &'a Budget,
    ) -> Option<Self> {
        let mut working = Working::guess(problem, design, unit, budget)?;
        loop {
            let errors = working.with(|power| {
                power.errors(probes(24 * problem.dimension().min(4), problem.domain()))
            })?;
            let squares = || errors.iter().copied().map(Ball64::square);
            let largest = squares().map(Ball64::upper).fold(f64::MIN_POSITIVE, f64::max);
            let rounding = squares().map(|x| x.upper() - x.lower()).fold(0.0, f64::max);
            working.unit += (largest.min(f64::MAX).log2() / 2.0).round() as i32;
            // More bits cost so much more than binary64 that it may lose a little first.
            let tolerable = if working.bits == BINARY64 { 0.15 } else { 0.01 };
            match working.finer() {
                Some(finer) if rounding > tolerable * largest => working = finer,
                _ => return Some(working),
            }
        }
    }

    /// The same in more bits, if the budget allows that.
    pub fn finer(self) -> Option<Self> {
        let bits = (self.bits * 3 / 2).max(96);
        let work = (self.design.len() as f64).powi(3) * wide_cost(bits);
        (bits <= MOST_BITS && work <= 2e10 * self.budget.effort() && !self.budget.is_over())
            .then_some(Working { bits, ..self })
    }

    fn with<T>(&self, job: impl FnOnce(&PowerFunction) -> T) -> Option<T> {
        let kernel = self.problem.unit_kernel(self.bits)?;
        let points = self.design.in_unit_cube(self.problem.domain(), self.bits);
        let noise = UnitNoise::new(self.problem, &*kernel, points.count()).ok()?;
        let noise = noise.smoothed(self.smoothing).ok()?;
        Some(job(&PowerFunction::noisy(&*kernel, &points, self.unit, noise, self.budget)))
    }

    /// About the nanoseconds for one point, on one core.
    pub fn cost(&self) -> f64 {
        let k = self.design.len() as f64;
        match self.bits {
            BINARY64 => {
                300.0 + (4.0 * k + 0.1 * k * k) * (1.0 + f64::from(self.smoothing.steps) / 3.0)
            }
            bits => {
                let digits = f64::from(bits) / 19.0 + 1.0;
                (k + 2.0) * (180.0 * wide_cost(bits) + 0.1 * k * digits * digits)
            }
        }
    }

    /// A cover to start from, and how far the budget lets it be refined.
    pub fn cover(self, goal: Option<f64>) -> (DesignCover, Refinement) {
        let (Working { design, budget, bits, unit, smoothing, .. }, each) = (self, self.cost());
        let (k, passes) = (design.len() as f64, 1.0 + f64::from(smoothing.steps) / 10.0);
        // The tolerance, and about the nanoseconds for all points, on one core.
        let plain = 3e8 * (k / 100.0).max(1.0) * passes;
        // A product of rough kernels has a kink on three planes through each sample.
        let has_many_kinks = |kernel: Arc<dyn UnitKernel>| {
            kernel.factors().is_some_and(|factors| factors.len() == 3)
                && FixedWeights::suits(&*kernel)
        };
        let (tolerance, all) =
            if bits == BINARY64 && self.problem.unit_kernel(bits).is_some_and(has_many_kinks) {
                ((k * 6e-4).clamp(0.01, 0.06), plain * 4.0)
            } else if bits == BINARY64 {
                (0.01, plain)
            } else if unit > -10 {
                // So large an error needs more bits only for a kernel too rough for any fine cover.
                (0.04, 1e9)
            } else {
                (0.04, 1.5e10)
            };
        let evaluations = ((all * budget.effort() / each) as usize).min(MOST_EVALUATIONS);
        let refinement =
            Refinement { tolerance: tolerance / budget.effort().sqrt(), goal, evaluations };
        let start = DesignCover {
            design: design.clone(),
            bits,
            unit,
            smoothing,
            partition: Partition::default(),
        };
        (start, refinement)
    }

    /// The points at which the error is highest, from about so many nanoseconds of work.
    pub fn peaks(&self, work: f64) -> Option<Mat<f64>> {
        let (k, axes) = (self.design.len() as f64, self.problem.dimension());
        let wanted = (12.0 * k + 600.0) * axes.min(5) as f64;
        let evaluations = (wanted.min(work / self.cost()) * self.budget.effort()) as usize;
        let spacing = (k + 1.0).powf(-1.0 / axes as f64);
        self.with(|power| {
            highest_points(|points| power.at(points), self.problem.domain(), spacing, evaluations)
        })
    }

    /// The same with the ridge for which `cost` is least.
    pub fn with_best_ridge(self, evaluations: usize, cost: impl Fn(Self) -> f64) -> Self {
        let level = noise_level(self.problem).unwrap_or(0.0);
        let ends = [level * level / 1e3, 300.0 * level * level.max(2f64.powi(self.unit))];
        if !ends[0].is_normal() || self.bits > BINARY64 && self.cost() > 1e6 {
            return self;
        }
        let at = |log: f64| Working {
            smoothing: Smoothing { ridge: log.exp(), ..self.smoothing },
            ..self
        };
        at(lowest_place(ends.map(f64::ln), evaluations, |log| cost(at(log))))
    }

    /// The same with the ridge that gives the lowest upper bound, and about that bound.
    pub fn tuned(self) -> Option<(Self, f64)> {
        let probes = faer::concat![[self.peaks(2e7)?], [probes(48, self.problem.domain())]];
        let height = |working: Self| {
            let errors = working.with(|power| power.at(probes.clone()));
            errors.map_or(f64::INFINITY, |errors| errors.into_iter().fold(0.0, f64::max))
        };
        let is_best = matches!(self.problem.noise(), Noise::Gaussian(_));
        let tuned = if is_best { self } else { self.with_best_ridge(9, height) };
        Some((tuned, height(tuned) * 2f64.powi(self.unit)))
    }
}
