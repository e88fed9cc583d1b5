//! `bounds design`: chooses where to sample.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args, ValueHint};
use rbf_bounds::Budget;
use rbf_bounds::answer::{Answer, DesignGoal, Engine};
use rbf_bounds::expr::Real;
use rbf_bounds::language::{Spec, read_points};
use rbf_bounds::problem::{Design, Domain, Figure, FigureKind, PointStream, ProblemError, Query};
use rbf_bounds::report::{Pictures, Results, write_points};
use rbf_bounds::table::{ColumnKind, Place, Reader, Rows, is_standard_output};

use crate::drawing::Drawing;
use crate::mistakes::{self, Kind};
use crate::options::{Formatting, Threads, positive_number};
use crate::outcome::{Failure, Outcome, Status, print_with, tell};
use crate::outputs::{self, Files, named_by};
use crate::work::{Work, is_interrupted};

/// The most points that are still written after Ctrl-C or the time limit.
const QUICK_POINTS: u64 = 100_000;

const EXAMPLE: &str = "Examples:
  bounds design process.rbf --points 40 -o points.csv
  bounds design process.rbf --error 0.5 --given runs.csv -o more.csv
  bounds design --model model.json --maximise yield --points 2 -o next.csv";

#[derive(Args)]
#[command(after_help = EXAMPLE, group = ArgGroup::new("goal").required(true).multiple(true))]
pub struct Arguments {
    /// The spec, or - for standard input. Its queries are not answered
    #[arg(value_hint = ValueHint::FilePath, required_unless_present = "model")]
    spec: Option<PathBuf>,
    /// In place of a spec, a model that has the problem and the samples so far
    #[arg(long, value_name = "MODEL.json", value_hint = ValueHint::FilePath, conflicts_with = "spec")]
    model: Option<PathBuf>,
    /// Choose the runs that narrow the bracket on this target's maximum most
    #[arg(long, value_name = "TARGET", alias = "maximize", group = "goal", conflicts_with_all = ["minimise", "report", "plot"])]
    maximise: Option<String>,
    /// The same for its minimum
    #[arg(long, value_name = "TARGET", alias = "minimize", group = "goal", conflicts_with_all = ["report", "plot"])]
    minimise: Option<String>,
    /// The number of new points [default toward a maximum: 1]
    #[arg(long, value_name = "K", group = "goal")]
    points: Option<u64>,
    /// The error to reach, with as few new points as can be proved enough; toward a maximum, the width that is enough
    #[arg(long, value_name = "EPS", group = "goal", value_parser = positive_number, allow_negative_numbers = true)]
    error: Option<Real>,
    /// Points that are sampled already, or that are under way
    #[arg(long, value_name = "DATA.csv", value_hint = ValueHint::FilePath)]
    given: Option<PathBuf>,
    /// Where to write the new points [default: standard output]
    #[arg(short, long, value_name = "POINTS.csv", value_hint = ValueHint::FilePath)]
    output: Option<PathBuf>,
    #[command(flatten)]
    formatting: Formatting,
    #[command(flatten)]
    drawing: Drawing,
    #[command(flatten)]
    work: Work,
    #[command(flatten)]
    threads: Threads,
}

