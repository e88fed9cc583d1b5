//! Sample points over their power function: a curve, a heat map, or a slice.

use nalgebra::DMatrix;
use rug::Rational;

use super::chart::{BLUE, Chart, INK, Mark, ORANGE};
use super::field::Field;
use super::scale::Scale;
use super::slice::{abscissae, affordable_columns, held_fixed, masked, scales, through_middle};
use crate::answer::Answer;
use crate::expr::nearest_f64;
use crate::network::Solver;
use crate::problem::{Design, Numbers, PointStream, Problem};
use crate::report::Results;

/// The most new points that are drawn.
const MOST_POINTS: usize = 10_000;
/// The most points whose power function is drawn.
const MOST_SOLVED: usize = 1000;
/// The number of results, from the end, that are asked for a design.
const MOST_ASKED: usize = 32;

/// The design of the last result that lists one.
pub(super) fn behind(results: &Results) -> Option<Chart> {
    results.rows.iter().rev().take(MOST_ASKED).find_map(|row| {
        let design = match row.answer {
            Answer::Bracket(bracket) => bracket.design(),
            Answer::Plan(plan) => plan.choice.as_ref()?.design(),
            _ => None,
        };
        let design = design.filter(|design| !design.is_empty())?;
        let points: Vec<_> = design.points().map(<[Rational]>::to_vec).collect();
        let title = format!("The design behind {}", row.query);
        Some(chart(title, results.problem, &points, 0, true))
    })
}

/// New points beside the given ones.
pub(super) fn chosen(problem: &Problem, new: PointStream, given: Option<&Design>) -> Chart {
    let count = new.remaining();
    let old = given.into_iter().flat_map(Design::points).map(<[Rational]>::to_vec);
    let points: Vec<_> = old.chain(new.take(MOST_POINTS)).collect();
    let (given, is_whole) = (given.map_or(0, Design::len), count <= MOST_POINTS as u64);
    let mut chart = chart("The design".to_owned(), problem, &points, given, is_whole);
    if !is_whole {
        chart.note(&format!("Only the first {MOST_POINTS} of {count} new points are drawn."));
    }
    chart
}

/// The solver for some points. They stay exact, since rounding could put one outside the domain.
fn solver(problem: &Problem, points: &[Vec<Rational>]) -> Option<Solver> {
    let mut points = points.to_vec();
    // A repeat of an exact sample adds nothing, and makes the system singular.
    if problem.noise().is_exact() {
        points.sort();
        points.dedup();
    }
    Solver::new(problem, Numbers::from_rationals(problem.dimension(), points.concat())).ok()
}

/// The first `given` points were sampled before.
fn chart(
    title: String,
    problem: &Problem,
    exact: &[Vec<Rational>],
    given: usize,
    is_whole: bool,
) -> Chart {
    let scales = scales(problem.domain(), &problem.domain().names());
    let radius = problem.radius().map_or(1.0, |radius| radius.to_f64());
    let is_error = problem.radius().is_some() && problem.noise().is_exact();
    let label = if is_error { "worst error" } else { "uncertainty" };
    let rounded = |row: usize, axis: usize| nearest_f64(&exact[row][axis]);
    let points = DMatrix::from_fn(exact.len(), problem.dimension(), rounded);
    let is_affordable = is_whole && (1..=MOST_SOLVED).contains(&points.nrows());
    let solver = is_affordable.then(|| solver(problem, exact)).flatten();
    let power = |places: DMatrix<f64>| -> Option<Vec<f64>> {
        Some(solver.as_ref()?.power(places).ok()?.iter().map(|power| radius * power).collect())
    };
    let from_zero = |values: &[f64]| Scale::linear(label, values.iter().copied().chain([0.0]));

    let (mut chart, has_power);
    if let [x, y, ..] = &scales[..] {
        let bits = solver.as_ref().map_or(0, Solver::bits);
        let columns = affordable_columns(points.nrows().pow(2), bits);
        let places = through_middle(&scales, [0, 1], &Field::grid(x, y, columns));
        let values = power(places.clone()).map(|all| masked(problem.domain(), &places, all));
        (chart, has_power) = (Chart::new(title, x.clone(), y.clone()), values.is_some());
        if let Some(values) = values {
            let shades = from_zero(&values);
            chart.heat_map(&Field { columns, values }, &shades);
        }
    } else {
        let mut corners = if solver.is_some() { points.as_slice().to_vec() } else { Vec::new() };
        corners.sort_by(f64::total_cmp);
        let gaps: Vec<f64> = corners.windows(2).map(|pair| pair[0].midpoint(pair[1])).collect();
        let places = abscissae(&scales[0], &[corners, gaps].concat());
        let values = power(through_middle(&scales, [0], places.as_chunks().0));
        has_power = values.is_some();
        let values = values.unwrap_or_default();
        chart = Chart::new(title, scales[0].clone(), from_zero(&values).padded());
        let curve: Vec<_> = places.into_iter().zip(values).map(|(x, y)| (x, [0.0, y])).collect();
        chart.band(BLUE, &curve);
        chart.draw(Mark::Line(BLUE), curve.iter().map(|(x, ends)| [*x, ends[1]]));
    }

    let place = |row: usize| [points[(row, 0)], points.get((row, 1)).copied().unwrap_or(0.0)];
    let new = if given > 0 { "new points" } else { "points" };
    let kinds = [
        (Mark::Rings(INK), "given points", 0..given),
        (Mark::Dots(ORANGE), new, given..points.nrows()),
    ];
    for (mark, name, rows) in kinds.into_iter().filter(|(_, _, rows)| !rows.is_empty()) {
        chart.legend(&[mark], &format!("{name}: {}", rows.len()));
        chart.draw(mark, rows.map(place));
    }
    chart.note(match (has_power, problem.noise().is_exact()) {
        (false, _) => "The error that these points leave is not drawn.",
        (true, true) => {
            "This shows how far off a fit to these points can be at each place. As drawn, it is an estimate."
        }
        (true, false) => {
            "This estimates how uncertain each place is after a fit to these points. With noise it is no bound."
        }
    });
    if let Some(slice) = held_fixed(&scales, &[0, 1]) {
        chart.note(&format!("{slice} The points are projected onto it."));
    }
    chart
}
