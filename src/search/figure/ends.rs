//! Finds the witnesses for one end of a figure.

use faer::Mat;

use super::average::average;
use super::cells::{Aim, Tree};
use super::envelope::{DIGITS, Envelope, Samples, direction, height, ranked};
use super::many::Heights;
use crate::approx::Budget;
use crate::number::{BINARY64, Ball64};
use crate::problem::{Design, Figure, FigureKind, Transform};
use crate::rules::cover::{MOST_AXES, Partition, Refinement};
use crate::rules::data::figure::{Banded, Ellipsoid};
use crate::rules::scattered::is_separable;
use crate::rules::{Fact, FigureBound, FigureMethod, Side};

/// An end that is within this share of the bracket's width of the best that the bands allow is good enough.
const TOLERANCE: f64 = 0.04;
/// About the nanoseconds of one core that the corners may take, at the default effort.
const WORK: f64 = 2e9;

/// Bounds on one end of a figure. A `goal` is a bound that is enough.
pub fn bound_figure(figure: &Figure, side: Side, goal: Option<f64>, budget: &Budget) -> Vec<Fact> {
    let is_logarithm = figure.problem().transform() == Transform::Log;
    match (figure.kind(), side) {
        (FigureKind::Average, _) => match average(figure, side, budget) {
            // The maximum bounds the average too.
            none if none.is_empty() && is_logarithm && side == Side::Upper => {
                everywhere(figure, side, goal, budget)
            }
            found => found,
        },
        (FigureKind::Maximum, Side::Lower) | (FigureKind::Minimum, Side::Upper) => {
            best_point(figure, budget).map(|(fact, _)| fact).into_iter().collect()
        }
        _ => everywhere(figure, side, goal, budget),
    }
}

/// The highest peak of one end of the bands, where `side` is 1 for the upper one.
fn peaks(envelope: &Envelope, probes: &Mat<f64>, side: f64, budget: &Budget) -> Mat<f64> {
    let width = envelope.highest(probes.as_ref(), 1.0) - envelope.highest(probes.as_ref(), -1.0);
    envelope.peaks(probes.as_ref(), |place| envelope.end(place, side) / width, budget)
}

/// The bound from the point with the best band, and the bands.
pub fn best_point(figure: &Figure, budget: &Budget) -> Option<(Fact, Banded)> {
    if figure.readings.patches.is_some() {
        let banded = Banded::new(figure, 1.0, budget).ok()?;
        return Some((Heights::new(figure, &banded, budget)?.best_point()?, banded));
    }
    let samples = Samples::of(figure)?;
    let (domain, probes) = (figure.problem().domain(), samples.probes(budget.seed()));
    let envelope = samples.tuned(|envelope| -envelope.highest(probes.as_ref(), -1.0), budget)?;
    // The true bands may be narrower than the envelope, so the peaks of its middle are tried too.
    let middle =
        envelope.peaks(probes.as_ref(), |place| place.mean / envelope.deviation * 1e3, budget);
    let starts = faer::concat![[middle], [probes]];
    let found = faer::concat![[peaks(&envelope, &starts, -1.0, budget)], [middle]];
    let found = Design::near(domain, found.as_ref(), DIGITS)?;
    let taken: Vec<_> = figure.readings.points.points().collect();
    let highest = samples.ranked().into_iter().take(8).map(|index| taken[index]);
    let candidates = found.with_points(highest.chain(found.points()));

    let banded = Banded::new(figure, envelope.ridge, budget).ok()?;
    let lower = |band: Ball64| (band * direction(figure)).lower();
    let best = ranked(&banded.at(&candidates).into_iter().map(lower).collect::<Vec<_>>())[0];
    let point = FigureMethod::Point(candidates.with_points(candidates.points().skip(best).take(1)));
    let side = if direction(figure) > 0.0 { Side::Lower } else { Side::Upper };
    let fact = FigureBound::new(figure, side, envelope.ridge, point).with_bands(&banded).ok()?;
    // Bands that were cut short may not give their bound again.
    (!budget.is_over()).then_some((fact, banded))
}

