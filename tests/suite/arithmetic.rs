//! Every ball operation contains the true value and is tight, and so is printing.

use quickcheck::{Arbitrary, Gen, QuickCheck, Testable};
use rbf_bounds::expr::parse_decimal;
use rbf_bounds::number::{
    Ball, Ball64, Enclosure, Rounding, decimal, exact_decimal, round_to_digits,
};
use rug::ops::Pow;
use rug::{Float, Rational};

/// The precision of reference values.
const PRECISE: u32 = 500;

/// Checks a law on `cases` random cases, the same ones on every run.
pub fn check(cases: u64, law: impl Testable) {
    QuickCheck::new().rng(Gen::from_size_and_seed(100, 1)).tests(cases).quickcheck(law);
}

/// A finite float: of moderate size, a small whole number, or any pattern of bits.
fn float(source: &mut Gen) -> f64 {
    let edges = [0.0, -0.0, f64::MAX, f64::MIN, f64::MIN_POSITIVE, 5e-324, -5e-324];
    match u8::arbitrary(source) % 8 {
        0 => Some(f64::from_bits(u64::arbitrary(source))).filter(|x| x.is_finite()).unwrap_or(1.0),
        1 => *source.choose(&edges).unwrap(),
        2 => f64::from(i8::arbitrary(source) % 5),
        _ => moderate(source),
    }
}

fn moderate(source: &mut Gen) -> f64 {
    i64::arbitrary(source) as f64 * 2f64.powi(-57 - i32::from(u8::arbitrary(source) % 10))
}

/// An interval, and a point of it that is often an end.
#[derive(Clone, Copy, Debug)]
struct Member<const MODERATE: bool> {
    lower: f64,
    point: f64,
    upper: f64,
}

impl<const MODERATE: bool> Arbitrary for Member<MODERATE> {
    fn arbitrary(source: &mut Gen) -> Self {
        let mut values = [(); 3].map(|()| if MODERATE { moderate(source) } else { float(source) });
        values.sort_by(f64::total_cmp);
        let [lower, middle, upper] = values;
        Self { lower, point: *source.choose(&[lower, middle, middle, upper]).unwrap(), upper }
    }
}

impl<const MODERATE: bool> Member<MODERATE> {
    fn ball64(self) -> Ball64 {
        Ball64::between(self.lower, self.upper)
    }

    fn ball(self, bits: u32) -> Ball {
        Ball::new(self.lower, bits).hull(&Ball::new(self.upper, bits))
    }

    fn exact(self) -> Rational {
        Rational::from_f64(self.point).unwrap()
    }
}

/// Whether a known ball has a width of at most 2^`spare` units in its last place.
fn is_tight(ball: &Ball, spare: i32) -> bool {
    let unit = ball.abs().upper_end().times_power_of_two(spare + 1 - ball.bits() as i32);
    ball.width().is_at_most(&(unit + 2e-323))
}

/// The four operations in enclosures, beside their exact results where those are defined.
fn operations<E: Enclosure>(
    a: E,
    b: E,
    x: &Rational,
    y: &Rational,
) -> [(Ball, Option<Rational>); 5] {
    [
        (a.clone() + b.clone(), Some(x.clone() + y)),
        (a.clone() - b.clone(), Some(x.clone() - y)),
        (a.clone() * b.clone(), Some(x.clone() * y)),
        (a.clone() / b, (*y != 0).then(|| x.clone() / y)),
        (-a, Some(-x.clone())),
    ]
    .map(|(result, exact)| (result.to_ball(), exact))
}

fn encloses((ball, exact): &(Ball, Option<Rational>)) -> bool {
    !ball.is_known() || exact.as_ref().is_some_and(|exact| ball.contains(exact))
}

#[test]
fn arithmetic_contains_the_exact_result() {
    fn law(a: Member<false>, b: Member<false>, bits: u8) -> bool {
        let (x, y, bits) = (a.exact(), b.exact(), 2 + u32::from(bits));
        let (p, q) = (a.ball(bits), b.ball(bits));
        let others = [
            (p.abs(), x.clone().abs()),
            (p.square(), x.clone().square()),
            (p.powi(3), x.clone().pow(3)),
            (p.min(&q), x.clone().min(y.clone())),
            (p.max(&q), x.clone().max(y.clone())),
            (p.floor(), x.clone().floor()),
            (p.ceil(), x.clone().ceil()),
            (p.widen(&q), x.clone() - &y),
            (a.ball64().abs().to_ball(), x.clone().abs()),
            (a.ball64().square().to_ball(), x.clone().square()),
            (a.ball64().positive_part().to_ball(), x.clone().max(0.into())),
            (a.ball64().widen(b.point).to_ball(), x.clone() + &y),
        ];
        operations(p, q, &x, &y).iter().all(encloses)
            && operations(a.ball64(), b.ball64(), &x, &y).iter().all(encloses)
            && others.into_iter().all(|(ball, exact)| encloses(&(ball, Some(exact))))
    }
    check(10_000, law as fn(_, _, _) -> _);
}

