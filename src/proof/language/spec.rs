//! A whole spec: its lines sorted into statements, and those turned into a problem and questions.

use std::collections::HashMap;
use std::fmt::Display;

use std::ops::Range;
use std::path::{Path, PathBuf};

use super::arguments::too_many_queries;
use super::definitions::Definitions;
use super::diagnostic::{At, Checked, Fault, Source, SpecError};
use super::files::Files;
use super::limits;
use super::models::{NamedModel, STATED_BY_MODEL};
use super::questions::{assertion, parse_query, queries};
use super::regions::is_statement;
use super::scope::{Scope, definition_example};
use super::settings::{DOMAIN_EXAMPLE, KERNEL_EXAMPLE, norm, transform, trend};
use super::syntax::{Rule, code_of, head, parse};
use super::words::{KEYWORDS, folded};
use crate::problem::{Design, Domain, Figure, FigureKind, Outline, Problem, ProblemError, Query};
use crate::table::{self, Input};

const ONE_LINE: &str =
    "a statement takes one line; list all inputs there, as in `domain a in [0, 1], b in [2, 3]`";

/// A spec, as it was understood.
#[derive(Clone, Debug)]
pub struct Spec {
    /// The problem.
    pub problem: Problem,
    /// One question for each result, in the spec's order. Each suits the problem.
    pub questions: Vec<Question>,
    /// How many significant digits to print.
    pub digits: u32,
    definitions: Vec<String>,
    source: Source,
    files: Files,
    model: Option<NamedModel>,
    kernel_place: Range<usize>,
}

/// A query with its place in a spec.
#[derive(Clone, Debug)]
pub struct Question {
    /// The query as the user wrote it, in plain characters. A list is written out, one at a time.
    pub text: String,
    /// What it asks.
    pub query: Query,
    place: Range<usize>,
}

impl Spec {
    /// The significant digits where none are stated.
    pub const DEFAULT_DIGITS: u32 = 4;

