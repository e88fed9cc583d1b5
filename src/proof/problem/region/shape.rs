//! A region on the unit cube, and where a box lies against it.
//!
//! **Statement.** Let each constraint say that some g is at most 0, or below 0, where g is defined on the whole
//! cube. A box lies inside if every enclosure of a g on it is below 0. It misses the region if one is above 0.

use crate::expr::{Compiled, Expr};
use crate::number::Ball64;

/// How far inside a point is put, so that rounding cannot take it out.
pub const MARGIN: f64 = 1e-9;

/// What is proved of a box.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    /// All of it lies in the region.
    Inside,
    /// None of it does.
    Outside,
    /// Neither is proved.
    Across,
}

/// One g.
#[derive(Debug)]
pub struct Excess {
    pub formula: Compiled,
    /// The axes on which it depends.
    pub axes: Vec<usize>,
}

/// The constraints, in the coordinates of the unit cube.
#[derive(Debug)]
pub struct Shape {
    pub excesses: Vec<Excess>,
    pub dimension: usize,
    /// The axes on which any depends.
    pub axes: Vec<usize>,
    /// About the work of placing one box.
    pub cost: usize,
}

/// The part of the cube within about `margin` of a point, on each axis. It holds the point.
pub fn around(point: &[f64], margin: f64) -> Vec<Ball64> {
    point.iter().map(|x| Ball64::between((x - margin).max(0.0), (x + margin).min(1.0))).collect()
}

impl Shape {
    /// Each formula is a g. The variables have these names, and range over [0, 1].
    pub fn new(formulas: &[Expr], names: &[String]) -> Shape {
        let excess = |formula: &Expr| {
            let used = formula.variables();
            let axes = (0..names.len()).filter(|&axis| used.contains(&*names[axis])).collect();
            Excess { formula: Compiled::new(formula, names), axes }
        };
        let excesses: Vec<Excess> = formulas.iter().map(excess).collect();
        let is_used = |axis: &usize| excesses.iter().any(|excess| excess.axes.contains(axis));
        let axes = (0..names.len()).filter(is_used).collect();
        let cost = names.len() + formulas.iter().map(Expr::size).sum::<usize>();
        Shape { excesses, dimension: names.len(), axes, cost }
    }

    /// What is proved of the part of the cube that has these sides.
    pub fn locate(&self, sides: &[Ball64]) -> Position {
        let mut position = Position::Inside;
        for excess in &self.excesses {
            let values = excess.formula.enclose(sides);
            if values.lower() > 0.0 {
                return Position::Outside;
            } else if values.upper() >= 0.0 {
                position = Position::Across;
            }
        }
        position
    }

    /// Whether a point lies inside with this margin.
    pub fn holds(&self, point: &[f64], margin: f64) -> bool {
        self.locate(&around(point, margin)) == Position::Inside
    }
}
