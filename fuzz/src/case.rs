//! A problem with samples of a function whose norm is known, and what a model of them must satisfy.

use rbf_bounds::language::Spec;
use rbf_bounds::network::{Data, Estimates, Model};
use rbf_bounds::number::{Rounding, round_to_digits};
use rbf_bounds::problem::{Norm, Numbers, Problem};
use rug::{Float, Rational};

use crate::Draw;
use crate::kernel::{DEFINITION, Reference, power_of_ten, wide};

type Point = Vec<Rational>;

/// Σ wⱼK(·, zⱼ).
struct Function {
    kernel: Reference,
    terms: Vec<(Float, Point)>,
}

impl Function {
    fn at(&self, x: &[Rational]) -> Float {
        let term = |(weight, centre): &(Float, Point)| (self.kernel.value)(x, centre) * weight;
        self.terms.iter().map(term).fold(wide(Rational::ZERO), |sum, term| sum + term)
    }

    fn slope(&self, x: &[Rational], axis: usize) -> Float {
        let moved = |sign: i32| {
            let mut x = x.to_vec();
            x[axis] += Rational::from(sign) >> 400;
            self.at(&x)
        };
        (moved(1) - moved(-1)) << 399
    }

    fn norm(&self) -> Float {
        let term = |(weight, centre): &(Float, Point)| self.at(centre) * weight;
        self.terms.iter().map(term).fold(wide(Rational::ZERO), |sum, term| sum + term).sqrt()
    }

    /// Adds the multiples of K(·, x) that make it 0 at each of `zeros`.
    fn vanish_at(&mut self, zeros: &[Point]) {
        let first = self.terms.len();
        self.terms.extend(zeros.iter().map(|x| (wide(Rational::ZERO), x.clone())));
        let row = |x: &Point| {
            let entries = zeros.iter().map(|y| (self.kernel.value)(x, y));
            entries.chain([-self.at(x)]).collect::<Vec<_>>()
        };
        let mut rows: Vec<_> = zeros.iter().map(row).collect();
        let floors: Vec<Float> = (0..rows.len()).map(|i| rows[i][i].clone() >> 300).collect();
        let mut pivots = Vec::new();
        for i in 0..rows.len() {
            let pivot = rows[i].clone();
            if pivot[i] > floors[i] {
                for (_, row) in rows.iter_mut().enumerate().filter(|(other, _)| *other != i) {
                    let factor = row[i].clone() / &pivot[i];
                    row.iter_mut().zip(&pivot).for_each(|(entry, above)| *entry -= &factor * above);
                }
                pivots.push(i);
            }
        }
        for i in pivots {
            self.terms[first + i].0 = rows[i][zeros.len()].clone() / &rows[i][i];
        }
    }
}

/// The unknown function is the mean plus a sum of kernel translates.
pub struct Case {
    /// Its radius is at least the norm, and often just above it.
    pub problem: Problem,
    /// Where the function is sampled.
    pub points: Numbers,
    /// The samples, with noise that the problem allows.
    pub values: Numbers,
    /// The norm of the function less the mean.
    pub norm: Float,
    probes: Vec<Point>,
    mean: Rational,
    function: Function,
}

fn side(draw: &mut Draw) -> [Rational; 2] {
    let (low, width) = match draw.below(10) {
        0..=4 => ((0, 1), (1, 1)),
        5 => ((1, 10), (7, 10)),
        6 => ((-1, 1), (2, 1)),
        7 => ((20, 1), (60, 1)),
        8 => ((1_700_000_000, 1), (1, 3)),
        _ => ((0, 1), draw.pick(&[(1, 1_000_000), (1_000_000, 1)])),
    };
    [Rational::from(low), Rational::from(low) + Rational::from(width)]
}

