//! The value of every rule, from both sides.

use rbf_bounds::expr::Real;
use rbf_bounds::kernel::{Kernel, Length};
use rbf_bounds::number::Ball;
use rbf_bounds::problem::{Axis, Domain, Noise, Norm, Problem, Quantity, Samples};
use rbf_bounds::rules::{self, Fact, Side};
use rug::Rational;
use serde_json::Value;

use crate::derivation::{Derivation, cases, stored_steps};

/// The kernel of x/4, if it only takes a longer length.
fn stretched(kernel: &Kernel) -> Option<Kernel> {
    let mut kernel = kernel.clone();
    let (Kernel::Matern { length, .. }
    | Kernel::Gaussian { length }
    | Kernel::Imq { length }
    | Kernel::Wendland { length, .. }) = &mut kernel
    else {
        return None;
    };
    *length = match &*length {
        Length::Unstated => Length::Same(4.into()),
        Length::Same(length) => Length::Same(length * 4),
        Length::PerAxis(lengths) => Length::PerAxis(lengths.iter().map(|l| l * 4).collect()),
    };
    Some(kernel)
}

/// Takes the coordinates in a witness from x to 4x + 3.
fn stretch(witness: &mut Value) {
    let map = |text: &mut Value, shift: i32| {
        let x: Rational = text.as_str().unwrap().parse().unwrap();
        *text = (x * 4u32 + shift).to_string().into();
    };
    match witness {
        Value::Array(items) => items.iter_mut().for_each(stretch),
        Value::Object(fields) => fields.iter_mut().for_each(|(key, part)| match key.as_str() {
            "coordinates" => part.as_array_mut().unwrap().iter_mut().for_each(|x| map(x, 3)),
            "start" => map(part, 3),
            "tick" => map(part, 0),
            _ => stretch(part),
        }),
        _ => (),
    }
}

/// Restates a step in other units for the kernel, the values and the inputs, so that no factor of its
/// rule is 1. Returns the factor by which its error must grow. A region keeps its inputs.
fn change_units(step: &mut Derivation, keeps_inputs: bool) -> f64 {
    let keeps_inputs = keeps_inputs || !step.problem.domain().is_box();
    for premise in &mut step.premises {
        change_units(premise, keeps_inputs);
    }
    let old = &step.problem;
    let (mut domain, mut kernel, mut doublings) = (old.domain().clone(), old.kernel().clone(), 2);
    if let Some(longer) = stretched(&kernel).filter(|_| !keeps_inputs) {
        let moved = |axis: &Axis| Axis::new(axis.lower() * 4 + 3, axis.upper() * 4 + 3).unwrap();
        (domain, kernel) = (Domain::new(domain.axes().iter().map(moved)).unwrap(), longer);
        doublings += if old.norm() == Norm::L2 { old.dimension() as i64 } else { 0 };
        stretch(&mut step.witness);
    }
    if let Some(level) = step.witness.pointer_mut("/mesh/level") {
        *level = (level.as_i64().unwrap() + doublings).into();
    }
    let mut noise = old.noise().clone();
    if let Noise::Bounded(level) | Noise::L2 { level, .. } | Noise::Gaussian(level) = &mut noise {
        *level = &*level * 4;
    }
    let radius = old.radius().unwrap() * Real::from(Rational::from((4, 3)));
    let problem = Problem::new(domain, Kernel::Scaled(9.into(), kernel.into())).unwrap();
    let problem = problem.with_radius(radius).unwrap().with_noise(noise).unwrap();
    let problem = old.trend().into_iter().try_fold(problem, Problem::with_trend).unwrap();
    step.problem = problem.with_norm(old.norm());
    (doublings as f64).exp2()
}

/// Whether a step is about an error to reach, which is in the old units, or about a known function.
fn names_a_size(step: &Derivation) -> bool {
    let witness = step.witness.to_string();
    witness.contains("\"error\"")
        || witness.contains("\"target\"")
        || step.premises.iter().any(names_a_size)
}

/// A claim has four digits at least, and leaves a thousandth for other processors.
const CLAIM_TOLERANCE: f64 = 0.003;

