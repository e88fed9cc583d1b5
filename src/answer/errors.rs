//! One side of one quantity: the best of the closed forms, the sources and the related errors.

use rug::Integer;

use super::attempt::Attempt;
use super::knowledge::Task;
use super::solver::{Depth, Solver, noiseless, root_volume};
use super::{counts, formulas};
use crate::problem::{Design, Norm, Problem, Quantity, Samples};
use crate::rules::{Fact, Means, Side, Trivial};
use crate::search::extended_design;

impl Solver<'_> {
    /// One side of any quantity, be it a count or have it symbols.
    pub fn side(
        self,
        problem: &Problem,
        quantity: &Quantity,
        side: Side,
        goal: Option<f64>,
    ) -> Fact {
        let is_local = matches!(quantity, Quantity::LocalE1 { .. } | Quantity::LocalN { .. });
        if let Some(figure) = quantity.figure() {
            self.figure(quantity, figure, side, goal)
        } else if quantity.is_symbolic() || problem.radius().is_none() && !is_local {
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
    } else if *quantity != nothing
        && Means::of(quantity).is_some_and(|means| means.is_nothing(problem))
    {
        Some((problem.clone(), nothing, 1.0))
    } else if !quantity.counts_noise() && !problem.noise().is_exact() {
        Some((noiseless(problem), quantity.clone(), 1.0))
    } else if problem.norm() == Norm::Rms && problem.domain().is_box() {
        // A region's volume is only enclosed, so a way through L2 and back would lose some of a bound.
        Some((problem.clone().with_norm(Norm::L2), quantity.clone(), root_volume(problem)))
    } else {
        None
    }
}
