//! A region's volume, a box inside it and one around it, from halving the cube.
//!
//! **Statement.** The volume is at least that of the cells that are proved to lie inside, and that of any box that
//! is. It is at most that of the cells that are not proved to miss the region.
//!
//! Only binary64's basic operations choose the cells and the box, so they are the same on every processor.

use std::collections::VecDeque;

use rug::Rational;

use super::nearest::spread;
use super::shape::{MARGIN, Position, Shape, around};
use crate::number::{Ball, Ball64, Enclosure};

/// The most cells, times the cost of each.
const WORK: usize = 1 << 20;
/// The most halvings of a side, after which its ends are still exact.
const MOST_LEVELS: usize = 48;
/// The most cells whose middles are kept.
const MOST_SEEDS: usize = 128;
/// The points from which a way into the region is looked for.
const STARTS: usize = 32;

/// What halving the cube shows.
#[derive(Debug)]
pub struct Census {
    /// Encloses the region's share of the cube.
    pub share: Ball64,
    /// The ends of a box that holds the region, unless that is proved to be empty.
    pub hull: Option<Vec<[f64; 2]>>,
    /// Points that lie inside by the margin. Those of the largest cells come first.
    pub seeds: Vec<Vec<f64>>,
}

/// Some points that lie inside by the margin, from starts in a box.
pub fn entries<'a>(shape: &'a Shape, ends: &'a [[f64; 2]]) -> impl Iterator<Item = Vec<f64>> + 'a {
    (0..STARTS.min(4 + WORK / shape.cost / shape.axes.len().max(1))).filter_map(move |index| {
        let shares = spread(index, shape.dimension).into_iter().zip(ends);
        let mut point: Vec<f64> =
            shares.map(|(t, [start, end])| start + t * (end - start)).collect();
        shape.descend(&mut point, MARGIN).then_some(point)
    })
}

impl Census {
    pub fn new(shape: &Shape) -> Census {
        let whole = vec![Ball64::between(0.0, 1.0); shape.dimension];
        let mut pending = VecDeque::from([(whole, 0, Ball64::from(1.0))]);
        let (mut inner, mut outer) = (Ball64::from(0.0), Ball64::from(0.0));
        let (mut hull, mut seeds) = (None::<Vec<[f64; 2]>>, Vec::new());
        let mut halvings = 0..WORK / shape.cost.max(16) / 2;
        while let Some((sides, depth, volume)) = pending.pop_front() {
            match shape.locate(&sides) {
                Position::Outside => continue,
                Position::Across
                    if depth < MOST_LEVELS * shape.axes.len() && halvings.next().is_some() =>
                {
                    let axis = shape.axes[depth % shape.axes.len()];
                    let (start, end) = (sides[axis].lower(), sides[axis].upper());
                    for ends in [[start, (start + end) / 2.0], [(start + end) / 2.0, end]] {
                        let mut half = sides.clone();
                        half[axis] = Ball64::between(ends[0], ends[1]);
                        pending.push_back((half, depth + 1, volume / 2.0));
                    }
                    continue;
                }
                Position::Across => {}
                Position::Inside => {
                    inner = inner + volume;
                    let middle = sides.iter().map(|side| (side.lower() + side.upper()) / 2.0);
                    seeds.extend((seeds.len() < MOST_SEEDS).then(|| middle.collect::<Vec<_>>()));
                }
            }
            outer = outer + volume;
            let hull = hull.get_or_insert_with(|| vec![[1.0, 0.0]; sides.len()]);
            for ([start, end], side) in hull.iter_mut().zip(sides) {
                (*start, *end) = (start.min(side.lower()), end.max(side.upper()));
            }
        }
        seeds.retain(|seed| shape.holds(seed, MARGIN));
        let entered: Vec<Vec<f64>> = hull.iter().flat_map(|hull| entries(shape, hull)).collect();
        // In many dimensions no cell may lie inside, and the mean of points on the boundary often does.
        let mean = |axis| entered.iter().map(|x| x[axis]).sum::<f64>() / entered.len() as f64;
        let mean: Vec<f64> = (0..shape.dimension).map(mean).collect();
        seeds.extend((!entered.is_empty() && shape.holds(&mean, MARGIN)).then_some(mean));
        seeds.extend(entered);
        let share = Ball64::between(inner.lower().max(0.0), outer.upper().min(1.0));
        Census { share, hull, seeds }
    }
}

/// A box inside the region, with decimal ends on the unit cube.
#[derive(Debug)]
pub struct InnerBox {
    pub ends: Vec<[Rational; 2]>,
    /// Encloses its volume.
    pub share: Ball,
}

impl InnerBox {
    /// Grows a box from a point that lies inside by the margin. Every step is checked.
    pub fn grown(shape: &Shape, seed: &[f64]) -> InnerBox {
        let mut sides = vec![Ball64::between(0.0, 1.0); shape.dimension];
        let start = around(seed, MARGIN);
        shape.axes.iter().for_each(|&axis| sides[axis] = start[axis]);
        let faces = shape.axes.iter().flat_map(|&axis| [(axis, -MARGIN), (axis, MARGIN)]);
        let mut faces: Vec<(usize, f64)> = faces.collect();
        let growth = if shape.cost * faces.len() > WORK / 16 { 8.0 } else { 1.25 };
        while !faces.is_empty() {
            faces.retain_mut(|(axis, step)| {
                let (old, start, end) = (sides[*axis], sides[*axis].lower(), sides[*axis].upper());
                let ends = [(start + step.min(0.0)).max(0.0), (end + step.max(0.0)).min(1.0)];
                sides[*axis] = Ball64::between(ends[0], ends[1]);
                if shape.locate(&sides) == Position::Inside {
                    *step *= growth;
                } else {
                    (sides[*axis], *step) = (old, *step / 3.0 / growth);
                }
                ends != [start, end] && step.abs() > 1e-4 * (end - start)
            });
        }
        let inward = |side: &Ball64| {
            let exact = |end: f64| Rational::from_f64(end).expect("a side has finite ends");
            let (start, end) = (exact(side.lower()), exact(side.upper()));
            let mut step = Rational::from((1, 1000));
            while step.clone() * 1000 > end.clone() - &start {
                step /= 10;
            }
            [(start / &step).ceil() * &step, (end / &step).floor() * &step]
        };
        let ends: Vec<[Rational; 2]> = sides.iter().map(inward).collect();
        let side = |[start, end]: &[Rational; 2]| Ball::new(&Rational::from(end - start), 64);
        let share = ends.iter().fold(Ball64::from(1.0).to_ball(), |all, ends| all * side(ends));
        InnerBox { ends, share }
    }
}
