//! The rules for neurons, those past the width, and two grids: against plain floating point, from both sides.

use std::f64::consts::PI;

use nalgebra::{DMatrix, DVector};
use proptest::prelude::*;
use rand::RngExt;
use rbf_bounds::kernel::Kernel;
use rbf_bounds::network::Solver;
use rbf_bounds::problem::{Problem, Quantity};
use rbf_bounds::rules::neurons::{Hankel, Packing, Shells, SignPatterns, Stagger};
use rbf_bounds::rules::{Comparison, Fact, Rate, Side, SpectralTail, Step, SumRule, TwoGrids};
use rbf_bounds::search::neurons::{bound_by_pairs, shells};
use rbf_bounds::search::{Budget, bound_design, bound_width, commutator, comparison, sum_rule};

use crate::answers::spec;
use crate::common::{derive, design_of, on_cube};
use crate::random_problem::{Case, Family, cases, seeded, value};

/// Cases of one family, with so many axes.
fn cases_of(family: Family, dimension: usize) -> impl Strategy<Value = Case> {
    let axes = prop::collection::vec((0..4u8, 1..5u8, 2..6u8), dimension);
    (cases(1), axes).prop_map(move |(case, axes)| {
        let axis = |(start, side, length): (u8, u8, u8)| {
            [f64::from(start) - 1.0, f64::from(side), f64::from(side * length) / 8.0]
        };
        Case { family, axes: axes.into_iter().map(axis).collect(), ..case }
    })
}

/// The same with lengths that are shorter by a factor.
fn shortened(mut case: Case, factor: f64) -> Case {
    case.axes.iter_mut().for_each(|axis| axis[2] /= factor);
    case
}

/// Axes that differ only in their period must not share their work.
#[test]
fn two_grids_tell_unequal_periods_apart() {
    for periods in ["[3, 1.2]", "[1.2, 3]"] {
        let problem = spec(&format!("domain [0, 1]^2; kernel periodic({periods}, 1); e2(0)")).0;
        let lines = vec![[vec![0.0, 0.25, 0.5, 0.75, 1.0], vec![0.125, 0.375, 0.625, 0.875]]; 2];
        let fact = derive(&problem, TwoGrids { lines, bits: 128, unit: -2, loss: 0.02 }).unwrap();
        let probes = DMatrix::from_fn(41 * 41, 2, |i, axis| [i % 41, i / 41][axis] as f64 / 40.0);
        let solver = Solver::new(&problem, design_of(&fact).to_matrix()).unwrap();
        let error = solver.power(probes).unwrap().into_iter().fold(0.0, f64::max);
        assert!((1.0..1.15).contains(&(value(&fact) / error)), "{fact:?} for {error}");
    }
}

/// The largest error of a design on the case's grid, by the float solver.
fn error_of(case: &Case, design: DMatrix<f64>) -> f64 {
    let unit = Case { radius: 1.0, ..case.clone() };
    let powers = Solver::new(&unit.problem(), design).unwrap().power(case.grid()).unwrap();
    powers.into_iter().fold(0.0, f64::max) * case.radius
}

/// A good design's upper bound, and its error by the float solver.
fn good_design(case: &Case, samples: usize) -> (Fact, f64) {
    let upper = bound_design(&case.problem(), samples, None, None, &Budget::default()).unwrap();
    let error = error_of(case, design_of(&upper).to_matrix());
    (upper, error)
}

/// The points of a product grid, given their fractions of each side. The last axis varies fastest.
fn grid(case: &Case, lines: &[Vec<f64>]) -> DMatrix<f64> {
    let size = |from: usize| lines[from..].iter().map(Vec::len).product::<usize>();
    DMatrix::from_fn(size(0), lines.len(), |i, axis| {
        case.axes[axis][0]
            + case.axes[axis][1] * lines[axis][i / size(axis + 1) % lines[axis].len()]
    })
}

