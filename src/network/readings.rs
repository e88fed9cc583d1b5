//! Intervals for the next reading. They are estimates, and need no radius.
//!
//! An interval reaches a multiple of a scale to each side of the prediction. The scale grows away from
//! the samples, and follows the noise where that is uneven. Held-out rows set the multiple.

use nalgebra::{DMatrix, DVector};
use rug::Float;

use super::solver::power;
use super::{FitError, Prediction};
use crate::model::system::{Ridge, System, factor};
use crate::model::{Layer, Model, NetworkError, Readings, Unevenness};
use crate::number::BINARY64;
use crate::problem::Numbers;

/// The most centres whose power function is found for the intervals alone. Its cost grows as their square.
pub(super) const MOST_CENTRES: usize = 300;

/// The highest degree of the scale's logarithm in one variable.
const MOST_DEGREE: usize = 4;

/// The most variables on which the scale depends.
const MOST_TERMS: usize = 3;

/// Each of their coefficients needs this many rows.
const ROWS_PER_COEFFICIENT: usize = 15;

impl Unevenness {
    /// T₁(z), T₂(z), …, where the variable has this value.
    fn basis(&self, value: f64) -> impl Iterator<Item = f64> {
        let [start, end] = self.range;
        let z = (2.0 * (value - start) / (end - start) - 1.0).clamp(-1.0, 1.0);
        std::iter::successors(Some((1.0, z)), move |(last, now)| Some((*now, 2.0 * z * now - last)))
            .map(|(_, now)| now)
    }

    /// The variable at one of some points, with the prediction there.
    fn variable(&self, points: &DMatrix<f64>, row: usize, prediction: f64) -> f64 {
        self.input.and_then(|input| points.get((row, input)).copied()).unwrap_or(prediction)
    }
}

impl Readings {
    /// The product of the factors for uneven noise.
    fn factor(&self, points: &DMatrix<f64>, row: usize, prediction: f64) -> f64 {
        let logarithm = |term: &Unevenness| -> f64 {
            let basis = term.basis(term.variable(points, row, prediction));
            basis.zip(&term.coefficients).map(|(value, coefficient)| value * coefficient).sum()
        };
        self.unevenness.iter().map(logarithm).sum::<f64>().exp()
    }

    /// The multiple for normal errors, as far as the errors' own quantile allows. That quantile alone would
    /// hang on the few largest errors.
    fn multiple(&self, level: f64) -> f64 {
        let Some(&largest) = self.errors.last() else { return f64::INFINITY };
        let (count, normal) = (self.errors.len() as f64, normal_quantile(level));
        let deviation = faer::ColRef::from_slice(&self.errors).norm_l2() / count.sqrt();
        let student = deviation * normal * (1.0 + (normal * normal + 1.0) / (4.0 * count));
        let at = |rank: f64| self.errors.get((rank.round() as usize).saturating_sub(1)).copied();
        let (rank, doubt) = (level * (count + 1.0), 0.7 * (count * level * (1.0 - level)).sqrt());
        student
            .min(at(rank + doubt).unwrap_or(f64::INFINITY))
            .max(at(rank - doubt).unwrap_or(largest))
    }
}

/// The number that a standard normal variable's size stays below with this probability.
fn normal_quantile(level: f64) -> f64 {
    let is_below = |z: f64| Float::with_val(BINARY64, z / 2f64.sqrt()).erfc() > 1.0 - level;
    (0..40).fold(0.0, |z, step| {
        let next = z + 8.0 * 0.5f64.powi(step);
        if is_below(next) { next } else { z }
    })
}

