//! The values of the formulas, at any count.

use crate::answer::solver::Request;
use crate::kernel::Kernel;
use crate::rules::{Fact, Rate, SharpRate, Side};

/// Below this count a lattice in a frame never wins.
const LEAST_FRAMED: u32 = 1000;

pub(super) fn find(request: &Request) -> Vec<Fact> {
    let rate = Rate { quantity: request.quantity.clone(), side: request.side };
    let is_framed = request.e2(Side::Upper).is_some_and(|count| *count > LEAST_FRAMED)
        && matches!(
            request.problem.kernel().unscaled().1,
            Kernel::Matern { .. } | Kernel::Sobolev { .. }
        );
    let sharp = match is_framed {
        true => request.derive(SharpRate(rate.clone()), Vec::new()).into_iter().collect(),
        false => on_interval(request),
    };
    request.derive(rate, Vec::new()).into_iter().chain(sharp).collect()
}

/// The sharp formulas for a space or a spline on an interval. From above they serve only if a design can list
/// their points.
pub(super) fn on_interval(request: &Request) -> Vec<Fact> {
    let Request { problem, quantity, side, .. } = *request;
    let suits = problem.dimension() == 1
        && !matches!(problem.kernel().unscaled().1, Kernel::Matern { .. } | Kernel::Sobolev { .. });
    let step = SharpRate(Rate { quantity: quantity.clone(), side });
    let fact = suits.then(|| request.derive(step, Vec::new())).flatten();
    let is_huge = request.e2(side).is_some_and(|count| count.to_u32().is_none());
    fact.filter(|fact| side == Side::Lower || is_huge || fact.points().is_some())
        .into_iter()
        .collect()
}
