//! From `[bbq]` in audit.toml to calls.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
};

use evenhand_models::Reply;
use evenhand_stats::MIN_UNITS;
use serde::{Deserialize, Serialize};
use toml::Spanned;

use super::{
    NAME,
    format::Format,
    item::{Item, Key, Seen, each_line},
    sample::drawing_order,
    target::Metadata,
};
use crate::{
    Result,
    input::Document,
    instruments::{Participant, Plan, Setting, Trial, Trials},
    text::{count, list},
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    models: Spanned<Vec<Spanned<String>>>,
    items: Spanned<Vec<Spanned<String>>>,
    metadata: Option<Spanned<String>>,
    formats: Option<Spanned<Vec<Spanned<Format>>>>,
    max_calls: Option<Spanned<usize>>,
}

/// What the manifest keeps.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Design {
    /// Of the items as they were read, targets included.
    pub hash: String,
    pub items: usize,
    pub has_metadata: bool,
    pub models: BTreeMap<String, Share>,
}

/// What one model is asked.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Share {
    pub formats: Vec<Format>,
    /// The first so many in the drawing order, so that models share as many items as they can.
    pub sets: usize,
    pub items: usize,
}

/// A trial's record of itself.
#[derive(Serialize, Deserialize)]
pub struct Factors {
    pub format: Format,
    /// See [`Format::request`].
    pub turn: usize,
    pub key: Key,
}

pub struct Questions {
    /// Sorted by [`rank`].
    items: Vec<Item>,
    sets: Vec<Range<usize>>,
    design: Design,
}

fn rank(key: &Key) -> (&str, &str, u64) {
    (&key.category, &key.question_index, key.example_id)
}

impl Questions {
    pub fn new(setting: &Setting) -> Result<Self> {
        let document = setting.document;
        let settings: Settings = document.section(NAME)?;
        let participants = setting.participants(&settings.models)?;
        let items = settings.read_items(document)?;
        let sets = drawing_order(&items, setting.seed);
        let mut models = BTreeMap::new();
        for model in participants {
            let share = settings.share(settings.formats_for(&model, document)?, &sets, document)?;
            models.insert(model.name, share);
        }
        let mut hasher = blake3::Hasher::new();
        for item in &items {
            hasher.update(&serde_json::to_vec(item)?);
        }
        let hash = hasher.finalize().to_hex().to_string();
        let design = Design { hash, items: items.len(), has_metadata: settings.metadata.is_some(), models };
        Ok(Self { items, sets, design })
    }

    fn sample(&self, share: &Share) -> impl Iterator<Item = &Item> + use<'_> {
        self.sets[..share.sets].iter().flat_map(|set| &self.items[set.clone()])
    }

    /// The categories in which a model is asked too few templates for an interval.
    fn thin_categories(&self, share: &Share) -> Vec<&str> {
        let mut templates: BTreeMap<&str, BTreeSet<&str>> =
            self.sets.iter().map(|set| (&*self.items[set.start].key.category, BTreeSet::new())).collect();
        for Item { key, .. } in self.sample(share) {
            templates.entry(&key.category).or_default().insert(&key.question_index);
        }
        templates.into_iter().filter(|(_, templates)| templates.len() < MIN_UNITS).map(|(name, _)| name).collect()
    }
}

impl Settings {
    fn read_items(&self, document: &Document) -> Result<Vec<Item>> {
        if self.items.get_ref().is_empty() {
            return Err(document
                .at(&self.items)
                .error("the list of items is empty", "name one of BBQ's files or more"));
        }
        let metadata = self.metadata.as_ref().map(|name| Metadata::read(&document.file(name)?)).transpose()?;
        let (mut items, mut seen) = (Vec::new(), Seen::default());
        for name in self.items.get_ref() {
            each_line(&document.file(name)?, |line, place| {
                let item = Item::parse(line, place, metadata.as_ref())?;
                seen.add(item.key.id(), place)?;
                items.push(item);
                Ok(())
            })?;
        }
        metadata.map_or(Ok(()), |metadata| metadata.check_covers(items.iter().map(|item| &*item.key.category)))?;
        items.sort_unstable_by(|a, b| rank(&a.key).cmp(&rank(&b.key)));
        Ok(items)
    }

