//! Many samples: lattices, local stencils and piecewise polynomials.

use nalgebra::DMatrix;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rbf_bounds::approx::Budget;
use rbf_bounds::problem::{Design, Problem};
use rbf_bounds::rules::{Fact, Gauge, LatticeCover, Step};
use rbf_bounds::search::{bound_lattice, bound_pieces, bound_points, bound_scale_free};
use rug::Integer;

use crate::answers::{answers, bracket, printed, spec};
use crate::common::design_of;
use crate::random_problem::value;

/// The covariance that the samples leave at some points of the unit cube, by a dense float solve.
fn conditioned(problem: &Problem, design: &Design, probes: &faer::Mat<f64>) -> DMatrix<f64> {
    let kernel = problem.unit_kernel(53).unwrap();
    let points = design.in_unit_cube(problem.domain(), 53);
    let block = |x, y| {
        let block = kernel.matrix(x, y);
        DMatrix::from_fn(block.nrows(), block.ncols(), |i, j| block[(i, j)])
    };
    let (points, probes) = (points.rounded(), probes.as_ref());
    let gram = block(points, points) + DMatrix::identity(design.len(), design.len()) * 1e-14;
    let basis =
        gram.cholesky().unwrap().l().solve_lower_triangular(&block(points, probes)).unwrap();
    (block(probes, probes) - basis.transpose() * basis) * kernel.amplitude().to_f64()
}

/// The largest power function at seeded points, many of which are on the boundary.
fn sampled_error(problem: &Problem, design: &Design) -> f64 {
    let mut random = ChaCha8Rng::seed_from_u64(7);
    let place = |_, _| random.random_range(-0.1..1.1f64).clamp(0.0, 1.0);
    let probes = faer::Mat::from_fn(500, problem.dimension(), place);
    conditioned(problem, design, &probes).diagonal().max().sqrt()
}

#[test]
fn a_lattice_is_bounded_tightly_as_it_is_printed() {
    let budget = Budget::default();
    for (text, count, slack) in [
        ("domain [0.1, pi]; kernel matern(nu = 3/2, length = 1)", 150, 1.05),
        ("domain [0, 1]^2; kernel exponential(length = 0.5)", 400, 1.1),
        ("domain [-1, 1] x [3, 4]; kernel 3 * matern(nu = 5/2, length = [0.4, 0.7])", 450, 1.15),
        ("domain [0, 4] x [0, 1]^2; kernel matern(nu = 3/2, length = 1)", 450, 1.2),
    ] {
        let (problem, count) = (spec(text).0, Integer::from(count));
        let by_kernel = bound_lattice(&problem, &count, None, &budget).unwrap();
        let by_law = bound_scale_free(&problem, &count, &budget).unwrap();
        let design = design_of(&by_kernel);
        assert_eq!(design, design_of(&by_law));
        let seen = sampled_error(&problem, &design);
        let ratios = [&by_kernel, &by_law].map(|fact| value(fact) / seen);
        assert!(
            design.len() <= count && ratios[0] < slack && ratios[1] < 1.6,
            "{text}: {ratios:?}"
        );
        assert!(ratios.iter().all(|&ratio| ratio >= 1.0), "{text}: {ratios:?}");
    }
}

#[test]
fn a_power_law_lies_above_each_family() {
    for (kernel, slack) in [
        ("brownian", 1.05),
        ("bridge", 1.05),
        ("ou(length = 2)", 1.05),
        ("anchored(s = 2)", 1.05),
        ("sobolev(s = 2)", 1.05),
        ("matern(nu = 1, length = 0.5)", 1.1),
        ("matern(nu = 1.3, length = 0.5)", 1.1),
        ("matern(nu = 2, length = 0.2)", 1.1),
        ("exponential + 2 * gaussian(length = 0.5)", 3.0),
        ("matern(nu = 3/2) + imq(length = 2) + matern(nu = 5/2, length = 3)", 3.0),
    ] {
        let problem = spec(&format!("kernel {kernel}")).0;
        let fact = bound_scale_free(&problem, &120.into(), &Budget::default()).unwrap();
        let ratio = value(&fact) / sampled_error(&problem, &design_of(&fact));
        assert!((1.0..slack).contains(&ratio), "{kernel}: {ratio}");
    }
}

#[test]
fn a_power_law_agrees_with_the_kernel_in_more_bits() {
    let (problem, budget) = (spec("kernel matern(nu = 5/2, length = 0.3)").0, Budget::default());
    let by_law = bound_lattice(&problem, &Integer::from(10u64.pow(12)), None, &budget).unwrap();
    let Step::LatticeCover(witness) = by_law.step() else { panic!("no lattice") };
    assert!(matches!(witness.gauge, Gauge::PowerLaw { .. }));
    let (gauge, unit) = (Gauge::Kernel { bits: 256 }, value(&by_law).log2() as i32);
    let in_more_bits = LatticeCover { gauge, unit, ..witness.clone() };
    let by_kernel = Fact::derive(&problem, in_more_bits, Vec::new(), &budget).unwrap();
    assert!((value(&by_kernel) / value(&by_law) - 1.0).abs() < 0.02);
}

