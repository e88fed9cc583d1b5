//! Names, what they stand for, and the work that a spec has taken so far.
//!
//! A definition is evaluated when it is first needed, so statements may come in any order.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use super::builtins::{UNRESERVED, builtin_calls, kernel_names};
use super::diagnostic::{Checked, Fault, Source};
use super::files::Files;
use super::limits;
use super::models::NamedModel;
use super::syntax::{Parts, Rule, parse};
use super::value::{Located, Value};
use super::words::{folded, nearest, unknown};
use crate::expr::{Expr, Function};
use crate::problem::{Design, Domain, FigureKind, Quantity, quoted};

enum State<'s> {
    /// The rest of a `let` or a `function` statement, and the rule that reads it.
    Unread(Rule, &'s str),
    InProgress,
    /// The value, and what it needs to be defined wherever it is used.
    Known(Value<'s>, Vec<Expr>),
}

pub(super) struct Scope<'s> {
    pub source: &'s Source,
    /// Each name, where it is defined, and its state.
    definitions: BTreeMap<&'s str, (&'s str, State<'s>)>,
    waiting: usize,
    /// The parameters of the function or the cost that is being read.
    locals: Vec<(String, Expr)>,
    /// What the operations so far need to be defined, and the variable of each query so far.
    pub restrictions: Vec<Expr>,
    /// Whether an unknown name is a variable, and not a fault.
    pub is_open: bool,
    /// The quantities that variables stand for.
    pub quantities: Vec<(String, Quantity)>,
    pub domain: Option<Domain>,
    /// Whether the problem has a trend, under which an error may be infinite.
    pub has_trend: bool,
    pub model: Option<NamedModel>,
    pub designs: HashMap<Rc<str>, Design>,
    /// The files that were given or have been read.
    pub files: Files,
    /// Whether no other file may be opened.
    #[cfg_attr(not(feature = "full"), allow(dead_code, reason = "no file is ever opened"))]
    pub is_sealed: bool,
    work: usize,
}

impl<'s> Scope<'s> {
    pub fn new(source: &'s Source) -> Self {
        Self {
            source,
            definitions: BTreeMap::new(),
            waiting: 0,
            locals: Vec::new(),
            restrictions: Vec::new(),
            is_open: false,
            quantities: Vec::new(),
            domain: None,
            has_trend: false,
            model: None,
            designs: HashMap::new(),
            files: Files::default(),
            is_sealed: false,
            work: 0,
        }
    }

    /// Counts steps toward the limit.
    pub fn spend(&mut self, steps: usize, at: &'s str) -> Checked<'s, ()> {
        self.work = self.work.saturating_add(steps);
        if self.work <= limits::WORK {
            return Ok(());
        }
        let limit = limits::WORK;
        Err(Fault::new(
            at,
            format!("the spec's formulas take more than the limit of {limit} steps"),
        ))
    }

    /// Declares a name that stays symbolic.
    pub fn declare_symbol(&mut self, name: &'s str) -> Checked<'s, ()> {
        self.insert(name, State::Known(Value::Formula(Expr::variable(name)), Vec::new()))
    }

    /// Records a `let` or a `function` statement, without evaluating it.
    pub fn define(&mut self, name: &'s str, rule: Rule, code: &'s str) -> Checked<'s, ()> {
        if rule == Rule::function_line
            && builtin_calls().contains(&name)
            && !UNRESERVED.contains(&name)
        {
            return Err(
                Fault::new(name, format!("`{name}` is built in")).help("choose another name")
            );
        }
        self.insert(name, State::Unread(rule, code))
    }

    fn insert(&mut self, name: &'s str, state: State<'s>) -> Checked<'s, ()> {
        if folded(name) == "pi" {
            return Err(Fault::new(name, "`pi` is built in").help("choose another name"));
        }
        match self.definitions.insert(name, (name, state)) {
            Some((earlier, _)) => {
                let line = self.source.line_number(earlier);
                Err(Fault::new(name, format!("`{name}` is already defined, on line {line}")))
            }
            None => Ok(()),
        }
    }

    /// Whether `name` is one of the user's functions.
    pub fn is_function(&self, name: &str) -> bool {
        matches!(
            self.definitions.get(name),
            Some((_, State::Unread(Rule::function_line, _) | State::Known(Value::Function(_), _)))
        )
    }

