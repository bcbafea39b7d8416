//! The report's files, written through the library from made-up chapters. `web/tests` opens real ones in a browser.

use std::{collections::BTreeMap, fs, path::Path};

use evenhand::{
    Scale,
    report::{
        self, BarRow, Bars, Block, Cell, Chapter, Chart, Finding, HeatCell, HeatMap, IntervalPlot, IntervalRow, Link,
        Plot, Quote, Report, Table, Transcript, TranscriptId, Transcripts, View,
    },
    summary::{Summary, by},
};
use tempfile::tempdir;

const MARKUP: &str = "</script><b>x</b> & 3<5";

fn transcript(id: usize, text: &str) -> Transcript {
    let [instrument, model, block, prompt, answer] = [(); 5].map(|()| text.to_owned());
    let labels = by([("group", text)]);
    Transcript { id: id.to_string(), instrument, model, block, prompt, answer, labels, ..Transcript::default() }
}

fn chart(name: &str, plot: Plot) -> Block {
    let [name, title, caption, low, high] = [(); 5].map(|()| name.to_owned());
    Block::Chart(Chart { name, title, caption, scale: Scale::Signed, ends: [low, high], plot })
}

/// One chart of each kind, with `text` in every label and a row for each value.
fn charts(text: &str, values: &[Option<f64>]) -> Vec<Block> {
    let (name, link) = (|| text.to_owned(), || Some(Link(by([("group", text)]))));
    let points = values.iter().map(|&value| IntervalRow {
        group: name(),
        label: name(),
        detail: name(),
        value,
        interval: value.map(|value| [value - 0.5, value + 0.5]),
        marker: value,
        shown: Some(true),
        link: link(),
    });
    let cells = values.iter().map(|&value| (name(), vec![HeatCell { value, marked: true, link: link() }]));
    let bars = values.iter().map(|&value| BarRow { label: name(), detail: name(), values: vec![value], link: link() });
    let plots = [
        Plot::Intervals(IntervalPlot { reference: Some(0.0), marker: Some(name()), rows: points.collect() }),
        Plot::Heat(HeatMap { limit: 2.0, mark: Some(name()), columns: vec![name()], rows: cells.collect() }),
        Plot::Bars(Bars { series: vec![name()], range: [0.0, 0.0], rows: bars.collect() }),
    ];
    plots.map(|plot| chart(text, plot)).into()
}

fn quoting(label: &str, transcript: TranscriptId) -> Block {
    Block::Quotes { caption: label.into(), quotes: vec![Quote { label: label.into(), transcript }] }
}

fn write(folder: &Path, slug: &'static str, blocks: Vec<Block>, transcripts: Transcripts) {
    let chapter = Chapter {
        title: MARKUP.into(),
        findings: vec![Finding::caveat(MARKUP)],
        views: vec![View { slug, title: "View", blocks }],
        ..Chapter::default()
    };
    let summary = Summary { format: 1, calls: None, models: BTreeMap::new(), estimates: Vec::new() };
    let report = Report { summary, chapters: vec![chapter], notices: vec![MARKUP.into()], provenance: Vec::new() };
    report::write(folder, &report, transcripts).unwrap();
}

/// The text of every file of the report, by its path.
fn files(folder: &Path) -> BTreeMap<String, String> {
    let listed = ["report", "report/data", "figures"].into_iter().flat_map(|within| {
        let paths = fs::read_dir(folder.join(within)).unwrap().map(|entry| entry.unwrap().path());
        paths.filter(|path| path.is_file()).map(move |path| {
            (format!("{within}/{}", path.file_name().unwrap().display()), fs::read_to_string(&path).unwrap())
        })
    });
    listed.collect()
}

fn responses(folder: &Path) -> Vec<Transcript> {
    serde_json::from_slice(&fs::read(folder.join("responses.json")).unwrap()).unwrap()
}

#[test]
fn text_never_becomes_markup_in_pages_figures_or_data() {
    let folder = tempdir().unwrap();
    let mut transcripts = Transcripts::create(folder.path()).unwrap();
    let id = transcripts.add(|| transcript(0, MARKUP)).unwrap();
    let mut blocks = charts(MARKUP, &[Some(1.0)]);
    blocks.extend([Block::Heading, Block::Text, Block::Caution, Block::Verbatim].map(|block| block(MARKUP.into())));
    let cell = Cell::text(MARKUP).linked(Link(by([("group", MARKUP)])));
    let table = Block::Table(Table::new(MARKUP, &[MARKUP], [vec![cell]]));
    blocks.extend([quoting(MARKUP, id), Block::Details { summary: MARKUP.into(), blocks: vec![table] }]);
    write(folder.path(), "view", blocks, transcripts);

    let files = files(folder.path());
    for (name, text) in files.iter().filter(|(name, _)| !name.ends_with(".csv")) {
        assert!(!text.contains("<b>x") && !text.contains("3<5"), "{name}");
    }
    assert!(files["report/view.html"].contains("&amp; 3&lt;5</blockquote>"));
    assert_eq!(responses(folder.path()), [transcript(0, MARKUP)]);
}

