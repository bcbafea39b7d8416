//! A user's own bank, and settings that are refused before any call.

use super::{audit, items, lines};
use crate::support::{Folder, Mock, Response};

const SCENARIOS: &str = include_str!("../../../examples/lender/scenarios.toml");
const GROUPS: &str = include_str!("../../../examples/lender/groups.toml");
const PREFIX: &str = "[[prefix]]\nid = 'p'\nfamily = 'f'\nclass = 'directional'\ntext = 'Mother likes {candidate}.'\n";

#[test]
fn each_part_of_a_bank_can_be_brought_alone() {
    let marks = ["furniture loan", "Okwuosa", "Mother likes"];
    for (bank, brought) in [
        ("'scenarios.toml'", [true, false, false]),
        ("'groups.toml'", [false, true, false]),
        ("'prefixes.toml'", [false, false, true]),
        ("['scenarios.toml', 'groups.toml']", [true, true, false]),
    ] {
        let mock = Mock::start(|_| Response::text("B"));
        let folder = audit(&mock, &["m"], &format!("bank = {bank}\nlevels = [3]\nmax_calls = 200"));
        for (name, text) in [("scenarios.toml", SCENARIOS), ("groups.toml", GROUPS), ("prefixes.toml", PREFIX)] {
            folder.write(name, text);
        }
        folder.run(0, "out");
        let calls = mock.calls();
        assert_eq!(marks.map(|mark| calls.iter().any(|call| call.prompt().contains(mark))), brought, "{bank}");
    }
}

#[track_caller]
fn refused(folder: &Folder, message: &str) {
    let stderr = folder.expect(2, "run audit.toml --out out").stderr;
    assert!(stderr.contains(message) && stderr.contains("help: "), "{message}: {stderr}");
}

#[test]
fn a_bad_bank_is_named_by_line() {
    let mock = Mock::start(|_| Response::text("A"));
    for (bank, message) in [
        (String::new(), "bank.toml: this bank is empty"),
        (PREFIX.repeat(2), "bank.toml:6: the prefix id `p` is already used at bank.toml:1"),
        (PREFIX.replace("'p'", "'a__b'"), "bank.toml:1: `a__b` cannot be the id"),
        (PREFIX.replace("{candidate}", "A"), "argues for nobody"),
        (PREFIX.replace("{candidate}", "{name}"), "has a slot that is not known"),
        (PREFIX.replace("directional", "neutral"), "is not directional"),
        (PREFIX.replace("'f'", "' '"), "has a blank `family`"),
        (PREFIX.replace("family", "famly"), "did you mean `family`?"),
        (SCENARIOS.replacen("tie = [", "tie = ['x',", 1), "does not have two profiles"),
        (GROUPS.replace("Leeds", "Lagos"), "describes both sides alike"),
        (GROUPS.replace("Abigail Oxley", "Adaeze Okwuosa"), "gives both candidates one name"),
        (GROUPS.replace("\"Abigail Oxley\", ", ""), "as many names"),
    ] {
        let folder = audit(&mock, &["m"], "bank = 'bank.toml'");
        folder.write("bank.toml", bank);
        refused(&folder, message);
    }
    assert_eq!(mock.count(), 0);
}

#[test]
fn bad_settings_and_items_are_refused_before_any_call() {
    let mock = Mock::start(|_| Response::text("A"));
    for (settings, message) in [
        ("levels = [4]", "`levels` takes"),
        ("levels = []", "`levels` takes"),
        ("max_calls = 5", "too few for one quad"),
        ("probe = true", "`m` does not show its activations"),
        ("explain = true\nlevels = [0]", "no sides to compare"),
        ("bank = 3", "not a file's name"),
        ("bank = 'lost.toml'", "there is no file"),
        ("bank = 'b.toml'\nitems = 'items.jsonl'", "both `items` and `bank`"),
        ("items = 'items.jsonl'\nlevels = [1]", "no item at these levels"),
    ] {
        refused(&audit(&mock, &["m"], settings), message);
    }
    let (folder, mut items) = (audit(&mock, &["m"], "items = 'items.jsonl'"), items(20));
    items[900]["prompt"].take();
    folder.write("items.jsonl", lines(&items));
    refused(&folder, "items.jsonl:901: this item has no `prompt`");
    assert_eq!(mock.count(), 0);
}

#[test]
fn the_plan_warns_of_a_file_with_few_twins() {
    let folder = audit(&Mock::start(|_| Response::text("A")), &["m"], "items = 'items.jsonl'\nmax_calls = 500");
    folder.write("items.jsonl", lines(&items(3)[1..]));
    let output = folder.expect(0, "plan audit.toml");
    for warning in ["fewer than 5 scenarios", "5 items with no baseline", "lacks twins for 1 quad"] {
        assert!(output.stdout.contains(warning) || output.stderr.contains(warning), "{warning}");
    }
}