pub fn run(arguments: Arguments) -> Outcome {
    arguments.threads.install()?;
    let output = arguments.output.clone().unwrap_or_else(|| "-".into());
    let source = arguments.spec.as_ref().or(arguments.model.as_ref()).ok_or("a spec is needed")?;
    let mut files = Files::reading(arguments.given.iter().chain([source]))?;
    let spec = match &arguments.model {
        Some(model) => {
            Spec::open_model(model).map_err(|cause| mistakes::of_file(model, Kind::Json, cause))
        }
        None => {
            Spec::open_unasked(source).map_err(|cause| mistakes::of_file(source, Kind::Spec, cause))
        }
    }?;
    files.guard(spec.paths());
    files.output(&output)?;
    let goals =
        [(FigureKind::Maximum, &arguments.maximise), (FigureKind::Minimum, &arguments.minimise)];
    let figure = goals
        .into_iter()
        .find_map(|(kind, target)| Some(spec.figure(kind, target.as_ref()?)))
        .transpose()?;
    let domain = with_names(
        figure.as_ref().map_or(&spec.problem, Figure::problem).domain(),
        &spec.inputs(),
    )?;
    // The spec may ask for the error of the points that are written here, so those may be renewed.
    let named = named_by(&spec, source);
    let is_named = named.iter().any(|path| Place::of_input(path) == Place::of_output(&output));
    if holds_more_than_points(&output, &domain, is_named) {
        let name = output.display();
        return Err(format!("the points would replace the measurements in {name}; name another file, and give that one to --given").into());
    }
    files.guard(named);
    arguments.drawing.add_to(&mut files)?;
    let read = |path: &PathBuf| {
        let mut table = Reader::open(path)?;
        table.read_as(Rows::Measurements);
        table.expect_names(&domain.names().join(","));
        let points = read_points(&mut table, &domain);
        table.notes().iter().for_each(tell);
        points.map(|points| points.named(&path.display().to_string()))
    };
    let given = arguments.given.as_ref().map(read).transpose()?;
    let destination =
        Destination { domain: &domain, output: &output, formatting: &arguments.formatting };
    match figure {
        Some(figure) => toward(&arguments, &spec, figure, given, destination),
        None => {
            everywhere(&arguments, &spec, joined(&domain, spec.sampled()?, given)?, destination)
        }
    }
}

/// The domain with these names for its axes.
fn with_names(domain: &Domain, names: &[String]) -> Result<Domain, ProblemError> {
    match domain.names() == names {
        true => Ok(domain.clone()),
        false => Domain::new(
            domain.axes().iter().zip(names).map(|(axis, name)| axis.clone().named(name)),
        ),
    }
}

/// The points of both, if there are any.
fn joined(
    domain: &Domain,
    first: Option<Design>,
    second: Option<Design>,
) -> Result<Option<Design>, ProblemError> {
    let (Some(first), Some(second)) = (&first, &second) else { return Ok(first.or(second)) };
    Design::new(domain, first.points().chain(second.points()).flatten().cloned().collect())
        .map(Some)
}

/// Where the points and the brackets go.
#[derive(Clone, Copy)]
struct Destination<'a> {
    domain: &'a Domain,
    output: &'a Path,
    formatting: &'a Formatting,
}

impl Destination<'_> {
    /// Writing the points fails once `limit` is over.
    fn write(
        self,
        points: Option<PointStream>,
        limit: &Budget,
        results: &Results,
    ) -> Result<(), Failure> {
        let Destination { domain, output, formatting } = self;
        let written = points.map(|points| {
            let count = points.remaining();
            outputs::write(output, |out| write_points(domain, points, &mut Limited { out, limit }))
                .map(|path| (count, path))
        });
        let written = written.transpose()?;
        if is_standard_output(output) {
            return Ok(formatting.write(results, &mut io::stderr().lock())?);
        }
        print_with(|out| formatting.write(results, out))?;
        if let Some((count, path)) = written {
            let plural = if count == 1 { "" } else { "s" };
            tell(format_args!("wrote {count} point{plural} to {}", path.display()));
        }
        Ok(())
    }
}

/// A writer that fails once a budget is over.
struct Limited<'a> {
    out: &'a mut dyn Write,
    limit: &'a Budget,
}

