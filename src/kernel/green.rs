//! Kernels of one axis whose eigenvalues and eigenfunctions are known.
//!
//! The exponential kernel, Brownian motion and the bridge are each `strength` times Green's function of
//! −u″ + `mass`² u on the unit interval, with u(0) = a u′(0) and u(1) = −b u′(1). So eigenfunction j, from
//! 0, is sin(ωx + arctan aω), where ω + arctan aω + arctan bω = (j + 1)π, and its eigenvalue is
//! `strength`/(`mass`² + ω²).

use super::Kernel;
use crate::expr::Real;
use crate::number::Ball;

/// Such a kernel. Its precision is that of its strength.
pub struct Green {
    strength: Ball,
    mass: Ball,
    left: Ball,
    /// b, or none for u′(1) = 0.
    right: Option<Ball>,
}

/// An eigenvalue, with the function sin(`frequency` · x + `phase`).
pub struct Wave {
    /// The eigenvalue.
    pub eigenvalue: Ball,
    frequency: Ball,
    phase: Ball,
}

impl Kernel {
    /// This kernel of one axis on the unit interval, over `amplitude`, if it is such a function.
    pub(crate) fn green(&self, start: &Real, end: &Real, amplitude: &Ball) -> Option<Green> {
        let bits = amplitude.bits() + 64;
        let side = (end - start).enclose(bits);
        let pinned = |right| Green {
            strength: &side / amplitude,
            mass: &side * 0.0,
            left: start.enclose(bits) / &side,
            right,
        };
        match self {
            Kernel::Matern { nu, length } if (nu + nu - Real::from(1)).is_zero() => {
                let mass = &side / length.along(0).enclose(bits);
                let strength = &mass * 2.0 / amplitude;
                Some(Green { strength, left: mass.recip(), right: Some(mass.recip()), mass })
            }
            Kernel::Brownian | Kernel::Anchored { s: 1 } => Some(pinned(None)),
            Kernel::Bridge => Some(pinned(Some((Real::from(1) - end).enclose(bits) / &side))),
            _ => None,
        }
    }
}

impl Green {
    /// Bounds the slope of K(·, t). It is convex on each side of its peak at t, where the slope drops by
    /// the strength.
    pub fn steepness(&self) -> Ball {
        self.strength.with_bits(64)
    }

    /// Encloses the eigenvalue and the eigenfunction with this index.
    pub fn wave(&self, index: u128) -> Wave {
        let bits = self.strength.bits();
        let start = Ball::pi(bits) * Ball::new(index, bits);
        let target = &start + Ball::pi(bits) * if self.right.is_some() { 1.0 } else { 0.5 };
        let ends = || std::iter::once(&self.left).chain(&self.right);
        let excess = |w: &Ball| ends().fold(w - &target, |sum, end| sum + (end * w).atan());
        // The left side is concave with slope at least 1. So Newton's method rises to the root, and the
        // root is no further away than the excess.
        let mut frequency = start.lower_end();
        let mut error = excess(&frequency);
        for _ in 0..400 {
            if !frequency.times_power_of_two(-56).is_below(&error.abs().upper_end()) {
                break;
            }
            let slope = |sum: Ball, end: &Ball| sum + end / ((end * &frequency).square() + 1.0);
            frequency = (&frequency - &error / ends().fold(Ball::new(1, bits), slope)).lower_end();
            error = excess(&frequency);
        }
        let frequency = frequency.widen(&error.abs()).positive_part();
        Wave {
            eigenvalue: &self.strength / (self.mass.square() + frequency.square()),
            phase: (&self.left * &frequency).atan(),
            frequency,
        }
    }
}

impl Wave {
    /// x ↦ ∫ K(x, y) φ(y) dy with `bits` bits, where φ is the eigenfunction of norm 1.
    pub fn image(&self, bits: u32) -> impl Fn(&Ball) -> Ball + Sync + use<> {
        let ends = ((&self.frequency + &self.phase) * 2.0).sin() - (&self.phase * 2.0).sin();
        let height = &self.eigenvalue / (0.5 - ends / (&self.frequency * 4.0)).sqrt();
        let [height, frequency, phase] =
            [&height, &self.frequency, &self.phase].map(|ball| ball.with_bits(bits));
        move |x| (x * &frequency + &phase).with_bits(bits).sin() * &height
    }
}
