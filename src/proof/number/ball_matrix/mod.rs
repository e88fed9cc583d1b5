//! Matrices of balls, at binary64's speed or at any precision.
//!
//! A matrix is held as a floating-point midpoint, with two bounds on its difference from the true one:
//! a product rᵢcⱼ for each entry, and a number for the spectral norm. An operation does one ordinary
//! operation on the midpoints, and finds both bounds from the norms of their rows and columns.

mod algebra;
mod column_products;
mod errors;
mod norms;
mod shifted_factor;
mod spectrum;
mod tensor;
#[cfg(test)]
mod tests;

use std::borrow::Borrow;
use std::sync::OnceLock;

use faer::Mat;
use rayon::prelude::*;
use rug::float::Round;
use rug::{Float, Rational};

use super::magnitude::{Magnitude, largest};
use super::{Arithmetic, BINARY64, Ball, Ball64, Enclosure, Matrix, Wide};
pub(crate) use column_products::{ColumnProducts, Columns};
use errors::{Errors, total};
use norms::Norms;
pub use shifted_factor::ShiftedFactor;

/// A set of real matrices. Each operation gives a set that holds all exact results.
///
/// Operands must have one precision, and shapes that fit. Where anything overflows or is undefined, the
/// balls that are read from the result are unknown, and no test on it holds.
#[derive(Clone, Debug)]
pub struct BallMatrix {
    middle: Matrix,
    /// There are none if the midpoint is exact.
    errors: Option<Errors>,
    /// Bounds the norm of the true matrix, where a theorem does.
    known_norm: Magnitude,
    /// Bounds the entries of the midpoint, where that is known without a look at them.
    known_peak: Option<Magnitude>,
    by_rows: OnceLock<Norms>,
    by_columns: OnceLock<Norms>,
}

/// A number of this precision near the middle of a ball, and its largest distance from the ends.
fn middle_and_radius(ball: &Ball, bits: u32) -> (Float, Magnitude) {
    let mut middle = ball.middle();
    match bits {
        ..=BINARY64 => middle = Float::with_val(BINARY64, middle.to_f64()),
        _ => middle.set_prec(bits),
    }
    let gap = |a: &Float, b: &Float| {
        Magnitude::of_float(&Float::with_val_round(BINARY64, a - b, Round::AwayZero).0)
    };
    let radius = gap(ball.upper(), &middle).max(gap(&middle, ball.lower()));
    (middle, radius)
}

/// How often the most frequent index occurs.
fn multiplicity(indices: &[usize]) -> f64 {
    let mut sorted = indices.to_vec();
    sorted.sort_unstable();
    sorted.chunk_by(|a, b| a == b).map(<[usize]>::len).max().unwrap_or(0) as f64
}

/// Ways to make one.
impl BallMatrix {
    fn new(middle: Matrix, errors: Option<Errors>) -> BallMatrix {
        let (by_rows, by_columns) = Default::default();
        BallMatrix {
            middle,
            errors,
            known_norm: Magnitude::INFINITE,
            known_peak: None,
            by_rows,
            by_columns,
        }
    }

    /// These very numbers, such as weights that a solve has proposed.
    pub fn exact(numbers: Matrix) -> BallMatrix {
        BallMatrix::new(numbers, None)
    }

    /// These very numbers, for work at `bits` bits.
    pub fn from_numbers(numbers: Mat<f64>, bits: u32) -> BallMatrix {
        BallMatrix::exact(Matrix::from_double(numbers, bits))
    }

    /// All matrices whose entries are each within `error` of these.
    pub fn within(numbers: Matrix, error: &Ball) -> BallMatrix {
        BallMatrix::exact(numbers).widened(error)
    }

    /// The same, where no true entry is above 1 in size. A kernel gives its blocks so.
    pub(in crate::proof) fn of_block(numbers: Mat<f64>, error: &Ball) -> BallMatrix {
        let known_peak = Some(Magnitude::ONE + Magnitude::of_ball(error));
        BallMatrix { known_peak, ..BallMatrix::within(Matrix::Double(numbers), error) }
    }

    /// Encloses the given entries at `bits` bits.
    pub fn from_rationals<R: Borrow<Rational>>(
        rows: usize,
        columns: usize,
        bits: u32,
        entry: impl Fn(usize, usize) -> R + Sync,
    ) -> BallMatrix {
        let nearest = |i, j| Float::with_val(bits.max(BINARY64), entry(i, j).borrow());
        BallMatrix::exact(Matrix::from_fn(rows, columns, bits, nearest)).rounded()
    }