/// The deviance of sizes whose logarithmic scale is a sum of these terms, with its best coefficients filled
/// in. The sizes count as exponential variables, which a few large ones sway less than normal ones.
fn regress(
    terms: &mut [Unevenness],
    variable: impl Fn(&Unevenness, usize) -> f64,
    sizes: &[f64],
) -> f64 {
    let width = 1 + terms.iter().map(|term| term.coefficients.len()).sum::<usize>();
    let (all, variable) = (&*terms, &variable);
    let row = |i: usize| {
        let own =
            move |term| Unevenness::basis(term, variable(term, i)).take(term.coefficients.len());
        std::iter::once(1.0).chain(all.iter().flat_map(own))
    };
    let design = DMatrix::from_row_iterator(sizes.len(), width, (0..sizes.len()).flat_map(row));
    let Some(normal) = (design.tr_mul(&design) + DMatrix::identity(width, width) * 1e-6).cholesky()
    else {
        return f64::INFINITY;
    };
    let (sizes, mut found) = (DVector::from_column_slice(sizes), DVector::zeros(width));
    for _ in 0..25 {
        let excess = sizes.zip_map(&(&design * &found), |size, log: f64| size / log.exp() - 1.0);
        let step = normal.solve(&design.tr_mul(&excess));
        found += &step * 0.7 / step.amax().max(1.0);
    }
    let coefficients = terms.iter_mut().flat_map(|term| &mut term.coefficients);
    coefficients
        .zip(found.iter().skip(1))
        .for_each(|(place, found)| *place = (1e3 * found).round() / 1e3);
    2.0 * sizes.zip_map(&(&design * &found), |size, log: f64| log + size / log.exp()).sum()
}

/// Adds the terms that pay for their coefficients by Schwarz's criterion, the best first.
fn unevenness(points: &DMatrix<f64>, predicted: &[f64], sizes: &[f64]) -> Vec<Unevenness> {
    let (count, mean) = (sizes.len(), sizes.iter().sum::<f64>() / sizes.len() as f64);
    // The floor keeps errors of 0 from drawing the scale down without end.
    let sizes: Vec<f64> = sizes.iter().map(|size| size / mean + 0.02).collect();
    // Sizes with heavier tails than the deviance assumes would show patterns by chance.
    let dispersion = DVector::from_column_slice(&sizes).variance().clamp(1.0, 3.0);
    let variable = |term: &Unevenness, row: usize| term.variable(points, row, predicted[row]);
    let scored = |mut terms: Vec<Unevenness>| {
        let coefficients: usize = terms.iter().map(|term| term.coefficients.len()).sum();
        let deviance = regress(&mut terms, variable, &sizes);
        let is_allowed = coefficients * ROWS_PER_COEFFICIENT <= count && deviance.is_finite();
        let price = coefficients as f64 * (count as f64).ln() * dispersion;
        (if is_allowed { deviance + price } else { f64::INFINITY }, terms)
    };
    let term = |input: Option<usize>| {
        let mut term = Unevenness { input, range: [0.0; 2], coefficients: Vec::new() };
        let values = DVector::from_fn(count, |row, _| variable(&term, row));
        term.range = [values.min(), values.max()];
        (term.range[1] - term.range[0]).is_normal().then_some(term)
    };
    let inputs = (0..points.ncols().min(count / ROWS_PER_COEFFICIENT + 8)).map(Some);
    let candidates: Vec<Unevenness> = inputs.chain([None]).filter_map(term).collect();
    let mut best = scored(Vec::new());
    for _ in (0..MOST_TERMS).take_while(|_| mean.is_normal()) {
        let unused =
            candidates.iter().filter(|new| best.1.iter().all(|old| old.input != new.input));
        let trials = unused.flat_map(|new| {
            (1..=MOST_DEGREE)
                .map(|degree| Unevenness { coefficients: vec![0.0; degree], ..new.clone() })
        });
        let trials = trials.map(|new| scored([&best.1[..], &[new]].concat()));
        match trials.min_by(|a, b| a.0.total_cmp(&b.0)) {
            Some(better) if better.0 < best.0 => best = better,
            _ => break,
        }
    }
    best.1
}

/// From the points of held-out rows, their predictions and errors, and how far each was expected to stray.
pub(super) fn calibrate(
    points: &DMatrix<f64>,
    predicted: &[f64],
    errors: &[f64],
    spreads: Option<&[f64]>,
) -> Readings {
    let size = |(row, error): (usize, &f64)| error.abs() / spreads.map_or(1.0, |all| all[row]);
    let sizes: Vec<f64> = errors.iter().enumerate().map(size).collect();
    if !sizes.iter().chain(predicted).all(|number| number.is_finite()) {
        return Readings::default();
    }
    let unevenness = unevenness(points, predicted, &sizes);
    // The rows that are held out have also set the scale and the kernel's lengths. Spreads allow for the lengths.
    // A coefficient of the scale counts twice, since it was picked from many.
    let tuned = spreads.map_or(points.ncols(), |_| 0)
        + 2 * unevenness.iter().map(|term| term.coefficients.len()).sum::<usize>();
    let flattery = 1.0 + (tuned as f64 / sizes.len() as f64).min(0.5);
    let readings = Readings { unevenness, ..Readings::default() };
    let scaled = |(row, size): (usize, &f64)| {
        let size = flattery * size / readings.factor(points, row, predicted[row]);
        format!("{size:.3e}").parse().unwrap_or(size)
    };
    let mut errors: Vec<f64> = sizes.iter().enumerate().map(scaled).collect();
    errors.sort_by(f64::total_cmp);
    if errors.iter().all(|size| size.is_finite()) {
        Readings { errors, ..readings }
    } else {
        Readings::default()
    }
}

