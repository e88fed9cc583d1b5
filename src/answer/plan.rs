//! The cheapest pair of counts that reaches an error.
//!
//! Every such pair has at least n(ε) neurons and k(ε) samples, so a cost that never falls is at least
//! its value there. From above, the error is shared out between the samples and the neurons.

use rug::{Integer, Rational};

use super::arithmetic::is_not_negative;
use super::counts::whole;
use super::errors::Depth;
use super::{AnswerError, Choice, End, Engine, Interval, Planned, counts, notes};
use crate::expr::{Elementary, Expr, Node, Real};
use crate::problem::{Count, Plan, Problem, Quantity, Samples, Tolerance};
use crate::rules::{Fact, Side, Value};

/// A share is worth costly work if it promises at most this part of the best cost so far.
const WORTHWHILE: f64 = 0.95;

/// Whether a formula is proved never to fall as its variables rise from 0.
fn never_falls(cost: &Expr) -> bool {
    use Elementary::*;
    let grows = |part: &Expr| never_falls(part) && is_not_negative(part);
    match cost.node() {
        _ if cost.is_constant() => true,
        Node::Variable(_) => true,
        Node::Sum(_) | Node::Min(..) | Node::Max(..) => cost.node().children().all(never_falls),
        Node::Product(factors) => {
            let (constant, varying): (Vec<_>, Vec<_>) =
                factors.iter().partition(|f| f.is_constant());
            is_not_negative(&Expr::product(constant.into_iter().cloned()))
                && (matches!(varying[..], [only] if never_falls(only))
                    || varying.into_iter().all(grows))
        }
        Node::Power(base, exponent) if exponent.is_constant() => grows(base) && grows(exponent),
        Node::Power(base, exponent) => grows(&(base - 1)) && grows(exponent),
        Node::Call(Exp | Log | Sinh | Tanh | Atan | Floor | Ceil, x) => never_falls(x),
        Node::Call(Abs | Cosh, x) => grows(x),
        _ => false,
    }
}

/// The cost with each count 1 more. A cost such as `samples * log(samples)` rises only from 1.
fn from_one(cost: &Expr) -> Expr {
    cost.substitute(&[Plan::NEURONS, Plan::SAMPLES].map(|name| (name, Expr::variable(name) + 1)))
}

/// Checks that the error is a number and that the cost is proved not to fall.
pub(super) fn check(problem: &Problem, plan: &Plan) -> Result<(), AnswerError> {
    if plan.error.known().is_none() || problem.radius().is_none() {
        Err(AnswerError::SymbolicPlan)
    } else if never_falls(&plan.cost) || never_falls(&from_one(&plan.cost)) {
        Ok(())
    } else {
        Err(AnswerError::Cost(plan.cost.to_string()))
    }
}

fn cost_at(plan: &Plan, neurons: &Integer, samples: &Integer) -> Option<Real> {
    let counts = [(Plan::NEURONS, neurons.into()), (Plan::SAMPLES, samples.into())];
    Real::new(plan.cost.substitute(&counts)).ok()
}

/// The least cost of a pair with at least these counts, where that is defined.
fn least_cost(plan: &Plan, neurons: &Fact, samples: &Fact) -> End {
    let Some((neurons, samples)) = whole(neurons).zip(whole(samples)) else { return End::Infinity };
    let rises = never_falls(&plan.cost) || neurons > 0 && samples > 0;
    cost_at(plan, &neurons, &samples).filter(|_| rises).map_or(End::MinusInfinity, End::Number)
}

fn samples_for(plan: &Plan, share: f64) -> Quantity {
    let share = Rational::from_f64(share).expect("a share is finite");
    let error = plan.error.known().expect("the plan is checked") * share;
    Quantity::K { error: Tolerance::Known(error), given: None }
}

fn neurons_for(plan: &Plan, samples: Option<&Integer>) -> Quantity {
    let samples = samples.map(|count| Samples::Count(Count::Known(count.clone())));
    Quantity::N { error: plan.error.clone(), samples }
}

/// n(ε) and k(ε).
pub(super) fn counts_of(plan: &Plan) -> [Quantity; 2] {
    [neurons_for(plan, None), samples_for(plan, 1.0)]
}

/// The pair that `error` proves to be enough, if any, with its cost.
pub(super) fn choice(plan: &Plan, error: Fact) -> Option<(Real, Choice)> {
    let Quantity::E { neurons, samples: Samples::Count(samples) } = error.quantity() else {
        return None;
    };
    let (neurons, samples) = (neurons.known()?.clone(), samples.known()?.clone());
    let goal = Value::Number(plan.error.known().expect("the plan is checked").clone());
    let is_enough = error.side() == Side::Upper && error.value().compare(&goal)?.is_le();
    let cost = cost_at(plan, &neurons, &samples)?;
    is_enough.then_some((cost, Choice { neurons, samples, error }))
}