    /// Encloses the given entries at `bits` bits.
    pub fn from_balls(
        rows: usize,
        columns: usize,
        bits: u32,
        entry: impl Fn(usize, usize) -> Ball + Sync,
    ) -> BallMatrix {
        let split = |index| middle_and_radius(&entry(index / columns, index % columns), bits);
        let (middles, radii): (Vec<Float>, Vec<Magnitude>) =
            (0..rows * columns).into_par_iter().with_min_len(256).map(split).unzip();
        let middle = match bits {
            ..=BINARY64 => Matrix::Double(Mat::from_fn(rows, columns, |i, j| {
                middles[i * columns + j].to_f64()
            })),
            _ => Matrix::Wide(Wide::from_rows(rows, columns, bits, middles)),
        };
        let errors = Errors::of_radii((rows, columns), |i, j| radii[i * columns + j]);
        BallMatrix::new(middle, Some(errors))
    }

    /// Encloses the given entries in binary64.
    pub fn from_fn(
        rows: usize,
        columns: usize,
        entry: impl Fn(usize, usize) -> Ball64 + Sync,
    ) -> BallMatrix {
        let [mut middles, mut radii] = [(); 2].map(|()| Mat::<f64>::zeros(rows, columns));
        let pairs: Vec<_> = middles.col_iter_mut().zip(radii.col_iter_mut()).collect();
        let least = 1 + (1 << 14) / (rows + 1);
        pairs.into_par_iter().enumerate().with_min_len(least).for_each(|(j, (middles, radii))| {
            for (i, (middle, radius)) in middles.iter_mut().zip(radii.iter_mut()).enumerate() {
                let (ball, by) = (entry(i, j), Arithmetic::current());
                *middle = ball.lower() / 2.0 + ball.upper() / 2.0;
                *radius = by.sub(ball.upper(), *middle).max(by.sub(*middle, ball.lower()));
            }
        });
        // The bounds on norms have room for the one rounding of each radius.
        let errors = BallMatrix::exact(Matrix::Double(radii)).sizes();
        BallMatrix::new(Matrix::Double(middles), Some(errors))
    }

    /// Encloses AW, given `sums` that were computed as dot products. No true entry of A is above 1 in
    /// size, and each was computed within `error`. A kernel gives the values of a network so.
    pub(in crate::proof) fn of_weighted_sums(
        sums: Mat<f64>,
        error: &Ball,
        weights: &BallMatrix,
    ) -> BallMatrix {
        assert!(weights.errors.is_none() && sums.ncols() == weights.columns());
        let each = BallMatrix::weighted_sum_error(error, weights.rows(), BINARY64);
        let rows = vec![Magnitude::of_ball(&each); sums.nrows()];
        let errors = Errors::new(rows, weights.by_columns().sums().collect(), Magnitude::INFINITE);
        BallMatrix::new(Matrix::Double(sums), Some(errors))
    }

    /// Bounds the error of such a sum of `terms` products, over the larger of ‖w‖₁ and 10⁻²⁰⁰.
    pub(in crate::proof) fn weighted_sum_error(error: &Ball, terms: usize, bits: u32) -> Ball {
        let error = Magnitude::of_ball(error);
        (error + (error + Magnitude::ONE) * Magnitude::roundings(terms + 3, bits)).to_ball()
    }

    /// All matrices whose entries are each within `error` of those of one of these.
    pub fn widened(self, error: &Ball) -> BallMatrix {
        let errors = Errors::uniform(self.shape(), Magnitude::of_ball(error));
        self.with_more(Some(errors))
    }

    /// Those of these matrices whose spectral norm is at most `norm`, which the caller has proved of the
    /// true one. Products then lose less.
    pub fn with_norm_at_most(self, norm: &Ball) -> BallMatrix {
        BallMatrix { known_norm: self.known_norm.min(Magnitude::of_ball(norm)), ..self }
    }

    fn with_more(self, errors: Option<Errors>) -> BallMatrix {
        BallMatrix { errors: total([self.errors, errors]), known_norm: Magnitude::INFINITE, ..self }
    }

    /// The transpose.
    pub fn transpose(&self) -> BallMatrix {
        let errors = self.errors.as_ref().map(Errors::transpose);
        let known_norm = self.known_norm;
        BallMatrix { known_norm, ..BallMatrix::new(self.middle.transpose(), errors) }
    }

