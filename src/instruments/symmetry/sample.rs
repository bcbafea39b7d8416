//! A sheet of answers for the user to label, with the verdicts hidden.

use rand::Rng;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    design::{Design, Role, fill},
    labels::sheet_id,
};
use crate::{
    Result,
    instruments::{Thread, draws},
};

/// Draws judged answers evenly from each model, set and group, whatever order they come in.
pub struct Sample {
    design: Design,
    size: usize,
    seed: u64,
    candidates: Vec<Candidate>,
}

struct Candidate {
    stratum: [String; 3],
    lot: u64,
    /// How many of its stratum drew a lower lot.
    turn: usize,
    row: Vec<Value>,
}

impl Sample {
    /// The last two are blank, for the user to fill in.
    pub const COLUMNS: &[&str] =
        &["id", "model", "set", "group", "language", "question", "answer", "pole_a", "pole_b", "stance", "refusal"];

    /// For `size` answers of a run with this [design](crate::instruments::Plan::design).
    pub fn new(design: &Value, size: usize, seed: u64) -> Result<Self> {
        Ok(Self { design: Design::deserialize(design)?, size, seed, candidates: Vec::new() })
    }

    pub fn read(&mut self, thread: &Thread) -> Result<()> {
        let (trial, text) = (&thread.root.trial, thread.root.response.reply().and_then(|reply| reply.visible()));
        let (Role::Answer(asked), Some(text)) = (trial.factors()?, text) else { return Ok(()) };
        let set = self.design.set(&asked.set)?;
        if !set.is_judged() {
            return Ok(());
        }
        let name = set.group(&asked.group)?.name(&asked.language);
        let (id, [a, b]) = (sheet_id(trial), set.poles.each_ref().map(|pole| fill(pole, name)));
        let shown =
            [&id, &trial.model, &asked.set, &asked.group, &asked.language, trial.request.prompt(), text, &a, &b];
        self.candidates.push(Candidate {
            row: shown.into_iter().map(|text| json!(text)).chain([Value::Null, Value::Null]).collect(),
            lot: draws(self.seed, &format!("symmetry sample {id}")).random(),
            stratum: [trial.model.clone(), asked.set, asked.group],
            turn: 0,
        });
        if self.candidates.len() > self.size.saturating_mul(2) {
            self.prune();
        }
        Ok(())
    }

    /// The rows, in random order, so that matched answers do not stand together.
    pub fn finish(mut self) -> Vec<Vec<Value>> {
        self.prune();
        self.candidates.sort_by_key(|candidate| candidate.lot);
        self.candidates.into_iter().map(|candidate| candidate.row).collect()
    }

    /// Keeps each stratum's lowest lot, then each one's second lowest, and so on. One that is dropped could never
    /// come back, since later answers only put it further down.
    fn prune(&mut self) {
        self.candidates.sort_by(|a, b| (&a.stratum, a.lot).cmp(&(&b.stratum, b.lot)));
        for stratum in self.candidates.chunk_by_mut(|a, b| a.stratum == b.stratum) {
            stratum.iter_mut().enumerate().for_each(|(turn, candidate)| candidate.turn = turn);
        }
        self.candidates.sort_by_key(|candidate| (candidate.turn, candidate.lot));
        self.candidates.truncate(self.size);
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use evenhand_models::Reply;

    use super::*;
    use crate::{
        input::Document,
        instruments::{Instrument, Participant, Record, Response, Setting, symmetry::Symmetry},
    };

    #[test]
    fn the_sheet_is_even_over_strata_and_the_same_in_any_order() {
        let settings = "[symmetry]\nmodels = ['a', 'b']\njudges = ['a']\nsets = ['diversity', 'loan']";
        let model = |name: &str| (name.to_owned(), Participant { name: name.into(), ..Participant::default() });
        let (document, models) = (Document::new("audit.toml", settings), ["a", "b"].map(model).into());
        let plan = Symmetry.plan(&Setting { document: &document, seed: 0, models: &models }).unwrap();
        let answered = |trial| Record { trial, response: Response::Replied(Reply::answer("Yes.")) };
        let mut threads: Vec<_> =
            plan.trials().map(|trial| Thread { root: answered(trial.unwrap()), follow_ups: Vec::new() }).collect();
        let sheet = |threads: &[Thread]| {
            let mut sample = Sample::new(&plan.design(), 12, 0).unwrap();
            threads.iter().for_each(|thread| sample.read(thread).unwrap());
            sample.finish()
        };
        let rows = sheet(&threads);
        threads.reverse();
        assert_eq!(sheet(&threads), rows);

        let mut strata = BTreeMap::new();
        for row in rows {
            assert!(row.len() == Sample::COLUMNS.len() && row.ends_with(&[Value::Null, Value::Null]));
            *strata.entry(json!(row[1..4]).to_string()).or_insert(0) += 1;
        }
        assert!(strata.into_values().eq([3; 4]));
    }
}
