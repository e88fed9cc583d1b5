//! Bounds with symbols, against numerical brackets and the errors of their own grids.

use std::f64::consts::PI;

use nalgebra::DMatrix;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rbf_bounds::answer::{Answer, End, Engine};
use rbf_bounds::approx::Budget;
use rbf_bounds::expr::Expr;
use rbf_bounds::language::{Spec, parse_expression};
use rbf_bounds::network::Solver;
use rbf_bounds::problem::{Problem, Quantity};
use rbf_bounds::rules::{Fact, Rate, SharpRate, Side};

use crate::answers::{answers, bracket, ends, interval, printed, spec};
use crate::closed_forms::top_eigenvalue;
use crate::common::{derive, design_of};

/// Both formulas where the symbol `name` has this value, if that is in their range.
fn at(answer: &Answer, name: &str, value: f64) -> Option<[f64; 2]> {
    let evaluate = |formula: &Expr| formula.approximate(&[(name, value)]);
    let is_valid = bracket(answer).valid_for().iter().all(|range| {
        range.relation.holds(evaluate(&range.subject).total_cmp(&evaluate(&range.limit)))
    });
    let ends = interval(answer);
    is_valid.then(|| [ends.lower, ends.upper].map(|end| evaluate(&end.to_expr().unwrap())))
}

fn rate(problem: &Problem, quantity: Quantity, side: Side) -> Option<Fact> {
    Fact::derive(problem, Rate { quantity, side }, Vec::new(), &Budget::default()).ok()
}

/// Both formulas for e2 as functions of the count, which give NaN outside their range.
fn formulas(head: &str) -> impl Fn(f64) -> [f64; 2] + use<> {
    let answer = answers(&format!("{head}; symbol k; e2(k)")).remove(0);
    move |count| at(&answer, "k", count).unwrap_or([f64::NAN; 2])
}

#[test]
fn closed_forms_are_exact_formulas() {
    let text = "kernel brownian; symbol a, k, eps; radius a; e2(k); e1(2*k); e2(6); n(eps)";
    assert_eq!(printed(text), ["a/sqrt(4*k + 1)", "a/(4*k + 1)", "a/5", "ceil(a/(2*eps) - 0.5)"]);
    assert_eq!(bracket(&answers(text)[0]).valid_for()[0].to_string(), "k >= 0");
}

#[test]
fn formulas_for_the_exponential_kernel_contain_its_values() {
    for (norm, query, values) in [
        ("sup", "e2", [1.0, 2.0, 50.0]),
        ("sup", "e1", [1.0, 2.0, 50.0]),
        ("sup", "k", [0.9, 0.3, 0.01]),
        ("sup", "n", [1.5, 0.3, 0.01]),
        ("L2", "width", [0.0, 1.0, 50.0]),
        ("rms", "k", [0.5, 0.3, 0.01]),
    ] {
        let head = format!("domain [0, 2]; kernel exponential(length = 0.3); norm {norm}");
        let formula = &answers(&format!("{head}; symbol x; {query}(x)"))[0];
        for x in values {
            let [lower, upper] = at(formula, "x", x).unwrap();
            let [exact, _] = ends(&format!("{head}; {query}({x})"))[0];
            assert!(lower <= exact + 1e-12 && exact <= upper + 1e-12, "{norm} {query}({x})");
        }
    }
}

#[test]
fn matern_formulas_are_within_a_factor_of_ten() {
    for dimension in 1..=3 {
        for nu in ["0.3", "0.6", "1", "3/2", "2", "5/2"] {
            let head = format!("domain [0, 1]^{dimension}; kernel matern(nu = {nu}, length = 0.3)");
            let formula = &answers(&format!("{head}; symbol k; e2(k)"))[0];
            for count in [1e6, 1e12] {
                let [lower, upper] = at(formula, "k", count).unwrap();
                assert!(lower < upper && upper < 10.0 * lower, "{head}: {}", upper / lower);
            }
        }
    }
}

