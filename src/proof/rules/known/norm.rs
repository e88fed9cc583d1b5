//! The error of one network for a known function.
//!
//! **Statement.** If q has n neurons, e1(f, n) is at most the norm of f − mean − q. On a partition of the
//! cube, the sup norm is at most the largest bound on a cell, and the integral of the square is the sum
//! of those over the cells. A cell on which f may be undefined or unbounded leaves no bound. One that
//! misses the domain is left out.

use super::residual::Patch;
use super::{KnownNetwork, Residual, Units};
use crate::approx::Budget;
use crate::number::{Ball, Ball64, Enclosure};
use crate::problem::{Norm, Problem, Target};
use crate::rules::cover::{MOST_AXES, Partition};
use crate::rules::fact::{Claim, Rule, counted};
use crate::rules::{Fact, Refusal, Side, root_measure};

/// A network, and cells on which its residual is enclosed.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct KnownError {
    /// The function.
    pub target: Target,
    /// The network.
    pub network: KnownNetwork,
    /// The cells.
    pub partition: Partition,
}

/// Encloses the mean square over the cube, if each cell's is known. Its lower end holds anyway.
pub(super) fn mean_square(patches: &[Patch], side: Side) -> Ball64 {
    let end = |patch: &Patch| match side {
        Side::Lower => patch.integral.lower().max(0.0),
        Side::Upper => patch.integral.upper(),
    };
    patches.iter().map(end).sum::<Ball64>().positive_part()
}

/// A largest value, or the root of an integral over the unit cube, in the problem's norm.
pub(super) fn in_norm(problem: &Problem, size: Ball64) -> Ball {
    let size = size.to_ball() * root_measure(problem);
    match problem.domain().region().filter(|_| problem.norm() == Norm::Rms) {
        Some(region) => size / region.share().sqrt(),
        None => size,
    }
}

impl Rule for KnownError {
    fn conclude(&self, problem: &Problem, _: &[Fact], budget: &Budget) -> Result<Claim, Refusal> {
        let neurons = self.network.neurons();
        let size = Residual::with(problem, &self.target, &self.network, |residual| {
            if problem.dimension() > MOST_AXES && neurons == 0 {
                return Ok(residual.range_of_function().abs());
            }
            let patches = residual.on(&self.partition, budget)?;
            let sizes = patches.iter().map(|patch| patch.range.abs().upper());
            Ok(match problem.norm() {
                Norm::Sup => sizes.fold(0.0, f64::max).into(),
                Norm::L2 | Norm::Rms => mean_square(&patches, Side::Upper).sqrt(),
            })
        })?;
        Claim::from_ball(self.target.e1(neurons), Side::Upper, &in_norm(problem, size))
    }

    fn reason(&self, _: &[Fact]) -> String {
        let count = self.network.neurons();

        match self.network.units {
            Units::None => "the function's own size".to_owned(),
            Units::Centres(_) => format!("a network of {}", counted(count, "neuron")),
            Units::Ridges(_) => format!("a periodic network of {}", counted(count, "term")),
        }
    }
}
