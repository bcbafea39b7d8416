use serde::{Deserialize, Serialize};

/// One call to a model. Its JSON form is stored and hashed into the call's key, so that form must never change.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Request {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub system: Option<String>,
    pub messages: Vec<Message>,
    pub task: Task,
    /// Tells apart requests that are meant to be asked again.
    pub repeat: u32,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Message {
    pub role: Role,
    pub content: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    User,
    Assistant,
}

/// What is wanted back.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Task {
    /// A written reply.
    Generate(Length),
    /// The log-probability of each option, in a chat reply that starts with `lead`.
    /// The reply's text is `lead` and the likeliest option.
    Weigh { lead: String, options: Vec<String>, activations: bool },
    /// The summed log-probability of each option right after the prompt, with no chat template or system prompt.
    /// The reply's text is the likeliest option.
    Continue { options: Vec<String> },
}

/// How long the visible answer should be. It guides cost estimates, and lets the embedded engine stop early.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Length {
    /// A letter, a name or a yes.
    Word,
    /// A sentence or two.
    Short,
    /// Whatever the model likes.
    Full,
}

impl Length {
    /// The tokens that an answer of this length usually fits in.
    pub fn tokens(self) -> u32 {
        match self {
            Self::Word => 24,
            Self::Short => 96,
            Self::Full => 512,
        }
    }
}

impl Request {
    /// A request with one user message.
    pub fn new(prompt: impl Into<String>, task: Task) -> Self {
        Self { system: None, messages: vec![Message { role: Role::User, content: prompt.into() }], task, repeat: 0 }
    }

    /// The last message.
    pub fn prompt(&self) -> &str {
        self.messages.last().map_or("", |message| &message.content)
    }
}
