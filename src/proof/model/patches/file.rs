//! Patches in a model's file. Long lists are little-endian bytes in base64, as `docs/models.md` says.

use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use faer::{Mat, MatRef};
use serde::{Deserialize, Serialize};

use super::{Members, Patches, Survey, Tiling, Values, Witness};
use crate::model::Chosen;
use crate::problem::{Patched, Problem, Transform};
use crate::rules::Refusal;

/// What stands for a box that stays whole, among the axes of the cuts.
const WHOLE: u32 = u32::MAX;

#[derive(Serialize, Deserialize)]
pub(in crate::proof::model) struct PatchesLayout {
    /// The domain whose unit cube the points are in.
    domain: String,
    /// The transform that the values have been through, if any.
    #[serde(skip_serializing_if = "Option::is_none")]
    transform: Option<String>,
    margin: f64,
    axes: String,
    cuts: String,
    points: String,
    sizes: String,
    neurons: String,
    members: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    lumps: String,
    /// These two are there if the network is a blend.
    #[serde(skip_serializing_if = "Option::is_none")]
    weights: Option<String>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    trend: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    samples: Option<SamplesLayout>,
    /// The names of the columns of the points and of the values.
    pub inputs: Vec<String>,
    pub targets: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct SamplesLayout {
    values: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    repeats: String,
    point_error: f64,
    value_errors: Vec<f64>,
    /// For each target, some rows and their weights.
    witnesses: Vec<[String; 2]>,
    #[serde(default, skip_serializing_if = "Chosen::is_empty")]
    chosen: Chosen,
}

/// What is read from a [`PatchesLayout`].
pub(in crate::proof::model) struct Contents {
    pub patches: Arc<Patches>,
    /// The weights and the trend's coefficients of a blend.
    pub blend: Option<[Mat<f64>; 2]>,
    pub survey: Option<Survey>,
}

fn encode<const N: usize>(numbers: impl Iterator<Item = [u8; N]>) -> String {
    STANDARD.encode(numbers.collect::<Vec<_>>().as_flattened())
}

fn floats<'a>(numbers: impl IntoIterator<Item = &'a f64>) -> String {
    encode(numbers.into_iter().map(|number| number.to_le_bytes()))
}

fn integers(numbers: impl IntoIterator<Item = u32>) -> String {
    encode(numbers.into_iter().map(u32::to_le_bytes))
}

/// One column after another.
fn matrix(numbers: MatRef<f64>) -> String {
    floats((0..numbers.ncols()).flat_map(|j| crate::number::column(numbers, j)))
}

fn decode<T, const N: usize>(
    field: &str,
    text: &str,
    number: fn([u8; N]) -> T,
) -> Result<Vec<T>, String> {
    let bytes = STANDARD.decode(text).ok().filter(|bytes| bytes.len() % N == 0);
    let bytes =
        bytes.ok_or_else(|| format!("`{field}` must be numbers of {N} bytes, in base64"))?;
    Ok(bytes.as_chunks().0.iter().copied().map(number).collect())
}

fn read_floats(field: &str, text: &str) -> Result<Vec<f64>, String> {
    let numbers = decode(field, text, f64::from_le_bytes)?;
    match numbers.iter().all(|number| number.is_finite()) {
        true => Ok(numbers),
        false => Err(format!("an entry of `{field}` is not a number")),
    }
}

fn read_integers(field: &str, text: &str) -> Result<Vec<u32>, String> {
    decode(field, text, u32::from_le_bytes)
}

fn read_matrix(field: &str, text: &str, columns: usize) -> Result<Mat<f64>, String> {
    let numbers = read_floats(field, text)?;
    if columns == 0 || numbers.len() % columns != 0 {
        return Err(format!("`{field}` must have {columns} columns of one length"));
    }
    Ok(MatRef::from_column_major_slice(&numbers, numbers.len() / columns, columns).to_owned())
}

fn transform_of(problem: &Problem) -> Option<String> {
    (problem.transform() != Transform::None).then(|| problem.transform().to_string())
}

impl PatchesLayout {
    /// `blend` has the weights and the trend's coefficients.
    pub fn new(
        problem: &Problem,
        (inputs, targets): (&[String], &[String]),
        patches: &Patches,
        blend: Option<[MatRef<f64>; 2]>,
        survey: Option<&Survey>,
    ) -> PatchesLayout {
        let samples = |Survey { values, witnesses, chosen, .. }: &Survey| SamplesLayout {
            values: matrix(values.means.as_ref()),
            repeats: floats(&values.repeats),
            point_error: values.slack,
            value_errors: values.errors.iter().map(|error| error.min(f64::MAX)).collect(),
            witnesses: witnesses
                .iter()
                .map(|(it, _)| [integers(it.rows.iter().copied()), floats(&it.weights)])
                .collect(),
            chosen: chosen.clone(),
        };
        let (tiling, each) =
            (&patches.tiling, || (0..patches.count()).map(|patch| patches.members(patch)));
        PatchesLayout {
            domain: problem.domain().to_string(),
            transform: transform_of(problem),
            margin: tiling.margin(),
            axes: integers(tiling.cuts().map(|cut| cut.map_or(WHOLE, |(axis, _)| axis as u32))),
            cuts: encode(tiling.cuts().map(|cut| cut.map_or(0.0, |(_, at)| at).to_le_bytes())),
            points: matrix((*patches.points).as_ref()),
            sizes: integers(each().map(|members| members.rows.len() as u32)),
            neurons: integers(each().map(|members| members.centres as u32)),
            members: integers(patches.members.iter().copied()),
            lumps: floats(&patches.lumps),
            weights: blend.map(|[weights, _]| matrix(weights)),
            trend: blend.map_or(String::new(), |[_, coefficients]| matrix(coefficients)),
            samples: survey.map(samples),
            inputs: inputs.to_vec(),
            targets: targets.to_vec(),
        }
    }

