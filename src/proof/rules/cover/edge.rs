//! The part of a cell that lies in a region, for a cell that its boundary crosses.
//!
//! **Statement.** A multilinear function is highest on a box at a corner, and in the middle of an edge it is the
//! mean of the ends. So halving the cell, and leaving out the parts that miss the region, bounds it on the rest.
//!
//! The highest part is halved next, a fixed number of times. So the bound is continuous in the values.

use super::{Cell, MOST_AXES};
use crate::number::Ball64;
use crate::problem::{Position, Region};

/// The most axes for which a cell is cut up.
const MOST_CUT_AXES: usize = 4;
/// The halvings, times the corners of a cell.
const WORK: usize = 256;
/// The most halvings on the way to one part, which keeps its ends exact.
const MOST_DEPTH: usize = 16;

#[derive(Clone, Copy)]
struct Part {
    sides: [Ball64; MOST_CUT_AXES],
    /// Bounds the function at each corner.
    corners: [f64; 1 << MOST_CUT_AXES],
    highest: f64,
    depth: usize,
}

impl Part {
    /// The lower or the upper half along an axis, of a part with so many corners.
    fn half(mut self, axis: usize, is_upper: bool, corners: usize) -> Part {
        let (start, end) = (self.sides[axis].lower(), self.sides[axis].upper());
        let middle = (start + end) / 2.0;
        self.sides[axis] =
            if is_upper { Ball64::between(middle, end) } else { Ball64::between(start, middle) };
        for moved in (0..corners).filter(|corner| (corner >> axis & 1 == 1) != is_upper) {
            let sum = Ball64::from(self.corners[moved]) + self.corners[moved ^ 1 << axis];
            self.corners[moved] = (sum / 2.0).upper();
        }
        let highest = self.corners[..corners].iter().copied().fold(0.0, f64::max);
        Part { highest, depth: self.depth + 1, ..self }
    }
}

/// Bounds the multilinear function with these values at the corners of a cell, on its part of the region. The bound
/// is at least 0.
pub fn highest_within(region: &Region, cell: &Cell, values: &[f64]) -> f64 {
    let (dimension, highest) = (cell.dimension(), values.iter().copied().fold(0.0, f64::max));
    if dimension > MOST_CUT_AXES || !highest.is_finite() {
        return highest;
    }
    let all: [Ball64; MOST_AXES] = cell.enclosures();
    let sides = std::array::from_fn(|axis| all[axis]);
    let corners = std::array::from_fn(|corner| values.get(corner).copied().unwrap_or(0.0));
    let axes: Vec<usize> = (0..dimension).filter(|&axis| region.depends_on(axis)).collect();
    // In rising order.
    let mut parts = vec![Part { sides, corners, highest, depth: 0 }];
    for _ in 0..WORK / values.len() {
        let Some(part) = parts.pop_if(|part| part.depth < MOST_DEPTH) else { break };
        for is_upper in [false, true] {
            let mut half = part.half(axes[part.depth % axes.len()], is_upper, values.len());
            match region.locate(&half.sides[..dimension]) {
                Position::Outside => continue,
                Position::Inside => half.depth = MOST_DEPTH,
                Position::Across => {}
            }
            parts.insert(parts.partition_point(|other| other.highest < half.highest), half);
        }
    }
    parts.last().map_or(0.0, |part| part.highest)
}
