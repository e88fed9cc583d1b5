//! What a certificate claims of its steps and results, and whether facts bear that out.
//!
//! Another processor rounds the approximate solves differently, and so proves slightly different
//! bounds. A claim that may depend on that is weakened by [`SLACK`] when it is written. The check has
//! no tolerance: each claim must follow exactly from what is derived again.

use rug::Rational;
use serde::{Deserialize, Serialize};

use crate::expr::{Expr, Real, parse_decimal};
use crate::number::Rounding;
use crate::proof::bracket::{Answer, End, Interval, Verdict};
use crate::rules::{Condition, Fact, SLACK, Side, Step};

/// A bound on one quantity.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Claim {
    quantity: String,
    pub side: Side,
    bound: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    valid_for: Vec<String>,
}

/// The answer to one question.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Statement {
    query: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    bracket: Option<[String; 2]>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    valid_for: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    neurons: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    samples: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    verdict: Option<String>,
}

/// Whether every processor derives the same value.
fn is_portable(fact: &Fact) -> bool {
    match fact.step() {
        _ if fact.quantity().is_count() => true,
        Step::ClosedForm(_) | Step::Gaps(_) | Step::Trivial(_) => true,
        Step::Rate(_) | Step::SharpRate(_) => true,
        Step::Order(_) | Step::Shortening(_) | Step::Transfer(_) | Step::TwoStages(_) => {
            fact.premises().iter().all(is_portable)
        }
        _ => false,
    }
}

fn rounded(end: &End, side: Side, digits: u32) -> String {
    end.text(digits, if side == Side::Lower { Rounding::Down } else { Rounding::Up })
}

/// The text of a bound that follows from `end`, with room for another processor unless it is portable.
fn spelled(end: &End, side: Side, digits: u32, is_portable: bool) -> String {
    let factor = |grows: bool| Rational::from((if grows { SLACK + 1 } else { SLACK - 1 }, SLACK));
    let is_upper = side == Side::Upper;
    let weaker = match end {
        _ if is_portable => None,
        End::Number(number) => Some(End::Number(number * factor(number.is_positive() == is_upper))),
        End::Formula(formula) => Some(End::Formula(formula * factor(is_upper))),
        _ => None,
    };
    let weaker = weaker.map(|weaker| rounded(&weaker, side, digits));
    weaker
        .filter(|text| follows(text, end, side, digits))
        .unwrap_or_else(|| rounded(end, side, digits))
}

/// Whether the bound that `text` spells is proved to follow from `end`.
fn follows(text: &str, end: &End, side: Side, digits: u32) -> bool {
    let claimed = || match (text, parse_decimal(text)) {
        ("inf", _) => Some(End::Infinity),
        ("-inf", _) => Some(End::MinusInfinity),
        (_, Ok(number)) => Some(End::Number(Real::from(number))),
        _ => text.parse::<Expr>().ok().map(End::Formula),
    };
    text == rounded(end, side, digits)
        || claimed().is_some_and(|claimed| match side {
            Side::Lower => claimed.is_at_most(end),
            Side::Upper => end.is_at_most(&claimed),
        })
}

fn texts(conditions: &[Condition]) -> Vec<String> {
    conditions.iter().map(Condition::to_string).collect()
}

fn ranges(valid_for: &[String]) -> String {
    valid_for.iter().map(|range| format!(", for {range}")).collect()
}

/// Text from the file, made safe and short enough for a message.
fn shown(text: &str) -> String {
    text.chars().take(200).map(|c| if c.is_control() { ' ' } else { c }).collect()
}

impl Claim {
    /// What is recorded of a fact.
    pub fn of(fact: &Fact, digits: u32) -> Claim {
        Claim::spelling(fact, digits, is_portable(fact))
    }

    fn spelling(fact: &Fact, digits: u32, is_portable: bool) -> Claim {
        Claim {
            quantity: fact.quantity().to_string(),
            side: fact.side(),
            bound: spelled(&End::of(fact), fact.side(), digits, is_portable),
            valid_for: texts(fact.value().conditions()),
        }
    }

