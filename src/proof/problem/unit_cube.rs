//! Between the user's coordinates and those of the unit cube, in which all numerical work is done.

use std::sync::Arc;

use faer::{Mat, MatRef};
use rug::ops::Pow;
use rug::{Float, Integer, Rational};

use super::{Axis, Design, Domain, Numbers, Problem, Transform};
use crate::expr::Real;
use crate::kernel::{GUARD_BITS, Length, Points, Polynomials, UnitKernel};
use crate::number::{Ball, Matrix};

/// Dates are chosen to this many digits of their axis: whole days, if that spans decades.
const DATE_DIGITS: i32 = 4;

impl Problem {
    /// The kernel on the unit cube, for blocks of `bits` bits, unless its size is out of range. There is
    /// none unless the problem [is plain](Problem::is_plain), so that no rule or search overlooks that.
    #[doc(hidden)]
    pub fn unit_kernel(&self, bits: u32) -> Option<Arc<dyn UnitKernel>> {
        self.is_plain().then(|| self.general_kernel(bits))?
    }

    /// The same for any problem. The caller must heed its trend and its categories.
    pub(crate) fn general_kernel(&self, bits: u32) -> Option<Arc<dyn UnitKernel>> {
        let domain = self.domain();
        self.kernel().with_categories(&Axis::ends(domain.axes()), &domain.levels(), bits)
    }

    /// The monomials of the trend, if there is one.
    pub(crate) fn polynomials(&self) -> Option<Polynomials> {
        self.trend().map(|trend| Polynomials::new(trend.degree(), &self.domain().intervals()))
    }

    /// Encloses a reading on the scale of f.
    pub(crate) fn on_scale(&self, reading: Ball) -> Ball {
        if self.transform() == Transform::Log { reading.ln() } else { reading }
    }

    /// Each column of readings on the scale of f and less the mean, as a row, with no promise.
    pub(crate) fn centred(&self, readings: &Numbers, bits: u32) -> Matrix {
        if self.transform() == Transform::None {
            return readings.centred(self.mean(), bits);
        }
        let mean = self.mean().enclose(bits + GUARD_BITS).middle();
        Matrix::from_fn(readings.columns(), readings.rows(), bits, |i, j| {
            Float::with_val(bits + GUARD_BITS, readings.get(j, i)).ln() - &mean
        })
    }

    /// Encloses each side of the domain over its length.
    pub(crate) fn scaled_sides(&self, length: &Length, bits: u32) -> Vec<Ball> {
        length.scales(&self.domain().sides(), bits)
    }

    /// Encloses the factor from an error for the unit ball of `kernel` to one for this problem, in the
    /// sup norm or as a root mean square. There is none without a known radius.
    pub(crate) fn error_scale(&self, kernel: &dyn UnitKernel) -> Option<Ball> {
        Some(self.radius()?.enclose(64) * kernel.amplitude().with_bits(64).sqrt())
    }
}

impl Domain {
    /// Moves points of the unit cube to the nearest category on each axis that has some. That is exact.
    pub(crate) fn snapped(&self, mut points: Mat<f64>) -> Mat<f64> {
        for (column, axis) in points.col_iter_mut().zip(self.axes()) {
            if let Some(all) = axis.categories() {
                let (steps, last) = (axis.upper().to_f64(), (all.len() - 1) as f64);
                column.iter_mut().for_each(|x| *x = (*x * steps).round().clamp(0.0, last) / steps);
            }
        }
        points
    }

    /// Whether each row is proved to be a point of the domain, on its unit cube and but for categories.
    pub(crate) fn holds(&self, points: MatRef<f64>) -> bool {
        let holds = |point: Vec<f64>| {
            point.iter().all(|x| (0.0..=1.0).contains(x))
                && self.region().is_none_or(|region| region.holds(&point))
        };
        points.ncols() == self.dimension()
            && points.row_iter().all(|row| holds(row.iter().copied().collect()))
    }

    /// The same for one point.
    pub(crate) fn holds_point(&self, point: &[f64]) -> bool {
        self.holds(MatRef::from_row_major_slice(point, 1, point.len()))
    }

    /// Moves the points of the unit cube that break a constraint to about the nearest that do not, with no promise.
    pub(crate) fn pulled(&self, points: Mat<f64>) -> Mat<f64> {
        match self.region() {
            Some(region) => region.pulled(points),
            None => points,
        }
    }

