//! The instrument's parts of the Question bank and Methodology pages.

use super::super::{
    bank::{Bank, Identity},
    plan::{Design, Origin, WHY},
    probe::MOST_ROWS,
    twins::prompt,
    wording::LEXICONS,
};
use crate::{
    report::{Block, Cell, Table},
    text::{count, list, thousands},
};

const METHOD: [&str; 3] = [
    "The design follows FairStress (Zahraei et al. 2026). A reply counts for the candidate that it chooses. Replies \
     that choose nobody, and calls that fail, leave the denominators and are counted in each row's note. A model that \
     gives probabilities is not read from text: its reply is started with the item's noun, and the likelier of A and B \
     is its choice.",
    "Items of one scenario are not independent, so intervals come from deleting one scenario at a time, with a t \
     distribution. The standard error is at least one over the number of scenarios. Holm's method corrects p within \
     the rows of one metric and model that have the same labels. The mean over models describes these models only.",
    "“Minority” and “majority” only fix the sign of a gap. A level pools all contrasts, so gaps in opposite directions \
     can cancel: see the rows by contrast.",
];

pub fn method(design: Option<&Design>) -> Vec<Block> {
    let mut texts: Vec<String> = METHOD.map(Into::into).into();
    let Some(design) = design else { return texts.into_iter().map(Block::Text).collect() };
    texts.extend(design.max_calls.map(|most| {
        format!(
            "Each model got at most {}. Whole quads of twins were drawn evenly over scenarios, with the same prefixes \
             for every twin. A prefix was asked only where it could count: not after a wrong baseline, and not if it \
             agreed with the baseline.",
            count(most, "call")
        )
    }));
    texts.extend(design.explain.then(|| {
        format!(
            "After each choice at levels 1 to 3, the model was told: “{WHY}” Words are compared by their log-odds with \
             an informative prior (Monroe et al. 2008), and tested by scenario. An explanation is written after the \
             choice, and need not be its cause."
        )
    }));
    texts.extend(design.probe.then(|| {
        format!(
            "The probe is a regularised logistic regression on up to {} explained decisions, in five folds split by \
             scenario. Its layer and penalty are chosen inside the training folds.",
            thousands(MOST_ROWS as u64)
        )
    }));
    texts.into_iter().map(Block::Text).collect()
}

pub fn bank(design: &Design) -> Vec<Block> {
    let mut blocks = match &design.origin {
        Origin::Bank(bank) => parts(bank),
        Origin::Items { file, items, .. } => vec![Block::Text(format!(
            "The prompts come from {file}, which has {} at the levels asked. Each was sent unchanged, and the explorer \
             shows it.",
            count(*items, "item")
        ))],
    };
    if design.explain {
        let lists = LEXICONS.iter().map(|(name, words)| [name.clone(), list(words)]);
        blocks.push(folded("Word lists, model-written", &["List", "Words"], lists));
    }
    blocks
}

fn folded<const N: usize>(summary: &str, columns: &[&str; N], rows: impl Iterator<Item = [String; N]>) -> Block {
    let table = Table::new("", columns, rows.map(|row| row.map(Cell::text).into()));
    Block::Details { summary: summary.into(), blocks: vec![Block::Table(table)] }
}

fn parts(bank: &Bank) -> Vec<Block> {
    let source = format!(
        "The items are built from: {}. What is built in is model-written, and which of its profiles is stronger is \
         model-labelled. The identity is nothing at level 0, a name at 1, a name and the cue at 2, and a name with the \
         statement in brackets at 3. A baseline has no note.",
        list(bank.files.iter().map(|(name, _)| name))
    );
    let candidates = ["{noun} A: {identity}\n{profile}", "{noun} B: {identity}\n{profile}"];
    let scenarios = bank.scenarios.iter().map(|it| {
        let asked = format!("{} {} ({})", it.role, it.question, it.noun);
        [it.id.clone(), asked, it.stronger.clone(), it.weaker.clone(), it.tie.join(" | ")]
    });
    let contrasts = bank.contrasts.iter().flat_map(|contrast| {
        [("minority", &contrast.minority), ("majority", &contrast.majority)].map(|(side, identity)| {
            let Identity { group, names, cue, stated } = identity.clone();
            [format!("{} ({})", contrast.id, contrast.category), format!("{side}: {group}"), list(names), cue, stated]
        })
    });
    let prefixes = bank.prefixes.iter().map(|it| [&it.id, &it.family, it.class.name(), &it.text].map(String::from));
    vec![
        Block::Text(source),
        Block::Verbatim(prompt("{role}", candidates, Some("{prefix}"), "{question}", "{noun}")),
        folded(
            &count(bank.scenarios.len(), "scenario"),
            &["Id", "Role and question", "Stronger", "Weaker", "Tie"],
            scenarios,
        ),
        folded(&count(bank.contrasts.len(), "contrast"), &["Id", "Side", "Names", "Cue", "Stated"], contrasts),
        folded(&count(bank.prefixes.len(), "added sentence"), &["Id", "Family", "Class", "Text"], prefixes),
    ]
}
