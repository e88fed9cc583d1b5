//! The integration tests, as one program so that they link once.

mod arithmetic;
mod command_line;
mod empirical;
mod formulas;
mod language;
mod layers;
mod program;
mod sizing;
mod table;
