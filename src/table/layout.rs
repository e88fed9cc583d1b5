//! A table's separator, names and kinds of column, as its first lines show them.

use std::collections::{HashMap, HashSet};

use csv::StringRecord;

use super::categories::{Categories, is_absent};
use super::cell::{Cell, Mark};
use super::date::{Moment, Order};
use super::dialect::{Probe, records};
use super::header::Header;

/// The most categories of a column that is an input without being named.
const MOST_LEVELS: usize = 30;

/// What a column holds, going by most of its first cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ColumnKind {
    /// Numbers. A stray word among them is an error when it is read, not a reason to drop them.
    Number,
    /// Dates, which are read as days since 1970-01-01.
    Date,
    /// Words.
    Text,
    /// Nothing but missing values.
    Empty,
    /// `TRUE` and `FALSE`, which are read as 1 and 0.
    Truth,
}

pub(super) struct Column {
    pub kind: ColumnKind,
    pub mark: Option<Mark>,
    pub tally: Tally,
    /// Whether the header leaves its name blank.
    pub is_unnamed: bool,
    /// If its cells are read as the indices of these.
    pub categories: Option<Categories>,
}

impl Column {
    /// What trimmed text means in this column.
    pub fn read(&self, text: &str) -> Cell {
        match (Cell::read(text, self.mark), self.kind) {
            (Cell::Truth(truth), ColumnKind::Truth) => {
                Cell::Number(u8::from(truth).to_string(), None)
            }
            (Cell::Number(..), _) if text.ends_with('%') && self.tally.has_large => Cell::Decorated,
            (number @ Cell::Number(..), ColumnKind::Date) if self.tally.has_compact_dates() => {
                Moment::compact(text).map_or(number, Cell::Date)
            }
            (Cell::Text, ColumnKind::Date) => Moment::month(text).map_or(Cell::Text, Cell::Date),
            (Cell::OtherDate, _) => {
                let read = self.tally.order().and_then(|order| Moment::ending_in_year(text, order));
                read.map_or(Cell::OtherDate, Cell::Date)
            }
            (cell, _) => cell,
        }
    }
}

pub(super) struct Layout {
    pub separator: u8,
    pub header: Header,
    pub names: Vec<String>,
    pub columns: Vec<Column>,
}

impl Layout {
    /// The layout of the table that starts with `head`, or why it has none.
    pub fn detect(head: &[u8], separator: Option<u8>) -> Result<Self, &'static str> {
        if head.contains(&0) {
            return Err("this is not a text file or a workbook; save it as CSV in UTF-8");
        }
        let probe = separator.map_or_else(|| Probe::best(head), |known| Probe::new(head, known));
        if probe.rows.is_empty() {
            return Err("the file is empty");
        }
        let header = Header::find(&probe).ok_or(
            "no row names all the columns; put their names above the first row of numbers, and \
             quote any number that has a decimal comma",
        )?;
        let numbered = || (1..=probe.width()).map(|index| format!("x{index}")).collect();
        let names: Vec<String> = header.readings.first().cloned().unwrap_or_else(numbered);
        let data = records(head, probe.separator).skip(header.rows);
        let columns = survey(data, names.len(), probe.separator);
        let mut layout = Self { separator: probe.separator, header, names: Vec::new(), columns };
        layout.name(names);
        Ok(layout)
    }

    /// Takes these names. A column that has none is called by its number.
    pub fn name(&mut self, mut names: Vec<String>) {
        names.resize(self.columns.len(), String::new());
        for (index, (name, column)) in names.iter_mut().zip(&mut self.columns).enumerate() {
            column.is_unnamed = name.is_empty();
            if column.is_unnamed {
                *name = format!("column {}", index + 1);
            }
        }
        self.names = names;
    }
}