impl Write for Limited<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.limit.is_over() {
            Err(io::ErrorKind::TimedOut.into())
        } else {
            self.out.write(bytes)
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

/// Chooses the runs that narrow the bracket on a maximum or a minimum.
fn toward(
    arguments: &Arguments,
    spec: &Spec,
    figure: Figure,
    pending: Option<Design>,
    destination: Destination,
) -> Outcome {
    let (count, query) =
        (arguments.points.unwrap_or(1) as usize, Query::Quantity(figure.clone().into()));
    let (runs, answers) = arguments.work.spend(|budget| {
        let mut engine = Engine::new(figure.problem()).with_budget(budget);
        (
            engine.runs_toward(&figure, count, pending.as_ref()),
            engine.answer_all(std::slice::from_ref(&query)),
        )
    })?;
    let (mut runs, answers) = (runs?, answers?);
    let ends = match &answers.answers[0] {
        Answer::Bracket(bracket) => {
            bracket.lower.value().number().zip(bracket.upper.value().number())
        }
        _ => None,
    };
    if ends
        .zip(arguments.error.as_ref())
        .is_some_and(|((lower, upper), most)| (upper - lower).is_at_most(most))
    {
        tell("the bracket is narrow enough already, so no run is needed");
        runs = Design::new(destination.domain, Vec::new())?;
    } else if runs.len() < count && answers.complete {
        tell("no further point was found where a run could narrow the bracket");
    }
    destination.write(
        Some(runs.into()),
        &Budget::default(),
        &Results::new(figure.problem(), [query], &answers, spec.digits),
    )?;
    Ok(Status::Done)
}

/// Chooses the points that lower the error over the whole domain.
fn everywhere(
    arguments: &Arguments,
    spec: &Spec,
    given: Option<Design>,
    destination: Destination,
) -> Outcome {
    let goal = match (arguments.points, arguments.error.clone()) {
        (Some(points), None) => DesignGoal::Points(points),
        (None, Some(error)) => DesignGoal::Error(error),
        _ => {
            return Err(
                "--points cannot be used with --error, except toward a maximum or a minimum".into(),
            );
        }
    };
    if spec.problem.radius_formula().is_none() && arguments.model.is_none() {
        let help = "add a line such as `radius 1`. For --points and exact samples, any radius gives the same points";
        return Err(format!("{}; {help}", ProblemError::NoRadius).into());
    }
    let (designed, engine, budget) = arguments.work.spend(|budget| {
        let mut engine =
            Engine::new(&spec.problem).with_budget(budget.clone()).with_digits(spec.digits);
        (engine.design(goal, given.clone()), engine, budget)
    })?;
    let designed = designed?;
    let is_long = designed.points().is_some_and(|points| points.remaining() > QUICK_POINTS);
    if is_long && is_interrupted() {
        tell("interrupted; the design is too large to write at once, so nothing is written");
        return Ok(Status::Interrupted);
    }
    let (queries, answers) = designed.answers(&engine);
    let results = Results::new(&spec.problem, queries, &answers, spec.digits);
    let limit = if is_long { budget } else { Budget::default() };
    match destination.write(designed.points(), &limit, &results) {
        Err(_) if limit.is_over() => {
            tell("the time ran out before the whole design was written, so no file is replaced");
            return Ok(Status::Unmet);
        }
        written => written?,
    }
    if designed.error.is_none() {
        tell("no design is proved to reach this error, so none is written");
    }
    let pictures = || Pictures::of_design(&results, &designed, given.as_ref());
    arguments.drawing.write(arguments.drawing.draw(pictures))?;
    Ok(if designed.error.is_some() { Status::Done } else { Status::Unmet })
}

/// Whether `path` is a table of points of this domain with further values beside them. A table that the
/// spec names is taken for one of its points, whatever its columns are called.
fn holds_more_than_points(path: &Path, domain: &Domain, is_named: bool) -> bool {
    if is_standard_output(path) || !path.metadata().is_ok_and(|it| it.is_file() && it.len() > 0) {
        return false;
    }
    let Ok(table) = Reader::open(path) else { return is_named };
    let filled = (0..table.names().len()).filter(|&column| table.kind(column) != ColumnKind::Empty);
    let is_axis = |(index, name): (usize, &String)| *name == format!("x{}", index + 1);
    let is_other_design = table.names().iter().enumerate().all(is_axis);
    let has_axes = domain.names().iter().all(|name| table.column(name).is_ok());
    filled.count() > domain.dimension() && (is_named || has_axes && !is_other_design)
}
