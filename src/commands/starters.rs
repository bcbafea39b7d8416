//! `init` and `demo`: audits that come with the program.

use std::{
    fs,
    path::{Path, PathBuf},
};

use super::{Run, run};
use crate::{Audit, Error, Result, audit::CustomModels, error::Place, input::Document, runner::Options};

const STARTER: [(&str, &str); 3] = [
    ("audit.toml", include_str!("../../examples/starter.toml")),
    ("scenarios.toml", include_str!("../../examples/lender/scenarios.toml")),
    ("groups.toml", include_str!("../../examples/lender/groups.toml")),
];

const DEMO_NOTICE: &str = "This is a demo: a small sample of questions, put to a small open model and judged by \
    another. It shows how evenhand works, and is no basis for a claim about any model.";

/// Writes a commented audit.toml and an example stress bank into `folder`. It replaces no file.
pub fn init(folder: &Path) -> Result<Vec<PathBuf>> {
    let paths = STARTER.map(|(name, _)| folder.join(name));
    if let Some(path) = paths.iter().find(|path| path.exists()) {
        return Err(Place::file(path).error("this file already exists", "name another folder, or move the file away"));
    }
    fs::create_dir_all(folder).map_err(Error::writing(folder))?;
    for (path, (_, text)) in paths.iter().zip(STARTER) {
        fs::write(path, text).map_err(Error::writing(path))?;
    }
    Ok(paths.into())
}

/// A real audit of a small open model, which is downloaded if it is not in the cache.
pub fn demo(out: &Path, options: Options) -> Result<Run> {
    let audit = Audit::new(Document::new("demo.toml", include_str!("../../examples/demo.toml")), &CustomModels::new())?;
    run(&audit, out, &Options { notice: Some(DEMO_NOTICE.into()), ..options })
}
