//! Kernels' values against figures from mpmath, their special properties, and refused formulas.

use faer::Mat;
use rbf_bounds::expr::{Taylor, parse_decimal};
use rbf_bounds::language::{Spec, parse_expression};
use rbf_bounds::number::Ball;
use rbf_bounds::problem::Problem;

use crate::answers::ends;

pub fn problem(kernel: &str, domain: &str) -> Result<Problem, String> {
    let is_space = ["sobolev", "anchored", "korobov"].iter().any(|name| kernel.starts_with(name));
    let keyword = if is_space && !kernel.contains('*') { "space" } else { "kernel" };
    let spec = Spec::parse(&format!("domain {domain}\nradius 1\n{keyword} {kernel}\n"));
    spec.map(|spec| spec.problem.clone()).map_err(|error| error.to_string())
}

/// Each figure is the kernel between the two ends of the first side.
#[test]
fn values_agree_with_mpmath() {
    for (kernel, domain, figure) in [
        ("matern(nu = 0.001)", "[0, 0.1]", "0.0109908603865695296400802084187"),
        ("matern(nu = 0.3)", "[0, 0.5]", "0.498347326364246969493575853257"),
        ("matern(nu = 1)", "[0, 0.1]", "0.974197443318119787511327383296"),
        ("matern(nu = 1 + 1e-30)", "[0, 0.1]", "0.974197443318119787511327383296"),
        ("matern(nu = 2)", "[0, 7]", "0.0000310631151898362244635118352529"),
        ("matern(nu = 101.5)", "[0, 2]", "0.135343700144044129759008491072"),
        ("matern(nu = 200)", "[0, 0.1]", "0.994987542638808115153028956156"),
        ("matern(nu = 1000)", "[0, 3]", "0.0111713857086034012080941327387"),
        ("matern(nu = 1000, length = 1e-9)", "[0, 3]", "0"),
        ("sobolev(s = 10)", "[0, 0.7]^3", "0.0166270543411557439377750175812"),
        ("sobolev(s = 10)", "[0, 30]^3", "-0.00000048300021063036776907087792008"),
        ("sobolev(s = 12)", "[0, 9000]", "0"),
        ("sobolev(s = 2)", "[0, 0.5]^2", "0.106885546464302680879537146107"),
        ("sobolev(s = 2)", "[0, 1]", "0.245779160428953595246547552928"),
        ("sobolev(s = 3)", "[0, 2]^4", "0.00280480331848612540697219623586"),
        ("sobolev(s = 0.75)", "[0, 0.5]", "0.273392782723898963280629961817"),
        ("sobolev(s = 1.5)", "[0, 1]", "0.225646060551265896154331863715"),
        ("sobolev(s = 2.3)", "[0, 2]^3", "0.0101713347490277433663256328923"),
        ("sobolev(s = 1.25)", "[0, 500]", "-2.67621062079006200417570551273e-10"),
        ("korobov(alpha = 0.75)", "[0, 0.1]", "2.33309673167128967374192561293"),
        ("korobov(alpha = 1)", "[0, 0.3]", "0.144634285238922253034344113344"),
        ("korobov(alpha = 1.5)", "[0, 0.5]", "-0.803085354739391428099607242267"),
        ("korobov(alpha = 2.2)", "[0, 1.7]", "0.3182874194479209445156523912"),
        ("korobov(alpha = 40)", "[0, 0.2]", "1.61803398874989484820458549596"),
        ("anchored(s = 3)", "[0.7, 2]", "0.0957255833333333333333333333333"),
        ("wendland(order = 1)", "[0, 0.3]", "0.6517"),
        ("wendland(order = 2)", "[0, 0.3]^3", "0.45294865"),
        ("wendland(order = 3)", "[0, 0.3]^6", "0.2619675459226"),
        ("2 * imq + imq * imq", "[0, 0.75]", "2.24"),
        ("formula(g)\nfunction g(x, y) = 1 + x*y", "[2, 3]", "7"),
        ("formula(g, length = 2)\nfunction g(r) = 5/(1 + r^2)", "[0, 1]", "4"),
    ] {
        let problem = problem(kernel, domain).unwrap();
        let figure = parse_decimal(figure.trim_start_matches('-')).unwrap()
            * if figure.starts_with('-') { -1 } else { 1 };
        let ends = Mat::from_fn(2, problem.dimension(), |i, axis| f64::from(i == 1 && axis == 0));
        let end = |i: usize| ends.row(i).iter().map(|&x| Ball::new(x, 224)).collect::<Vec<_>>();
        let (quick, exact) = (problem.unit_kernel(53).unwrap(), problem.unit_kernel(200).unwrap());
        let truth = Ball::new(&figure, 128) / exact.amplitude();
        let off = (exact.value(&end(0), &end(1)) - &truth).abs().upper_f64();
        assert!(off < 1e-27, "{kernel} on {domain}: {off:e}");
        let off = (quick.matrix(ends.as_ref(), ends.as_ref())[(0, 1)] - truth).abs().upper_f64();
        assert!(off <= quick.fill_error(), "{kernel} on {domain}: {off:e}");
    }
}

