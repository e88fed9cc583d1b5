//! An axis of a chart: where values lie on it, and its ticks.

use rug::Rational;

use crate::problem::{Axis, date_of, days_of};
use crate::report::markup::clipped;

/// The share of an axis that is left empty beyond the values at either end.
const PADDING: f64 = 0.05;
/// The least span of a logarithmic axis, in decades. It always holds two ticks.
const LEAST_DECADES: f64 = 0.6;
/// The most characters of a name on an axis.
const NAME_CHARACTERS: usize = 20;

#[derive(Clone)]
pub(super) struct Scale {
    pub label: String,
    is_logarithmic: bool,
    /// The two ends or, on a logarithmic axis, their decimal logarithms.
    ends: [f64; 2],
    spelling: Spelling,
}

/// What the coordinates of an axis stand for.
#[derive(Clone)]
enum Spelling {
    Numbers,
    /// Days since 1970.
    Dates,
    /// The indices of these names.
    Names(Vec<String>),
}

/// The least and the largest of the finite values.
fn extent(values: impl IntoIterator<Item = f64>) -> [f64; 2] {
    let finite = values.into_iter().filter(|value| value.is_finite()).map(|value| [value; 2]);
    finite.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]).unwrap_or([0.0, 1.0])
}

impl Scale {
    /// The shortest axis that holds the finite values.
    pub fn linear(label: &str, values: impl IntoIterator<Item = f64>) -> Scale {
        let [low, high] = extent(values);
        let size = low.abs().max(high.abs());
        let room = if size.is_normal() { 1e-3 * size } else { 1.0 };
        let is_flat = high - low <= (1e-13 * size).max(f64::MIN_POSITIVE);
        let ends = if is_flat { [low - room, high + room] } else { [low, high] };
        Scale { label: label.to_owned(), is_logarithmic: false, ends, spelling: Spelling::Numbers }
    }

    /// An axis on which each name has an equal part.
    pub fn of_names(label: &str, names: Vec<String>) -> Scale {
        let even = Scale::linear(label, [-0.5, names.len() as f64 - 0.5]);
        let names = names.iter().map(|name| clipped(name, NAME_CHARACTERS)).collect();
        Scale { spelling: Spelling::Names(names), ..even }
    }

    /// The names along it, if it has those in place of numbers.
    pub fn names(&self) -> Option<&[String]> {
        if let Spelling::Names(all) = &self.spelling { Some(all) } else { None }
    }

    /// An axis of a domain.
    pub fn of(label: &str, axis: &Axis) -> Scale {
        let even = Scale::linear(label, [axis.lower().to_f64(), axis.upper().to_f64()]);
        match axis.categories() {
            Some(all) => Scale::of_names(label, all.to_vec()),
            None if axis.is_dates() => Scale { spelling: Spelling::Dates, ..even },
            None => even,
        }
    }

    /// The coordinate that a place on it stands for.
    pub fn coordinate(&self, place: f64) -> f64 {
        match &self.spelling {
            Spelling::Names(all) => place.round().clamp(0.0, (all.len() - 1) as f64).abs(),
            _ => place,
        }
    }

    /// The starts of years or months, or else days or hours, with their labels.
    fn dates(&self) -> Vec<(f64, String)> {
        let [low, high] = self.ends;
        let spell = |day: f64| {
            date_of(&Rational::from_f64((day * 86400.0).round()).map(|it| it / 86400u32)?)
        };
        if high - low < 100.0 {
            let steps = [
                1.0, 5.0, 15.0, 60.0, 180.0, 360.0, 720.0, 1440.0, 2880.0, 10080.0, 20160.0,
                40320.0,
            ];
            let step = steps
                .into_iter()
                .map(|minutes| minutes / 1440.0)
                .find(|step| 4.0 * step >= high - low);
            let days =
                (0..5).filter_map(|i| step.map(|step| ((low / step).ceil() + f64::from(i)) * step));
            return days
                .filter_map(|day| Some((day, spell(day)?.chars().take(16).collect())))
                .collect();
        }
        let strides = [1, 2, 3, 6, 12, 24, 60, 120, 240, 600, 1200, 6000];
        let stride = strides
            .into_iter()
            .find(|&months| 6.5 * 30.4 * f64::from(months) >= high - low)
            .unwrap_or(24000);
        let first = (12.0 * 1970.0 + low / 30.437) as i32 / stride;
        let tick = |months: i32| {
            let text = format!("{:04}-{:02}-01", months / 12, months % 12 + 1);
            Some((days_of(&text)?.to_f64(), text[..if stride < 12 { 7 } else { 4 }].to_owned()))
        };
        (first - 1..first + 9).filter_map(|index| tick(index * stride)).collect()
    }

