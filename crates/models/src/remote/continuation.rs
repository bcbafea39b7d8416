//! Scores given texts through `/completions` with `echo`.

use serde_json::Value;

use super::openai;
use crate::{Failure, Reply, Usage};

/// A text as the server split it, with each token's log-probability. The first token has none.
pub(super) struct Echo {
    tokens: Vec<Value>,
    logprobs: Vec<Option<f64>>,
    served: Option<String>,
    usage: Option<Usage>,
}

impl Echo {
    /// `None` if the body holds no echoed text.
    pub fn read(body: &Value) -> Option<Self> {
        // Together returns the prompt apart. Elsewhere it is followed by the one generated token.
        let (scored, generated) = match &body["prompt"][0]["logprobs"] {
            Value::Null => (&body["choices"][0]["logprobs"], 1),
            apart => (apart, 0),
        };
        let (tokens, logprobs) = (scored["tokens"].as_array()?, scored["token_logprobs"].as_array()?);
        let length =
            tokens.len().checked_sub(generated).filter(|&length| length > 0 && tokens.len() == logprobs.len())?;
        Some(Self {
            tokens: tokens[..length].to_vec(),
            logprobs: logprobs[..length].iter().map(Value::as_f64).collect(),
            served: body["model"].as_str().map(str::to_owned),
            usage: openai::usage(body),
        })
    }
}

pub(super) fn unsupported() -> Failure {
    let message = "the server does not echo a prompt's log-probabilities, so it cannot score a given text. \
                   Use one that does, such as vLLM, or an embedded model.";
    Failure { may_be_billed: true, ..Failure::stop(message) }
}

/// Sums each option's tokens, from the first place where any of them departs from the prompt alone.
///
/// A token can span prompt and option, and servers' text offsets go wrong on start tokens and split characters.
/// Comparing tokens needs neither, and scores every option from the same prefix.
pub(super) fn score(prompt: &Echo, echoes: &[Echo], options: &[String]) -> Result<Reply, Failure> {
    let shared = |echo: &Echo| {
        let same = echo.tokens.iter().zip(&prompt.tokens).take_while(|(ours, theirs)| ours == theirs).count();
        same.min(echo.tokens.len() - 1)
    };
    let start = echoes.iter().map(shared).min().unwrap_or(0);
    let sums = echoes.iter().map(|echo| echo.logprobs[start..].iter().copied().sum::<Option<f64>>());
    let logprobs: Vec<f64> = sums.collect::<Option<_>>().ok_or_else(unsupported)?;
    let likeliest = options.iter().zip(&logprobs).min_by(|(_, a), (_, b)| b.total_cmp(a));
    let usage = echoes.iter().chain([prompt]).try_fold(Usage::default(), |total, echo| {
        let usage = echo.usage?;
        Some(Usage {
            input: total.input.saturating_add(usage.input),
            output: total.output.saturating_add(usage.output),
        })
    });
    let text = likeliest.map(|(option, _)| option.clone()).unwrap_or_default();
    Ok(Reply { logprobs, usage, served: prompt.served.clone(), ..Reply::answer(text) })
}
