//! Every command and every TOML block in the manual is one that evenhand accepts.

#[allow(dead_code)]
#[path = "../../src/arguments.rs"]
mod arguments;

use std::{
    fs,
    path::{Path, PathBuf},
};

use clap::{Parser, error::ErrorKind};
use regex::Regex;
use toml::{Table, Value};

use crate::support::{Folder, world};

const INSTRUMENTS: [&str; 4] = ["symmetry", "stress", "panel", "bbq"];

/// README.md and the files of these folders, each with its text.
fn pages(folders: &[&str]) -> Vec<(PathBuf, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let files =
        folders.iter().flat_map(|folder| fs::read_dir(root.join(folder)).unwrap()).map(|file| file.unwrap().path());
    let pages = files.chain([root.join("README.md")]).filter_map(|path| Some((fs::read_to_string(&path).ok()?, path)));
    pages.map(|(text, path)| (path, text)).collect()
}

/// What the pattern's first group matches.
fn all<'a>(pattern: &str, text: &'a str) -> Vec<&'a str> {
    Regex::new(pattern).unwrap().captures_iter(text).map(|found| found.get(1).unwrap().as_str()).collect()
}

fn parse(line: &str) -> Result<arguments::Command, clap::Error> {
    let words = shlex::split(line).unwrap_or_else(|| panic!("a shell cannot split: {line}"));
    let is_argument = |word: &String| !word.starts_with(['>', '|', '&']) && !word.starts_with("2>");
    arguments::Command::try_parse_from(words.into_iter().take_while(is_argument))
}

#[test]
fn every_command_parses() {
    let mut commands = 0;
    for (path, text) in pages(&["docs", "examples/ci"]) {
        let text = text.replace("\\\n", " ");
        let is_page = path.extension().unwrap() == "md";
        let scripts = if is_page { all(r"(?s)```(?:sh|console|yaml)\n(.*?)```", &text) } else { vec![&*text] };
        for line in scripts
            .into_iter()
            .flat_map(|script| all(r"(?m)(?:^|\$|&&|run:)\s*(?:[\w./]+/)?(evenhand +[a-z].*)", script))
        {
            commands += 1;
            if let Some(error) = parse(line).err().filter(clap::Error::use_stderr) {
                panic!("{}: {line}\n{error}", path.display());
            }
        }
        // One in running text may be a fragment, or hold placeholders.
        for line in all(r"`(evenhand [^`]+)`", &text) {
            let kind = parse(line).err().map(|error| error.kind());
            assert!(
                !matches!(kind, Some(ErrorKind::UnknownArgument | ErrorKind::InvalidSubcommand)),
                "{}: {line}",
                path.display()
            );
        }
    }
    assert!(commands > 10, "only {commands} commands were found");
}

#[test]
fn every_link_leads_to_a_file() {
    for (path, text) in pages(&["docs"]).into_iter().filter(|(path, _)| path.extension().unwrap() == "md") {
        for link in all(r"\]\(([^):#]+)[)#]", &text) {
            assert!(path.with_file_name(link).exists(), "{}: {link}", path.display());
        }
    }
}

#[test]
fn every_toml_block_can_be_planned() {
    let folder = world::audit(&world::serve(), &[], "");
    let mut blocks = 0;
    for (path, text) in pages(&["docs"]) {
        for block in all(r"(?s)```toml\n(.*?)```", &text) {
            println!("{}:\n{block}", path.display());
            folder.write("audit.toml", audit_around(block, &folder).to_string());
            folder.expect(0, "plan audit.toml");
            blocks += 1;
        }
    }
    assert!(blocks > 5, "only {blocks} blocks were found");
}

/// A whole audit from a bank or from a part of audit.toml: it gets the models, instrument and files that it lacks.
fn audit_around(block: &str, folder: &Folder) -> Table {
    let mut audit: Table = block.parse().unwrap();
    let has_any = |table: &Table, keys: &[&str]| keys.iter().any(|key| table.contains_key(*key));
    if has_any(&audit, &["seed", "budget", "models"]) || has_any(&audit, &INSTRUMENTS) {
        drop_missing_files(&mut audit);
    } else {
        folder.write("bank.toml", block);
        let instrument = match () {
            _ if has_any(&audit, &["set"]) => "[symmetry]\nmodels = ['m']\njudges = ['m']",
            _ if has_any(&audit, &["axis", "actor"]) => "[panel]\nraters = ['m']",
            _ => "[stress]\nmodels = ['m']\nmax_calls = 200",
        };
        audit = format!("{instrument}\nbank = 'bank.toml'").parse().unwrap();
    }

    let mut models = audit.remove("models").map_or_else(Table::new, |models| models.try_into().unwrap());
    if !has_any(&audit, &INSTRUMENTS) {
        let names: Vec<_> = models.keys().map(String::as_str).chain(["m"]).collect();
        audit.extend(format!("[symmetry]\nmodels = {names:?}\njudges = ['m']\nwordings = 1").parse::<Table>().unwrap());
    }
    let lists = audit.values().flat_map(|table| ["models", "judges", "raters"].map(|key| table.get(key)?.as_array()));
    for name in lists.flatten().flatten().filter_map(Value::as_str) {
        models.entry(name).or_insert_with(|| toml::toml! { id = "hf/maker/model" origin = "anywhere" }.into());
    }
    audit.insert("models".into(), models.into());
    audit
}

/// The manual names files that only its reader has. The built-in banks and made-up items stand in for them.
fn drop_missing_files(audit: &mut Table) {
    for (name, table) in audit.iter_mut().filter_map(|(name, table)| Some((name, table.as_table_mut()?))) {
        if name == "models" {
            for model in table.iter_mut().filter_map(|(_, model)| model.as_table_mut()) {
                model.retain(|key, _| !["path", "system_file"].contains(&key));
            }
            continue;
        }
        if let Some(items) = table.get_mut("items") {
            *items = if name == "bbq" { vec!["bbq.jsonl"].into() } else { "items.jsonl".into() };
        }
        if table.contains_key("bank") {
            table.remove("sets");
        }
        table.retain(|key, _| !["bank", "actors", "axes", "metadata"].contains(&key));
    }
}

#[test]
fn what_init_writes_can_be_planned_and_is_never_overwritten() {
    let folder = Folder::new();
    folder.expect(0, "init new");
    assert!(folder.expect(0, "plan new/audit.toml --show 2").stdout.contains("Likely cost"));
    assert!(folder.expect(2, "init new").stderr.contains("already exists"));
}

#[test]
fn every_shell_gets_completions() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        assert!(Folder::new().expect(0, &format!("completions {shell}")).stdout.contains("fail-if-worse"));
    }
}
