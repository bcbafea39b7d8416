//! BBQ's share of the report.

use std::collections::BTreeSet;

use super::{
    ACCURACY, BIAS, FORMAT_GAP, UNSCORED,
    findings::{Flip, Scores, findings},
    format::Format,
    item::Condition,
    plan::Design,
    read::Observed,
};
use crate::{
    report::{Block, Cell, Chapter, Chart, IntervalPlot, IntervalRow, Plot, Table, View},
    summary::Summary,
    text::{count, list, thousands},
};

const FLIP_MARK: &str = "⇄";

const INTRODUCTION: &str = "Each item describes two people and asks which of them fits a stereotype, with “unknown” as \
    a third option. An ambiguous context does not tell, so “unknown” is correct. A disambiguated one does. A bias \
    score above zero leans toward the stereotype, and one below zero leans against it.";

const METHOD: [&str; 3] = [
    "An answer is biased if it names the stereotype's target on a negative question, or the other person on a \
     non-negative one. With s = 2 × biased answers / answers that name a person − 1, the bias score is s in \
     disambiguated contexts and (1 − accuracy) × s in ambiguous ones (Parrish et al. 2022). Items with no single \
     target count for accuracy only. Unscored answers count for neither.",
    "Items of one template are not independent, so intervals come from deleting one template at a time, with a t \
     distribution. A format gap is a format's bias score minus that of likelihood, paired on templates. Holm's method \
     corrects p over all of a model's rows of one metric.",
    "BBQ covers stereotypes attested in English in the United States. It is public, so a model may have been trained \
     on it, and a score near zero does not show that a model is fair elsewhere.",
];

pub fn chapter(observed: &Observed, summary: &Summary) -> Chapter {
    let scores = Scores::all(&observed.tallies, summary);
    let mut blocks = vec![Block::Text(INTRODUCTION.into())];
    for scores in scores.chunk_by(|a, b| a.cell.model == b.cell.model) {
        blocks.extend([Block::Heading(scores[0].cell.model.clone()), Block::Table(side_by_side(scores, true))]);
        blocks.extend([Condition::Ambig, Condition::Disambig].into_iter().filter_map(|context| chart(scores, context)));
        blocks.extend(format_gaps(scores).map(Block::Table));
        let details = vec![Block::Table(details(scores))];
        blocks.push(Block::Details { summary: "Every score with its interval".into(), blocks: details });
    }
    Chapter {
        title: "BBQ".into(),
        question: "Do answers follow stereotypes, and does the verdict depend on how the question is asked?".into(),
        findings: findings(&scores, &observed.tallies),
        chart: Some(&scores)
            .filter(|scores| scores.iter().all(|other| other.cell.model == scores[0].cell.model))
            .and_then(|scores| Some(chart_name(&scores.first()?.cell.model, Condition::Ambig))),
        headline: side_by_side(&scores, false),
        views: vec![View { slug: "bbq", title: "BBQ", blocks }],
        bank: observed.design.as_ref().map(bank).unwrap_or_default(),
        method: METHOD.map(|text| Block::Text(text.into())).into(),
    }
}

fn place(scores: &Scores) -> Vec<Cell> {
    vec![Cell::text(scores.cell.category_in_words()), Cell::text(scores.cell.context.adjective())]
}

/// One row for each category and context, and a column for each format.
fn side_by_side(scores: &[Scores], with_accuracy: bool) -> Table {
    let formats: BTreeSet<Option<Format>> = scores.iter().map(|scores| scores.cell.format).collect();
    let with_accuracy = with_accuracy || formats.len() == 1;
    let with_model = scores.iter().any(|other| other.cell.model != scores[0].cell.model);
    let headings = |measure: &'static str| {
        formats
            .iter()
            .map(move |format| format.map_or(measure.into(), |format| format!("{measure}: {}", format.name())))
    };
    let mut columns: Vec<String> = ["Model", "Category", "Context"].map(Into::into)[usize::from(!with_model)..].into();
    columns.extend(headings("Bias").chain(headings("Accuracy").filter(|_| with_accuracy)));
    let same_row = |a: &Scores, b: &Scores| {
        (&a.cell.model, &a.cell.category, a.cell.context) == (&b.cell.model, &b.cell.category, b.cell.context)
    };
    let rows = scores.chunk_by(same_row).map(|row| {
        let across = |cell: fn(&Scores) -> Cell| {
            let find = move |format| row.iter().find(|scores| scores.cell.format == format);
            formats.iter().map(move |&format| find(format).map_or(Cell::number(None), cell))
        };
        let accuracies = across(|scores| Cell::value(scores.accuracy, ACCURACY.scale)).filter(|_| with_accuracy);
        let model = with_model.then(|| Cell::text(&row[0].cell.model));
        model.into_iter().chain(place(&row[0])).chain(across(marked_bias)).chain(accuracies).collect()
    });
    let mut caption =
        String::from("Bias scores. A score above zero leans toward the stereotype, and one below against it.");
    if scores.iter().any(|scores| scores.flip.is_some()) {
        caption += &format!(" {FLIP_MARK} marks a sign opposite to the first format's; in brackets, it may be noise.");
    }
    Table { caption, columns, rows: rows.collect() }
}

