//! What a fit found, as text, JSON, CSV and LaTeX.

use rug::Rational;
use serde_json::{Map, Value, json};

use super::Report;
use super::estimates::short;
use super::markup::{elements, paragraphs};
use super::tabular::Tabular;
use crate::expr::nearest_f64;
use crate::model::{ErrorBound, Standing, meaning_of_error, rounded};
use crate::network::{Data, Findings, Method, NamedFit, Validation};
use crate::number::{BINARY64, Rounding};
use crate::problem::{Axis, Problem, Transform, date_of};
use crate::rules::data::PROBABILITY;
use crate::table::Ignored;

/// The least number of digits in JSON.
const JSON_DIGITS: u32 = 12;

/// A stated radius is near the least one when it is within this factor of it.
const NEAR_LEAST: f64 = 1.1;

/// The most lines that a warning names. The report has them all.
const MOST_WARNED_LINES: usize = 20;

/// The most rows that were set aside whose values a page lists.
const MOST_LISTED_ROWS: usize = 100;

/// A bound on the error is called loose when it is this many times the largest that was seen.
const LOOSE: f64 = 3.0;

/// The report on some fits with the same inputs.
pub struct FitReport<'a> {
    /// The inputs' names.
    pub inputs: &'a [String],
    /// The columns that were not used.
    pub ignored: &'a [Ignored],
    /// The fits.
    pub fits: &'a [NamedFit],
    /// The significant digits of bounds.
    pub digits: u32,
    /// False if a time limit or an interruption cut the work short.
    pub is_complete: bool,
}

/// Some lines of a table, as in `lines 3, 8 and 2 more`.
fn listed(lines: &[u64], most: usize) -> String {
    let named: Vec<String> = lines.iter().take(most).map(u64::to_string).collect();
    let more = match lines.len() - named.len() {
        0 => String::new(),
        more => format!(" and {more} more"),
    };
    format!("{} {}{more}", if lines.len() == 1 { "line" } else { "lines" }, named.join(", "))
}

/// A phrase as a sentence on a line of its own.
fn sentence(phrase: String) -> String {
    let mut letters = phrase.chars();
    let first = letters.next().into_iter().flat_map(char::to_uppercase);
    first.chain(letters).chain(".\n".chars()).collect()
}

fn key(method: Method) -> &'static str {
    match method {
        Method::Optimal => "optimal",
        Method::TooManyRows | Method::TooFlat | Method::Hurried => "least-squares",
        Method::Patches => "patches",
        Method::Greedy => "greedy",
        Method::TwoStep => "two-step",
    }
}

fn description(method: Method) -> &'static str {
    match method {
        Method::Optimal => "one on each sample",
        Method::TooManyRows => {
            "fewer neurons than rows, by least squares: the rows are too many for a dense solve"
        }
        Method::TooFlat => {
            "fewer neurons than rows, by least squares: the kernel is too flat for a dense solve of so many"
        }
        Method::Hurried => "fewer neurons than rows, by least squares: the time was up",
        Method::Patches => "in small networks on patches of the domain, which are blended",
        Method::Greedy => "chosen greedily and then moved",
        Method::TwoStep => "by the two-step algorithm",
    }
}

impl NamedFit {
    fn validation(&self, target: &str) -> Validation {
        let mut named = self.targets.iter().zip(&self.validations);
        named.find(|(name, _)| *name == target).map(|(_, found)| found.clone()).unwrap_or_default()
    }

    /// The rows that were read, be they set aside or not.
    fn rows(&self) -> usize {
        self.fit.rows + self.set_aside.len()
    }

    pub(super) fn problem(&self) -> &Problem {
        self.fit.model.network().problem()
    }

    pub(super) fn assumptions(&self) -> Vec<String> {
        self.problem().assumptions()
    }
}

