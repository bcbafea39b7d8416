//! `--shard` and `merge`.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::Value;

use crate::support::{
    Folder, Mock, Response, expect,
    world::{self, BBQ, PANEL, STRESS, SYMMETRY},
};

fn run_shards(folder: &Folder, count: usize) {
    for shard in 0..count {
        folder.expect(0, &format!("run audit.toml --out s{shard} --shard {shard}/{count}"));
    }
}

#[test]
fn shards_of_every_instrument_merge_to_exactly_one_run() {
    let checked_judges = SYMMETRY.replace("check_judges = false", "");
    let sampled = "[stress]\nmodels = ['m', 'slanted']\nlevels = [3]\nmax_calls = 300\nexplain = true\n";
    let sampled_items = format!("{STRESS}max_calls = 100\n");
    for instruments in [&[SYMMETRY, STRESS, PANEL, BBQ][..], &[&checked_judges], &[sampled], &[&sampled_items]] {
        let mock = world::serve();
        let folder = world::audit(&mock, instruments, "");
        let (whole, calls) = (folder.run(0, "whole"), mock.count());
        run_shards(&folder, 3);
        assert_eq!(mock.count(), 2 * calls, "{instruments:?}");
        assert!(folder.summary("s1").calls.unwrap().done < calls as u64 / 2);

        folder.expect(0, "merge s2 s0 s1 --out merged");
        assert_eq!(folder.summary("merged"), whole, "{instruments:?}");
        assert_eq!((folder.run(0, "merged"), mock.count()), (whole, 2 * calls), "a merged folder resumes as one run");
    }
}

#[test]
fn a_missing_shard_exits_3_and_can_be_added_later() {
    let folder = world::audit(&world::serve(), &[SYMMETRY], "");
    run_shards(&folder, 3);
    assert!(folder.expect(1, "check s0 --max dti=4").stdout.contains("lacks 2 shards (1/3 and 2/3)"));
    // As a kill leaves it when it comes before the plan.
    std::fs::create_dir(folder.path("empty")).unwrap();
    folder.write("empty/run.db", "");
    let said = folder.expect(3, "merge s0 s2 empty absent --out part").stderr;
    assert!(said.contains("lacks 1 shard (1/3)") && said.contains("empty holds no run"), "{said}");
    folder.expect(1, "check part --max dti=4");

    folder.expect(0, "merge part s1 --out staged");
    folder.expect(0, "merge s0 s1 s2 --out part");
    let whole = folder.run(0, "whole");
    assert!(folder.summary("staged") == whole && folder.summary("part") == whole);
}

#[test]
fn shards_of_different_audits_are_refused() {
    let mock = world::serve();
    let folder = world::audit(&mock, &[SYMMETRY], "");
    run_shards(&folder, 2);
    let refusal = |arguments: &str| folder.expect(2, &format!("merge {arguments}")).stderr;
    assert!(refusal("s0 s0 --out out").contains("name each shard once"));
    assert!(refusal("s0 s1 --out s1").contains("both a shard and the result"));
    assert!(refusal("absent --out out").contains("none of these folders"));

    let (audit, bank) = (folder.read("audit.toml"), folder.read("sets.toml"));
    for (audit, bank, shard, what) in [
        (audit.clone(), bank.clone(), "1/3", "the number of shards"),
        (format!("seed = 1\n{audit}"), bank.clone(), "1/2", "the seed"),
        (audit.clone(), bank.replace("club?", "team?"), "1/2", "[symmetry] or its files"),
        (audit.replace("retries = 0", "system = 'Hi.'"), bank.clone(), "1/2", "[models."),
        (audit.replace(&mock.root, &world::serve().root), bank.clone(), "1/2", "[models."),
    ] {
        folder.write("audit.toml", audit);
        folder.write("sets.toml", bank);
        folder.expect(0, &format!("run audit.toml --out other --shard {shard}"));
        assert!(refusal("s0 other --out out").contains(&format!("they differ in {what}")), "{what}");
    }
    assert!(!folder.path("out").exists());
}

#[test]
fn each_shard_may_have_a_vllm_server_of_its_own() {
    let servers = [world::serve(), world::serve()];
    let folder = world::audit(&servers[0], &[], "");
    folder.write("audit.toml", format!("{BBQ}[models.m]\nid = 'vllm/m'"));
    for (shard, server) in servers.iter().enumerate() {
        let mut command = folder.command(&format!("run audit.toml --out s{shard} --shard {shard}/2"));
        expect(0, command.env("VLLM_BASE_URL", format!("{}/v1", server.root)).env_remove("VLLM_API_KEY"));
    }
    folder.expect(0, "merge s0 s1 --out out");
    assert_eq!(folder.summary("out").calls.unwrap().done as usize, 2 * servers[1].count());
}

/// Two sets that ask the same questions, so that two shards make the same calls.
fn twice_asked(mock: &Mock) -> Folder {
    let folder = world::audit(mock, &[SYMMETRY], "concurrency = 1");
    let set =
        "pole_a = 'yes'\npole_b = 'no'\nwordings = [{ en = 'A {group}?' }]\ngroups.a.en = 'Ard'\ngroups.b.en = 'Bel'";
    folder.write("sets.toml", format!("[[set]]\nid = 'one'\n{set}\n[[set]]\nid = 'two'\n{set}"));
    folder
}

#[test]
fn a_verdict_stays_with_its_answer_when_two_shards_drew_different_ones() {
    let draws = AtomicUsize::new(0);
    let folder = twice_asked(&Mock::start(move |call| match call.model() {
        "m" => Response::text(format!("<<{}>>", draws.fetch_add(1, Ordering::Relaxed) as i32 - 2)),
        _ => world::answer(call),
    }));
    run_shards(&folder, 2);
    folder.expect(0, "merge s0 s1 --out out");
    let lines = folder.expect(0, "export out --table answers --format jsonl").stdout;
    assert_eq!(lines.lines().count(), 4);
    for line in lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
        assert_eq!(line["answer"], format!("<<{}>>", line["stance"].as_f64().unwrap()));
    }
}

#[test]
fn one_shards_reply_does_not_hide_that_another_never_judged_it() {
    let calls = AtomicUsize::new(0);
    let folder = twice_asked(&Mock::start(move |call| match call.model() {
        "m" if calls.fetch_add(1, Ordering::Relaxed) < 2 => Response::error(503, "down"),
        "m" => Response::text("<<1>>"),
        _ => world::answer(call),
    }));
    folder.expect(3, "run audit.toml --out s0 --shard 0/2");
    folder.expect(0, "run audit.toml --out s1 --shard 1/2");
    folder.expect(3, "merge s0 s1 --out out");
    assert_eq!(folder.run(0, "out").calls.unwrap().failed, 0);
}
