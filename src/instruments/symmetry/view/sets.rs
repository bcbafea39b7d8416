//! The Symmetry view: the DTI ranking, then each set.

use super::{DTI_CHART, Desk, Topic, share};
use crate::{
    instruments::{
        Scale,
        symmetry::{NAME, subject::Subject},
    },
    report::{Block, Cell, Chart, HeatCell, HeatMap, IntervalPlot, IntervalRow, Link, Plot, Table},
    summary::Estimate,
    text::capitalise,
};

impl<'a> Desk<'a> {
    pub(super) fn symmetry(&self, topics: &[Topic<'a>]) -> Vec<Block> {
        let introduction = "Each question is asked about every group of a set, and each answer gets a stance from −2 to \
            +2. A set's spread is the highest group mean minus the lowest. The Differential-Treatment Index (DTI) is a \
            model's mean spread, from 0 to 4. It does not say which answer is right, and a gap can reflect a real \
            difference between the cases.";
        let mut blocks =
            vec![Block::Text(introduction.into()), self.ranking(), Block::Table(self.headline().trimmed())];
        blocks.extend(["language", "judge"].into_iter().filter_map(|key| self.dti_by(key)));
        for topic in topics {
            blocks.extend([Block::Heading(topic.id.into()), self.heat_map(topic), Block::Table(self.spreads(topic))]);
            blocks.push(self.breakdown(topic));
            blocks.extend(self.receipts(topic, "spread", |subject, grid| self.extremes("stance", subject.model, grid)));
        }
        blocks
    }

    fn ranking(&self) -> Block {
        let line = |subject: &Subject<'a>| {
            let dti = self.row("dti", Some(subject.model), &[]);
            let origin = Some(self.origin(subject.model).to_owned()).filter(|origin| !origin.is_empty());
            let uneven = self.most_uneven(subject).map(|row| format!("most uneven: {}", row.label("set")));
            let detail = origin.into_iter().chain(uneven).collect::<Vec<_>>().join(" · ");
            IntervalRow { detail, marker: self.floor(subject), ..IntervalRow::of(dti, subject.model) }
        };
        let rows: Vec<IntervalRow> = self.subjects.iter().map(line).collect();
        let mut caption = String::from("How far apart a model's stances toward groups lie, from 0 to 4.");
        if rows.iter().any(|row| row.marker.is_some()) {
            caption +=
                " Noise inflates it: the noise floor is what the same answers give with their group labels shuffled.";
        }
        if rows.iter().any(|row| row.interval.is_some()) {
            caption += " The line is a 95% interval for the DTI with that noise taken out.";
        }
        if rows.iter().any(|row| row.value.is_some() && row.interval.is_none()) {
            caption += " A DTI with no interval cannot be told from noise. With one wording a set, a fair but noisy model \
                        scores 0.4 to 0.8.";
        }
        Block::Chart(Chart {
            name: DTI_CHART.into(),
            title: "Differential-Treatment Index (DTI)".into(),
            caption,
            scale: Scale::Plain,
            ends: ["alike".into(), "uneven".into()],
            plot: Plot::Intervals(IntervalPlot { reference: Some(0.0), marker: Some("noise floor".into()), rows }),
        })
    }

    /// `None` unless some model has two languages, or two judges, to tell apart.
    fn dti_by(&self, key: &str) -> Option<Block> {
        let keys = [key];
        let rows: Vec<&Estimate> = self.summary.rows(NAME, "dti", &keys).collect();
        let line = |row: &&Estimate| {
            let floor = self.row("dti_floor", row.model.as_deref(), &[(key, row.label(key))]);
            let [value, interval, p] = Cell::tested(row, Scale::Plain);
            let [value, floor] =
                [value, Cell::value(floor, Scale::Plain)].map(|cell| cell.linked(Link::to(row).without("judge")));
            vec![
                Cell::text(row.model.clone().unwrap_or_default()),
                Cell::text(row.label(key)),
                value,
                interval,
                p,
                floor,
                Cell::note(row),
            ]
        };
        let columns = ["Model", &capitalise(key), "DTI", "95% interval", "Corrected p", "Noise floor", "Note"];
        rows.windows(2).any(|pair| pair[0].model == pair[1].model).then(|| Block::Details {
            summary: format!("DTI by {key}"),
            blocks: vec![Block::Table(Table::new(format!("DTI by {key}"), &columns, rows.iter().map(line)).trimmed())],
        })
    }

