//! Enclosures over rug, at any number of bits.

use std::cmp::Ordering;
use std::fmt;
use std::ops::{Add, Div, Mul, Neg, Sub};

use rug::float::{Constant, Round, Special};
use rug::ops::{AssignRound, Pow};
use rug::{Float, Integer, Rational};

use super::Enclosure;

/// Ends beyond 2^±this are moved outward, so that every end converts to a rational of modest size.
const EXPONENT_LIMIT: i32 = 1 << 22;

/// A closed interval that contains a real number, stored by its ends.
///
/// A result has the larger precision of its operands. Where an operation may be undefined or
/// overflows, the result is [unknown](Ball::unknown): it spreads through every later operation,
/// and no comparison with it holds.
#[derive(Clone, PartialEq)]
pub struct Ball {
    lower: Float,
    upper: Float,
}

fn down<T>(bits: u32, value: T) -> Float
where
    Float: AssignRound<T, Round = Round, Ordering = Ordering>,
{
    Float::with_val_round(bits, value, Round::Down).0
}

fn up<T>(bits: u32, value: T) -> Float
where
    Float: AssignRound<T, Round = Round, Ordering = Ordering>,
{
    Float::with_val_round(bits, value, Round::Up).0
}

/// Defines functions that increase on their whole domain. MPFR gives NaN outside it.
macro_rules! increasing {
    ($($(#[$doc:meta])* $name:ident => $reference:ident,)*) => {$(
        $(#[$doc])*
        pub fn $name(&self) -> Ball {
            let bits = self.bits();
            Ball::between(down(bits, self.lower.$reference()), up(bits, self.upper.$reference()))
        }
    )*};
}

impl Ball {
    /// The interval between two ends, or the unknown ball if they are not finite and in order.
    pub fn between(mut lower: Float, mut upper: Float) -> Ball {
        let bits = lower.prec().max(upper.prec());
        let exponent = |end: &Float| end.get_exp().unwrap_or(0);
        let in_range = |end: &Float| end.is_finite() && exponent(end) <= EXPONENT_LIMIT;
        if !(in_range(&lower) && in_range(&upper) && lower <= upper) {
            return Ball::unknown(bits);
        }
        let least = |sign: bool| Float::with_val(bits, i32::from(sign)) >> EXPONENT_LIMIT;
        if exponent(&lower) < -EXPONENT_LIMIT {
            lower = -least(lower.is_sign_negative());
        }
        if exponent(&upper) < -EXPONENT_LIMIT {
            upper = least(upper.is_sign_positive());
        }
        lower.set_prec(bits);
        upper.set_prec(bits);
        Ball { lower, upper }
    }

    /// Encloses an integer, a rational or a float.
    pub fn new<T: Copy>(value: T, bits: u32) -> Ball
    where
        Float: AssignRound<T, Round = Round, Ordering = Ordering>,
    {
        Ball::between(down(bits, value), up(bits, value))
    }

    /// The result of an operation that may be undefined or too large.
    pub fn unknown(bits: u32) -> Ball {
        let nan = Float::with_val(bits, Special::Nan);
        Ball { lower: nan.clone(), upper: nan }
    }

    /// Encloses π.
    pub fn pi(bits: u32) -> Ball {
        Ball::new(Constant::Pi, bits)
    }

    /// Encloses the volume of the unit ball in so many dimensions.
    pub fn unit_volume(dimension: usize, bits: u32) -> Ball {
        let half = Ball::new(dimension, bits) / 2.0;
        Ball::pi(bits).pow(&half) / (half + 1.0).gamma()
    }

    /// The precision of the ends.
    pub fn bits(&self) -> u32 {
        self.lower.prec()
    }

    /// An enclosure of this ball at another precision.
    pub fn with_bits(&self, bits: u32) -> Ball {
        Ball::between(down(bits, &self.lower), up(bits, &self.upper))
    }

    /// The lower end; NaN if the ball is unknown.
    pub fn lower(&self) -> &Float {
        &self.lower
    }

    /// The upper end; NaN if the ball is unknown.
    pub fn upper(&self) -> &Float {
        &self.upper
    }

    /// The lower end as a ball of its own.
    pub fn lower_end(&self) -> Ball {
        Ball::new(&self.lower, self.bits())
    }

    /// The upper end as a ball of its own.
    pub fn upper_end(&self) -> Ball {
        Ball::new(&self.upper, self.bits())
    }

    /// A binary64 number that is at most the value: −∞ if it is unknown.
    pub fn lower_f64(&self) -> f64 {
        if self.is_known() { self.lower.to_f64_round(Round::Down) } else { f64::NEG_INFINITY }
    }

    /// A binary64 number that is at least the value: ∞ if it is unknown.
    pub fn upper_f64(&self) -> f64 {
        if self.is_known() { self.upper.to_f64_round(Round::Up) } else { f64::INFINITY }
    }

    /// A point of the ball, near its middle.
    pub fn middle(&self) -> Float {
        Float::with_val(self.bits(), &self.lower + &self.upper) >> 1
    }

    /// The middle in binary64, with no promise.
    pub fn to_f64(&self) -> f64 {
        self.middle().to_f64()
    }

    /// Encloses the distance between the ends.
    pub fn width(&self) -> Ball {
        self.upper_end() - self.lower_end()
    }

    /// Whether the value is defined and both ends are finite.
    pub fn is_known(&self) -> bool {
        self.lower.is_finite()
    }

    /// Whether every point is above 0.
    pub fn is_positive(&self) -> bool {
        self.lower > 0
    }

    /// Whether every point is below 0.
    pub fn is_negative(&self) -> bool {
        self.upper < 0
    }

    /// Whether every point is below every point of `other`.
    pub fn is_below(&self, other: &Ball) -> bool {
        self.upper < other.lower
    }

    /// Whether every point is at most every point of `other`.
    pub fn is_at_most(&self, other: &Ball) -> bool {
        self.upper <= other.lower
    }

    /// Whether the ball is known and holds `value`.
    pub fn contains<T>(&self, value: &T) -> bool
    where
        Float: PartialOrd<T>,
    {
        self.lower <= *value && self.upper >= *value
    }

    /// Joins two balls end by end. MPFR's own minimum and maximum drop NaN.
    fn join(&self, other: &Ball, lower: Ordering, upper: Ordering) -> Ball {
        if !(self.is_known() && other.is_known()) {
            return Ball::unknown(self.bits());
        }
        let pick = |a: &Float, b: &Float, order| {
            if a.total_cmp(b) == order { a.clone() } else { b.clone() }
        };
        Ball::between(
            pick(&self.lower, &other.lower, lower),
            pick(&self.upper, &other.upper, upper),
        )
    }

    /// The least ball that contains both.
    pub fn hull(&self, other: &Ball) -> Ball {
        self.join(other, Ordering::Less, Ordering::Greater)
    }

    /// The smaller of two values.
    pub fn min(&self, other: &Ball) -> Ball {
        self.join(other, Ordering::Less, Ordering::Less)
    }

    /// The larger of two values.
    pub fn max(&self, other: &Ball) -> Ball {
        self.join(other, Ordering::Greater, Ordering::Greater)
    }

    /// The value, or 0 where that is larger.
    pub fn positive_part(&self) -> Ball {
        self.max(&Ball::new(0, self.bits()))
    }

    /// Every number within `|error|` of this ball.
    pub fn widen(&self, error: &Ball) -> Ball {
        self + error.hull(&-error)
    }

    /// The absolute value.
    pub fn abs(&self) -> Ball {
        self.max(&-self).positive_part()
    }

    /// The square.
    pub fn square(&self) -> Ball {
        let (near, far) = match (self.lower >= 0, self.upper <= 0) {
            (true, _) => (&self.lower, &self.upper),
            (_, true) => (&self.upper, &self.lower),
            _ => return self.powi(2),
        };
        Ball::between(down(self.bits(), near.square_ref()), up(self.bits(), far.square_ref()))
    }

    /// The reciprocal.
    pub fn recip(&self) -> Ball {
        Ball::new(1, self.bits()) / self
    }

    /// The value times 2^`exponent`.
    pub fn times_power_of_two(&self, exponent: i32) -> Ball {
        let bits = self.bits();
        Ball::between(down(bits, &self.lower << exponent), up(bits, &self.upper << exponent))
    }

    /// An integer power, where 0⁰ = 1.
    pub fn powi(&self, exponent: i64) -> Ball {
        self.pow_integer(&exponent.into())
    }

    fn pow_integer(&self, exponent: &Integer) -> Ball {
        if !self.is_known() {
            return self.clone();
        }
        if exponent.is_negative() {
            return self.recip().pow_integer(&exponent.as_neg());
        }
        let base = if exponent.is_even() { self.abs() } else { self.clone() };
        let bits = self.bits();
        Ball::between(
            down(bits, (&base.lower).pow(exponent)),
            up(bits, (&base.upper).pow(exponent)),
        )
    }

    /// A real power. The base may be negative only if the exponent is exactly an integer.
    pub fn pow(&self, exponent: &Ball) -> Ball {
        let bits = self.bits().max(exponent.bits());
        let end = &exponent.lower;
        if *end == exponent.upper && end.is_integer() && end.get_exp().unwrap_or(0) <= 128 {
            return self.with_bits(bits).pow_integer(&end.to_integer().unwrap_or_default());
        }
        if !(self.is_positive() && exponent.is_known() || self.lower == 0 && exponent.is_positive())
        {
            return Ball::unknown(bits);
        }
        self.corners(exponent, |a, b, round| Float::with_val_round(bits, a.pow(b), round).0)
    }

    /// The range of a function that is monotone in each argument, for known balls.
    fn corners(&self, other: &Ball, at: impl Fn(&Float, &Float, Round) -> Float) -> Ball {
        let extreme = |round, pick: fn(Float, &Float) -> Float| {
            let side = |a| pick(at(a, &other.lower, round), &at(a, &other.upper, round));
            pick(side(&self.lower), &side(&self.upper))
        };
        Ball::between(extreme(Round::Down, Float::min), extreme(Round::Up, Float::max))
    }

    increasing! {
        /// The square root.
        sqrt => sqrt_ref,
        /// exp(x) − 1, without cancellation.
        exp_m1 => exp_m1_ref,
        /// The natural logarithm.
        ln => ln_ref,
        /// ln(1 + x), without cancellation.
        ln_1p => ln_1p_ref,
        /// The hyperbolic sine.
        sinh => sinh_ref,
        /// The hyperbolic tangent.
        tanh => tanh_ref,
        /// The inverse hyperbolic tangent.
        atanh => atanh_ref,
        /// The inverse sine.
        asin => asin_ref,
        /// The inverse tangent.
        atan => atan_ref,
        /// The error function.
        erf => erf_ref,
        /// The largest integer that is at most the value.
        floor => floor_ref,
        /// The least integer that is at least the value.
        ceil => ceil_ref,
    }

    /// The exponential.
    pub fn exp(&self) -> Ball {
        let bits = self.bits();
        let (lower, order) = Float::with_val_round(bits, self.lower.exp_ref(), Round::Down);
        let mut width = up(32, &self.upper - &self.lower);
        if !(lower.is_normal()
            && (width.is_zero()
                || width.get_exp().is_some_and(|size| size < -33 - bits as i32 / 2)))
        {
            return Ball::between(lower, up(bits, self.upper.exp_ref()));
        }
        // A narrow ball takes one evaluation: for w < 2⁻³³, exp(w) − 1 is below the next 32-bit number.
        let mut start = lower.clone();
        if order != Ordering::Equal {
            start.next_up();
        }
        if !width.is_zero() {
            width.next_up();
        }
        Ball::between(lower, up(bits, &start * &width + &start))
    }

    /// The inverse cosine.
    pub fn acos(&self) -> Ball {
        Ball::between(
            down(self.bits(), self.upper.acos_ref()),
            up(self.bits(), self.lower.acos_ref()),
        )
    }

    /// 1 − erf, without cancellation.
    pub fn erfc(&self) -> Ball {
        Ball::between(
            down(self.bits(), self.upper.erfc_ref()),
            up(self.bits(), self.lower.erfc_ref()),
        )
    }

    /// The hyperbolic cosine.
    pub fn cosh(&self) -> Ball {
        let Ball { lower, upper } = self.abs();
        Ball::between(down(self.bits(), lower.cosh_ref()), up(self.bits(), upper.cosh_ref()))
    }

    /// The sine.
    pub fn sin(&self) -> Ball {
        self.wave(Float::sin_round, 0.5)
    }

    /// The cosine.
    pub fn cos(&self) -> Ball {
        self.wave(Float::cos_round, 0.0)
    }

    /// The tangent.
    pub fn tan(&self) -> Ball {
        self.sin() / self.cos()
    }

    /// A function that is 1 at π(`crest` + 2n), −1 halfway between, and monotone elsewhere.
    fn wave(&self, at: fn(&mut Float, Round) -> Ordering, crest: f64) -> Ball {
        let bits = self.bits();
        if !self.is_known() {
            return self.clone();
        }
        let periods = (self / Ball::pi(bits) - crest) / 2.0;
        let reaches = |phase: f64| {
            let Ball { lower, upper } = &periods - phase;
            lower.ceil() <= upper
        };
        let extreme = |round, pick: fn(Float, &Float) -> Float| {
            let [mut a, mut b] = [self.lower.clone(), self.upper.clone()];
            at(&mut a, round);
            at(&mut b, round);
            pick(a, &b)
        };
        Ball::between(
            if reaches(0.5) { down(bits, -1) } else { extreme(Round::Down, Float::min) },
            if reaches(0.0) { up(bits, 1) } else { extreme(Round::Up, Float::max) },
        )
    }

    /// The gamma function, for positive values.
    pub fn gamma(&self) -> Ball {
        let bits = self.bits();
        if !self.is_positive() {
            return Ball::unknown(bits);
        }
        if self.lower < 1.5 {
            // Γ increases only past 1.4617.
            return (self + 2.0).gamma() / (self * (self + 1.0));
        }
        Ball::between(down(bits, self.lower.gamma_ref()), up(bits, self.upper.gamma_ref()))
    }

    /// The logarithm of the gamma function, for positive values.
    pub fn ln_gamma(&self) -> Ball {
        if self.lower >= 2 {
            let bits = self.bits();
            Ball::between(
                down(bits, self.lower.ln_gamma_ref()),
                up(bits, self.upper.ln_gamma_ref()),
            )
        } else {
            self.gamma().ln()
        }
    }

    /// Both ends as rationals, unless the ball is unknown.
    pub fn ends(&self) -> Option<(Rational, Rational)> {
        self.lower.to_rational().zip(self.upper.to_rational())
    }
}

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
    } else if a.lower >= 0 && b.lower >= 0 {
        Ball::between(down(bits, &a.lower * &b.lower), up(bits, &a.upper * &b.upper))
    } else {
        a.corners(b, |x, y, round| Float::with_val_round(bits, x * y, round).0)
    }
}

fn quotient(a: &Ball, b: &Ball) -> Ball {
    let bits = a.bits().max(b.bits());
    if a.is_known() && (b.is_positive() || b.is_negative()) {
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

impl fmt::Debug for Ball {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{}, {}]", self.lower, self.upper)
    }
}

impl Enclosure for Ball {
    fn from_ball(ball: Ball) -> Ball {
        ball
    }

    fn to_ball(&self) -> Ball {
        self.clone()
    }

    fn map(&self, function: impl FnOnce(&Ball) -> Ball) -> Ball {
        function(self)
    }
}
