//! Vector code: an `exp` with a bounded error, and loops that pick their instructions at run time.

use std::f64::consts::{LN_2, LOG2_E};

use pulp::{Arch, Simd, WithSimd};

/// ln 2 − [`LN_2`], to the nearest binary64 number.
const LN_2_REST: f64 = 2.319_046_813_846_299_6e-17;

/// A polynomial, highest power first, within 2⁻⁵⁵ exp(r) of exp(r) for |r| ≤ 0.3466.
const EXP_POLYNOMIAL: [f64; 12] = [
    2.510_038_319_586_702e-8,
    2.762_008_545_501_841_4e-7,
    2.755_726_846_483_162_7e-6,
    2.480_152_130_224_108_2e-5,
    0.000_198_412_698_630_505_06,
    0.001_388_888_891_720_967,
    0.008_333_333_333_330_063,
    0.041_666_666_666_624_136,
    0.166_666_666_666_666_69,
    0.500_000_000_000_000_1,
    1.0,
    1.0,
];

/// Adding this rounds to an integer n, and leaves n + 1023 in the lowest bits.
const ROUNDER: f64 = 6_755_399_441_055_744.0 + 1023.0;

/// [`exp`] treats smaller arguments as this one.
pub const EXP_LEAST_ARGUMENT: f64 = -700.0;

/// The relative error of [`exp`].
pub const EXP_ERROR: f64 = 4.0 * super::roundoff::ROUNDOFF;

/// exp(max(x, −700)) in each lane, for x ≤ 700, with a relative error of at most [`EXP_ERROR`].
///
/// With u = 2⁻⁵³, x = n ln 2 + r and |r| ≤ 0.3466. The two fused steps that give r are each off by
/// at most u/4, the polynomial by u/4, and Horner's rule by at most 2u. Scaling by 2ⁿ is exact.
/// Every instruction set gives the same bits. `tests/proofs/Exp.v` proves the total for the copy of
/// these steps in `ExpCode.v`, so change both together.
#[inline(always)]
pub fn exp<S: Simd>(simd: S, x: S::f64s) -> S::f64s {
    let x = simd.max_f64s(x, simd.splat_f64s(EXP_LEAST_ARGUMENT));
    let mut scale = simd.mul_add_f64s(x, simd.splat_f64s(LOG2_E), simd.splat_f64s(ROUNDER));
    let n = simd.sub_f64s(scale, simd.splat_f64s(ROUNDER));
    let r = simd.mul_add_f64s(n, simd.splat_f64s(-LN_2), x);
    let r = simd.mul_add_f64s(n, simd.splat_f64s(-LN_2_REST), r);
    for lane in bytemuck::cast_slice_mut::<_, u64>(std::slice::from_mut(&mut scale)) {
        *lane <<= 52;
    }
    simd.mul_f64s(horner(simd, &EXP_POLYNOMIAL, r), scale)
}

/// The exponential of one number, within [`EXP_ERROR`] unless it overflows or underflows. No library of the
/// platform promises as much.
pub fn exp_of(x: f64) -> f64 {
    if x.abs() > -EXP_LEAST_ARGUMENT || x.is_nan() {
        return rug::Float::with_val(super::BINARY64, x).exp().to_f64();
    }
    vectorised(
        #[inline(always)]
        || exp(pulp::Scalar::new(), x),
    )
}

/// A polynomial, highest power first, by fused steps. It needs at least one coefficient.
#[inline(always)]
pub fn horner<S: Simd>(simd: S, coefficients: &[f64], x: S::f64s) -> S::f64s {
    let mut value = simd.splat_f64s(coefficients[0]);
    for &coefficient in &coefficients[1..] {
        value = simd.mul_add_f64s(value, x, simd.splat_f64s(coefficient));
    }
    value
}

