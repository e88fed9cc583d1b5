//! What a search for a bound works with, and what it asks of a source.

use rug::Integer;

use super::knowledge::{Knowledge, split};
use crate::approx::Budget;
use crate::problem::{Noise, Problem, Quantity, Samples};
use crate::proof::bracket::bits_for;
use crate::rules::{ClosedForm, Fact, Order, Side, Step, Transfer};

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
    pub sources: &'a [(Cost, Source)],
    /// Those for a problem that is not plain.
    pub general_sources: &'a [(Cost, Source)],
    /// Both lists for a domain that is no box.
    pub region_sources: [&'a [(Cost, Source)]; 2],
    /// What the last probe found, within the search for a count.
    pub last_probe: Option<&'a Fact>,
}

/// The same problem with exact samples.
pub(super) fn noiseless(problem: &Problem) -> Problem {
    problem.clone().with_noise(Noise::Exact).expect("exact samples suit every problem")
}

/// Roughly, the L2 norm of the constant 1.
pub(super) fn root_volume(problem: &Problem) -> f64 {
    problem.domain().measure().sqrt().to_f64()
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
}

/// Finds facts for a request.
pub(super) type Source = fn(&Request) -> Vec<Fact>;

/// How freely a source may be called.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Cost {
    /// About a millisecond at most. A search for a count calls it a hundred times, with no goal.
    Cheap,
    /// Anything more. A search for a count calls it a few times.
    Costly,
}

/// One side of one quantity, for which a source is asked.
pub(super) struct Request<'a> {
    pub problem: &'a Problem,
    pub quantity: &'a Quantity,
    pub side: Side,
    /// An error that is all that the asker needs: an upper bound of at most this, or a lower bound
    /// above it.
    pub goal: Option<f64>,
    pub budget: &'a Budget,
    /// The best bound so far. A source that cannot beat it should return at once.
    pub best: &'a Fact,
    pub(super) solver: Solver<'a>,
}

impl Request<'_> {
    /// k, if this is a request for `side` of e2(k).
    pub fn e2(&self, side: Side) -> Option<&Integer> {
        match self.quantity {
            Quantity::E2(Samples::Count(count)) if self.side == side => count.known(),
            _ => None,
        }
    }

    /// n, if this is a request for `side` of e1(n).
    pub fn e1(&self, side: Side) -> Option<&Integer> {
        match self.quantity {
            Quantity::E1(count) if self.side == side => count.known(),
            _ => None,
        }
    }

    /// k, if this is a request for `side` of width(k).
    pub fn width(&self, side: Side) -> Option<&Integer> {
        match self.quantity {
            Quantity::Width(count) if self.side == side => count.known(),
            _ => None,
        }
    }

    /// The costly bound for the nearest count, from whose witness a search may start.
    pub fn neighbour(&self) -> Option<&Fact> {
        let Request { problem, quantity, side, goal, solver, .. } = *self;
        let count = split(quantity).1;
        let distance = |other: &Integer| Integer::from(other - &count).abs();
        // A request with no goal may be shared with the other side, which knows nothing of this probe.
        let last = solver.last_probe.filter(|fact| goal.is_some() && fact.side() == side);
        let published = solver.knowledge.probes(problem, quantity, side).map(|(_, fact)| fact);
        last.into_iter().chain(published).min_by_key(|fact| distance(&split(fact.quantity()).1))
    }

    /// Whether costly work is allowed, for a source that is listed at both costs.
    pub fn is_costly(&self) -> bool {
        self.solver.depth == Depth::Full
    }

    /// Applies a rule to the request's problem. A refusal gives nothing.
    pub fn derive(&self, step: impl Into<Step>, premises: Vec<Fact>) -> Option<Fact> {
        self.solver.derive(self.problem, step, premises)
    }

    /// The engine's bound on another error, of this problem or a related one. It calls costly sources
    /// only for a costly source. Asking must not lead back to the same request.
    pub fn ask(
        &self,
        problem: &Problem,
        quantity: &Quantity,
        side: Side,
        goal: Option<f64>,
    ) -> Fact {
        self.solver.bound(problem, quantity, side, goal)
    }

    /// The same from cheap sources alone.
    pub fn ask_cheaply(&self, problem: &Problem, quantity: &Quantity, side: Side) -> Fact {
        self.solver.at(Depth::Cheap).bound(problem, quantity, side, None)
    }
}
