//! e1(f, n) and n(f, eps), against networks that are read back from JSON and evaluated plainly.

use std::f64::consts::{PI, TAU};

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rbf_bounds::answer::{Answer, Bracket};
use rbf_bounds::approx::Budget;
use rbf_bounds::rules::cover::Partition;
use rbf_bounds::rules::known::{KnownAlternation, KnownError, KnownNetwork};
use rbf_bounds::rules::neurons::Line;
use rbf_bounds::rules::{Fact, Step};
use serde_json::Value;

use crate::answers::{answers, spec};
use crate::common::end;
use crate::program::run_spec;

fn bracket(text: &str) -> Bracket {
    match answers(text).remove(0) {
        Answer::Bracket(bracket) => bracket,
        other => panic!("{other:?}"),
    }
}

fn ends(text: &str) -> [f64; 2] {
    bracket(text).interval().to_f64()
}

/// The first result, as the program prints it.
fn result(text: &str) -> Value {
    run_spec(format!("digits 9\n{}", text.replace(';', "\n")), &["--json"]).json()["results"][0]
        .take()
}

fn numbers(list: &Value) -> Vec<f64> {
    list.as_array().unwrap().iter().map(|number| number.as_f64().unwrap()).collect()
}

/// A network of kernel neurons that are a function of the distance.
fn radial(network: &Value, profile: impl Fn(f64) -> f64) -> impl Fn(&[f64]) -> f64 {
    let centres: Vec<_> = network["centres"].as_array().unwrap().iter().map(numbers).collect();
    let weights = numbers(&network["weights"]);
    assert_eq!(network["terms"], centres.len());
    move |x| {
        let square = |t: &[f64]| t.iter().zip(x).map(|(t, x)| (t - x).powi(2)).sum::<f64>();
        centres.iter().zip(&weights).map(|(t, weight)| weight * profile(square(t).sqrt())).sum()
    }
}

/// The largest and the root mean square of `error` on a grid of [start, start + side]^dimension.
fn sizes(dimension: u32, (start, side): (f64, f64), error: impl Fn(&[f64]) -> f64) -> [f64; 2] {
    let steps: usize = [20_000, 300, 40][dimension as usize - 1];
    let on_grid = |count: usize, offset: f64| {
        let at = |index: usize| {
            let tick = |axis| (index / count.pow(axis) % count) as f64 + offset;
            let x: Vec<_> = (0..dimension).map(|k| start + side * tick(k) / steps as f64).collect();
            error(&x).abs()
        };
        (0..count.pow(dimension)).map(at).collect::<Vec<_>>()
    };
    let middles = on_grid(steps, 0.5);
    let square = middles.iter().map(|x| x * x).sum::<f64>() / middles.len() as f64;
    [on_grid(steps + 1, 0.0).into_iter().fold(0.0, f64::max), square.sqrt()]
}

#[test]
fn with_no_neurons_the_error_is_the_functions_size() {
    let spike = "f(x) = exp(-(1e6*(x - 0.123456))^2)";
    for (text, value) in [
        (spike.to_owned(), 1.0),
        (format!("{spike}; norm L2"), ((PI / 2.0).sqrt() / 1e6).sqrt()),
        ("f(x) = (x + 1)*sin(9*x)/(x + 1) - 3; mean -1".into(), 3.0),
        ("f(x) = sqrt(x*(1 - x))".into(), 0.5),
        ("f(x) = sqrt(x - 0.1); domain [0.1, 4.1]; norm L2".into(), 8f64.sqrt()),
        ("f(x) = min(x, 1 - 2*x) + 1".into(), 4.0 / 3.0),
        ("f(x) = floor(3*x); domain [0, 0.9]; norm rms".into(), (38.0f64 / 27.0).sqrt()),
        ("f(x, y) = sin(3*x)*y*(1 - y); domain [0, 1]^2".into(), 0.25),
        ("f(x, y) = sqrt(x^2 + y^2); domain [-1, 1]^2; norm rms".into(), (2.0f64 / 3.0).sqrt()),
        ("f(a, b, c, d, u) = a*b - c*d*u; domain [0, 1]^5".into(), 1.0),
        ("f(a, b, c, d, u, v, w, x, y) = a*b + y; domain [0, 1]^9".into(), 2.0),
    ] {
        let [lower, upper] = ends(&format!("kernel gaussian; function {text}; e1(f, 0)"));
        let is_inside = lower <= value * (1.0 + 1e-15) && value <= upper * (1.0 + 1e-15);
        assert!(is_inside && upper <= 1.0001 * lower, "{text}: {lower} {upper}");
    }
}

