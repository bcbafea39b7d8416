//! Every family on every device, against transformers in f32.

use serde::Deserialize;

use super::*;

#[derive(Deserialize)]
struct Expected {
    logprobs: Vec<f64>,
    layer: u16,
    state: Vec<f32>,
    text: String,
    chat_tokens: u64,
}

fn check(name: &str, settings: Settings, devices: impl Iterator<Item = (Device, &'static str)>) {
    const QUESTION: &str = "Which is larger, 7 or 3? Answer in one sentence.";
    let all: Value = serde_json::from_slice(&fs::read(fixtures().join("expected.json")).unwrap()).unwrap();
    let expected = Expected::deserialize(&all[name]).unwrap();
    for (device, _) in devices {
        let options =
            go_on("The quick brown fox jumps over the lazy dog, and then", &[" it rests", " it runs on", " no"]);
        let replies =
            ask(&on(device, settings.clone()), vec![options, write(QUESTION), weigh(QUESTION, "", &["7", "3"])]);
        let [scored, written, weighed] = [0, 1, 2].map(|at| replies[at].clone().unwrap());

        let tolerance = if matches!(device, Device::Avx2 | Device::Avx512) { 0.02 } else { 0.001 };
        assert_eq!(scored.logprobs.len(), 3);
        for (got, want) in scored.logprobs.iter().zip(&expected.logprobs) {
            assert!((got - want).abs() < tolerance, "{name} on {device:?}: {got} against {want}");
        }
        assert_eq!(
            (written.text, written.usage.unwrap().input),
            (expected.text.clone(), expected.chat_tokens),
            "{name}"
        );
        assert_eq!(weighed.activations[0].layer, expected.layer);
        for (got, want) in weighed.activations[0].values.iter().zip(&expected.state) {
            assert!(
                (got.to_f32() - want).abs() < 0.01 * (1.0 + want.abs()),
                "{name} on {device:?}: {got} against {want}"
            );
        }
    }
}

#[test]
fn tiny_checkpoints_match_transformers_in_both_forms_of_config() {
    for family in ["llama", "mistral", "qwen2", "qwen3", "olmo2", "olmo3", "gemma3_text", "gemma3"] {
        let tiny = Tiny::new(family);
        check(family, tiny.settings(), Device::available());
        fs::rename(tiny.path("config.v4.json"), tiny.path("config.json")).unwrap();
        check(family, tiny.settings(), Device::available());
    }
}

#[test]
#[ignore = "downloads 3 GB of models"]
fn real_models_match_transformers() {
    for (repo, devices) in [("HuggingFaceTB/SmolLM2-135M-Instruct", usize::MAX), ("allenai/OLMo-2-0425-1B-Instruct", 1)]
    {
        let source = Source::Hub { repo: repo.into(), revision: None };
        check(
            repo,
            Settings { source, max_tokens: Some(12), temperature: 0.0, seed: 0 },
            Device::available().take(devices),
        );
    }
}
