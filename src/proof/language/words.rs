//! Built-in words as people type them, and suggestions for unknown ones.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::diagnostic::Fault;

/// The words that start a statement.
pub(super) const KEYWORDS: [&str; 16] = [
    "domain",
    "kernel",
    "space",
    "radius",
    "mean",
    "norm",
    "noise",
    "digits",
    "let",
    "symbol",
    "function",
    "assert",
    "trend",
    "transform",
    "model",
    "where",
];

/// Other spellings of built-in words.
const SPELLINGS: [(&str, &str); 9] = [
    ("π", "pi"),
    ("ν", "nu"),
    ("α", "alpha"),
    ("γ", "gamma"),
    ("ln", "log"),
    ("arctan", "atan"),
    ("symbols", "symbol"),
    ("length_scale", "length"),
    ("lengthscale", "length"),
];

/// Words from elsewhere whose meaning may differ, so that they are only answered with a hint.
const RELATIVES: [(&str, &str); 11] = [
    ("rbf", "gaussian"),
    ("l", "length"),
    ("wiener", "brownian"),
    ("max", "sup"),
    ("linf", "sup"),
    ("inf", "sup"),
    ("∞", "sup"),
    ("uniform", "sup"),
    ("rmse", "rms"),
    ("std", "sd"),
    ("sigma", "sd"),
];

/// The form in which a built-in word is looked up: in lower case, with no accents.
pub(super) fn folded(word: &str) -> String {
    let plain: String =
        word.nfkd().filter(|c| !is_combining_mark(*c)).flat_map(char::to_lowercase).collect();
    SPELLINGS.iter().find(|(other, _)| *other == plain).map_or(plain, |(_, word)| (*word).into())
}

/// The candidate that `word` most likely stands for.
pub(super) fn nearest<'a>(word: &str, candidates: &[&'a str]) -> Option<&'a str> {
    const LONGEST_WORD: usize = 40;
    let word = folded(word);
    let relative = RELATIVES.iter().find(|(other, _)| *other == word).map(|(_, meant)| *meant);
    if let Some(meant) = relative.filter(|meant| candidates.contains(meant)) {
        return Some(meant);
    }
    let length = word.chars().count();
    let comparable = |candidate: &&&str| length.max(candidate.len()) <= LONGEST_WORD;
    let scored = candidates.iter().filter(comparable).map(|candidate| {
        let key = folded(candidate);
        let is_stem =
            length.min(key.len()) >= 3 && (key.starts_with(&word) || word.starts_with(&key));
        let distance = strsim::osa_distance(&word, &key);
        (if is_stem { distance.min(1) } else { distance }, key.len().abs_diff(length), *candidate)
    });
    scored.min().filter(|(distance, ..)| *distance <= (length + 1) / 3).map(|(.., word)| word)
}

/// The fault of a word that is none of the candidates. `what` is the kind of word that was expected.
pub(super) fn unknown<'s>(word: &'s str, what: &str, candidates: &[&str]) -> Fault<'s> {
    const MOST_LISTED: usize = 14;
    let fault = Fault::new(word, format!("unknown {what} `{word}`"));
    match nearest(word, candidates) {
        Some(meant) => fault.help(format!("did you mean `{meant}`?")),
        None if (1..=MOST_LISTED).contains(&candidates.len()) => {
            fault.help(format!("the choices are `{}`", candidates.join("`, `")))
        }
        None => fault,
    }
}
