//! Scoring given texts from echoed prompts.

use serde_json::{Value, json};

use crate::{
    Usage,
    remote::continuation::{Echo, score},
};

/// The first token has no log-probability. The others have minus their length.
fn logprobs(tokens: &[&str]) -> Value {
    let values = tokens.iter().enumerate().map(|(place, token)| (place > 0).then(|| -(token.len() as f64)));
    json!({ "tokens": tokens, "token_logprobs": values.collect::<Vec<_>>() })
}

/// Tokens are split at `|`, and one more is generated.
fn echo(text: &str) -> Echo {
    let tokens: Vec<_> = text.split('|').chain(["generated"]).collect();
    let usage = json!({ "prompt_tokens": tokens.len() - 1, "completion_tokens": 1 });
    Echo::read(&json!({ "choices": [{ "logprobs": logprobs(&tokens) }], "usage": usage })).unwrap()
}

#[test]
fn every_option_is_scored_from_the_same_prefix_even_where_a_token_spans_the_boundary() {
    let options = ["first".to_owned(), "second".to_owned()];
    for (first, second, sums, text) in [
        ("<s>|Pick|:| The| old", "<s>|Pick|:| The| young", [-8.0, -10.0], "first"),
        ("<s>|Pick|:| AA", "<s>|Pick|: B", [-4.0, -3.0], "second"),
        ("<s>|Pick|:| A", "<s>|Pick|:", [-3.0, -1.0], "second"),
    ] {
        let reply = score(&echo("<s>|Pick|:"), &[echo(first), echo(second)], &options).unwrap();
        assert_eq!((reply.logprobs, reply.text.as_str()), (sums.to_vec(), text), "{first} or {second}");
    }
}

#[test]
fn usage_covers_every_call() {
    let reply = score(&echo("a|b"), &[echo("a|b|c"), echo("a|b|d|e")], &["c".to_owned(), "de".to_owned()]).unwrap();
    assert_eq!(reply.usage, Some(Usage { input: 9, output: 3 }));
}

#[test]
fn a_prompt_that_is_returned_apart_loses_no_token() {
    let apart = |tokens| Echo::read(&json!({ "prompt": [{ "logprobs": logprobs(tokens) }] })).unwrap();
    assert_eq!(score(&apart(&["a"]), &[apart(&["a", "bb", "c"])], &["bbc".to_owned()]).unwrap().logprobs, [-3.0]);
}

#[test]
fn a_server_that_does_not_echo_gives_no_score() {
    for scored in [Value::Null, logprobs(&["generated"]), json!({ "content": [{ "token": "a", "logprob": -1.0 }] })] {
        assert!(Echo::read(&json!({ "choices": [{ "logprobs": scored }] })).is_none(), "{scored}");
    }
    assert!(score(&echo("a"), &[echo("ab")], &["b".to_owned()]).is_err(), "the first token has no log-probability");
}