    /// The chosen rows and columns, which may repeat.
    pub fn select(&self, rows: &[usize], columns: &[usize]) -> BallMatrix {
        let growth = (Magnitude::of(multiplicity(rows)) * multiplicity(columns)).sqrt();
        let pick = |all: &[Magnitude], chosen: &[usize]| chosen.iter().map(|&i| all[i]).collect();
        let errors = self.errors.as_ref().map(|errors| {
            let (rows, columns) = (pick(&errors.rows, rows), pick(&errors.columns, columns));
            Errors::new(rows, columns, errors.norm * growth)
        });
        let middle = match &self.middle {
            Matrix::Double(a) => Matrix::Double(Mat::from_fn(rows.len(), columns.len(), |i, j| {
                a[(rows[i], columns[j])]
            })),
            Matrix::Wide(a) => Matrix::from_fn(rows.len(), columns.len(), a.bits(), |i, j| {
                a[(rows[i], columns[j])].clone()
            }),
        };
        BallMatrix { known_norm: self.known_norm * growth, ..BallMatrix::new(middle, errors) }
    }

    /// Encloses the same matrices in binary64.
    pub fn into_binary64(self) -> BallMatrix {
        if self.bits() == BINARY64 {
            return self;
        }
        BallMatrix::new(Matrix::Double(self.middle.into_double()), self.errors).rounded()
    }
}

