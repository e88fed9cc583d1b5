//! The marginal likelihood of a Gaussian process, its gradient, and about its curvature.
//!
//! Blocks of rows count as independent, each with covariance tA for A = Σ wₚKₚ + γI. For N rows in all,
//! the likeliest amplitude is t = Σ yᵀA⁻¹y / N, and the deviance is then N ln t + Σ ln det A. With
//! c = A⁻¹y and vₖ = ∂ₖA c, its derivative is tr(A⁻¹∂ₖA) − cᵀvₖ/t. The mean of its Hessian and of the expected
//! one is about vₖᵀA⁻¹vₗ/t: the average information of Gilmour, Thompson and Cullis (1995).
//!
//! A trend is one for all blocks, and its m coefficients are integrated out under a wide prior. To fit them
//! instead would starve the kernel. So y is what the likeliest polynomial leaves, N is less by m, and A⁻¹ is
//! confined to the weights that annihilate the trend. If the noise's variance tγ is known, t follows from γ.

use std::f64::consts::TAU;

use faer::linalg::triangular_inverse::invert_lower_triangular;
use faer::linalg::triangular_solve::{
    solve_lower_triangular_in_place, solve_upper_triangular_in_place,
};
use faer::{Mat, Par};
use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;

use super::guess::{DRIFT, Family, Guess, Part, Season};
use super::sample::Block;
use crate::approx::cholesky_in_place;
use crate::kernel::{LANES, for_each_block};
use crate::number::{Shape, add_to_lower, product, simd};

/// Added to every entry, so that no product is a subnormal number, which is slow.
const SPECK: f64 = 1e-20;

/// The prior's variance for a coefficient of the trend. The values are at most about 1.
const TREND_VARIANCE: f64 = 4.0;

/// One part of a guess, on one block.
struct Term<'a> {
    family: Family,
    weight: f64,
    /// The block's points over the lengths, and zeros up to whole vectors. A season adds a point of a circle.
    points: Mat<f64>,
    /// The coordinate along its season, if it has one.
    along: Option<&'a [f64]>,
}

impl<'a> Term<'a> {
    fn new(block: &'a Block, part: Part) -> Term<'a> {
        let (size, width) = block.points.shape();
        let circle = if part.season.is_some() { 2 } else { 0 };
        let mut points = Mat::zeros(size.next_multiple_of(LANES), width + circle);
        for (column, &axis) in block.owners.iter().enumerate() {
            let scale = (-part.log_lengths[axis]).exp();
            let pairs = points.col_as_slice_mut(column).iter_mut();
            pairs.zip(block.points.col_as_slice(column)).for_each(|(own, x)| *own = x * scale);
        }
        let along = part.season.map(|(Season { axis, cycles, .. }, length)| {
            let x = block.points.col_as_slice(block.owners.partition_point(|&own| own < axis));
            for (i, x) in x.iter().enumerate() {
                let (sin, cos) = (TAU * cycles * x).sin_cos();
                (points[(i, width)], points[(i, width + 1)]) = (cos / length, sin / length);
            }
            x
        });
        Term { family: part.family, weight: part.weight, points, along }
    }

    /// Gives `visit` the lower triangle in pieces of columns, each with its first row and its column, after
    /// `fill` has replaced the squared distances. They are whole vectors, with 0 above the diagonal.
    #[inline(always)]
    fn for_each_piece(
        &self,
        fill: fn(Family, &mut [f64]),
        mut visit: impl FnMut((usize, usize), &mut [f64]),
    ) {
        let (size, scales) = (self.points.nrows(), vec![1.0; self.points.ncols()]);
        for start in (0..size).step_by(LANES) {
            let (x, y) =
                (self.points.subrows(start, size - start), self.points.subrows(start, LANES));
            for_each_block(&scales, x, y, |block| {
                fill(self.family, block.entries);
                let (row, first) = block.start;
                simd::vectorised(
                    #[inline(always)]
                    || {
                        for (j, piece) in (first..).zip(block.entries.chunks_exact_mut(block.rows))
                        {
                            if row == 0 {
                                let top = piece[..LANES].iter_mut().enumerate();
                                top.for_each(|(i, entry)| {
                                    *entry = if i < j { 0.0 } else { *entry }
                                });
                            }
                            visit((start + row, start + j), piece);
                        }
                    },
                );
            });
        }
    }
}

/// Sums over the lower triangles of the ∂ₖA.
struct Sums {
    /// The lower triangle of A⁻¹.
    inverse: Mat<f64>,
    /// c.
    weights: Vec<f64>,
    /// Each vₖ.
    images: Mat<f64>,
    /// Half of each tr(A⁻¹∂ₖA), in lanes.
    traces: Vec<[f64; LANES]>,
}

impl Sums {
    /// Adds a piece of a column of ∂ₖA and its mirror image.
    #[inline(always)]
    fn add(&mut self, k: usize, (row, j): (usize, usize), piece: &[f64]) {
        let (own, image) = (self.weights[j], self.images.col_as_slice_mut(k));
        let (mut trace, mut sums) = (self.traces[k], [0.0; LANES]);
        let inverse = self.inverse.col_as_slice(j)[row..].as_chunks::<LANES>().0;
        let known = inverse.iter().zip(self.weights[row..].as_chunks::<LANES>().0);
        let entries =
            piece.as_chunks::<LANES>().0.iter().zip(image[row..].as_chunks_mut::<LANES>().0);
        for ((entries, image), (&inverse, &weights)) in entries.zip(known) {
            let (entries, mut new) = (*entries, *image);
            for lane in 0..LANES {
                new[lane] += entries[lane] * own;
                sums[lane] += entries[lane] * weights[lane];
                trace[lane] += entries[lane] * inverse[lane];
            }
            *image = new;
        }
        image[j] += sums.iter().sum::<f64>();
        self.traces[k] = trace;
    }

