//! The sup-norm rules: against independent values, past binary64, and on witnesses that are wrong.

use nalgebra::DMatrix;
use rbf_bounds::answer::Engine;
use rbf_bounds::expr::Real;
use rbf_bounds::kernel::Kernel;
use rbf_bounds::network::Solver;
use rbf_bounds::problem::{Design, Domain, Norm, Problem, Quantity, Tolerance};
use rbf_bounds::rules::neurons::{Alternation, EmptyCells, Line, Oscillation, Rank, Spacing};
use rbf_bounds::rules::{DisjointBumps, Holes, SpectralTail, Step};
use rbf_bounds::search::{
    Budget, bound_design, bound_points, bound_width, extended_design, marching,
};
use rug::{Float, Rational};

use crate::common::{derive, on_cube};
use crate::program::run_spec;
use crate::random_problem::value;

fn proved(problem: &Problem, step: impl Into<Step>) -> Option<f64> {
    derive(problem, step).map(|fact| value(&fact))
}

/// The power function of gaussian(length = 1) on a line, by elimination in 2,000 bits.
fn gaussian_power(points: &[Rational], at: &[Rational]) -> Float {
    let kernel =
        |x: &Rational, y: &Rational| (Float::with_val(2000, x.clone() - y).square() / -2i32).exp();
    let mut basis: Vec<Vec<Float>> = Vec::new();
    let all: Vec<&Rational> = points.iter().chain(at).collect();
    for (j, point) in points.iter().enumerate() {
        let rest =
            |i: usize| basis.iter().fold(kernel(all[i], point), |rest, v| rest - &v[i] * &v[j]);
        let pivot = rest(j).sqrt();
        basis.push((0..all.len()).map(|i| rest(i) / &pivot).collect());
    }
    let square =
        |i: usize| basis.iter().fold(Float::with_val(2000, 1), |rest, v| rest - &v[i] * &v[i]);
    (points.len()..all.len()).map(square).reduce(|a, b| a.max(&b)).unwrap().sqrt()
}

#[test]
fn brackets_past_binary64_contain_the_designs_true_error() {
    let problem = on_cube(1, Kernel::gaussian(1).unwrap());
    let probes: Vec<Rational> = (0..=600).map(|i| Rational::from((i, 600))).collect();
    for count in [5, 7, 12, 40] {
        let bracket = Engine::new(&problem).bracket(Quantity::e2(count)).unwrap();
        let points: Vec<Rational> = bracket.design().unwrap().points().flatten().cloned().collect();
        let ([lower, upper], error) =
            (bracket.interval().to_f64(), gaussian_power(&points, &probes).to_f64());
        assert!(
            lower <= error && error <= upper && upper < 1.2 * lower,
            "{count}: {lower} {error} {upper}"
        );
    }
}

#[test]
fn given_points_find_their_own_precision() {
    let problem = on_cube(1, Kernel::gaussian(1).unwrap());
    let points: Vec<Rational> = (0..=10).map(|i| Rational::from((i, 10))).collect();
    let probes: Vec<Rational> = (0..=100).map(|i| Rational::from((i, 1000))).collect();
    let repeated = Design::new(problem.domain(), [&points[..], &points[3..5]].concat()).unwrap();
    let proved = value(&bound_points(&problem, &repeated, None, &Budget::default()).unwrap());
    let error = gaussian_power(&points, &probes).to_f64();
    assert!(error <= proved && proved < 1.06 * error, "{error} {proved}");
}

/// Floating-point trials with NumPy found a design with the larger error, and a measure with the smaller.
#[test]
fn brackets_are_within_two_and_agree_with_unproved_trials() {
    for (dimension, kernel, count, tail, design) in [
        (1, Kernel::gaussian(0.2), 10, 0.00207, 0.00244),
        (1, Kernel::matern(1.5, 0.3), 20, 0.0198, 0.0341),
        (2, Kernel::gaussian(0.2), 100, 0.00102, 0.00185),
        (2, Kernel::exponential(0.5), 50, 0.296, 0.412),
        (3, Kernel::gaussian(0.5), 60, 0.0152, 0.0266),
    ] {
        let mut engine = Engine::new(&on_cube(dimension, kernel.unwrap()));
        let [lower, upper] = engine.bracket(Quantity::e2(count)).unwrap().interval().to_f64();
        assert!(lower <= design && tail <= upper && upper <= 2.0 * lower, "{lower} to {upper}");
    }
}

