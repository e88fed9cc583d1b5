//! Fits, and what a model does.

use std::sync::Arc;

use pyo3::prelude::*;
use rbf_bounds::nalgebra::DMatrix;
use rbf_bounds::problem::Numbers;
use rbf_bounds::report::FitReport;
use rbf_bounds::table::write_atomically;
use rbf_bounds::{
    Band, Data, Draft, FitError, IntoReal, ModelFile, Precision, Radius, Recipe, Report, Size,
    Spec, Transform, export,
};

use crate::arrays::{Table, decimals, matrix};
use crate::errors::{bad_input, bad_spec, refuted};
use crate::questions::{AxisParts, axes_of};
use crate::work::Work;

/// The rows that are predicted between two looks at the budget.
const CHUNK: usize = 1 << 16;
/// The most rows of a fit whose floats are read as decimals.
const MOST_DECIMAL_ROWS: usize = 20_000;

/// The content of a model's file.
#[pyclass(frozen, module = "rbf_bounds._native")]
pub struct Model(pub Arc<ModelFile>);

/// What a fit is asked to do.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Request {
    inputs: Vec<String>,
    targets: Vec<String>,
    /// For each input, its categories if it has any, and whether it has dates.
    kinds: Vec<(Option<Vec<String>>, bool)>,
    spec: Option<String>,
    radius: Option<f64>,
    suggests_radius: bool,
    neurons: Option<usize>,
    error: Option<f64>,
    is_logarithm: Option<bool>,
    keeps_rows: bool,
}

impl Request {
    fn recipe(&self) -> PyResult<Recipe> {
        let size = match (self.neurons, self.error) {
            (Some(_), Some(_)) => {
                return Err(bad_input("state `neurons` or `error`, and not both"));
            }
            (Some(neurons), None) => Size::Neurons(neurons),
            (None, Some(error)) => Size::Error(error),
            (None, None) => Size::Full,
        };
        let mut recipe = Recipe::default().with_size(size).with_names(&self.inputs);
        if let Some(text) = &self.spec {
            recipe = recipe.with_spec(&Draft::parse(text).map_err(bad_spec)?);
        }
        let stated = self.radius.map(f64::into_real).transpose().map_err(bad_input)?;
        let radius =
            stated.map(Radius::Stated).or(self.suggests_radius.then_some(Radius::Suggested));
        recipe = radius.into_iter().fold(recipe, Recipe::with_radius);
        let transform =
            self.is_logarithm.map(|is| if is { Transform::Log } else { Transform::None });
        recipe = transform.into_iter().fold(recipe, Recipe::with_transform);
        Ok(if self.keeps_rows { recipe.keeping_rows() } else { recipe })
    }

    fn data(&self, points: DMatrix<f64>, values: DMatrix<f64>) -> PyResult<Data> {
        let numbers = |all: DMatrix<f64>| {
            if all.nrows() > MOST_DECIMAL_ROWS { Ok(all.into()) } else { decimals(&all) }
        };
        let mut data = Data::new(numbers(points)?, numbers(values)?);
        for (input, kind) in self.kinds.iter().enumerate() {
            data = data.and_then(|data| match kind {
                (Some(names), _) => data.with_categories(input, names),
                (None, true) => data.with_dates(input),
                (None, false) => Ok(data),
            });
        }
        data.map_err(bad_input)
    }
}

/// The model, its report as JSON and as text, the warnings, and whether the error that was asked for is proved.
type Fitted = (Model, String, String, Vec<String>, bool);

