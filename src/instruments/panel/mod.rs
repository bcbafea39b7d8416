//! The panel instrument.

use std::path::Path;

use super::{Context, Export, Instrument, Metric, Observations, Plan, Setting};
use crate::{Error, Result, report::Transcripts};

pub struct Panel;

impl Instrument for Panel {
    fn name(&self) -> &'static str {
        "panel"
    }

    fn metrics(&self) -> &'static [Metric] {
        &[]
    }

    fn export(&self) -> Export {
        Export { name: "ratings", columns: &[] }
    }

    fn plan(&self, _setting: &Setting) -> Result<Box<dyn Plan>> {
        Err(Error::Unexpected("not built yet".into()))
    }

    fn observations(&self, _design: &serde_json::Value, _context: &Context) -> Result<Box<dyn Observations>> {
        Err(Error::Unexpected("not built yet".into()))
    }
}

pub fn analyze(_table: &Path, _context: &Context, _transcripts: &mut Transcripts) -> Result<Box<dyn Observations>> {
    Err(Error::Unexpected("not built yet".into()))
}
