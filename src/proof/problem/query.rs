//! Questions: a quantity, a formula of quantities, a plan or an assertion.

use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::fmt;

use super::{Count, Problem, ProblemError, Quantity, Tolerance};
use crate::expr::{Expr, Real};

/// One question, with one result.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Query {
    /// A bracket on an error or a count.
    Quantity(Quantity),
    /// A bracket on a formula of them.
    Combination(Combination),
    /// The cheapest pair of counts that reaches an error.
    Plan(Plan),
    /// A claim to prove or refute.
    Assertion(Assertion),
}

/// A formula of quantities, such as `sqrt(100) * e2(100)`. It may have symbols, or no quantity.
#[derive(Clone, Debug, PartialEq)]
pub struct Combination {
    formula: Expr,
    quantities: Vec<(String, Quantity)>,
    /// What was simplified out of the formula, and must have a value too.
    provisos: Vec<Expr>,
    /// The quantities that were simplified out of it.
    cancelled: Vec<(String, Quantity)>,
}

impl Combination {
    /// The formula that `build` makes from variables that stand for the quantities.
    pub fn new(quantities: Vec<Quantity>, build: impl FnOnce(&[Expr]) -> Expr) -> Self {
        let mut named = Vec::new();
        let variables: Vec<Expr> =
            quantities.into_iter().map(|quantity| Self::declare(&mut named, quantity)).collect();
        Self::over(build(&variables), &named)
    }

    /// The variable that stands for `quantity` among those in `named`, which it joins if it is new.
    pub(crate) fn declare(named: &mut Vec<(String, Quantity)>, quantity: Quantity) -> Expr {
        if let Some((name, _)) = named.iter().find(|(_, known)| *known == quantity) {
            return Expr::variable(name);
        }
        let mut name = quantity.to_string();
        while named.iter().any(|(taken, _)| *taken == name) {
            name.push('\'');
        }
        let variable = Expr::variable(&name);
        named.push((name, quantity));
        variable
    }

    /// Whether a variable from [`Combination::declare`] occurs. Only those have brackets outside quotes.
    pub(crate) fn has_quantity(formula: &Expr) -> bool {
        formula.variables().iter().any(|name| name.contains('(') && !name.starts_with('"'))
    }

    /// A formula in variables from [`Combination::declare`].
    pub(crate) fn over(formula: Expr, named: &[(String, Quantity)]) -> Self {
        let used = formula.variables();
        let quantities = named.iter().filter(|(name, _)| used.contains(&**name)).cloned().collect();
        Self { formula, quantities, provisos: Vec::new(), cancelled: Vec::new() }
    }

    /// The same formula, only where these parts of what was written have a value.
    pub(crate) fn provided(self, parts: Vec<Expr>, named: &[(String, Quantity)]) -> Self {
        let kept = self.formula.variables();
        let lost: BTreeSet<&str> =
            parts.iter().flat_map(Expr::variables).filter(|name| !kept.contains(name)).collect();
        let cancelled = named.iter().filter(|(name, _)| lost.contains(&**name)).cloned().collect();
        Self { provisos: self.formula.not_implied(parts), cancelled, ..self }
    }

    /// Formulas that must have a value, beside its own.
    pub(crate) fn provisos(&self) -> &[Expr] {
        &self.provisos
    }

    /// Its quantities, and those that have cancelled.
    pub(crate) fn written_quantities(&self) -> impl Iterator<Item = &(String, Quantity)> {
        self.quantities.iter().chain(&self.cancelled)
    }

    /// The formula. Its variables are the names in [`Combination::quantities`], and symbols.
    pub fn formula(&self) -> &Expr {
        &self.formula
    }

    /// Each quantity that occurs, once, with the name of its variable, which is its printed form.
    pub fn quantities(&self) -> &[(String, Quantity)] {
        &self.quantities
    }

    /// The quantity, if the formula is nothing else.
    pub fn as_quantity(&self) -> Option<&Quantity> {
        self.formula.as_variable().and(self.quantities.first()).map(|(_, quantity)| quantity)
    }

    fn check(&self, problem: &Problem) -> Result<(), ProblemError> {
        self.written_quantities().try_for_each(|(_, quantity)| quantity.check(problem))
    }
}

impl From<Quantity> for Combination {
    fn from(quantity: Quantity) -> Self {
        Self::new(vec![quantity], |variables| variables[0].clone())
    }
}

impl From<Real> for Combination {
    fn from(value: Real) -> Self {
        Self::over(value.into(), &[])
    }
}

