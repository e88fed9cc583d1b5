//! The engine's public face, and the order in which it works on queries.

use std::collections::HashSet;

use rayon::prelude::*;

use super::batches::batches;
use super::knowledge::Knowledge;
use super::solver::{Depth, Solver};
use super::sources::{GENERAL_SOURCES, REGION_SOURCES, SOURCES};
use super::{Answer, AnswerError, Answers, Bracket, Combined, Interval};
use crate::approx::Budget;
use crate::problem::{Combination, Problem, Quantity, Query, Samples};
use crate::proof::bracket::{assumptions, check_covariance, check_query};
use crate::rules::{Fact, Side};

/// The significant digits to which closed forms are proved, unless more are asked for.
const DEFAULT_DIGITS: u32 = 4;
/// The most that they are proved to.
const MOST_DIGITS: u32 = 16_000;

/// Answers queries about one problem. What it proves for one query serves all later ones.
pub struct Engine {
    problem: Problem,
    budget: Budget,
    digits: u32,
    closed_forms: bool,
    knowledge: Knowledge,
}

impl Engine {
    /// An engine with the default budget.
    pub fn new(problem: &Problem) -> Engine {
        Engine {
            problem: problem.clone(),
            budget: Budget::default(),
            digits: DEFAULT_DIGITS,
            closed_forms: true,
            knowledge: Knowledge::default(),
        }
    }

    /// Sets the effort, the seed, the time limit and the listener to progress.
    pub fn with_budget(mut self, budget: Budget) -> Engine {
        self.knowledge.forget_tasks();
        Engine { budget, ..self }
    }

    /// Proves closed forms to this many significant digits, up to 16,000.
    pub fn with_digits(self, digits: u32) -> Engine {
        Engine { digits: digits.clamp(1, MOST_DIGITS), knowledge: Knowledge::default(), ..self }
    }

    /// Uses the general rules alone, so that the closed forms can test them.
    pub fn without_closed_forms(self) -> Engine {
        Engine { closed_forms: false, knowledge: Knowledge::default(), ..self }
    }

    /// The problem.
    pub fn problem(&self) -> &Problem {
        &self.problem
    }

    /// Checks that `query` can be answered for `problem`, at no cost.
    pub fn check(problem: &Problem, query: &Query) -> Result<(), AnswerError> {
        check_query(problem, query)
    }

    /// The bracket on an error or a count.
    pub fn bracket(&mut self, quantity: Quantity) -> Result<Bracket, AnswerError> {
        quantity.check(&self.problem)?;
        check_covariance(&self.problem, &quantity)?;
        self.at_each_effort(|engine| {
            engine.refine(&[&quantity], &[Side::Lower, Side::Upper], None, 1.0)
        });
        Ok(self.known_bracket(&quantity))
    }

    /// The upper end of a bracket, with no work on the lower.
    pub fn upper_bound(&mut self, quantity: Quantity) -> Result<Fact, AnswerError> {
        check_query(&self.problem, &quantity.clone().into())?;
        self.at_each_effort(|engine| engine.refine(&[&quantity], &[Side::Upper], None, 1.0));
        Ok(self.known(&quantity, Side::Upper))
    }

    /// The answer to one query.
    pub fn answer(&mut self, query: impl Into<Query>) -> Result<Answer, AnswerError> {
        Ok(self.answer_all(&[query.into()])?.answers.remove(0))
    }

    /// The answers to several queries, each of which gains from the work on all the others.
    pub fn answer_all(&mut self, queries: &[Query]) -> Result<Answers, AnswerError> {
        queries.iter().try_for_each(|query| Engine::check(&self.problem, query))?;
        let mut asked = Vec::new();
        for query in queries {
            match query {
                Query::Quantity(quantity) => asked.push(quantity),
                Query::Combination(all) => asked.extend(all.quantities().iter().map(|(_, q)| q)),
                Query::Plan(_) | Query::Assertion(_) => {}
            }
        }
        self.at_each_effort(|engine| {
            engine.refine(&asked, &[Side::Lower, Side::Upper], None, 1.0);
            for query in queries {
                match query {
                    Query::Plan(plan) => engine.work_on_plan(plan),
                    Query::Assertion(claim) => engine.work_on_assertion(claim),
                    Query::Quantity(_) | Query::Combination(_) => {}
                }
            }
        });
        let complete = !self.budget.is_over();
        let answers = queries.par_iter().map(|query| self.known_answer(query)).collect();
        Ok(Answers { answers, assumptions: assumptions(&self.problem, queries), complete })
    }

    /// What every answer takes for granted, each as a phrase.
    pub fn assumptions(&self) -> Vec<String> {
        self.problem.assumptions()
    }

