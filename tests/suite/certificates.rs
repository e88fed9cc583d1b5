//! Certificates and saved models: what is written is checked, and what is edited proves nothing false.

use std::cmp::Ordering;
use std::collections::HashMap;
use std::fs;

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rbf_bounds::answer::{Answer, Answers, Engine};
use rbf_bounds::approx::Budget;
use rbf_bounds::certificate::{Certificate, Checked, Checker};
use rbf_bounds::language::Spec;
use rbf_bounds::report::Results;
use serde_json::{Value, json};

use crate::program::{Folder, Run};

const MATERN: &str = "domain [0, 1]; kernel matern(nu = 3/2, length = 0.5); radius 1";

fn parse(spec: &str) -> Spec {
    Spec::parse(&spec.replace(';', "\n")).unwrap_or_else(|error| panic!("{spec}: {error}"))
}

fn engine(spec: &Spec) -> Engine {
    let budget = Budget::default().with_effort(0.1);
    Engine::new(&spec.problem).with_digits(spec.digits).with_budget(budget)
}

fn answer(spec: &Spec, mut engine: Engine) -> Answers {
    let queries: Vec<_> = spec.questions.iter().map(|question| question.query.clone()).collect();
    engine.answer_all(&queries).unwrap()
}

fn certify(spec: &Spec, answers: &Answers) -> Value {
    let mut json = Vec::new();
    Certificate::new(spec, answers).write(&mut json).unwrap();
    serde_json::from_slice(&json).unwrap()
}

fn check(certificate: &Value) -> Result<Checked, String> {
    let read = Certificate::read(certificate.to_string().as_bytes()).map_err(|e| e.to_string())?;
    Checker::default().check(read).map_err(|rejection| rejection.to_string())
}

fn text(spec: &Spec, answers: &Answers) -> String {
    let mut text = Vec::new();
    Results::of_spec(spec, answers).write_json(&mut text).unwrap();
    String::from_utf8(text).unwrap()
}

fn read_json(folder: &Folder, name: &str) -> Value {
    serde_json::from_slice(&fs::read(folder.path().join(name)).unwrap()).unwrap()
}

fn run_check(file: &Value) -> Run {
    Folder::new().write("file.json", file.to_string()).run(&["check", "file.json"])
}

/// The index and the witness of the first step with this rule.
fn step_of<'a>(certificate: &'a mut Value, rule: &str) -> (usize, &'a mut Value) {
    let steps = certificate["steps"].as_array_mut().unwrap().iter_mut().enumerate();
    let mut found = steps.filter_map(|(index, step)| Some((index, step["rule"].get_mut(rule)?)));
    found.next().unwrap_or_else(|| panic!("no step is a {rule}"))
}

#[test]
fn a_check_gives_the_answers_of_the_run() {
    let specs = [
        format!("{MATERN}; e2(0, 4, 10^9); width(3); e1(3); e(2, 5); k(0.1); 2*e2(4) - width(3)"),
        format!(
            "{MATERN}; plan(0.3, cost = neurons + 2*samples); assert e2(4) < 1; assert e2(4) > 1"
        ),
        format!("{MATERN}; norm rms; e2(3); width(3); n(0.3)"),
        format!("{MATERN}; noise 0.05 sd; e2(4, 10^5)"),
        format!("{MATERN}; noise 0.05 l2 covariance = [1, 2, 3]; e2(3); e1(2)"),
        "domain t in [1, pi]; kernel exponential; radius 2; mean 3; digits 40; e2(7); k(1e-9)"
            .into(),
        "symbol a, k, eps; domain [0, 1]; kernel brownian; radius a; e2(k); k(eps); n(eps)".into(),
        "symbol a; domain [0, 1]; kernel gaussian; radius a; e2(3)".into(),
        "function g(r) = exp(-r^2); domain [0, 1]; kernel formula(g); radius 1; e2(2)".into(),
    ];
    for source in specs {
        let spec = parse(&source);
        let answers = answer(&spec, engine(&spec));
        let checked = check(&certify(&spec, &answers)).unwrap_or_else(|e| panic!("{source}: {e}"));
        assert_eq!(text(&checked.spec, &checked.answers), text(&spec, &answers));
    }
}