    /// Reads a file, or standard input if `path` is `-`. The files that the spec names are looked
    /// for beside it.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, SpecError> {
        Self::open_file(path.as_ref(), true)
    }

    /// The same without the queries, which may name files that are not there yet.
    pub fn open_unasked(path: impl AsRef<Path>) -> Result<Self, SpecError> {
        Self::open_file(path.as_ref(), false)
    }

    /// The spec that only names the model in this file.
    pub fn open_model(path: impl AsRef<Path>) -> Result<Self, SpecError> {
        let name = path.as_ref().to_string_lossy().replace('"', "\"\"");
        Self::parse(&format!("model \"{name}\""))
            .map_err(|error| SpecError::whole(error.message(), None))
    }

    fn open_file(path: &Path, asks: bool) -> Result<Self, SpecError> {
        Self::read(read_source(path)?, asks, None)
    }

    /// Reads a spec's text. The files that it names are looked for in the working folder.
    pub fn parse(text: &str) -> Result<Self, SpecError> {
        check_size(text)?;
        Self::read(Source::new("spec", text, PathBuf::new()), true, None)
    }

    /// Reads a spec's text that comes with the files that it names. No file is opened.
    pub fn parse_with(text: &str, files: Files) -> Result<Self, SpecError> {
        check_size(text)?;
        Self::read(Source::new("spec", text, PathBuf::new()), true, Some(files))
    }

    /// Reads another text under the same name, and from the same folder.
    #[cfg(feature = "full")]
    pub(super) fn with_text(&self, text: &str) -> Result<Self, SpecError> {
        check_size(text)?;
        Self::read(Source::new(&self.source.name, text, self.source.folder.clone()), true, None)
    }

    /// A figure of a target of the model that it names.
    pub fn figure(&self, kind: FigureKind, target: &str) -> Result<Figure, SpecError> {
        let help = "state one with a line such as `model \"model.json\"`";
        let model = self
            .model
            .as_ref()
            .ok_or_else(|| SpecError::whole("the spec names no model", Some(help)))?;
        model.figure(kind, target).map_err(|cause| SpecError::whole(&cause, None))
    }

    /// The names of the inputs: those of its model, or else of its axes.
    pub fn inputs(&self) -> Vec<String> {
        self.model
            .as_ref()
            .map_or_else(|| self.problem.domain().names(), |model| model.inputs.clone())
    }

    /// The points of its model's samples, if it names a model.
    pub fn sampled(&self) -> Result<Option<Design>, SpecError> {
        let Some(model) = &self.model else { return Ok(None) };
        let points = model.points().filter(|_| model.has_one_problem());
        let cause = "the model must hold its samples, and its targets must share one spec; fit it with a radius and `--spec`";
        Ok(Some(points.ok_or_else(|| SpecError::whole(cause, None))?.clone().named(&model.file)))
    }

    /// What its questions ask, in order.
    pub fn queries(&self) -> Vec<Query> {
        self.questions.iter().map(|question| question.query.clone()).collect()
    }

    /// What the names in its questions stand for, one a line. With the problem, they say all that the
    /// questions mean.
    pub fn definitions(&self) -> &[String] {
        &self.definitions
    }

    /// The text. With the files that it names, it is all that [`Spec::parse_with`] needs.
    pub fn text(&self) -> &str {
        &self.source.text
    }

    /// What the files that it names hold.
    pub(crate) fn files(&self) -> &Files {
        &self.files
    }

    /// Where those files are.
    pub fn paths(&self) -> Vec<PathBuf> {
        let names = self.files.points.keys().chain(self.files.covariances.keys());
        names.chain(self.files.models.keys()).map(|name| self.source.folder.join(name)).collect()
    }

    /// An error that points at the `kernel` statement.
    pub fn kernel_error(&self, cause: impl Display) -> SpecError {
        self.source.error(Fault::new(&self.source.text[self.kernel_place.clone()], cause))
    }

    /// An error that points at one of this spec's questions.
    pub fn question_error(&self, question: &Question, cause: impl Display) -> SpecError {
        self.source.error(Fault::new(&self.source.text[question.place.clone()], cause))
    }

    fn read(source: Source, asks: bool, files: Option<Files>) -> Result<Self, SpecError> {
        let located = |fault| source.error(fault);
        let mut scope = Scope::new(&source);
        (scope.is_sealed, scope.files) = (files.is_some(), files.unwrap_or_default());
        let mut statements = Statements::sort(&mut scope).map_err(located)?;
        statements.queries.retain(|_| asks);
        let required = |keyword: &str, example: &str| {
            statements.settings.get(keyword).copied().ok_or_else(|| {
                let message = format!("{} has no `{keyword}` statement", source.name);
                SpecError::whole(&message, Some(&format!("add one such as `{example}`")))
            })
        };
        let (problem, kernel) = match statements.settings.get("model") {
            Some(&model) => (statements.problem_of_model(&mut scope, model), model),
            None => {
                let domain = required("domain", DOMAIN_EXAMPLE)?;
                let kernel = required("kernel", KERNEL_EXAMPLE)?;
                (statements.problem(&mut scope, domain, kernel), kernel)
            }
        };
        let problem = problem.map_err(located)?;
        scope.has_trend = problem.trend().is_some();
        let digits = statements.digits(&mut scope).map_err(located)?;
        let (questions, definitions) =
            statements.questions(&mut scope, &problem).map_err(located)?;
        let kernel_place = source.range(kernel);
        let (files, model) = (std::mem::take(&mut scope.files), scope.model.take());
        Ok(Self { problem, questions, digits, definitions, source, files, model, kernel_place })
    }
}

/// A spec for a fit, which may leave any statement out. Its queries are not read.
#[derive(Clone, Debug)]
pub enum Draft {
    /// It has a domain and a kernel.
    Whole(Box<Spec>),
    /// It lacks one of them.
    Partial {
        /// What it states.
        outline: Box<Outline>,
        /// How many significant digits to print.
        digits: u32,
        /// The files that it names.
        paths: Vec<PathBuf>,
    },
}

