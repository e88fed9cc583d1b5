//! `bounds completions`: a shell's completion script.

use clap::{Args, CommandFactory};
use clap_complete::Shell;

use crate::Program;
use crate::outcome::{Outcome, Status, print};

#[derive(Args)]
#[command(after_help = "Example:
  bounds completions bash > ~/.local/share/bash-completion/completions/bounds")]
pub struct Arguments {
    /// The shell to write for
    shell: Shell,
}

pub fn run(arguments: Arguments) -> Outcome {
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut Program::command(), "bounds", &mut script);
    print(&String::from_utf8_lossy(&script))?;
    Ok(Status::Done)
}
