//! Grids, probes and designs on the part of the cube that constraints leave.

use std::collections::HashSet;

use faer::{Mat, MatRef};

use super::grid::{scatter, scatter_from, stretched};
use crate::number::select;
use crate::problem::{Design, Domain, MARGIN, Region};

/// A region that has a smaller share of its hull is not found by trying the points of a grid.
const LEAST_FILL: f64 = 0.01;
/// With more axes, a grid is too coarse to follow a boundary.
const MOST_GRID_AXES: usize = 4;
/// A grid's points that are within this many of its steps are moved to the boundary.
const REACH: f64 = 0.8;

fn rows(points: &Mat<f64>) -> impl Iterator<Item = Vec<f64>> {
    points.row_iter().map(|row| row.iter().copied().collect())
}

fn matrix(rows: &[Vec<f64>], dimension: usize) -> Mat<f64> {
    Mat::from_fn(rows.len(), dimension, |i, axis| rows[i][axis])
}

/// Multiplies the distance of each point from one of the region's seeds by its factor, and pulls it inside.
fn scaled(region: &Region, points: MatRef<f64>, factor: impl Fn(usize) -> f64) -> Mat<f64> {
    let (seeds, hull) = (region.seeds(), region.hull());
    region.pulled(Mat::from_fn(points.nrows(), points.ncols(), |i, axis| {
        let is_free = !region.depends_on(axis);
        let (x, seed) = (points[(i, axis)], seeds[i / 4 % seeds.len().min(8)][axis]);
        if is_free {
            x
        } else {
            (seed + factor(i) * (x - seed)).clamp(hull[axis][0], hull[axis][1])
        }
    }))
}

/// A share of the way to the boundary, for points that are even in so many dimensions.
fn depth(index: usize, dimension: usize) -> f64 {
    (index as f64 * 0.754_877_666).fract().powf(1.0 / dimension as f64)
}

/// Points of a region in any dimension. A quarter of them lie well inside, and half are driven into its corners.
pub fn probes(region: &Region, count: usize) -> Mat<f64> {
    let dimension = region.hull().len();
    let start = region.pulled(region.in_hull(stretched(scatter(count, dimension), 0.15).as_ref()));
    let once = scaled(region, start.as_ref(), |i| [1.0, depth(i, dimension), 2.0, 4.0][i % 4]);
    let twice = scaled(region, once.as_ref(), |i| [1.0, 1.0, 1.0, 4.0][i % 4]);
    scaled(region, twice.as_ref(), |i| [1.0, 1.0, 1.0, 8.0][i % 4])
}

/// About `total` points of a region, its boundary included. `grid` gives about so many points of the cube, and
/// the number on each axis.
pub fn cut_grid(
    region: &Region,
    total: f64,
    grid: impl Fn(f64) -> (Mat<f64>, Vec<usize>),
) -> Mat<f64> {
    let cut = |all: f64| {
        let (points, sizes) = grid(all);
        let step =
            |([start, end], &size): (&[f64; 2], &usize)| (end - start) / (size.max(2) - 1) as f64;
        let reach: Vec<f64> = region.hull().iter().zip(&sizes).map(|a| REACH * step(a)).collect();
        let moved = |point: Vec<f64>| {
            let mut near = region.is_near(&point, &reach).then(|| point.clone())?;
            region.pull(&mut near, MARGIN);
            let gaps = point.iter().zip(&near).zip(&reach).map(|((a, b), unit)| (a - b) / unit);
            (gaps.map(|gap| gap * gap).sum::<f64>() <= 1.0).then_some(near)
        };
        rows(&region.in_hull(points.as_ref())).filter_map(moved).collect::<Vec<_>>()
    };
    let is_griddable = region.hull().len() <= MOST_GRID_AXES && region.fill() >= LEAST_FILL;
    let all = total / region.fill();
    let mut points = if is_griddable { cut(all) } else { Vec::new() };
    if points.len() as f64 > 1.15 * total {
        points = cut(all * total / points.len() as f64);
    }
    match (total / 2.0..2.0 * total).contains(&(points.len() as f64)) {
        true => matrix(&points, region.hull().len()),
        false => probes(region, total.ceil() as usize),
    }
}

/// Points that fill a domain evenly, from `count` of a sequence that fills its box. There is at least one.
pub fn filling(domain: &Domain, start: u64, count: usize) -> Mat<f64> {
    let points = scatter_from(start, count, domain.dimension());
    let Some(region) = domain.region() else { return points };
    let points = region.in_hull(points.as_ref());
    let inside = rows(&points).enumerate().filter(|(_, point)| region.holds(point));
    let inside: Vec<usize> = inside.map(|(row, _)| row).collect();
    if inside.len() as f64 > LEAST_FILL * count as f64 {
        return select(&points, &inside);
    }
    let depth = |i: usize| depth(start as usize + i, domain.dimension());
    scaled(region, region.pulled(points).as_ref(), depth)
}

/// At most `count` distinct points of a grid on a domain. `grid` gives about as many as it is asked for.
pub fn grid_design(
    domain: &Domain,
    count: usize,
    grid: impl Fn(f64) -> Mat<f64>,
) -> Option<Design> {
    let grids = (0..40).map(|step| grid(count as f64 * 1.1 * 0.97f64.powi(step)));
    let points = grids.into_iter().find(|points| points.nrows() <= count)?;
    let (design, mut seen) = (Design::near(domain, points.as_ref(), 6)?, HashSet::new());
    Some(design.with_points(design.points().filter(|point| seen.insert(*point))))
}
