//! Where the functions are sampled and judged: a box, or a part of one.

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use super::axis::{Axis, spelled};
use super::region::{Constraint, Frame, Position, Region};
use super::{MAX_DIMENSION, ProblemError};
use crate::expr::{Expr, IntoReal, Real};
use crate::number::{BINARY64, Ball, Ball64, Enclosure};

/// A closed box, or the part of it that satisfies some [constraints](Domain::restricted).
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Domain {
    axes: Arc<[Axis]>,
    region: Option<Region>,
}

impl Domain {
    /// The box with these sides.
    pub fn new(axes: impl IntoIterator<Item = Axis>) -> Result<Self, ProblemError> {
        let axes: Arc<[Axis]> = axes.into_iter().take(MAX_DIMENSION + 1).collect();
        if !(1..=MAX_DIMENSION).contains(&axes.len()) {
            return Err(ProblemError::Dimension);
        }
        let domain = Self { axes, region: None };
        let mut seen = HashSet::new();
        match domain.names().into_iter().find(|name| !seen.insert(name.clone())) {
            Some(name) => Err(ProblemError::RepeatedAxis(name)),
            None => Ok(domain),
        }
    }

    /// The interval from `lower` to `upper`.
    pub fn interval(lower: impl IntoReal, upper: impl IntoReal) -> Result<Self, ProblemError> {
        Self::cube(lower, upper, 1)
    }

    /// `[lower, upper]^dimension`.
    pub fn cube(
        lower: impl IntoReal,
        upper: impl IntoReal,
        dimension: usize,
    ) -> Result<Self, ProblemError> {
        Self::new(std::iter::repeat_n(Axis::new(lower, upper)?, dimension))
    }

    /// `[0, 1]^dimension`.
    pub fn unit_cube(dimension: usize) -> Result<Self, ProblemError> {
        Self::cube(0, 1, dimension)
    }

    /// The part of it that satisfies a constraint. That part must have a volume, and both sides of the constraint
    /// must have a value on the whole box.
    ///
    /// ```
    /// use rbf_bounds::expr::Expr;
    /// use rbf_bounds::problem::{Constraint, Domain};
    ///
    /// let sum = Expr::variable("x1") + Expr::variable("x2");
    /// let triangle = Domain::unit_cube(2)?.restricted(Constraint::at_most(sum, 1))?;
    /// assert_eq!(triangle.to_string(), "[0, 1]^2 where x1 + x2 <= 1");
    /// # Ok::<(), rbf_bounds::problem::ProblemError>(())
    /// ```
    pub fn restricted(self, constraint: Constraint) -> Result<Self, ProblemError> {
        Ok(Self { region: Region::cut(self.frame(), self.region(), constraint)?, ..self })
    }

    fn frame(&self) -> Frame {
        Frame { axes: self.axes.clone(), names: self.variables() }
    }

    /// Checks that a formula may stand in a constraint.
    pub(crate) fn check_formula(&self, formula: &Expr) -> Result<(), ProblemError> {
        self.frame().check(formula)
    }

    /// The variable of each axis in a constraint. It is the axis's name, in quotes unless that is one plain word.
    pub fn variables(&self) -> Vec<String> {
        self.names().iter().map(|name| spelled(name)).collect()
    }

    /// What its points satisfy, beyond lying in the box.
    pub fn constraints(&self) -> &[Constraint] {
        self.region().map_or(&[], Region::constraints)
    }

    /// The part of the box that it is, unless it is all of it.
    pub(crate) fn region(&self) -> Option<&Region> {
        self.region.as_ref()
    }

    /// Whether it has no constraint. Most rules need that.
    pub fn is_box(&self) -> bool {
        self.region.is_none()
    }

    /// The box, without the constraints.
    pub fn outer_box(&self) -> Self {
        Self { axes: self.axes.clone(), region: None }
    }

    /// A large box that is proved to lie inside.
    pub(crate) fn inner_box(&self) -> Self {
        let Some(region) = self.region() else { return self.clone() };
        let axes = self.axes.iter().zip(region.inner_ends()).map(|(axis, ends)| axis.part(ends));
        Self { axes: axes.collect(), region: None }
    }

    /// Whether `other` is a box that is proved to lie inside, and has the same categories.
    pub(crate) fn holds_box(&self, other: &Domain) -> bool {
        let share = |(own, part): (&Axis, &Axis)| {
            let is_interval = own.categories().is_none() && part.categories().is_none();
            let is_within = is_interval && own.contains(part.lower()) && own.contains(part.upper());
            let along = |x: &Real| ((x - own.lower()) / own.side()).enclose(BINARY64);
            let shares = Ball64::from_ball(along(part.lower()).hull(&along(part.upper())));
            (own == part || is_within).then(|| shares.intersection(Ball64::between(0.0, 1.0)))
        };
        let sides: Option<Vec<Ball64>> = self.axes.iter().zip(other.axes()).map(share).collect();
        let is_inside = |sides: Vec<Ball64>| {
            self.region().is_none_or(|region| region.locate(&sides) == Position::Inside)
        };
        other.is_box() && other.dimension() == self.dimension() && sides.is_some_and(is_inside)
    }

    /// The sides of the box.
    pub fn axes(&self) -> &[Axis] {
        &self.axes
    }

    /// The length of each side.
    pub(crate) fn sides(&self) -> Vec<Real> {
        self.axes.iter().map(Axis::side).collect()
    }

    /// The number of sides.
    pub fn dimension(&self) -> usize {
        self.axes.len()
    }

    /// Whether the user named any axis.
    pub fn is_named(&self) -> bool {
        self.axes.iter().any(|axis| axis.name().is_some())
    }

    /// The axes' names, with `x1, x2, ...` for those that have none.
    pub fn names(&self) -> Vec<String> {
        let name = |(axis, number): (&Axis, usize)| {
            axis.name().map_or_else(|| format!("x{number}"), str::to_owned)
        };
        self.axes.iter().zip(1..).map(name).collect()
    }

    /// The number of categories of each axis, which is 0 for an interval.
    pub(crate) fn levels(&self) -> Vec<usize> {
        self.axes.iter().map(|axis| axis.categories().map_or(0, <[_]>::len)).collect()
    }

    /// Whether any axis has categories.
    pub fn has_categories(&self) -> bool {
        self.axes.iter().any(|axis| axis.categories().is_some())
    }

    /// The indices of the axes that are intervals.
    pub(crate) fn intervals(&self) -> Vec<usize> {
        (0..self.dimension()).filter(|&axis| self.axes[axis].categories().is_none()).collect()
    }

    /// Encloses its own volume, with a lower end above 0.
    pub(crate) fn measure(&self) -> Ball {
        let whole = self.volume().enclose(64);
        self.region().map_or(whole.clone(), |region| whole * region.share())
    }

    /// The volume of the box: the product of the sides, and of the numbers of categories.
    pub fn volume(&self) -> Real {
        let size = |axis: &Axis| axis.categories().map_or(axis.side(), |all| all.len().into());
        self.axes.iter().fold(1.into(), |volume, axis| volume * size(axis))
    }
}

impl fmt::Display for Domain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let runs: Vec<String> = self
            .axes
            .chunk_by(PartialEq::eq)
            .map(|run| match run.len() {
                1 => run[0].to_string(),
                power => format!("{}^{power}", run[0]),
            })
            .collect();
        f.write_str(&runs.join(if self.is_named() { ", " } else { " x " }))?;
        let words = std::iter::once("where").chain(std::iter::repeat("and"));
        words.zip(self.constraints()).try_for_each(|(word, own)| write!(f, " {word} {own}"))
    }
}