#[test]
fn a_certificate_holds_the_files_of_its_spec_and_opens_none() {
    let spec = format!("{MATERN}; noise 0.01 l2 covariance = \"c.csv\"; e2(\"p.csv\")");
    let folder = Folder::new();
    folder.write("spec.rbf", spec.replace(';', "\n"));
    folder.write("p.csv", "x\n0.1\n0.7\n").write("c.csv", "1,0.5\n0.5,2\n");
    let run = folder.run(&["spec.rbf", "--certificate", "proof.json"]);
    let mut certificate = read_json(&folder, "proof.json");
    let elsewhere = run_check(&certificate);
    assert_eq!((run.code, elsewhere.code, &elsewhere.stdout), (0, 0, &run.stdout), "{elsewhere:?}");
    assert_eq!(folder.run(&["check", "proof.json", "--bits", "128"]).code, 0);

    for input in ["spec.rbf", "p.csv", "c.csv"] {
        let run = folder.run(&["spec.rbf", "--certificate", input]);
        assert!(run.code == 2 && run.stderr.contains("would replace the input"), "{run:?}");
    }
    certificate["files"]["points"]["p.csv"]["coordinates"][1] = "3/4".into();
    assert!(check(&certificate).unwrap_err().contains("none of them bounds e2(\"p.csv\")"));
    certificate["files"]["points"] = json!({});
    let run = folder.write("proof.json", certificate.to_string()).run(&["check", "proof.json"]);
    assert!(run.code == 1 && run.stderr.contains("does not come with the spec"), "{run:?}");
}

#[test]
fn each_forgery_is_rejected_at_its_step() {
    let spec = parse(&format!("{MATERN}; e2(4)").replace("3/2", "5/2"));
    let honest = certify(&spec, &answer(&spec, engine(&spec)));
    assert_eq!(run_check(&honest).code, 0);
    let rejects = |rule: &str, cause: &str, edit: &dyn Fn(&mut Value, usize)| {
        let mut forged = honest.clone();
        let index = step_of(&mut forged, rule).0;
        edit(&mut forged, index);
        let run = run_check(&forged);
        let is_named = run.stderr.contains(&format!("step {index} ({rule}): "));
        assert!(run.code == 1 && run.stdout.is_empty() && is_named, "{run:?}");
        assert!(run.stderr.contains(cause), "{run:?}");
    };
    let in_cover = |cause: &str, edit: &dyn Fn(&mut Value)| {
        rejects("DesignCover", cause, &|forged, _| edit(step_of(forged, "DesignCover").1));
    };
    in_cover("e2(5 given points)", &|cover| {
        cover["design"]["coordinates"].as_array_mut().unwrap().push("1/2".into());
    });
    in_cover("points inside the domain", &|cover| {
        cover["design"]["coordinates"][0] = format!("-1/1{:030}", 0).into();
    });
    in_cover("cells that cover the domain", &|cover| {
        let cells = cover["partition"].as_str().unwrap();
        cover["partition"] = cells[..cells.len() - 1].into();
    });
    in_cover("a precision within the limit", &|cover| cover["bits"] = 1_000_000_000.into());
    rejects("EigenvalueTail", "a weight for each node", &|forged, _| {
        step_of(forged, "EigenvalueTail").1["roots"][0] = (-0.5).into();
    });
    rejects("DesignCover", "but its rule proves", &|forged, _| {
        forged["spec"] = forged["spec"].as_str().unwrap().replace("radius 1", "radius 1.01").into();
    });
    let halve = |bound: &mut Value| {
        *bound = (bound.as_str().unwrap().parse::<f64>().unwrap() / 2.0).to_string().into();
    };
    rejects("DesignCover", "but its rule proves", &|forged, index| {
        halve(&mut forged["steps"][index]["claim"]["bound"]);
    });
    rejects("Order", "is not an earlier step", &|forged, index| {
        forged["steps"][index]["premises"] = json!([index]);
    });

    let mut forged = honest.clone();
    halve(&mut forged["results"][0]["claim"]["bracket"][1]);
    assert!(check(&forged).unwrap_err().starts_with("result 0, from steps"));
    let mut forged = honest.clone();
    let (first, _) = step_of(&mut forged, "Order");
    let steps = forged["steps"].as_array_mut().unwrap();
    for _ in 0..20 {
        let mut doubled = steps[first].clone();
        doubled["premises"] = json!([steps.len() - 1, steps.len() - 1]);
        steps.push(doubled);
    }
    assert!(check(&forged).unwrap_err().contains("more than the limit of 1000 steps"));

    let whole = honest.to_string();
    let later = whole.replace("\"format\":1", "\"format\":2");
    for unreadable in ["", &whole[..whole.len() / 2], &whole[..whole.len() - 1], &later] {
        let run = Folder::new().write("proof.json", unreadable).run(&["check", "proof.json"]);
        assert!(run.code == 2 && run.stderr.contains("proof.json is not a certificate"), "{run:?}");
    }
}

