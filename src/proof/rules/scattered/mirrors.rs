//! The part of the cube that stands for all of it, when the design has mirror symmetries.
//!
//! **Statement.** Let each of some reflections leave the kernel and the design as they are, and let each
//! turn an axis of its own that no other turns. Then the error has its supremum where all those axes are
//! in their lower halves.
//!
//! **Proof.** A reflection only renumbers the samples, so a point and its image have the same error.
//! Apply to a point each reflection whose own axis it has in the upper half.

use rug::Rational;

use super::cell::Cell;
use crate::kernel::UnitKernel;
use crate::problem::{Design, Domain};
use crate::rules::Refusal;
use crate::rules::fact::require;

/// That part. Each mirror lists the axes that it turns, its own first.
pub fn region(
    domain: &Domain,
    kernel: &dyn UnitKernel,
    design: &Design,
    mirrors: &[Vec<usize>],
) -> Result<Cell, Refusal> {
    require(mirrors.is_empty() || domain.is_box(), "a box, for mirrors")?;
    let mut region = Cell::whole(domain.dimension());
    let mut points: Vec<&[Rational]> = design.points().collect();
    points.sort_unstable();
    for mirror in mirrors {
        let own = *mirror.first().ok_or(Refusal("an axis for each mirror"))?;
        let turning = mirrors.iter().filter(|other| other.contains(&own));
        require(turning.count() == 1, "an axis of its own for each mirror")?;
        let is_mirrored = |&axis: &usize| axis < domain.dimension() && kernel.is_mirrored(axis);
        require(mirror.iter().all(is_mirrored), "a kernel that the mirrors leave as it is")?;
        let mut images: Vec<Vec<Rational>> = points.iter().map(|point| point.to_vec()).collect();
        for (index, axis) in domain.axes().iter().enumerate().filter(|(i, _)| mirror.contains(i)) {
            let sum = (axis.lower() + axis.upper()).rational();
            let sum = sum.ok_or(Refusal("a rational middle on each axis of a mirror"))?;
            images.iter_mut().for_each(|image| image[index] = sum.clone() - &image[index]);
        }
        images.sort_unstable();
        require(images == points, "a design that the mirrors leave as it is")?;
        [region, _] = region.halves(own).expect("the axis is in range, and whole");
    }
    Ok(region)
}
