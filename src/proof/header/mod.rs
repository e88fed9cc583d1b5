//! A model as one header of C99, with a proved bound on the error of that very code.
//!
//! Each expression is written together with [the bound on its rounding](value), so the two cannot drift apart.

mod error;
mod function;
mod neuron;
mod part;
mod routines;
mod value;

use serde_json::{Map, Value, json};

pub use error::ExportError;
pub use part::Exported;
pub(crate) use part::Part;
use routines::Routines;
pub use value::Precision;

use crate::model::{Standing, meaning_of_error, rounded};
use crate::number::Rounding;
use crate::problem::Transform;
use crate::proof::output::Report;
use crate::proof::output::tabular::{Cell, Tabular};
use crate::proof::output::text::page;
use crate::rules::counted;

/// The significant digits of a printed bound.
const DIGITS: u32 = 4;

/// The text of a header, and what is proved of it.
#[derive(Clone, Debug)]
pub struct Header {
    code: String,
    precision: Precision,
    inputs: Vec<String>,
    targets: Vec<Exported>,
    /// What qualifies the bounds.
    caveats: Vec<String>,
}

/// Text for a comment. No character of it can end the comment or the line, or start a trigraph.
fn harmless(text: &str) -> String {
    let is_plain = |c: char| c == ' ' || c.is_ascii_graphic() && !"*?\\".contains(c);
    let spelt = |c: char| if is_plain(c) { c.into() } else { format!("<U+{:04X}>", u32::from(c)) };
    text.chars().map(spelt).collect()
}

fn printed(bound: f64) -> String {
    rounded(bound, DIGITS, Rounding::Up)
}

impl Exported {
    /// What is proved, in words.
    fn summary(&self) -> String {
        let verb = if self.standing == Some(Standing::Estimate) {
            "is estimated at"
        } else {
            "is at most"
        };
        let error = self.error_bound.map(|bound| format!("the error {verb} {}; ", printed(bound)));
        let weights = if self.is_tamed { " with tamer weights" } else { "" };
        let code = printed(self.code_error);
        format!(
            "{}the code, of {}{weights}, is within {code} of the model's network",
            error.unwrap_or_default(),
            counted(self.neurons, "neuron")
        )
    }
}

impl Header {
    /// Checks that every name of a header can start with `prefix`.
    pub(crate) fn check_name(prefix: &str) -> Result<(), ExportError> {
        let is_name = prefix.starts_with(|c: char| c.is_ascii_alphabetic())
            && prefix.len() <= 40
            && prefix.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        is_name.then_some(()).ok_or_else(|| ExportError::Name(prefix.to_owned()))
    }

