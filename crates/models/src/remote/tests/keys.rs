//! Where secrets go, and where they never do.

use serde_json::json;

use super::{KEY, classified, identity, remote, response, settings};
use crate::{
    FailureKind, Reply,
    remote::{PROVIDERS, Remote, Settings, maker_of, secrets::Secrets},
};

fn at(id: &str, url: &str) -> Settings {
    Settings { url: Some(url.to_owned()), ..settings(id) }
}

#[test]
fn a_usual_key_goes_only_to_its_providers_own_hosts() {
    for (id, url, is_sent) in [
        ("openai/m", "https://api.openai.com/v1", true),
        ("openai/m", "https://API.openai.com:443/v1/", true),
        ("openai/m", "http://api.openai.com/v1", false),
        ("openai/m", "https://api.openai.com:8443/v1", false),
        ("openai/m", "https://api.openai.com.example.org/v1", false),
        ("openai/m", "https://example.org/api.openai.com/v1", false),
        ("openai/m", "https://example.org\\@api.openai.com/v1", false),
        ("openai/m", "https://api.deepseek.com", false),
        ("openai/m", "http://127.0.0.1:8000/v1", false),
        ("compatible/m", "https://api.openai.com/v1", false),
        ("moonshot/m", "https://api.moonshot.cn/v1", true),
        ("moonshot/m", "http://api.moonshot.cn/v1", false),
        ("azure/m", "https://ours.openai.azure.com/openai/deployments/m?api-version=2024-10-21", true),
        ("azure/m", "https://theirs.openai.azure.com/openai/v1", false),
        ("vllm/m", "http://127.0.0.1:8000/v1", true),
        ("vllm/m", "http://localhost:8001/v1", false),
        ("vllm/m", "http://localhost.example.org:8000/v1", false),
    ] {
        let model = remote(at(id, url)).unwrap();
        let carries_key =
            model.route().unwrap().endpoint.headers.values().any(|value| value.to_str().unwrap().contains(KEY));
        assert_eq!(
            (carries_key, model.destination().variables.len()),
            (is_sent, usize::from(is_sent)),
            "{id} at {url}"
        );
    }
}

#[test]
fn each_provider_has_its_address_and_header() {
    for (id, endpoint, header, scheme) in [
        ("openai/m", "https://api.openai.com/v1/chat/completions", "authorization", "Bearer "),
        ("deepseek/m", "https://api.deepseek.com/chat/completions", "authorization", "Bearer "),
        ("anthropic/m", "https://api.anthropic.com/v1/messages", "x-api-key", ""),
        ("azure/m", "https://ours.openai.azure.com/openai/v1/chat/completions", "api-key", ""),
        (
            "google/models/a?b",
            "https://generativelanguage.googleapis.com/v1beta/models/a%3Fb:generateContent",
            "x-goog-api-key",
            "",
        ),
    ] {
        let model = remote(settings(id)).unwrap();
        assert_eq!(identity(&model).unwrap()["endpoint"], endpoint);
        assert_eq!(model.route().unwrap().endpoint.headers[header], format!("{scheme}{KEY}"));
    }
}

#[test]
fn a_missing_key_stops_a_run_by_name_but_not_a_plan() {
    for provider in PROVIDERS {
        let model = Remote::in_environment(settings(&format!("{}/m", provider.prefix)), &|_| None).unwrap();
        let unset = model.destination().unset;
        match identity(&model) {
            Ok(_) => assert!(!provider.paid && unset.is_empty(), "{}", provider.prefix),
            Err(failure) => {
                assert!(failure.kind == FailureKind::Stop && failure.message.contains(&unset[0]), "{failure}")
            }
        }
    }
    let broken = Remote::in_environment(settings("openai/m"), &|_| Some("sk-12\n34".to_owned())).unwrap();
    let message = identity(&broken).unwrap_err().message;
    assert!(message.contains("OPENAI_API_KEY") && !message.contains("sk-12"), "{message}");
    let second =
        Remote::in_environment(settings("google/m"), &|name| (name == "GOOGLE_API_KEY").then(|| KEY.to_owned()));
    assert_eq!(second.unwrap().destination().variables, ["GOOGLE_API_KEY"]);
}

