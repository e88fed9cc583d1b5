//! A file to read, or standard input.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use super::error::Error;

/// A source of bytes, with its name.
pub struct Input {
    /// What messages call it.
    pub name: String,
    pub(super) source: Box<dyn Read + Send>,
    /// Its size in bytes, or 0 where that is not known beforehand, as for a pipe.
    size: u64,
}

impl Input {
    /// Opens a file, or standard input if `path` is `-`.
    pub fn open(path: &Path) -> Result<Input, Error> {
        if path == Path::new("-") {
            return Ok(Input {
                name: "standard input".to_owned(),
                source: Box::new(io::stdin()),
                size: 0,
            });
        }
        let name = path.display().to_string();
        match File::open(path) {
            Ok(file) => {
                let size = file.metadata().map_or(0, |metadata| metadata.len());
                Ok(Input { name, source: Box::new(file), size })
            }
            Err(cause) => Err(Error::Read { file: name, cause }),
        }
    }

    /// All of its text, unless it has more than `most_bytes`, which is a whole number of MiB.
    pub fn text(&mut self, most_bytes: usize) -> Result<String, Error> {
        let (file, mut bytes) = (self.name.clone(), Vec::new());
        if self.size > most_bytes as u64 {
            return Err(Error::TooLarge { file, most_bytes });
        }
        match self.source.by_ref().take(most_bytes as u64 + 1).read_to_end(&mut bytes) {
            Err(cause) => Err(Error::Read { file, cause }),
            Ok(count) if count > most_bytes => Err(Error::TooLarge { file, most_bytes }),
            Ok(_) => Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned()),
        }
    }
}