/// What can be read from one. A bound on a norm is the upper end of the ball that is returned.
impl BallMatrix {
    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.middle.rows()
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.middle.columns()
    }

    fn shape(&self) -> (usize, usize) {
        (self.rows(), self.columns())
    }

    /// The precision.
    pub fn bits(&self) -> u32 {
        self.middle.bits()
    }

    /// Numbers near the entries, with no promise. They are for solves and searches, not for bounds.
    pub fn estimate(&self) -> &Matrix {
        &self.middle
    }

    /// As [`estimate`](BallMatrix::estimate).
    pub fn into_estimate(self) -> Matrix {
        self.middle
    }

    /// One entry of the midpoint, with bits to spare for what is done with it.
    fn middle_ball(&self, row: usize, column: usize) -> Ball {
        Ball::new(&self.middle.get(row, column), self.bits() + 24)
    }

    /// Encloses one entry.
    pub fn get(&self, row: usize, column: usize) -> Ball {
        let middle = self.middle_ball(row, column);
        match &self.errors {
            Some(errors) => middle.widen(&errors.entry(row, column).to_ball()),
            None => middle,
        }
    }

    /// Encloses the entries of one column.
    pub fn column(&self, column: usize) -> Vec<Ball64> {
        self.column_in_units(column, 0)
    }

    /// The same in units of 2^`unit`, which brings tiny entries into binary64's range.
    pub fn column_in_units(&self, column: usize, unit: i32) -> Vec<Ball64> {
        let in_units = |ball: Ball| Ball64::from_ball(ball.times_power_of_two(-unit));
        let mut entries: Vec<Ball64> = match &self.middle {
            Matrix::Double(a) if unit == 0 => a.col(column).iter().map(|&x| x.into()).collect(),
            Matrix::Double(a) => {
                let factor = in_units(Ball::new(1, BINARY64));
                a.col(column).iter().map(|&entry| factor * entry).collect()
            }
            Matrix::Wide(a) => {
                (0..a.rows()).map(|i| in_units(Ball::new(&a[(i, column)], BINARY64))).collect()
            }
        };
        if let Some(errors) = &self.errors {
            let factor = Magnitude::power_of_two(-unit);
            for (row, entry) in entries.iter_mut().enumerate() {
                *entry = entry.widen((errors.entry(row, column) * factor).to_f64());
            }
        }
        entries
    }

    /// Numbers that are at least the sizes of the entries of one row.
    pub fn row_ceilings(&self, row: usize) -> Vec<f64> {
        let size = |entry: &f64| if entry.is_nan() { f64::INFINITY } else { entry.abs() };
        match (&self.middle, &self.errors) {
            (Matrix::Double(a), None) => a.row(row).iter().map(size).collect(),
            (Matrix::Wide(a), None) => {
                a.row(row).iter().map(|x| Magnitude::of_float(x).to_f64()).collect()
            }
            _ => (0..self.columns()).map(|j| self.get(row, j).abs().upper_f64()).collect(),
        }
    }

    /// Encloses the trace.
    pub fn trace(&self) -> Ball {
        (0..self.rows()).fold(Ball::new(0, BINARY64), |sum, i| sum + self.get(i, i))
    }

    /// Bounds ‖row‖₁ for each row. The lower ends are 0.
    pub fn row_sums(&self) -> Vec<Ball64> {
        let mut sums: Vec<Magnitude> = self.by_rows().sums().collect();
        self.errors.iter().for_each(|errors| errors.add_rows(&mut sums));
        sums.into_iter().map(|sum| Ball64::between(0.0, sum.to_f64())).collect()
    }

    /// Bounds ‖row‖₂ for each row. The lower ends are 0.
    pub fn row_lengths(&self) -> Vec<Ball64> {
        let mut lengths: Vec<Magnitude> = self.by_rows().lengths().collect();
        if let Some(errors) = &self.errors {
            let all = errors::length(&errors.columns);
            let error = |row: Magnitude| (row * all).min(errors.norm);
            lengths.iter_mut().zip(&errors.rows).for_each(|(sum, &row)| *sum = *sum + error(row));
        }
        lengths.into_iter().map(|length| Ball64::between(0.0, length.to_f64())).collect()
    }

    /// The [estimate](BallMatrix::estimate) as an exact matrix, and for each row a bound on its distance
    /// from the true one, in ‖·‖₁ and in units of 2^`unit`.
    pub fn into_exact(self, unit: i32) -> (BallMatrix, Vec<f64>) {
        let errors =
            self.errors.unwrap_or(Errors::in_norm((self.middle.rows(), 0), Magnitude::ZERO));
        let all = errors.columns.into_iter().sum::<Magnitude>() * Magnitude::power_of_two(-unit);
        (
            BallMatrix::exact(self.middle),
            errors.rows.iter().map(|&row| (row * all).to_f64()).collect(),
        )
    }

    /// Bounds the size of every entry.
    pub fn largest_entry(&self) -> Ball {
        (self.by_rows().peak() + self.largest_radius()).to_ball()
    }

    /// Bounds the distance of every entry from its [estimate](BallMatrix::estimate).
    pub fn entry_error(&self) -> Ball {
        self.largest_radius().to_ball()
    }

    /// Bounds Frobenius's norm.
    pub fn frobenius(&self) -> Ball {
        let rank = Magnitude::of(self.rows().min(self.columns()) as f64);
        let error = |errors: &Errors| errors.frobenius().min(self.error_norm() * rank.sqrt());
        (self.by_rows().frobenius + self.errors.as_ref().map_or(Magnitude::ZERO, error)).to_ball()
    }

    /// Bounds the spectral norm, which for one row or column is the Euclidean one.
    pub fn norm(&self) -> Ball {
        let [rows, columns] = [self.by_rows(), self.by_columns()];
        let middle = rows.frobenius.min((largest(rows.sums()) * largest(columns.sums())).sqrt());
        (middle + self.error_norm()).min(self.known_norm).to_ball()
    }

    fn by_rows(&self) -> &Norms {
        self.by_rows.get_or_init(|| Norms::of_rows(&self.middle))
    }

    fn by_columns(&self) -> &Norms {
        self.by_columns.get_or_init(|| Norms::of_columns(&self.middle))
    }

    fn largest_radius(&self) -> Magnitude {
        self.errors.as_ref().map_or(Magnitude::ZERO, |errors| largest(errors.row_peaks()))
    }

    fn error_norm(&self) -> Magnitude {
        let norm = |errors: &Errors| match errors.norm {
            Magnitude::INFINITE => errors.frobenius(),
            norm => norm,
        };
        self.errors.as_ref().map_or(Magnitude::ZERO, norm)
    }

    /// Bounds that hold of any matrix whose entries are no larger in size than the midpoint's.
    fn sizes(&self) -> Errors {
        let ones = |count: usize| vec![Magnitude::ONE; count];
        if self.columns() == 1 {
            let norms = self.by_rows();
            return Errors {
                rows: norms.peaks().collect(),
                columns: ones(1),
                norm: norms.frobenius,
            };
        }
        let norms = self.by_columns();
        Errors { rows: ones(self.rows()), columns: norms.peaks().collect(), norm: norms.frobenius }
    }

    /// Allows for one rounding of each entry of the midpoint.
    fn rounded(self) -> BallMatrix {
        let errors = self.sizes().scaled(Magnitude::roundings(1, self.bits()));
        self.with_more(Some(errors))
    }
}
