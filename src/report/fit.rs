//! What a fit found, as text, JSON, CSV and LaTeX.

use rug::Rational;
use serde_json::{Map, Value, json};

use super::Report;
use super::estimates::short;
use super::markup::elements;
use super::tabular::Tabular;
use crate::answer::Engine;
use crate::network::{Findings, Fit, Method, Validation};
use crate::number::{BINARY64, Rounding, decimal};
use crate::problem::{Noise, Problem};
use crate::rules::data::PROBABILITY;

/// The least number of digits in JSON.
const JSON_DIGITS: u32 = 12;

/// A stated radius is near the least one when it is within this factor of it.
const NEAR_LEAST: f64 = 1.1;

/// A fit, with a name for each of its targets.
pub struct NamedFit {
    /// The targets' names.
    pub targets: Vec<String>,
    /// The fit.
    pub fit: Fit,
    /// The estimates for each target.
    pub validations: Vec<Validation>,
}

/// The report on some fits with the same inputs.
pub struct FitReport<'a> {
    /// The inputs' names.
    pub inputs: &'a [String],
    /// The fits.
    pub fits: &'a [NamedFit],
    /// The significant digits of bounds.
    pub digits: u32,
    /// False if a time limit or an interruption cut the work short.
    pub is_complete: bool,
}

pub(super) fn rounded(bound: f64, digits: u32, rounding: Rounding) -> String {
    Rational::from_f64(bound).map_or("inf".to_owned(), |bound| decimal(&bound, digits, rounding))
}

fn key(method: Method) -> &'static str {
    match method {
        Method::Optimal => "optimal",
        Method::TooManyRows | Method::TooFlat => "least-squares",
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
        Method::Greedy => "chosen greedily and then moved",
        Method::TwoStep => "by the two-step algorithm",
    }
}

impl NamedFit {
    fn validation(&self, target: &str) -> Validation {
        let mut named = self.targets.iter().zip(&self.validations);
        named.find(|(name, _)| *name == target).map(|(_, found)| found.clone()).unwrap_or_default()
    }

    pub(super) fn problem(&self) -> &Problem {
        self.fit.model.network().problem()
    }

