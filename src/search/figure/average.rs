//! Finds the witnesses for one end of an average.

use faer::Mat;

use super::envelope::{Envelope, Samples, ranked};
use super::many::cost_of_band;
use crate::approx::Budget;
use crate::kernel::UnitKernel;
use crate::number::{BINARY64, Ball, product};
use crate::problem::{Figure, Transform};
use crate::rules::data::figure::{Many, quadrature_error};
use crate::rules::scattered::is_separable;
use crate::rules::{Fact, FigureBound, FigureMethod, Side};
use crate::search::grid::scatter_from;

/// The points at which the width of the bands is gauged.
const PROBES: usize = 512;
/// About the nanoseconds of one core that a lattice may take, at the default effort.
const WORK: f64 = 3e9;
/// The most intervals for which a lattice is tried.
const MOST_LATTICE_AXES: usize = 4;

/// What the bands of a figure are like.
struct Gauge {
    ridge: f64,
    /// About the half-width of the band on the integral, and of that at a point, over the radius.
    widths: [f64; 2],
    /// The most nodes for the integral, and for a lattice.
    nodes: [f64; 2],
}

impl Gauge {
    fn of_many(many: &Many, probes: &Mat<f64>) -> Gauge {
        let (survey, bands) = (&many.survey, many.values(probes.subrows(0, 64)));
        let width = bands.iter().map(|band| band.upper() - band.lower()).sum::<f64>() / 128.0;
        let (width, boxes) = (width / survey.prior.radius.upper(), survey.patches.count() as f64);
        let for_integral = (boxes * (6e8 / boxes).sqrt().min(6000.0)).min(3e5).max(64.0 * boxes);
        let for_lattice = (WORK / cost_of_band(many)).max(64.0 * boxes);
        Gauge { ridge: 1.0, widths: [0.2 * width, width], nodes: [for_integral, for_lattice] }
    }

    fn of_samples(
        figure: &Figure,
        samples: &Samples,
        probes: &Mat<f64>,
        budget: &Budget,
    ) -> Option<Gauge> {
        let share = Mat::full(PROBES, 1, 1.0 / PROBES as f64);
        let half_width = |envelope: &Envelope| {
            let all = envelope.covariance(probes.as_ref(), probes.as_ref());
            let square = product(all.as_ref(), share.as_ref()).sum() / PROBES as f64;
            envelope.spread * square.max(1e-16).sqrt()
        };
        let envelope = samples.tuned(half_width, budget)?;
        let powers = envelope.at(probes.as_ref()).into_iter().map(|place| place.power);
        let at_point = envelope.spread * powers.sum::<f64>() / PROBES as f64;
        let for_integral = if figure.readings.bits > BINARY64 { 500.0 } else { 8000.0 };
        Some(Gauge {
            ridge: envelope.ridge,
            widths: [half_width(&envelope), at_point].map(|width| width / samples.radius),
            nodes: [
                (for_integral * budget.effort().sqrt()).min(32_000.0),
                (WORK / samples.cost_of_band(figure)).clamp(300.0, 2e5),
            ],
        })
    }
}

/// The parts of each axis of a grid with at most `most` nodes whose error is near `enough`, and that error.
fn grid_for(
    figure: &Figure,
    (error, more): (impl Fn(usize, usize) -> f64, fn(usize) -> usize),
    [enough, most]: [f64; 2],
    budget: &Budget,
) -> (Vec<usize>, f64) {
    let levels = figure.problem().domain().levels();
    let mut parts: Vec<usize> = levels.iter().map(|&count| count.max(1)).collect();
    let first = |(axis, &count): (usize, &usize)| if count > 0 { 0.0 } else { error(axis, 1) };
    let mut errors: Vec<f64> = levels.iter().enumerate().map(first).collect();
    while errors.iter().sum::<f64>() > enough && !budget.is_over() {
        let axis = ranked(&errors)[0];
        let total: f64 = parts.iter().map(|&count| count as f64).product();
        if total / parts[axis] as f64 * more(parts[axis]) as f64 > most {
            break;
        }
        parts[axis] = more(parts[axis]);
        errors[axis] = error(axis, parts[axis]);
    }
    (parts, errors.iter().sum())
}

