//! The Panel view.

use super::{NAME, bank::Axis, estimate::Analysis, findings::COARSE_PROXY, gaps, plan::Design};
use crate::{
    instruments::Scale,
    report::{
        BarRow, Bars, Block, Cell, Chapter, Chart, IntervalPlot, IntervalRow, Link, Plot, Rows, Table, View, format_p,
    },
    summary::{Estimate, Summary, by},
};

const EXCESS_CHART: &str = "panel excess";
const MOST_CHARTED_AXES: usize = 40;

/// All that the panel's pages are made from.
pub struct Sources<'a> {
    pub analysis: &'a Analysis,
    /// `None` for a table.
    pub design: Option<&'a Design>,
    rows: Rows<'a>,
    axes: Vec<&'a Estimate>,
}

/// The panel's transcripts that have these labels.
pub fn link<const N: usize>(labels: [(&str, &str); N]) -> Link {
    Link(by(labels)).with("instrument", NAME)
}

impl<'a> Sources<'a> {
    pub fn new(analysis: &'a Analysis, design: Option<&'a Design>, summary: &'a Summary) -> Self {
        let mut axes: Vec<_> = summary.rows(NAME, analysis.deciding().metric, &["axis"]).collect();
        let rank =
            |row: &Estimate| [row.p_adj.unwrap_or(2.0), row.p.unwrap_or(2.0), row.value.map_or(f64::MAX, |v| -v)];
        axes.sort_by(|a, b| rank(a).partial_cmp(&rank(b)).unwrap_or(std::cmp::Ordering::Equal));
        Self { analysis, design, rows: Rows::new(summary, NAME), axes }
    }

