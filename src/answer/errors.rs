//! One side of one quantity: the best of the closed forms, the sources and the related errors.

use rug::Integer;

use super::interval::bits_for;
use super::knowledge::{Knowledge, Task, is_tighter};
use super::sources::{Cost, Request, SOURCES};
use super::{counts, formulas};
use crate::approx::Budget;
use crate::expr::Real;
use crate::problem::{Count, Design, Noise, Norm, Problem, Quantity, Samples};
use crate::rules::{
    ClosedForm, Fact, Means, Order, Side, Step, Transfer, Trivial, TwoStages, Value,
};
use crate::search::extended_design;

/// A bracket whose ends are this close, relatively, is not worth a costly source.
const CLOSED: f64 = 1e-4;

/// How far to go for a bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Depth {
    /// Cheap sources.
    Cheap,
    /// Those, and the published facts.
    Known,
    /// Those, and costly sources.
    Full,
}

/// Finds bounds, at one depth and on one budget.
#[derive(Clone, Copy)]
pub(super) struct Solver<'a> {
    pub knowledge: &'a Knowledge,
    pub budget: &'a Budget,
    pub depth: Depth,
    pub digits: u32,
    pub closed_forms: bool,
}

/// The search for one bound, with the best so far.
struct Attempt<'a> {
    solver: Solver<'a>,
    problem: &'a Problem,
    quantity: &'a Quantity,
    side: Side,
    goal: Option<f64>,
    best: Fact,
}

/// The same problem with exact samples.
pub(super) fn noiseless(problem: &Problem) -> Problem {
    problem.clone().with_noise(Noise::Exact).expect("exact samples suit every problem")
}

/// Roughly, the L2 norm of the constant 1.
fn root_volume(problem: &Problem) -> f64 {
    problem.domain().volume().enclose(64).sqrt().to_f64()
}

impl<'a> Solver<'a> {
    /// The same solver at another depth.
    pub fn at(self, depth: Depth) -> Solver<'a> {
        Solver { depth, ..self }
    }

    /// Applies a rule. A refusal gives nothing.
    pub fn derive(self, problem: &Problem, step: impl Into<Step>, from: Vec<Fact>) -> Option<Fact> {
        Fact::derive(problem, step, from, self.budget).ok()
    }

    /// The closed form, if there is one and they are switched on.
    pub fn closed_form(self, problem: &Problem, quantity: &Quantity, side: Side) -> Option<Fact> {
        let step = ClosedForm { quantity: quantity.clone(), side, bits: bits_for(self.digits) };
        self.closed_forms.then(|| self.derive(problem, step, Vec::new()))?
    }

    /// What `fact` says of a quantity of a problem, if anything.
    pub fn carry(self, mut fact: Fact, problem: &Problem, quantity: &Quantity) -> Option<Fact> {
        if fact.problem() != problem {
            fact = self.derive(problem, Transfer, vec![fact])?;
        }
        if fact.quantity() != quantity {
            fact = self.derive(problem, Order { quantity: quantity.clone() }, vec![fact])?;
        }
        Some(fact)
    }

    /// One side of any quantity, be it a count or have it symbols.
    pub fn side(
        self,
        problem: &Problem,
        quantity: &Quantity,
        side: Side,
        goal: Option<f64>,
    ) -> Fact {
        let is_local = matches!(quantity, Quantity::LocalE1 { .. } | Quantity::LocalN { .. });
        if quantity.is_symbolic() || problem.radius().is_none() && !is_local {
            formulas::bound(self, problem, quantity, side)
        } else if quantity.is_count() {
            counts::bound(self, problem, quantity, side)
        } else {
            self.bound(problem, quantity, side, goal)
        }
    }

    /// An upper bound on the error of the given points and at most `count` more, which are searched for
    /// if the depth allows that.
    pub fn beyond(
        self,
        problem: &Problem,
        given: &Design,
        count: &Integer,
        goal: Option<f64>,
    ) -> Option<Fact> {
        let count = count.to_usize().filter(|count| *count > 0 && self.depth == Depth::Full)?;
        let all = Samples::Points(extended_design(problem, given, count, self.budget)?);
        Some(self.bound(problem, &Quantity::E2(all), Side::Upper, goal))
    }

    /// The best bound at this depth, for known arguments. A count gets no search here.
    pub fn bound(
        self,
        problem: &Problem,
        quantity: &Quantity,
        side: Side,
        goal: Option<f64>,
    ) -> Fact {
        let attempt = |best| Attempt { solver: self, problem, quantity, side, goal, best };
        let trivial = || Trivial::about(problem, quantity, side);
        if let Some((plain, same, factor)) = plainer(problem, quantity) {
            let fact = self.bound(&plain, &same, side, goal.map(|goal| goal * factor));
            return self.carry(fact, problem, quantity).unwrap_or_else(trivial);
        }
        let task =
            |costly| Task { problem: problem.clone(), quantity: quantity.clone(), side, costly };
        let shallower = |depth| self.at(depth).bound(problem, quantity, side, None);
        match self.depth {
            Depth::Cheap => self.knowledge.once(task(None), || attempt(trivial()).cheaply()),
            Depth::Known => attempt(shallower(Depth::Cheap)).by_recall(),
            Depth::Full => {
                let costly = Some((self.budget.effort().to_bits(), goal.map(f64::to_bits)));
                self.knowledge.once(task(costly), || attempt(shallower(Depth::Known)).fully())
            }
        }
    }
}

