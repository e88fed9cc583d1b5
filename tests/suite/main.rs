//! The integration tests, as one program so that they link once.

mod answers;
mod arithmetic;
mod closed_forms;
mod command_line;
mod empirical;
mod formulas;
mod language;
mod layers;
mod matrices;
mod program;
mod rates;
mod random_problem;
mod sizing;
mod sup_norm;
mod table;
mod theorems;
