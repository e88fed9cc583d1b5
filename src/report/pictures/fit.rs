//! A fitted network with its band, and its residuals at rows that were held out.

use nalgebra::DMatrix;

use super::MOST_SUBJECTS;
use super::chart::{BLUE, Chart, GREY, Mark, ORANGE, RED, SERIES};
use super::field::{Field, SHADES, colour_of, shade_of};
use super::scale::Scale;
use super::slice::{
    CURVE_POINTS, abscissae, affordable_columns, held_fixed, masked, scales, through_middle,
};
use crate::model::Standing;
use crate::network::{Data, Estimates};
use crate::report::estimates::short;
use crate::report::{FitReport, NamedFit};
use crate::rules::data::PROBABILITY;

/// The most inputs along which a network is drawn.
const MOST_INPUTS: usize = 6;
/// The most inputs whose importance is drawn.
const MOST_BARS: usize = 10;
/// The most samples that are drawn over a heat map, which more would hide.
const MOST_DISCS: usize = 300;
/// About the most samples that a band's solve takes.
const MOST_SOLVED: usize = 2400;
/// About the operations that one neuron takes at one point.
const NEURON_OPERATIONS: usize = 100;

/// One target of a fit.
struct Target<'a> {
    named: &'a NamedFit,
    /// Its place among that fit's targets.
    index: usize,
    scales: Vec<Scale>,
    /// The inputs, the most important first.
    ranked: Vec<usize>,
    data: Data,
}

/// The network along one input, for one category of the other input or for none.
struct Trace {
    label: String,
    colour: &'static str,
    values: Vec<[f64; 2]>,
    ends: Vec<(f64, [f64; 2])>,
    standing: Option<Standing>,
}

/// As many of the samples as a heat map can bear, from all parts of the table.
fn thinned(samples: Vec<[f64; 3]>) -> Vec<[f64; 3]> {
    let stride = samples.len().div_ceil(MOST_DISCS).max(1);
    samples.into_iter().step_by(stride).collect()
}

pub(super) fn charts(report: &FitReport, data: &Data) -> Vec<Chart> {
    let targets =
        report.fits.iter().flat_map(|named| (0..named.targets.len()).map(move |i| (named, i)));
    let mut charts = Vec::new();
    for (column, (named, index)) in targets.enumerate().take(MOST_SUBJECTS) {
        let scales = scales(named.problem().domain(), report.inputs);
        let mut ranked: Vec<usize> = (0..scales.len()).collect();
        let shares = named.validations.get(index).map(|validation| &validation.sensitivity);
        if let Some(shares) = shares.filter(|shares| shares.len() > 1) {
            ranked.sort_by(|&a, &b| shares[b].total_cmp(&shares[a]));
        }
        let target = Target { named, index, scales, ranked, data: data.for_target(column) };
        charts.extend(target.surface().into_iter().chain(target.uncertainty()));
        charts.extend(target.importance());
        let inputs = target.ranked.iter().take(MOST_INPUTS);
        charts.extend(inputs.filter_map(|&input| target.curve(input)));
        charts.extend(target.residuals());
    }
    charts
}