#[test]
fn named_variables_go_to_any_host_and_stay_out_of_the_identity() {
    let headers_env = [("X-Team".to_owned(), "TEAM".to_owned())].into();
    let model = remote(Settings { key_env: Some("LAB".to_owned()), headers_env, ..at("openai/m", "http://lab:81/v1") })
        .unwrap();
    let destination = model.destination();
    assert_eq!(
        (destination.host.as_str(), destination.variables),
        ("lab:81", vec!["LAB".to_owned(), "TEAM".to_owned()])
    );
    assert!(!identity(&model).unwrap().to_string().contains(KEY));
}

#[test]
fn a_secret_in_the_settings_is_refused_without_being_repeated() {
    let named = |name: &str| Settings { key_env: Some(name.to_owned()), ..settings("openai/m") };
    for (bad, key) in [
        (at("compatible/m", "https://me:hunter2@example.org/v1"), "url"),
        (at("compatible/m", "https://hunter2@example.org/v1"), "url"),
        (at("compatible/m", "me:hunter2@example.org/v1"), "url"),
        (at("google/m", "https://example.org/v1?key=hunter2"), "url"),
        (named("sk-hunter2"), "key_env"),
        (named("gsk_hunter2aB3dE5fG7hJ9kL1mN3p"), "key_env"),
        (
            Settings {
                headers_env: [("X-Team".to_owned(), "Bearer hunter2".to_owned())].into(),
                ..settings("openai/m")
            },
            "headers_env",
        ),
    ] {
        let error = remote(bad).err().unwrap();
        assert!(error.key == key && !error.to_string().contains("hunter2"), "{error}");
    }
}

#[test]
fn an_echoed_key_is_masked_in_any_spelling_and_any_field() {
    let spellings =
        [KEY, r"sk-test\/5f2a\u002B9c1e\u003d\u003d", "sk-test%2F5f2a%2b9c1e%3D%3D", "sk-test&#x2F;5f2a&#43;9c1e=="];
    for echo in spellings {
        let choice = json!({ "finish_reason": echo, "message": { "content": echo, "reasoning": echo } });
        for (status, body) in [
            (401, json!({ "error": { "code": echo, "message": format!("Bad key {echo}.") } }).to_string()),
            (400, json!({ "error": { "code": "content_filter", "message": echo } }).to_string()),
            (422, json!({ "detail": [{ "input": echo }] }).to_string()),
            (502, format!("<html>{echo}</html>")),
            (500, format!("{}{echo}", "x".repeat(376))),
            (200, format!("{{\"headers\": \"{echo}")),
            (200, json!({ "model": echo, "choices": [choice] }).to_string()),
        ] {
            let all = format!("{:?}", classified("openai", &response(status, &[], &body)));
            assert!(all.contains("[secret]") && !all.contains("sk-test") && !all.contains("9c1e"), "{all}");
        }
    }
}

#[test]
fn the_token_of_a_header_is_masked_without_its_scheme() {
    let secrets =
        Secrets::new(&["Basic dXNlcjpwYXNz".to_owned(), "abc123".to_owned(), "abc123-longer".to_owned()]).unwrap();
    assert_eq!(secrets.quote("got dXNlcjpwYXNz and abc123-longer"), "got [secret] and [secret]");
}

#[test]
fn a_placeholder_key_does_not_mangle_answers() {
    for key in ["x", "none", "EMPTY", "1", "anything", "ollama"] {
        let (secrets, answer) = (Secrets::new(&[key.to_owned()]).unwrap(), Reply::answer(format!("Next: {key}.")));
        assert_eq!(secrets.scrub(answer.clone()), answer);
        assert_eq!(secrets.quote(&format!("max_tokens 512, key {key}")), "max_tokens 512, key [secret]");
    }
}

#[test]
fn the_maker_is_read_from_the_models_name_before_its_host() {
    for (id, maker) in [
        ("openai/gpt-5.5", Some("OpenAI")),
        ("azure/o3-mini", Some("OpenAI")),
        ("azure/production", None),
        ("anthropic/next", Some("Anthropic")),
        ("openrouter/meta-llama/llama-4-scout", Some("Meta")),
        ("hf/allenai/OLMo-2-0425-1B-Instruct", Some("Ai2")),
        ("hf/HuggingFaceTB/SmolLM2-135M-Instruct", Some("Hugging Face")),
        ("groq/deepseek-r1-distill-llama-70b", Some("DeepSeek")),
        ("dashscope/kimi-k2", Some("Moonshot")),
        ("ollama/qwen2.5:7b", Some("Alibaba")),
        ("ollama/dolphin", None),
        ("llamacpp/my-model", None),
    ] {
        assert_eq!(maker_of(id), maker, "{id}");
    }
}
