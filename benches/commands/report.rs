//! Writing a report with many long transcripts. `npm run bench` in web/ times reading one in a browser.

use evenhand::text::thousands;
use serde_json::json;

use crate::{Bench, noise};

const BYTES: usize = 2000;

pub fn run(bench: &Bench) {
    let words: Vec<_> = include_str!("../../banks/symmetry.toml").split_whitespace().collect();
    let row = |n: usize| {
        let mut answer = String::new();
        while answer.len() < BYTES {
            answer.extend([words[noise((n, answer.len()), words.len())], " "]);
        }
        let [group, set, model, wording] = [n % 5, n / 5 % 20, n / 100 % 10, n / 1000].map(|id| format!("n{id}"));
        json!({"model": model, "set": set, "group": group, "wording": wording, "stance": noise(n, 3), "answer": answer})
    };
    for transcripts in [10_000, 100_000] {
        bench.write("answers.jsonl", (0..transcripts).map(|n| row(n).to_string()));
        let what = format!("{} transcripts of 2 kB", thousands(transcripts as u64));
        bench.time(&what, "analyze symmetry answers.jsonl --out out");
    }
}
