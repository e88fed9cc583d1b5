//! One row's cells as text, as floats and as exact rationals.

use std::borrow::Cow;

use rug::Rational;

use super::cell::{Cell, Mark, unguarded};
use super::error::{Error, clipped};
use super::layout::ColumnKind;
use super::reader::{NOT_UNICODE, Reader};
use crate::expr::parse_decimal;

/// A row of a [`Reader`]. Columns count from 0, and asking for one past the last is a panic.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    reader: &'a Reader<'a>,
}

impl<'a> Row<'a> {
    pub(super) fn new(reader: &'a Reader<'a>) -> Self {
        Self { reader }
    }

    /// The line of the file on which the row starts, from 1.
    pub fn line(&self) -> u64 {
        self.reader.current.number()
    }

    /// The cell's text, fit to be copied to a [`Writer`](super::Writer): as the file has it, except
    /// that a number saved with a decimal comma or in groups is spelled plainly.
    pub fn text(&self, column: usize) -> Result<Cow<'a, str>, Error> {
        let text = &self.reader.current.record[column];
        if self.reader.is_damaged(text) {
            return Err(self.error(column, NOT_UNICODE));
        }
        if self.reader.kind(column) == ColumnKind::Number
            && (text.contains(',') || self.mark(column) == Some(Mark::Comma))
            && let Cell::Number(plain, _) = self.cell(column)
        {
            return Ok(Cow::Owned(plain));
        }
        Ok(Cow::Borrowed(unguarded(text)))
    }

    /// The finite number in a cell. A date gives its days since 1970-01-01, and a category its index.
    pub fn number(&self, column: usize) -> Result<f64, Error> {
        let number = self.optional_number(column)?;
        number.ok_or_else(|| self.unreadable(column, &Cell::Missing))
    }

    /// As [`number`](Self::number), but `None` for a missing value: a blank, `NA`, `NaN`, `inf`
    /// or the like.
    pub(crate) fn optional_number(&self, column: usize) -> Result<Option<f64>, Error> {
        if let Some(categories) = &self.reader.layout.columns[column].categories {
            let index =
                categories.index(&self.text(column)?).map_err(|cause| self.error(column, cause))?;
            return Ok(index.map(|index| index as f64));
        }
        let value = self.reader.current.numbers[column];
        if value.is_finite() {
            return Ok(Some(value));
        }
        let is_date = self.reader.kind(column) == ColumnKind::Date;
        match self.cell(column) {
            Cell::Missing => Ok(None),
            Cell::Date(moment) if is_date => Ok(Some(moment.days())),
            Cell::Number(plain, _) if !is_date => match plain.parse::<f64>() {
                Ok(value) if value.is_finite() => Ok(Some(value)),
                _ => Err(self
                    .error(column, format!("`{}` is past the limit of 1.8e308", clipped(&plain)))),
            },
            other => Err(self.unreadable(column, &other)),
        }
    }

    /// Adds the numbers in these columns to `numbers`, or nothing if one is missing. It says which.
    pub(crate) fn numbers(&self, columns: &[usize], numbers: &mut Vec<f64>) -> Result<bool, Error> {
        let start = numbers.len();
        for &column in columns {
            numbers.extend(self.optional_number(column)?);
        }
        let has_all = numbers.len() == start + columns.len();
        numbers.truncate(if has_all { numbers.len() } else { start });
        Ok(has_all)
    }

    /// The exact rational that the cell spells: `0.1` is 1/10.
    pub fn exact(&self, column: usize) -> Result<Rational, Error> {
        if self.reader.layout.columns[column].categories.is_some() {
            return Ok((self.number(column)? as usize).into());
        }
        if let Some(Ok(value)) = self.plain(column).map(parse_decimal) {
            return Ok(value);
        }
        let is_date = self.reader.kind(column) == ColumnKind::Date;
        match self.cell(column) {
            Cell::Date(moment) if is_date => Ok(moment.exact_days()),
            Cell::Number(plain, _) if !is_date => parse_decimal(&plain)
                .map_err(|cause| self.error(column, format!("`{}`: {cause}", clipped(&plain)))),
            other => Err(self.unreadable(column, &other)),
        }
    }

    /// An error that names this row and `column`, for a value that the caller cannot use.
    pub fn error(&self, column: usize, cause: impl Into<String>) -> Error {
        Error::Cell {
            file: self.reader.file.clone(),
            line: self.line(),
            column: clipped(&self.reader.names()[column]),
            cause: cause.into(),
        }
    }

    /// An error that names this row.
    pub(crate) fn row_error(&self, cause: impl Into<String>) -> Error {
        Error::Row { file: self.reader.file.clone(), line: self.line(), cause: cause.into() }
    }

    /// The cell's text, in a column where a number that is spelled plainly means what it says.
    fn plain(&self, column: usize) -> Option<&str> {
        let is_date = self.reader.kind(column) == ColumnKind::Date;
        (!is_date && self.mark(column) == Some(Mark::Point))
            .then(|| &self.reader.current.record[column])
    }

    fn mark(&self, column: usize) -> Option<Mark> {
        self.reader.layout.columns[column].mark
    }

    fn cell(&self, column: usize) -> Cell {
        self.reader.layout.columns[column].read(self.reader.current.text(column))
    }

    fn unreadable(&self, column: usize, cell: &Cell) -> Error {
        let record = &self.reader.current.record;
        let text = record[column].trim();
        let has_values = || record.iter().any(|cell| Cell::read(cell.trim(), None).is_value());
        let cause = match cell {
            Cell::Missing if text.is_empty() => return self.error(column, "the value is missing"),
            _ if self.reader.is_damaged(text) => return self.error(column, NOT_UNICODE),
            Cell::Missing => "stands for a missing value, and a number is needed here",
            Cell::Ambiguous => {
                "is ambiguous: its mark could start decimals or group thousands; write it with no \
                 grouping, or with one more decimal"
            }
            Cell::OtherDate => {
                "is not a valid date, or could have its day or its month first; write it as YYYY-MM-DD"
            }
            Cell::Date(_) => "is a date in a column of numbers",
            Cell::Number(..) => "is a number in a column of dates",
            Cell::Decorated if text.ends_with('%') => {
                "is ambiguous among numbers with no percent sign; write all of them alike"
            }
            Cell::Decorated if text.starts_with(['<', '>']) => {
                "is a limit, not a value; put a number in its place, or leave the cell blank"
            }
            Cell::Decorated => {
                "is not a plain number; leave out units, and write a sign as in -1.5"
            }
            Cell::Text if record.len() == 1 && text.contains(' ') => {
                "is not a number; if spaces separate the columns, each needs one word for its name"
            }
            Cell::Text if !has_values() => {
                "is not a number, and the row has none; remove it if it holds units or a note"
            }
            Cell::Text if self.reader.kind(column) == ColumnKind::Date => {
                "is not a date; write it as YYYY-MM-DD, or leave the cell blank"
            }
            Cell::Text | Cell::Truth(_) => {
                "is not a number; leave the cell blank if it has no value"
            }
        };
        self.error(column, format!("`{}` {cause}", clipped(text)))
    }
}
