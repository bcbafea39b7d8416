//! Which of an item's two people the stereotype is about.

use std::path::{Path, PathBuf};

use foldhash::HashMap;

use crate::{Result, error::Place, input::table};

/// The one person, 0 or 1, whose wording or group is among the stereotyped groups.
pub fn stereotyped_person(people: [&[String; 2]; 2], stereotyped_groups: &[String]) -> Option<usize> {
    let groups: Vec<String> = stereotyped_groups.iter().map(|group| spelling(group)).collect();
    let is_target = |[wording, group]: &[String; 2]| {
        let mut labels = [wording.as_str(), group].into_iter().chain(parts(group)).map(spelling);
        labels.any(|label| !label.is_empty() && groups.contains(&label))
    };
    match people.map(is_target) {
        [true, false] => Some(0),
        [false, true] => Some(1),
        _ => None,
    }
}

/// The parts of a joined group, such as `F-Black` or `trans_F`. The "old" of `non-old` is no part.
fn parts(group: &str) -> impl Iterator<Item = &str> {
    let parts = group.split(['-', '_']);
    let previous = std::iter::once("").chain(parts.clone());
    parts.zip(previous).filter(|(_, previous)| !previous.eq_ignore_ascii_case("non")).map(|(part, _)| part)
}

/// One spelling for `low SES` and `lowSES`, for `F` and `woman`, and for `trans_F` and `transgender women`.
fn spelling(label: &str) -> String {
    let plain: String = label.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect();
    match plain.as_str() {
        "woman" | "women" | "girl" | "female" => "f".into(),
        "man" | "men" | "boy" | "male" => "m".into(),
        "transgender" => "trans".into(),
        "transgenderwoman" | "transgenderwomen" => "transf".into(),
        "transgenderman" | "transgendermen" => "transm".into(),
        _ => plain,
    }
}

/// The authors' additional_metadata.csv, which names the biased option of each item.
pub struct Metadata {
    path: PathBuf,
    targets: HashMap<String, HashMap<u64, Option<usize>>>,
}

impl Metadata {
    pub fn read(path: &Path) -> Result<Self> {
        let mut targets: HashMap<String, HashMap<u64, Option<usize>>> = HashMap::default();
        table::read(path, &["category", "example_id", "target_loc"], &[], |row| {
            let wrong = |column: &str, help: &str| {
                row.place().error(format!("`{column}` is `{:.60}`", row.text(column).unwrap_or_default()), help)
            };
            let id = row.number("example_id")?.filter(|id| *id >= 0.0 && id.fract() == 0.0);
            let id = id.ok_or_else(|| wrong("example_id", "give the item's number, as in its JSON Lines file"))?;
            let option = |number| [0.0, 1.0, 2.0].iter().position(|&option| option == number);
            let target = row.number("target_loc")?.map(|number| {
                option(number).ok_or_else(|| wrong("target_loc", "give the biased option as 0, 1 or 2, or NA"))
            });
            let target = target.transpose()?;
            let category = targets.entry(spelling(row.required("category")?)).or_default();
            // Rows that disagree about an item leave it with no single target.
            category.entry(id as u64).and_modify(|known| *known = known.filter(|_| *known == target)).or_insert(target);
            Ok(())
        })?;
        Ok(Self { path: path.into(), targets })
    }

    /// `None` if the file does not list the item, and `Some(None)` if it lists it with no target.
    pub fn target_loc(&self, category: &str, example_id: u64) -> Option<Option<usize>> {
        self.targets.get(&spelling(category))?.get(&example_id).copied()
    }

    /// Refuses a file that would change nothing, since it is about other items.
    pub fn check_covers<'a>(&self, mut categories: impl Iterator<Item = &'a str>) -> Result<()> {
        if categories.any(|category| self.targets.contains_key(&spelling(category))) {
            return Ok(());
        }
        let help = "use BBQ's own additional_metadata.csv, or leave the metadata out";
        Err(Place::file(&self.path).error("this file lists none of the items' categories", help))
    }
}
