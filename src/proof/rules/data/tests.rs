//! Each term of the bounds from data, on inputs where it decides, against sums in many more bits.

use std::sync::Arc;

use faer::Mat;
use nalgebra::DMatrix;
use rug::Rational;

use super::slope::slope_error;
use super::{Bands, Evidence, Neurons, QuickBands, Segments, Supremum};
use crate::approx::Budget;
use crate::kernel::{Kernel, Points, UnitKernel};
use crate::number::{BINARY64, Ball, Ball64, BallMatrix, Enclosure, Matrix};
use crate::problem::{Covariance, Domain, Noise, Numbers, Problem};
use crate::rules::cover::Refinement;

/// The precision of reference values.
const PRECISE: u32 = 600;
const SAMPLES: [f64; 3] = [0.125, 0.375, 0.875];

fn ball(value: f64) -> Ball {
    Ball::new(value, PRECISE)
}

fn problem(kernel: Kernel, noise: Noise) -> Problem {
    Problem::new(Domain::unit_cube(1).unwrap(), kernel).unwrap().with_noise(noise).unwrap()
}

/// Points of the unit interval. With slack, the stated error of a kernel's values there is large.
fn points(values: &[f64], slack: f64) -> Points {
    Points::within(Mat::from_fn(values.len(), 1, |i, _| values[i]), slack)
}

fn row(values: &[f64]) -> Matrix {
    Matrix::Double(Mat::from_fn(1, values.len(), |_, j| values[j]))
}

fn column(values: &[f64]) -> Numbers {
    DMatrix::from_column_slice(values.len(), 1, values).into()
}

/// Samples that are all 0.
fn zeros(problem: &Problem, points: &[f64]) -> Arc<Evidence> {
    let values = column(&vec![0.0; points.len()]);
    Arc::new(Evidence::new(problem, &column(points), &values, BINARY64).unwrap())
}

/// Σ wⱼK(·, tⱼ), as pairs (w, t).
type Sum = Vec<(Ball, Ball)>;

fn inner(kernel: &dyn UnitKernel, a: &Sum, b: &Sum) -> Ball {
    let pairs = a.iter().flat_map(|a| b.iter().map(move |b| (a, b)));
    let term = |(a, b): (&(Ball, Ball), &(Ball, Ball))| {
        &a.0 * &b.0 * kernel.value(std::slice::from_ref(&a.1), std::slice::from_ref(&b.1))
    };
    pairs.map(term).fold(ball(0.0), |sum, term| sum + term)
}

fn value_at(x: Ball) -> Sum {
    vec![(ball(1.0), x)]
}

/// `sign` times the slope from `start` to `end`.
fn slope(start: Ball, end: Ball, sign: f64) -> Sum {
    let weight = sign / (&end - &start);
    vec![(-&weight, start), (weight, end)]
}

/// The derivative, to far more digits than any test needs.
fn derivative_at(x: f64) -> Sum {
    slope(ball(x), ball(x) + 1e-30 * if x < 0.5 { 1.0 } else { -1.0 }, 1.0)
}

#[test]
fn samples_that_do_not_suit_the_problem_are_refused() {
    let exact = problem(Kernel::gaussian(1).unwrap(), Noise::Exact);
    let refusal = |problem: &Problem, points: Numbers, values: &[f64], bits| {
        Evidence::new(problem, &points, &column(values), bits).err().unwrap().0
    };
    let (one, wide) = (|| column(&[0.5]), DMatrix::from_element(1, 2, 0.5).into());
    assert_eq!(refusal(&exact, one(), &[0.0], 20_000), "a precision within the limit");
    assert_eq!(refusal(&exact, wide, &[0.0], 53), "points of the domain's dimension");
    assert_eq!(refusal(&exact, one(), &[0.0, 0.0], 53), "a value for each point");
    assert_eq!(refusal(&exact, one(), &[f64::NAN], 53), "a value for each point");
    assert_eq!(refusal(&exact, column(&[1.5]), &[0.0], 53), "points inside the domain");
    let tied = exact.with_noise(correlated(1.into())).unwrap();
    assert_eq!(refusal(&tied, one(), &[0.0], 53), "a row of the covariance for each sample");
}

