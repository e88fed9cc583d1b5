//! The integration tests, as one program so that they link once.

mod empirical;
mod program;
mod sizing;
mod table;