    /// An axis that holds the finite values above 0.
    pub fn logarithmic(label: &str, values: impl IntoIterator<Item = f64>) -> Scale {
        let [low, high] = extent(values.into_iter().map(f64::log10));
        let room = (LEAST_DECADES - (high - low)).max(0.0);
        // An axis of counts does not reach down to fractions.
        let below = if low >= 0.0 { low.min(room / 2.0) } else { room / 2.0 };
        let ends = [low - below, high + room - below];
        Scale { label: label.to_owned(), is_logarithmic: true, ends, spelling: Spelling::Numbers }
    }

    /// With some room at either end.
    pub fn padded(self) -> Scale {
        let [low, high] = self.ends;
        let room = PADDING * (high - low);
        Scale { ends: [low - room, high + room], ..self }
    }

    /// Where a value lies, from 0 at the low end to 1 at the high one.
    pub fn share(&self, value: f64) -> f64 {
        let value = if self.is_logarithmic { value.max(0.0).log10() } else { value };
        (value - self.ends[0]) / (self.ends[1] - self.ends[0])
    }

    /// The inverse of [`Scale::share`].
    pub fn at(&self, share: f64) -> f64 {
        let value = self.ends[0] + share * (self.ends[1] - self.ends[0]);
        if self.is_logarithmic { 10f64.powf(value) } else { value }
    }

    /// The values at the middles of equal parts of the axis.
    pub fn middles(&self, parts: usize) -> impl Iterator<Item = f64> + Clone {
        (0..parts).map(move |part| self.at((part as f64 + 0.5) / parts as f64))
    }

    /// Round values, each as its share and its label.
    pub fn ticks(&self) -> Vec<(f64, String)> {
        let placed = |label: String| Some((label.parse().ok()?, label));
        let ticks: Vec<(f64, String)> = match &self.spelling {
            Spelling::Names(all) => {
                (0..).map(f64::from).zip(all.to_vec()).step_by(all.len().div_ceil(10)).collect()
            }
            Spelling::Dates => self.dates(),
            _ if self.is_logarithmic => self.powers().into_iter().filter_map(placed).collect(),
            _ => self.multiples().into_iter().filter_map(placed).collect(),
        };
        let ticks = ticks.into_iter().map(|(value, label)| (self.share(value), label));
        ticks.filter(|(share, _)| (-1e-6..=1.0 + 1e-6).contains(share)).collect()
    }

    fn powers(&self) -> Vec<String> {
        let [low, high] = self.ends;
        let leading: &[u8] = match high - low {
            ..1.4 => &[1, 2, 3, 5, 7],
            ..3.2 => &[1, 2, 5],
            _ => &[1],
        };
        let stride = ((high - low) / 8.0).ceil() as i32;
        let powers = (low.floor() as i32..=high.ceil() as i32).filter(|power| power % stride == 0);
        let label = |digit: u8, power: i32| match low >= -4.0 && high < 6.0 {
            true => {
                format!("{:.*}", (-power).max(0) as usize, f64::from(digit) * 10f64.powi(power))
            }
            false if power == 0 => digit.to_string(),
            false => format!("{digit}e{power}"),
        };
        powers.flat_map(|power| leading.iter().map(move |digit| label(*digit, power))).collect()
    }

    fn multiples(&self) -> Vec<String> {
        let [low, high] = self.ends;
        let least = (high - low) / 7.5;
        let unit = 10f64.powf(least.log10().floor());
        let step = [1.0, 2.0, 5.0].into_iter().find(|factor| factor * unit >= least);
        let step = step.unwrap_or(10.0) * unit;
        let [last_digit, first_digit] =
            [step, low.abs().max(high.abs())].map(|size| (size.log10() + 1e-9).floor());
        let label = |index: u8| match ((low / step - 1e-6).ceil() + f64::from(index)) * step {
            0.0 => "0".to_owned(),
            value if first_digit >= -4.0 && last_digit < 6.0 => {
                format!("{value:.*}", -last_digit as usize)
            }
            value => format!("{value:.*e}", (first_digit - last_digit).min(16.0) as usize),
        };
        (0..9).map(label).collect()
    }
}
