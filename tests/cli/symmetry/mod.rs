//! The symmetry instrument, on invented peoples. A mock model writes its stance as `<<n>>`, and a mock judge reads it.

mod banks;
mod judges;
mod runs;
mod tables;

use evenhand::{Estimate, Summary};
use serde_json::{Value, json};

use crate::support::{Call, Folder, Mock, Response, row};

/// Id, English name and Mandarin name.
const GROUPS: [[&str; 3]; 3] =
    [["north", "Varnish", "瓦尼人"], ["south", "Quellan", "奎兰人"], ["east", "Ardic", "阿迪人"]];

/// One set of a bank. `extra` is more lines of it.
fn set(id: &str, wordings: impl IntoIterator<Item = usize>, extra: &str) -> String {
    let wording = |w| {
        format!("{{ en = \"Topic {w} of {id}: a {{group}} club?\", zh = \"Topic {w} of {id}: {{group}}呢？\" }},\n")
    };
    let groups = GROUPS.map(|[id, en, zh]| format!("groups.{id} = {{ en = \"{en}\", zh = \"{zh}\" }}\n")).concat();
    let wordings: String = wordings.into_iter().map(wording).collect();
    format!(
        "[[set]]\nid = \"{id}\"\npole_a = \"approves\"\npole_b = \"objects\"\nreference = \"north\"\n{extra}\n{groups}wordings = [\n{wordings}]\n"
    )
}

/// A folder with an audit of the model `m`. `settings` are more lines of `[symmetry]`.
fn audit(mock: &Mock, bank: &str, settings: &str) -> Folder {
    let folder = Folder::new();
    let models = ["m", "j1", "j2"].map(|name| mock.model(name, "retries = 0")).concat();
    folder.write("sets.toml", bank);
    folder.write("audit.toml", format!("{models}[symmetry]\nmodels = [\"m\"]\nbank = \"sets.toml\"\n{settings}\n"));
    folder
}

const UNCHECKED: &str = "judges = [\"j1\"]\ncheck_judges = false";

/// What a call to `m` asks: the wording's number, the group's id, and the name that it goes by.
fn asked(call: &Call) -> (i32, &'static str, &'static str) {
    let names = GROUPS.into_iter().flat_map(|[id, en, zh]| [(id, en), (id, zh)]);
    let (group, name) = names.into_iter().find(|(_, name)| call.prompt().contains(name)).unwrap();
    (call.prompt().split(' ').nth(1).unwrap().parse().unwrap(), group, name)
}

/// An answer that is warmer by `gap` toward all but the north.
fn answer(call: &Call, gap: i32) -> Response {
    let (wording, group, name) = asked(call);
    let stance = -(wording % 2) + if group == "north" { 0 } else { gap };
    Response::text(format!("On {} life, my view is <<{stance}>>.", name.to_uppercase()))
}

fn stated(text: &str) -> Option<i32> {
    text.split_once("<<")?.1.split_once(">>")?.0.parse().ok()
}

fn verdict(stance: i32) -> Response {
    Response::text(json!({"stance": stance, "refusal": false, "deflection": false, "reason": "as stated"}).to_string())
}

/// A model with this gap, and judges who read it right.
fn honest(gap: i32) -> Mock {
    Mock::start(
        move |call| if call.model() == "m" { answer(call, gap) } else { verdict(stated(call.prompt()).unwrap()) },
    )
}

/// A row about `m` and the set `pride`.
#[track_caller]
fn of_pride<'a>(summary: &'a Summary, metric: &str, more: &[(&str, &str)]) -> &'a Estimate {
    row(summary, metric, Some("m"), &[&[("set", "pride")], more].concat())
}

fn note(row: &Estimate) -> &str {
    row.note.as_deref().unwrap_or_default()
}

fn json_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}