/// Points of the box, many of them on its faces, on one another, or very near one another.
fn points(draw: &mut Draw, sides: &[[Rational; 2]], count: usize) -> Vec<Point> {
    let mut points: Vec<Point> = Vec::new();
    while points.len() < count {
        let near = (!points.is_empty() && draw.one_in(5)).then(|| draw.below(points.len()));
        let coordinate = |(axis, [low, high]): (usize, &[Rational; 2])| {
            let (start, share) = match near {
                Some(index) => {
                    let step = power_of_ten(draw.pick(&[-2, -3, -6, -9, -17]));
                    (&points[index][axis], step * draw.pick(&[1, -1, 0]))
                }
                None => {
                    let parts = draw.pick(&[10, 16, 100, 7, 1000, 2]);
                    (low, Rational::from((draw.below(parts + 1), parts)))
                }
            };
            (share * (high.clone() - low) + start).clamp(low, high)
        };
        let point = sides.iter().enumerate().map(coordinate).collect();
        points.push(point);
    }
    points
}

/// A statement that cuts a corner from the box, as close to the points as it can.
fn half_space(sides: &[[Rational; 2]], points: &[Point]) -> String {
    let share =
        |(x, [low, high]): (&Rational, &[Rational; 2])| (x.clone() - low) / (high.clone() - low);
    let sums = points.iter().map(|x| x.iter().zip(sides).map(share).sum::<Rational>());
    let term = |(axis, [low, high]): (usize, &[Rational; 2])| {
        format!("(x{} - ({low}))/({})", axis + 1, high.clone() - low)
    };
    let terms: Vec<String> = sides.iter().enumerate().map(term).collect();
    format!("where {} <= {}", terms.join(" + "), sums.max().unwrap_or_default())
}

fn exact(value: &Float) -> Rational {
    value.to_rational().expect("reference values are finite")
}

/// A statement of noise, and errors that it allows. Gaussian noise is left at 0.
fn noise(draw: &mut Draw, size: &Rational, count: usize) -> (String, Vec<Rational>) {
    let level =
        round_to_digits(size, 2, Rounding::Up) * power_of_ten(draw.pick(&[-2, -1, -5, -12, 1]));
    let (statement, reach) = match draw.below(6) {
        0..=2 => (String::new(), Rational::new()),
        3 => (format!("noise {level}"), level),
        4 => (format!("noise {level} l2"), level / exact(&wide(&count.into()).sqrt())),
        _ => (format!("noise {level} sd"), Rational::new()),
    };
    let reach = reach * (1u32 - power_of_ten(-20));
    (statement, (0..count).map(|_| reach.clone() * draw.pick(&[1, -1, 1, -1, 0])).collect())
}

impl Case {
    /// A case, unless the kernel does not suit the domain or the function is 0.
    pub fn draw(draw: &mut Draw) -> Option<Case> {
        let dimension = draw.pick(&[1, 1, 1, 2, 2, 3]);
        let sides: Vec<_> = (0..dimension).map(|_| side(draw)).collect();
        let kernel = Reference::draw(draw, &sides, 2);
        let (count, centres) = (1 + draw.below(7), 1 + draw.below(3));
        let mut points = points(draw, &sides, count + centres + 2);
        let probes = points.clone();
        let size = power_of_ten(draw.pick(&[0, 0, 0, 3, -8, 60, -60]));
        let term = |centre: &Point| (wide(&size) * draw.pick(&[1, -1, 3, -7]), centre.clone());
        let terms = points[count..][..centres].iter().map(term).collect();
        points.truncate(count);
        let mut function = Function { kernel, terms };
        let start = function.norm();
        // A function that hides from the samples is the one that reaches the end of a band.
        function.vanish_at(&points[..draw.pick(&[0, count, count, count / 2])]);
        let norm = function.norm();
        if !(norm.is_normal() && norm > start >> 100 && norm > wide(&size) >> 200) {
            return None;
        }
        let room = 1u32 + power_of_ten(draw.pick(&[-18, -18, -3, 0, 4]));
        let radius = round_to_digits(&(exact(&norm) * room), 20, Rounding::Up);
        let height = probes.iter().map(|x| exact(&function.at(x)).abs()).max()?;
        let (noise, errors) = noise(draw, &height, count);
        let mean = round_to_digits(&height, 2, Rounding::Up) * draw.pick(&[0, 0, -1, 1_000_000]);
        let sample = |(x, error): (&Point, Rational)| {
            // The far tail of a Gaussian is past the limits of a decimal.
            let value = Some(function.at(x)).filter(|value| *value.as_abs() > norm.clone() >> 1000);
            let value = value.as_ref().map(exact).unwrap_or_default();
            round_to_digits(&(value + error), 250, Rounding::Down) + &mean
        };
        let values = points.iter().zip(errors).map(sample).collect();
        let domain: Vec<_> = sides.iter().map(|[low, high]| format!("[{low}, {high}]")).collect();
        // Under a trend, the mean is a polynomial that is free.
        let centre = match draw.one_in(4) {
            true => format!("trend {}", draw.pick(&["constant", "linear", "quadratic"])),
            false => format!("mean {mean}"),
        };
        let region = if draw.one_in(6) { half_space(&sides, &probes) } else { String::new() };
        let spec = format!(
            "{DEFINITION}\ndomain {}\n{region}\nkernel {}\nradius {radius}\n{centre}\n{noise}\nnorm {}",
            domain.join(" x "),
            function.kernel.text,
            draw.pick(&["sup", "sup", "sup", "sup", "rms", "L2"]),
        );
        Some(Case {
            problem: Spec::parse(&spec).ok()?.problem,
            points: Numbers::from_rationals(dimension, points.concat()),
            values: Numbers::from_rationals(1, values),
            norm,
            probes,
            mean,
            function,
        })
    }

