//! The sources of numerical facts. Each is one small file, and one line of [`SOURCES`].
//!
//! A source is offered every [`Request`], and returns no facts where it has nothing to say. It
//! depends on the request alone, so that results do not depend on the threads. The engine does the rest:
//!
//! - A fact may be about any quantity that [`Order`](crate::rules::Order) carries to the one asked
//!   for, such as the error of a design with fewer points, and about any problem that
//!   [`Transfer`](crate::rules::Transfer) carries over. Other facts are kept for later queries.
//! - The norm is sup or L2, never rms. There is no symbol. There is no noise unless it counts.
//!   An error with no samples or no neurons is asked for as `width(0)`. A count may be huge.
//! - Lower bounds on the width serve e2, those without noise serve with noise, and e(n, k) comes from
//!   e1 and e2. Where no costly source gives an upper bound, that on e2 serves e1 and the width, and
//!   that in the sup norm serves L2.
//! - Counts are found by a search over errors, with a goal. They are offered to the sources first,
//!   for what no search finds, such as a noise floor.

mod given;
mod known;
mod lattice;
mod mean_square;
mod neurons;
mod noise;
mod product;
mod rate;
mod sharper;
mod spectral_tail;
mod sup_norm;

use rug::Integer;

use super::errors::{Depth, Solver};
use super::knowledge::split;
use crate::approx::Budget;
use crate::problem::{Problem, Quantity, Samples};
use crate::rules::{Fact, Side, Step};

/// Every source. Within one cost they run in this order, until the goal is met or the bracket closed.
pub(super) const SOURCES: &[(Cost, Source)] = &[
    (Cost::Cheap, spectral_tail::find),
    (Cost::Cheap, spectral_tail::bumps),
    (Cost::Cheap, neurons::formulas),
    (Cost::Cheap, neurons::greedy),
    (Cost::Cheap, given::gaps),
    (Cost::Cheap, noise::floor),
    (Cost::Cheap, noise::by_euclidean_noise),
    (Cost::Cheap, noise::bump),
    (Cost::Cheap, noise::hidden_directions),
    (Cost::Cheap, noise::grid),
    (Cost::Cheap, noise::network),
    (Cost::Costly, known::error),
    (Cost::Costly, known::count),
    (Cost::Costly, given::lower),
    (Cost::Costly, noise::floor),
    (Cost::Costly, noise::by_euclidean_noise),
    (Cost::Costly, noise::hidden_directions),
    (Cost::Costly, noise::hidden_functions),
    (Cost::Costly, noise::design),
    (Cost::Costly, noise::network),
    (Cost::Costly, neurons::greedy),
    (Cost::Costly, neurons::shapes),
    (Cost::Cheap, lattice::pieces),
    (Cost::Costly, product::grid),
    (Cost::Costly, product::star),
    (Cost::Costly, product::tail),
    (Cost::Costly, lattice::find),
    (Cost::Cheap, mean_square::spectral_density),
    (Cost::Costly, mean_square::operator),
    (Cost::Cheap, rate::find),
    (Cost::Cheap, sharper::holes),
    (Cost::Costly, sharper::march),
    (Cost::Costly, sharper::subspace),
    (Cost::Costly, sup_norm::design),
    (Cost::Costly, sup_norm::eigenvalue_tail),
];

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