/// The plan, from lower bounds on [its counts](counts_of) and some pairs from [`choice`].
pub(super) fn planned(
    plan: &Plan,
    least: [Fact; 2],
    pairs: impl IntoIterator<Item = (Real, Choice)>,
) -> Planned {
    let pairs = Vec::from_iter(pairs);
    let ([least_neurons, least_samples], (upper, choice)) =
        (least, cheapest(&pairs).cloned().unzip());
    let enough = pairs.into_iter().map(|(_, pair)| pair).collect();
    let cost = Interval {
        lower: least_cost(plan, &least_neurons, &least_samples),
        upper: upper.map_or(End::Infinity, End::Number),
    };
    let note = notes::on_plan(&cost, &least_neurons);
    Planned { cost: cost.counted(), choice, enough, least_neurons, least_samples, note }
}

/// Parts of the error for the samples, each with what it leaves for the neurons. All comes first.
fn shares(problem: &Problem) -> Vec<(f64, f64)> {
    let split = |step: i32| {
        let angle = (f64::from(step) / 2.0).exp2().atan();
        let (samples, neurons) = (angle.cos(), angle.sin());
        match problem.noise().is_exact() {
            true => (samples, neurons),
            false => (samples * samples / 2.0, neurons * neurons),
        }
    };
    std::iter::once((1.0, 0.0)).chain((-12..=8).map(split)).collect()
}

fn cheapest(pairs: &[(Real, Choice)]) -> Option<&(Real, Choice)> {
    pairs.iter().reduce(|a, b| if b.0.is_below(&a.0) { b } else { a })
}

impl Engine {
    /// Bounds both counts, and then the pair for the share that promises most.
    pub(super) fn work_on_plan(&mut self, plan: &Plan) {
        let (samples, neurons) = (samples_for(plan, 1.0), neurons_for(plan, None));
        self.refine(&[&samples, &neurons], &[Side::Lower, Side::Upper], None, 1.0);
        let noisy = (!self.problem().noise().is_exact()).then_some(1.0);
        for share in noisy.into_iter().chain(self.promising_share(plan)) {
            let samples = samples_for(plan, share);
            self.refine(&[&samples], &[Side::Upper], None, 1.0);
            if let Some(samples) = whole(&self.known(&samples, Side::Upper)) {
                self.refine(&[&neurons_for(plan, Some(&samples))], &[Side::Upper], None, 1.0);
            }
        }
    }

    /// The best share if both counts were powers of the error, with the exponents of Matérn kernels.
    fn promising_share(&self, plan: &Plan) -> Option<f64> {
        if self.solver().budget.is_over() {
            return None;
        }
        let upper = |quantity| self.known(&quantity, Side::Upper).value().to_f64();
        let (samples, neurons) = (upper(samples_for(plan, 1.0)), upper(neurons_for(plan, None)));
        let cheap = |share| {
            let solver = self.solver().at(Depth::Cheap);
            counts::bound(solver, self.problem(), &samples_for(plan, share), Side::Lower)
        };
        let power = (cheap(0.25).value().to_f64() / cheap(1.0).value().to_f64()).log(4.0);
        let power = if power.is_normal() { power } else { 1.0 };
        let cost = |(for_samples, for_neurons): (f64, f64)| {
            let samples = samples * for_samples.powf(-power);
            let neurons = samples.min(neurons * for_neurons.powf(-2.0 * power / (2.0 + power)));
            plan.cost.approximate(&[(Plan::NEURONS, neurons), (Plan::SAMPLES, samples)])
        };
        let shares = shares(self.problem()).into_iter().skip(1);
        let best = shares.min_by(|a, b| cost(*a).total_cmp(&cost(*b)))?;
        let so_far = cheapest(&self.enough(plan)).map_or(f64::INFINITY, |(cost, _)| cost.to_f64());
        (cost(best) < WORTHWHILE * so_far).then_some(best.0)
    }

    /// Pairs that what is known proves to be enough, each with its cost.
    fn enough(&self, plan: &Plan) -> Vec<(Real, Choice)> {
        let upper = |quantity| self.known(&quantity, Side::Upper);
        // Each share takes a bisection, so once the time is up the first must do.
        let is_wanted = |&(share, _): &(f64, f64)| share == 1.0 || !self.solver().budget.is_over();
        let shares = shares(self.problem()).into_iter().filter(is_wanted);
        let mut counts: Vec<Integer> =
            shares.filter_map(|(share, _)| whole(&upper(samples_for(plan, share)))).collect();
        counts.dedup();
        let pair = |samples: Integer| {
            let neurons = Count::Known(whole(&upper(neurons_for(plan, Some(&samples))))?);
            let samples = Samples::Count(Count::Known(samples));
            choice(plan, upper(Quantity::E { neurons, samples }))
        };
        counts.into_iter().filter_map(pair).collect()
    }

    /// The plan, from what is known.
    pub(super) fn planned(&self, plan: &Plan) -> Planned {
        let least = counts_of(plan).map(|count| self.known(&count, Side::Lower));
        planned(plan, least, self.enough(plan))
    }
}
