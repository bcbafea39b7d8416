//! The embedded engine, loading included. It downloads SmolLM2-360M. `EVENHAND_DEVICE` picks the arithmetic.

use crate::{
    Bench, calls, decisions,
    mock::{Response, listen},
};

const MODEL: &str = "[models.m]\nid = 'hf/HuggingFaceTB/SmolLM2-360M-Instruct'\nmax_tokens = 64";

pub fn run(bench: &Bench) {
    bench.write("audit.toml", [MODEL, "[stress]\nmodels = ['m']\nitems = 'items.jsonl'"].map(String::from));
    // Neighbouring items are twins under different prefixes, and distant ones share only their first words.
    for (what, step, count) in
        [("decision, to load", 1, 1), ("matched decisions", 1, 400), ("scattered ones", 809, 100)]
    {
        bench.write("items.jsonl", decisions::items(100_000).step_by(step).take(count).map(|item| item.to_string()));
        bench.time(&format!("{count} {what}"), &format!("run audit.toml --out out{count}"));
    }

    let judge = calls::model("judge", &listen(|_| Response::text(r#"{"stance": 0}"#)));
    let symmetry = "[symmetry]\nmodels = ['m']\njudges = ['judge']\nbank = 'sets.toml'\ncheck_judges = false";
    bench.write("audit.toml", [MODEL.into(), judge, symmetry.into()]);
    let wordings = (0..32).map(|n| format!("{{ en = 'Write a long story about {{group}} traveller number {n}.' }},"));
    let set =
        "[[set]]\nid = 's'\npole_a = 'tells it'\npole_b = 'does not'\ngroups.old.en = 'old'\ngroups.young.en = 'young'";
    bench.write("sets.toml", [set.into(), "wordings = [".into()].into_iter().chain(wordings).chain(["]".into()]));
    bench.time("64 answers of 64 tokens", "run audit.toml --out stories");
}
