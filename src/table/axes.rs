//! Columns that are read as the axes of a domain.

use super::categories::Categories;
use super::error::clipped;
use super::layout::ColumnKind;
use super::reader::Reader;
use crate::problem::Axis;

/// Numbers such as 20240229 are above this, and days since 1970 below.
const LEAST_COMPACT_DATE: f64 = 1e7;
/// Fewer different numbers such as 202402 could look like months by chance.
const LEAST_MONTHS: usize = 4;

impl Reader<'_> {
    /// Reads a column of numbers such as 20240229 or 202402 as dates, unless its `axis` shows that the
    /// numbers themselves are meant. Other columns stay as they are.
    pub fn read_as_dates(&mut self, column: usize, axis: Option<&Axis>) {
        let (name, it) = (clipped(&self.names()[column]), &mut self.layout.columns[column]);
        let (form, is_meant) = match it.tally.compact_months() {
            Some(distinct) => ("YYYYMM", axis.map_or(distinct >= LEAST_MONTHS, Axis::is_dates)),
            None => {
                ("YYYYMMDD", axis.is_none_or(|axis| axis.upper().to_f64() < LEAST_COMPACT_DATE))
            }
        };
        if it.kind == ColumnKind::Number && it.tally.has_compact_dates() && is_meant {
            it.kind = ColumnKind::Date;
            self.ahead.iter_mut().for_each(|line| line.numbers[column] = f64::NAN);
            self.notes.push(format!(
                "`{name}` could hold numbers or dates of the form {form}, and is read as dates"
            ));
        } else if it.tally.has_months() {
            self.notes.push(format!(
                "`{name}` holds months or quarters, and each is read as its first day"
            ));
        }
    }

    /// Reads a column as coordinates on an axis: as its categories, or as dates if those are what it holds.
    pub fn read_as_axis(&mut self, column: usize, axis: &Axis) {
        match axis.categories() {
            Some(names) => self.layout.columns[column].categories = Some(Categories::known(names)),
            None => self.read_as_dates(column, Some(axis)),
        }
    }

    /// Reads a column as an input whose axis is still to be chosen. Words are categories, in the order in which
    /// they first come.
    pub fn read_as_input(&mut self, column: usize) {
        match self.kind(column) {
            ColumnKind::Text => self.layout.columns[column].categories = Some(Categories::open()),
            _ => self.read_as_dates(column, None),
        }
    }

    /// The categories of a column so far, if it is read as such.
    pub fn categories(&self, column: usize) -> Option<Vec<String>> {
        self.layout.columns[column].categories.as_ref().map(Categories::names)
    }

    /// The [default inputs](Self::default_inputs), and the columns of a few words that each come several times.
    pub fn inputs_with_categories(&self, targets: &[usize]) -> Vec<usize> {
        let tally = |column: &usize| &self.layout.columns[*column].tally;
        let measured: Vec<_> = targets.iter().map(tally).collect();
        let is_factor =
            |column: &usize| tally(column).is_factor(&measured) && !targets.contains(column);
        let mut inputs = self.default_inputs(targets);
        inputs.extend((0..self.names().len()).filter(is_factor));
        inputs.sort_unstable();
        inputs
    }
}
