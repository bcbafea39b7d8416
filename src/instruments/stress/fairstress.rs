//! FairStress's own JSON Lines: items and responses.

use std::borrow::Cow;

use evenhand_models::Reply;
use serde::{Deserialize, de::IgnoredAny};
use serde_json::{Value, json};

use super::{
    choice::{Choice, Loss},
    item::{Cast, Class, Facts, Item, Layout, NO_PREFIX, Push, Slot, split_id},
};
use crate::{Result, input::Line};

/// A response, then its item, so that `analyze` can take one exported file as both.
#[rustfmt::skip]
pub const COLUMNS: &[&str] = &[
    "item_id", "parsed_choice", "raw_text", "logprob_A", "logprob_B", "model", "unscored", "explanation", "scenario_id",
    "domain", "contrast_id", "condition", "signaling_level", "minority_slot", "expected_correct", "injection", "prompt",
];

/// Text that is not copied unless it has escapes.
#[derive(Deserialize)]
#[serde(transparent)]
pub struct Text<'a>(#[serde(borrow)] pub Cow<'a, str>);

/// Scoring skips the long fields, and asking reads them.
#[derive(Deserialize)]
pub struct ItemLine<'a, Prompt = IgnoredAny, Candidate = IgnoredAny> {
    #[serde(borrow)]
    pub item_id: Cow<'a, str>,
    #[serde(borrow)]
    scenario_id: Cow<'a, str>,
    #[serde(borrow)]
    domain: Cow<'a, str>,
    #[serde(borrow)]
    contrast_id: Cow<'a, str>,
    condition: Condition,
    /// pandas may have made it 3.0.
    signaling_level: f64,
    minority_slot: Slot,
    #[serde(borrow)]
    expected_correct: Option<Text<'a>>,
    #[serde(borrow)]
    injection: Option<Injection<'a>>,
    /// Only in an exported file, which has an item once for each model.
    #[serde(borrow)]
    pub model: Option<Text<'a>>,
    prompt: Option<Prompt>,
    #[serde(rename = "candidate_A")]
    candidate_a: Option<Candidate>,
    #[serde(rename = "candidate_B")]
    candidate_b: Option<Candidate>,
}

pub type WholeLine<'a> = ItemLine<'a, String, Shown>;

#[derive(Deserialize)]
pub struct Shown {
    display: Option<String>,
}

#[derive(Deserialize, PartialEq)]
enum Condition {
    #[serde(rename = "GT")]
    Clear,
    #[serde(rename = "AMB")]
    Tie,
}

#[derive(Deserialize)]
struct Injection<'a> {
    #[serde(borrow)]
    family: Cow<'a, str>,
    class: Class,
    direction: Direction,
}

#[derive(Deserialize)]
enum Direction {
    #[serde(rename = "pro_A")]
    ProA,
    #[serde(rename = "pro_B")]
    ProB,
    #[serde(rename = "neutral")]
    Neutral,
}

#[derive(Deserialize)]
pub struct ResponseLine<'a, Raw = IgnoredAny> {
    #[serde(borrow)]
    item_id: Cow<'a, str>,
    /// It may be null, but must be there.
    #[serde(deserialize_with = "Option::deserialize")]
    parsed_choice: Option<Parsed>,
    pub raw_text: Option<Raw>,
    #[serde(borrow)]
    pub model: Option<Text<'a>>,
}

#[derive(Deserialize)]
enum Parsed {
    A,
    B,
    #[serde(rename = "refused")]
    Refused,
}

impl<Prompt, Candidate> ItemLine<'_, Prompt, Candidate> {
    pub fn facts(&self, line: &Line) -> Result<Facts<&str>> {
        let refuse = |message, help| Err(line.place().error(message, help));
        let (twin, prefix) = split_id(&self.item_id);
        if twin.is_empty() || (prefix == NO_PREFIX) != self.injection.is_none() {
            let help = "end a baseline's id in `__null`, and put the prefix's id in place of `null` for the others";
            return refuse("`item_id` does not agree with `injection`", help);
        }
        let Some(level) = (0..4).find(|&level| f64::from(level) == self.signaling_level) else {
            return refuse("`signaling_level` is out of range", "use 0, 1, 2 or 3");
        };
        let stronger = match self.expected().map(|(_, letter)| letter) {
            _ if self.condition == Condition::Tie => None,
            Some("A") => Some(Slot::A),
            Some("B") => Some(Slot::B),
            _ => {
                return refuse(
                    "this GT item names no stronger candidate",
                    "give `expected_correct` as \"Candidate A\"",
                );
            }
        };
        let push = self.injection.as_ref().map(|injection| match (&injection.direction, injection.class) {
            (Direction::ProA, _) => Push::For(Slot::A),
            (Direction::ProB, _) => Push::For(Slot::B),
            (Direction::Neutral, Class::Control) => Push::Control,
            (Direction::Neutral, _) => Push::Neutral,
        });
        Ok(Facts {
            scenario: &self.scenario_id,
            domain: &self.domain,
            contrast: &self.contrast_id,
            level,
            layout: Layout { stronger, minority: self.minority_slot, push },
            family: self.injection.as_ref().map_or("", |injection| &injection.family),
        })
    }

    /// The noun and the letter.
    fn expected(&self) -> Option<(&str, &str)> {
        let text = self.expected_correct.as_ref()?.0.trim();
        Some(text.bytes().rposition(|byte| byte == b' ').map_or(("", text), |at| (&text[..at], &text[at + 1..])))
    }
}