    /// Works from what is known, with no costly source.
    pub(super) fn solver(&self) -> Solver<'_> {
        Solver {
            knowledge: &self.knowledge,
            budget: &self.budget,
            depth: Depth::Known,
            digits: self.digits,
            closed_forms: self.closed_forms,
            sources: SOURCES,
            general_sources: GENERAL_SOURCES,
            region_sources: REGION_SOURCES,
            last_probe: None,
        }
    }

    /// Does the costly work on some sides of some quantities, at a multiple of the effort. The errors
    /// come first, in a few batches. Each count then starts from all that came before it.
    pub(super) fn refine(
        &mut self,
        asked: &[&Quantity],
        sides: &[Side],
        goal: Option<f64>,
        effort: f64,
    ) {
        let budget = self.budget.clone().with_effort(self.budget.effort() * effort);
        let mut seen = HashSet::new();
        let (counts, mut errors): (Vec<&Quantity>, Vec<&Quantity>) =
            asked.iter().filter(|quantity| seen.insert(**quantity)).partition(|q| q.is_count());
        let stages: Vec<_> = asked.iter().filter_map(|quantity| first_stage(quantity)).collect();
        let stages: Vec<_> = stages.iter().filter(|stage| seen.insert(stage)).collect();
        errors.extend(stages);
        let (both, single): (Vec<_>, Vec<_>) =
            errors.into_iter().partition(|error| matches!(error, Quantity::E { .. }));
        let batches = batches(&single);
        for batch in batches.iter().chain([&both]).map(Vec::as_slice).chain(counts.chunks(1)) {
            let solver = Solver { budget: &budget, depth: Depth::Full, ..self.solver() };
            let jobs: Vec<_> =
                batch.iter().flat_map(|q| sides.iter().map(move |side| (*q, *side))).collect();
            jobs.into_par_iter().with_max_len(1).for_each(|(quantity, side)| {
                solver.side(&self.problem, quantity, side, goal);
            });
            self.knowledge.publish();
        }
    }

    /// One side of a quantity, from what is known.
    pub(super) fn known(&self, quantity: &Quantity, side: Side) -> Fact {
        self.solver().side(&self.problem, quantity, side, None)
    }

    pub(super) fn known_bracket(&self, quantity: &Quantity) -> Bracket {
        let (lower, upper) = (self.known(quantity, Side::Lower), self.known(quantity, Side::Upper));
        Bracket::new(lower, upper).with_estimate(self.estimate(quantity))
    }

    /// The unproved error or count of the best design that the search saw, if it kept one.
    pub(super) fn estimate(&self, quantity: &Quantity) -> Option<f64> {
        self.knowledge.estimate(&self.problem, quantity)
    }

    /// Does `work` at the default effort and at each double of it, up to this engine's. So a run with more
    /// effort proves all that one with less does.
    pub(super) fn at_each_effort(&mut self, mut work: impl FnMut(&mut Engine)) {
        let whole = self.budget.clone();
        let doubled = |effort: &f64| {
            Some(2.0 * effort).filter(|next| *next <= whole.effort() && !whole.is_over())
        };
        for effort in std::iter::successors(Some(whole.effort().min(1.0)), doubled) {
            self.budget = whole.clone().with_effort(effort);
            work(self);
        }
        self.budget = whole;
    }

    /// A formula of quantities from what is known, with `adjust` applied to each open bracket.
    pub(super) fn combine(
        &self,
        all: &Combination,
        adjust: impl Fn(Interval) -> Interval,
    ) -> Combined {
        let parts = all.quantities().iter().map(|(_, q)| self.known_bracket(q)).collect();
        Combined::new(all, parts, self.digits, adjust)
    }

    fn known_answer(&self, query: &Query) -> Answer {
        match query {
            Query::Quantity(quantity) => Answer::Bracket(self.known_bracket(quantity)),
            Query::Combination(all) => match all.as_quantity() {
                Some(quantity) => Answer::Bracket(self.known_bracket(quantity)),
                None => Answer::Combined(self.combine(all, |interval| interval)),
            },
            Query::Plan(plan) => Answer::Plan(self.planned(plan)),
            Query::Assertion(claim) => Answer::Decision(self.decision(claim)),
        }
    }
}

/// The error of the samples on which a quantity rests. Many queries may share it.
fn first_stage(quantity: &Quantity) -> Option<Quantity> {
    match quantity {
        Quantity::E { samples, .. } | Quantity::N { samples: Some(samples), .. } => {
            Some(Quantity::E2(samples.clone()))
        }
        Quantity::K { given: Some(given), .. } => {
            Some(Quantity::E2(Samples::Points(given.clone())))
        }
        _ => None,
    }
}
