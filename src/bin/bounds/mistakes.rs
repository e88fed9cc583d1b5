//! Help with a file or a word that is in the wrong place on the command line.

use std::fmt::Display;
use std::path::Path;

use crate::outcome::Failure;

/// Why `path` was not read, as `cause`. If its extension says that it is not the `expected` kind of
/// file, that is the cause instead, with the commands that do take it.
pub fn of_file(path: &Path, expected: Kind, cause: impl Display) -> Failure {
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    let (kind, advice) = match extension.to_str() {
        Some("csv" | "tsv" | "xls" | "xlsx") => (
            Kind::Table,
            "a table goes to `bounds fit`, to `bounds predict` after the model, or to `bounds design --given`",
        ),
        Some("json") => (
            Kind::Json,
            "`bounds check` reads a certificate, and `bounds predict` a model; `bounds fit --save-spec` writes a model's spec",
        ),
        Some("rbf") => {
            (Kind::Spec, "`bounds SPEC` answers a spec, and `bounds fit --spec` fits to one")
        }
        _ => (expected, ""),
    };
    if kind == expected || !path.is_file() {
        return cause.to_string().into();
    }
    format!("{} is not {}\n  help: {advice}", path.display(), expected.name()).into()
}

/// What a file holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Spec,
    Table,
    Json,
}

impl Kind {
    fn name(self) -> &'static str {
        match self {
            Kind::Spec => "a spec",
            Kind::Table => "a table",
            Kind::Json => "a file that `bounds` wrote",
        }
    }
}

/// The command that the first argument misspells, unless it names a file.
pub fn misspelt_command(program: &clap::Command, first: &str) -> Option<Failure> {
    let names = program.get_subcommands().map(clap::Command::get_name);
    let (distance, meant) = names.map(|name| (strsim::osa_distance(first, name), name)).min()?;
    let is_near = (1..=meant.len().div_ceil(4)).contains(&distance);
    (is_near && !first.starts_with('-') && !Path::new(first).exists())
        .then(|| format!("`{first}` is no command and no file; did you mean `{meant}`?").into())
}
