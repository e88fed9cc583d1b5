//! The integration tests, as one program so that they link once.

mod answers;
mod arithmetic;
mod closed_forms;
mod command_line;
mod empirical;
mod formulas;
mod language;
mod layers;
mod program;
mod rates;
mod sizing;
mod table;