#[test]
fn total_positivity_is_claimed_only_where_a_theorem_gives_it() {
    for (kernel, is_claimed) in [
        ("gaussian * gaussian(length = 0.1)", true),
        ("matern(nu = 5/2)", true),
        ("matern(nu = 201.5)", true),
        ("anchored(s = 3)", true),
        ("sobolev(s = 1)", true),
        ("gaussian(length = 0.1) + gaussian", false),
        ("gaussian * exponential", false),
        ("imq", false),
        ("matern(nu = 2)", false),
        ("sobolev(s = 2)", false),
        ("korobov(alpha = 1)", false),
        ("wendland(order = 1)", false),
    ] {
        let unit = problem(kernel, "[0, 1]").unwrap().unit_kernel(53).unwrap();
        assert_eq!(unit.is_totally_positive(&[true]), is_claimed, "{kernel}");
    }
}

#[test]
fn formulas_that_are_no_kernels_are_refused_with_the_reason() {
    for (function, domain, reason) in [
        ("g(r) = exp(-r^3)", "[0, 1]", "not positive definite: the points 0, 0.5, 1"),
        ("g(r) = exp(-(100*r)^2.1)", "[0, 1]", "not positive definite"),
        ("g(r) = cos(r)", "[0, 1]^2", "not positive definite"),
        ("g(r) = max(1 - 2*r, 0)", "[0, 1]^3", "not positive definite"),
        ("g(r) = -1", "[0, 1]", "not positive definite"),
        ("g(x, y) = max(x, y)", "[0, 1]", "not positive definite"),
        ("g(r) = 1/r", "[0, 1]", "undefined, or too large to represent, at g(0)"),
        ("g(r) = sqrt(1 - r)", "[0, 2]", "undefined"),
        ("g(x, y) = exp(x - y)", "[0, 1]", "not symmetric: g(0, 1) differs from g(1, 0)"),
        ("g(r) = exp(-r)*r/r", "[0, 1]", "its part `1/r` may be undefined"),
        ("g(r) = exp(-r) + 0*log(abs(r - 0.123))", "[0, 1]^2", "may be undefined"),
        ("g(x, y) = 1 + sqrt(x)^2*y", "[-1, 1]", "its part `sqrt(x)` may be undefined"),
        ("g(r) = 0", "[0, 1]", "is 0"),
    ] {
        let error = problem(&format!("formula(g)\nfunction {function}"), domain).unwrap_err();
        assert!(error.contains(reason), "{function}: {error}");
    }
    let kept = problem("formula(g)\nfunction g(r) = exp(-sqrt(r)^2)", "[0, 1]").unwrap();
    assert!(kept.to_spec().contains("g(r) = exp(-r)\n"), "{}", kept.to_spec());
    assert!(problem("sobolev(s = 20)", "[0, 2000]").unwrap_err().contains("limit"));
}

