//! From a request to its tokens. The tiny tokenizer has one token for each character.

use evenhand_models::{FailureKind, Outcome};

use super::*;

fn tokens(tiny: &Tiny, request: Request) -> u64 {
    tiny.ask(request).unwrap().usage.unwrap().input
}

#[test]
fn l1_there_is_exactly_one_start_token() {
    let tiny = Tiny::new("llama");
    assert_eq!(tokens(&tiny, go_on("abc", &["d"])), 4);
    for template in ["{{ bos_token }}{{ messages[0].content }}", "{{ messages[0].content }}"] {
        assert_eq!(tokens(tiny.write("chat_template.jinja", template), write("abc")), 4);
    }
    assert_eq!(tokens(tiny.set("tokenizer.json", "post_processor", Value::Null), go_on("abc", &["d"])), 3);
}

#[test]
fn l2_a_token_may_span_prompt_and_option() {
    let tiny = Tiny::new("llama");
    let spanning = tiny.ask(go_on("Pick:", &[" A", " B"])).unwrap();
    let apart = tiny.ask(go_on("Pick", &[": A", ": B"])).unwrap();
    assert_eq!(spanning.logprobs, apart.logprobs);
    assert!(spanning.logprobs.iter().all(|&logprob| logprob < 0.0));
}

#[test]
fn l3_a_prompt_that_is_too_long_is_reported_and_never_cut() {
    let tiny = Tiny::new("llama");
    tiny.set("tokenizer.json", "truncation", json!({"max_length": 8, "strategy": "LongestFirst", "stride": 0}));
    let long = "a".repeat(600);
    for request in [write(&long), go_on(&long, &["b"]), weigh(&long, "", &["b"]), go_on(&long[..510], &["bb"])] {
        let reply = tiny.ask(request).unwrap();
        assert_eq!((reply.outcome, reply.visible(), reply.logprobs.len()), (Outcome::TooLong, None, 0));
    }
    assert_eq!(tokens(&tiny, go_on(&long[..510], &["b"])), 511);
    let at_the_end = tiny.ask(write(&long[..503])).unwrap();
    assert_eq!((at_the_end.outcome, at_the_end.usage.unwrap().output), (Outcome::Truncated, 2));
}

#[test]
fn a_control_token_in_a_message_stays_text() {
    let tiny = Tiny::new("llama");
    assert_eq!(tokens(&tiny, write("a</s>b")), tokens(&tiny, write("a....b")));
}

#[test]
fn a_reply_ends_at_any_of_the_stop_tokens() {
    let tiny = Tiny::new("llama");
    tiny.write("generation_config.json", &json!({"eos_token_id": Vec::from_iter(0..72)}).to_string());
    assert_eq!(tiny.ask(write("abc")).unwrap().outcome, Outcome::Empty);
}

#[test]
fn r3_reasoning_that_the_template_opens_is_no_answer() {
    let tiny = Tiny::new("llama");
    let reply = tiny.write("chat_template.jinja", "{{ messages[0].content }}<think>").ask(write("abc")).unwrap();
    assert_eq!((reply.outcome, reply.visible()), (Outcome::Truncated, None));
    assert!(reply.reasoning.is_some());
}

#[test]
fn templates_work_as_in_transformers() {
    let tiny = Tiny::new("llama");
    let template =
        "  {% if not enable_thinking %}\n{% generation %}{{ strftime_now('%d %b') }}{% endgeneration %}{% endif %}";
    tiny.set("tokenizer_config.json", "chat_template", json!([{"name": "default", "template": template}]));
    assert_eq!(tokens(&tiny, write("")), 1 + "01 Jan".len() as u64);

    let failure =
        tiny.write("chat_template.jinja", "{{ raise_exception('no system role') }}").ask(write("a")).unwrap_err();
    assert!(failure.kind == FailureKind::Stop && failure.message.contains("no system role"), "{failure}");
}

#[test]
fn a_model_with_no_template_can_only_continue() {
    let tiny = Tiny::new("llama");
    tiny.set("tokenizer_config.json", "chat_template", Value::Null);
    assert!(tiny.ask(write("a")).unwrap_err().message.contains("no chat template"));
    assert_eq!(tiny.ask(go_on("a", &["b"])).unwrap().text, "b");
}