#[test]
fn the_spectral_tail_has_the_integrals_value() {
    let tail = |dimension, kernel: Result<Kernel, _>, count: u32| {
        proved(&on_cube(dimension, kernel.unwrap()), SpectralTail { count: count.into() })
            .unwrap()
            .powi(2)
    };
    let pi = std::f64::consts::PI;
    for count in [0, 1, 3, 1000] {
        // Cauchy's density on a line; in the plane, R² = 4πkℓ².
        let k = f64::from(count);
        for (computed, exact) in [
            (tail(1, Kernel::exponential(0.1), count), 1.0 - 2.0 / pi * (0.1 * pi * k).atan()),
            (
                tail(2, Kernel::matern(2.5, 0.3), count),
                (1.0 + 4.0 * pi * k * 0.09 / 5.0).powf(-2.5),
            ),
            (tail(2, Kernel::gaussian([0.1, 0.2]), count), (-2.0 * pi * k * 0.02).exp()),
        ] {
            assert!((computed / exact - 1.0).abs() < 1e-10, "{count}: {computed} for {exact}");
        }
    }
}

#[test]
fn the_formulas_for_e1_stay_below_its_exact_values() {
    let (brownian, exponential) =
        (on_cube(1, Kernel::Brownian), on_cube(1, Kernel::exponential(0.5).unwrap()));
    for n in [1u32, 7, 1000] {
        let cells = || EmptyCells { neurons: n.into(), cells: vec![(n + 1).into()] };
        let exact = (1.0 + f64::from(n) / (1.0 / f64::from(n)).tanh()).powf(-0.5);
        for (bound, exact) in [
            (proved(&brownian, cells()), 1.0 / f64::from(2 * n + 1)),
            (proved(&exponential, cells()), exact),
            (proved(&exponential, Oscillation { neurons: n.into() }), exact),
        ] {
            assert!(
                exact / 5.0 < bound.unwrap() && bound.unwrap() <= exact,
                "{n}: {bound:?} for {exact}"
            );
        }
    }
}

#[test]
fn the_rank_bound_has_the_value_that_is_worked_out_by_hand() {
    let problem = on_cube(2, Kernel::gaussian(0.2).unwrap());
    let rank = Rank { spacings: vec![Spacing { count: 2, gap: 1 << 30 }; 2], bits: 53 };
    // f is 1 at the middle of a 3 × 3 grid and 0 elsewhere on it; W has the row sum 1 + 1/a.
    let (a, b) = ((-0.78125f64).exp(), (-3.125f64).exp());
    let exact = (1.0 - 2.0 * a * a / (1.0 + b)) / (1.0 + 1.0 / a).powi(2);
    assert!((proved(&problem, rank).unwrap() / exact - 1.0).abs() < 1e-10);
}