/// A function of one number, applied to every lane of a vector.
pub trait LaneFunction {
    /// Implementations must be `#[inline(always)]`, or they lose the vector instructions.
    fn apply<S: Simd>(&self, simd: S, x: S::f64s) -> S::f64s;
}

struct Map<'a, F>(&'a F, &'a mut [f64]);

impl<F: LaneFunction> WithSimd for Map<'_, F> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Map(function, values) = self;
        let (vectors, rest) = S::as_mut_simd_f64s(values);
        // Four independent chains hide the latency of a long polynomial.
        let (groups, singles) = vectors.as_chunks_mut::<4>();
        for [a, b, c, d] in groups {
            let results = (
                function.apply(simd, *a),
                function.apply(simd, *b),
                function.apply(simd, *c),
                function.apply(simd, *d),
            );
            (*a, *b, *c, *d) = results;
        }
        for vector in singles {
            *vector = function.apply(simd, *vector);
        }
        if !rest.is_empty() {
            let last = function.apply(simd, simd.partial_load_f64s(rest));
            simd.partial_store_f64s(rest, last);
        }
    }
}

/// Runs vector code with the best instructions at hand.
#[inline(always)]
pub fn dispatch<W: WithSimd>(work: W) -> W::Output {
    #[cfg(test)]
    match EMULATED_LANES.get() {
        1 => return work.with_simd(pulp::Scalar::new()),
        2 => return work.with_simd(pulp::Scalar128b),
        4 => return work.with_simd(pulp::Scalar256b),
        8 => return work.with_simd(pulp::Scalar512b),
        _ => {}
    }
    Arch::new().dispatch(work)
}

#[cfg(test)]
thread_local! {
    static EMULATED_LANES: std::cell::Cell<usize> = const { std::cell::Cell::new(0) };
}

/// Checks that emulated vectors as wide as those of NEON, AVX2 and AVX-512 give what this processor's do.
#[cfg(test)]
pub fn assert_same_at_each_width<R: PartialEq + Send>(work: impl Fn() -> R + Sync) {
    let own = work();
    for lanes in [1, 2, 4, 8] {
        let pool =
            rayon::ThreadPoolBuilder::new().start_handler(move |_| EMULATED_LANES.set(lanes));
        assert!(pool.build().unwrap().install(&work) == own, "{lanes} lanes give other bits");
    }
}

/// Replaces each value by `function` of it.
pub fn map(function: &impl LaneFunction, values: &mut [f64]) {
    dispatch(Map(function, values));
}

/// Runs plain loops with the best instructions at hand, for the compiler to vectorise. Mark the
/// closure `#[inline(always)]`.
#[inline(always)]
pub fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    dispatch(work)
}

/// Σ aᵢbᵢ, in an order that is the same on every instruction set.
#[inline(always)]
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    debug_assert_eq!(a.len(), b.len());
    let ((a_groups, a_rest), (b_groups, b_rest)) = (a.as_chunks::<16>(), b.as_chunks::<16>());
    let mut sums = [0.0; 16];
    for (a, b) in a_groups.iter().zip(b_groups) {
        for lane in 0..16 {
            sums[lane] += a[lane] * b[lane];
        }
    }
    sums.iter().sum::<f64>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f64>()
}

/// The [`dot`] product of each column with a vector.
pub(crate) fn column_dots(matrix: &faer::Mat<f64>, vector: &[f64]) -> Vec<f64> {
    let mut dots = vec![0.0; matrix.ncols()];
    vectorised(
        #[inline(always)]
        || {
            for (j, out) in dots.iter_mut().enumerate() {
                *out = dot(matrix.col_as_slice(j), vector);
            }
        },
    );
    dots
}

#[cfg(test)]
mod tests {
    use quickcheck::{Gen, QuickCheck};

    use super::*;
    use crate::number::Ball;

    struct Exp;

    impl LaneFunction for Exp {
        #[inline(always)]
        fn apply<S: Simd>(&self, simd: S, x: S::f64s) -> S::f64s {
            exp(simd, x)
        }
    }

