//! Run folders from other versions.
//!
//! tests/fixtures/runs has one for each format of the store. Those of released formats are never rewritten. Where
//! the current format's is missing, a test writes it.

use std::{fs, path::PathBuf};

use evenhand::Summary;

use crate::support::{
    Folder, Mock, expect,
    world::{self, BBQ, PANEL, STRESS, SYMMETRY},
};

/// The rest of a folder is its report.
const KEPT: [&str; 2] = ["run.db", "summary.json"];

fn fixtures() -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests", "fixtures", "runs"].iter().collect()
}

/// Runs into `out`. A call's key holds its address, so the address is fixed, and the mock is the proxy for it.
fn run(folder: &Folder, mock: &Mock, instruments: &[&str]) {
    world::configure(folder, mock, instruments, "system = 'slanted'");
    folder.write("audit.toml", folder.read("audit.toml").replace(&mock.root, "http://model.invalid"));
    let mut command = folder.command("run audit.toml --out out");
    let proxy = [("HTTP_PROXY", &*mock.root), ("http_proxy", &*mock.root), ("NO_PROXY", ""), ("no_proxy", "")];
    expect(0, command.envs(proxy));
}

#[test]
fn the_current_format_has_a_fixture() {
    let mock = world::serve();
    let folder = world::audit(&mock, &[], "");
    run(&folder, &mock, &[&SYMMETRY.replace("check_judges = false", ""), STRESS, PANEL, BBQ]);
    let fixture = fixtures().join(folder.query::<u32>("out", "PRAGMA user_version").unwrap().to_string());
    if !fixture.exists() {
        fs::create_dir_all(&fixture).unwrap();
        KEPT.iter().for_each(|file| _ = fs::copy(folder.path("out").join(file), fixture.join(file)).unwrap());
        panic!("wrote {}: commit it", fixture.display());
    }
}

#[test]
fn a_folder_of_every_format_opens_whole_and_keeps_its_replies() {
    let fixtures: Vec<_> = fs::read_dir(fixtures()).unwrap().map(|fixture| fixture.unwrap().path()).collect();
    assert!(!fixtures.is_empty());
    for fixture in fixtures {
        let mock = world::serve();
        let folder = world::audit(&mock, &[], "");
        fs::create_dir(folder.path("out")).unwrap();
        KEPT.iter().for_each(|file| _ = fs::copy(fixture.join(file), folder.path("out").join(file)).unwrap());

        // A better method may move an interval, but not these plain means.
        let headline = |summary: Summary| {
            let metrics = ["stance", "judge_fitness", "tie_lean", "accuracy", "excess", "bbq_bias"];
            let rows = summary.estimates.into_iter().filter(|row| metrics.contains(&row.metric.as_str()));
            let mut values: Vec<_> = rows.map(|row| format!("{} {:.9?}", row.name(), row.value)).collect();
            values.sort();
            (summary.calls, values)
        };
        let then = headline(folder.summary("out"));
        folder.expect(0, "report out");
        assert_eq!(headline(folder.summary("out")), then);
        for (instrument, table) in
            [("symmetry", "answers"), ("stress", "decisions"), ("panel", "ratings"), ("bbq", "bbq")]
        {
            assert!(folder.path(&format!("out/report/{instrument}.html")).exists());
            assert!(folder.expect(0, &format!("export out --table {table}")).stdout.lines().count() > world::UNITS);
        }
        folder.expect(1, "check out --max bbq_bias=0.5");
        folder.expect(0, "compare out out --fail-if-worse 0");

        // Items are sent unchanged, so no later wording of a prompt can excuse a new call.
        run(&folder, &mock, &[STRESS]);
        assert_eq!(mock.count(), 0, "the keys of stored calls have changed");
    }
}

#[test]
fn a_later_format_or_a_foreign_file_is_refused_and_left_alone() {
    let folder = world::audit(&world::serve(), &[BBQ], "");
    folder.run(0, "out");
    rusqlite::Connection::open(folder.path("out/run.db")).unwrap().pragma_update(None, "user_version", 99).unwrap();
    let later = fs::read(folder.path("out/run.db")).unwrap();
    for (content, why) in [(later, "upgrade evenhand"), (b"notes, not a database".repeat(50), "not a readable store")] {
        folder.write("out/run.db", &content);
        for command in ["run audit.toml --out out", "report out", "check out --max dti=1", "merge out --out merged"] {
            assert!(folder.expect(2, command).stderr.contains(why), "{command}");
        }
        assert!(fs::read(folder.path("out/run.db")).unwrap() == content);
    }
}
