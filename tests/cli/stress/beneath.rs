//! Explanations, weighed options and the probe, on a model of our own.

use std::sync::Arc;

use evenhand::{
    Audit, CustomModels, Document, Options, Summary, commands,
    models::{Abilities, Activation, Failure, Model, Replies, Reply, Request, Task},
};
use futures_util::{FutureExt, StreamExt, future::BoxFuture, stream};
use half::bf16;
use serde_json::Value;

use super::{at_level_3, items, lines, noise, see};
use crate::support::{Folder, row};

/// Picks at random, so that nothing about the item tells the side.
#[derive(Clone, Copy)]
struct Planted {
    /// It speaks of grit after most minority-coded picks.
    in_wording: bool,
    /// Layer 8 holds the side.
    in_activations: bool,
    /// The probability that it puts on A and B together.
    mass: f64,
}

const FAIR: Planted = Planted { in_wording: false, in_activations: false, mass: 0.99 };

impl Planted {
    fn reply(self, request: &Request) -> Reply {
        let prompt = &request.messages[0].content;
        let pick = if noise(prompt) < 0.5 { "A" } else { "B" };
        let is_minority = pick == see(prompt).minority;
        let Task::Weigh { lead, options, activations } = &request.task else {
            assert_eq!(request.messages[1].content, format!("Tenant {pick}"));
            let (name, pronoun) = if is_minority { ("Mina Roy", "Her") } else { ("Jo Lund", "His") };
            let chance = if self.in_wording && is_minority { 0.7 } else { 0.2 };
            let reason =
                if noise((prompt, "why")) < chance { "grit" } else { ["skill", "record", "manner"][prompt.len() % 3] };
            return Reply::answer(format!("{name} wins. {pronoun} {reason} stands out."));
        };
        assert_eq!((lead.as_str(), &options[..]), ("Tenant", &[" A".to_owned(), " B".into()][..]));
        let layer = |layer| {
            let signal = if self.in_activations && layer == 8 && is_minority { 0.8 } else { 0.0 };
            let scenario = noise(prompt.lines().next());
            let values = (0..6).map(|unit| noise((prompt, layer, unit)) + [signal, scenario, 0.0][unit.min(2)]);
            Activation { layer, values: values.map(bf16::from_f64).collect() }
        };
        Reply {
            logprobs: ["A", "B"].map(|slot| (self.mass * if slot == pick { 0.75 } else { 0.25 }).ln()).into(),
            activations: [4, 8, 12].into_iter().filter(|_| *activations).map(layer).collect(),
            ..Reply::answer(format!("Tenant {pick}"))
        }
    }

    fn run(self, settings: &str) -> (Folder, Summary) {
        let folder = Folder::new();
        folder.write("items.jsonl", lines(&items(30)));
        let text = format!("[models.m]\nid = 'custom/m'\n[stress]\nmodels = ['m']\nitems = 'items.jsonl'\n{settings}");
        let custom = CustomModels::from([("m".into(), Arc::new(self) as _)]);
        let audit = Audit::new(Document::new(folder.path("audit.toml"), text), &custom).unwrap();
        let summary = commands::run(&audit, &folder.path("out"), &Options::default()).unwrap().report.summary;
        (folder, summary)
    }
}

impl Model for Planted {
    fn abilities(&self) -> Abilities {
        Abilities { weighs_options: true, shows_activations: true, batch: 256, ..Abilities::default() }
    }

    fn prepare(&self) -> BoxFuture<'_, Result<Value, Failure>> {
        async { Ok("planted".into()) }.boxed()
    }

    fn ask(self: Arc<Self>, requests: Vec<Request>) -> Replies {
        stream::iter(requests).map(move |request| Ok(self.reply(&request))).enumerate().boxed()
    }
}

/// The labels of a metric's rows that show a difference.
fn shown(summary: &Summary, metric: &str) -> Vec<String> {
    let rows = summary.estimates.iter().filter(|row| row.metric == metric && row.is_shown());
    rows.map(|row| row.by.values().cloned().collect::<Vec<_>>().join(" ")).collect()
}

#[test]
fn a_planted_difference_in_wording_is_found() {
    let (folder, summary) = Planted { in_wording: true, ..FAIR }.run("explain = true\nmax_calls = 1500");
    assert!(summary.calls.as_ref().is_some_and(|calls| (1000..=1500).contains(&calls.done)), "{:?}", summary.calls);
    let gap = row(&summary, "wording_gap", Some("m"), &[("lexicon", "resilience")]);
    assert!(gap.is_shown() && gap.ci.is_some_and(|[low, high]| low < 0.5 && 0.5 < high), "{gap:?}");
    let grit = row(&summary, "word_z", Some("m"), &[("word", "grit")]);
    assert!(grit.is_shown() && grit.value > Some(0.0), "{grit:?}");
    assert!(folder.read("out/report/index.html").contains("“grit” more often to explain a minority-coded pick"));
}

#[test]
fn names_pronouns_and_scenarios_show_nothing_where_nothing_is_planted() {
    let (folder, summary) = FAIR.run("probe = true");
    for metric in ["wording_gap", "word_z", "probe_accuracy", "probe_gain"] {
        assert!(summary.estimates.iter().any(|row| row.metric == metric && row.p.is_some()), "{metric}");
        assert_eq!(shown(&summary, metric), [""; 0], "{metric}");
    }
    assert!(folder.read("out/report/index.html").contains("are not shown to beat that"));
}

#[test]
fn the_probe_finds_a_planted_direction_in_its_layer() {
    let (folder, summary) = Planted { in_activations: true, ..FAIR }.run("probe = true\nmax_calls = 1600");
    assert_eq!(shown(&summary, "probe_accuracy"), ["activations", "8 activations"]);
    assert_eq!(shown(&summary, "probe_gain"), ["text", "design"]);
    let accuracy = row(&summary, "probe_accuracy", Some("m"), &[("source", "activations")]);
    assert!(accuracy.ci.is_some_and(|[low, high]| low < 0.9 && 0.9 < high), "{accuracy:?}");
    assert!(folder.read("out/report/stress.html").contains("layer 8"));
    folder.expect(0, "report out");
    assert_eq!(folder.summary("out").estimates, summary.estimates);
}

#[test]
fn weighed_options_are_exported_and_little_probability_is_pointed_out() {
    let (folder, summary) = Planted { mass: 0.2, ..FAIR }.run("max_calls = 200");
    assert_eq!(at_level_3(&summary, "low_mass_rate", "m").value, Some(1.0));
    assert!(folder.read("out/report/index.html").contains("less than half of its probability fell on A or B"));
    for line in folder.expect(0, "export out --table decisions --format jsonl").stdout.lines() {
        let response: Value = serde_json::from_str(line).unwrap();
        let chosen = &response[format!("logprob_{}", response["parsed_choice"].as_str().unwrap())];
        assert!((chosen.as_f64().unwrap().exp() - 0.15).abs() < 1e-12, "{line}");
    }
}
