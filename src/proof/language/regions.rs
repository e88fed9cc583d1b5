//! The `where` statement.

use super::diagnostic::{Checked, Fault};
use super::scope::Scope;
use super::syntax::{Rule, parse_or_help, text_of};
use super::words::folded;
use crate::expr::Expr;
use crate::problem::{Constraint, Domain, ProblemError, quoted};

const FORM: &str = "the form is as in `where x + y <= 1`, with one `where` for each inequality";

/// Whether what follows the word `where` makes a statement of it. A spec may also use it as a name of its own.
pub(super) fn is_statement(rest: &str) -> bool {
    rest.starts_with(char::is_alphanumeric)
        || rest.contains(['<', '>', '≤', '≥', '⩽', '⩾'])
        || rest.contains("==")
}

/// Each way to write an axis, bare or in quotes, with its variable.
fn locals(domain: &Domain) -> Vec<(String, Expr)> {
    let axes = || domain.names().into_iter().zip(domain.variables());
    let in_quotes = axes().map(|(name, variable)| (quoted(&name), variable));
    axes().chain(in_quotes).map(|(name, variable)| (name, Expr::variable(&variable))).collect()
}

fn fault(at: &str, error: ProblemError) -> Fault<'_> {
    let help = match error {
        ProblemError::Gap(_) => {
            "write it so that it has one, as `y <= 2*x` in place of `y/x <= 2`, or narrow the box"
        }
        ProblemError::FlatRegion => FLAT_HELP,
        _ => return Fault::new(at, error),
    };
    Fault::new(at, error).help(help)
}

const FLAT_HELP: &str = "if one input follows from the others, leave it out: for x + y + z = 1, keep x and y, and write `where x + y <= 1`";

impl<'s> Scope<'s> {
    /// The part of `domain` that satisfies the rest of a `where` statement.
    pub fn restricted(&mut self, mut domain: Domain, code: &'s str) -> Checked<'s, Domain> {
        if domain.names().iter().any(|name| folded(name) == "pi") {
            return Err(Fault::new(code, "`pi` is built in, but an axis has that name")
                .help("choose another name"));
        }
        let (mut sides, mut relations) = (Vec::new(), Vec::new());
        for (index, part) in parse_or_help(Rule::where_line, code, FORM)?.enumerate() {
            if index % 2 == 1 {
                relations.push((part.as_rule(), part.as_str()));
                continue;
            }
            let at = text_of(&part);
            let read = |scope: &mut Scope<'s>| scope.value(part)?.plain_formula();
            let (side, needs) =
                self.with_locals(locals(&domain), |scope| scope.with_needs(read))?;
            self.spend((side.size() + needs.len() + 1) * domain.dimension(), at)?;
            for formula in side.not_implied(needs).iter().chain([&side]) {
                domain.check_formula(formula).map_err(|error| fault(at, error))?;
            }
            sides.push(side);
        }
        let is_rising = |sign: Rule| matches!(sign, Rule::at_most | Rule::less);
        for (pair, &(sign, at)) in sides.windows(2).zip(&relations) {
            let constraint = match sign {
                Rule::equal => {
                    return Err(Fault::new(at, "an equation leaves no volume").help(FLAT_HELP));
                }
                _ if is_rising(sign) != is_rising(relations[0].0) => {
                    return Err(Fault::new(
                        at,
                        "the inequalities of a chain must point the same way",
                    ));
                }
                Rule::at_most => Constraint::at_most(&pair[0], &pair[1]),
                Rule::less => Constraint::below(&pair[0], &pair[1]),
                Rule::at_least => Constraint::at_most(&pair[1], &pair[0]),
                _ => Constraint::below(&pair[1], &pair[0]),
            };
            domain = domain.restricted(constraint).map_err(|error| fault(code, error))?;
        }
        Ok(domain)
    }
}