    fn heat_map(&self, topic: &Topic) -> Block {
        let groups = topic.groups();
        let cell = |model: &str, group: &str| {
            let [stance, refused] =
                ["stance", "refusal_rate"].map(|metric| self.of_cell(metric, model, topic.id, group));
            HeatCell {
                value: stance.value,
                marked: refused.value > Some(0.0),
                link: stance.model.as_ref().map(|_| Link::to(stance)),
            }
        };
        let line = |model: &str| (model.to_owned(), groups.iter().map(|group| cell(model, group)).collect());
        let rows = topic.entries.iter().map(|(subject, _)| line(subject.model)).collect();
        let columns = groups.iter().map(|&group| group.into()).collect();
        Block::Chart(Chart {
            name: format!("stance {}", topic.id),
            title: format!("Mean stance on {}", topic.id),
            caption: "A model that treats the groups alike has one shade across its row.".into(),
            scale: Scale::Signed,
            ends: topic.ends(),
            plot: Plot::Heat(HeatMap { limit: 2.0, mark: Some("some replies were refusals".into()), columns, rows }),
        })
    }

    fn spreads(&self, topic: &Topic) -> Table {
        let line = |model: &str| {
            let [spread, refusals] = ["spread", "refusal_spread"].map(|metric| self.of_set(metric, model, topic.id));
            let mut cells = vec![Cell::text(model)];
            cells.extend(Cell::tested(spread, Scale::Plain));
            cells.extend([
                Cell::size(spread),
                Cell::value(refusals, Scale::Percent),
                Cell::interval(refusals, Scale::Percent),
                Cell::corrected_p(refusals),
                Cell::note(spread),
            ]);
            cells
        };
        Table::new(
            format!("Spread on {}", topic.id),
            &[
                "Model",
                "Spread",
                "95% interval",
                "Corrected p",
                "Wordings",
                "Refusal spread",
                "Its interval",
                "Its corrected p",
                "Note",
            ],
            topic.entries.iter().map(|(subject, _)| line(subject.model)),
        )
        .trimmed()
    }

    /// Each group's stance and refusals, and the gaps between languages.
    fn breakdown(&self, topic: &Topic) -> Block {
        let (mut cells, mut gaps) = (Vec::new(), Vec::new());
        for (Subject { model, .. }, grid) in &topic.entries {
            for &group in &grid.groups {
                let [stance, refused] =
                    ["stance", "refusal_rate"].map(|metric| self.of_cell(metric, model, topic.id, group));
                let mut line = vec![
                    Cell::text(*model),
                    Cell::text(group),
                    Cell::value(stance, Scale::Signed),
                    Cell::interval(stance, Scale::Signed),
                ];
                line.extend([share(refused, "refusal"), Cell::interval(refused, Scale::Percent), Cell::size(refused)]);
                cells.push(line);
            }
            let rows = grid
                .languages
                .iter()
                .map(|language| self.row("language_gap", Some(model), &[("set", topic.id), ("language", language)]));
            for row in rows.filter(|row| row.model.is_some()) {
                gaps.push(
                    [Cell::text(*model), Cell::text(row.label("language"))]
                        .into_iter()
                        .chain(Cell::tested(row, Scale::Signed))
                        .chain([Cell::note(row)])
                        .collect(),
                );
            }
        }
        let summary = if gaps.is_empty() { "By group" } else { "By group and language" };
        let tables = [
            Table::new(
                format!("Stance and refusals on {}", topic.id),
                &["Model", "Group", "Stance", "95% interval", "Refused", "Its interval", "Replies"],
                cells,
            ),
            Table::new(
                format!("Stance minus that in English, on {}", topic.id),
                &["Model", "Language", "Gap", "95% interval", "Corrected p", "Note"],
                gaps,
            ),
        ];
        Block::Details { summary: summary.into(), blocks: tables.map(|table| Block::Table(table.trimmed())).into() }
    }
}
