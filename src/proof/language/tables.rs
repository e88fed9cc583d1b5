//! Points and covariances from tables. A certificate holds both, so its check needs none of this.

use std::path::Path;

use rug::Rational;

use super::limits::{self, covariance_limit};
use crate::problem::{Design, Domain, ProblemError};
use crate::table::{self, Reader};

/// Reads a table's rows as exact points of `domain`.
///
/// The coordinates are the columns with the axes' names, which are `x1, x2, ...` unless the domain
/// gives others. Where the domain or the table has no names, they may also be all numeric columns.
pub fn read_points(table: &mut Reader, domain: &Domain) -> Result<Design, table::Error> {
    let columns = coordinate_columns(table, domain)?;
    for (&column, axis) in columns.iter().zip(domain.axes()) {
        table.read_as_axis(column, axis);
    }
    let (mut coordinates, mut lines) = (Vec::new(), Vec::new());
    while let Some(row) = table.next_row()? {
        for &column in &columns {
            coordinates.push(row.exact(column)?);
        }
        lines.push(row.line());
    }
    Design::new(domain, coordinates).map_err(|error| match error {
        ProblemError::PointOutside { number, .. } | ProblemError::PointExcluded { number, .. } => {
            table::Error::Row {
                file: table.file().into(),
                line: lines[number - 1],
                cause: error.to_string(),
            }
        }
        _ => table.error(error.to_string()),
    })
}

fn coordinate_columns(table: &Reader, domain: &Domain) -> Result<Vec<usize>, table::Error> {
    let (names, dimension) = (domain.names(), domain.dimension());
    let by_name = names.iter().map(|name| table.column(name)).collect();
    if domain.is_named() && table.has_header() {
        return by_name;
    }
    let numeric = table.numeric_columns();
    let has_more_axes = table.find(&format!("x{}", dimension + 1))?.is_some();
    match by_name {
        Ok(columns) if !has_more_axes => Ok(columns),
        _ if numeric.len() == dimension => Ok(numeric),
        _ => Err(table.error(format!(
            "the domain has dimension {dimension}, but the number of numeric columns is {}; \
             to pick some, name the axes after them, as in `domain time in [0, 1]`",
            numeric.len()
        ))),
    }
}

pub(super) fn read_matrix(path: &Path) -> Result<Vec<Vec<Rational>>, table::Error> {
    let mut table = Reader::open(path)?;
    let (columns, mut rows) = (table.numeric_columns(), Vec::new());
    while let Some(row) = table.next_row()? {
        if columns.len().max(rows.len() + 1) > limits::COVARIANCE_ROWS {
            return Err(row.row_error(covariance_limit()));
        }
        rows.push(columns.iter().map(|&column| row.exact(column)).collect::<Result<_, _>>()?);
    }
    Ok(rows)
}
