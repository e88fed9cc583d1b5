//! Streams the rows of a table.

use std::collections::VecDeque;
use std::io::{Cursor, Read};
use std::path::Path;

use csv::StringRecord;

use super::cell::{Cell, Mark};
use super::decode::Text;
use super::dialect::{SPACES, filled_width, is_blank, parser, squeeze};
use super::error::{Error, clipped};
use super::footer::{FOOTER_ROWS, Footnote, Labels, Totals, claims_total};
use super::input::Input;
use super::layout::{ColumnKind, Layout};
use super::row::Row;
use super::{names, workbook};

/// How much of the file's start settles its layout.
const HEAD_BYTES: usize = 1 << 18;
const MAX_COLUMNS: usize = 10_000;
const TOTALS: &str = "this looks like a row of totals, not of data; remove it";
pub(super) const NOT_UNICODE: &str = "the text mixes encodings; save the file as CSV in UTF-8";

/// A table whose header has been read. Its memory does not grow with the number of rows, unless it is
/// a workbook.
pub struct Reader<'a> {
    pub(super) file: String,
    pub(super) layout: Layout,
    parser: csv::Reader<Text<'a>>,
    pub(super) current: Line,
    /// The rows after the current one, enough of them to hold a footer.
    pub(super) ahead: VecDeque<Line>,
    /// The last row's memory, for the next one.
    spare: Line,
    /// Of the rows before those, until the file ends.
    totals: Option<Totals>,
    /// What the last rows are, once the file has ended, if they are not data.
    footer: Vec<Footnote>,
    labels: Labels,
    rows: Rows,
    pub(super) notes: Vec<String>,
}

/// What a table's rows are read as, which settles what becomes of totals and notes at its foot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rows {
    /// Nothing is left out, and a summary with a label is an error. This is how a reader starts.
    All,
    /// Points to answer for, of which the mean may well be one. Notes are left out, and summaries that
    /// have a word in place of a number.
    Questions,
    /// Things that were measured. Notes and all summaries are left out.
    Measurements,
}

#[derive(Default)]
pub(super) struct Line {
    pub record: StringRecord,
    /// For each column of numbers, the cell's value if it has one; NaN for all else.
    pub numbers: Vec<f64>,
    /// The number of the line after the record's last.
    next_number: u64,
}

impl Line {
    pub fn number(&self) -> u64 {
        let breaks = self.record.as_slice().bytes().filter(|&byte| byte == b'\n').count();
        self.next_number.saturating_sub(1 + breaks as u64)
    }

    /// A cell, trimmed. It is blank if the row is too short.
    pub fn text(&self, column: usize) -> &str {
        self.record.get(column).unwrap_or("").trim()
    }

    /// The first cell that is not blank.
    pub fn label(&self) -> &str {
        self.record.iter().map(str::trim).find(|cell| !cell.is_empty()).unwrap_or("")
    }

    fn read_numbers(&mut self, layout: &Layout) {
        let number = |(column, text): (&super::layout::Column, &str)| {
            if column.kind != ColumnKind::Number {
                return None;
            }
            let plain = (column.mark == Some(Mark::Point)).then(|| text.parse().ok()).flatten();
            plain.or_else(|| match Cell::read(text.trim(), column.mark) {
                Cell::Number(_, _) if text.contains('%') && column.tally.has_large => None,
                Cell::Number(plain, _) => plain.parse().ok(),
                _ => None,
            })
        };
        self.numbers.clear();
        let cells = layout.columns.iter().zip(&self.record);
        self.numbers.extend(cells.map(|cell| number(cell).unwrap_or(f64::NAN)));
        self.numbers.resize(layout.columns.len(), f64::NAN);
    }
}

impl Reader<'static> {
    /// Opens a file, or standard input if `path` is `-`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let Input { name, source, .. } = Input::open(path.as_ref())?;
        Self::new(&name, source)
    }
}

