//! The marginal likelihood of a Gaussian process, and its gradient.
//!
//! Blocks of rows count as independent, each with covariance tA for A = Σ wₚKₚ + γI. For N rows in all,
//! the likeliest amplitude is t = Σ yᵀA⁻¹y / N, and the deviance is then N ln t + Σ ln det A. With
//! c = A⁻¹y, its derivative in entry (i, j) of A is that entry of A⁻¹ − ccᵀ/t.

use std::sync::{Arc, LazyLock};

use faer::linalg::triangular_inverse::invert_lower_triangular;
use faer::linalg::triangular_solve::{
    solve_lower_triangular_in_place, solve_upper_triangular_in_place,
};
use faer::{Mat, MatRef, Par};
use rayon::prelude::*;

use crate::approx::cholesky_in_place;
use crate::expr::Real;
use crate::kernel::{IntoLength, Kernel, KernelError, UnitKernel};
use crate::number::{BINARY64, Shape, add_to_lower, column, column_mut, simd};

/// Columns of a kernel's values that are worked on at a time.
const STRIP: usize = 32;

/// Added to every entry, so that no product is a subnormal number, which is slow.
const SPECK: f64 = 1e-20;

/// A kind of kernel: Matérn's of this smoothness, or the Gaussian for an infinite one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Family(pub f64);

impl Family {
    pub const GAUSSIAN: Family = Family(f64::INFINITY);

    pub fn kernel(self, length: impl IntoLength) -> Result<Kernel, KernelError> {
        if self == Family::GAUSSIAN {
            Kernel::gaussian(length)
        } else {
            Kernel::matern(self.0, length)
        }
    }

    /// With every length 1.
    fn unit(self, dimension: usize) -> Option<Arc<dyn UnitKernel>> {
        static ENDS: LazyLock<[Real; 2]> = LazyLock::new(|| [0.into(), 1.into()]);
        self.kernel(1).ok()?.on_unit_cube(&vec![(&ENDS[0], &ENDS[1]); dimension], BINARY64)
    }
}

/// A sum of kernels, and a ridge γ.
#[derive(Clone, Debug)]
pub(super) struct Guess {
    pub families: Vec<Family>,
    /// Logarithms: of γ, and then for each part of its weight and of its lengths.
    pub logs: Vec<f64>,
}

/// One term of a guess.
pub(super) struct Part<'a> {
    pub family: Family,
    pub weight: f64,
    pub log_lengths: &'a [f64],
}

impl Guess {
    pub fn ridge(&self) -> f64 {
        self.logs[0].exp()
    }

    /// The numbers that each part has.
    pub fn stride(&self) -> usize {
        (self.logs.len() - 1) / self.families.len()
    }

    pub fn parts(&self) -> impl Iterator<Item = Part<'_>> {
        self.families.iter().zip(self.logs[1..].chunks(self.stride())).map(|(&family, logs)| Part {
            family,
            weight: logs[0].exp(),
            log_lengths: &logs[1..],
        })
    }
}

/// Rows whose dependence on each other is counted.
pub(super) struct Block {
    pub points: Mat<f64>,
    pub values: Mat<f64>,
}

/// A part's kernel and weight, and a block's points over its lengths.
struct Term<'a> {
    kernel: &'a dyn UnitKernel,
    weight: f64,
    points: Mat<f64>,
}

impl Term<'_> {
    /// Gives `visit` each column's index and its values from the diagonal down.
    #[inline(always)]
    fn for_each_column(&self, mut visit: impl FnMut(usize, &[f64])) {
        let (points, size) = (self.points.as_ref(), self.points.nrows());
        let mut strip = Mat::zeros(size, STRIP);
        for start in (0..size).step_by(STRIP) {
            let (rows, columns) = (size - start, STRIP.min(size - start));
            let out = strip.submatrix_mut(0, 0, rows, columns);
            self.kernel.fill(points.subrows(start, rows), points.subrows(start, columns), out);
            simd::vectorised(
                #[inline(always)]
                || (0..columns).for_each(|j| visit(start + j, &strip.col_as_slice(j)[j..rows])),
            );
        }
    }
}

/// One block's A = LLᵀ.
struct Factored<'a> {
    terms: Vec<Term<'a>>,
    lower: Mat<f64>,
    /// L⁻¹y.
    whitened: Mat<f64>,
}

impl<'a> Factored<'a> {
    fn new(block: &Block, guess: &Guess, kernels: &'a [Arc<dyn UnitKernel>]) -> Option<Self> {
        let term = |(part, kernel): (Part, &'a Arc<dyn UnitKernel>)| {
            let mut points = block.points.clone();
            for (axis, log) in points.col_iter_mut().zip(part.log_lengths) {
                let scale = (-log).exp();
                axis.iter_mut().for_each(|x| *x *= scale);
            }
            Term { kernel: &**kernel, weight: part.weight, points }
        };
        let terms: Vec<Term> = guess.parts().zip(kernels).map(term).collect();
        let size = block.points.nrows();
        let mut lower = Mat::zeros(size, size);
        for term in &terms {
            term.for_each_column(
                #[inline(always)]
                |j, values| {
                    let entries = lower.col_as_slice_mut(j)[j..].iter_mut().zip(values);
                    entries.for_each(|(entry, value)| *entry += term.weight * (value + SPECK));
                },
            );
        }
        let ridge = guess.ridge();
        (0..size).for_each(|i| lower[(i, i)] += ridge);
        cholesky_in_place(lower.as_mut()).then_some(())?;
        let mut whitened = block.values.clone();
        solve_lower_triangular_in_place(lower.as_ref(), whitened.as_mut(), Par::Seq);
        Some(Factored { terms, lower, whitened })
    }