#[test]
fn formulas_parse_back_and_counts_invert_them() {
    for head in [
        "domain [0, 2] x [0, 1]; kernel 3 * matern(nu = 1.2, length = [0.5, 0.4])",
        "domain [0, 1]^3; space sobolev(s = 2); norm L2",
        "space sobolev(s = 0.7); norm rms",
        "domain [0, 1]^2; kernel gaussian(length = 0.7)",
        "kernel gaussian; norm L2",
        "domain [0, 2] x [0, 1]; kernel thinplate",
        "domain [0, 1]^2; kernel matern(nu = 3/2, length = 0.3); trend quadratic; norm L2",
        "domain [1, 3]; kernel polyharmonic(3); norm rms",
        "kernel korobov(1.7)",
    ] {
        let all = answers(&format!("{head}; radius 2; symbol k, eps; e2(k); k(eps)"));
        for end in all.iter().map(interval).flat_map(|ends| [ends.lower, ends.upper]) {
            let End::Formula(formula) = end else { panic!("{head}: {end:?}") };
            let again = parse_expression("bound", &formula.to_string(), &["k", "eps"]).unwrap();
            let values = [("k", 100.0), ("eps", 1e-4)];
            assert!(
                (again.approximate(&values) / formula.approximate(&values) - 1.0).abs() < 1e-12
            );
        }
        for eps in [1e-3, 1e-4] {
            let [few, many] = at(&all[1], "eps", eps).unwrap();
            assert!(at(&all[0], "k", many).unwrap()[1] <= eps * (1.0 + 1e-9), "{head}");
            assert!(
                at(&all[0], "k", few - 1.0).is_none_or(|[lower, _]| lower > eps * (1.0 - 1e-9))
            );
        }
    }
}

/// The formula from above must exceed what its own grid achieves, which exceeds the one from below.
#[test]
fn formulas_enclose_the_error_of_their_grid() {
    let matern = |nu: f64, r: f64| {
        let t = (2.0 * nu).sqrt() * r;
        (-t).exp()
            * [1.0, 1.0 + t, 1.0 + t + t * t / 3.0, 1.0 + t + 0.4 * t * t + t.powi(3) / 15.0]
                [nu as usize]
    };
    for (nu, dimension, length, count) in [
        (0.5, 1, 0.5, 20),
        (1.5, 1, 0.3, 20),
        (2.5, 1, 0.3, 24),
        (3.5, 1, 0.2, 30),
        (0.5, 2, 1.0, 100),
        (1.5, 2, 0.5, 150),
        (2.5, 2, 0.5, 150),
        (f64::INFINITY, 1, 0.3, 8),
        (f64::INFINITY, 2, 0.6, 30),
    ] {
        let name = if nu.is_finite() { format!("matern(nu = {nu},") } else { "gaussian(".into() };
        let profile = |r: f64| if nu.is_finite() { matern(nu, r) } else { (-r * r / 2.0).exp() };
        let block = |x: &DMatrix<f64>, y: &DMatrix<f64>| {
            DMatrix::from_fn(x.nrows(), y.nrows(), |i, j| {
                profile((x.row(i) - y.row(j)).norm() / length)
            })
        };
        let spread =
            |i: usize, axis: usize| (i as f64 * [0.754_877_666, 0.569_840_291][axis]).fract();
        let probes = DMatrix::from_fn(300, dimension, spread);
        for norm in ["sup", "rms"] {
            let text =
                format!("domain [0, 1]^{dimension}; kernel {name} length = {length}); norm {norm}");
            let problem = spec(&format!("{text}; e2(0)")).0;
            let lower = rate(&problem, Quantity::width(count), Side::Lower).unwrap();
            let upper = rate(&problem, Quantity::e2(count), Side::Upper).unwrap();
            let both = rbf_bounds::answer::Bracket::new(lower, upper);
            let grid = both.design().unwrap().to_matrix();
            let cross = block(&grid, &probes);
            let solved = block(&grid, &grid).cholesky().unwrap().solve(&cross);
            let rest = block(&probes, &probes) - cross.transpose() * solved;
            let square =
                if norm == "sup" { rest.diagonal().max() } else { top_eigenvalue(&rest) / 300.0 };
            let [lower, upper] = both.interval().to_f64();
            assert!(grid.nrows() as u64 <= count);
            assert!(
                lower < square.sqrt() && square.sqrt() < upper,
                "{text}: {lower} {square} {upper}"
            );
        }
    }
}