impl Target<'_> {
    fn name(&self) -> &str {
        &self.named.targets[self.index]
    }

    /// The rows that were set aside, or the others: each one's coordinate on two inputs, and its value.
    fn samples(&self, [x, y]: [usize; 2], set_aside: bool) -> Vec<[f64; 3]> {
        let (points, values) = (self.data.points().rounded(), self.data.values().rounded());
        let is_wanted =
            |&row: &usize| self.named.set_aside.contains(&self.data.line(row)) == set_aside;
        let rows = (0..points.nrows()).filter(is_wanted);
        rows.map(|row| [points[(row, x)], points[(row, y)], values[(row, 0)]]).collect()
    }

    fn label_of_samples(&self, drawn: usize) -> String {
        match drawn + self.named.set_aside.len() < self.data.rows() {
            true => format!("{drawn} of the samples"),
            false => "samples".to_owned(),
        }
    }

    fn draw_samples(&self, chart: &mut Chart, places: Vec<[f64; 2]>) {
        chart.legend(&[Mark::Dots(ORANGE)], &self.label_of_samples(places.len()));
        chart.draw(Mark::Dots(ORANGE), places);
    }

    fn draw_set_aside(&self, chart: &mut Chart, places: Vec<[f64; 2]>) {
        if !places.is_empty() {
            chart.draw(Mark::Pin(RED), places);
            chart.legend(&[Mark::Pin(RED)], "rows that were set aside");
        }
    }

    /// A chart over the two most important inputs, with those inputs and the points of a grid over it.
    fn plane(&self, title: String, columns: usize) -> Option<(Chart, [usize; 2], DMatrix<f64>)> {
        let mut axes: [usize; 2] = *self.ranked.first_chunk()?;
        axes.sort_unstable();
        let [x, y] = axes;
        let (x, y) = (&self.scales[x], &self.scales[y]);
        let mut chart = Chart::new(title, x.clone(), y.clone());
        if let Some(slice) = held_fixed(&self.scales, &axes) {
            chart.note(&format!("{slice} The samples are projected onto it."));
        }
        Some((chart, axes, through_middle(&self.scales, axes, &Field::grid(x, y, columns))))
    }

    /// The network, and the samples in the shades of their values.
    fn surface(&self) -> Option<Chart> {
        let network = self.named.fit.model.network();
        let columns =
            affordable_columns(NEURON_OPERATIONS * network.neurons_at_a_point(), network.bits());
        let (mut chart, axes, points) =
            self.plane(format!("The network for {}", self.name()), columns)?;
        let values = network.predict(&points).ok()?.column(self.index).as_slice().to_vec();
        let values = masked(network.problem().domain(), &points, values);
        let samples = self.samples(axes, false);
        let heights = values.iter().copied().chain(samples.iter().map(|sample| sample[2]));
        let shades = Scale::linear(self.name(), heights);
        chart.heat_map(&Field { columns, values }, &shades);
        let shown = thinned(samples);
        let label = format!("{}, shaded by their values", self.label_of_samples(shown.len()));
        chart.legend(&[Mark::Disc(&colour_of(SHADES / 2))], &label);
        for [x, y, value] in shown {
            chart.draw(Mark::Disc(&colour_of(shade_of(&shades, value))), [[x, y]]);
        }
        self.draw_set_aside(
            &mut chart,
            self.samples(axes, true).iter().map(|&[x, y, _]| [x, y]).collect(),
        );
        Some(chart)
    }

    /// Half the width of the band or, with no radius, of the interval for the next reading.
    fn uncertainty(&self) -> Option<Chart> {
        let model = &self.named.fit.model;
        let operations = self.named.fit.samples.min(MOST_SOLVED).pow(2) * 4;
        let columns = affordable_columns(operations, model.network().bits()).min(80);
        let (mut chart, axes, points) =
            self.plane(format!("The uncertainty of {}", self.name()), columns)?;
        let ([lower, upper], label) = match model.predict(points.clone()).ok()?.value.band {
            Some(band) => (band.ends(), "half the width of the band"),
            None => (
                model.reading_intervals(&points, PROBABILITY).ok()?,
                "half the width of the reading interval",
            ),
        };
        let values: Vec<f64> =
            (upper - lower).column(self.index).iter().map(|width| width / 2.0).collect();
        let values = masked(model.network().problem().domain(), &points, values);
        let is_drawn = values.iter().any(|value| value.is_finite());
        (is_drawn && !values.iter().any(|value| value.is_infinite())).then_some(())?;
        let shades = Scale::linear(label, values.iter().copied());
        chart.heat_map(&Field { columns, values }, &shades);
        self.draw_samples(
            &mut chart,
            thinned(self.samples(axes, false)).iter().map(|&[x, y, _]| [x, y]).collect(),
        );
        chart.note("Further samples help most where it is dark. As drawn, it is an estimate.");
        Some(chart)
    }

    /// A bar for each input's total Sobol index.
    fn importance(&self) -> Option<Chart> {
        let shares = &self.named.validations.get(self.index)?.sensitivity;
        let inputs: Vec<usize> = self.ranked.iter().copied().take(MOST_BARS).rev().collect();
        (shares.len() > 1).then_some(())?;
        let x = Scale::linear("share of the variance", shares.iter().copied().chain([0.0, 1.0]));
        let names = inputs.iter().map(|&input| self.scales[input].label.clone());
        let title = format!("Which inputs matter for {}", self.name());
        let mut chart = Chart::new(title, x, Scale::of_names("", names.collect()));
        for (place, &input) in (0..).map(f64::from).zip(&inputs) {
            let sides = [place - 0.3, place + 0.3];
            chart.band(BLUE, &[(0.0, sides), (shares[input], sides)]);
            chart.draw(Mark::Line(BLUE), sides.map(|side| [shares[input], side]));
        }
        chart.note("Each bar estimates the share of the network's variance that an input has a part in, alone or with others: its total Sobol index.");
        Some(chart)
    }

    /// The network and its band at some points, which lie at these places of an axis.
    fn trace(
        &self,
        places: &[f64],
        points: DMatrix<f64>,
        label: &str,
        colour: &'static str,
    ) -> Option<Trace> {
        let Estimates { values, band } = self.named.fit.model.predict(points).ok()?.value;
        let ends = |(row, x): (usize, &f64)| {
            let band = band.as_ref()?;
            Some((*x, [band.lower(), band.upper()].map(|end| end[(row, self.index)])))
        };
        Some(Trace {
            label: label.to_owned(),
            colour,
            values: places.iter().zip(&values.column(self.index)).map(|(x, y)| [*x, *y]).collect(),
            ends: places.iter().enumerate().filter_map(ends).collect(),
            standing: band.as_ref().map(|band| band.standing()),
        })
    }

    /// The only other input and its categories, if those are few enough to get a curve each.
    fn factor_beside(&self, input: usize) -> Option<(usize, &[String])> {
        let other =
            (self.scales.len() == 2 && self.scales[input].names().is_none()).then(|| 1 - input)?;
        Some((other, self.scales[other].names().filter(|names| names.len() <= SERIES.len())?))
    }

    /// The network and its band along one input.
    fn curve(&self, input: usize) -> Option<Chart> {
        let (x, factor) = (&self.scales[input], self.factor_beside(input));
        let axes = [input, factor.map_or(input, |(other, _)| other)];
        let slice = held_fixed(&self.scales, &axes);
        let [samples, set_aside] = [false, true].map(|set_aside| {
            if slice.is_some() { Vec::new() } else { self.samples(axes, set_aside) }
        });
        let inputs: Vec<f64> = samples.iter().map(|sample| sample[0]).collect();
        let places = match x.names() {
            Some(names) => (0..names.len()).map(|index| index as f64).collect(),
            None => abscissae(x, if inputs.len() <= CURVE_POINTS { &inputs } else { &[] }),
        };
        let points = through_middle(&self.scales, [input], places.as_chunks().0);
        let traces: Vec<Trace> = match factor {
            None => vec![self.trace(&places, points, "network", BLUE)?],
            Some((other, names)) => {
                let trace = |(index, name): (usize, &String)| {
                    let mut points = points.clone();
                    points.column_mut(other).fill(index as f64);
                    self.trace(&places, points, name, SERIES[index])
                };
                names.iter().enumerate().map(trace).collect::<Option<_>>()?
            }
        };
        let heights = traces.iter().flat_map(|trace| {
            let ends = trace.ends.iter().flat_map(|(_, ends)| *ends);
            trace.values.iter().map(|[_, y]| *y).chain(ends)
        });
        let y = Scale::linear(self.name(), heights.chain(samples.iter().map(|sample| sample[2])));
        let title = format!("{} against {}", self.name(), x.label);
        let mut chart = Chart::new(title, x.clone(), y.padded());
        traces.iter().for_each(|trace| trace.draw(&mut chart));
        self.explain_band(
            &mut chart,
            traces[0].standing,
            if factor.is_some() { GREY } else { BLUE },
        );

        if let Some(slice) = slice {
            chart.note(&slice);
            return Some(chart);
        }
        if factor.is_some() {
            for (index, trace) in (0..).map(f64::from).zip(&traces) {
                let own = samples.iter().filter(|sample| sample[1] == index);
                chart.draw(Mark::Dots(trace.colour), own.map(|&[x, _, value]| [x, value]));
            }
            chart.legend(&[Mark::Dots(GREY)], &self.label_of_samples(samples.len()));
        } else {
            self.draw_samples(
                &mut chart,
                samples.iter().map(|&[x, _, value]| [x, value]).collect(),
            );
        }
        let [low, high] = [0.0, 1.0].map(|share| chart.y.at(share));
        let places = set_aside.iter().map(|&[x, _, y]| [x, y.max(low).min(high)]).collect();
        self.draw_set_aside(&mut chart, places);
        Some(chart)
    }

    /// Says how the band holds, or why there is none.
    fn explain_band(&self, chart: &mut Chart, standing: Option<Standing>, colour: &str) {
        let label = standing.map(|standing| match standing {
            Standing::Certain => "proved band".to_owned(),
            Standing::Probable => format!("band, at each point with probability {PROBABILITY}"),
            Standing::Estimate => "estimated band".to_owned(),
        });
        match label {
            Some(label) => {
                chart.legend(&[Mark::Area(colour)], &label);
                if !self.named.problem().noise().is_exact() {
                    chart.note("The band is for the function, not for a noisy reading.");
                }
                if chart.x.names().is_none() {
                    chart
                        .note(&format!("The band is drawn through {CURVE_POINTS} points or more."));
                }
                chart.state(self.named.problem());
            }
            None if self.named.fit.is_refuted() => {
                chart.note("The data rule out the stated radius and noise, so there is no band.")
            }
            None => chart.note("A band needs a radius, such as --radius suggested."),
        }
        for assumption in self.named.assumptions() {
            chart.note(&format!("This assumes that {assumption}."));
        }
    }

    fn residuals(&self) -> Option<Chart> {
        let validation = self.named.validations.get(self.index)?;
        let (rmse, rows) = (validation.rmse?, &validation.held_out);
        let points = || rows.iter().map(|[value, predicted]| [*predicted, value - predicted]);
        let x = Scale::linear(&format!("predicted {}", self.name()), points().map(|[x, _]| x));
        let heights = points().map(|[_, y]| y).chain([rmse]).flat_map(|y| [y, -y]);
        let y = Scale::linear("measured − predicted", heights);
        let title = format!("Held-out residuals of {}", self.name());
        let mut chart = Chart::new(title, x.padded(), y.padded());
        let dashed = Mark::Dashed(GREY);
        for (mark, level) in [(Mark::Thin(GREY), 0.0), (dashed, rmse), (dashed, -rmse)] {
            chart.draw(mark, [[f64::NEG_INFINITY, level], [f64::INFINITY, level]]);
        }
        chart.draw(Mark::Dots(BLUE), points());
        chart.legend(&[Mark::Dots(BLUE)], &format!("{} rows", rows.len()));
        chart.legend(&[dashed], &format!("cross-validated error, ±{}", short(rmse)));
        chart.note("Estimates, not proofs. Each row is predicted by a fit that leaves it out, with a neuron on each of its samples.");
        Some(chart)
    }
}

impl Trace {
    /// A curve or, since nothing lies between categories, a bar for each.
    fn draw(&self, chart: &mut Chart) {
        let line = Mark::Line(self.colour);
        if chart.x.names().is_some() {
            let sides = |x: f64| [x - 0.3, x + 0.3];
            for &(x, ends) in &self.ends {
                chart.band(self.colour, &sides(x).map(|x| (x, ends)));
            }
            self.values.iter().for_each(|&[x, y]| chart.draw(line, sides(x).map(|x| [x, y])));
        } else {
            chart.band(self.colour, &self.ends);
            chart.draw(line, self.values.iter().copied());
        }
        chart.legend(&[line], &self.label);
    }
}