    /// Adds a multiple of the identity.
    fn add_diagonal(&mut self, k: usize, multiple: f64) {
        let pairs = self.images.col_as_slice_mut(k).iter_mut().zip(&self.weights);
        pairs.for_each(|(image, weight)| *image += multiple * weight);
        self.traces[k][0] += multiple / 2.0 * self.inverse.diagonal().column_vector().sum();
    }
}

/// One block's A = LLᵀ.
struct Factored<'a> {
    owners: &'a [usize],
    terms: Vec<Term<'a>>,
    /// L, and more rows and columns up to whole vectors.
    lower: Mat<f64>,
    /// L⁻¹y, and then the same of the monomials, which a [`Likelihood`] makes orthonormal over all blocks.
    whitened: Mat<f64>,
}

impl<'a> Factored<'a> {
    fn new(block: &'a Block, guess: &Guess) -> Option<Self> {
        let terms: Vec<Term> = guess.parts().map(|part| Term::new(block, part)).collect();
        let (size, padded) = (block.points.nrows(), terms[0].points.nrows());
        let mut lower = Mat::zeros(padded, padded);
        for term in &terms {
            let weight = term.weight;
            term.for_each_piece(
                Family::fill,
                #[inline(always)]
                |(row, j), values| {
                    let entries = lower.col_as_slice_mut(j)[row..].iter_mut().zip(values);
                    entries.for_each(|(entry, value)| *entry += weight * (*value + SPECK));
                },
            );
        }
        let (ridge, mut own) = (guess.ridge(), lower.submatrix_mut(0, 0, size, size));
        (0..size).for_each(|i| own[(i, i)] += ridge);
        cholesky_in_place(own.as_mut()).then_some(())?;
        let mut whitened = block.values.subcols(0, 1 + guess.terms).to_owned();
        solve_lower_triangular_in_place(own.as_ref(), whitened.as_mut(), Par::Seq);
        Some(Factored { owners: &block.owners, terms, lower, whitened })
    }

    fn log_determinant(&self) -> f64 {
        2.0 * (0..self.whitened.nrows()).map(|i| self.lower[(i, i)].ln()).sum::<f64>()
    }