impl FitReport<'_> {
    fn targets(&self) -> impl Iterator<Item = (&String, &Findings, &NamedFit)> {
        self.fits.iter().flat_map(|named| {
            named
                .targets
                .iter()
                .zip(&named.fit.findings)
                .map(move |(name, findings)| (name, findings, named))
        })
    }

    fn lower(&self, bound: f64) -> String {
        rounded(bound, self.digits, Rounding::Down)
    }

    fn upper(&self, bound: f64) -> String {
        rounded(bound, self.digits, Rounding::Up)
    }

    fn error(&self, error: &ErrorBound) -> String {
        let bound = self.upper(error.value());
        let start = match error.standing() {
            Standing::Estimate => format!("{bound} over the domain (an estimate"),
            _ => format!("at most {bound} over the domain (proved, if the radius holds"),
        };
        let seen = error.largest_seen();
        let hint = match seen > 0.0 && error.value() > LOOSE * seen {
            true => format!("; it may be loose, as the widest band seen is ±{}", short(seen)),
            false => String::new(),
        };
        match error.is_trivial() {
            true => {
                format!("{start}; no rule applies here, so this is only the trivial bound{hint})")
            }
            false => format!("{start}{hint})"),
        }
    }

    fn lines(&self, findings: &Findings, named: &NamedFit, validation: &Validation) -> Tabular {
        let (fit, network) = (&named.fit, named.fit.model.network());
        let used = if fit.samples < named.rows() {
            format!(", and the proofs rest on {} of them", fit.samples)
        } else {
            String::new()
        };
        let mut lines = Tabular::new(["rows".to_owned(), format!("{}{used}", named.rows())]);
        let mut add = |label: &str, value: String| lines.push([label.to_owned(), value]);
        if !named.set_aside.is_empty() {
            add("set aside", listed(&named.set_aside, usize::MAX));
        }
        add("neurons", format!("{}, {}", network.neurons(), description(fit.method)));
        if network.bits() > BINARY64 {
            add(
                "precision",
                format!(
                    "{} bits, which the weights need wherever they are evaluated",
                    network.bits()
                ),
            );
        }
        let chance = match findings.least_radius.standing() {
            Standing::Certain => "proved",
            Standing::Probable => "proved, unless the noise was unusually large",
            Standing::Estimate => "an estimate, since the noise was estimated",
        };
        add(
            "least radius",
            format!(
                "{} ({chance}; the rows rule out any smaller radius, so state one well above it)",
                self.lower(findings.least_radius.value())
            ),
        );
        if let Some(radius) = validation.radius {
            let advice = match network.problem().radius() {
                Some(_) => "",
                None => "; --radius suggested states it, and gives bands",
            };
            add(
                "suggested radius",
                format!("{} (an estimate from held-out rows{advice})", short(radius)),
            );
        }
        if let Some(error) = &findings.error_bound {
            let is_logarithm = network.problem().transform() == Transform::Log;
            add(if is_logarithm { "error of the logarithm" } else { "error" }, self.error(error));
            if let Some(bound) =
                findings.error_in_units.filter(|bound| is_logarithm && bound.is_finite())
            {
                add(
                    "error",
                    format!("{} in the target's units, by the same argument", self.upper(bound)),
                );
            }
        }
        for (method, error) in &findings.alternatives {
            let most = if error.standing() == Standing::Estimate { "" } else { "at most " };
            add(
                "not kept",
                format!("{most}{} {}", self.upper(error.value()), description(*method)),
            );
        }
        add("largest residual", short(findings.largest_residual));
        if let Some(rmse) = validation.rmse {
            add(
                "cross-validated",
                format!("{} (an estimate of the root mean square error at new rows)", short(rmse)),
            );
        }
        if self.inputs.len() > 1 && !validation.sensitivity.is_empty() {
            let mut shares: Vec<_> = self.inputs.iter().zip(&validation.sensitivity).collect();
            shares.sort_by(|a, b| b.1.total_cmp(a.1));
            let shares: Vec<_> =
                shares.iter().map(|(name, share)| format!("{name} {share:.2}")).collect();
            add(
                "sensitivity",
                format!(
                    "{} (estimated shares of the variance, which may overlap)",
                    shares.join(", ")
                ),
            );
        }
        let slopes = self
            .inputs
            .iter()
            .zip(&findings.gradient_bounds)
            .zip(network.problem().domain().axes());
        for ((input, bound), _) in slopes.filter(|(_, axis)| axis.categories().is_none()) {
            let bound = bound.value();
            let value = match bound.is_finite() {
                true => format!(
                    "at most {} in size over the domain (proved, for the network)",
                    self.upper(bound)
                ),
                false => "no bound: no rule gives this kernel's functions a derivative".to_owned(),
            };
            add(&format!("slope in {input}"), value);
        }
        lines
    }

    fn table(&self) -> Tabular {
        let mut table = Tabular::new([
            "target",
            "neurons",
            "least_radius",
            "error_bound",
            "largest_residual",
            "suggested_radius",
            "cross_validated_rmse",
            "assumptions",
            "standing",
        ]);
        for (name, findings, named) in self.targets() {
            let error = findings.error_bound.as_ref();
            table.push([
                name.clone(),
                named.fit.model.network().neurons().to_string(),
                self.lower(findings.least_radius.value()),
                findings.error_in_units.map_or(String::new(), |error| self.upper(error)),
                short(findings.largest_residual),
                named.validation(name).radius.map_or(String::new(), short),
                named.validation(name).rmse.map_or(String::new(), short),
                named.assumptions().join("; "),
                error.map_or("", |error| error.standing().key()).to_owned(),
            ]);
        }
        table
    }

    /// The rows of `data` that were set aside, beside the network. `column` is the target's there.
    fn set_aside(
        &self,
        (name, column): (&str, usize),
        named: &NamedFit,
        data: &Data,
    ) -> Option<Tabular> {
        let index = named.targets.iter().position(|target| target == name)?;
        let (points, network) = (data.points(), named.fit.model.network());
        let is_listed = |&row: &usize| named.set_aside.contains(&data.line(row));
        let rows: Vec<usize> =
            (0..points.rows()).filter(is_listed).take(MOST_LISTED_ROWS).collect();
        rows.first()?;
        let predicted = network.predict(points.select_rows(&rows)).ok()?;
        let mut table = Tabular::new(["line", "measured", "predicted", "inputs"]);
        for (place, &row) in rows.iter().enumerate() {
            let input = |((axis, name), x): ((&Axis, &String), Rational)| {
                let category =
                    axis.categories().and_then(|all| all.get(x.numer().to_usize()?).cloned());
                let spelt = category.or_else(|| date_of(&x).filter(|_| axis.is_dates()));
                format!("{name} = {}", spelt.unwrap_or_else(|| short(nearest_f64(&x))))
            };
            let axes = named.problem().domain().axes().iter().zip(self.inputs);
            table.push([
                data.line(row).to_string(),
                short(nearest_f64(&data.values().get(row, column))),
                short(predicted[(place, index)]),
                axes.zip(points.row(row)).map(input).collect::<Vec<_>>().join(", "),
            ]);
        }
        Some(table)
    }

    /// The warnings, and a section for each target. `data` is what was fitted.
    pub(super) fn html(&self, data: &Data) -> String {
        let warnings = self.warnings().into_iter().map(|warning| format!("warning: {warning}"));
        let unused =
            self.ignored.iter().map(|it| format!("Not used: {}, as {}.", it.column, it.reason));
        let inputs = format!("Inputs: {}.", self.inputs.join(", "));
        let notes = self.refutations().into_iter().chain(warnings).chain([inputs]).chain(unused);
        let section =
            |(column, (name, findings, named)): (usize, (&String, &Findings, &NamedFit))| {
                let validation = named.validation(name);
                let set_aside = self.set_aside((name, column), named, data);
                [
                    elements("h2", [name]),
                    self.lines(findings, named, &validation).html_by_rows(),
                    paragraphs(remarks(name, findings, named, &validation).lines()),
                    set_aside.map_or(String::new(), |rows| {
                        elements("h3", ["Rows that were set aside"]) + &rows.html()
                    }),
                    elements("h3", ["What was assumed"]),
                    elements("pre", [named.problem().to_spec()]),
                ]
                .concat()
            };
        paragraphs(notes) + &self.targets().enumerate().map(section).collect::<String>()
    }

    /// What the user should know, although nothing failed.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        for (name, findings, named) in self.targets() {
            if !named.set_aside.is_empty() {
                warnings.push(format!(
                    "gross outliers of `{name}` are set aside, since the other rows then predict each other \
                     better: {}; --keep-rows keeps them",
                    listed(&named.set_aside, MOST_WARNED_LINES)
                ));
            }
            let least = findings.least_radius.value();
            if let Some(radius) = named.problem().radius().filter(|_| findings.refutation.is_none())
                && radius.to_f64() < NEAR_LEAST * least
            {
                warnings.push(format!(
                    "the radius {radius} is near the least that the data allow for `{name}`, {}; the bands \
                     are narrow only because it leaves f almost no room",
                    self.lower(least)
                ));
            }
        }
        warnings
    }

    /// How the data refute the prior, for each target whose data do.
    pub fn refutations(&self) -> Vec<String> {
        let refutation = |(name, findings, named): (&String, &Findings, &NamedFit)| {
            let (refutation, radius) = (findings.refutation.as_ref()?, named.problem().radius()?);
            let level = self.lower(refutation.least_noise());
            let caveat = match refutation.standing() {
                Standing::Certain => "",
                Standing::Probable => {
                    ", unless the noise was as large as it is once in a million fits"
                }
                Standing::Estimate => ", if the noise that was estimated is right",
            };
            let start = format!("the data refute the prior for `{name}`{caveat}");
            Some(match refutation.is_by_radius() {
                true => format!(
                    "{start}: they need a radius of at least {} and not {radius}, or else a noise of at least {level}",
                    self.lower(findings.least_radius.value())
                ),
                false => format!(
                    "{start}: a row is {} from the network, and further from its band than the noise \
                     allows; state a larger radius, or a noise above {level}",
                    short(findings.largest_residual)
                ),
            })
        };
        self.targets().filter_map(refutation).collect()
    }
}

