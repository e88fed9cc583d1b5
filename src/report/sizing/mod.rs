//! What `size` found: an error model, and the cheapest pair for an error.

mod figures;

use serde_json::{Map, Value, json};

use super::Report;
use super::estimates::{UNITS, short};
use super::markup::{elements, paragraphs};
use super::tabular::Tabular;
use crate::empirical::{CONFIDENCE, FAR, Family, Fit, MAX_COUNT, Pair, Plan};
use figures::Section;

/// A model that misses held-out pairs by more than this factor gets a warning.
const POOR_FIT: f64 = 1.5;

/// An error to reach or a budget to spend, and the answer.
pub struct Goal {
    /// The error that was asked for. With a budget it is the plan's, or infinite if there is none.
    pub error: f64,
    /// The most that may be spent, if that is what was given.
    pub budget: Option<f64>,
    /// The cost, as the user wrote it.
    pub cost: String,
    /// The best pair, if any reaches the error or is within the budget.
    pub plan: Option<Plan>,
}

/// A fit, to be shown.
pub struct SizingReport<'a> {
    /// The fitted model.
    pub fit: &'a Fit,
    /// The error to reach, if one was given.
    pub goal: Option<Goal>,
    /// The network's numbers of inputs and of outputs, if they are known.
    pub shape: Option<(usize, usize)>,
    /// The user's own names for the samples, the hidden units and the error.
    pub names: Option<[&'a str; 3]>,
}

impl SizingReport<'_> {
    /// The figures as HTML, with the warnings.
    pub(super) fn html(&self) -> String {
        let table = |(heading, figures): Section| {
            let width = if figures.iter().any(|figure| figure.interval.is_some()) { 4 } else { 2 };
            let mut table = Tabular::new(["", "estimate", "low", "high"].into_iter().take(width));
            for figure in figures {
                table.push(figure.cells(figure.label.clone(), short).into_iter().take(width));
            }
            elements("h3", [heading]) + &table.html()
        };
        let warnings = self.warnings().into_iter().map(|warning| format!("warning: {warning}"));
        let notes = self.preamble().into_iter().chain(self.shortfall()).chain(warnings);
        // The pair is what the reader came for.
        let mut sections = self.sections();
        sections.sort_by_key(|(_, figures)| figures.iter().all(|figure| !figure.group.is_empty()));
        paragraphs(notes) + &sections.into_iter().map(table).collect::<String>()
    }

    /// Why the error that was asked for cannot be promised, if it cannot.
    pub fn shortfall(&self) -> Option<String> {
        let Goal { error, budget, .. } = *self.goal.as_ref().filter(|goal| goal.plan.is_none())?;
        if let Some(budget) = budget {
            return Some(format!(
                "No pair that the runs speak for costs as little as {}.",
                short(budget)
            ));
        }
        let floor = self.fit.estimate(|model| model.floor());
        let [asked, least, value, low, high] =
            [error, self.fit.least_error(), floor.value, floor.low, floor.high].map(short);
        Some(if error <= floor.value {
            format!(
                "An error of {asked} is out of reach: the runs show a floor, estimated at {value} \
                 ({low} to {high}). The least mean error measured is {least}."
            )
        } else {
            format!(
                "An error of {asked} is out of reach: it needs more than {:.0e} samples or hidden units.",
                self.fit.ceiling()
            )
        })
    }

    /// Reasons to trust the figures less than their intervals suggest.
    pub fn warnings(&self) -> Vec<String> {
        let (fit, mut warnings) = (self.fit, Vec::new());
        let overfitted =
            fit.pairs().iter().filter(|pair| pair.attainable_error < pair.error).count();
        if overfitted > 0 {
            warnings.push(format!(
                "the networks overfit, so {overfitted} of {} pairs were given a smaller network's error; \
                 on noisy data, sweep with early stopping or fewer hidden units",
                fit.pairs().len()
            ));
        }
        if fit.held_out_factor() > POOR_FIT {
            let factor = short(fit.held_out_factor());
            warnings.push(format!(
                "the model fits poorly: it misses held-out pairs by a factor of {factor}"
            ));
        }
        let Some(Goal { error, plan: Some(plan), .. }) = &self.goal else { return warnings };
        let floor = fit.floor();
        if *error <= floor.low {
            let floor = short(floor.value);
            warnings.push(format!("these orders leave out a floor of about {floor} that the runs show, so no pair is likely to reach this error"));
        } else if *error <= floor.high && *error < fit.least_error() {
            warnings.push(format!("the runs cannot rule out a floor as high as {}, which would put this error out of reach", short(floor.high)));
        }
        if plan.is_measured {
            warnings.push(
                "no model describes these runs well enough, so the pair is the best measured one"
                    .to_owned(),
            );
        }
        let beyond =
            plan.samples_extrapolation.max(plan.hidden_extrapolation).max(plan.error_extrapolation);
        if beyond > FAR {
            warnings.push(format!(
                "this extrapolates by a factor of {}; sweep near the pair before you rely on it",
                short(beyond)
            ));
        }
        warnings
    }

    fn run_count(&self) -> usize {
        self.fit.pairs().iter().map(|pair| pair.runs).sum()
    }

    fn preamble(&self) -> [String; 3] {
        let range = |count: fn(&Pair) -> f64| {
            let (low, high) = self.fit.range(count);
            format!("{} to {}", short(low), short(high))
        };
        let (samples, hidden) = (range(|pair| pair.samples), range(|pair| pair.hidden));
        let (counts, errors) = match self.names {
            Some([n, h, error]) => (
                format!("N = {samples} samples (`{n}`) and h = {hidden} hidden units (`{h}`)"),
                format!("Errors are those of the column `{error}`."),
            ),
            None => (
                format!("N = {samples} samples and h = {hidden} hidden units"),
                format!("Errors are as in the runs; a sweep's are {UNITS}."),
            ),
        };
        [
            format!("Estimates, not proofs, from {} runs with {counts}.", self.run_count()),
            errors,
            format!(
                "Low to high is a {}% interval. The model misses a pair that it has not seen by a typical factor of {} (1 is perfect).",
                100.0 * CONFIDENCE,
                short(self.fit.held_out_factor())
            ),
        ]
    }
}