    /// Turns points that spread over the unit cube into ones that spread over the domain, with no promise.
    pub(crate) fn spread(&self, points: Mat<f64>) -> Mat<f64> {
        match self.region() {
            Some(region) => region.pulled(region.in_hull(points.as_ref())),
            None => points,
        }
    }

    /// Encloses the images of some points, with `bits` bits.
    pub(super) fn to_unit_cube<'a>(
        &self,
        points: impl Iterator<Item = &'a [Rational]>,
        bits: u32,
    ) -> Points {
        let sides: Vec<Ball> = self.axes().iter().map(|axis| axis.side().enclose(bits)).collect();
        let convert = |point: &[Rational]| {
            let axes = point.iter().zip(self.axes()).zip(&sides);
            axes.map(|((x, axis), side)| (Real::from(x) - axis.lower()).enclose(bits) / side)
                .collect()
        };
        Points::enclosed(self.dimension(), points.map(convert).collect())
    }
}

impl Design {
    /// The points in the unit cube of `domain`, for blocks of `bits` bits.
    #[doc(hidden)]
    pub fn in_unit_cube(&self, domain: &Domain, bits: u32) -> Points {
        domain.to_unit_cube(self.points(), bits + GUARD_BITS)
    }

    /// Decimals in `domain` near the given points of its unit cube: within about 10^−`digits` of a side. A point
    /// that breaks a constraint is moved inside, and gets more digits if it must.
    pub(crate) fn near(domain: &Domain, points: MatRef<f64>, digits: i32) -> Option<Design> {
        let rulers = |digits: i32| -> Option<Vec<Ruler>> {
            let ruler = |(index, axis): (usize, &Axis)| {
                let digits = if axis.is_dates() { digits.min(DATE_DIGITS) } else { digits };
                let [start, end] = domain.region().map_or([0.0, 1.0], |own| own.hull()[index]);
                Ruler::new(
                    axis,
                    &(axis.side().enclose(64) * (4.0 * (end - start)).min(1.0)),
                    digits,
                )
            };
            domain.axes().iter().enumerate().map(ruler).collect()
        };
        let rounded = |point: &[f64], rulers: &[Ruler]| -> Vec<Rational> {
            rulers.iter().zip(point).map(|(ruler, &x)| ruler.mark(&Ball::new(x, 64))).collect()
        };
        let usual = rulers(digits)?;
        let decimals = |mut point: Vec<f64>| {
            let nearest = rounded(&point, &usual);
            let Some(region) = domain.region().filter(|own| own.broken_by(&nearest).is_some())
            else {
                return Some(nearest);
            };
            point.iter_mut().for_each(|x| *x = x.clamp(0.0, 1.0));
            (digits..digits.max(12) + 3).step_by(3).find_map(|digits| {
                let (mut inside, rulers) = (point.clone(), rulers(digits)?);
                let steps = rulers.iter().enumerate().filter(|(axis, _)| region.depends_on(*axis));
                let margin = steps.map(|(_, own)| 2.0 / own.steps.to_f64()).fold(1e-13, f64::max);
                region.pull(&mut inside, margin);
                Some(rounded(&inside, &rulers)).filter(|near| region.broken_by(near).is_none())
            })
        };
        let points = domain.snapped(points.to_owned());
        let rows = points.row_iter().map(|row| decimals(row.iter().copied().collect()));
        Design::new(domain, rows.collect::<Option<Vec<_>>>()?.into_iter().flatten().collect()).ok()
    }
}

/// The multiples of a power of ten that lie on an axis.
pub(crate) struct Ruler {
    step: Rational,
    first: Integer,
    steps: Integer,
}

impl Ruler {
    /// Its step is the largest that is at most about 10^−`digits` times `length`.
    pub fn new(axis: &Axis, length: &Ball, digits: i32) -> Option<Ruler> {
        let exponent = (length.ln().to_f64() / std::f64::consts::LN_10 + 1e-6).floor();
        let step = Rational::from(10).pow(exponent as i32 - digits);
        let per_step = Real::from(step.clone().recip());
        let first = (axis.lower() * &per_step).ceil()?;
        Some(Ruler { steps: (axis.upper() * &per_step).floor()? - &first, step, first })
    }

    /// The mark that is within two steps of this fraction of the axis.
    pub fn mark(&self, fraction: &Ball) -> Rational {
        let steps = (fraction.middle() * &self.steps).to_integer().unwrap_or_default();
        self.step.clone() * (steps.clamp(&Integer::ZERO, &self.steps) + &self.first)
    }
}
