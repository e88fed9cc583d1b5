//! Finds where a table's data start, and which of the rows above them names the columns.

use super::cell::{Cell, unguarded};
use super::dialect::{Probe, ProbedRow, SPACES, filled_width};

/// The rows above a table's data.
pub(super) struct Header {
    /// How many there are, blank ones aside.
    pub rows: usize,
    /// Each way to read the columns' names, the likeliest first. A table with no header has none.
    pub readings: Vec<Vec<String>>,
    /// How many of the rows are neither the names nor comments.
    pub unused_rows: usize,
    /// Whether no name is a number.
    pub is_clean: bool,
}

impl Header {
    /// `None` if there is text above the data, but no row of it names every column.
    pub fn find(probe: &Probe) -> Option<Self> {
        let (width, start) = (probe.width(), first_data(probe));
        let above = &probe.rows[..start.unwrap_or(probe.rows.len())];
        let names: Vec<Vec<String>> = above.iter().map(|row| names_in(row, probe)).collect();
        let filled = |index: usize| names[index].iter().filter(|name| !name.is_empty()).count();
        let names_all = |&index: &usize| match probe.separator {
            SPACES => names[index].len() == width,
            _ => names[index].len() >= width && 2 * filled(index) >= width,
        };
        let mut candidates: Vec<usize> = (0..above.len()).filter(names_all).collect();
        // Titles and groups stand above the names, and units below. Where no row has numbers, the
        // rows below the first are data.
        candidates.sort_by_key(|&index| {
            let row = &above[index];
            let order = if start.is_some() { above.len() - index } else { index };
            let lack = width.saturating_sub(filled(index).min(row.words));
            (row.is_comment, is_units(&names[index]) || has_units(row, probe), lack, order)
        });
        let Some(&best) = candidates.first() else {
            let (first, last) = (&probe.rows[start?], probe.rows.last()?);
            let unused_rows = above.iter().filter(|row| !row.is_comment).count();
            let rows = above.len();
            if first.words > probe.typical(|row| row.words).min(last.words) {
                let readings = vec![names_in(first, probe)];
                return Some(Self { rows: rows + 1, readings, unused_rows, is_clean: false });
            }
            return (unused_rows == 0).then_some(Self {
                rows,
                readings: Vec::new(),
                unused_rows,
                is_clean: true,
            });
        };
        // A row of data may lack most of its numbers, but has no word in their place.
        let heading = above[best + 1..].iter().take_while(|row| is_heading(row, probe));
        let rows = best + 1 + heading.count();
        candidates.retain(|&index| index < rows);
        let completed = |&index: &usize| {
            let beside = [index.checked_sub(1), Some(index + 1).filter(|&below| below < rows)];
            let mut beside = beside.into_iter().flatten().filter(|&other| !above[other].is_comment);
            let other = beside.find(|&other| names[other].len() > 1 || names[index][0].is_empty());
            other.map_or_else(|| names[index].clone(), |other| joined(&names, index, other))
        };
        let is_unused = |&index: &usize| index != best && !above[index].is_comment;
        Some(Self {
            rows,
            readings: candidates.iter().map(completed).collect(),
            unused_rows: (0..rows).filter(is_unused).count(),
            is_clean: above[best].values == 0,
        })
    }
}

/// The first row that is mostly numbers, unless it is a setting such as `gain,1.5,2` above the names.
fn first_data(probe: &Probe) -> Option<usize> {
    let (values, width) = (probe.typical(|row| row.values), probe.width());
    let is_data = |row: &ProbedRow| {
        2 * row.values > values
            && row.record.len() >= width
            && !row.is_remark()
            && !has_units(row, probe)
    };
    let words = probe.typical(|row| row.words);
    let sure = probe.rows.iter().position(|row| is_data(row) && row.words <= words);
    let names_all = |row: &ProbedRow| row.values == 0 && row.words >= width.max(2);
    let from = probe.rows[..sure.unwrap_or(0)].iter().rposition(names_all).unwrap_or(0);
    Some(from + probe.rows[from..].iter().position(is_data)?)
}

/// The row's cells in the columns of numbers.
fn among_numbers<'a>(row: &'a ProbedRow, probe: &'a Probe) -> impl Iterator<Item = &'a Cell> {
    let is_numeric = |&(column, _): &(usize, &Cell)| {
        let has_value = |row: &ProbedRow| row.cells.get(column).is_some_and(Cell::is_value);
        probe.typical(|row| usize::from(has_value(row))) == 1
    };
    row.cells.iter().enumerate().filter(is_numeric).map(|(_, cell)| cell)
}

