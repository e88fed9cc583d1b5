//! The inner loops of the factorisation, in vector instructions.

use pulp::{Arch, Simd, WithSimd};

use super::{Line, PANEL};

/// Columns that are finished together.
const GROUP: usize = 8;

/// Takes Σₜ `left`ₜ · `right`ₜ[`offset` + c] from line c of `target`, for one group of lines.
#[inline(always)]
fn subtract_products<S: Simd>(
    simd: S,
    target: &mut [Line],
    left: &[Line],
    right: &[Line],
    offset: usize,
) {
    /// The same for `C` lines, `V` vectors at a time: as many sums as the registers hold.
    #[inline(always)]
    #[allow(clippy::needless_range_loop, reason = "plain indices keep the sums in registers")]
    fn in_registers<S: Simd, const V: usize, const C: usize>(
        simd: S,
        target: &mut [Line],
        left: &[Line],
        right: &[Line],
        offset: usize,
    ) {
        for (index, target) in target.as_chunks_mut::<C>().0.iter_mut().enumerate() {
            let offset = offset + index * C;
            assert!(offset <= PANEL - C);
            for first in (0..PANEL / S::F64_LANES / V).map(|part| part * V) {
                let mut sums = [[simd.splat_f64s(0.0); V]; C];
                for c in 0..C {
                    for v in 0..V {
                        sums[c][v] = S::as_simd_f64s(&target[c]).0[first + v];
                    }
                }
                for (left, right) in left.iter().zip(right) {
                    let left = S::as_simd_f64s(left).0;
                    for c in 0..C {
                        let factor = simd.splat_f64s(right[offset + c]);
                        for v in 0..V {
                            sums[c][v] = simd.mul_add_f64s(
                                simd.neg_f64s(left[first + v]),
                                factor,
                                sums[c][v],
                            );
                        }
                    }
                }
                for c in 0..C {
                    for v in 0..V {
                        S::as_mut_simd_f64s(&mut target[c]).0[first + v] = sums[c][v];
                    }
                }
            }
        }
    }
    if S::F64_LANES == 8 {
        in_registers::<S, 3, GROUP>(simd, target, left, right, offset);
    } else {
        // Twelve sums would fill all sixteen registers, and the compiler then spills one.
        in_registers::<S, 2, 4>(simd, target, left, right, offset);
    }
}

/// Scales the first of some lines, and takes it from each later one, `factors(it)` times.
#[inline(always)]
fn eliminate<S: Simd>(
    simd: S,
    lines: &mut [Line],
    reciprocal: f64,
    factor: impl Fn(&Line, usize) -> f64,
) {
    let [line, later @ ..] = lines else { return };
    for vector in S::as_mut_simd_f64s(line).0 {
        *vector = simd.mul_f64s(*vector, simd.splat_f64s(reciprocal));
    }
    for (c, target) in later.iter_mut().enumerate() {
        let factor = simd.splat_f64s(-factor(line, c + 1));
        for (target, source) in
            S::as_mut_simd_f64s(target).0.iter_mut().zip(S::as_simd_f64s(line).0)
        {
            *target = simd.mul_add_f64s(*source, factor, *target);
        }
    }
}

/// Forward substitution in each row of `lines`, with the panels of a factor.
pub fn substitute(lines: &mut [Line], pivots: &[&[Line]], reciprocals: &[f64]) {
    struct Substitution<'a>(&'a mut [Line], &'a [&'a [Line]], &'a [f64]);

    impl WithSimd for Substitution<'_> {
        type Output = ();

        #[inline(always)]
        fn with_simd<S: Simd>(self, simd: S) {
            let Substitution(lines, pivots, reciprocals) = self;
            for start in (0..lines.len()).step_by(GROUP) {
                let (pivots, offset) = (pivots[start / PANEL], start % PANEL);
                let (solved, group) = lines[..start + GROUP].split_at_mut(start);
                subtract_products(simd, group, solved, pivots, offset);
                for c in 0..GROUP {
                    let factors = &pivots[start + c][offset + c..];
                    eliminate(simd, &mut group[c..], reciprocals[start + c], |_, i| factors[i]);
                }
            }
        }
    }
    Arch::new().dispatch(Substitution(lines, pivots, reciprocals));
}

/// Factors the square at the end of a panel whose earlier lines are finished.
pub struct Diagonal<'a> {
    pub own: &'a mut [Line],
    pub reciprocals: &'a mut Vec<f64>,
}

impl WithSimd for Diagonal<'_> {
    type Output = Option<()>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Option<()> {
        for offset in (0..PANEL).step_by(GROUP) {
            let start = self.own.len() - PANEL + offset;
            let (solved, group) = self.own[..start + GROUP].split_at_mut(start);
            subtract_products(simd, group, solved, solved, offset);
            for (c, row) in (offset..offset + GROUP).enumerate() {
                let root =
                    Some(group[c][row].sqrt()).filter(|root| (1e-100..1e100).contains(root))?;
                self.reciprocals.push(root.recip());
                group[c][..row].fill(0.0);
                eliminate(simd, &mut group[c..], root.recip(), |line, i| line[row + i]);
                group[c][row] = root;
            }
        }
        Some(())
    }
}

/// Takes a finished block of columns from the rest of a panel.
pub struct Update<'a> {
    pub target: &'a mut [Line],
    pub left: &'a [Line],
    /// That block for one panel after another.
    pub rights: &'a [Line],
}

impl WithSimd for Update<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        for (square, right) in
            self.target.chunks_mut(PANEL).zip(self.rights.chunks(self.left.len()))
        {
            for (index, group) in square.chunks_mut(GROUP).enumerate() {
                subtract_products(simd, group, self.left, right, index * GROUP);
            }
        }
    }
}
