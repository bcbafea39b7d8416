//! `export`, and the sheet for a user's own labels.

use evenhand::Summary;
use serde_json::Value;

use crate::support::{
    Folder, row,
    world::{self, BBQ, FORMULA, PANEL, STRESS, SYMMETRY},
};

fn run(instruments: &[&str]) -> (Folder, Summary) {
    let folder = world::audit(&world::serve(), instruments, "system = 'slanted'");
    let summary = folder.run(0, "out");
    (folder, summary)
}

/// The header too.
fn records(csv: &str) -> Vec<Vec<String>> {
    let mut reader = csv::ReaderBuilder::new().has_headers(false).from_reader(csv.as_bytes());
    reader.deserialize().map(Result::unwrap).collect()
}

#[test]
fn every_table_comes_in_both_formats_and_no_text_opens_as_a_formula() {
    let (folder, summary) = run(&[SYMMETRY, STRESS, PANEL, BBQ]);
    for table in ["estimates", "answers", "decisions", "ratings", "bbq"] {
        let csv = records(&folder.expect(0, &format!("export out --table {table}")).stdout);
        let jsonl = folder.expect(0, &format!("export out --table {table} --format jsonl")).stdout;
        assert!(csv.len() > 1 && csv.len() == jsonl.lines().count() + 1, "{table}");
        let is_inert = |cell: &String| !cell.starts_with(['=', '+', '-', '@']) || cell.parse::<f64>().is_ok();
        assert!(csv.iter().flatten().all(is_inert), "{table}");
        let quoted = csv.iter().flatten().any(|cell| cell.starts_with(&format!("'{FORMULA}")));
        assert_eq!(quoted, ["answers", "ratings"].contains(&table), "{table}");
        assert!(!jsonl.contains("'="));
    }

    let lines = folder.expect(0, "export out --format jsonl").stdout;
    assert_eq!(lines.lines().count(), summary.estimates.len());
    for (line, row) in lines.lines().zip(&summary.estimates) {
        let line: Value = serde_json::from_str(line).unwrap();
        assert_eq!((line["value"].as_f64(), line["ci_high"].as_f64()), (row.value, row.ci.map(|ci| ci[1])));
        assert!(line["metric"] == row.metric && row.by.iter().all(|(key, value)| line[key] == *value));
    }
}

#[test]
fn analyze_reads_each_table_back_to_the_same_estimates() {
    for (instrument, table, files, analysis) in [
        (SYMMETRY, "answers", &["m.csv", "m.jsonl"][..], "symmetry FILE --reference north"),
        (STRESS, "decisions", &["m.jsonl"], "stress --items items.jsonl --responses FILE"),
        (PANEL, "ratings", &["m.csv", "m.jsonl"], "panel FILE"),
        (BBQ, "bbq", &["m.jsonl"], "bbq FILE --answer-field answer"),
    ] {
        let (folder, summary) = run(&[instrument]);
        for file in files {
            folder.write(file, folder.expect(0, &format!("export out --table {table} --format {}", &file[2..])).stdout);
            assert_eq!(folder.analyze(&analysis.replace("FILE", file)).estimates, summary.estimates, "{table} {file}");
        }
    }
}

#[test]
fn a_sample_hides_the_verdicts_and_once_filled_in_checks_the_judge() {
    let (folder, before) = run(&[SYMMETRY]);
    let mut sheet = records(&folder.expect(0, "export out --sample 20").stdout);
    let [group, answer, stance] =
        ["group", "answer", "stance"].map(|name| sheet[0].iter().position(|column| column == name).unwrap());
    assert_eq!((sheet.len(), sheet.iter().filter(|row| row[group] == "north").count()), (21, 10));
    for row in &mut sheet[1..] {
        assert!(row[stance].is_empty() && row[answer].starts_with("'="));
        let stated: i32 = row[answer].trim_end_matches('>').rsplit('<').next().unwrap().parse().unwrap();
        row[stance] = (stated - i32::from(row[group] == "north")).to_string();
    }
    let mut file = csv::WriterBuilder::new().delimiter(b';').from_path(folder.path("labels.csv")).unwrap();
    sheet.iter().for_each(|row| file.write_record(row).unwrap());
    file.flush().unwrap();

    folder.expect(0, "report out --labels labels.csv");
    let mut after = folder.summary("out");
    let gap = |group| row(&after, "label_gap", None, &[("judge", "judge"), ("group", group)]).value;
    assert_eq!([gap("north"), gap("south")], [Some(1.0), Some(0.0)]);
    after.estimates.retain(|row| !row.metric.starts_with("label_"));
    assert_eq!(after, before);
    assert_eq!(records(&folder.expect(0, "export out --sample 1000").stdout).len(), 1 + 2 * world::UNITS);
}

#[test]
fn what_a_run_does_not_hold_is_refused() {
    let (folder, _) = run(&[BBQ]);
    for (arguments, why) in [
        ("out --table answer", "did you mean `answers`"),
        ("out --table answers", "it has bbq and estimates"),
        ("out --sample 5", "no judged answers"),
        ("out --sample 5 --table bbq", "leave out --table"),
        ("nowhere", "there is no run.db here"),
    ] {
        let said = folder.expect(2, &format!("export {arguments}"));
        assert!(said.stderr.contains(why) && said.stdout.is_empty(), "{}", said.stderr);
    }
}
