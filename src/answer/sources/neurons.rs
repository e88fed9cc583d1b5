//! Both sides of e1.

use rug::Integer;

use super::reach::rung;
use crate::answer::solver::Request;
use crate::problem::{Count, Norm, Quantity, Samples};
use crate::rules::neurons::{GreedyNeurons, Oscillation};
use crate::rules::{Fact, Side, Step};
use crate::search::neurons::{
    alternation, bound_by_hankel, bound_by_pairs, empty_cells, hope_of_designs, lobes, rank,
    shells, sign_patterns,
};

/// Past about this many points, designs are lattices.
const MOST_SEARCHED: usize = 1000;

/// The formulas for e1 from below.
pub(super) fn formulas(request: &Request) -> Vec<Fact> {
    let Some(neurons) = request.e1(Side::Lower) else { return Vec::new() };
    let cells = empty_cells(request.problem, neurons).into_iter().map(Step::from);
    let steps = cells.chain([Oscillation { neurons: neurons.clone() }.into()]);
    let steps = steps.chain(sign_patterns(request.problem, neurons).map(Step::from));
    steps.filter_map(|step| request.derive(step, Vec::new())).collect()
}

/// e1 from below, by a function that is searched for.
pub(super) fn shapes(request: &Request) -> Vec<Fact> {
    let Request { problem, budget, .. } = *request;
    let Some(count) = request.e1(Side::Lower) else { return Vec::new() };
    let (mut steps, mut facts): (Vec<Step>, _) = (Vec::new(), Vec::new());
    let (is_sup, is_line) = (problem.norm() == Norm::Sup, problem.dimension() == 1);
    match count.to_usize() {
        None => {}
        Some(neurons) if !is_sup => steps.extend(lobes(problem, neurons, budget).map(Step::from)),
        Some(neurons) => {
            let hankel = (!is_line).then(|| bound_by_hankel(problem, neurons, budget)).flatten();
            let is_slender = hankel.as_ref().is_some_and(|found| found.1);
            facts.extend(hankel.map(|found| found.0));
            if !is_line {
                steps.extend(rank(problem, neurons, budget).map(Step::from));
            }
            // A line beats a grid only while it has few points, or the other axes hardly count.
            if steps.is_empty() || neurons <= 24 || is_slender {
                steps.extend(alternation(problem, neurons, budget).map(Step::from));
            }
        }
    }
    // On an interval, alternation is sharper wherever it is in reach.
    if is_sup && (!is_line || steps.is_empty()) {
        steps.extend(shells(problem, count).map(Step::from));
    }
    facts.extend(steps.into_iter().filter_map(|step| request.derive(step, Vec::new())));
    facts
}

/// e1 from above, by a design and greedy neurons, and by neurons that merge in pairs. Where pairs promise to beat
/// every design they go first, and may spare the search for one.
pub(super) fn greedy_or_pairs(request: &Request) -> Vec<Fact> {
    let Request { problem, best, goal, budget, .. } = *request;
    let Some(neurons) = request.e1(Side::Upper).filter(|_| problem.norm() == Norm::Sup) else {
        return Vec::new();
    };
    let size = |fact: &Fact| fact.value().logarithm();
    let pairs = |rival: f64| bound_by_pairs(problem, neurons, rival, budget);
    let hope = hope_of_designs(problem, neurons).filter(|_| problem.dimension() > 1);
    let first = hope.and_then(|hope| pairs(hope.min(size(best))));
    if first.as_ref().zip(hope).is_some_and(|(fact, hope)| size(fact) < hope) {
        return first.into_iter().collect();
    }
    let facts = greedy(request);
    let rival = facts.iter().map(size).fold(size(best), f64::min);
    let is_met = goal.is_some_and(|goal| rival < goal.ln());
    facts.into_iter().chain(first.or_else(|| (!is_met).then(|| pairs(rival))?)).collect()
}

fn e2(samples: &Integer) -> Quantity {
    Quantity::E2(Samples::Count(Count::Known(samples.clone())))
}

/// How many of the neurons should sit on a fixed design, going by how a cheap lower bound on e2 falls.
fn fixed_neurons(request: &Request, neurons: &Integer) -> Option<Integer> {
    let promise = |twentieths: u32| {
        let samples: Integer = neurons.clone() * twentieths / 20;
        let fact = request.ask_cheaply(request.problem, &e2(&samples), Side::Lower);
        let error = fact.value().logarithm();
        let added = crate::number::Ball::new(&(neurons.clone() - &samples), 64) + 1.0;
        Some((error - added.ln().to_f64() / 2.0, samples)).filter(|(log, _)| log.is_finite())
    };
    let promises: Option<Vec<_>> =
        [0, 7, 10, 13, 15, 17, 19, 20].into_iter().map(promise).collect();
    promises?.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, samples)| samples)
}

/// e1 from above, by greedy neurons after a design. It is as costly as the bound on e2 that it asks for.
pub(super) fn greedy(request: &Request) -> Vec<Fact> {
    let Some(neurons) = request.e1(Side::Upper).filter(|_| request.problem.norm() == Norm::Sup)
    else {
        return Vec::new();
    };
    let choices = match fixed_neurons(request, neurons) {
        // Designs are searched for on a ladder of counts, and the neurons in between serve better as greedy ones.
        Some(samples) => {
            match samples.to_usize().filter(|own| *own <= MOST_SEARCHED && samples < *neurons) {
                Some(own) => vec![rung(request.problem, own).into()],
                None => vec![samples],
            }
        }
        None => vec![neurons.clone() * 2 / 3, neurons.clone()],
    };
    let bound = |samples: Integer| {
        let gain = (neurons.clone() - &samples).to_f64() + 1.0;
        let start = request.ask(
            request.problem,
            &e2(&samples),
            Side::Upper,
            request.goal.map(|goal| goal * gain.sqrt()),
        );
        if samples == *neurons {
            Some(start)
        } else {
            request.derive(GreedyNeurons { neurons: neurons.clone() }, vec![start])
        }
    };
    choices.into_iter().chain([Integer::ZERO]).filter_map(bound).collect()
}