    /// Each tr(A⁻¹∂ₖA), in the order of [`Guess::logs`], and the products under A⁻¹ of the vₖ, of y and of the trend's basis.
    fn derivatives(self, guess: &Guess) -> (DVector<f64>, DMatrix<f64>) {
        let Factored { owners, terms, lower, whitened } = self;
        let (size, padded, count) = (whitened.nrows(), lower.nrows(), guess.logs.len());
        let (own, mut weights) = (lower.submatrix(0, 0, size, size), whitened.clone());
        solve_upper_triangular_in_place(own.transpose(), weights.as_mut(), Par::Seq);
        let mut undoing = Mat::zeros(size, size);
        invert_lower_triangular(undoing.as_mut(), own, Par::Seq);
        let (mut inverse, upper) = (lower, undoing.transpose());
        (0..padded).for_each(|j| inverse.col_as_slice_mut(j).fill(0.0));
        add_to_lower(inverse.submatrix_mut(0, 0, size, size), 1.0, upper, upper, Shape::Upper);
        if guess.terms > 0 {
            let free = weights.subcols(1, guess.terms);
            add_to_lower(inverse.submatrix_mut(0, 0, size, size), -1.0, free, free, Shape::Full);
        }
        let mut sums = Sums {
            inverse,
            weights: [weights.col_as_slice(0), &[0.0; LANES][..padded - size]].concat(),
            images: Mat::zeros(padded, count),
            traces: vec![[0.0; LANES]; count],
        };
        sums.add_diagonal(0, guess.ridge());
        let mut shares = vec![0.0; padded];
        for (part, term) in terms.iter().enumerate() {
            let (first, season) = (1 + part * guess.stride(), guess.seasons_start() + 2 * part);
            let (weight, points, circle) = (term.weight, &term.points, owners.len());
            // The first weight is never moved.
            if part > 0 {
                term.for_each_piece(
                    Family::fill,
                    #[inline(always)]
                    |place, values| {
                        values.iter_mut().for_each(|value| *value *= weight);
                        sums.add(first, place, values);
                    },
                );
                sums.add_diagonal(first, -weight);
            }
            term.for_each_piece(
                Family::fill_slopes,
                #[inline(always)]
                |(row, j), slopes| {
                    let shares = &mut shares[..slopes.len()];
                    slopes.iter_mut().for_each(|slope| *slope = weight * (SPECK * SPECK - *slope));
                    for column in 0..points.ncols() {
                        let (x, centre) =
                            (&points.col_as_slice(column)[row..], points[(j, column)]);
                        for ((share, slope), x) in shares.iter_mut().zip(&*slopes).zip(x) {
                            *share = slope * (x - centre) * (x - centre);
                        }
                        sums.add(
                            owners.get(column).map_or(season, |axis| first + 1 + axis),
                            (row, j),
                            shares,
                        );
                    }
                    if let Some(x) = term.along.filter(|_| j < size) {
                        let [cos, sin] = [circle, circle + 1].map(|own| points.col_as_slice(own));
                        for ((share, slope), i) in shares.iter_mut().zip(&*slopes).zip(row..size) {
                            let turn = sin[j] * cos[i] - cos[j] * sin[i];
                            *share = slope * TAU * DRIFT * (x[i] - x[j]) * turn;
                        }
                        sums.add(season + 1, (row, j), shares);
                    }
                },
            );
        }
        let images = product(undoing.as_ref(), sums.images.subrows(0, size));
        let all = faer::concat![[images, whitened]];
        let products = product(all.transpose(), all.as_ref());
        (
            DVector::from_fn(count, |k, _| 2.0 * sums.traces[k].iter().sum::<f64>()),
            DMatrix::from_fn(all.ncols(), all.ncols(), |k, l| products[(k, l)]),
        )
    }
}

/// The likelihood of one guess.
pub(super) struct Likelihood<'a> {
    /// Twice the negative logarithm, up to a constant.
    pub deviance: f64,
    /// The likeliest t.
    pub amplitude: f64,
    /// Σ yᵀA⁻¹y/t − N, if the noise's variance sets t.
    excess: Option<f64>,
    factors: Vec<Factored<'a>>,
}

