//! Noisy samples: each bound against plain floating point, and the rules against edited witnesses.

use nalgebra::{DMatrix, DVector};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rbf_bounds::answer::{AnswerError, Engine};
use rbf_bounds::approx::Budget;
use rbf_bounds::problem::{Design, Noise, Norm, Problem, Quantity, Samples};
use rbf_bounds::rules::{
    Averaging, Fact, HiddenDirections, NoiseFloor, NoisyGrid, NoisySpectrum, Side, Step, Tent,
    Trivial, TwoPoint, Whitening,
};
use rbf_bounds::search::{bound_by_bumps, bound_by_level};
use rug::Integer;

use crate::answers::{answers, bracket, ends, printed, spec};

pub const MATERN: &str = "kernel matern(nu = 3/2, length = 0.4)";

/// The matrix of [`MATERN`] between the rows of x and of y.
pub fn matern(x: &DMatrix<f64>, y: &DMatrix<f64>) -> DMatrix<f64> {
    DMatrix::from_fn(x.nrows(), y.nrows(), |i, j| {
        let r = 3f64.sqrt() * (x.row(i) - y.row(j)).norm() / 0.4;
        (1.0 + r) * (-r).exp()
    })
}

pub fn random_points(count: usize, dimension: usize, seed: u64) -> DMatrix<f64> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    DMatrix::from_fn(count, dimension, |_, _| random.random())
}

fn line(count: usize) -> DMatrix<f64> {
    DMatrix::from_fn(count, 1, |i, _| i as f64 / (count - 1) as f64)
}

pub fn error_of(problem: &Problem, points: &DMatrix<f64>) -> [f64; 2] {
    let design = Design::from_matrix(problem.domain(), points).unwrap();
    let bracket = Engine::new(problem).bracket(Quantity::E2(Samples::Points(design))).unwrap();
    bracket.interval().to_f64()
}

/// The covariance on `probes` that samples with noise of covariance `noise` leave.
fn left_over(points: &DMatrix<f64>, noise: &DMatrix<f64>, probes: &DMatrix<f64>) -> DMatrix<f64> {
    let cross = matern(points, probes);
    let weights = (matern(points, points) + noise).cholesky().unwrap().solve(&cross);
    matern(probes, probes) - cross.transpose() * weights
}

/// The least over τ of each of the `sizes` of the covariance that is left, over τ: the squared error for l2
/// noise, by Melkman and Micchelli. Gives the root of the largest.
fn l2_error(
    points: &DMatrix<f64>,
    noise: &DMatrix<f64>,
    sizes: impl Fn(&DMatrix<f64>) -> DVector<f64>,
) -> f64 {
    let at = |step: i32| {
        let odds = f64::exp(f64::from(step) / 4.0);
        sizes(&left_over(points, &(noise * odds), &line(101))) * (1.0 + 1.0 / odds)
    };
    (-24..=24).map(at).reduce(|a, b| a.inf(&b)).unwrap().max().sqrt()
}

/// The largest eigenvalue of a kernel on [`line`], by the trapezoid rule and the power method.
fn top_eigenvalue(kernel: &DMatrix<f64>) -> DVector<f64> {
    let last = kernel.nrows() - 1;
    let weights =
        DVector::from_fn(last + 1, |i, _| if i % last == 0 { 0.5 } else { 1.0 } / last as f64);
    let step = |x: DVector<f64>| kernel * x.normalize().component_mul(&weights);
    let start = DVector::from_fn(last + 1, |i, _| 1.0 + (i * i % 7) as f64);
    DVector::from_element(1, (0..60).fold(start, |x, _| step(x)).norm())
}

fn holds([lower, upper]: [f64; 2], truth: f64, ratio: f64) {
    assert!(lower <= 1.01 * truth && 0.995 * truth <= upper, "{lower} {truth} {upper}");
    assert!(upper <= ratio * lower, "{lower} {truth} {upper}");
}

#[test]
fn given_points_with_l2_noise_have_the_error_of_the_best_ridge() {
    for (seed, level) in [(1, 0.003), (2, 0.05), (3, 0.4)] {
        let points = random_points(9, 1, seed);
        let noise = DMatrix::identity(9, 9) * (level * level);
        let text = format!("{MATERN}; noise {level} l2");
        holds(
            error_of(&spec(&text).0, &points),
            l2_error(&points, &noise, DMatrix::diagonal),
            1.05,
        );
        let in_l2 = error_of(&spec(&format!("{text}; norm L2")).0, &points);
        let truth = l2_error(&points, &noise, top_eigenvalue);
        holds(in_l2, truth, 3.0);
        assert!(in_l2[1] < 1.1 * truth, "{in_l2:?} {truth}");
    }
}

