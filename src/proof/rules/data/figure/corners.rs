//! Bounds σf on a box, from bands at the corners of cells.
//!
//! **Statement.** On a cell, σf is at most its largest bound at a corner, plus the sum over the axes of how far f
//! [may be from its chord](Bends) on that side.
//!
//! **Proof.** Move from any point to the better end of the cell, on each axis in turn. f is that near to a
//! linear function there, so each move loses no more. A side of categories loses nothing once it spans at
//! most one step between them, since each of its categories is then nearest to an end, and until then at most 2a.

use faer::Mat;
use rayon::prelude::*;

use super::local::{Bends, Local, Span, along};
use crate::approx::{Budget, Ends};
use crate::kernel::Points;
use crate::number::{BINARY64, Ball64};
use crate::problem::Position;
use crate::rules::Refusal;
use crate::rules::cover::{CellRule, Chords, Loss, MOST_AXES, Partition, Refinement, cover};
use crate::rules::fact::require;

/// The most cells.
const MOST_CELLS: usize = 1 << 24;

/// The most times that a goal is raised.
const RAISES: usize = 6;

/// A bound on σf in a box.
pub(super) struct Cornered {
    pub upper: f64,
    /// About the highest band at a corner.
    seen: f64,
    pub partition: Partition,
}

/// Encloses f at any number of points, of which all are unknown once the budget is over.
pub(super) fn in_tiles(local: &dyn Local, points: &Points, budget: &Budget) -> Vec<Ball64> {
    let size = if local.kernel().bits() > BINARY64 { 48 } else { 192 };
    let tile = |start: usize| {
        let rows: Vec<usize> = (start..points.count().min(start + size)).collect();
        match budget.is_over() {
            true => vec![Ball64::UNKNOWN; rows.len()],
            false => local.values(&points.select(&rows)),
        }
    };
    (0..points.count()).into_par_iter().step_by(size).flat_map_iter(tile).collect()
}

/// From the cells of `start`, and from the halves that `refinement` proposes. Its goal is for σf, and its
/// tolerance is a share of about the radius.
pub(super) fn over_corners(
    local: &dyn Local,
    sign: f64,
    start: &Partition,
    refinement: Refinement,
    budget: &Budget,
) -> Result<Cornered, Refusal> {
    let (problem, spans, radius) = (local.problem(), Span::of(local), local.radius());
    let (domain, dimension) = (problem.domain(), spans.len());
    require(dimension <= MOST_AXES, "at most 8 dimensions")?;
    require(start.0.len() < 2 * MOST_CELLS, "a number of cells within the limit")?;
    let hull: Vec<Ball64> = local.sides().iter().map(|&[a, b]| Ball64::between(a, b)).collect();
    let is_outside =
        domain.region().is_some_and(|region| region.locate(&hull) == Position::Outside);
    if is_outside || spans.iter().any(Span::is_empty) {
        return Ok(Cornered { upper: f64::MIN, seen: f64::MIN, partition: Partition::default() });
    }
    let narrowed = |(span, side): (&Span, Ends)| match span {
        Span::Categories(own, _) if side != [0.0, 1.0] => [own[0], own[own.len() - 1]],
        _ => side,
    };
    let sides: Vec<Ends> = spans.iter().zip(local.sides()).map(narrowed).collect();
    let bands = |mut points: Mat<f64>| {
        let mut slack = 0.0f64;
        for (axis, &side) in sides.iter().enumerate() {
            for x in points.col_as_slice_mut(axis) {
                let (rounded, error) = along(side, *x);
                (*x, slack) = (rounded, slack.max(error));
            }
        }
        in_tiles(local, &Points::within(domain.snapped(points), slack), budget)
    };
    // A cover takes no value below 0, so they are measured from one that is far below the highest.
    let floor = match problem.trend() {
        None => (problem.mean().enclose(64) * sign - &radius).lower_f64(),
        Some(_) => (bands(Mat::zeros(1, dimension))[0] * sign - radius.upper_f64()).lower(),
    };
    require(floor.is_finite(), "a band at each corner")?;
    let bends = Bends::new(local);
    let losses = |axis: usize| {
        let (side @ [start, end], steps) = (sides[axis], domain.axes()[axis].upper().to_f64());
        let loss = |level: i32| match (&spans[axis], 2f64.powi(level)) {
            (Span::Numbers(_), parts) => bends.over(axis, side, parts),
            // These are whole numbers.
            (_, parts) if (end - start) * steps <= parts => 0.0,
            _ => (&radius * 2.0).upper_f64(),
        };
        (0..32).map(loss).map(Loss::absolute).collect()
    };
    let at = |points| bands(points).into_iter().map(|band| (band * sign - floor).upper()).collect();
    let mut rule = Chords::with_losses((0..dimension).map(losses), at);
    // Cells are in the cube's coordinates only if the box is the cube.
    if let Some(region) = domain.region().filter(|_| sides.iter().all(|side| *side == [0.0, 1.0])) {
        rule.confine(region);
    }
    let refinement = Refinement { goal: refinement.goal.map(|goal| goal - floor), ..refinement };
    let found = cover(&mut rule, dimension, start, refinement, budget);
    let found = found.ok_or(Refusal("cells that cover the domain"))?;
    Ok(Cornered {
        upper: (Ball64::from(found.upper) + floor).upper(),
        seen: rule.largest_seen() + floor,
        partition: found.partition,
    })
}

/// The same for one box of many, which is cut only until it meets the goal. Where a band crosses that, the goal
/// rises to the tolerance above the band.
pub(super) fn up_to_goal(
    local: &dyn Local,
    sign: f64,
    start: &Partition,
    Refinement { tolerance, mut goal, evaluations }: Refinement,
    budget: &Budget,
) -> Result<Cornered, Refusal> {
    let to = |goal| Refinement { tolerance: 1e100, goal, evaluations };
    let mut found = over_corners(local, sign, start, to(goal), budget)?;
    for _ in 0..RAISES {
        if goal.is_none_or(|goal| found.seen < goal) || budget.is_over() {
            break;
        }
        goal = Some(found.seen + tolerance);
        found = over_corners(local, sign, &found.partition, to(goal), budget)?;
    }
    Ok(found)
}
