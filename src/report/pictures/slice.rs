//! Lines and planes through the middle of a domain.

use nalgebra::DMatrix;

use super::scale::Scale;
use crate::number::BINARY64;
use crate::problem::{Domain, Position};

/// The evenly spread points of a curve.
pub(super) const CURVE_POINTS: usize = 300;
/// The share of a side by which a curve stops short of its ends, which rounding could put outside.
const INSET: f64 = 1e-9;

/// The scale of each axis of a domain.
pub(super) fn scales(domain: &Domain, names: &[String]) -> Vec<Scale> {
    let axes = domain.axes().iter().zip(names);
    axes.map(|(axis, name)| Scale::of(name, axis)).collect()
}

/// Ascending places for a curve along an axis. They include the `corners`.
pub(super) fn abscissae(scale: &Scale, corners: &[f64]) -> Vec<f64> {
    let ends = [INSET, 1.0 - INSET].map(|share| scale.at(share));
    let corners = corners.iter().map(|corner| corner.max(ends[0]).min(ends[1]));
    let mut all: Vec<f64> = scale.middles(CURVE_POINTS).chain(ends).chain(corners).collect();
    all.sort_by(f64::total_cmp);
    all
}

/// Points, one a row, with these coordinates on the `varied` axes and in the middle of the others.
pub(super) fn through_middle<const N: usize>(
    scales: &[Scale],
    varied: [usize; N],
    places: &[[f64; N]],
) -> DMatrix<f64> {
    DMatrix::from_fn(places.len(), scales.len(), |row, axis| {
        let index = varied.iter().position(|varied| *varied == axis);
        scales[axis]
            .coordinate(index.map_or_else(|| scales[axis].at(0.5), |index| places[row][index]))
    })
}

/// Says where [`through_middle`] holds the axes that are not `varied`, if there are any.
pub(super) fn held_fixed(scales: &[Scale], varied: &[usize]) -> Option<String> {
    let others = (0..scales.len()).filter(|axis| !varied.contains(axis)).map(|axis| &scales[axis]);
    let category = |scale: &Scale| {
        let name = &scale.names()?[scale.coordinate(scale.at(0.5)) as usize];
        Some(format!("{} is {name}", scale.label))
    };
    let mut parts: Vec<String> = others.clone().filter_map(category).collect();
    if others.count() > parts.len() {
        parts.push("each other input is in the middle of its range".to_owned());
    }
    let last = parts.pop()?;
    let first = if parts.is_empty() { String::new() } else { parts.join(", ") + ", and " };
    Some(format!("In this slice, {first}{last}."))
}

/// The values at some points, with NaN for those that a constraint leaves out. A heat map is blank there.
pub(super) fn masked(domain: &Domain, points: &DMatrix<f64>, mut values: Vec<f64>) -> Vec<f64> {
    let Some(region) = domain.region() else { return values };
    for (value, point) in values.iter_mut().zip(points.row_iter()) {
        if region.locate_in_box(point.iter().map(|&x| x.into())) != Position::Inside {
            *value = f64::NAN;
        }
    }
    values
}

/// The columns of a heat map whose cells each take this many operations at this precision.
pub(super) fn affordable_columns(operations: usize, bits: u32) -> usize {
    let each = if bits > BINARY64 { f64::from(bits) } else { 1.0 };
    ((4e9 / (each * operations as f64)).sqrt() as usize).clamp(30, 200)
}