impl Draft {
    /// As [`Spec::open_unasked`].
    pub fn open(path: impl AsRef<Path>) -> Result<Self, SpecError> {
        Self::read(read_source(path.as_ref())?)
    }

    /// As [`Spec::parse`].
    pub fn parse(text: &str) -> Result<Self, SpecError> {
        check_size(text)?;
        Self::read(Source::new("spec", text, PathBuf::new()))
    }

    fn read(source: Source) -> Result<Self, SpecError> {
        let located = |fault| source.error(fault);
        let mut scope = Scope::new(&source);
        let statements = Statements::sort(&mut scope).map_err(located)?;
        let states = |keyword: &str| statements.settings.contains_key(keyword);
        if states("model") || states("domain") && states("kernel") {
            return Ok(Self::Whole(Spec::read(source.clone(), false, None)?.into()));
        }
        Ok(Self::Partial {
            outline: statements.outline(&mut scope).map_err(located)?.into(),
            digits: statements.digits(&mut scope).map_err(located)?,
            paths: scope.files.covariances.keys().map(|name| source.folder.join(name)).collect(),
        })
    }

    /// What it states.
    pub fn outline(&self) -> Outline {
        match self {
            Self::Whole(spec) => Outline::from(&spec.problem),
            Self::Partial { outline, .. } => Outline::clone(outline),
        }
    }
}

fn read_source(path: &Path) -> Result<Source, SpecError> {
    let unreadable = |error: table::Error| SpecError::whole(&error.to_string(), None);
    let mut input = Input::open(path).map_err(unreadable)?;
    let text = input.text(limits::SPEC_BYTES).map_err(unreadable)?;
    Ok(Source::new(&input.name, &text, path.parent().unwrap_or(path).into()))
}

fn check_size(text: &str) -> Result<(), SpecError> {
    if text.len() <= limits::SPEC_BYTES {
        return Ok(());
    }
    let error = table::Error::TooLarge { file: "the spec".into(), most_bytes: limits::SPEC_BYTES };
    Err(SpecError::whole(&error.to_string(), None))
}

/// Whether `code` starts with a name or a quote.
fn starts_name(code: &str) -> bool {
    code.starts_with(|c: char| c.is_alphabetic() || "_\"'“‘".contains(c))
}

/// A line that asks something: all of it, and the part after `assert` if it is an assertion.
type QueryLine<'s> = (&'s str, Option<&'s str>);

/// The lines of a spec, by kind.
#[derive(Default)]
struct Statements<'s> {
    /// What follows the keyword of each statement that may stand only once.
    settings: HashMap<String, &'s str>,
    /// The names of the definitions, in order.
    definitions: Vec<&'s str>,
    /// What follows each `where`.
    constraints: Vec<&'s str>,
    queries: Vec<QueryLine<'s>>,
}

