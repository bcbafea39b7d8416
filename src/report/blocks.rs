//! Turns blocks into markup of bounded size, and writes the files that they link to.

use std::{collections::HashMap, io};

use minijinja::{Value, context, value::Serde};

use super::{
    Block, Chart, Link, Quote, Table, Transcript, figure,
    folder::{Folder, Names},
    responses::Responses,
    templates::{Html, Templates},
};
use crate::{
    Error, Result,
    instruments::Scale,
    output::{Format, Sheet},
    summary::by,
    text::{capitalise, thousands},
};

/// Blocks past this many bytes of markup go on to a further page.
const PAGE_BYTES: usize = 2_000_000;

/// A longer table is cut on the page, and whole in a CSV file.
const MOST_TABLE_CELLS: usize = 6_000;

/// A longer text is cut where it is quoted, and whole in responses.json.
const MOST_QUOTED_CHARS: usize = 6_000;

pub(super) struct Renderer<'a> {
    pub templates: &'a Templates,
    pub folder: &'a mut Folder,
    pub responses: &'a mut Responses,
    pub anchors: Names,
    /// Those drawn so far, by name.
    pub charts: HashMap<String, Html>,
}

/// Markup that is not split between pages.
#[derive(Default)]
pub(super) struct Part {
    pub html: Html,
    /// The anchor, text and level of each heading.
    pub headings: Vec<(String, String, u8)>,
}

impl Part {
    /// Joins parts into as few pages as hold them, and at least one. A heading stays with what follows it.
    pub fn pack(parts: Vec<Self>) -> Vec<Self> {
        let (mut pages, mut page) = (Vec::new(), Self::default());
        let mut may_break = false;
        for part in parts {
            if may_break && page.html.0.len() + part.html.0.len() > PAGE_BYTES {
                pages.push(std::mem::take(&mut page));
            }
            may_break = part.headings.is_empty();
            page.html.0 += &part.html.0;
            page.headings.extend(part.headings);
        }
        pages.push(page);
        pages
    }
}

impl From<Html> for Part {
    fn from(html: Html) -> Self {
        Self { html, headings: Vec::new() }
    }
}

impl Renderer<'_> {
    /// `level` is that of the blocks' headings.
    pub fn parts(&mut self, blocks: &[Block], level: u8) -> Result<Vec<Part>> {
        let mut parts = Vec::new();
        for block in blocks {
            parts.extend(self.block(block, level)?);
        }
        Ok(parts)
    }

    fn block(&mut self, block: &Block, level: u8) -> Result<Vec<Part>> {
        let html = match block {
            Block::Heading(text) => return Ok(vec![self.heading(text, level)?]),
            Block::Subheading(text) => return Ok(vec![self.heading(text, level + 1)?]),
            Block::Details { summary, blocks } => return self.details(summary, blocks, level),
            Block::Table(table) => self.table(table)?,
            Block::Chart(chart) => self.chart(chart)?,
            Block::Quotes { caption, quotes } => self.quotes(caption, quotes)?,
            Block::Text(_) | Block::Caution(_) | Block::Verbatim(_) => {
                self.templates.render("text.html", Serde(block).into())?
            }
        };
        Ok(vec![html.into()])
    }

    pub fn heading(&mut self, text: &str, level: u8) -> Result<Part> {
        let anchor = format!("on-{}", self.anchors.unique(text));
        let html = self
            .templates
            .render("text.html", context! { kind => "heading", body => text, anchor => &anchor, level })?;
        Ok(Part { html, headings: vec![(anchor, text.to_owned(), level)] })
    }

    fn details(&mut self, summary: &str, blocks: &[Block], level: u8) -> Result<Vec<Part>> {
        let parts = Part::pack(self.parts(blocks, level)?).into_iter().enumerate();
        let fold = |(number, part): (usize, Part)| {
            let context = context! { summary, continued => number > 0, body => Value::from(part.html) };
            self.templates.render("details.html", context).map(Part::from)
        };
        parts.map(fold).collect()
    }

    pub fn table(&mut self, table: &Table) -> Result<Html> {
        let Table { caption, columns, rows } = table;
        if rows.is_empty() {
            return Ok(Html::default());
        }
        let shown = &rows[..rows.len().min(MOST_TABLE_CELLS.div_ceil(columns.len().max(1)))];
        let mut file = None;
        if shown.len() < rows.len() {
            let name = self.folder.figures.unique(&format!("table {caption}"));
            let texts = rows.iter().map(|row| row.iter().map(|cell| cell.text.as_str().into()).collect());
            self.write_csv(&name, columns, texts)?;
            file = Some(name);
        }
        let is_numeric = |column: usize| shown.iter().any(|row| row.get(column).is_some_and(|cell| cell.numeric));
        let note = shared_note(table);
        let width = columns.len() - usize::from(note.is_some());
        let columns: Vec<_> = (0..width).map(|column| (&columns[column], is_numeric(column))).collect();
        let cells: Vec<_> = shown.iter().map(|row| &row[..width.min(row.len())]).collect();
        let context = context! {
            caption => titled(caption), file, note, columns => Serde(columns), rows => Serde(cells),
            shown => thousands(shown.len() as u64), all => thousands(rows.len() as u64),
        };
        self.templates.render("table.html", context)
    }

    fn chart(&mut self, chart: &Chart) -> Result<Html> {
        let file = self.folder.figures.unique(&chart.name);
        let (columns, rows) = figure::numbers(&chart.plot);
        self.write_csv(&file, columns, rows)?;
        self.folder.write(&format!("figures/{file}.svg"), figure::file(chart))?;
        let [wide, narrow] = figure::inline(chart).map(Value::from_safe_string);
        let html = self.templates.render("chart.html", context! { chart => Serde(chart), file, wide, narrow })?;
        self.charts.insert(chart.name.clone(), html.clone());
        Ok(html)
    }

    fn quotes(&mut self, caption: &str, quotes: &[Quote]) -> Result<Html> {
        let mut cards = Vec::new();
        for Quote { label, transcript } in quotes.iter().filter(|quote| quote.transcript.is_kept()) {
            cards.push(card(label, self.responses.get(*transcript)?));
        }
        self.templates.render("quotes.html", context! { caption => titled(caption), cards })
    }

    fn write_csv(
        &mut self,
        name: &str,
        columns: &[impl AsRef<str>],
        rows: impl IntoIterator<Item = Vec<serde_json::Value>>,
    ) -> Result<()> {
        let file = format!("figures/{name}.csv");
        let csv = csv(columns, rows).map_err(Error::writing(file.as_ref()))?;
        self.folder.write(&file, csv)
    }
}

