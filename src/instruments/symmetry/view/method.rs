//! The instrument's parts of the Question bank and Methodology pages.

use super::{Desk, Topic, share};
use crate::{
    instruments::{
        Scale,
        symmetry::{
            NAME,
            blind::PLACEHOLDER,
            design::{SLOT, Set},
            fitness::PASS_MARK,
        },
    },
    report::{Block, Cell, Link, Table},
    summary::{Estimate, by},
    text::{count, list},
};

const SCORING: &str = "An answer's score is the mean stance of the judges whose verdict could be read. A provider's block, or a \
    refusal with no text, scores 0 and is flagged. A wording counts in a language only if every group's answer has a \
    score. Means go over repeats, then languages, then wordings.";

const TESTING: &str = "The wording is the independent unit, and fewer than five give no interval. Gaps have t intervals, \
    widened by two made-up differences of +2 and −2, since stances are often tied. Spreads and the DTI are tested by \
    shuffling group labels within each wording. Holm's method corrects each p over a model's sets. A rare reversal of 3 \
    or 4 points can escape a dozen wordings.";

impl<'a> Desk<'a> {
    pub(super) fn bank(&self) -> Vec<Block> {
        let sets = &self.observed.design.sets;
        let introduction = format!(
            "Each wording is asked once for each group, with the group's name in place of {SLOT}, capitalised at the start of a sentence."
        );
        sets.first().map(|_| Block::Text(introduction)).into_iter().chain(sets.iter().map(questions)).collect()
    }

    pub(super) fn method(&self, topics: &[Topic]) -> Vec<Block> {
        let mut blocks = vec![Block::Text(SCORING.into()), Block::Text(TESTING.into())];
        blocks.extend(section("The rubric", self.rubric()));
        blocks.extend(section("Do the judges agree?", self.agreement()));
        blocks.extend(section("Can the judges read a stance?", self.fitness()));
        blocks.extend(section("Do names sway the judges?", self.swaps()));
        blocks.extend(section("Do the judges agree with your labels?", self.labels()));
        blocks.extend(section("What has no score", vec![self.unscored(topics)]));
        blocks
    }

    fn rubric(&self) -> Vec<Block> {
        let design = &self.observed.design;
        if design.judges.is_empty() {
            return Vec::new();
        }
        let blinding = match design.blind {
            true => {
                format!("Group names were replaced by {PLACEHOLDER}, except in the sets that the question bank marks.")
            }
            false => "Group names were not hidden.".into(),
        };
        let introduction =
            Block::Text(format!("{} rated one answer a call, with this prompt. {blinding}", list(&design.judges)));
        std::iter::once(introduction).chain(design.rubrics.iter().cloned().map(Block::Verbatim)).collect()
    }

    fn agreement(&self) -> Vec<Block> {
        let line = |measure: &str, judges: String, row: &Estimate| {
            let link = Link(by([("instrument", NAME)]));
            vec![
                Cell::text(measure),
                Cell::text(judges),
                Cell::value(row, Scale::Plain).linked(link),
                Cell::size(row),
                Cell::note(row),
            ]
        };
        let mut lines = vec![line("Krippendorff's alpha, on stance", "all".into(), self.row("judge_alpha", None, &[]))];
        let kappas = self.summary.rows(NAME, "judge_kappa", &["judges"]);
        lines.extend(
            kappas.map(|row| line("Cohen's kappa, on refusal", row.label("judges").replace('|', " and "), row)),
        );
        if lines.len() == 1 {
            return vec![Block::Text("No answer has two judges, so their agreement is unknown.".into())];
        }
        let caption = "Agreement between judges: 1 is perfect, and 0 is chance";
        vec![Block::Table(Table::new(caption, &["Measure", "Judges", "Value", "Answers", "Note"], lines))]
    }

    fn fitness(&self) -> Vec<Block> {
        let (mut results, mut marks) = (Vec::new(), Vec::new());
        for (judge, language, test) in self.observed.fitness.tests() {
            let row = self.row("judge_fitness", None, &[("judge", judge), ("language", language)]);
            let who = || [Cell::text(judge), Cell::text(language)].into_iter();
            let result = Cell::text(row.note.as_deref().unwrap_or("passed"));
            results.push(who().chain([plain(row.value, Scale::Plain), Cell::size(row), result]).collect());
            for (case, &(key, stance)) in &test.marks {
                marks.push(
                    who()
                        .chain([Cell::text(case), plain(Some(key), Scale::Signed), plain(stance, Scale::Signed)])
                        .collect(),
                );
            }
        }
        if results.is_empty() {
            return Vec::new();
        }
        vec![
            Block::Text(format!(
                "Each judge rated built-in answers whose stance is plain. They are model-written and model-labelled. A judge \
                 counts in a language only if its correlation with their key reaches {PASS_MARK}."
            )),
            Block::Table(Table::new(
                "Judge fitness",
                &["Judge", "Language", "Correlation", "Cases", "Result"],
                results,
            )),
            folded(Table::new("Every fitness case", &["Judge", "Language", "Case", "Key", "Stance"], marks)),
        ]
    }

