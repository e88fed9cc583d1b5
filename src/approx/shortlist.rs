//! P-greedy on many candidates.
//!
//! One pivot at a time is bound by memory. But remainders only fall, so the pivots come from a
//! shortlist of the largest for as long as those beat all others. Each round runs [`Pivoted`] on the
//! shortlist, and then brings every candidate up to date with one product.

use faer::linalg::matmul::matmul;
use faer::linalg::triangular_solve::solve_lower_triangular_in_place;
use faer::{Accum, Mat, MatRef, Par};
use rayon::prelude::*;

use super::Pivoted;
use crate::kernel::UnitKernel;
use crate::number::row_sums;

/// The length of the shortlist.
const SHORTLIST: usize = 640;

/// Candidates that one thread takes at a time.
const STRIP: usize = 192;

/// The rows of `candidates` that P-greedy picks, in order, and the largest remainder that is left.
///
/// This is the pivoted factorisation of their Gram matrix plus `ridge` · I. It stops after `count`
/// pivots, or once no remainder is above `floor`.
pub fn p_greedy(
    kernel: &dyn UnitKernel,
    candidates: MatRef<f64>,
    ridge: f64,
    count: usize,
    floor: f64,
) -> (Vec<usize>, f64) {
    let (size, count) = (candidates.nrows(), count.min(candidates.nrows()));
    let mut remainders: Vec<f64> = kernel.diagonal(candidates).iter().map(|d| d + ridge).collect();
    let mut strips: Vec<Mat<f64>> =
        remainders.par_chunks(STRIP).map(|strip| Mat::zeros(strip.len(), count)).collect();
    let (mut pivots, mut order) = (Vec::new(), (0..size).collect::<Vec<_>>());
    while pivots.len() < count {
        let (rank, length) = (pivots.len(), SHORTLIST.min(size));
        let larger_first =
            |a: &usize, b: &usize| remainders[*b].total_cmp(&remainders[*a]).then(a.cmp(b));
        let rival = match length < size {
            true => remainders[*order.select_nth_unstable_by(length, larger_first).1],
            false => 0.0,
        };
        let list = &mut order[..length];
        list.sort_unstable();
        let points =
            Mat::from_fn(length, candidates.ncols(), |i, axis| candidates[(list[i], axis)]);
        let mut known = Mat::zeros(rank, length);
        known.col_iter_mut().zip(&*list).collect::<Vec<_>>().into_par_iter().for_each(
            |(mut column, &row)| {
                column.copy_from(strips[row / STRIP].get(row % STRIP, ..rank).transpose());
            },
        );
        let column = |i: usize| {
            let mut column = kernel.matrix(points.as_ref(), points.subrows(i, 1));
            column[(i, 0)] += ridge;
            matmul(
                column.as_mut(),
                Accum::Add,
                known.transpose(),
                known.subcols(i, 1),
                -1.0,
                Par::Seq,
            );
            column.col_as_slice(0).to_vec()
        };
        let proceed = |taken: usize, &largest: &f64| {
            rank + taken < count && largest >= rival && largest > floor
        };
        let round =
            Pivoted::new(list.iter().map(|&row| remainders[row]).collect(), column, proceed);
        let (chosen, taken) = (&round.pivots, round.pivots.len());
        if taken == 0 {
            break;
        }
        let centres = Mat::from_fn(taken, points.ncols(), |j, axis| points[(chosen[j], axis)]);
        let earlier = Mat::from_fn(rank, taken, |t, j| known[(t, chosen[j])]);
        let lower = Mat::from_fn(taken, taken, |i, j| round.columns[j][chosen[i]]);
        let parts = strips.par_iter_mut().zip(remainders.par_chunks_mut(STRIP)).enumerate();
        parts.for_each(|(index, (strip, remainders))| {
            let (old, mut new) = strip.get_mut(.., ..rank + taken).split_at_col_mut(rank);
            kernel.fill(
                candidates.subrows(index * STRIP, remainders.len()),
                centres.as_ref(),
                new.as_mut(),
            );
            matmul(new.as_mut(), Accum::Add, old, earlier.as_ref(), -1.0, Par::Seq);
            solve_lower_triangular_in_place(lower.as_ref(), new.as_mut().transpose_mut(), Par::Seq);
            let squares = row_sums(new.as_ref(), new.as_ref(), |a, _| a * a);
            remainders.iter_mut().zip(squares).for_each(|(remainder, square)| *remainder -= square);
        });
        pivots.extend(chosen.iter().map(|&i| list[i]));
        pivots[rank..].iter().for_each(|&row| remainders[row] = -1.0);
    }
    (pivots, remainders.into_iter().fold(0.0, f64::max))
}
