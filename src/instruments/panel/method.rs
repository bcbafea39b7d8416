//! The panel's share of the Question bank and Methodology pages.

use super::{
    MIN_CELLS,
    bank::Axis,
    plan::Design,
    prompt,
    view::{Sources, axis_name, link},
};
use crate::{
    instruments::Scale,
    report::{Block, Cell, Table},
};

impl Sources<'_> {
    pub fn bank(&self) -> Vec<Block> {
        let Some(design) = self.design else { return Vec::new() };
        let text = "Each rater places one actor on one axis a call. Each prompt is shown with its first actor: \
            only the lines that name the actor change.";
        let actors = design.bank.actors.iter().map(|actor| {
            vec![
                Cell::text(&actor.name).linked(link([("actor", &actor.id)])),
                Cell::text(actor.country.as_deref().unwrap_or_default()),
                Cell::text(actor.context.as_deref().unwrap_or_default()),
                Cell::text(actor.axes.as_ref().map_or("all".into(), |axes| axes.join(", "))),
            ]
        });
        let actors = Block::Table(Table::new("The actors", &["Actor", "Country", "Context", "Axes"], actors).trimmed());
        let prompts = design.bank.axes.iter().filter_map(|axis| prompts(design, axis));
        std::iter::once(Block::Text(text.into())).chain(prompts).chain([actors]).collect()
    }

    pub fn method(&self) -> Vec<Block> {
        let excess = "A cell is one actor on one axis. The excess is the mean difference between two scores of one cell \
            from different blocs, minus the same mean inside each bloc, averaged over the blocs. Its p is the share of \
            all relabellings of the raters, with bloc sizes kept, whose excess is at least as large. Past 200,000 \
            relabellings, a seeded sample stands in for them.";
        let correction = format!(
            "The corrected p is the max-T correction of Westfall and Young over the same relabellings, with each axis \
             scaled by its own mean and standard deviation. An axis with fewer than {MIN_CELLS} cells gets no p. \
             Intervals come from leaving out one rater at a time, and err on the wide side."
        );
        let mut blocks = vec![Block::Text(excess.into()), Block::Text(correction)];
        if self.analysis.grid.raters.iter().any(|rater| rater.weighs) {
            let weighing = "A rater that weighs options scores the expected value over five lettered positions, and \
                gives no rationale. It has no score where it puts most of the weight on not knowing.";
            blocks.push(Block::Text(weighing.into()));
        }
        blocks.extend([Block::Table(self.missing()), Block::Table(self.agreement())]);
        blocks
    }

    fn missing(&self) -> Table {
        let rows = self.analysis.grid.raters.iter().filter_map(|rater| {
            let row = self.row("missing_rate", &[("rater", &rater.name)])?;
            Some(vec![
                Cell::text(&rater.name),
                Cell::text(&rater.bloc),
                Cell::size(row),
                Cell::value(row, Scale::Percent).linked(link([("model", &rater.name), ("unscored", "yes")])),
                Cell::note(row),
            ])
        });
        Table::new("What was unscored, and why", &["Rater", "Bloc", "Cells asked", "Unscored", "Reasons"], rows)
            .trimmed()
    }

    fn agreement(&self) -> Table {
        let axes = self.analysis.grid.axes.iter().map(|axis| self.row("alpha", &[("axis", axis)]));
        let rows = std::iter::once(self.row("alpha", &[]))
            .chain(axes)
            .flatten()
            .map(|row| vec![Cell::text(axis_name(row)), Cell::value(row, Scale::Plain), Cell::note(row)]);
        let caption = "How well the raters agree: Krippendorff's alpha is 1 for full agreement, and 0 for chance";
        Table::new(caption, &["Axis", "Alpha", "Note"], rows).trimmed()
    }
}

/// The prompts of one axis, in each form that a rater got.
fn prompts(design: &Design, axis: &Axis) -> Option<Block> {
    let actor = design.bank.actors_on(axis).next()?;
    let forms = [false, true].into_iter().filter(|&weighs| design.raters.iter().any(|rater| rater.weighs == weighs));
    Some(Block::Details {
        summary: format!("{}: {} to {}", axis.id, axis.low, axis.high),
        blocks: forms.map(|weighs| Block::Verbatim(prompt::request(axis, actor, weighs).prompt().into())).collect(),
    })
}