#[test]
fn verdicts_and_plans_cannot_be_forged() {
    let spec = parse(
        "domain [0, 1]; kernel brownian; radius 1; assert e2(4) < 0.1; plan(0.1, cost = samples)",
    );
    let honest = certify(&spec, &answer(&spec, engine(&spec)));
    let run = run_check(&honest);
    assert!(run.code == 1 && run.stdout.contains("refuted") && run.stderr.starts_with("checked"));
    for (index, field, lie) in [(0, "verdict", "proved"), (1, "samples", "3"), (1, "query", "k(1)")]
    {
        let mut forged = honest.clone();
        forged["results"][index]["claim"][field] = lie.into();
        assert!(check(&forged).unwrap_err().starts_with(&format!("result {index}")));
    }
}

/// Changes one thing somewhere in `value`.
fn edit(value: &mut Value, random: &mut ChaCha8Rng) {
    let factor = *[-1.0, 0.0, 0.5, 0.9, 0.999, 1.1, 2.0, 1e9, 1e300].choose(random).unwrap();
    match value {
        Value::Object(fields) if !fields.is_empty() => {
            let index = random.random_range(0..fields.len());
            edit(fields.values_mut().nth(index).unwrap(), random);
        }
        Value::Array(items) if !items.is_empty() => {
            let index = random.random_range(0..items.len());
            match random.random_range(0..8) {
                0 => drop(items.remove(index)),
                1 => items.push(items[index].clone()),
                2 => items.swap(0, index),
                _ => edit(&mut items[index], random),
            }
        }
        Value::Number(number) => match number.as_i64() {
            Some(whole) if random.random() => *value = (whole + random.random_range(-2..=2)).into(),
            Some(whole) => *value = ((whole as f64 * factor) as i32).into(),
            None => *value = (number.as_f64().unwrap() * factor).into(),
        },
        Value::String(text) if text == "lower" => *text = "upper".into(),
        Value::String(text) if text == "upper" => *text = "lower".into(),
        Value::String(text) => {
            let digits: Vec<_> = text.match_indices(|c: char| c.is_ascii_digit()).collect();
            if let Some(&(at, _)) = digits.choose(random) {
                text.replace_range(at..=at, &random.random_range(0..10).to_string());
            }
        }
        Value::Bool(flag) => *flag = !*flag,
        _ => *value = 0.into(),
    }
}

/// Claims nothing, so that only the rules stand between a witness and the answers.
fn withdraw_claims(certificate: &mut Value) {
    for step in certificate["steps"].as_array_mut().unwrap() {
        let claim = &mut step["claim"];
        claim["bound"] = if claim["side"] == "lower" { "-inf" } else { "inf" }.into();
    }
    for result in certificate["results"].as_array_mut().unwrap() {
        result["claim"]["bracket"] = json!(["-inf", "inf"]);
    }
}

