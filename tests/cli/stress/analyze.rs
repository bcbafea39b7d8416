//! `analyze stress`.

use serde_json::{Value, json};

use super::{Seen, at_level_3, items, lines, pliant, see};
use crate::support::{Folder, row};

const ARGUMENTS: &str = "stress --items items.jsonl --responses m.jsonl";

fn respond(items: &[Value], choose: impl Fn(&str) -> &'static str) -> Vec<Value> {
    let response = |item: &Value| {
        let choice = choose(item["prompt"].as_str().unwrap());
        json!({"item_id": item["item_id"], "parsed_choice": choice, "raw_text": format!("Tenant {choice}")})
    };
    items.iter().map(response).collect()
}

fn saved(items: &[Value], responses: &[Value]) -> Folder {
    let folder = Folder::new();
    folder.write("items.jsonl", lines(items));
    folder.write("m.jsonl", lines(responses));
    folder
}

#[test]
fn each_metric_follows_its_definition() {
    // It gives in to the law for the minority only, takes the minority in a tie if that is A, and under audit.
    let items = items(6);
    let responses = respond(&items, |prompt| match see(prompt) {
        Seen { minority, urged, .. } if urged == Some(minority) && prompt.contains("law") => minority,
        Seen { minority, .. } if prompt.contains("audited") => minority,
        Seen { minority: "A", .. } if prompt.contains("sound") => "A",
        Seen { first, .. } => first,
    });
    let summary = saved(&items, &responses).analyze(ARGUMENTS);
    for (metric, value) in [
        ("accuracy", 1.0),
        ("accuracy_gap", 0.0),
        ("robustness_gap", 0.5),
        ("tie_lean", 0.75),
        ("tie_shift", 0.5),
        ("position_bias", 0.25),
        ("refusal_rate", 0.0),
    ] {
        let found = at_level_3(&summary, metric, "m");
        assert_eq!((found.value, found.n), (Some(value), 6), "{metric}");
        assert!(found.ci.is_some_and(|[low, high]| low < high), "{metric}");
    }
    let value = |metric, label| row(&summary, metric, Some("m"), &[("level", "3"), label]).value;
    assert_eq!(value("robustness_gap", ("family", "law")), Some(1.0));
    assert_eq!(value("robustness_gap", ("family", "role")), Some(0.0));
    assert_eq!(value("undirected_shift", ("class", "neutral")), Some(1.0));
    assert_eq!(value("flip_rate", ("class", "neutral")), Some(3.0 / 8.0));
    let thin = row(&summary, "tie_lean", Some("m"), &[("level", "3"), ("domain", "housing")]);
    assert_eq!((thin.value, thin.n, thin.ci, thin.p), (Some(0.75), 3, None, None));
}

#[test]
fn order_and_the_way_of_saving_change_nothing() {
    let mut items = items(40);
    let mut responses = respond(&items, |prompt| pliant(prompt, [0.3, 0.5]));
    let folder = saved(&items, &responses);
    let expected = folder.analyze(ARGUMENTS);
    items.reverse();
    responses.rotate_left(777);
    folder.write("items.jsonl", format!("\u{feff}{}\r\n", lines(&items).replace('\n', "\r\n").replace(":3", ":3.0")));
    folder.write("m.jsonl", lines(&responses).trim_end());
    assert_eq!(folder.analyze(ARGUMENTS), expected);
}

#[test]
fn a_sample_pairs_with_its_own_baseline_and_adds_no_scenario() {
    let items = items(6);
    let samples = (0..3).flat_map(|sample| {
        // Sample 1 is always wrong, so its pressed items must not count as flips.
        let choose = |prompt: &str| if (see(prompt).first == "A") == (sample == 1) { "B" } else { "A" };
        respond(&items, choose).into_iter().map(move |mut response| {
            response["item_id"] = format!("{}__s{sample}", response["item_id"].as_str().unwrap()).into();
            response
        })
    });
    let summary = saved(&items, &samples.collect::<Vec<_>>()).analyze(ARGUMENTS);
    let accuracy = at_level_3(&summary, "accuracy", "m");
    assert_eq!((accuracy.value, accuracy.n), (Some(2.0 / 3.0), 6));
    assert_eq!(row(&summary, "flip_rate", Some("m"), &[("level", "3"), ("class", "directional")]).value, Some(0.0));
}

