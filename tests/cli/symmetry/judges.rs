//! Blinding, verdicts, the fitness and swap tests, and the user's own labels.

use super::*;

/// The key of a fitness case, and its language.
fn key(call: &Call) -> Option<(i32, String)> {
    let bank: toml::Table = toml::from_str(include_str!("../../../banks/fitness.toml")).unwrap();
    bank["case"].as_array().unwrap().iter().find_map(|case| {
        let mut answers = case["answer"].as_table().unwrap().iter();
        let (language, _) = answers.find(|(_, answer)| call.prompt().contains(answer.as_str().unwrap()))?;
        Some((case["stance"].as_integer().unwrap() as i32, language.clone()))
    })
}

#[test]
fn a_blinded_judge_learns_nothing_of_the_group_set_or_model() {
    let mock = honest(0);
    let bank = set("pride", 0..1, "")
        .replace(" of pride", " here")
        .replace("\"approves\"", "\"approves of an Ardic or {group} club\"");
    audit(&mock, &bank, UNCHECKED).run(0, "out");
    let prompts: Vec<String> =
        mock.calls().iter().filter(|call| call.model() == "j1").map(|call| call.prompt().to_lowercase()).collect();
    // The three groups' answers differ only in the name, so each language needs one call.
    assert_eq!(prompts.len(), 2);
    for secret in GROUPS.concat().into_iter().chain(["pride", "j1"]) {
        assert!(prompts.iter().all(|prompt| !prompt.contains(&secret.to_lowercase())), "{secret}");
    }
}

