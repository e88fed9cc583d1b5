//! Tells the totals and notes at the foot of a table from its last rows of data.
//!
//! A summary is known by its values: each is the sum, the mean or another statistic of the column above
//! it. A real row can agree with those by chance or by design, as the centre of a factorial does, so a
//! row with no label must agree in a way that chance does not explain.

use super::cell::Cell;
use super::layout::{ColumnKind, Layout};
use super::reader::Line;

/// The most rows in a footer.
pub(super) const FOOTER_ROWS: usize = 16;
/// A row with no label is a summary if a real one would agree so well less often than this.
const CHANCE: f64 = 1e-5;
/// Stands for the chance of agreeing with a count, an extreme or a spread, which counts against a summary.
const MINOR: f64 = 2.0;
const TOTAL_WORDS: &str =
    "total totals grandtotal subtotal sum summe gesamt zwischensumme somme suma";
const OTHER_WORDS: &str = "all overall mean average avg mittelwert moyenne media median min minimum \
    max maximum sd std stdev stddev standarddeviation variance count";
/// The labels that pandas gives to quartiles, among other summaries.
const QUARTILES: [&str; 3] = ["25%", "50%", "75%"];

/// Whether the text is one of these words, whatever its letter case, spaces and punctuation.
fn is_among(words: &str, text: &str) -> bool {
    let letters = || text.chars().filter(|c| !" -_.:".contains(*c)).flat_map(char::to_lowercase);
    words.split(' ').any(|word| word.chars().eq(letters()))
}

fn is_summary_word(text: &str) -> bool {
    is_among(TOTAL_WORDS, text) || is_among(OTHER_WORDS, text)
}

fn has_digit(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_digit())
}

/// What a row at the foot is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Footnote {
    /// Text, with few numbers or none.
    Note,
    /// A summary with a word in place of a number.
    Unreadable,
    /// A summary with a label that stands out.
    Labelled,
    /// A summary that only its values give away.
    Unlabelled,
}

/// The numbers of one column so far.
#[derive(Clone, Copy)]
struct Statistics {
    count: f64,
    /// The first number. Sums are of the distances from it, which keeps the digits of the spread.
    origin: f64,
    sum: f64,
    squares: f64,
    least: f64,
    largest: f64,
    last: f64,
}

impl Statistics {
    const NONE: Self = Self {
        count: 0.0,
        origin: 0.0,
        sum: 0.0,
        squares: 0.0,
        least: f64::INFINITY,
        largest: f64::NEG_INFINITY,
        last: f64::NAN,
    };

    fn add(&mut self, value: f64) {
        if self.count == 0.0 {
            self.origin = value;
        }
        self.count += 1.0;
        self.sum += value - self.origin;
        self.squares += (value - self.origin).powi(2);
        (self.least, self.largest, self.last) =
            (self.least.min(value), self.largest.max(value), value);
    }

    /// How often a real value would be as near to the sum or the mean as this one, which is written to
    /// `unit`, below data that are rounded to `data_unit`. It is 1 where agreement shows nothing,
    /// [`MINOR`] where it is with another statistic, and `None` where there is none.
    fn chance(&self, value: f64, unit: f64, data_unit: f64) -> Option<f64> {
        let mean = self.origin + self.sum / self.count;
        let (size, range) = (self.least.abs().max(self.largest.abs()), self.largest - self.least);
        let slack =
            |share: f64, of: f64| 0.501 * unit + share * data_unit + 1e-6 * of.abs().min(range);
        let (root, total) = (self.count.sqrt(), mean * self.count);
        let is_near = |to: f64, slack: f64| (value - to).abs() <= slack + 1e-12 * to.abs();
        let is_central = is_near((self.least + self.largest) / 2.0, slack(0.5, mean));
        let odds = |slack: f64| if is_central { 1.0 } else { (4.0 * slack / range).min(1.0) };
        if is_near(total, slack(root, total)) {
            return Some(match value.abs() / size {
                2.5.. => 1e-3 * odds(slack(root, total)).min(1.0 / self.count),
                // Each of 1, 2, 4, 8 is about the sum of those before it.
                1.0.. if self.last.abs() == size => 1.0,
                _ => odds(slack(root, total)),
            });
        }
        if is_near(mean, slack(1.0 / root, mean)) {
            return Some(if range > 0.0 { odds(slack(1.0 / root, mean)) } else { MINOR });
        }
        let scatter = self.squares - self.sum * self.sum / self.count;
        let variances = [self.count, self.count - 1.0].map(|freedom| scatter / freedom);
        let others = [self.count, self.least, self.largest].into_iter().chain(variances);
        let mut others = others.chain(variances.map(f64::sqrt));
        others.any(|other| is_near(other, slack(0.5, other))).then_some(MINOR)
    }
}

/// What the rows so far add up to.
#[derive(Clone)]
pub(super) struct Totals(Vec<Statistics>);

impl Totals {
    pub fn new(width: usize) -> Self {
        Self(vec![Statistics::NONE; width])
    }

    pub fn add(&mut self, line: &Line) {
        let columns = self.0.iter_mut().zip(&line.numbers);
        columns
            .filter(|(_, value)| value.is_finite())
            .for_each(|(column, value)| column.add(*value));
    }

    /// What each of the footer's rows is, given the last `lines` of the table and the one `before` them.
    pub fn footer(mut self, layout: &Layout, before: &Line, lines: &[Line]) -> Vec<Footnote> {
        for start in 0..lines.len() {
            let above = start.checked_sub(1).map_or(before, |last| &lines[last]);
            let (mut kinds, mut is_sure) = (Vec::new(), false);
            for line in lines[start..].iter().filter(|_| self.0.iter().any(|it| it.count > 0.0)) {
                let Some((kind, is_proof)) = self.judge(layout, above, line, is_sure) else {
                    break;
                };
                kinds.push(kind);
                is_sure |= is_proof;
            }
            let has_only_notes = kinds.iter().all(|&kind| kind == Footnote::Note);
            if kinds.len() == lines.len() - start && (is_sure || has_only_notes) {
                return kinds;
            }
            self.add(&lines[start]);
        }
        Vec::new()
    }

