//! Samples of some functions: millions of rows, in bounded memory.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::sync::{Arc, Mutex, PoisonError};

use nalgebra::DMatrix;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rug::Rational;

use super::error::{FitError, MOST_NUMBERS, MOST_ROWS};
use crate::expr::{Real, nearest_f64};
use crate::model::NetworkError;
use crate::number::Ball;
use crate::problem::{Axis, Noise, Numbers, Problem, Transform};

/// The most samples that each get a neuron of one network.
pub(super) const MOST_SAMPLES: usize = 5000;

/// The most rows that are held in memory, exactly.
const KEPT: usize = 8000;

/// An input that is this many times its range from 0 would lose too many digits in binary64.
const FAR: f64 = 1e4;

/// Rows that are read back at a time.
const CHUNK: usize = 1 << 14;

/// Samples: a point and a value for each target in each row.
///
/// Up to 8,000 rows are held exactly. Of more, a random 8,000 are, and all rows wait in binary64 in a
/// temporary file. An input far from 0, such as a time, waits there as the distance from one of its values.
#[derive(Clone, Debug)]
pub struct Data {
    points: Numbers,
    values: Numbers,
    lines: Vec<u64>,
    rows: usize,
    /// For each input, its least and largest value, each with its line.
    ranges: Vec<[(Rational, u64); 2]>,
    spool: Option<Spool>,
    kinds: Vec<InputKind>,
}

/// What an input's numbers stand for, where a domain is to be chosen.
#[derive(Clone, Debug)]
pub(super) enum InputKind {
    Numbers,
    Dates,
    Categories(Axis),
}

#[derive(Clone, Debug)]
struct Spool {
    file: Arc<Mutex<File>>,
    /// The rows in the file.
    rows: usize,
    /// The lines of those that are passed over.
    skipped: BTreeSet<u64>,
    /// The numbers in a row, of which the last is its line.
    width: usize,
    /// Where the targets are among them.
    targets: Vec<usize>,
    /// What was taken from each input.
    origins: Vec<Rational>,
    /// Whether the origins must be added back exactly.
    is_far: bool,
}

impl Spool {
    /// The points that these rows of the file's inputs stand for.
    fn points(&self, offsets: DMatrix<f64>) -> Numbers {
        if !self.is_far {
            let origins: Vec<f64> = self.origins.iter().map(nearest_f64).collect();
            return offsets.map_with_location(|_, j, offset| offset + origins[j]).into();
        }
        exactly_from(&self.origins, offsets)
    }

    /// Gives `visit` the inputs and the targets of one row after another, and their lines, some at a time.
    fn for_each(
        &self,
        mut visit: impl FnMut(&[f64], &[u64]) -> Result<(), FitError>,
    ) -> Result<(), FitError> {
        let (mut read, mut rows, mut lines) = (Vec::<f64>::new(), Vec::new(), Vec::new());
        for start in (0..self.rows).step_by(CHUNK) {
            read.resize(self.width * CHUNK.min(self.rows - start), 0.0);
            let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
            file.seek(SeekFrom::Start(start as u64 * (self.width * size_of::<f64>()) as u64))?;
            file.read_exact(bytemuck::cast_slice_mut(&mut read))?;
            drop(file);
            rows.clear();
            lines.clear();
            for row in read
                .chunks(self.width)
                .filter(|row| !self.skipped.contains(&(row[self.width - 1] as u64)))
            {
                rows.extend(&row[..self.origins.len()]);
                rows.extend(self.targets.iter().map(|&target| row[target]));
                lines.push(row[self.width - 1] as u64);
            }
            if !lines.is_empty() {
                visit(&rows, &lines)?;
            }
        }
        Ok(())
    }
}

/// Adds each input's origin without rounding.
fn exactly_from(origins: &[Rational], offsets: DMatrix<f64>) -> Numbers {
    let offsets = Numbers::from(offsets);
    let entries = (0..offsets.rows()).flat_map(|i| offsets.row(i));
    let exact = entries.zip(origins.iter().cycle()).map(|(offset, from)| offset + from);
    Numbers::from_rationals(origins.len(), exact.collect())
}