impl Model {
    /// Whether it holds the held-out errors that reading intervals need, as a [`Recipe`](super::Recipe)'s
    /// model of two rows or more does. If not, they are infinite.
    pub fn has_reading_intervals(&self) -> bool {
        let all = &self.statistics.readings;
        all.len() == self.network().targets() && all.iter().all(|it| !it.errors.is_empty())
    }

    /// The lower and upper ends of intervals that are meant to hold a share `level` of the next readings at
    /// these points. They are estimates, with a row for each point and a column for each target.
    pub fn reading_intervals(
        &self,
        points: impl Into<Numbers>,
        level: f64,
    ) -> Result<[DMatrix<f64>; 2], FitError> {
        let points = points.into();
        self.intervals_around(&points, &self.predict(points.clone())?, level)
    }

    /// The same, given the prediction at those points.
    pub(crate) fn intervals_around(
        &self,
        points: &Numbers,
        prediction: &Prediction,
        level: f64,
    ) -> Result<[DMatrix<f64>; 2], FitError> {
        if !(0.0 < level && level < 1.0) {
            return Err(FitError::NotPositive("level and its distance from 1"));
        }
        let (transform, all) = (self.network().problem().transform(), &self.statistics.readings);
        let values = &prediction.value.values.map(|value| transform.apply(value));
        let mut reach = DMatrix::from_element(values.nrows(), values.ncols(), f64::INFINITY);
        let nugget = all.iter().find_map(|readings| readings.nugget);
        let spreads = nugget.map(|nugget| self.spreads(points, prediction, nugget)).transpose()?;
        for (target, readings) in all.iter().enumerate().take(values.ncols()) {
            let multiple = readings.multiple(level);
            for row in (0..values.nrows()).filter(|_| multiple.is_finite()) {
                let factor = readings.factor(points.rounded(), row, values[(row, target)]);
                reach[(row, target)] =
                    multiple * factor * spreads.as_ref().map_or(1.0, |all| all[row]);
            }
        }
        Ok([values - &reach, values + reach].map(|ends| ends.map(|end| transform.undo(end))))
    }

    /// √(P² + `nugget`) at each point.
    fn spreads(
        &self,
        points: &Numbers,
        prediction: &Prediction,
        nugget: f64,
    ) -> Result<Vec<f64>, NetworkError> {
        let powers = match (&prediction.deviations, self.process()) {
            (Some(deviations), Some(process)) => {
                let radius = process.radius().map_or(1.0, |radius| radius.to_f64());
                deviations.iter().map(|deviation| deviation / radius).collect()
            }
            _ => {
                let factored = self.posterior.get_or_init(|| self.factor_centres(nugget));
                let (layer, factor) = factored.as_ref().map_err(NetworkError::clone)?;
                power(layer, factor, points)?
            }
        };
        Ok(powers.into_iter().map(|power: f64| power.hypot(nugget.sqrt())).collect())
    }

    fn factor_centres(&self, nugget: f64) -> Result<(Layer, System), NetworkError> {
        let network = self.network();
        if network.neurons() > MOST_CENTRES {
            return Err(NetworkError::TooManyRows);
        }
        let exact = network.problem().clone().with_noise(Default::default());
        let layer = Layer::new(
            &exact.expect("exact samples suit every problem"),
            network.centres().clone(),
            BINARY64,
        )?;
        let ridge = nugget / layer.kernel.amplitude().to_f64();
        // The centres are in another order than when the nugget was found, and so round otherwise.
        let found =
            [1.0, 16.0, 1e4].iter().find_map(|more| factor(&layer, Ridge::Uniform(more * ridge)));
        Ok((layer, found.ok_or(NetworkError::IllConditioned { bits: BINARY64 })?))
    }
}
