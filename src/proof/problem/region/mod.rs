//! The part of a box that satisfies some constraints.
//!
//! Every region holds a small box, so it has a volume. Its constraints are defined on the whole box.

mod census;
mod constraint;
mod nearest;
mod shape;

use std::hash::{Hash, Hasher};
use std::sync::{Arc, OnceLock};

use faer::{Mat, MatRef};
use rug::Rational;

use super::ProblemError;
use super::axis::Axis;
use super::error::MAX_CONSTRAINTS;
use crate::expr::{Expr, Real};
use crate::number::{BINARY64, Ball, Ball64, Enclosure};
use census::{Census, InnerBox, entries};
pub use constraint::Constraint;
pub(crate) use shape::{MARGIN, Position};
use shape::{Shape, around};

/// The seeds from which a box is grown.
const GROWN: usize = 8;
/// The points from which the region's share of its hull is estimated.
const TRIALS: usize = 2048;

/// A part of a box. It is cheap to clone.
#[derive(Clone, Debug)]
pub(crate) struct Region(Arc<Parts>);

#[derive(Debug)]
struct Parts {
    frame: Frame,
    constraints: Vec<Constraint>,
    shape: Shape,
    /// Encloses the lower end and the length of each side of the box.
    rulers: Vec<[Ball64; 2]>,
    /// A point that lies inside by the margin.
    seed: Vec<f64>,
    census: OnceLock<Census>,
    inner: OnceLock<InnerBox>,
    fill: OnceLock<f64>,
}

/// A box, with the variable of each axis.
#[derive(Clone, Debug)]
pub(super) struct Frame {
    pub axes: Arc<[Axis]>,
    pub names: Vec<String>,
}

impl Frame {
    fn bind(&self, value: impl Fn(usize) -> Expr) -> Vec<(&str, Expr)> {
        self.names.iter().enumerate().map(|(axis, name)| (&**name, value(axis))).collect()
    }

    /// Each coordinate in terms of a variable of the same name that ranges over [0, 1].
    fn on_unit_cube(&self) -> Vec<(&str, Expr)> {
        self.bind(|index| {
            let (axis, unit) = (&self.axes[index], Expr::variable(&self.names[index]));
            unit * axis.side() + axis.lower()
        })
    }

    /// Checks that a formula has only axes of numbers as its variables, and has a value on the whole box.
    pub fn check(&self, formula: &Expr) -> Result<(), ProblemError> {
        for name in formula.variables() {
            let axis = self.names.iter().position(|own| own == name).map(|index| &self.axes[index]);
            if axis.is_none_or(|axis| axis.is_dates() || axis.categories().is_some()) {
                return Err(ProblemError::ConstraintVariable(name.to_owned()));
            }
        }
        let values = self.on_unit_cube();
        let is_doubtful = |part: &Expr| !part.substitute(&values).is_defined_on_unit_cube();
        let mut parts = formula.all_restrictions();
        parts.extend(formula.is_undefined().then(|| formula.clone()));
        parts.into_iter().find(is_doubtful).map_or(Ok(()), |part| Err(ProblemError::Gap(part)))
    }
}

impl PartialEq for Region {
    /// Only regions of one box are compared.
    fn eq(&self, other: &Region) -> bool {
        self.constraints() == other.constraints()
    }
}

impl Eq for Region {}

impl Hash for Region {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.constraints().hash(state);
    }
}

impl Region {
    /// The part of a box, or of a region of it, that satisfies one more constraint. One that plainly holds on the
    /// whole box changes nothing.
    pub(super) fn cut(
        frame: Frame,
        earlier: Option<&Region>,
        constraint: Constraint,
    ) -> Result<Option<Region>, ProblemError> {
        constraint.sides().iter().try_for_each(|side| frame.check(side))?;
        let (values, whole) = (frame.on_unit_cube(), vec![[0.0, 1.0]; frame.axes.len()]);
        if Region::holds_everywhere(&constraint, &frame) {
            return Ok(earlier.cloned());
        }
        let constraints = [earlier.map_or(&[][..], Region::constraints), &[constraint]].concat();
        if constraints.len() > MAX_CONSTRAINTS {
            return Err(ProblemError::Constraints);
        }
        let excesses: Vec<Expr> = constraints.iter().map(|own| own.excess(&values)).collect();
        let (shape, census) = (Shape::new(&excesses, &frame.names), OnceLock::new());
        let counted = || census.get_or_init(|| Census::new(&shape));
        let seed = entries(&shape, &whole).next().or_else(|| counted().seeds.first().cloned());
        let Some(seed) = seed else {
            let is_empty = counted().hull.is_none();
            return Err(if is_empty {
                ProblemError::EmptyRegion
            } else {
                ProblemError::FlatRegion
            });
        };
        let enclosed = |x: &Real| Ball64::from_ball(x.enclose(BINARY64));
        let rulers = frame.axes.iter().map(|axis| [enclosed(axis.lower()), enclosed(&axis.side())]);
        let (rulers, inner, fill) = (rulers.collect(), OnceLock::new(), OnceLock::new());
        let parts = Parts { frame, constraints, shape, rulers, seed, census, inner, fill };
        Ok(Some(Region(Arc::new(parts))))
    }

    /// Whether one enclosure proves the constraint on the whole box. It is exact where the ends are short.
    fn holds_everywhere(constraint: &Constraint, frame: &Frame) -> bool {
        let side = Ball::new(0, 128).hull(&Ball::new(1, 128));
        let cube: Vec<_> = frame.names.iter().map(|name| (&**name, side.clone())).collect();
        let highest = constraint.excess(&frame.on_unit_cube()).evaluate(&cube, 128).ends();
        highest.is_some_and(|(_, highest)| constraint.allows(highest.cmp0()))
    }

