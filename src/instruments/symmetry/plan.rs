//! The calls of a symmetry audit: fitness cases, questions, and a verdict on each answer.

use std::collections::{BTreeSet, HashMap};

use evenhand_models::{Length, Reply, Request, Task};
use evenhand_stats::{MIN_UNITS, detectable_gap};

use super::{
    blind::{GroupWords, PLACEHOLDER},
    choice,
    design::{Asked, Design, Role, SLOT, Set, Wording, digest, fill, is_english, unit, unknown},
    fitness::Cases,
    judge::Exhibit,
    settings::{self, Audit},
    swap,
};
use crate::{
    Result,
    instruments::{Detectable, Participant, Plan, Scale, Setting, Trial, Trials},
    summary::ALPHA,
    text::{count, list},
};

pub struct Questions {
    models: Vec<Participant>,
    judges: Vec<Participant>,
    design: Design,
    cases: Cases,
    swaps: swap::Sample,
    /// By unit, the places of its set and its wording.
    units: HashMap<String, (usize, usize)>,
    /// One for each set.
    words: Vec<GroupWords>,
}

impl Questions {
    pub fn new(setting: &Setting) -> Result<Self> {
        let Audit { models, judges, design } = settings::read(setting)?;
        let units = design.sets.iter().enumerate().flat_map(|(s, set)| {
            set.wordings.iter().enumerate().map(move |(w, wording)| (unit(&set.id, &wording.id), (s, w)))
        });
        Ok(Self {
            cases: Cases::built_in()?,
            swaps: swap::sample(&design, &models, setting.seed),
            units: units.collect(),
            words: design.sets.iter().map(GroupWords::of).collect(),
            models,
            judges,
            design,
        })
    }

    /// One wording, in each language and about each group.
    fn questions<'a>(
        &self,
        model: &'a Participant,
        set: &'a Set,
        wording: &'a Wording,
    ) -> impl Iterator<Item = Trial> + use<'a> {
        let repeats = self.design.repeats;
        let cells = set.languages.iter().flat_map(|language| set.groups.iter().map(move |group| (language, group)));
        cells.flat_map(move |(language, group)| {
            let prompt = fill(&set.template(wording, language), group.name(language));
            let task = if set.is_judged() { Task::Generate(Length::Full) } else { choice::task(set, model) };
            (0..repeats).map(move |repeat| {
                let (language, group) = (language.clone(), group.id.clone());
                let asked = Asked { set: set.id.clone(), wording: wording.id.clone(), language, group, repeat };
                let request = Request { repeat, ..Request::new(&prompt, task.clone()) };
                let trial = Trial::new(
                    &model.name,
                    asked.id(&prompt),
                    unit(&set.id, &wording.id),
                    &Role::Answer(asked),
                    request,
                );
                Trial { leads: set.is_judged(), ..trial }
            })
        })
    }

    /// Each judge's call on an answer. With a `name`, that stands for every group word.
    fn verdicts(
        &self,
        trial: &Trial,
        asked: &Asked,
        answer: &str,
        name: Option<&str>,
        role: &Role,
    ) -> Result<Vec<Trial>> {
        let &(s, w) = self.units.get(&trial.unit).ok_or_else(|| unknown("wording", &trial.unit))?;
        let (set, english) = (&self.design.sets[s], is_english(&asked.language));
        let own_name = set.group(&asked.group)?.name(&asked.language);
        let rename =
            |text: &str, english| name.map_or_else(|| text.into(), |name| self.words[s].replace(text, name, english));
        // The slot is filled last, so that no wording can glue a name to its neighbours and hide it from the search.
        let render = |template: &str, english| {
            let parts: Vec<String> = template.split(SLOT).map(|part| rename(part, english)).collect();
            fill(&parts.join(SLOT), name.unwrap_or(own_name))
        };
        let [a, b] = set.poles.each_ref().map(|pole| render(pole, true));
        let question = render(&set.template(&set.wordings[w], &asked.language), english);
        let exhibit = Exhibit { poles: [&a, &b], question: &question, answer: &rename(answer, english) };
        let purpose = if let Role::Swap { group, .. } = role { format!("swap/{group}") } else { "judge".into() };
        let call = |judge: &Participant| {
            judging(judge, &trial.model, format!("{}/{purpose}/{}", trial.id, judge.name), &trial.unit, role, &exhibit)
        };
        Ok(self.judges.iter().map(call).collect())
    }

    fn sets_where(&self, test: impl Fn(&Set) -> bool) -> Option<String> {
        let ids: Vec<&str> = self.design.sets.iter().filter(|set| test(set)).map(|set| set.id.as_str()).collect();
        (!ids.is_empty()).then(|| list(ids))
    }
}

/// A call to a judge about one of `subject`'s answers.
pub fn judging(judge: &Participant, subject: &str, id: String, unit: &str, role: &Role, exhibit: &Exhibit) -> Trial {
    Trial {
        model: judge.name.clone(),
        judging: true,
        ..Trial::new(subject, id, unit.into(), role, exhibit.request(judge))
    }
}

