//! Pictures of results, as an SVG image or in an HTML report.
//!
//! A picture proves nothing. It shows facts that were proved before, and says of all else that it is
//! an estimate.

mod brackets;
mod chart;
mod design;
mod field;
mod fit;
mod region;
mod scale;
mod sizing;
mod slice;

use super::markup::{elements, image, page, paragraphs, text};
use chart::{Chart, WIDTH};

use super::{FitReport, Results, SizingReport, SweepReport};
use crate::answer::{Answer, Designed};
use crate::empirical::{Fit, Observation};
use crate::network::Data;
use crate::problem::Design;

/// The most plans, and the most targets of a fit, that get pictures.
const MOST_SUBJECTS: usize = 8;

/// The pictures of some results, with their tables.
pub struct Pictures {
    title: &'static str,
    /// The results as HTML.
    tables: String,
    charts: Vec<Chart>,
}

impl Pictures {
    /// The brackets against the samples and the neurons, the region of each plan, and the last design.
    pub fn of_results(results: &Results) -> Pictures {
        let answers = &results.answers.answers;
        let plans = answers.iter().filter_map(|answer| match answer {
            Answer::Plan(plan) => region::chart(plan),
            _ => None,
        });
        let charts = brackets::charts(answers).into_iter().chain(plans.take(MOST_SUBJECTS));
        Self::of_problem("Proved brackets", results, charts.chain(design::behind(results)))
    }

    /// The new points and the given ones, over their power function.
    pub fn of_design(results: &Results, designed: &Designed, given: Option<&Design>) -> Pictures {
        let chart = designed.points().map(|new| design::chosen(results.problem, new, given));
        Self::of_problem("A design", results, chart)
    }

    fn of_problem(
        title: &'static str,
        results: &Results,
        charts: impl IntoIterator<Item = Chart>,
    ) -> Pictures {
        let mut charts: Vec<Chart> = charts.into_iter().collect();
        for chart in &mut charts {
            chart.state(results.problem);
            results.caveats().for_each(|caveat| chart.note(&caveat));
        }
        Pictures { title, tables: results.html(), charts }
    }

    /// Each target's network with its band, and its held-out residuals. `data` is what was fitted.
    pub fn of_fit(report: &FitReport, data: &Data) -> Pictures {
        let charts = fit::charts(report, data);
        Pictures { title: "A fitted network", tables: report.html(data), charts }
    }

    /// With these messages at the top of the page, such as those about the table that was read.
    pub fn with_notes(self, notes: &[String]) -> Pictures {
        Pictures { tables: paragraphs(notes) + &self.tables, ..self }
    }

    /// The errors of `runs` and of their model, with the contours of a cost of samples and hidden units.
    pub fn of_sizing(
        report: &SizingReport,
        runs: &[Observation],
        cost: impl Fn(f64, f64) -> f64,
    ) -> Pictures {
        let plane = sizing::plane(report.fit, report.goal.as_ref(), cost, report.names);
        let charts = vec![sizing::curves(runs, Some(report.fit), report.names), plane];
        Pictures { title: "Estimated samples and hidden units", tables: report.html(), charts }
    }

    /// The measured errors and, if a model can be fitted to them, the same as for a sizing whose cost
    /// is the product of the counts.
    pub fn of_sweep(report: &SweepReport, seed: u64) -> Pictures {
        let runs: Vec<Observation> = report.0.iter().cloned().map(Into::into).collect();
        let fit = Fit::new(&runs, None, seed).ok();
        let curves = (!runs.is_empty()).then(|| sizing::curves(&runs, fit.as_ref(), None));
        let plane =
            fit.map(|fit| sizing::plane(&fit, None, |samples, hidden| samples * hidden, None));
        let charts = curves.into_iter().chain(plane).collect();
        Pictures { title: "Measured errors", tables: report.html(), charts }
    }

    /// The number of pictures. Formulas in symbols have none.
    pub fn count(&self) -> usize {
        self.charts.len()
    }

    /// Only the picture at this index, from 0, if there is one.
    pub fn only(self, index: usize) -> Pictures {
        Pictures { charts: self.charts.into_iter().nth(index).into_iter().collect(), ..self }
    }

    /// One image, with the pictures below each other.
    pub fn svg(&self) -> String {
        if self.charts.is_empty() {
            return image(WIDTH, 48.0, &text([20.0, 28.0], "", "There is nothing to draw."));
        }
        let (mut body, mut top) = (String::new(), 0.0);
        for (svg, height) in self.charts.iter().map(Chart::render) {
            body += &format!("<g transform='translate(0 {top})'>\n{svg}</g>\n");
            top += height;
        }
        image(WIDTH, top, &body)
    }

    /// One page with the tables and the pictures. It has no script, and loads nothing.
    pub fn html(&self) -> String {
        let figures: String = self.charts.iter().map(Chart::figure).collect();
        let maker = elements("footer", [concat!("bounds ", env!("CARGO_PKG_VERSION"))]);
        page(self.title, &format!("{}{figures}{maker}", self.tables))
    }
}