#[test]
fn arithmetic_on_points_is_known_and_tight() {
    fn law(a: Member<true>, b: Member<true>, bits: u8) -> bool {
        let (x, y, bits) = (a.exact(), b.exact(), 53 + u32::from(bits));
        let in_rug = operations(Ball::new(&x, bits), Ball::new(&y, bits), &x, &y);
        let in_binary64 = operations(Ball64::from(a.point), Ball64::from(b.point), &x, &y);
        in_rug.iter().all(|(ball, exact)| exact.is_none() || is_tight(ball, 0))
            && in_binary64.iter().all(|(ball, exact)| exact.is_none() || is_tight(ball, 1))
    }
    check(5000, law as fn(_, _, _) -> _);
}

type Pair = (fn(&Ball) -> Ball, fn(Float) -> Float);

const FUNCTIONS: [Pair; 18] = [
    (Ball::sqrt, Float::sqrt),
    (Ball::recip, Float::recip),
    (Ball::exp, Float::exp),
    (Ball::exp_m1, Float::exp_m1),
    (Ball::ln, Float::ln),
    (Ball::ln_1p, Float::ln_1p),
    (Ball::sin, Float::sin),
    (Ball::cos, Float::cos),
    (Ball::tan, Float::tan),
    (Ball::atan, Float::atan),
    (Ball::sinh, Float::sinh),
    (Ball::cosh, Float::cosh),
    (Ball::tanh, Float::tanh),
    (Ball::erfc, Float::erfc),
    (Ball::gamma, Float::gamma),
    (Ball::ln_gamma, Float::ln_gamma),
    (|x| x.powi(-4), |x| x.pow(-4)),
    (|x| x.abs().pow(x), |x| x.clone().abs().pow(x)),
];

#[test]
fn functions_contain_a_far_more_precise_value() {
    fn law(a: Member<true>, bits: u8) -> bool {
        let ball = a.ball(2 + u32::from(bits));
        let point = Float::with_val(PRECISE, a.point);
        let root = (a.ball64().sqrt().to_ball(), point.clone().sqrt());
        let values = FUNCTIONS.map(|(enclose, precise)| (enclose(&ball), precise(point.clone())));
        values.iter().chain([&root]).all(|(ball, value)| !ball.is_known() || ball.contains(value))
    }
    check(1000, law as fn(_, _) -> _);
}

#[test]
fn functions_of_points_are_known_and_tight() {
    fn law(numerator: u16, bits: u8) -> bool {
        let point = Ball::new(0.05 + 0.9 * f64::from(numerator) / 65536.0, 53 + u32::from(bits));
        FUNCTIONS.iter().all(|(enclose, _)| is_tight(&enclose(&point), 10))
    }
    check(300, law as fn(_, _) -> _);
}

#[test]
fn printing_rounds_outward_by_less_than_a_last_digit() {
    fn law(a: Member<false>, denominator: u8, digits: u8) -> bool {
        let value = a.exact() / (1 + u32::from(denominator));
        let digits = 1 + u32::from(digits % 40);
        let [down, up] = [Rounding::Down, Rounding::Up].map(|rounding| {
            let read = parse_decimal(&decimal(&value, digits, rounding)).unwrap();
            assert_eq!(read, round_to_digits(&value, digits, rounding));
            read
        });
        let last_digit = value.clone().abs() / Rational::from(10).pow(digits - 1);
        down <= value && value <= up && up - down <= last_digit
    }
    check(5000, law as fn(_, _, _) -> _);
}

#[test]
fn an_exact_decimal_reads_back() {
    fn law(a: Member<false>) -> bool {
        let value = a.exact() / 625u32;
        parse_decimal(&exact_decimal(&value).unwrap()).unwrap() == value
            && exact_decimal(&(value + Rational::from((1, 3)))).is_none()
    }
    check(2000, law as fn(_) -> _);
}