    fn log_determinant(&self) -> f64 {
        2.0 * self.lower.diagonal().column_vector().iter().map(|pivot| pivot.ln()).sum::<f64>()
    }

    /// This block's share of the gradient, in the order of [`Guess::logs`].
    fn gradient(self, ridge: f64, amplitude: f64) -> Vec<f64> {
        let Factored { terms, lower, whitened: mut weights } = self;
        let size = lower.nrows();
        solve_upper_triangular_in_place(lower.transpose(), weights.as_mut(), Par::Seq);
        let mut inverse = Mat::zeros(size, size);
        invert_lower_triangular(inverse.as_mut(), lower.as_ref(), Par::Seq);
        let (mut slopes, weights) = (lower, weights.col_as_slice(0));
        for j in 0..size {
            let (factor, mut slopes) = (-weights[j] / amplitude, slopes.as_mut());
            let entries = column_mut(&mut slopes, j)[j..].iter_mut().zip(&weights[j..]);
            entries.for_each(|(slope, weight)| *slope = factor * weight);
        }
        add_to_lower(slopes.as_mut(), 1.0, inverse.transpose(), inverse.transpose(), Shape::Upper);
        mirror(&mut slopes);

        let mut gradient = vec![ridge * slopes.diagonal().column_vector().sum()];
        for term in &terms {
            let mut total = 0.0;
            term.for_each_column(
                #[inline(always)]
                |j, values| {
                    total += 2.0 * simd::dot(&slopes.col_as_slice(j)[j..], values) - slopes[(j, j)];
                },
            );
            gradient.push(term.weight * total);
            // A longer length draws both points of each pair toward the origin.
            let points = term.points.as_ref();
            let pulls = term.kernel.gradient(points, points, slopes.as_ref());
            let along = |axis| simd::dot(column(points, axis), pulls.col_as_slice(axis));
            gradient.extend((0..points.ncols()).map(|axis| -2.0 * term.weight * along(axis)));
        }
        gradient
    }
}

/// Copies the lower triangle to the upper, in strips that stay in the cache.
fn mirror(matrix: &mut Mat<f64>) {
    for start in (0..matrix.nrows()).step_by(STRIP) {
        for j in start..matrix.nrows() {
            (start..j.min(start + STRIP)).for_each(|i| matrix[(i, j)] = matrix[(j, i)]);
        }
    }
}

/// The likelihood of one guess.
pub(super) struct Likelihood {
    /// Twice the negative logarithm, up to a constant.
    pub deviance: f64,
    /// The likeliest t.
    pub amplitude: f64,
    /// That of the deviance, if it was asked for, and else zeros.
    pub gradient: Vec<f64>,
}

impl Likelihood {
    /// There is none where binary64 cannot factor a block.
    pub fn new(blocks: &[Block], guess: &Guess, with_gradient: bool) -> Option<Likelihood> {
        let unit = |family: &Family| family.unit(guess.stride() - 1);
        let kernels: Vec<_> = guess.families.iter().map(unit).collect::<Option<_>>()?;
        let factor = |block| Factored::new(block, guess, &kernels);
        let factors: Vec<Factored> = blocks.par_iter().map(factor).collect::<Option<_>>()?;
        let rows = blocks.iter().map(|block| block.points.nrows()).sum::<usize>() as f64;
        let squares: f64 = factors.iter().map(|block| block.whitened.squared_norm_l2()).sum();
        let amplitude = (squares / rows).max(1e-30);
        let deviance =
            rows * amplitude.ln() + factors.iter().map(Factored::log_determinant).sum::<f64>();
        let mut gradient = vec![0.0; guess.logs.len()];
        if with_gradient {
            let share = |block: Factored| block.gradient(guess.ridge(), amplitude);
            for share in factors.into_par_iter().map(share).collect::<Vec<_>>() {
                gradient.iter_mut().zip(share).for_each(|(sum, term)| *sum += term);
            }
        }
        deviance.is_finite().then_some(Likelihood { deviance, amplitude, gradient })
    }
}

impl Block {
    /// The given rows of these samples.
    pub fn new(points: MatRef<f64>, values: &[f64], rows: &[usize]) -> Block {
        Block {
            points: Mat::from_fn(rows.len(), points.ncols(), |i, axis| points[(rows[i], axis)]),
            values: Mat::from_fn(rows.len(), 1, |i, _| values[rows[i]]),
        }
    }
}