/// The least and the largest value of an input: rounded, exact, and the line.
type Extremes = [(f64, Rational, u64); 2];

fn is_far([least, largest]: &Extremes) -> bool {
    least.0.abs() > FAR * (largest.0 - least.0)
}

/// Collects [`Data`], a row at a time.
pub(crate) struct DataBuilder {
    inputs: usize,
    width: usize,
    rows: usize,
    kept: Vec<(u64, Vec<Rational>)>,
    extremes: Vec<Extremes>,
    /// What is taken from each input before it is rounded for the file.
    origins: Vec<Rational>,
    /// The rows that are not in the file yet.
    pending: Vec<f64>,
    file: Option<BufWriter<File>>,
    random: ChaCha8Rng,
}

impl DataBuilder {
    /// For rows of at least one input and one target.
    pub fn new(inputs: usize, targets: usize) -> DataBuilder {
        assert!(inputs > 0 && targets > 0);
        let none = [f64::INFINITY, f64::NEG_INFINITY].map(|end| (end, Rational::new(), 0));
        DataBuilder {
            inputs,
            width: inputs + targets,
            rows: 0,
            kept: Vec::new(),
            extremes: vec![none; inputs],
            origins: vec![Rational::new(); inputs],
            pending: Vec::new(),
            file: None,
            random: ChaCha8Rng::seed_from_u64(0),
        }
    }

    /// Adds the inputs and then the targets of a row that messages will call `line`. `exact` gives the
    /// number that an entry stands for, and is asked only when needed.
    pub fn push<E: From<FitError>>(
        &mut self,
        line: u64,
        rounded: &[f64],
        exact: impl Fn(usize) -> Result<Rational, E>,
    ) -> Result<(), E> {
        NetworkError::expect("numbers in a row", rounded.len(), self.width)
            .map_err(FitError::from)?;
        if self.rows >= MOST_ROWS.min(MOST_NUMBERS / self.width) {
            return Err(FitError::TooManyRows.into());
        }
        for (column, [least, largest]) in self.extremes.iter_mut().enumerate() {
            let x = rounded[column];
            if x < least.0 {
                *least = (x, exact(column)?, line);
            }
            if x > largest.0 {
                *largest = (x, exact(column)?, line);
            }
        }
        if self.rows == KEPT {
            self.choose_origins();
        }
        self.rows += 1;
        let place =
            if self.rows <= KEPT { self.rows - 1 } else { self.random.random_range(0..self.rows) };
        if place < KEPT {
            let row = (line, (0..self.width).map(&exact).collect::<Result<_, E>>()?);
            match self.kept.get_mut(place) {
                Some(earlier) => *earlier = row,
                None => self.kept.push(row),
            }
        }
        let start = self.pending.len();
        self.pending.extend(rounded);
        self.pending.push(line as f64);
        for (column, origin) in self.origins.iter().enumerate() {
            if !origin.is_zero() {
                self.pending[start + column] = nearest_f64(&(exact(column)? - origin));
            }
        }
        if self.rows > KEPT {
            self.spill().map_err(FitError::from)?;
        }
        Ok(())
    }

    /// Gives each far input an origin, while all rows are still both kept and pending.
    fn choose_origins(&mut self) {
        for (column, extremes) in self.extremes.iter().enumerate().filter(|(_, e)| is_far(e)) {
            let origin = &extremes[0].1;
            for (row, (_, exact)) in self.pending.chunks_mut(self.width + 1).zip(&self.kept) {
                row[column] = nearest_f64(&Rational::from(&exact[column] - origin));
            }
            self.origins[column] = origin.clone();
        }
    }

