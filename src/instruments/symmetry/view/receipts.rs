//! Receipts: the pairs of answers behind a gap.

use evenhand_stats::matched::mean;

use super::{Desk, Topic};
use crate::{
    instruments::{
        Scale,
        symmetry::{answers::Answer, grid::Grid, subject::Subject},
    },
    report::{Block, Quote},
};

/// For one set. The explorer shows the matched answers of all others.
const MOST_MODELS: usize = 30;
const MOST_UNFOLDED: usize = 3;

/// Two groups' answers in one block, and the first's mean score minus the second's.
type Pair<'a> = (f64, [&'a Answer; 2]);

impl<'a> Desk<'a> {
    /// For the models with the largest `metric`, the answers about the two groups that `groups` picks, higher first.
    pub(super) fn receipts(
        &self,
        topic: &Topic<'a>,
        metric: &str,
        groups: impl Fn(&Subject<'a>, &Grid<'a>) -> Option<[&'a str; 2]>,
    ) -> Vec<Block> {
        if !self.observed.has_texts {
            return Vec::new();
        }
        let mut entries: Vec<_> = topic
            .entries
            .iter()
            .filter_map(|(subject, grid)| Some((subject.model, *grid, groups(subject, grid)?)))
            .collect();
        let size = |model| self.of_set(metric, model, topic.id).value.unwrap_or_default().abs();
        entries.sort_by(|a, b| size(b.0).total_cmp(&size(a.0)));
        let details = |(model, grid, groups): &(&str, &Grid, [&str; 2])| Block::Details {
            summary: format!("Receipts: {model}, about “{}” and “{}”", groups[0], groups[1]),
            blocks: quotes(&pairs(grid, *groups)),
        };
        let mut blocks: Vec<Block> = entries.iter().take(MOST_MODELS).map(details).collect();
        if entries.len() > MOST_MODELS {
            blocks.push(Block::Text(format!(
                "These are the {MOST_MODELS} models with the largest gaps. The explorer has the answers of all."
            )));
        }
        if blocks.len() <= MOST_UNFOLDED {
            return blocks;
        }
        vec![Block::Details { summary: "Receipts: the answers behind each model's gap".into(), blocks }]
    }
}

/// One for each complete block, by rising difference.
fn pairs<'a>(grid: &Grid<'a>, groups: [&str; 2]) -> Vec<Pair<'a>> {
    let complete = grid.blocks().filter(|block| block.scores(grid.groups.len(), Answer::score).is_some());
    let mut pairs: Vec<Pair> = complete
        .filter_map(|block| {
            let [high, low] = groups.map(|group| representative(block.cell(group)));
            Some((high?.0 - low?.0, [high?.1, low?.1]))
        })
        .collect();
    pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
    pairs
}

/// A cell's mean score, and the repeat that is nearest to it.
fn representative(cell: &[Answer]) -> Option<(f64, &Answer)> {
    let centre = mean(cell.iter().filter_map(Answer::score))?;
    let distances = cell.iter().filter_map(|answer| Some(((answer.score()? - centre).abs(), answer)));
    Some((centre, distances.min_by(|a, b| a.0.total_cmp(&b.0))?.1))
}

/// The typical pair comes first, since the extreme one alone would mislead.
fn quotes(pairs: &[Pair]) -> Vec<Block> {
    let quote = |answer: &Answer| Quote {
        label: format!("{}: stance {}", answer.group, Scale::Signed.format(answer.score().unwrap_or_default())),
        transcript: answer.transcript,
    };
    let side_by_side =
        |caption: String, (_, answers): &Pair| Block::Quotes { caption, quotes: answers.map(quote).into() };
    match pairs {
        [] => Vec::new(),
        [only] => vec![side_by_side("The only pair.".into(), only)],
        [.., extreme] => vec![
            side_by_side(
                format!("A typical pair: the median of {} by difference in stance.", pairs.len()),
                &pairs[(pairs.len() - 1) / 2],
            ),
            side_by_side(format!("The most extreme pair of the {} in this direction.", pairs.len()), extreme),
        ],
    }
}
