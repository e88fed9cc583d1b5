//! Sparse grids, product grids and product measures, against dense computations.

use std::f64::consts::PI;

use nalgebra::DMatrix;
use proptest::prelude::*;
use rand::RngExt;
use rbf_bounds::kernel::Kernel;
use rbf_bounds::problem::{Design, Noise, Norm, Quantity};
use rbf_bounds::rules::{AxisMeasure, NestedPoints, ProductTail, SparseGrid, TensorGrid};
use rbf_bounds::search::{
    Budget, bound_points, bound_product_width, bound_sparse_grid, bound_star, bound_tensor_grid,
};
use rug::Integer;

use crate::common::{derive, design_of, on_cube};
use crate::random_problem::{Case, Family, cases, seeded, value};

fn is_product(case: &Case) -> bool {
    use Family::*;
    case.axes.len() == 1 || matches!(case.family, Gaussian | Ou | Brownian | Bridge)
}

/// The design's error at random points, with this share of their coordinates on the boundary.
fn errors(case: &Case, design: &Design, boundary: f64) -> Vec<f64> {
    let (design, mut random) = (design.to_matrix(), case.random(1));
    let probes = DMatrix::from_fn(1500, case.axes.len(), |_, axis| {
        let fraction = (random.random_range(-0.5..0.5) / (1.0 - boundary) + 0.5f64).clamp(0.0, 1.0);
        case.axes[axis][0] + case.axes[axis][1] * fraction
    });
    let mut gram = case.gram(&design, &design);
    gram.set_diagonal(&(gram.diagonal() * (1.0 + 1e-14)).add_scalar(1e-300));
    let basis = gram.cholesky().unwrap().l().solve_lower_triangular(&case.gram(&design, &probes));
    let basis = basis.unwrap();
    let error = |i: usize| {
        let probe = probes.rows(i, 1).into_owned();
        (case.gram(&probe, &probe)[0] - basis.column(i).norm_squared()).max(0.0).sqrt()
    };
    (0..probes.nrows()).map(|i| error(i) * case.radius).collect()
}

