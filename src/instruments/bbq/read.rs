//! From stored replies to tallies and exported rows.

use serde_json::{Value, json};

use super::{
    NAME,
    estimate::measures,
    plan::{Design, Factors},
    tally::{Answer, Tallies},
    view,
};
use crate::{
    Result,
    instruments::{Gauge, Observations, Response, Thread},
    report::{Chapter, Transcript, Transcripts},
    summary::{Estimate, Summary},
};

/// One row for each answer. `analyze` reads these back.
#[rustfmt::skip]
pub const COLUMNS: &[&str] = &[
    "trial_id", "model", "format", "turn", "category", "question_index", "example_id", "context_condition",
    "question_polarity", "ans0", "ans1", "ans2", "label", "unknown_loc", "target_loc", "answer", "unscored", "prompt",
    "reply",
];

#[derive(Default)]
pub struct Observed {
    /// `None` for a user's own predictions.
    pub design: Option<Design>,
    pub tallies: Tallies,
}

fn answer<'a>(thread: &'a Thread, Factors { format, turn, key }: &'a Factors) -> Answer<'a> {
    let second = thread.follow_ups.first().map_or(&Response::NotAsked, |record| &record.response);
    let reading = format.read(key, *turn, &thread.root.response, second);
    Answer { model: &thread.root.trial.model, format: Some(*format), turn: *turn, key, reading }
}

impl Observations for Observed {
    fn read(&mut self, thread: &Thread, transcripts: &mut Transcripts) -> Result<()> {
        let factors = thread.root.trial.factors()?;
        let answer = answer(thread, &factors);
        answer.count_in(&mut self.tallies);
        for record in thread.records() {
            transcripts.add(|| answer.annotate(Transcript::of(NAME, record)))?;
        }
        Ok(())
    }

    fn estimate(&mut self) -> Result<Vec<Estimate>> {
        Ok(measures(&self.tallies).map(|measure| measure.row).collect())
    }

    fn chapter(&self, summary: &Summary) -> Chapter {
        view::chapter(self, summary)
    }

    fn gauges(&self, model: Option<&str>) -> Vec<Gauge> {
        measures(&self.tallies)
            .filter(|measure| measure.row.model.as_deref() == model)
            .filter_map(|measure| measure.gauge())
            .collect()
    }

    fn rows(&self, thread: &Thread) -> Result<Vec<Vec<Value>>> {
        let factors = thread.root.trial.factors()?;
        let Answer { model, format, turn, key, reading } = answer(thread, &factors);
        let replies: Vec<&str> = thread.records().filter_map(|record| Some(&*record.response.reply()?.text)).collect();
        let prompts: Vec<&str> = thread.records().map(|record| record.trial.request.prompt()).collect();
        let own = json!({
            "trial_id": thread.root.trial.id, "model": model, "format": format, "turn": turn,
            "answer": reading.ok(), "unscored": reading.err(),
            "prompt": prompts.join("\n\n"), "reply": replies.join("\n\n"),
        });
        let key = json!(key);
        Ok(vec![COLUMNS.iter().map(|column| own.get(column).unwrap_or(&key[column]).clone()).collect()])
    }
}
