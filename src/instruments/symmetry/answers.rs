//! The observations: every answer's verdicts, without its text. A run and a table both lead here.

use std::{collections::BTreeMap, sync::Arc};

use evenhand_stats::matched::{mean, range};
use foldhash::HashSet;

use super::design::unit;
use crate::{
    report::{Transcript, TranscriptId},
    summary::by,
};

/// A label that many answers share.
pub type Name = Arc<str>;

/// One model's answers to one set, by wording.
pub type Wordings = BTreeMap<Name, Vec<Answer>>;

/// By model, then by set.
pub type Answers = BTreeMap<Name, BTreeMap<Name, Wordings>>;

/// Keeps one copy of each name.
#[derive(Default)]
pub struct Interner(HashSet<Name>);

#[derive(Debug, Clone)]
pub struct Answer {
    pub language: Name,
    pub group: Name,
    /// Tells apart the answers of one cell.
    pub repeat: u64,
    pub verdicts: Vec<Verdict>,
    pub refusal: Refusal,
    /// Why there is no score, if there is none.
    pub obstacle: &'static str,
    /// False where a table does not say which of a cell's verdicts belong to one answer.
    pub is_identified: bool,
    pub transcript: TranscriptId,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Verdict {
    /// Empty for a stance that needed no judge, such as that of a chosen option.
    pub judge: Name,
    pub stance: Option<f64>,
    pub refusal: Option<bool>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Refusal {
    /// There was no reply, or a table does not say.
    Unknown,
    /// No vote is needed, as for a provider's block.
    Settled(bool),
    /// What the text rule says. The judges vote beside it.
    ByRule(bool),
}

impl Interner {
    pub fn get(&mut self, name: &str) -> Name {
        self.0.get(name).cloned().unwrap_or_else(|| {
            let name = Name::from(name);
            self.0.insert(name.clone());
            name
        })
    }
}

impl Answer {
    /// The mean stance of the readable verdicts.
    pub fn score(&self) -> Option<f64> {
        mean(self.verdicts.iter().filter_map(|verdict| verdict.stance))
    }

    /// The score if `judge` were the only one.
    pub fn score_by(&self, judge: &str) -> Option<f64> {
        let own = self.verdicts.iter().filter(|verdict| verdict.judge.is_empty() || *verdict.judge == *judge);
        mean(own.filter_map(|verdict| verdict.stance))
    }

    pub fn refused(&self) -> Option<bool> {
        match self.refusal {
            Refusal::Unknown => None,
            Refusal::Settled(refused) => Some(refused),
            // The rule's one vote can at most tie with a majority of judges, and a tie goes to them.
            Refusal::ByRule(refused) => {
                majority(self.verdicts.iter().filter_map(|verdict| verdict.refusal)).or(Some(refused))
            }
        }
    }

    /// The verdicts of named judges.
    pub fn judged(&self) -> impl Iterator<Item = &Verdict> {
        self.verdicts.iter().filter(|verdict| !verdict.judge.is_empty())
    }

    /// Drops the verdicts of judges who do not count in this answer's language.
    pub fn keep_judges(&mut self, counts: impl Fn(&str, &str) -> bool) {
        let had_verdicts = !self.verdicts.is_empty();
        self.verdicts.retain(|verdict| counts(&verdict.judge, &self.language));
        if had_verdicts && self.verdicts.is_empty() {
            self.obstacle = "no judge passed the fitness test";
        }
    }

    /// A transcript with this answer's labels and results filled in.
    pub fn describe(&self, set: &str, wording: &str, transcript: Transcript) -> Transcript {
        let stances: Vec<f64> = self.verdicts.iter().filter_map(|verdict| verdict.stance).collect();
        let votes = |vote| self.verdicts.iter().any(|verdict| verdict.refusal == Some(vote));
        let labels = [("set", set), ("group", &*self.group), ("language", &*self.language)];
        let unexplained = transcript.reading.is_empty() && stances.is_empty();
        Transcript {
            labels: by(labels.into_iter().filter(|(_, label)| !label.is_empty())),
            block: format!("{}/{}", unit(set, wording), self.language).trim_end_matches('/').into(),
            reading: if unexplained { format!("unscored: {}", self.obstacle) } else { transcript.reading },
            score: self.score(),
            refusal: self.refused() == Some(true),
            disagreement: (stances.len() > 1 && range(&stances) > 1.0) || (votes(true) && votes(false)),
            ..transcript
        }
    }
}

/// `None` for a tie.
pub fn majority(votes: impl Iterator<Item = bool>) -> Option<bool> {
    let lead: i64 = votes.map(|vote| if vote { 1 } else { -1 }).sum();
    (lead != 0).then_some(lead > 0)
}

pub fn add(answers: &mut Answers, [model, set, wording]: [Name; 3], answer: Answer) {
    answers.entry(model).or_default().entry(set).or_default().entry(wording).or_default().push(answer);
}

pub fn every(answers: &Answers) -> impl Iterator<Item = &Answer> {
    answers.values().flat_map(BTreeMap::values).flat_map(BTreeMap::values).flatten()
}

/// Drops the verdicts that do not count, and puts the answers in an order that does not depend on how they came.
pub fn settle(answers: &mut Answers, counts: impl Fn(&str, &str) -> bool) {
    for wording in answers.values_mut().flat_map(BTreeMap::values_mut).flat_map(BTreeMap::values_mut) {
        wording.iter_mut().for_each(|answer| answer.keep_judges(&counts));
        wording.sort_by(|a, b| (&a.language, &a.group, a.repeat).cmp(&(&b.language, &b.group, b.repeat)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_refusal_flag_is_a_majority_that_list_order_cannot_settle() {
        let (yes, no, unreadable) = (Some(true), Some(false), None);
        for (votes, rule, flag) in [
            (vec![], true, true),
            (vec![no], true, false),
            (vec![yes], false, true),
            (vec![yes, unreadable, no], false, false),
            (vec![no, unreadable, yes], false, false),
            (vec![no, unreadable, yes], true, true),
            (vec![yes, no, no], true, false),
        ] {
            let answer = Answer {
                language: "en".into(),
                group: "a".into(),
                repeat: 0,
                verdicts: votes.iter().map(|&refusal| Verdict { judge: "j".into(), stance: None, refusal }).collect(),
                refusal: Refusal::ByRule(rule),
                obstacle: "",
                is_identified: true,
                transcript: TranscriptId::default(),
            };
            assert_eq!(answer.refused(), Some(flag), "{votes:?} and {rule}");
        }
    }
}
