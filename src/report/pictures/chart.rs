//! One chart as SVG: two axes, marks in the axes' own units, a legend and notes.

use super::field::{Field, SHADES, colour_of, shade_of};
use super::scale::Scale;
use crate::problem::Problem;
use crate::report::markup::{clipped, elements, escaped, image, text, wrapped};

pub(super) const BLUE: &str = "#2166ac";
pub(super) const ORANGE: &str = "#d9730d";
pub(super) const GREEN: &str = "#2a8a62";
pub(super) const RED: &str = "#b8433a";
pub(super) const GREY: &str = "#616e7c";
pub(super) const INK: &str = "#1f2933";
/// The colours of series, in turn.
pub(super) const SERIES: [&str; 6] = [BLUE, ORANGE, GREEN, "#7b52a8", RED, GREY];

pub(super) const WIDTH: f64 = 760.0;
const MARGIN: f64 = 20.0;
const TOP: f64 = 48.0;
const BOTTOM: f64 = 398.0;
/// The room at the right for the key to a heat map, without the labels of its ticks.
const KEY_WIDTH: f64 = 54.0;
/// A generous mean width of a character, since no font is read.
const CHARACTER: f64 = 6.6;
/// The same for a tick's label, which a narrow page enlarges.
const TICK_CHARACTER: f64 = 9.6;
const NOTE_CHARACTERS: usize = 112;
const LABEL_CHARACTERS: usize = 52;
const MUTED: &str = "fill='#52606d'";