    #[test]
    fn exp_is_within_its_error_on_each_instruction_set() {
        fn holds(seeds: Vec<(i32, u8)>) -> bool {
            let argument = |&(whole, shift): &(i32, u8)| {
                f64::from(whole) / f64::from(i32::MAX) * 700.0 / 1.5f64.powi(i32::from(shift % 32))
            };
            let ties = [0.5, -0.5, -1009.5].map(|n| n * LN_2);
            let edges = [0.0, -5e-324, -700.0, 700.0, -1e300, f64::NEG_INFINITY];
            let arguments: Vec<f64> = seeds.iter().map(argument).chain(ties).chain(edges).collect();
            let values = || {
                let mut values = arguments.clone();
                map(&Exp, &mut values);
                values
            };
            assert_same_at_each_width(values);
            arguments.iter().zip(values()).all(|(x, value)| {
                let exact = Ball::new(x.max(EXP_LEAST_ARGUMENT), 128).exp();
                (value / exact - 1.0).abs().upper_f64() <= EXP_ERROR
            })
        }
        QuickCheck::new().rng(Gen::from_size_and_seed(200, 1)).quickcheck(holds as fn(_) -> bool);
    }

    #[test]
    fn exp_of_one_number_is_within_its_error_over_the_whole_range() {
        for x in (-7450..7097).step_by(7).map(|tenths| f64::from(tenths) / 10.0) {
            let exact = Ball::new(x, 128).exp();
            assert!((exp_of(x) - &exact).abs().is_at_most(&(exact * EXP_ERROR + 5e-324)), "{x}");
        }
        assert_eq!([710.0, f64::NEG_INFINITY].map(exp_of), [f64::INFINITY, 0.0]);
        assert!(exp_of(f64::NAN).is_nan());
    }

    #[test]
    fn exp_constants_are_those_of_the_coq_proof() {
        let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
        let proof = words(include_str!("../../../tests/proofs/ExpCode.v"));
        let bits = |value: f64| format!("0x{:016X}", value.to_bits());
        let scalars = [
            ("LOG2_E", LOG2_E),
            ("LN_2", LN_2),
            ("LN_2_REST", LN_2_REST),
            ("ROUNDER", ROUNDER),
            ("EXP_LEAST_ARGUMENT", EXP_LEAST_ARGUMENT),
            ("EXP_ERROR", EXP_ERROR),
        ]
        .map(|(name, value)| format!("Definition {name} := b64_of_bits {}.", bits(value)));
        let list = EXP_POLYNOMIAL.map(bits).join("; ");
        let polynomial = format!("Definition EXP_POLYNOMIAL := map b64_of_bits [ {list} ].");
        for definition in scalars.into_iter().chain([polynomial]) {
            assert!(proof.contains(&definition), "ExpCode.v lacks `{definition}`");
        }
    }

    /// A proof, not a sample: the difference from Taylor's polynomial is enclosed piece by piece.
    #[test]
    fn exp_polynomial_is_within_a_quarter_roundoff_everywhere() {
        let mut taylor = Ball::new(1, 128);
        let mut difference = Vec::new();
        for (power, &ours) in EXP_POLYNOMIAL.iter().rev().chain(&[0.0; 12]).enumerate() {
            difference.push(ours - &taylor);
            taylor = taylor / (power + 1) as f64;
        }
        let at = |piece: i32| Ball::new(piece, 128) * 0.34661 / 4096.0;
        for piece in -4096..4096 {
            let r = at(piece).hull(&at(piece + 1));
            let error =
                difference.iter().rev().fold(Ball::new(0, 128), |sum, term| sum * &r + term);
            let error = error.widen(&(&taylor * 2.0));
            assert!(
                (error / r.exp()).abs().upper_f64() <= crate::number::roundoff::ROUNDOFF / 4.0,
                "{r:?}"
            );
        }
    }
}