    /// The length of its longest lists.
    pub fn bytes(&self) -> usize {
        let samples = self.samples.iter().flat_map(|samples| [&samples.values, &samples.repeats]);
        let lists = [&self.points, &self.members, &self.lumps, &self.trend].into_iter();
        lists.chain(&self.weights).chain(samples).map(String::len).sum()
    }

    fn patches(&self, problem: &Problem) -> Result<Patches, String> {
        if self.transform != transform_of(problem) {
            return Err("its patches are of another `transform` than its spec has".to_owned());
        }
        if self.domain != problem.domain().to_string() {
            return Err(format!(
                "its patches are of the domain {}, which its spec does not have",
                self.domain
            ));
        }
        let (axes, places) = (read_integers("axes", &self.axes)?, read_floats("cuts", &self.cuts)?);
        let cut = |(&axis, at): (&u32, f64)| (axis != WHOLE).then_some((axis as usize, at));
        let cuts: Vec<_> = axes.iter().zip(places).map(cut).collect();
        let tiling = Tiling::new(problem.dimension(), self.margin, &cuts);
        let tiling =
            tiling.ok_or("its `axes`, `cuts` and `margin` do not divide the domain into boxes")?;
        let (sizes, neurons) =
            (read_integers("sizes", &self.sizes)?, read_integers("neurons", &self.neurons)?);
        let members = read_integers("members", &self.members)?;
        if sizes.len() != neurons.len()
            || sizes.iter().map(|&size| size as usize).sum::<usize>() != members.len()
        {
            return Err("its `sizes` must count its `members`, with `neurons` for each".to_owned());
        }
        let mut rest = &members[..];
        let each = sizes.iter().zip(neurons).map(|(&size, centres)| Members {
            rows: rest.split_off(..size as usize).unwrap_or_default(),
            centres: centres as usize,
        });
        let points = Arc::new(read_matrix("points", &self.points, problem.dimension())?);
        Patches::new(tiling, points, each, read_floats("lumps", &self.lumps)?)
            .map_err(|refusal| format!("it needs {}", refusal.0))
    }

    pub fn read(&self, problem: &Problem, targets: usize) -> Result<Contents, String> {
        let blend = |weights: &String| {
            Ok::<_, String>([
                read_matrix("weights", weights, targets)?,
                read_matrix("trend", &self.trend, targets)?,
            ])
        };
        let (patches, blend) =
            rayon::join(|| self.patches(problem), || self.weights.as_ref().map(blend).transpose());
        let patches = Arc::new(patches?);
        let survey = |samples: &SamplesLayout| {
            let values = Values {
                means: read_matrix("values", &samples.values, targets)?,
                errors: samples.value_errors.clone(),
                repeats: read_floats("repeats", &samples.repeats)?,
                slack: samples.point_error,
            };
            let survey =
                Survey::new(problem, patches.clone(), Arc::new(values), samples.chosen.clone());
            let mut survey = survey.map_err(|refusal| format!("it needs {}", refusal.0))?;
            for (target, [rows, weights]) in samples.witnesses.iter().enumerate().take(targets) {
                let (rows, weights) =
                    (read_integers("witnesses", rows)?, read_floats("witnesses", weights)?);
                survey.offer(target, Witness { rows, weights });
            }
            Ok::<_, String>(survey)
        };
        let survey =
            self.samples.as_ref().filter(|_| problem.radius().is_some()).map(survey).transpose()?;
        Ok(Contents { patches, blend: blend?, survey })
    }
}

impl Survey {
    /// Its rows as a question takes them, given the names of the inputs and of all targets.
    pub fn patched(&self, names: (&[String], &[String]), target: usize) -> Option<Patched> {
        let layout =
            PatchesLayout::new(&self.prior.problem, names, &self.patches, None, Some(self));
        Some(Patched { count: self.count(), target, layout: serde_json::to_value(layout).ok()? })
    }

    /// From such rows. It has no least radius unless `is_weighed`, since that takes a while.
    pub fn of_patched(
        problem: &Problem,
        patched: &Patched,
        is_weighed: bool,
    ) -> Result<Survey, Refusal> {
        let read = || {
            let mut layout = PatchesLayout::deserialize(&patched.layout).ok()?;
            if !is_weighed {
                layout.samples.as_mut()?.witnesses.clear();
            }
            layout.read(problem, layout.targets.len()).ok()?.survey
        };
        let survey =
            read().filter(|it| it.count() == patched.count && patched.target < it.targets());
        survey.ok_or(Refusal("the rows of a model of this problem"))
    }
}
