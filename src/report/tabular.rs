//! A table of text cells, as aligned text, CSV or LaTeX.

use crate::expr::latex_text;
use crate::table::Writer;

/// A header and the rows below it.
pub(super) struct Tabular {
    rows: Vec<Vec<String>>,
}

impl Tabular {
    pub fn new(header: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let mut table = Self { rows: Vec::new() };
        table.push(header);
        table
    }

    pub fn push(&mut self, row: impl IntoIterator<Item = impl Into<String>>) {
        self.rows.push(row.into_iter().map(Into::into).collect());
    }

    /// Columns aligned on the left, two spaces apart.
    pub fn text(&self) -> String {
        let width = |column: usize| {
            let cells = self.rows.iter().filter_map(|row| row.get(column));
            cells.map(|cell| cell.chars().count()).max().unwrap_or(0)
        };
        let widths: Vec<usize> = (0..self.rows[0].len()).map(width).collect();
        let line = |row: &Vec<String>| {
            let padded = |(cell, width): (&String, &usize)| {
                cell.clone() + &" ".repeat(width + 2 - cell.chars().count())
            };
            format!("{}\n", row.iter().zip(&widths).map(padded).collect::<String>().trim_end())
        };
        self.rows.iter().map(line).collect()
    }

    pub fn csv(&self) -> String {
        let mut bytes = Vec::new();
        let mut writer = Writer::new(&mut bytes);
        self.rows.iter().try_for_each(|row| writer.text_row(row)).expect("memory takes any bytes");
        String::from_utf8(bytes).expect("the cells are text")
    }

    /// A `tabular` that needs no package.
    pub fn latex(&self) -> String {
        let line = |row: &Vec<String>| {
            let cells: Vec<String> = row.iter().map(|cell| latex_text(cell)).collect();
            format!("{} \\\\\n", cells.join(" & "))
        };
        let (header, columns) = (line(&self.rows[0]), "l".repeat(self.rows[0].len()));
        let body: String = self.rows[1..].iter().map(line).collect();
        format!(
            "\\begin{{tabular}}{{{columns}}}\n\\hline\n{header}\\hline\n{body}\\hline\n\\end{{tabular}}\n"
        )
    }
}
