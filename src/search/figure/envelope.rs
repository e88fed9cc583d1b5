//! The bands of a figure's samples in plain floating point, with their peaks.

use std::sync::Arc;

use faer::{Mat, MatRef};
use rayon::prelude::*;

use crate::approx::{Budget, Damped, Ends, Space};
use crate::kernel::{Points, Polynomials, UnitKernel};
use crate::number::{BINARY64, Matrix, product, select};
use crate::problem::{Design, Domain, Figure, FigureKind};
use crate::rules::data::figure::{noise_length, thinned};
use crate::search::descent::move_points;
use crate::search::grid::{scatter_from, stretched};
use crate::search::peaks::lowest_place;

/// The points that one thread takes at a time.
const TILE: usize = 256;
/// The digits of a side to which a point is rounded.
pub const DIGITS: i32 = 6;

/// −1 for the minimum, and else 1.
pub fn direction(figure: &Figure) -> f64 {
    if figure.kind() == FigureKind::Minimum { -1.0 } else { 1.0 }
}

/// A value of the target on the scale of f, times the [direction].
pub fn height(figure: &Figure, value: f64) -> f64 {
    direction(figure) * figure.problem().transform().apply(value)
}

/// A target's samples on the unit cube. The values have the mean taken off, and the sign that makes the
/// end in question an upper one.
#[derive(Clone)]
pub struct Samples {
    pub domain: Domain,
    pub kernel: Arc<dyn UnitKernel>,
    pub points: Mat<f64>,
    pub values: Vec<f64>,
    pub radius: f64,
    /// The Euclidean norm of the noise.
    pub noise: f64,
    polynomials: Option<Polynomials>,
    cube: Vec<Ends>,
}

/// The band at a point is `mean` ± the envelope's spread times `power`.
#[derive(Clone, Copy)]
pub struct Place {
    pub mean: f64,
    pub power: f64,
}

/// The bands for one γ.
pub struct Envelope {
    pub samples: Samples,
    pub ridge: f64,
    pub spread: f64,
    /// The deviation of the Gaussian process that makes the samples likeliest.
    pub deviation: f64,
    system: Damped,
    /// Columns: the weights, and the coefficients of any trend.
    weights: Mat<f64>,
    trend: Mat<f64>,
}

impl Samples {
    /// Of many rows, it takes those that stand for all.
    pub fn of(figure: &Figure) -> Option<Samples> {
        let (sign, figure) = (direction(figure), &thinned(figure).ok()?);
        let problem = figure.problem();
        let kernel = problem.general_kernel(BINARY64)?;
        let values = problem.centred(&figure.readings.tables().1, BINARY64).into_double();
        Some(Samples {
            points: Samples::in_cube(figure, &figure.readings.points),
            values: values.row(0).iter().map(|value| sign * value).collect(),
            radius: problem.error_scale(&*kernel)?.to_f64(),
            noise: noise_length(figure).ok()?.to_f64(),
            domain: problem.domain().clone(),
            polynomials: problem.polynomials(),
            cube: vec![[0.0, 1.0]; problem.dimension()],
            kernel,
        })
    }

