//! Closed forms, against values that were computed in other ways.

use nalgebra::{DMatrix, DVector};
use rbf_bounds::answer::Engine;

use crate::answers::{answers, answers_by, bracket, ends, interval, printed};

type Covariance = fn(f64, f64) -> f64;

/// Specs that have closed forms, with their kernels and intervals.
const CASES: [(&str, Covariance, f64, f64); 6] = [
    ("kernel brownian", f64::min, 0.0, 1.0),
    ("domain [0, 3]; kernel 2 * brownian", |x, y| 2.0 * x.min(y), 0.0, 3.0),
    ("kernel bridge", |x, y| x.min(y) - x * y, 0.0, 1.0),
    (
        "domain [-1, 1]; kernel exponential(length = 0.4)",
        |x, y| (-(x - y).abs() / 0.4).exp(),
        -1.0,
        1.0,
    ),
    ("domain [2, 2.5]; kernel ou(length = 3)", |x, y| (-(x - y).abs() / 3.0).exp() / 2.0, 2.0, 2.5),
    ("space sobolev(s = 1)", |x, y| (-(x - y).abs()).exp() / 2.0, 0.0, 1.0),
];

/// The kernel on `grid`, conditioned on `points`.
pub fn conditioned(kernel: impl Fn(f64, f64) -> f64, points: &[f64], grid: &[f64]) -> DMatrix<f64> {
    let block =
        |x: &[f64], y: &[f64]| DMatrix::from_fn(x.len(), y.len(), |i, j| kernel(x[i], y[j]));
    let cross = block(points, grid);
    block(grid, grid) - cross.transpose() * block(points, points).cholesky().unwrap().solve(&cross)
}

/// The largest eigenvalue of a positive matrix, from below.
pub fn top_eigenvalue(matrix: &DMatrix<f64>) -> f64 {
    let start = DVector::from_fn(matrix.nrows(), |i, _| 1.0 + (i as f64).sin() / 2.0);
    let vector = (0..200).fold(start, |vector, _| (matrix * vector).normalize());
    vector.dot(&(matrix * &vector))
}

#[test]
fn the_listed_designs_attain_the_values() {
    for (setting, kernel, start, end) in CASES {
        for (norm, count) in [("sup", 1), ("sup", 4), ("L2", 0), ("L2", 3), ("rms", 2)] {
            let all = answers(&format!("{setting}; norm {norm}; e2({count})"));
            let [lower, upper] = interval(&all[0]).to_f64();
            let design = bracket(&all[0]).design().unwrap().to_matrix();
            assert_eq!(design.len(), count);
            let grid: Vec<f64> =
                (0..240).map(|i| start + (end - start) * (f64::from(i) + 0.5) / 240.0).collect();
            let rest = conditioned(kernel, design.as_slice(), &grid);
            let square = match norm {
                "sup" => rest.diagonal().max(),
                "L2" => top_eigenvalue(&rest) * (end - start) / 240.0,
                _ => top_eigenvalue(&rest) / 240.0,
            };
            assert!(upper - lower < 1e-15);
            assert!((square.sqrt() / upper - 1.0).abs() < 2e-3, "{setting} {norm} {count}");
        }
    }
}

#[test]
fn e1_is_the_height_of_the_tallest_saw_tooth() {
    for (setting, kernel, start, end) in CASES {
        for neurons in [1, 3] {
            let n = neurons as f64;
            let place = |j: usize| match setting {
                _ if setting.contains("brownian") => (2.0 * j as f64 + 1.0) / (2.0 * n + 1.0),
                "kernel bridge" => (j as f64 + 0.5) / (n + 1.0),
                _ => j as f64 / n,
            };
            let at = |j| start + (end - start) * place(j);
            let gram = DMatrix::from_fn(neurons + 1, neurons + 1, |i, j| kernel(at(i), at(j)));
            let signs = DVector::from_fn(neurons + 1, |j, _| (-1f64).powi(j as i32));
            let height = signs.dot(&gram.cholesky().unwrap().solve(&signs)).powf(-0.5);
            let [lower, upper] = ends(&format!("{setting}; e1({neurons})"))[0];
            assert!(lower == upper && (height / upper - 1.0).abs() < 1e-12, "{setting} {neurons}");
        }
    }
}

#[test]
fn counts_invert_the_errors() {
    for (setting, ..) in CASES {
        for (norm, count, error) in [("sup", "k", "e2"), ("sup", "n", "e1"), ("L2", "k", "e2")] {
            for eps in [3.0, 0.45, 0.11, 0.0007] {
                let head = format!("{setting}; radius 1.5; norm {norm}");
                let [least, most] = ends(&format!("{head}; {count}({eps})"))[0];
                let at = |m: f64| ends(&format!("{head}; {error}({m})"))[0];
                assert!(least == most && at(most)[1] <= eps, "{head} {count}({eps})");
                assert!(most == 0.0 || at(most - 1.0)[0] > eps, "{head} {count}({eps})");
            }
        }
    }
}

