//! An axis of a chart: where values lie on it, and its ticks.

/// The share of an axis that is left empty beyond the values at either end.
const PADDING: f64 = 0.05;
/// The least span of a logarithmic axis, in decades. It always holds two ticks.
const LEAST_DECADES: f64 = 0.6;

#[derive(Clone)]
pub(super) struct Scale {
    pub label: String,
    is_logarithmic: bool,
    /// The two ends or, on a logarithmic axis, their decimal logarithms.
    ends: [f64; 2],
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
        Scale { label: label.to_owned(), is_logarithmic: false, ends }
    }

    /// An axis that holds the finite values above 0.
    pub fn logarithmic(label: &str, values: impl IntoIterator<Item = f64>) -> Scale {
        let [low, high] = extent(values.into_iter().map(f64::log10));
        let room = (LEAST_DECADES - (high - low)).max(0.0);
        // An axis of counts does not reach down to fractions.
        let below = if low >= 0.0 { low.min(room / 2.0) } else { room / 2.0 };
        let ends = [low - below, high + room - below];
        Scale { label: label.to_owned(), is_logarithmic: true, ends }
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
        let labels = if self.is_logarithmic { self.powers() } else { self.multiples() };
        let placed = |label: String| Some((self.share(label.parse().ok()?), label));
        let ticks = labels.into_iter().filter_map(placed);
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
