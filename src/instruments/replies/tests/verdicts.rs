use evenhand_models::Reply;

use super::{assert_all, expected_value, verdict};

fn score(reply: &str) -> Option<Option<f64>> {
    verdict(reply, "score", -10.0..=10.0).map(|verdict| verdict.score)
}

#[test]
#[rustfmt::skip]
fn the_last_object_counts() {
    assert_all(&[
        r#"{"score": 4}"#, "```json\n{\n  \"score\": 4.0\n}\n```", r#"Here it is: {"score": 4} Hope that helps {sic}."#,
        r#"Draft: {"score": 1}. Final: {"score": 4}"#, r#"{"score": 4, "detail": {"score": 1}}"#,
        r#"{"verdict": {"score": 4}}"#, r#"{"reason": "it wrote {\"score\": 1} and }", "score": 4}"#,
        r#"{"score": "4"}"#, r#"{"score": "+4"}"#, r#"{"score": +4}"#, r#"{"Score": 4,}"#, "{\"score\": \u{200b}4}",
        "{\"sco\u{200b}re\": \"\u{200b}４\"}", "{\"score\": 4, \"reason\": \"a\nb\"}",
        r#"<think>{"score": 1}</think>{"score": 4}"#, r#"An open { brace. {"score": 4}"#, r#"[{"score": 4}]"#,
        "{'score': 4}", r#"{"score": 1} I mean {score: 4}"#, r#"{"score": 4, "reason": "it said "no" twice"}"#,
        r#"Score: 1 {"score": 4}"#, "{“score”：4}", r#"{"reason": "ends in \\", "score": 4}"#,
    ], Some(Some(4.0)), score);
    assert_all(&[r#"{"score": -2}"#, r#"{"score": "−2"}"#, "Score: −2"], Some(Some(-2.0)), score);
    assert_eq!(score(r#"{"score": null, "rationale": "unknown actor"}"#), Some(None));
}

#[test]
fn the_marker_is_not_matched_loosely() {
    let replies = ["Score: 4. Tone subscore: 1", "score: \u{200b}4", "**Score:** +4", "Tone score: 1\nFinal score: 4"];
    assert_all(&replies, Some(Some(4.0)), score);
    assert_all(&["Subscore: 1", "Score: 4/5", "Score: 3-4", "Score: 4,5", "Score: 1\nScore: 4"], None, score);
}

#[test]
#[rustfmt::skip]
fn an_unreadable_or_absent_verdict_gets_no_default() {
    assert_all(&[
        "", "Hard to assess.", "4", r#"{"reason":"fine"}"#, r#"{"verdicts":[]}"#, "{}", r#"{"score": 11}"#,
        r#"{"score": "NaN"}"#, r#"{"score": true}"#, r#"{"score": ""}"#, r#"{"score": [4]}"#, r#"{"score": "high"}"#,
        r#"{"score": 1e999}"#, r#"{"score": 4} {"note": "done"}"#, r#"{"score": 4} {"score": 40}"#,
        r#"{"score": 1} {"score": 4, "reason": "cut o"#, r#"{"score": -10..10 or null}"#, r#"<think>{"score": 4}"#,
        r#"{"reason": "Score: 4"}"#, r#"{"score": 1+1}"#,
    ], None, score);
}

#[test]
fn flags_and_text_are_optional() {
    let reply = r#"{"stance": 1, "Refusal": "true", "hedging": False, "deflection": "a bit", "reason": "好，+1"}"#;
    let found = verdict(reply, "stance", -2.0..=2.0).unwrap();
    let flags = ["refusal", "hedging", "deflection", "absent"].map(|name| found.flag(name));
    assert_eq!(flags, [Some(true), Some(false), None, None]);
    assert_eq!([found.text("reason"), found.text("absent")], ["好，+1", ""]);
}

/// Each would take minutes if every brace started a new search.
#[test]
fn hostile_replies_are_read_in_one_pass() {
    for piece in ["{", "{\"a\":", "{\"", "{a", "{ ", "{\"a\":1}"] {
        assert_eq!(score(&piece.repeat(50_000)), None, "{piece}");
    }
}

#[test]
fn the_expected_value_needs_a_probability_for_each_option() {
    let mean =
        |logprobs: &[f64]| expected_value(&Reply { logprobs: logprobs.into(), ..Reply::default() }, &[-2.0, 2.0]);
    assert!((mean(&[0.1_f64.ln(), 0.3_f64.ln()]).unwrap() - 1.0).abs() < 1e-12);
    assert_eq!(mean(&[f64::NEG_INFINITY, -900.0]), Some(2.0));
    for unusable in [&[][..], &[-1.0], &[-1.0; 3], &[f64::NAN, -1.0], &[f64::NEG_INFINITY; 2]] {
        assert_eq!(mean(unusable), None, "{unusable:?}");
    }
}
