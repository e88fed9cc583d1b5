//! The Gaussian, φ(r) = exp(−r²/2). Its spectral measure is the standard normal distribution, so it
//! is analytic, and it is totally positive (Karlin, *Total Positivity*, 1968).

use pulp::Simd;

use crate::kernel::radial::Profile;
use crate::kernel::roundoff::ROUNDOFF;
use crate::number::simd::{self, EXP_ERROR, LaneFunction};
use crate::number::{Ball, Ball64};

/// The Gaussian profile.
pub struct Gaussian {
    /// The precision of its bounds.
    pub bits: u32,
}

impl LaneFunction for Gaussian {
    #[inline(always)]
    fn apply<S: Simd>(&self, simd: S, square: S::f64s) -> S::f64s {
        simd::exp(simd, simd.mul_f64s(square, simd.splat_f64s(-0.5)))
    }
}

impl Profile for Gaussian {
    const IS_PRODUCT: bool = true;

    fn value(&self, square: &Ball) -> Ball {
        (-square.times_power_of_two(-1)).exp()
    }

    fn fill(&self, squares: &mut [f64]) {
        simd::map(self, squares);
    }

    /// A relative error δ in t changes exp(−t) by at most δ t exp(−t(1 − δ)) < 0.37 δ.
    fn fill_error(&self, relative: f64) -> f64 {
        (Ball64::from(relative) * 0.37 + EXP_ERROR + ROUNDOFF / 8.0).upper()
    }

    fn fill_slopes(&self, squares: &mut [f64]) {
        self.fill(squares);
        squares.iter_mut().for_each(|value| *value = -*value);
    }

    /// The normal distribution's moment of order 2n is (2n − 1)!!.
    fn derivative(&self, order: u32) -> Ball {
        let moment = (1..order).fold(Ball::new(1, 64), |product, n| product * f64::from(2 * n + 1));
        moment.sqrt().with_bits(self.bits)
    }

    fn fall(&self, distance: &Ball) -> Ball {
        -(-distance.square() / 2.0).exp_m1()
    }

    /// The tail of χ², by Q(a + 1, t) = Q(a, t) + tᵃe⁻ᵗ/Γ(a + 1), from Q(0, t) = 0 or
    /// Q(½, t) = erfc √t.
    fn spectral_tail(&self, dimension: usize, square: &Ball) -> Option<Ball> {
        let t = square / 2.0;
        let start = if dimension % 2 == 1 { t.sqrt().erfc() } else { &t * 0.0 };
        let term = |twice: usize| {
            let a = Ball::new(twice, t.bits()) / 2.0;
            t.pow(&a) * (-&t).exp() / (a + 1.0).gamma()
        };
        Some((dimension % 2..dimension).step_by(2).fold(start, |sum, twice| sum + term(twice)))
    }

    fn is_totally_positive(&self) -> bool {
        true
    }
}