/// l2 noise on two samples that are nearly the same: Σ is `variance` times [[1, 1], [1, 1 + 10⁻⁹]].
fn correlated(variance: Rational) -> Noise {
    let last = Rational::from((1_000_000_001, 1_000_000_000)) * &variance;
    let rows = vec![vec![variance.clone(); 2], vec![variance, last]];
    Noise::L2 { level: 1.into(), covariance: Some(Covariance::new(rows).unwrap()) }
}

#[test]
fn the_norm_of_the_noise_holds_where_its_terms_cancel() {
    let variance = Rational::from((1_000_000_000_000u64, 7));
    let problem = problem(Kernel::gaussian(1).unwrap(), correlated(variance.clone()));
    let weights = BallMatrix::exact(row(&[1e6, -1e6]));
    let norm = zeros(&problem, &[0.25, 0.75]).dual_norms(&weights, &[0.0])[0].to_ball();
    let excess = norm.square() / Ball::new(&(variance * 1000u32), PRECISE) - 1.0;
    assert!(excess.is_positive() && excess.upper_f64() < 1e-5, "{excess:?}");
}

/// For an even count n, the chance that χ² exceeds 2h is that of fewer than n/2 events of mean h.
#[test]
fn gaussian_noise_exceeds_its_spread_less_than_once_in_a_million() {
    let problem = problem(Kernel::gaussian(1).unwrap(), Noise::gaussian(1).unwrap());
    for count in [2, 20, 400] {
        let half = zeros(&problem, &vec![0.5; count]).spread().square() / 2.0;
        let (mut term, mut chance) = ((-&half).exp(), ball(0.0));
        for events in 1..=count / 2 {
            chance = chance + &term;
            term = term * &half / events as f64;
        }
        assert!((1e-10..1e-6).contains(&chance.to_f64()), "{count}: {chance:?}");
    }
}

/// The radius leaves only one function, so a band is nothing but its terms for rounding. A point with
/// slack stands for all near it, which makes those terms large enough to be attained.
#[test]
fn bands_hold_when_the_radius_leaves_no_room() {
    for (kernel, weights) in [
        (Kernel::gaussian(0.25), [3.0, 0.0, 0.0]),
        (Kernel::gaussian(8), [2e3, -3e3, 1e3]),
        (Kernel::matern(2.5, 0.25), [3.0, -1.0, 2.0]),
    ] {
        let problem = problem(kernel.unwrap(), Noise::Exact);
        let precise = &*problem.unit_kernel(PRECISE).unwrap();
        let f: Sum = weights.iter().zip(SAMPLES).map(|(&w, t)| (ball(w), ball(t))).collect();
        let rational = |value: Ball| value.with_bits(120).ends().unwrap().1;
        let values = SAMPLES.map(|t| rational(inner(precise, &f, &value_at(ball(t)))));
        let radius = rational(inner(precise, &f, &f).sqrt() + 1e-25);
        let problem = problem.clone().with_radius(radius).unwrap();
        let values = Numbers::from_rationals(1, values.to_vec());
        let evidence = Evidence::new(&problem, &column(&SAMPLES), &values, BINARY64);
        let evidence = Arc::new(evidence.unwrap());
        let bands = Bands::new(evidence.clone(), &row(&weights), &[0.0], &Budget::default());
        let quick = QuickBands::new(evidence, &row(&weights), 0.0).unwrap();
        for x in [0.0, 0.125, 0.3, 0.375, 0.6, 1.0] {
            for shift in [0.0, if x < 0.5 { 1e-12 } else { -1e-12 }] {
                let (near, truth) = (points(&[x], f64::abs(shift)), value_at(ball(x) + shift));
                for band in [bands.values(&near)[0][0], quick.values(&near)[0][0]] {
                    assert!(band.to_ball().contains(inner(precise, &f, &truth).lower()), "{x}");
                    assert!(band.upper() - band.lower() < 1e-3, "{x}: {band:?}");
                }
            }
            let band = bands.derivatives(&points(&[x], 0.0), 0)[0][0].to_ball();
            assert!(band.contains(inner(precise, &f, &derivative_at(x)).lower()), "{x}");
        }
    }
}