/// A count is written with no decimal point, so that a program can pass it on as an integer.
fn number(value: f64) -> Value {
    if value.fract() == 0.0 && (1.0..=MAX_COUNT).contains(&value) {
        json!(value as u64)
    } else {
        json!(value)
    }
}

impl Report for SizingReport<'_> {
    fn text(&self) -> String {
        let mut table = Tabular::new(["", "estimate", "low", "high"]);
        let sections = self.sections();
        for figure in sections.iter().flat_map(|section| &section.1) {
            table.push(figure.cells(format!("  {}", figure.label), short));
        }
        // Headings go between the rows afterwards, so that they do not widen the first column.
        let aligned = table.text();
        let mut lines = aligned.lines().map(|line| format!("{line}\n"));
        let mut text =
            format!("{}\n\n{}", self.preamble().join("\n"), lines.next().unwrap_or_default());
        for (index, (heading, figures)) in sections.iter().enumerate() {
            text += &format!("{}{heading}\n", if index == 0 { "" } else { "\n" });
            text.extend(lines.by_ref().take(figures.len()));
        }
        text + &self.shortfall().map_or(String::new(), |shortfall| format!("\n{shortfall}\n"))
    }

    /// For programs to read. An infinite number is `null`.
    fn json(&self) -> Value {
        let orders = |family: &Family| match family {
            Family::Series(orders) => orders.iter().collect(),
            Family::Power => Value::Null,
        };
        let family = self.fit.model().family();
        let mut top = json!({
            "format": 1,
            "estimate": true,
            "errors": UNITS,
            "runs": self.run_count(),
            "pairs": self.fit.pairs().len(),
            "model": if *family == Family::Power { "power" } else { "amef" },
            "orders": orders(family),
            "held_out_factor": self.fit.held_out_factor(),
            "floor": self.fit.model().floor(),
        });
        if let Some(goal) = &self.goal {
            top["error"] = json!(goal.error);
            top["reachable"] = json!(goal.plan.is_some());
            top["shortfall"] = json!(self.shortfall());
        }
        let mut intervals = Map::new();
        for figure in self.figures() {
            let holder = if figure.group.is_empty() { &mut top } else { &mut top[figure.group] };
            holder[&figure.key] = number(figure.value);
            intervals.extend(
                figure.interval.map(|ends| (figure.name(), ends.map(number).into_iter().collect())),
            );
        }
        top["confidence"] = json!(CONFIDENCE);
        top["intervals"] = intervals.into();
        let scores = self.fit.scores().iter();
        top["tried"] = scores.map(|score| json!({"orders": orders(&score.family), "held_out_factor": score.held_out_factor})).collect();
        top["warnings"] = json!(self.warnings());
        if let Some(budget) = self.goal.as_ref().and_then(|goal| goal.budget) {
            top["budget"] = number(budget);
        }
        top
    }

    /// One row a figure, with all digits.
    fn csv(&self) -> String {
        let mut table = Tabular::new(["quantity", "estimate", "low", "high"]);
        self.figures().for_each(|figure| {
            table.push(
                figure
                    .cells(figure.name(), |value| number(value).to_string().replace("null", "inf")),
            )
        });
        table.csv()
    }

    /// A LaTeX `tabular`, after comments that say what it holds.
    fn latex(&self) -> String {
        let mut table = Tabular::new(["quantity", "estimate", "low", "high"]);
        self.figures()
            .for_each(|figure| table.push(figure.cells(figure.name().replace('_', " "), short)));
        let notes = self.preamble().into_iter().chain(self.shortfall());
        notes.map(|line| format!("% {line}\n")).collect::<String>() + &table.latex()
    }
}
