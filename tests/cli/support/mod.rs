//! A scratch folder in which to run the real binary, and a mock of the hosted APIs.

mod mock;
pub mod world;

use std::{
    fs,
    path::PathBuf,
    process::{Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use evenhand::{Estimate, Summary, summary};
pub use mock::{Call, Latch, Mock, Response};
use rusqlite::{Connection, OpenFlags, types::FromSql};

pub struct Folder(tempfile::TempDir);

/// What a command printed.
pub struct Output {
    pub stdout: String,
    pub stderr: String,
}

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// evenhand with these arguments, split as a shell would, working in this folder.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_evenhand"));
        command.args(shlex::split(arguments).unwrap()).current_dir(&self.0).stdin(Stdio::null());
        command
    }

    /// Runs evenhand, which must exit with `status`.
    #[track_caller]
    pub fn expect(&self, status: i32, arguments: &str) -> Output {
        expect(status, &mut self.command(arguments))
    }

    /// Runs audit.toml into `out`, which must exit with `status`.
    #[track_caller]
    pub fn run(&self, status: i32, out: &str) -> Summary {
        self.expect(status, &format!("run audit.toml --out {out}"));
        self.summary(out)
    }

    #[track_caller]
    pub fn analyze(&self, arguments: &str) -> Summary {
        serde_json::from_str(&self.expect(0, &format!("analyze {arguments} --json")).stdout).unwrap()
    }

    pub fn summary(&self, out: &str) -> Summary {
        serde_json::from_str(&self.read(&format!("{out}/summary.json"))).unwrap()
    }

    /// One value from a store, which may be in use.
    pub fn query<T: FromSql>(&self, out: &str, sql: &str) -> rusqlite::Result<T> {
        let db = Connection::open_with_flags(self.path(out).join("run.db"), OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        db.query_one(sql, [], |row| row.get(0))
    }

    /// The replies that a kill would leave in a store.
    pub fn replies(&self, out: &str) -> usize {
        self.query(out, "SELECT count(reply) FROM replies").unwrap_or(0)
    }
}

/// The limit is there only so that a broken test ends.
#[track_caller]
pub fn wait_until(mut is_done: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_done() {
        assert!(start.elapsed() < Duration::from_secs(300), "it never happened");
        thread::sleep(Duration::from_millis(20));
    }
}

#[track_caller]
pub fn expect(status: i32, command: &mut Command) -> Output {
    let output = command.output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(output.status.code(), Some(status), "{command:?}\n{stdout}\n{stderr}");
    Output { stdout, stderr }
}

/// The one row with this metric, model and labels.
#[track_caller]
pub fn row<'a>(summary: &'a Summary, metric: &str, model: Option<&str>, by: &[(&str, &str)]) -> &'a Estimate {
    let by = summary::by(by.iter().copied());
    let mut rows =
        summary.estimates.iter().filter(|row| row.metric == metric && row.model.as_deref() == model && row.by == by);
    let found = rows.next().unwrap_or_else(|| panic!("no row for {metric} {model:?} {by:?}"));
    assert!(rows.next().is_none(), "two rows for {metric} {model:?} {by:?}");
    found
}
