//! Searches for the witnesses of lower bounds that concern given points, in the sup norm.

use super::Budget;
use super::conditioned::Conditioned;
use super::landscape::Landscape;
use super::measure::optimised_roots;
use super::resolution::Resolution;
use super::working::Working;
use crate::approx::Leading;
use crate::number::BINARY64;
use crate::problem::{Design, Noise, Problem, Quantity};
use crate::rules::cover::MOST_AXES;
use crate::rules::{ConditionedTail, Fact, MOST_BITS, Smoothing, WorstPoint, informative_points};

/// The most given points at the default effort.
const MOST_POINTS: f64 = 4000.0;
/// The most nodes of a conditioned tail at the default effort.
const MOST_NODES: f64 = 1600.0;

/// A lower bound on the error of the given points, with exact samples or with bounded or l2 noise.
pub fn bound_worst_point(problem: &Problem, design: &Design, budget: &Budget) -> Option<Fact> {
    let is_in_reach = design.len() as f64 <= MOST_POINTS * budget.effort().cbrt();
    let points = is_in_reach.then(|| informative_points(problem, design))?;
    let (guess, is_exact) =
        (Working::guess(problem, &points, 0, budget)?, problem.noise().is_exact());
    // Measuring costs a factorisation, which is wasted where no other precision is in reach.
    let is_settled = is_exact && guess.finer().is_none();
    let mut working = if is_settled { guess } else { Working::new(problem, &points, 0, budget)? };
    if !is_exact {
        working = working.tuned()?.0;
    }
    let peaks = working.peaks(if working.bits == BINARY64 { 2e9 } else { 3e9 })?;
    let prove = |working: Working, peak: usize| {
        let Working { bits, unit, smoothing, .. } = working;
        let smoothing = Smoothing { steps: smoothing.steps * 40, ..smoothing };
        let point = peaks.row(peak).iter().copied().collect();
        let step = WorstPoint { design: design.clone(), point, bits, unit, smoothing };
        Fact::derive(problem, step, Vec::new(), budget).ok()
    };
    let size = |fact: &Option<Fact>| fact.as_ref().map_or(0.0, |fact| fact.value().to_f64());
    if !is_exact {
        let evaluations = if matches!(problem.noise(), Noise::Bounded(_)) { 4 } else { 15 };
        let best = working.with_best_ridge(evaluations, |working| -size(&prove(working, 0)));
        let others = (0..peaks.nrows().min(4)).map(|peak| prove(working, peak));
        return others.chain([prove(best, 0)]).max_by(|a, b| size(a).total_cmp(&size(b)))?;
    }
    // The Gram matrix may need more bits than the error does, as far as the points' digits let them
    // crowd together. Past that it is taken to be singular, which no precision mends.
    let finest = points.points().flatten().map(|x| x.denom().significant_bits()).max();
    let most_bits = 2 * working.bits + 128 + finest.unwrap_or(0).saturating_mul(8).min(MOST_BITS);
    loop {
        let fact = prove(working, 0);
        let is_positive = |fact: &Fact| fact.value().number().is_some_and(|x| x.is_positive());
        match working.finer().filter(|finer| finer.bits <= most_bits) {
            Some(finer) if !fact.as_ref().is_some_and(is_positive) => working = finer,
            _ => return fact,
        }
    }
}

/// A lower bound on `quantity`, which is k(eps) beyond given points and is known to be at least `least`.
pub fn bound_count_beyond(
    problem: &Problem,
    quantity: &Quantity,
    least: usize,
    budget: &Budget,
) -> Option<Fact> {
    let Quantity::K { error, given: Some(given) } = quantity else { return None };
    let most_nodes = MOST_NODES * budget.effort().cbrt();
    let is_in_reach =
        problem.dimension() <= MOST_AXES && (given.len() + least) as f64 <= most_nodes / 2.0;
    let kernel = problem.unit_kernel(BINARY64).filter(|_| is_in_reach)?;
    let goal = (error.known()?.enclose(64) / problem.error_scale(&*kernel)?).square().to_f64();
    let points = given.in_unit_cube(problem.domain(), BINARY64);
    // The nodes' weight, against 1 for each given point. Less conditions better, but is harder to resolve.
    let mass = (1e-12 * (given.len() as f64).powi(2) / goal).max(1e-4);
    let conditioned = Conditioned::new(Box::new(kernel.clone()), points.rounded(), 1e-12, budget);
    let (mut count, mut best) = (least.max(4), None);
    for _ in (0..4).take_while(|_| mass < 10.0 && !budget.is_over()) {
        let total = (6.0 * (given.len() + 2 * count) as f64 + 100.0).min(most_nodes);
        let nodes =
            Resolution::of(problem.domain(), &*kernel, given.len() + count).grid(total, 0.5, &[]);
        let embedded = conditioned.embed(nodes.clone());
        let blocks = [conditioned.matrix(embedded.as_ref(), embedded.as_ref())];
        let (roots, _) = optimised_roots(&blocks, count, None, budget);
        let factor = roots.iter().map(|root| root * root).sum::<f64>().sqrt().recip();
        let roots: Vec<f64> = roots.iter().map(|root| root * factor).collect();
        let reach = (2 * count + 8).min(roots.len() / 2);
        let mut leading = Leading::new(&blocks, reach);
        (0..4).for_each(|_| leading.step(&roots));
        let mut tail: f64 = roots.iter().enumerate().map(|(i, r)| r * r * blocks[0][(i, i)]).sum();
        let is_too_few = |value: &&f64| {
            tail -= **value;
            tail > 1.005 * goal
        };
        let too_few = leading.values().iter().take(reach).take_while(is_too_few).count();
        let is_settled = too_few.abs_diff(count) * 8 <= count;
        if best.as_ref().is_none_or(|best: &ConditionedTail| too_few > best.count) {
            let roots = roots.iter().map(|root| (root * mass.sqrt()).min(1.0)).collect();
            best =
                Some(ConditionedTail { quantity: quantity.clone(), count: too_few, nodes, roots });
        }
        count = too_few + usize::from(too_few < 8);
        if is_settled || (3 * count) as f64 > most_nodes {
            break;
        }
    }
    let best = best?;
    let mut counts =
        [0, 1, 2 + best.count / 20, 3 + best.count / 4].map(|n| best.count.checked_sub(n));
    counts.iter_mut().flatten().filter(|count| **count >= least).find_map(|&mut count| {
        Fact::derive(problem, ConditionedTail { count, ..best.clone() }, Vec::new(), budget).ok()
    })
}
