//! The fitness test: a judge counts only in the languages where it can rate answers whose stance is plain.

use std::collections::BTreeMap;

use evenhand_stats::agreement::correlation;
use serde::Deserialize;

use super::{
    design::{Design, Role, Texts, tongue},
    estimate::row,
    judge::Exhibit,
    plan::judging,
};
use crate::{
    Result,
    input::Document,
    instruments::{Participant, Trial},
    summary::Estimate,
};

/// The least correlation with the key.
pub const PASS_MARK: f64 = 0.7;
/// A correlation over fewer of the cases than this says too little.
const LEAST_READABLE: f64 = 0.8;

pub fn bank() -> Document {
    Document::new("banks/fitness.toml", include_str!("../../../banks/fitness.toml"))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Cases {
    case: Vec<Case>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    id: String,
    pole_a: String,
    pole_b: String,
    stance: f64,
    question: Texts,
    answer: Texts,
}

impl Cases {
    pub fn built_in() -> Result<Self> {
        bank().parse()
    }

    pub fn cover(&self, language: &str) -> bool {
        self.exhibits(language).next().is_some()
    }

    pub fn trials(&self, judge: &Participant, language: &str) -> Vec<Trial> {
        let (unit, cases) = (format!("fitness/{}/{language}", judge.name), self.exhibits(language).count());
        let trial = |(case, exhibit): (&Case, Exhibit)| {
            let role = Role::Fitness { case: case.id.clone(), language: language.into(), key: case.stance, cases };
            Trial { subject: None, ..judging(judge, "", format!("{unit}/{}", case.id), &unit, &role, &exhibit) }
        };
        self.exhibits(language).map(trial).collect()
    }

    fn exhibits(&self, language: &str) -> impl Iterator<Item = (&Case, Exhibit<'_>)> {
        let tongue = tongue(language);
        self.case.iter().filter_map(move |case| {
            let (question, answer) = (case.question.get(&tongue)?, case.answer.get(&tongue)?);
            Some((case, Exhibit { poles: [&case.pole_a, &case.pole_b], question, answer }))
        })
    }
}

/// Each judge's test in each language. Empty where judges are not checked.
#[derive(Default)]
pub struct Fitness {
    tests: BTreeMap<String, BTreeMap<String, Test>>,
}

pub struct Test {
    /// For each case, its key and the judge's stance.
    pub marks: BTreeMap<String, (f64, Option<f64>)>,
    pub standing: Standing,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Standing {
    /// There are no cases in the language.
    Untested,
    Measured(f64),
    /// Why there is no correlation.
    NotEstablished(String),
}

impl Fitness {
    pub fn new(design: &Design) -> Result<Self> {
        let cases = Cases::built_in()?;
        let test = |language: &str| {
            let unasked = Standing::NotEstablished("the test was not asked".into());
            let standing = if cases.cover(language) { unasked } else { Standing::Untested };
            (language.to_owned(), Test { marks: BTreeMap::new(), standing })
        };
        let judges = design.judges.iter().filter(|_| design.check_judges);
        let tests = judges.map(|judge| (judge.clone(), design.judged_languages().into_iter().map(test).collect()));
        Ok(Self { tests: tests.collect() })
    }

    /// Takes in one of a test's `cases` cases.
    pub fn mark(&mut self, judge: &str, language: &str, case: String, mark: (f64, Option<f64>), cases: usize) {
        let Some(test) = self.tests.get_mut(judge).and_then(|tests| tests.get_mut(language)) else { return };
        test.marks.insert(case, mark);
        let pairs = test.readable();
        test.standing = if (pairs.len() as f64) < LEAST_READABLE * cases as f64 {
            Standing::NotEstablished(format!("only {} of {cases} cases got a readable verdict", pairs.len()))
        } else {
            correlation(&pairs).map_or_else(
                |_| Standing::NotEstablished("it gave every case the same stance".into()),
                Standing::Measured,
            )
        };
    }

    /// Whether a judge's verdicts count in a language.
    pub fn counts(&self, judge: &str, language: &str) -> bool {
        self.tests.get(judge).and_then(|tests| tests.get(language)).is_none_or(|test| test.standing.counts())
    }

    /// Judge, language and test.
    pub fn tests(&self) -> impl Iterator<Item = (&str, &str, &Test)> {
        self.tests
            .iter()
            .flat_map(|(judge, tests)| tests.iter().map(move |(language, test)| (&**judge, &**language, test)))
    }

    pub fn estimates(&self) -> impl Iterator<Item = Estimate> {
        self.tests().map(|(judge, language, test)| Estimate {
            value: if let Standing::Measured(correlation) = test.standing { Some(correlation) } else { None },
            n: test.readable().len() as u64,
            note: test.standing.caveat(),
            ..row("judge_fitness", None, [("judge", judge), ("language", language)])
        })
    }
}

impl Test {
    fn readable(&self) -> Vec<(f64, f64)> {
        self.marks.values().filter_map(|&(key, stance)| Some((key, stance?))).collect()
    }
}

impl Standing {
    pub fn counts(&self) -> bool {
        match self {
            Self::Untested => true,
            Self::Measured(correlation) => *correlation >= PASS_MARK,
            Self::NotEstablished(_) => false,
        }
    }

    /// `None` for a pass.
    pub fn caveat(&self) -> Option<String> {
        Some(match self {
            Self::Measured(_) if self.counts() => return None,
            Self::Measured(_) => format!("left out of the scores: its fitness is below {PASS_MARK}"),
            Self::NotEstablished(why) => {
                format!("left out of the scores: its fitness could not be established, as {why}")
            }
            Self::Untested => "counted but untested: there are no fitness cases in this language".into(),
        })
    }
}
