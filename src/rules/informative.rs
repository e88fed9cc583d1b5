//! The samples of a design that tell anything. The others would make its Gram matrix singular.

use std::collections::HashSet;

use crate::number::Ball;
use crate::problem::{Design, Problem};

/// The points less those that add nothing: repeats, unless the noise averages out, and for exact
/// samples the points at which every function is 0.
pub(crate) fn informative_points(problem: &Problem, design: &Design) -> Design {
    let Some(kernel) = problem.unit_kernel(64).filter(|_| !problem.noise().averages_out()) else {
        return design.clone();
    };
    let balls = design.in_unit_cube(problem.domain(), 64).balls(64);
    let is_pinned = |x: &[Ball]| !kernel.is_stationary() && kernel.value(x, x).upper().is_zero();
    let mut seen = HashSet::new();
    let kept =
        design.points().zip(&balls).filter(|(point, x)| !is_pinned(x) && seen.insert(*point));
    design.with_points(kept.map(|(point, _)| point))
}
