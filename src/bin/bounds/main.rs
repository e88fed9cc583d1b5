//! The `bounds` program: one module a command, each with its `Arguments` and its `run`.

mod check;
mod completions;
mod design;
mod drawing;
mod fit;
mod mistakes;
mod options;
mod outcome;
mod outputs;
mod predict;
mod run;
mod size;
mod sweep;
mod work;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

/// Proved bounds on the samples and neurons that a network needs for a given error.
#[derive(Parser)]
#[command(name = "bounds", version, arg_required_else_help = true, after_help = run::EXAMPLE)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
struct Program {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    run: run::Arguments,
}

#[derive(Subcommand)]
enum Command {
    /// Prove again what a certificate or a model claims, with no search
    Check(check::Arguments),
    /// Choose where to sample, and prove the error of those points
    Design(design::Arguments),
    /// Fit a network to samples, with proved bands and a proved error
    Fit(fit::Arguments),
    /// Evaluate a fitted network and its bands at the points of a table
    Predict(predict::Arguments),
    /// Train perceptrons over a grid of samples and hidden units, and measure their errors
    Sweep(sweep::Arguments),
    /// Estimate from such runs the cheapest samples and hidden units for an error
    Size(size::Arguments),
    /// Print a shell's completion script
    Completions(completions::Arguments),
}

/// Asks glibc to keep the memory of freed matrices, which it otherwise maps and clears anew for each. It
/// keeps blocks up to the largest that was ever freed, if that is below 32 MiB.
fn keep_freed_memory() {
    drop(std::hint::black_box(Vec::<u8>::with_capacity(24 << 20)));
}

fn main() -> ExitCode {
    keep_freed_memory();
    let first = std::env::args_os().nth(1).unwrap_or_default();
    if let Some(failure) = mistakes::misspelt_command(&Program::command(), &first.to_string_lossy())
    {
        return outcome::exit_code(Err(failure));
    }
    let program = Program::parse();
    let Some(command) = program.command else { return outcome::exit_code(run::run(program.run)) };
    outcome::exit_code(match command {
        Command::Check(arguments) => check::run(arguments),
        Command::Design(arguments) => design::run(arguments),
        Command::Fit(arguments) => fit::run(arguments),
        Command::Predict(arguments) => predict::run(arguments),
        Command::Sweep(arguments) => sweep::run(arguments),
        Command::Size(arguments) => size::run(arguments),
        Command::Completions(arguments) => completions::run(arguments),
    })
}
