//! Cholesky's factorisation of a Gram matrix, in either arithmetic, and solves with it.

use faer::linalg::triangular_solve::{
    solve_lower_triangular_in_place, solve_upper_triangular_in_place,
};
use faer::{Mat, Par};
use rayon::prelude::*;
use rug::Float;

use super::{Pivoted, Scalar, cholesky_in_place};
use crate::number::{Matrix, Wide};

/// A ≈ LLᵀ, with nothing added to A.
pub struct Cholesky(Factor);

enum Factor {
    /// L, in the lower triangle.
    Double(Mat<f64>),
    /// Column j of `triangle` has the rows of L for `pivots[j..]`.
    Wide { bits: u32, size: usize, pivots: Vec<usize>, triangle: Vec<Vec<Float>> },
}

impl Cholesky {
    /// Factors a matrix whose entries are at most about 1. In binary64 it reads the lower triangle,
    /// and fails at a pivot that is not positive. Over rug it leaves out the rows that are lost in
    /// rounding.
    pub fn new(gram: Matrix) -> Option<Cholesky> {
        let gram = match gram {
            Matrix::Double(mut gram) => {
                return cholesky_in_place(gram.as_mut()).then_some(Cholesky(Factor::Double(gram)));
            }
            Matrix::Wide(gram) => gram,
        };
        let (size, bits) = (gram.rows(), gram.bits());
        let noise = Float::with_val(bits, 4 * size) >> bits;
        let diagonal = (0..size).map(|i| gram[(i, i)].clone()).collect();
        let Pivoted { pivots, columns } =
            Pivoted::new(diagonal, |i| gram.row(i).to_vec(), |_, pivot| *pivot > noise);
        let below = |(j, column): (usize, Vec<Float>)| {
            pivots[j..].iter().map(|&i| column[i].clone()).collect()
        };
        let triangle = columns.into_iter().enumerate().map(below).collect();
        Some(Cholesky(Factor::Wide { bits, size, pivots, triangle }))
    }

    /// The number of rows that were not left out.
    pub fn rank(&self) -> usize {
        match &self.0 {
            Factor::Double(lower) => lower.nrows(),
            Factor::Wide { pivots, .. } => pivots.len(),
        }
    }

    /// Each row times L⁻ᵀ: its coordinates in an orthonormal basis.
    pub fn whiten(&self, rows: &Matrix) -> Matrix {
        match (&self.0, rows) {
            (Factor::Double(lower), Matrix::Double(rows)) => {
                let mut rows = rows.clone();
                let columns = rows.as_mut().transpose_mut();
                solve_lower_triangular_in_place(lower.as_ref(), columns, Par::Seq);
                Matrix::Double(rows)
            }
            (Factor::Wide { bits, pivots, triangle, .. }, Matrix::Wide(rows)) => {
                let forward = |row: usize| {
                    let mut x: Vec<Float> =
                        pivots.iter().map(|&i| rows[(row, i)].clone()).collect();
                    for (j, column) in triangle.iter().enumerate() {
                        let (solved, rest) = x.split_at_mut(j + 1);
                        solved[j] /= &column[0];
                        Float::subtract_multiple(rest, &solved[j], &column[1..]);
                    }
                    x
                };
                let solved: Vec<_> = (0..rows.rows()).into_par_iter().map(forward).collect();
                let entry = |i: usize, j: usize| solved[i][j].clone();
                Matrix::Wide(Wide::from_fn(solved.len(), pivots.len(), *bits, entry))
            }
            _ => unreachable!("operands have one precision"),
        }
    }

    /// Each row times L⁻¹, which completes a solve after [`whiten`](Cholesky::whiten).
    pub fn unwhiten(&self, rows: Matrix) -> Matrix {
        match (&self.0, rows) {
            (Factor::Double(lower), Matrix::Double(mut rows)) => {
                let columns = rows.as_mut().transpose_mut();
                solve_upper_triangular_in_place(lower.transpose(), columns, Par::Seq);
                Matrix::Double(rows)
            }
            (Factor::Wide { bits, size, pivots, triangle }, Matrix::Wide(rows)) => {
                let backward = |row: usize| {
                    let (mut x, mut spread) =
                        (rows.row(row).to_vec(), vec![Float::new(*bits); *size]);
                    for (j, column) in triangle.iter().enumerate().rev() {
                        let known = Float::dot(column[1..].iter().zip(&x[j + 1..]));
                        x[j] = (&x[j] - Float::with_val(*bits, known)) / &column[0];
                        spread[pivots[j]].clone_from(&x[j]);
                    }
                    spread
                };
                let solved: Vec<_> = (0..rows.rows()).into_par_iter().map(backward).collect();
                Matrix::Wide(Wide::from_fn(solved.len(), *size, *bits, |i, j| solved[i][j].clone()))
            }
            _ => unreachable!("operands have one precision"),
        }
    }

    /// Each row times A⁻¹.
    pub fn solve(&self, rows: &Matrix) -> Matrix {
        self.unwhiten(self.whiten(rows))
    }
}