#[test]
fn every_stored_witness_gives_its_claim_in_any_units() {
    let mut wrong = Vec::new();
    // `Order` only repeats its premise, which is a stored step too.
    for mut step in stored_steps().into_iter().filter(|step| step.rule != "Order") {
        let Ok(claimed) = step.claim["bound"].as_str().unwrap().parse::<f64>() else { continue };
        let factor = if names_a_size(&step) { 1.0 } else { change_units(&mut step, false) };
        let is_claimed = |fact: &Fact| {
            let value = fact.value().to_f64() / factor;
            step.claim["quantity"] == fact.quantity().to_string()
                && (value == claimed || (value / claimed - 1.0).abs() < CLAIM_TOLERANCE)
        };
        let outcome = step.derive();
        if !outcome.as_ref().is_ok_and(is_claimed) {
            wrong.push(format!("{} gives {outcome:?} for {factor} times {claimed}", step.name));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// The claim, and for a bound on e2 the number of listed points and their summed squares.
fn describe(fact: &Fact) -> String {
    let relation = if fact.side() == Side::Lower { ">=" } else { "<=" };
    let value = match fact.value() {
        rules::Value::Formula(formula, _) => formula.to_string(),
        count if fact.quantity().is_count() => count.to_f64().to_string(),
        number => format!("{:e}", number.to_f64()),
    };
    let conditions = fact.value().conditions().iter().map(|range| format!(" for {range}"));
    let is_count = matches!(fact.quantity(), Quantity::E2(Samples::Count(_)));
    let points =
        fact.points().filter(|points| is_count && points.remaining() <= 500).map(|points| {
            let count = points.remaining();
            format!(
                " at {count} points {:e}",
                points.flatten().map(|x| x.to_f64().powi(2)).sum::<f64>()
            )
        });
    let rest: String = conditions.chain(points).collect();
    format!("{} {relation} {value}{rest}", fact.quantity())
}

/// Whether two words are the same, or `expected` is like `1.23e-4` and off by at most a last digit.
fn agrees(word: &str, expected: &str) -> bool {
    let is_close = || {
        let (digits, exponent) = expected.split_once('e')?;
        let place = exponent.parse::<i32>().ok()? - digits.split_once('.')?.1.len() as i32;
        Some((word.parse::<f64>().ok()? - expected.parse::<f64>().ok()?).abs() <= 10f64.powi(place))
    };
    word == expected || is_close() == Some(true)
}

/// A term that is small beside a good bound goes unnoticed in a test against the truth. In these cases
/// each term matters, and the values are recorded to the digits that do not depend on the processor.
#[test]
fn every_branch_of_a_rule_gives_its_recorded_value() {
    let wrong = |(case, expected): (Derivation, String)| {
        let found = case.derive().map_or_else(|error| error.to_string(), |fact| describe(&fact));
        let is_same = found.split(' ').count() == expected.split(' ').count()
            && found.split(' ').zip(expected.split(' ')).all(|(a, b)| agrees(a, b));
        (!is_same).then(|| format!("{} => {found}", case.name))
    };
    let wrong: Vec<_> = cases("values.txt").into_iter().filter_map(wrong).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn more_bits_reach_every_witness_that_can_use_them() {
    for stored in stored_steps() {
        let Some(steps) = stored.witness.pointer("/smoothing/steps") else { continue };
        let raised = serde_json::to_value(stored.step().with_least_bits(200)).unwrap();
        assert_eq!(raised[&stored.rule]["bits"] == 200, steps == 0, "{}", stored.name);
    }
}

#[test]
fn listed_nodes_have_all_the_digits_that_the_bound_pays_for() {
    let mut step = stored_steps().into_iter().find(|step| step.rule == "GaussPieces").unwrap();
    step.edit("domain [0, 1]");
    step.edit(r#"/pieces = {"cuts": [{"cells": "1", "nodes": 2}], "digits": 100}"#);
    let points: Vec<_> = step.derive().unwrap().points().unwrap().collect();
    assert_eq!(points.len(), 2);
    for point in points {
        let offset = (Ball::new(&point[0], 500) - 0.5).abs();
        assert!((offset - Ball::new(12, 500).sqrt().recip()).abs().upper_f64() <= 1e-100);
    }
}
