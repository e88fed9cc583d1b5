//! Matérn's profile of smoothness ν, φ(r) = 2¹⁻ᵛ sᵛ K_ν(s)/Γ(ν) with s = κr and κ = √(2ν).
//!
//! Its spectral density is proportional to (κ² + ‖ω‖²)^(−ν − d/2). For ν = p + ½ it is e⁻ˢ times a
//! polynomial of degree p, and totally positive on the line, being a convolution of p + 1
//! exponential kernels.

use pulp::Simd;

use super::radial::Profile;
use super::unit::least;
use crate::number::simd::{self, EXP_ERROR, EXP_LEAST_ARGUMENT, LaneFunction};
use crate::number::{Ball, ROUNDOFF};

/// The largest p for which the polynomial's coefficients stay within binary64's range.
pub const LARGEST_DEGREE: u32 = 100;

/// The Matérn profile of a half-integer ν.
#[derive(Clone)]
pub struct Matern {
    nu: Ball,
    kappa: Ball,
    /// Highest power first.
    polynomial: Vec<Ball>,
    values: Damped,
    slopes: Damped,
}

/// r² ↦ e⁻ˢ times a polynomial in s, highest power first.
#[derive(Clone)]
struct Damped {
    kappa: f64,
    polynomial: Vec<f64>,
}

impl Damped {
    #[inline(always)]
    fn at<S: Simd>(&self, simd: S, square: S::f64s) -> (S::f64s, S::f64s) {
        let s = simd.mul_f64s(simd.sqrt_f64s(square), simd.splat_f64s(self.kappa));
        let s = simd.min_f64s(s, simd.splat_f64s(-EXP_LEAST_ARGUMENT));
        let damping = simd::exp(simd, simd.neg_f64s(s));
        (s, simd.mul_f64s(simd::horner(simd, &self.polynomial, s), damping))
    }
}

impl LaneFunction for Damped {
    #[inline(always)]
    fn apply<S: Simd>(&self, simd: S, square: S::f64s) -> S::f64s {
        self.at(simd, square).1
    }
}

/// A [`Damped`] function over s, which is how the slope behaves at a cusp.
struct OverDistance<'a>(&'a Damped);

impl LaneFunction for OverDistance<'_> {
    #[inline(always)]
    fn apply<S: Simd>(&self, simd: S, square: S::f64s) -> S::f64s {
        let (s, value) = self.0.at(simd, square);
        simd.div_f64s(value, simd.add_f64s(s, simd.splat_f64s(1e-12)))
    }
}

/// The coefficients for ν = p + ½, highest first: c₀ = 1, cᵢ₊₁ = cᵢ · 2(p − i)/((2p − i)(i + 1)).
fn polynomial(degree: u32, bits: u32) -> Vec<Ball> {
    let mut coefficients = vec![Ball::new(1, bits)];
    for i in 0..degree {
        let next =
            &coefficients[0] * f64::from(2 * (degree - i)) / f64::from((2 * degree - i) * (i + 1));
        coefficients.insert(0, next);
    }
    coefficients
}

impl Matern {
    /// The profile with ν = `degree` + ½, for a degree of at most [`LARGEST_DEGREE`].
    pub fn half_integer(degree: u32, bits: u32) -> Matern {
        let nu = Ball::new(degree, bits) + 0.5;
        let kappa = (&nu * 2.0).sqrt();
        let damped = |degree, factor: f64| Damped {
            kappa: kappa.to_f64(),
            polynomial: polynomial(degree, bits).iter().map(|c| c.to_f64() * factor).collect(),
        };
        // φ′(r)/r is −κ²/(2ν − 2) times the profile of ν − 1, at the same s.
        let twice = f64::from(2 * degree + 1);
        let slopes = damped(degree.saturating_sub(1), -twice / (twice - 2.0).abs());
        Matern {
            values: damped(degree, 1.0),
            slopes,
            polynomial: polynomial(degree, bits),
            nu,
            kappa,
        }
    }

    fn at(&self, s: &Ball) -> Ball {
        let horner = |sum: Ball, coefficient| sum * s + coefficient;
        self.polynomial[1..].iter().fold(self.polynomial[0].clone(), horner) * (-s).exp()
    }

    fn is_exponential(&self) -> bool {
        self.polynomial.len() == 1
    }
}

impl Profile for Matern {
    fn value(&self, square: &Ball) -> Ball {
        self.at(&(square.sqrt() * &self.kappa))
    }

    fn fill(&self, squares: &mut [f64]) {
        simd::map(&self.values, squares);
    }

