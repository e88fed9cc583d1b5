//! Parse trees to values, with each step checked against the limits before the next is taken.

use std::collections::HashSet;

use unicode_normalization::UnicodeNormalization;

use super::builtins::{builtin_functions, kernel_names, query_names};
use super::diagnostic::{At, Checked, Fault};
use super::scope::Scope;
use super::syntax::{Pair, Parts, Rule, text_of, unquoted};
use super::value::{Located, Value};
use super::words::folded;
use super::{kernels, limits};
use crate::expr::{Elementary, Expr, Node, Real, parse_decimal};
use crate::number::Ball;
use crate::problem::FigureKind;

/// The steps that enclosing one node of a constant counts for.
const STEPS_TO_ENCLOSE: usize = 30;

/// The same where it has to be enclosed again and again, with more bits.
const STEPS_TO_REFINE: usize = 10_000;

/// `text` with its superscripts and dashes as plain digits and hyphens.
pub(super) fn plain_number(text: &str) -> String {
    text.nfkc().map(|c| if c.is_ascii() { c } else { '-' }).collect()
}

fn too_large(at: &str) -> Fault<'_> {
    let (size, digits) = (limits::FORMULA_SIZE, limits::FORMULA_SIZE * 19);
    let limit = format!("the limit of {size} terms, or {digits} digits");
    Fault::new(at, format!("with every name written out, this is larger than {limit}"))
}

fn list<'s>(members: Vec<Located<'s>>, at: &'s str) -> Checked<'s, Value<'s>> {
    let is_list = |member: &Located| matches!(member.value, Value::List(_));
    if members.iter().flat_map(Located::members).any(is_list) {
        return Err(Fault::new(at, "lists nest deeper than the limit of 2"));
    }
    Ok(Value::List(members.into()))
}

impl<'s> Scope<'s> {
    /// The value of an expression or of a part of one.
    pub fn value(&mut self, mut pair: Pair<'s>) -> Checked<'s, Located<'s>> {
        let at = text_of(&pair);
        while matches!(pair.as_rule(), Rule::sum | Rule::product | Rule::power | Rule::group)
            && pair.clone().into_inner().len() == 1
        {
            pair = Parts::of(pair).required();
        }
        let earlier = self.restrictions.len();
        let value = match pair.as_rule() {
            Rule::number | Rule::superscript => Value::Formula(self.number(pair.as_str())?),
            Rule::text => self.quoted_name(&unquoted(pair.as_str())),
            Rule::name => self.named(pair.as_str())?.value,
            Rule::list => {
                let members = Parts::of(pair).map(|member| self.value(member));
                list(members.collect::<Checked<_>>()?, at)?
            }
            Rule::call => self.call(pair)?,
            Rule::power => Value::Formula(self.powers(pair)?),
            _ => self.chain(pair)?,
        };
        Ok(match value {
            Value::Formula(formula) if !self.quantities.is_empty() => {
                Value::Formula(self.keep_domain(formula, earlier, at)?)
            }
            value => value,
        }
        .at(at))
    }