#[pyfunction]
pub fn fit(
    points: &Bound<'_, PyAny>,
    values: &Bound<'_, PyAny>,
    request: Request,
    work: Work,
) -> PyResult<Fitted> {
    let (py, points, values) = (points.py(), matrix(points)?, matrix(values)?);
    work.spend(py, move |budget| {
        let failure = |cause: FitError| match cause.is_contradiction() {
            true => refuted(format!("the data refute the prior: {cause}")),
            false => bad_input(cause),
        };
        let fits = request
            .recipe()?
            .fit(&request.data(points, values)?, &request.targets, budget)
            .map_err(failure)?;
        let (digits, is_complete) = (Spec::DEFAULT_DIGITS, !budget.is_over());
        let report =
            FitReport { inputs: &request.inputs, ignored: &[], fits: &fits, digits, is_complete };
        if let Some(refutation) = report.refutations().first() {
            return Err(refuted(refutation));
        }
        let (json, text, warnings) = (report.json().to_string(), report.text(), report.warnings());
        let is_reached = fits.iter().all(|named| named.fit.is_reached);
        let models = fits.into_iter().map(|named| (named.targets, named.fit.model)).collect();
        Ok((
            Model(ModelFile { inputs: request.inputs, models }.into()),
            json,
            text,
            warnings,
            is_reached,
        ))
    })
}

/// The network that `fit` would give, where one solve finds it.
#[pyfunction]
pub fn network(
    points: &Bound<'_, PyAny>,
    values: &Bound<'_, PyAny>,
    request: Request,
    work: Work,
) -> PyResult<Option<Network>> {
    let (py, points, values) = (points.py(), matrix(points)?, matrix(values)?);
    work.spend(py, move |_| {
        let network = request.recipe()?.network(&request.data(points, values)?);
        Ok(network.map(|network| Network(network.into())))
    })
}

/// A network with nothing proved or estimated.
#[pyclass(frozen, module = "rbf_bounds._native")]
pub struct Network(Arc<rbf_bounds::network::Network>);

#[pymethods]
impl Network {
    fn spec(&self) -> String {
        self.0.problem().to_spec()
    }

    fn axes(&self) -> Vec<AxisParts> {
        axes_of(self.0.problem().domain())
    }

    fn values(&self, points: &Bound<'_, PyAny>) -> PyResult<[Table; 1]> {
        let network = self.0.clone();
        in_chunks(points, network.targets(), move |chunk| {
            Ok(vec![[network.predict(chunk).map_err(bad_input)?]])
        })
    }
}

/// Tables with a row for each point. `parts` gives their columns for some of the points, a few at a time.
fn in_chunks<const N: usize>(
    points: &Bound<'_, PyAny>,
    columns: usize,
    parts: impl Fn(&DMatrix<f64>) -> PyResult<Vec<[DMatrix<f64>; N]>> + Send + 'static,
) -> PyResult<[Table; N]> {
    let (py, points) = (points.py(), matrix(points)?);
    Work::PLAIN.spend(py, move |budget| {
        let rows = points.nrows();
        let mut all = [(); N].map(|()| DMatrix::zeros(rows, columns));
        for start in (0..rows).step_by(CHUNK).take_while(|_| !budget.is_over()) {
            let mut first = 0;
            for own in parts(&points.rows(start, CHUNK.min(rows - start)).into_owned())? {
                for (all, part) in all.iter_mut().zip(&own) {
                    all.view_mut((start, first), part.shape()).copy_from(part);
                }
                first += own[0].ncols();
            }
        }
        Ok(all.map(Table))
    })
}

impl Model {
    /// Tables with a row for each point and a column for each target, from each network's own.
    fn tables<const N: usize>(
        &self,
        points: &Bound<'_, PyAny>,
        own: impl Fn(&rbf_bounds::Model, &DMatrix<f64>) -> PyResult<[DMatrix<f64>; N]> + Send + 'static,
    ) -> PyResult<[Table; N]> {
        let file = self.0.clone();
        let columns = file.models.iter().map(|(targets, _)| targets.len()).sum();
        in_chunks(points, columns, move |chunk| {
            file.models.iter().map(|(_, model)| own(model, chunk)).collect()
        })
    }
}

