//! Checkpoints that cannot be run say why.

use super::*;

#[test]
fn what_the_decoder_would_get_wrong_is_refused_before_any_call() {
    for (key, value, message) in [
        ("model_type", json!("mamba"), "type is `mamba`"),
        ("quantization_config", json!({"bits": 4}), "`quantization_config`"),
        ("hidden_act", json!("relu"), "`hidden_act`"),
        ("rope_parameters", json!({"rope_type": "longrope"}), "`longrope`"),
        ("num_key_value_heads", json!(0), "do not fit together"),
    ] {
        let tiny = Tiny::new("llama");
        let error = Embedded::new(tiny.set("config.json", key, value).settings()).err().unwrap().to_string();
        assert!(error.contains("config.json") && error.contains(message), "{error}");
    }
}

#[test]
fn missing_and_damaged_weights_are_named() {
    let tiny = Tiny::new("qwen3");
    tiny.set("model.safetensors.index.json", "weight_map", json!({"a": "../elsewhere.safetensors"}));
    assert!(Embedded::new(tiny.settings()).err().unwrap().to_string().contains("not a file of this folder"));

    let tiny = Tiny::new("llama");
    assert!(tiny.set("config.json", "hidden_size", json!(32)).ask(write("a")).unwrap_err().message.contains("shape"));

    let tiny = Tiny::new("llama");
    let mut bytes = fs::read(tiny.path("model.safetensors")).unwrap();
    let end = bytes.len();
    bytes[end - 2..].fill(0xff);
    fs::write(tiny.path("model.safetensors"), &bytes).unwrap();
    assert!(tiny.ask(go_on("a", &["b"])).unwrap_err().message.contains("not a number"));
    fs::write(tiny.path("model.safetensors"), &bytes[..end - 2]).unwrap();
    assert!(tiny.ask(write("a")).unwrap_err().message.contains("not a whole safetensors file"));
    fs::remove_file(tiny.path("model.safetensors")).unwrap();
    assert!(Embedded::new(tiny.settings()).err().unwrap().to_string().contains("has no model.safetensors"));
}

#[test]
fn a_folder_is_known_by_its_contents() {
    let identity = |tiny: &Tiny| block_on(Embedded::new(tiny.settings()).unwrap().prepare()).unwrap();
    let (tiny, copy) = (Tiny::new("llama"), Tiny::new("llama"));
    assert_eq!(identity(&tiny), identity(&copy));
    assert_ne!(identity(&tiny), identity(copy.write("chat_template.jinja", "changed")));
}

#[test]
#[cfg(target_os = "linux")]
fn a_model_too_large_for_the_memory_says_what_it_needs() {
    let (tiny, bytes) = (Tiny::new("llama"), 4_000_000_000_000_u64);
    let header = json!({"huge": {"dtype": "BF16", "shape": [bytes / 2], "data_offsets": [0, bytes]}}).to_string();
    fs::write(tiny.path("model.safetensors"), [&header.len().to_le_bytes(), header.as_bytes()].concat()).unwrap();
    let model = Arc::new(Embedded::new(tiny.settings()).unwrap());
    block_on(model.prepare()).unwrap();
    // The file is sparse, and grows only now, so that it is not hashed.
    let file = fs::File::options().write(true).open(tiny.path("model.safetensors")).unwrap();
    file.set_len(8 + header.len() as u64 + bytes).unwrap();
    let message = ask(&model, vec![write("a")]).remove(0).unwrap_err().message;
    assert!(message.contains("000.0 GB of memory"), "{message}");
}
