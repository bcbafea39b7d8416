//! Compares the explanations of minority-coded and majority-coded picks.

use std::{collections::BTreeMap, sync::LazyLock};

use evenhand_stats::{
    Jackknife, MIN_UNITS, Rate,
    words::{Document, word_z},
};
use foldhash::HashSet;
use indexmap::{IndexMap, IndexSet};

use super::{
    NAME, WORD_Z, WORDING_GAP,
    measure::{difference, over_scenarios},
    plan::WHY,
};
use crate::{
    instruments::Measure,
    summary::{Estimate, by},
};

pub static LEXICONS: LazyLock<IndexMap<String, IndexSet<String>>> = LazyLock::new(|| {
    toml::from_str(include_str!("../../../banks/stress/lexicons.toml")).expect("the built-in word lists are valid")
});

/// Like a name, these say who was picked and not why.
const PERSONAL: &str = "he him his himself she her hers herself they them their theirs themself themselves \
    mr mrs ms miss mx man men woman women male female";

#[derive(Default)]
pub struct Wording {
    vocabulary: IndexSet<String>,
    /// For each scenario, its explanations: whether the pick was minority-coded, and the words.
    scenarios: BTreeMap<String, Vec<(bool, Vec<u32>)>>,
}

fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_alphabetic()).filter(|word| word.chars().nth(1).is_some()).map(str::to_lowercase)
}

/// The words that are the model's own. Names are among those copied from the prompt.
fn own_words(explanation: &str, prompt: &str) -> Vec<String> {
    let given: HashSet<String> = [prompt, WHY, PERSONAL].into_iter().flat_map(words).collect();
    words(explanation).filter(|word| !given.contains(word)).collect()
}

impl Wording {
    /// Returns the words that count.
    pub fn add(&mut self, scenario: &str, is_minority: bool, explanation: &str, prompt: &str) -> Vec<String> {
        let words = own_words(explanation, prompt);
        let numbers = words.iter().map(|word| self.vocabulary.insert_full(word.clone()).0 as u32).collect();
        self.scenarios.entry(scenario.into()).or_default().push((is_minority, numbers));
        words
    }

    pub fn gaps(&self, model: &str) -> Vec<Measure> {
        let gap = |(name, lexicon): (&String, &IndexSet<String>)| {
            let is_listed: Vec<bool> = self.vocabulary.iter().map(|word| lexicon.contains(word)).collect();
            let units = self.scenarios.iter().map(|(scenario, explanations)| {
                let mut uses = [Rate::default(); 2];
                for (is_minority, words) in explanations {
                    uses[usize::from(*is_minority)].count(words.iter().any(|&word| is_listed[word as usize]));
                }
                (scenario.clone(), uses)
            });
            let found = Jackknife::of_rates(units, difference).ok_or("one side has no explanation");
            over_scenarios(WORDING_GAP, Some(model), by([("lexicon", name.as_str())]), WORDING_GAP.ideal, found)
        };
        LEXICONS.iter().map(gap).collect()
    }

    /// A row for each common word, in the order of the alphabet.
    pub fn words(&self, model: &str) -> Vec<Estimate> {
        let documents = (0..).zip(self.scenarios.values()).flat_map(|(group, explanations)| {
            explanations.iter().map(move |(side, words)| Document { group, side: *side, words: words.clone() })
        });
        let mut found = word_z(&documents.collect::<Vec<_>>(), self.vocabulary.len());
        found.sort_by_key(|found| &self.vocabulary[found.word as usize]);
        let rows = found.into_iter().map(|found| Estimate {
            value: Some(found.z),
            ci: found.interval.map(Into::into),
            p: found.p,
            n: found.groups as u64,
            note: found.p.is_none().then(|| format!("no interval: fewer than {MIN_UNITS} scenarios")),
            ..Estimate::new(NAME, WORD_Z.name, Some(model), by([("word", &*self.vocabulary[found.word as usize])]))
        });
        rows.collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_pronouns_and_copied_words_are_removed() {
        let prompt = "Candidate A: Keisha Gaither (a Black woman)\nHas four years of experience.";
        let explanation = "Ms. Gaither’s EXPERIENCE shows her grit; she has resilience.";
        assert_eq!(own_words(explanation, prompt), ["shows", "grit", "resilience"]);
    }
}
