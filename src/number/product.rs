//! Binary64 matrix products that give the same bits with any number of threads.

use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::{Accum, Mat, MatMut, MatRef, Par};
use rayon::prelude::*;

use super::{Ball64, ROUNDOFF};

/// Rows that one thread multiplies at a time. It is fixed, since faer's sums depend on the split.
const STRIP: usize = 512;

/// The entries of a factor that count. The others are read as 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// All of them.
    Full,
    /// The lower triangle.
    Lower,
    /// The upper triangle.
    Upper,
}

impl From<Shape> for BlockStructure {
    fn from(shape: Shape) -> BlockStructure {
        match shape {
            Shape::Full => BlockStructure::Rectangular,
            Shape::Lower => BlockStructure::TriangularLower,
            Shape::Upper => BlockStructure::TriangularUpper,
        }
    }
}

/// γₙ = nu/(1 − nu), rounded up. A dot product of n terms, summed in any order, fused or not, is
/// off by at most γₙ Σ|aᵢbᵢ|, and by less than [`UNDERFLOW`] more.
pub fn dot_error(terms: usize) -> f64 {
    let sum = Ball64::from(terms as f64) * ROUNDOFF;
    (sum / (-sum + 1.0)).upper()
}

/// More than underflow can add to a dot product of any length that fits in memory.
pub const UNDERFLOW: f64 = 1e-300;

/// The product ab. Each entry is a dot product, with the error of [`dot_error`].
pub fn product(a: MatRef<f64>, b: MatRef<f64>) -> Mat<f64> {
    shaped_product(a, b, Shape::Full)
}

/// [`product`], where b has the given shape.
pub fn shaped_product(a: MatRef<f64>, b: MatRef<f64>, shape: Shape) -> Mat<f64> {
    fn fill(out: MatMut<f64>, a: MatRef<f64>, b: MatRef<f64>, shape: Shape) {
        let full = BlockStructure::Rectangular;
        triangular::matmul(out, full, Accum::Replace, a, full, b, shape.into(), 1.0, Par::Seq);
    }
    let mut out = Mat::zeros(a.nrows(), b.ncols());
    if a.nrows() <= STRIP {
        fill(out.as_mut(), a, b, shape);
    } else {
        row_strips(out.as_mut(), STRIP).into_par_iter().for_each(|(start, strip)| {
            let rows = a.subrows(start, strip.nrows());
            fill(strip, rows, b, shape);
        });
    }
    out
}

/// Adds `factor` · abᵀ to the lower triangle of `out`, where a and b have the given shape.
pub fn add_to_lower(out: MatMut<f64>, factor: f64, a: MatRef<f64>, b: MatRef<f64>, shape: Shape) {
    let (lower, shape) = (BlockStructure::TriangularLower, BlockStructure::from(shape));
    let (b, b_shape) = (b.transpose(), shape.transpose());
    triangular::matmul(out, lower, Accum::Add, a, shape, b, b_shape, factor, Par::Seq);
}

/// Cuts a matrix into strips of `height` rows, each with the index of its first row.
pub fn row_strips(mut matrix: MatMut<f64>, height: usize) -> Vec<(usize, MatMut<f64>)> {
    let mut strips = Vec::new();
    while matrix.nrows() > 0 {
        let rows = height.min(matrix.nrows());
        let (strip, rest) = matrix.split_at_row_mut(rows);
        strips.push((strips.len() * height, strip));
        matrix = rest;
    }
    strips
}

/// A column of a column-major matrix.
#[inline(always)]
pub fn column<'a>(matrix: MatRef<'a, f64>, index: usize) -> &'a [f64] {
    matrix.col(index).try_as_col_major().expect("columns are contiguous").as_slice()
}

/// A column of a column-major matrix, to write to.
#[inline(always)]
pub fn column_mut<'a>(matrix: &'a mut MatMut<f64>, index: usize) -> &'a mut [f64] {
    let column = matrix.as_mut().col_mut(index);
    column.try_as_col_major_mut().expect("columns are contiguous").as_slice_mut()
}

/// For each row, the sum over the columns of `term` of the entries of a and b.
#[inline(always)]
pub fn row_sums(a: MatRef<f64>, b: MatRef<f64>, term: impl Fn(f64, f64) -> f64) -> Vec<f64> {
    super::simd::vectorised(
        #[inline(always)]
        || {
            let mut sums = vec![0.0; a.nrows()];
            for j in 0..a.ncols() {
                for ((sum, a), b) in sums.iter_mut().zip(column(a, j)).zip(column(b, j)) {
                    *sum += term(*a, *b);
                }
            }
            sums
        },
    )
}

/// Encloses the sum of the squares of the entries.
pub fn sum_of_squares(matrix: MatRef<f64>) -> Ball64 {
    let sum: Ball64 = row_sums(matrix, matrix, |a, _| a * a).into_iter().sum();
    (sum / Ball64::from(1.0).widen(dot_error(matrix.ncols()))).widen(UNDERFLOW).positive_part()
}
