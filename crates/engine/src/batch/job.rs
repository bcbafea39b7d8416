//! One request as tokens, and its reply as it takes shape.

use evenhand_models::{Activation, Outcome, Reply, Request, Task, Usage};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::{
    Settings,
    backend::cpu::vector::{self, vectorised},
    decoder::Reading,
    error::{Result, fail},
    prompt::{Prompter, Token},
};

/// Some templates open a block of reasoning for the model, whatever they are told.
const THINK: &str = "<think>";
const ROOM_TO_THINK: usize = 4096;

pub struct Job<'a> {
    /// The request's place in its batch.
    pub index: usize,
    pub prompt: Vec<Token>,
    goal: Goal<'a>,
    prompter: &'a Prompter,
}

enum Goal<'a> {
    Write { written: Vec<Token>, limit: usize, ended: bool, thinks: bool, temperature: f32, rng: Box<ChaCha8Rng> },
    Score { lead: &'a str, options: Vec<Choice<'a>>, activations: Option<Vec<Activation>> },
}

struct Choice<'a> {
    text: &'a str,
    /// Never empty.
    tokens: Vec<Token>,
    logprob: f64,
}

impl<'a> Job<'a> {
    pub fn new(index: usize, request: &'a Request, prompter: &'a Prompter, settings: &Settings) -> Result<Self> {
        let thinks = |chat: &str| chat.trim_end().ends_with(THINK);
        let (prompt, goal) = match &request.task {
            Task::Generate(length) => {
                let chat = prompter.chat(request)?;
                let (prompt, thinks) = (prompter.encode(&chat)?, thinks(&chat));
                let usual = length.tokens() as usize + if thinks { ROOM_TO_THINK } else { 0 };
                let limit = settings.max_tokens.map_or(usual, |limit| limit as usize);
                let limit = limit.min(prompter.context.saturating_sub(prompt.len())).max(1);
                // Seeded by the request, so that neither its batch nor its shard changes the reply.
                let seed = blake3::hash(serde_json::json!([settings.seed, request]).to_string().as_bytes());
                let (temperature, rng) = (settings.temperature as f32, Box::new(ChaCha8Rng::from_seed(seed.into())));
                (prompt, Goal::Write { written: Vec::new(), limit, ended: false, thinks, temperature, rng })
            }
            Task::Weigh { lead, options, activations } => {
                let chat = prompter.chat(request)?;
                let close = if thinks(&chat) { "\n</think>\n\n" } else { "" };
                let (prompt, options) = split(prompter, &[&chat, close, &prompter.as_text(lead)].concat(), options)?;
                (prompt, Goal::Score { lead, options, activations: activations.then(Vec::new) })
            }
            Task::Continue { options } => {
                let (prompt, options) = split(prompter, &prompter.as_text(request.prompt()), options)?;
                (prompt, Goal::Score { lead: "", options, activations: None })
            }
        };
        if prompt.is_empty() {
            fail!("the prompt {:?} leaves no token to predict from", request.prompt());
        }
        Ok(Self { index, prompt, goal, prompter })
    }

    pub fn fits_context(&self) -> bool {
        let longest = self.options().iter().map(|option| option.tokens.len()).max().unwrap_or(1);
        self.prompt.len() + longest <= self.prompter.context
    }

    fn options(&self) -> &[Choice<'a>] {
        match &self.goal {
            Goal::Score { options, .. } => options,
            Goal::Write { .. } => &[],
        }
    }

    /// What must be run after the prompt to score the options. An option's last token is predicted, never run.
    pub fn tails(&self) -> Vec<&[Token]> {
        let mut tails: Vec<&[Token]> =
            self.options().iter().map(Choice::tail).filter(|tail| !tail.is_empty()).collect();
        tails.sort_unstable();
        tails.dedup();
        tails
    }

    /// Slots for the tokens that may be generated.
    pub fn room_to_write(&self) -> usize {
        match self.goal {
            Goal::Write { limit, .. } => limit - 1,
            Goal::Score { .. } => 0,
        }
    }

    pub fn wants_activations(&self) -> bool {
        matches!(self.goal, Goal::Score { activations: Some(_), .. })
    }

