//! Between the data's own units and those of the search, with short decimals on the way back.

use rug::Rational;

use super::guess::Part;
use super::nearby::Neighbourhoods;
use super::sample::Sample;
use super::search::Choice;
use super::stage::Limits;
use crate::expr::Real;
use crate::kernel::Kernel;
use crate::network::data::InputKind;
use crate::network::{Data, FitError};
use crate::number::{BINARY64, Rounding, leading_power, round_to_digits};
use crate::problem::{
    Axis, Chart, Domain, Noise, Outline, Problem, Transform, Trend, date_of, days_of,
};

/// The significant digits of lengths, amplitudes and noise.
const DIGITS: u32 = 3;

/// Those of a period.
const PERIOD_DIGITS: u32 = 7;

/// The most intervals for which a trend is chosen. With more, long lengths do as well, and more rules apply.
const MOST_TREND_AXES: usize = 3;

/// The length of an input that never varies, in sides of the domain. The network then ignores it.
const IGNORED: f64 = 1e4;

/// A box around the inputs, and the centre and the scale of one target.
pub(super) struct Frame<'a> {
    outline: &'a Outline,
    /// The kept rows' values, on the scale of f.
    values: Vec<Rational>,
    domain: Domain,
    is_constant: Vec<bool>,
    mean: Real,
    /// The largest distance of a value from the mean, roughly.
    pub spread: f64,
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

/// The same in whole years or days, where the dates span several.
fn dated_side(range: [&Rational; 2]) -> Result<Axis, FitError> {
    let span = range[1].clone() - range[0];
    let new_year = |day: &Rational, later: u32| {
        let year: u32 = date_of(&day.clone().floor())?[..4].parse().ok()?;
        days_of(&format!("{:04}-01-01", year + later))
    };
    let years = new_year(range[0], 0).zip(new_year(range[1], 1)).filter(|_| span > 1500);
    let days = (span > 8).then(|| (range[0].clone().floor(), range[1].clone().ceil()));
    Ok(years
        .or(days)
        .map_or_else(|| side(range), |(first, last)| Ok(Axis::new(first, last)?))?
        .dated())
}

/// A box with round ends around the inputs. The axes take `names`, if there are any.
pub(in crate::network) fn choose_domain(data: &Data, names: &[String]) -> Result<Domain, FitError> {
    let axis = |input: usize| {
        let axis = match data.kind(input) {
            InputKind::Numbers => side(data.range(input))?,
            InputKind::Dates => dated_side(data.range(input))?,
            InputKind::Categories(axis) => axis.clone(),
        };
        Ok(names.get(input).map_or(axis.clone(), |name| axis.named(name)))
    };
    Ok(Domain::new((0..data.points().columns()).map(axis).collect::<Result<Vec<_>, FitError>>()?)?)
}

fn short(unit: Rational, multiple: f64) -> Rational {
    to_digits(unit, multiple, DIGITS)
}

fn to_digits(unit: Rational, multiple: f64, digits: u32) -> Rational {
    // Just below, so that a float that is meant to be round stays so.
    let multiple = Rational::from_f64(multiple * (1.0 - 1e-9)).unwrap_or_default();
    round_to_digits(&(unit * multiple), digits, Rounding::Up)
}

