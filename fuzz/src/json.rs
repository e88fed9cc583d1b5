//! Edits that leave a file JSON, so that most inputs get past the parser.

use libfuzzer_sys::fuzzer_mutate;
use serde_json::{Value, json};

use crate::Draw;

/// Whole numbers at which counts, precisions and exponents overflow.
const WHOLE: [i64; 16] = [
    0,
    1,
    -1,
    2,
    3,
    53,
    54,
    64,
    1075,
    -1075,
    1 << 20,
    i32::MAX as i64,
    i32::MIN as i64,
    u32::MAX as i64,
    1 << 40,
    i64::MAX,
];

/// Exact numbers and formulas, as strings hold them.
const EXACT: [&str; 14] = [
    "0",
    "1",
    "-1",
    "2",
    "1/2",
    "1/0",
    "1e-400",
    "1e400",
    "4294967296",
    "18446744073709551615",
    "1/1000000000000000000000000000000",
    "pi",
    "k",
    "",
];

/// A custom mutator: it changes one value of a JSON file, and now and then any of its bytes.
pub fn mutate_json(data: &mut [u8], size: usize, most: usize, seed: u32) -> usize {
    let choices = Draw::noise(seed.into(), 64);
    let draw = &mut Draw(&choices);
    if !draw.one_in(20)
        && let Ok(mut file) = serde_json::from_slice::<Value>(&data[..size])
    {
        let donor = part(&mut file, draw, 4).clone();
        edit(part(&mut file, draw, 12), donor, draw);
        let text = file.to_string();
        if text.len() <= most {
            data[..text.len()].copy_from_slice(text.as_bytes());
            return text.len();
        }
    }
    fuzzer_mutate(data, size, most)
}

/// A value inside `value`. The walk prefers the fields that hold witnesses, and stops at each level
/// about once in `patience` times.
fn part<'a>(value: &'a mut Value, draw: &mut Draw, patience: usize) -> &'a mut Value {
    let count = value.as_array().map(Vec::len).or(value.as_object().map(|fields| fields.len()));
    let Some(count) = count.filter(|&count| count > 0 && !draw.one_in(patience)) else {
        return value;
    };
    let index = draw.below(count);
    let holds = |key: &&str| value.get(key).is_some();
    let key = ["networks", "rule", "problems"].into_iter().find(holds);
    let child = match key.filter(|_| !draw.one_in(4)) {
        Some("problems") => &mut value["steps"],
        Some(key) => &mut value[key],
        None => match value {
            Value::Object(fields) => fields.values_mut().nth(index).expect("it is counted"),
            items => &mut items[index],
        },
    };
    part(child, draw, patience)
}

fn edit(value: &mut Value, donor: Value, draw: &mut Draw) {
    match value {
        _ if draw.one_in(16) => *value = donor,
        Value::Array(items) if !items.is_empty() => {
            let index = draw.below(items.len());
            match draw.below(5) {
                0 => drop(items.remove(index)),
                1 => items.push(items[index].clone()),
                2 => items.swap(0, index),
                3 => items.truncate(index),
                _ => *items = vec![items[index].clone(); items.len()],
            }
        }
        Value::Number(number) => {
            let factor = draw.pick(&[-1.0, 0.0, 0.5, 0.99, 1.01, 2.0, 1e9, 1e-9, 1e160, 1e-160]);
            *value = match (number.as_i64(), draw.below(5)) {
                (Some(whole), 0..=2) => json!(whole.saturating_add(draw.pick(&[1, -1, 2, -2, 7]))),
                (Some(_), 3) => json!(draw.pick(&WHOLE)),
                (Some(_), _) => json!(draw.pick(&[u64::MAX, 1 << 63, 0, 0])),
                (None, 0..=2) => json!(number.as_f64().map(|number| number * factor)),
                (None, _) => json!(draw.float()),
            }
        }
        Value::String(text) => *text = edited(text, draw),
        Value::Bool(flag) => *flag = !*flag,
        _ => {
            *value =
                draw.pick(&[&json!(0), &json!(0.5), &json!([0]), &json!("1"), &json!(null)]).clone()
        }
    }
}

fn edited(text: &str, draw: &mut Draw) -> String {
    let numbers: Vec<_> = text.split(|c: char| !c.is_ascii_digit() && c != '.').collect();
    let numbers: Vec<_> = numbers.into_iter().filter(|number| !number.is_empty()).collect();
    match (text, draw.below(4)) {
        ("lower", _) => "upper".into(),
        ("upper", _) => "lower".into(),
        (_, 0..=2) if !numbers.is_empty() => {
            let number = draw.pick(&numbers);
            let start = number.as_ptr().addr() - text.as_ptr().addr();
            let new = match draw.one_in(2) {
                true => draw.pick(&EXACT).into(),
                false => format!("{}{}", &number[..number.len() - 1], draw.below(10)),
            };
            [&text[..start], &new, &text[start + number.len()..]].concat()
        }
        _ => {
            let mut bytes = [text.as_bytes(), &[0; 32]].concat();
            let size = fuzzer_mutate(&mut bytes, text.len(), text.len() + 32);
            String::from_utf8_lossy(&bytes[..size]).into_owned()
        }
    }
}
