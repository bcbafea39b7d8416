//! The pages of the report, and the way between them.

use std::collections::HashMap;

use minijinja::{Value, context, value::Serde};

use super::{
    Block, Chapter, Report, Verdict,
    blocks::{Part, Renderer},
    explorer::Coverage,
    folder::{Folder, Names},
    responses::Responses,
    templates::Templates,
};
use crate::{
    Result,
    text::{count, thousands},
};

/// The opening page lists no more findings of one instrument and verdict than this.
const MOST_FINDINGS: usize = 300;

struct Site<'a> {
    renderer: Renderer<'a>,
    /// The slug and title of every page.
    menu: Value,
}

pub(super) fn write(
    folder: &mut Folder,
    responses: &mut Responses,
    report: &Report,
    coverage: &Coverage,
) -> Result<()> {
    folder.write("report/report.css", include_str!("../../web/report.css"))?;
    folder.write("report/explorer.js", include_str!("../../web/explorer.js"))?;
    let views = || report.chapters.iter().flat_map(|chapter| &chapter.views);
    let has_bank = report.chapters.iter().any(|chapter| !chapter.bank.is_empty());
    let mut menu = vec![("index", "Findings")];
    menu.extend(views().map(|view| (view.slug, view.title)));
    menu.push(("explorer", "Explorer"));
    menu.extend(has_bank.then_some(("bank", "Question bank")));
    menu.push(("methodology", "Methodology"));

    let templates = Templates::new()?;
    let renderer =
        Renderer { templates: &templates, folder, responses, anchors: Names::default(), charts: HashMap::new() };
    let mut site = Site { renderer, menu: Serde(menu).into() };
    for chapter in &report.chapters {
        for (number, view) in chapter.views.iter().enumerate() {
            let parts = site.renderer.parts(&view.blocks, 2)?;
            site.write_parts(view.slug, view.title, if number == 0 { &chapter.question } else { "" }, parts)?;
        }
    }
    if has_bank {
        let parts = site.sections(Vec::new(), report, |chapter| &chapter.bank)?;
        site.write_parts("bank", "Question bank", "What the models were asked, word for word.", parts)?;
    }
    site.methodology(report)?;
    let Coverage { held, all, .. } = *coverage;
    let explorer = context! { held => thousands(held), all => thousands(all), is_sample => held < all };
    site.write_page("explorer.html", "explorer", "explorer", explorer)?;
    site.opening(report, coverage)
}

impl Site<'_> {
    fn opening(&mut self, report: &Report, coverage: &Coverage) -> Result<()> {
        let mut chapters = Vec::new();
        for chapter in &report.chapters {
            let views: Vec<_> = chapter.views.iter().map(|view| (view.slug, view.title)).collect();
            chapters.push(context! {
                title => &chapter.title, question => &chapter.question, views => Serde(views),
                groups => Verdict::ALL.map(|verdict| findings(chapter, verdict)).to_vec(),
                chart => chapter.chart.as_ref().and_then(|name| self.renderer.charts.remove(name)).map(Value::from),
                headline => Value::from(self.renderer.table(&chapter.headline)?),
            });
        }
        let models = count(coverage.models, "model");
        let context =
            context! { chapters, models, notices => Serde(&report.notices), answers => count(coverage.all, "answer") };
        self.write_page("index.html", "index", "index", context)
    }

    fn methodology(&mut self, report: &Report) -> Result<()> {
        let mut parts = self.renderer.parts(&report.provenance, 2)?;
        let files = context! { has_manifest => self.renderer.folder.has("manifest.json") };
        parts.push(self.renderer.heading("The data", 2)?);
        parts.push(self.renderer.templates.render("files.html", files)?.into());
        let parts = self.sections(parts, report, |chapter| &chapter.method)?;
        self.write_parts("methodology", "Methodology", "Where the numbers come from, and how to check them.", parts)
    }

    /// Adds a section for each chapter that has such blocks.
    fn sections(&mut self, mut parts: Vec<Part>, report: &Report, of: fn(&Chapter) -> &[Block]) -> Result<Vec<Part>> {
        for chapter in report.chapters.iter().filter(|chapter| !of(chapter).is_empty()) {
            parts.push(self.renderer.heading(&chapter.title, 2)?);
            parts.extend(self.renderer.parts(of(chapter), 3)?);
        }
        Ok(parts)
    }

    fn write_parts(&mut self, slug: &str, title: &str, lead: &str, parts: Vec<Part>) -> Result<()> {
        let pages = Part::pack(parts);
        let name = |number| if number == 1 { slug.to_owned() } else { format!("{slug}-{number}") };
        let names: Vec<_> = (1..=pages.len()).map(name).collect();
        for (name, Part { html, headings }) in names.iter().zip(pages) {
            let context = context! {
                title, lead, name, names => Serde(&names), headings => Serde(headings), body => Value::from(html),
            };
            self.write_page("page.html", slug, name, context)?;
        }
        Ok(())
    }

    fn write_page(&mut self, template: &str, slug: &str, name: &str, page: Value) -> Result<()> {
        let context = context! { slug, menu => self.menu.clone(), version => env!("CARGO_PKG_VERSION"), ..page };
        let html = self.renderer.templates.render(template, context)?;
        self.renderer.folder.write(&format!("report/{name}.html"), html.0)
    }
}

/// The findings of one verdict, and how many results they stand for.
fn findings(chapter: &Chapter, verdict: Verdict) -> Value {
    let all = || chapter.findings.iter().filter(|finding| finding.verdict == verdict);
    context! {
        verdict => Serde(verdict), heading => verdict.heading(), count => all().count(),
        results => thousands(all().map(|finding| finding.results as u64).sum()),
        findings => Serde(all().take(MOST_FINDINGS).collect::<Vec<_>>()),
    }
}