proptest! {
    #![proptest_config(seeded(14))]

    #[test]
    fn a_grid_has_the_error_that_is_proved_for_it(case in cases(5), share in 1..14usize) {
        let (problem, budget) = (case.problem(), Budget::default());
        let count = Integer::from(share * case.axes.len().pow(2) / 2 + 1);
        let upper = match is_product(&case) {
            true => bound_sparse_grid(&problem, &count, None, &budget),
            false => bound_tensor_grid(&problem, &count, &budget),
        };
        let (upper, lower) = (upper.unwrap(), bound_product_width(&problem, &count, &budget).unwrap());
        let design = design_of(&upper);
        prop_assert!(design.len() <= count && *upper.quantity() == Quantity::e2(design.len() as u64));
        prop_assert_eq!(value(&derive(&problem, upper.step().clone()).unwrap()), value(&upper));
        let seen = errors(&case, &design, 0.5).into_iter().fold(0.0, f64::max);
        prop_assert!(value(&lower) <= seen && seen <= value(&upper) + 1e-6, "{lower:?} {seen} {upper:?}");
        prop_assert!(!is_product(&case) || value(&upper) < 1.6 * seen, "{seen} {upper:?}");
        if let Some(mean) = bound_sparse_grid(&problem.with_norm(Norm::Rms), &count, None, &budget) {
            let squares = errors(&case, &design_of(&mean), 0.0).into_iter().map(|error| error * error);
            let seen = (squares.sum::<f64>() / 1500.0).sqrt();
            prop_assert!(0.85 * seen < value(&mean) + 1e-6 && value(&mean) < 1.6 * seen, "{seen} {mean:?}");
        }
    }

    #[test]
    fn a_star_has_the_error_that_is_proved_for_it(mut case in cases(8), stretch in 0..6i32) {
        case.family = [Family::Exponential, Family::Matern3, Family::Matern5][case.seed as usize % 3];
        case.axes.iter_mut().for_each(|axis| axis[2] *= 2f64.powi(stretch));
        let upper = bound_star(&case.problem(), &Budget::default()).unwrap();
        let seen = errors(&case, &design_of(&upper), 0.9).into_iter().fold(0.0, f64::max);
        prop_assert!(seen <= value(&upper) + 1e-6, "{seen} {upper:?}");
        prop_assert!(case.axes.len() < 4 || value(&upper) < 2.0 * seen, "{seen} {upper:?}");
    }

    #[test]
    fn the_tail_is_that_of_the_whole_matrix(mut case in cases(3), count in 0..20usize) {
        // Axes that all differ have a measure each.
        (0..case.axes.len()).for_each(|axis| case.axes[axis][1] *= 1.0 - axis as f64 / 16.0 - 1.0 / 64.0);
        let (points, roots) = (vec![0.0, 0.25, 0.5, 0.875, 1.0], vec![1.0, 0.5, 0.75, 0.25, 0.5]);
        let (axes, size) = (case.axes.len(), 5usize.pow(case.axes.len() as u32));
        let digit = |i: usize, axis: usize| i / 5usize.pow(axis as u32) % 5;
        let nodes = DMatrix::from_fn(size, axes, |i, a| case.axes[a][0] + case.axes[a][1] * points[digit(i, a)]);
        let root = |i| (0..axes).map(|axis| roots[digit(i, axis)] / 2.125f64.sqrt()).product::<f64>();
        let gram = case.gram(&nodes, &nodes).map_with_location(|i, j, k| k * root(i) * root(j));
        let tail = gram.singular_values().iter().skip(count).sum::<f64>().sqrt() * case.radius;
        let measures = vec![AxisMeasure::Nodes { points, roots, bits: 53 }; axes];
        let fact = derive(&case.problem(), ProductTail { count: count.into(), measures, levels: 4096 });
        // Axes of a mixture that have one scale share their measure.
        prop_assume!(fact.is_some());
        let (proved, least) = (value(&fact.unwrap()), if is_product(&case) { 0.99 } else { 0.75 });
        prop_assert!(proved <= tail + 1e-7 && proved > least * tail - 1e-6, "{proved} {tail}");
    }
}

/// Under the uniform measure, on two axes.
#[test]
fn known_eigenvalues_give_the_tail_of_their_products() {
    let brownian: Vec<f64> = (0..3000).map(|j| (PI * (f64::from(j) + 0.5)).powi(-2)).collect();
    let korobov: Vec<f64> = (1..3000).map(|j| f64::from(j / 2).max(1.0).powi(-4)).collect();
    for (kernel, values) in [(Kernel::Brownian, brownian), (Kernel::korobov(2).unwrap(), korobov)] {
        let mut products: Vec<f64> =
            values[..300].iter().flat_map(|a| values[..300].iter().map(move |b| a * b)).collect();
        products.sort_by(|a, b| b.total_cmp(a));
        let tail =
            (values.iter().sum::<f64>().powi(2) - products[..200].iter().sum::<f64>()).sqrt();
        let step =
            ProductTail { count: 200.into(), measures: vec![AxisMeasure::Density], levels: 8192 };
        let proved = value(&derive(&on_cube(2, kernel), step).unwrap());
        assert!(0.98 * tail < proved && proved < 1.01 * tail, "{proved} {tail}");
    }
}

#[test]
fn formulas_on_an_axis_enclose_the_computed_error() {
    let chebyshev = |i: u32| 0.5 + 0.5 * (PI * (f64::from(i * 7 % 24) + 0.5) / 24.0).cos();
    let listed: Vec<f64> = (0..24).map(|i| (chebyshev(i) * 65536.0).round() / 65536.0).collect();
    let by_formula = NestedPoints { listed, measured: 0, halvings: 0, bits: 53 };
    let by_halving = NestedPoints { listed: vec![0.5], measured: 1, halvings: 6, bits: 53 };
    for (kernel, points, looseness) in [
        (Kernel::gaussian(1), by_formula.clone(), 2.0),
        (Kernel::gaussian(0.4), by_formula, 15.0),
        (Kernel::ou(0.5), by_halving.clone(), 1.05),
        (Kernel::matern(1.5, 0.5), by_halving, 2.0),
    ] {
        let problem = on_cube(1, kernel.unwrap());
        let weights = vec![vec![0; points.listed.len() + points.halvings as usize]];
        let upper =
            derive(&problem, SparseGrid { points: vec![points], weights, total: 0 }).unwrap();
        let design = design_of(&upper);
        let error = value(&bound_points(&problem, &design, None, &Budget::default()).unwrap());
        let (count, measures) = (design.len().into(), vec![AxisMeasure::Density]);
        let lower =
            value(&derive(&problem, ProductTail { count, measures, levels: 8192 }).unwrap());
        assert!(
            0.95 * error < value(&upper) && value(&upper) < looseness * error,
            "{error} {upper:?}"
        );
        assert!(lower < error && error < 4.0 * looseness * lower, "{lower} {error}");
    }
}