    /// The header of some parts with these inputs. They have one prefix and one precision.
    pub(crate) fn new(inputs: &[String], parts: &[Part]) -> Header {
        let Part { prefix, precision, .. } = parts[0];
        assert!(parts.iter().all(|part| (part.prefix, part.precision) == (prefix, precision)));
        let (mut targets, mut caveats, mut calls) = (Vec::new(), Vec::new(), String::new());
        for part in parts {
            calls += &format!("    {}(x, all + {});\n", part.name, targets.len());
            let (own, problem) = (part.exported(), part.model.network().problem());
            let standing = own.iter().find_map(|target| target.standing);
            let norm = standing.map(|_| {
                format!(
                    "the error is in the {} norm, and holds if the model's radius and noise do",
                    problem.norm()
                )
            });
            let scale = (problem.transform() == Transform::Log).then(|| {
                let names: Vec<&str> = own.iter().map(|target| &*target.target).collect();
                format!("the bounds for {} are on the logarithm, so they are relative, and hold for outputs from 1e-32 to 1e32", names.join(" and "))
            });
            let assumed =
                problem.assumptions().into_iter().map(|phrase| format!("assuming that {phrase}"));
            let constraints = problem.domain().constraints().iter();
            let constraints = constraints.map(|own| format!("the bounds hold only where {own}"));
            for caveat in constraints
                .chain(norm)
                .chain(standing.and_then(|own| meaning_of_error(part.model, own)))
                .chain(scale)
                .chain(assumed)
            {
                caveats.extend((!caveats.contains(&caveat)).then_some(caveat));
            }
            targets.extend(own);
        }

        let input = |(index, name): (usize, &String)| {
            let axes =
                parts.iter().map(|part| &part.model.network().problem().domain().axes()[index]);
            let lower = axes.clone().map(|axis| axis.lower().to_f64()).fold(f64::MIN, f64::max);
            let upper = axes.map(|axis| axis.upper().to_f64()).fold(f64::MAX, f64::min);
            let axis = &parts[0].model.network().problem().domain().axes()[index];
            let unit = if axis.is_dates() { ", in days since 1970-01-01" } else { "" };
            let Some(all) = axis.categories() else {
                return vec![format!(
                    "x[{index}] is \"{name}\"{unit}, from {lower:?} to {upper:?}"
                )];
            };
            all.iter()
                .enumerate()
                .map(|(code, own)| format!("x[{index}] is {code} where \"{name}\" is \"{own}\""))
                .collect()
        };
        let output = |(index, own): (usize, &Exported)| {
            format!("y[{index}] is \"{}\": {}", own.target, own.summary())
        };
        let lines =
            inputs.iter().enumerate().flat_map(input).chain(targets.iter().enumerate().map(output));
        let comment: String = lines
            .chain(caveats.clone())
            .map(|line| format!(" *   {}\n", harmless(&line)))
            .collect();
        let functions: String = parts.iter().map(|part| &*part.function.code).collect();
        let routines = Routines::new(prefix, precision).definitions(&functions);
        let (real, upper, digits) = (precision.name(), prefix.to_uppercase(), precision.digits());
        let significand =
            if precision == Precision::Double { "DBL_MANT_DIG" } else { "FLT_MANT_DIG" };
        let (count, outputs) = (inputs.len(), targets.len());
        let code = format!(
            "/* {prefix}_predict(x, y) evaluates a network. It was written by `bounds export`.
 *
{comment} *
 * The bounds hold for inputs in those ranges, in IEEE 754 arithmetic that rounds to nearest, with or without
 * fused multiply-add. They do not hold if the compiler may reorder sums. The code allocates nothing, keeps
 * no state and calls no library.
 */
#ifndef {upper}_PREDICT_H
#define {upper}_PREDICT_H

#include <float.h>

#if FLT_RADIX != 2 || {significand} != {digits} || defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__)
#error \"{prefix}_predict needs a {real} of {digits} bits, and sums in the order that they are written\"
#endif

#define {upper}_INPUTS {count}
#define {upper}_OUTPUTS {outputs}

{routines}{functions}static inline void {prefix}_predict(const {real} *x, {real} *y)
{{
    {real} all[{outputs}];
    int t;
{calls}    for (t = 0; t < {outputs}; ++t) y[t] = all[t];
}}

#endif
"
        );
        Header { code, precision, inputs: inputs.to_vec(), targets, caveats }
    }

    /// The header.
    pub fn code(&self) -> &str {
        &self.code
    }

    /// What is proved of each output, in their order.
    pub fn targets(&self) -> &[Exported] {
        &self.targets
    }

    fn table(&self) -> Tabular {
        let mut table =
            Tabular::new(["target", "error_bound", "code_error", "tamed", "standing", "neurons"]);
        for own in &self.targets {
            table.push([
                own.target.clone().into(),
                own.error_bound.map_or("".into(), |bound| Cell::Number(printed(bound))),
                Cell::Number(printed(own.code_error)),
                own.is_tamed.to_string().into(),
                own.standing.map_or("", Standing::key).into(),
                Cell::Number(own.neurons.to_string()),
            ]);
        }
        table
    }
}

impl Report for Header {
    fn text(&self) -> String {
        let lines = self.targets.iter().map(|own| format!("{}: {}", own.target, own.summary()));
        page(lines.chain(self.caveats.clone()), &Tabular::new([""]), std::iter::empty())
    }

    fn json(&self) -> Value {
        let entry = |own: &Exported| {
            let bounds = json!({
                "error_bound": own.error_bound.map(printed),
                "code_error": printed(own.code_error),
                "tamed": own.is_tamed,
                "standing": own.standing.map(Standing::key),
                "neurons": own.neurons,
            });
            (own.target.clone(), bounds)
        };
        json!({
            "format": 1,
            "precision": self.precision.name(),
            "inputs": self.inputs,
            "targets": self.targets.iter().map(entry).collect::<Map<_, _>>(),
            "assumptions": self.caveats,
        })
    }

    fn csv(&self) -> String {
        self.table().csv()
    }

    fn latex(&self) -> String {
        self.table().latex()
    }
}
