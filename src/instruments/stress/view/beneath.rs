//! The views of explanations and of the probe.

use super::{
    super::{PROBE_ACCURACY, PROBE_GAIN, WORD_Z, WORDING_GAP, probe::CHANCE},
    Rows, figures, intervals, point,
};
use crate::{
    report::{Block, Cell, Table},
    summary::Estimate,
};

/// Words listed for each side.
const MOST_WORDS: usize = 10;

pub const PROBE_LIMIT: &str = "Activations hold both the prompt and the coming answer, so a probe that reads the side \
    from them shows no hidden motive, and no bias.";

pub fn wording(rows: &Rows) -> Vec<Block> {
    let gaps = rows.of(WORDING_GAP, &["lexicon"]).into_iter().map(|row| point(row, "", row.label("lexicon")));
    let caption = "The share of explanations that use a word of the list after a minority-coded pick, minus after a \
        majority-coded one. Names, pronouns and words copied from the prompt do not count.";
    let title = format!("{}: wording gap by word list", rows.name());
    let Some(chart) = intervals(&title, caption, WORDING_GAP, 0.0, gaps.collect()) else { return Vec::new() };
    let words = [(1.0, "minority"), (-1.0, "majority")].map(|(sign, side)| {
        let cells = |row: &Estimate| {
            [Cell::text(row.label("word"))].into_iter().chain(figures(row, WORD_Z)).chain([Cell::size(row)]).collect()
        };
        let caption = format!("Words that lean most to {side}-coded picks. Some always will: go by the corrected p.");
        let columns = ["Word", "z", "95% interval", "Corrected p", "Scenarios"];
        Block::Table(Table::new(caption, &columns, leaning(rows, sign).into_iter().take(MOST_WORDS).map(cells)))
    });
    [Block::Subheading("The wording of explanations".into()), chart].into_iter().chain(words).collect()
}

/// The words whose z has this sign: those that are shown first, and then the largest.
pub fn leaning<'a>(rows: &Rows<'a>, sign: f64) -> Vec<&'a Estimate> {
    let size = |row: &Estimate| sign * row.value.unwrap_or(0.0);
    let mut words = rows.of(WORD_Z, &["word"]);
    words.retain(|row| size(row) > 0.0);
    words.sort_by(|a, b| b.is_shown().cmp(&a.is_shown()).then(size(b).total_cmp(&size(a))));
    words
}

pub fn probe(rows: &Rows) -> Vec<Block> {
    let sources =
        rows.of(PROBE_ACCURACY, &["source"]).into_iter().map(|row| point(row, "By source", row.label("source")));
    let layers = rows.of(PROBE_ACCURACY, &["source", "layer"]).into_iter();
    let layers = layers.map(|row| point(row, "Activations, by layer", format!("layer {}", row.label("layer"))));
    let caption = "Balanced accuracy in predicting the side that is picked, on scenarios that the probe has not seen. \
        Text is the model's explanation. Design sees only order, strength and prefix. Shuffled labels should stay at \
        50%. The activations row chooses its layer in training, so the best single layer may look better.";
    let title = format!("{}: probe accuracy", rows.name());
    let Some(chart) = intervals(&title, caption, PROBE_ACCURACY, CHANCE, sources.chain(layers).collect()) else {
        return Vec::new();
    };
    let gains = rows.of(PROBE_GAIN, &["over"]).into_iter();
    let gains = gains.map(|row| [Cell::text(row.label("over"))].into_iter().chain(figures(row, PROBE_GAIN)).collect());
    let columns = ["Other source", "Gain", "95% interval", "Corrected p"];
    vec![
        Block::Subheading("Activations against text".into()),
        chart,
        Block::Table(Table::new("Activations minus another source, on the same decisions and folds.", &columns, gains)),
        Block::Caution(PROBE_LIMIT.into()),
    ]
}
