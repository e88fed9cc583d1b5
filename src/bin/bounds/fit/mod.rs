//! `bounds fit`: from a table of runs to a network with proved error bars.

mod backstop;
mod columns;

use std::path::PathBuf;

use clap::{Args, ValueEnum, value_parser};
use rbf_bounds::language::{Draft, Spec};
use rbf_bounds::network::{NamedFit, Radius, Recipe, Size};
use rbf_bounds::problem::{Outline, Transform};
use rbf_bounds::report::{FitReport, ModelFile, Pictures};
use rbf_bounds::table::{Ignored, Reader, is_standard_output};

use crate::drawing::Drawing;
use crate::mistakes::{self, Kind};
use crate::options::{Formatting, Threads, positive_number};
use crate::outcome::{Failure, Outcome, Status, print, tell};
use crate::outputs::{self, Files, named_by};
use crate::work::Work;
use columns::Used;

#[derive(Args)]
#[command(after_help = "Examples:
  bounds fit runs.csv --target yield -o model.json
  bounds fit runs.csv --target yield --radius suggested --save-spec chosen.rbf -o model.json
  bounds fit runs.csv --target yield --spec process.rbf -o model.json
  bounds fit runs.csv --target yield,purity --spec process.rbf --neurons 20 -o model.json
  bounds fit runs.csv --target yield --spec process.rbf --error 0.5 -o model.json")]
pub struct Arguments {
    /// A table of samples, as CSV or a workbook, or - for standard input
    #[arg(value_name = "DATA.csv")]
    data: PathBuf,
    /// The columns to predict
    #[arg(long, value_name = "COLUMNS", allow_hyphen_values = true)]
    target: String,
    /// The columns to predict from [default: the domain's named axes, else the other numbers, dates and categories]
    #[arg(long, value_name = "COLUMNS", allow_hyphen_values = true)]
    inputs: Option<String>,
    /// A spec, with any statements left out [default: all is chosen from the data]
    #[arg(long, value_name = "SPEC")]
    spec: Option<PathBuf>,
    /// The radius that bands need: a number, or `suggested` [default: the spec's, if it has one]
    #[arg(long, value_name = "A", value_parser = radius, allow_negative_numbers = true)]
    radius: Option<Radius>,
    /// Use at most this many neurons [default: one for each sample]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    neurons: Option<u32>,
    /// Use as few neurons as are found for this proved error over the domain; it needs a radius
    #[arg(long, value_name = "EPS", conflicts_with = "neurons", allow_negative_numbers = true)]
    error: Option<f64>,
    /// Set no row aside as a gross outlier; with a kernel in the spec, none ever is
    #[arg(long)]
    keep_rows: bool,
    /// Whether to fit the logarithm of the target
    #[arg(long, value_enum, default_value = "auto")]
    transform: Scale,
    /// Where to write the model [default: nowhere; only report on it]
    #[arg(short, long, value_name = "MODEL.json")]
    output: Option<PathBuf>,
    /// Also write the spec that was used, for `bounds design` and for queries
    #[arg(long, value_name = "SPEC")]
    save_spec: Option<PathBuf>,
    #[command(flatten)]
    formatting: Formatting,
    #[command(flatten)]
    drawing: Drawing,
    #[command(flatten)]
    work: Work,
    #[command(flatten)]
    threads: Threads,
}

#[derive(Clone, Copy, ValueEnum)]
enum Scale {
    /// As the spec says; with no kernel there, as the data suggest
    Auto,
    /// The target itself
    None,
    /// Its natural logarithm
    Log,
}

fn radius(text: &str) -> Result<Radius, &'static str> {
    if text.eq_ignore_ascii_case("suggested") {
        return Ok(Radius::Suggested);
    }
    positive_number(text).map(Radius::Stated).or(Err("it must be a number above 0, or `suggested`"))
}

