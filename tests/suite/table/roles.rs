//! Which columns and rows are used, and what is said of the others.

use std::path::Path;

use super::read;
use crate::program::Folder;

/// Twenty rows of `x`, `flow_rate` and the columns that `more` names and fills.
fn with_columns(names: &str, more: impl Fn(u32) -> String) -> String {
    let row = |i: u32| format!("{},{},{}\n", more(i), f64::from(i).sin(), f64::from(i).sqrt());
    format!("{names},x,flow_rate\n{}", (0..20).map(row).collect::<String>())
}

#[test]
fn labels_are_no_inputs_in_any_order() {
    for name in ["Run", "index", "Unnamed: 0", "", "sample_id", "ID", "Run No.", "#", "StdOrder"] {
        for label in [|i| i + 1, |i| 1000 + 7 * i % 20, |i| 20 - i] {
            let (samples, notes) = read(with_columns(name, |i| label(i).to_string()).as_bytes());
            assert_eq!(samples.input_names, ["x"], "{name}");
            assert!(notes.contains("not used, as it labels the rows"), "{notes}");
        }
    }
    assert_eq!(read(b"Run,flow_rate\n1,5\n2,7\n3,8\n").0.input_names, ["Run"]);
}

#[test]
fn axes_that_resemble_labels_are_inputs() {
    for name in ["day", "t", "n", "Reynolds number", "layers"] {
        let text = with_columns(name, |i| (i + 1).to_string());
        assert_eq!(read(text.as_bytes()).0.input_names, [name, "x"]);
    }
    let levels = with_columns("ID,order,index", |i| format!("{},{},1.{i}5", 10 + i % 3, i % 4));
    assert_eq!(read(levels.as_bytes()).0.input_names, ["ID", "order", "index", "x"]);
    let limits = with_columns("T_lower,T_upper,x_sd", |i| format!("{i}.5,{i}.7,0.{i}"));
    assert_eq!(read(limits.as_bytes()).0.input_names.len(), 4);
}

#[test]
fn truth_values_and_unnamed_columns_are_inputs_and_all_others_are_named() {
    let more = |i| format!("steel,0.{i}1,{},,{}", i % 2 == 0, if i == 3 { "7" } else { "" });
    let (samples, notes) = read(with_columns("metal,,heated,spare,remark", more).as_bytes());
    assert_eq!(samples.input_names, ["column 2", "heated", "x"]);
    assert_eq!((samples.inputs[(0, 1)], samples.inputs[(1, 1)]), (1.0, 0.0));
    for note in ["holds text: `metal`", "is empty: `spare`", "blank in most rows: `remark`"] {
        assert!(notes.contains(note), "{notes}");
    }
}

#[test]
fn what_predict_wrote_is_no_input() {
    let folder = Folder::new();
    folder.write("a.rbf", "domain x in [-1, 1]\nkernel gaussian\nradius 100\nnoise 2 sd");
    folder.write("runs.csv", with_columns("", |i| i.to_string()));
    assert_eq!(folder.run_line("fit runs.csv --target flow_rate --spec a.rbf -o m.json").code, 0);
    let written = folder.run_line("predict m.json runs.csv --gradient").stdout;
    assert!(written.starts_with(",x,flow_rate,flow_rate_predicted,"), "{written}");
    let (samples, notes) = read(written.as_bytes());
    assert_eq!(samples.input_names, ["x"]);
    assert!(notes.contains("wrote it") && notes.contains("`dflow_rate_dx`"), "{notes}");
    let other = with_columns("y,y_lower,y_upper,dy_dx", |i| format!("{i}.5,{i}.1,{i}.9,0.{i}"));
    assert_eq!(read(other.as_bytes()).0.input_names, ["x"]);
}

#[test]
fn a_row_with_a_blank_input_is_not_fitted_and_gets_a_blank_prediction() {
    let folder = Folder::new();
    folder.write("a.rbf", "domain [0, 3]\nkernel exponential\nradius 30");
    folder.write("runs.csv", "x,y\n0,1\n,7\n1,2\nNA,8\n3,0\n").write("none.csv", "x,note\n?,a\n");
    let fit = folder.run_line("fit runs.csv --target y --spec a.rbf -o m.json");
    assert!(fit.stderr.contains("missing input: 2 (lines 3, 5)"), "{fit:?}");
    let run = folder.run_line("predict m.json runs.csv");
    let rows: Vec<Vec<&str>> = run.stdout.lines().map(|line| line.split(',').collect()).collect();
    assert!(rows.len() == 6 && rows.iter().all(|row| row.len() == rows[0].len()), "{run:?}");
    assert_eq!((rows[2][1], rows[2][2], rows[4][2]), ("7", "", ""));
    assert!((rows[3][2].parse::<f64>().unwrap() - 2.0).abs() < 1e-9);
    assert!(run.stderr.contains("2 of 5 rows lack an input"), "{run:?}");
    assert!(folder.run_line("predict m.json none.csv").stdout.contains("\n?,a,,"));
}

#[test]
fn eight_digits_are_a_date_unless_the_domain_has_such_numbers() {
    let folder = Folder::new();
    folder
        .write("runs.csv", "date,y\n19691230,1\n19700101,3\n")
        .write("at.csv", "date\n19691231\n");
    for (side, between, is_date) in [("[-2, 0]", 2.0, true), ("[19691230, 19700101]", 1.0, false)] {
        folder.write("a.rbf", format!("domain {side}\nkernel exponential(10^9)"));
        let fit = folder.run_line("fit runs.csv --target y --spec a.rbf -o m.json");
        assert_eq!((fit.code, fit.stderr.contains("numbers or dates")), (0, is_date), "{fit:?}");
        let run = folder.run_line("predict m.json at.csv");
        let cells: Vec<&str> = run.stdout.lines().nth(1).unwrap().split(',').collect();
        assert_eq!(cells[0], "19691231");
        assert!((cells[1].parse::<f64>().unwrap() - between).abs() < 1e-3, "{run:?}");
    }
}

