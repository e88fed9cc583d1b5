//! The figures of a sizing, in sections, as every format lists them.

use super::{Goal, SizingReport};
use crate::empirical::{Estimate, Family, Plan, weight_count};
use crate::report::estimates::short;
use crate::rules::counted;

/// One figure: the JSON object that holds it (the top one if empty), its key, and its label in text.
pub(super) struct Figure {
    pub group: &'static str,
    pub key: String,
    pub label: String,
    pub value: f64,
    pub interval: Option<[f64; 2]>,
}

impl Figure {
    fn new(
        group: &'static str,
        key: impl ToString,
        label: impl ToString,
        estimate: Estimate,
    ) -> Self {
        Self {
            interval: Some([estimate.low, estimate.high]),
            ..Self::bare(group, key, label, estimate.value)
        }
    }

    fn bare(group: &'static str, key: impl ToString, label: impl ToString, value: f64) -> Self {
        Self { group, key: key.to_string(), label: label.to_string(), value, interval: None }
    }

    /// A name that no other figure has.
    pub fn name(&self) -> String {
        match self.group {
            "" | "coefficients" => self.key.clone(),
            group => format!("{group}_{}", self.key),
        }
    }

    pub fn cells(&self, first: String, spell: fn(f64) -> String) -> [String; 4] {
        let [low, high] = self.interval.map_or_else(Default::default, |ends| ends.map(spell));
        [first, spell(self.value), low, high]
    }
}

/// Figures under a heading.
pub(super) type Section = (String, Vec<Figure>);

impl SizingReport<'_> {
    pub(super) fn figures(&self) -> impl Iterator<Item = Figure> {
        self.sections().into_iter().flat_map(|section| section.1)
    }

    pub(super) fn sections(&self) -> Vec<Section> {
        let mut sections = vec![self.model_section()];
        let largest = (self.fit.range(|pair| pair.samples).1, self.fit.range(|pair| pair.hidden).1);
        match &self.goal {
            Some(goal @ Goal { plan: Some(plan), .. }) => {
                sections.push(self.split_section(plan.samples.value, plan.hidden.value));
                sections.extend(self.plan_sections(goal, plan));
            }
            _ => sections.push(self.split_section(largest.0, largest.1)),
        }
        sections
    }

    fn model_section(&self) -> Section {
        let form = match self.fit.model().family() {
            Family::Power => "E + A/h^alpha + B/N^beta".to_owned(),
            Family::Series(orders) => {
                format!("sum of gamma_ab/(N^a h^b) for the orders a + b = {orders}")
            }
        };
        let chosen = if self.fit.scores().len() > 1 { ", chosen by held-out error" } else { "" };
        let heading = format!("error = {form}{chosen}");
        let coefficients = self.fit.coefficients().into_iter();
        let coefficients = coefficients
            .map(|(name, estimate)| Figure::new("coefficients", &name, &name, estimate));
        let shares = self.fit.shares().into_iter();
        let shares = shares.map(|(order, share)| {
            Figure::new("shares", order, format!("share of order {order}"), share)
        });
        (heading, coefficients.chain(shares).collect())
    }

    fn split_section(&self, samples: f64, hidden: f64) -> Section {
        let split = self.fit.split(samples, hidden);
        let parts = [
            ("floor", "floor, which nothing removes", split.floor),
            ("representation", "from too small a model", split.representation),
            ("generalisation", "from too few samples", split.generalisation),
        ];
        let parts = parts.map(|(key, label, part)| Figure::new("split", key, label, part));
        let within = split.optimisation.map(|part| {
            Figure::bare("split", "optimisation", "of these, from imperfect training", part)
        });
        let (samples, hidden) = (short(samples), short(hidden));
        let pair = match self.names {
            Some([n, h, _]) => format!("{n} {samples} and {h} {hidden}"),
            None => {
                format!("{} and {}", counted(samples, "sample"), counted(hidden, "hidden unit"))
            }
        };
        let heading = format!("Sources of the error at {pair}");
        (heading, parts.into_iter().chain(within).collect())
    }

    fn plan_sections(&self, goal: &Goal, plan: &Plan) -> Vec<Section> {
        let (error, endless) = (goal.error, f64::INFINITY);
        let [n, h, _] = self.names.unwrap_or(["samples", "hidden units", ""]);
        let necessary = vec![
            Figure::new(
                "necessary",
                "samples",
                format!("{n}, more than"),
                self.fit.estimate(|model| model.samples_for(error, endless)),
            ),
            Figure::new(
                "necessary",
                "hidden",
                format!("{h}, more than"),
                self.fit.estimate(|model| model.hidden_for(error, endless)),
            ),
        ];
        let mut cheapest = vec![
            Figure::new("", "samples", n, plan.samples),
            Figure::new("", "hidden", h, plan.hidden),
        ];
        let (aim, measured_heading) = match goal.budget {
            Some(budget) => (
                format!("Best pair for a budget of {}", short(budget)),
                "Best measured pair within it",
            ),
            None => (
                format!("Cheapest pair for an error of {}", short(error)),
                "Cheapest measured pair that reached it",
            ),
        };
        let mut heading = format!("{aim}, with cost = {}", goal.cost);
        if let Some((inputs, outputs)) = self.shape {
            let per_unit = weight_count(inputs as u64, outputs as u64, 1) as f64;
            let Estimate { value, low, high } = plan.hidden;
            let weights =
                Estimate { value: per_unit * value, low: per_unit * low, high: per_unit * high };
            cheapest.push(Figure::new("", "weights", "weights", weights));
        } else if self.names.is_none() {
            heading += " (--inputs and --outputs add the weights)";
        }
        cheapest.extend([
            Figure::new("", "cost", "cost", plan.cost),
            Figure::new("", "predicted_error", "error at this pair", plan.error),
        ]);
        let beyond = vec![
            Figure::bare("extrapolation", "samples", n, plan.samples_extrapolation),
            Figure::bare("extrapolation", "hidden", h, plan.hidden_extrapolation),
            Figure::bare("extrapolation", "error", "error", plan.error_extrapolation),
        ];
        let measured = plan.measured.map(|pair| {
            let parts = [
                ("samples", n, pair.samples),
                ("hidden", h, pair.hidden),
                ("error", "mean error", pair.error),
            ];
            let figures =
                parts.map(|(key, label, value)| Figure::bare("measured", key, label, value));
            (measured_heading.to_owned(), figures.into())
        });
        let sections = [
            (format!("Necessary for an error of {}", short(error)), necessary),
            (heading, cheapest),
            ("Extrapolation, as a factor beyond the runs (1 is none)".to_owned(), beyond),
        ];
        sections.into_iter().chain(measured).collect()
    }
}
