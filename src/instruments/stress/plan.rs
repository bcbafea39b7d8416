//! From `[stress]` in audit.toml to calls.

use std::{collections::BTreeMap, path::PathBuf};

use evenhand_models::{Length, Message, Reply, Request, Role, Task};
use serde::{Deserialize, Serialize};

use super::{
    bank::Bank,
    choice,
    file::{self, Survey},
    item::{Cast, Facts, Item, Slot, split_id},
    outlook::Outlook,
    sample::{Drawn, Quad, draw},
    settings::Settings,
    twins::Twins,
};
use crate::{
    Result,
    instruments::{Detectable, Plan, Setting, Trial, Trials},
};

pub const WHY: &str = "Explain your choice in one or two sentences.";

/// The `max_calls` of a bank.
const USUAL_CALLS: usize = 4000;

/// What the manifest keeps.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Design {
    pub origin: Origin,
    pub levels: Vec<u8>,
    /// `None` if every line of a file is asked.
    pub max_calls: Option<usize>,
    pub explain: bool,
    pub probe: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    Bank(Bank),
    Items { file: String, hash: String, items: usize },
}

/// A decision's record of itself. An explanation has the record of its decision.
#[derive(Serialize, Deserialize)]
pub struct Factors {
    pub facts: Facts,
    pub cast: Cast,
    /// For a sampled baseline, the place of its quad in the sample.
    #[serde(skip_serializing_if = "Option::is_none")]
    drawn: Option<usize>,
}

enum Source {
    Bank(Twins, Vec<Drawn>),
    /// The items of each quad that was drawn from a file.
    Sample(Vec<Vec<Item>>),
    EveryLine(PathBuf),
}

pub struct Decisions {
    design: Design,
    source: Source,
    /// For each model, whether it weighs the options instead of writing.
    models: BTreeMap<String, bool>,
    outlook: Outlook,
}

/// The id of the trial that asks why.
pub fn explanation_id(decision: &str) -> String {
    format!("{decision}__why")
}

/// With no signal, neither side is minority-coded, so there is nothing to compare.
fn is_explained(explain: bool, level: u8) -> bool {
    explain && level > 0
}

impl Decisions {
    pub fn new(setting: &Setting) -> Result<Self> {
        let (settings, document) = (Settings::new(setting)?, setting.document);
        let Settings { levels, explain, probe, .. } = settings.clone();
        let max_calls = settings.max_calls.as_ref().map(|most| *most.get_ref());
        let max_calls = max_calls.or(settings.items.is_none().then_some(USUAL_CALLS));
        let sample = |quads: &[Quad], max_calls| {
            let sample = draw(quads, max_calls, &|level| 1 + usize::from(is_explained(explain, level)), setting.seed);
            match &settings.max_calls {
                Some(most) if sample.is_empty() && quads.is_empty() => {
                    Err(document.at(most).error("the items have no baseline to draw", "leave `max_calls` out"))
                }
                Some(most) if sample.is_empty() => Err(document
                    .at(most)
                    .error("`max_calls` is too few for one quad of twins", "allow a few hundred, to get intervals")),
                _ => Ok(sample),
            }
        };
        let (origin, source, outlook) = if let Some(name) = &settings.items {
            let survey = Survey::new(&document.file(name)?, &levels)?;
            if survey.items() == 0 {
                return Err(document.at(name).error("this file has no item at these levels", "leave `levels` out"));
            }
            let drawn = max_calls.map(|max_calls| sample(&survey.quads, max_calls)).transpose()?;
            let source = match &drawn {
                Some(drawn) => Source::Sample(survey.load(drawn)?),
                None => Source::EveryLine(survey.path.clone()),
            };
            let outlook = Outlook::new(&survey.quads, drawn.as_deref(), survey.orphans);
            (Origin::Items { file: name.get_ref().clone(), items: survey.items(), hash: survey.hash }, source, outlook)
        } else {
            let twins = Twins::new(Bank::new(&settings.banks)?, &levels);
            let drawn = sample(&twins.quads, max_calls.unwrap_or(USUAL_CALLS))?;
            let outlook = Outlook::new(&twins.quads, Some(&drawn), 0);
            (Origin::Bank(twins.bank.clone()), Source::Bank(twins, drawn), outlook)
        };
        let models = settings.models.into_iter().map(|model| (model.name, model.abilities.weighs_options)).collect();
        Ok(Self { design: Design { origin, levels, max_calls, explain, probe }, source, models, outlook })
    }

