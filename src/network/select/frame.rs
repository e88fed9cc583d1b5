//! Between the data's own units and those of the search, with short decimals on the way back.

use faer::Mat;
use rug::Rational;

use super::search::Choice;
use crate::expr::Real;
use crate::kernel::Kernel;
use crate::network::{Data, FitError};
use crate::number::{BINARY64, Rounding, leading_power, round_to_digits};
use crate::problem::{Axis, Chart, Domain, Noise, Problem};

/// The significant digits of lengths, amplitudes and noise.
const DIGITS: u32 = 3;

/// The length of an input that never varies, in sides of the domain. The network then ignores it.
const IGNORED: f64 = 1e4;

/// A box around the inputs, and the centre and the scale of one target.
pub(super) struct Frame {
    domain: Domain,
    is_constant: Vec<bool>,
    mean: Real,
    /// The largest distance of a value from the mean, roughly.
    spread: f64,
}

/// The largest of 1, 2 and 5 times a power of ten that is at most `limit`, which is positive.
fn round_step(limit: Rational) -> Rational {
    let power = leading_power(&limit);
    let steps = [5u32, 2].map(|multiple| power.clone() * multiple);
    steps.into_iter().find(|step| *step <= limit).unwrap_or(power)
}

/// An interval with round ends that contains these two.
fn side([least, largest]: [&Rational; 2]) -> Result<Axis, FitError> {
    let room = match least == largest {
        false => Rational::new(),
        true if least.is_zero() => Rational::from((1, 2)),
        true => least.clone().abs() / 20,
    };
    let (least, largest) = (least.clone() - &room, room + largest);
    let step = round_step((largest.clone() - &least) / 8);
    Ok(Axis::new((least / &step).floor() * &step, (largest / &step).ceil() * &step)?)
}

fn short(unit: Rational, multiple: f64) -> Rational {
    // Just below, so that a float that is meant to be round stays so.
    let multiple = Rational::from_f64(multiple * (1.0 - 1e-9)).unwrap_or_default();
    round_to_digits(&(unit * multiple), DIGITS, Rounding::Up)
}

impl Frame {
    /// For data with one target.
    pub fn new(data: &Data, names: &[String]) -> Result<Frame, FitError> {
        let ranges: Vec<_> = (0..data.points().columns()).map(|input| data.range(input)).collect();
        let axis = |(input, &range)| {
            let side = side(range)?;
            Ok(names.get(input).map_or(side.clone(), |name: &String| side.named(name)))
        };
        let axes = ranges.iter().enumerate().map(axis).collect::<Result<Vec<_>, FitError>>()?;

        let values = || (0..data.values().rows()).map(|row| data.values().get(row, 0));
        let mut mean = values().sum::<Rational>() / data.values().rows();
        let spread = values().map(|value| (value - &mean).abs()).max().unwrap_or_default();
        if !spread.is_zero() {
            if !(1e-100..1e100).contains(&spread.to_f64()) {
                return Err(FitError::Spread);
            }
            let typical = values().map(|value| (value - &mean).abs()).sum::<Rational>();
            let step = round_step(typical / (100 * data.values().rows()));
            mean = (mean / &step).round() * step;
        }
        Ok(Frame {
            domain: Domain::new(axes)?,
            is_constant: ranges.iter().map(|[least, largest]| least == largest).collect(),
            mean: mean.into(),
            spread: spread.to_f64(),
        })
    }

    /// Some rows as points of the unit cube and values of at most about 1, unless the target is constant.
    pub fn standardise(&self, data: &Data, rows: &[usize]) -> Option<(Mat<f64>, Vec<f64>)> {
        if self.spread == 0.0 {
            return None;
        }
        let points = Chart::new(&self.domain, BINARY64).all(&data.points().select_rows(rows));
        let value = |&row: &usize| {
            (Real::from(data.values().get(row, 0)) - &self.mean).to_f64() / self.spread
        };
        Some((points.rounded().to_owned(), rows.iter().map(value).collect()))
    }

    /// The lengths that are these multiples of the sides.
    pub fn lengths(&self, multiple: impl Fn(usize) -> f64) -> Vec<Rational> {
        let length = |(index, axis): (usize, &Axis)| {
            let side = axis.side().rational().unwrap_or_default();
            short(side, if self.is_constant[index] { IGNORED } else { multiple(index) })
        };
        self.domain.axes().iter().enumerate().map(length).collect()
    }

    pub fn kernel(&self, choice: &Choice) -> Result<Kernel, FitError> {
        let mut sum = None;
        for part in choice.guess.parts() {
            let lengths = self.lengths(|axis| part.log_lengths[axis].exp());
            let kernel = match &lengths[..] {
                [length] => part.family.kernel(length.clone()),
                _ => part.family.kernel(lengths),
            };
            let amplitude = self.spread.powi(2) * choice.amplitude * part.weight;
            let kernel = kernel?.scaled(short(1.into(), amplitude))?;
            sum = Some(match sum {
                Some(first) => first + kernel,
                None => kernel,
            });
        }
        Ok(sum.expect("a guess has a part"))
    }

    pub fn noise(&self, choice: &Choice) -> Result<Noise, FitError> {
        let deviation = self.spread * (choice.amplitude * choice.guess.ridge()).sqrt();
        Ok(Noise::gaussian(short(1.into(), deviation))?)
    }

    /// The problem of exact samples.
    pub fn problem(&self, kernel: Kernel) -> Result<Problem, FitError> {
        Ok(Problem::new(self.domain.clone(), kernel)?.with_mean(self.mean.clone())?)
    }
}