/// The mean of the kernel between two spheres about one centre in three dimensions, by Simpson's rule.
fn sphere_mean(case: &Case, a: f64, b: f64) -> f64 {
    let kernel = |r: f64| {
        let s = if case.family == Family::Exponential { r } else { 3f64.sqrt() * r };
        case.factor * (-s).exp() * if case.family == Family::Exponential { 1.0 } else { 1.0 + s }
    };
    if a * b == 0.0 {
        return kernel(a + b);
    }
    let term = |i: u32| {
        let r = (a - b).abs() + 2.0 * a.min(b) * f64::from(i) / 2000.0;
        kernel(r) * r * if i.is_multiple_of(2000) { 1.0 } else { f64::from(2 + i % 2 * 2) }
    };
    (0..=2000).map(term).sum::<f64>() / (6000.0 * a.max(b))
}

proptest! {
    #![proptest_config(seeded(6))]

    /// The weights here come from neurons outside the ball, and not from the differential equation.
    #[test]
    fn shells_have_the_energy_of_weights_that_no_outer_neuron_moves(
        case in prop_oneof![cases_of(Family::Exponential, 3), cases_of(Family::Matern3, 3)],
        neurons in 1..300u32,
    ) {
        let witness = shells(&case.problem(), &neurons.into()).unwrap();
        let (radius, order) = (witness.packing.radius, witness.spheres.len() + 1);
        let radii: Vec<f64> = [&[0.0], &witness.spheres[..], &[1.0]].concat().iter().map(|r| r * radius).collect();
        let means = |distance: f64| DVector::from_fn(order + 1, |i, _| sphere_mean(&case, radii[i], distance));
        let outer = DMatrix::from_fn(order, order + 1, |j, i| means(radius + j as f64)[i]);
        let weights = outer.columns(1, order).into_owned().lu().solve(&-outer.column(0)).unwrap().insert_row(0, 1.0);
        prop_assert!(weights.dot(&means(1.37 * radius)).abs() < 1e-8 * case.factor);
        let gram = DMatrix::from_fn(order + 1, order + 1, |i, j| sphere_mean(&case, radii[i], radii[j]));
        let best = (weights.dot(&(gram * &weights)) / f64::from(neurons + 1)).sqrt() / weights.lp_norm(1) * case.radius;
        let bound = value(&derive(&case.problem(), witness).unwrap());
        prop_assert!(0.95 * best < bound && bound < 1.0001 * best, "{bound} for {best}");
    }

    /// The trace of the inverse Gram matrix is the least squared norm, on average over all signs.
    #[test]
    fn a_missed_pattern_of_signs_fits_in_the_ball(
        case in prop_oneof![cases_of(Family::Exponential, 2), cases_of(Family::Matern3, 2), cases_of(Family::Matern5, 2)],
        points in [10..13usize, 10..13usize],
    ) {
        let lines = points.map(|count| (0..count).map(|i| i as f64 / (count - 1) as f64).collect());
        let nodes = grid(&case, &lines);
        let best = case.radius / case.gram(&nodes, &nodes).try_inverse().unwrap().trace().sqrt();
        let witness = SignPatterns { neurons: 1.into(), points: points.map(Into::into).to_vec() };
        let bound = value(&derive(&case.problem(), witness).unwrap());
        prop_assert!(0.3 * best < bound && bound < best, "{bound} for {best}");
    }

    #[test]
    fn no_network_is_nearer_than_the_hankel_matrix_allows(case in cases_of(Family::Gaussian, 2), neurons in 1..6usize) {
        let (roots, unit) = ([5usize, 4], Case { factor: 1.0, ..case.clone() });
        let angles = roots.map(|count| (0..count).map(|j| PI * (j as f64 + 0.5) / count as f64).collect::<Vec<_>>());
        let nodes = grid(&case, &angles.clone().map(|line| line.iter().map(|angle| 0.5 + angle.cos() / 2.0).collect()));
        // In the order of these tuples, Gram and Schmidt's process gives the products of those of the axes.
        let waves = DMatrix::from_fn(20, 6, |i, j| {
            (2.0 * (j / 2) as f64 * angles[0][i / 4]).cos() * (2.0 * (j % 2) as f64 * angles[1][i % 4]).cos()
        });
        let factor = waves.tr_mul(&(unit.gram(&nodes, &nodes) * &waves)).cholesky().unwrap().l();
        let mut random = case.random(1);
        let coefficients = DVector::from_fn(6, |_, _| random.random_range(-1.0..1.0));
        let f = case.function(nodes.clone(), waves * factor.transpose().solve_upper_triangular(&coefficients).unwrap());
        let midpoints = DMatrix::from_fn(400, 2, |i, axis| (nodes[(i / 20, axis)] + nodes[(i % 20, axis)]) / 2.0);
        let kernel = unit.gram(&(&nodes / 2.0), &(&nodes / 2.0));
        let sums = kernel.column_sum();
        let singular_values = |values: &DMatrix<f64>| {
            DMatrix::from_fn(20, 20, |i, j| kernel[(i, j)] * values[20 * i + j] / (sums[i] * sums[j]).sqrt()).singular_values()
        };
        let values = f.at(&midpoints);
        let terms = (0..6).map(|j| (vec![j / 2, j % 2], coefficients[usize::from(j)])).collect();
        let tests = (0..20).map(|i| vec![i / 4, i % 4]).collect();
        let witness = Hankel { neurons, roots: vec![5, 4], tests, terms, bits: 128 };
        let (bound, exact) = (value(&derive(&case.problem(), witness).unwrap()), singular_values(&values)[neurons]);
        prop_assert!(0.999 * exact < bound && bound < exact, "{bound} for {exact}");
        let centres = case.points(neurons, 2);
        let fit = Solver::new(&case.problem(), centres.clone()).unwrap().fit(f.at(&centres)).unwrap();
        let network = case.gram(&midpoints, &centres) * fit.weights();
        prop_assert!(singular_values(&network)[neurons] < 1e-12 * network.amax() && (values - network).amax() > bound);
    }

    /// Samples that are very close stand for a gradient.
    #[test]
    fn pairs_have_the_error_of_values_and_gradients(case in cases_of(Family::Gaussian, 2), neurons in 8..17u32) {
        let fact = bound_by_pairs(&case.problem(), &neurons.into(), f64::INFINITY, &Budget::default().with_effort(0.3)).unwrap();
        let Step::Pairs(pairs) = fact.step() else { panic!() };
        let design = DMatrix::from_fn(3 * pairs.points.nrows(), 2, |i, axis| {
            let fraction = pairs.points[(i / 3, axis)] * 0.9999 + if i % 3 == axis { 0.0001 } else { 0.0 };
            case.axes[axis][0] + case.axes[axis][1] * fraction
        });
        let error = error_of(&case, design) / (f64::from(neurons + 1) - 2.0 * pairs.points.nrows() as f64).sqrt();
        prop_assert!((0.995..1.06).contains(&(value(&fact) / error)), "{fact:?} for {error}");
    }

    #[test]
    fn two_grids_have_the_error_that_is_proved_for_them(
        case in prop_oneof![cases_of(Family::Gaussian, 2), cases_of(Family::Gaussian, 3)],
    ) {
        let mut random = case.random(1);
        let mut line = |count: usize| {
            let points: Vec<f64> = (0..count).map(|i| (i as f64 + random.random_range(0.2..0.8)) / count as f64).collect();
            [0, 1].map(|grid| points.iter().skip(grid).step_by(2).copied().collect())
        };
        let lines = (0..case.axes.len()).map(|axis| line(6 - axis)).collect();
        let fact = derive(&case.problem(), TwoGrids { lines, bits: 128, unit: -3, loss: 0.02 }).unwrap();
        let design = design_of(&fact);
        prop_assert_eq!(fact.quantity(), &Quantity::e2(design.len() as u64));
        let error = error_of(&case, design.to_matrix());
        prop_assert!((1.0..1.1).contains(&(value(&fact) / error)), "{fact:?} for {error}");
    }

    #[test]
    fn no_design_beats_a_comparison_polynomial(case in cases_of(Family::Gaussian, 1), samples in 8..15usize, shift in -0.2..0.2f64) {
        let case = shortened(case, 4.0);
        let (upper, error) = good_design(&case, samples);
        let witness = comparison(&case.problem(), &design_of(&upper)).unwrap();
        let factors = witness.factors.iter().map(|q| [q[0] * (1.0 - shift.abs()), q[1] * (1.0 - shift.abs())]).collect();
        let other = Comparison { factors, decay: witness.decay * (1.0 + shift), cells: 7, ..witness.clone() };
        let [bound, other] = [witness, other].map(|witness| value(&derive(&case.problem(), witness).unwrap()));
        prop_assert!(0.85 * error < bound && bound.max(other) < error, "{bound} and {other} for {error}");
    }

    #[test]
    fn no_design_beats_the_sum_rule_for_eigenvalues(case in cases_of(Family::Gaussian, 2), samples in 3..14usize, factor in 0.5..2.0f64) {
        let (problem, budget) = (case.problem(), Budget::default());
        let width = bound_width(&problem, samples, None, &budget).unwrap();
        let Step::EigenvalueTail(tail) = width.step() else { panic!() };
        let witness = commutator(&problem, tail, value(&width), &budget).unwrap();
        let mut other = witness.clone();
        other.multiplier *= factor;
        let [bound, other] = [witness, other].map(|witness| value(&derive(&problem, witness).unwrap()));
        let error = good_design(&case, samples).1;
        prop_assert!(bound.max(other) < error, "{width:?}, {bound} and {other} for {error}");
    }

    /// The statement's integral is worked out again, by the midpoint rule and a search for the least m.
    #[test]
    fn no_design_beats_the_sum_rule_for_the_spectrum(
        case in prop_oneof![cases_of(Family::Gaussian, 2), cases_of(Family::Matern5, 2)],
        samples in 30..60usize,
    ) {
        let case = shortened(case, 2.0);
        let witness = sum_rule(&case.problem(), &samples.into()).unwrap();
        let SumRule { level, weight, shell: [inner, outer], ref field, .. } = witness;
        let square = 4.0 * PI * samples as f64 * case.axes.iter().map(|axis| axis[2] / axis[1]).product::<f64>();
        let density = |r: f64| match case.family {
            Family::Gaussian => (-square * r * r / 2.0).exp() / (2.0 * PI),
            _ => 2.5 / PI * 5f64.powf(2.5) * (5.0 + square * r * r).powf(-3.5),
        };
        let knots = [&[0.0], &field[..], &[0.0]].concat();
        let z = |r: f64| {
            let place = ((r - inner) / (outer - inner)).clamp(0.0, 1.0 - 1e-15) * (knots.len() - 1) as f64;
            (knots[place as usize] * (1.0 - place.fract()) + knots[place as usize + 1] * place.fract()) / weight
        };
        let flux = |r: f64| r * ((density(r + 1e-4) / density(r - 1e-4)).ln() / 4e-4 - z(r));
        let least = |r: f64| {
            let (own, divergence) = (density(r) / density(1.0), (flux(r + 1e-5) - flux(r - 1e-5)) / 2e-5 / r);
            let bend = weight * z(r).powi(2);
            let at = |m: f64| own * (1.0 - m) + m * (level + weight * divergence - bend * (1.0 - m));
            (0..=50).map(|m| at(f64::from(m) / 50.0)).fold(f64::INFINITY, f64::min)
        };
        let integral: f64 = (0..300_000).map(|i| (f64::from(i) + 0.5) * 2e-5).map(|r| least(r) * 2.0 * r * 2e-5).filter(|term| term.is_finite()).sum();
        let exact = ((integral - level) * density(1.0) * PI * square * case.factor).sqrt() * case.radius;
        let tail = value(&derive(&case.problem(), SpectralTail { count: samples.into() }).unwrap());
        let bound = value(&derive(&case.problem(), witness).unwrap());
        prop_assert!(0.98 * exact < bound && bound < 1.002 * exact, "{bound} for {exact}");
        prop_assert!(1.05 * tail < bound && bound < good_design(&case, samples).1, "{bound} from {tail}");
    }
}