/// Whether the row is one such as `1,K,1`, where 1 is the unit of a pure number.
fn has_units(row: &ProbedRow, probe: &Probe) -> bool {
    let cells = || row.record.iter().map(str::trim);
    let values_are_ones =
        cells().zip(&row.cells).all(|(text, cell)| text == "1" || !cell.is_value());
    row.values > 0
        && values_are_ones
        && is_units(&cells().filter(|text| *text != "1").map(str::to_owned).collect::<Vec<_>>())
        && among_numbers(row, probe).any(|cell| *cell == Cell::Text)
}

/// Whether the row has more words than numbers in the columns of numbers, or is a row of units.
fn is_heading(row: &ProbedRow, probe: &Probe) -> bool {
    let count = |is_counted: fn(&Cell) -> bool| {
        among_numbers(row, probe).filter(|cell| is_counted(cell)).count()
    };
    let is_dashes = row.record.iter().all(|cell| cell.trim().chars().all(|c| c == '-'));
    row.is_remark()
        || is_dashes
        || has_units(row, probe)
        || count(|cell| *cell == Cell::Text) > count(Cell::is_value)
}

fn names_in(row: &ProbedRow, probe: &Probe) -> Vec<String> {
    let name = |(index, cell): (usize, &str)| {
        // NumPy writes its header as a comment.
        let cell = cell.strip_prefix("# ").filter(|_| index == 0).unwrap_or(cell);
        // The parser leaves the quotes on a cell that follows a space.
        let quoted = cell.strip_prefix(" \"").and_then(|rest| rest.strip_suffix('"'));
        unguarded(quoted.unwrap_or(cell).trim()).to_owned()
    };
    let cells = row.record.iter().enumerate().take(filled_width(&row.record)).map(name);
    if probe.separator != SPACES {
        return cells.collect();
    }
    let mut names: Vec<String> = Vec::new();
    for cell in cells.skip(usize::from(row.is_remark())) {
        match names.last_mut() {
            Some(name) if cell.starts_with(['(', '[']) && !name.starts_with(['(', '[']) => {
                *name += &format!(" {cell}");
            }
            None => names.push(cell.trim_start_matches('#').to_owned()),
            _ => names.push(cell),
        }
    }
    // R and pandas write no name above the numbers of the rows.
    let firsts: Vec<&str> = probe.typical_rows().take(2).map(|row| &row.record[0]).collect();
    let is_numbered = matches!(firsts[..], ["0", "1"] | ["1", "2"]);
    if is_numbered && !row.is_comment && names.len() > 1 && names.len() + 1 == probe.width() {
        names.insert(0, String::new());
    }
    names
}

/// The names in one row, with those that are blank or repeated filled out from the `other` row. A
/// group's name in the upper row reaches over the blanks to its right, as a merged cell does.
fn joined(rows: &[Vec<String>], own: usize, other: usize) -> Vec<String> {
    let (names, others) = (&rows[own], &rows[other]);
    let mut counts = std::collections::HashMap::new();
    names.iter().for_each(|name| *counts.entry(name).or_insert(0) += 1);
    let mut group = "";
    let name = |(column, name): (usize, &String)| {
        let beside = others.get(column).map_or("", String::as_str);
        group = if beside.is_empty() && other < own { group } else { beside };
        match (name.is_empty(), counts[name] > 1) {
            // A title stands above the unnamed index of pandas, and does not name it.
            (true, _) if other < own && others.len() == 1 => String::new(),
            (true, _) => beside.to_owned(),
            (_, true) if other < own => format!("{group} {name}").trim().to_owned(),
            (_, true) => format!("{name} {group}").trim().to_owned(),
            _ => name.clone(),
        }
    };
    names.iter().enumerate().map(name).collect()
}

/// Whether most of the words look like units.
fn is_units(words: &[String]) -> bool {
    const UNITS: &str = "- s ms µs us ns sec min h hr d days yr m km cm mm µm um nm in ft g kg mg µg lb \
        K C F degC deg rad Pa kPa MPa GPa hPa bar mbar psi atm N kN Nm J kJ W kW MW kWh V mV kV A mA \
        Hz kHz MHz rpm l L ml mL mol mM ppm ppb dB Ω ohm m2 m3 USD EUR pct";
    let is_unit = |word: &&String| {
        word.starts_with(['(', '['])
            || !word.contains([' ', '(', '[', '_'])
                && word.contains(['/', '%', '°', '²', '³', '$', '€'])
            || UNITS.split(' ').any(|unit| unit == *word)
    };
    let filled = words.iter().filter(|word| !word.is_empty());
    2 * filled.clone().filter(is_unit).count() > filled.count()
}
