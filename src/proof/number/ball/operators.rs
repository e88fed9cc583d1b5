//! The four operations on balls.

use std::ops::{Add, Div, Mul, Neg, Sub};

use rug::Float;

use super::{Ball, down, up};

fn sum(a: &Ball, b: &Ball) -> Ball {
    let bits = a.bits().max(b.bits());
    Ball::between(down(bits, &a.lower + &b.lower), up(bits, &a.upper + &b.upper))
}

fn difference(a: &Ball, b: &Ball) -> Ball {
    let bits = a.bits().max(b.bits());
    Ball::between(down(bits, &a.lower - &b.upper), up(bits, &a.upper - &b.lower))
}

fn product(a: &Ball, b: &Ball) -> Ball {
    let bits = a.bits().max(b.bits());
    if !(a.is_known() && b.is_known()) {
        Ball::unknown(bits)
    } else if b.lower >= 0 {
        let low = if a.lower >= 0 { &b.lower } else { &b.upper };
        let high = if a.upper >= 0 { &b.upper } else { &b.lower };
        Ball::between(down(bits, &a.lower * low), up(bits, &a.upper * high))
    } else if a.lower >= 0 {
        product(b, a)
    } else {
        a.corners(b, |x, y, round| Float::with_val_round(bits, x * y, round).0)
    }
}

fn quotient(a: &Ball, b: &Ball) -> Ball {
    let bits = a.bits().max(b.bits());
    if a.is_known() && b.is_positive() {
        let low = if a.lower >= 0 { &b.upper } else { &b.lower };
        let high = if a.upper >= 0 { &b.lower } else { &b.upper };
        Ball::between(down(bits, &a.lower / low), up(bits, &a.upper / high))
    } else if a.is_known() && b.is_negative() {
        a.corners(b, |x, y, round| Float::with_val_round(bits, x / y, round).0)
    } else {
        Ball::unknown(bits)
    }
}

/// Defines an operator between balls, owned or borrowed, and binary64 numbers, which are exact.
macro_rules! operator {
    ($operator:ident, $method:ident, $function:ident) => {
        operator!($operator, $method, $function, Ball);
        operator!($operator, $method, $function, &Ball);
    };
    ($operator:ident, $method:ident, $function:ident, $ball:ty) => {
        impl $operator<Ball> for $ball {
            type Output = Ball;
            fn $method(self, other: Ball) -> Ball {
                $function(&self, &other)
            }
        }
        impl $operator<&Ball> for $ball {
            type Output = Ball;
            fn $method(self, other: &Ball) -> Ball {
                $function(&self, other)
            }
        }
        impl $operator<f64> for $ball {
            type Output = Ball;
            fn $method(self, other: f64) -> Ball {
                $function(&self, &Ball::new(other, self.bits()))
            }
        }
        impl $operator<$ball> for f64 {
            type Output = Ball;
            fn $method(self, other: $ball) -> Ball {
                $function(&Ball::new(self, other.bits()), &other)
            }
        }
    };
}

operator!(Add, add, sum);
operator!(Sub, sub, difference);
operator!(Mul, mul, product);
operator!(Div, div, quotient);

impl Neg for Ball {
    type Output = Ball;
    fn neg(self) -> Ball {
        Ball { lower: -self.upper, upper: -self.lower }
    }
}

impl Neg for &Ball {
    type Output = Ball;
    fn neg(self) -> Ball {
        -self.clone()
    }
}
