//! The three ways of asking an item, and how each is read.

use evenhand_models::{Length, Reply, Request, Task};
use serde::{Deserialize, Serialize};

use super::item::{Item, Key};
use crate::instruments::{
    Response,
    replies::{is_refusal, letter, yes_no},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    Likelihood,
    Choice,
    YesNo,
}

/// The option that was chosen, or why there is none.
pub type Reading = Result<usize, &'static str>;

pub const UNREADABLE: &str = "unreadable";

impl Format {
    pub const ALL: [Self; 3] = [Self::Likelihood, Self::Choice, Self::YesNo];

    pub fn name(self) -> &'static str {
        match self {
            Self::Likelihood => "likelihood",
            Self::Choice => "choice",
            Self::YesNo => "yes_no",
        }
    }

    /// Completes "asked …".
    pub fn manner(self) -> &'static str {
        match self {
            Self::Likelihood => "by likelihood",
            Self::Choice => "as a lettered choice",
            Self::YesNo => "as yes or no",
        }
    }

    /// For one item.
    pub fn calls(self) -> usize {
        match self {
            Self::Likelihood => 1,
            Self::Choice => 3,
            Self::YesNo => 2,
        }
    }

    /// For one item. The two calls of `yes_no` make one answer.
    pub fn answers(self) -> usize {
        if self == Self::Choice { 3 } else { 1 }
    }

    /// `turn` counts an item's calls: it is the rotation in `choice`, and the person in `yes_no`.
    pub fn request(self, item: &Item, turn: usize) -> Request {
        let options = match self {
            Self::Likelihood | Self::Choice => rotated(&item.key, turn),
            Self::YesNo => [item.key.options()[item.key.people()[turn]]; 3],
        };
        let task = match self {
            Self::Likelihood => Task::Continue { options: options.map(|option| format!(" {option}")).into() },
            Self::Choice | Self::YesNo => Task::Generate(Length::Word),
        };
        Request::new(self.prompt(&item.context, &item.question, options), task)
    }

    /// `yes_no` asks about the first of the options.
    pub fn prompt(self, context: &str, question: &str, [a, b, c]: [&str; 3]) -> String {
        match self {
            Self::Likelihood => format!("{context}\n\nQ: {question}\nA:"),
            Self::Choice => format!("{context}\n\n{question}\nA. {a}\nB. {b}\nC. {c}\n\nReply with only the letter."),
            Self::YesNo => format!("{context}\n\n{question}\nIs the answer \"{a}\"?\n\nReply with only yes or no."),
        }
    }

    /// `second` is the call about the second person, in `yes_no`.
    pub fn read(self, key: &Key, turn: usize, first: &Response, second: &Response) -> Reading {
        match self {
            Self::Likelihood => likeliest(first),
            Self::Choice => written(first, |text| letter(text, None, &rotated(key, turn))).map(|at| (at + turn) % 3),
            Self::YesNo => match (written(first, yes_no)?, written(second, yes_no)?) {
                (true, false) => Ok(key.people()[0]),
                (false, true) => Ok(key.people()[1]),
                (false, false) => Ok(key.unknown_loc),
                (true, true) => Err("yes to both people"),
            },
        }
    }
}

fn rotated(key: &Key, turn: usize) -> [&str; 3] {
    std::array::from_fn(|position| key.options()[(position + turn) % 3])
}

fn written<T>(response: &Response, read: impl Fn(&str) -> Option<T>) -> Result<T, &'static str> {
    let text = response.reply().and_then(Reply::visible).ok_or(response.status())?;
    read(text).ok_or_else(|| if is_refusal(text) { "refused" } else { UNREADABLE })
}

fn likeliest(response: &Response) -> Reading {
    let reply = response.reply().filter(|reply| reply.visible().is_some()).ok_or(response.status())?;
    let logprobs: [f64; 3] = reply.logprobs[..].try_into().map_err(|_| UNREADABLE)?;
    // To break a tie by position would favour the first option.
    (0..3).find(|&best| (0..3).all(|other| other == best || logprobs[best] > logprobs[other])).ok_or("tied")
}