/// An equal error that is plainer to state, and roughly its ratio to this one.
fn plainer(problem: &Problem, quantity: &Quantity) -> Option<(Problem, Quantity, f64)> {
    let nothing = Quantity::width(0);
    if quantity.is_count() {
        None
    } else if *quantity != nothing && Means::of(quantity).is_some_and(|means| means.is_nothing()) {
        Some((problem.clone(), nothing, 1.0))
    } else if !quantity.counts_noise() && !problem.noise().is_exact() {
        Some((noiseless(problem), quantity.clone(), 1.0))
    } else if problem.norm() == Norm::Rms {
        Some((problem.clone().with_norm(Norm::L2), quantity.clone(), root_volume(problem)))
    } else {
        None
    }
}

impl Attempt<'_> {
    fn cheaply(mut self) -> Fact {
        self.offer(self.solver.closed_form(self.problem, self.quantity, self.side));
        self.consult(Cost::Cheap);
        self.relate();
        self.borrow();
        self.best
    }

    fn by_recall(mut self) -> Fact {
        self.offer(self.solver.knowledge.recall(self.problem, self.quantity, self.side).cloned());
        self.relate();
        self.borrow();
        self.best
    }

    fn fully(mut self) -> Fact {
        if !self.is_done() {
            let known = self.best.clone();
            self.solver.budget.report(&self.quantity.to_string());
            self.relate();
            if !self.consult(Cost::Costly) {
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
                && (logarithm(self.best.value()) - logarithm(other.value())).abs() < CLOSED
    }

    /// Asks the sources of one cost, and says whether any had a bound.
    fn consult(&mut self, cost: Cost) -> bool {
        let mut answered = false;
        for (_, source) in SOURCES.iter().filter(|(own, _)| *own == cost) {
            let Attempt { solver, problem, quantity, side, goal, ref best } = *self;
            let budget = solver.budget;
            if self.is_done() {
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
                if !is_free {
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
            (_, Side::Lower, Norm::Sup) if is_free => {
                self.try_error(&in_norm(Norm::L2), quantity, root_volume(problem));
            }
            _ => {}
        }
    }
}

/// Roughly, the natural logarithm of a bound, which may be far outside binary64's range.
pub(super) fn logarithm(value: &Value) -> f64 {
    match value {
        Value::Number(number) if number.is_positive() => number.enclose(64).ln().to_f64(),
        Value::Number(_) => f64::NEG_INFINITY,
        value => value.to_f64(),
    }
}
