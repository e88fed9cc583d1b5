//! Formulas for the width from below, for e2 from above, and for k(ε) from both sides.
//!
//! **Statement.** [`Rate`] has those of power.rs for Matérn kernels, Sobolev kernels and splines, of gaussian.rs,
//! and of mixed.rs. [`SharpRate`] has those of framed.rs and crosses.rs, which have better constants for some of
//! the same problems. Each is for the box whose axes are divided by the kernel's lengths. The
//! constants are rounded outward to a few digits. Lower bounds hold with noise too.
//!
//! **Proof.** In docs/rules/formulas.md.

mod crosses;
mod framed;
mod gaussian;
mod law;
mod mixed;
mod power;

use self::crosses::Crosses;
use self::framed::Framed;
use self::gaussian::Gaussian;
use self::law::{BITS, Law, Setting};
use self::mixed::Mixed;
use self::power::Power;
use super::fact::{Claim, MOST_LISTED_POINTS, Rule, require};
use super::{Condition, Fact, Refusal, Side, Value, norm_factor};
use crate::approx::Budget;
use crate::kernel::{Kernel, Length};
use crate::problem::{Norm, PointStream, Problem, Quantity, Relation, Samples};

/// One side of the width, of e2 or of k(ε), as a formula or as its value.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Rate {
    /// What is bounded. It may have symbols.
    pub quantity: Quantity,
    /// From which side.
    pub side: Side,
}

/// The same with a better constant. It is a rule of its own, since a certificate holds a formula's very text.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
#[serde(transparent)]
pub struct SharpRate(pub Rate);

type AnyLaw<'a> = Option<Box<dyn Law + 'a>>;

/// There is none with categories.
fn setting(problem: &Problem) -> Option<Setting> {
    let (amplitude, kernel) = problem.kernel().unscaled();
    let length = kernel.length().unwrap_or(&Length::Unstated);
    let axes = problem.domain().axes().iter().enumerate();
    (!problem.domain().has_categories()).then(|| Setting {
        sides: axes.map(|(index, axis)| axis.side() / length.along(index)).collect(),
        is_sup: problem.norm() == Norm::Sup,
        factor: (amplitude.expr().sqrt() * norm_factor(problem)).evaluate(&[], BITS),
        free_degree: problem.trend().map(|trend| trend.degree()),
    })
}

/// The only family that takes any trend.
fn power(problem: &Problem) -> Option<Power> {
    match problem.kernel().unscaled().1 {
        Kernel::Matern { nu, .. } => Power::matern(setting(problem)?, nu),
        Kernel::Sobolev { s } => Power::sobolev(setting(problem)?, s),
        kernel => {
            let order = kernel.spline(problem.dimension())?;
            Power::spline(setting(problem)?, order.power)
        }
    }
}

fn mixed(problem: &Problem) -> Option<Mixed<'_>> {
    let setting = setting(problem).filter(|_| problem.is_plain())?;
    Mixed::new(setting, problem.kernel().unscaled().1, problem.domain().axes())
}

fn law(problem: &Problem) -> AnyLaw<'_> {
    Some(match (problem.kernel().unscaled().1, power(problem)) {
        (_, Some(power)) => Box::new(power),
        (Kernel::Gaussian { .. }, _) if problem.is_plain() => {
            Box::new(Gaussian::new(setting(problem)?))
        }
        _ => Box::new(mixed(problem)?),
    })
}

fn sharp_law(problem: &Problem, side: Side) -> AnyLaw<'_> {
    let spline = || {
        let order = problem.kernel().spline(problem.dimension())?;
        Mixed::spline(setting(problem)?, problem.kernel(), problem.domain().axes(), order.power)
    };
    Some(match mixed(problem).or_else(spline) {
        Some(mixed) => Box::new(Crosses::new(mixed)?),
        None => Box::new(Framed::new(power(problem).filter(|_| side == Side::Upper)?)?),
    })
}

impl Rate {
    fn value<'a>(&self, problem: &Problem, law: impl FnOnce() -> AnyLaw<'a>) -> Option<Value> {
        let (radius, side) = (problem.radius_formula()?, self.side);
        match (&self.quantity, side) {
            (Quantity::Width(count), Side::Lower)
            | (Quantity::E2(Samples::Count(count)), Side::Upper) => {
                let (error, least) = law()?.error(&count.to_expr(), side)?;
                let range = Condition::new(count.to_expr(), Relation::AtLeast, least);
                Value::of(radius * error, vec![range])
            }
            (Quantity::K { error, given: None }, _) => {
                let error = error.to_expr();
                let (count, limit) = law()?.count(&(&error / &radius), side)?;
                let range = match limit {
                    Some(limit) => Condition::new(error, Relation::Less, limit * radius),
                    None => Condition::new(error, Relation::Greater, 0),
                };
                Value::of(count, vec![range])?.whole(side)
            }
            _ => None,
        }
    }

    fn claim<'a>(
        &self,
        problem: &Problem,
        law: impl FnOnce() -> AnyLaw<'a>,
    ) -> Result<Claim, Refusal> {
        require(problem.noise().is_exact() || self.side == Side::Lower, "exact samples")?;
        require(self.quantity.check(problem).is_ok(), "arguments in range")?;
        let (quantity, side) = (self.quantity.clone(), self.side);
        match self.value(problem, law).ok_or(Refusal("a kernel and a range with a known rate"))? {
            Value::Number(error) if !quantity.is_count() => {
                Claim::from_ball(quantity, side, &error.expr().evaluate(&[], 2 * BITS))
            }
            value => Ok(Claim { quantity, side, value }),
        }
    }

    /// The law's points, for a count of at most `most`.
    fn grid<'a>(
        &self,
        problem: &Problem,
        law: impl Fn() -> AnyLaw<'a>,
        most: u32,
    ) -> Option<PointStream> {
        let count = match &self.quantity {
            Quantity::E2(samples) => samples.count().known()?.clone(),
            _ => self.value(problem, &law)?.number()?.floor()?,
        };
        let count = count.to_u32().filter(|count| *count <= most)?;
        law()?.grid(problem, count)
    }
}

impl Rule for Rate {
    fn conclude(&self, problem: &Problem, _: &[Fact], _: &Budget) -> Result<Claim, Refusal> {
        self.claim(problem, || law(problem))
    }

    fn reason(&self, _: &[Fact]) -> String {
        match self.side {
            Side::Lower => "a formula for the spectrum",
            Side::Upper => "polynomials on a grid",
        }
        .to_owned()
    }

    fn points(&self, problem: &Problem, _: &[Fact]) -> Option<PointStream> {
        self.grid(problem, || law(problem), MOST_LISTED_POINTS as u32)
    }
}

impl Rule for SharpRate {
    fn conclude(&self, problem: &Problem, _: &[Fact], _: &Budget) -> Result<Claim, Refusal> {
        self.0.claim(problem, || sharp_law(problem, self.0.side))
    }

    fn reason(&self, premises: &[Fact]) -> String {
        self.0.reason(premises)
    }

    fn points(&self, problem: &Problem, _: &[Fact]) -> Option<PointStream> {
        self.0.grid(problem, || sharp_law(problem, Side::Upper), u32::MAX)
    }
}