pub fn run(arguments: Arguments) -> Outcome {
    arguments.threads.install()?;
    let open = |path: &PathBuf| {
        Draft::open(path).map_err(|cause| mistakes::of_file(path, Kind::Spec, cause))
    };
    let spec = arguments.spec.as_ref().map(open).transpose()?;
    check_files(&arguments, spec.as_ref())?;
    let outline = spec.as_ref().map(Draft::outline).unwrap_or_default();
    check_radius(spec.as_ref(), &outline, &arguments)?;
    let mut table = Reader::open(&arguments.data)?;
    let Used { data, inputs, targets, ignored } =
        columns::read(&mut table, &arguments.target, arguments.inputs.as_deref(), &outline)?;
    if arguments.save_spec.is_some() && outline.kernel.is_none() && targets.len() > 1 {
        return Err(
            "each target gets a spec of its own, so --save-spec needs a single --target".into()
        );
    }
    let size = match (arguments.neurons, arguments.error) {
        (Some(neurons), _) => Size::Neurons(neurons as usize),
        // The float may be above the decimal that was typed.
        (_, Some(error)) => Size::Error(error.next_down()),
        _ => Size::Full,
    };
    let mut recipe = Recipe::default().with_size(size).with_names(&inputs);
    recipe = spec.iter().fold(recipe, Recipe::with_spec);
    recipe = match arguments.transform {
        Scale::Auto => recipe,
        Scale::None => recipe.with_transform(Transform::None),
        Scale::Log => recipe.with_transform(Transform::Log),
    };
    if let Some(radius) = &arguments.radius {
        recipe = recipe.with_radius(radius.clone());
    }
    if arguments.keep_rows {
        recipe = recipe.keeping_rows();
    }
    let fitted = arguments.work.spend(|budget| {
        let fits = backstop::within(&budget, || recipe.fit(&data, &targets, &budget));
        (fits, budget.is_over())
    })?;
    let digits = match spec {
        Some(Draft::Whole(spec)) => spec.digits,
        Some(Draft::Partial { digits, .. }) => digits,
        None => Spec::DEFAULT_DIGITS,
    };
    match fitted {
        (Ok(fits), is_cut) => {
            let is_complete = !is_cut;
            // The table's notes name the columns that are not used.
            let report =
                FitReport { inputs: &inputs, ignored: &[], fits: &fits, digits, is_complete };
            let pictures = arguments
                .drawing
                .draw(|| Pictures::of_fit(&report, &data).with_notes(table.notes()));
            let spec = arguments.save_spec.as_ref().map(|_| fits[0].spec(&data)).transpose();
            let spec = spec.map_err(|error| table.error(error.to_string()))?;
            let status = finish(inputs, &ignored, (fits, spec), digits, is_complete, &arguments)?;
            arguments.drawing.write(pictures).map(|()| status)
        }
        (Err(error), _) if error.is_contradiction() => {
            tell(format_args!("{}: the data refute the prior: {error}", table.file()));
            Ok(Status::Unmet)
        }
        (Err(error), _) => Err(table.error(error.to_string()).into()),
    }
}

fn check_files(arguments: &Arguments, spec: Option<&Draft>) -> Result<(), Failure> {
    let mut files = Files::reading(arguments.spec.iter().chain([&arguments.data]))?;
    match spec.zip(arguments.spec.as_ref()) {
        Some((Draft::Whole(spec), path)) => files.guard(named_by(spec, path)),
        Some((Draft::Partial { paths, .. }, _)) => files.guard(paths.clone()),
        None => {}
    }
    arguments.output.iter().try_for_each(|path| files.document(path))?;
    arguments.save_spec.iter().try_for_each(|path| files.further("--save-spec", path))?;
    arguments.drawing.add_to(&mut files)
}

fn check_radius(
    spec: Option<&Draft>,
    outline: &Outline,
    arguments: &Arguments,
) -> Result<(), Failure> {
    match outline.radius {
        None if !matches!(arguments.radius, Some(Radius::Stated(_)))
            && matches!(spec, Some(Draft::Whole(spec)) if spec.problem.radius_formula().is_some()) =>
        {
            Err("a fit needs the radius as a number, not as a symbol".into())
        }
        None if arguments.error.is_some() && arguments.radius.is_none() => Err(
            "--error needs a `radius` in the spec, or --radius: every error is proportional to it"
                .into(),
        ),
        _ if arguments.error.is_some_and(|error| !error.is_normal() || error < 0.0) => {
            Err("--error must be a number above 0".into())
        }
        _ => Ok(()),
    }
}

/// Writes the model unless the data refute its prior, and reports on it.
fn finish(
    inputs: Vec<String>,
    ignored: &[Ignored],
    (fits, spec): (Vec<NamedFit>, Option<String>),
    digits: u32,
    is_complete: bool,
    arguments: &Arguments,
) -> Outcome {
    for named in fits.iter().filter(|_| matches!(arguments.radius, Some(Radius::Suggested))) {
        match named.fit.model.network().problem().radius() {
            Some(_) => tell("note: the radius is an estimate, and every bound rests on it"),
            None => tell(format_args!(
                "warning: no radius is suggested for `{}`",
                named.targets.join("`, `")
            )),
        }
    }
    let report = FitReport { inputs: &inputs, ignored, fits: &fits, digits, is_complete };
    let text = arguments.formatting.render(&report);
    let (warnings, refutations) = (report.warnings(), report.refutations());
    let is_reached = fits.iter().all(|named| named.fit.is_reached);
    let output = arguments.output.as_deref().filter(|_| refutations.is_empty());
    if let Some((path, spec)) =
        arguments.save_spec.as_ref().zip(spec).filter(|_| refutations.is_empty())
    {
        outputs::write(path, |out| out.write_all(spec.as_bytes()))?;
    }
    if let Some(path) = output {
        let model = |NamedFit { targets, fit, .. }| {
            (targets, if is_complete { fit.model } else { fit.model.cut_short() })
        };
        let models = fits.into_iter().map(model).collect();
        let file = ModelFile { inputs, models };
        outputs::write(path, |out| file.write(out))?;
    }
    if output.is_some_and(is_standard_output) {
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
