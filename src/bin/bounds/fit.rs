//! `bounds fit`: from a table of runs to a network with proved error bars.

use std::path::{Path, PathBuf};

use clap::{Args, value_parser};
use rbf_bounds::approx::Budget;
use rbf_bounds::language::Spec;
use rbf_bounds::network::{Data, Fit, FitError, Size, Validation, choose_problem};
use rbf_bounds::problem::{Domain, Problem};
use rbf_bounds::report::{FitReport, ModelFile, NamedFit, Pictures};
use rbf_bounds::table::{Reader, write_atomically};

use crate::drawing::Drawing;
use crate::options::{Format, Formatting, Threads};
use crate::outcome::{Failure, Outcome, Status, check_output, print, tell};
use crate::work::Work;

#[derive(Args)]
#[command(after_help = "Examples:
  bounds fit runs.csv --target yield -o model.json
  bounds fit runs.csv --target yield --spec process.rbf -o model.json
  bounds fit runs.csv --target yield,purity --spec process.rbf --neurons 20 -o model.json
  bounds fit runs.csv --target yield --spec process.rbf --error 0.5 -o model.json")]
pub struct Arguments {
    /// A CSV file of samples, or - for standard input
    #[arg(value_name = "DATA.csv")]
    data: PathBuf,
    /// The columns to predict
    #[arg(long, value_name = "COLUMNS", allow_hyphen_values = true)]
    target: String,
    /// The columns to predict from [default: the domain's named axes, else every other numeric one]
    #[arg(long, value_name = "COLUMNS", allow_hyphen_values = true)]
    inputs: Option<String>,
    /// The domain and kernel, with any radius, mean and noise [default: chosen from the data]
    #[arg(long, value_name = "SPEC")]
    spec: Option<PathBuf>,
    /// Use at most this many neurons [default: one for each sample]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    neurons: Option<u32>,
    /// Use as few neurons as are found for this proved error over the domain; it needs a radius
    #[arg(long, value_name = "EPS", conflicts_with = "neurons", allow_negative_numbers = true)]
    error: Option<f64>,
    /// Where to write the model [default: nowhere; only report on it]
    #[arg(short, long, value_name = "MODEL.json")]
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
    if let Some(output) = &arguments.output {
        let read = arguments.spec.iter().chain([&arguments.data]).map(PathBuf::as_path);
        check_output(output, &read.collect::<Vec<_>>())?;
    }
    let files = arguments.spec.iter().chain([&arguments.data]).chain(&arguments.output);
    arguments.drawing.check(files)?;
    let spec = arguments.spec.as_ref().map(Spec::open).transpose()?;
    let stated = spec.as_ref().map(|spec| &spec.problem);
    check_radius(stated, &arguments)?;
    let mut table = Reader::open(&arguments.data)?;
    let targets = table.columns(&arguments.target)?;
    let inputs = input_columns(&table, &arguments, &targets, stated.map(Problem::domain))?;
    let (data, without_target) = table.data(&inputs, &targets)?;
    if without_target > 0 {
        tell(format_args!("rows left out for a missing target: {without_target}"));
    }
    let names = |columns: &[usize]| -> Vec<String> {
        columns.iter().map(|&i| table.names()[i].clone()).collect()
    };
    let (inputs, targets) = (names(&inputs), names(&targets));
    let size = match (arguments.neurons, arguments.error) {
        (Some(neurons), _) => Size::Neurons(neurons as usize),
        // The float may be above the decimal that was typed.
        (_, Some(error)) => Size::Error(error.next_down()),
        _ => Size::Full,
    };
    let fitted = arguments.work.spend(|budget| {
        let fits = match stated {
            Some(problem) => fit(problem, &data, targets, size, &budget).map(|fit| vec![fit]),
            None => choose_and_fit(&data, &inputs, targets, size, &budget),
        };
        (fits, budget.is_over())
    })?;
    let digits = spec.map_or(Spec::DEFAULT_DIGITS, |spec| spec.digits);
    match fitted {
        (Ok(fits), is_cut) => {
            let report = FitReport { inputs: &inputs, fits: &fits, digits };
            let pictures = arguments.drawing.draw(|| Pictures::of_fit(&report, &data));
            let status = finish(inputs, fits, digits, !is_cut, &arguments)?;
            arguments.drawing.write(pictures).map(|()| status)
        }
        (Err(error), _) if error.is_contradiction() => {
            tell(format_args!("{}: the data refute the prior: {error}", table.file()));
            Ok(Status::Unmet)
        }
        (Err(error), _) => Err(table.error(error.to_string()).into()),
    }
}

