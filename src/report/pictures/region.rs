//! The pairs of neurons and samples that are proved enough for a plan, and those proved too few.

use super::chart::{Chart, GREEN, INK, Mark, RED};
use super::scale::Scale;
use crate::answer::{Choice, Planned};
use crate::rules::counted;

/// The factor by which the axes reach beyond the counts.
const REACH: f64 = 2.5;

fn place(pair: &Choice) -> [f64; 2] {
    [pair.samples.to_f64(), pair.neurons.to_f64()]
}

/// The edge of all that lies above and to the right of some corner, from the top.
fn staircase(mut corners: Vec<[f64; 2]>) -> Vec<[f64; 2]> {
    corners.sort_by(|a, b| a[0].total_cmp(&b[0]));
    let (mut edge, mut lowest) = (Vec::new(), f64::INFINITY);
    for [x, y] in corners {
        if y < lowest {
            edge.extend([[x, lowest], [x, y]]);
            lowest = y;
        }
    }
    edge.push([f64::INFINITY, lowest]);
    edge
}

pub(super) fn chart(plan: &Planned) -> Option<Chart> {
    let error = plan.least_samples.quantity().tolerance()?;
    let least = [&plan.least_samples, &plan.least_neurons].map(|fact| fact.value().to_f64());
    let enough: Vec<[f64; 2]> = plan.enough.iter().map(place).collect();
    let scale = |label, axis: usize| {
        let counts = enough.iter().chain([&least]).map(|pair| pair[axis]);
        let reach = |count: f64| [(count / REACH).max(1.0), count.max(1.0) * REACH];
        Scale::logarithmic(label, counts.flat_map(reach)).padded()
    };
    let title = format!("Samples and neurons for an error of {error}");
    let mut chart = Chart::new(title, scale("samples k", 0), scale("neurons n", 1));
    let far = f64::INFINITY;

    let edge = [[least[0], far], least, [far, least[1]]];
    chart.draw(Mark::Area(RED), edge.into_iter().chain([[far, 0.0], [0.0, 0.0], [0.0, far]]));
    chart.draw(Mark::Dashed(RED), edge);
    chart.legend(&[Mark::Area(RED)], "proved too little");
    if let Some(choice) = &plan.choice {
        let edge = staircase(enough);
        chart.draw(Mark::Area(GREEN), edge.iter().copied().chain([[far, far]]));
        chart.draw(Mark::Line(GREEN), edge);
        chart.legend(&[Mark::Area(GREEN)], "proved enough");
        chart.draw(Mark::Pin(INK), [place(choice)]);
        let label = format!(
            "the plan: {}, {}",
            counted(&choice.neurons, "neuron"),
            counted(&choice.samples, "sample")
        );
        chart.legend(&[Mark::Pin(INK)], &label);
    }
    chart.note("The plan proves nothing of the white pairs. The red region stops just short of its dashed edge.");
    Some(chart)
}
