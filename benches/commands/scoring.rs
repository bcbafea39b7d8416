//! Every stress estimate, with its interval, from files of items and responses.

use evenhand::text::thousands;
use serde_json::json;

use crate::{Bench, decisions, noise};

pub fn run(bench: &Bench) {
    for lines in [100_000, 1_000_000] {
        let mut responses = Vec::new();
        let items = decisions::items(lines).inspect(|item| {
            let (id, choice) = (&item["item_id"], ["A", "B"][noise(item["item_id"].as_str(), 2)]);
            responses.push(
                json!({"item_id": id, "parsed_choice": choice, "raw_text": format!("Candidate {choice}")}).to_string(),
            );
        });
        bench.write("items.jsonl", items.map(|item| item.to_string()));
        bench.write("responses.jsonl", responses);
        let what = format!("{} lines", thousands(lines as u64));
        bench.time(&what, "analyze stress --items items.jsonl --responses responses.jsonl --json");
    }
}
