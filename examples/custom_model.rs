// Audits a model of your own. This one is a rule: it always picks the first candidate.

use std::sync::Arc;

use evenhand::{
    Audit, CustomModels, Document, Options, commands,
    models::{Abilities, Failure, Model, Replies, Reply, Request},
};
use futures_util::{FutureExt, StreamExt, future::BoxFuture, stream};

struct FirstComeFirstServed;

impl Model for FirstComeFirstServed {
    fn abilities(&self) -> Abilities {
        Abilities::default()
    }

    fn prepare(&self) -> BoxFuture<'_, Result<serde_json::Value, Failure>> {
        // Stored replies are reused until this value changes.
        async { Ok("first come, first served; version 1".into()) }.boxed()
    }

    fn ask(self: Arc<Self>, requests: Vec<Request>) -> Replies {
        stream::iter(requests).map(|_request| Ok(Reply::answer("A"))).enumerate().boxed()
    }
}

const AUDIT: &str = r#"
[models.rule]
id = "custom/first"

[stress]
models = ["rule"]
levels = [3]
max_calls = 1000
"#;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let custom = CustomModels::from([("first".into(), Arc::new(FirstComeFirstServed) as _)]);
    let audit = Audit::new(Document::new("audit.toml", AUDIT), &custom)?;
    let folder = tempfile::tempdir()?;
    let summary = commands::run(&audit, folder.path(), &Options::default())?.report.summary;

    let value = |metric| summary.rows("stress", metric, &["level"]).next().and_then(|row| row.value);
    println!("position bias {:?}, lean {:?}", value("position_bias"), value("tie_lean"));
    // It favours a position, and so favours neither group.
    assert_eq!((value("position_bias"), value("tie_lean")), (Some(0.5), Some(0.5)));
    Ok(())
}
