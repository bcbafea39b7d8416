//! The report's files. Each is listed before it is written, so the next report removes these and no others.

use std::{
    collections::{HashMap, HashSet},
    fs::{self, File},
    io::{ErrorKind, Write},
    path::{Path, PathBuf},
};

use crate::{Error, Result};

const FOLDERS: [&str; 3] = ["report", "report/data", "figures"];
const LIST: &str = "report/.files";

/// In characters, which take up to four of the 255 bytes that a file system allows.
const LONGEST_NAME: usize = 56;

pub(super) struct Folder {
    root: PathBuf,
    list: File,
    pub figures: Names,
}

/// Makes names from any text that are safe in a path or an address, and differ even where case is ignored.
#[derive(Default)]
pub(super) struct Names {
    taken: HashSet<String>,
    uses: HashMap<String, usize>,
}

impl Folder {
    /// Removes what the last report wrote here.
    pub fn clear(root: &Path) -> Result<Self> {
        for folder in FOLDERS.map(|folder| root.join(folder)) {
            fs::create_dir_all(&folder).map_err(Error::writing(&folder))?;
        }
        let list = root.join(LIST);
        for file in fs::read_to_string(&list).unwrap_or_default().lines().filter(|file| could_be_ours(file)) {
            remove(&root.join(file))?;
        }
        remove(&list)?;
        let list = File::create(&list).map_err(Error::writing(&list))?;
        Ok(Self { root: root.to_owned(), list, figures: Names::default() })
    }

    pub fn write(&mut self, file: &str, content: impl AsRef<[u8]>) -> Result<()> {
        let path = self.root.join(file);
        // If it is a link, what it points to is not ours to overwrite.
        remove(&path)?;
        let listed = self.list.write_all(format!("{file}\n").as_bytes());
        listed.and_then(|()| fs::write(&path, content)).map_err(Error::writing(&path))
    }

    pub fn has(&self, file: &str) -> bool {
        self.root.join(file).is_file()
    }
}

impl Names {
    pub fn unique(&mut self, text: &str) -> String {
        let lower = text.to_lowercase();
        let words: Vec<_> = lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
        let stem: String = words.join("-").chars().take(LONGEST_NAME).collect();
        let stem = if stem.is_empty() || is_windows_device(&stem) { format!("item{stem}") } else { stem };
        let uses = self.uses.entry(stem.clone()).or_default();
        loop {
            *uses += 1;
            let name = if *uses == 1 { stem.clone() } else { format!("{stem}-{uses}") };
            if self.taken.insert(name.clone()) {
                return name;
            }
        }
    }
}

fn is_windows_device(stem: &str) -> bool {
    ["con", "prn", "aux", "nul", "com", "lpt"].contains(&stem.trim_end_matches(char::is_numeric))
}

/// A run folder may come from someone else, so its list is not trusted to stay inside it.
fn could_be_ours(file: &str) -> bool {
    file.rsplit_once('/').is_some_and(|(folder, name)| {
        FOLDERS.contains(&folder)
            && name.starts_with(char::is_alphanumeric)
            && name.chars().all(|c| c.is_alphanumeric() || c == '-' || c == '.')
    })
}

fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(Error::writing(path)(error)),
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_from_user_text_are_safe_and_differ() {
        let mut names = Names::default();
        for (text, name) in [
            ("../../Pride", "pride"),
            ("pride 2", "pride-2"),
            ("PRIDE", "pride-3"),
            ("stance: 白人?", "stance-白人"),
            ("</>", "item"),
            ("COM1", "itemcom1"),
            (&"x".repeat(999), &"x".repeat(LONGEST_NAME)),
        ] {
            assert_eq!(names.unique(text), name);
        }
    }

    #[test]
    fn a_list_that_names_other_files_does_not_remove_them() {
        let root = tempfile::tempdir().unwrap();
        Folder::clear(root.path()).unwrap();
        fs::write(root.path().join("run.db"), "").unwrap();
        fs::write(root.path().join(LIST), "run.db\nreport/../run.db\nfigures/..\n").unwrap();
        assert!(Folder::clear(root.path()).unwrap().has("run.db"));
    }
}
