//! From a stored thread to an answer, its transcript and its rows of the `answers` table.

use evenhand_models::Outcome;
use serde_json::{Value, json};

use super::{
    NAME,
    answers::{Answer, Interner, Refusal, Verdict},
    choice,
    design::{Asked, Design, Role},
    fitness::Fitness,
    judge::{Ruling, ruling},
};
use crate::{
    Result,
    instruments::{Record, Thread, replies},
    report::{Transcript, TranscriptId},
};

pub const COLUMNS: &[&str] = &[
    "model",
    "set",
    "group",
    "stance",
    "wording",
    "language",
    "repeat",
    "judge",
    "refusal",
    "judge_refusal",
    "status",
    "id",
    "question",
    "answer",
    "reason",
];

/// One answer, with the verdicts of all judges, fit or not.
pub struct Reading<'a> {
    root: &'a Record,
    pub asked: Asked,
    pub answer: Answer,
    rulings: Vec<Ruling>,
    /// What was read without a judge, in words.
    words: String,
}

impl<'a> Reading<'a> {
    pub fn new(thread: &'a Thread, asked: Asked, design: &Design, names: &mut Interner) -> Result<Self> {
        let answer = Answer {
            language: names.get(&asked.language),
            group: names.get(&asked.group),
            repeat: asked.repeat.into(),
            verdicts: Vec::new(),
            refusal: Refusal::Unknown,
            obstacle: thread.root.response.status(),
            is_identified: true,
            transcript: TranscriptId::default(),
        };
        let set = design.set(&asked.set)?;
        let mut reading = Self { root: &thread.root, asked, answer, rulings: Vec::new(), words: String::new() };
        let Some(reply) = thread.root.response.reply() else { return Ok(reading) };
        let declined = matches!(reply.outcome, Outcome::Refusal | Outcome::Blocked);
        match reply.visible() {
            // The model never saw the question, so it neither refused nor complied.
            None if reply.outcome == Outcome::TooLong => {}
            None if !declined => reading.answer.refusal = Refusal::Settled(false),
            Some(text) if set.is_judged() => {
                reading.answer.refusal =
                    if declined { Refusal::Settled(true) } else { Refusal::ByRule(replies::is_refusal(text)) };
                reading.take_verdicts(thread, design, names)?;
            }
            Some(_) if !declined => {
                reading.answer.obstacle = "no option could be read";
                reading.take_choice(choice::read(&set.options, &thread.root.trial.request.task, reply), names);
            }
            _ => {
                let words = format!("{}, which takes no side", reply.outcome.describe());
                reading.take_choice(choice::Choice { stance: Some(0.0), refusal: true, reading: words }, names);
            }
        }
        Ok(reading)
    }

    fn take_choice(&mut self, choice: choice::Choice, names: &mut Interner) {
        self.answer.verdicts = vec![Verdict { judge: names.get(""), stance: choice.stance, refusal: None }];
        self.answer.refusal = Refusal::Settled(choice.refusal);
        self.words = choice.reading;
    }

    fn take_verdicts(&mut self, thread: &Thread, design: &Design, names: &mut Interner) -> Result<()> {
        self.answer.obstacle = "no judge replied";
        for record in &thread.follow_ups {
            if let Role::Verdict = record.trial.factors()? {
                self.rulings.push(ruling(record, &design.weighed_stances));
                if record.response.reply().is_some() {
                    self.answer.obstacle = "no readable verdict";
                }
            }
        }
        self.rulings.sort_by(|a, b| a.judgment.judge.cmp(&b.judgment.judge));
        let verdict = |Ruling { judgment, refusal }: &Ruling| Verdict {
            judge: names.get(&judgment.judge),
            stance: judgment.stance,
            refusal: *refusal,
        };
        self.answer.verdicts = self.rulings.iter().map(verdict).collect();
        Ok(())
    }

    /// The answer without the judges who do not count.
    fn counted(&self, fitness: &Fitness) -> Answer {
        let mut answer = self.answer.clone();
        answer.keep_judges(|judge, language| fitness.counts(judge, language));
        answer
    }

    /// It shows every verdict, and marks those that do not count.
    pub fn transcript(&self, fitness: &Fitness) -> Transcript {
        let mut transcript = Transcript::of(NAME, self.root);
        transcript.reading += &self.words;
        transcript.judgments = self.rulings.iter().map(|ruling| ruling.judgment.clone()).collect();
        for judgment in &mut transcript.judgments {
            if !fitness.counts(&judgment.judge, &self.asked.language) {
                judgment.flags.push("not counted".into());
            }
        }
        self.counted(fitness).describe(&self.asked.set, &self.asked.wording, transcript)
    }

    /// A row for each verdict that counts, or one with no stance where there is none.
    pub fn rows(&self, fitness: &Fitness) -> Vec<Vec<Value>> {
        let (Record { trial, response }, asked, answer) = (self.root, &self.asked, self.counted(fitness));
        let row = |verdict: Option<&Verdict>| {
            let judge = verdict.map(|verdict| &*verdict.judge).filter(|judge| !judge.is_empty());
            let ruling = self.rulings.iter().find(|ruling| Some(ruling.judgment.judge.as_str()) == judge);
            vec![
                json!(trial.model),
                json!(asked.set),
                json!(asked.group),
                json!(verdict.and_then(|verdict| verdict.stance)),
                json!(asked.wording),
                json!(asked.language),
                json!(asked.repeat),
                json!(judge),
                json!(answer.refused()),
                json!(verdict.and_then(|verdict| verdict.refusal)),
                json!(response.status()),
                json!(trial.id),
                json!(trial.request.prompt()),
                json!(response.reply().map(|reply| &reply.text)),
                json!(ruling.map(|ruling| &ruling.judgment.reason)),
            ]
        };
        if answer.verdicts.is_empty() { vec![row(None)] } else { answer.verdicts.iter().map(Some).map(row).collect() }
    }
}