/// The yacht and the Auto MPG data of the UCI repository, where there is a copy.
#[test]
fn published_tables_are_read_as_they_are() {
    for (file, target, shape) in [("yacht.txt", "x7", (308, 6)), ("mpg.csv", "mpg", (392, 6))] {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/data").join(file);
        if path.exists() {
            let mut table = rbf_bounds::table::Reader::open(path).unwrap();
            let targets = table.columns(target).unwrap();
            assert_eq!(table.samples(None, &targets).unwrap().inputs.shape(), shape);
        }
    }
}

/// The domain that `fit` chooses for a table, and its messages.
fn chosen_domain(folder: &Folder, table: String) -> (String, String) {
    folder.write("runs.csv", table);
    let run = folder.run_line("fit runs.csv --target flow_rate -o m.json");
    assert_eq!(run.code, 0, "{run:?}");
    (run.stdout.lines().find(|line| line.starts_with("domain")).unwrap().to_owned(), run.stderr)
}

#[test]
fn a_row_of_units_may_have_ones() {
    let rows = |word: &str| (2..9).map(|i| format!("0.{i},{word}{i},{i}.5\n")).collect::<String>();
    for units in ["1,K,1", "1,kg/m3,-", "1,1,m/s"] {
        let (samples, notes) = read(format!("Re,T,flow_rate\n{units}\n{}", rows("")).as_bytes());
        assert_eq!((samples.input_names.join(","), samples.lines[0]), ("Re,T".to_owned(), 3));
        assert!(notes.contains("start on line 3"), "{notes}");
    }
    // Among words, K is potassium. And a word that is no unit is a slip in the first row of data.
    assert_eq!(read(format!("Re,ion,flow_rate\n1,K,1\n{}", rows("Na")).as_bytes()).0.lines[0], 2);
    assert!(super::message(&format!("Re,T,flow_rate\n1,oops,1\n{}", rows(""))).contains("`oops`"));
}

#[test]
fn months_are_read_as_their_first_days() {
    const NAMES: [&str; 4] = ["Jan", "April", "Jul", "Oct"];
    let spellings: [fn(usize, usize) -> String; 8] = [
        |year, quarter| format!("{year}-{:02}-01", 3 * quarter + 1),
        |year, quarter| format!("{year}{:02}", 3 * quarter + 1),
        |year, quarter| format!("{year}-{:02}", 3 * quarter + 1),
        |year, quarter| format!("{year}M{:02}", 3 * quarter + 1),
        |year, quarter| format!("{}/{year}", 3 * quarter + 1),
        |year, quarter| format!("{} {year}", NAMES[quarter]),
        |year, quarter| format!("{year}Q{}", quarter + 1),
        |year, quarter| format!("Q{} {year}", quarter + 1),
    ];
    let folder = Folder::new();
    let outcomes = spellings.map(|spell| {
        let row = |i: usize| format!("{},{}\n", spell(2020 + i / 4, i % 4), (i as f64 / 3.0).sin());
        let table = format!("when,flow_rate\n{}", (0..12).map(row).collect::<String>());
        let domain = chosen_domain(&folder, table).0;
        // One row is enough here, and a blank beside it does not make it a note.
        folder.write("new.csv", format!("when,flow_rate\n{},\n", spell(2021, 1)));
        let written = folder.run_line("predict m.json new.csv").stdout;
        let value: f64 =
            written.lines().nth(1).unwrap().split(',').nth(2).unwrap().parse().unwrap();
        assert!((value - (5f64 / 3.0).sin()).abs() < 0.01, "{written}");
        (domain, value)
    });
    assert!(outcomes.iter().all(|outcome| *outcome == outcomes[0]), "{outcomes:?}");
}

#[test]
fn what_only_resembles_months_stays_as_it_is() {
    let labels = with_columns("batch", |i| format!("2020-{:02}", i + 1));
    assert_eq!(read(labels.as_bytes()).0.input_names, ["x"]);
    let folder = Folder::new();
    let pressures = with_columns("p", |i| (190_010 + 10_000 * (i % 3)).to_string());
    assert!(!chosen_domain(&folder, pressures).1.contains("dates"));
    folder.write("runs.csv", with_columns("p", |i| (202_001 + i % 12).to_string()));
    folder.write("a.rbf", "domain p in [202001, 202012], x in [-1, 1]");
    let run = folder.run_line("fit runs.csv --target flow_rate --spec a.rbf");
    assert!(run.code == 0 && !run.stderr.contains("dates"), "{run:?}");
}

#[test]
fn a_status_of_failed_runs_is_no_input() {
    let row = |i: u32| match i % 5 {
        0 => format!("{i}.5,failed,{},NaN\n", ["Tris", "MES"][i as usize % 2]),
        _ => format!(
            "{i}.5,ok,{},{}\n",
            ["Tris", "MES", "tris"][i as usize % 3],
            f64::from(i).sqrt()
        ),
    };
    let table = format!("x,status,buffer,flow_rate\n{}", (0..20).map(row).collect::<String>());
    let (domain, messages) = chosen_domain(&Folder::new(), table);
    assert!(domain.contains("buffer") && !domain.contains("status"), "{domain}");
    assert!(messages.contains("`tris` and `Tris` count as two"), "{messages}");
}
