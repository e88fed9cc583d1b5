//! Measured and modelled errors of perceptrons, as in Figure 1 of Vysniauskas, Groen and Kröse, and
//! the contours of their cost.

use nalgebra::DVector;

use super::chart::{Chart, GREY, INK, Mark, ORANGE, SERIES};
use super::field::{Field, SHADES, colour_of, shade_of};
use super::scale::Scale;
use crate::empirical::{Fit, Observation};
use crate::report::Goal;
use crate::report::estimates::short;
use crate::rules::counted;

/// The most numbers of hidden units that get a curve.
const MOST_CURVES: usize = 4;
/// The points of a modelled curve, and the columns of the plane.
const DETAIL: usize = 200;
/// The places on the plane's diagonal near which a cost contour passes.
const CONTOURS: [f64; 4] = [0.2, 0.4, 0.6, 0.8];
/// A contour within this share of the least cost would crowd that cost's own.
const CROWDED: f64 = 0.25;

/// The runs at one number of samples: that number, their mean error, and its standard error.
fn measured(runs: &[Observation]) -> [f64; 3] {
    let errors = DVector::from_iterator(runs.len(), runs.iter().map(|run| run.error));
    [runs[0].samples, errors.mean(), (errors.variance() / (runs.len() - 1).max(1) as f64).sqrt()]
}

/// The error against the samples, for some numbers of hidden units.
pub(super) fn curves(runs: &[Observation], fit: Option<&Fit>) -> Chart {
    let mut runs = runs.to_vec();
    runs.sort_by(|a, b| a.hidden.total_cmp(&b.hidden).then(a.samples.total_cmp(&b.samples)));
    let sizes: Vec<&[Observation]> = runs.chunk_by(|a, b| a.hidden == b.hidden).collect();
    let count = sizes.len().min(MOST_CURVES);
    let curve = |index: usize| {
        let size = sizes[index * (sizes.len() - 1) / (count - 1).max(1)];
        (size[0].hidden, size.chunk_by(|a, b| a.samples == b.samples).map(measured).collect())
    };
    let curves: Vec<(f64, Vec<[f64; 3]>)> = (0..count).map(curve).collect();
    let modelled = |samples: f64, hidden: f64| fit.map(|fit| fit.model().error(samples, hidden));

    let x = Scale::logarithmic("samples N", runs.iter().map(|run| run.samples)).padded();
    let heights = curves.iter().flat_map(|(hidden, means)| {
        means.iter().flat_map(|&[samples, mean, spread]| {
            [mean, mean + spread, modelled(samples, *hidden).unwrap_or(mean)]
        })
    });
    let y = Scale::logarithmic("error", heights).padded();
    let title = if fit.is_some() { "Measured and modelled error" } else { "Measured error" };
    let mut chart = Chart::new(title, x.clone(), y);
    for ((hidden, means), colour) in curves.iter().zip(SERIES) {
        let model = x.middles(DETAIL).filter_map(|x| Some([x, modelled(x, *hidden)?]));
        chart.draw(Mark::Dashed(colour), model);
        for &[samples, mean, spread] in means {
            chart.draw(Mark::Thin(colour), [[samples, mean - spread], [samples, mean + spread]]);
        }
        let marks = [Mark::Thin(colour), Mark::Dots(colour)];
        for mark in marks {
            chart.draw(mark, means.iter().map(|&[samples, mean, _]| [samples, mean]));
        }
        chart.legend(&marks, &counted(short(*hidden), "hidden unit"));
    }
    if fit.is_some() {
        chart.legend(&[Mark::Dashed(GREY)], "model");
    }
    chart.note("Estimates, not proofs. Dots are means of runs, and bars their standard errors.");
    if count < sizes.len() {
        chart.note(&format!("Only {count} of the {} sizes are drawn.", sizes.len()));
    }
    chart
}

/// The error over samples and hidden units, with the contours of the cost and of the goal.
pub(super) fn plane(fit: &Fit, goal: Option<&Goal>, cost: impl Fn(f64, f64) -> f64) -> Chart {
    let plan = goal.and_then(|goal| goal.plan.as_ref());
    let chosen = plan.map(|plan| [plan.samples.value, plan.hidden.value]);
    let scale = |label, axis: usize| {
        let measured = fit.pairs().iter().map(|pair| [pair.samples, pair.hidden][axis]);
        let around = chosen.iter().flat_map(|pair| [(pair[axis] / 1.5).max(1.0), pair[axis] * 1.5]);
        Scale::logarithmic(label, measured.chain(around)).padded()
    };
    let (x, y) = (scale("samples N", 0), scale("hidden units h", 1));
    let grid = Field::grid(&x, &y, DETAIL);
    let field = |function: &dyn Fn(f64, f64) -> f64| Field {
        columns: DETAIL,
        values: grid.iter().map(|&[samples, hidden]| function(samples, hidden)).collect(),
    };
    let (errors, costs) = (field(&|x, y| fit.model().error(x, y)), field(&cost));
    let measured = fit.pairs().iter().map(|pair| pair.error);
    let shades = Scale::logarithmic("error", errors.values.iter().copied().chain(measured));

    let mut chart = Chart::new("Error and cost over samples and hidden units", x, y);
    chart.heat_map(&errors, &shades);
    for pair in fit.pairs() {
        let colour = colour_of(shade_of(&shades, pair.error));
        chart.draw(Mark::Disc(&colour), [[pair.samples, pair.hidden]]);
    }
    let least = chosen.map(|[samples, hidden]| cost(samples, hidden));
    let levels = CONTOURS.map(|share| cost(chart.x.at(share), chart.y.at(share)));
    let is_apart = |level: &f64| least.is_none_or(|least| (level - least).abs() > CROWDED * least);
    for level in levels.into_iter().filter(is_apart) {
        let level = format!("{level:.1e}").parse().unwrap_or(level);
        chart.contour(Mark::Thin(INK), &costs, level, &short(level));
    }
    chart.legend(&[Mark::Disc(&colour_of(SHADES / 2))], "measured");
    let formula = goal.map_or("samples*hidden", |goal| &goal.cost);
    chart.legend(&[Mark::Thin(INK)], &format!("cost = {formula}"));
    if let Some((goal, [samples, hidden])) = goal.zip(chosen) {
        chart.contour(Mark::Line(ORANGE), &errors, goal.error, "");
        chart.legend(&[Mark::Line(ORANGE)], &format!("modelled error of {}", short(goal.error)));
        chart.contour(
            Mark::Line(INK),
            &costs,
            cost(samples, hidden),
            &short(cost(samples, hidden)),
        );
        chart.draw(Mark::Pin(INK), chosen);
        let label = format!(
            "cheapest: {}, {}",
            counted(short(samples), "sample"),
            counted(short(hidden), "hidden unit")
        );
        chart.legend(&[Mark::Line(INK), Mark::Pin(INK)], &label);
    }
    chart.note("Estimates, not proofs. The ground is shaded by the modelled error, and each dot by the measured one.");
    chart
}
