//! Sample points, exactly as the user has them.

use std::fmt;
use std::sync::Arc;

use nalgebra::DMatrix;
use rug::Rational;

use super::{Domain, ProblemError, as_written};
use crate::expr::{NumberError, Real, nearest_f64};

/// Points with exact rational coordinates, in the user's units, that lie in a domain.
#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[serde(into = "Written", try_from = "Written")]
pub struct Design {
    name: Option<Arc<str>>,
    dimension: usize,
    coordinates: Arc<[Rational]>,
}

/// A design in a certificate. Whoever uses one must [check](Design::check) it against the domain.
#[derive(serde::Serialize, serde::Deserialize)]
struct Written {
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    dimension: usize,
    #[serde(with = "as_written")]
    coordinates: Vec<Rational>,
}

impl From<Design> for Written {
    fn from(Design { name, dimension, coordinates }: Design) -> Written {
        let name = name.as_deref().map(str::to_owned);
        Written { name, dimension, coordinates: coordinates.to_vec() }
    }
}

impl TryFrom<Written> for Design {
    type Error = &'static str;

    fn try_from(Written { name, dimension, coordinates }: Written) -> Result<Design, &'static str> {
        if dimension == 0 || coordinates.len() % dimension != 0 {
            return Err("each point of a design must have all its coordinates");
        }
        Ok(Design { name: name.map(Arc::from), dimension, coordinates: coordinates.into() })
    }
}

impl Design {
    /// The points whose coordinates are listed one point after another. There may be none.
    pub fn new(domain: &Domain, coordinates: Vec<Rational>) -> Result<Self, ProblemError> {
        let dimension = domain.dimension();
        let left_over = coordinates.len() % dimension;
        if left_over != 0 {
            ProblemError::one_each("coordinates of the last point", left_over, dimension)?;
        }
        let design = Self { name: None, dimension, coordinates: coordinates.into() };
        design.check(domain).map(|()| design)
    }

    /// The rows of a matrix, each float taken at its exact value.
    pub fn from_matrix(domain: &Domain, points: &DMatrix<f64>) -> Result<Self, ProblemError> {
        ProblemError::one_each("columns", points.ncols(), domain.dimension())?;
        let coordinates: Option<_> =
            points.transpose().iter().map(|value| Rational::from_f64(*value)).collect();
        Self::new(domain, coordinates.ok_or(NumberError::NotFinite)?)
    }

    /// The same points, printed under the name of their file.
    pub fn named(self, name: &str) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// The name, if there is one.
    pub(crate) fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// Other points of the same domain.
    pub(crate) fn with_points<'a>(&self, points: impl Iterator<Item = &'a [Rational]>) -> Self {
        Self {
            name: None,
            dimension: self.dimension,
            coordinates: points.flatten().cloned().collect(),
        }
    }

    /// Checks that every point lies in `domain`.
    pub fn check(&self, domain: &Domain) -> Result<(), ProblemError> {
        ProblemError::one_each("coordinates of a point", self.dimension, domain.dimension())?;
        for (index, axis) in domain.axes().iter().enumerate() {
            let column = self.points().map(|point| &point[index]).zip(1..);
            let others = column.clone().filter(|_| axis.categories().is_some());
            for (value, number) in
                column.clone().min().into_iter().chain(column.max()).chain(others)
            {
                let value = Real::from(value);
                if !axis.contains(&value) {
                    let side = axis.to_string();
                    return Err(ProblemError::PointOutside { number, value, side });
                }
            }
        }
        let Some(region) = domain.region() else { return Ok(()) };
        self.points().zip(1..).try_for_each(|(point, number)| match region.broken_by(point) {
            Some(own) => Err(ProblemError::PointExcluded { number, constraint: own.to_string() }),
            None => Ok(()),
        })
    }

    /// The number of points.
    pub fn len(&self) -> usize {
        self.coordinates.len() / self.dimension
    }

    /// Whether there is no point.
    pub fn is_empty(&self) -> bool {
        self.coordinates.is_empty()
    }

    /// The number of coordinates of a point.
    pub fn dimension(&self) -> usize {
        self.dimension
    }

    /// Each point's coordinates.
    pub fn points(&self) -> std::slice::ChunksExact<'_, Rational> {
        self.coordinates.chunks_exact(self.dimension)
    }

    /// The points as rows, rounded to binary64.
    pub fn to_matrix(&self) -> DMatrix<f64> {
        let coordinates = self.coordinates.iter().map(nearest_f64);
        DMatrix::from_row_iterator(self.len(), self.dimension, coordinates)
    }
}

impl fmt::Display for Design {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.name {
            Some(name) => write!(f, "\"{}\"", name.replace('"', "\"\"")),
            None => write!(f, "{} given points", self.len()),
        }
    }
}
