//! A spec's results as JSON, one result a line.
//!
//! Counts and coordinates may have more digits than serde_json's numbers hold, so the values are
//! put together here, and serde_json writes the strings.

use std::io::{self, Write};

use serde_json::{Map, Value, json};

use super::coordinates::coordinates;
use super::network::network_json;
use super::results::{Results, Row};
use crate::expr::{Real, parse_decimal};
use crate::number::Rounding;
use crate::proof::bracket::{Answer, End, Planned};

/// The version of the layout.
pub(crate) const FORMAT: u32 = 1;
/// What is said of points for which the printed bound is not proved.
const ROUNDED_DESIGN: &str =
    "these points are rounded, and the bound is proved for them before rounding";

/// Writes the key `results`, and an object of each result's keys and values.
pub(crate) fn write_results(
    out: &mut dyn Write,
    results: impl Iterator<Item = Vec<(&'static str, String)>>,
) -> io::Result<()> {
    write!(out, "  \"results\": [")?;
    for (index, fields) in results.enumerate() {
        let fields: Vec<_> =
            fields.iter().map(|(key, value)| format!("\"{key}\": {value}")).collect();
        write!(out, "{}\n    {{{}}}", if index == 0 { "" } else { "," }, fields.join(", "))?;
    }
    write!(out, "\n  ]")
}

impl Results<'_> {
    /// Writes the problem, the assumptions, the results in their order, and any definitions.
    pub fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "{{\n  \"format\": {FORMAT},\n  \"problem\": {},", self.problem_json())?;
        writeln!(out, "  \"assumptions\": {},", json!(self.answers.assumptions))?;
        writeln!(out, "  \"complete\": {},", self.answers.complete)?;
        write_results(out, self.rows.iter().map(|row| self.fields(row)))?;
        if !self.definitions.is_empty() {
            write!(out, ",\n  \"definitions\": {}", json!(self.definitions))?;
        }
        writeln!(out, "\n}}")
    }

    pub(crate) fn problem_json(&self) -> Value {
        let (functions, others): (Vec<_>, Vec<_>) =
            self.problem.statements().into_iter().partition(|(keyword, _)| *keyword == "function");
        let (constraints, others): (Vec<_>, Vec<_>) =
            others.into_iter().partition(|(keyword, _)| *keyword == "where");
        let mut problem: Map<_, _> =
            others.into_iter().map(|(keyword, text)| (keyword.into(), text.into())).collect();
        for (key, list) in [("functions", functions), ("where", constraints)] {
            if !list.is_empty() {
                problem.insert(key.into(), list.into_iter().map(|(_, text)| text).collect());
            }
        }
        problem.into()
    }

    /// Whether the upper end as it is printed, or a plan's error, is proved for the points as they are listed.
    fn holds_for_listed_points(&self, answer: &Answer) -> bool {
        let (fact, limit) = match answer {
            Answer::Bracket(bracket) => {
                let printed =
                    parse_decimal(&End::of(&bracket.upper).text(self.digits, Rounding::Up));
                (&bracket.upper, printed.ok().map(Real::from))
            }
            Answer::Plan(Planned { choice: Some(choice), least_samples, .. }) => {
                let error = least_samples.quantity().tolerance();
                (&choice.error, error.and_then(|error| error.known().cloned()))
            }
            _ => return true,
        };
        fact.for_listed_points().is_some_and(|listed| {
            let within = listed.value().number().zip(limit);
            listed.value() == fact.value()
                || within.is_some_and(|(own, limit)| own.is_at_most(&limit))
        })
    }

    /// A result's keys, each with its value as JSON.
    pub(crate) fn fields(&self, row: &Row) -> Vec<(&'static str, String)> {
        let mut texts = vec![("query", row.query.clone())];
        if let Some(([lower, upper], [lower_by, upper_by])) = row.bounds.clone() {
            texts.extend([("lower", lower.text()), ("upper", upper.text())]);
            texts.extend([("lower_by", lower_by), ("upper_by", upper_by)]);
        }
        texts.extend(row.verdict().map(|verdict| ("verdict", verdict.to_string())));
        texts.extend(row.valid_for.clone().map(|range| ("valid_for", range)));
        texts.extend(row.note.clone().map(|note| ("note", note)));
        let mut fields: Vec<_> =
            texts.into_iter().map(|(key, text)| (key, json!(text).to_string())).collect();
        if let Answer::Bracket(bracket) = row.answer
            && let Some(network) = bracket.network()
        {
            fields.push(("network", network_json(network, self.problem.domain(), self.digits)));
        }
        let design = match row.answer {
            Answer::Bracket(bracket) => bracket.design(),
            Answer::Plan(plan) => plan.choice.as_ref().and_then(|choice| {
                fields.push(("neurons", choice.neurons.to_string()));
                fields.push(("samples", choice.samples.to_string()));
                choice.design()
            }),
            Answer::Combined(_) | Answer::Decision(_) => None,
        };
        if let Some(design) = design {
            let points = coordinates(&design, self.problem.domain(), self.digits);
            let points: Vec<_> = points.iter().map(|x| format!("[{}]", x.join(", "))).collect();
            fields.push(("design", format!("[{}]", points.join(", "))));
            if !self.holds_for_listed_points(row.answer) {
                fields.push(("design_note", json!(ROUNDED_DESIGN).to_string()));
            }
        }
        fields.extend(row.estimate().map(|estimate| ("estimate", json!(estimate).to_string())));
        fields.extend(row.at().map(|at| ("at", format!("[{}]", at.join(", ")))));
        fields
    }
}
