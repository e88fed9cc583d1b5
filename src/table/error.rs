//! What can go wrong with a table.

use std::io;

/// A file that cannot be read or written, with the place and the cause.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The system would not give the file's bytes.
    #[error("cannot read {file}: {cause}")]
    Read {
        /// The file's name.
        file: String,
        /// What the system said.
        cause: io::Error,
    },
    /// The system would not take the file's bytes.
    #[error("cannot write {file}: {cause}")]
    Write {
        /// The file's name.
        file: String,
        /// What the system said.
        cause: io::Error,
    },
    /// The file is too large to be read whole.
    #[error("{file} is larger than the limit of {} MiB", most_bytes >> 20)]
    TooLarge {
        /// The file's name.
        file: String,
        /// The limit.
        most_bytes: usize,
    },
    /// The table as a whole does not serve: it is empty, say, or lacks a column.
    #[error("{file}: {cause}")]
    Table {
        /// The file's name.
        file: String,
        /// What is wrong.
        cause: String,
    },
    /// One row is malformed.
    #[error("{file}, line {line}: {cause}")]
    Row {
        /// The file's name.
        file: String,
        /// The row's first line, from 1.
        line: u64,
        /// What is wrong.
        cause: String,
    },
    /// One cell does not hold what is needed.
    #[error("{file}, line {line}, column `{column}`: {cause}")]
    Cell {
        /// The file's name.
        file: String,
        /// The row's first line, from 1.
        line: u64,
        /// The column's name.
        column: String,
        /// What is wrong.
        cause: String,
    },
}

/// A user's text as a message shows it: short, and on one line.
pub(super) fn clipped(text: &str) -> String {
    clipped_to(text, 60)
}

/// At most `length` characters of `text`, with none that would steer a terminal.
pub(crate) fn clipped_to(text: &str, length: usize) -> String {
    let printable = |c: char| if c.is_control() { ' ' } else { c };
    let ellipsis = text.chars().nth(length).map(|_| '…');
    text.chars().take(length).map(printable).chain(ellipsis).collect()
}