#[test]
fn a_function_that_is_undefined_or_unbounded_has_no_upper_bound() {
    for f in
        ["1/x", "1/(x - 1/3)", "log(x)", "sqrt(x - 1/2)", "tan(2*x)", "sqrt((x - 0.3)^2 - 1e-30)"]
    {
        for query in ["e1(f, 0)", "e1(f, 2)", "norm L2; e1(f, 1)"] {
            let bracket = bracket(&format!("kernel gaussian; function f(x) = {f}; {query}"));
            assert_eq!(bracket.interval().to_f64()[1], f64::INFINITY, "{f}: {query}");
            assert!(bracket.note.unwrap().contains("undefined or unbounded"));
        }
    }
}

#[test]
fn what_cancels_in_a_function_must_still_be_defined() {
    let upper = |domain: &str, f: &str, query: &str| {
        let others = "function same(t) = t/t; function one(t) = 1";
        ends(&format!("domain {domain}; kernel gaussian; {others}; function f(x) = {f}; {query}"))
            [1]
    };
    for (f, largest) in [
        ("sqrt(x)^2", 2.0),
        ("x/x", 1.0),
        ("1 + 0*log(x)", 1.0),
        ("exp(log(x))", 2.0),
        ("1/(1/x)", 2.0),
        ("log(x)^0", 1.0),
        ("1 + 1/(3*x - 1) - 1/(3*x - 1)", 1.0),
        ("same(x)", 1.0),
        ("one(sqrt(x))", 1.0),
        ("1 + sqrt(2*(x - 1)) - sqrt(2*x - 2)", 1.0),
    ] {
        for query in ["e1(f, 0)", "norm L2; e1(f, 1)"] {
            assert_eq!(upper("[-1, 1]", f, query), f64::INFINITY, "{f}: {query}");
        }
        let defined = upper("[1, 2]", f, "e1(f, 0)");
        assert!(largest <= defined && defined < 1.001 * largest, "{f}: {defined}");
    }
    // The network 0 errs by 1, and no other is defined.
    let periodic =
        "domain [-pi, pi]; kernel gaussian; function f(x) = cos(x); e1(f, 2, activation = phi)";
    assert!(ends(&format!("{periodic}; function phi(t) = cos(t)"))[1] < 0.01);
    assert!(ends(&format!("{periodic}; function phi(t) = sqrt(cos(t))^2"))[1] >= 1.0);
}

#[test]
fn a_spike_that_the_search_misses_is_in_the_bound() {
    let f = "function f(x) = sin(3*x) + exp(-(1e6*(x - 0.123456))^2)/10";
    let [_, upper] = ends(&format!("kernel gaussian(length = 0.3); {f}; e1(f, 6)"));
    assert!((0.05..0.11).contains(&upper), "{upper}");
}

#[test]
fn the_printed_network_has_the_error_that_is_proved() {
    type Profile = fn(f64) -> f64;
    let kernels: [(&str, Profile); 4] = [
        ("3*gaussian(length = 0.7)", |r| 3.0 * (-r * r / 0.98).exp()),
        ("exponential(length = 2)", |r| (-r / 2.0).exp()),
        ("matern(nu = 3/2, length = sqrt(3))", |r| (1.0 + r) * (-r).exp()),
        ("matern(nu = 5/2, length = sqrt(5)/2)", |r| {
            (1.0 + 2.0 * r + r * r / 0.75) * (-2.0 * r).exp()
        }),
    ];
    let mut random = ChaCha8Rng::seed_from_u64(4);
    let cases = [(1, 0), (1, 1), (1, 2), (1, 3), (1, 0), (1, 1), (2, 0), (2, 1), (2, 3), (3, 0)];
    for (case, (dimension, kernel)) in cases.into_iter().enumerate() {
        let (kernel, profile) = kernels[kernel];
        let [a, b] = [(); 2].map(|()| f64::from(random.random_range(5..20)) / 10.0);
        let (names, last) = [("x", "x"), ("x, y", "y"), ("x, y, z", "z")][dimension as usize - 1];
        let (is_sup, neurons) = (case % 3 != 2, random.random_range(3..9));
        let text = format!(
            "domain [-1, 1]^{dimension}; kernel {kernel}; mean 0.5; norm {}; \
             function f({names}) = sin({a}*x + {last}) + abs({last} - {b} + 1)/4; e1(f, {neurons})",
            if is_sup { "sup" } else { "rms" }
        );
        let result = result(&text);
        let network = radial(&result["network"], profile);
        let error = |x: &[f64]| {
            let last = x[x.len() - 1];
            (a * x[0] + last).sin() + (last - b + 1.0).abs() / 4.0 - 0.5 - network(x)
        };
        let found = sizes(dimension, (-1.0, 2.0), error)[usize::from(!is_sup)];
        let (lower, upper) = (end(&result, "lower"), end(&result, "upper"));
        assert!(
            lower <= found && found <= upper && upper <= 1.1 * found,
            "{text}: {found} {result}"
        );
        assert!(result["network"]["terms"].as_u64().unwrap() <= neurons);
    }
}

