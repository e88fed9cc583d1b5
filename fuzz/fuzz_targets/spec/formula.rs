//! A formula is simplified as it is read. Its value must stay that of its text, step by step.

use rbf_bounds::expr::{Expr, Real, parse_decimal};
use rbf_bounds::language::parse_expression;
use rbf_bounds::number::Ball;
use rbf_bounds_fuzz::Draw;
use rug::Rational;

const BITS: u32 = 192;
const NUMBERS: [&str; 12] =
    ["1", "2", "0", "-1", "0.5", "3", "-2", "0.25", "-0.5", "8", "1.5", "1e-30"];

type Function = (&'static str, fn(&Ball) -> Ball);

const FUNCTIONS: [Function; 18] = [
    ("sqrt", Ball::sqrt),
    ("exp", Ball::exp),
    ("log", Ball::ln),
    ("abs", Ball::abs),
    ("-", |x| -x),
    ("sin", Ball::sin),
    ("cos", Ball::cos),
    ("tan", Ball::tan),
    ("atan", Ball::atan),
    ("sinh", Ball::sinh),
    ("cosh", Ball::cosh),
    ("tanh", Ball::tanh),
    ("coth", |x| x.cosh() / x.sinh()),
    ("floor", Ball::floor),
    ("ceil", Ball::ceil),
    ("gamma", Ball::gamma),
    ("log2", |x| x.ln() / Ball::new(2, BITS).ln()),
    ("log10", |x| x.ln() / Ball::new(10, BITS).ln()),
];

/// A formula's text, and its value with no simplification.
type Term = (String, Ball);

/// One more operation on earlier terms. Terms are shared, which gives the simplifier work.
fn combine(draw: &mut Draw, terms: &[Term]) -> Term {
    let mut operand = || &terms[terms.len() - 1 - draw.below(terms.len())];
    let ((a, x), (b, y)) = (operand(), operand());
    match draw.below(12) {
        0 => (format!("({a} + {b})"), x + y),
        1 => (format!("({a} - {b})"), x - y),
        2 | 3 => (format!("({a} * {b})"), x * y),
        4 => (format!("({a} / {b})"), x / y),
        5 | 6 => (format!("({a} ^ {b})"), x.pow(y)),
        7 => (format!("min({a}, {b})"), x.min(y)),
        8 => (format!("max({a}, {b})"), x.max(y)),
        _ => {
            let (name, function) = draw.pick(&FUNCTIONS);
            (format!("({name}({a}))"), function(x))
        }
    }
}

pub fn check(draw: &mut Draw) {
    let [x, y, first, second] = [(); 4].map(|()| draw.pick(&NUMBERS));
    let exact = |number: &str| -> Rational { parse_decimal(number).unwrap() };
    let ball = |number: &str| Ball::new(&exact(number), BITS);
    let mut terms = vec![("pi".to_owned(), Ball::pi(BITS))];
    terms.extend([first, second].map(|number| (format!("({number})"), ball(number))));
    terms.extend([("y".into(), ball(y)), ("x".into(), ball(x))]);
    for _ in 0..=draw.below(8) {
        let term = combine(draw, &terms);
        // The sine of a tower of powers rightly takes long.
        if term.1.is_known() && term.1.abs().upper_f64() > 1e300 {
            return;
        }
        terms.push(term);
    }
    let (text, direct) = terms.pop().unwrap();
    let at = format!("{text} at x = {x}, y = {y}");
    let Ok(formula) = parse_expression("the formula", &text, &["x", "y"]) else { return };
    let agrees = |value: &Ball| !value.is_below(&direct) && !direct.is_below(value);
    let values = [("x", ball(x)), ("y", ball(y))];
    assert!(agrees(&formula.evaluate(&values, BITS)), "{at} is not {formula}");

    let again = parse_expression("the printed formula", &formula.to_string(), &["x", "y"]);
    let again = again.unwrap_or_else(|error| panic!("{error} in {formula}, from {at}"));
    assert!(agrees(&again.evaluate(&values, BITS)), "{at} is not {again}");
    assert_eq!(again, formula, "{at} reads back as another formula");

    if direct.is_known() {
        let values = [("x", Expr::from(exact(x))), ("y", Expr::from(exact(y)))];
        let constant = formula.substitute(&values);
        assert!(!constant.is_undefined(), "{at} has a value, but {constant} has none");
        if let Ok(real) = Real::new(constant) {
            assert!(agrees(&real.enclose(BITS)), "{at} is not {real}");
        }
    }
}