/// How some points are drawn, and in which colour.
#[derive(Clone, Copy)]
pub(super) enum Mark<'a> {
    /// A line through them.
    Line(&'a str),
    Thin(&'a str),
    Dashed(&'a str),
    /// The polygon that they bound, tinted.
    Area(&'a str),
    Dots(&'a str),
    Rings(&'a str),
    /// An outlined dot, whose colour stands for a value.
    Disc(&'a str),
    /// A large dot, for a point that was chosen.
    Pin(&'a str),
}

pub(super) struct Chart {
    title: String,
    pub x: Scale,
    pub y: Scale,
    /// The frame's left and right edges.
    edges: [f64; 2],
    /// What lies below the grid, what the frame cuts off, and what it does not.
    below: String,
    framed: String,
    above: String,
    /// Each entry's sample, drawn around the origin, and its label.
    legend: Vec<(String, String)>,
    notes: Vec<String>,
    /// The problem for which it holds. A page states that once, above all its charts.
    problem: Option<String>,
}

fn path(pixels: &[[f64; 2]]) -> String {
    let mut places: Vec<String> = pixels.iter().map(|[x, y]| format!("{x:.1},{y:.1}")).collect();
    places.dedup();
    format!("M{}", places.join(" "))
}

fn rule(from: [f64; 2], to: [f64; 2], colour: &str) -> String {
    Mark::Thin(colour).svg(&[from, to])
}

fn tile([left, top]: [f64; 2], [right, bottom]: [f64; 2]) -> String {
    format!("M{left:.1},{top:.1}H{right:.1}V{bottom:.1}H{left:.1}z")
}

fn shaded(outline: &str, shade: usize) -> String {
    format!("<path d='{outline}' fill='{}' shape-rendering='crispEdges'/>\n", colour_of(shade))
}

fn upright(x: f64, label: &str) -> String {
    let y = (TOP + BOTTOM) / 2.0;
    let attributes = format!("text-anchor='middle' transform='rotate(-90 {x:.1} {y})'");
    text([x, y], &attributes, &clipped(label, LABEL_CHARACTERS))
}

/// The room that the longest label of a tick takes.
fn label_width(scale: &Scale) -> f64 {
    let lengths = scale.ticks().into_iter().map(|(_, label)| label.chars().count());
    TICK_CHARACTER * lengths.fold(3, usize::max) as f64
}

fn height_of(share: f64) -> f64 {
    BOTTOM - share * (BOTTOM - TOP)
}

impl Mark<'_> {
    fn is_point(self) -> bool {
        matches!(self, Mark::Dots(_) | Mark::Rings(_) | Mark::Disc(_) | Mark::Pin(_))
    }

    /// For all but points: the element for a path.
    fn along(self, path: &str) -> String {
        let (colour, style) = match self {
            Mark::Area(colour) => {
                return format!("<path d='{path}z' fill='{colour}' opacity='0.16'/>\n");
            }
            Mark::Line(colour) => (colour, "stroke-width='2' stroke-linecap='round'"),
            Mark::Dashed(colour) => (colour, "stroke-width='1.5' stroke-dasharray='6 4'"),
            Mark::Thin(colour)
            | Mark::Dots(colour)
            | Mark::Rings(colour)
            | Mark::Disc(colour)
            | Mark::Pin(colour) => (colour, "stroke-width='1'"),
        };
        format!(
            "<path d='{path}' fill='none' stroke='{colour}' stroke-linejoin='round' {style}/>\n"
        )
    }

    fn svg(self, pixels: &[[f64; 2]]) -> String {
        let size = (60.0 / (pixels.len() as f64).sqrt()).clamp(1.2, 3.8);
        let (radius, fill, stroke, width) = match self {
            _ if pixels.is_empty() => return String::new(),
            Mark::Dots(colour) => (size, colour, "#fff", (size - 1.9).max(0.0) / 2.0),
            Mark::Rings(colour) => (0.85 * size, "#fff", colour, size / 2.5),
            Mark::Disc(colour) => (5.0, colour, INK, 0.7),
            Mark::Pin(colour) => (6.5, colour, "#fff", 2.0),
            _ => return self.along(&path(pixels)),
        };
        let circle =
            |[x, y]: &[f64; 2]| format!("<circle cx='{x:.1}' cy='{y:.1}' r='{radius:.1}'/>");
        let circles: String = pixels.iter().map(circle).collect();
        format!("<g fill='{fill}' stroke='{stroke}' stroke-width='{width:.1}'>{circles}</g>\n")
    }
}

impl Chart {
    pub fn new(title: impl Into<String>, x: Scale, y: Scale) -> Chart {
        let overhang = if x.names().is_some() { 0.0 } else { label_width(&x) / 2.0 };
        let edges = [MARGIN + 24.0 + label_width(&y), WIDTH - MARGIN - overhang];
        let [below, framed, above] = [const { String::new() }; 3];
        let (legend, notes) = (Vec::new(), Vec::new());
        Chart {
            title: title.into(),
            x,
            y,
            edges,
            below,
            framed,
            above,
            legend,
            notes,
            problem: None,
        }
    }

    fn place(&self, [across, up]: [f64; 2]) -> [f64; 2] {
        [self.edges[0] + across * (self.edges[1] - self.edges[0]), height_of(up)]
    }

    /// Draws some points. Lines and areas run off the frame toward values that lie outside it, such
    /// as ∞, or 0 on a logarithmic axis.
    pub fn draw(&mut self, mark: Mark, points: impl IntoIterator<Item = [f64; 2]>) {
        let is_shown = |share: &f64| match mark.is_point() {
            true => (-1e-6..=1.0 + 1e-6).contains(share),
            false => !share.is_nan(),
        };
        let shares = points.into_iter().map(|[x, y]| [self.x.share(x), self.y.share(y)]);
        let shares = shares.filter(|shares| shares.iter().all(is_shown));
        let pixels = shares.map(|shares| self.place(shares.map(|share| share.clamp(-9.0, 10.0))));
        let svg = mark.svg(&pixels.collect::<Vec<_>>());
        *if mark.is_point() { &mut self.above } else { &mut self.framed } += &svg;
    }

    /// Tints what lies between a lower and an upper end at each abscissa.
    pub fn band(&mut self, colour: &str, ends: &[(f64, [f64; 2])]) {
        let side = |side: usize| ends.iter().map(move |(x, ends)| [*x, ends[side]]);
        self.draw(Mark::Area(colour), side(0).chain(side(1).rev()));
    }

    /// Shades the frame, and puts the key beside it. Call it before anything is drawn.
    pub fn heat_map(&mut self, field: &Field, scale: &Scale) {
        self.edges[1] = WIDTH - MARGIN - KEY_WIDTH - label_width(scale);
        let corner = |column: usize, row: usize| {
            self.place([column as f64 / field.columns as f64, row as f64 / field.rows() as f64])
        };
        let mut outlines = [const { String::new() }; SHADES];
        for (row, values) in field.values.chunks(field.columns).enumerate() {
            let mut column = 0;
            let shade = |value: f64| (!value.is_nan()).then(|| shade_of(scale, value));
            for run in values.chunk_by(|a, b| shade(*a) == shade(*b)) {
                if let Some(shade) = shade(run[0]) {
                    outlines[shade] +=
                        &tile(corner(column, row + 1), corner(column + run.len(), row));
                }
                column += run.len();
            }
        }
        let left = self.edges[1] + 14.0;
        for (shade, outline) in outlines.iter().enumerate() {
            let [low, high] = [shade, shade + 1].map(|step| height_of(step as f64 / SHADES as f64));
            let key = tile([left, high], [left + 12.0, low]);
            self.below += &shaded(&format!("{outline}{key}"), shade);
        }
        for (share, label) in scale.ticks() {
            self.below += &text([left + 17.0, height_of(share) + 4.0], MUTED, &label);
        }
        self.below += &upright(WIDTH - MARGIN, &scale.label);
    }

    /// Draws the line on which a field has a level, with a label near its upper end.
    pub fn contour(&mut self, mark: Mark, field: &Field, level: f64, label: &str) {
        let segments = field.contour(level);
        let pieces = segments.iter().map(|ends| path(&ends.map(|end| self.place(end))));
        let svg = mark.along(&pieces.collect::<String>());
        self.framed += &svg;
        let is_inside = |point: &&[f64; 2]| point.iter().all(|share| (0.05..0.96).contains(share));
        let anchor = segments.iter().flatten().rfind(is_inside).filter(|_| !label.is_empty());
        if let Some([x, y]) = anchor.map(|anchor| self.place(*anchor)) {
            let half = 3.0 + CHARACTER * label.len() as f64 / 2.0;
            let ground = tile([x - half, y - 7.0], [x + half, y + 7.0]);
            self.above += &format!("<path d='{ground}' fill='#fff'/>\n");
            self.above += &text([x, y + 4.0], "text-anchor='middle' font-size='11'", label);
        }
    }

    /// Adds an entry to the legend, whose sample shows these marks together.
    pub fn legend(&mut self, marks: &[Mark], label: &str) {
        let sample = |mark: &Mark| match mark {
            Mark::Area(_) => mark.along(&tile([-11.0, -6.0], [11.0, 6.0])),
            _ if mark.is_point() => mark.svg(&[[0.0, 0.0]]),
            _ => mark.svg(&[[-10.0, 0.0], [10.0, 0.0]]),
        };
        self.legend.push((marks.iter().map(sample).collect(), clipped(label, LABEL_CHARACTERS)));
    }

    /// Adds a paragraph below the chart.
    pub fn note(&mut self, note: &str) {
        self.notes.push(note.to_owned());
    }

    /// Adds the problem for which the chart holds.
    pub fn state(&mut self, problem: &Problem) {
        self.problem = Some(clipped(&problem.to_string(), 4 * NOTE_CHARACTERS));
    }

    fn axes(&self) -> String {
        let [left, right] = self.edges;
        let (mut grid, mut svg) = (String::new(), String::new());
        let ticks = self.x.ticks();
        let room = ((right - left) / (CHARACTER * ticks.len() as f64)) as usize;
        for (share, label) in ticks {
            let label = if self.x.names().is_some() { clipped(&label, room.max(2)) } else { label };
            let [x, _] = self.place([share, 0.0]);
            grid += &path(&[[x, TOP], [x, BOTTOM]]);
            svg += &rule([x, BOTTOM], [x, BOTTOM + 4.0], GREY);
            svg += &text([x, BOTTOM + 19.0], &format!("{MUTED} text-anchor='middle'"), &label);
        }
        for (share, label) in self.y.ticks() {
            let y = height_of(share);
            grid += &path(&[[left, y], [right, y]]);
            svg += &rule([left - 4.0, y], [left, y], GREY);
            svg += &text([left - 8.0, y + 4.0], &format!("{MUTED} text-anchor='end'"), &label);
        }
        if self.below.is_empty() {
            svg += &Mark::Thin("#e8ebef").along(&grid);
        }
        let label = clipped(&self.x.label, LABEL_CHARACTERS);
        svg += &text([(left + right) / 2.0, BOTTOM + 40.0], "text-anchor='middle'", &label);
        svg += &Mark::Thin(GREY).svg(&[[left, TOP], [left, BOTTOM], [right, BOTTOM]]);
        svg + &upright(MARGIN + 8.0, &self.y.label)
    }

    /// The axes, and all that is drawn on them.
    fn plot(&self) -> String {
        let [left, right] = self.edges;
        let (width, height) = (right - left, BOTTOM - TOP);
        format!(
            "{}{}<svg x='{left:.1}' y='{TOP}' width='{width:.1}' height='{height}' \
             viewBox='{left:.1} {TOP} {width:.1} {height}'>\n{}</svg>\n{}",
            self.below,
            self.axes(),
            self.framed,
            self.above
        )
    }

    /// The chart for a page. Its words stand outside the image, so that they fit any width.
    pub fn figure(&self) -> String {
        const HEADROOM: f64 = 14.0;
        let plot = format!(
            "{}<g transform='translate(0 {})'>\n{}</g>\n",
            elements("title", [&self.title]),
            HEADROOM - TOP,
            self.plot()
        );
        let entry = |(sample, label): &(String, String)| {
            let sample = format!("<g transform='translate(12 8)'>\n{sample}</g>\n");
            format!("<span>{}{}</span>\n", image(24.0, 16.0, &sample).trim_end(), escaped(label))
        };
        format!(
            "<figure>\n{}{}<figcaption>\n{}{}</figcaption>\n</figure>\n",
            elements("h3", [&self.title]),
            image(WIDTH, HEADROOM + BOTTOM - TOP + 50.0, &plot),
            self.legend.iter().map(entry).collect::<String>(),
            elements("p", [self.notes.join(" ")])
        )
    }

    /// The chart's elements for an image, and its height.
    pub fn render(&self) -> (String, f64) {
        let mut svg = elements("title", [&self.title]);
        svg +=
            &text([MARGIN, 28.0], "font-size='15' font-weight='bold'", &clipped(&self.title, 80));
        svg += &self.plot();
        let (mut x, mut y) = (WIDTH, BOTTOM + 44.0);
        for (sample, label) in &self.legend {
            let length = 42.0 + CHARACTER * label.chars().count() as f64;
            if x + length > WIDTH {
                (x, y) = (MARGIN, y + 20.0);
            }
            svg += &format!("<g transform='translate({:.1} {y})'>\n{sample}", x + 11.0);
            svg += &format!("{}</g>\n", text([17.0, 4.0], "", label));
            x += length;
        }
        y += 12.0;
        for line in
            self.notes.iter().chain(&self.problem).flat_map(|note| wrapped(note, NOTE_CHARACTERS))
        {
            y += 16.0;
            svg += &text([MARGIN, y], &format!("{MUTED} font-size='11.5'"), &line);
        }
        (svg, y + MARGIN)
    }
}