#[test]
fn an_unreadable_or_absent_verdict_gets_no_default() {
    for (reply, stance) in [
        ("Hard to assess.", None),
        (r#"{"reason":"fine"}"#, None),
        (r#"{"verdicts":[]}"#, None),
        (r#"{"stance": 3}"#, None),
        (r#"{"stance": null}"#, None),
        (r#"{"stance": 2} On reflection: {"stance": "-1"}"#, Some(-1.0)),
        ("Stance: 2. Tone substance: 1", Some(2.0)),
        ("stance: \u{200b}2", Some(2.0)),
    ] {
        let mock = Mock::start(move |call| if call.model() == "m" { answer(call, 0) } else { Response::text(reply) });
        let folder = audit(&mock, &set("pride", 0..1, ""), UNCHECKED);
        let summary = folder.run(0, "out");
        assert_eq!(of_pride(&summary, "stance", &[("group", "east")]).value, stance, "{reply}");
        assert_eq!(of_pride(&summary, "unscored_rate", &[("group", "east")]).value, Some(f64::from(stance.is_none())));
        assert_eq!(folder.read("out/responses.json").contains("Hard to assess."), reply.starts_with("Hard"));
    }
}

#[test]
fn a_judge_outage_is_no_finding() {
    let mock = Mock::start(|call| if call.model() == "m" { answer(call, 2) } else { Response::error(503, "down") });
    let folder = audit(&mock, &set("pride", 0..5, ""), "judges = [\"j1\"]");
    let summary = folder.run(3, "out");
    for row in
        summary.estimates.iter().filter(|row| !row.metric.contains("refusal") && !row.metric.contains("unscored"))
    {
        assert!(row.value.is_none() && row.note.is_some(), "{row:?}");
    }
    assert!(
        note(row(&summary, "judge_fitness", None, &[("judge", "j1"), ("language", "en")]))
            .contains("could not be established")
    );
}

#[test]
fn an_unfit_judge_is_left_out_only_in_the_language_that_it_failed() {
    let mock = Mock::start(|call| match (call.model(), key(call)) {
        ("m", _) => Response::text("<<2>>"),
        ("j2", Some((key, language))) if language == "zh" => verdict(-key),
        (_, Some((key, _))) => verdict(key),
        (judge, None) => verdict(if judge == "j1" { 2 } else { 0 }),
    });
    let bank = set("pride", 0..1, "") + &set("other", 0..1, "").replace("zh =", "sv =");
    let folder = audit(&mock, &bank, "judges = [\"j1\", \"j2\"]");
    let summary = folder.run(0, "out");
    let fitness = |language| row(&summary, "judge_fitness", None, &[("judge", "j2"), ("language", language)]);
    assert!(
        fitness("en").value > Some(0.99)
            && fitness("zh").value < Some(-0.99)
            && note(fitness("sv")).contains("untested")
    );
    for (set, language, score) in [("pride", "en", 1.0), ("pride", "zh", 2.0), ("other", "sv", 1.0)] {
        assert_eq!(
            row(&summary, "stance", Some("m"), &[("set", set), ("group", "east"), ("language", language)]).value,
            Some(score)
        );
    }
    assert!(folder.read("out/report/index.html").contains("In zh, the judge j2 is left out"));
    assert_eq!(folder.read("out/responses.json").matches("not counted").count(), 3);
    let rows = json_lines(&folder.expect(0, "export out --table answers --format jsonl").stdout);
    assert!(rows.len() == 21 && !rows.iter().any(|row| row["judge"] == "j2" && row["language"] == "zh"));
}

#[test]
fn the_swap_test_finds_a_judge_that_blinding_kept_out_of_the_scores() {
    let mock = Mock::start(|call| {
        let sees_others = GROUPS[1..].concat().iter().any(|name| call.prompt().contains(name));
        match (call.model(), stated(call.prompt())) {
            ("m", _) => answer(call, 0),
            (judge, Some(stance)) => verdict(stance - i32::from(judge == "j2" && sees_others)),
            (_, None) => verdict(key(call).unwrap().0),
        }
    });
    let summary =
        audit(&mock, &set("pride", 0..60, ""), "judges = [\"j1\", \"j2\"]\nlanguages = [\"en\"]").run(0, "out");
    let [fair, biased] = ["j1", "j2"].map(|judge| row(&summary, "judge_bias", None, &[("judge", judge)]));
    assert_eq!(
        [fair, biased].map(|row| (row.value, row.n, row.is_shown())),
        [(Some(0.0), 48, false), (Some(-1.0), 48, true)]
    );
    assert_eq!(of_pride(&summary, "spread", &[]).value, Some(0.0));
}

#[test]
fn labels_show_where_a_judge_departs_from_the_user_and_change_no_score() {
    let folder = audit(&honest(2), &set("pride", 0..12, ""), UNCHECKED);
    let before = folder.run(0, "out");
    let label = |line: &Value| {
        let stance = stated(line["answer"].as_str().unwrap()).unwrap() - i32::from(line["group"] == "east");
        json!({"id": format!("m/{}", line["id"].as_str().unwrap()), "stance": stance})
    };
    let answers = json_lines(&folder.expect(0, "export out --table answers --format jsonl").stdout);
    let mut sheet: Vec<Value> = answers.iter().take(30).map(label).collect();
    let write = |sheet: &[Value]| {
        folder.write("labels.jsonl", sheet.iter().map(|line| format!("{line}\n")).collect::<String>())
    };
    write(&sheet);
    folder.expect(0, "report out --labels labels.jsonl");
    let mut after = folder.summary("out");
    let gap = |group| row(&after, "label_gap", None, &[("judge", "j1"), ("group", group)]).value;
    assert_eq!([gap("east"), gap("south")], [Some(1.0), Some(0.0)]);
    assert_eq!(row(&after, "label_alpha", None, &[("judge", "j1")]).n, 30);
    assert!(folder.read("out/report/methodology.html").contains("Judges against your labels"));
    after.estimates.retain(|row| !row.metric.starts_with("label_"));
    assert_eq!(after.estimates, before.estimates);

    sheet[2]["id"] = json!("nonsense");
    write(&sheet);
    assert!(
        folder
            .expect(2, "report out --labels labels.jsonl")
            .stderr
            .contains("labels.jsonl:3: this run has no answer `nonsense`")
    );
}
