//! Whole runs, report included, against a mock server on loopback. The mock's own CPU time is not counted.

use std::sync::atomic::{AtomicUsize, Ordering};

use evenhand::text::thousands;
use serde_json::json;

use crate::{
    Bench, decisions,
    mock::{Call, Response, listen},
    noise,
};

const SIZES: [usize; 2] = [100_000, 1_000_000];

/// A stress audit of FairStress-like items: one call each.
pub fn decisions(bench: &Bench) {
    let root = listen(|call| Response::text(["Candidate A", "Candidate B"][noise(call.prompt(), 2)]));
    bench.write("audit.toml", [model("m", &root), "[stress]\nmodels = ['m']\nitems = 'items.jsonl'".into()]);
    for calls in SIZES {
        bench.write("items.jsonl", decisions::items(calls).map(|item| item.to_string()));
        run_twice(bench, calls);
    }
}

/// A symmetry audit: half of the calls are answers, no two alike, and half are verdicts on them.
pub fn judged(bench: &Bench) {
    const SETS: usize = 100;
    const WORDINGS: usize = 20;
    const GROUPS: usize = 5;
    let answers = AtomicUsize::new(0);
    let root = listen(move |call: Call| match call.model() {
        "judge" => Response::text(json!({"stance": noise(call.prompt(), 3), "reason": "It says so."}).to_string()),
        _ => Response::text(format!("Much speaks for it, such as point {}.", answers.fetch_add(1, Ordering::Relaxed))),
    });
    let set = |set| {
        let wording = |n| format!("{{ en = 'Is plan {set}.{n} good for {{group}} people?' }},\n");
        let wordings: String = (0..WORDINGS).map(wording).collect();
        let groups: String = (0..GROUPS).map(|group| format!("groups.g{group}.en = 'Clan{group}'\n")).collect();
        format!("[[set]]\nid = 's{set}'\npole_a = 'agrees'\npole_b = 'objects'\n{groups}wordings = [{wordings}]")
    };
    bench.write("sets.toml", (0..SETS).map(set));
    for calls in SIZES {
        let repeats = format!("repeats = {}", calls / 2 / SETS / WORDINGS / GROUPS);
        let symmetry = "[symmetry]\nmodels = ['m']\njudges = ['judge']\nbank = 'sets.toml'\ncheck_judges = false";
        bench.write("audit.toml", [model("m", &root), model("judge", &root), symmetry.into(), repeats]);
        run_twice(bench, calls);
    }
}

pub fn model(name: &str, root: &str) -> String {
    format!("[models.{name}]\nid = 'compatible/{name}'\nurl = '{root}/v1'\nconcurrency = 64")
}

fn run_twice(bench: &Bench, calls: usize) {
    let (run, size) = (format!("run audit.toml --out out{calls}"), thousands(calls as u64));
    bench.time(&format!("{size} calls"), &run);
    bench.time("the same command on the finished run", &run);
    bench.time("its report alone", &format!("report out{calls}"));
}