    pub fn constraints(&self) -> &[Constraint] {
        &self.0.constraints
    }

    /// What is proved of the part of the unit cube that has these sides.
    pub fn locate(&self, sides: &[Ball64]) -> Position {
        self.0.shape.locate(sides)
    }

    /// Whether a point of the unit cube is proved to lie inside.
    pub fn holds(&self, point: &[f64]) -> bool {
        self.0.shape.holds(point, 0.0)
    }

    /// What is proved of the points of the box that have these coordinates, in the user's units.
    pub fn locate_in_box(&self, coordinates: impl Iterator<Item = Ball64>) -> Position {
        let unit = |(x, [start, side]): (Ball64, &[Ball64; 2])| {
            ((x - *start) / *side).intersection(Ball64::between(0.0, 1.0))
        };
        self.locate(&coordinates.zip(&self.0.rulers).map(unit).collect::<Vec<_>>())
    }

    /// A constraint that a point of the box is not proved to satisfy, if there is one.
    pub fn broken_by(&self, point: &[Rational]) -> Option<&Constraint> {
        let enclosed = point.iter().map(|x| Ball64::from_ball(Ball::new(x, BINARY64)));
        if self.locate_in_box(enclosed) == Position::Inside {
            return None;
        }
        let values = self.0.frame.bind(|axis| Real::from(&point[axis]).into());
        self.constraints().iter().find(|constraint| !constraint.holds_at(&values))
    }

    fn census(&self) -> &Census {
        self.0.census.get_or_init(|| Census::new(&self.0.shape))
    }

    fn inner(&self) -> &InnerBox {
        self.0.inner.get_or_init(|| {
            let Parts { shape, seed, .. } = &*self.0;
            let count = if shape.axes.len() > 32 { 1 } else { GROWN };
            let others = self.census().seeds.iter().take(count);
            others.fold(InnerBox::grown(shape, seed), |best, seed| {
                let next = InnerBox::grown(shape, seed);
                if best.share.is_below(&next.share) { next } else { best }
            })
        })
    }

    /// The ends of a large box inside it, on the unit cube.
    pub(super) fn inner_ends(&self) -> &[[Rational; 2]] {
        &self.inner().ends
    }

    /// Encloses its share of the box's volume. The lower end is above 0.
    pub fn share(&self) -> Ball {
        self.census().share.to_ball().max(&self.inner().share.lower_end())
    }
}

/// What searches need. None of it is trusted.
impl Region {
    /// The ends of a small box around it, on the unit cube.
    pub fn hull(&self) -> &[[f64; 2]] {
        self.census().hull.as_deref().expect("a region is not empty")
    }

    /// Whether any constraint has this axis in it.
    pub fn depends_on(&self, axis: usize) -> bool {
        self.0.shape.axes.binary_search(&axis).is_ok()
    }

    /// Some points that lie inside, the deepest first.
    pub fn seeds(&self) -> &[Vec<f64>] {
        match &self.census().seeds[..] {
            [] => std::slice::from_ref(&self.0.seed),
            seeds => seeds,
        }
    }

    /// Maps the unit cube to the hull.
    pub fn in_hull(&self, points: MatRef<f64>) -> Mat<f64> {
        let hull = self.hull();
        Mat::from_fn(points.nrows(), points.ncols(), |i, axis| {
            let [start, end] = hull[axis];
            (start + points[(i, axis)] * (end - start)).clamp(start, end)
        })
    }

    /// About its share of the hull.
    pub fn fill(&self) -> f64 {
        *self.0.fill.get_or_init(|| {
            let dimension = self.0.shape.dimension;
            let rows: Vec<_> = (0..TRIALS).map(|index| nearest::spread(index, dimension)).collect();
            let trials = self.in_hull(Mat::from_fn(TRIALS, dimension, |i, j| rows[i][j]).as_ref());
            let is_hit = |row: &faer::RowRef<f64>| self.holds(&Vec::from_iter(row.iter().copied()));
            trials.row_iter().filter(is_hit).count().max(1) as f64 / TRIALS as f64
        })
    }

    /// About its share of the cube.
    pub fn rough_share(&self) -> f64 {
        self.hull().iter().fold(self.fill(), |all, [start, end]| all * (end - start)).max(1e-100)
    }

    /// Whether the cube within these distances of a point may meet it.
    pub fn is_near(&self, point: &[f64], distances: &[f64]) -> bool {
        let side = |(&x, &distance): (&f64, &f64)| around(&[x], distance)[0];
        self.locate(&point.iter().zip(distances).map(side).collect::<Vec<_>>()) != Position::Outside
    }

    /// Moves a point of the unit cube to about the nearest one that lies inside by a margin.
    pub fn pull(&self, point: &mut [f64], margin: f64) {
        if !self.0.shape.descend(point, margin) {
            self.0.shape.retreat(point, self.seeds(), margin);
        }
    }

    /// The same for each row, with the usual margin.
    pub fn pulled(&self, mut points: Mat<f64>) -> Mat<f64> {
        let mut point = vec![0.0; points.ncols()];
        for mut row in points.row_iter_mut() {
            point.iter_mut().zip(row.as_ref().iter()).for_each(|(own, x)| *own = x.clamp(0.0, 1.0));
            self.pull(&mut point, MARGIN);
            row.as_mut().iter_mut().zip(&point).for_each(|(x, own)| *x = *own);
        }
        points
    }
}
