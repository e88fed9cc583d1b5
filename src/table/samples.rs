//! A whole table as samples of a function: inputs and targets.

use std::collections::HashMap;

use nalgebra::DMatrix;

use super::categories::Categories;
use super::error::{Error, clipped};
use super::names::LISTED_NAMES;
use super::reader::{Reader, Rows};
use super::row::Row;

/// The used columns of a table, in memory, one row a sample.
#[derive(Clone, Debug)]
pub struct Samples {
    /// The input columns' names, as the file spells them.
    pub input_names: Vec<String>,
    /// The target columns' names, as the file spells them.
    pub target_names: Vec<String>,
    /// One column an input.
    pub inputs: DMatrix<f64>,
    /// One column a target.
    pub targets: DMatrix<f64>,
    /// The line of the file that each sample came from.
    pub lines: Vec<u64>,
    /// How many rows were left out because a target was missing.
    pub without_target: usize,
}

impl Reader<'_> {
    /// Reads the remaining rows as samples. With no `inputs` given they are the
    /// [default ones](Self::default_inputs). A row that lacks a value is left out, and so are totals and
    /// notes at the foot. Show the user the [`notes`](Self::notes), which name all that was left out.
    pub fn samples(
        &mut self,
        inputs: Option<&[usize]>,
        targets: &[usize],
    ) -> Result<Samples, Error> {
        let inputs = inputs.map_or_else(|| self.default_inputs(targets), <[usize]>::to_vec);
        let (input_names, target_names) = (self.names_of(&inputs), self.names_of(targets));
        self.check_roles(&inputs, targets)?;
        let (mut input_values, mut target_values, mut lines) = (Vec::new(), Vec::new(), Vec::new());
        let without_target = self.for_each_sample(&inputs, targets, |row, numbers| {
            input_values.extend_from_slice(&numbers[..inputs.len()]);
            target_values.extend_from_slice(&numbers[inputs.len()..]);
            lines.push(row.line());
            Ok(())
        })?;
        Ok(Samples {
            input_names,
            target_names,
            inputs: DMatrix::from_row_iterator(lines.len(), inputs.len(), input_values),
            targets: DMatrix::from_row_iterator(lines.len(), targets.len(), target_values),
            lines,
            without_target,
        })
    }

    /// Checks that these columns can be the inputs and the targets.
    pub(crate) fn check_roles(&self, inputs: &[usize], targets: &[usize]) -> Result<(), Error> {
        if let Some(&both) = inputs.iter().find(|column| targets.contains(column)) {
            let name = clipped(&self.names()[both]);
            return Err(self.error(format!("column `{name}` cannot be both an input and a target")));
        }
        // Results are matched to columns by name, so each used name must mean one column.
        let mut uses = HashMap::new();
        self.names().iter().for_each(|name| *uses.entry(name.trim()).or_insert(0) += 1);
        let used = inputs.iter().chain(targets).map(|&column| &self.names()[column]);
        for name in used.filter(|name| uses[name.trim()] > 1) {
            self.find(name)?;
        }
        match (inputs.is_empty(), !self.ahead.is_empty()) {
            (_, false) => Err(self.error("there are no rows of data")),
            (true, _) => {
                let others = self.ignored(inputs, targets).into_iter().take(LISTED_NAMES);
                let reasons: String = others
                    .map(|it| format!("; `{}` is not used, as {}", clipped(&it.column), it.reason))
                    .collect();
                Err(self.error(format!("no column of numbers is left to be an input{reasons}")))
            }
            _ if targets.is_empty() => Err(self.error("no column is a target")),
            _ => Ok(()),
        }
    }

    /// Gives `visit` each row that has every value, with its inputs and then its targets. Returns the
    /// number of rows that lack a target.
    pub(crate) fn for_each_sample(
        &mut self,
        inputs: &[usize],
        targets: &[usize],
        mut visit: impl FnMut(Row, &[f64]) -> Result<(), Error>,
    ) -> Result<usize, Error> {
        self.read_as(Rows::Measurements);
        self.note_roles(inputs, targets);
        for &column in inputs.iter().chain(targets) {
            if self.layout.columns[column].tally.has_percents {
                let name = clipped(&self.names()[column]);
                self.notes.push(format!("`{name}` has percent signs, and 12% is read as 0.12"));
            }
        }
        let (mut numbers, mut has_any) = (Vec::new(), false);
        let (mut without_target, mut without_input) = (LeftOut::default(), LeftOut::default());
        while let Some(row) = self.next_row()? {
            numbers.clear();
            if !row.numbers(targets, &mut numbers)? {
                without_target.add(row.line());
            } else if !row.numbers(inputs, &mut numbers)? {
                without_input.add(row.line());
            } else {
                numbers.rotate_left(targets.len());
                visit(row, &numbers)?;
                has_any = true;
            }
        }
        self.notes
            .extend(without_target.note("target").into_iter().chain(without_input.note("input")));
        for &column in inputs {
            let categories = self.layout.columns[column].categories.as_ref();
            if let Some([first, second]) = categories.and_then(Categories::twins) {
                let name = clipped(&self.names()[column]);
                self.notes.push(format!(
                    "`{first}` and `{second}` count as two categories of `{name}`; spell them alike if they are one"
                ));
            }
        }
        match (has_any, without_input.lines.first()) {
            (true, _) => Ok(without_target.count),
            (_, None) => Err(self.error("no row has a value for every target")),
            (_, Some(line)) => {
                Err(self
                    .error(format!("every row lacks a value; on line {line} an input is missing")))
            }
        }
    }
}

/// The rows that are left out for one reason, and the first of their lines.
#[derive(Default)]
struct LeftOut {
    count: usize,
    lines: Vec<u64>,
}

impl LeftOut {
    const LISTED: usize = 10;

    fn add(&mut self, line: u64) {
        self.count += 1;
        self.lines.extend((self.count <= Self::LISTED).then_some(line));
    }

    fn note(&self, missing: &str) -> Option<String> {
        let lines = self.lines.iter().map(u64::to_string).collect::<Vec<_>>().join(", ");
        let (noun, more) = match self.count {
            0 => return None,
            1 => ("line", ""),
            count => ("lines", if count > Self::LISTED { ", …" } else { "" }),
        };
        Some(format!(
            "rows left out for a missing {missing}: {} ({noun} {lines}{more})",
            self.count
        ))
    }
}