#[test]
fn rules_refuse_witnesses_and_problems_outside_their_hypotheses() {
    let (budget, problem) = (Budget::default(), on_cube(2, Kernel::matern(1.5, 0.5).unwrap()));
    let (upper, lower) = (
        bound_design(&problem, 6, None, None, &budget).unwrap(),
        bound_width(&problem, 6, None, &budget).unwrap(),
    );
    let (Step::DesignCover(cover), Step::EigenvalueTail(tail)) = (upper.step(), lower.step())
    else {
        panic!()
    };
    assert_eq!(proved(&problem, cover.clone()), Some(value(&upper)));
    assert_eq!(proved(&problem, tail.clone()), Some(value(&lower)));

    let mut missing_cell = cover.clone();
    missing_cell.partition.0.pop();
    let smaller = Problem::new(Domain::cube(0, 0.5, 2).unwrap(), problem.kernel().clone()).unwrap();
    let (mut negative, mut outside) = (tail.clone(), tail.clone());
    negative.roots[0] = -1.0;
    outside.nodes.points[(0, 0)] = -0.25;
    let on_a_line = Alternation {
        line: Line(vec![None, Some(0.5)]),
        parameters: vec![0.0, 0.5, 1.0],
        bits: 53,
    };
    for refused in [
        proved(&problem, missing_cell),
        proved(&smaller.with_radius(1).unwrap(), cover.clone()),
        proved(&problem, negative),
        proved(&problem, outside),
        proved(&problem.clone().with_norm(Norm::L2), tail.clone()),
        proved(&on_cube(2, Kernel::Brownian), tail.clone()),
        proved(&problem, on_a_line),
        proved(&problem, EmptyCells { neurons: 3.into(), cells: vec![2.into(); 2] }),
    ] {
        assert_eq!(refused, None);
    }
}

#[test]
fn the_output_does_not_depend_on_the_threads() {
    let spec = "domain [0, 1]^2\nkernel matern(nu = 3/2, length = [0.3, 1])\nradius 2\ne2(9, 30)\nk(0.5)\ne1(6)\n";
    let [one, three] = ["1", "3"]
        .map(|threads| run_spec(spec, &["--json", "--effort", "1", "--threads", threads]));
    assert_eq!((one.code, &one), (0, &three));
}

fn results(statements: &str) -> (i32, Vec<serde_json::Value>) {
    let run = run_spec(format!("radius 1\n{}", statements.replace("; ", "\n")), &["--json"]);
    (run.code, run.json()["results"].as_array().unwrap().clone())
}

fn end(result: &serde_json::Value, side: &str) -> Float {
    Float::with_val(64, Float::parse(result[side].as_str().unwrap()).unwrap())
}

/// The holes of a good design are equally deep, so the first new points gain little.
#[test]
fn a_search_for_a_count_gets_past_a_plateau() {
    let problem = on_cube(2, Kernel::matern(1.5, [0.43, 0.48]).unwrap());
    let (mut engine, budget) = (Engine::new(&problem), Budget::default());
    let given = engine.bracket(Quantity::e2(37)).unwrap().design().unwrap();
    let longer = extended_design(&problem, &given, 26, &budget).unwrap();
    let reached = value(&bound_points(&problem, &longer, None, &budget).unwrap());
    let error = Tolerance::Known(Real::from_f64(1.02 * reached).unwrap());
    let more = engine.bracket(Quantity::K { error, given: Some(given) }).unwrap();
    assert!(more.interval().to_f64()[1] <= 30.0, "{:?}", more.upper);
}

#[test]
fn an_error_below_binary64s_range_is_above_zero() {
    let (_, results) = results("domain [0, 1]; kernel gaussian; e2(200)");
    let (lower, upper) = (end(&results[0], "lower"), end(&results[0], "upper"));
    assert!(0 < lower && lower <= upper && upper < 1e-270, "{lower} to {upper}");
}

#[test]
fn a_tiny_length_gives_the_trivial_bound() {
    let (code, results) =
        results("domain [0, 1]; kernel gaussian(length = 1e-200); e2(10); assert 1 <= e2(10)");
    assert!(end(&results[0], "lower") > 0.999 && end(&results[0], "upper") == 1);
    assert_eq!((code, results[1]["verdict"].as_str()), (1, Some("undecided")));
}

#[test]
fn a_far_box_has_the_bracket_of_the_unit_cube() {
    let query = "kernel matern(nu = 3/2); e2(5)";
    let [near, far] = ["[0, 1]", "[10^17, 10^17 + 1]"]
        .map(|side| results(&format!("domain {side}; {query}")).1.remove(0));
    assert_eq!((&near["lower"], &near["upper"]), (&far["lower"], &far["upper"]));
}