/// Bounds from covers of the domain.
fn everywhere(figure: &Figure, side: Side, goal: Option<f64>, budget: &Budget) -> Vec<Fact> {
    let (problem, share) = (figure.problem(), TOLERANCE / budget.effort().sqrt());
    let goal = goal.map(|goal| height(figure, goal));
    let has_cells = problem.is_plain() && is_separable(problem);
    let has_corners = problem.dimension() <= if has_cells { 4 } else { MOST_AXES };
    let by_samples = |has_corners| {
        by_samples(figure, side, (share, goal), [has_cells, has_corners], budget)
            .unwrap_or_default()
    };
    if figure.readings.patches.is_none() {
        return by_samples(has_corners);
    }
    let by_boxes = || {
        let banded = Banded::new(figure, 1.0, budget).ok()?;
        Heights::new(figure, &banded, budget)?.everywhere(side, share, goal)
    };
    let (fact, is_met) = has_corners.then(by_boxes).flatten().unzip();
    let others =
        (has_cells && is_met != Some(true) && !budget.is_over()).then(|| by_samples(false));
    fact.into_iter().chain(others.into_iter().flatten()).collect()
}

/// Those from one system of samples, until one is within a share of the bracket's width of the highest band, or
/// meets a goal for σf.
fn by_samples(
    figure: &Figure,
    side: Side,
    (share, goal): (f64, Option<f64>),
    [has_cells, has_corners]: [bool; 2],
    budget: &Budget,
) -> Option<Vec<Fact>> {
    let samples = &Samples::of(figure)?;
    let (problem, sign, probes) =
        (figure.problem(), direction(figure), samples.probes(budget.seed()));
    let envelope = samples.tuned(|envelope| envelope.highest(probes.as_ref(), 1.0), budget)?;
    let top = |side: f64| envelope.highest(peaks(&envelope, &probes, side, budget).as_ref(), side);
    let (highest, offset) = (top(1.0), sign * problem.mean().to_f64());
    let width = (highest - top(-1.0)).max(1e-14 * samples.radius);
    let tolerance = share * width;
    let aim = Aim { seen: offset + highest, tolerance, goal };
    let witness = |method| FigureBound::new(figure, side, envelope.ridge, method);

    let by_cells = || {
        let negligible = samples.negligible(width);
        let ellipsoid = Ellipsoid::new(figure, envelope.ridge, negligible, budget).ok()?;
        let tree = Tree::new(&ellipsoid, &envelope, sign, offset, aim);
        let (method, is_met) = tree.refine(negligible, budget);
        // Where the ridge is a large part of the envelope, the model's own bands are narrower.
        let is_blurred = 30.0 * envelope.spread * envelope.ridge.sqrt() > width;
        Some((witness(method).with_cells(&ellipsoid, budget).ok()?, is_met && !is_blurred))
    };
    let by_corners = || {
        let evaluations =
            (WORK * budget.effort() / samples.cost_of_band(figure)).max(300.0) as usize;
        let goal = aim.goal.filter(|goal| *goal > aim.seen);
        // A trend's values are measured from the one at the cube's first corner.
        let first = envelope.at(Mat::zeros(1, problem.dimension()).as_ref())[0];
        let base = problem.trend().map_or(0.0, |_| envelope.end(first, -1.0));
        let tolerance = goal.map_or(0.5 * tolerance / (samples.radius + highest - base), |_| 1e100);
        let corners = witness(FigureMethod::Corners(Partition::default()));
        let fact =
            corners.refined(problem, Refinement { tolerance, goal, evaluations }, budget).ok()?;
        let is_met = height(figure, fact.value().to_f64()) <= aim.target();
        Some((fact, is_met))
    };
    let mut methods: Vec<&dyn Fn() -> Option<(Fact, bool)>> = Vec::new();
    methods.extend(has_cells.then_some(&by_cells as &dyn Fn() -> _));
    if has_corners {
        let is_first = problem.dimension() <= 2 && figure.readings.bits <= BINARY64;
        methods.insert(if is_first { 0 } else { methods.len() }, &by_corners);
    }
    let mut facts = Vec::new();
    for (fact, is_met) in
        methods.into_iter().filter(|_| !budget.is_over()).filter_map(|find| find())
    {
        facts.push(fact);
        if is_met {
            break;
        }
    }
    Some(facts)
}