    /// What the user defined `name` as, if anything.
    pub fn definition(&mut self, name: &'s str) -> Checked<'s, Option<Value<'s>>> {
        let Some((_, state)) = self.definitions.get_mut(name) else { return Ok(None) };
        let (rule, code) = match state {
            State::Known(value, needs) => {
                let (value, size) = (value.clone(), needs.iter().map(Expr::size).sum());
                self.restrictions.extend_from_slice(needs);
                return self.spend(size, name).map(|()| Some(value));
            }
            State::InProgress => return Err(recursion(name)),
            State::Unread(rule, code) => (*rule, *code),
        };
        *state = State::InProgress;
        if self.waiting == limits::WAITING_DEFINITIONS {
            let message =
                format!("more than the limit of {} definitions wait on this", self.waiting);
            return Err(Fault::new(name, message).help("define each name before it is used"));
        }
        self.waiting += 1;
        let outer = std::mem::take(&mut self.restrictions);
        let value = self.evaluate_definition(rule, code)?;
        let (mut needs, mut seen) =
            (std::mem::replace(&mut self.restrictions, outer), HashSet::new());
        needs.retain(|need| seen.insert(need.clone()));
        self.waiting -= 1;
        self.definitions.entry(name).and_modify(|entry| entry.1 = State::Known(value, needs));
        self.definition(name)
    }