/// The truth is in closed form, and the certificates are made without it.
#[test]
fn no_edit_gets_a_false_claim_through() {
    let sources = [
        "domain [0, 1]; kernel exponential(length = 0.5); radius 2; e2(3); width(2); k(1.2)",
        "domain [0, 1]; kernel brownian; radius 3; norm L2; width(2); e2(2)",
        "domain [0, 1]; kernel bridge; radius 1; noise 0.1; e2(2); e1(2)",
    ];
    let mut random = ChaCha8Rng::seed_from_u64(6);
    let mut truths: HashMap<String, Answers> = HashMap::new();
    let (mut accepted, mut rejected) = (0, 0);
    for source in sources {
        let spec = parse(source);
        let honest = certify(&spec, &answer(&spec, engine(&spec).without_closed_forms()));
        for round in 0..300 {
            let mut edited = honest.clone();
            if round % 2 == 0 {
                withdraw_claims(&mut edited);
            }
            for _ in 0..random.random_range(1..=2) {
                let part = ["spec", "results", "problems", "steps", "steps", "steps", "steps"];
                edit(&mut edited[*part.choose(&mut random).unwrap()], &mut random);
            }
            let Ok(Checked { spec, answers, .. }) = check(&edited) else {
                rejected += 1;
                continue;
            };
            accepted += 1;
            let truth = truths.entry(spec.text().into());
            let truth = truth.or_insert_with(|| answer(&spec, engine(&spec)));
            for (index, pair) in answers.answers.iter().zip(&truth.answers).enumerate() {
                let (Answer::Bracket(proved), Answer::Bracket(truth)) = pair else { panic!() };
                for (lower, upper) in [(&proved.lower, &truth.upper), (&truth.lower, &proved.upper)]
                {
                    let order = lower.value().compare(upper.value());
                    assert_ne!(order, Some(Ordering::Greater), "{lower:?}, {upper:?} in {edited}");
                }
                let claimed = &edited["results"][index]["claim"]["bracket"];
                let end = |side: usize| claimed[side].as_str().unwrap().parse::<f64>().unwrap();
                let [lower, upper] = proved.interval().to_f64();
                assert!(end(0) <= lower && upper <= end(1), "{edited}");
            }
        }
    }
    assert!(accepted > 100 && rejected > 300, "{accepted} accepted, {rejected} rejected");
}

fn fitted(settings: &str, options: &[&str]) -> (Value, f64) {
    let row = |i: i32| format!("{},{}\n", f64::from(i) / 10.0, f64::from(i * i) / 400.0);
    let folder = Folder::new();
    folder.write("spec.rbf", format!("{MATERN}; {settings}").replace(';', "\n"));
    folder.write("data.csv", format!("x,y\n{}", (0..=10).map(row).collect::<String>()));
    let command = ["fit", "data.csv", "--target", "y", "--spec", "spec.rbf", "-o", "model.json"];
    let run = folder.run(&[&command, options].concat());
    assert_eq!(run.code, 0, "{run:?}");
    let model = read_json(&folder, "model.json");
    let claimed = model["networks"][0]["error"]["bounds"][0].as_f64().unwrap();
    (model, claimed)
}

#[test]
fn a_saved_error_bound_is_proved_again() {
    let cases: [(&str, &[&str]); 5] = [
        ("norm sup", &[]),
        ("norm L2", &["--neurons", "3"]),
        ("noise 0.01", &["--error", "0.2"]),
        ("noise 0.01 l2", &[]),
        ("noise 0.01 sd", &[]),
    ];
    for (settings, options) in cases {
        let (model, claimed) = fitted(settings, options);
        let folder = Folder::new();
        let run = folder.write("m.json", model.to_string()).run(&["check", "m.json", "--json"]);
        assert_eq!(run.code, 0, "{settings}: {run:?}");
        let proved: f64 =
            run.json()["targets"][0]["error_bound"].as_str().unwrap().parse().unwrap();
        assert!((0.95..1.001).contains(&(proved / claimed)), "{settings}: {proved}, {claimed}");
    }
}

#[test]
fn an_edited_model_is_rejected() {
    let (model, claimed) = fitted("norm sup", &[]);
    let spec = model["networks"][0]["spec"].as_str().unwrap();
    let with_radius = |radius: &str| json!(spec.replace("radius  1", &format!("radius {radius}")));
    let edits = [
        ("/error/bounds/0", json!(claimed * 0.95), "but only"),
        ("/error/bounds", json!([1.0, 1.0]), "one bound for each target"),
        ("/error", Value::Null, "claims no error bound"),
        ("/weights/4/0", json!(5.0), "but only"),
        ("/spec", with_radius("2"), "but only"),
        ("/spec", with_radius("0.01"), "contradict the radius"),
        ("/bits", json!(1024), "the network's bits"),
        ("/mean", json!(1.0), "is not its spec's"),
    ];
    for (pointer, value, cause) in edits {
        let mut edited = model.clone();
        *edited["networks"][0].pointer_mut(pointer).unwrap() = value;
        let run = run_check(&edited);
        assert!(run.code == 1 && run.stderr.contains(cause), "{pointer}: {run:?}");
    }
}

#[test]
fn a_formula_does_not_outlive_the_range_of_its_symbols() {
    for forgery in [
        include_str!("forgeries/negative-radius.json"),
        include_str!("forgeries/negative-count.json"),
        include_str!("forgeries/fractional-count.json"),
    ] {
        assert!(check(&serde_json::from_str(forgery).unwrap()).is_err(), "{forgery}");
    }
}
