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