    pub(super) fn assumptions(&self) -> Vec<String> {
        Engine::new(self.problem()).assumptions()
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

    fn lines(&self, findings: &Findings, fit: &Fit, validation: Validation) -> Tabular {
        let network = fit.model.network();
        let used = if fit.samples < fit.rows {
            format!(", and the proofs rest on {} of them", fit.samples)
        } else {
            String::new()
        };
        let mut lines = Tabular::new(["rows".to_owned(), format!("{}{used}", fit.rows)]);
        let mut add = |label: &str, value: String| lines.push([label.to_owned(), value]);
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
        let chance = match network.problem().noise() {
            Noise::Gaussian(_) => "but for a chance of one in a million",
            _ => "proved",
        };
        add(
            "least radius",
            format!(
                "{} ({chance}; too small to use, since bands vanish there)",
                self.lower(findings.least_radius)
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
        if let Some(error) = findings.error_bound {
            let error = self.upper(error);
            add("error", format!("at most {error} over the domain (proved, if the radius holds)"));
        }
        for &(method, error) in &findings.alternatives {
            add("not kept", format!("at most {} {}", self.upper(error), description(method)));
        }
        for (input, &bound) in self.inputs.iter().zip(&findings.gradient_bounds) {
            let value = match bound.is_finite() {
                true => format!(
                    "at most {} in size over the domain (proved, for the network)",
                    self.upper(bound)
                ),
                false => "no bound: no rule gives this kernel's functions a derivative".to_owned(),
            };
            add(&format!("slope in {input}"), value);
        }
        add("largest residual", short(findings.largest_residual));
        if let Some(rmse) = validation.rmse {
            add(
                "cross-validated",
                format!("{} (an estimate of the root mean square error at new rows)", short(rmse)),
            );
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
        ]);
        for (name, findings, named) in self.targets() {
            table.push([
                name.clone(),
                named.fit.model.network().neurons().to_string(),
                self.lower(findings.least_radius),
                findings.error_bound.map_or(String::new(), |error| self.upper(error)),
                short(findings.largest_residual),
                named.validation(name).radius.map_or(String::new(), short),
                named.validation(name).rmse.map_or(String::new(), short),
                named.assumptions().join("; "),
            ]);
        }
        table
    }

    /// The table as HTML, with the warnings and the text.
    pub(super) fn html(&self) -> String {
        let warnings = self.warnings().into_iter().map(|warning| format!("warning: {warning}"));
        let notes = elements("p", self.refutations().into_iter().chain(warnings));
        notes + &self.table().html() + &elements("pre", [self.text()])
    }

    /// What the user should know, although nothing failed.
    pub fn warnings(&self) -> Vec<String> {
        let near = |(name, findings, named): (&String, &Findings, &NamedFit)| {
            let radius = named.problem().radius().filter(|_| findings.least_noise.is_none())?;
            (radius.to_f64() < NEAR_LEAST * findings.least_radius).then(|| {
                format!(
                    "the radius {radius} is near the least that the data allow for `{name}`, {}; the bands \
                     are narrow only because it leaves f almost no room",
                    self.lower(findings.least_radius)
                )
            })
        };
        self.targets().filter_map(near).collect()
    }

    /// How the data refute the prior, for each target whose data do.
    pub fn refutations(&self) -> Vec<String> {
        let refutation = |(name, findings, named): (&String, &Findings, &NamedFit)| {
            let (level, radius) = (self.lower(findings.least_noise?), named.problem().radius()?);
            let start = format!("the data refute the prior for `{name}`");
            Some(match radius.to_f64() <= findings.least_radius {
                true => format!(
                    "{start}: they need a radius of at least {} and not {radius}, or else a noise of at least {level}",
                    self.lower(findings.least_radius)
                ),
                false => format!(
                    "{start}: a row is {} from the network, which is more than its error and the noise \
                     allow; state a larger radius, or a noise above {level}",
                    short(findings.largest_residual)
                ),
            })
        };
        self.targets().filter_map(refutation).collect()
    }
}

impl Report for FitReport<'_> {
    fn text(&self) -> String {
        let mut text = format!("inputs: {}\n", self.inputs.join(", "));
        for (name, findings, named) in self.targets() {
            let (fit, problem) = (&named.fit, named.problem());
            text += &format!(
                "\ntarget: {name}\n{}\n{}",
                problem.to_spec(),
                self.lines(findings, fit, named.validation(name)).text()
            );
            if let (Noise::Gaussian(_), Some(_)) = (problem.noise(), findings.error_bound) {
                text += &format!(
                    "The error is a root mean square over the noise. Each band holds with probability {PROBABILITY}.\n"
                );
            }
            text.extend(
                named
                    .assumptions()
                    .iter()
                    .map(|assumption| format!("This assumes that {assumption}.\n")),
            );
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
                .zip(findings.gradient_bounds.iter().map(|&bound| upper(bound).into()));
            let mut entry = json!({
                "spec": named.problem().to_spec(),
                "neurons": network.neurons(),
                "method": key(fit.method),
                "samples": fit.samples,
                "bits": network.bits(),
                "ridge": fit.ridge,
                "least_radius": lower(findings.least_radius),
                "suggested_radius": named.validation(name).radius,
                "cross_validated_rmse": named.validation(name).rmse,
                "refuted": findings.least_noise.is_some(),
                "gradient_bounds": gradient.collect::<Map<_, _>>(),
                "largest_residual": findings.largest_residual,
            });
            if let Some(level) = findings.least_noise {
                entry["least_noise"] = lower(level).into();
            }
            if let Some(error) = findings.error_bound {
                entry["error_bound"] = upper(error).into();
                if matches!(named.problem().noise(), Noise::Gaussian(_)) {
                    entry["band_probability"] = PROBABILITY.into();
                }
            }
            for &(method, error) in &findings.alternatives {
                entry["alternatives"][key(method)] = upper(error).into();
            }
            (name.clone(), entry)
        };
        json!({
            "format": 1,
            "inputs": self.inputs,
            "rows": self.fits.first().map(|named| named.fit.rows),
            "neurons": self.fits.iter().map(|named| named.fit.model.network().neurons()).max(),
            "assumptions": self.fits.iter().flat_map(NamedFit::assumptions).collect::<Vec<_>>(),
            "targets": self.targets().map(target).collect::<Map<_, _>>(),
            "complete": self.is_complete,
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
