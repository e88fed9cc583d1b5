//! Finds a table's separator, header and kinds of column from its first lines.

use csv::StringRecord;

use super::cell::{Cell, Mark, unguarded};

/// How many of the first rows settle the separator and the header.
const PROBED_ROWS: usize = 64;
/// Commas come last since they also turn up inside the cells of the other kinds of file.
const SEPARATORS: [u8; 4] = *b"\t;|,";

/// What a column holds, going by most of its first cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColumnKind {
    /// Numbers. A stray word among them is an error when it is read, not a reason to drop them.
    Number,
    /// Dates, which are read as days since 1970-01-01.
    Date,
    /// Words.
    Text,
    /// Nothing but missing values.
    Empty,
}

pub(super) struct Column {
    pub kind: ColumnKind,
    pub mark: Option<Mark>,
}

pub(super) struct Layout {
    pub separator: u8,
    /// How many rows that are not blank come before the data.
    pub leading_rows: usize,
    pub has_header: bool,
    pub names: Vec<String>,
    pub columns: Vec<Column>,
}

pub(super) fn parser(separator: u8) -> csv::ReaderBuilder {
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true);
    builder
}

pub(super) fn is_blank(record: &StringRecord) -> bool {
    record.iter().all(|cell| cell.trim_start().is_empty())
}

impl Layout {
    /// The layout of the table that starts with `head`, or why it has none.
    pub fn detect(head: &[u8]) -> Result<Self, &'static str> {
        if head.contains(&0) {
            return Err("this is not a text file; save it as CSV in UTF-8");
        }
        let separators = match head {
            [b's', b'e', b'p', b'=', stated, b'\n', ..] => vec![*stated],
            _ => SEPARATORS.to_vec(),
        };
        let probes = separators.into_iter().map(|separator| Probe::new(head, separator));
        let openers = before_quotes(head);
        let probe =
            probes.max_by_key(|probe| probe.rank(&openers)).expect("there is a separator to try");
        if probe.rows.is_empty() {
            return Err("the file is empty");
        }
        let (leading_rows, names) = match probe.header() {
            Some(Header::Names(row)) => (row + 1, Some(names_in(&probe.rows[row].record))),
            Some(Header::Absent(row)) => (row, None),
            None => {
                return Err("no row names all the columns; put their names above the first row \
                            of numbers, and quote any number that has a decimal comma");
            }
        };
        let has_header = names.is_some();
        let numbered = || (1..=probe.width()).map(|index| format!("x{index}")).collect();
        let names: Vec<String> = names.unwrap_or_else(numbered);
        let data = records(head, probe.separator).skip(leading_rows);
        let columns = survey(data, names.len(), probe.separator);
        Ok(Self { separator: probe.separator, leading_rows, has_header, names, columns })
    }
}

/// The separators that a quote opens after, if quotes come in pairs.
fn before_quotes(head: &[u8]) -> Vec<u8> {
    let outside = || head.split(|&byte| byte == b'"').step_by(2);
    let opens = |separator: &u8| outside().any(|text| text.last() == Some(separator));
    SEPARATORS.into_iter().filter(opens).collect()
}

fn records(head: &[u8], separator: u8) -> impl Iterator<Item = StringRecord> {
    let all = parser(separator).from_reader(head).into_records();
    all.map_while(Result::ok).filter(|record| !is_blank(record))
}

fn names_in(header: &StringRecord) -> Vec<String> {
    let name = |(index, cell): (usize, &str)| {
        // NumPy writes its header as a comment.
        let cell = cell.strip_prefix("# ").filter(|_| index == 0).unwrap_or(cell);
        // The parser leaves the quotes on a cell that follows a space.
        let quoted = cell.strip_prefix(" \"").and_then(|rest| rest.strip_suffix('"'));
        unguarded(quoted.unwrap_or(cell).trim()).to_owned()
    };
    header.iter().enumerate().take(filled_width(header)).map(name).collect()
}

fn filled_width(record: &StringRecord) -> usize {
    record.len() - record.iter().rev().take_while(|cell| cell.trim().is_empty()).count()
}

/// The first rows as one separator splits them.
struct Probe {
    separator: u8,
    rows: Vec<ProbedRow>,
}

struct ProbedRow {
    record: StringRecord,
    /// How many cells are quantities, and how many are words.
    values: usize,
    words: usize,
    is_comment: bool,
}

enum Header {
    /// This row names the columns.
    Names(usize),
    /// The numbers start at this row, with no names above them.
    Absent(usize),
}

impl Probe {
    fn new(head: &[u8], separator: u8) -> Self {
        let describe = |record: StringRecord| {
            let cells: Vec<Cell> =
                record.iter().map(|cell| Cell::read(cell.trim(), None)).collect();
            let is_word = |cell: &&Cell| matches!(cell, Cell::Text | Cell::Decorated);
            let words = cells.iter().filter(is_word).count();
            let is_comment = cells[0] == Cell::Text
                && (record[0].starts_with('#') || record[0].starts_with("sep="));
            let values = cells.iter().filter(|cell| cell.is_value() && !is_word(cell)).count();
            ProbedRow { record, values, words, is_comment }
        };
        let mut rows: Vec<ProbedRow> = Vec::new();
        let mut uncommented = 0;
        for row in records(head, separator).map(describe) {
            uncommented += usize::from(!row.is_comment);
            rows.push(row);
            if uncommented == PROBED_ROWS {
                break;
            }
        }
        Self { separator, rows }
    }

