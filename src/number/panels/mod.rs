//! Cholesky's factorisation and substitution in binary64, with backward errors that are known.
//!
//! A triangle is stored in panels of 24 rows, which vector instructions take side by side. Every
//! entry is one chain of fused steps in a fixed order, so the bits depend on neither the instruction
//! set nor the threads.
//!
//! **Rounding** (Higham, *Accuracy and Stability of Numerical Algorithms*, Theorems 8.5 and 10.3, with
//! one more rounding for each reciprocal). For n rows and γ = [`dot_error`](super::dot_error)(n + 3),
//! the factor has |LLᵀ − A| ≤ γ|L||Lᵀ|, and a forward substitution has |Lv − b| ≤ γ|L||v|. For entries
//! of moderate size, underflow adds less than [`UNDERFLOW`](super::UNDERFLOW) to each.

mod mpfr;
mod vector;

use faer::MatMut;
use pulp::Arch;
use rayon::prelude::*;

use self::vector::{Diagonal, Update, substitute};
use super::{Arithmetic, simd};

/// The rows of a panel.
pub const PANEL: usize = 24;

/// Columns that are taken from the rest of the matrix at a time.
const BLOCK: usize = 8 * PANEL;

/// Panels that are worth a thread's while.
const SHARE: usize = 12;

/// One column of a panel.
type Line = [f64; PANEL];

/// Lines that start on the boundaries of the cache.
struct Lines {
    storage: Vec<f64>,
    start: usize,
}

impl Lines {
    fn zeros(count: usize) -> Lines {
        let storage = vec![0.0; count * PANEL + 8];
        Lines { start: storage.as_ptr().align_offset(64).min(8), storage }
    }

    fn get(&self) -> &[Line] {
        self.storage[self.start..].as_chunks().0
    }

    fn get_mut(&mut self) -> &mut [Line] {
        self.storage[self.start..].as_chunks_mut().0
    }
}

/// The first `rows` rows and `columns` columns of a panel.
fn view(lines: &mut [Line], rows: usize, columns: usize) -> MatMut<'_, f64> {
    let entries = lines[..columns].as_flattened_mut();
    MatMut::from_column_major_slice_mut(entries, PANEL, columns).subrows_mut(0, rows)
}

/// The lines before a panel.
fn lines_before(panel: usize) -> usize {
    PANEL * panel * (panel + 1) / 2
}

/// The lower triangle of a symmetric matrix, continued by the identity to whole panels.
pub struct Triangle {
    size: usize,
    lines: Lines,
}

impl Triangle {
    /// `fill` gets a few rows and the index of the first, with the columns as far as their last.
    pub fn new(size: usize, fill: impl Fn(usize, MatMut<f64>) + Sync) -> Triangle {
        let lines = Lines::zeros(lines_before(size.div_ceil(PANEL)));
        let mut triangle = Triangle { size, lines };
        for_each_panel(&mut triangle.panels_mut(), |panel| {
            let (start, end) = (panel.len() - PANEL, panel.len().min(size));
            fill(start, view(panel, end - start, end));
            (end..panel.len()).for_each(|row| panel[row][row - start] = 1.0);
        });
        triangle
    }

    fn panel(&self, index: usize) -> &[Line] {
        &self.lines.get()[lines_before(index)..lines_before(index + 1)]
    }

    fn panels_mut(&mut self) -> Vec<&mut [Line]> {
        let (count, mut rest) = (self.size.div_ceil(PANEL), self.lines.get_mut());
        (1..=count).filter_map(|panels| rest.split_off_mut(..panels * PANEL)).collect()
    }

    /// Cholesky's factor, if every pivot is positive.
    pub fn factor(mut self) -> Option<Factor> {
        if Arithmetic::is_mpfr() {
            return mpfr::factor(self);
        }
        let mut panels = self.panels_mut();
        let padded = panels.len() * PANEL;
        let mut reciprocals = Vec::with_capacity(padded);
        // A small matrix is one block, which stays in the cache and on one thread.
        let width = if panels.len() <= 2 * SHARE { padded.max(1) } else { BLOCK };
        let mut finished = Lines::zeros(padded.saturating_sub(width) / PANEL * width);
        for start in (0..padded).step_by(width) {
            let end = padded.min(start + width);
            let (block, below) = panels[start / PANEL..].split_at_mut((end - start) / PANEL);
            let mut pivots: Vec<&[Line]> = Vec::new();
            for panel in block {
                let (own, count) = (&mut panel[start..], pivots.len() * PANEL);
                substitute(&mut own[..count], &pivots, &reciprocals[start..]);
                Arch::new().dispatch(Diagonal { own, reciprocals: &mut reciprocals })?;
                pivots.push(&panel[start..]);
            }
            let copies = finished.get_mut().par_chunks_mut(width);
            below.par_iter_mut().zip(copies).with_min_len(4).for_each(|(panel, copy)| {
                substitute(&mut panel[start..end], &pivots, &reciprocals[start..]);
                copy.copy_from_slice(&panel[start..end]);
            });
            for_each_panel(below, |panel| {
                let (left, target) = panel[start..].split_at_mut(width);
                Arch::new().dispatch(Update { target, left, rights: finished.get() });
            });
        }
        Some(Factor { lower: self, reciprocals })
    }
}