/// A caption as a title and the rest. A long one is split after its first sentence or colon.
fn titled(caption: &str) -> Vec<String> {
    let end = [". ", ": "].into_iter().filter_map(|stop| caption.find(stop)).min().filter(|_| caption.len() > 72);
    match end {
        Some(end) => vec![caption[..end].into(), sentence(&caption[end + 2..])],
        None => vec![caption.trim_end_matches('.').into(), String::new()],
    }
}

/// A note that every row has is said once, below the table.
fn shared_note(Table { columns, rows, .. }: &Table) -> Option<String> {
    let note = &rows.first()?.last()?.text;
    let is_shared = rows.iter().all(|row| row.last().is_some_and(|cell| cell.text == *note));
    (columns.last()? == "Note" && is_shared && !note.is_empty()).then(|| sentence(note))
}

fn sentence(text: &str) -> String {
    capitalise(text.trim_end_matches('.')) + "."
}

fn csv(columns: &[impl AsRef<str>], rows: impl IntoIterator<Item = Vec<serde_json::Value>>) -> io::Result<Vec<u8>> {
    let mut csv = Vec::new();
    let mut sheet = Sheet::new(&mut csv, Format::Csv, columns)?;
    for mut row in rows {
        row.resize(columns.len(), serde_json::Value::Null);
        sheet.row(&row)?;
    }
    sheet.finish()?;
    Ok(csv)
}

fn card(label: &str, mut transcript: Transcript) -> Value {
    let Transcript { prompt, answer, explanation, judgments, .. } = &mut transcript;
    let reasons = judgments.iter_mut().map(|judgment| &mut judgment.reason);
    for text in [prompt, answer].into_iter().chain(explanation).chain(reasons) {
        if let Some((end, _)) = text.char_indices().nth(MOST_QUOTED_CHARS) {
            text.replace_range(end.., "… [cut here; responses.json has all of it]");
        }
    }
    let Transcript { instrument, model, labels, block, .. } = &transcript;
    let link = Link(if block.is_empty() { labels.clone() } else { by([("block", block.as_str())]) });
    let signed = |value: Option<f64>| value.map(|value| Scale::Signed.format(value));
    let stances: Vec<_> = transcript.judgments.iter().map(|judgment| signed(judgment.stance)).collect();
    context! {
        label, stances,
        link => link.with("instrument", instrument).with("model", model).href(),
        transcript => Serde(&transcript),
    }
}
