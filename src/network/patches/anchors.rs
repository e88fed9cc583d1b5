//! Rows that carry a very smooth function across a gap.
//!
//! Its nearest rows then repeat each other, and the rows that tell most lie several lengths away. They are
//! chosen one at a time, each for how much it lowers the posterior variance in a box.

use faer::Mat;

use crate::approx::Ends;
use crate::kernel::UnitKernel;
use crate::number::{add_scaled, simd};
use crate::search::scattered;

/// The least variance of a row's noise, which keeps the factorisation stable.
const LEAST_RIDGE: f64 = 3e-13;

/// Whether the function is so smooth, and its rows so exact, that distant ones matter.
pub(super) fn is_worthwhile(kernel: &dyn UnitKernel, ridge: f64) -> bool {
    ridge < 1e-9 && (0..kernel.dimension()).any(|axis| kernel.derivative(axis, 12).is_known())
}

/// At most `most` of the candidates, for a box with these sides.
pub(super) fn anchors(
    kernel: &dyn UnitKernel,
    (candidates, ridge): (&Mat<f64>, f64),
    sides: &[Ends],
    most: usize,
) -> Vec<usize> {
    let (count, ridge) = (candidates.nrows(), ridge.max(LEAST_RIDGE));
    let shares = scattered(most / 3 + 1, sides.len());
    let probes = Mat::from_fn(shares.nrows(), sides.len(), |i, axis| {
        sides[axis][0] + shares[(i, axis)] * (sides[axis][1] - sides[axis][0])
    });
    let all = faer::concat![[candidates], [probes]];
    // Given the rows so far, each candidate's variance, and its covariance with each probe.
    let mut variances = kernel.diagonal(candidates.as_ref());
    let mut shared = kernel.matrix(candidates.as_ref(), probes.as_ref());
    let (mut chosen, mut columns) = (Vec::new(), Vec::<Vec<f64>>::new());
    let mut gains = vec![0.0; count];
    while chosen.len() < most {
        gains.fill(0.0);
        simd::vectorised(
            #[inline(always)]
            || {
                for probe in 0..probes.nrows() {
                    let pairs = gains.iter_mut().zip(shared.col_as_slice(probe));
                    pairs.for_each(|(gain, own)| *gain += own * own);
                }
            },
        );
        let scores = gains.iter().zip(&variances).map(|(gain, own)| gain / (own.max(0.0) + ridge));
        let best = scores.enumerate().max_by(|a, b| a.1.total_cmp(&b.1));
        let Some((next, _)) = best.filter(|(_, score)| *score > 1e-3 * ridge) else { break };
        let mut column = kernel.matrix(all.as_ref(), all.subrows(next, 1)).col_as_slice(0).to_vec();
        columns.iter().for_each(|earlier| add_scaled(&mut column, -earlier[next], earlier));
        let factor = (variances[next].max(0.0) + ridge).sqrt().recip();
        column.iter_mut().for_each(|entry| *entry *= factor);
        variances.iter_mut().zip(&column).for_each(|(own, entry)| *own -= entry * entry);
        for (probe, entry) in column[count..].iter().enumerate() {
            add_scaled(shared.col_as_slice_mut(probe), -entry, &column[..count]);
        }
        variances[next] = f64::INFINITY;
        chosen.push(next);
        columns.push(column);
    }
    chosen
}