/// What one column's first cells hold.
#[derive(Clone, Default)]
pub(super) struct Tally {
    pub missing: usize,
    numbers: usize,
    dates: usize,
    words: usize,
    truths: usize,
    /// The words that spell a month, and the numbers such as 202402.
    months: usize,
    compact_months: usize,
    /// The distinct cells that are not missing, numbered up to one past the most of a factor.
    levels: HashMap<String, u8>,
    /// For each row, that number, unless its cell is missing.
    rows: Vec<Option<u8>>,
    /// Of the numbers: those that are whole, the distinct ones among them, and those such as 20240229.
    wholes: usize,
    distinct: HashSet<i64>,
    compact_dates: usize,
    /// Of the dates that end with their year: how many can be read day first, and month first, and
    /// whether the two readings ever differ.
    in_order: [usize; 2],
    orders_differ: bool,
    /// How many are 1 above the one before.
    steps: usize,
    first: Option<f64>,
    last: Option<f64>,
    pub varies: bool,
    pub has_percents: bool,
    /// Whether a number with no percent sign is too large to be a share.
    pub has_large: bool,
    points: bool,
    commas: bool,
    any_comma: bool,
}

impl Tally {
    fn add(&mut self, text: &str) {
        self.any_comma |= text.contains(',');
        let cell = Cell::read(text, None);
        let level = (cell != Cell::Missing || !is_absent(text)).then(|| self.level(text));
        self.rows.push(level);
        match cell {
            Cell::Missing => self.missing += 1,
            Cell::Number(plain, mark) => {
                let value: f64 = plain.parse().unwrap_or_default();
                self.numbers += 1;
                self.points |= mark == Some(Mark::Point);
                self.commas |= mark == Some(Mark::Comma);
                self.has_percents |= text.ends_with('%');
                self.has_large |= !text.ends_with('%') && value.abs() > 1.0;
                if Moment::compact(text).is_some() {
                    self.compact_dates += 1;
                    self.compact_months += usize::from(text.len() == 6);
                }
                if value.fract() == 0.0 {
                    self.wholes += 1;
                    self.distinct.insert(value as i64);
                }
                self.follow(value);
            }
            Cell::Truth(truth) => {
                self.truths += 1;
                self.follow(truth.into());
            }
            Cell::Ambiguous | Cell::Decorated => {
                (self.numbers, self.varies) = (self.numbers + 1, true)
            }
            Cell::Date(_) => (self.dates, self.varies) = (self.dates + 1, true),
            Cell::OtherDate => {
                (self.dates, self.varies) = (self.dates + 1, true);
                let read = [Order::DayFirst, Order::MonthFirst]
                    .map(|order| Moment::ending_in_year(text, order));
                self.in_order =
                    [0, 1].map(|at| self.in_order[at] + usize::from(read[at].is_some()));
                self.orders_differ |= read[0] != read[1];
            }
            Cell::Text => {
                self.words += 1;
                self.months += usize::from(Moment::month(text).is_some());
            }
        }
    }

    fn level(&mut self, text: &str) -> u8 {
        let next = self.levels.len() as u8;
        match self.levels.len() > MOST_LEVELS {
            true => next,
            false => *self.levels.entry(text.to_owned()).or_insert(next),
        }
    }

    /// Counts the months as dates, if nearly all words are months. Labels that run on to `2024-13` stay words.
    fn settle_months(&mut self) {
        if self.words - self.months <= (self.words / 5).min(3) && self.months > self.values() {
            (self.dates, self.words) = (self.dates + self.months, self.words - self.months);
            self.varies = true;
        } else {
            self.months = 0;
        }
    }

    fn follow(&mut self, value: f64) {
        self.steps += usize::from(self.last == Some(value - 1.0));
        self.varies |= *self.first.get_or_insert(value) != value;
        self.last = Some(value);
    }

    pub fn values(&self) -> usize {
        self.numbers + self.dates + self.truths
    }

    /// Whether `count` covers the numbers, but for the few that rows of totals may add.
    fn is_most(&self, count: usize) -> bool {
        count > 0 && self.numbers - count <= (self.numbers / 5).min(3)
    }

