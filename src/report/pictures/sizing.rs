//! Measured and modelled errors of perceptrons, as in Figure 1 of Vysniauskas, Groen and Kröse, and
//! the contours of their cost.

use super::chart::{Chart, GREY, INK, Mark, ORANGE, SERIES};
use super::field::{Field, SHADES, colour_of, shade_of};
use super::scale::Scale;
use crate::empirical::{Fit, Observation};
use crate::report::Goal;
use crate::report::estimates::short;
use crate::rules::counted;

/// What a sweep's samples, hidden units and errors are called.
const AXES: [&str; 3] = ["samples N", "hidden units h", "error"];
/// The points of a modelled curve, and the columns of the plane.
const DETAIL: usize = 200;
/// The places on the plane's diagonal near which a cost contour passes.
const CONTOURS: [f64; 4] = [0.2, 0.4, 0.6, 0.8];
/// A contour within this share of the least cost would crowd that cost's own.
const CROWDED: f64 = 0.25;

/// A cost as a contour's label.
fn brief(cost: f64) -> String {
    if cost < 1e6 { short(cost) } else { format!("{cost:.1e}") }
}

/// Every run's error against its samples, coloured by its size. `names` are the user's own for the three.
pub(super) fn curves(runs: &[Observation], fit: Option<&Fit>, names: Option<[&str; 3]>) -> Chart {
    let mut runs = runs.to_vec();
    runs.sort_by(|a, b| a.hidden.total_cmp(&b.hidden).then(a.samples.total_cmp(&b.samples)));
    let sizes: Vec<&[Observation]> = runs.chunk_by(|a, b| a.hidden == b.hidden).collect();
    let count = sizes.len().min(SERIES.len());
    let groups =
        (0..count).map(|at| &sizes[at * sizes.len() / count..(at + 1) * sizes.len() / count]);
    let modelled = |samples: f64, hidden: f64| fit.map(|fit| fit.model().error(samples, hidden));

    let [across, _, up] = names.unwrap_or(AXES);
    let x = Scale::logarithmic(across, runs.iter().map(|run| run.samples)).padded();
    let heights = runs.iter().flat_map(|run| [Some(run.error), modelled(run.samples, run.hidden)]);
    let y = Scale::logarithmic(up, heights.flatten()).padded();
    let title = if fit.is_some() { "Measured and modelled error" } else { "Measured error" };
    let mut chart = Chart::new(title, x.clone(), y);
    for (group, colour) in groups.zip(SERIES) {
        let [first, middle, last] =
            [0, group.len() / 2, group.len() - 1].map(|at| group[at][0].hidden);
        let model = x.middles(DETAIL).filter_map(|x| Some([x, modelled(x, middle)?]));
        chart.draw(Mark::Dashed(colour), model);
        chart.draw(Mark::Dots(colour), group.concat().iter().map(|run| [run.samples, run.error]));
        let from = if first < last { format!("{} to ", short(first)) } else { String::new() };
        let label = match names {
            Some([_, size, _]) => format!("{size} {from}{}", short(last)),
            None => from + &counted(short(last), "hidden unit"),
        };
        chart.legend(&[Mark::Dots(colour)], &label);
    }
    chart.note("Estimates, not proofs. Each dot is one run.");
    if fit.is_some() {
        let label =
            if count < sizes.len() { "model, at each colour's middle size" } else { "model" };
        chart.legend(&[Mark::Dashed(GREY)], label);
    }
    chart
}

/// The error over samples and hidden units, with the contours of the cost and of the goal.
pub(super) fn plane(
    fit: &Fit,
    goal: Option<&Goal>,
    cost: impl Fn(f64, f64) -> f64,
    names: Option<[&str; 3]>,
) -> Chart {
    let [across, up, shade] = names.unwrap_or(AXES);
    let plan = goal.and_then(|goal| goal.plan.as_ref());
    let chosen = plan.map(|plan| [plan.samples.value, plan.hidden.value]);
    let scale = |label, axis: usize| {
        let measured = fit.pairs().iter().map(|pair| [pair.samples, pair.hidden][axis]);
        let around = chosen.iter().flat_map(|pair| [(pair[axis] / 1.5).max(1.0), pair[axis] * 1.5]);
        Scale::logarithmic(label, measured.chain(around)).padded()
    };
    let (x, y) = (scale(across, 0), scale(up, 1));
    let grid = Field::grid(&x, &y, DETAIL);
    let field = |function: &dyn Fn(f64, f64) -> f64| Field {
        columns: DETAIL,
        values: grid.iter().map(|&[samples, hidden]| function(samples, hidden)).collect(),
    };
    let (errors, costs) = (field(&|x, y| fit.model().error(x, y)), field(&cost));
    let measured = fit.pairs().iter().map(|pair| pair.error);
    let shades = Scale::logarithmic(shade, errors.values.iter().copied().chain(measured));

    let [n, h, _] = names.unwrap_or(["samples", "hidden units", ""]);
    let mut chart = Chart::new(format!("Error and cost over {n} and {h}"), x, y);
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
        chart.contour(Mark::Thin(INK), &costs, level, &brief(level));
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
            &brief(cost(samples, hidden)),
        );
        chart.draw(Mark::Pin(INK), chosen);
        let aim = if goal.budget.is_some() { "best" } else { "cheapest" };
        let (samples, hidden) = (short(samples), short(hidden));
        let label = match names {
            Some(_) => format!("{aim}: {n} {samples}, {h} {hidden}"),
            None => {
                format!("{aim}: {}, {}", counted(samples, "sample"), counted(hidden, "hidden unit"))
            }
        };
        chart.legend(&[Mark::Line(INK), Mark::Pin(INK)], &label);
    }
    chart.note("Estimates, not proofs. The ground is shaded by the modelled error, and each dot by the measured one.");
    chart
}