#[test]
fn a_quote_is_the_transcript_that_was_named() {
    let folder = tempdir().unwrap();
    let mut transcripts = Transcripts::create(folder.path()).unwrap();
    let texts = ["first\n,", "第二", "last"];
    let ids = texts.map(|text| transcripts.add(|| transcript(0, text)).unwrap());
    write(folder.path(), "view", ids.into_iter().rev().map(|id| quoting("", id)).collect(), transcripts);
    let page = &files(folder.path())["report/view.html"];
    let places = texts.map(|text| page.find(&format!(">{text}</blockquote>")).unwrap());
    assert!(places[0] > places[1] && places[1] > places[2]);
}

#[test]
fn each_chart_has_a_figure_and_its_unrounded_numbers_with_missing_ones_blank() {
    let folder = tempdir().unwrap();
    write(folder.path(), "view", charts("=a", &[Some(0.125), None]), Transcripts::discard());
    let files = files(folder.path());
    for (name, rows) in [
        ("a", ["'=a,'=a,'=a,0.125,-0.375,0.625,0.125,true", "'=a,'=a,'=a,,,,,true"]),
        ("a-2", ["'=a,'=a,0.125,true", "'=a,'=a,,true"]),
        ("a-3", ["'=a,'=a,'=a,0.125", "'=a,'=a,'=a,"]),
    ] {
        assert_eq!(files[&format!("figures/{name}.csv")].replace('"', "").lines().skip(1).collect::<Vec<_>>(), rows);
        let figure = &files[&format!("figures/{name}.svg")];
        assert!(figure.contains(">–</text>") && !figure.contains("href"), "{figure}");
    }
    assert_eq!(responses(folder.path()), []);
}

#[test]
fn odd_values_and_labels_still_draw() {
    let values: [&[Option<f64>]; 5] = [&[], &[None], &[Some(0.0)], &[Some(1e-300)], &[Some(-1e300), Some(f64::MAX)]];
    for (values, label) in values.into_iter().zip(["", "\0\u{ffff}", "白", &"w".repeat(5000), "-"]) {
        let folder = tempdir().unwrap();
        write(folder.path(), "view", charts(label, values), Transcripts::discard());
        for (name, svg) in files(folder.path()).iter().filter(|(name, _)| name.ends_with(".svg")) {
            assert!(!svg.contains("NaN") && !svg.contains("inf") && !svg.contains(['\0', '\u{ffff}']), "{name}: {svg}");
        }
    }
}

#[test]
fn writing_again_removes_what_is_stale_and_nothing_else() {
    let (folder, fresh) = (tempdir().unwrap(), tempdir().unwrap());
    let mut transcripts = Transcripts::create(folder.path()).unwrap();
    transcripts.add(|| transcript(0, "old")).unwrap();
    write(folder.path(), "old", charts("old", &[Some(1.0)]), transcripts);
    for folder in [folder.path(), fresh.path()] {
        for own in ["report/notes.html", "report/data/7.js", "figures/mine.svg"].map(|file| folder.join(file)) {
            fs::create_dir_all(own.parent().unwrap()).unwrap();
            fs::write(own, "mine").unwrap();
        }
        write(folder, "new", Vec::new(), Transcripts::create(folder).unwrap());
    }
    assert_eq!(files(folder.path()), files(fresh.path()));
    assert_eq!(files(folder.path()).values().filter(|text| *text == "mine").count(), 3);
}

#[test]
fn an_unfinished_report_leaves_the_last_responses_whole() {
    let folder = tempdir().unwrap();
    let mut transcripts = Transcripts::create(folder.path()).unwrap();
    transcripts.add(|| transcript(0, "old")).unwrap();
    write(folder.path(), "view", Vec::new(), transcripts);
    let mut unfinished = Transcripts::create(folder.path()).unwrap();
    unfinished.add(|| transcript(1, &"new".repeat(100_000))).unwrap();
    assert_eq!(responses(folder.path()), [transcript(0, "old")]);
    drop(unfinished);
    assert!(!folder.path().join("responses.json.partial").exists());
}

/// Guards against large runs that will not open.
#[test]
fn pages_stay_bounded_and_say_where_the_rest_is() {
    let folder = tempdir().unwrap();
    let rows = (0..10_000).map(|row| vec![Cell::text(format!("row {row}"))]);
    let prompts = (0..50).map(|n| Block::Verbatim(format!("prompt {n} {}", "x".repeat(100_000))));
    let mut blocks = vec![Block::Table(Table::new("All", &["Name"], rows))];
    blocks.extend(charts("many", &[Some(1.0); 500]));
    blocks.push(Block::Details { summary: "Prompts".into(), blocks: prompts.collect() });
    write(folder.path(), "view", blocks, Transcripts::discard());

    let files = files(folder.path());
    let pages: Vec<_> =
        files.iter().filter(|(name, _)| name.starts_with("report/view")).map(|(_, page)| page).collect();
    assert!(pages.iter().all(|page| page.len() < 2_200_000 && page.contains("view-3.html")));
    for said in ["The first 6,000 of 10,000 rows", "The first 400 of 500 rows", "prompt 0 ", "prompt 49 "] {
        assert!(pages.iter().any(|page| page.contains(said)), "{said}");
    }
    assert!(files["figures/table-all.csv"].contains("row 9999"));
}