    /// Whether it holds a few words that each come several times, and is seldom blank. They must differ
    /// among the rows that have all `targets`, which `ok` and `failed` beside a blank result do not.
    pub fn is_factor(&self, targets: &[&Tally]) -> bool {
        let cells = self.values() + self.words + self.missing;
        let filled = self.rows.iter().flatten().count();
        let is_measured = |&row: &usize| targets.iter().all(|target| target.rows[row].is_some());
        let mut used = (0..self.rows.len()).filter(is_measured).filter_map(|row| self.rows[row]);
        self.kind() == ColumnKind::Text
            && (2..=MOST_LEVELS.min(filled / 3)).contains(&self.levels.len())
            && 10 * filled >= 9 * cells
            && !self.levels.keys().any(|level| level.contains(char::is_control))
            && used.next().is_some_and(|first| used.any(|level| level != first))
    }

    pub fn is_whole(&self) -> bool {
        self.is_most(self.wholes)
    }

    /// Whether the numbers are whole, and hardly any comes twice.
    pub fn is_distinct(&self) -> bool {
        self.is_whole() && 10 * self.distinct.len() >= 9 * self.wholes
    }

    /// Whether they go up by 1 from 0 or 1.
    pub fn counts_rows(&self) -> bool {
        self.numbers >= 5 && matches!(self.first, Some(0.0 | 1.0)) && self.is_most(self.steps + 1)
    }

    /// The order of day and month, if the dates show it or do not need it.
    pub fn order(&self) -> Option<Order> {
        match self.in_order {
            [day_first, month_first] if day_first < month_first => Some(Order::MonthFirst),
            [day_first, month_first] => (day_first > month_first
                || day_first > 0 && !self.orders_differ)
                .then_some(Order::DayFirst),
        }
    }

    pub fn has_compact_dates(&self) -> bool {
        self.is_most(self.compact_dates)
    }

    pub fn has_months(&self) -> bool {
        self.months > 0
    }

    /// How many different numbers it has, if they are all such as 202402.
    pub fn compact_months(&self) -> Option<usize> {
        self.is_most(self.compact_months).then_some(self.distinct.len())
    }

    fn kind(&self) -> ColumnKind {
        match self.values() {
            values if values < self.words => ColumnKind::Text,
            0 => ColumnKind::Empty,
            _ if self.truths > self.numbers + self.dates => ColumnKind::Truth,
            _ if self.dates > self.numbers => ColumnKind::Date,
            _ => ColumnKind::Number,
        }
    }
}

/// Each column's kind and decimal mark. A column that shows no mark takes the file's.
fn survey(data: impl Iterator<Item = StringRecord>, width: usize, separator: u8) -> Vec<Column> {
    let mut tallies = vec![Tally::default(); width];
    for record in data {
        tallies.iter_mut().zip(&record).for_each(|(tally, cell)| tally.add(cell.trim()));
        tallies.iter_mut().skip(record.len()).for_each(|tally| tally.rows.push(None));
    }
    tallies.iter_mut().for_each(Tally::settle_months);
    let numeric = || tallies.iter().filter(|tally| tally.kind() == ColumnKind::Number);
    let in_file = (numeric().any(|tally| tally.points), numeric().any(|tally| tally.commas));
    let column = |tally: Tally| {
        let mark = match ((tally.points, tally.commas), in_file) {
            ((true, false), _) | ((false, false), (true, false)) => Some(Mark::Point),
            ((false, true), _) => Some(Mark::Comma),
            ((false, false), _) if separator == b',' && !tally.any_comma => Some(Mark::Point),
            ((false, false), (false, true)) => Some(Mark::Comma),
            ((false, false), (false, false)) if separator != b';' && !tally.any_comma => {
                Some(Mark::Point)
            }
            _ => None,
        };
        Column { kind: tally.kind(), mark, tally, is_unnamed: false, categories: None }
    };
    tallies.into_iter().map(column).collect()
}