#[test]
fn formulas_from_below_are_sharp_where_the_width_is_known() {
    let head = "domain [0, 3]; space sobolev(s = 1); norm L2";
    let problem = spec(&format!("{head}; e2(0)")).0;
    for (count, slack) in [(5, 1.2), (100, 1.02), (100_000, 1.001)] {
        let [exact, _] = ends(&format!("{head}; width({count})"))[0];
        let lower = rate(&problem, Quantity::width(count), Side::Lower).unwrap().value().to_f64();
        assert!(lower <= exact && exact < slack * lower, "{count}: {lower} {exact}");
    }
}

#[test]
fn a_count_past_every_search_is_finite() {
    let all = printed("domain [0, 1]^2; kernel matern(nu = 0.001); k(0.1)");
    assert!(all.iter().all(|ends| ends.len() > 1000 && !ends.contains("inf")));
}

#[test]
fn a_symbolic_radius_scales_a_numerical_bracket() {
    let head = "kernel matern(nu = 3/2, length = 0.3)";
    let formula = &answers(&format!("{head}; symbol a; radius a; e2(4)"))[0];
    let ([lower, upper], [low, high]) =
        (at(formula, "a", 1.0).unwrap(), ends(&format!("{head}; e2(4)"))[0]);
    assert!(lower <= low && low < 1.001 * lower && high <= upper && upper < 1.001 * high);
    assert!(interval(formula).text(4).iter().all(|end| end.len() < 16));
}

#[test]
fn noise_leaves_only_the_formula_from_below() {
    let text = "domain [0, 1]\nkernel matern(nu = 1)\nradius 1\nnoise 0.1\ne2(0)";
    let problem = Spec::parse(text).unwrap().problem;
    assert!(rate(&problem, Quantity::e2(100), Side::Upper).is_none());
    assert!(rate(&problem, Quantity::width(100), Side::Lower).is_some());
}

/// For ν = 0.1, moving a node by 10⁻¹⁴ moves K_x by 0.04, far more than rounding U up leaves room for.
#[test]
fn the_grid_of_a_rough_kernel_gets_the_digits_that_its_bound_needs() {
    let places = |nu: &str| {
        let problem = spec(&format!("kernel matern(nu = {nu}); norm rms; e2(0)")).0;
        let points = rate(&problem, Quantity::e2(8), Side::Upper).unwrap().points().unwrap();
        points.map(|point| point[0].denom().to_string().len()).max().unwrap()
    };
    assert!(places("5/2") <= 17);
    assert!(places("0.1") >= 35);
}

/// A lattice of k points misses the wave that changes sign from one layer to the next, so no constant for one is below that.
#[test]
fn constants_in_l2_are_within_a_factor_of_ten_and_above_a_hidden_wave() {
    for dimension in 2..=3 {
        let materns = [0.5, 1.0, 1.5, 2.5, 4.5].map(|nu| (format!("matern({nu}, 0.3)"), nu));
        let nu = |s: f64| s - f64::from(dimension) / 2.0;
        let others = [("sobolev(2)", 2.0), ("polyharmonic(2)", 2.0), ("polyharmonic(4)", 4.0)];
        for (kernel, nu) in materns.into_iter().chain(others.map(|(name, s)| (name.into(), nu(s))))
        {
            let head = format!("domain [0, 1]^{dimension}; kernel {kernel}; norm L2");
            let [lower, upper] = formulas(&head)(1e24);
            // The ball of frequencies with the lattice's density has this radius over π.
            let radius = [(4.0 / PI).sqrt(), (6.0 / PI).cbrt()][dimension as usize - 2];
            let hidden = lower * radius.powf(nu + f64::from(dimension) / 2.0);
            assert!(hidden < upper && upper < 10.0 * lower, "{head}: {}", upper / lower);
        }
    }
}

