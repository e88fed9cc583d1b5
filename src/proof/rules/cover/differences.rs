//! How far a small function is from its chord, for any smoothness, fractional or not (Marchaud).
//!
//! **Statement.** Let ‖f‖ ≤ 1 and |f| ≤ M, and let ωₙ(v) be the largest difference of f of order n and
//! step v along an axis of the cube. It is at most 2ⁿM, and at most that difference's norm. If
//! 3nv ≤ 1, then ωₙ(v) ≤ 2⁻ⁿωₙ(2v) + (n/2) ωₙ₊₁(v). The distance E(w) of f from its chords of length w
//! is at most ω₂(w/2)/2 + E(w/2).
//!
//! **Proof.** With T the shift by v, the difference of step 2v is (1 + T)ⁿ times that of step v, and
//! 1 − ((1 + T)/2)ⁿ is 1 − T times a polynomial whose coefficients are positive and sum to n/2. There is
//! room for the longer difference on one side. The chord of w is within half a second difference of
//! those of its halves.

use rug::Integer;

use crate::kernel::UnitKernel;
use crate::number::{Ball, Ball64};

/// Kernels with more derivatives than this gain nothing here.
const HIGHEST_ORDER: u32 = 12;
/// The most halvings that are followed.
const MOST_LEVELS: usize = 900;

/// The distance from the chord is at most `absolute` + `relative` · M. Neither is NaN.
#[derive(Clone, Copy)]
pub struct Loss {
    /// The part that does not depend on M.
    pub absolute: f64,
    /// The factor of M.
    pub relative: f64,
}

/// E(2⁻ˡ) for each level l up to `depth`.
///
/// `norms(l)` bounds the norms of the differences of step 2⁻ˡ, from order 2. `direct(l, ω)` bounds
/// E(2⁻ˡ), and may use those differences' bounds ω.
pub fn chord_losses(
    depth: usize,
    norms: impl Fn(usize) -> Vec<f64>,
    direct: impl Fn(usize, &[Loss]) -> Loss,
) -> Vec<Loss> {
    let mut moduli: Vec<Vec<Loss>> = Vec::new();
    for level in 0..=depth {
        let (norms, step) = (norms(level), step(level));
        let mut row = vec![Loss::absolute(f64::INFINITY); norms.len() + 1];
        for (index, &norm) in norms.iter().enumerate().rev() {
            let (order, size) = ((index + 2) as f64, f64::from(4 << index));
            row[index] = Loss::absolute(norm).or(Loss { absolute: 0.0, relative: size });
            if 3.0 * order * step <= 1.0 {
                let longer = moduli[level - 1][index];
                row[index] =
                    row[index].or(Loss::sum([(1.0 / size, longer), (order / 2.0, row[index + 1])]));
            }
        }
        row.pop();
        moduli.push(row);
    }
    let mut losses: Vec<Loss> = (0..=depth).map(|level| direct(level, &moduli[level])).collect();
    for level in (0..depth).rev() {
        let halved = Loss::sum([(0.5, moduli[level + 1][0]), (1.0, losses[level + 1])]);
        losses[level] = losses[level].or(halved);
    }
    losses
}

/// 2⁻ˡ, exactly.
fn step(level: usize) -> f64 {
    f64::from_bits((1023 - level as u64) << 52)
}

/// The squared norm of the difference of this order, from the kernel at 0, 1, 2, ... steps.
pub fn squared_difference(order: u32, values: &[Ball]) -> Ball {
    let term = |lag: u32| {
        let ways = Integer::from(Integer::binomial_u(2 * order, order + lag));
        let value = &values[lag as usize];
        let factor = if lag == 0 { 1.0 } else { [2.0, -2.0][lag as usize % 2] };
        value * Ball::new(&ways, value.bits()) * factor
    };
    (1..=order).fold(term(0), |sum, lag| sum + term(lag)).positive_part()
}