/// A line is within h²/8 of this parabola on a piece of length h, and no closer.
#[test]
fn broken_lines_bracket_a_parabola_tightly() {
    let problem = "kernel bridge; function f(x) = x*(1 - x)";
    for neurons in [1, 3, 8] {
        // The pieces at the ends are pinned, so each is (1 + √2)/(2√2) as long as the others.
        let step = 1.0 / (f64::from(neurons) + 0.5f64.sqrt());
        let value = step * step / 8.0;
        let [lower, upper] = ends(&format!("{problem}; e1(f, {neurons})"));
        assert!(
            lower <= value && value <= upper && upper <= 1.2 * lower,
            "{lower} {value} {upper}"
        );
    }
    assert_eq!(ends(&format!("{problem}; n(f, 0.0046)")), [5.0, 5.0]);
    assert_eq!(ends(&format!("{problem}; n(f, 0.3)")), [0.0, 0.0]);
}

#[test]
fn no_lower_bound_exceeds_the_error_of_a_network_that_is_planted() {
    let mut random = ChaCha8Rng::seed_from_u64(5);
    for norm in ["sup", "L2", "sup", "L2"] {
        let neurons = random.random_range(1..5);
        let mut neuron = |_| {
            let (weight, centre) = (random.random_range(-9..9), random.random_range(0..100));
            format!("({weight})*exp(-50*(x - {centre}/100)^2) + ")
        };
        let planted: String = (0..neurons).map(&mut neuron).collect();
        let text = format!(
            "kernel gaussian(length = 0.1); norm {norm}; \
             function f(x) = {planted}sin(16*pi*x)/100; e1(f, {neurons})"
        );
        let ([lower, upper], noise) = (ends(&text), if norm == "sup" { 0.01 } else { 0.007072 });
        assert!(0.1 * noise < lower && lower <= noise && lower <= upper, "{text}: {lower} {upper}");
    }
}

#[test]
fn a_function_that_alternates_needs_as_many_neurons() {
    let problem = "kernel gaussian(length = 0.05); function f(x) = cos(12*pi*x)";
    let [lower, upper] = ends(&format!("{problem}; e1(f, 12)"));
    assert!(0.99 < lower && lower <= 1.0 && (1.0..1.001).contains(&upper), "{lower} {upper}");
    assert_eq!(ends(&format!("{problem}; n(f, 0.5)")), [13.0, 13.0]);
    let other = bracket("kernel imq(length = 0.05); function f(x) = cos(12*pi*x); e1(f, 12)");
    assert_eq!(other.interval().to_f64()[0], 0.0);
    assert_eq!(other.note.unwrap(), "no rule gives a lower bound here");
}