#[test]
fn a_closed_form_holds_only_on_its_own_domain() {
    let (_, results) = results("domain [1, 2]; kernel brownian; e2(1)");
    let (lower, upper) = (end(&results[0], "lower"), end(&results[0], "upper"));
    assert!(0.4 < lower && lower <= 0.618033 && (0.618034..0.63).contains(&upper));
}

#[test]
fn holes_and_marching_stay_just_below_the_exact_error_of_the_exponential_kernel() {
    for (length, count) in [(1.0, 1u64), (0.3, 2), (0.05, 7), (1.0, 40), (2.0, 1_000_000)] {
        let problem = on_cube(1, Kernel::exponential(length).unwrap().scaled(3).unwrap());
        let [exact, _] =
            Engine::new(&problem).bracket(Quantity::e2(count)).unwrap().interval().to_f64();
        let marched = proved(&problem, marching(&problem, &count.into(), 0.0).unwrap()).unwrap();
        let hole = proved(&problem, Holes { samples: count.into() }).unwrap();
        assert!(0.98 * exact < marched && marched <= exact * (1.0 + 1e-9), "{marched} for {exact}");
        assert!(0.7 * exact < hole && hole <= exact, "{hole} for {exact}");
    }
}

#[test]
fn e2_of_rough_kernels_is_bracketed_more_tightly_than_the_width_allows() {
    for (dimension, nu, length, count, ratio) in [
        (1, 1.5, 0.3, 2, 1.3),
        (1, 1.5, 0.3, 20, 1.3),
        (1, 1.5, 2.0, 9, 1.3),
        (1, 2.5, 0.1, 12, 1.6),
        (2, 0.5, 1.0, 30, 1.35),
    ] {
        let problem = on_cube(dimension, Kernel::matern(nu, length).unwrap());
        let bracket = Engine::new(&problem).bracket(Quantity::e2(count)).unwrap();
        let solver = Solver::new(&problem, bracket.design().unwrap().to_matrix()).unwrap();
        let size: usize = [2001, 101][dimension - 1];
        let at = |i: usize, axis| (i / size.pow(axis as u32) % size) as f64 / (size - 1) as f64;
        let error = solver
            .power(DMatrix::from_fn(size.pow(dimension as u32), dimension, at))
            .unwrap()
            .into_iter()
            .fold(0.0, f64::max);
        let [lower, upper] = bracket.interval().to_f64();
        assert!(lower <= error && upper <= ratio * lower, "{nu}, {count}: {lower} {error} {upper}");
    }
}

#[test]
fn disjoint_bumps_stay_below_the_known_eigenvalues() {
    let pi = std::f64::consts::PI;
    for count in [9u32, 1001, 1_000_001] {
        // The clamped beam's frequencies are (k + ½)π to many digits, and Korobov's come in pairs.
        let (k, harmonic) = (f64::from(count), f64::from(count.div_ceil(2)));
        for (kernel, exact, ratio) in [
            (Kernel::Bridge, 1.0 / ((k + 1.0) * pi), 1.01),
            (Kernel::anchored(2).unwrap(), ((k + 0.5) * pi).powi(-2), 2.6),
            (Kernel::korobov(1).unwrap(), 1.0 / harmonic, 1.05),
            (Kernel::korobov(1.5).unwrap(), harmonic.powf(-1.5), 2.0),
        ] {
            let problem = on_cube(1, kernel).with_norm(Norm::L2);
            let bound =
                proved(&problem, DisjointBumps { count: count.into(), cells: (count + 1).into() })
                    .unwrap();
            assert!(bound <= exact && exact <= ratio * bound, "{count}: {bound} for {exact}");
        }
        let bumps = DisjointBumps { count: count.into(), cells: (2 * count).into() };
        let (bound, exact) =
            (proved(&on_cube(1, Kernel::Bridge), bumps).unwrap(), 0.5 / (k + 1.0).sqrt());
        assert!(bound <= exact && exact <= 3.2 * bound, "{count}: {bound} for {exact}");
    }
}