/// Beside one sample of 0, the ball's functions reach a√(1 − K²) and have slopes up to a/length.
#[test]
fn bands_at_a_sample_hold_for_the_points_within_its_slack() {
    let problem = problem(Kernel::gaussian(0.25).unwrap(), Noise::Exact).with_radius(3).unwrap();
    let evidence = zeros(&problem, &[0.5]);
    let bands = Bands::new(evidence.clone(), &row(&[0.0]), &[0.0], &Budget::default());
    let quick = QuickBands::new(evidence, &row(&[0.0]), 0.0).unwrap();
    for slack in [1e-12, 1e-8, 1e-4] {
        let (near, reach) = (points(&[0.5], slack), (-f64::exp_m1(-16.0 * slack * slack)).sqrt());
        assert!(bands.values(&near)[0][0].upper() >= 3.0 * reach, "{slack}");
        assert!(quick.values(&near)[0][0].upper() >= 3.0 * reach, "{slack}");
    }
    let steepest = bands.derivatives(&points(&[0.5], 0.0), 0)[0][0].upper();
    assert!((12.0..12.01).contains(&steepest), "{steepest}");
}

#[test]
fn a_slope_is_as_near_to_the_derivative_as_is_stated() {
    let kernels = [Kernel::gaussian(0.05), Kernel::matern(1.5, 0.1), Kernel::matern(3.5, 0.5)];
    for kernel in kernels.into_iter().chain([Kernel::anchored(2), Kernel::anchored(4)]) {
        let problem = problem(kernel.unwrap(), Noise::Exact);
        let [kernel, precise] = [BINARY64, PRECISE].map(|bits| problem.unit_kernel(bits).unwrap());
        let distance = |x: f64, start: f64, end: f64| {
            let gap = [derivative_at(x), slope(ball(start), ball(end), -1.0)].concat();
            inner(&*precise, &gap, &gap).sqrt().to_f64()
        };
        for x in [0.0, 0.3, 1.0] {
            let point = points(&[x], 0.0);
            let segments = Segments::around(&*kernel, &point, 0);
            let [start, end] = [&segments.starts, &segments.ends].map(|end| end.rounded()[(0, 0)]);
            assert!(distance(x, start, end) <= segments.errors(&point)[0], "{problem} at {x}");

            let (functionals, factor) = segments.slopes(&points(&[0.625], 0.0)).unwrap();
            let own = slope(ball(start), ball(end), 1.0 / factor);
            for (enclosed, other) in
                [(functionals.diagonal, &own), (functionals.cross, &value_at(ball(0.625)))]
            {
                let enclosure = enclosed.get(0, 0);
                assert!(enclosure.contains(inner(&*precise, &own, other).lower()), "{problem}");
                assert!(enclosure.width().upper_f64() < 2e-6);
            }
        }
        for width in [1.0, 0.25, 1.0 / 1024.0] {
            let bound = slope_error(&*kernel, 0, width).upper_f64();
            assert!(distance(1.0, 1.0 - width, 1.0) <= bound, "{problem} over {width}");
        }
    }
}

/// With one sample at t, P_γ(x)² is 1 − K(x, t)²/(1 + γ), which is largest at the far end.
#[test]
fn the_error_over_the_domain_is_that_of_one_sample() {
    let (far, one) = ((-0.5 * 0.75f64.powi(2)).exp(), Ball::new(1, BINARY64));
    let power = |ridge: f64| 3.0 * (1.0 - far * far / (1.0 + ridge)).sqrt();
    let refinement = Refinement { tolerance: 1e-4, goal: None, evaluations: 1000 };
    let (probes, budget) = (points(&[0.5, 1.0], 0.0), Budget::default());
    let search = (&probes, refinement, &budget);
    let assert_tight = |Supremum { upper: bound, .. }, truth: f64| {
        assert!((1.0..1.001).contains(&(bound.upper_f64() / truth)), "{bound:?} for {truth}");
    };
    let problem = |noise| problem(Kernel::gaussian(1).unwrap(), noise).with_radius(3).unwrap();

    let evidence = zeros(&problem(Noise::gaussian(1.5).unwrap()), &[0.25]);
    let (bands, anchor) = (
        Bands::new(evidence.clone(), &row(&[0.0]), &[0.25], &Budget::default()),
        evidence.anchor(0, &row(&[0.0])),
    );
    for miss in [0.0, 0.125] {
        let (kernel, centres) = (&*evidence.kernel, &evidence.points);
        let network = Neurons::new(kernel, centres, &row(&[miss]), 0, one.clone());
        let bound = bands.worst_error(0, &network, (0.25, &anchor), search);
        assert_tight(bound, power(0.25) + miss * far);
    }

    // The value 2 uses up 4/9 of the squared radius, and the network misses it by `miss`.
    for (value, miss) in [(0.0, 0.0), (2.0, 0.0), (2.0, 0.125)] {
        let evidence =
            Evidence::new(&problem(Noise::Exact), &column(&[0.25]), &column(&[value]), 53);
        let (evidence, weights) = (Arc::new(evidence.unwrap()), row(&[value]));
        let (kernel, anchor) = (&*evidence.kernel, evidence.anchor(0, &weights));
        let network = Neurons::new(kernel, &evidence.points, &row(&[value - miss]), 0, one.clone());
        let truth = power(0.0) * f64::sqrt(1.0 - value * value / 9.0) + miss * far;
        let bands = Bands::new(evidence.clone(), &weights, &[0.0], &budget);
        assert_tight(bands.worst_error(0, &network, (0.0, &anchor), search), truth);
        let quick = QuickBands::new(evidence.clone(), &weights, 0.0).unwrap();
        assert_tight(quick.worst_error(0, &network, &anchor, search), truth);
    }
}

