//! A whole table as samples of a function: inputs and targets.

use nalgebra::DMatrix;

use super::error::{Error, clipped};
use super::reader::Reader;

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
    /// How many rows were left out because a target was missing. Tell the user.
    pub without_target: usize,
}

impl Reader<'_> {
    /// Reads the remaining rows as samples. With no `inputs` given they are all the numeric columns
    /// that are not `targets`. A row that lacks a target is left out and counted; any other
    /// missing value is an error.
    pub fn samples(
        &mut self,
        inputs: Option<&[usize]>,
        targets: &[usize],
    ) -> Result<Samples, Error> {
        let others =
            || self.numeric_columns().into_iter().filter(|column| !targets.contains(column));
        let inputs = inputs.map_or_else(|| others().collect(), <[usize]>::to_vec);
        let names = |columns: &[usize]| -> Vec<String> {
            columns.iter().map(|&column| self.names()[column].clone()).collect()
        };
        let (input_names, target_names) = (names(&inputs), names(targets));
        if let Some(&both) = inputs.iter().find(|column| targets.contains(column)) {
            let name = clipped(&self.names()[both]);
            return Err(self.error(format!("column `{name}` cannot be both an input and a target")));
        }
        // Results are matched to columns by name, so each used name must mean one column.
        for name in input_names.iter().chain(&target_names) {
            self.find(name)?;
        }
        let (mut input_values, mut target_values) = (Vec::new(), Vec::new());
        let (mut lines, mut without_target) = (Vec::new(), 0);
        while let Some(row) = self.next_row()? {
            for &column in targets {
                target_values.extend(row.optional_number(column)?);
            }
            if target_values.len() < (lines.len() + 1) * targets.len() {
                target_values.truncate(lines.len() * targets.len());
                without_target += 1;
                continue;
            }
            for &column in &inputs {
                input_values.push(row.number(column)?);
            }
            lines.push(row.line());
        }
        match (lines.len(), without_target) {
            (0, 0) => Err(self.error("there are no rows of data")),
            (0, _) => Err(self.error("no row has a value for every target")),
            _ if inputs.is_empty() => {
                Err(self.error("no column of numbers is left to be an input"))
            }
            (rows, _) => Ok(Samples {
                input_names,
                target_names,
                inputs: DMatrix::from_row_iterator(rows, inputs.len(), input_values),
                targets: DMatrix::from_row_iterator(rows, targets.len(), target_values),
                lines,
                without_target,
            }),
        }
    }
}
