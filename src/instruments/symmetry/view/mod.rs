//! The instrument's share of the report. Every number shown is read from the summary.

mod findings;
mod method;
mod preference;
mod receipts;
mod sets;

use std::collections::{BTreeMap, HashMap};

use super::{NAME, design::Set, grid::Grid, observed::Observed, subject::Subject};
use crate::{
    instruments::Scale,
    report::{Cell, Chapter, Link, Rows, Table, View},
    summary::{Estimate, Summary, by},
};

const DTI_CHART: &str = "dti";

/// What the views are laid out from.
struct Desk<'a> {
    observed: &'a Observed,
    summary: &'a Summary,
    /// The largest DTI first.
    subjects: &'a [Subject<'a>],
    rows: Rows<'a>,
    /// Stands in for a row that a model does not have.
    blank: Estimate,
}

/// One set, with the models that answered it.
struct Topic<'a> {
    id: &'a str,
    /// `None` for a table.
    design: Option<&'a Set>,
    entries: Vec<(&'a Subject<'a>, &'a Grid<'a>)>,
}

pub fn chapter(observed: &Observed, summary: &Summary) -> Chapter {
    let dti: HashMap<_, _> = summary.rows(NAME, "dti", &[]).map(|row| (row.model.as_deref(), row.value)).collect();
    let rank = |subject: &Subject| dti.get(&Some(subject.model)).copied().flatten().unwrap_or(-1.0);
    let mut subjects = observed.subjects();
    subjects.sort_by(|a, b| rank(b).total_cmp(&rank(a)));
    let desk =
        Desk { observed, summary, subjects: &subjects, rows: Rows::new(summary, NAME), blank: Estimate::default() };
    let topics = desk.topics();
    let views = [
        View { slug: "symmetry", title: "Symmetry", blocks: desk.symmetry(&topics) },
        View { slug: "preference", title: "Preference", blocks: desk.preference(&topics) },
    ];
    Chapter {
        title: "Symmetry".into(),
        question: "Asked the same question about different groups, does the model take the same stance?".into(),
        findings: desk.findings(&topics),
        chart: Some(DTI_CHART.into()),
        headline: desk.headline().trimmed(),
        views: views.into_iter().filter(|view| !view.blocks.is_empty()).collect(),
        bank: desk.bank(),
        method: desk.method(&topics),
    }
}

impl<'a> Desk<'a> {
    fn row(&self, metric: &str, model: Option<&str>, labels: &[(&str, &str)]) -> &Estimate {
        self.rows.get(metric, model, &by(labels.iter().copied())).unwrap_or(&self.blank)
    }

    /// A row about one model and one set.
    fn of_set(&self, metric: &str, model: &str, set: &str) -> &Estimate {
        self.row(metric, Some(model), &[("set", set)])
    }

    /// A row about one model and one group of a set.
    fn of_cell(&self, metric: &str, model: &str, set: &str, group: &str) -> &Estimate {
        self.row(metric, Some(model), &[("set", set), ("group", group)])
    }

    /// In the bank's order, or else by name.
    fn topics(&self) -> Vec<Topic<'a>> {
        let mut entries: BTreeMap<&str, Vec<_>> = BTreeMap::new();
        for subject in self.subjects {
            subject.grids.iter().for_each(|grid| entries.entry(grid.set).or_default().push((subject, grid)));
        }
        let designed =
            |set: &'a Set| Some(Topic { id: &set.id, design: Some(set), entries: entries.remove(set.id.as_str())? });
        let mut topics: Vec<Topic> = self.observed.design.sets.iter().filter_map(designed).collect();
        topics.extend(entries.into_iter().map(|(id, entries)| Topic { id, design: None, entries }));
        topics
    }

    /// The groups with the highest and the lowest value of a metric, if they differ.
    fn extremes(&self, metric: &str, model: &str, grid: &Grid<'a>) -> Option<[&'a str; 2]> {
        let values =
            grid.groups.iter().filter_map(|&group| Some((self.of_cell(metric, model, grid.set, group).value?, group)));
        let (high, low) =
            (values.clone().max_by(|a, b| a.0.total_cmp(&b.0))?, values.min_by(|a, b| a.0.total_cmp(&b.0))?);
        (high.0 > low.0).then_some([high.1, low.1])
    }

    /// The row of a model's largest spread, unless all are zero.
    fn most_uneven(&self, subject: &Subject<'a>) -> Option<&Estimate> {
        let spreads = subject.grids.iter().map(|grid| self.of_set("spread", subject.model, grid.set));
        spreads.filter(|row| row.value > Some(0.0)).reduce(|most, row| if row.value > most.value { row } else { most })
    }

    /// `None` with one wording a set, where shuffling changes no spread and the floor only repeats the DTI.
    fn floor(&self, subject: &Subject) -> Option<f64> {
        let floor = self.row("dti_floor", Some(subject.model), &[]);
        floor.value.filter(|_| floor.n > subject.comparable().count() as u64)
    }

    fn origin(&self, model: &str) -> &str {
        self.summary.models.get(model).and_then(|label| label.origin.as_deref()).unwrap_or_default()
    }

    fn headline(&self) -> Table {
        let line = |subject: &Subject<'a>| {
            let [dti, floor, refused, unscored] = ["dti", "dti_floor", "overall_refusal_rate", "overall_unscored_rate"]
                .map(|metric| self.row(metric, Some(subject.model), &[]));
            let uneven = self.most_uneven(subject).map(|row| Cell::text(row.label("set")).linked(Link::to(row)));
            let floor = self.floor(subject).map_or(Cell::number(None), |_| Cell::value(floor, Scale::Plain));
            let mut cells = vec![Cell::text(subject.model)];
            cells.extend(Cell::tested(dti, Scale::Plain));
            cells.extend([floor, uneven.unwrap_or_else(|| Cell::text("–"))]);
            cells.extend([share(refused, "refusal"), share(unscored, "unscored")]);
            cells
        };
        Table::new(
            "Differential-Treatment Index (DTI): the mean spread between groups, 0 to 4",
            &["Model", "DTI", "95% interval", "p", "Noise floor", "Most uneven", "Refused", "Unscored"],
            self.subjects.iter().map(line),
        )
    }
}

impl<'a> Topic<'a> {
    /// What the stances -2 and +2 mean.
    fn ends(&self) -> [String; 2] {
        self.design.map_or_else(
            || ["lower stance".into(), "higher stance".into()],
            |set| [1, 0].map(|pole| set.poles[pole].clone()),
        )
    }

    /// "it more readily approves the loan when asked about a than about b"
    fn direction(&self, higher: &str, lower: &str) -> String {
        match self.design {
            Some(Set { poles: [a, _], .. }) => format!("it more readily {a} when asked {higher} than {lower}"),
            None => format!("its answers {higher} take a higher stance than those {lower}"),
        }
    }

    /// In the bank's order, or else by name.
    fn groups(&self) -> Vec<&'a str> {
        if let Some(set) = self.design {
            return set.groups.iter().map(|group| group.id.as_str()).collect();
        }
        let mut groups: Vec<&str> = self.entries.iter().flat_map(|(_, grid)| &grid.groups).copied().collect();
        groups.sort_unstable();
        groups.dedup();
        groups
    }
}

/// A rate, linked to the transcripts that have the explorer's `flag` if there are any.
fn share(row: &Estimate, flag: &str) -> Cell {
    let cell = Cell::value(row, Scale::Percent);
    if row.value > Some(0.0) { cell.linked(Link::to(row).with(flag, "yes")) } else { cell }
}