#[test]
fn a_covariance_weighs_the_samples() {
    let points = DMatrix::from_column_slice(3, 1, &[0.1, 0.5, 0.9]);
    let noise =
        DMatrix::from_row_slice(3, 3, &[4.0, 1.0, 0.0, 1.0, 2.0, -0.5, 0.0, -0.5, 1.0]) * 0.01;
    let text =
        format!("{MATERN}; noise 0.1 l2 covariance = [[4, 1, 0], [1, 2, -0.5], [0, -0.5, 1]]");
    let (problem, truth) = (spec(&text).0, l2_error(&points, &noise, DMatrix::diagonal));
    holds(error_of(&problem, &points), truth, 1.05);
    let [lower, upper] = ends(&format!("{text}; e2(3)"))[0];
    assert!(lower < truth && upper < 2.5 * lower, "{lower} {upper}");
    holds(
        error_of(&spec(&format!("{text}; norm L2")).0, &points),
        l2_error(&points, &noise, top_eigenvalue),
        3.0,
    );
    let refused = Engine::new(&problem).bracket(Quantity::e2(4));
    assert!(matches!(refused, Err(AnswerError::Covariance { rows: 3, .. })));
}

#[test]
fn gaussian_noise_has_the_posterior_deviation_from_above() {
    let (points, identity) = (random_points(12, 1, 4), DMatrix::identity(12, 12));
    let left = left_over(&points, &(&identity * 0.01), &line(201));
    let problem = spec(&format!("{MATERN}; noise 0.1 sd")).0;
    let ([lower, upper], linear) = (error_of(&problem, &points), left.diagonal().max().sqrt());
    assert!(linear <= upper && upper < 1.02 * linear && lower < linear && linear < 1.7 * lower);
    // In L2 the best linear method lies between the largest eigenvalue and the trace.
    let [lower, upper] = error_of(&spec(&format!("{MATERN}; noise 0.1 sd; norm L2")).0, &points);
    let (least, most) = (top_eigenvalue(&left)[0].sqrt(), left.diagonal().mean().sqrt());
    assert!(
        least < upper && upper < 1.05 * most && 0.0 < lower && lower < least,
        "{lower} {upper}"
    );
}

#[test]
fn bounded_noise_at_one_point_has_its_exact_error() {
    // The largest f(1) with f(0) ≤ δ is δc + √(1 − δ²) √(1 − c²), where c = K(0, 1).
    let (point, level) = (DMatrix::zeros(1, 1), 0.02f64);
    let c = matern(&point, &DMatrix::from_element(1, 1, 0.2))[0];
    let truth = level * c + ((1.0 - level * level) * (1.0 - c * c)).sqrt();
    let problem = spec(&format!("domain [0, 0.2]; {MATERN}; noise {level}")).0;
    holds(error_of(&problem, &point), truth, 1.03);
    holds(error_of(&problem, &DMatrix::zeros(3, 1)), truth, 1.03);
    // Brownian motion with a sample at the end: the worst function is a broken line to δ.
    let truth =
        (1..1000).map(|i| f64::from(i) / 1000.0).map(|x| 0.1 * x + (0.99 * x * (1.0 - x)).sqrt());
    let end = DMatrix::from_element(1, 1, 1.0);
    holds(error_of(&spec("kernel brownian; noise 0.1").0, &end), truth.fold(0.0, f64::max), 1.03);
}

#[test]
fn only_bounded_noise_has_a_floor() {
    assert_eq!(printed("kernel brownian; noise 0.01; k(0.005)"), ["inf"]);
    assert_eq!(printed("kernel gaussian(length = 0.05); noise 0.01; norm L2; k(0.009)"), ["inf"]);
    assert_eq!(printed("kernel gaussian; noise 3; e2(5); k(1)"), ["1", "0"]);
    for (noise, error) in [("0.01", 0.0101), ("0.01 l2", 0.005), ("0.01 sd", 0.001)] {
        let [lower, upper] = ends(&format!("kernel brownian; noise {noise}; k({error})"))[0];
        assert!(lower > 2000.0 && upper < 1e9, "{noise}: {lower} {upper}");
    }
}

