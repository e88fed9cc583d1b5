//! The integration tests, as one program so that they link once.

mod answers;
mod arithmetic;
mod bands;
mod closed_forms;
mod command_line;
mod designs;
mod empirical;
mod fitting;
mod formulas;
mod kernel_bounds;
mod kernels;
mod language;
mod layers;
mod many_inputs;
mod matrices;
mod mean_square;
mod noise;
mod program;
mod random_problem;
mod rates;
mod scale;
mod sizing;
mod sup_norm;
mod table;
mod theorems;
