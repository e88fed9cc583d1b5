//! The counts for which designs are searched, so that an upper bound does not rise with the count.
//!
//! Two things could make it rise. A search for one more point may be unlucky, so searches run only on a
//! ladder of counts whose errors lie further apart than luck reaches. And a search is given up past some
//! count, so its last design goes on standing for larger counts until other rules have caught up.

use rug::Integer;

use crate::answer::solver::Request;
use crate::number::BINARY64;
use crate::problem::{Norm, Problem, Quantity};
use crate::rules::{Fact, Side};
use crate::search::{SMOOTH, bound_product_width, derivatives};

/// The share by which the error should fall from one rung to the next, where one more point gains less.
const GAIN: f64 = 0.03;
/// The power of the count at which an error is taken to fall at most, where noise holds it up.
const NOISY_RATE: f64 = 0.3;

fn smoothness(problem: &Problem) -> u32 {
    problem.unit_kernel(BINARY64).map_or(SMOOTH, |kernel| derivatives(&*kernel))
}

/// The rung at or below a count. Round numbers are rungs.
pub(super) fn rung(problem: &Problem, count: usize) -> usize {
    let (axes, is_exact) = (problem.dimension() as f64, problem.noise().is_exact());
    let averaging = if problem.norm() == Norm::Sup { 0.0 } else { 0.5 };
    let rate = (f64::from(smoothness(problem)) + 0.5) / axes + averaging;
    let rate = if is_exact { rate } else { rate.min(NOISY_RATE) };
    let next = |&rung: &usize| {
        let widest =
            if is_exact && axes == 1.0 { 1.0 } else { rung as f64 * (GAIN / rate).min(0.125) };
        let steps = (0..19).flat_map(|power| [1, 2, 5].map(|digit| digit * 10usize.pow(power)));
        let step = steps.take_while(|&step| step as f64 <= widest).last().unwrap_or(1);
        (rung / step + 1).checked_mul(step)
    };
    std::iter::successors(Some(0), next).take_while(|&rung| rung <= count).last().unwrap_or(0)
}

/// The largest count, up to `most`, that passes a test which holds up to some count.
fn last_count(most: usize, test: impl Fn(usize) -> bool) -> usize {
    let (mut last, mut beyond) = (if most > 0 && test(most) { most } else { 0 }, most);
    while beyond - last > 1 {
        let middle = last.midpoint(beyond);
        *(if test(middle) { &mut last } else { &mut beyond }) = middle;
    }
    last
}

/// The count for which to search, if a search is worth its cost. Each of the `tests` holds up to some count,
/// and the cheapest comes first. No search goes past those counts, or past `limit`.
pub(super) fn searched_count(
    request: &Request,
    count: &Integer,
    limit: usize,
    tests: &[&dyn Fn(usize) -> bool],
) -> Option<usize> {
    let problem = request.problem;
    // A design's bound is seldom nearer to the width than this.
    let ratio: f64 = match (problem.norm(), problem.dimension(), smoothness(problem)) {
        (Norm::Sup, 2.., 1..) => 1.45,
        (Norm::Sup, 2.., 0) => 1.2,
        _ => 1.0,
    };
    let is_beaten =
        |width: Fact| width.value().logarithm() + ratio.ln() >= request.best.value().logarithm();
    let width = |last: usize| Quantity::width(rung(problem, last) as u64);
    let unless_plainly_overtaken = |last: usize| {
        let is_overtaken = *count > last
            && (last == 0 || is_beaten(request.ask_cheaply(problem, &width(last), Side::Lower)));
        (!is_overtaken).then_some(last)
    };
    let mut last = unless_plainly_overtaken(count.to_usize().unwrap_or(usize::MAX).min(limit))?;
    for test in tests {
        last = unless_plainly_overtaken(last_count(last, test))?;
    }
    let searched = rung(problem, last);
    let product = || bound_product_width(problem, &searched.into(), request.budget);
    let is_overtaken = *count > last
        && match problem.norm() {
            Norm::Sup => problem.domain().is_box() && product().is_some_and(is_beaten),
            _ => is_beaten(request.ask(problem, &width(last), Side::Lower, None)),
        };
    (!is_overtaken).then_some(searched)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernel::Kernel;
    use crate::problem::Domain;

    #[test]
    fn rungs_rise_stay_near_their_counts_and_hold_round_numbers() {
        for (axes, nu) in [(2, 0.5), (2, 2.5), (3, 0.5), (3, 1.5)] {
            let kernel = Kernel::matern(nu, 0.3).unwrap();
            let problem = Problem::new(Domain::unit_cube(axes).unwrap(), kernel).unwrap();
            let rungs: Vec<usize> = (0..=1000).map(|count| rung(&problem, count)).collect();
            assert!(
                rungs.is_sorted() && [10, 20, 50, 100, 200, 1000].iter().all(|&k| rungs[k] == k)
            );
            let loss = |k: usize| (k as f64 / rungs[k] as f64).powf(nu / axes as f64);
            assert!((1..=1000).all(|k| (1.0..1.031).contains(&loss(k))));
        }
    }
}
