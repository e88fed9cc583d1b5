//! From points of the unit cube to decimals that keep their symmetries.

use std::collections::HashSet;

use faer::Mat;
use rug::Rational;

use crate::expr::Real;
use crate::number::exact_decimal;
use crate::problem::{Design, Problem};

/// A coordinate is a multiple of this part of its axis.
pub const TICKS: f64 = 1e5;

/// The start and the side of each axis, if those are decimals and the domain is a box.
pub fn decimal_ends(problem: &Problem) -> Option<Vec<[Rational; 2]>> {
    let decimal = |x: &Real| x.rational().filter(|x| exact_decimal(x).is_some());
    let ends = problem
        .domain()
        .axes()
        .iter()
        .map(|axis| Some([decimal(axis.lower())?, decimal(&axis.side())?]));
    problem.domain().is_box().then(|| ends.collect())?
}

/// Decimals for these points of the unit cube. Where the domain's ends are decimals, faces and mirror images
/// stay exact. Exact samples are not repeated.
pub fn exact_design(problem: &Problem, points: &Mat<f64>) -> Option<Design> {
    let design = match decimal_ends(problem) {
        None => Design::near(problem.domain(), points.as_ref(), 6)?,
        Some(ends) => {
            let coordinate = |(x, [start, side]): (&f64, &[Rational; 2])| {
                Rational::from(((x * TICKS).round() as u32, TICKS as u32)) * side + start
            };
            let rows = points.row_iter().flat_map(|row| row.iter().zip(&ends).map(coordinate));
            Design::new(problem.domain(), rows.collect()).ok()?
        }
    };
    let (mut seen, repeats) = (HashSet::new(), !problem.noise().is_exact());
    Some(design.with_points(design.points().filter(|point| repeats || seen.insert(*point))))
}