    /// The value of a definition that has been evaluated.
    pub fn known(&self, name: &str) -> Option<&Value<'s>> {
        match self.definitions.get(name)? {
            (_, State::Known(value, _)) => Some(value),
            _ => None,
        }
    }

    /// The outcome of `read`, with all that it needs to be defined.
    pub fn with_needs<T>(
        &mut self,
        read: impl FnOnce(&mut Self) -> Checked<'s, T>,
    ) -> Checked<'s, (T, Vec<Expr>)> {
        let earlier = self.restrictions.len();
        Ok((read(self)?, self.restrictions.split_off(earlier)))
    }

    fn evaluate_definition(&mut self, rule: Rule, code: &'s str) -> Checked<'s, Value<'s>> {
        let mut parts = parse(rule, code, definition_example(rule))?;
        let name = parts.required().as_str();
        let Some(parameters) = parts.optional(Rule::parameters) else {
            return Ok(self.with_locals(Vec::new(), |scope| scope.value(parts.required()))?.value);
        };
        let parameters: Vec<&str> = Parts::of(parameters).map(|pair| pair.as_str()).collect();
        self.spend(parameters.len().pow(2) / 16, code)?;
        if let Some(i) = (1..parameters.len()).find(|i| parameters[..*i].contains(&parameters[*i]))
        {
            let name = parameters[i];
            return Err(Fault::new(name, format!("two parameters are named `{name}`")));
        }
        // Stand-ins keep a parameter apart from a symbol of its name that a definition brings in.
        let stand_ins: Vec<String> = parameters.iter().map(|name| format!("{name}'")).collect();
        let locals = parameters.iter().zip(&stand_ins);
        let locals = locals.map(|(name, stand_in)| (name.to_string(), Expr::variable(stand_in)));

        let body = self.with_locals(locals.collect(), |scope| scope.value(parts.required()))?;
        let body = body.plain_formula()?;
        let has_parameter =
            |own: &mut Expr| own.variables().iter().any(|name| stand_ins.iter().any(|s| s == name));
        let restrictions: Vec<Expr> = self.restrictions.extract_if(.., has_parameter).collect();
        self.spend(restrictions.iter().map(Expr::size).sum(), code)?;
        let used: BTreeSet<&str> =
            restrictions.iter().chain([&body]).flat_map(Expr::variables).collect();
        if let Some(name) = parameters.iter().find(|name| used.contains(**name)) {
            let message = format!("`{name}` is both this parameter and a symbol in the function");
            return Err(Fault::new(name, message).help("rename the parameter"));
        }
        let names = stand_ins.iter().zip(&parameters);
        let names: Vec<_> = names.map(|(from, to)| (&**from, Expr::variable(to))).collect();
        let function = Function::new(name, &parameters, body.substitute(&names));
        let restrictions = restrictions.iter().map(|own| own.substitute(&names));
        Ok(Value::Function(function.provided(restrictions).into()))
    }

    /// Runs `read` with these local names, in place of any others.
    pub fn with_locals<T>(
        &mut self,
        locals: Vec<(String, Expr)>,
        read: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = std::mem::replace(&mut self.locals, locals);
        let result = read(self);
        self.locals = outer;
        result
    }

    /// Runs `read` with these built-in words as variables.
    pub fn with_variables<T>(&mut self, names: &[&str], read: impl FnOnce(&mut Self) -> T) -> T {
        let locals = names.iter().map(|name| (name.to_string(), Expr::variable(name)));
        self.with_locals(locals.collect(), read)
    }

    /// The value of a text in quotes: an axis where those are variables, and otherwise the text.
    pub fn quoted_name(&self, text: &str) -> Value<'s> {
        let name = quoted(text);
        let axis = self.locals.iter().find(|(local, _)| *local == name);
        axis.map_or_else(|| Value::Text(text.into()), |(_, own)| Value::Formula(own.clone()))
    }

    /// The value of a name that no bracket follows.
    pub fn named(&mut self, name: &'s str) -> Checked<'s, Located<'s>> {
        if let Some((_, variable)) = self.locals.iter().find(|(local, _)| local == name) {
            return Ok(Value::Formula(variable.clone()).at(name));
        }
        if let Some(value) = self.definition(name)? {
            return Ok(value.at(name));
        }
        let word = folded(name);
        // A parameter's variable has another name than the parameter, so only built-in ones match.
        let builtin =
            self.locals.iter().find(|(_, variable)| variable.as_variable() == Some(&word));
        let value = match builtin {
            Some((_, variable)) => Value::Formula(variable.clone()),
            None if word == "pi" => Value::Formula(Expr::pi()),
            None if self.is_open => Value::Formula(Expr::variable(name)),
            None if kernel_names().any(|kernel| kernel == word) => {
                self.kernel_call(&word, name, None)?
            }
            None => return Err(self.unknown_name(name, &word)),
        };
        Ok(value.at(name))
    }

    fn unknown_name(&self, name: &'s str, word: &str) -> Fault<'s> {
        let locals: Vec<&str> = self
            .locals
            .iter()
            .map(|(local, _)| &**local)
            .filter(|own| !own.starts_with('"'))
            .collect();
        let mut candidates: Vec<&str> = kernel_names().chain(["pi"]).collect::<Vec<_>>();
        candidates.extend(self.definitions.keys().chain(&locals));
        let help = match nearest(name, &candidates) {
            _ if word == "e" => "Euler's number is `exp(1)`".into(),
            _ if word.len() > 1 && builtin_calls().contains(&word) => {
                format!("`{word}` needs its arguments in brackets")
            }
            Some(meant) => format!("did you mean `{meant}`?"),
            None if !locals.is_empty() => format!("the variables are `{}`", locals.join("`, `")),
            None if name.trim_end_matches(|c: char| c.is_ascii_digit()) == "H" => {
                "the Sobolev space H^s is `sobolev(s)`".into()
            }
            None if matches!(word, "spline" | "splines") => {
                "the splines are `polyharmonic(m)`, `cubic` and `thinplate`".into()
            }
            None if ["x", "y", "r"].contains(&name) => format!(
                "declare `symbol {name}`; a kernel of your own needs `function g(x, y) = ...` and `kernel formula(g)`"
            ),
            None => format!("give it a value with `let {name} = ...`, or declare `symbol {name}`"),
        };
        Fault::new(name, format!("unknown name `{name}`")).help(help)
    }

    /// The fault of a call of `name`, which is neither built in nor a function.
    pub fn unknown_call(&self, name: &'s str) -> Fault<'s> {
        match self.definitions.get(name) {
            Some((_, State::InProgress)) => recursion(name),
            Some(_) => Fault::new(name, format!("`{name}` is not a function"))
                .help(format!("a product needs its `*`, as in `{name}*(...)`")),
            None => {
                let mut candidates = builtin_calls();
                candidates.extend(
                    self.model.iter().flat_map(|_| FigureKind::NAMED.map(|(name, _)| name)),
                );
                candidates.extend(self.definitions.keys().filter(|name| self.is_function(name)));
                unknown(name, "function, kernel or query", &candidates)
            }
        }
    }
}

fn recursion(name: &str) -> Fault<'_> {
    let limit = "recursion is beyond the limits of the language: write the formula out";
    Fault::new(name, format!("`{name}` is defined in terms of itself")).help(limit)
}

/// The form of a `let` or a `function` statement.
pub(super) fn definition_example(rule: Rule) -> &'static str {
    if rule == Rule::let_line { "let l = 3/10" } else { "function f(x, y) = sin(3*x) * y" }
}
