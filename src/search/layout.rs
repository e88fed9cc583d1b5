//! Shares a number of points among the axes of a lattice, and lays it on the domain in decimals.

use rug::ops::Pow;
use rug::{Float, Integer, Rational};

use crate::expr::Real;
use crate::problem::{Axis, Domain, Lattice, Levels, TICKS};

/// The most binary digits of a count.
pub const MOST_COUNT_BITS: u32 = 4000;
/// Staggering pays from this many levels.
const LEAST_STAGGERED: u32 = 5;

/// The gap that an axis should have, as a multiple of that of the first staggered one.
fn aspect(lattice: &Lattice, axis: usize) -> f64 {
    let staggered = |axes: &[Levels]| axes.iter().filter(|levels| levels.is_staggered).count();
    match (lattice.axes[axis].is_staggered, staggered(&lattice.axes)) {
        (true, 2) if staggered(&lattice.axes[..axis]) == 1 => 3f64.sqrt(),
        (true, _) => 1.0,
        (false, _) => 1.6,
    }
}

/// A lattice of at most `count` ≥ 1 points, with no rims yet, whose cells are about round when the
/// sides are `scales` long. Each axis has at least `least` levels if the count allows that.
pub fn share(scales: &[f64], count: &Integer, least: u32, may_stagger: bool) -> Lattice {
    let blank = Levels {
        count: 1.into(),
        rim: Vec::new(),
        is_staggered: may_stagger && scales.len() > 1,
        start: Rational::new(),
        tick: Rational::new(),
    };
    let mut lattice = Lattice { axes: vec![blank; scales.len()] };
    loop {
        fill(&mut lattice, scales, count, least, &vec![false; scales.len()]);
        let staggered = || (0..scales.len()).filter(|&axis| lattice.axes[axis].is_staggered);
        let is_alone = staggered().count() == 1;
        let thinnest = staggered().min_by(|&a, &b| scales[a].total_cmp(&scales[b]));
        match thinnest {
            Some(axis) if is_alone || lattice.axes[axis].count < LEAST_STAGGERED.max(least + 1) => {
                lattice.axes[axis].is_staggered = false;
            }
            _ => break,
        }
    }
    // One more level on a thin axis may be out of reach while the long ones can still grow.
    let is_thin: Vec<bool> = lattice.axes.iter().map(|levels| levels.count < 24).collect();
    if is_thin.contains(&true) && is_thin.contains(&false) {
        fill(&mut lattice, scales, count, least, &is_thin);
    }
    // What is left over goes to single axes, the coarsest first.
    let gap = |lattice: &Lattice, axis: usize| {
        scales[axis] / aspect(lattice, axis) / lattice.axes[axis].count.to_f64()
    };
    let mut order: Vec<usize> = (0..scales.len()).collect();
    order.sort_by(|&a, &b| gap(&lattice, b).total_cmp(&gap(&lattice, a)));
    for axis in order {
        let mut larger = lattice.clone();
        larger.axes[axis].count += 1 + u32::from(lattice.axes[axis].is_staggered);
        if larger.count() <= *count && (larger.axes[axis].count < 60 || scales.len() == 1) {
            lattice = larger;
        }
    }
    lattice
}

/// Sets the counts that are not held for the finest common gap that `count` allows.
fn fill(lattice: &mut Lattice, scales: &[f64], count: &Integer, least: u32, is_held: &[bool]) {
    let mut fits = |log_density: f64| {
        for (axis, scale) in scales.iter().enumerate().filter(|(axis, _)| !is_held[*axis]) {
            let gaps = Float::with_val(64, log_density).exp2() * scale / aspect(lattice, axis);
            let levels = &mut lattice.axes[axis];
            let floor = if log_density < -900.0 { 1 } else { least };
            levels.count = (gaps + 1u32).to_integer().unwrap_or_default().max(floor.into());
            if levels.is_staggered {
                levels.count |= 1;
            }
        }
        lattice.count() <= *count
    };
    let (mut low, mut high) = (-1000.0, f64::from(count.significant_bits()) + 400.0);
    for _ in 0..60 {
        let middle = (low + high) / 2.0;
        *(if fits(middle) { &mut low } else { &mut high }) = middle;
    }
    fits(low);
}

/// Sets each start and tick to a short decimal, such that the spans just cover the domain.
pub fn place(lattice: &mut Lattice, domain: &Domain) -> Option<()> {
    let lay = |(levels, axis): (&mut Levels, &Axis)| {
        let (side, span) = (axis.side(), Real::from(levels.span()));
        let tick = side.checked_div(&span).ok()?;
        // A power of ten below `length`/10.
        let grain = |length: &Real| {
            let exponent = length.enclose(64).ln().to_f64() / std::f64::consts::LN_10;
            Rational::from(10).pow(exponent.floor() as i32 - 1)
        };
        let per = |grain: &Rational| Real::from(grain.clone().recip());
        let (coarse, fine) = (grain(&tick), grain(&tick.checked_div(&span).ok()?));
        levels.start = coarse.clone() * (axis.lower() * &per(&coarse)).floor()?;
        let longer = (&side + &Real::from(coarse)).checked_div(&span).ok()?;
        levels.tick = fine.clone() * (&longer * &per(&fine)).ceil()?;
        Some(())
    };
    lattice.axes.iter_mut().zip(domain.axes()).try_for_each(lay)
}

/// The rim whose margin and outer gaps are these fractions of a regular gap.
pub fn rim(gaps: &[f64]) -> Vec<u16> {
    let mut sum = 0.0;
    let level = |(gap, index): (&f64, u16)| {
        sum += gap * f64::from(TICKS);
        (sum.round() as u16).max(index)
    };
    gaps.iter().zip(1..).map(level).collect()
}
