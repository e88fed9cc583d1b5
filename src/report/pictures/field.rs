//! A function's values over a chart: its shades, and its contours.

use super::scale::Scale;

/// The number of shades of a heat map.
pub(super) const SHADES: usize = 20;
/// The colours between which the shades run, from low values to high ones.
const RAMP: [[f64; 3]; 4] =
    [[247.0, 250.0, 252.0], [184.0, 216.0, 230.0], [112.0, 170.0, 208.0], [52.0, 110.0, 172.0]];

/// Values at the middles of a grid's cells, row by row from the bottom.
pub(super) struct Field {
    pub columns: usize,
    pub values: Vec<f64>,
}

/// Which shade a value gets.
pub(super) fn shade_of(scale: &Scale, value: f64) -> usize {
    ((scale.share(value) * SHADES as f64) as usize).min(SHADES - 1)
}

/// The colour of a shade.
pub(super) fn colour_of(shade: usize) -> String {
    let place = (shade as f64 + 0.5) / SHADES as f64 * (RAMP.len() - 1) as f64;
    let (from, to) = (RAMP[place as usize], RAMP[place as usize + 1]);
    let [red, green, blue] = [0, 1, 2].map(|i| (from[i] + place.fract() * (to[i] - from[i])) as u8);
    format!("#{red:02x}{green:02x}{blue:02x}")
}

impl Field {
    /// The points whose values a field of this many columns lists. Its cells are nearly square.
    pub fn grid(x: &Scale, y: &Scale, columns: usize) -> Vec<[f64; 2]> {
        y.middles(columns * 3 / 5).flat_map(|y| x.middles(columns).map(move |x| [x, y])).collect()
    }

    pub fn rows(&self) -> usize {
        self.values.len() / self.columns
    }

    /// Where the field has this level, by marching squares: segments, in shares of the two axes.
    pub fn contour(&self, level: f64) -> Vec<[[f64; 2]; 2]> {
        let height = |[column, row]: [usize; 2]| self.values[row * self.columns + column] - level;
        let crossing = |[from, to]: [[usize; 2]; 2]| {
            let part = height(from) / (height(from) - height(to));
            let along = |i: usize| from[i] as f64 + part * (to[i] as f64 - from[i] as f64) + 0.5;
            (part.is_finite() && (height(from) < 0.0) != (height(to) < 0.0))
                .then(|| [along(0) / self.columns as f64, along(1) / self.rows() as f64])
        };
        let mut segments = Vec::new();
        for (x, y) in (1..self.rows()).flat_map(|y| (1..self.columns).map(move |x| (x, y))) {
            let corners = [[x - 1, y - 1], [x, y - 1], [x, y], [x - 1, y]];
            let sides = (0..4).map(|side| [corners[side], corners[(side + 1) % 4]]);
            let crossings: Vec<[f64; 2]> = sides.filter_map(crossing).collect();
            segments.extend(crossings.as_chunks().0);
        }
        segments
    }
}
