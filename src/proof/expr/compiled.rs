//! A formula made ready to be enclosed on many boxes, in binary64.

use super::{Elementary, Expr, Node};
use crate::number::{BINARY64, Ball64, Enclosure};

/// A formula whose variables are numbered, and whose constants are enclosed once.
#[derive(Debug)]
pub(crate) enum Compiled {
    Constant(Ball64),
    Variable(usize),
    Sum(Vec<Compiled>),
    Product(Vec<Compiled>),
    /// A whole power.
    Whole(Box<Compiled>, i8),
    Root(Box<Compiled>),
    /// The base of a power that is not whole, which is therefore not below 0.
    Base(Box<Compiled>),
    Power(Box<[Compiled; 2]>),
    Call(Elementary, Box<Compiled>),
    Min(Box<[Compiled; 2]>),
    Max(Box<[Compiled; 2]>),
}

fn power(x: Ball64, exponent: i32) -> Ball64 {
    match exponent {
        ..0 => Ball64::from(1.0) / power(x, -exponent),
        0 => 1.0.into(),
        1 => x,
        _ if exponent % 2 == 0 => power(x, exponent / 2).square(),
        _ => power(x, exponent - 1) * x,
    }
}

impl Compiled {
    /// Each variable has the number of its place among `names`. Any other has no value.
    pub fn new(formula: &Expr, names: &[String]) -> Compiled {
        let one = |part: &Expr| Box::new(Compiled::new(part, names));
        let two = |a: &Expr, b: &Expr| Box::new([*one(a), *one(b)]);
        let all = |parts: &[Expr]| parts.iter().map(|part| *one(part)).collect();
        let constant = || Compiled::Constant(formula.evaluate(&[], BINARY64));
        match formula.node() {
            _ if formula.is_constant() => constant(),
            Node::Number(_) | Node::Pi => constant(),
            Node::Variable(name) => {
                let place = names.iter().position(|own| **own == **name);
                place.map_or(Compiled::Constant(Ball64::UNKNOWN), Compiled::Variable)
            }
            Node::Sum(terms) => Compiled::Sum(all(terms)),
            Node::Product(factors) => Compiled::Product(all(factors)),
            Node::Power(base, exponent) => {
                let parts = exponent.as_rational().map(|q| (q.numer().to_i8(), q.denom().to_u8()));
                let not_negative = || Compiled::Base(one(base));
                match parts {
                    Some((Some(whole), Some(1))) => Compiled::Whole(one(base), whole),
                    Some((Some(halves), Some(2))) => {
                        Compiled::Whole(Compiled::Root(not_negative().into()).into(), halves)
                    }
                    Some((_, Some(1))) | None => Compiled::Power(two(base, exponent)),
                    Some(_) => Compiled::Power(Box::new([not_negative(), *one(exponent)])),
                }
            }
            Node::Call(function, argument) => Compiled::Call(*function, one(argument)),
            Node::Min(a, b) => Compiled::Min(two(a, b)),
            Node::Max(a, b) => Compiled::Max(two(a, b)),
        }
    }

    /// Encloses the values at those points of a box at which the formula is defined.
    pub fn enclose(&self, sides: &[Ball64]) -> Ball64 {
        let value = |part: &Compiled| part.enclose(sides);
        let lesser = |a: Ball64, b: Ball64| {
            Ball64::between(a.lower().min(b.lower()), a.upper().min(b.upper()))
        };
        match self {
            Compiled::Constant(constant) => *constant,
            Compiled::Variable(place) => sides[*place],
            Compiled::Sum(terms) => terms[1..].iter().fold(value(&terms[0]), |a, b| a + value(b)),
            Compiled::Product(all) => all[1..].iter().fold(value(&all[0]), |a, b| a * value(b)),
            Compiled::Whole(base, exponent) => power(value(base), (*exponent).into()),
            Compiled::Root(square) => value(square).sqrt(),
            Compiled::Base(base) => value(base).positive_part(),
            Compiled::Power(pair) => value(&pair[0]).map(|x| x.pow(&value(&pair[1]).to_ball())),
            Compiled::Call(Elementary::Abs, argument) => value(argument).abs(),
            Compiled::Call(function, argument) => value(argument).map(|x| function.enclose(x)),
            Compiled::Min(pair) => lesser(value(&pair[0]), value(&pair[1])),
            Compiled::Max(pair) => -lesser(-value(&pair[0]), -value(&pair[1])),
        }
    }
}