/// Works on the longest panels first, on all threads if there are many.
fn for_each_panel(panels: &mut [&mut [Line]], work: impl Fn(&mut [Line]) + Sync) {
    if panels.len() <= SHARE {
        panels.iter_mut().for_each(|panel| work(panel));
    } else {
        panels.par_iter_mut().rev().with_max_len(1).for_each(|panel| work(panel));
    }
}

/// The lower triangular factor L of a matrix.
pub struct Factor {
    lower: Triangle,
    reciprocals: Vec<f64>,
}

impl Factor {
    /// The number of rows.
    pub fn size(&self) -> usize {
        self.lower.size
    }

    fn panels(&self) -> impl DoubleEndedIterator<Item = &[Line]> {
        (0..self.size().div_ceil(PANEL)).map(|index| self.lower.panel(index))
    }

    /// Solves Lv = b for `count` right sides, a panel at a time. `fill` writes some b as rows and
    /// `read` gets their v, each with the index of the first.
    pub fn substitute_rows(
        &self,
        count: usize,
        mut fill: impl FnMut(usize, MatMut<f64>),
        mut read: impl FnMut(usize, MatMut<f64>),
    ) {
        let pivots: Vec<&[Line]> = self.panels().collect();
        let mut lines = Lines::zeros(self.reciprocals.len());
        let lines = lines.get_mut();
        let substitute = if Arithmetic::is_mpfr() { mpfr::substitute } else { substitute };
        for start in (0..count).step_by(PANEL) {
            let rows = PANEL.min(count - start);
            if rows < PANEL {
                lines.fill([0.0; PANEL]);
            }
            fill(start, view(lines, rows, self.size()));
            substitute(lines, &pivots, &self.reciprocals);
            read(start, view(lines, rows, self.size()));
        }
    }

    /// Replaces b by L⁻¹b.
    pub fn forward(&self, b: &mut Vec<f64>) {
        b.resize(self.reciprocals.len(), 0.0);
        simd::vectorised(
            #[inline(always)]
            || {
                for panel in self.panels() {
                    let start = panel.len() - PANEL;
                    let mut sums: Line = std::array::from_fn(|i| b[start + i]);
                    for (j, line) in panel.iter().enumerate() {
                        if j >= start {
                            b[j] = sums[j - start] * self.reciprocals[j];
                        }
                        let known = -b[j];
                        sums = std::array::from_fn(|i| line[i].mul_add(known, sums[i]));
                    }
                }
            },
        );
        b.truncate(self.size());
    }

    /// Replaces b by L⁻ᵀb.
    pub fn backward(&self, b: &mut Vec<f64>) {
        b.resize(self.reciprocals.len(), 0.0);
        simd::vectorised(
            #[inline(always)]
            || {
                for panel in self.panels().rev() {
                    let (start, mut known) = (panel.len() - PANEL, [0.0; PANEL]);
                    for (j, line) in panel.iter().enumerate().rev() {
                        let product = |i: usize| line[i] * known[i];
                        let eight: [f64; 8] =
                            std::array::from_fn(|i| product(i) + product(i + 8) + product(i + 16));
                        let four: [f64; 4] = std::array::from_fn(|i| eight[i] + eight[i + 4]);
                        b[j] -= (four[0] + four[2]) + (four[1] + four[3]);
                        if j >= start {
                            b[j] *= self.reciprocals[j];
                            known[j - start] = b[j];
                        }
                    }
                }
            },
        );
        b.truncate(self.size());
    }
}

#[cfg(test)]
mod tests {
    use faer::Mat;

    use super::*;
    use crate::number::{dot_error, product};

    #[test]
    fn the_factor_and_its_solves_are_within_their_backward_errors() {
        for size in [1, 23, 24, 25, 200, 601] {
            let entry = |i: usize, j: usize| (-(i.abs_diff(j) as f64) / 40.0).exp();
            let fill = |start: usize, mut out: MatMut<f64>| {
                out.copy_from(Mat::from_fn(out.nrows(), out.ncols(), |i, j| entry(start + i, j)));
            };
            let factor = Triangle::new(size, fill).factor().unwrap();
            let at = |i: usize, j: usize| {
                if j > i { 0.0 } else { factor.lower.panel(i / PANEL)[j][i % PANEL] }
            };
            let lower = Mat::from_fn(size, size, at);
            let difference =
                product(lower.as_ref(), lower.transpose()) - Mat::from_fn(size, size, entry);
            assert!(difference.norm_max() <= 2.0 * dot_error(size + 3));

            // A row of the matrix gives that row of L, and then a unit vector.
            let read = |start: usize, rows: MatMut<f64>| {
                assert!((rows.as_ref() - lower.subrows(start, rows.nrows())).norm_max() < 1e-12);
            };
            factor.substitute_rows(size, fill, read);
            let mut b: Vec<f64> = (0..size).map(|j| entry(size / 2, j)).collect();
            factor.forward(&mut b);
            factor.backward(&mut b);
            assert!((0..size).all(|j| f64::abs(b[j] - f64::from(j == size / 2)) < 1e-11));
        }
        assert!(Triangle::new(3, |_, mut out| out.fill(1.0)).factor().is_none());
    }
}
