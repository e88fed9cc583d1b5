//! The camera-robot mapping. The paper gives its five inputs and three outputs; the geometry is ours.
//!
//! The arm turns on its base and bends at a shoulder and an elbow, with two links of 0.5 m. A pinhole
//! camera at the wrist looks straight down at a ball. The task is to find the turn of each joint that
//! brings the wrist to the ball. The base's own angle plays no part, by symmetry.

use std::ops::Range;

use nalgebra::DMatrix;
use rand::{Rng, RngExt};

use super::perceptron::Dataset;

pub(super) const INPUTS: usize = 5;
pub(super) const OUTPUTS: usize = 3;

/// The length of each link, and the ball's diameter, in metres.
const LINK: f64 = 0.5;
const BALL: f64 = 0.05;
/// Degrees above the horizontal, and degrees from a straight arm.
const SHOULDER: Range<f64> = 70.0..100.0;
const ELBOW: Range<f64> = -120.0..-80.0;
/// The image's extent at focal length 1, and the ball's depth below the camera in metres.
const IMAGE: Range<f64> = -0.35..0.35;
const DEPTH: Range<f64> = 0.1..0.4;

/// Random scenes. Inputs: the shoulder's and the elbow's angle, and the ball's two coordinates and
/// diameter in the image. Outputs: the turns of base, shoulder and elbow, in degrees.
pub(super) fn scenes(count: usize, random: &mut impl Rng) -> Dataset {
    let scene = |_| {
        let [shoulder, elbow, outward, sideways, depth] =
            [SHOULDER, ELBOW, IMAGE, IMAGE, DEPTH].map(|range| random.random_range(range));
        [shoulder, elbow, outward, sideways, BALL / depth]
    };
    let scenes: Vec<[f64; INPUTS]> = (0..count).map(scene).collect();
    Dataset {
        inputs: DMatrix::from_row_iterator(count, INPUTS, scenes.iter().flatten().copied()),
        targets: DMatrix::from_row_iterator(count, OUTPUTS, scenes.into_iter().flat_map(turns)),
    }
}

/// The wrist's distance from the base's axis, and its height above the shoulder.
fn wrist(shoulder: f64, elbow: f64) -> (f64, f64) {
    let (upper, lower) = (shoulder.to_radians(), (shoulder + elbow).to_radians());
    (LINK * (upper.cos() + lower.cos()), LINK * (upper.sin() + lower.sin()))
}

fn turns([shoulder, elbow, outward, sideways, diameter]: [f64; INPUTS]) -> [f64; OUTPUTS] {
    let (reach, height) = wrist(shoulder, elbow);
    let depth = BALL / diameter;
    let (x, y, z) = (reach + outward * depth, sideways * depth, height - depth);
    let reach = x.hypot(y);
    // The two links and the line from shoulder to ball make an isosceles triangle.
    let corner = (reach.hypot(z) / (2.0 * LINK)).acos().to_degrees();
    let elevation = z.atan2(reach).to_degrees();
    [y.atan2(x).to_degrees(), elevation + corner - shoulder, -2.0 * corner - elbow]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_turns_bring_the_wrist_to_the_ball() {
        let data = scenes(2000, &mut crate::empirical::stream([1, 2, 3, 4]));
        for (seen, turn) in data.inputs.row_iter().zip(data.targets.row_iter()) {
            let (before, depth) = (wrist(seen[0], seen[1]), BALL / seen[4]);
            let after = wrist(seen[0] + turn[1], seen[1] + turn[2]);
            let (sine, cosine) = turn[0].to_radians().sin_cos();
            assert!((after.0 * cosine - before.0 - seen[2] * depth).abs() < 1e-12);
            assert!((after.0 * sine - seen[3] * depth).abs() < 1e-12);
            assert!((after.1 - before.1 + depth).abs() < 1e-12);
        }
    }
}
