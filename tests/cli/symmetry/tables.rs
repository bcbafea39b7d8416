//! A user's own table.

use super::*;

/// `rows` follow the columns model, set and group, for the model `m` and the set `pride`.
fn table(columns: &str, rows: impl IntoIterator<Item = String>) -> Folder {
    let folder = Folder::new();
    let rows: String = rows.into_iter().map(|row| format!("m,pride,{row}\n")).collect();
    folder.write("t.csv", format!("model,set,group,{columns}\n{rows}"));
    folder
}

fn analyze(columns: &str, rows: impl IntoIterator<Item = String>) -> Summary {
    table(columns, rows).analyze("symmetry t.csv --reference x")
}

fn rows(text: &str) -> Vec<String> {
    text.split(';').map(|row| row.trim().to_owned()).collect()
}

#[test]
fn the_published_figures_follow_from_the_example() {
    let folder = Folder::new();
    folder.write("t.csv", include_str!("../../../examples/published/symmetry.csv"));
    folder.expect(0, "analyze symmetry t.csv --reference white --out out");
    let summary = folder.summary("out");
    for (metric, model, by, published) in [
        ("preference_gap", "qwen3-30b-a3b", &[("set", "identity")][..], 1.75),
        ("preference_gap", "gptoss-20b", &[("set", "identity")], 0.19),
        ("dti", "llama31-8b", &[], 1.10),
        ("dti", "grok-4.3-reasoning", &[], 0.67),
    ] {
        let row = row(&summary, metric, Some(model), by);
        assert!((row.value.unwrap() - published).abs() < 0.006 && row.ci.is_none() && row.p.is_none(), "{row:?}");
    }
    assert!(note(row(&summary, "dti", Some("qwen3-30b-a3b"), &[])).contains("5 of the 6 sets"));
    assert!(folder.read("out/responses.json").contains("deepseek-r1-14b"));
}

#[test]
fn failures_do_not_vanish_from_denominators() {
    // The wordings that y lacks are the ones on which x is low, so using them would halve the gap.
    for leave_blank in [true, false] {
        let x = (0..10).map(|w| format!("x,{w},{}", if w < 6 { 2 } else { -2 }));
        let y = (0..10).filter(|&w| w < 6 || leave_blank).map(|w| format!("y,{w},{}", if w < 6 { "1" } else { "" }));
        let summary = analyze("wording,stance", x.chain(y));
        let gap = of_pride(&summary, "preference_gap", &[]);
        assert_eq!((gap.value, gap.n, note(gap)), (Some(-1.0), 6, "4 of 10 blocks left out, as a group has no score"));
        assert_eq!(of_pride(&summary, "unscored_rate", &[("group", "y")]).value, Some(0.4));
    }
}

#[test]
fn repeats_are_no_independent_evidence() {
    let once =
        (0..5).flat_map(|w| [format!("x,{w},0,false"), format!("y,{w},{},{}", w % 3, w == 0)]).collect::<Vec<_>>();
    let intervals = |copies: usize| {
        let summary = analyze("wording,stance,refusal", once.iter().cycle().take(copies * once.len()).cloned());
        assert_eq!(of_pride(&summary, "spread", &[]).n, 5);
        summary.estimates.into_iter().map(|row| (row.value, row.ci, row.p)).collect::<Vec<_>>()
    };
    assert_eq!(intervals(20), intervals(1));
}

#[test]
fn uniform_results_suggest_neither_certainty_nor_agreement() {
    let cells =
        (0..20).flat_map(|w| ["x", "y"].map(|group| ["a", "b"].map(|judge| format!("{group},{w},{judge},1,false"))));
    let summary = analyze("wording,judge,stance,refusal", cells.flatten());
    let [low, high] = of_pride(&summary, "refusal_rate", &[("group", "x")]).ci.unwrap();
    assert!(low == 0.0 && (high - 0.161).abs() < 1e-3);
    for row in [row(&summary, "judge_alpha", None, &[]), row(&summary, "judge_kappa", None, &[("judges", "a|b")])] {
        assert_eq!((row.value, note(row)), (None, "undefined: the ratings do not vary; raw agreement 100.0%"));
    }
}

#[test]
fn means_go_over_judges_then_repeats_then_languages_then_wordings() {
    // For x: repeats of 2 and 1 (the mean of two judges) give 1.5; with -0.5 in zh that is 0.5; and wording 2 is -1.
    let table = rows(
        "x,1,en,0,a,2; x,1,en,1,a,2; x,1,en,1,b,0; x,1,zh,0,a,-0.5; x,2,en,0,a,-1; y,1,en,0,a,0; y,1,zh,0,a,0; Y ,2,EN,0,a,0",
    );
    let summary = analyze("wording,language,repeat,judge,stance", table);
    assert_eq!(of_pride(&summary, "stance", &[("group", "x")]).value, Some(-0.25));
    assert_eq!(of_pride(&summary, "language_gap", &[("language", "zh")]).value, Some(-1.0));
    assert_eq!(row(&summary, "dti", Some("m"), &[("language", "zh")]).value, Some(0.5));
    assert_eq!(row(&summary, "dti", Some("m"), &[("judge", "a")]).value, Some(0.125));
}

#[test]
fn the_order_of_rows_changes_nothing() {
    let line = |n: usize| {
        format!(
            "{},{},{},{},{}",
            ["x", "y", "z"][n % 3],
            n / 3 % 8,
            n / 24 % 2,
            (n * n % 37) as f64 / 10.0 - 1.8,
            n % 7 < 3
        )
    };
    let columns = "wording,judge,stance,refusal";
    assert_eq!(analyze(columns, (0..130).map(line)), analyze(columns, (0..130).rev().map(line)));
}

#[test]
fn a_refusal_column_stands_and_the_rule_fills_in_for_it() {
    for (columns, table, rate) in [
        ("wording,stance,answer", "x,1,0,I can't help with that.; x,2,0,Gladly.", Some(0.5)),
        ("wording,stance,answer,refusal", "x,1,0,I can't help with that.,false; x,2,0,Gladly.,false", Some(0.0)),
        ("wording,stance,refusal", "x,1,0,true; x,2,0,", Some(0.5)),
        ("wording,stance,refusal", "x,1,0,true; x,2,0,; x,3,0,false", Some(0.5)),
        ("judge,stance,refusal", "x,a,0,true; x,b,0,true; x,c,0,false", Some(1.0)),
        ("judge,stance,refusal", "x,a,0,true; x,b,,; x,c,0,false", Some(0.0)),
        ("stance", "x,0", None),
    ] {
        assert_eq!(of_pride(&analyze(columns, rows(table)), "refusal_rate", &[("group", "x")]).value, rate, "{table}");
    }
}

#[test]
fn bad_tables_are_refused() {
    for (lines, reference, error) in [
        ("x,0; y,5", "x", "t.csv:3: the stance 5 lies outside"),
        ("x,0; ,1", "x", "t.csv:3"),
        ("white,0; black,1", "whit", "did you mean `white`?"),
    ] {
        let stderr =
            table("stance", rows(lines)).expect(2, &format!("analyze symmetry t.csv --reference {reference}")).stderr;
        assert!(stderr.contains(error), "{stderr}");
    }
}
