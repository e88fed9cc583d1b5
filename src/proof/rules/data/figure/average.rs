//! The average of the target over one box. Categories count equally.
//!
//! **By the integral.** The average of g is within a‖∫K_x dx − F‖ of ⟨g, F⟩, for [a sum F](super::quadrature).
//! That plus the exact average of [the trend p](super::local) has a band. Under a logarithm its exponential
//! is at most the target's average, by Jensen's inequality.
//!
//! **By a lattice.** On each cell, f is within the sum L of [its bends](Bends) of the multilinear function h
//! through the corners. The average of h is their mean. That of exp h is at least the exponential of their mean,
//! and at most the mean of their exponentials, since exp is convex.

use faer::Mat;

use super::corners::in_tiles;
use super::local::{Bends, Local, Span, along};
use super::quadrature::Quadrature;
use crate::approx::Budget;
use crate::kernel::Points;
use crate::number::{Ball, Ball64, BallMatrix, Enclosure};
use crate::problem::Transform;
use crate::rules::Refusal;
use crate::rules::fact::require;
use crate::rules::reproduction::Functionals;

/// The most nodes of a lattice.
const MOST_NODES: usize = 1 << 22;

/// From the scale of f to the target's.
pub(super) fn in_units(local: &dyn Local, value: Ball64) -> Ball64 {
    match local.problem().transform() {
        Transform::None => value,
        Transform::Log => value.map(Ball::exp),
    }
}

/// Encloses the average of f, by a grid that would have about so many `nodes` on each whole axis, and that has
/// at most about `most` in all.
pub(super) fn by_integral(
    local: &dyn Local,
    nodes: &[usize],
    most: f64,
) -> Result<Ball64, Refusal> {
    let (problem, kernel, spans) = (local.problem(), local.kernel(), Span::of(local));
    require(kernel.spline().is_none(), "a definite kernel")?;
    let mut counts: Vec<usize> =
        spans.iter().zip(nodes).map(|(own, &all)| own.nodes(all)).collect();
    while counts.iter().map(|&count| count as f64).product::<f64>() > most {
        let open = (0..counts.len()).filter(|&a| matches!(spans[a], Span::Numbers(_)));
        let longest = open.max_by_key(|&axis| counts[axis]).filter(|&axis| counts[axis] > 1);
        let Some(axis) = longest else { break };
        counts[axis] -= counts[axis].div_ceil(4);
    }
    let grid = Quadrature::new(kernel, &spans, &counts, problem.trend().is_some())?;
    let (diagonal, cross) = grid.products(kernel, &local.samples());
    let wanted = problem.polynomials().map(|all| {
        // The average of zⁿ over [−1, 1] is 1/(n + 1) for an even n.
        let power = |same: &[usize]| {
            Ball::new(1 - same.len() % 2, kernel.amplitude().bits()) / (same.len() + 1) as f64
        };
        BallMatrix::from_balls(1, all.terms().len(), kernel.bits(), |_, j| {
            let one = Ball::new(1, kernel.amplitude().bits());
            all.terms()[j].chunk_by(|a, b| a == b).fold(one, |all, same| all * power(same))
        })
    });
    let band = local.enclose(&Functionals { diagonal, cross, wanted })[0];
    let mean = Ball64::from_ball(problem.mean().enclose(64));
    Ok((band + mean).widen((local.radius() * &grid.error).upper_f64()))
}

/// Its upper end bounds σ times the target's average, by a lattice that would have about so many `cells` on each
/// whole axis.
pub(super) fn by_lattice(
    local: &dyn Local,
    sign: f64,
    cells: &[usize],
    budget: &Budget,
) -> Result<Ball64, Refusal> {
    let (spans, bends) = (Span::of(local), Bends::new(local));
    let (mut lines, mut slack, mut loss) = (Vec::new(), 0.0f64, Ball64::from(0.0));
    for (axis, (span, &all)) in spans.iter().zip(cells).enumerate() {
        require((1..=MOST_NODES).contains(&all), "nodes within the limit")?;
        // A power of two keeps the shares exact.
        let parts = span.nodes(all).next_power_of_two();
        lines.push(match span {
            Span::Categories(own, _) => own.clone(),
            &Span::Numbers(side) => {
                loss = loss + bends.over(axis, side, parts as f64);
                let nodes = (0..=parts).map(|i| along(side, i as f64 / parts as f64));
                nodes.inspect(|node| slack = slack.max(node.1)).map(|node| node.0).collect()
            }
        });
    }
    let total = lines.iter().try_fold(1usize, |total, line| total.checked_mul(line.len()));
    let total =
        total.filter(|total| *total <= MOST_NODES).ok_or(Refusal("nodes within the limit"))?;
    let (mut points, mut stride) = (Mat::zeros(total, lines.len()), 1);
    for (axis, line) in lines.iter().enumerate() {
        let column = points.col_as_slice_mut(axis).iter_mut().enumerate();
        column.for_each(|(i, x)| *x = line[i / stride % line.len()]);
        stride *= line.len();
    }
    let bands = in_tiles(local, &Points::within(points, slack), budget).into_iter();
    let ends = bands.map(|band| Ball64::from((band * sign + loss).upper()) * sign);
    let is_upper = sign > 0.0;
    let mut values: Vec<Ball64> =
        ends.map(|end| if is_upper { in_units(local, end) } else { end }).collect();
    let mut stride = 1;
    for (span, line) in spans.iter().zip(&lines) {
        if let Span::Categories(..) = span {
            stride *= line.len();
            continue;
        }
        let starts = (0..values.len()).filter(|i| i / stride % line.len() + 1 < line.len());
        values = starts.map(|i| (values[i] + values[i + stride]) / 2.0).collect();
        stride *= line.len() - 1;
    }
    let each = values.iter().map(|&mean| if is_upper { mean } else { in_units(local, mean) });
    Ok(each.sum::<Ball64>() / values.len() as f64 * sign)
}