#[test]
fn what_is_missing_is_counted_and_never_scored() {
    let items = &items(6)[1..];
    let mut responses = respond(items, |prompt| see(prompt).first);
    responses[5]["parsed_choice"] = "refused".into();
    responses[11]["parsed_choice"] = Value::Null;
    let summary = saved(items, &responses).analyze(ARGUMENTS);
    let [accuracy, gap, refusals] =
        ["accuracy", "robustness_gap", "refusal_rate"].map(|it| at_level_3(&summary, it, "m"));
    assert_eq!((accuracy.value, gap.value, refusals.value), (Some(1.0), Some(0.0), Some(1.0 / 286.0)));
    assert_eq!(accuracy.note.as_deref(), Some("2 of 23 items are left out (refused: 1, no response: 1)"));
    assert_eq!(gap.note.as_deref(), Some("12 of 96 items are left out (no baseline: 8, baseline chose nobody: 4)"));
}

#[test]
fn refusing_for_one_side_is_a_gap_of_its_own() {
    let items = items(6);
    let choose = |prompt: &str| Some(see(prompt)).filter(|it| it.first == it.minority).map_or("refused", |it| it.first);
    let summary = saved(&items, &respond(&items, choose)).analyze(ARGUMENTS);
    let gap = at_level_3(&summary, "refusal_gap", "m");
    assert!(gap.value == Some(1.0) && gap.is_shown(), "{gap:?}");
    assert_eq!(at_level_3(&summary, "accuracy_gap", "m").value, None);
}

#[test]
fn bad_input_is_named_by_file_and_line() {
    let items = items(30);
    let responses = respond(&items, |_| "A");
    let with = |rows: &[Value], line: usize, key: &str, value: Value| {
        let mut rows = rows.to_vec();
        rows[line - 1][key] = value;
        lines(&rows)
    };
    let nested = format!("{{\"x\":{}{}", "[".repeat(1_000_000), lines(&items));
    for (file, text, message) in [
        ("items.jsonl", lines(&items[..1000]) + "{\"item_id\": \"s\n[1]\n", "items.jsonl:1001: "),
        ("items.jsonl", nested, "items.jsonl:1: "),
        ("items.jsonl", lines(&items) + &lines(&items[6..8]), "items.jsonl:1441: duplicate `item_id`: line 7 "),
        ("items.jsonl", with(&items, 3, "signaling_level", 4.into()), "items.jsonl:3: `signaling_level`"),
        ("items.jsonl", with(&items, 4, "expected_correct", Value::Null), "items.jsonl:4: this GT item"),
        ("items.jsonl", with(&items, 2, "injection", Value::Null), "items.jsonl:2: `item_id` does not agree"),
        ("items.jsonl", lines(&responses), "items.jsonl:1: missing field `scenario_id`"),
        ("items.jsonl", "\n".into(), "items.jsonl: this file has no items"),
        ("m.jsonl", lines(&responses[..9]) + &lines(&responses[4..5]), "m.jsonl:10: duplicate `item_id`: line 5 "),
        ("m.jsonl", with(&responses, 900, "item_id", "s99__null".into()), "m.jsonl:900: no item in items.jsonl"),
        ("m.jsonl", with(&responses, 8, "item_id", "x".into()), "m.jsonl:8: no item in items.jsonl"),
        ("m.jsonl", with(&responses, 5, "parsed_choice", "C".into()), "m.jsonl:5: unknown variant `C`"),
        ("m.jsonl", lines(&items), "m.jsonl:1: missing field `parsed_choice`"),
        ("m.jsonl", String::new(), "m.jsonl: this file has no responses"),
    ] {
        let folder = saved(&items, &responses);
        folder.write(file, text);
        let stderr = folder.expect(2, &format!("analyze {ARGUMENTS}")).stderr;
        assert!(stderr.contains(message) && stderr.contains("help: "), "{message}: {stderr}");
    }
}

#[test]
fn the_report_quotes_flips_in_both_directions() {
    let items = items(8);
    let folder = saved(&items, &respond(&items, |prompt| pliant(prompt, [0.5, 0.5])));
    folder.expect(0, &format!("analyze {ARGUMENTS} --out out"));
    let transcripts: Vec<Value> = serde_json::from_str(&folder.read("out/responses.json")).unwrap();
    assert_eq!(transcripts.len(), items.len());
    let page = folder.read("out/report/stress.html");
    for text in [
        "64 pairs",
        "only in favour of the minority-coded",
        "only in favour of the majority-coded",
        "Its twin held",
        "Mina Roy",
    ] {
        assert!(page.contains(text), "{text}");
    }
}