    fn spill(&mut self) -> io::Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            None => self.file.insert(BufWriter::with_capacity(1 << 16, tempfile::tempfile()?)),
        };
        file.write_all(bytemuck::cast_slice(&self.pending))?;
        self.pending.clear();
        Ok(())
    }

    /// The rows so far, of which there must be one.
    pub fn finish(mut self) -> Result<Data, FitError> {
        if self.rows == 0 {
            return Err(NetworkError::NoSamples.into());
        }
        self.kept.sort_by_key(|(line, _)| *line);
        let (mut points, mut values, mut lines) = (Vec::new(), Vec::new(), Vec::new());
        for (line, mut row) in self.kept {
            // Inputs that round alike may still differ.
            for ([least, largest], x) in self.extremes.iter_mut().zip(&row) {
                if *x < least.1 {
                    (least.1, least.2) = (x.clone(), line);
                } else if *x > largest.1 {
                    (largest.1, largest.2) = (x.clone(), line);
                }
            }
            values.extend(row.drain(self.inputs..));
            points.extend(row);
            lines.push(line);
        }
        let file = self.file.map(BufWriter::into_inner).transpose().map_err(io::Error::from)?;
        let (width, targets) = (self.width, (self.inputs..self.width).collect());
        let origins = self.origins;
        let is_far = origins.iter().zip(&self.extremes).any(|(o, e)| !o.is_zero() && is_far(e));
        let spool = |file| Spool {
            file: Arc::new(Mutex::new(file)),
            rows: self.rows,
            skipped: BTreeSet::new(),
            width: width + 1,
            targets,
            origins,
            is_far,
        };
        Ok(Data {
            points: Numbers::from_rationals(self.inputs, points),
            values: Numbers::from_rationals(width - self.inputs, values),
            lines,
            rows: self.rows,
            ranges: self
                .extremes
                .into_iter()
                .map(|ends| ends.map(|(_, x, line)| (x, line)))
                .collect(),
            spool: file.map(spool),
            kinds: vec![InputKind::Numbers; self.inputs],
        })
    }
}

impl Data {
    /// The samples with these points and values, one a row. Messages count the rows as lines, from 1.
    pub fn new(points: impl Into<Numbers>, values: impl Into<Numbers>) -> Result<Data, FitError> {
        let (points, values) = (points.into(), values.into());
        NetworkError::expect("rows of values", values.rows(), points.rows())?;
        let inputs = points.columns();
        if inputs == 0 || values.columns() == 0 {
            return Err(NetworkError::NoSamples.into());
        }
        if !(points.is_finite() && values.is_finite()) {
            return Err(NetworkError::NotFinite.into());
        }
        if points.rows() > MOST_ROWS.min(MOST_NUMBERS / (inputs + values.columns())) {
            return Err(FitError::TooManyRows);
        }
        let mut builder = DataBuilder::new(inputs, values.columns());
        for i in 0..points.rows() {
            let row: Vec<f64> = points
                .rounded()
                .row(i)
                .iter()
                .chain(values.rounded().row(i).iter())
                .copied()
                .collect();
            let exact = |j: usize| {
                Ok::<_, FitError>(if j < inputs {
                    points.get(i, j)
                } else {
                    values.get(i, j - inputs)
                })
            };
            builder.push(i as u64 + 1, &row, exact)?;
        }
        builder.finish()
    }

    /// Says that an input's numbers are the indices of these categories, from 0.
    pub fn with_categories(
        mut self,
        input: usize,
        names: &[impl AsRef<str>],
    ) -> Result<Data, FitError> {
        *self.kind_mut(input)? = InputKind::Categories(Axis::of_categories(names)?);
        Ok(self)
    }

    /// Says that an input's numbers are days since 1970-01-01.
    pub fn with_dates(mut self, input: usize) -> Result<Data, FitError> {
        *self.kind_mut(input)? = InputKind::Dates;
        Ok(self)
    }

    fn kind_mut(&mut self, input: usize) -> Result<&mut InputKind, NetworkError> {
        let (found, expected) = (self.kinds.len(), input.saturating_add(1));
        self.kinds.get_mut(input).ok_or(NetworkError::Shape { what: "inputs", found, expected })
    }

    pub(super) fn kind(&self, input: usize) -> &InputKind {
        &self.kinds[input]
    }

    /// The number of rows, kept or not.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The points of the rows that are held exactly.
    pub fn points(&self) -> &Numbers {
        &self.points
    }

