//! The inverse multiquadric, φ(r) = (1 + r²)^(−1/2): the mean of exp(−r²Z²/2) for a standard normal Z.

use pulp::Simd;

use super::gaussian::Gaussian;
use crate::kernel::radial::Profile;
use crate::number::simd::{self, LaneFunction};
use crate::number::{Ball, Ball64, ROUNDOFF};

/// The steps in |Z|, of 1/16 each, over which the spectral tail is summed.
const STEPS: u32 = 256;

/// The inverse multiquadric profile.
pub struct Imq;

impl LaneFunction for Imq {
    #[inline(always)]
    fn apply<S: Simd>(&self, simd: S, square: S::f64s) -> S::f64s {
        let one = simd.splat_f64s(1.0);
        simd.div_f64s(one, simd.sqrt_f64s(simd.add_f64s(one, square)))
    }
}

impl Profile for Imq {
    fn value(&self, square: &Ball) -> Ball {
        (square + 1.0).sqrt().recip()
    }

    fn fill(&self, squares: &mut [f64]) {
        simd::map(self, squares);
    }

    /// |r φ′(r)/2| < 0.193, and the three operations cost 2.5 roundoffs.
    fn fill_error(&self, relative: f64) -> f64 {
        (Ball64::from(relative) * 0.2 + 2.6 * ROUNDOFF).upper()
    }

    fn fill_slopes(&self, squares: &mut [f64]) {
        self.fill(squares);
        squares.iter_mut().for_each(|value| *value = -(*value * *value * *value));
    }

    /// On an axis ω is the product of two standard normal numbers.
    fn derivative(&self, order: u32) -> Ball {
        Gaussian { bits: 64 }.derivative(order).square()
    }

    fn fall(&self, distance: &Ball) -> Ball {
        -(-distance.square().ln_1p() / 2.0).exp_m1()
    }

    /// The Gaussian's tail grows with |Z|, so each step counts at its lower end.
    fn spectral_tail(&self, dimension: usize, square: &Ball) -> Option<Ball> {
        let square = square.with_bits(64);
        let mark = |step: u32| Ball::new(step, 64) / 16.0;
        let beyond = |step| (mark(step) / Ball::new(2, 64).sqrt()).erfc();
        (1..STEPS).try_fold(Ball::new(0, 64), |sum, step| {
            let tail =
                Gaussian { bits: 64 }.spectral_tail(dimension, &(&square / mark(step).square()))?;
            Some(sum + (beyond(step) - beyond(step + 1)) * tail)
        })
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_instruction_set_gives_the_same_values() {
        crate::kernel::radial::assert_same_in_scalars(&super::Imq);
    }
}
