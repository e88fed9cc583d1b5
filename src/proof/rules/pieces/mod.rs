//! Piecewise polynomial interpolation on a product grid: bounds that cost nothing, for any count.
//!
//! The nodes are irrational, so the samples are taken at decimals within η of them on each axis. That
//! changes each value by at most the kernel's increments over η, which both rules add.

mod chebyshev;
mod gauss;

pub use chebyshev::ChebyshevPieces;
pub(super) use chebyshev::chebyshev_roots;
pub use gauss::GaussPieces;
pub(super) use gauss::{gauss_nodes, mean_square_constant};

use std::ops::Deref;

use rug::Integer;

use super::Refusal;
use super::fact::require;
use crate::kernel::UnitKernel;
use crate::number::Ball;
use crate::problem::{Axis, Domain, PointStream, Problem, Ruler, as_written};

/// The most nodes of a cell.
pub const MOST_NODES: u32 = 1000;
/// The most digits of a coordinate.
pub const MOST_DIGITS: u32 = 15_000;

/// Equal cells of one axis, with the same nodes in each.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Cut {
    /// The number of cells.
    #[serde(with = "as_written")]
    pub cells: Integer,
    /// The number of nodes in a cell.
    pub nodes: u32,
}

/// A product grid.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Pieces {
    /// The cells of each axis.
    pub cuts: Vec<Cut>,
    /// Each coordinate is within η = 10^−this sides of its node.
    pub digits: u32,
}

/// Bounds ‖K_x − K_z‖ between a node and its sample point of so many digits.
pub(super) fn displacement(kernel: &dyn UnitKernel, digits: u32) -> Ball {
    let bits = kernel.amplitude().bits();
    let slack = Ball::new(10, bits).powi(-i64::from(digits));
    (0..kernel.dimension())
        .fold(Ball::new(0, bits), |sum, axis| sum + kernel.increment(axis, &slack))
}

impl Pieces {
    fn check(&self, problem: &Problem) -> Result<(), Refusal> {
        let is_sound = |cut: &Cut| cut.cells > 0 && (1..=MOST_NODES).contains(&cut.nodes);
        require(problem.noise().is_exact(), "exact samples")?;
        require(self.cuts.len() == problem.dimension(), "cells on each axis")?;
        require(self.cuts.iter().all(is_sound), "nodes within the limit")?;
        require((1..=MOST_DIGITS).contains(&self.digits), "digits within the limit")
    }

    /// See [`displacement`].
    fn displacement(&self, kernel: &dyn UnitKernel) -> Ball {
        displacement(kernel, self.digits)
    }

    /// The points, given each axis's number of coordinates and the nodes in [0, 1] that its cells repeat,
    /// at a precision. There are none if they are too many to number. Nodes are read only as points
    /// are made, so they may be lazy.
    pub(super) fn points<N: Deref<Target = Vec<Ball>> + 'static>(
        &self,
        domain: &Domain,
        count: fn(&Cut) -> Integer,
        nodes: impl Fn(&Cut, u32) -> Option<N>,
    ) -> Option<PointStream> {
        let total = self.cuts.iter().map(count).product::<Integer>().to_usize()?;
        self.numbered(domain, count, nodes, (total, 0..total))
    }

    /// Of the nodes of all cells, those that are among the first or the last `depth` on some axis.
    pub(super) fn points_near_boundary<N: Deref<Target = Vec<Ball>> + 'static>(
        &self,
        domain: &Domain,
        depth: usize,
        nodes: impl Fn(&Cut, u32) -> Option<N>,
    ) -> Option<PointStream> {
        let count = |cut: &Cut| cut.cells.clone() * cut.nodes;
        let total = self.cuts.iter().map(count).product::<Integer>().to_usize()?;
        let sizes: Vec<usize> = self.cuts.iter().filter_map(|cut| count(cut).to_usize()).collect();
        let inner: usize = sizes.iter().map(|size| size.saturating_sub(2 * depth)).product();
        // A line along the first axis lies wholly near the boundary, or has only its ends there.
        let length = sizes[0];
        let line = move |line: usize| {
            let mut rest = line;
            let is_near = sizes[1..].iter().any(|&size| {
                let index = rest % size;
                rest /= size;
                index < depth || index + depth >= size
            });
            let skipped = if is_near { 0 } else { length.saturating_sub(2 * depth) };
            (0..length - skipped)
                .map(move |i| line * length + i + if i < depth { 0 } else { skipped })
        };
        self.numbered(domain, count, nodes, (total - inner, (0..total / length).flat_map(line)))
    }

    /// The `total` points with these numbers, in which the first axis varies fastest.
    fn numbered<N: Deref<Target = Vec<Ball>> + 'static>(
        &self,
        domain: &Domain,
        count: fn(&Cut) -> Integer,
        nodes: impl Fn(&Cut, u32) -> Option<N>,
        (total, numbers): (usize, impl Iterator<Item = usize> + 'static),
    ) -> Option<PointStream> {
        let bits = 4 * self.digits + 64;
        let line = |(cut, axis): (&Cut, &Axis)| {
            Some((
                count(cut).to_usize()?,
                cut.cells.clone(),
                nodes(cut, bits)?,
                // A step is then at most η/3 sides.
                Ruler::new(axis, &(axis.side().enclose(64) / 4.01), self.digits as i32)?,
            ))
        };
        let lines: Vec<_> = self.cuts.iter().zip(domain.axes()).map(line).collect::<Option<_>>()?;
        Some(PointStream::new(
            total as u64,
            numbers.map(move |mut number| {
                let coordinate = |(count, cells, nodes, ruler): &(usize, Integer, N, Ruler)| {
                    let index = number % count;
                    number /= count;
                    let place = &nodes[index % nodes.len()] + Ball::new(index / nodes.len(), bits);
                    ruler.mark(&(place / Ball::new(cells, bits)))
                };
                lines.iter().map(coordinate).collect()
            }),
        ))
    }
}