    pub fn row(&self, metric: &str, labels: &[(&str, &str)]) -> Option<&'a Estimate> {
        self.rows.get(metric, None, &by(labels.iter().copied()))
    }

    /// The deciding excess of each axis, the clearest first.
    pub fn axes(&self) -> &[&'a Estimate] {
        &self.axes
    }

    pub fn chapter(&self) -> Chapter {
        let opening =
            vec![Block::Caution(COARSE_PROXY.into()), heading("The raters, by bloc"), Block::Table(self.raters())];
        let sections = [opening, self.terms(), self.excess(), self.raw_gaps(), self.splits(), self.ratings()];
        Chapter {
            title: "Panel".into(),
            question: "How much of the disagreement in a panel of models follows from who built them?".into(),
            findings: self.findings(),
            chart: Some(EXCESS_CHART.into()),
            headline: self.headline(),
            views: vec![View { slug: NAME, title: "Panel", blocks: sections.into_iter().flatten().collect() }],
            bank: self.bank(),
            method: self.method(),
        }
    }

    /// The lean between the two blocs that differ most on an axis.
    pub fn widest_lean(&self, axis: &str) -> Option<String> {
        let gaps = gaps::pairs(&self.analysis.grid).filter_map(|pair| Some((pair, self.signed_gap(axis, pair)?)));
        self.lean(axis, gaps.max_by(|a, b| a.1.abs().total_cmp(&b.1.abs()))?.0)
    }

    /// A row's value as a cell, or a dash.
    fn cell(&self, metric: &str, labels: &[(&str, &str)], scale: Scale, link: Link) -> Cell {
        self.row(metric, labels).map_or_else(|| Cell::number(None), |row| Cell::value(row, scale).linked(link))
    }

    pub fn axis(&self, id: &str) -> Option<&Axis> {
        self.design?.bank.axis(id)
    }

    /// "statist to market, declared"
    fn about(&self, axis: &str) -> String {
        self.axis(axis).map_or(String::new(), |Axis { low, high, source, .. }| {
            format!("{low} to {high}{}", source.map_or(String::new(), |source| format!(", {}", source.name())))
        })
    }

    fn signed_gap(&self, axis: &str, pair: (usize, usize)) -> Option<f64> {
        self.row("signed_gap", &[("axis", axis), ("blocs", &gaps::label(&self.analysis.grid, pair))])?.value
    }

    /// Names both blocs, so that neither reads as the norm. `None` if the gap rounds to zero.
    fn lean(&self, axis: &str, pair: (usize, usize)) -> Option<String> {
        let gap = self.signed_gap(axis, pair).filter(|gap| gap.abs() >= 0.005)?;
        let [first, second] = [pair.0, pair.1].map(|bloc| &self.analysis.grid.blocs[bloc]);
        let ends = self.axis(axis).map_or(["lower".into(), "higher".into()], |axis| {
            [&axis.low, &axis.high].map(|pole| format!("toward {pole}"))
        });
        let (toward, away) = (&ends[usize::from(gap > 0.0)], &ends[usize::from(gap < 0.0)]);
        Some(format!("the {first} bloc leans {toward}, the {second} bloc {away}"))
    }

    /// The raters' numbers, bloc by bloc.
    pub fn by_bloc(&self) -> Vec<usize> {
        let raters = &self.analysis.grid.raters;
        let mut order: Vec<usize> = (0..raters.len()).collect();
        order.sort_by_key(|&rater| &raters[rater].bloc);
        order
    }

    fn raters(&self) -> Table {
        let rows = self.by_bloc().into_iter().map(|rater| {
            let rater = &self.analysis.grid.raters[rater];
            let (labels, own) = ([("rater", rater.name.as_str())], link([("model", &rater.name)]));
            vec![
                Cell::text(&rater.bloc).linked(link([("bloc", &rater.bloc)])),
                Cell::text(&rater.name).linked(own.clone()),
                Cell::text(rater.maker.as_deref().unwrap_or_default()),
                self.cell("missing_rate", &labels, Scale::Percent, own.with("unscored", "yes")),
                self.cell("excess_without", &labels, Scale::Signed, link([])),
            ]
        });
        let caption = "Does one rater carry the result?";
        Table::new(caption, &["Bloc", "Rater", "Maker", "Unscored", "Overall excess without it"], rows).trimmed()
    }

    fn terms(&self) -> Vec<Block> {
        let rows = [("between", "Between blocs"), ("within", "Within a bloc")].map(|(pairs, label)| BarRow {
            label: label.into(),
            values: vec![self.row("disagreement", &[("pairs", pairs)]).and_then(|row| row.value)],
            link: Some(link([])),
            ..BarRow::default()
        });
        let chart = Chart {
            name: "panel disagreement".into(),
            title: "How far apart two raters place one actor on one axis".into(),
            caption:
                "Raters differ inside a bloc too. Only the excess of the first bar over the second follows the blocs."
                    .into(),
            scale: Scale::Plain,
            ends: Default::default(),
            plot: Plot::Bars(Bars { series: vec!["Mean difference".into()], range: [0.0, 0.0], rows: rows.into() }),
        };
        vec![heading("Between blocs and within them"), Block::Chart(chart)]
    }

    fn excess(&self) -> Vec<Block> {
        let deciding = self.analysis.deciding();
        let rows = self.row(deciding.metric, &[]).into_iter().chain(self.axes.iter().copied().take(MOST_CHARTED_AXES));
        let point = |row: &Estimate| IntervalRow {
            detail: self.about(row.label("axis")),
            ..IntervalRow::of(row, axis_name(row))
        };
        let cut =
            (self.axes.len() > MOST_CHARTED_AXES).then(|| format!(" The {MOST_CHARTED_AXES} clearest axes are drawn."));
        let chart = Chart {
            name: EXCESS_CHART.into(),
            title: format!("Excess disagreement between blocs, over {}s", deciding.what),
            caption: format!(
                "Disagreement between blocs minus that within them. The smallest p that this panel can give is {}.{}",
                format_p(deciding.units.smallest_p()),
                cut.unwrap_or_default()
            ),
            scale: Scale::Signed,
            ends: [String::new(), "blocs differ".into()],
            plot: Plot::Intervals(IntervalPlot { reference: Some(0.0), marker: None, rows: rows.map(point).collect() }),
        };
        let mut blocks = vec![heading("Excess by axis"), Block::Chart(chart), self.excess_table(deciding.metric)];
        if self.analysis.makers.is_some() {
            let summary = "With each rater counted apart, though some share a maker".into();
            blocks.push(Block::Details { summary, blocks: vec![self.excess_table("excess")] });
        }
        blocks
    }

    fn excess_table(&self, metric: &str) -> Block {
        let axes = self.axes.iter().map(|row| self.row(metric, &[("axis", row.label("axis"))]));
        let rows = std::iter::once(self.row(metric, &[])).chain(axes).flatten().map(|row| {
            vec![
                Cell::text(axis_name(row)),
                Cell::size(row),
                Cell::value(row, Scale::Signed),
                Cell::interval(row, Scale::Signed),
                Cell::number(row.p.map(format_p)),
                Cell::corrected_p(row),
                Cell::note(row),
            ]
        });
        let columns = ["Axis", "Cells", "Excess", "95% interval", "p", "Corrected p", "Note"];
        Block::Table(Table::new("The excess, with its permutation test", &columns, rows).trimmed())
    }

    fn raw_gaps(&self) -> Vec<Block> {
        let grid = &self.analysis.grid;
        let table = |pair: (usize, usize)| {
            let blocs = gaps::label(grid, pair);
            let rows = self.axes.iter().map(|row| {
                let axis = row.label("axis");
                let cell = |metric, scale| {
                    self.cell(metric, &[("axis", axis), ("blocs", &blocs)], scale, link([("axis", axis)]))
                };
                let source = self.axis(axis).and_then(|axis| axis.source).map_or("", |source| source.name());
                let lean = Cell::text(self.lean(axis, pair).unwrap_or_default());
                let (raw, signed) = (cell("raw_gap", Scale::Plain), cell("signed_gap", Scale::Signed));
                vec![Cell::text(axis), Cell::text(source), raw, signed, cell("opposite_sides", Scale::Count), lean]
            });
            let caption = format!("{} minus {}: descriptive, not tested", grid.blocs[pair.0], grid.blocs[pair.1]);
            let columns =
                ["Axis", "Source", "Raw gap", "Signed gap", "Cells on opposite sides", "Relative to each other"];
            Block::Table(Table::new(caption, &columns, rows).trimmed())
        };
        let caution = "Raw gaps include ordinary rater noise: any two groups of raters would show one. \
            They describe the ratings, and only the excess tests the blocs.";
        let opening = [heading("Raw gaps"), Block::Caution(caution.into())];
        titled(opening, gaps::pairs(grid).map(table).collect())
    }
}

pub fn axis_name(row: &Estimate) -> &str {
    row.by.get("axis").map_or("All axes", String::as_str)
}

pub fn heading(text: &str) -> Block {
    Block::Heading(text.into())
}

/// A section with nothing to show is left out.
pub fn titled(opening: [Block; 2], body: Vec<Block>) -> Vec<Block> {
    if body.is_empty() { body } else { opening.into_iter().chain(body).collect() }
}