/// About how far a function of the unit ball is from its chord, on one of so many parts of an axis.
fn bend(kernel: &dyn UnitKernel, axis: usize, parts: usize) -> f64 {
    match kernel.spline() {
        Some((power, scales)) => {
            (scales[axis].to_f64() / parts as f64).powf(f64::from(power) / 2.0)
        }
        None => {
            kernel.chord(axis, &Ball::new(parts, kernel.amplitude().bits()).recip()).upper_f64()
        }
    }
}

/// Bounds on one end of the average.
pub fn average(figure: &Figure, side: Side, budget: &Budget) -> Vec<Fact> {
    let derive = |(ridge, method)| {
        let witness = FigureBound::new(figure, side, ridge, method);
        Fact::derive(figure.problem(), witness, Vec::new(), budget)
            .ok()
            .filter(|_| !budget.is_over())
    };
    let methods = methods(figure, side, budget).into_iter().flatten();
    methods.filter(|_| !budget.is_over()).filter_map(derive).collect()
}

/// The methods that are worth a trial, each with its γ.
fn methods(figure: &Figure, side: Side, budget: &Budget) -> Option<Vec<(f64, FigureMethod)>> {
    let problem = figure.problem();
    let kernel = problem.general_kernel(figure.readings.bits)?;
    let probes = problem.domain().snapped(scatter_from(0, PROBES, problem.dimension()));
    let (many, samples) = (Many::new(figure).ok()?, Samples::of(figure));
    let of_samples =
        samples.as_ref().and_then(|own| Gauge::of_samples(figure, own, &probes, budget));
    let of_many = many.as_ref().map(|many| Gauge::of_many(many, &probes));
    let Gauge { ridge, widths, nodes } = of_many.as_ref().or(of_samples.as_ref())?;
    let (is_logarithm, is_spline) =
        (problem.transform() == Transform::Log, kernel.spline().is_some());
    let mut methods = Vec::new();
    if (is_logarithm || is_spline) && problem.domain().intervals().len() <= MOST_LATTICE_AXES {
        // The chords of a trend are not counted, so no lattice is coarse.
        let error =
            |axis, parts: usize| bend(&*kernel, axis, parts) + 1e-3 / (parts * parts) as f64;
        let limits = [0.1 * widths[1], nodes[1] * budget.effort()];
        let (cells, _) = grid_for(figure, (error, |parts| 2 * parts), limits, budget);
        methods.push((*ridge, FigureMethod::Lattice(cells)));
    }
    if is_spline || is_logarithm && side == Side::Upper {
        return Some(methods);
    }
    let products = samples.zip(of_samples.as_ref());
    let products = products.filter(|_| problem.is_plain() && is_separable(problem));
    let error = |axis, nodes| quadrature_error(&*kernel, axis, nodes).upper_f64();
    let limits = [if many.is_some() { 0.03 } else { 0.003 } * widths[0], nodes[0]];
    let (grid, error) =
        grid_for(figure, (error, |nodes| nodes + nodes.div_ceil(4)), limits, budget);
    // A grid is worth its cost where it may beat the products, whose kernel and noise are a little larger.
    let is_worthwhile = products.as_ref().is_none_or(|(samples, own)| match many {
        Some(_) => error < own.widths[0],
        None => samples.count() <= 1500 && error < 0.1 * own.widths[0],
    });
    methods.extend(products.map(|(samples, own)| {
        let negligible = samples.negligible(own.widths[0] * samples.radius);
        (own.ridge, FigureMethod::Products { negligible })
    }));
    methods.extend(is_worthwhile.then_some((*ridge, FigureMethod::Quadrature(grid))));
    Some(methods)
}