impl<'a> Reader<'a> {
    /// Reads a table from any source of bytes, which messages will call `file`.
    pub fn new(file: &str, mut source: impl Read + Send + 'a) -> Result<Self, Error> {
        let file = file.to_owned();
        let unreadable = |cause| Error::Read { file: file.clone(), cause };
        let mut start = Vec::new();
        source.by_ref().take(4).read_to_end(&mut start).map_err(unreadable)?;
        let (mut text, separator, note) = if workbook::is_archive(&start) {
            source.read_to_end(&mut start).map_err(unreadable)?;
            let (sheet, note) = workbook::first_sheet(&start).map_err(unreadable)?;
            (Text::new(Cursor::new(sheet)), Some(b','), note)
        } else {
            (Text::new(Cursor::new(start).chain(source)), None, None)
        };
        let layout = Layout::detect(text.head(HEAD_BYTES).map_err(unreadable)?, separator)
            .map_err(|cause| Error::Table { file: file.clone(), cause: cause.to_owned() })?;
        let mut reader = Self {
            file,
            parser: parser(layout.separator).buffer_capacity(1 << 16).from_reader(text),
            current: Line::default(),
            ahead: VecDeque::new(),
            spare: Line::default(),
            totals: Some(Totals::new(layout.names.len())),
            footer: Vec::new(),
            labels: Labels::default(),
            rows: Rows::All,
            notes: Vec::from_iter(note),
            layout,
        };
        if reader.names().len() > MAX_COLUMNS {
            return Err(
                reader.error(format!("it has more than the limit of {MAX_COLUMNS} columns"))
            );
        }
        if let Some(name) = reader.names().iter().find(|name| reader.is_damaged(name)) {
            return Err(reader.error(format!("in the name `{}`, {NOT_UNICODE}", clipped(name))));
        }
        for _ in 0..reader.layout.header.rows {
            reader.read_ahead()?;
            reader.ahead.clear();
        }
        reader.read_ahead()?;
        if let Some(first) = reader.ahead.front().filter(|_| reader.layout.header.unused_rows > 0) {
            let line = first.number();
            reader
                .notes
                .push(format!("the data start on line {line}, below the names and other text"));
        }
        Ok(reader)
    }

    /// What messages call the file.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The columns' names, trimmed. They are `x1`, `x2`, ... in a file with no header, and a
    /// blank one is `column 2` or the like.
    pub fn names(&self) -> &[String] {
        &self.layout.names
    }

    /// Whether the file names its columns.
    pub fn has_header(&self) -> bool {
        !self.layout.header.readings.is_empty()
    }

    /// What a column holds.
    pub fn kind(&self, column: usize) -> ColumnKind {
        self.layout.columns[column].kind
    }

    /// Whether the header leaves a column's name blank.
    pub fn is_unnamed(&self, column: usize) -> bool {
        self.layout.columns[column].is_unnamed
    }

    /// What was left out or taken for granted so far, in sentences for the user.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// Says what the rows are. Whatever is then left out gets one of the [`notes`](Self::notes).
    pub fn read_as(&mut self, rows: Rows) {
        self.rows = rows;
    }

    /// Where several rows above the data could be the names, takes the likeliest one that has every
    /// name in this comma-separated list.
    pub fn expect_names(&mut self, list: &str) {
        let readings = self.layout.header.readings.clone();
        for names in readings.iter().chain(readings.first()) {
            self.layout.name(names.clone());
            if readings.len() == 1 || self.columns(list).is_ok() {
                return;
            }
        }
    }

    /// The names of some columns.
    pub fn names_of(&self, columns: &[usize]) -> Vec<String> {
        columns.iter().map(|&column| self.names()[column].clone()).collect()
    }

    /// The column with this name, if there is one. Letter case and spacing count only where they
    /// tell two columns apart; two columns that match equally well are an error.
    pub fn find(&self, name: &str) -> Result<Option<usize>, Error> {
        self.find_among(self.names(), name)
    }

    fn find_among(&self, names: &[String], name: &str) -> Result<Option<usize>, Error> {
        match names::matches(names, name)[..] {
            [] => Ok(None),
            [column] => Ok(Some(column)),
            [first, second, ..] => Err(self.error(format!(
                "`{}` could mean column {} or column {}; rename one of them",
                clipped(name),
                first + 1,
                second + 1
            ))),
        }
    }

    /// As [`find`](Self::find), but the column must be there. If none has the name, a unit in
    /// brackets at the end of a column's name may be left out.
    pub fn column(&self, name: &str) -> Result<usize, Error> {
        if let Some(column) = self.find(name)? {
            return Ok(column);
        }
        self.find_among(&names::without_units(self.names()), name)?.ok_or_else(|| {
            let mut cause = names::not_found(self.names(), name);
            if !self.has_header() {
                cause.push_str(", since the file has no header");
            }
            self.error(cause)
        })
    }

