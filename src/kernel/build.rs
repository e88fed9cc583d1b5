//! From a kernel's description to its numerical form on the unit cube.

use std::sync::Arc;

use rug::Rational;

use super::gaussian::Gaussian;
use super::matern::{LARGEST_DEGREE, Matern};
use super::pinned::Pinned;
use super::radial::Radial;
use super::tensor::Tensor;
use super::{GUARD_BITS, Kernel, Length, UnitKernel};
use crate::expr::Real;
use crate::number::{BINARY64, Ball};

/// The ends of one axis of a box.
type Side<'a> = (&'a Real, &'a Real);

impl Kernel {
    /// This kernel on a box that it suits, for blocks of `bits` bits. There is none for a family that
    /// has no numerical form.
    pub fn on_unit_cube(&self, sides: &[Side], bits: u32) -> Option<Arc<dyn UnitKernel>> {
        self.build(Ball::new(1, bits.max(BINARY64) + GUARD_BITS), sides)
    }

    /// This kernel times `constant`, at its precision.
    fn build(&self, constant: Ball, sides: &[Side]) -> Option<Arc<dyn UnitKernel>> {
        let bits = constant.bits();
        let one = || Ball::new(1, bits);
        let side = |axis: usize| (sides[axis].1 - sides[axis].0).enclose(bits);
        let scale = |length: &Length, axis| side(axis) / length.along(axis).enclose(bits);
        let scales = |length| (0..sides.len()).map(|axis| scale(length, axis)).collect();
        let tensor = |constant, factor: &dyn Fn(usize) -> Option<Arc<dyn UnitKernel>>| {
            let factors = (0..sides.len()).map(factor).collect::<Option<_>>()?;
            Some(Arc::new(Tensor::new(constant, factors)) as _)
        };
        match self {
            Kernel::Gaussian { length } => {
                Some(Arc::new(Radial::new(constant, Gaussian { bits }, scales(length))))
            }
            Kernel::Matern { nu, length } => {
                let degree = nu.rational()? - Rational::from((1, 2));
                let degree = degree
                    .numer()
                    .to_u32()
                    .filter(|&p| degree.is_integer() && p <= LARGEST_DEGREE)?;
                Some(Arc::new(Radial::new(
                    constant,
                    Matern::half_integer(degree, bits),
                    scales(length),
                )))
            }
            Kernel::Ou { length } => tensor(constant / 2.0, &|axis| {
                Some(Arc::new(Radial::new(
                    one(),
                    Matern::half_integer(0, bits),
                    vec![scale(length, axis)],
                )))
            }),
            Kernel::Brownian => tensor(constant, &|axis| {
                Some(Arc::new(Pinned::motion(&side(axis), &sides[axis].1.enclose(bits))))
            }),
            Kernel::Bridge => tensor(constant, &|axis| {
                let (start, end) = sides[axis];
                let room = Real::from(1) - start;
                let is_mirrored = (&room - end).is_zero();
                Some(Arc::new(Pinned::bridge(
                    &side(axis),
                    &end.enclose(bits),
                    &room.enclose(bits),
                    is_mirrored,
                )))
            }),
            Kernel::Scaled(factor, kernel) => kernel.build(constant * factor.enclose(bits), sides),
            Kernel::Tensor(factors) => {
                tensor(constant, &|axis| factors[axis].build(one(), &sides[axis..=axis]))
            }
            _ => None,
        }
    }
}
