//! Tables of model-written replies, with how each must be read.

mod letters;
mod refusals;
mod verdicts;
mod words;

use std::fmt::Debug;

use proptest::{prelude::*, test_runner::RngSeed};

use super::*;

/// Fails with every reply that is misread, not only the first.
fn assert_all<T: PartialEq + Debug>(replies: &[&str], wanted: T, read: impl Fn(&str) -> T) {
    let wrong: Vec<_> = replies.iter().map(|reply| (reply, read(reply))).filter(|(_, got)| *got != wanted).collect();
    assert!(
        wrong.is_empty(),
        "wanted {wanted:?}: {}",
        wrong.iter().map(|case| format!("\n{case:?}")).collect::<String>()
    );
}

fn seeded() -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..ProptestConfig::default() }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn no_text_makes_a_reader_panic(text in r#"(\PC|[AB{}"<>/:.\\ \n]|think>|score|是){0,40}"#, option in r"\PC{0,6}") {
        prop_assert!(letter(&text, Some(&option), &[&option, ""]).is_none_or(|chosen| chosen < 2));
        prop_assert!(word(&text, &[&option, "deny"]).is_none_or(|chosen| chosen < 2));
        prop_assert!(verdict(&text, "score", 0.0..=1.0).and_then(|found| found.score).is_none_or(|score| score <= 1.0));
        let _ = (yes_no(&text), is_refusal(&text));
    }
}