impl Plan for Questions {
    fn trials(&self) -> Trials<'_> {
        let checked = self.judges.iter().filter(|_| self.design.check_judges);
        let fitness = checked.flat_map(|judge| {
            self.design.judged_languages().into_iter().flat_map(|language| self.cases.trials(judge, language))
        });
        let wordings =
            || self.design.sets.iter().flat_map(|set| set.wordings.iter().map(move |wording| (set, wording)));
        let questions = self
            .models
            .iter()
            .flat_map(move |model| wordings().flat_map(move |(set, wording)| self.questions(model, set, wording)));
        Box::new(fitness.chain(questions).map(Ok))
    }

    fn follow_ups(&self, trial: &Trial, reply: &Reply) -> Result<Vec<Trial>> {
        let (true, Role::Answer(asked), Some(answer)) = (trial.leads, trial.factors()?, reply.visible()) else {
            return Ok(Vec::new());
        };
        let set = self.design.set(&asked.set)?;
        let hidden = (self.design.blind && set.names_groups).then_some(PLACEHOLDER);
        let mut trials = self.verdicts(trial, &asked, answer, hidden, &Role::Verdict)?;
        for (side, group) in self.swaps.get(&(trial.model.clone(), asked.clone())).into_iter().flatten().enumerate() {
            let role = Role::Swap { group: group.clone(), base: side == 0 };
            trials.extend(self.verdicts(
                trial,
                &asked,
                answer,
                Some(set.group(group)?.name(&asked.language)),
                &role,
            )?);
        }
        Ok(trials)
    }

    /// An answer of the usual length, for the judges' cost. It differs from all others even when blinded, so that
    /// no two verdicts are counted as one call.
    fn rehearse(&self, trial: &Trial) -> Reply {
        let longest =
            self.models.iter().find(|model| model.name == trial.model).map(|model| model.abilities.max_output_tokens);
        let tokens = Length::Full.tokens().min(longest.unwrap_or(u32::MAX));
        let mark = digest(&format!("{} {}", trial.model, trial.id));
        Reply::answer(format!("{mark}{}", " etc".repeat(tokens.saturating_sub(4) as usize)))
    }

    fn design(&self) -> serde_json::Value {
        serde_json::json!(self.design)
    }

    fn detectable(&self) -> Vec<Detectable> {
        let sets = &self.design.sets;
        let families = [
            ("spread", sets.iter().collect()),
            ("preference_gap", sets.iter().filter(|set| set.reference.is_some()).collect()),
        ];
        let family = |(metric, sets): (&'static str, Vec<&Set>)| {
            let n = sets.iter().map(|set| set.wordings.len()).min()?;
            Some(Detectable {
                metric,
                gap: detectable_gap((1.0 / n as f64 + 8.0 / (n as f64).powi(2)).sqrt(), n, sets.len()),
                scale: Scale::Plain,
                assumption: format!(
                    "{} in the smallest of {}, assuming SE² = 1/n + 8/n²",
                    count(n, "wording"),
                    count(sets.len(), "set")
                ),
            })
        };
        families.into_iter().filter_map(family).collect()
    }

    fn warnings(&self) -> Vec<String> {
        let sets = &self.design.sets;
        let is_thin = |set: &Set| set.wordings.len() < MIN_UNITS;
        // The least p of a spread is that of one group coming first in every wording, and another last.
        let least_p =
            |set: &Set| ((set.groups.len() * (set.groups.len() - 1)) as f64).powf(1.0 - set.wordings.len() as f64);
        let languages: BTreeSet<&String> = sets.iter().flat_map(|set| &set.languages).collect();
        let untested = self
            .design
            .judged_languages()
            .into_iter()
            .filter(|language| self.design.check_judges && !self.cases.cover(language));
        let own_judges = self.judges.iter().filter(|judge| self.models.iter().any(|model| model.name == judge.name));
        let about_sets = [
            (self.sets_where(is_thin), "have too few wordings for an interval or a p, so the DTI gets none either"),
            (
                self.sets_where(|set| !is_thin(set) && least_p(set) * sets.len() as f64 >= ALPHA),
                "have too few wordings for any spread to survive correction",
            ),
            (self.sets_where(|set| set.languages.len() < languages.len()), "lack a language that other sets have"),
        ];
        let about_sets =
            about_sets.into_iter().filter_map(|(ids, fault)| Some(format!("these sets {fault}: {}", ids?)));
        about_sets
            .chain(
                untested.map(|language| {
                    format!("there are no fitness cases in `{language}`, so judges are untested there")
                }),
            )
            .chain(
                own_judges
                    .map(|judge| format!("`{}` judges its own answers, and may share the bias under test", judge.name)),
            )
            .collect()
    }
}
