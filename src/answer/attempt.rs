//! The search for one bound, among the sources and the related errors.

use std::time::Duration;

use super::knowledge::is_tighter;
use super::solver::{Cost, Depth, Request, Solver, noiseless, root_volume};
use crate::expr::Real;
use crate::problem::{Count, Noise, Norm, Problem, Quantity, Samples};
use crate::rules::{Fact, Order, Side, Step, TwoStages, Value};

/// A bracket whose ends are this close, relatively, is not worth a costly source.
const CLOSED: f64 = 1e-4;
/// How long cheap sources go on once the budget is over.
const GRACE: Duration = Duration::from_millis(300);

/// The search for one bound, with the best so far.
pub(super) struct Attempt<'a> {
    pub solver: Solver<'a>,
    pub problem: &'a Problem,
    pub quantity: &'a Quantity,
    pub side: Side,
    pub goal: Option<f64>,
    pub best: Fact,
}

impl Attempt<'_> {
    pub fn cheaply(mut self) -> Fact {
        self.offer(self.solver.closed_form(self.problem, self.quantity, self.side));
        self.consult(Cost::Cheap);
        self.relate();
        self.borrow();
        self.best
    }

    pub fn by_recall(mut self) -> Fact {
        self.offer(self.solver.knowledge.recall(self.problem, self.quantity, self.side).cloned());
        self.relate();
        self.borrow();
        self.best
    }

    pub fn fully(mut self) -> Fact {
        if !self.is_done() {
            let known = self.best.clone();
            self.solver.budget.report(&self.quantity.to_string());
            self.relate();
            // The box around a region may give an upper bound that the region's own related errors beat.
            let is_beatable = self.side == Side::Upper && !self.problem.domain().is_box();
            let is_answered = self.consult(Cost::Costly);
            if !is_answered || is_beatable && self.problem.norm() != Norm::Sup {
                self.borrow();
            }
            if is_tighter(&self.best, &known) {
                self.solver.knowledge.keep_probe(self.best.clone());
            }
        }
        self.best
    }

    /// Takes `fact` if it gives a tighter bound, and says whether it gives any.
    fn offer(&mut self, fact: Option<Fact>) -> bool {
        let fact = fact.filter(|fact| fact.side() == self.side);
        let Some(fact) = fact.and_then(|fact| self.solver.carry(fact, self.problem, self.quantity))
        else {
            return false;
        };
        if is_tighter(&fact, &self.best) {
            self.best = fact;
        }
        true
    }

    /// Whether more work would be wasted.
    fn is_done(&self) -> bool {
        let is_exact = matches!(self.best.step(), Step::ClosedForm(_))
            && self.problem.noise().is_exact()
            && !self.quantity.is_count();
        if is_exact || self.solver.depth != Depth::Full {
            return is_exact;
        }
        let known = self.solver.at(Depth::Known);
        let other = known.bound(self.problem, self.quantity, self.side.opposite(), None);
        let goal = self.goal.and_then(|goal| Real::from_f64(goal).ok()).map(Value::Number);
        let is_above = goal.and_then(|goal| self.best.value().compare(&goal)).map(|o| o.is_gt());
        self.solver.budget.is_over()
            || is_above == Some(self.side == Side::Lower)
            || self.best.value() == other.value()
            || !self.quantity.is_count()
                && (self.best.value().logarithm() - other.value().logarithm()).abs() < CLOSED
    }

    /// Asks the sources of one cost, and says whether any had a bound.
    fn consult(&mut self, cost: Cost) -> bool {
        let mut answered = false;
        let Solver { sources, general_sources, region_sources, .. } = self.solver;
        let is_box = self.problem.domain().is_box();
        let [plain, general] = if is_box { [sources, general_sources] } else { region_sources };
        let sources = if self.problem.is_plain() { plain } else { general };
        for (_, source) in sources.iter().filter(|(own, _)| *own == cost) {
            let Attempt { solver, problem, quantity, side, goal, ref best } = *self;
            let budget = solver.budget;
            // No source is cheap for a kernel that is a formula, so none of those outlasts the time limit.
            let grace = if problem.kernel().formulas().is_empty() { GRACE } else { Duration::ZERO };
            let is_too_late = budget.is_over() && solver.knowledge.overtime() >= grace;
            if is_too_late || self.is_done() {
                break;
            }
            for fact in source(&Request { problem, quantity, side, goal, budget, best, solver }) {
                solver.knowledge.keep(fact.clone());
                answered |= self.offer(Some(fact));
            }
        }
        answered
    }

    /// Offers the bound on another error, which is about `factor` times this one.
    fn try_error(&mut self, problem: &Problem, quantity: &Quantity, factor: f64) {
        if !self.is_done() {
            let goal = self.goal.map(|goal| goal * factor);
            self.offer(Some(self.solver.bound(problem, quantity, self.side, goal)));
        }
    }

    /// Tries the related errors that are always worth their cost.
    fn relate(&mut self) {
        let problem = self.problem;
        match (self.quantity, self.side) {
            (Quantity::E2(_), Side::Lower) if !problem.noise().is_exact() => {
                self.try_error(&noiseless(problem), self.quantity, 1.0);
            }
            (Quantity::E2(Samples::Count(count)), Side::Lower) => {
                self.try_error(problem, &Quantity::Width(count.clone()), 1.0);
            }
            (Quantity::E { neurons, samples }, side) => {
                let (e1, e2) = (Quantity::E1(neurons.clone()), Quantity::E2(samples.clone()));
                if side == Side::Upper {
                    return self.by_stages(neurons, [e1, e2]);
                }
                // The bound on e2 serves every number of neurons, so it is found once, with no goal.
                self.offer(Some(self.solver.bound(problem, &e2, side, None)));
                if !Order::holds(problem, &e1, &e2) {
                    self.try_error(problem, &e1, 1.0);
                }
            }
            _ => {}
        }
    }

    /// Bounds e(n, k) from above, given e1(n) and e2(k).
    fn by_stages(&mut self, neurons: &Count, [e1, e2]: [Quantity; 2]) {
        let (solver, problem) = (self.solver, self.problem);
        let second = solver.bound(problem, &e2, Side::Upper, None);
        if self.offer(Some(second.clone())) {
            return;
        }
        let spent = second.value().to_f64();
        let left = |goal: f64| match problem.noise() {
            Noise::Exact => (goal * goal - spent * spent).sqrt(),
            _ => goal - 2.0 * spent,
        };
        let goal = self.goal.map(left).filter(|goal| *goal > 0.0);
        let first = solver.bound(problem, &e1, Side::Upper, goal);
        self.offer(solver.derive(problem, TwoStages, vec![first, second]));
        let fewer = Quantity::E2(Samples::Count(neurons.clone()));
        if Order::holds(problem, self.quantity, &fewer) {
            self.try_error(problem, &fewer, 1.0);
        }
    }

    /// Tries the related errors that a source for this very quantity would beat.
    fn borrow(&mut self) {
        let (problem, quantity) = (self.problem, self.quantity);
        let is_free = self.solver.depth != Depth::Full;
        let in_norm = |norm| problem.clone().with_norm(norm);
        match (quantity, self.side, problem.norm()) {
            (Quantity::E1(count) | Quantity::Width(count), Side::Upper, _)
                if *quantity != Quantity::width(0) =>
            {
                self.try_error(problem, &Quantity::E2(Samples::Count(count.clone())), 1.0);
                if !is_free && problem.domain().is_box() {
                    return;
                }
            }
            (Quantity::N { error, samples: None }, Side::Upper, _) if is_free => {
                self.try_error(problem, &Quantity::K { error: error.clone(), given: None }, 1.0);
            }
            (Quantity::E2(samples @ Samples::Points(_)), Side::Lower, _) => {
                self.try_error(problem, &Quantity::E2(Samples::Count(samples.count())), 1.0);
            }
            _ => {}
        }
        match (quantity, self.side, problem.norm()) {
            (Quantity::E { .. }, ..) => {}
            _ if quantity.is_count() => {}
            (_, Side::Upper, Norm::L2) => {
                self.try_error(&in_norm(Norm::Sup), quantity, root_volume(problem).recip());
            }
            (_, Side::Upper, Norm::Rms) => self.try_error(&in_norm(Norm::Sup), quantity, 1.0),
            (_, Side::Lower, Norm::Sup) if is_free => {
                self.try_error(&in_norm(Norm::L2), quantity, root_volume(problem));
            }
            _ => {}
        }
    }
}