/// What a target's figures mean and rest on, a sentence a line.
fn remarks(name: &str, findings: &Findings, named: &NamedFit, validation: &Validation) -> String {
    let (fit, problem, mut text) = (&named.fit, named.problem(), String::new());
    if problem.transform() == Transform::Log {
        text += &format!(
            "The spec and the radii describe the logarithm of {name}. Predictions and bands are in its own units.\n\
             An error of d in the logarithm is a factor of exp(d) in {name}.\n"
        );
    }
    if let Some(error) = &findings.error_bound {
        let meaning = meaning_of_error(&fit.model, error.standing());
        text.extend(meaning.into_iter().chain(fit.model.caveat_on_bands()).map(sentence));
        let values =
            || validation.held_out.iter().map(|[value, _]| problem.transform().apply(*value));
        let range = values().fold(f64::MIN, f64::max) - values().fold(f64::MAX, f64::min);
        if range > 0.0 && error.largest_seen() > range / 2.0 {
            text += &format!(
                "In places the band is wider than the whole range of {name}, since it covers the worst \
                         function of that radius. For the likely error, see {name}_reading_lower and \
                         {name}_reading_upper in `bounds predict`.\n"
            );
        }
    }
    text.extend(
        named.assumptions().iter().map(|assumption| format!("This assumes that {assumption}.\n")),
    );
    text
}