#[test]
fn a_count_may_lie_past_the_range_of_binary64() {
    let [lower, upper] = ends("kernel brownian; noise 0.1; e2(10^400)")[0];
    assert!(0.0999 < lower && lower <= upper && upper < 0.1002, "{lower} {upper}");
    let [lower, upper] = ends("kernel brownian; noise 0.1 l2; e2(10^400)")[0];
    assert!(0.0 < lower && lower <= upper && upper < 1e-90, "{lower} {upper}");
}

#[test]
fn no_design_beats_the_bounds_from_below() {
    for (count, level) in [(3, 0.3), (12, 0.1), (40, 0.3)] {
        let all = answers(&format!("{MATERN}; noise {level} l2; e2({count})"));
        let found = bracket(&all[0]);
        let points = found.design().unwrap().to_matrix();
        assert!(points.nrows() <= count);
        let noise = DMatrix::identity(points.nrows(), points.nrows()) * (level * level);
        holds(found.interval().to_f64(), l2_error(&points, &noise, DMatrix::diagonal), 2.0);
    }
}

#[test]
fn each_hidden_function_stays_below_the_error_of_a_design() {
    let budget = Budget::default().with_effort(0.1);
    for (count, level) in [(4, 0.5), (30, 0.3)] {
        let problem = spec(&format!("{MATERN}; noise {level} l2")).0;
        let (in_l2, samples) = (problem.clone().with_norm(Norm::L2), Integer::from(count));
        let noise = DMatrix::identity(count, count) * (level * level);
        let truths =
            [DMatrix::diagonal, top_eigenvalue].map(|size| l2_error(&line(count), &noise, size));
        let mut exact = Engine::new(&spec(MATERN).0).with_budget(budget.clone());
        let width = exact.bracket(Quantity::width(1)).unwrap();
        let derive = |step: Step, premises| Fact::derive(&problem, step, premises, &budget).ok();
        let directions = HiddenDirections { count: samples.clone() };
        for (fact, truth, share) in [
            (bound_by_bumps(&problem, &samples, 0.0, &budget), truths[0], 0.5),
            (
                derive(NoisySpectrum { count: samples.clone(), middle: 4.0 }.into(), vec![]),
                truths[0],
                0.4,
            ),
            (derive(directions.into(), vec![width.upper, width.lower]), truths[0], 0.15),
            (bound_by_level(&in_l2, &Quantity::e2(count as u64), &budget), truths[1], 0.5),
        ] {
            let ratio = fact.as_ref().unwrap().value().to_f64() / truth;
            assert!((share..1.0).contains(&ratio), "{count}: {fact:?} is {ratio} of the error");
        }
    }
}

#[test]
fn a_tent_stays_below_the_error_of_a_grid() {
    let problem = spec("kernel brownian; noise 0.1 l2").0;
    let value = |step: Step| {
        Fact::derive(&problem, step, Vec::new(), &Budget::default()).unwrap().value().to_f64()
    };
    for (nodes, repeats) in [(100u32, 4u32), (1000, 40)] {
        let grid = value(NoisyGrid { counts: vec![nodes.into()], repeats: repeats.into() }.into());
        let tent = value(Tent { count: (nodes * repeats).into() }.into());
        assert!(grid / 3.0 < tent && tent < grid, "{tent} {grid}");
    }
}

#[test]
fn repeats_have_the_error_of_quieter_samples() {
    let [loud, quiet] = [0.2, 0.1].map(|level| spec(&format!("{MATERN}; noise {level} l2")).0);
    let design = Design::from_matrix(quiet.domain(), &line(5)).unwrap();
    let premise = Engine::new(&quiet).bracket(Quantity::E2(Samples::Points(design))).unwrap().upper;
    let step = Averaging { repeats: 4.into() };
    let fact = Fact::derive(&loud, step, vec![premise], &Budget::default()).unwrap();
    let points = DMatrix::from_fn(20, 1, |i, _| line(5)[i % 5]);
    let truth = l2_error(&points, &(DMatrix::identity(20, 20) * 0.04), DMatrix::diagonal);
    assert_eq!(*fact.quantity(), Quantity::e2(20));
    assert!((0.995..1.05).contains(&(fact.value().to_f64() / truth)), "{fact:?} {truth}");
}