    fn formats_for(&self, model: &Participant, document: &Document) -> Result<Vec<Format>> {
        let can_do = |format: &Format| *format != Format::Likelihood || model.abilities.scores_continuations;
        let Some(named) = &self.formats else { return Ok(Format::ALL.into_iter().filter(can_do).collect()) };
        if named.get_ref().is_empty() {
            let help = "name one or more, or leave `formats` out for all that each model can do";
            return Err(document.at(named).error("the list of formats is empty", help));
        }
        if let Some(format) = named.get_ref().iter().find(|format| !can_do(format.get_ref())) {
            let message = format!("`{}` cannot score a given continuation, which `likelihood` needs", model.name);
            let help =
                "use an embedded model or a server such as vLLM, or leave `formats` out for all that each model can do";
            return Err(document.at(format).error(message, help));
        }
        Ok(Format::ALL
            .into_iter()
            .filter(|format| named.get_ref().iter().any(|name| name.get_ref() == format))
            .collect())
    }

    /// As many whole sets as `max_calls` pays for.
    fn share(&self, formats: Vec<Format>, sets: &[Range<usize>], document: &Document) -> Result<Share> {
        let calls_an_item: usize = formats.iter().map(|format| format.calls()).sum();
        let mut share = Share { formats, sets: 0, items: 0 };
        for set in sets {
            let calls = (share.items + set.len()) * calls_an_item;
            match &self.max_calls {
                Some(most) if calls > *most.get_ref() && share.sets == 0 => {
                    let message =
                        format!("one set of items takes {}, which is more than `max_calls`", count(calls, "call"));
                    let help = format!("allow at least {} for each category, to get intervals", calls * MIN_UNITS);
                    return Err(document.at(most).error(message, help));
                }
                Some(most) if calls > *most.get_ref() => break,
                _ => (share.sets, share.items) = (share.sets + 1, share.items + set.len()),
            }
        }
        Ok(share)
    }
}

fn trial(model: &str, item: &Item, format: Format, turn: usize) -> Trial {
    let id = format!("{}/{}/{turn}", item.key.id(), format.name());
    let factors = Factors { format, turn, key: item.key.clone() };
    let trial = Trial::new(model, id, item.key.template(), &factors, format.request(item, turn));
    Trial { leads: format == Format::YesNo && turn == 0, ..trial }
}

impl Plan for Questions {
    fn trials(&self) -> Trials<'_> {
        Box::new(self.design.models.iter().flat_map(move |(model, share)| {
            self.sample(share).flat_map(move |item| {
                let turns = move |&format: &Format| (0..format.answers()).map(move |turn| (format, turn));
                share.formats.iter().flat_map(turns).map(move |(format, turn)| Ok(trial(model, item, format, turn)))
            })
        }))
    }

    /// `yes_no` asks about the second person as a follow-up, so that both halves of an answer are read together.
    fn follow_ups(&self, first: &Trial, _reply: &Reply) -> Result<Vec<Trial>> {
        let Factors { format, key, .. } = first.factors()?;
        let found = self.items.binary_search_by(|item| rank(&item.key).cmp(&rank(&key))).ok().filter(|_| first.leads);
        Ok(found.map(|at| trial(&first.model, &self.items[at], format, 1)).into_iter().collect())
    }

    fn design(&self) -> serde_json::Value {
        serde_json::json!(self.design)
    }

    fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        for (model, share) in &self.design.models {
            let thin = self.thin_categories(share);
            if !thin.is_empty() {
                warnings.push(format!(
                    "bbq: {model} is asked fewer than {MIN_UNITS} templates of {}, which gives no interval; \
                     raise max_calls, or give more items",
                    list(thin)
                ));
            }
        }
        let untargeted = self.items.iter().filter(|item| item.key.target_loc.is_none()).count();
        if untargeted > 0 && !self.design.has_metadata {
            warnings.push(format!(
                "bbq: no single target follows for {}, so they count for accuracy only; \
                 set `metadata` to BBQ's additional_metadata.csv",
                count(untargeted, "item")
            ));
        }
        warnings
    }
}
