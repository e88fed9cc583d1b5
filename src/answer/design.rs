//! Sample points for a user to take, with the proved error of exactly those points.

use std::collections::HashSet;

use nalgebra::DMatrix;
use rug::{Integer, Rational};

use super::knowledge::is_tighter;
use super::knowledge::whole;
use super::solver::{Depth, Solver};
use super::{Answer, AnswerError, Answers, Bracket, Engine};
use crate::expr::{Real, nearest_f64};
use crate::problem::{Count, Design, Noise, PointStream, Quantity, Samples, Tolerance};
use crate::proof::bracket::{MOST_DESIGN_POINTS, check_covariance};
use crate::rules::{Fact, Gaps, Side, Step, Trivial, Value};
use crate::search::filling;
use crate::search::scattered::{MOST_PLACED, new_points};

/// The points that are made at a time to fill a design up.
const BATCH: u64 = 4096;
/// The most points that are added where rounding the best ones to decimals misses the error.
const MOST_ADDED: u64 = 2;
/// The most points that are searched for where the best bound is for points that no decimals spell.
const MOST_SEARCHED: u64 = 400;

/// What a design is for.
#[derive(Clone, Debug)]
pub enum DesignGoal {
    /// The least error from this many new points.
    Points(u64),
    /// The fewest new points for this error.
    Error(Real),
}

/// New sample points, and what is proved of them.
#[derive(Clone, Debug)]
pub struct Designed {
    /// For an error to reach, the bracket on the fewest new points.
    pub count: Option<Bracket>,
    /// The upper end is the error of the new points together with the given ones. No design of that many
    /// points gets below the lower end. There is none if the error was not reached.
    pub error: Option<Bracket>,
    new: u64,
    /// The number of given points.
    held: usize,
    /// The number of given points that lead those of the upper end.
    skipped: usize,
    /// The new points, where they are not just those of the upper end.
    listed: Option<Design>,
}

impl Designed {
    /// The new points, whose coordinates are decimals. If the bound rests on fewer than were asked for,
    /// the rest go where the error is largest, or past a few thousand are spread evenly.
    pub fn points(&self) -> Option<PointStream> {
        let upper = &self.error.as_ref()?.upper;
        let domain = upper.problem().domain().clone();
        // The sequence starts at the middle, which many designs hold, and earlier batches took its next points.
        let first = 1 + self.held as u64;
        let rest = (0..).map_while(move |batch| {
            let points = filling(&domain, first + batch * BATCH, BATCH as usize);
            Design::near(&domain, points.as_ref(), 9).map(PointStream::from)
        });
        let (named, skipped) = match &self.listed {
            Some(listed) => (Some(listed.clone().into()), 0),
            None => (upper.points(), self.skipped),
        };
        let named = named.into_iter().flatten().skip(skipped);
        Some(PointStream::new(self.new, named.chain(rest.flatten())))
    }

    /// The [new points](Designed::points), one a row, each coordinate rounded to binary64.
    pub fn to_matrix(&self) -> Option<DMatrix<f64>> {
        let dimension = self.error.as_ref()?.upper.problem().dimension();
        let coordinates = self.points()?.flatten().map(|x| nearest_f64(&x));
        Some(DMatrix::from_row_iterator(self.new as usize, dimension, coordinates))
    }

    /// Each bracket with the text of its query, as answers.
    pub fn answers(&self, engine: &Engine) -> (Vec<String>, Answers) {
        let brackets = || self.count.iter().chain(&self.error);
        let answers = brackets().cloned().map(Answer::Bracket).collect();
        let complete = !engine.solver().budget.is_over();
        let queries = brackets().map(|bracket| bracket.quantity().to_string()).collect();
        (queries, Answers { answers, assumptions: engine.assumptions(), complete })
    }
}

fn e2(count: impl Into<Integer>) -> Quantity {
    Quantity::E2(Samples::Count(Count::Known(count.into())))
}

/// Whether a bound holds only for points that no decimals spell, or for points that it does not list.
fn is_ideal(fact: &Fact) -> bool {
    match fact.step() {
        Step::ClosedForm(_) => true,
        Step::Order(_) | Step::Shortening(_) | Step::Transfer(_) => {
            fact.premises().iter().any(is_ideal)
        }
        Step::Trivial(_) => false,
        _ => fact.points().is_none() && *fact.quantity() != Quantity::width(0),
    }
}

/// The bound on an error from which a bound on a count comes.
fn error_behind(count: &Fact) -> Option<&Fact> {
    match count.step() {
        Step::Inversion(_) => count.premises().first(),
        _ => count.premises().iter().find_map(error_behind),
    }
}

/// The tightest of some bounds, and of equal ones the first.
fn tightest(facts: impl IntoIterator<Item = Fact>) -> Option<Fact> {
    facts.into_iter().reduce(|best, fact| if is_tighter(&fact, &best) { fact } else { best })
}

