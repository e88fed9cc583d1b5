//! From many of the user's points to the unit cube, in binary64 where that loses next to nothing.

use std::ops::Range;

use faer::Mat;

use super::{Axis, Domain, Numbers, Position};
use crate::kernel::{GUARD_BITS, Points};
use crate::number::{Arithmetic, BINARY64, Ball64, UnitMap};

/// The map from a domain to the unit cube, for blocks of one precision.
#[derive(Clone, Debug)]
pub struct Chart {
    domain: Domain,
    bits: u32,
    maps: Vec<UnitMap>,
    /// Bounds the error of a point of the cube that is mapped in binary64, where that is done.
    slack: Option<f64>,
}

impl Chart {
    /// The chart for blocks of `bits` bits.
    pub fn new(domain: &Domain, bits: u32) -> Chart {
        let map = |axis: &Axis| UnitMap::new(&axis.lower().enclose(64), &axis.upper().enclose(64));
        let maps: Vec<UnitMap> = domain.axes().iter().map(map).collect();
        let slack = maps.iter().map(|map| map.error).fold(0.0, f64::max);
        let slack = (bits <= BINARY64 && slack.is_finite()).then_some(slack);
        Chart { domain: domain.clone(), bits, maps, slack }
    }

    /// Whether it reads only the [rounded](Numbers::rounded) form of the points.
    pub fn rounds(&self) -> bool {
        self.slack.is_some() && !Arithmetic::is_mpfr()
    }

    /// What the constraints show of the points of the box that round to this one.
    fn locate<'a>(&self, point: impl Iterator<Item = &'a f64>) -> Position {
        let near = point.map(|x| Ball64::between(x.next_down(), x.next_up()));
        self.domain.region().map_or(Position::Inside, |region| region.locate_in_box(near))
    }

    /// Whether every point that rounds to this one is proved to lie in the domain.
    pub(crate) fn holds_well(&self, point: &[f64]) -> bool {
        point.iter().enumerate().all(|(axis, &x)| self.is_well_inside(axis, x))
            && self.locate(point.iter()) == Position::Inside
    }

    /// Whether every coordinate that rounds to `x` is proved to lie on this side of the box.
    fn is_well_inside(&self, axis: usize, x: f64) -> bool {
        let UnitMap { start, end, .. } = self.maps[axis];
        let margin = 1e-9 * (end - start);
        let is_interval = self.domain.axes()[axis].categories().is_none();
        is_interval && self.rounds() && start + margin < x && x < end - margin
    }

    /// Whether a point is proved to lie in the domain.
    pub fn contains(&self, points: &Numbers, row: usize) -> bool {
        let is_in_box = (0..self.maps.len()).all(|axis| {
            let x = points.rounded()[(row, axis)];
            self.is_well_inside(axis, x)
                || x.is_finite() && self.domain.axes()[axis].contains(&points.get(row, axis).into())
        });
        let satisfies = |region: &super::Region| match self.locate(points.rounded().row(row).iter())
        {
            Position::Across => region.broken_by(&points.row(row)).is_none(),
            position => position == Position::Inside,
        };
        is_in_box && self.domain.region().is_none_or(satisfies)
    }

    /// Whether a point lies in the domain once both are rounded to binary64.
    pub fn contains_rounded(&self, points: &Numbers, row: usize) -> bool {
        let point = points.rounded().row(row);
        let is_on = |((map, axis), x): ((&UnitMap, &Axis), &f64)| {
            (map.start..=map.end).contains(x)
                && axis.categories().is_none_or(|all| x.fract() == 0.0 && *x < all.len() as f64)
        };
        self.maps.iter().zip(self.domain.axes()).zip(point.iter()).all(is_on)
            && self.locate(point.iter()) != Position::Outside
    }

    /// Maps all the points.
    pub fn all(&self, points: &Numbers) -> Points {
        self.map(points, 0..points.rows())
    }

    /// Maps some rows. The result encloses those that lie in the domain, and is near the others.
    pub fn map(&self, points: &Numbers, rows: Range<usize>) -> Points {
        let dimension = self.maps.len();
        if let Some(slack) = self.slack.filter(|_| self.rounds()) {
            let coordinate = |i: usize, axis: usize| {
                let x = self.maps[axis].apply(points.rounded()[(rows.start + i, axis)]);
                if (-slack..=1.0 + slack).contains(&x) { x.clamp(0.0, 1.0) } else { x }
            };
            return Points::within(Mat::from_fn(rows.len(), dimension, coordinate), slack);
        }
        let exact: Vec<_> = rows.map(|row| points.row(row)).collect();
        self.domain.to_unit_cube(exact.iter().map(Vec::as_slice), self.bits + GUARD_BITS)
    }

    /// Bounds the [slack](Points::slack) of any points of the domain, in binary64.
    pub fn slack(&self) -> f64 {
        self.slack.unwrap_or(f64::EPSILON)
    }
}
