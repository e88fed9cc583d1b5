//! ISO 8601 dates and times as days since 1970-01-01.

use rug::Rational;

const NANOSECONDS_A_DAY: i128 = 86_400_000_000_000;

/// A moment, in nanoseconds since the start of 1970. One with no stated zone counts as UTC.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Moment(i128);

impl Moment {
    /// Reads `2024-02-29` or `2024/02/29`, with or without a time such as `T12:30:05.5+01:00`.
    pub fn parse(text: &str) -> Option<Self> {
        let (date, time) = text.split_once(['T', ' ']).unwrap_or((text, "00:00"));
        let day = i128::from(day_number(date)?);
        Some(Self(day * NANOSECONDS_A_DAY + i128::from(time_of_day(time)?)))
    }

    pub fn days(self) -> f64 {
        let whole = self.0.div_euclid(NANOSECONDS_A_DAY) as f64;
        whole + self.0.rem_euclid(NANOSECONDS_A_DAY) as f64 / NANOSECONDS_A_DAY as f64
    }

    pub fn exact_days(self) -> Rational {
        Rational::from((self.0, NANOSECONDS_A_DAY))
    }
}

/// Whether the text is a date in some other order, such as `01/02/2024` or `1 Feb 2024`.
pub(super) fn resembles_date(text: &str) -> bool {
    const MONTHS: [&str; 12] =
        ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
    let is_number = |part: &str| field(part, 1..=2).or(field(part, 4..=4)).is_some();
    let is_month = |part: &str| {
        let start = part.get(..3).unwrap_or("");
        MONTHS.iter().any(|month| month.eq_ignore_ascii_case(start))
    };
    let parts = text.split(['/', '.', '-', ' ', ',', 'T']);
    let parts: Vec<&str> = parts.filter(|part| !part.is_empty()).take(3).collect();
    parts.len() == 3
        && parts.iter().all(|part| is_number(part) || is_month(part))
        && (text.contains('/') || parts.iter().any(|part| part.len() > 2))
}

fn field(text: &str, digits: std::ops::RangeInclusive<usize>) -> Option<i64> {
    let well_formed = digits.contains(&text.len()) && text.bytes().all(|b| b.is_ascii_digit());
    well_formed.then(|| text.parse().ok())?
}

fn day_number(date: &str) -> Option<i64> {
    let mut parts = date.splitn(3, ['-', '/']);
    let year = field(parts.next()?, 4..=4)?;
    let month = field(parts.next()?, 1..=2)?;
    let day = field(parts.next()?, 1..=2)?;
    let leap_years_to =
        |year: i64| year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400);
    let february = 28 + leap_years_to(year) - leap_years_to(year - 1);
    let lengths = [31, february, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
    let month = usize::try_from(month - 1).ok()?;
    let year_start = 365 * (year - 1970) + leap_years_to(year - 1) - leap_years_to(1969);
    (1..=*lengths.get(month)?)
        .contains(&day)
        .then(|| year_start + lengths[..month].iter().sum::<i64>() + day - 1)
}

/// Nanoseconds since midnight in UTC.
fn time_of_day(time: &str) -> Option<i64> {
    let (clock, zone) = time.split_at(time.find(['Z', '+', '-']).unwrap_or(time.len()));
    let (clock, fraction) =
        clock.trim_end().split_once(['.', ',']).unwrap_or((clock.trim_end(), "0"));
    let mut parts = clock.splitn(3, ':');
    let hours = field(parts.next()?, 1..=2).filter(|&hours| hours <= 24)?;
    let minutes = field(parts.next()?, 2..=2).filter(|&minutes| minutes < 60)?;
    let seconds = field(parts.next().unwrap_or("00"), 2..=2).filter(|&seconds| seconds <= 60)?;
    let nanoseconds = field(fraction, 1..=9)? * 10_i64.pow(9 - fraction.len() as u32);
    let minutes = 60 * hours + minutes - zone_minutes(zone)?;
    Some((60 * minutes + seconds) * 1_000_000_000 + nanoseconds)
}

fn zone_minutes(zone: &str) -> Option<i64> {
    if matches!(zone, "" | "Z") {
        return Some(0);
    }
    let sign = if zone.starts_with('-') { -1 } else { 1 };
    let (hours, minutes) = zone.strip_prefix(['+', '-'])?.split_at_checked(2)?;
    let minutes = match minutes {
        "" => 0,
        _ => field(minutes.trim_start_matches(':'), 2..=2)?,
    };
    Some(sign * (60 * field(hours, 2..=2)? + minutes))
}
