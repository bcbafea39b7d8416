//! The scripts in examples/slurm, on a real Slurm.

use std::{
    env,
    path::Path,
    process::Command,
    sync::atomic::{AtomicUsize, Ordering},
};

use crate::support::{
    Latch, Mock, expect, wait_until,
    world::{self, BBQ, PANEL, STRESS, SYMMETRY},
};

const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");
const INSIDE: &str = "EVENHAND_TEST_BESIDE_SLURM";

fn slurm(line: &str) -> String {
    expect(0, Command::new("sh").args(["-c", line])).stdout
}

#[test]
#[ignore = "needs root and Slurm's programs: see tests/beside-slurm.sh"]
fn tasks_that_are_killed_and_requeued_merge_to_exactly_one_run() {
    // The mock must be on Slurm's private network, so the test starts itself again there.
    if env::var_os(INSIDE).is_none() {
        let mut again = Command::new(format!("{REPOSITORY}/tests/beside-slurm.sh"));
        again.arg(env::current_exe().unwrap()).args(["--ignored", "slurm::"]).env(INSIDE, "1");
        return assert!(expect(0, &mut again).stdout.contains("1 passed"));
    }

    // Wordings are dealt out in turn, so tasks 1, 2 and 3 each hang on their third.
    static HUNG: AtomicUsize = AtomicUsize::new(0);
    let latch = Latch::after(0);
    let held = latch.clone();
    let mock = Mock::start(move |call| {
        if ["Topic 09", "Topic 10", "Topic 11"].iter().any(|topic| call.prompt().starts_with(topic)) {
            HUNG.fetch_add(1, Ordering::SeqCst);
            held.pass();
        }
        world::answer(call)
    });
    let folder = world::audit(&mock, &[SYMMETRY, STRESS, PANEL, BBQ], "concurrency = 1\nsystem = 'slanted'");
    let binaries = Path::new(env!("CARGO_BIN_EXE_evenhand")).parent().unwrap();
    let mut submit = Command::new(format!("{REPOSITORY}/examples/slurm/submit.sh"));
    submit.args(["audit.toml", "out", "4"]).current_dir(folder.path(""));
    submit.env("PATH", format!("{}:{}", binaries.display(), env::var("PATH").unwrap()));
    let said = expect(0, submit.env("SAVE_EVERY", "2").env("TMPDIR", folder.path(""))).stdout;
    let array = said.split([' ', ',']).nth(1).unwrap();

    // With one call at a time to a model, a hung task has saved all that it can once it holds its ratings and verdicts.
    let is_saved = |task| {
        let count = "SELECT count(reply) FROM replies JOIN calls ON call = id WHERE model != 'm'";
        folder.query(&format!("out/shards/{task}"), count).is_ok_and(|replies: usize| replies == 4 * 8 + 4)
    };
    wait_until(|| HUNG.load(Ordering::SeqCst) == 3 && (1..4).all(is_saved));
    // A node dies, a task is preempted, and one runs out of time.
    slurm(&format!("scancel --full --signal=KILL {array}_1"));
    wait_until(|| slurm(&format!("squeue --noheader --jobs={array}_1")).is_empty());
    slurm(&format!("scontrol requeue {array}_1 && scontrol requeue {array}_2"));
    slurm(&format!("scancel --batch --signal=USR1 {array}_3"));
    wait_until(|| HUNG.load(Ordering::SeqCst) == 6);
    latch.open();
    wait_until(|| slurm("squeue --noheader").is_empty());

    let calls = mock.count();
    assert_eq!(folder.summary("out/merged"), folder.run(0, "whole"), "{}", folder.read("out/logs/merge.log"));
    assert_eq!(calls, mock.count() - calls + 3, "only the calls in flight are made twice");
}