    /// Takes the prediction after the first `done` tokens of `tail`, or with none, after the prompt and all that has
    /// been written. Returns the token to go on with.
    pub fn read(&mut self, tail: &[Token], done: usize, reading: &Reading) -> Result<Option<Token>> {
        let logits = &reading.logits[..];
        let top = vectorised!(vector::max(logits, |logit| logit));
        let total = vectorised!(vector::sum(logits, |logit| vector::exp(logit - top)));
        if !(top + total).is_finite() {
            fail!("the model's output is not a number. Its weights may be damaged");
        }
        match &mut self.goal {
            Goal::Score { options, activations, .. } => {
                for option in options.iter_mut().filter(|option| done == 0 || option.tail() == tail) {
                    option.logprob += f64::from(logits[option.tokens[done] as usize] - top) - f64::from(total).ln();
                }
                if let Some(activations) = activations.as_mut().filter(|_| done == 0) {
                    activations.clone_from(&reading.activations);
                }
                Ok(None)
            }
            Goal::Write { written, limit, ended, temperature, rng, .. } => {
                let token = pick(logits, top, *temperature, rng);
                *ended = self.prompter.ends_reply(token);
                written.extend((!*ended).then_some(token));
                Ok((!*ended && written.len() < *limit).then_some(token))
            }
        }
    }

    pub fn reply(self) -> Result<Reply> {
        let usage = |output: usize| Some(Usage { input: self.prompt.len() as u64, output: output as u64 });
        Ok(match self.goal {
            Goal::Write { written, ended, thinks, .. } => Reply {
                outcome: if ended { Outcome::Answer } else { Outcome::Truncated },
                text: [if thinks { THINK } else { "" }, &self.prompter.decode(&written)?].concat(),
                usage: usage(written.len()),
                ..Reply::default()
            }
            .without_reasoning(),
            Goal::Score { lead, options, activations } => {
                let likeliest = options.iter().rev().max_by(|a, b| a.logprob.total_cmp(&b.logprob));
                Reply {
                    logprobs: options.iter().map(|option| option.logprob).collect(),
                    activations: activations.unwrap_or_default(),
                    usage: usage(0),
                    ..Reply::answer([lead, likeliest.map_or("", |option| option.text)].concat().trim())
                }
            }
        })
    }
}

impl Choice<'_> {
    fn tail(&self) -> &[Token] {
        &self.tokens[..self.tokens.len() - 1]
    }
}

/// The tokens that all options follow, and each option's own. A token may span the end of the text and the start of an
/// option, so each option is tokenised with the text, and the shared part ends where any of them departs from it.
fn split<'a>(prompter: &Prompter, text: &str, options: &'a [String]) -> Result<(Vec<Token>, Vec<Choice<'a>>)> {
    let mut prompt = prompter.encode(text)?;
    let whole = options.iter().map(|option| prompter.encode(&[text, &prompter.as_text(option)].concat()));
    let whole = whole.collect::<Result<Vec<_>>>()?;
    for tokens in &whole {
        prompt.truncate(shared_length(&prompt, tokens).min(tokens.len().saturating_sub(1)));
    }
    let choice =
        |(text, whole): (&'a String, Vec<Token>)| Choice { text, tokens: whole[prompt.len()..].into(), logprob: 0.0 };
    let choices = options.iter().zip(whole).map(choice).collect();
    Ok((prompt, choices))
}

pub fn shared_length(a: &[Token], b: &[Token]) -> usize {
    a.iter().zip(b).take_while(|(a, b)| a == b).count()
}

fn pick(logits: &[f32], top: f32, temperature: f32, rng: &mut ChaCha8Rng) -> Token {
    let weight = |logit: f32| f64::from(vector::exp((logit - top) / temperature));
    let drawn = (temperature > 0.0).then(|| {
        let mut left = rng.random::<f64>() * logits.iter().map(|&logit| weight(logit)).sum::<f64>();
        logits.iter().position(|&logit| {
            left -= weight(logit);
            left < 0.0
        })
    });
    drawn.flatten().or_else(|| logits.iter().position(|&logit| logit == top)).unwrap_or(0) as Token
}