impl<'a> Likelihood<'a> {
    /// There is none where binary64 cannot factor a block. `variance` is that of the noise, if it is known.
    pub fn new(blocks: &'a [Block], guess: &Guess, variance: Option<f64>) -> Option<Self> {
        let factor = |block| Factored::new(block, guess);
        let mut factors: Vec<Factored> = blocks.par_iter().map(factor).collect::<Option<_>>()?;
        let mut of_trend = 0.0;
        if guess.terms > 0 {
            let stacked = factors[1..].iter().fold(factors[0].whitened.clone(), |all, block| {
                faer::concat![[all], [block.whitened]]
            });
            let (values, basis) = stacked.split_at_col(1);
            let parts = basis.qr();
            let (basis, pivots) =
                (parts.compute_thin_Q(), parts.thin_R().diagonal().column_vector());
            of_trend = pivots.iter().map(|pivot| (TREND_VARIANCE * pivot * pivot).ln()).sum();
            let left = values - &basis * (basis.transpose() * values);
            let (all, mut start) = (faer::concat![[left, basis]], 0);
            for block in &mut factors {
                block.whitened = all.subrows(start, block.whitened.nrows()).to_owned();
                start += block.whitened.nrows();
            }
        }
        let rows = blocks.iter().map(|block| block.points.nrows()).sum::<usize>();
        let rows = rows.saturating_sub(guess.terms).max(1) as f64;
        let squares: f64 =
            factors.iter().map(|block| block.whitened.col(0).squared_norm_l2()).sum();
        let amplitude =
            variance.map_or(squares / rows, |variance| variance / guess.ridge()).max(1e-30);
        let excess = variance.map(|_| squares / amplitude - rows);
        let deviance = rows * amplitude.ln()
            + excess.unwrap_or(0.0)
            + of_trend
            + factors.iter().map(Factored::log_determinant).sum::<f64>();
        let likelihood = Likelihood { deviance, amplitude, excess, factors };
        (deviance.is_finite() && squares.is_finite()).then_some(likelihood)
    }

    /// The deviance's gradient at the same guess, and its average information.
    pub fn derivatives(self, guess: &Guess) -> (DVector<f64>, DMatrix<f64>) {
        let shares: Vec<_> = self.factors.into_par_iter().map(|it| it.derivatives(guess)).collect();
        let total = shares.into_iter().reduce(|a, b| (a.0 + b.0, a.1 + b.1));
        let ((traces, products), count) = (total.expect("there is a block"), guess.logs.len());
        let along = products.columns(count + 1, guess.terms);
        let products = (&products - along * along.transpose()) / self.amplitude;
        let (with_values, squares) =
            (products.column(count).rows(0, count).into_owned(), products[(count, count)]);
        let mut gradient = traces - &with_values;
        let mut information = products.view((0, 0), (count, count)).into_owned();
        match self.excess {
            // A larger γ lowers t, which takes y from v₀.
            Some(excess) => {
                gradient[0] += excess;
                for k in 0..count {
                    information[(0, k)] -= with_values[k];
                    information[(k, 0)] -= with_values[k];
                }
                information[(0, 0)] += squares;
            }
            // A free t takes up what lies along y.
            None => information.ger(-squares.max(1e-300).recip(), &with_values, &with_values, 1.0),
        }
        (gradient, information)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_gradient_is_that_of_the_deviance() {
        let x = |i: usize, j: usize| ((i * i + 7 * j * i + j) as f64).sin() / 2.0;
        let block = |size: usize| Block {
            rows: (0..size).collect(),
            points: Mat::from_fn(size, 3, x),
            owners: vec![0, 1, 1],
            values: Mat::from_fn(size, 3, |i, j| {
                [(9.0 * x(i, 0)).sin() + x(i, 2), 1.0, x(i, 1)][j]
            }),
        };
        let blocks = [block(21), block(203)];
        for (family, variance) in [(0.5, None), (1.5, Some(0.01)), (4.5, None)] {
            let guess = Guess {
                families: vec![Family::GAUSSIAN, Family(family)],
                logs: vec![-3.0, 0.0, -0.5, 0.3, -1.0, -1.5, -0.8, 0.2, 0.4],
                seasons: vec![Season { axis: 0, cycles: 3.0, is_fixed: false }],
                terms: 2,
            };
            let at = |guess: &Guess| Likelihood::new(&blocks, guess, variance).unwrap();
            let (gradient, information) = at(&guess).derivatives(&guess);
            for k in (0..guess.logs.len()).filter(|&k| k != 1) {
                let [below, above] = [-1e-5, 1e-5].map(|step| {
                    let mut moved = guess.clone();
                    moved.logs[k] += step;
                    at(&moved).deviance
                });
                let slope = (above - below) / 2e-5;
                assert!((slope - gradient[k]).abs() < 1e-5 * (1.0 + slope.abs()), "{family}, {k}");
                assert!(information[(k, k)] > 0.0);
            }
        }
    }
}
