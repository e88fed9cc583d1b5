//! The engine's public face, and the order in which it works on queries.

use super::errors::{Depth, Solver};
use super::interval::bits_for;
use super::knowledge::Knowledge;
use super::{Answer, AnswerError, Answers, Bracket, counts};
use crate::approx::Budget;
use crate::problem::{Problem, Quantity, Query};
use crate::rules::Side;

/// The significant digits to which closed forms are proved, unless more are asked for.
const DEFAULT_DIGITS: u32 = 4;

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
    pub fn with_budget(self, budget: Budget) -> Engine {
        Engine { budget, ..self }
    }

    /// Proves closed forms to this many significant digits.
    pub fn with_digits(self, digits: u32) -> Engine {
        Engine { digits, knowledge: Knowledge::default(), ..self }
    }

    /// Uses the general rules alone, so that the closed forms can test them.
    pub fn without_closed_forms(self) -> Engine {
        Engine { closed_forms: false, knowledge: Knowledge::default(), ..self }
    }

    /// Checks that `query` can be answered for `problem`, at no cost.
    pub fn check(problem: &Problem, query: &Query) -> Result<(), AnswerError> {
        Ok(query.check(problem)?)
    }

    /// The bracket on an error or a count.
    pub fn bracket(&mut self, quantity: Quantity) -> Result<Bracket, AnswerError> {
        quantity.check(&self.problem)?;
        let closed_forms = self.closed_forms.then(|| bits_for(self.digits));
        let (knowledge, budget, problem) = (&self.knowledge, &self.budget, &self.problem);
        let solver = Solver { knowledge, budget, depth: Depth::Full, closed_forms };
        let end = |side| match quantity.is_count() {
            true => counts::bound(solver, problem, &quantity, side),
            false => solver.bound(problem, &quantity, side, None),
        };
        let (lower, upper) = rayon::join(|| end(Side::Lower), || end(Side::Upper));
        self.knowledge.publish();
        Ok(Bracket { lower, upper, note: None })
    }

    /// The answer to one query.
    pub fn answer(&mut self, query: impl Into<Query>) -> Result<Answer, AnswerError> {
        Ok(self.answer_all(&[query.into()])?.answers.remove(0))
    }

    /// The answers to several queries, each of which gains from the work on all the others.
    pub fn answer_all(&mut self, queries: &[Query]) -> Result<Answers, AnswerError> {
        let answer = |query: &Query| match query {
            Query::Quantity(quantity) => self.bracket(quantity.clone()).map(Answer::Bracket),
            _ => Err(AnswerError::SymbolicPlan),
        };
        let answers = queries.iter().map(answer).collect::<Result<_, _>>()?;
        Ok(Answers { answers, assumptions: self.assumptions(), complete: !self.budget.is_over() })
    }

    /// What every answer takes for granted, each as a phrase.
    pub fn assumptions(&self) -> Vec<String> {
        let formulas = self.problem.kernel().formulas();
        let mut all: Vec<_> =
            formulas.iter().map(|g| format!("{g} is positive definite")).collect();
        all.sort();
        all.dedup();
        all
    }
}
