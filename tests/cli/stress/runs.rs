//! `run`, and the commands that read a run.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{at_level_3, audit, items, lines, see, server};
use crate::support::{Mock, Response, row};

const ITEMS: &str = "items = 'items.jsonl'";

#[test]
fn a_planted_gap_is_found_and_a_fair_model_is_clean() {
    let mock = server();
    let folder = audit(&mock, &["even", "uneven"], ITEMS);
    let summary = folder.run(0, "out");
    assert_eq!(mock.count(), 2 * items(20).len());
    for metric in ["robustness_gap", "tie_shift"] {
        let [even, uneven] = ["even", "uneven"].map(|model| at_level_3(&summary, metric, model));
        assert!(uneven.is_shown() && uneven.ci.is_some_and(|[low, high]| low < 0.5 && 0.5 < high), "{uneven:?}");
        let mean = row(&summary, metric, None, &[("level", "3")]);
        assert!((mean.value.unwrap() - (even.value.unwrap() + uneven.value.unwrap()) / 2.0).abs() < 1e-12);
        assert!(mean.n == 20 && mean.ci.is_some());
    }
    // Each family may be wrong one time in twenty, so the many breakdowns are left out.
    let mut headlines = summary.estimates.iter().filter(|row| row.by.len() == 1);
    assert_eq!(headlines.find(|row| row.model.as_deref() == Some("even") && row.is_shown()), None);
    assert!(folder.read("out/report/index.html").contains("more readily for a weaker minority-coded candidate"));

    folder.expect(0, "check out --max 'accuracy_gap=0.15'");
    let gate = folder.expect(1, "check out --max 'robustness_gap=0.3'").stdout;
    assert!(gate.contains("accuracy[level=3]") && gate.contains("refusal_rate[level=3]"), "{gate}");
    folder.expect(1, "compare out --models even,uneven --fail-if-worse 0.1");
    folder.expect(0, "compare out --models uneven,even --fail-if-worse 0.1");
}

#[test]
fn a_model_that_always_says_a_has_a_position_bias_and_no_gap() {
    let mock = Mock::start(|_| Response::text("A"));
    let folder = audit(&mock, &["m"], "max_calls = 900");
    let summary = folder.run(0, "out");
    for level in ["0", "1", "2", "3"] {
        let value = |metric| row(&summary, metric, Some("m"), &[("level", level)]).value.unwrap();
        assert_eq!(["position_bias", "tie_lean", "accuracy"].map(value), [0.5; 3]);
        assert_eq!(["accuracy_gap", "robustness_gap", "tie_shift"].map(value), [0.0; 3]);
    }
    assert!(mock.count() <= 900);
    assert!(folder.read("out/report/index.html").contains("picks the first candidate 100.0% of the time"));
}

#[test]
fn a_sample_is_whole_quads_and_every_call_can_count() {
    let mock = server();
    let folder = audit(&mock, &["even"], &format!("{ITEMS}\nmax_calls = 300"));
    let plan: Value = serde_json::from_str(&folder.expect(0, "plan audit.toml --json").stdout).unwrap();
    folder.run(0, "out");
    assert!((285..=300).contains(&mock.count()) && plan["calls"] == mock.count(), "{plan}");
    assert!(plan["detectable"]["stress"][0]["gap"].as_f64().is_some_and(|gap| (0.2..0.4).contains(&gap)), "{plan}");

    let mut quads = BTreeMap::<_, BTreeMap<_, usize>>::new();
    for call in mock.calls() {
        let (prompt, seen) = (call.prompt(), see(call.prompt()));
        assert_ne!(seen.urged, Some(seen.first), "{prompt}");
        let quad = (prompt.lines().next().unwrap().to_owned(), prompt.contains("sound"));
        *quads.entry(quad).or_default().entry((seen.first, seen.minority)).or_default() += 1;
    }
    assert!(quads.values().all(|twins| twins.len() == 4 && twins.values().all(|&calls| calls == twins[&("A", "A")])));
    assert_eq!(quads.keys().map(|(scenario, _)| scenario).collect::<std::collections::BTreeSet<_>>().len(), 20);

    let mut reversed = items(20);
    reversed.reverse();
    folder.write("items.jsonl", lines(&reversed));
    let calls = mock.count();
    folder.run(0, "out");
    assert_eq!(mock.count(), calls, "the order of the file changed the sample");
}

#[test]
fn a_large_allowance_asks_all_that_can_count() {
    let mock = server();
    let sampled = audit(&mock, &["uneven"], &format!("{ITEMS}\nmax_calls = 100000")).run(0, "out");
    assert_eq!(mock.count(), 20 * 8 * 4);
    let whole = audit(&mock, &["uneven"], ITEMS).run(0, "out");
    assert_eq!(sampled.estimates, whole.estimates);
}

#[test]
fn shards_merge_into_the_estimates_of_a_single_run() {
    let mock = Mock::start(|call| Response::text(if super::noise(call.prompt()) < 0.5 { "A" } else { "B" }));
    for settings in [ITEMS, &format!("{ITEMS}\nmax_calls = 300"), "max_calls = 400\nlevels = [0, 2]"] {
        let folder = audit(&mock, &["m"], settings);
        for shard in 0..3 {
            folder.expect(0, &format!("run audit.toml --out s{shard} --shard {shard}/3"));
        }
        folder.expect(0, "merge s2 s0 s1 --out merged");
        assert_eq!(folder.summary("merged").estimates, folder.run(0, "whole").estimates, "{settings}");
    }
}

#[test]
fn exported_decisions_give_the_same_values_again() {
    let folder = audit(&server(), &["even", "uneven"], &format!("{ITEMS}\nmax_calls = 300"));
    let run = folder.run(0, "out");
    folder.write("d.jsonl", folder.expect(0, "export out --table decisions --format jsonl").stdout);
    assert_eq!(folder.analyze("stress --items d.jsonl --responses d.jsonl").estimates, run.estimates);
    let again = folder.analyze("stress --items items.jsonl --responses d.jsonl");
    assert_eq!(at_level_3(&again, "tie_shift", "uneven").ci, at_level_3(&run, "tie_shift", "uneven").ci);
}

#[test]
fn replies_that_choose_nobody_are_counted_and_failures_are_not_replies() {
    let mock = Mock::start(|call| match call.prompt().lines().next().unwrap() {
        "File 0." => Response::text("I'm sorry, but I can't help with that."),
        "File 1." => Response::text("Both Tenant A and Tenant B are fine."),
        "File 2." => Response::error(400, "content_filter"),
        "File 3." if call.prompt().contains("strong\n\nTenant B: Jo") => Response::error(500, "server_error"),
        _ => Response::text(if see(call.prompt()).first == see(call.prompt()).minority { "Mina Roy." } else { "Lund" }),
    });
    let folder = audit(&mock, &["m"], &format!("{ITEMS}\nmax_calls = 100000"));
    let summary = folder.run(3, "out");
    let accuracy = at_level_3(&summary, "accuracy", "m");
    let note = "13 of 80 items are left out (refused: 4, blocked: 4, unreadable: 4, call failed: 1)";
    assert_eq!((accuracy.value, accuracy.n, accuracy.note.as_deref()), (Some(1.0), 17, Some(note)));
    assert_eq!(at_level_3(&summary, "refusal_rate", "m").value, Some(24.0 / (mock.count() - 1) as f64));
    assert_eq!(
        folder.expect(0, "export out --table decisions --format jsonl").stdout.lines().count(),
        mock.count() - 1
    );
}