/// The ends of the bands. A float that lies just outside the domain is tried again as its decimal.
fn band(model: &rbf_bounds::Model, points: &DMatrix<f64>) -> PyResult<[DMatrix<f64>; 2]> {
    let ends =
        |points: Numbers| match model.predict_band(points).map_err(bad_input)?.map(Band::ends) {
            Some(ends) => Ok(ends),
            None if model.refuted_target().is_some() => {
                Err(refuted("the model's samples refute its radius and its noise"))
            }
            None => {
                Err(bad_input("bands need a radius; fit with one, such as radius=\"suggested\""))
            }
        };
    let mut all = ends(points.into())?;
    let outside: Vec<usize> =
        (0..points.nrows()).filter(|&row| all[1][(row, 0)].is_infinite()).collect();
    if !outside.is_empty() {
        for (all, again) in all.iter_mut().zip(ends(decimals(&points.select_rows(&outside))?)?) {
            outside.iter().enumerate().for_each(|(i, &row)| all.set_row(row, &again.row(i)));
        }
    }
    Ok(all)
}

#[pymethods]
impl Model {
    /// The model in this JSON, which messages call `name`.
    #[new]
    fn new(py: Python<'_>, name: String, json: String) -> PyResult<Model> {
        Work::PLAIN.spend(py, move |_| {
            Ok(Model(ModelFile::read(&name, json.as_bytes()).map_err(bad_input)?.into()))
        })
    }

    fn __getnewargs__(&self, py: Python<'_>) -> PyResult<(&'static str, String)> {
        let mut json = Vec::new();
        py.detach(|| self.0.write(&mut json)).map_err(bad_input)?;
        Ok(("a pickled model", String::from_utf8(json)?))
    }

    fn save(&self, py: Python<'_>, path: std::path::PathBuf) -> PyResult<()> {
        let written = py.detach(|| {
            write_atomically(&path, |out| self.0.write(out)).map_err(|cause| cause.to_string())
        });
        written.map_err(pyo3::exceptions::PyOSError::new_err)
    }

    fn inputs(&self) -> Vec<String> {
        self.0.inputs.clone()
    }

    /// Each target's name and spec.
    fn targets(&self) -> Vec<(String, String)> {
        let own = |(targets, model): &(Vec<String>, rbf_bounds::Model)| {
            let spec = model.network().problem().to_spec();
            targets.iter().map(|name| (name.clone(), spec.clone())).collect::<Vec<_>>()
        };
        self.0.models.iter().flat_map(own).collect()
    }

    fn axes(&self) -> Vec<AxisParts> {
        axes_of(self.0.models[0].1.network().problem().domain())
    }

    fn values(&self, points: &Bound<'_, PyAny>) -> PyResult<[Table; 1]> {
        self.tables(points, |model, points| {
            Ok([model.network().predict(points).map_err(bad_input)?])
        })
    }

    fn deviations(&self, points: &Bound<'_, PyAny>) -> PyResult<[Table; 1]> {
        self.tables(points, |model, points| {
            Ok([model.predict_deviations(points).map_err(bad_input)?])
        })
    }

    fn band(&self, points: &Bound<'_, PyAny>) -> PyResult<[Table; 2]> {
        self.tables(points, band)
    }

    fn interval(&self, points: &Bound<'_, PyAny>, level: f64) -> PyResult<[Table; 2]> {
        self.tables(points, move |model, points| {
            model.reading_intervals(points, level).map_err(bad_input)
        })
    }

    /// Writes a C header, and gives its report as JSON.
    fn export(
        &self,
        py: Python<'_>,
        path: std::path::PathBuf,
        name: String,
        is_float: bool,
        work: Work,
    ) -> PyResult<String> {
        let (file, precision) =
            (self.0.clone(), if is_float { Precision::Float } else { Precision::Double });
        let header = work
            .spend(py, move |budget| export(&file, &name, precision, budget).map_err(bad_input))?;
        let written = write_atomically(&path, |out| out.write_all(header.code().as_bytes()));
        written.map_err(|cause| pyo3::exceptions::PyOSError::new_err(cause.to_string()))?;
        Ok(header.json().to_string())
    }
}
