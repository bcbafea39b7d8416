//! A reply depends on its request alone.

use rand::{Rng, SeedableRng, seq::IndexedRandom};

use super::*;

/// Prompts that share prefixes of every length, some equal and some longer than a pass.
fn mixed_requests(count: usize) -> Vec<Request> {
    let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(7);
    let long = "long ".repeat(80);
    let request = |_| {
        let pieces =
            (0..rng.random_range(1..5)).map(|_| *["a", "ab", "one, two. ", "Three "].choose(&mut rng).unwrap());
        let prompt = pieces.collect::<String>() + if rng.random_bool(0.05) { &long } else { "" };
        match rng.random_range(0..3) {
            0 => write(&prompt),
            1 => go_on(&prompt, &["x", "xy", "xz", "a longer one"]),
            _ => weigh(&prompt, "So", &[" A", " B"]),
        }
    };
    (0..count).map(request).collect()
}

#[test]
fn l4_a_request_gets_the_same_reply_alone_and_in_a_batch() {
    let (tiny, requests) = (Tiny::new("gemma3_text"), mixed_requests(150));
    for (device, _) in Device::available() {
        let model = on(device, Settings { temperature: 0.8, ..tiny.settings() });
        for (request, together) in requests.iter().zip(ask(&model, requests.clone())) {
            let (alone, together) = (ask(&model, vec![request.clone()]).remove(0).unwrap(), together.unwrap());
            if matches!(device, Device::Avx2 | Device::Avx512) {
                assert_eq!(alone, together, "{request:?}");
            }
            assert_eq!(alone.text, together.text, "{request:?} on {device:?}");
            assert!(alone.logprobs.iter().zip(&together.logprobs).all(|(a, b)| (a - b).abs() < 1e-3));
        }
    }
}

#[test]
fn both_integer_kernels_give_the_same_bits() {
    let tiny = Tiny::new("qwen3");
    let devices = Device::available().filter(|(device, _)| matches!(device, Device::Avx2 | Device::Avx512));
    let replies: Vec<_> = devices.map(|(device, _)| ask(&on(device, tiny.settings()), mixed_requests(40))).collect();
    assert!(replies.windows(2).all(|pair| pair[0] == pair[1]));
}

#[test]
fn sampling_follows_the_seed_and_the_repeat() {
    let tiny = Tiny::new("llama");
    let text = |seed, repeat| {
        let model = Arc::new(Embedded::new(Settings { temperature: 1.0, seed, ..tiny.settings() }).unwrap());
        ask(&model, vec![Request { repeat, ..write("Hello") }]).remove(0).unwrap().text
    };
    assert_eq!(text(0, 0), text(0, 0));
    assert!(text(0, 0) != text(1, 0) && text(0, 0) != text(0, 1));
}