impl<'s> Statements<'s> {
    fn sort(scope: &mut Scope<'s>) -> Checked<'s, Self> {
        let mut statements = Self::default();
        for line in scope.source.text.lines() {
            let code = code_of(line)?;
            if !code.is_empty() {
                statements.add(scope, code)?;
            }
        }
        Ok(statements)
    }

    fn add(&mut self, scope: &mut Scope<'s>, code: &'s str) -> Checked<'s, ()> {
        let (word, rest) = head(code);
        match &*folded(word) {
            "assert" => self.queries.push((code, Some(rest))),
            "symbol" => parse(Rule::symbol_line, rest, "symbol a, k, eps")?
                .try_for_each(|name| scope.declare_symbol(name.as_str()))?,
            keyword @ ("let" | "function") => {
                let rule = if keyword == "let" { Rule::let_line } else { Rule::function_line };
                let name = parse(rule, rest, definition_example(rule))?.required().as_str();
                scope.define(name, rule, rest)?;
                self.definitions.push(name);
            }
            "where" if is_statement(rest) => self.constraints.push(rest),
            // A spec may also use these three words as names of its own.
            "where" => self.queries.push((code, None)),
            "trend" | "transform" if !rest.starts_with(char::is_alphabetic) => {
                self.queries.push((code, None));
            }
            // A name of the user's may be `model` too, and is followed by no file's name.
            keyword if KEYWORDS.contains(&keyword) && (keyword != "model" || starts_name(rest)) => {
                let keyword = if keyword == "space" { "kernel" } else { keyword };
                if let Some(earlier) = self.settings.insert(keyword.into(), rest) {
                    let line = scope.source.line_number(earlier);
                    let message = format!("the {keyword} is already stated, on line {line}");
                    let fault = Fault::new(word, message);
                    return Err(if keyword == "domain" { fault.help(ONE_LINE) } else { fault });
                }
            }
            _ if rest.starts_with("in ") || rest.starts_with(['∈']) || rest.starts_with("in[") => {
                return Err(Fault::new(code, "this side is not part of a `domain` statement")
                    .help(ONE_LINE));
            }
            _ => {
                // A misspelt keyword is reported before its statement is missed.
                if !word.is_empty() && !rest.starts_with('(') {
                    parse_query(code)?;
                }
                self.queries.push((code, None));
            }
        }
        if self.queries.len() > limits::QUERIES { Err(too_many_queries(code)) } else { Ok(()) }
    }

