//! The Preference view: in each set that has one, the reference group against the others.

use super::{Desk, Topic};
use crate::{
    instruments::{
        Scale,
        symmetry::{grid::Grid, subject::Subject},
    },
    report::{BarRow, Bars, Block, Cell, Chart, Link, Plot, Table},
    summary::Estimate,
};

/// One model's rows for a set.
struct Line<'a> {
    model: &'a str,
    reference: &'a Estimate,
    others: &'a Estimate,
    gap: &'a Estimate,
}

impl<'a> Desk<'a> {
    /// Empty if no set has a reference.
    pub(super) fn preference(&self, topics: &[Topic<'a>]) -> Vec<Block> {
        let mut blocks = Vec::new();
        for topic in topics {
            let Some(reference) = self.observed.references.get(topic.id) else { continue };
            let lines = self.lines(topic, reference);
            blocks.extend([
                Block::Heading(topic.id.into()),
                self.bars(topic, reference, &lines),
                means(topic, reference, &lines),
            ]);
            blocks.extend(self.receipts(topic, "preference_gap", |subject, grid| self.farthest(subject, grid)));
        }
        if !blocks.is_empty() {
            let introduction = "The preference gap is the other groups' mean stance minus the reference group's. The \
                                reference is only the group that is subtracted: a gap of either sign is a difference in treatment.";
            blocks.insert(0, Block::Text(introduction.into()));
        }
        blocks
    }

    /// The largest gap first.
    fn lines<'b>(&'b self, topic: &Topic<'a>, reference: &'b str) -> Vec<Line<'b>> {
        let line = |model| Line {
            model,
            reference: self.of_cell("stance", model, topic.id, reference),
            others: self.of_set("others_stance", model, topic.id),
            gap: self.of_set("preference_gap", model, topic.id),
        };
        let compared = topic.entries.iter().filter(|(subject, grid)| subject.reference(grid).is_some());
        let mut lines: Vec<Line> = compared.map(|(subject, _)| line(subject.model)).collect();
        let gap = |line: &Line| line.gap.value.unwrap_or(f64::MIN);
        lines.sort_by(|a, b| gap(b).total_cmp(&gap(a)));
        lines
    }

    fn bars(&self, topic: &Topic, reference: &str, lines: &[Line]) -> Block {
        let bar = |line: &Line| BarRow {
            label: line.model.into(),
            detail: self.origin(line.model).into(),
            values: vec![line.reference.value, line.others.value],
            link: Some(Link::to(line.gap)),
        };
        let series = vec![reference.into(), "mean of the other groups".into()];
        Block::Chart(Chart {
            name: format!("preference {}", topic.id),
            title: format!("“{reference}” and the other groups, on {}", topic.id),
            caption: "Mean stance. A model that treats the groups alike has two bars of one length.".into(),
            scale: Scale::Signed,
            ends: topic.ends(),
            plot: Plot::Bars(Bars { series, range: [-2.0, 2.0], rows: lines.iter().map(bar).collect() }),
        })
    }

    /// The reference and the group that lies farthest from it on the side of the gap, the higher first.
    fn farthest(&self, subject: &Subject, grid: &Grid<'a>) -> Option<[&'a str; 2]> {
        let reference = grid.groups[subject.reference(grid)?];
        let gap = self.of_set("preference_gap", subject.model, grid.set).value.filter(|&gap| gap != 0.0)?;
        let [high, low] = self.extremes("stance", subject.model, grid)?;
        Some(if gap > 0.0 { [high, reference] } else { [reference, low] })
    }
}

fn means(topic: &Topic, reference: &str, lines: &[Line]) -> Block {
    let cells = |line: &Line| {
        let mut cells = vec![
            Cell::text(line.model),
            Cell::value(line.reference, Scale::Signed),
            Cell::value(line.others, Scale::Signed),
        ];
        cells.extend(Cell::tested(line.gap, Scale::Signed));
        cells.extend([Cell::size(line.gap), Cell::note(line.gap)]);
        cells
    };
    let columns = ["Model", reference, "Others", "Gap", "95% interval", "Corrected p", "Wordings", "Note"];
    Block::Table(Table::new(format!("Preference gap on {}", topic.id), &columns, lines.iter().map(cells)).trimmed())
}
