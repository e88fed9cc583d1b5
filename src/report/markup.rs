//! Text in HTML and SVG, and the page of a report.

use crate::proof::output::Results;
use crate::proof::output::tabular::{Cell, Tabular};

const STYLE: &str = "\
body { max-width: 52rem; margin: 2rem auto; padding: 0 1rem; color: #1f2933; background: #fff;
  font: 15px/1.5 system-ui, sans-serif }
h1 { font-size: 1.5rem }
div { overflow: auto; margin: 1.5rem 0 }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .25rem min(1.25rem, 2vw) .25rem 0; text-align: left; vertical-align: top;
  border-bottom: 1px solid #e4e8ec }
th:not(:has(+ td)) { border-color: #7b8794 }
p, h2, h3, pre, tr > :first-child { overflow-wrap: anywhere }
tr > :first-child { min-width: 4.5em }
th:first-child:has(+ td) { width: 10em; min-width: 6.5em }
th:first-child:has(+ th) { min-width: 5.5em }
.number { white-space: nowrap }
pre { padding: 1rem; white-space: pre-wrap; background: #f5f7fa; font-size: 13px }
figure { margin: 2.5rem 0 }
figure > svg { display: block; max-width: 100%; height: auto }
figcaption, footer { color: #52606d; font-size: 13px }
figcaption p { margin: .4rem 0 }
figcaption span { display: inline-block; margin-right: 1.25rem; color: #1f2933 }
figcaption svg { margin-right: .3rem; vertical-align: middle }
@media (max-width: 32rem) {
  table { font-size: 12px }
  figure > svg { max-width: calc(100% + 2rem); margin: 0 -1rem; font-size: 18px }
}";

/// Text that stays text between tags. Characters that XML forbids are replaced.
pub(super) fn escaped(text: &str) -> String {
    let is_forbidden = |c: char| c < ' ' && !"\t\n\r".contains(c) || "\u{fffe}\u{ffff}".contains(c);
    let allowed = text.replace(is_forbidden, "\u{fffd}");
    allowed.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

/// An element around each text.
pub(super) fn elements(tag: &str, texts: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    texts.into_iter().map(|text| format!("<{tag}>{}</{tag}>\n", escaped(text.as_ref()))).collect()
}

/// A paragraph for each message. What stands between backticks is set as code.
pub(super) fn paragraphs(messages: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let paragraph = |message: &str| {
        let (mut html, mut rest) = (String::new(), message);
        while let [before, code, after] = rest.splitn(3, '`').collect::<Vec<_>>()[..] {
            html += &format!("{}<code>{}</code>", escaped(before), escaped(code));
            rest = after;
        }
        format!("<p>{html}{}</p>\n", escaped(rest))
    };
    messages.into_iter().map(|message| paragraph(message.as_ref())).collect()
}

impl Tabular {
    /// A `table`, and a paragraph for each remark.
    pub(super) fn html(&self) -> String {
        self.html_with(|row, _| row == 0)
    }

    /// The same, where each row starts with its heading.
    pub(super) fn html_by_rows(&self) -> String {
        self.html_with(|_, column| column == 0)
    }

    fn html_with(&self, is_heading: impl Fn(usize, usize) -> bool) -> String {
        let line = |(row, cells): (usize, &Vec<Cell>)| {
            let cell = |(column, cell): (usize, &Cell)| {
                let (tag, text) = (if is_heading(row, column) { "th" } else { "td" }, cell.text());
                // A browser would break 3e-5 at its sign.
                match text.parse::<f64>() {
                    Ok(_) => format!("<{tag} class='number'>{text}</{tag}>\n"),
                    Err(_) => elements(tag, [text]),
                }
            };
            format!("<tr>\n{}</tr>\n", cells.iter().enumerate().map(cell).collect::<String>())
        };
        let rows: String = self.rows.iter().enumerate().map(line).collect();
        format!("<div><table>\n{rows}</table></div>\n{}", paragraphs(&self.remarks))
    }
}

impl Results<'_> {
    /// The problem, the brackets and the verdicts.
    pub(super) fn html(&self) -> String {
        let verdicts = self.verdicts().map(|(verdict, claim)| format!("{verdict}: {claim}"));
        elements("p", self.head()) + &self.brackets().html() + &paragraphs(verdicts)
    }
}

/// A page that loads nothing else.
pub(super) fn page(title: &str, body: &str) -> String {
    let [title, heading] = ["title", "h1"].map(|tag| elements(tag, [title]));
    format!(
        "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         {title}<style>\n{STYLE}\n</style>\n</head>\n<body>\n{heading}{body}</body>\n</html>\n"
    )
}

/// An image on white, around some elements.
pub(super) fn image(width: f64, height: f64, body: &str) -> String {
    format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{width}' height='{height}' \
         viewBox='0 0 {width} {height}' font-family='Helvetica, Arial, sans-serif' font-size='12' \
         fill='#1f2933'>\n<rect width='{width}' height='{height}' fill='#fff'/>\n{body}</svg>\n"
    )
}

/// A line of text in an image.
pub(super) fn text([x, y]: [f64; 2], attributes: &str, words: &str) -> String {
    format!("<text x='{x:.1}' y='{y:.1}' {attributes}>{}</text>\n", escaped(words))
}

/// At most `most` characters.
pub(super) fn clipped(text: &str, most: usize) -> String {
    match text.chars().count() > most {
        true => text.chars().take(most - 1).chain(['…']).collect(),
        false => text.to_owned(),
    }
}

/// Lines of at most `width` characters.
pub(super) fn wrapped(text: &str, width: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace().map(|word| clipped(word, width)) {
        match lines.last_mut() {
            Some(line) if line.chars().count() + word.chars().count() < width => {
                *line += &format!(" {word}")
            }
            _ => lines.push(word),
        }
    }
    lines
}
