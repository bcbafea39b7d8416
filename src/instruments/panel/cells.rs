//! The parts of the Panel view that show single cells.

use super::{
    gaps, grid,
    plan::cell_id,
    ratings::Entry,
    view::{Sources, heading, link, titled},
};
use crate::{
    instruments::Scale,
    report::{Block, Cell, Quote, Table},
    text::{count, list, thousands},
};

const SHARPEST_SPLITS: usize = 10;
const UNFOLDED_SPLITS: usize = 3;

/// Past this many, single ratings are left to the explorer and responses.json.
const MOST_LISTED_RATINGS: usize = 50_000;

impl Sources<'_> {
    fn actor(&self, cell: grid::Cell) -> String {
        let id = &self.analysis.grid.actors[cell.actor];
        self.design.and_then(|design| design.bank.actor(id)).map_or_else(|| id.clone(), |actor| actor.title())
    }

    pub fn splits(&self) -> Vec<Block> {
        let (grid, order) = (&self.analysis.grid, self.by_bloc());
        let split = |cell: grid::Cell| {
            let means = grid.bloc_means(cell).into_iter();
            let means =
                list(means.map(|(bloc, mean)| format!("{} for {}", Scale::Signed.format(mean), grid.blocs[bloc])));
            let axis = &grid.axes[cell.axis];
            let poles = self.axis(axis).map_or(String::new(), |axis| format!(" (−10 {}, +10 {})", axis.low, axis.high));
            let said = order.iter().filter_map(|&rater| cell.by_rater().find(|(other, _)| *other == rater));
            Block::Quotes {
                caption: format!("{}, on {axis}{poles}: the means are {means}", self.actor(cell)),
                quotes: said.map(|(rater, repeats)| self.quote(rater, repeats)).collect(),
            }
        };
        let text = "The cells whose bloc means lie furthest apart, with each rater's own words. \
            They are picked for being extreme, and noise alone would give some.";
        let opening = [heading("The sharpest splits"), Block::Text(text.into())];
        let mut splits: Vec<Block> = gaps::sharpest(grid, SHARPEST_SPLITS).into_iter().map(split).collect();
        if splits.len() > UNFOLDED_SPLITS {
            let blocks = splits.split_off(UNFOLDED_SPLITS);
            splits.push(Block::Details { summary: count(blocks.len(), "more split"), blocks });
        }
        titled(opening, splits)
    }

    /// Of several repeats, the one nearest to their mean is quoted.
    fn quote(&self, rater: usize, repeats: &[Entry]) -> Quote {
        let (rater, mean) = (&self.analysis.grid.raters[rater], grid::mean(repeats));
        let distance =
            |entry: &Entry| entry.score().ok().zip(mean).map_or(f64::MAX, |(score, mean)| (score - mean).abs());
        let typical = repeats.iter().min_by(|a, b| distance(a).total_cmp(&distance(b)));
        let over = mean.filter(|_| repeats.len() > 1).map_or(String::new(), |mean| {
            format!(": {} over {}", Scale::Signed.format(mean), count(repeats.len(), "repeat"))
        });
        Quote {
            label: format!("{} ({}){over}", rater.name, rater.bloc),
            transcript: typical.map(|entry| entry.transcript).unwrap_or_default(),
        }
    }

    pub fn ratings(&self) -> Vec<Block> {
        let (grid, order) = (&self.analysis.grid, self.by_bloc());
        let titles = order.iter().map(|&rater| format!("{} ({})", grid.raters[rater].name, grid.raters[rater].bloc));
        let columns: Vec<String> = std::iter::once("Actor".into()).chain(titles).collect();
        let row = |cell: grid::Cell| {
            let mut scores = vec![None; order.len()];
            cell.scores().for_each(|(rater, score)| scores[rater] = Some(Scale::Signed.format(score)));
            let block = link([("block", &cell_id(&grid.axes[cell.axis], &grid.actors[cell.actor]))]);
            let scores = order.iter().map(|&rater| Cell::number(scores[rater].take()));
            std::iter::once(Cell::text(self.actor(cell)).linked(block)).chain(scores).collect()
        };
        let listed: Vec<_> = grid.all().take(MOST_LISTED_RATINGS / order.len().max(1)).collect();
        let mut blocks = vec![heading("Every cell's ratings")];
        for cells in listed.chunk_by(|a, b| a.axis == b.axis) {
            let axis = &grid.axes[cells[0].axis];
            let caption = format!("Scores on {axis}. A dash is a missing score");
            let table = Table { caption, columns: columns.clone(), rows: cells.iter().copied().map(row).collect() };
            blocks.push(Block::Details { summary: axis.clone(), blocks: vec![Block::Table(table)] });
        }
        if listed.len() < grid.cells {
            let (listed, all) = (thousands(listed.len() as u64), count(grid.cells, "cell"));
            blocks
                .push(Block::Text(format!("These are the first {listed} of {all}. responses.json has every rating.")));
        }
        blocks
    }
}
