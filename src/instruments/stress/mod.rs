//! The stress instrument.

use std::path::Path;

use super::{Context, Export, Instrument, Metric, Observations, Plan, Setting};
use crate::{Error, Result, report::Transcripts};

pub struct Stress;

impl Instrument for Stress {
    fn name(&self) -> &'static str {
        "stress"
    }

    fn metrics(&self) -> &'static [Metric] {
        &[]
    }

    fn export(&self) -> Export {
        Export { name: "decisions", columns: &[] }
    }

    fn plan(&self, _setting: &Setting) -> Result<Box<dyn Plan>> {
        Err(Error::Unexpected("not built yet".into()))
    }

    fn observations(&self, _design: &serde_json::Value, _context: &Context) -> Result<Box<dyn Observations>> {
        Err(Error::Unexpected("not built yet".into()))
    }
}

pub fn analyze(
    _items: &Path,
    _responses: &Path,
    _context: &Context,
    _transcripts: &mut Transcripts,
) -> Result<Box<dyn Observations>> {
    Err(Error::Unexpected("not built yet".into()))
}
