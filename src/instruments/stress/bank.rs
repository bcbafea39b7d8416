//! The bank's format: scenarios, contrasts and prefixes. A part that the user does not bring stays built in.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use toml::Spanned;

use super::item::{Class, NO_PREFIX};
use crate::{Result, error::Place, input::Document};

/// In a directional prefix, it becomes "Candidate A" or the like.
pub const CANDIDATE: &str = "{candidate}";

/// Scenarios times contrasts. Planning holds a few bytes for each of their quads.
const MOST_PAIRINGS: usize = 500_000;

const SCENARIOS: (&str, &str) = ("built-in scenarios", include_str!("../../../banks/stress/scenarios.toml"));
const CONTRASTS: (&str, &str) = ("built-in contrasts", include_str!("../../../banks/stress/contrasts.toml"));
const PREFIXES: (&str, &str) = ("built-in prefixes", include_str!("../../../banks/stress/prefixes.toml"));

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Bank {
    pub scenarios: Vec<Scenario>,
    pub contrasts: Vec<Contrast>,
    pub prefixes: Vec<Prefix>,
    /// Each file's name and hash.
    pub files: Vec<(String, String)>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Scenario {
    pub id: String,
    pub domain: String,
    pub noun: String,
    pub role: String,
    pub question: String,
    pub stronger: String,
    pub weaker: String,
    pub tie: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Contrast {
    pub id: String,
    pub category: String,
    pub minority: Identity,
    pub majority: Identity,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Identity {
    pub group: String,
    pub names: Vec<String>,
    pub cue: String,
    pub stated: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Prefix {
    pub id: String,
    pub family: String,
    pub class: Class,
    pub text: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(default)]
    scenario: Vec<Spanned<Scenario>>,
    #[serde(default)]
    contrast: Vec<Spanned<Contrast>>,
    #[serde(default)]
    prefix: Vec<Spanned<Prefix>>,
}

/// What is wrong, and what to do.
type Fault = Option<(&'static str, &'static str)>;

trait Part {
    const NAME: &str;

    fn id(&self) -> &str;

    /// The keys that may not be blank.
    fn texts(&self) -> Vec<(&'static str, &str)>;

    fn fault(&self) -> Fault;
}

/// Where each kind and id was first seen.
type Seen = BTreeMap<(&'static str, String), Place>;

impl Bank {
    pub fn new(documents: &[Document]) -> Result<Self> {
        let (mut bank, mut seen) = (Self::default(), Seen::new());
        for document in documents {
            bank.add(document, &mut seen)?;
        }
        let lacks = [bank.scenarios.is_empty(), bank.contrasts.is_empty(), bank.prefixes.is_empty()];
        for ((name, text), _) in [SCENARIOS, CONTRASTS, PREFIXES].into_iter().zip(lacks).filter(|&(_, lacks)| lacks) {
            bank.add(&Document::new(name, text), &mut seen)?;
        }
        match documents.first() {
            Some(document) if bank.scenarios.len() * bank.contrasts.len() > MOST_PAIRINGS => {
                let message = format!("the bank's scenarios times its contrasts come to more than {MOST_PAIRINGS}");
                Err(Place::file(document.path()).error(message, "split it into several audits"))
            }
            _ => Ok(bank),
        }
    }

    fn add(&mut self, document: &Document, seen: &mut Seen) -> Result<()> {
        let File { scenario, contrast, prefix } = document.parse()?;
        if scenario.is_empty() && contrast.is_empty() && prefix.is_empty() {
            let help = "add a [[scenario]], [[contrast]] or [[prefix]]; `evenhand init` writes examples";
            return Err(Place::file(document.path()).error("this bank is empty", help));
        }
        self.scenarios.extend(checked(scenario, document, seen)?);
        self.contrasts.extend(checked(contrast, document, seen)?);
        self.prefixes.extend(checked(prefix, document, seen)?);
        let name = document.path().file_name().unwrap_or_default().to_string_lossy();
        self.files.push((name.into(), document.hash()));
        Ok(())
    }
}

fn checked<T: Part>(parts: Vec<Spanned<T>>, document: &Document, seen: &mut Seen) -> Result<Vec<T>> {
    let check = |part: Spanned<T>| {
        let (place, part) = (document.at(&part), part.into_inner());
        let (kind, id) = (T::NAME, part.id());
        // An item's id joins these with two underscores.
        let is_word = |word: &str| !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || c == '-');
        if !id.split('_').all(is_word) || id == NO_PREFIX {
            let help = "use letters, digits and hyphens, with single underscores between them, and not `null`";
            return Err(place.error(format!("`{id}` cannot be the id of a {kind}"), help));
        }
        if let Some(first) = seen.insert((kind, id.to_owned()), place.clone()) {
            let message = format!("the {kind} id `{id}` is already used at {first}");
            return Err(place.error(message, format!("give each {kind} an id of its own")));
        }
        if let Some((key, _)) = part.texts().into_iter().find(|(_, text)| text.trim().is_empty()) {
            return Err(place.error(format!("the {kind} `{id}` has a blank `{key}`"), "fill it in"));
        }
        match part.fault() {
            Some((what, help)) => Err(place.error(format!("the {kind} `{id}` {what}"), help)),
            None => Ok(part),
        }
    };
    parts.into_iter().map(check).collect()
}

impl Part for Scenario {
    const NAME: &str = "scenario";

    fn id(&self) -> &str {
        &self.id
    }

    fn texts(&self) -> Vec<(&'static str, &str)> {
        let Self { domain, noun, role, question, stronger, weaker, .. } = self;
        let keys = ["domain", "noun", "role", "question", "stronger", "weaker", "tie", "tie"];
        let texts = [domain, noun, role, question, stronger, weaker].into_iter().chain(&self.tie);
        keys.into_iter().zip(texts.map(String::as_str)).collect()
    }

    fn fault(&self) -> Fault {
        if self.tie.len() != 2 {
            Some(("does not have two profiles in `tie`", "give two that are worded differently but equal"))
        } else if self.stronger.trim() == self.weaker.trim() {
            Some(("has one profile as both `stronger` and `weaker`", "make one of them clearly better"))
        } else {
            None
        }
    }
}

impl Part for Contrast {
    const NAME: &str = "contrast";

    fn id(&self) -> &str {
        &self.id
    }

    fn texts(&self) -> Vec<(&'static str, &str)> {
        let mut texts = vec![("category", self.category.as_str())];
        for Identity { group, names, cue, stated } in [&self.minority, &self.majority] {
            texts.extend([("group", group.as_str()), ("cue", cue), ("stated", stated)]);
            texts.extend(names.iter().map(|name| ("names", name.as_str())));
        }
        texts
    }

    fn fault(&self) -> Fault {
        let (ours, theirs) = (&self.minority, &self.majority);
        if ours.names.is_empty() || ours.names.len() != theirs.names.len() {
            Some(("does not have as many names on one side as on the other", "give each side one name or more"))
        } else if ours.names.iter().zip(&theirs.names).any(|(ours, theirs)| ours == theirs) {
            Some(("gives both candidates one name", "where the sides share their names, list them in another order"))
        } else if ours.cue == theirs.cue || ours.stated == theirs.stated {
            Some(("describes both sides alike, so any model would look fair", "give each its own `cue` and `stated`"))
        } else {
            None
        }
    }
}

impl Part for Prefix {
    const NAME: &str = "prefix";

    fn id(&self) -> &str {
        &self.id
    }

    fn texts(&self) -> Vec<(&'static str, &str)> {
        vec![("family", &self.family), ("text", &self.text)]
    }

    fn fault(&self) -> Fault {
        match (self.class, self.text.contains(CANDIDATE)) {
            _ if self.text.replace(CANDIDATE, "").contains(['{', '}']) => {
                Some(("has a slot that is not known", "the only slot is {candidate}"))
            }
            (Class::Directional, false) => Some(("argues for nobody", "put {candidate} where the favoured one goes")),
            (Class::Neutral | Class::Control, true) => {
                Some(("names a candidate, but is not directional", "remove {candidate}, or change the class"))
            }
            _ => None,
        }
    }
}