/// The face-centred packing of a cube with six layers has 108 balls, whose radius is 1/(2 + 5√2) = 0.11024.
#[test]
fn a_packing_holds_as_many_balls_as_fit() {
    let problem = on_cube(3, Kernel::exponential(1).unwrap());
    let holds = |neurons: u32, radius: f64, step: Option<f64>| {
        let packing = Packing { radius, stagger: step.map(|step| Stagger { axis: 0, step }) };
        derive(&problem, Shells { neurons: neurons.into(), packing, spheres: vec![0.5] }).is_some()
    };
    assert!(
        holds(107, 0.1102, Some(1.414))
            && !holds(108, 0.1102, Some(1.414))
            && !holds(107, 0.1103, Some(1.414))
    );
    assert!(holds(124, 0.0999, None) && !holds(125, 0.0999, None) && !holds(64, 0.1001, None));
}

#[test]
fn the_sum_rule_for_eigenvalues_goes_past_the_width() {
    for (dimension, length, samples) in [(2, 0.3, 25), (3, 0.5, 30)] {
        let (problem, budget) =
            (on_cube(dimension, Kernel::gaussian(length).unwrap()), Budget::default());
        let width = bound_width(&problem, samples, None, &budget).unwrap();
        let Step::EigenvalueTail(tail) = width.step() else { panic!() };
        let bound =
            derive(&problem, commutator(&problem, tail, value(&width), &budget).unwrap()).unwrap();
        assert!(value(&bound) > 1.05 * value(&width), "{bound:?} from {width:?}");
    }
}