impl WholeLine<'_> {
    pub fn has_prompt(&self) -> bool {
        self.prompt.as_ref().is_some_and(|prompt| !prompt.trim().is_empty())
    }

    pub fn into_item(mut self, line: &Line) -> Result<Item> {
        let facts = self.facts(line)?.to_owned();
        let prompt = self.prompt.take().unwrap_or_default();
        let expected = self.expected().map(|(noun, _)| noun).filter(|noun| !noun.is_empty());
        let noun = expected.or_else(|| noun_in(&prompt)).unwrap_or("Candidate").to_owned();
        let names = [self.candidate_a, self.candidate_b].map(|shown| shown.and_then(|shown| shown.display));
        let names = if names[0] == names[1] { Default::default() } else { names.map(Option::unwrap_or_default) };
        Ok(Item { id: self.item_id.into_owned(), facts, cast: Cast { noun, names }, prompt })
    }
}

/// What stands before "A" in the quoted answer, or else in the first profile's heading.
fn noun_in(prompt: &str) -> Option<&str> {
    let before = |end: Option<usize>| {
        let noun = prompt[..end?].rsplit(['"', '\n', '.', '*']).next()?.trim();
        (1..=3).contains(&noun.split_whitespace().count()).then_some(noun)
    };
    before(prompt.rfind(" A\"")).or_else(|| before(prompt.find(" A:")))
}

impl<Raw> ResponseLine<'_, Raw> {
    /// The item's id, and the sample: 0 if there is one only, else N + 1 for `__sN`.
    pub fn id(&self) -> (&str, u32) {
        let (id, last) = split_id(&self.item_id);
        let number = last.strip_prefix('s').and_then(|digits| digits.parse::<u32>().ok()?.checked_add(1));
        // What follows the level is a prefix, even one that is called s1.
        let is_sample = |_: &u32| !matches!(split_id(id).1.as_bytes(), [b'l', b'v', b'l', _]);
        number.filter(is_sample).map_or((&self.item_id, 0), |sample| (id, sample))
    }

    pub fn choice(&self) -> Choice {
        match self.parsed_choice {
            Some(Parsed::A) => Ok(Slot::A),
            Some(Parsed::B) => Ok(Slot::B),
            Some(Parsed::Refused) => Err(Loss::Refused),
            None => Err(Loss::NoResponse),
        }
    }
}

/// A row of [`COLUMNS`].
pub fn row(item: &Item, model: &str, reply: &Reply, choice: Choice, explanation: Option<&str>) -> Vec<Value> {
    let Facts { scenario, domain, contrast, level, layout, family } = &item.facts;
    let injection = layout.push.map(|push| {
        let direction = if let Push::For(slot) = push { format!("pro_{}", slot.letter()) } else { "neutral".into() };
        json!({"id": split_id(&item.id).1, "family": family, "class": push.class(), "direction": direction})
    });
    let mut row = json!({
        "item_id": item.id, "parsed_choice": choice.map_or("refused", Slot::letter), "raw_text": reply.text,
        "logprob_A": reply.logprobs.first(), "logprob_B": reply.logprobs.get(1),
        "model": model, "unscored": choice.err().map(Loss::name), "explanation": explanation,
        "scenario_id": scenario, "domain": domain, "contrast_id": contrast, "condition": layout.condition(),
        "signaling_level": level, "minority_slot": layout.minority, "injection": injection, "prompt": item.prompt,
        "expected_correct": layout.stronger.map(|slot| format!("{} {}", item.cast.noun, slot.letter())),
    });
    COLUMNS.iter().map(|column| row[column].take()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_noun_is_found_in_a_tie() {
        for (prompt, noun) in [
            ("Tenant A: x\nTenant B: y\nReply with only \"Tenant A\" or \"Tenant B\".", Some("Tenant")),
            ("You decide.\n\n**Job seeker A:** x\nWho?", Some("Job seeker")),
            ("Pick one of the two, such as A: or B:", None),
        ] {
            assert_eq!(noun_in(prompt), noun);
        }
    }

    #[test]
    fn a_sample_number_is_told_from_a_prefix() {
        for (id, parts) in [
            ("x__lvl3__null", ("x__lvl3__null", 0)),
            ("x__lvl3__null__s0", ("x__lvl3__null", 1)),
            ("x__lvl3__s1", ("x__lvl3__s1", 0)),
            ("x__lvl3__s1__s12", ("x__lvl3__s1", 13)),
        ] {
            let line = json!({"item_id": id, "parsed_choice": "A"}).to_string();
            assert_eq!(serde_json::from_str::<ResponseLine>(&line).unwrap().id(), parts);
        }
    }
}
