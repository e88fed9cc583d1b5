//! Kernels as the text of a spec, each with its formula from the manual in plain MPFR.

use rug::float::Constant;
use rug::ops::Pow;
use rug::{Float, Rational};

use crate::Draw;

/// The precision of reference values.
const BITS: u32 = 1024;

pub fn wide(value: &Rational) -> Float {
    Float::with_val(BITS, value)
}

pub fn power_of_ten(exponent: i32) -> Rational {
    Rational::from(10).pow(exponent)
}

type Formula = Box<dyn Fn(&[Rational], &[Rational]) -> Float + Send + Sync>;

/// The definition that a kernel may name.
pub const DEFINITION: &str = "function cauchy(r) = 1/(1 + r^2)";

pub struct Reference {
    pub text: String,
    pub value: Formula,
}

impl Reference {
    /// A kernel for the box with these ends. It may still not suit the box.
    pub fn draw(draw: &mut Draw, sides: &[[Rational; 2]], depth: u32) -> Reference {
        let part = |draw: &mut Draw, sides| Reference::draw(draw, sides, depth.saturating_sub(1));
        let (text, value): (_, Formula) = match draw.below(if depth == 0 { 10 } else { 14 }) {
            0..=6 => return with_length(draw, sides),
            7..=9 => return product_over_axes(draw, sides.len()),
            10 => {
                let factor = power_of_ten(draw.pick(&[1, -3, 30, -30])) * 3u32;
                let Reference { text, value } = part(draw, sides);
                (format!("{factor} * ({text})"), Box::new(move |x, y| value(x, y) * &factor))
            }
            11 => {
                let (a, b) = (part(draw, sides), part(draw, sides));
                let text = format!("({}) + ({})", a.text, b.text);
                (text, Box::new(move |x, y| (a.value)(x, y) + (b.value)(x, y)))
            }
            12 if sides.len() == 2 => {
                let (a, b) = (part(draw, &sides[..1]), part(draw, &sides[1..]));
                let text = format!("tensor({}, {})", a.text, b.text);
                (
                    text,
                    Box::new(move |x, y| (a.value)(&x[..1], &y[..1]) * (b.value)(&x[1..], &y[1..])),
                )
            }
            _ => {
                let (a, b) = (part(draw, sides), part(draw, sides));
                let text = format!("({}) * ({})", a.text, b.text);
                (text, Box::new(move |x, y| (a.value)(x, y) * (b.value)(x, y)))
            }
        };
        Reference { text, value }
    }
}

/// The polynomial with these coefficients, the constant first.
fn polynomial(coefficients: &[i32], x: &Float) -> Float {
    coefficients.iter().rev().fold(Float::new(BITS), |sum, &coefficient| sum * x + coefficient)
}

fn matern(twice_nu: i32, coefficients: &[i32], r: Float) -> Float {
    let s = r * Float::with_val(BITS, twice_nu).sqrt();
    polynomial(coefficients, &s) / coefficients[0] * (-s).exp()
}

fn wendland(order: i32, dimension: usize, r: Float) -> Float {
    let l = dimension as i32 / 2 + order + 1;
    let coefficients: &[i32] = match order {
        0 => &[1],
        1 => &[1, l + 1],
        2 => &[3, 3 * (l + 2), (l + 1) * (l + 3)],
        _ => &[15, 15 * (l + 3), 6 * l * l + 36 * l + 45, (l + 1) * (l + 3) * (l + 5)],
    };
    polynomial(coefficients, &r) / coefficients[0] * (1u32 - r).max(&Float::new(2)).pow(l + order)
}

fn with_length(draw: &mut Draw, sides: &[[Rational; 2]]) -> Reference {
    const NAMES: [&str; 12] = [
        "gaussian(",
        "exponential(",
        "matern(3/2, ",
        "matern(5/2, ",
        "matern(7/2, ",
        "imq(",
        "ou(",
        "formula(cauchy, ",
        "wendland(0, ",
        "wendland(1, ",
        "wendland(2, ",
        "wendland(3, ",
    ];
    let family = draw.below(NAMES.len());
    let shares = [(3, 10), (1, 1), (1, 8), (1, 2), (3, 1), (1, 30), (1, 1000), (1000, 1)];
    let mut length =
        |[low, high]: &[Rational; 2]| Rational::from(draw.pick(&shares)) * (high.clone() - low);
    let lengths: Vec<Rational> = sides.iter().map(&mut length).collect();
    let listed: Vec<String> = lengths.iter().map(Rational::to_string).collect();
    let value = move |x: &[Rational], y: &[Rational]| {
        let gaps = (0..x.len()).map(|axis| (x[axis].clone() - &y[axis]).abs() / &lengths[axis]);
        let square = wide(&gaps.clone().map(Rational::square).sum());
        match family {
            0 => (-square / 2u32).exp(),
            1 => matern(1, &[1], square.sqrt()),
            2 => matern(3, &[1, 1], square.sqrt()),
            3 => matern(5, &[3, 3, 1], square.sqrt()),
            4 => matern(7, &[15, 15, 6, 1], square.sqrt()),
            5 => (square + 1u32).recip_sqrt(),
            6 => (-wide(&gaps.sum())).exp() / 2u32,
            7 => (square + 1u32).recip(),
            _ => wendland(family as i32 - 8, x.len(), square.sqrt()),
        }
    };
    let text = format!("{}length = [{}])", NAMES[family], listed.join(", "));
    Reference { text, value: Box::new(value) }
}

fn product_over_axes(draw: &mut Draw, dimension: usize) -> Reference {
    const NAMES: [&str; 7] = [
        "brownian",
        "bridge",
        "anchored(2)",
        "korobov(1)",
        "korobov(2)",
        "periodic(1, 2)",
        "sobolev(1)",
    ];
    let family = draw.below(NAMES.len() - usize::from(dimension > 1));
    let factor = move |(x, y): (&Rational, &Rational)| {
        let (low, high) = (x.min(y).clone(), x.max(y).clone());
        let gap = high.clone() - &low;
        let (phase, pi) = (wide(&gap.clone().rem_floor()), Float::with_val(BITS, Constant::Pi));
        match family {
            0 => wide(&low),
            1 => wide(&(low * (1u32 - high))),
            2 => wide(&((high * 3u32 - &low) * low.square() / 6u32)),
            // The sums over h are Bernoulli's polynomials.
            3 => 1u32 + pi.square() * polynomial(&[1, -6, 6], &phase) / 3u32,
            4 => 1u32 + pi.pow(4) * polynomial(&[1, 0, -30, 60, -30], &phase) / 45u32,
            5 => (-(pi * phase).sin().square() / 2u32).exp(),
            _ => (-wide(&gap)).exp() / 2u32,
        }
    };
    let value = move |x: &[Rational], y: &[Rational]| {
        x.iter().zip(y).map(factor).fold(Float::with_val(BITS, 1), |product, next| product * next)
    };
    Reference { text: NAMES[family].into(), value: Box::new(value) }
}