/// [`chord_losses`] for a stationary kernel of finite smoothness, in units of 2^`unit`.
pub fn kernel_losses(kernel: &dyn UnitKernel, axis: usize, unit: i32) -> Vec<Loss> {
    let highest = (2..=HIGHEST_ORDER).find(|&order| !kernel.derivative(axis, order).is_known());
    let Some(highest) = highest.filter(|_| kernel.is_stationary()) else { return Vec::new() };
    let bits = kernel.amplitude().bits();
    let in_units = |ball: Ball| ball.times_power_of_two(-unit).upper_f64();
    let chord = |level| in_units(kernel.chord(axis, &Ball::new(step(level), bits)));
    let depth = (4..MOST_LEVELS).step_by(2).find(|&level| chord(level) < 1e-4).unwrap_or(0);
    let origin = vec![Ball::new(0, bits); kernel.dimension()];
    let norms = |level: usize| {
        let value = |lag: u32| {
            let (mut point, offset) = (origin.clone(), f64::from(lag) * step(level));
            point[axis] = Ball::new(offset, bits);
            if offset <= 1.0 { kernel.value(&origin, &point) } else { Ball::unknown(bits) }
        };
        let values: Vec<Ball> = (0..=highest).map(value).collect();
        (2..=highest).map(|order| in_units(squared_difference(order, &values).sqrt())).collect()
    };
    chord_losses(depth, norms, |level, _| Loss::absolute(chord(level)))
}

/// The levels that are followed under a trend.
const TREND_DEPTH: usize = 120;

/// [`chord_losses`] where the polynomials of this degree are free, for a spline or for the degree 2.
///
/// Only differences above that degree have a norm. A spline starts from a window of length δ = √w, in which f
/// is within ρ = (1 + 2ᵖ)(δ · scale)^(β/2) of its interpolant of degree p at even steps, and
/// [Markov's inequality](super::windows) bounds that. For another kernel f is a function of the unit ball plus
/// a quadratic, whose second difference over the whole axis is at most 4M plus twice the kernel's chord.
pub fn trend_losses(kernel: &dyn UnitKernel, axis: usize, unit: i32, degree: u32) -> Vec<Loss> {
    let bits = kernel.amplitude().bits();
    let in_units = |ball: Ball| ball.times_power_of_two(-unit).upper_f64();
    let is_even = kernel.spline().is_some() || kernel.is_stationary();
    let (origin, highest) = (vec![Ball::new(0, bits); kernel.dimension()], (degree + 2).max(2));
    let norms = |level: usize| {
        let value = |lag: u32| {
            let (mut point, offset) = (origin.clone(), f64::from(lag) * step(level));
            point[axis] = Ball::new(offset, bits);
            if is_even && offset <= 1.0 {
                kernel.value(&origin, &point)
            } else {
                Ball::unknown(bits)
            }
        };
        let values: Vec<Ball> = (0..=highest).map(value).collect();
        let norm = |order| match order > degree {
            true => in_units(squared_difference(order, &values).sqrt()),
            false => f64::INFINITY,
        };
        (2..=highest).map(norm).collect()
    };
    let direct = |level: usize, _: &[Loss]| {
        let width = Ball::new(step(level), bits);
        let Some((power, scales)) = kernel.spline() else {
            let quadratic = kernel.chord(axis, &Ball::new(1, bits)) * width.square();
            let absolute = in_units(kernel.chord(axis, &width) + quadratic);
            return Loss { absolute, relative: (width.square() * 2.0).upper_f64() };
        };
        let rest =
            (width.sqrt() * &scales[axis]).sqrt().powi(power.into()) * f64::from(1 + (1 << degree));
        let relative = width * f64::from(degree.pow(4) - degree.pow(2)) / 6.0;
        Loss { absolute: in_units(rest * (&relative + 2.0)), relative: relative.upper_f64() }
    };
    chord_losses(if kernel.spline().is_some() { TREND_DEPTH } else { 32 }, norms, direct)
}

impl Loss {
    /// The loss that does not depend on M.
    pub fn absolute(absolute: f64) -> Loss {
        Loss { absolute, relative: 0.0 }
    }

    /// About its size for M = 1.
    pub fn size(self) -> f64 {
        self.absolute + self.relative
    }

    /// The better of two for M = 1.
    pub fn or(self, other: Loss) -> Loss {
        if other.size() < self.size() { other } else { self }
    }

    /// Bounds a combination with positive factors.
    pub fn sum(terms: [(f64, Loss); 2]) -> Loss {
        let total = |part: fn(&Loss) -> f64| {
            terms.iter().map(|(factor, loss)| Ball64::from(*factor) * part(loss)).sum::<Ball64>()
        };
        Loss { absolute: total(|l| l.absolute).upper(), relative: total(|l| l.relative).upper() }
    }
}