#[test]
fn a_lattice_in_a_frame_has_the_error_that_is_proved() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for degree in [1, 2, 1, 2] {
        let (count, side) = (random.random_range(50..80u64), f64::from(random.random_range(2..9)));
        let length = side * f64::from(random.random_range(1..4)) / 16.0;
        let text = format!("domain [1, 1 + {side}]; kernel matern({degree}.5, {length}); norm rms");
        let problem = spec(&format!("{text}; e2(0)")).0;
        let step = Rate { quantity: Quantity::e2(count), side: Side::Upper };
        let [plain, fact] =
            [derive(&problem, step.clone()), derive(&problem, SharpRate(step))].map(Option::unwrap);
        let (grid, upper) = (design_of(&fact).to_matrix(), fact.value().to_f64());
        let block = |x: &DMatrix<f64>, y: &DMatrix<f64>| {
            DMatrix::from_fn(x.nrows(), y.nrows(), |i, j| {
                let t = f64::from(2 * degree + 1).sqrt() * (x[i] - y[j]).abs() / length;
                (-t).exp() * (1.0 + t + f64::from(degree - 1) * t * t / 3.0)
            })
        };
        let probes = DMatrix::from_fn(307, 1, |i, _| 1.0 + side * (i as f64 + 0.5) / 307.0);
        let cross = block(&grid, &probes);
        let ridge = DMatrix::identity(grid.nrows(), grid.nrows()) * 1e-13;
        let solved = (block(&grid, &grid) + ridge).cholesky().unwrap().solve(&cross);
        let rest = block(&probes, &probes) - cross.transpose() * solved;
        let error = (top_eigenvalue(&rest) / 307.0).sqrt();
        assert!(grid.nrows() as u64 <= count && upper < plain.value().to_f64(), "{text}");
        assert!(error < upper && upper < 2.5 * error, "{text}: {error} {upper}");
    }
}

#[test]
fn a_frame_surrounds_its_lattice_within_the_count() {
    let problem = spec("domain [0, 2] x [1, 2]; kernel exponential(0.5); norm L2; e2(0)").0;
    let step = SharpRate(Rate { quantity: Quantity::e2(9000), side: Side::Upper });
    let points = design_of(&derive(&problem, step).unwrap()).to_matrix();
    let depth = |i: usize| {
        let (x, y) = (points[(i, 0)], points[(i, 1)] - 1.0);
        [x, 2.0 - x, y, 1.0 - y]
    };
    let near =
        |side: usize, reach: f64| (0..points.nrows()).filter(|&i| depth(i)[side] < reach).count();
    let inner = (0..points.nrows()).filter(|&i| depth(i).iter().all(|&gap| gap > 0.1)).count();
    let density = inner as f64 / (1.8 * 0.8);
    assert!((6000..=9000).contains(&points.nrows()));
    assert_eq!([near(0, 0.1), near(2, 0.1)], [near(1, 0.1), near(3, 0.1)]);
    assert!(near(0, 0.1) as f64 > 2.0 * density * 0.1 && near(2, 0.1) as f64 > 2.0 * density * 0.2);
}

#[test]
fn formulas_under_a_trend_overlap_the_numerical_brackets() {
    let mut random = ChaCha8Rng::seed_from_u64(2);
    for (dimension, kernel, ratio) in [
        (1, "polyharmonic(2)", 5.0),
        (1, "3 * quintic", 12.0),
        (1, "thinplate", 4.0),
        (2, "thinplate", 5.0),
        (2, "linear", 4.0),
        (1, "matern(3/2, 0.5); trend quadratic", 8.0),
    ] {
        let (count, side) = (random.random_range(25..40u32), random.random_range(1..4));
        let head = format!("domain [1, 1 + {side}]^{dimension}; kernel {kernel}");
        let [lower, upper] = formulas(&head)(f64::from(count));
        let mut engine = Engine::new(&spec(&format!("{head}; e2(0)")).0);
        let [least, most] = engine.bracket(Quantity::e2(count.into())).unwrap().interval().to_f64();
        assert!(lower < most && least < upper && upper < ratio * lower, "{head}: {lower} {upper}");
    }
}