#[test]
fn ties_are_exact_and_counts_have_any_size() {
    let text = "kernel brownian; k(0.01); n(0.01); k(1/7); k(1e-10); k(1/sqrt(5)); k(1)";
    assert_eq!(printed(text), ["2500", "50", "12", "25000000000000000000", "1", "0"]);
    assert_eq!(printed("kernel bridge; k(0.1)"), ["24"]);
    assert_eq!(printed("kernel brownian; norm L2; k(2/(7*pi))"), ["3"]);
    assert_eq!(printed("kernel brownian; k(1e-500)"), [format!("25{}", "0".repeat(998))]);
    assert_eq!(printed("kernel exponential; n(1e-20)"), ["70710678118654752441"]);
}

/// The values are from mpmath, at 80 digits.
#[test]
fn roots_are_proved_to_any_digits() {
    for (text, digits) in [
        ("kernel exponential(length = 0.3); e2(7)", "0.4986318193743186468584604736041594385804"),
        (
            "kernel exponential(length = 0.3); norm L2; width(7)",
            "0.1145720282009975326903035298719567611127",
        ),
        (
            "kernel exponential(length = 1e9); norm L2; width(0)",
            "0.9999999998333333333638888888839285714292",
        ),
    ] {
        let [lower, upper] = interval(&answers(&format!("digits 1000; {text}"))[0]).text(1000);
        assert!(lower.starts_with(digits) && lower[..990] == upper[..990], "{text}: {lower}");
    }
}

#[test]
fn a_closed_form_holds_only_on_its_own_domain() {
    let [lower, upper] = ends("domain [1, 2]; kernel brownian; e2(1)")[0];
    assert!(lower <= 0.618034 && (0.618033..0.64).contains(&upper));
    // One sample at t leaves max(t/4, (1/2 − t)/(2 − 2t)), which is least at t = (3 − √5)/2.
    let [lower, upper] = ends("domain [0, 0.5]; kernel bridge; e2(1)")[0];
    assert!(lower <= 0.309017 && (0.309016..0.32).contains(&upper));
}

#[test]
fn a_far_interval_has_the_same_bracket_and_distinct_points() {
    let far = answers("domain [10^17, 10^17 + 1]; kernel exponential; e2(5)");
    assert_eq!(interval(&far[0]), interval(&answers("kernel exponential; e2(5)")[0]));
    let design = bracket(&far[0]).design().unwrap();
    assert!(design.len() == 5 && design.points().is_sorted_by(|a, b| a < b));
}

#[test]
fn the_general_rules_contain_the_closed_forms() {
    for (setting, ..) in CASES {
        for queries in ["e2(1, 6); e1(3); k(0.15)", "norm L2; e2(4); width(4)"] {
            let text = format!("{setting}; {queries}");
            let general = answers_by(&text, Engine::without_closed_forms);
            for (answer, [exact, _]) in general.iter().zip(ends(&text)) {
                let [lower, upper] = interval(answer).to_f64();
                assert!(bracket(answer).upper.reason() != "closed form");
                assert!(lower <= exact + 1e-15 && exact <= upper + 1e-15, "{text}: {answer:?}");
            }
        }
    }
}

#[test]
fn listed_points_carry_the_printed_bound_or_say_that_they_do_not() {
    for (text, is_proved) in [
        ("kernel brownian; e2(2)", true),
        ("kernel brownian; e2(6)", true),
        ("kernel brownian; digits 25; e2(2)", true),
        ("kernel brownian; k(0.2)", true),
        ("kernel brownian; k(0.3)", true),
        ("kernel brownian; plan(0.25, cost = neurons + samples)", true),
        ("kernel exponential; norm L2; digits 20; width(7)", true),
        ("kernel exponential; e(2, 5)", true),
        ("kernel brownian; radius 3; e2(2)", false),
        ("kernel brownian; k(1/7)", false),
        ("kernel brownian; plan(1/7, cost = samples)", false),
        ("kernel brownian; symbol a; radius a; e2(2)", false),
    ] {
        let radius = if text.contains("radius") { "" } else { "radius 1" };
        let spec = format!("domain [0, 1]; {radius}; {text}").replace(';', "\n");
        let result = crate::program::run_spec(spec, &["--json"]).json()["results"][0].take();
        assert!(result["design"].is_array(), "{text}");
        assert_eq!(result["design_note"].is_null(), is_proved, "{text}");
    }
}