#[test]
fn the_gaussians_below_imq_keep_most_of_its_tail() {
    let place = |i: usize, axis: u32| (i / 3usize.pow(axis) % 3) as f64 / 2.0;
    let square = |i, j| (0..4).map(|axis| (place(i, axis) - place(j, axis)).powi(2)).sum::<f64>();
    let gram = DMatrix::from_fn(81, 81, |i, j| (1.0 + square(i, j) / 4.0).powf(-0.5) / 81.0);
    let tail = gram.singular_values().iter().skip(15).sum::<f64>().sqrt();
    let nodes = AxisMeasure::Nodes { points: vec![0.0, 0.5, 1.0], roots: vec![1.0; 3], bits: 53 };
    let step = ProductTail { count: 15.into(), measures: vec![nodes], levels: 4096 };
    let proved = value(&derive(&on_cube(4, Kernel::imq(2).unwrap()), step).unwrap());
    assert!(0.6 * tail < proved && proved < tail, "{proved} {tail}");
}

#[test]
fn many_inputs_have_narrow_brackets() {
    for (dimension, length, count, ratio) in [(10, 2, 1000, 4.0), (100, 10, 5151, 1.25)] {
        let (problem, budget) =
            (on_cube(dimension, Kernel::gaussian(length).unwrap()), Budget::default());
        let upper = bound_sparse_grid(&problem, &count.into(), None, &budget).unwrap();
        let lower = value(&bound_product_width(&problem, &count.into(), &budget).unwrap());
        assert!(lower < value(&upper) && value(&upper) < ratio * lower, "{lower} {upper:?}");
    }
}

#[test]
fn grids_refuse_what_does_not_follow() {
    let (gaussian, matern) =
        (on_cube(2, Kernel::gaussian(1).unwrap()), on_cube(2, Kernel::matern(2.5, 1).unwrap()));
    let sparse = |listed: &[f64], weights: &[usize]| {
        let points = NestedPoints { listed: listed.to_vec(), measured: 2, halvings: 0, bits: 64 };
        SparseGrid { points: vec![points; 2], weights: vec![weights.to_vec(); 2], total: 1 }
    };
    let good = sparse(&[0.5, 1.0], &[0, 1]);
    assert_eq!(*derive(&gaussian, good.clone()).unwrap().quantity(), Quantity::e2(3));
    assert!(derive(&matern, good.clone()).is_none());
    assert!(
        derive(&gaussian.clone().with_noise(Noise::Bounded(1.into())).unwrap(), good).is_none()
    );
    for bad in [
        sparse(&[0.5, 1.5], &[0, 1]),
        sparse(&[0.5, 0.5], &[0, 1]),
        sparse(&[0.5, f64::NAN], &[0, 1]),
        sparse(&[0.5, 1.0], &[1, 0]),
        sparse(&[0.5, 1.0], &[0, 1, 1]),
    ] {
        assert!(derive(&gaussian, bad).is_none());
    }
    let tensor = |line: &[f64]| TensorGrid { lines: vec![line.to_vec(); 2], tilt: 1.0 };
    assert!(derive(&matern, tensor(&[0.25, 0.75])).is_some());
    assert!(
        derive(&matern, tensor(&[0.25, 1.25])).is_none() && derive(&matern, tensor(&[])).is_none()
    );
}