    /// A query's value is not known yet, so `sqrt(q - 5)^2` need not be defined, although `q - 5` is. For
    /// each part g that has cancelled since the `earlier` restrictions, this adds min(0, |g|), which is 0
    /// wherever it is defined.
    fn keep_domain(&mut self, formula: Expr, earlier: usize, at: &'s str) -> Checked<'s, Expr> {
        let parts = self.restrictions.split_off(earlier);
        let is_numeric_query = |name: &&str| {
            self.quantities.iter().any(|(known, quantity)| known == name && !quantity.is_symbolic())
        };
        let is_at_risk = |part: &Expr| {
            part.pow(2).as_variable().is_none_or(|name| self.may_be_negative(name))
                && part.variables().iter().all(is_numeric_query)
        };
        let lost = formula.not_implied(parts.iter().filter(|part| is_at_risk(part)).cloned());
        self.spend(parts.iter().chain([&formula]).map(Expr::size).sum(), at)?;
        // Those of the formula itself are new if it came from a name.
        let all: HashSet<&Expr> = parts.iter().collect();
        let own: Vec<Expr> =
            formula.all_restrictions().into_iter().filter(|own| !all.contains(own)).collect();
        self.restrictions.extend(parts.into_iter().chain(own));
        if lost.is_empty() {
            return Ok(formula);
        }
        let guards = lost.iter().map(|part| part.abs().min(0));
        self.combine([formula].into_iter().chain(guards).collect(), Expr::sum, at)
    }

    /// Whether a variable stands for a figure. No other query is below 0.
    fn may_be_negative(&self, name: &str) -> bool {
        self.quantities.iter().any(|(known, quantity)| known == name && quantity.figure().is_some())
    }

    fn number(&mut self, text: &'s str) -> Checked<'s, Expr> {
        let follows_comma = self.source.text[..self.source.range(text).start].ends_with(',');
        if follows_comma && matches!(text.as_bytes(), [b'0', b'0'..=b'9', ..]) {
            return Err(Fault::new(text, "a comma separates values, so it cannot be in a number")
                .help("write a number with a decimal point and no separators, as in `1000.05`"));
        }
        self.admit(parse_decimal(&plain_number(text)).at(text)?.into(), text)
    }

    /// A sum or a product, of formulas or of kernels.
    fn chain(&mut self, pair: Pair<'s>) -> Checked<'s, Value<'s>> {
        let (at, is_sum) = (text_of(&pair), pair.as_rule() == Rule::sum);
        let mut parts = Parts::of(pair);
        let mut operands = vec![self.value(parts.required())?];
        while let Some(operator) = parts.next() {
            let mut operand = self.value(parts.required())?;
            operand.value = match (operator.as_rule(), &operand.value) {
                (Rule::plus | Rule::times, _) => operand.value,
                (_, Value::Kernel(_)) => return Err(kernels::indefinite(operator.as_str())),
                (Rule::minus, _) => Value::Formula(-operand.formula()?),
                _ => Value::Formula(self.admit(operand.formula()?.recip(), operand.at)?),
            };
            operands.push(operand);
        }
        if operands.iter().any(|operand| matches!(operand.value, Value::Kernel(_))) {
            return self.combined_kernel(&operands, is_sum, at);
        }
        let mut operands: Vec<_> = operands.iter().map(Located::formula).collect::<Checked<_>>()?;
        let combine = if is_sum { Expr::sum } else { Expr::product };
        let mut result = self.combine(operands.clone(), combine, at)?;
        if self.keep_queries(&mut operands, &result, is_sum) {
            result = self.combine(operands, combine, at)?;
        }
        Ok(Value::Formula(result))
    }

    /// A query may be 0 and a count ∞, so q/q need not be 1, nor q − q be 0. Where one has cancelled
    /// out of `result`, this writes its later uses as |q|, which is the same but does not cancel. For a
    /// figure that is max(q, −|q|). Returns whether it did.
    fn keep_queries(&self, operands: &mut [Expr], result: &Expr, is_sum: bool) -> bool {
        let (kept, mut seen, mut changed) = (result.variables(), HashSet::new(), false);
        let is_at_risk = |name: &str| {
            let quantity = self.quantities.iter().find(|(known, _)| known == name);
            quantity.is_some_and(|(_, quantity)| !is_sum || quantity.is_count() || self.has_trend)
        };
        for operand in operands {
            let lost = operand.variables().into_iter().filter(|name| !kept.contains(name));
            let again = lost.filter(|name| is_at_risk(name) && !seen.insert(name.to_string()));
            let guard = |name: &str| {
                let own = Expr::variable(name);
                if self.may_be_negative(name) { own.max(-own.abs()) } else { own.abs() }
            };
            let guarded: Vec<_> = again.map(|name| (name, guard(name))).collect();
            if !guarded.is_empty() {
                (*operand, changed) = (operand.substitute(&guarded), true);
            }
        }
        changed
    }

    /// Signs and powers, from the right.
    fn powers(&mut self, pair: Pair<'s>) -> Checked<'s, Expr> {
        let whole = text_of(&pair);
        let start = pair.as_span().start();
        let (mut result, mut superscript): (Option<Expr>, Option<Expr>) = (None, None);
        for part in pair.into_inner().rev() {
            let at = &whole[part.as_span().start() - start..];
            match part.as_rule() {
                Rule::plus | Rule::caret => {}
                Rule::minus => result = result.map(|value| -value),
                Rule::superscript => superscript = Some(self.value(part)?.formula()?),
                _ => {
                    let base = self.value(part)?;
                    if matches!(base.value, Value::Kernel(_)) {
                        return Err(kernels::indefinite(whole));
                    }
                    if superscript.is_some() && result.is_some() {
                        return Err(Fault::new(
                            at,
                            "a power of a superscript can be read in two ways",
                        )
                        .help("add brackets, as in `(x²)^3`"));
                    }
                    let mut value = base.formula()?;
                    for exponent in [superscript.take(), result].into_iter().flatten() {
                        value = self.power(&value, &exponent, at)?;
                    }
                    result = Some(value);
                }
            }
        }
        Ok(result.expect("a power has a base"))
    }

    fn power(&mut self, base: &Expr, exponent: &Expr, at: &'s str) -> Checked<'s, Expr> {
        // A power of a product is taken factor by factor, and each may become a large number.
        let constants = base.factors().iter().filter(|factor| factor.is_constant()).count();
        self.spend(constants.saturating_sub(1).pow(2) * limits::FORMULA_SIZE, at)?;
        self.admit(base.pow(exponent), at)
    }

    fn call(&mut self, pair: Pair<'s>) -> Checked<'s, Value<'s>> {
        let at = text_of(&pair);
        let mut parts = Parts::of(pair);
        let (name, list) = (parts.required().as_str(), parts.required());
        let word = folded(name);
        if self.is_function(name)
            && let Some(Value::Function(function)) = self.definition(name)?
        {
            let count = function.parameters().len();
            let values = self.arguments(Some(list), at, &[])?.formulas(count..=count)?;
            let values = function.bind(&values);
            for proviso in function.provisos() {
                self.expand(proviso, &values, at)?;
            }
            self.expand(function.body(), &values, at).map(Value::Formula)
        } else if builtin_functions().any(|function| function == word) {
            let most = if matches!(&*word, "min" | "max") { usize::MAX } else { 1 };
            let values = self.arguments(Some(list), at, &[])?.formulas(1..=most)?;
            self.builtin(&word, &values, at).map(Value::Formula)
        } else if kernel_names().any(|kernel| kernel == word) {
            self.kernel_call(&word, at, Some(list))
        } else if query_names().any(|query| query == word) {
            self.query_call(&word, at, list)
        } else if let Some(kind) = FigureKind::named(&word) {
            self.figure_call(kind, &word, at, list)
        } else {
            Err(self.unknown_call(name))
        }
    }

    fn builtin(&mut self, word: &str, values: &[Expr], at: &'s str) -> Checked<'s, Expr> {
        let (x, others) = (values[0].clone(), &values[1..]);
        match Elementary::ALL.iter().find(|function| function.name() == word) {
            Some(function) => self.admit(x.apply(*function), at),
            None if word == "sqrt" => self.admit(x.sqrt(), at),
            None if word == "log2" => self.admit(x.log() / Expr::from(2).log(), at),
            None if word == "log10" => self.admit(x.log() / Expr::from(10).log(), at),
            None if word == "min" => others.iter().try_fold(x, |a, b| self.admit(a.min(b), at)),
            None => others.iter().try_fold(x, |a, b| self.admit(a.max(b), at)),
        }
    }

    /// A function's body with its arguments put in.
    fn expand(&mut self, body: &Expr, values: &[(&str, Expr)], at: &'s str) -> Checked<'s, Expr> {
        if body.is_constant() || body.as_variable().is_some() {
            return Ok(body.substitute(values));
        }
        let children = body.node().children().map(|child| self.expand(child, values, at));
        let children = children.collect::<Checked<_>>()?;
        self.combine(children, |children| body.with_children(children), at)
    }

    pub fn combine(
        &mut self,
        operands: Vec<Expr>,
        build: impl FnOnce(Vec<Expr>) -> Expr,
        at: &'s str,
    ) -> Checked<'s, Expr> {
        let size: usize = operands.iter().map(Expr::size).sum();
        if size > 2 * limits::FORMULA_SIZE {
            return Err(too_large(at));
        }
        self.spend(size, at)?;
        self.admit(build(operands), at)
    }

    /// A formula that was just built, if it is within the limits and, as a constant, defined.
    fn admit(&mut self, formula: Expr, at: &'s str) -> Checked<'s, Expr> {
        let size = formula.size();
        if size > limits::FORMULA_SIZE {
            return Err(too_large(at));
        }
        if formula.depth() > limits::FORMULA_DEPTH {
            let limit = limits::FORMULA_DEPTH;
            return Err(Fault::new(at, format!("this nests deeper than the limit of {limit}")));
        }
        if formula.is_undefined() {
            return Err(Fault::new(at, format!("this gives {formula}, which is undefined")));
        }
        self.spend(size + size * size / 128, at)?;
        self.restrictions.extend(formula.restrictions());
        if !formula.is_constant() || formula.as_rational().is_some() {
            return Ok(formula);
        }
        self.spend(size * STEPS_TO_ENCLOSE, at)?;
        let limit = format!("the limit of 2^±{} on a number's size", limits::MAGNITUDE_BITS);
        let ball = formula.evaluate::<Ball>(&[], 64);
        let exponent = ball.abs().upper().get_exp();
        if exponent.is_some_and(|exponent| exponent.abs() > limits::MAGNITUDE_BITS) {
            return Err(Fault::new(at, format!("this is beyond {limit}")));
        }
        let undefined = |_| Fault::new(at, format!("this is undefined, or beyond {limit}"));
        let value = Expr::from(Real::new(formula).map_err(undefined)?);
        if !ball.is_known() || value.has(Node::is_choice) {
            self.spend(size * STEPS_TO_REFINE, at)?;
        }
        Ok(value)
    }
}
