//! Kon and Plaskota's theorems, and the proved brackets, against errors that the solver really makes.

use nalgebra::{DMatrix, DVector};
use proptest::prelude::*;
use rbf_bounds::answer::Engine;
use rbf_bounds::network::{Network, Solver};
use rbf_bounds::problem::{Design, Norm, Quantity};
use rbf_bounds::rules::Step;
use rbf_bounds::search::{Budget, bound_points, bound_subspace, bound_width};

use crate::random_problem::{Case, Family, cases, seeded, stack, value};

type Target<'a> = &'a dyn Fn(&DMatrix<f64>) -> DMatrix<f64>;

fn interpolate(case: &Case, f: Target, points: &DMatrix<f64>) -> Network {
    Solver::new(&case.problem(), points.clone()).unwrap().fit(f(points)).unwrap()
}

/// f − `network` on the grid.
fn errors(case: &Case, f: Target, network: &Network) -> DVector<f64> {
    (f(&case.grid()) - network.predict(case.grid()).unwrap()).column(0).into()
}

/// The best of the interpolants on `start` and the points that greedy choice adds, up to `neurons`.
fn greedy(case: &Case, f: Target, mut centres: DMatrix<f64>, neurons: usize) -> Network {
    let mut networks = Vec::new();
    while centres.nrows() <= neurons {
        let network = interpolate(case, f, &centres);
        let (worst, error) = errors(case, f, &network).abs().argmax();
        networks.push((error, network));
        if error < 1e-9 {
            break;
        }
        centres = stack(&centres, &case.grid().rows(worst, 1).into_owned());
    }
    networks.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).unwrap().1
}

/// The bracket on e2(`samples`), and the design behind its upper end.
fn optimised(case: &Case, samples: usize) -> ([f64; 2], Option<DMatrix<f64>>) {
    let mut engine = Engine::new(&case.problem())
        .without_closed_forms()
        .with_budget(Budget::default().with_effort(0.2));
    let bracket = engine.bracket(Quantity::e2(samples as u64)).unwrap();
    (bracket.interval().to_f64(), bracket.design().map(|design| design.to_matrix()))
}