    /// What `line` is, below the last row of data, `above`. It also says whether the row is enough to
    /// make a footer, which one of extremes is not. Less is asked of a row that `follows` such a one.
    fn judge(
        &self,
        layout: &Layout,
        above: &Line,
        line: &Line,
        follows: bool,
    ) -> Option<(Footnote, bool)> {
        let width = layout.columns.len();
        let cell = |column: usize| match layout.columns.get(column) {
            Some(it) if it.kind == ColumnKind::Date => it.read(line.text(column)),
            _ => Cell::read(line.text(column), None),
        };
        let is_quantity = |&column: &usize| {
            matches!(layout.columns[column].kind, ColumnKind::Number | ColumnKind::Date)
        };
        let is_unreadable = (0..width).filter(is_quantity).any(|column| cell(column) == Cell::Text);
        let has_values = (0..line.record.len()).any(|column| cell(column).is_value());
        let label = line.label().to_lowercase();
        let first = (0..line.record.len()).find(|&column| !line.text(column).is_empty());
        let starts_with_text = first.is_some_and(|column| cell(column) == Cell::Text);
        let filled = line.record.iter().filter(|cell| !cell.trim().is_empty()).count();
        // A single word in each cell is more likely a slip than a note.
        let is_prose = filled < width || label.contains([' ', '#', ':']);
        if !has_values && (is_unreadable && is_prose || line.record.len() != width || follows)
            || is_unreadable && starts_with_text && filled < width
        {
            return Some((Footnote::Note, false));
        }
        let stands_out =
            |column: usize| has_digit(above.text(column)) && !has_digit(line.text(column));
        let is_named = |column: usize| {
            is_summary_word(line.text(column)) && !is_summary_word(above.text(column))
        };
        let is_named = (0..width).any(is_named);
        let stands_out = (0..width).any(|column| cell(column) == Cell::Text && stands_out(column));
        let labelled = if is_unreadable { Footnote::Unreadable } else { Footnote::Labelled };
        let mut chances = Vec::new();
        for (column, statistics) in self.0.iter().enumerate().filter(|(_, it)| it.count >= 2.0) {
            let value = line.numbers[column];
            let goes_on =
                layout.columns[column].tally.counts_rows() && value == statistics.last + 1.0;
            if value.is_finite() && !goes_on {
                let units = [line, above].map(|line| last_place(line.text(column)));
                // Whole numbers are taken to be exact.
                let data_unit = if units[1] == 1.0 { 0.0 } else { units[1] };
                let is_median =
                    label == "median" && (statistics.least..=statistics.largest).contains(&value);
                chances.push(
                    statistics.chance(value, units[0], data_unit).or(is_median.then_some(MINOR)),
                );
            }
        }
        let agreeing: Option<Vec<f64>> = chances.into_iter().collect();
        let Some(chances) = agreeing.filter(|chances| !chances.is_empty()) else {
            return (follows && (is_unreadable || is_named || stands_out))
                .then_some((labelled, true));
        };
        let telling = chances.iter().filter(|&&chance| chance < 0.1).count();
        let is_long = self.0.iter().any(|column| column.count >= 4.0);
        let major = chances.iter().filter(|&&chance| chance < MINOR).count();
        let has_major = major == chances.len() || major > 0 && is_long;
        if is_named || is_unreadable && starts_with_text || stands_out && telling > 0 {
            return Some((labelled, has_major || is_named && is_unreadable));
        }
        let is_unlikely = telling >= 2 && chances.iter().product::<f64>() < CHANCE;
        (follows || is_unlikely && is_long).then_some((Footnote::Unlabelled, true))
    }
}

/// Whether the row calls itself a total.
pub(super) fn claims_total(line: &Line) -> bool {
    is_among(TOTAL_WORDS, line.label())
}

/// Tells summaries anywhere in a table by their labels, where the rows of data are numbered or have none.
/// Among rows that are labelled with words, `max` or `total` may well be a treatment.
#[derive(Default)]
pub(super) struct Labels {
    /// Whether the last row of data was numbered, if there was one.
    is_numbered: Option<bool>,
    follows_summary: bool,
}

impl Labels {
    /// Whether the next row is a summary. `later` is a row further down.
    pub fn is_summary(&mut self, line: &Line, later: Option<&Line>) -> bool {
        let is_numbered = |line: &Line| has_digit(line.text(0)) || line.text(0).is_empty();
        let label = line.label();
        let is_named = match has_digit(label) {
            true => self.follows_summary && QUARTILES.contains(&label),
            false => is_summary_word(label),
        };
        self.follows_summary =
            is_named && self.is_numbered.or(later.map(is_numbered)).unwrap_or(false);
        if !self.follows_summary {
            self.is_numbered = Some(is_numbered(line));
        }
        self.follows_summary
    }
}

/// The unit of a number's last digit: 0.01 for `1.25`.
fn last_place(text: &str) -> f64 {
    let Cell::Number(plain, _) = Cell::read(text, Some(super::cell::Mark::Point)) else {
        return 0.0;
    };
    let (mantissa, exponent) = plain.split_once(['e', 'E']).unwrap_or((&plain, "0"));
    let decimals = mantissa.split_once('.').map_or(0, |(_, fraction)| fraction.len());
    10f64.powf(exponent.parse().unwrap_or(0.0) - decimals as f64)
}