impl<'a> Frame<'a> {
    /// For data with one target, and an outline with a domain.
    pub fn new(data: &Data, outline: &'a Outline) -> Result<Frame<'a>, FitError> {
        let domain = outline.domain.clone().map_or_else(|| choose_domain(data, &[]), Ok)?;
        let value = |row: usize| match outline.transform {
            Some(Transform::Log) => {
                Rational::from_f64(data.values().rounded()[row].ln()).unwrap_or_default()
            }
            _ => data.values().get(row, 0),
        };
        let all: Vec<Rational> = (0..data.values().rows()).map(value).collect();
        let values = || all.iter().cloned();
        let stated =
            outline.mean.as_ref().and_then(|mean| mean.enclose(128).middle().to_rational());
        let mut mean = stated.clone().unwrap_or_else(|| values().sum::<Rational>() / all.len());
        let spread = values().map(|value| (value - &mean).abs()).max().unwrap_or_default();
        if !spread.is_zero() {
            if !(1e-100..1e100).contains(&spread.to_f64()) {
                return Err(FitError::Spread);
            }
            let typical = values().map(|value| (value - &mean).abs()).sum::<Rational>();
            let step = round_step(typical / (100 * data.values().rows()));
            mean = stated.unwrap_or_else(|| (mean / &step).round() * step);
        }
        let is_constant = (0..data.points().columns())
            .map(|input| data.range(input))
            .map(|[a, b]| a == b)
            .collect();
        Ok(Frame {
            outline,
            values: all,
            domain,
            is_constant,
            mean: mean.into(),
            spread: spread.to_f64(),
        })
    }

    /// The trends that may be chosen for so many rows, ascending.
    fn trends(&self, rows: usize) -> Vec<Trend> {
        let intervals = self.domain.intervals().len();
        let is_open = self.outline.trend.is_none()
            && self.outline.mean.is_none()
            && (1..=MOST_TREND_AXES).contains(&intervals);
        [Trend::LINEAR, Trend::QUADRATIC]
            .into_iter()
            .filter(|trend| is_open && 4 * trend.terms(intervals) <= rows)
            .collect()
    }

    /// Some rows with values of at most about 1, and what their search is held to, unless the target is constant.
    pub fn standardise(
        &self,
        data: &Data,
        rows: &[usize],
        nearby: Option<&Neighbourhoods>,
    ) -> Option<(Sample, Limits)> {
        let (trends, intervals) = (self.trends(rows.len()), self.domain.intervals().len());
        let terms = self.outline.trend.map_or(0, |trend| trend.terms(intervals));
        if self.spread == 0.0 || rows.len() <= terms {
            return None;
        }
        let chart = Chart::new(&self.domain, BINARY64);
        let mut points = chart.all(&data.points().select_rows(rows)).rounded().to_owned();
        let value =
            |&row: &usize| (Real::from(&self.values[row]) - &self.mean).to_f64() / self.spread;
        let mut values: Vec<f64> = rows.iter().map(value).collect();
        if let Some(nearby) = nearby {
            let (transform, mean) =
                (self.outline.transform.unwrap_or_default(), self.mean.to_f64());
            points = faer::concat![[points], [chart.all(&nearby.points).rounded()]];
            values.extend(
                nearby.values.iter().map(|&value| (transform.apply(value) - mean) / self.spread),
            );
        }
        let largest = self.outline.trend.or(trends.last().copied());
        let variance = self.outline.noise.as_ref().and_then(|noise| {
            let square = (noise.level()?.to_f64() / self.spread).powi(2);
            Some(match noise {
                Noise::Gaussian(_) => square,
                Noise::Bounded(_) => square / 3.0,
                _ => square / data.rows() as f64,
            })
        });
        let limits = Limits {
            terms,
            trends: trends.iter().map(|trend| trend.terms(intervals)).collect(),
            variance,
        };
        let neighbourhoods = nearby.map_or(Vec::new(), |nearby| nearby.sizes.clone());
        Some((
            Sample { neighbourhoods, ..Sample::new(&self.domain, &points, &values, largest) },
            limits,
        ))
    }

    /// From a value of a sample back to the scale of f.
    pub fn on_scale(&self, value: f64) -> f64 {
        value * self.spread + self.mean.to_f64()
    }

    /// The unit of lengths along an axis.
    fn side(&self, axis: usize) -> Rational {
        let axis = &self.domain.axes()[axis];
        let side = axis.side().rational().or_else(|| Rational::from_f64(axis.side().to_f64()));
        side.filter(|_| axis.categories().is_none()).unwrap_or(1.into())
    }

    /// The lengths that are these multiples of the sides.
    pub fn lengths(&self, multiple: impl Fn(usize) -> f64) -> Vec<Rational> {
        let length = |axis: usize| {
            short(self.side(axis), if self.is_constant[axis] { IGNORED } else { multiple(axis) })
        };
        (0..self.domain.dimension()).map(length).collect()
    }

    fn part(&self, part: &Part) -> Result<Kernel, FitError> {
        let lengths = self.lengths(|axis| part.log_lengths[axis].exp());
        let factor = |(axis, length): (usize, &Rational)| {
            let own = part.family.kernel(length.clone())?;
            let Some((season, length)) = part.season.filter(|(season, _)| season.axis == axis)
            else {
                return Ok(own);
            };
            let period = to_digits(self.side(axis), season.cycles.recip(), PERIOD_DIGITS);
            Ok::<_, FitError>(Kernel::periodic(period, short(1.into(), length))? * own)
        };
        Ok(match &lengths[..] {
            [length] => factor((0, length))?,
            _ if part.season.is_none() => part.family.kernel(lengths)?,
            _ => Kernel::tensor(
                lengths.iter().enumerate().map(factor).collect::<Result<Vec<_>, _>>()?,
            )?,
        })
    }

    /// The problem of exact samples that a choice stands for.
    pub fn chosen(&self, choice: &Choice) -> Result<Problem, FitError> {
        let scaled = |part: Part| {
            let amplitude = self.spread.powi(2) * choice.amplitude * part.weight;
            Ok::<_, FitError>(self.part(&part)?.scaled(short(1.into(), amplitude))?)
        };
        let parts: Vec<Kernel> = choice.guess.parts().map(scaled).collect::<Result<_, _>>()?;
        let intervals = self.domain.intervals().len();
        let trend = self
            .trends(usize::MAX)
            .into_iter()
            .find(|trend| trend.terms(intervals) == choice.guess.terms);
        self.problem(parts.into_iter().reduce(|a, b| a + b).expect("a guess has a part"), trend)
    }

    /// The noise of a choice, with this ridge.
    pub fn noise(&self, choice: &Choice, ridge: f64) -> Result<Noise, FitError> {
        Ok(Noise::gaussian(short(1.into(), self.spread * (choice.amplitude * ridge).sqrt()))?)
    }

    /// The problem with what is stated but the radius, and else with this trend or the mean.
    pub fn problem(&self, kernel: Kernel, trend: Option<Trend>) -> Result<Problem, FitError> {
        let trend = self.outline.trend.or(trend);
        let mean = self.outline.mean.clone().or_else(|| trend.is_none().then(|| self.mean.clone()));
        Ok(Outline { trend, mean, radius: None, ..self.outline.clone() }
            .problem(self.domain.clone(), kernel)?)
    }
}