    /// Their values, a column for each target.
    pub fn values(&self) -> &Numbers {
        &self.values
    }

    /// The least and the largest value of an input, over all rows.
    pub fn range(&self, input: usize) -> [&Rational; 2] {
        self.ranges[input].each_ref().map(|(end, _)| end)
    }

    /// The same rows with one target only.
    pub fn for_target(&self, target: usize) -> Data {
        let spool =
            self.spool.clone().map(|spool| Spool { targets: vec![spool.targets[target]], ..spool });
        Data { values: self.values.select_column(target), spool, ..self.clone() }
    }

    /// The rows but for those on these lines, each of which has a row. The ranges stay as they are.
    pub(super) fn without(&self, lines: &BTreeSet<u64>) -> Data {
        let rows: Vec<usize> =
            (0..self.lines.len()).filter(|&row| !lines.contains(&self.lines[row])).collect();
        let skip = |spool: &Spool| Spool { skipped: &spool.skipped | lines, ..spool.clone() };
        Data {
            points: self.points.select_rows(&rows),
            values: self.values.select_rows(&rows),
            lines: rows.iter().map(|&row| self.lines[row]).collect(),
            rows: self.rows - lines.len(),
            ranges: self.ranges.clone(),
            kinds: self.kinds.clone(),
            spool: self.spool.as_ref().map(skip),
        }
    }

    pub(crate) fn line(&self, row: usize) -> u64 {
        self.lines[row]
    }

    /// The place of a line among the rows that are held exactly.
    pub(super) fn kept_row(&self, line: u64) -> Option<usize> {
        self.lines.binary_search(&line).ok()
    }

    /// Whether the rows are too many for a dense solve under this problem.
    pub(super) fn are_many(&self, problem: &Problem) -> Result<bool, FitError> {
        let distinct =
            || self.distinct_rows(problem.noise(), problem.transform()).map(|rows| rows.len());
        Ok(self.spool.is_some() || self.rows > MOST_SAMPLES && distinct()? > MOST_SAMPLES)
    }

    /// What [`for_each_rounded`](Data::for_each_rounded) takes from each input.
    pub(super) fn origins(&self) -> Vec<Rational> {
        let least = || self.ranges.iter().map(|ends| ends[0].0.clone()).collect();
        self.spool.as_ref().map_or_else(least, |spool| spool.origins.clone())
    }

    /// The points that such inputs stand for.
    pub(super) fn with_origins(&self, offsets: DMatrix<f64>) -> Numbers {
        match &self.spool {
            Some(spool) => spool.points(offsets),
            None => exactly_from(&self.origins(), offsets),
        }
    }

    /// Gives `visit` all rows and their lines, some at a time. A row has its inputs less their origins and then
    /// its targets, each rounded once.
    pub(super) fn for_each_rounded(
        &self,
        mut visit: impl FnMut(&[f64], &[u64]),
    ) -> Result<(), FitError> {
        let Some(spool) = &self.spool else {
            let (origins, mut rows) = (self.origins(), Vec::new());
            for row in 0..self.rows {
                rows.extend(
                    self.points
                        .row(row)
                        .into_iter()
                        .zip(&origins)
                        .map(|(x, origin)| nearest_f64(&(x - origin))),
                );
                rows.extend(self.values.rounded().row(row).iter());
            }
            visit(&rows, &self.lines);
            return Ok(());
        };
        spool.for_each(|rows, lines| {
            visit(rows, lines);
            Ok(())
        })
    }

    /// Gives `visit` the points, values and lines of all rows, some at a time.
    pub(super) fn for_each_chunk(
        &self,
        mut visit: impl FnMut(&Numbers, &Numbers, &[u64]) -> Result<(), FitError>,
    ) -> Result<(), FitError> {
        let Some(spool) = &self.spool else {
            return visit(&self.points, &self.values, &self.lines);
        };
        let (inputs, targets) = (self.points.columns(), self.values.columns());
        spool.for_each(|rows, lines| {
            let part = |first: usize, columns| {
                DMatrix::from_fn(lines.len(), columns, |i, j| {
                    rows[i * (inputs + targets) + first + j]
                })
            };
            visit(&spool.points(part(0, inputs)), &part(inputs, targets).into(), lines)
        })
    }