    /// The distinct columns in a comma-separated list of names, which may hold commas themselves.
    pub fn columns(&self, list: &str) -> Result<Vec<usize>, Error> {
        let mut columns = Vec::new();
        for name in names::split_list(self.names(), list) {
            let column = self.column(&name)?;
            if columns.contains(&column) {
                return Err(self.error(format!("column `{}` is listed twice", clipped(&name))));
            }
            columns.push(column);
        }
        Ok(columns)
    }

    /// The next row of data, or `None` after the last.
    pub fn next_row(&mut self) -> Result<Option<Row<'_>>, Error> {
        loop {
            if !self.advance()? {
                return Ok(None);
            }
            let line = &self.current;
            let is_names = self.has_header()
                && line.numbers.iter().all(|number| number.is_nan())
                && (0..self.names().len())
                    .all(|at| self.is_unnamed(at) || line.text(at) == self.names()[at]);
            let footnote =
                self.footer.len().checked_sub(self.ahead.len() + 1).map(|at| self.footer[at]);
            let what = match (footnote, self.rows) {
                (Some(Footnote::Labelled | Footnote::Unreadable), Rows::All) => {
                    return Err(Row::new(self).row_error(TOTALS));
                }
                (_, Rows::All) => break,
                _ if is_names && !self.numeric_columns().is_empty() => "repeats the names",
                (Some(Footnote::Note), _) => "is a note below the data",
                (Some(Footnote::Unreadable), _) | (Some(_), Rows::Measurements) => {
                    "is a summary of the rows above it, such as their totals or means"
                }
                (None, Rows::Measurements) if self.labels.is_summary(line, self.ahead.back()) => {
                    "has the label of a summary, such as a total or a median"
                }
                _ => break,
            };
            self.notes.push(format!("line {} is left out: it {what}", line.number()));
        }
        let (record, width) = (&self.current.record, self.names().len());
        let row = Row::new(self);
        if record.len() < width || (record.len() > width && filled_width(record) > width) {
            let hint = match self.layout.separator {
                b',' if record.len() > width => "; a cell that holds a comma needs quotes",
                SPACES => {
                    "; between spaces a missing value needs a mark such as NA, and text needs quotes"
                }
                _ => "",
            };
            let cause =
                format!("the table has {width} columns, but this row has {}{hint}", record.len());
            return Err(row.row_error(cause));
        }
        if self.ahead.len() <= self.footer.len()
            && self.rows != Rows::Questions
            && claims_total(&self.current)
        {
            return Err(row.row_error(format!("{TOTALS}, or give it another label")));
        }
        Ok(Some(row))
    }

    /// Makes the next row that is not blank the current one, if there is one.
    fn advance(&mut self) -> Result<bool, Error> {
        while self.totals.is_some() && self.ahead.len() <= FOOTER_ROWS {
            if !self.read_ahead()?
                && let Some(totals) = self.totals.take()
            {
                self.footer =
                    totals.footer(&self.layout, &self.current, self.ahead.make_contiguous());
            }
        }
        let Some(next) = self.ahead.pop_front() else { return Ok(false) };
        self.totals.iter_mut().for_each(|totals| totals.add(&next));
        self.spare = std::mem::replace(&mut self.current, next);
        Ok(true)
    }

    /// An error about the table as a whole.
    pub fn error(&self, cause: impl Into<String>) -> Error {
        Error::Table { file: self.file.clone(), cause: cause.into() }
    }

    pub(super) fn is_damaged(&self, text: &str) -> bool {
        self.parser.get_ref().damaged && text.contains(char::REPLACEMENT_CHARACTER)
    }

    /// Reads one more row that is not blank, unless the file has ended.
    fn read_ahead(&mut self) -> Result<bool, Error> {
        let mut line = std::mem::take(&mut self.spare);
        loop {
            let start = self.parser.position().line();
            self.parser.get_mut().start_row();
            let read = self.parser.read_record(&mut line.record);
            let fault = |line, cause| Error::Row { file: self.file.clone(), line, cause };
            if !read.map_err(|cause| fault(start, cause.to_string()))? {
                return Ok(false);
            }
            line.next_number = self.parser.position().line();
            // Every line has an end, so only an open quote makes a row run into the file's.
            if self.parser.get_ref().exhausted {
                let cause = "a quote is opened and never closed".to_owned();
                return Err(fault(line.number() + 1, cause));
            }
            if self.layout.separator == SPACES {
                squeeze(&mut line.record);
            }
            if !is_blank(&line.record) {
                line.read_numbers(&self.layout);
                self.ahead.push_back(line);
                return Ok(true);
            }
        }
    }
}