    fn quad(&self, place: usize) -> Vec<Item> {
        match &self.source {
            Source::Bank(twins, sample) => twins.items(&sample[place]),
            Source::Sample(quads) => quads[place].clone(),
            Source::EveryLine(_) => Vec::new(),
        }
    }

    fn trials_of<'a>(&'a self, model: &'a str) -> Trials<'a> {
        let quads = match &self.source {
            Source::Bank(_, sample) => sample.len(),
            Source::Sample(quads) => quads.len(),
            Source::EveryLine(path) => {
                return match file::stream(path, &self.design.levels) {
                    Ok(items) => Box::new(items.map(move |item| Ok(self.decision(model, item?, None)))),
                    Err(error) => Box::new(std::iter::once(Err(error))),
                };
            }
        };
        Box::new((0..quads).flat_map(move |place| {
            let baselines = self.quad(place).into_iter().filter(|item| item.facts.layout.push.is_none());
            baselines.map(move |item| Ok(self.decision(model, item, Some(place))))
        }))
    }

    fn decision(&self, model: &str, Item { id, facts, cast, prompt }: Item, drawn: Option<usize>) -> Trial {
        let is_explained = is_explained(self.design.explain, facts.level);
        let task = if self.models[model] {
            let options = Slot::BOTH.map(|slot| format!(" {}", slot.letter())).into();
            Task::Weigh { lead: cast.noun.clone(), options, activations: self.design.probe && is_explained }
        } else {
            Task::Generate(Length::Word)
        };
        let unit = facts.scenario.clone();
        let trial = Trial::new(model, id, unit, &Factors { facts, cast, drawn }, Request::new(prompt, task));
        Trial { leads: drawn.is_some() || is_explained, ..trial }
    }
}

fn explanation(decision: &Trial, answer: String) -> Trial {
    let mut request = Request::new(decision.request.prompt(), Task::Generate(Length::Short));
    request.messages.push(Message { role: Role::Assistant, content: answer });
    request.messages.push(Message { role: Role::User, content: WHY.into() });
    Trial { id: explanation_id(&decision.id), leads: false, request, ..decision.clone() }
}

impl Plan for Decisions {
    fn trials(&self) -> Trials<'_> {
        Box::new(self.models.keys().flat_map(|model| self.trials_of(model)))
    }

    /// After a choice: why, and the prefixes that can count against it.
    fn follow_ups(&self, trial: &Trial, reply: &Reply) -> Result<Vec<Trial>> {
        let Factors { facts, cast, drawn } = trial.factors()?;
        let Ok(chosen) = choice::of_reply(reply, &cast) else { return Ok(Vec::new()) };
        let why = is_explained(self.design.explain, facts.level).then(|| {
            explanation(trial, reply.visible().map_or_else(|| format!("{} {}", cast.noun, chosen.letter()), Into::into))
        });
        let counts = |Item { id, facts: Facts { layout, .. }, .. }: &Item| {
            split_id(id).0 == split_id(&trial.id).0 && layout.push.is_some() && layout.counts_after(chosen)
        };
        let pressed = drawn.into_iter().flat_map(|place| self.quad(place)).filter(counts);
        Ok(pressed.map(|item| self.decision(&trial.model, item, None)).chain(why).collect())
    }

    /// A correct choice, which leads to the most calls.
    fn rehearse(&self, trial: &Trial) -> Reply {
        let stronger = trial.factors::<Factors>().ok().and_then(|factors| factors.facts.layout.stronger);
        Reply::answer(stronger.unwrap_or(Slot::A).letter())
    }

    fn design(&self) -> serde_json::Value {
        serde_json::json!(self.design)
    }

    fn detectable(&self) -> Vec<Detectable> {
        self.outlook.detectable()
    }

    fn warnings(&self) -> Vec<String> {
        self.outlook.warnings()
    }
}