/// The question for the cheapest numbers of neurons and samples that reach an error.
#[derive(Clone, Debug, PartialEq)]
pub struct Plan {
    /// The error to reach.
    pub error: Tolerance,
    /// A formula in [`Plan::NEURONS`] and [`Plan::SAMPLES`]. It is not known to be monotone.
    pub cost: Expr,
}

impl Plan {
    /// The cost's variable for the number of neurons.
    pub const NEURONS: &str = "neurons";
    /// The cost's variable for the number of samples.
    pub const SAMPLES: &str = "samples";

    fn check(&self, problem: &Problem) -> Result<(), ProblemError> {
        let is_foreign = |name: &&str| ![Self::NEURONS, Self::SAMPLES].contains(name);
        if let Some(name) = self.cost.variables().into_iter().find(is_foreign) {
            return Err(ProblemError::CostVariable(name.into()));
        }
        Quantity::K { error: self.error.clone(), given: None }.check(problem)
    }
}

/// A claim that compares two formulas.
#[derive(Clone, Debug, PartialEq)]
pub struct Assertion {
    /// The left side.
    pub left: Combination,
    /// How it is claimed to compare.
    pub relation: Relation,
    /// The right side.
    pub right: Combination,
    /// The least value of its [count](Assertion::count_symbol) for which it is claimed.
    pub from: u64,
}

impl Assertion {
    /// The symbol in its counts, if there is just one, as `k` is in `e1(2*k) <= e2(k)`.
    pub fn count_symbol(&self) -> Option<&str> {
        let symbols = self.count_symbols();
        symbols.first().copied().filter(|_| symbols.len() == 1)
    }

    /// The symbols in its counts, which stand for whole numbers from 0.
    pub(crate) fn count_symbols(&self) -> BTreeSet<&str> {
        let counts = self.written_quantities().flat_map(|(_, quantity)| quantity.counts());
        let symbols = counts.flat_map(|count| match count {
            Count::Symbolic(formula) => formula.variables(),
            Count::Known(_) => BTreeSet::new(),
        });
        symbols.collect()
    }

    /// The quantities of both sides, and those that have cancelled.
    pub(crate) fn written_quantities(&self) -> impl Iterator<Item = &(String, Quantity)> {
        self.left.written_quantities().chain(self.right.written_quantities())
    }
}

/// How two values are claimed to compare.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Relation {
    /// `<`
    Less,
    /// `<=`
    AtMost,
    /// `==`
    Equal,
    /// `>=`
    AtLeast,
    /// `>`
    Greater,
}

impl Relation {
    /// Whether the relation holds between values that are in this order.
    pub fn holds(self, order: Ordering) -> bool {
        match self {
            Self::Less => order.is_lt(),
            Self::AtMost => order.is_le(),
            Self::Equal => order.is_eq(),
            Self::AtLeast => order.is_ge(),
            Self::Greater => order.is_gt(),
        }
    }
}

impl fmt::Display for Relation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Less => "<",
            Self::AtMost => "<=",
            Self::Equal => "==",
            Self::AtLeast => ">=",
            Self::Greater => ">",
        })
    }
}

impl Query {
    /// The quantities that it names. A plan names none.
    pub(crate) fn quantities(&self) -> Vec<&Quantity> {
        let sides = match self {
            Self::Quantity(quantity) => return vec![quantity],
            Self::Combination(all) => vec![all],
            Self::Plan(_) => Vec::new(),
            Self::Assertion(claim) => vec![&claim.left, &claim.right],
        };
        sides
            .into_iter()
            .flat_map(Combination::written_quantities)
            .map(|(_, quantity)| quantity)
            .collect()
    }

    /// Checks that the arguments are in range, and that `problem` has what they need.
    pub fn check(&self, problem: &Problem) -> Result<(), ProblemError> {
        match self {
            Self::Quantity(quantity) => quantity.check(problem),
            Self::Combination(combination) => combination.check(problem),
            Self::Plan(plan) => plan.check(problem),
            Self::Assertion(claim) => claim.left.check(problem).and(claim.right.check(problem)),
        }
    }
}

impl From<Quantity> for Query {
    fn from(quantity: Quantity) -> Self {
        Self::Quantity(quantity)
    }
}

impl fmt::Display for Query {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Quantity(quantity) => quantity.fmt(f),
            Self::Combination(combination) => combination.formula.fmt(f),
            Self::Plan(Plan { error, cost }) => write!(f, "plan({error}, cost = {cost})"),
            Self::Assertion(claim @ Assertion { left, relation, right, from }) => {
                write!(f, "assert {} {relation} {}", left.formula, right.formula)?;
                match claim.count_symbol() {
                    Some(symbol) if *from > 0 => write!(f, " for {symbol} >= {from}"),
                    _ => Ok(()),
                }
            }
        }
    }
}