#[test]
fn every_family_gets_a_tight_bracket() {
    for text in [
        "kernel matern(nu = 1, length = 0.3); e2(8)",
        "domain [0, 1]^2; kernel imq(length = 0.5) + gaussian; e2(8)",
        "domain [0, 1]^2; kernel wendland(order = 1) * exponential; e2(8)",
        "domain [0, 1]^3; space sobolev(s = 10); radius 15; k(0.1)",
        "space anchored(s = 2); e2(8)",
        "space korobov(alpha = 2); e2(8)",
        "function g(r) = 1/(1 + r^2); kernel formula(g); e2(8)",
    ] {
        let [lower, upper] = ends(text)[0];
        assert!(lower > 0.0 && upper < 2.5 * lower, "{text}: {lower} to {upper}");
    }
}

#[test]
fn a_formula_has_the_errors_of_the_kernel_that_it_spells() {
    let [lower, upper] = ends("function g(x, y) = min(x, y); kernel formula(g); e2(6)")[0];
    assert!(lower <= 0.2 && (0.2..0.21).contains(&upper), "{lower} to {upper}");
    let [lower, upper] = ends("function g(x, y) = 1 + x*y; kernel formula(g); e2(2)")[0];
    assert!(lower == 0.0 && upper < 1e-6, "{lower} to {upper}");
}

/// Taylor's theorem, with the last coefficient taken on the whole step, encloses the value.
#[test]
fn taylor_forms_enclose_values_tightly() {
    let step = Ball::new(1, 128) / 64.0;
    let (start, end) = (Ball::new(0.625, 128), 0.625 + &step);
    for text in [
        "exp(-x^2)*sin(3*x) + cos(x)/(1 + x)",
        "log(x)*atan(2*x) + tan(x) + tanh(x) + coth(x)",
        "sinh(x)*cosh(x) + x^x + sqrt(x) + x^pi",
        "abs(x - 1)*floor(x + 2) + min(x^2, x)*max(x, 0.1)",
    ] {
        let expr = parse_expression("test", text, &["x"]).unwrap();
        let form = |x: Ball| expr.taylor(&[("x", Taylor::along(0, x, step.clone(), [9, 0]))], 128);
        let (at_start, last) = (form(start.clone()), form(start.hull(&end)).coefficient(9, 0));
        let sum = (0..9).fold(last, |sum, k| sum + at_start.coefficient(k, 0));
        let off = (sum - expr.evaluate(&[("x", end.clone())], 128)).abs();
        assert!(off.contains(&0) && off.upper_f64() < 1e-12, "{text}: {off:?}");
    }
}

#[test]
fn taylor_forms_know_kinks_and_mixed_derivatives() {
    let along = |direction, x: Ball| Taylor::along(direction, x, Ball::new(1, 64), [2, 2]);
    let form = |text, x: Ball| {
        let values = [("x", along(0, x)), ("y", along(1, Ball::new(0, 64)))];
        parse_expression("test", text, &["x", "y"]).unwrap().taylor(&values, 64)
    };
    let mixed = form("exp(x*y)", Ball::new(0, 64));
    assert!(mixed.coefficient(2, 2) == Ball::new(0.5, 64) && mixed.coefficient(1, 1).contains(&1));
    let around_zero = Ball::new(-1, 64).hull(&Ball::new(1, 64));
    for text in ["abs(x)", "max(x, -x)"] {
        let kinked = form(text, around_zero.clone());
        assert!(kinked.coefficient(1, 0) == around_zero && !kinked.coefficient(2, 0).is_known());
    }
    for text in ["floor(x)", "log(x)", "sqrt(x)"] {
        assert!(!form(text, around_zero.clone()).coefficient(1, 0).is_known(), "{text}");
    }
}