#[test]
fn errors_fall_at_the_rate_of_the_theory() {
    // In the sup norm the rate is k^(−ν/(2ν + d)).
    for (kernel, rate) in [("kernel brownian", 0.25), (MATERN, 0.375)] {
        for noise in ["l2", "sd"] {
            let all = ends(&format!("{kernel}; noise 0.1 {noise}; e2(10^12, 10^16)"));
            for side in 0..2 {
                let measured = (all[0][side] / all[1][side]).log10() / 4.0;
                assert!((measured - rate).abs() < 0.01, "{kernel} {noise}: {all:?}");
            }
            assert!(
                all[1][0] < all[1][1] && all[1][1] < 3.0 * all[1][0],
                "{kernel} {noise}: {all:?}"
            );
        }
    }
}

#[test]
fn a_network_keeps_the_bound_for_gaussian_noise() {
    let all = ends(&format!(
        "{MATERN}; noise 0.1 sd; e2(20); e(20, 20); e(5, 20); plan(0.1, cost = neurons + samples)"
    ));
    assert!(all[1][1] == all[0][1] && all[0][1] < all[2][1] && all[2][1] < 0.3, "{all:?}");
    assert!(all[3][1] < 6.0 * all[3][0], "{all:?}");
}

#[test]
fn a_grid_holds_for_the_points_that_it_lists() {
    let problem = spec(&format!("{MATERN}; noise 0.2 l2")).0;
    let step = NoisyGrid { counts: vec![9.into()], repeats: 4.into() };
    let fact = Fact::derive(&problem, step, Vec::new(), &Budget::default()).unwrap();
    let points: Vec<f64> = fact.points().unwrap().map(|point| point[0].to_f64()).collect();
    assert_eq!((points.len(), points[3], points[4]), (36, 0.0, 0.125));
    let noise = DMatrix::identity(36, 36) * 0.04;
    let truth = l2_error(&DMatrix::from_vec(36, 1, points), &noise, DMatrix::diagonal);
    assert!((truth..2.0 * truth).contains(&fact.value().to_f64()), "{fact:?} {truth}");
}

#[test]
fn rules_refuse_the_wrong_noise() {
    let with = |noise: &str| spec(&format!("{MATERN}; noise {noise}")).0;
    let (bounded, plain, gaussian) = (with("0.1"), with("0.1 l2"), with("0.1 sd"));
    let trivial = |problem, quantity, side| vec![Trivial::about(problem, &quantity, side)];
    let follows = |problem, step: Step, premises| {
        Fact::derive(problem, step, premises, &Budget::default()).is_ok()
    };
    let floor = || NoiseFloor { quantity: Quantity::e2(5) }.into();
    assert!(follows(&bounded, floor(), trivial(&bounded, Quantity::width(0), Side::Lower)));
    assert!(!follows(&plain, floor(), trivial(&plain, Quantity::width(0), Side::Lower)));
    assert!(!follows(&bounded, floor(), trivial(&bounded, Quantity::width(0), Side::Upper)));

    let (quiet, averaging) = (with("0.05 l2"), |m: u32| Averaging { repeats: m.into() }.into());
    let upper = |problem| trivial(problem, Quantity::e2(3), Side::Upper);
    assert!(follows(&plain, averaging(4), upper(&quiet)));
    assert!(
        !follows(&plain, averaging(3), upper(&quiet))
            && !follows(&plain, averaging(0), upper(&quiet))
    );
    assert!(
        !follows(&gaussian, averaging(4), upper(&quiet))
            && !follows(&bounded, averaging(1), upper(&bounded))
    );

    let lower = |problem| trivial(problem, Quantity::e2(1), Side::Lower);
    assert!(follows(&gaussian, TwoPoint.into(), lower(&plain)));
    assert!(!follows(&gaussian, TwoPoint.into(), lower(&bounded)));
    let skewed = with("0.1 l2 covariance = [[1, 0.7], [0.7, 1]]");
    assert!(follows(&skewed, Whitening.into(), lower(&quiet)));
    assert!(!follows(&skewed, Whitening.into(), lower(&plain)));

    let exact = plain.clone().with_noise(Noise::Exact).unwrap();
    let widths = |m, n| {
        [
            trivial(&exact, Quantity::width(m), Side::Upper),
            trivial(&exact, Quantity::width(n), Side::Lower),
        ]
        .concat()
    };
    let hidden = || HiddenDirections { count: 9.into() }.into();
    assert!(follows(&plain, hidden(), widths(0, 0)) && !follows(&plain, hidden(), widths(1, 0)));
    assert!(!follows(&gaussian, hidden(), widths(0, 0)));
}