    /// φ is a mixture of Gaussians, so as for them a relative error δ in r² costs at most 0.37 δ. The
    /// root, κ and their product add 6.1 roundoffs to δ. The polynomial's terms are positive, so it is
    /// off by p + 1.1 roundoffs, and the last product by one. Large s are cut off, at a cost of φ there.
    fn fill_error(&self, relative: f64) -> f64 {
        let roundoff = Ball::new(ROUNDOFF, self.nu.bits());
        let argument = (&roundoff * 6.1 + relative) * 0.37;
        let cut_off = self.at(&Ball::new(-EXP_LEAST_ARGUMENT, self.nu.bits()));
        (argument + roundoff * (&self.nu + 2.0) + EXP_ERROR + cut_off).upper_f64()
    }

    fn fill_slopes(&self, squares: &mut [f64]) {
        if self.is_exponential() {
            simd::map(&OverDistance(&self.slopes), squares);
        } else {
            simd::map(&self.slopes, squares);
        }
    }

    /// The spectral moment of order 2n on an axis is Π κ²(2i − 1)/(2ν − 2i) over i ≤ n, for n < ν.
    fn derivative(&self, order: u32) -> Ball {
        if !(&self.nu - f64::from(order)).is_positive() {
            return Ball::unknown(self.nu.bits());
        }
        let factor = |i: u32| &self.nu * f64::from(2 * i - 1) / (&self.nu - f64::from(i));
        (1..=order).fold(Ball::new(1, self.nu.bits()), |moment, i| moment * factor(i)).sqrt()
    }

    fn fall(&self, distance: &Ball) -> Ball {
        least([distance * &self.kappa, 1.0 - self.at(&(distance * &self.kappa).upper_end())])
    }

    /// A wave of frequency ω is within min(ω²h²/8, 2) of its chord. On an axis the spectral density is
    /// at most c κ^(2μ) |ω|^(−2μ − 1) for any μ ≤ ν, with c = Γ(ν + ½)/(√π Γ(ν)). For μ < 2 the integral
    /// of the square is 4c (κh/4)^(2μ) (1/(2 − μ) + 1/μ).
    fn chord(&self, width: &Ball) -> Ball {
        let nu = self.nu.with_bits(64);
        let mu = nu.min(&Ball::new(1.875, 64));
        let constant = ((&nu + 0.5).ln_gamma() - nu.ln_gamma()).exp() / Ball::pi(64).sqrt();
        let power = (width * &self.kappa / 4.0).with_bits(64).pow(&(&mu * 2.0));
        (constant * power * ((2.0 - &mu).recip() + mu.recip()) * 4.0).sqrt()
    }

    /// e⁻ʳ has slope at most 1. Its second derivative along an axis lies between −e⁻ʳ/r and e⁻ʳ, and
    /// is e⁻ʳ on a line through the centre.
    fn bend(&self, width: &Ball, distance: Option<&Ball>) -> Ball {
        if !self.is_exponential() {
            return Ball::unknown(width.bits());
        }
        let one = Ball::new(1, width.bits());
        let curvature = distance.map_or(one.clone(), |r| r.recip().max(&one) * (-r).exp());
        least([width / 2.0, curvature * width.square() / 8.0])
    }

    /// The mass is the regularised incomplete beta function at x = κ²/(κ² + R²), of ν and d/2.
    fn spectral_tail(&self, dimension: usize, square: &Ball) -> Option<Ball> {
        let half = Ball::new(dimension, self.nu.bits()) / 2.0;
        let ratio = square / self.kappa.square();
        let (x, rest) = ((&ratio + 1.0).recip(), &ratio / (&ratio + 1.0));
        let turning_point = (&self.nu + 1.0) / (&self.nu + &half + 2.0);
        Some(if x.is_below(&turning_point) {
            incomplete_beta(&x, &rest, &self.nu, &half)
        } else {
            1.0 - incomplete_beta(&rest, &x, &half, &self.nu)
        })
    }

    fn is_totally_positive(&self) -> bool {
        true
    }
}

/// Encloses I_x(a, b) = xᵃ(1 − x)ᵇ/(a B(a, b)) · Σ xⁿ (a + b)ₙ/(a + 1)ₙ, given x and 1 − x. The ratio
/// of successive terms moves steadily toward x, so a geometric series bounds the rest.
fn incomplete_beta(x: &Ball, rest: &Ball, a: &Ball, b: &Ball) -> Ball {
    let beta = (a.ln_gamma() + b.ln_gamma() - (a + b).ln_gamma()).exp();
    let mut term = x.pow(a) * rest.pow(b) / (a * beta);
    let mut sum = &term * 0.0;
    let ratio = |n: f64| x * (a + b + n) / (a + 1.0 + n);
    let mut n = 0.0;
    while n < 1e4 && term.is_positive() && !term.is_below(&sum.times_power_of_two(-60)) {
        sum = sum + &term;
        term = term * ratio(n);
        n += 1.0;
    }
    let room = 1.0 - ratio(n).max(x);
    if room.is_positive() {
        sum.hull(&(&sum + term / room))
    } else {
        sum.hull(&Ball::new(1, x.bits()))
    }
}
