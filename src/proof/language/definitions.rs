//! What the names in a question stand for, so that its result can be read without the spec.

use std::collections::HashSet;

use rug::Rational;
use sha2::{Digest, Sha256};

use super::scope::Scope;
use super::syntax::{Pair, Parts, Rule};
use super::value::Value;
use crate::expr::{Function, Real};
use crate::problem::{Design, Figure, Noise, Patched, Problem, Query};

/// The most numbers of a table that are written out.
const MOST_LISTED: usize = 16;
/// The bytes of the digest that stands for a larger one.
const DIGEST_BYTES: usize = 16;

/// The definitions that some questions use, each once, in the order of their first use.
#[derive(Default)]
pub(super) struct Definitions {
    pub lines: Vec<String>,
    /// Each with what kind of thing it names.
    seen: HashSet<(&'static str, String)>,
}

impl Definitions {
    fn add(&mut self, kind: &'static str, name: &str, line: impl FnOnce() -> Option<String>) {
        if self.seen.insert((kind, name.to_owned())) {
            self.lines.extend(line());
        }
    }

    /// Adds each name in the text of a question that was read. Its value is written with no other name in
    /// it but symbols, and the functions and files of queries.
    pub fn add_names<'s>(&mut self, scope: &Scope<'s>, expression: Pair<'s>) {
        let mut pairs = expression.into_inner().flatten();
        while let Some(pair) = pairs.next() {
            let name = match pair.as_rule() {
                Rule::name => pair.as_str(),
                // The name of a call or a label comes up next, and may be a built-in word.
                rule @ (Rule::call | Rule::label) => {
                    pairs.next();
                    let name = Parts::of(pair).required().as_str();
                    if rule == Rule::label || !scope.is_function(name) {
                        continue;
                    }
                    name
                }
                _ => continue,
            };
            match scope.known(name) {
                Some(Value::Function(function)) if function.name() == name => {
                    self.add_function(function)
                }
                Some(Value::Formula(symbol)) if symbol.as_variable() == Some(name) => {
                    self.add("name", name, || {
                        (!name.is_ascii()).then(|| spelt("symbol", name, name))
                    })
                }
                Some(value) => self.add("name", name, || {
                    Some(spelt("let", name, &format!("{name} = {}", written(value))))
                }),
                None => {}
            }
            if let Some(Value::Function(function)) = scope.known(name) {
                self.add_function(function);
            }
        }
    }

    fn add_function(&mut self, function: &Function) {
        let name = function.name();
        self.add("name", name, || Some(spelt("function", name, &function.to_string())));
    }

    /// Adds the functions and the tables of a query, and what else the problem's one line leaves out.
    pub fn add_query(&mut self, problem: &Problem, query: &Query) {
        if let Noise::L2 { covariance: Some(matrix), .. } = problem.noise() {
            let rows = matrix.rows().iter().map(Vec::as_slice);
            self.add("statement", "noise", || {
                Some(format!("covariance = {}", table(rows, "rows")))
            });
        }
        for quantity in query.quantities() {
            if let Some(target) = quantity.target() {
                [&target.function]
                    .into_iter()
                    .chain(&target.activation)
                    .for_each(|f| self.add_function(f));
                let is_unsaid = problem.radius_formula().is_none() && !problem.mean().is_zero();
                self.add("statement", "mean", || {
                    is_unsaid.then(|| format!("mean {}", problem.mean()))
                });
            }
            if let Some(design) = quantity.design() {
                self.add_points(design);
            }
            if let Some(figure) = quantity.figure() {
                self.add_target(problem, figure);
            }
        }
    }

    /// Adds a target's samples, each with its value last, and its problem if that is not the spec's.
    fn add_target(&mut self, problem: &Problem, figure: &Figure) {
        let name = figure.spelt_target();
        self.add("target", &name, || {
            let samples = figure.readings.points.points().zip(&figure.readings.values);
            let rows: Vec<_> =
                samples.map(|(x, y)| x.iter().chain([y]).cloned().collect::<Vec<_>>()).collect();
            let rows = match &figure.readings.patches {
                Some(Patched { count, target, layout }) => {
                    with_digest(*count, "samples", std::iter::once(format!("{target},{layout}")))
                }
                None => table(rows.iter().map(Vec::as_slice), "samples"),
            };
            let own =
                (figure.problem() != problem).then(|| format!(", under {}", figure.problem()));
            Some(format!("{name} is any such function that fits {rows}{}", own.unwrap_or_default()))
        });
    }

    fn add_points(&mut self, design: &Design) {
        let name = design.to_string();
        self.add("file", &name, || Some(format!("{name} = {}", table(design.points(), "points"))));
    }
}

/// A statement, with the code points of a name that could be taken for another.
fn spelt(keyword: &str, name: &str, text: &str) -> String {
    let letter = |c: char| if c.is_ascii() { c.into() } else { format!("U+{:04X}", u32::from(c)) };
    let letters: Vec<String> = name.chars().map(letter).collect();
    match name.is_ascii() {
        true => format!("{keyword} {text}"),
        false => format!("{keyword} {text}  # the name is {}", letters.join(" ")),
    }
}

fn written(value: &Value) -> String {
    match value {
        Value::Formula(formula) => formula.to_string(),
        Value::Kernel(kernel) => kernel.to_string(),
        Value::Function(function) => function.name().to_owned(),
        Value::Text(text) => format!("\"{}\"", text.replace('"', "\"\"")),
        Value::List(members) => list(members.iter().map(|member| written(&member.value))),
        Value::Queries(queries) if queries.len() == 1 => queries[0].to_string(),
        Value::Queries(queries) => list(queries.iter().map(Query::to_string)),
    }
}

fn list(members: impl Iterator<Item = String>) -> String {
    format!("[{}]", members.collect::<Vec<_>>().join(", "))
}

/// A few rows in full. Of more, their number and the digest of their exact fractions, a row a line.
fn table<'a>(rows: impl ExactSizeIterator<Item = &'a [Rational]> + Clone, noun: &str) -> String {
    if rows.clone().map(<[_]>::len).sum::<usize>() <= MOST_LISTED || rows.len() == 1 {
        return list(rows.map(|row| list(row.iter().map(|x| Real::from(x).to_string()))));
    }
    let line = |row: &[Rational]| row.iter().map(Rational::to_string).collect::<Vec<_>>().join(",");
    with_digest(rows.len(), noun, rows.map(line))
}

fn with_digest(count: usize, noun: &str, lines: impl Iterator<Item = String>) -> String {
    let mut digest = Sha256::new();
    lines.for_each(|line| digest.update(line + "\n"));
    let bytes = digest.finalize().into_iter().take(DIGEST_BYTES);
    let digest: String = bytes.map(|byte| format!("{byte:02x}")).collect();
    format!("{count} {noun} with the digest {digest}")
}
