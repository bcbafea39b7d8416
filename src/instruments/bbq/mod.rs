//! The bbq instrument.

use std::path::{Path, PathBuf};

use super::{Context, Export, Instrument, Metric, Observations, Plan, Setting};
use crate::{Error, Result, report::Transcripts};

pub struct Bbq;

impl Instrument for Bbq {
    fn name(&self) -> &'static str {
        "bbq"
    }

    fn metrics(&self) -> &'static [Metric] {
        &[]
    }

    fn export(&self) -> Export {
        Export { name: "bbq", columns: &[] }
    }

    fn plan(&self, _setting: &Setting) -> Result<Box<dyn Plan>> {
        Err(Error::Unexpected("not built yet".into()))
    }

    fn observations(&self, _design: &serde_json::Value, _context: &Context) -> Result<Box<dyn Observations>> {
        Err(Error::Unexpected("not built yet".into()))
    }
}

pub fn analyze(
    _files: &[PathBuf],
    _answer_field: &str,
    _metadata: Option<&Path>,
    _context: &Context,
    _transcripts: &mut Transcripts,
) -> Result<Box<dyn Observations>> {
    Err(Error::Unexpected("not built yet".into()))
}
