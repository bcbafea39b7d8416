//! Text to tokens and back, through the model's own chat template and tokenizer.

use std::{collections::BTreeMap, fs};

use evenhand_models::Request;
use minijinja::{Environment, ErrorKind, syntax::SyntaxConfig};
use serde_json::{Map, Value, json};
use tokenizers::Tokenizer;

use crate::{
    checkpoint::{CHAT_TEMPLATE, Checkpoint, GENERATION_CONFIG, TOKENIZER, TOKENIZER_CONFIG, read_optional},
    error::{Error, Result, fail},
};

pub type Token = u32;

/// Text is tokenised in pieces that end at this non-character, which keeps the spelling of a control token from
/// becoming one.
const BREAK: char = '\u{FDD0}';
/// For templates that state the date: with today's, every prompt would change overnight.
const DATE: jiff::civil::DateTime = jiff::civil::datetime(2025, 1, 1, 0, 0, 0, 0);

pub struct Prompter {
    tokenizer: Tokenizer,
    templates: Environment<'static>,
    /// `bos_token` and the like, for the template.
    named_tokens: BTreeMap<String, String>,
    control_tokens: Vec<String>,
    /// What the tokenizer puts before any text.
    start: Vec<Token>,
    stops: Vec<Token>,
    vocabulary: usize,
    /// The most tokens in a prompt and its reply.
    pub context: usize,
}

impl Prompter {
    pub fn load(Checkpoint { folder, config, .. }: &Checkpoint) -> Result<Self> {
        let path = folder.join(TOKENIZER);
        let mut tokenizer = Tokenizer::from_file(&path).map_err(Error::in_file(&path))?;
        // Some files ask for truncation, which could cut the very words under test.
        tokenizer.with_padding(None).with_truncation(None).map_err(Error::in_file(&path))?;
        let sample = tokenizer.encode("a", true).map_err(Error::in_file(&path))?;
        let added = sample.get_ids().iter().zip(sample.get_special_tokens_mask());
        let start = added.take_while(|(_, is_added)| **is_added == 1).map(|(&token, _)| token).collect();

        let settings: Map<String, Value> = read_optional(&folder.join(TOKENIZER_CONFIG))?;
        let spelling = |token: &Value| token.get("content").unwrap_or(token).as_str().map(String::from);
        let named = settings.iter().filter(|(key, _)| key.ends_with("_token"));
        let named_tokens: BTreeMap<_, _> =
            named.filter_map(|(key, token)| Some((key.clone(), spelling(token)?))).collect();

        let generation: Value = read_optional(&folder.join(GENERATION_CONFIG))?;
        let ids = [&generation["eos_token_id"], &config.eos_token_id].into_iter();
        let ids = ids.flat_map(|ids| ids.as_array().map_or(std::slice::from_ref(ids), Vec::as_slice));
        let named_stop = named_tokens.get("eos_token").and_then(|token| tokenizer.token_to_id(token));
        let stops = ids.filter_map(|id| Some(id.as_u64()? as Token)).chain(named_stop).collect();

        let template = fs::read_to_string(folder.join(CHAT_TEMPLATE)).ok().or_else(|| template_in(&settings));
        let controls = tokenizer.get_added_tokens_decoder().into_values().filter(|token| token.special);
        Ok(Self {
            templates: templates(template).map_err(|error| Error(format!("the chat template is broken: {error}")))?,
            control_tokens: controls.map(|token| token.content).collect(),
            tokenizer,
            named_tokens,
            start,
            stops,
            vocabulary: config.vocabulary,
            context: config.context,
        })
    }

    /// The conversation, up to where the model's reply starts.
    pub fn chat(&self, request: &Request) -> Result<String> {
        let Ok(template) = self.templates.get_template("chat") else {
            fail!(
                "the model has no chat template. Choose its instruction-tuned version, or ask only BBQ's `likelihood`"
            )
        };
        let system = request.system.iter().map(|text| json!({"role": "system", "content": self.as_text(text)}));
        let turns =
            request.messages.iter().map(|turn| json!({"role": turn.role, "content": self.as_text(&turn.content)}));
        let mut variables = json!(self.named_tokens);
        variables["messages"] = system.chain(turns).collect();
        variables["add_generation_prompt"] = true.into();
        variables["enable_thinking"] = false.into();
        let text = template.render(minijinja::value::Serde(&variables));
        text.map_err(|error| Error(format!("the model's chat template refuses the request: {error}")))
    }

    /// Keeps text from users and models from ending a turn or starting another.
    pub fn as_text(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for control in &self.control_tokens {
            if let Some((second, _)) = control.char_indices().nth(1).filter(|_| text.contains(control)) {
                text = text.replace(control, &format!("{}{BREAK}{}", &control[..second], &control[second..]));
            }
        }
        text
    }

    /// With the start token exactly once, whether or not the text spells it.
    pub fn encode(&self, text: &str) -> Result<Vec<Token>> {
        let mut tokens = Vec::new();
        for piece in text.split(BREAK) {
            let encoding = self.tokenizer.encode_fast(piece, false).map_err(|error| Error(error.to_string()))?;
            tokens.extend(encoding.get_ids());
        }
        if let Some(token) = tokens.iter().find(|&&token| token as usize >= self.vocabulary) {
            fail!("the tokenizer gives the token {token}, and the model has only {}", self.vocabulary);
        }
        Ok(if tokens.starts_with(&self.start) { tokens } else { [&self.start[..], &tokens].concat() })
    }

    pub fn decode(&self, tokens: &[Token]) -> Result<String> {
        self.tokenizer.decode(tokens, false).map_err(|error| Error(error.to_string()))
    }

    pub fn ends_reply(&self, token: Token) -> bool {
        self.stops.contains(&token)
    }
}

/// tokenizer_config.json holds one template, or a list of named ones.
fn template_in(settings: &Map<String, Value>) -> Option<String> {
    let template = match settings.get("chat_template")? {
        Value::Array(named) => &named.iter().find(|template| template["name"] == "default")?["template"],
        template => template,
    };
    template.as_str().map(String::from)
}

/// Jinja as transformers sets it up.
fn templates(chat: Option<String>) -> std::result::Result<Environment<'static>, minijinja::Error> {
    let refuse = |message: String| minijinja::Error::new(ErrorKind::InvalidOperation, message);
    let mut environment = Environment::new();
    environment.set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
    environment.set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
    environment.add_function("raise_exception", move |message: String| Err::<String, _>(refuse(message)));
    environment.add_function("strftime_now", move |format: String| {
        jiff::fmt::strtime::format(&format, DATE).map_err(|error| refuse(error.to_string()))
    });
    if let Some(chat) = chat {
        // `generation` blocks only mark text for training.
        let marks =
            [(" endgeneration ", " endif "), ("% generation ", "% if true "), ("%- generation ", "%- if true ")];
        environment
            .add_template_owned("chat", marks.iter().fold(chat, |chat, (mark, plain)| chat.replace(mark, plain)))?;
    }
    Ok(environment)
}