impl Report for FitReport<'_> {
    fn text(&self) -> String {
        let mut text = format!("inputs: {}\n", self.inputs.join(", "));
        for (name, findings, named) in self.targets() {
            let (problem, validation) = (named.problem(), named.validation(name));
            text += &format!(
                "\ntarget: {name}\n{}\n{}",
                problem.to_spec(),
                self.lines(findings, named, &validation).text()
            );
            text += &remarks(name, findings, named, &validation);
        }
        text
    }

    /// For programs. Proved bounds are strings.
    fn json(&self) -> Value {
        let digits = self.digits.max(JSON_DIGITS);
        let (lower, upper) =
            (|x| rounded(x, digits, Rounding::Down), |x| rounded(x, digits, Rounding::Up));
        let target = |(name, findings, named): (&String, &Findings, &NamedFit)| {
            let (fit, network) = (&named.fit, named.fit.model.network());
            let gradient = self
                .inputs
                .iter()
                .cloned()
                .zip(findings.gradient_bounds.iter().map(|bound| upper(bound.value()).into()));
            let mut entry = json!({
                "spec": named.problem().to_spec(),
                "neurons": network.neurons(),
                "method": key(fit.method),
                "samples": fit.samples,
                "bits": network.bits(),
                "ridge": fit.ridge,
                "least_radius": lower(findings.least_radius.value()),
                "suggested_radius": named.validation(name).radius,
                "cross_validated_rmse": named.validation(name).rmse,
                "refuted": findings.refutation.is_some(),
                "gradient_bounds": gradient.collect::<Map<_, _>>(),
                "largest_residual": findings.largest_residual,
            });
            if let Some(refutation) = &findings.refutation {
                entry["least_noise"] = lower(refutation.least_noise()).into();
            }
            if let Some(error) = &findings.error_bound {
                entry["error_bound"] = findings.error_in_units.map(upper).into();
                if error.standing() == Standing::Probable {
                    entry["band_probability"] = PROBABILITY.into();
                }
            }
            for (method, error) in findings
                .alternatives
                .iter()
                .filter(|_| named.problem().transform() == Transform::None)
            {
                entry["alternatives"][key(*method)] = upper(error.value()).into();
            }
            if let Some(error) = &findings.error_bound {
                entry["standing"] = error.standing().key().into();
                entry["chosen"] = json!(fit.model.chosen());
                entry["error_is_trivial"] = error.is_trivial().into();
            }
            let shares = named.validation(name).sensitivity.into_iter().map(Value::from);
            entry["set_aside"] = json!(named.set_aside);
            entry["transform"] = named.problem().transform().to_string().into();
            entry["sensitivity"] =
                self.inputs.iter().cloned().zip(shares).collect::<Map<_, _>>().into();
            if let Some(error) = findings
                .error_bound
                .as_ref()
                .filter(|_| named.problem().transform() == Transform::Log)
            {
                entry["log_error_bound"] = upper(error.value()).into();
            }
            (name.clone(), entry)
        };
        json!({
            "format": 1,
            "inputs": self.inputs,
            "rows": self.fits.first().map(NamedFit::rows),
            "neurons": self.fits.iter().map(|named| named.fit.model.network().neurons()).max(),
            "assumptions": self.fits.iter().flat_map(NamedFit::assumptions).collect::<Vec<_>>(),
            "targets": self.targets().map(target).collect::<Map<_, _>>(),
            "complete": self.is_complete,
            "ignored": self.ignored,
        })
    }

    /// A row for each target.
    fn csv(&self) -> String {
        self.table().csv()
    }

    /// The same rows as a `tabular`.
    fn latex(&self) -> String {
        self.table().latex()
    }
}
