//! Simplifying keeps a formula's value, printing reads back, and exact numbers compare exactly.

use std::cmp::Ordering::{Equal, Greater, Less};

use quickcheck::{Arbitrary, Gen};
use rbf_bounds::expr::{Elementary, Expr, IntoReal, Real, parse_decimal};
use rbf_bounds::number::{Ball, Ball64, Enclosure};
use rug::{Integer, Rational};

use crate::arithmetic::check;

const BITS: u32 = 400;

/// A formula in x and y, with its value at a point as computed step by step, unsimplified.
#[derive(Clone, Debug)]
struct Case {
    formula: Expr,
    value: Ball,
    point: [Rational; 2],
}

fn small(source: &mut Gen) -> Rational {
    let denominator = *source.choose(&[1, 1, 1, 2, 2, 3, 10]).unwrap();
    Rational::from((i32::from(u8::arbitrary(source) % 13) - 4, denominator))
}

fn grow(source: &mut Gen, point: &[Rational; 2], depth: u32) -> (Expr, Ball) {
    let choice = u8::arbitrary(source);
    let number = small(source);
    if depth == 0 {
        return match choice % 6 {
            0 | 1 => (Expr::variable("x"), Ball::new(&point[0], BITS)),
            2 => (Expr::variable("y"), Ball::new(&point[1], BITS)),
            3 => (Expr::pi(), Ball::pi(BITS)),
            _ => (Expr::from(&number), Ball::new(&number, BITS)),
        };
    }
    let other_depth = u32::arbitrary(source) % depth;
    let ((a, p), (b, q)) = (grow(source, point, depth - 1), grow(source, point, other_depth));
    let function = *source.choose(Elementary::ALL).unwrap();
    // Towers of powers would only test the limits.
    let is_small = p.abs().upper_f64() < 20.0 && q.abs().upper_f64() < 20.0;
    match choice % 14 {
        0 | 1 => (a - b, p - q),
        2..=4 => (a * b, p * q),
        5 | 6 => (a / b, p / q),
        7 => (a.sqrt(), p.sqrt()),
        8 => (a.pow(&number), p.pow(&Ball::new(&number, BITS))),
        9 if is_small => (a.pow(b), p.pow(&q)),
        10 if is_small => (a.apply(function), function.enclose(&p)),
        11 if bool::arbitrary(source) => (a.min(b), p.min(&q)),
        11 => (a.max(b), p.max(&q)),
        _ => (a + b, p + q),
    }
}

impl Arbitrary for Case {
    fn arbitrary(source: &mut Gen) -> Self {
        loop {
            let point = [small(source), small(source)];
            let depth = 1 + u32::arbitrary(source) % 5;
            let (formula, value) = grow(source, &point, depth);
            if value.width().upper_f64() < 1e-60 {
                return Self { formula, value, point };
            }
        }
    }
}

impl Case {
    fn enclosed<E: Enclosure>(&self, formula: &Expr, bits: u32) -> Ball {
        let [x, y] = self.point.each_ref().map(|value| E::from_ball(Ball::new(value, bits)));
        formula.evaluate(&[("x", x), ("y", y)], bits).to_ball()
    }

    fn meets(&self, ball: &Ball) -> bool {
        !ball.is_below(&self.value) && !self.value.is_below(ball)
    }
}

#[test]
fn simplifying_and_evaluating_keep_the_value() {
    check(
        5000,
        (|case: Case| {
            let precise = case.enclosed::<Ball>(&case.formula, BITS);
            case.meets(&precise) && case.meets(&case.enclosed::<Ball64>(&case.formula, 53))
        }) as fn(_) -> _,
    );
}

#[test]
fn substituting_gives_a_real_that_is_enclosed_tightly() {
    check(
        3000,
        (|case: Case| {
            let [x, y] = case.point.each_ref().map(Expr::from);
            let real = Real::new(case.formula.substitute(&[("x", x), ("y", y)])).unwrap();
            let ball = real.enclose(100);
            case.meets(&ball) && ball.width().upper_f64() <= 1e-28 * ball.to_f64().abs() + 1e-200
        }) as fn(_) -> _,
    );
}

#[test]
fn a_printed_formula_reads_back_with_its_value() {
    check(
        3000,
        (|case: Case| {
            let json = serde_json::to_string(&case.formula).unwrap();
            let read: Expr = serde_json::from_str(&json).unwrap();
            read.variables().is_subset(&case.formula.variables())
                && case.meets(&case.enclosed::<Ball>(&read, BITS))
        }) as fn(_) -> _,
    );
}

fn real(text: &str) -> Real {
    Real::new(text.parse().unwrap()).unwrap()
}

#[test]
fn ties_are_decided_exactly() {
    let cases = [
        ("1/sqrt(4*6 + 1)", "0.2", Some(Equal)),
        ("1/sqrt(5)", "sqrt(5)/5", Some(Equal)),
        ("sqrt(2) + sqrt(8)", "sqrt(18)", Some(Equal)),
        ("2/(3*pi)", "sqrt(4/(9*pi^2))", Some(Equal)),
        ("gamma(5/2)", "3*sqrt(pi)/4", Some(Equal)),
        ("tanh(1/3) + pi", "pi + tanh(1/3)", Some(Equal)),
        ("cos(pi/6)", "sqrt(3/4)", Some(Equal)),
        ("sqrt(1 + 1e-400)", "1", Some(Greater)),
        ("123456789 * 2^-3000", "exp(-2000)", Some(Less)),
        ("sin(1)^2 + cos(1)^2", "1", None),
    ];
    for (a, b, order) in cases {
        assert_eq!(real(a).compare(&real(b)), order, "{a} against {b}");
        assert_eq!(real(b).compare(&real(a)), order.map(|order| order.reverse()));
    }
    assert_eq!(real("sqrt(1e40 - 1)").floor(), Some(Integer::from(10u128.pow(20) - 1)));
    assert_eq!(real("sqrt(1e40 + 1)").ceil(), Some(Integer::from(10u128.pow(20) + 1)));
    assert_eq!(real("exp(1e-100) - 1").to_f64(), 1e-100);
}

#[test]
fn what_is_undefined_stays_so() {
    let x = Expr::variable("x");
    for formula in [x.sin() / &x, (&x - 1).sqrt() * &x, x.log() * &x, x.recip().min(1)] {
        assert!(Real::new(formula.substitute(&[("x", 0.into())])).is_err(), "{formula}");
    }
    assert!(Real::new(x).is_err() && f64::NAN.into_real().is_err());
    assert!(real("3 - pi").sqrt().is_err() && Real::pi().checked_div(&0.into()).is_err());
    assert!(["", "-", "1e", "1_0", "0x1", "1.2.3"].iter().all(|text| parse_decimal(text).is_err()));
}

#[test]
fn formulas_print_as_people_write_them() {
    let formulas = [
        "a/sqrt(4*k + 1)",
        "2*a/((2*k + 1)*pi)",
        "ceil((a^2/eps^2 - 1)/4)",
        "0.6412*a/k^(5/4)",
        "1 - exp(-2*x)",
        "neurons + 20*samples",
        "(1/3)^n_1*(-2)^k",
        "1e-200*abs(x)/gamma(nu)",
        "-(x + 1)/3",
    ];
    let mut latex = String::new();
    for text in formulas {
        let formula: Expr = text.parse().unwrap();
        assert_eq!(formula.to_string(), text);
        latex += &format!("{}\n", formula.latex());
    }
    insta::assert_snapshot!(latex);
}