    /// Checks that it follows from `fact`.
    pub fn check(&self, fact: &Fact, digits: u32) -> Result<(), String> {
        let proved = Claim::spelling(fact, digits, true);
        let holds = (&self.quantity, self.side, &self.valid_for)
            == (&proved.quantity, proved.side, &proved.valid_for)
            && follows(&self.bound, &End::of(fact), self.side, digits);
        holds.then_some(()).ok_or_else(|| {
            format!("it claims {}, but its rule proves {}", self.text(), proved.text())
        })
    }

    fn text(&self) -> String {
        let relation = if self.side == Side::Lower { ">=" } else { "<=" };
        shown(&format!("{} {relation} {}{}", self.quantity, self.bound, ranges(&self.valid_for)))
    }
}

fn interval(answer: &Answer) -> Option<Interval> {
    match answer {
        Answer::Bracket(bracket) => Some(bracket.interval()),
        Answer::Combined(combined) => Some(combined.interval.clone()),
        Answer::Plan(plan) => Some(plan.cost.clone()),
        Answer::Decision(_) => None,
    }
}

impl Statement {
    /// What is recorded of the answer to the question with this text.
    pub fn of(query: &str, answer: &Answer, digits: u32) -> Statement {
        let is_plan = matches!(answer, Answer::Plan(_));
        Statement::spelling(
            query,
            answer,
            digits,
            is_plan || answer.facts().into_iter().all(is_portable),
        )
    }

    fn spelling(query: &str, answer: &Answer, digits: u32, is_portable: bool) -> Statement {
        let ends = |Interval { lower, upper }| {
            [(lower, Side::Lower), (upper, Side::Upper)]
                .map(|(end, side)| spelled(&end, side, digits, is_portable))
        };
        let bracket = interval(answer).map(ends);
        let mut statement = Statement { query: query.to_owned(), bracket, ..Statement::default() };
        match answer {
            Answer::Bracket(bracket) => statement.valid_for = texts(&bracket.valid_for()),
            Answer::Combined(combined) => statement.valid_for = texts(&combined.valid_for()),
            Answer::Plan(plan) => {
                statement.neurons = plan.choice.as_ref().map(|pair| pair.neurons.to_string());
                statement.samples = plan.choice.as_ref().map(|pair| pair.samples.to_string());
            }
            Answer::Decision(decision) => statement.verdict = Some(decision.verdict.to_string()),
        }
        statement
    }

    /// Checks that it follows from the answer to the question with this text.
    pub fn check(&self, query: &str, answer: &Answer, digits: u32) -> Result<(), String> {
        let proved = Statement::spelling(query, answer, digits, true);
        let mut weakened = proved.clone();
        if let (Some([lower, upper]), Some(interval)) = (&self.bracket, interval(answer))
            && follows(lower, &interval.lower, Side::Lower, digits)
            && follows(upper, &interval.upper, Side::Upper, digits)
        {
            weakened.bracket.clone_from(&self.bracket);
        }
        if proved.verdict.is_some() && self.verdict == Some(Verdict::Undecided.to_string()) {
            weakened.verdict.clone_from(&self.verdict);
        }
        (*self == weakened).then_some(()).ok_or_else(|| {
            format!("it claims {}, but its steps give {}", self.text(), proved.text())
        })
    }

    fn text(&self) -> String {
        let mut text = self.query.clone();
        text.extend(self.bracket.iter().map(|[lower, upper]| format!(" in [{lower}, {upper}]")));
        text += &ranges(&self.valid_for);
        text.extend(self.neurons.iter().map(|count| format!(" with {count} neurons")));
        text.extend(self.samples.iter().map(|count| format!(" and {count} samples")));
        text.extend(self.verdict.iter().map(|verdict| format!(" as {verdict}")));
        shown(&text)
    }
}