const SLACK: f64 = 1.0 + 1e-6;

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn theorem_2_the_interpolant_is_the_orthogonal_projection(case in cases(3), samples in 1..7usize) {
        let (f, design) = (case.random_function(1), case.points(samples, 3));
        let q = interpolate(&case, &|x| f.at(x), &design);
        let centres = stack(&f.centres, &design);
        let residual = DVector::from_vec([f.weights.as_slice(), (-q.weights()).as_slice()].concat());
        let with_neurons = case.gram(&design, &centres) * &residual;
        prop_assert!(with_neurons.amax() < 1e-8, "{with_neurons}");
        let rest = residual.dot(&(case.gram(&centres, &centres) * &residual));
        prop_assert!((q.norms()[0].powi(2) + rest - case.radius.powi(2)).abs() < 1e-6);
    }

    #[test]
    fn a_design_has_the_error_that_is_proved_for_it(case in cases(3), samples in 1..9usize) {
        let (problem, points) = (case.problem(), case.points(samples, 3));
        let design = Design::from_matrix(problem.domain(), &points).unwrap();
        let proved = value(&bound_points(&problem, &design, None, &Budget::default().with_effort(0.2)).unwrap());
        let (worst, power) = case.worst_function(&points);
        let made = |f: Target| errors(&case, f, &interpolate(&case, f, &points)).amax();
        let (typical, largest) = (made(&|x| case.random_function(1).at(x)), made(&|x| worst.at(x)));
        prop_assert!((largest / (case.radius * power) - 1.0).abs() < 1e-4, "the worst function attains P");
        prop_assert!(typical <= largest * SLACK && largest <= proved, "{typical} {largest} {proved}");
        prop_assert!(proved <= 1.12 * largest, "{proved} is not tight for {largest}");
    }

    #[test]
    fn no_design_beats_the_lower_bound(case in cases(3), samples in 1..10usize) {
        let ([lower, upper], design) = optimised(&case, samples);
        let error = |points: &DMatrix<f64>| case.radius * case.worst_function(points).1;
        prop_assert!(lower <= error(&case.points(samples, 5)));
        if let Some(design) = design {
            prop_assert!(design.nrows() <= samples);
            prop_assert!(lower <= error(&design) * SLACK && error(&design) <= upper);
        }
        prop_assert!(upper <= 2.0 * lower, "{lower} to {upper}");
    }

    #[test]
    fn the_functionals_behind_a_width_have_the_error_that_is_proved(case in cases(2), count in 1..12usize) {
        let (problem, budget) = (case.problem(), Budget::default());
        let Some(fact) = bound_subspace(&problem, count, None, &budget) else { return Ok(()) };
        let Step::SubspaceCover(witness) = fact.step() else { panic!() };
        let (points, grid) = (witness.cover.design.to_matrix(), case.grid());
        let span = DMatrix::from_fn(points.nrows(), count, |i, j| witness.functionals[(i, j)]);
        let factor = span.tr_mul(&(case.gram(&points, &points) * &span)).cholesky().unwrap().l();
        let explained = factor.solve_lower_triangular(&span.tr_mul(&case.gram(&points, &grid))).unwrap();
        let square = |i: usize| {
            let x = grid.rows(i, 1).into_owned();
            case.gram(&x, &x)[0] - explained.column(i).norm_squared()
        };
        let error = case.radius * (0..grid.nrows()).map(square).fold(0.0, f64::max).sqrt();
        let [lower, upper] = [value(&bound_width(&problem, count, None, &budget).unwrap()), value(&fact)];
        prop_assert!(lower <= error * 1.002 && error <= upper && upper <= 1.35 * lower, "{lower} {error} {upper}");
    }

    #[test]
    fn errors_fall_with_more_samples_and_scale_with_the_problem(case in cases(2), samples in 2..7usize) {
        let points = case.points(samples, 3);
        let error = |case: &Case, points: &DMatrix<f64>| case.radius * case.worst_function(points).1;
        prop_assert!(error(&case, &points) <= error(&case, &points.rows(1, samples - 1).into_owned()) * SLACK);
        let ([lower, upper], [fewer_lower, fewer_upper]) = (optimised(&case, samples).0, optimised(&case, 1).0);
        prop_assert!(lower <= fewer_lower && upper <= fewer_upper);

        // Three times the radius and four times the kernel give six times the error.
        let mut larger = Case { radius: 3.0 * case.radius, factor: 4.0 * case.factor, ..case.clone() };
        let mut moved = points.clone();
        if !matches!(case.family, Family::Brownian | Family::Bridge) {
            larger.axes.iter_mut().for_each(|axis| *axis = axis.map(|x| 2.0 * x));
            moved *= 2.0;
        }
        prop_assert!((error(&larger, &moved) / error(&case, &points) - 6.0).abs() < 1e-5);
        let [larger_lower, larger_upper] = optimised(&larger, samples).0;
        prop_assert!((larger_lower / lower - 6.0).abs() < 0.1 && (larger_upper / upper - 6.0).abs() < 0.1);
    }
}

proptest! {
    #![proptest_config(seeded(12))]

    /// The composite of Theorem 3, on a good design, with greedy neurons after a smaller good design.
    #[test]
    fn theorem_4_and_the_root_bound_hold_for_the_composite(case in cases(2), fixed in 1..4usize, added in 0..4usize) {
        // More samples on a line would leave errors that this test's own arithmetic cannot resolve.
        let (neurons, samples) = (fixed + added, 2 + 4 * case.axes.len());
        let (([e2_lower, e2], design), ([_, start_error], start)) = (optimised(&case, samples), optimised(&case, fixed));
        let (design, start) = (design.unwrap(), start.unwrap_or_else(|| case.points(fixed, 9)));
        let e1 = start_error / ((added + 1) as f64).sqrt();
        let (mut worst_composite, mut worst_greedy) = (0f64, 0f64);
        for f in [case.random_function(1), case.worst_function(&design).0, case.worst_function(&start).0] {
            let q = interpolate(&case, &|x| f.at(x), &design);
            let small = greedy(&case, &|x| q.predict(x.clone()).unwrap(), start.clone(), neurons);
            worst_composite = worst_composite.max(errors(&case, &|x| f.at(x), &small).amax());
            let known = greedy(&case, &|x| f.at(x), start.clone(), neurons);
            worst_greedy = worst_greedy.max(errors(&case, &|x| f.at(x), &known).amax());
        }
        prop_assert!(worst_greedy <= e1, "the greedy bound");
        prop_assert!(e2_lower <= worst_composite * SLACK, "the max bound");
        prop_assert!(worst_composite <= e1.hypot(e2) && e1.hypot(e2) <= e1 + e2, "the root and sum bounds");
        let [lower, upper] = case.bracket(Quantity::e(neurons as u64, samples as u64));
        prop_assert!(0.99 * e2_lower <= lower && lower <= upper && upper <= 1.2 * e1.hypot(e2), "{lower} {upper}");
    }

    #[test]
    fn theorem_3_as_many_neurons_as_samples_are_enough(case in cases(2), percent in 35..70u32) {
        let error = (case.bracket(Quantity::e2(0))[1] * f64::from(percent) * 1e4).round() / 1e6;
        let mut engine = Engine::new(&case.problem()).with_budget(Budget::default().with_effort(0.1));
        let samples = engine.bracket(Quantity::k(error).unwrap()).unwrap();
        let [least_neurons, neurons] = engine.bracket(Quantity::n(error).unwrap()).unwrap().interval().to_f64();
        prop_assert!(least_neurons <= neurons && neurons <= samples.interval().to_f64()[1]);
        let design = samples.design().unwrap().to_matrix();
        let (f, _) = case.worst_function(&design);
        let network = interpolate(&case, &|x| f.at(x), &design);
        prop_assert!(errors(&case, &|x| f.at(x), &network).amax() <= error * (1.0 + 1e-4));
        prop_assert!(network.neurons() as f64 >= least_neurons);
    }
}