#[test]
fn the_error_of_an_evaluation_pays_for_the_kernel_and_for_the_mean() {
    let kernel = problem(Kernel::gaussian(8).unwrap(), Noise::Exact).unit_kernel(BINARY64).unwrap();
    let (centres, weights) = (points(&SAMPLES, 0.0), row(&[2e3, -3e3, 1e3]).transpose());
    let network = Neurons::new(&*kernel, &centres, &weights, 0, Ball::new(5, BINARY64));
    let error = |mean: i64| network.evaluation_error(&*kernel, 0.0, &mean.into()).upper_f64();
    assert!((1.0..4.0).contains(&(error(0) / (5.0 * 6e3 * kernel.fill_error()))));
    // Half a unit in the last place is lost in the sum, and as much in printing it.
    assert!((1.0..8.0).contains(&(error(-1 << 40) / (2f64.powi(40) * f64::EPSILON))));
}

#[test]
fn slopes_of_smooth_networks_are_bounded_closely() {
    let (start, end) = (0.into(), 1.into());
    let kernels = [
        Kernel::gaussian([0.15, 2.0]).unwrap(),
        Kernel::matern(4.5, [1.5, 0.3]).unwrap(),
        Kernel::imq(0.4).unwrap() + Kernel::gaussian([3.0, 0.1]).unwrap(),
    ];
    let place = |i: usize, axis: usize| ((i * i + 5 * axis * i + axis) as f64).sin().abs();
    let centres = Points::exact(Mat::from_fn(30, 2, place));
    let weights = Matrix::Double(Mat::from_fn(30, 1, |i, _| (7.0 * i as f64).cos()));
    for kernel in kernels {
        let kernel = kernel.on_unit_cube(&[(&start, &end); 2], BINARY64).unwrap();
        let network = Neurons::new(&*kernel, &centres, &weights, 0, Ball::new(3, BINARY64));
        for (axis, bound) in network.steepest(40_000, &Budget::default()).iter().enumerate() {
            let grid = |shift: f64| {
                let coordinate = |i: usize, own: usize| {
                    [i % 201, i / 201][own] as f64 * (1.0 - 1e-6) / 200.0
                        + if own == axis { shift } else { 0.0 }
                };
                network.values(&Points::exact(Mat::from_fn(201 * 201, 2, coordinate)))
            };
            let slope = |(a, b): (Ball64, Ball64)| (a - b).abs().lower() / 1e-6;
            let seen = grid(0.0).into_iter().zip(grid(1e-6)).map(slope).fold(0.0, f64::max);
            assert!((1.0..1.02).contains(&(bound.upper_f64() / seen)), "{bound:?} for {seen}");
        }
    }
}

/// One neuron of weight 5 has the norm 5, which bounds the value that is rounded and printed.
#[test]
fn the_error_of_an_evaluation_pays_for_the_size_of_the_value() {
    let kernel = problem(Kernel::gaussian(1).unwrap(), Noise::Exact).unit_kernel(BINARY64).unwrap();
    let centre = points(&[0.5], 0.0);
    let network = Neurons::new(&*kernel, &centre, &row(&[1.0]), 0, Ball::new(5, BINARY64));
    // The sum may take five roundoffs, and scaling and printing it eight.
    let required = 5.0 * (kernel.fill_error() + 6.5 * f64::EPSILON);
    let stated = network.evaluation_error(&*kernel, 0.0, &0.into()).upper_f64();
    assert!((1.0..1.1).contains(&(stated / required)), "{stated:e} for {required:e}");
}