    /// Checks that every row lies in the problem's domain, and has values that it can describe.
    pub(super) fn check(&self, problem: &Problem) -> Result<(), FitError> {
        NetworkError::expect("inputs", self.points.columns(), problem.dimension())?;
        for (input, axis) in problem.domain().axes().iter().enumerate() {
            if matches!(&self.kinds[input], InputKind::Categories(own) if own.categories() != axis.categories())
            {
                return Err(FitError::Categories { input });
            }
            let rows = (0..self.lines.len()).filter(|_| axis.categories().is_some());
            let kept = rows.map(|row| (self.points.get(row, input), self.lines[row]));
            for (value, line) in self.ranges[input].iter().cloned().chain(kept) {
                let value = Real::from(value);
                if !axis.contains(&value) {
                    return Err(FitError::LineOutside {
                        line,
                        value: axis.describe(&value),
                        side: axis.to_string(),
                    });
                }
            }
        }
        if let Some(region) = problem.domain().region() {
            let chart = crate::problem::Chart::new(problem.domain(), crate::number::BINARY64);
            self.for_each_chunk(|points, _, lines| {
                let mut outside = (0..lines.len()).filter(|&row| !chart.contains(points, row));
                match outside
                    .find_map(|row| Some((lines[row], region.broken_by(&points.row(row))?)))
                {
                    Some((line, own)) => {
                        Err(FitError::LineExcluded { line, constraint: own.to_string() })
                    }
                    None => Ok(()),
                }
            })?;
        }
        self.check_transform(problem.transform())
    }

    /// Checks that every value has this transform.
    pub(super) fn check_transform(&self, transform: Transform) -> Result<(), FitError> {
        if transform == Transform::None {
            return Ok(());
        }
        self.for_each_chunk(|_, values, lines| {
            let mut cells = values.rounded().iter().zip(lines.iter().cycle());
            let bad = cells.find(|(value, _)| **value <= 0.0);
            bad.map_or(Ok(()), |(&value, &line)| Err(FitError::NoLogarithm { line, value }))
        })
    }

    /// The kept rows, without the repeats of exact samples. It fails if rows at one point differ by more
    /// than bounded noise allows.
    pub(super) fn distinct_rows(
        &self,
        noise: &Noise,
        transform: Transform,
    ) -> Result<Vec<usize>, FitError> {
        let mut rows: Vec<usize> = (0..self.points.rows()).collect();
        let allowed = match noise {
            Noise::Exact => Real::from(0),
            Noise::Bounded(level) => level.clone(),
            _ => return Ok(rows),
        };
        let points: Vec<_> = rows.iter().map(|&row| self.points.row(row)).collect();
        let mut sorted = rows.clone();
        sorted.sort_by_key(|&row| &points[row]);
        let groups = || sorted.chunk_by(|&a, &b| points[a] == points[b]);
        let spread = |group: &[usize], target: usize| {
            let entries = || group.iter().map(|&row| (self.values.get(row, target), row));
            let ((least, first), (largest, second)) = entries().min().zip(entries().max())?;
            let gap = match transform {
                Transform::Log if least > 0 => Ball::new(&(largest / least), 64).ln().ends()?.0,
                _ => largest - least,
            };
            Some((gap / 2u32, [first.min(second), first.max(second)]))
        };
        let repeated = groups().filter(|group| group.len() > 1);
        let spreads = repeated.flat_map(|group| {
            (0..self.values.columns()).filter_map(|target| spread(group, target))
        });
        if let Some((half, rows)) = spreads.max().filter(|(half, _)| allowed.is_below(&half.into()))
        {
            return Err(FitError::Conflict {
                lines: rows.map(|row| self.lines[row]),
                least_noise: half.into(),
            });
        }
        if noise.is_exact() {
            rows = groups().map(|group| group[0]).collect();
            rows.sort_unstable();
        }
        Ok(rows)
    }
}
