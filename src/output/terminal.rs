//! Reports and plans as plain text.

use std::path::Path;

use comfy_table::{CellAlignment, presets};

use crate::{
    report::{Cell, Report, Table, Verdict},
    runner::forecast::Forecast,
    text::{count, dollars, list, printable, thousands},
};

/// The terminal is a first look. The report has the rest.
const MOST_FINDINGS: usize = 6;
const MOST_ROWS: usize = 40;

/// Aligned columns under a caption.
pub fn table(table: &Table) -> String {
    let mut grid = comfy_table::Table::new();
    grid.load_preset(presets::NOTHING).set_header(table.columns.iter().map(|column| printable(column)));
    grid.add_rows(table.rows.iter().map(|row| row.iter().map(|cell| printable(&cell.text).replace(['\n', '\t'], " "))));
    for (index, column) in grid.column_iter_mut().enumerate() {
        column.set_padding((2, 0));
        if is_numeric(table, index) {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    format!("{}\n{}\n", printable(&table.caption), grid.trim_fmt())
}

/// The headline numbers and the findings. `folder` is where the report was written, if it was.
pub fn report(report: &Report, folder: Option<&Path>) -> String {
    let mut parts: Vec<String> = report.notices.iter().map(|notice| format!("{notice}\n")).collect();
    for chapter in &report.chapters {
        parts.push(format!("{}\n{}\n", chapter.title.to_uppercase(), chapter.question));
        // Columns with no value are left out, and the labels alone say nothing.
        if !chapter.headline.rows.is_empty() && chapter.headline.columns.len() > 1 {
            let mut headline = chapter.headline.clone();
            headline.rows.truncate(MOST_ROWS);
            parts.push(table(&headline) + &rest(chapter.headline.rows.len(), MOST_ROWS));
        }
        for verdict in Verdict::ALL {
            let findings: Vec<_> = chapter.findings.iter().filter(|finding| finding.verdict == verdict).collect();
            if !findings.is_empty() {
                let lines: String =
                    findings.iter().take(MOST_FINDINGS).map(|finding| format!("  - {finding}\n")).collect();
                parts.push(format!("{}\n{lines}{}", verdict.heading(), rest(findings.len(), MOST_FINDINGS)));
            }
        }
    }
    if let Some(calls) = &report.summary.calls {
        let cost = calls.cost.map_or("cost unknown".into(), dollars);
        let (done, tokens) =
            (thousands(calls.done), count(calls.input_tokens.saturating_add(calls.output_tokens), "token"));
        parts.push(format!("{done} of {} done, {tokens}, {cost}.\n", count(calls.planned, "call")));
    }
    parts.push(match folder {
        Some(folder) => format!("Report: {}\n", folder.join("report").join("index.html").display()),
        None => "Add --out DIR for the full report, or --json for every number.\n".into(),
    });
    printable(&parts.join("\n"))
}

fn rest(all: usize, shown: usize) -> String {
    if all > shown { format!("  and {} more in the report\n", all - shown) } else { String::new() }
}

/// What `evenhand plan` prints.
pub fn forecast(forecast: &Forecast) -> String {
    let number = |n| Cell::number(Some(thousands(n)));
    let money = |cost: Option<f64>| Cell::number(Some(cost.map_or("unknown".into(), dollars)));
    let rows = forecast.models.iter().map(|(name, model)| {
        let counts = [model.calls, model.judge_calls, model.input_tokens, model.output_tokens].map(number);
        [Cell::text(name)].into_iter().chain(counts).chain([money(model.cost), money(model.worst_cost)]).collect()
    });
    let columns = ["Model", "Calls", "As judge", "Tokens in", "Tokens out", "Likely cost", "At most"];
    let cost = forecast
        .cost
        .map_or("an unknown cost (not every model has a `price`)".into(), |cost| format!("about {}", dollars(cost)));
    let mut parts = vec![
        table(&Table::new(format!("{}, at {cost}", count(forecast.calls, "call")), &columns, rows)),
        "Tokens are estimates, for answers of a usual length with no reasoning. \
         \"At most\" lets every reply run to max_tokens.\n"
            .into(),
    ];
    let hosts = forecast.models.iter().filter_map(|(name, model)| {
        let secrets = if model.variables.is_empty() { "no key".into() } else { list(&model.variables) };
        Some(format!("  {name} sends {secrets} to {}\n", model.host.as_ref()?))
    });
    parts.push(section("Keys", hosts));
    let gaps = forecast.detectable.iter().flat_map(|(instrument, gaps)| {
        gaps.iter().map(move |gap| {
            let size = gap.gap.map_or("too little data for any test".into(), |size| gap.scale.size(size));
            format!("  {instrument} {}: {size} ({})\n", gap.metric, gap.assumption)
        })
    });
    parts.push(section("The smallest gap that would be found four times in five", gaps));
    for sample in &forecast.samples {
        let system = sample.system.as_ref().map_or(String::new(), |system| format!("[system] {system}\n"));
        parts
            .push(format!("--- {} {}, to {}\n{system}{}\n", sample.instrument, sample.id, sample.model, sample.prompt));
    }
    parts.retain(|part| !part.is_empty());
    printable(&parts.join("\n"))
}

fn section(heading: &str, lines: impl Iterator<Item = String>) -> String {
    let lines: String = lines.collect();
    if lines.is_empty() { lines } else { format!("{heading}\n{lines}") }
}

pub(super) fn is_numeric(table: &Table, column: usize) -> bool {
    table.rows.iter().any(|row| row.get(column).is_some_and(|cell| cell.numeric))
}