    fn space(&self) -> Space<'_> {
        Space { kernel: &*self.kernel, polynomials: self.polynomials.as_ref(), sides: &self.cube }
    }

    /// Points of the figure's domain, on the unit cube.
    pub fn in_cube(figure: &Figure, points: &Design) -> Mat<f64> {
        points.in_unit_cube(figure.problem().domain(), BINARY64).rounded().to_owned()
    }

    pub fn count(&self) -> usize {
        self.values.len()
    }

    /// About the nanoseconds for one of their figure's bands.
    pub fn cost_of_band(&self, figure: &Figure) -> f64 {
        let (count, words) = (self.count() as f64, f64::from(figure.readings.bits) / 53.0);
        let solves = figure.readings.ridges.len() as f64;
        match words > 1.0 {
            true => count * words * (2e3 + words * solves * count),
            false => 700.0 + count * (6.0 + 0.07 * solves * count),
        }
    }

    /// The variance that a sum of products may leave out, for a bracket of about this width.
    pub fn negligible(&self, width: f64) -> f64 {
        1e-4 * (width / self.radius).clamp(1e-5, 1.0).powi(2) / self.count() as f64
    }

    /// The indices of the samples, from the highest value down.
    pub fn ranked(&self) -> Vec<usize> {
        ranked(&self.values)
    }

    /// Points all over the cube, near the highest samples, and on those. They are as many as are affordable.
    pub fn probes(&self, seed: u64) -> Mat<f64> {
        let (dimension, ranked) = (self.points.ncols(), self.ranked());
        let count = (4e8 / (self.count() as f64).powi(2)).clamp(256.0, 4096.0) as usize;
        let (spread, best) =
            (scatter_from(seed % 1000 * 4096, count, dimension), ranked.len().min(8));
        let [inside, outside] = [0.03, 0.7].map(|margin| stretched(spread.clone(), margin));
        let probes = Mat::from_fn(count + best, dimension, |i, axis| {
            let sample = self.points[(ranked[i / 4 % best], axis)];
            match i % 4 {
                _ if i >= count => self.points[(ranked[i - count], axis)],
                0 => outside[(i, axis)],
                1 => {
                    let reach = 0.5f64.powi((i / 32 % 6) as i32) / self.kernel.scale(axis).max(1.0);
                    (sample + reach * (spread[(i, axis)] - 0.5)).clamp(0.0, 1.0)
                }
                _ => inside[(i, axis)],
            }
        });
        self.domain.pulled(self.domain.snapped(probes))
    }

    /// The envelope for the γ at which `loss` is least.
    pub fn tuned(&self, loss: impl Fn(&Envelope) -> f64, budget: &Budget) -> Option<Envelope> {
        // A smaller γ would be lost in the rounding of a verified factorisation.
        let count = self.count() as f64;
        let least = count * (6e-16 * count + 2e-14);
        let share = self.noise / self.radius;
        let [low, high] = [share * share / 10.0, 10.0 * share.max(share * share)];
        let range = [low, high].map(|ridge| ridge.clamp(least, 1e6).ln());
        let at = |log: f64| Envelope::new(self.clone(), log.exp());
        if range[1] - range[0] < 0.5 || budget.is_over() {
            return at(range[0]);
        }
        let trials = (3e10 / count.powi(3)).clamp(3.0, 10.0) as usize;
        at(lowest_place(range, trials, |log| at(log).map_or(f64::MAX, |envelope| loss(&envelope))))
    }
}

/// The indices of some values, from the highest down.
pub fn ranked(values: &[f64]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..values.len()).collect();
    let key = |i: usize| if values[i].is_nan() { f64::NEG_INFINITY } else { values[i] };
    order.sort_by(|&a, &b| key(b).total_cmp(&key(a)));
    order
}

impl Envelope {
    pub fn new(samples: Samples, ridge: f64) -> Option<Envelope> {
        let Samples { points, values, radius, noise, .. } = &samples;
        let system = Damped::new(samples.space(), points.as_ref(), |_| ridge)?;
        let row = Matrix::Double(Mat::from_fn(1, values.len(), |_, j| values[j]));
        let whitened = system.whiten(row.clone());
        let (explained, weights) = (whitened.squared_norm_l2(), system.unwhiten(whitened));
        let left = radius * radius + noise * noise / ridge - explained;
        Some(Envelope {
            spread: left.sqrt().max(1e-6 * radius),
            deviation: (explained / values.len() as f64).sqrt().max(1e-6 * radius),
            trend: system.coefficients(&row, &weights).transpose().into_double(),
            weights: weights.transpose().into_double(),
            samples,
            ridge,
            system,
        })
    }

    /// For each point, as rows: the best weights, and the multipliers of their constraint under a trend.
    fn weigh(&self, points: MatRef<f64>) -> [Mat<f64>; 2] {
        let space = self.samples.space();
        let cross = Matrix::Double(space.kernel.matrix(points, self.samples.points.as_ref()));
        let weights = self.system.weights(&cross, space.monomials(points).as_ref());
        let multipliers = self.system.coefficients(&cross, &weights);
        [weights, multipliers].map(Matrix::into_double)
    }

    fn places(&self, points: MatRef<f64>) -> Vec<Place> {
        let (space, centres) = (self.samples.space(), self.samples.points.as_ref());
        let means = space.kernel.weighted_sums(points, centres, self.weights.as_ref())
            + space.trend(points, self.trend.as_ref());
        let place =
            |(i, own): (usize, f64)| Place { mean: means[(i, 0)], power: own.max(1e-16).sqrt() };
        self.system.variances(space, centres, points).into_iter().enumerate().map(place).collect()
    }

    pub fn at(&self, points: MatRef<f64>) -> Vec<Place> {
        let tile = |start| self.places(points.subrows(start, TILE.min(points.nrows() - start)));
        (0..points.nrows()).into_par_iter().step_by(TILE).flat_map_iter(tile).collect()
    }