/// The least error on the grid, as a maximum and as a root mean square, of many networks for `values`.
/// Lawson's reweighting fits each set of centres in the sup norm.
fn best_network_errors(case: &Case, values: &DVector<f64>, neurons: usize) -> [f64; 2] {
    let mut best = [f64::INFINITY; 2];
    for stream in 0..12 {
        let basis = case.gram(&case.grid(), &case.points(neurons, stream));
        let mut weights = DVector::repeat(values.len(), 1.0);
        for _ in 0..10 {
            let weighted =
                DMatrix::from_fn(basis.nrows(), neurons, |i, j| weights[i] * basis[(i, j)]);
            let Some(solution) = weighted.tr_mul(&basis).lu().solve(&weighted.tr_mul(values))
            else {
                break;
            };
            let errors = (values - &basis * solution).abs();
            best = [
                best[0].min(errors.max()),
                best[1].min(errors.norm() / (errors.len() as f64).sqrt()),
            ];
            weights = weights.component_mul(&errors).normalize();
        }
    }
    best
}

proptest! {
    #![proptest_config(seeded(16))]

    /// Some function of the ball, here the one that alternates on a line, is as hard as is claimed.
    #[test]
    fn no_network_beats_the_lower_bounds_on_e1(case in cases(2), neurons in 1..5usize) {
        let is_stationary = !matches!(case.family, Family::Brownian | Family::Bridge);
        let hardness = |count: usize, crowding: f64| {
            let points = DMatrix::from_fn(count, case.axes.len(), |i, axis| {
                let t = if is_stationary { i as f64 / (count - 1) as f64 } else { (i as f64 + 0.5) / count as f64 };
                let t = t + crowding * ((1.0 - (std::f64::consts::PI * t).cos()) / 2.0 - t);
                case.axes[axis][0] + case.axes[axis][1] * t
            });
            let signs = DVector::from_fn(count, |i, _| (-1f64).powi(i as i32));
            let weights = case.gram(&points, &points).lu().solve(&signs).unwrap();
            best_network_errors(&case, &case.function(points, weights).at(&case.grid()).column(0).into(), neurons)
        };
        let trials = [hardness(neurons + 1, 0.0), hardness(neurons + 1, 0.8), hardness(2 * neurons + 1, 0.0)];
        let [sup, rms] = [0, 1].map(|norm| trials.iter().map(|trial| trial[norm]).fold(0.0, f64::max));
        let [lower, upper] = case.bracket(Quantity::e1(neurons as u64));
        // These functions are near the hardest, but are not the rule's own.
        prop_assert!(0.0 < lower && lower <= 1.3 * sup, "{lower} against {sup}");
        prop_assert!(case.axes.len() > 1 || upper <= 3.0 * lower, "{lower} to {upper}");
        let mut engine = Engine::new(&case.problem().with_norm(Norm::Rms)).with_budget(Budget::default().with_effort(0.1));
        let [lower, _] = engine.bracket(Quantity::e1(neurons as u64)).unwrap().interval().to_f64();
        prop_assert!(lower <= rms, "{lower} against {rms}");
    }
}