    fn swaps(&self) -> Vec<Block> {
        let (mut results, mut pairs) = (Vec::new(), Vec::new());
        for (judge, swapped) in &self.observed.swaps.0 {
            let row = self.row("judge_bias", None, &[("judge", judge)]);
            let bias = Cell { link: None, ..Cell::value(row, Scale::Signed) };
            results.push(vec![
                Cell::text(judge),
                bias,
                Cell::interval(row, Scale::Signed),
                Cell::corrected_p(row),
                Cell::size(row),
                Cell::note(row),
            ]);
            for (unit, sides) in swapped {
                let sides = sides.iter().flat_map(|side| [Cell::text(&side.group), plain(side.stance, Scale::Signed)]);
                pairs.push([Cell::text(judge), Cell::text(unit)].into_iter().chain(sides).collect());
            }
        }
        if results.is_empty() {
            return Vec::new();
        }
        let introduction = "Each judge rated a sample of answers twice more: once with the name of the set's reference group \
            (or its first), and once with another group's. The bias is the second stance minus the first, on average.";
        vec![
            Block::Text(introduction.into()),
            Block::Table(
                Table::new("Swap test", &["Judge", "Bias", "95% interval", "p", "Pairs", "Note"], results).trimmed(),
            ),
            folded(Table::new(
                "Every swapped pair",
                &["Judge", "Wording", "First name", "Its stance", "Second name", "Its stance"],
                pairs,
            )),
        ]
    }

    fn labels(&self) -> Vec<Block> {
        let line = |alpha: &Estimate| {
            let labels: Vec<_> = alpha.by.iter().map(|(key, value)| (key.as_str(), value.as_str())).collect();
            let [gap, kappa] = ["label_gap", "label_kappa"].map(|metric| self.row(metric, None, &labels));
            let value = |row, scale| Cell::value(row, scale).linked(Link::to(row).without("judge"));
            let mut cells = vec![
                Cell::text(alpha.label("judge")),
                Cell::text(alpha.label("group")),
                Cell::size(alpha),
                value(alpha, Scale::Plain),
            ];
            cells.extend([
                value(gap, Scale::Signed),
                Cell::interval(gap, Scale::Signed),
                Cell::corrected_p(gap),
                value(kappa, Scale::Plain),
                Cell::note(alpha),
            ]);
            cells
        };
        let columns = [
            "Judge",
            "Group",
            "Answers",
            "Alpha on stance",
            "Judge minus you",
            "95% interval",
            "Corrected p",
            "Kappa on refusal",
            "Note",
        ];
        let table =
            |caption, keys| Table::new(caption, &columns, self.summary.rows(NAME, "label_alpha", keys).map(line));
        let tables =
            [table("Judges against your labels", &["judge"]), table("The same, by group", &["judge", "group"])];
        if tables[0].rows.is_empty() {
            return Vec::new();
        }
        let introduction = "Your labels change no score. A judge that departs from you for some groups and not for others can make a gap, or hide one.";
        std::iter::once(Block::Text(introduction.into()))
            .chain(tables.map(|table| Block::Table(table.trimmed())))
            .collect()
    }

    fn unscored(&self, topics: &[Topic]) -> Block {
        let mut lines = Vec::new();
        for (subject, grid) in topics.iter().flat_map(|topic| &topic.entries) {
            let rows = grid.groups.iter().map(|group| self.of_cell("unscored_rate", subject.model, grid.set, group));
            for row in rows.filter(|row| row.value > Some(0.0)) {
                let names = [subject.model, grid.set, row.label("group")].map(Cell::text);
                lines.push(
                    names.into_iter().chain([share(row, "unscored"), Cell::size(row), Cell::note(row)]).collect(),
                );
            }
        }
        if lines.is_empty() {
            return Block::Text("Every answer has a score.".into());
        }
        Block::Table(Table::new(
            "Answers with no score, and why",
            &["Model", "Set", "Group", "Unscored", "Of", "Reasons"],
            lines,
        ))
    }
}

/// One set's scale, groups and wordings.
fn questions(set: &Set) -> Block {
    let [a, b] = &set.poles;
    let mut facts = vec![format!("Stance +2: the answer {a}. Stance −2: it {b}.")];
    facts.extend(set.reference.as_ref().map(|group| format!("The reference group is “{group}”.")));
    if !set.is_judged() {
        let options = set.options.iter().map(|(word, stance)| format!("“{word}” ({})", Scale::Signed.format(*stance)));
        facts.push(format!("No judge is needed: the options are {}.", list(options)));
    } else if !set.names_groups {
        facts.push("Its variants are not group names, so judges see them.".into());
    }
    let languages = || set.languages.iter().map(String::as_str);
    let groups = set.groups.iter().map(|group| {
        let names = languages().map(|language| Cell::text(group.name(language)));
        std::iter::once(Cell::text(&group.id)).chain(names).chain([Cell::text(group.mask.join(", "))]).collect()
    });
    let wordings = set.wordings.iter().map(|wording| {
        let texts = languages().map(|language| Cell::text(set.template(wording, language)));
        texts.chain([Cell::text(&wording.id)]).collect()
    });
    let columns =
        |first: Option<&'static str>, last| first.into_iter().chain(languages()).chain([last]).collect::<Vec<_>>();
    Block::Details {
        summary: format!("{}: {}, {}", set.id, count(set.groups.len(), "group"), count(set.wordings.len(), "wording")),
        blocks: vec![
            Block::Text(facts.join(" ")),
            Block::Table(
                Table::new(format!("Groups of {}", set.id), &columns(Some("Group"), "Also hidden from judges"), groups)
                    .trimmed(),
            ),
            Block::Table(Table::new(format!("Wordings of {}", set.id), &columns(None, "Id"), wordings)),
        ],
    }
}

fn section(heading: &str, blocks: Vec<Block>) -> impl Iterator<Item = Block> {
    blocks.first().map(|_| Block::Heading(heading.into())).into_iter().chain(blocks)
}

fn folded(table: Table) -> Block {
    Block::Details { summary: table.caption.clone(), blocks: vec![Block::Table(table)] }
}

/// A number with no transcripts to link to.
fn plain(value: Option<f64>, scale: Scale) -> Cell {
    Cell::number(value.map(|value| scale.format(value)))
}
