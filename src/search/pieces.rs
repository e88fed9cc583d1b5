//! Chooses the cells and the degrees of piecewise polynomials.

use std::f64::consts::LN_10;

use rug::{Integer, Rational};

use super::Budget;
use super::layout::{MOST_COUNT_BITS, share};
use crate::expr::Real;
use crate::kernel::UnitKernel;
use crate::number::{BINARY64, Ball};
use crate::problem::{Norm, Problem};
use crate::rules::pieces::{ChebyshevPieces, Cut, GaussPieces, MOST_DIGITS, MOST_NODES, Pieces};
use crate::rules::{Fact, Step};

/// With more axes, a product grid is of no use at any count that is worth asking for.
const MOST_AXES: usize = 32;
/// The highest order in L2. For smoother kernels the bound in the sup norm serves.
const HIGHEST_ORDER: u32 = 12;

/// An upper bound on e2(`count`) from piecewise polynomials, in the sup norm or in L2.
pub fn bound_pieces(problem: &Problem, count: &Integer, budget: &Budget) -> Option<Fact> {
    let axes = problem.dimension();
    if axes > MOST_AXES || *count < 1 || count.significant_bits() > MOST_COUNT_BITS {
        return None;
    }
    let kernel = problem.unit_kernel(BINARY64)?;
    let scales: Vec<f64> = (0..axes).map(|axis| kernel.scale(axis)).collect();
    let counts =
        |total: &Integer| share(&scales, total, 1, false).axes.into_iter().map(|a| a.count);
    let witness: Box<dyn Fn(u32) -> Step> = if problem.norm() == Norm::Sup {
        let cut = |(axis, count)| best_cut(&*kernel, axis, &count);
        let cuts: Vec<Cut> = counts(count).enumerate().map(cut).collect::<Option<_>>()?;
        Box::new(move |digits| ChebyshevPieces(Pieces { cuts: cuts.clone(), digits }).into())
    } else {
        let order = problem.kernel().power_law_order(axes, &Real::from(HIGHEST_ORDER))?;
        let nodes = (&order + &Real::from(Rational::from((axes, 2)))).ceil()?.to_u32()?;
        let cells = (0..axes).fold(count.clone(), |cells, _| cells / nodes);
        let cuts: Vec<Cut> =
            counts(&(cells > 0).then_some(cells)?).map(|cells| Cut { cells, nodes }).collect();
        Box::new(move |digits| {
            GaussPieces { pieces: Pieces { cuts: cuts.clone(), digits }, order: order.clone() }
                .into()
        })
    };
    let bound = |digits| Fact::derive(problem, witness(digits), Vec::new(), budget).ok();
    let log = |fact: &Fact| fact.value().logarithm();
    // The fewest digits, within a few, that lose next to nothing.
    let best = bound(MOST_DIGITS)?;
    let relative = log(&best) - problem.error_scale(&*kernel)?.ln().to_f64();
    let first = (5.0 - relative / LN_10).max(6.0) as u32;
    let digits = std::iter::successors(Some(first), |digits| Some(digits + digits / 2));
    let mut shorter = digits.take_while(|&digits| digits < MOST_DIGITS).filter_map(bound);
    shorter.find(|fact| log(fact) < log(&best) + 1e-3).or(Some(best))
}

/// The best cells for at most `count` coordinates on an axis.
fn best_cut(kernel: &dyn UnitKernel, axis: usize, count: &Integer) -> Option<Cut> {
    let most = count.to_u32().map_or(MOST_NODES, |count| count.min(MOST_NODES));
    let judge = |nodes: u32| {
        let cells = if nodes == 2 { count.clone() - 1 } else { count.clone() / nodes };
        let cut = Cut { cells, nodes };
        let (error, norm) = ChebyshevPieces::along(kernel, axis, &cut);
        let size: Ball = (error * norm).upper_end();
        (cut.cells > 0 && size.is_known()).then_some((size, cut))
    };
    let orders = std::iter::successors(Some(3), |&nodes| Some(nodes + 1 + nodes / 12 * 4));
    let mut judged: Vec<_> = [1, 2].into_iter().filter_map(judge).collect();
    judged.extend(orders.take_while(|&nodes| nodes <= most).map_while(judge));
    // The highest orders that waste nothing.
    let whole = (1..=3).filter_map(|cells| Integer::from(count / cells).to_u32());
    judged.extend(whole.chain([most]).filter(|nodes| (3..=most).contains(nodes)).filter_map(judge));
    judged.into_iter().reduce(|a, b| if b.0.is_below(&a.0) { b } else { a }).map(|(_, cut)| cut)
}