impl Engine {
    /// Chooses new sample points, beside any that are given.
    pub fn design(
        &mut self,
        goal: DesignGoal,
        given: Option<Design>,
    ) -> Result<Designed, AnswerError> {
        Quantity::e2(0).check(self.problem())?;
        self.problem().radius().ok_or(AnswerError::SymbolicDesign)?;
        given.as_ref().map(|given| given.check(self.problem().domain())).transpose()?;
        let given = given.filter(|given| !given.is_empty());
        let held = given.as_ref().map_or(0, Design::len);
        let in_limit = |new: Integer| {
            new.to_u64()
                .filter(|new| *new <= MOST_DESIGN_POINTS)
                .ok_or(AnswerError::DesignTooLarge(new))
        };
        let (count, found) = match goal {
            DesignGoal::Points(new) => {
                let all = e2(in_limit(new.into())? + held as u64);
                check_covariance(self.problem(), &all)?;
                let sides = [Side::Lower, Side::Upper];
                let mut facts = Vec::new();
                self.at_each_effort(|engine| {
                    engine.refine(
                        &[&all],
                        &sides[..if given.is_some() { 1 } else { 2 }],
                        None,
                        1.0,
                    );
                    facts.push(engine.best_points(new, given.as_ref()));
                });
                (None, tightest(facts).map(|fact| (new, fact)))
            }
            DesignGoal::Error(error) => {
                let most = Value::Number(error.clone());
                let error = Tolerance::tolerance(error.into())?;
                let count = self.bracket(Quantity::K { error, given: given.clone() })?;
                let new = whole(&count.upper).map(in_limit).transpose()?;
                let found = new.and_then(|new| {
                    let behind = error_behind(&count.upper).filter(|fact| !is_ideal(fact));
                    let listed = |new| (new, self.best_points(new, None));
                    let reaches =
                        |fact: &Fact| fact.value().compare(&most).is_some_and(|o| o.is_le());
                    let rounded =
                        || (new..=new + MOST_ADDED).map(listed).find(|(_, fact)| reaches(fact));
                    behind.map(|fact| (new, fact.clone())).or_else(rounded)
                });
                (Some(count), found)
            }
        };
        let Some((new, upper)) = found else {
            return Ok(Designed { count, error: None, new: 0, held, skipped: 0, listed: None });
        };
        let is_led = |given: &&Design| {
            matches!(upper.quantity(), Quantity::E2(Samples::Points(all))
                if all.points().take(held).eq(given.points()))
        };
        let skipped = given.as_ref().filter(is_led).map_or(0, Design::len);
        let lower = self.known(&e2(new + held as u64), Side::Lower);
        let listed =
            self.completed(upper.points().into_iter().flatten().skip(skipped), given.as_ref(), new);
        let estimate = self.estimate(upper.quantity());
        let error = Bracket { note: None, ..Bracket::new(lower, upper).with_estimate(estimate) };
        Ok(Designed { count, error: Some(error), new, held, skipped, listed })
    }

    /// The `named` points of a bound, without exact samples that would be taken twice, and then as many more
    /// as make `new`. There are none if the points are too many.
    fn completed(
        &self,
        named: impl Iterator<Item = Vec<Rational>>,
        given: Option<&Design>,
        new: u64,
    ) -> Option<Design> {
        let (problem, held) = (self.problem(), given.map_or(0, Design::len));
        let new = Some(new as usize).filter(|new| held + new <= MOST_PLACED)?;
        let mut all: Vec<Vec<Rational>> =
            given.iter().flat_map(|given| given.points()).map(<[_]>::to_vec).collect();
        let mut seen: HashSet<_> = all.iter().cloned().collect();
        let mut is_new =
            |point: &Vec<Rational>| !problem.noise().is_exact() || seen.insert(point.clone());
        all.extend(named.take(new).filter(&mut is_new));
        let taken = Design::new(problem.domain(), all.concat()).ok()?;
        let more = new_points(problem, &taken, held + new - all.len(), self.solver().budget);
        all.extend(more.iter().flat_map(Design::points).map(<[_]>::to_vec).filter(is_new));
        Design::new(problem.domain(), all[held..].concat()).ok()
    }

    /// The best bound for decimals: at most `new` of them, after the given points or without them.
    fn best_points(&self, new: u64, given: Option<&Design>) -> Fact {
        let (problem, alone) = (self.problem(), e2(new));
        let solver = Solver { depth: Depth::Full, ..self.solver() };
        let extended = given.and_then(|given| solver.beyond(problem, given, &new.into(), None));
        let fresh = match extended {
            Some(_) => self.known(&alone, Side::Upper),
            None => solver.bound(problem, &alone, Side::Upper, None),
        };
        let searched = || {
            let none =
                Design::new(problem.domain(), Vec::new()).ok().filter(|_| extended.is_none())?;
            solver.beyond(problem, &none, &new.min(MOST_SEARCHED).into(), None)
        };
        let even =
            || Gaps::best(problem, new).and_then(|step| solver.derive(problem, step, vec![]));
        let fresh = if is_ideal(&fresh) { even().or_else(searched) } else { Some(fresh) };
        // The first rows of a covariance belong to the given points, so new ones cannot stand alone.
        let has_rows = matches!(problem.noise(), Noise::L2 { covariance: Some(_), .. });
        let fresh = fresh.filter(|_| given.is_none() || !has_rows);
        let unchanged = given.filter(|_| extended.is_none()).map(|given| {
            solver.bound(problem, &Quantity::E2(Samples::Points(given.clone())), Side::Upper, None)
        });
        let nothing = (new == 0).then(|| self.known(&alone, Side::Upper));
        let facts = extended.into_iter().chain(fresh).chain(unchanged).chain(nothing);
        tightest(facts).unwrap_or_else(|| Trivial::about(problem, &alone, Side::Upper))
    }
}