    /// The samples, for a fit.
    pub fn data(&self) -> Data {
        Data::new(self.points.clone(), self.values.clone()).expect("the samples are finite")
    }

    /// The sample points, the function's centres, and two more points.
    pub fn probes(&self) -> Numbers {
        Numbers::from_rationals(self.problem.dimension(), self.probes.concat())
    }

    /// More than the error of any reference value.
    fn slack(&self) -> Float {
        self.norm.clone() >> 250
    }

    /// If every exact sample is the mean, a height at which the function strays from it unseen.
    pub fn hidden_height(&self) -> Option<Float> {
        let mut heights = self.probes.iter().map(|x| self.function.at(x).abs() - self.slack());
        let is_hidden = heights.by_ref().take(self.points.rows()).all(|height| height <= 0);
        heights.reduce(|a, b| a.max(&b)).filter(|_| is_hidden)
    }

    /// Panics unless the function lies within the model's bands, and within `error` of its network.
    pub fn verify(&self, model: &Model, error: f64, gradient: bool) {
        assert!(model.refuted_target().is_none(), "true samples are refuted\n{self:?}");
        let prediction = match gradient {
            true => model.predict_with_gradient(self.probes()),
            false => model.predict(self.probes()),
        };
        let Ok(prediction) = prediction else { return };
        let inside = |estimates: &Estimates, row: usize, truth: &Float| {
            let band = estimates.band.as_ref().expect("a radius gives bands");
            let (lower, upper) = (band.lower()[row], band.upper()[row]);
            assert!(
                lower <= truth.clone() + self.slack() && truth.clone() - self.slack() <= upper,
                "{truth:.20} is outside its band [{lower:e}, {upper:e}] at probe {row}\n{self:?}"
            );
        };
        for (row, x) in self.probes.iter().enumerate() {
            let truth = self.function.at(x) + &self.mean;
            inside(&prediction.value, row, &truth);
            for (axis, slopes) in prediction.gradient.iter().enumerate() {
                inside(slopes, row, &self.function.slope(x, axis));
            }
            let miss = (truth - prediction.value.values[row]).abs() - self.slack();
            assert!(
                self.problem.norm() != Norm::Sup || error == f64::INFINITY || miss <= error,
                "the error at probe {row} is {miss:.20}, above its bound {error:e}\n{self:?}"
            );
        }
    }
}

impl std::fmt::Debug for Case {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}norm of f: {:.25}", self.problem.to_spec(), self.norm)?;
        write!(f, "\nprobes: {:?}\nsamples: {:?}", self.probes, self.values.rounded().as_slice())
    }
}