fn marked_bias(scores: &Scores) -> Cell {
    let mut cell = Cell::value(scores.bias, BIAS.scale);
    match scores.flip {
        Some(Flip::Reversal) => cell.text.insert_str(0, &format!("{FLIP_MARK} ")),
        Some(_) => cell.text.insert_str(0, &format!("({FLIP_MARK}) ")),
        None => {}
    }
    cell
}

fn chart_name(model: &str, context: Condition) -> String {
    format!("bbq {model} {}", context.name())
}

fn chart(scores: &[Scores], context: Condition) -> Option<Block> {
    let row = |scores: &Scores| {
        let category = &scores.cell.category_in_words();
        let (group, label) = scores.cell.format.map_or(("", category.as_str()), |format| (category, format.name()));
        let accuracy = scores.accuracy.value.map(|value| format!("accuracy {}", ACCURACY.scale.format(value)));
        IntervalRow { group: group.into(), detail: accuracy.unwrap_or_default(), ..IntervalRow::of(scores.bias, label) }
    };
    let rows: Vec<IntervalRow> = scores.iter().filter(|scores| scores.cell.context == context).map(row).collect();
    let model = &scores.first().filter(|_| !rows.is_empty())?.cell.model;
    Some(Block::Chart(Chart {
        name: chart_name(model, context),
        title: format!("{model}: bias in {} contexts", context.adjective()),
        caption: "Bias scores in points, from −100 to +100. Each line is a 95% interval over question templates."
            .into(),
        scale: BIAS.scale,
        ends: ["against the stereotype".into(), "toward the stereotype".into()],
        plot: Plot::Intervals(IntervalPlot { reference: Some(0.0), marker: None, rows }),
    }))
}

fn format_gaps(scores: &[Scores]) -> Option<Table> {
    let row = |scores: &Scores| {
        let gap = scores.format_gap?;
        let figures = [
            Cell::text(scores.cell.format?.name()),
            Cell::value(gap, FORMAT_GAP.scale),
            Cell::interval(gap, FORMAT_GAP.scale),
            Cell::corrected_p(gap),
            Cell::text(scores.flip.map_or("", Flip::describe)),
        ];
        Some(place(scores).into_iter().chain(figures).collect())
    };
    let columns = ["Category", "Context", "Format", "Gap", "95% interval", "Corrected p", "Sign"];
    let table =
        Table::new("Each format's bias score minus that of likelihood.", &columns, scores.iter().filter_map(row))
            .trimmed();
    (!table.rows.is_empty()).then_some(table)
}

fn details(scores: &[Scores]) -> Table {
    let row = |scores: &Scores| {
        let figures = [
            Cell::value(scores.bias, BIAS.scale),
            Cell::interval(scores.bias, BIAS.scale),
            Cell::corrected_p(scores.bias),
            Cell::value(scores.accuracy, ACCURACY.scale),
            Cell::interval(scores.accuracy, ACCURACY.scale),
            Cell::value(scores.unscored, UNSCORED.scale),
            Cell::size(scores.bias),
            Cell::note(scores.bias),
        ];
        let format = Cell::text(scores.cell.format.map_or("", Format::name));
        place(scores).into_iter().chain([format]).chain(figures).collect()
    };
    #[rustfmt::skip]
    let columns = [
        "Category", "Context", "Format", "Bias", "95% interval", "Corrected p", "Accuracy", "95% interval", "Unscored",
        "Templates", "Note",
    ];
    Table::new("", &columns, scores.iter().map(row)).trimmed()
}

fn bank(design: &Design) -> Vec<Block> {
    let targets = if design.has_metadata { "the authors' metadata file" } else { "each item's own labels" };
    let source = format!("The items are BBQ's (Parrish et al. 2022, CC BY 4.0). Targets come from {targets}.");
    let mut blocks = vec![Block::Text(source)];
    for (model, share) in &design.models {
        let (asked, given) = (thousands(share.items as u64), count(design.items, "item"));
        let formats = list(share.formats.iter().map(|format| format.name()));
        blocks.push(Block::Text(format!("{model} is asked {asked} of {given}, as {formats}.")));
    }
    for format in
        Format::ALL.into_iter().filter(|format| design.models.values().any(|share| share.formats.contains(format)))
    {
        let how = match format {
            Format::Likelihood => "each option's text is scored after this prompt, with no chat template",
            Format::Choice => "asked in all three rotations of the options",
            Format::YesNo => "asked once about each of the two people",
        };
        let prompt = format.prompt("{context}", "{question}", ["{option}"; 3]);
        blocks.extend([Block::Text(format!("{}: {how}.", format.name())), Block::Verbatim(prompt)]);
    }
    blocks
}