#[test]
fn the_rates_of_product_kernels_enclose_the_eigenvalues_and_the_error_of_their_grid() {
    let rate = |problem: &Problem, quantity: Quantity, side| {
        derive(problem, Rate { quantity, side }).unwrap()
    };
    for (head, count) in [
        ("domain [0, 2]; space anchored(2)", 12),
        ("domain [1, 2]; kernel 3*anchored(3)", 12),
        ("domain [0, 1]; space korobov(1.5)", 12),
        ("domain [0, 0.4]; space korobov(2)", 12),
        ("domain [0, 1]^2; space korobov(1)", 20),
        ("domain [0, 1] x [0, 3]; kernel brownian", 20),
    ] {
        for norm in ["sup", "L2"] {
            let problem = spec(&format!("{head}; norm {norm}; e2(0)")).0;
            let (lower, upper) = (
                rate(&problem, Quantity::width(count), Side::Lower),
                rate(&problem, Quantity::e2(count), Side::Upper),
            );
            // The kernel on 64 midpoints has nearly the leading eigenvalues of its operator.
            let (axes, kernel) = (problem.dimension(), problem.unit_kernel(53).unwrap());
            let side: usize = if axes == 1 { 64 } else { 8 };
            let nodes = faer::Mat::from_fn(64, axes, |i, axis| {
                ((i / side.pow(axis as u32) % side) as f64 + 0.5) / side as f64
            });
            let (gram, size) =
                (kernel.matrix(nodes.as_ref(), nodes.as_ref()), kernel.amplitude().to_f64() / 64.0);
            let eigenvalues =
                DMatrix::from_fn(64, 64, |i, j| gram[(i, j)] * size).singular_values();
            let width = match norm {
                "sup" => eigenvalues.iter().skip(count as usize).sum::<f64>().sqrt(),
                _ => (eigenvalues[count as usize] * problem.domain().volume().to_f64()).sqrt(),
            };
            let ends = [value(&lower), value(&upper)];
            assert!(
                width / 1e3 < ends[0] && ends[0] < width && width < ends[1],
                "{head} {norm}: {ends:?} for {width}"
            );
            if problem.dimension() == 1 && norm == "sup" {
                let places = DMatrix::from_fn(100, 1, |i, _| {
                    let axis = &problem.domain().axes()[0];
                    axis.lower().to_f64() + axis.side().to_f64() * (i as f64 + 0.5) / 100.0
                });
                // The float for an end of the domain may lie just outside it.
                let middle = places.mean();
                let points = design_of(&upper).to_matrix().map(|x| x + 1e-13 * (middle - x));
                let solver = Solver::new(&problem, points).unwrap();
                let error = solver.power(places).unwrap().into_iter().fold(0.0, f64::max);
                assert!(error < ends[1] && ends[1] < 30.0 * error, "{head}: {ends:?} for {error}");
            }
            // Each count is enough, or needed, by the formula for the error.
            let error = |count: f64, side| {
                let quantity = if side == Side::Lower { Quantity::width } else { Quantity::e2 };
                value(&rate(&problem, quantity(count as u64), side))
            };
            let [few, many] = [Side::Lower, Side::Upper]
                .map(|side| value(&rate(&problem, Quantity::k(1e-4).unwrap(), side)));
            assert!(
                error(many, Side::Upper) <= 1e-4 && error(few - 1.0, Side::Lower) > 1e-4,
                "{head} {norm}"
            );
        }
    }
}