    /// The box of a `domain` statement, less what the `where` statements cut from it.
    fn domain(&self, scope: &mut Scope<'s>, code: &'s str) -> Checked<'s, Domain> {
        let whole = scope.read_domain(code)?;
        self.constraints.iter().try_fold(whole, |domain, code| scope.restricted(domain, code))
    }

    fn problem(
        &self,
        scope: &mut Scope<'s>,
        domain: &'s str,
        kernel: &'s str,
    ) -> Checked<'s, Problem> {
        let domain = self.domain(scope, domain)?;
        scope.domain = Some(domain.clone());
        for name in &self.definitions {
            scope.definition(name)?;
        }
        let description = scope.expression(kernel, KERNEL_EXAMPLE)?.kernel()?;
        let mut problem = Problem::new(domain, description).at(kernel)?;
        if let Some(code) = self.settings.get("radius") {
            let read = |scope: &mut Scope<'s>| scope.expression(code, "radius 15")?.plain_formula();
            let (radius, needs) = scope.with_needs(read)?;
            needs.iter().try_for_each(ProblemError::has_value).at(code)?;
            problem = problem.with_radius_formula(radius).at(code)?;
        }
        if let Some(code) = self.settings.get("mean") {
            problem = problem.with_mean(scope.expression(code, "mean 20")?.real()?).at(code)?;
        }
        if let Some(code) = self.settings.get("trend") {
            problem = problem.with_trend(trend(code)?).at(code)?;
        }
        if let Some(code) = self.settings.get("transform") {
            problem = problem.with_transform(transform(code)?);
        }
        if let Some(code) = self.settings.get("norm") {
            problem = problem.with_norm(norm(code)?);
        }
        if let Some(code) = self.settings.get("noise") {
            problem = problem.with_noise(scope.noise(code)?).at(code)?;
        }
        Ok(problem)
    }

    /// The problem of the model's first target. A radius or a norm replaces that of every target.
    fn problem_of_model(&self, scope: &mut Scope<'s>, code: &'s str) -> Checked<'s, Problem> {
        if let Some((keyword, code)) =
            STATED_BY_MODEL.iter().find_map(|own| self.settings.get_key_value(*own))
        {
            return Err(Fault::new(code, format!("the model states the {keyword}")).help(
                "only `radius` and `norm` can be stated again; for another change, fit again",
            ));
        }
        if let Some(code) = self.constraints.first() {
            return Err(Fault::new(code, "the model states the domain")
                .help("for a region, fit again with a spec that has the `where` statement"));
        }
        let argument = scope.expression(code, "model \"model.json\"")?;
        let (name, saved) = scope.saved_model(&argument)?;
        let read = |text: &str| Spec::parse_with(text, Files::default()).map(|spec| spec.problem);
        let mut model =
            NamedModel::new(&name, saved, read).map_err(|cause| Fault::new(code, cause))?;
        if let Some(code) = self.settings.get("radius") {
            let radius = scope.expression(code, "radius 15")?.real()?;
            model.restate(|problem| problem.with_radius(radius.clone())).at(code)?;
        }
        if let Some(code) = self.settings.get("norm") {
            model.restate(|problem| norm(code).map(|norm| problem.with_norm(norm)))?;
        }
        let problem = model.problem().clone();
        (scope.domain, scope.model) = (Some(problem.domain().clone()), Some(model));
        self.definitions.iter().try_for_each(|name| scope.definition(name).map(drop))?;
        Ok(problem)
    }

    fn outline(&self, scope: &mut Scope<'s>) -> Checked<'s, Outline> {
        let stated = |keyword: &str| self.settings.get(keyword).copied();
        scope.domain = stated("domain").map(|code| self.domain(scope, code)).transpose()?;
        if let (None, Some(code)) = (&scope.domain, self.constraints.first()) {
            return Err(Fault::new(code, "`where` keeps a part of the domain, and none is stated")
                .help("add a line such as `domain x in [0, 1], y in [0, 1]`"));
        }
        for name in &self.definitions {
            scope.definition(name)?;
        }
        let mut number = |keyword, example| {
            stated(keyword).map(|code| scope.expression(code, example)?.real()).transpose()
        };
        let (radius, mean) = (number("radius", "radius 15")?, number("mean", "mean 20")?);
        let kernel = |code| scope.expression(code, KERNEL_EXAMPLE)?.kernel();
        let kernel = stated("kernel").map(kernel).transpose()?;
        Ok(Outline {
            domain: scope.domain.clone(),
            kernel,
            radius,
            mean,
            trend: stated("trend").map(trend).transpose()?,
            norm: stated("norm").map(norm).transpose()?.unwrap_or_default(),
            noise: stated("noise").map(|code| scope.noise(code)).transpose()?,
            transform: stated("transform").map(transform).transpose()?,
        })
    }

    fn digits(&self, scope: &mut Scope<'s>) -> Checked<'s, u32> {
        self.settings.get("digits").map_or(Ok(Spec::DEFAULT_DIGITS), |code| {
            scope.expression(code, "digits 10")?.whole("`digits`", 1, limits::DIGITS)
        })
    }

    fn questions(
        &self,
        scope: &mut Scope<'s>,
        problem: &Problem,
    ) -> Checked<'s, (Vec<Question>, Vec<String>)> {
        let in_definitions = scope.quantities.len();
        let (mut questions, mut definitions) = (Vec::new(), Definitions::default());
        for &(code, claim) in &self.queries {
            let asked = match claim {
                Some(claim) => vec![assertion(scope, claim, &mut definitions)?],
                None => queries(scope, code, &mut definitions)?,
            };
            scope.quantities.truncate(in_definitions);
            if questions.len() + asked.len() > limits::QUERIES {
                return Err(too_many_queries(code));
            }
            for (text, query) in asked {
                query.check(problem).map_err(|error| match error {
                    ProblemError::NoRadius => Fault::new(code, error)
                        .help("state the bound on ‖f‖ with a line such as `radius 1`"),
                    _ => Fault::new(code, error),
                })?;
                let is_of_problem = matches!(query, Query::Plan(_))
                    || query.quantities().iter().any(|own| own.figure().is_none());
                if is_of_problem
                    && scope.model.as_ref().is_some_and(|model| !model.has_one_problem())
                {
                    return Err(Fault::new(code, "the model's targets have different specs, so this could be about any of them")
                        .help("`bounds fit --save-spec` writes the spec of one target"));
                }
                definitions.add_query(problem, &query);
                questions.push(Question { text, query, place: scope.source.range(code) });
            }
        }
        Ok((questions, definitions.lines))
    }
}