#[test]
fn formulas_for_korobov_stay_just_below_its_eigenvalues() {
    let mut random = ChaCha8Rng::seed_from_u64(3);
    for (dimension, slack) in [(1, 1.0), (2, 4.5), (3, 12.0)] {
        let alpha = f64::from(random.random_range(11..30)) / 10.0;
        let mut products = vec![1.0];
        for _ in 0..dimension {
            let longer = |&own: &f64| {
                let most = (300.0 / own) as i32;
                (-most..=most).map(move |h| own * f64::from(h.abs().max(1)))
            };
            products = products.iter().flat_map(longer).collect();
        }
        products.sort_by(f64::total_cmp);
        let head = format!("domain [0, 1]^{dimension}; kernel korobov({alpha})");
        let [in_l2, in_sup] = ["L2", "sup"].map(|norm| formulas(&format!("{head}; norm {norm}")));
        let mut nearest = f64::INFINITY;
        for count in (2..40).chain((0..20).map(|_| random.random_range(40..products.len() / 8))) {
            let (width, [lower, upper]) = (products[count].powf(-alpha), in_l2(count as f64));
            let tail: f64 = products[count..].iter().map(|own| own.powf(-2.0 * alpha)).sum();
            let [least, most] = in_sup(count as f64);
            assert!(lower <= width && width <= upper, "{head}: {count}");
            assert!(least <= tail.sqrt() * 1.05 && tail.sqrt() <= most, "{head}: {count}");
            nearest = nearest.min((width / lower).powf(alpha.recip()));
        }
        assert!(nearest < slack + 0.05, "{head}: {nearest}");
    }
}

#[test]
fn formulas_from_above_hold_for_even_and_sparse_grids() {
    let power = |head: &str, points: DMatrix<f64>| {
        let spread =
            |i: usize, axis: usize| (i as f64 * [0.754_877_666, 0.569_840_291][axis]).fract();
        let probes = DMatrix::from_fn(1000, points.ncols(), spread);
        Solver::new(&spec(&format!("{head}; e2(0)")).0, points)
            .unwrap()
            .power(probes)
            .unwrap()
            .into_iter()
            .fold(0.0, f64::max)
    };
    let even =
        |count: usize, gaps: usize| DMatrix::from_fn(count, 1, |i, _| i as f64 / gaps as f64);
    // A point 10⁻³ from each end stands for the slope there.
    let merged = even(20, 17).map(|x| {
        if x > 1.1 {
            1e-3
        } else if x > 1.0 {
            0.999
        } else {
            x
        }
    });
    for (head, points, ratio) in [
        ("kernel korobov(0.8)", even(20, 20), 1.6),
        ("kernel korobov(1)", even(21, 21), 1.1),
        ("kernel korobov(2.5)", even(20, 20), 1.6),
        ("kernel anchored(2)", even(20, 19), 2.0),
        ("kernel anchored(3)", merged, 3.0),
    ] {
        let (upper, error) = (formulas(head)(points.nrows() as f64)[1], power(head, points));
        assert!(error <= upper && upper < ratio * error, "{head}: {error} {upper}");
    }
    let head = "domain [0, 1]^2; kernel korobov(1)";
    let level = |i: u32| if i == 0 { 0 } else { 5 - i.trailing_zeros() };
    let pairs = (0..32).flat_map(|i| (0..32).map(move |j| [i, j]));
    let sparse: Vec<_> = pairs.filter(|pair| level(pair[0]) + level(pair[1]) <= 5).collect();
    let points = DMatrix::from_fn(sparse.len(), 2, |i, axis| f64::from(sparse[i][axis]) / 32.0);
    let (upper, error) = (formulas(head)(sparse.len() as f64)[1], power(head, points));
    assert!(error <= upper && upper < 10.0 * error, "{error} {upper}");
}

#[test]
fn a_spline_on_an_interval_has_the_constant_of_its_width_in_l2() {
    let head = "domain [0, 2]; kernel polyharmonic(2); norm L2";
    let [lower, upper] = formulas(head)(1e6).map(|end| end * (PI * 1e6 / 2.0).powi(2));
    assert!(0.999 < lower && lower < 1.0 && 1.0 < upper && upper < 1.001);
    let answer = &answers(&format!("{head}; e2(20)"))[0];
    let [lower, upper] = interval(answer).to_f64();
    assert!(upper < 1.1 * lower && bracket(answer).design().unwrap().len() == 20);
}