    /// The upper end of a band if `side` is 1, and the lower one if it is −1.
    pub fn end(&self, place: Place, side: f64) -> f64 {
        place.mean + side * self.spread * place.power
    }

    /// The highest such end at some points.
    pub fn highest(&self, points: MatRef<f64>, side: f64) -> f64 {
        self.at(points).into_iter().map(|place| self.end(place, side)).fold(f64::MIN, f64::max)
    }

    /// The conditioned kernel between each of some points and each of some others.
    pub fn covariance(&self, points: MatRef<f64>, others: MatRef<f64>) -> Mat<f64> {
        let (space, [weights, multipliers]) = (self.samples.space(), self.weigh(others));
        let cross = space.kernel.matrix(points, self.samples.points.as_ref());
        space.kernel.matrix(points, others)
            - product(cross.as_ref(), weights.transpose().to_owned().as_ref())
            - space.trend(points, multipliers.transpose().to_owned().as_ref())
    }

    /// Peaks of `score`, the highest first, from climbs that start at the best probes. A change of 1 in
    /// the score should matter.
    pub fn peaks(
        &self,
        probes: MatRef<f64>,
        score: impl Fn(Place) -> f64 + Sync,
        budget: &Budget,
    ) -> Mat<f64> {
        let scores =
            |points: MatRef<f64>| self.at(points).into_iter().map(&score).collect::<Vec<_>>();
        let climbers = (4e6 / (self.samples.count() as f64).powi(2)).clamp(2.0, 12.0) as usize;
        let gaps = |axis: usize| self.samples.kernel.scale(axis).clamp(0.5, 1e4);
        let mut starts: Vec<usize> = Vec::new();
        for i in ranked(&scores(probes)) {
            let is_near = |&j: &usize| {
                (0..probes.ncols())
                    .all(|a| (probes[(i, a)] - probes[(j, a)]).abs() * gaps(a) < 0.15)
            };
            if starts.len() < climbers && !starts.iter().any(is_near) {
                starts.push(i);
            }
        }
        let climb = |&start: &usize| {
            let mut point = probes.subrows(start, 1).to_owned();
            let height = scores(point.as_ref())[0];
            move_points(&mut point, gaps, 80, budget, |point| {
                let (value, gradient) = self.slope(point.as_ref(), &score);
                (height - value, -gradient)
            });
            // A climb that leaves a region may end lower than it began, once it is pulled back.
            let point = self.samples.domain.pulled(point);
            let is_lower = scores(point.as_ref())[0] < height;
            if is_lower { probes.subrows(start, 1).to_owned() } else { point }
        };
        let climbed: Vec<Mat<f64>> = starts.par_iter().map(climb).collect();
        let peaks = Mat::from_fn(climbed.len(), probes.ncols(), |i, axis| climbed[i][(0, axis)]);
        select(&peaks, &ranked(&scores(peaks.as_ref())))
    }

    /// The score at one point, and its gradient there.
    fn slope(&self, point: MatRef<f64>, score: impl Fn(Place) -> f64) -> (f64, Mat<f64>) {
        let (kernel, place) = (&self.samples.kernel, self.places(point)[0]);
        let rise = |mean: f64, power: f64| {
            let moved = |sign: f64| Place {
                mean: place.mean + sign * mean,
                power: place.power + sign * power,
            };
            (score(moved(1.0)) - score(moved(-1.0))) / (2.0 * (mean + power))
        };
        let step = 1e-4 * place.power;
        let (by_mean, by_square) =
            (rise(step * self.deviation, 0.0), rise(0.0, step) / place.power);
        let [solved, multipliers] = self.weigh(point);
        let shares = &self.weights * by_mean - solved.transpose() * by_square;
        let mut gradient = kernel.gradient(self.samples.points.as_ref(), point, shares.as_ref());
        if !kernel.is_stationary() {
            gradient += kernel.gradient(point, point, Mat::full(1, 1, by_square).as_ref());
        }
        for (axis, own) in self.samples.domain.axes().iter().enumerate() {
            if own.categories().is_some() {
                gradient[(0, axis)] = 0.0;
            } else if let Some(all) = &self.samples.polynomials {
                let slopes = all.enclose_slopes(&Points::exact(point.to_owned()), axis, BINARY64);
                let shares = &self.trend * by_mean - multipliers.transpose() * by_square;
                gradient[(0, axis)] += (slopes.into_estimate().into_double() * shares)[(0, 0)];
            }
        }
        (score(place), gradient)
    }
}