#[test]
fn a_periodic_network_has_the_error_that_is_proved() {
    type Plain = fn(&[f64]) -> f64;
    let cases: [(u32, &str, Plain, &str, Plain, usize, f64); 4] = [
        (1, "f(x) = sin(x)", |x| x[0].sin(), "exp(cos(t))", |t| t[0].cos().exp(), 8, 1e-5),
        (1, "f(x) = abs(sin(x))", |x| x[0].sin().abs(), "cos(t)", |t| t[0].cos(), 9, 0.04),
        (1, "f(x) = cos(2*x)", |x| (2.0 * x[0]).cos(), "abs(sin(t))", |t| t[0].sin().abs(), 6, 0.1),
        (
            2,
            "f(x, y) = sin(x)*cos(2*y)",
            |x| x[0].sin() * (2.0 * x[1]).cos(),
            "1/(2 - cos(t))",
            |t| 1.0 / (2.0 - t[0].cos()),
            12,
            0.01,
        ),
    ];
    for (dimension, text, f, activation, phi, terms, reach) in cases {
        let result = result(&format!(
            "domain [-pi, pi]^{dimension}; kernel gaussian; function {text}; \
             function phi(t) = {activation}; e1(f, {terms}, activation = phi)"
        ));
        let network = &result["network"];
        let rates: Vec<_> =
            network["frequencies"].as_array().unwrap().iter().map(numbers).collect();
        let (shifts, weights) = (numbers(&network["shifts"]), numbers(&network["weights"]));
        assert!(network["terms"] == weights.len() && weights.len() <= terms);
        let error = |x: &[f64]| {
            let angle =
                |j: usize| rates[j].iter().zip(x).map(|(a, x)| a * x).sum::<f64>() - shifts[j];
            f(x) - (0..weights.len()).map(|j| weights[j] * phi(&[angle(j)])).sum::<f64>()
        };
        let (found, upper) = (sizes(dimension, (-PI, TAU), error)[0], end(&result, "upper"));
        assert!(
            found <= upper && upper <= 1.1 * found + 1e-11 && upper < reach,
            "{found} {result}"
        );
    }
}

#[test]
fn what_is_not_periodic_is_named() {
    let problem = "domain [-pi, pi]; kernel gaussian; function f(x) = x";
    let query = "e1(f, 4, activation = phi)";
    let run =
        run_spec(format!("{problem}; function phi(t) = tanh(t); {query}").replace(';', "\n"), &[]);
    assert!(run.code == 2 && run.stderr.contains("period 2*pi"), "{run:?}");
    let jump = bracket(&format!("{problem}; function phi(t) = cos(t); {query}"));
    assert!((PI..3.15).contains(&jump.interval().to_f64()[1]));
    assert!(jump.note.unwrap().contains("period 2*pi"));
    // Every neuron of this activation has the period π, so none helps with an odd harmonic.
    let even = "function f(x) = sin(x); function phi(t) = cos(2*t); n(f, 0.5, activation = phi)";
    let missing = bracket(&format!("domain [-pi, pi]; kernel gaussian; {even}"));
    assert_eq!(missing.interval().to_f64(), [1.0, f64::INFINITY]);
    assert!(missing.note.unwrap().contains("Fourier coefficient"));
}

#[test]
fn edited_witnesses_are_refused() {
    let text = "kernel gaussian(length = 0.075); function f(x) = 1/(1 + (10*x - 5)^2); e1(f, 3)";
    let (Bracket { lower, upper, .. }, (problem, ..)) = (bracket(text), spec(text));
    let (Step::KnownAlternation(signs), Step::KnownError(error)) = (lower.step(), upper.step())
    else {
        panic!("{lower:?} {upper:?}")
    };
    let derives = |step: Step| Fact::derive(&problem, step, Vec::new(), &Budget::default()).is_ok();
    assert!(derives(signs.clone().into()) && derives(error.clone().into()));
    let with_weights = |weights| KnownNetwork { weights, ..error.network.clone() };
    let close = (1..8).map(|k| f64::from(k) / 1000.0).collect();
    for step in [
        Step::from(KnownError { partition: Partition(vec![1, 0]), ..error.clone() }),
        KnownError { network: with_weights(vec![1.0]), ..error.clone() }.into(),
        KnownError { network: with_weights(vec![f64::NAN; 3]), ..error.clone() }.into(),
        KnownAlternation { parameters: close, ..signs.clone() }.into(),
        KnownAlternation { parameters: vec![0.5], ..signs.clone() }.into(),
        KnownAlternation { line: Line(vec![Some(2.0)]), ..signs.clone() }.into(),
    ] {
        assert!(!derives(step));
    }
    let (other, ..) = spec(&text.replace("gaussian", "imq"));
    assert!(Fact::derive(&other, signs.clone(), Vec::new(), &Budget::default()).is_err());
}

/// Runge's function is not in this kernel's space, so its networks need weights of 10⁹ and more.
#[test]
fn more_neurons_do_not_drown_in_rounding() {
    let text = "domain [-1, 1]; kernel gaussian(0.2); function f(x) = 1/(1 + 25*x^2); e1(f, 140)";
    let upper = ends(text)[1];
    assert!((1e-6..1.5e-3).contains(&upper), "{upper}");
}
