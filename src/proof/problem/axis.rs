//! One side of a box.

use std::fmt;
use std::sync::Arc;

use rug::Rational;

use super::{MAX_CATEGORIES, ProblemError, date_of};
use crate::expr::{IntoReal, Real};
use crate::number::exact_decimal;

/// One side of a box: an interval of positive length or some categories, with the input's name if it
/// has one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Axis {
    name: Option<String>,
    lower: Real,
    upper: Real,
    kind: Kind,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Kind {
    Numbers,
    Dates,
    Categories(Arc<[String]>),
}

/// A text in quotes, as a spec has it.
pub(crate) fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('"', "\"\""))
}

/// A name as a spec has it: in quotes, unless it is one plain word.
pub(super) fn spelled(name: &str) -> String {
    let is_word = name.starts_with(char::is_alphabetic)
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if is_word { name.to_owned() } else { quoted(name) }
}

impl Axis {
    /// The interval from `lower` to `upper`.
    pub fn new(lower: impl IntoReal, upper: impl IntoReal) -> Result<Self, ProblemError> {
        let (lower, upper) = (lower.into_real()?, upper.into_real()?);
        if lower.is_below(&upper) {
            Ok(Self { name: None, lower, upper, kind: Kind::Numbers })
        } else {
            Err(ProblemError::EmptyInterval { lower, upper })
        }
    }

    /// The axis with these categories. A point's coordinate on it is the index of one, from 0.
    pub fn of_categories(names: &[impl AsRef<str>]) -> Result<Self, ProblemError> {
        if !(1..=MAX_CATEGORIES).contains(&names.len()) {
            return Err(ProblemError::Categories);
        }
        let names: Vec<String> = names.iter().map(|name| name.as_ref().trim().to_owned()).collect();
        let is_bad = |&(index, name): &(usize, &String)| {
            name.is_empty() || name.contains(char::is_control) || names[..index].contains(name)
        };
        if let Some((_, name)) = names.iter().enumerate().find(is_bad) {
            return Err(ProblemError::Category(name.clone()));
        }
        // On the unit cube, every category is then a binary64 number.
        let upper = (names.len() - 1).next_power_of_two();
        Ok(Self { kind: Kind::Categories(names.into()), ..Self::new(0, Real::from(upper))? })
    }

    /// The same interval, of days since 1970-01-01, printed as dates. It stays as it is if an end is no date.
    pub fn dated(self) -> Self {
        let is_date = |end: &Real| {
            let spelled = end.as_rational().and_then(date_of);
            spelled.and_then(|text| super::days_of(&text)).is_some()
        };
        match self.kind == Kind::Numbers && is_date(&self.lower) && is_date(&self.upper) {
            true => Self { kind: Kind::Dates, ..self },
            false => self,
        }
    }

    /// Its categories, if it has any.
    pub fn categories(&self) -> Option<&[String]> {
        if let Kind::Categories(names) = &self.kind { Some(names) } else { None }
    }

    /// Whether its coordinates are printed as dates.
    pub fn is_dates(&self) -> bool {
        self.kind == Kind::Dates
    }

    /// A coordinate as the user knows it, exactly: a decimal, a date or a category.
    pub fn spell(&self, coordinate: &Rational) -> Option<String> {
        match &self.kind {
            Kind::Numbers => exact_decimal(coordinate),
            Kind::Dates => date_of(coordinate),
            Kind::Categories(names) => {
                names.get(coordinate.is_integer().then(|| coordinate.numer().to_usize())??).cloned()
            }
        }
    }

    /// The same for a message.
    pub(crate) fn describe(&self, coordinate: &Real) -> String {
        let spelled = coordinate.as_rational().filter(|_| self.is_dates()).and_then(date_of);
        spelled.unwrap_or_else(|| coordinate.to_string())
    }

    /// The same interval for the input called `name`.
    pub fn named(self, name: &str) -> Self {
        Self { name: Some(name.to_owned()), ..self }
    }

    /// The interval between these shares of the way along it, which rise.
    pub(super) fn part(&self, shares: &[Rational; 2]) -> Self {
        if shares[0] == 0 && shares[1] == 1 {
            return self.clone();
        }
        let [lower, upper] = shares.each_ref().map(|t| &self.lower + self.side() * Real::from(t));
        Self { lower, upper, ..self.clone() }
    }

    /// The input's name, if it has one.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// The lower end.
    pub fn lower(&self) -> &Real {
        &self.lower
    }

    /// The upper end.
    pub fn upper(&self) -> &Real {
        &self.upper
    }

    /// The ends of each axis, as kernels take a box.
    pub(crate) fn ends(axes: &[Axis]) -> Vec<(&Real, &Real)> {
        axes.iter().map(|axis| (&axis.lower, &axis.upper)).collect()
    }

    /// The distance between the ends.
    pub fn side(&self) -> Real {
        &self.upper - &self.lower
    }

    /// Whether `value` is proved to lie in the closed interval, or is the index of a category.
    pub fn contains(&self, value: &Real) -> bool {
        if self.categories().is_some() {
            return value.as_rational().and_then(|index| self.spell(index)).is_some();
        }
        self.lower.is_at_most(value) && value.is_at_most(&self.upper)
    }
}

impl fmt::Display for Axis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(name) = &self.name {
            write!(f, "{} in ", spelled(name))?;
        }
        match self.categories() {
            Some(names) => {
                let names: Vec<String> = names.iter().map(|name| quoted(name)).collect();
                write!(f, "{{{}}}", names.join(", "))
            }
            None => write!(f, "[{}, {}]", self.describe(&self.lower), self.describe(&self.upper)),
        }
    }
}
