//! Columns of words that are read as the indices of categories.

use std::sync::{Mutex, PoisonError};

use super::cell::{Cell, unguarded};
use super::error::clipped;
use super::names::LISTED_NAMES;
use crate::problem::MAX_CATEGORIES;

/// The categories of a column, in order.
pub(super) struct Categories {
    names: Mutex<Vec<String>>,
    /// Whether a new word is a new category, and not an error.
    is_open: bool,
}

/// Whether a cell among words stands for a missing value. `none` is a common category.
pub(super) fn is_absent(text: &str) -> bool {
    Cell::read(text, None) == Cell::Missing && !text.eq_ignore_ascii_case("none")
}

impl Categories {
    /// These and no others.
    pub fn known(names: &[String]) -> Self {
        Self { names: names.to_vec().into(), is_open: false }
    }

    /// Whichever come.
    pub fn open() -> Self {
        Self { names: Mutex::default(), is_open: true }
    }

    pub fn names(&self) -> Vec<String> {
        self.names.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Two that were met, and differ only in letter case.
    pub fn twins(&self) -> Option<[String; 2]> {
        let names = self.is_open.then(|| self.names())?;
        names.iter().enumerate().find_map(|(index, name)| {
            let twin = names[..index].iter().find(|it| it.to_lowercase() == name.to_lowercase())?;
            Some([twin, name].map(|name| clipped(name)))
        })
    }

    /// The index of a cell's category, unless the cell stands for a missing value.
    pub fn index(&self, text: &str) -> Result<Option<usize>, String> {
        let (text, mut names) =
            (unguarded(text).trim(), self.names.lock().unwrap_or_else(PoisonError::into_inner));
        match names.iter().position(|name| name == text) {
            None if is_absent(text) => Ok(None),
            None if !self.is_open => {
                let known: Vec<String> = names
                    .iter()
                    .take(LISTED_NAMES)
                    .map(|name| format!("`{}`", clipped(name)))
                    .collect();
                let more = if names.len() > LISTED_NAMES { ", …" } else { "" };
                Err(format!(
                    "the category `{}` is unknown; the known ones are {}{more}",
                    clipped(text),
                    known.join(", ")
                ))
            }
            None if names.len() == MAX_CATEGORIES => Err(format!(
                "`{}` is not a number, and is past the limit of {MAX_CATEGORIES} categories",
                clipped(text)
            )),
            None => {
                names.push(text.to_owned());
                Ok(Some(names.len() - 1))
            }
            found => Ok(found),
        }
    }
}
