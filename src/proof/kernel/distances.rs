//! Squared distances between two sets of points, in blocks that stay in the first cache.

use faer::MatRef;
use pulp::{Simd, WithSimd};

use crate::number::{column, simd};

/// The entries of a block.
const ENTRIES: usize = 1536;

/// The entries of the widest vector.
pub const LANES: usize = 8;

/// Some rows and columns of the matrix of all pairs.
pub struct Block<'a> {
    /// The first row and the first column.
    pub start: (usize, usize),
    /// The number of rows.
    pub rows: usize,
    /// Column after column, each padded to whole vectors.
    pub entries: &'a mut [f64],
}

impl Block<'_> {
    /// Each column with its index among all.
    #[inline(always)]
    pub fn columns(&self) -> impl Iterator<Item = (usize, &[f64])> {
        let columns = self.entries.chunks_exact(self.rows.next_multiple_of(LANES));
        (self.start.1..).zip(columns.map(|column| &column[..self.rows]))
    }
}

/// Gives `visit` all the ‖scales · (xᵢ − yⱼ)‖², with the columns of any one row in order. Each axis
/// takes a difference, a product, and a fused square and sum.
#[inline(always)]
pub fn for_each_block(
    scales: &[f64],
    x: MatRef<f64>,
    y: MatRef<f64>,
    mut visit: impl FnMut(Block),
) {
    #[repr(align(64))]
    struct Scratch([f64; ENTRIES]);
    let mut scratch = Scratch([0.0; ENTRIES]);
    let height = (ENTRIES / y.nrows().max(1) / LANES * LANES).max(96);
    for row in (0..x.nrows()).step_by(height) {
        let x = x.subrows(row, height.min(x.nrows() - row));
        let stride = x.nrows().next_multiple_of(LANES);
        for first in (0..y.nrows()).step_by(ENTRIES / stride) {
            let y = y.subrows(first, (ENTRIES / stride).min(y.nrows() - first));
            let entries = &mut scratch.0[..stride * y.nrows()];
            simd::dispatch(Squares { scales, x, y, entries });
            visit(Block { start: (row, first), rows: x.nrows(), entries });
        }
    }
}

struct Squares<'a> {
    scales: &'a [f64],
    x: MatRef<'a, f64>,
    y: MatRef<'a, f64>,
    entries: &'a mut [f64],
}

impl Squares<'_> {
    /// Adds the terms of `D` axes, or writes them if they are the first.
    #[inline(always)]
    fn add<S: Simd, const D: usize>(&mut self, simd: S, first: usize) {
        let stride = self.x.nrows().next_multiple_of(LANES) / S::F64_LANES;
        let (entries, count) = (S::as_mut_simd_f64s(self.entries).0, self.y.nrows());
        let zero = simd.splat_f64s(0.0);
        let (mut scales, mut centres) = ([zero; D], [&[][..]; D]);
        for axis in 0..D {
            scales[axis] = simd.splat_f64s(self.scales[first + axis]);
            centres[axis] = &column(self.y, first + axis)[..count];
        }
        for vector in 0..stride {
            let mut points = [zero; D];
            for (axis, point) in points.iter_mut().enumerate() {
                let (whole, rest) = S::as_simd_f64s(column(self.x, first + axis));
                *point =
                    if vector < whole.len() { whole[vector] } else { simd.partial_load_f64s(rest) };
            }
            for j in 0..count {
                let entry = &mut entries[j * stride + vector];
                let mut sum = if first == 0 { zero } else { *entry };
                for axis in 0..D {
                    let gap = simd.sub_f64s(points[axis], simd.splat_f64s(centres[axis][j]));
                    let gap = simd.mul_f64s(gap, scales[axis]);
                    sum = simd.mul_add_f64s(gap, gap, sum);
                }
                *entry = sum;
            }
        }
    }
}

impl WithSimd for Squares<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        for first in (0..self.scales.len()).step_by(4) {
            match self.scales.len() - first {
                1 => self.add::<S, 1>(simd, first),
                2 => self.add::<S, 2>(simd, first),
                3 => self.add::<S, 3>(simd, first),
                _ => self.add::<S, 4>(simd, first),
            }
        }
    }
}

/// Adds each column of a block, times its weight, to the sums of its rows.
pub fn accumulate(block: &Block, weights: &[f64], sums: &mut [f64]) {
    simd::dispatch(Sums {
        block,
        weights: &weights[block.start.1..],
        sums: &mut sums[block.start.0..][..block.rows],
    });
}

struct Sums<'a> {
    block: &'a Block<'a>,
    weights: &'a [f64],
    sums: &'a mut [f64],
}

impl Sums<'_> {
    /// Works on the `N` rows from `first` on, whose sums the registers hold. Some may be padding.
    #[inline(always)]
    fn add<S: Simd, const N: usize>(&mut self, simd: S, first: usize) {
        let (stride, rows) =
            (self.block.rows.next_multiple_of(LANES), N.min(self.block.rows - first));
        let mut held = [0.0; N];
        held[..rows].copy_from_slice(&self.sums[first..][..rows]);
        let vectors = S::as_mut_simd_f64s(&mut held).0;
        for j in 0..self.block.entries.len() / stride {
            let entries = S::as_simd_f64s(&self.block.entries[j * stride + first..][..N]).0;
            let weight = simd.splat_f64s(self.weights[j]);
            for v in 0..N / S::F64_LANES {
                vectors[v] = simd.mul_add_f64s(entries[v], weight, vectors[v]);
            }
        }
        self.sums[first..][..rows].copy_from_slice(&held[..rows]);
    }
}

impl WithSimd for Sums<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        let (rows, whole) = (self.block.rows, self.block.rows.next_multiple_of(LANES) / 32 * 32);
        for first in (0..whole).step_by(32) {
            self.add::<S, 32>(simd, first);
        }
        for first in (whole..rows).step_by(LANES) {
            self.add::<S, LANES>(simd, first);
        }
    }
}