    /// The upper median of `measure` over the rows that hold numbers, or else over all rows.
    fn typical(&self, measure: impl Fn(&ProbedRow) -> usize) -> usize {
        let any_values = self.rows.iter().any(|row| row.values > 0);
        let data = self.rows.iter().filter(|row| row.values > 0 || !any_values);
        let mut measures: Vec<usize> = data.map(measure).collect();
        measures.sort_unstable();
        measures.get(measures.len() / 2).copied().unwrap_or(0)
    }

    fn width(&self) -> usize {
        self.typical(|row| filled_width(&row.record))
    }

    /// Whether it splits a cell that is in quotes after another separator.
    fn cuts_quotes(&self, openers: &[u8]) -> bool {
        let is_cut = |cell: &str| {
            let opens = |pair: &[u8]| {
                pair[1] == b'"' && pair[0] != self.separator && openers.contains(&pair[0])
            };
            cell.as_bytes().windows(2).any(opens) && cell.matches('"').count() % 2 == 1
        };
        self.rows.iter().filter(|row| !row.is_comment).flat_map(|row| &row.record).any(is_cut)
    }

    /// Higher for the separator that makes more sense of the rows.
    fn rank(&self, openers: &[u8]) -> [bool; 6] {
        let splits = self.typical(|row| row.record.len()) > 1;
        let values = self.typical(|row| row.values) > 0;
        let clean_header = match self.header() {
            Some(Header::Names(row)) => self.rows[row].values == 0,
            Some(Header::Absent(_)) => true,
            None => false,
        };
        let is_comma = self.separator == b',';
        let (is_table, has_header) = (splits && values, self.header().is_some());
        let keeps_quotes = is_table && !self.cuts_quotes(openers);
        [is_table, keeps_quotes, splits, clean_header, has_header, is_comma != splits]
    }

    fn header(&self) -> Option<Header> {
        let (values, width) = (self.typical(|row| row.values), self.width());
        let is_data = |row: &ProbedRow| 2 * row.values > values && row.record.len() >= width;
        let first_data = self.rows.iter().position(is_data);
        let above = &self.rows[..first_data.unwrap_or(self.rows.len())];
        let names_all = |row: &ProbedRow| {
            let filled = row.record.iter().filter(|cell| !cell.trim().is_empty()).count();
            filled_width(&row.record) >= width && 2 * filled >= width
        };
        // The fullest row is the header. Of equals the first is, since units come below the names;
        // but a title above a single column looks just like its name, and comments precede one.
        let candidates = above.iter().enumerate().filter(|(_, row)| names_all(row));
        let best = candidates.max_by_key(|&(index, row)| {
            let last_wins = width == 1 || row.is_comment;
            let order = if last_wins { index } else { above.len() - index };
            (!row.is_comment, row.words.min(width), order)
        });
        if let Some((index, _)) = best {
            return Some(Header::Names(index));
        }
        let first = first_data?;
        if self.rows[first].words > self.typical(|row| row.words).min(self.rows.last()?.words) {
            return Some(Header::Names(first));
        }
        above.iter().all(|row| row.is_comment).then_some(Header::Absent(first))
    }
}

/// What one column's first cells hold.
#[derive(Clone, Default)]
struct Tally {
    numbers: usize,
    dates: usize,
    words: usize,
    points: bool,
    commas: bool,
}

impl Tally {
    fn add(&mut self, cell: Cell) {
        match cell {
            Cell::Missing => {}
            Cell::Number(_, mark) => {
                self.numbers += 1;
                self.points |= mark == Some(Mark::Point);
                self.commas |= mark == Some(Mark::Comma);
            }
            Cell::Ambiguous | Cell::Decorated => self.numbers += 1,
            Cell::Date(_) | Cell::OtherDate => self.dates += 1,
            Cell::Text => self.words += 1,
        }
    }

    fn kind(&self) -> ColumnKind {
        match self.numbers + self.dates {
            values if values < self.words => ColumnKind::Text,
            0 => ColumnKind::Empty,
            _ if self.dates > self.numbers => ColumnKind::Date,
            _ => ColumnKind::Number,
        }
    }
}

/// Each column's kind and decimal mark. A column that shows no mark takes the file's.
fn survey(data: impl Iterator<Item = StringRecord>, width: usize, separator: u8) -> Vec<Column> {
    let mut tallies = vec![Tally::default(); width];
    let mut any_comma = vec![false; width];
    for record in data {
        for (index, cell) in record.iter().enumerate().take(width) {
            tallies[index].add(Cell::read(cell.trim(), None));
            any_comma[index] |= cell.contains(',');
        }
    }
    let numeric = || tallies.iter().filter(|tally| tally.kind() == ColumnKind::Number);
    let in_file = (numeric().any(|tally| tally.points), numeric().any(|tally| tally.commas));
    let column = |(tally, &any_comma): (&Tally, &bool)| {
        let mark = match ((tally.points, tally.commas), in_file) {
            ((true, false), _) | ((false, false), (true, false)) => Some(Mark::Point),
            ((false, true), _) => Some(Mark::Comma),
            ((false, false), _) if separator == b',' && !any_comma => Some(Mark::Point),
            ((false, false), (false, true)) => Some(Mark::Comma),
            ((false, false), (false, false)) if separator != b';' && !any_comma => {
                Some(Mark::Point)
            }
            _ => None,
        };
        Column { kind: tally.kind(), mark }
    };
    tallies.iter().zip(&any_comma).map(column).collect()
}