fn fit(
    problem: &Problem,
    data: &Data,
    targets: Vec<String>,
    size: Size,
    budget: &Budget,
) -> Result<NamedFit, FitError> {
    let fit = Fit::new(problem, data, size, budget)?;
    Ok(NamedFit { targets, validations: Validation::of(&fit, data, budget), fit })
}

/// Gives each target a problem of its own.
fn choose_and_fit(
    data: &Data,
    inputs: &[String],
    targets: Vec<String>,
    size: Size,
    budget: &Budget,
) -> Result<Vec<NamedFit>, FitError> {
    // A spec has one statement a line, so it cannot name an axis with a line break.
    let can_name = !inputs.iter().any(|name| name.is_empty() || name.contains(char::is_control));
    let one = |(target, name)| {
        let problem = choose_problem(data, target, if can_name { inputs } else { &[] }, budget)?;
        fit(&problem, &data.for_target(target), vec![name], size, budget)
    };
    targets.into_iter().enumerate().map(one).collect()
}

fn check_radius(problem: Option<&Problem>, arguments: &Arguments) -> Result<(), Failure> {
    match problem.and_then(Problem::radius) {
        None if problem.and_then(Problem::radius_formula).is_some() => {
            Err("a fit needs the radius as a number, not as a symbol".into())
        }
        None if arguments.error.is_some() => {
            Err("--error needs a `radius` in the spec: every error is proportional to it".into())
        }
        _ if arguments.error.is_some_and(|error| !error.is_normal() || error < 0.0) => {
            Err("--error must be a number above 0".into())
        }
        _ => Ok(()),
    }
}

fn input_columns(
    table: &Reader,
    arguments: &Arguments,
    targets: &[usize],
    domain: Option<&Domain>,
) -> Result<Vec<usize>, Failure> {
    let others =
        || table.numeric_columns().into_iter().filter(|column| !targets.contains(column)).collect();
    let Some(domain) = domain else {
        return Ok(arguments
            .inputs
            .as_ref()
            .map_or_else(|| Ok(others()), |list| table.columns(list))?);
    };
    let by_name: Result<Vec<usize>, _> =
        domain.names().iter().map(|name| table.column(name)).collect();
    let columns = match &arguments.inputs {
        Some(list) => {
            // Named axes keep their own columns, in whatever order these are listed.
            let listed = table.columns(list)?;
            let is_listed = |named: &Vec<usize>| {
                domain.is_named()
                    && named.len() == listed.len()
                    && named.iter().all(|column| listed.contains(column))
            };
            by_name.ok().filter(is_listed).unwrap_or(listed)
        }
        None if domain.is_named() && table.has_header() => by_name?,
        None => others(),
    };
    if columns.len() == domain.dimension() || columns.is_empty() {
        return Ok(columns);
    }
    let names: Vec<&str> = columns.iter().take(12).map(|&i| table.names()[i].as_str()).collect();
    let cause = format!(
        "the domain has dimension {}, but the number of inputs is {} ({}); choose them with --inputs",
        domain.dimension(),
        columns.len(),
        names.join(", ")
    );
    Err(table.error(cause).into())
}

/// Writes the model unless the data refute its prior, and reports on it.
fn finish(
    inputs: Vec<String>,
    fits: Vec<NamedFit>,
    digits: u32,
    is_complete: bool,
    arguments: &Arguments,
) -> Outcome {
    let report = FitReport { inputs: &inputs, fits: &fits, digits };
    let text = match arguments.formatting.format() {
        Format::Text => report.text(),
        Format::Json => {
            let mut json = report.json();
            json["complete"] = is_complete.into();
            format!("{json:#}\n")
        }
        Format::Csv => report.csv(),
        Format::Latex => report.latex(),
    };
    let (warnings, refutations) = (report.warnings(), report.refutations());
    let is_reached = fits.iter().all(|named| named.fit.is_reached);
    let output = arguments.output.as_deref().filter(|_| refutations.is_empty());
    if let Some(path) = output {
        let models = fits.into_iter().map(|named| (named.targets, named.fit.model)).collect();
        let file = ModelFile { inputs, models };
        write_atomically(path, |out| file.write(out))?;
    }
    if output == Some(Path::new("-")) {
        tell(text.trim_end())
    } else {
        print(&text)?
    }
    warnings.iter().for_each(|warning| tell(format_args!("warning: {warning}")));
    if !is_complete {
        tell("incomplete: the fit was stopped early, so its bounds are true but may be loose");
    }
    refutations
        .iter()
        .for_each(|refutation| tell(format_args!("{refutation}; no model was written")));
    if let Some(error) = arguments.error.filter(|_| refutations.is_empty() && !is_reached) {
        tell(format_args!(
            "an error of {error} is not reached even with every neuron; `bounds design --given` finds the samples to add"
        ));
    }
    Ok(if is_reached && refutations.is_empty() { Status::Done } else { Status::Unmet })
}