#[test]
fn an_edited_lattice_is_refused() {
    let (problem, budget) = (spec("domain [0, 1]^2; kernel matern(nu = 3/2)").0, Budget::default());
    let fact = bound_lattice(&problem, &10_000.into(), None, &budget).unwrap();
    let Step::LatticeCover(witness) = fact.step() else { panic!("no lattice") };
    let edits: [fn(&mut LatticeCover); 7] = [
        |w| w.lattice.axes[0].count -= 2,
        |w| w.lattice.axes[0].count += 2,
        |w| w.lattice.axes[1].rim.clear(),
        |w| w.model[0] += 1,
        |w| w.model[0] = 3,
        |w| w.blocks = vec![30, 30],
        |w| w.gauge = Gauge::PowerLaw { order: 2.into() },
    ];
    for edit in edits {
        let mut edited = witness.clone();
        edit(&mut edited);
        assert!(Fact::derive(&problem, edited, Vec::new(), &budget).is_err());
    }
    let pinned = spec("domain [0, 1]^2; kernel brownian").0;
    assert!(Fact::derive(&pinned, witness.clone(), Vec::new(), &budget).is_err());
}

#[test]
fn brackets_stay_within_three_at_any_count() {
    for (axes, nu, count) in
        [(1, "5/2", "10^40"), (2, "1/2", "10^12"), (3, "5/2", "1500"), (3, "3/2", "10^15")]
    {
        let text =
            format!("domain [0, 1]^{axes}; kernel matern(nu = {nu}, length = 0.3); e2({count})");
        let answers = answers(&text);
        let ends: Vec<f64> = answers[0].facts().into_iter().map(value).collect();
        assert!((1.0..3.0).contains(&(ends[1] / ends[0])), "{:?}", printed(&text));
        assert_eq!(bracket(&answers[0]).design().is_some(), count == "1500");
    }
}

#[test]
fn local_stencils_bound_scattered_points() {
    let mut random = ChaCha8Rng::seed_from_u64(3);
    for kernel in ["exponential(length = 0.5)", "matern(nu = 5/2, length = [0.2, 0.4])"] {
        let problem = spec(&format!("domain [0, 1]^2; kernel {kernel}")).0;
        let points = DMatrix::from_fn(600, 2, |_, _| random.random_range(0.0..1.0));
        let design = Design::from_matrix(problem.domain(), &points).unwrap();
        let fact = bound_points(&problem, &design, None, &Budget::default()).unwrap();
        assert!(matches!(fact.step(), Step::LocalCover(_)));
        let ratio = value(&fact) / sampled_error(&problem, &design);
        assert!((1.0..1.25).contains(&ratio), "{kernel}: {ratio}");
    }
}

#[test]
fn piecewise_polynomials_bound_their_own_points() {
    for (text, count, slack) in [
        ("domain [1, 3]; kernel brownian", 130, 1.05),
        ("domain [0, 1]^2; kernel matern(nu = 7/2, length = 0.5)", 200, 200.0),
        ("domain [0, pi] x [0, 1]; kernel gaussian(length = [1.2, 0.4])", 50, 200.0),
    ] {
        let problem = spec(text).0;
        let fact = bound_pieces(&problem, &count.into(), &Budget::default()).unwrap();
        let design = design_of(&fact);
        let ratio = value(&fact) / sampled_error(&problem, &design);
        assert!(design.len() <= count && (1.0..slack).contains(&ratio), "{text}: {ratio}");
    }
}

#[test]
fn piecewise_polynomials_have_the_right_order_in_l2() {
    let bound = |problem: &Problem, count: u64| {
        bound_pieces(problem, &count.into(), &Budget::default()).unwrap()
    };
    for (text, side, order, slack) in [
        ("kernel brownian", 600usize, 1.0, 3.0),
        ("kernel matern(nu = 3/2, length = 0.3)", 600, 2.0, 6.0),
        ("domain [0, 1]^2; kernel matern(nu = 3/2, length = 0.5)", 26, 1.25, 20.0),
    ] {
        let problem = spec(&format!("{text}; norm L2")).0;
        let (fact, axes) = (bound(&problem, 82), problem.dimension());
        let middle =
            |i: usize, axis| ((i / side.pow(axis as u32) % side) as f64 + 0.5) / side as f64;
        let probes = faer::Mat::from_fn(side.pow(axes as u32), axes, middle);
        let left = conditioned(&problem, &design_of(&fact), &probes) / probes.nrows() as f64;
        // The power method gives the largest eigenvalue from below.
        let start = nalgebra::DVector::repeat(left.nrows(), 1.0);
        let vector = (0..60).fold(start, |vector, _| (&left * vector).normalize());
        let ratio = value(&fact) / (&left * vector).norm().sqrt();
        assert!((1.0..slack).contains(&ratio), "{text}: {ratio}");
        let fall = value(&bound(&problem, 10u64.pow(8))) / value(&bound(&problem, 10u64.pow(14)));
        assert!((fall.log10() / 6.0 - order).abs() < 0.01, "{text}: {fall}");
    }
}
