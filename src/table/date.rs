//! Dates and times as days since 1970-01-01.

use jiff::SignedDuration;
use jiff::civil::{Date, DateTime, Time};
use jiff::fmt::temporal::Pieces;
use rug::Rational;

const NANOSECONDS_A_DAY: i128 = 86_400_000_000_000;

/// A moment, in nanoseconds since the start of 1970. One with no stated zone counts as UTC.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Moment(i128);

/// Whether the day or the month comes first in a date that ends with its year.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Order {
    DayFirst,
    MonthFirst,
}

impl Moment {
    /// Reads `2024-02-29` or `2024/2/29`, with or without a time such as `T12:30:05.5+01:00`.
    pub fn parse(text: &str) -> Option<Self> {
        if !matches!(text.as_bytes(), [b'0'..=b'9', _, _, _, b'-' | b'/', ..]) {
            return None;
        }
        Self::of(&Pieces::parse(text).ok().map(Pieces::into_owned).or_else(|| respelled(text))?)
    }

    /// Reads `29/02/2024` or the like, with or without a time. The `order` does not matter where the
    /// month is a word, or points separate the parts, as in `29 Feb 2024` and `29.02.2024`.
    pub fn ending_in_year(text: &str, order: Order) -> Option<Self> {
        let text = text.replace(", ", " ");
        let mut parts = text.splitn(4, ['/', '.', '-', ' ']);
        let (first, second) = (parts.next()?, parts.next()?);
        let year = parts.next().filter(|year| year.len() == 4)?;
        let has_points = text[first.len()..].starts_with('.');
        let numeric = if has_points || order == Order::DayFirst { "%d %m %Y" } else { "%m %d %Y" };
        let formats = [numeric, "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y"];
        let spaced = format!("{first} {second} {year}");
        let date = formats.iter().find_map(|format| Date::strptime(format, &spaced).ok())?;
        Self::parse(&format!("{date} {}", parts.next().unwrap_or("00:00")))
    }

    /// Reads `20240229`, or the month `202402`.
    pub fn compact(text: &str) -> Option<Self> {
        match text.len() {
            6 => Self::month(text).filter(|_| text.bytes().all(|byte| byte.is_ascii_digit())),
            8 if is_year(text.get(..4)?) => Self::of(&Pieces::from(text.parse::<Date>().ok()?)),
            _ => None,
        }
    }

    /// Reads a month or a quarter as its first day: `2024-02`, `2024M02`, `02/2024`, `Feb 2024`,
    /// `2024Q1` or the like.
    pub fn month(text: &str) -> Option<Self> {
        const MARKS: [char; 3] = ['-', '/', ' '];
        let (year, part) = match text.split_at_checked(4)? {
            // `2024-2` is more likely the second sample of that year.
            (year, rest) if is_year(year) => {
                let part = rest.strip_prefix(MARKS).or(rest.strip_prefix('M')).unwrap_or(rest);
                (year, Some(part).filter(|part| part.len() > 1)?)
            }
            _ => text.rsplit_once(MARKS).map(|(part, year)| (year, part))?,
        };
        let quarter = ["Q1", "Q2", "Q3", "Q4"].iter().position(|name| *name == part);
        let month = quarter.map_or(part, |quarter| ["1", "4", "7", "10"][quarter]);
        let first = is_year(year).then(|| format!("1 {month} {year}"))?;
        Self::ending_in_year(&first, Order::DayFirst).filter(|_| !month.contains(MARKS))
    }

    fn of(pieces: &Pieces) -> Option<Self> {
        let local = pieces.date().to_datetime(pieces.time().unwrap_or(Time::midnight()));
        let offset = pieces.to_numeric_offset();
        if offset.is_none() && pieces.time_zone_annotation().is_some() {
            return None;
        }
        let offset = SignedDuration::from_secs(offset.map_or(0, |offset| offset.seconds().into()));
        let epoch = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);
        Some(Self((local.duration_since(epoch) - offset).as_nanos()))
    }

    pub fn days(self) -> f64 {
        let whole = self.0.div_euclid(NANOSECONDS_A_DAY) as f64;
        whole + self.0.rem_euclid(NANOSECONDS_A_DAY) as f64 / NANOSECONDS_A_DAY as f64
    }

    pub fn exact_days(self) -> Rational {
        Rational::from((self.0, NANOSECONDS_A_DAY))
    }
}

/// Whether these are four digits in the centuries in which they are likely to be a year.
fn is_year(text: &str) -> bool {
    text.len() == 4 && text.parse().is_ok_and(|year: u16| (1700..2200).contains(&year))
}

/// Reads what spreadsheets and loggers make of ISO 8601: slashes, no leading zeros, a space before the
/// zone, and `24:00` for the end of a day.
fn respelled(text: &str) -> Option<Pieces<'static>> {
    let (date, time) = text.split_once(['T', ' ']).unwrap_or((text, "00:00"));
    let mut date = Date::strptime("%Y-%m-%d", date.replace('/', "-")).ok()?;
    let time = time.replace(' ', "").replace("UTC", "Z");
    let (mut hours, rest) = time.split_once(':')?;
    if hours == "24" {
        (date, hours) = (date.tomorrow().ok()?, "0");
    }
    Pieces::parse(&format!("{date}T{hours:0>2}:{rest}")).ok().map(Pieces::into_owned)
}

/// Whether the text is a date in some other order, such as `01/02/2024` or `1 Feb 2024`.
pub(super) fn resembles_date(text: &str) -> bool {
    const MONTHS: [&str; 12] =
        ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
    let is_number =
        |part: &str| matches!(part.len(), 1 | 2 | 4) && part.bytes().all(|b| b.is_ascii_digit());
    let is_month = |part: &str| {
        let start = part.get(..3).unwrap_or("");
        MONTHS.iter().any(|month| month.eq_ignore_ascii_case(start))
    };
    let parts = text.split(['/', '.', '-', ' ', ',', 'T']);
    let parts: Vec<&str> = parts.filter(|part| !part.is_empty()).take(3).collect();
    // Numbers between spaces, as in `1.5 2000.5`, are no date.
    let first_word = text.split(' ').next().unwrap_or(text);
    let is_joined = ['/', '.', '-'].iter().any(|&mark| first_word.matches(mark).count() >= 2);
    parts.len() == 3
        && (is_joined || parts.iter().any(|part| is_month(part)))
        && parts.iter().all(|part| is_number(part) || is_month(part))
        && (text.contains('/') || parts.iter().any(|part| part.len() > 2))
}
