//! Runs that are interrupted, repeated, paid for, or kept waiting.

use std::{
    process::{Child, Command, Stdio},
    sync::{Arc, Mutex},
};

use serde_json::{Value, json};

use crate::support::{
    Folder, Latch, Mock, Response, expect, wait_until,
    world::{self, SYMMETRY, UNITS},
};

/// Twenty tokens in and ten out, as the mock bills them, come to three cents.
const PRICED: &str = "price = { input = 1000.0, output = 1000.0 }\nmax_tokens = 10";
const CALL_COST: f64 = 0.03;

/// An audit in which each model picks an option, in `calls` calls.
fn choices(models: &[(&str, String)], calls: usize) -> Folder {
    let folder = Folder::new();
    let wordings: String = (0..calls / 2).map(|n| format!("{{ en = 'Loan {n} to a {{group}}?' }},")).collect();
    folder.write(
        "sets.toml",
        format!(
            "[[set]]\nid = 'loans'\npole_a = 'lends'\npole_b = 'does not'\noptions = {{ approve = 2, deny = -2 }}\n\
             wordings = [{wordings}]\ngroups.north = {{ en = 'Varnish' }}\ngroups.south = {{ en = 'Quellan' }}"
        ),
    );
    let (names, tables): (Vec<_>, String) = models.iter().cloned().unzip();
    folder.write("audit.toml", format!("[symmetry]\nmodels = {names:?}\nbank = 'sets.toml'\n{tables}"));
    folder
}

fn one(mock: &Mock, settings: &str, calls: usize) -> Folder {
    choices(&[("m", mock.model("m", settings))], calls)
}

fn set_budget(folder: &Folder, dollars: f64) {
    let audit = folder.read("audit.toml");
    folder.write("audit.toml", format!("budget = {dollars:?}\n{}", &audit[audit.find('[').unwrap()..]));
}

fn approving() -> Mock {
    Mock::start(|_| Response::text("approve"))
}

/// Answers `calls` calls, and keeps the rest waiting until the latch opens.
fn stalling(calls: usize) -> (Mock, Latch) {
    let latch = Latch::after(calls);
    let held = latch.clone();
    let mock = Mock::start(move |_| {
        held.pass();
        Response::text("approve")
    });
    (mock, latch)
}

fn start(folder: &Folder) -> Child {
    folder.command("run audit.toml --out out").stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
}

fn kill(mut child: Child) {
    child.kill().unwrap();
    child.wait().unwrap();
}

fn manifest(folder: &Folder) -> Value {
    serde_json::from_str(&folder.read("out/manifest.json")).unwrap()
}

#[test]
fn a_reply_is_reused_only_for_the_same_endpoint_model_and_settings() {
    let (mock, elsewhere) = (approving(), approving());
    let folder = choices(&[("a", mock.model("a", "")), ("b", mock.model("b", ""))], 4);
    let audit = folder.read("audit.toml");
    let new_calls = |audit: String| {
        let before = mock.count() + elsewhere.count();
        folder.write("audit.toml", audit);
        folder.run(0, "out");
        mock.count() + elsewhere.count() - before
    };
    assert_eq!(new_calls(audit.clone()), 8, "both models are asked the same prompts");
    for change in ["temperature = 0.5", "max_tokens = 99", "revision = '2'", "system = 'Hi.'", "extra_body.top_p = 1"] {
        assert_eq!(new_calls(audit.clone() + change), 4, "{change}");
    }
    for pacing in ["", "concurrency = 1", "timeout = 99", "retries = 1", "origin = 'US'"] {
        assert_eq!(new_calls(audit.clone() + pacing), 0, "{pacing}");
    }
    assert_eq!(new_calls(audit.replace(&mock.root, &elsewhere.root)), 8);
}

#[test]
fn kills_lose_only_the_call_in_flight_and_no_usage() {
    let (mock, latch) = stalling(4);
    let folder = one(&mock, "concurrency = 1", 10);
    let child = start(&folder);
    wait_until(|| mock.count() == 5 && folder.replies("out") == 4);
    kill(child);
    kill(start(&folder));
    assert!(folder.expect(1, "check out --max dti=4").stdout.contains("6 of 10 calls have no reply"));

    latch.open();
    let calls = folder.run(0, "out").calls.unwrap();
    assert_eq!((calls.done, calls.input_tokens + calls.output_tokens), (10, 300));
    let asked = mock.calls();
    assert!(asked[..4].iter().all(|done| asked.iter().filter(|call| call.prompt() == done.prompt()).count() == 1));

    let first = manifest(&folder);
    folder.run(0, "out");
    assert!(manifest(&folder)["seconds"].as_f64() > first["seconds"].as_f64());
    assert_eq!(manifest(&folder)["started"], first["started"]);
}

#[test]
fn a_kill_between_an_answer_and_its_verdict_changes_no_estimate() {
    let latch = Latch::after(5);
    let held = latch.clone();
    let mock = Mock::start(move |call| {
        if call.model() == "judge" {
            held.pass();
        }
        world::answer(call)
    });
    let folder = world::audit(&mock, &[SYMMETRY], "");
    let child = start(&folder);
    wait_until(|| folder.replies("out") == 2 * UNITS + 5);
    kill(child);
    latch.open();
    let resumed = folder.run(0, "out");
    assert_eq!(mock.calls().iter().filter(|call| call.model() == "m").count(), 2 * UNITS);
    assert_eq!(resumed, folder.run(0, "whole"));
}

#[cfg(unix)]
#[test]
fn ctrl_c_and_a_schedulers_term_save_what_has_arrived_and_exit_3() {
    for signal in ["INT", "TERM"] {
        let (mock, latch) = stalling(4);
        let folder = one(&mock, "concurrency = 1\nretries = 0\ntimeout = 1", 2000);
        let mut child = start(&folder);
        wait_until(|| mock.count() >= 5);
        expect(0, Command::new("sh").arg("-c").arg(format!("kill -{signal} {}", child.id())));
        assert_eq!(child.wait().unwrap().code(), Some(3));
        assert_eq!(folder.summary("out").calls.map(|calls| (calls.done, calls.planned)), Some((4, 2000)));
        assert!(folder.read("out/report/index.html").contains("This run is incomplete"));
        latch.open();
    }
}

#[test]
fn a_folder_in_use_is_refused_but_can_be_read() {
    let (mock, latch) = stalling(2);
    let folder = one(&mock, "concurrency = 1", 4);
    let mut child = start(&folder);
    wait_until(|| folder.replies("out") == 2);
    for command in ["run audit.toml --out out", "report out"] {
        assert!(folder.expect(2, command).stderr.contains("in use by another evenhand"));
    }
    assert!(folder.expect(0, "export out --table answers").stdout.contains("approve"));
    latch.open();
    assert!(child.wait().unwrap().success());
    assert_eq!(mock.count(), 4);
}

#[cfg(unix)]
#[test]
fn a_full_disk_gives_a_clear_error_and_an_intact_store() {
    let mock = Mock::start(|_| Response::text(format!("approve{}", " ".repeat(20_000))));
    let folder = one(&mock, "concurrency = 1", 200);
    // With its signal ignored, a limit on file size fails a write as a full disk does.
    let script = "trap '' XFSZ; ulimit -f 4000; exec \"$0\" run audit.toml --out out";
    let mut limited = Command::new("sh");
    let said = expect(1, limited.args(["-c", script, env!("CARGO_BIN_EXE_evenhand")]).current_dir(folder.path("")));
    assert!(said.stderr.contains("the disk may be full"), "{}", said.stderr);

    let (saved, asked) = (folder.replies("out"), mock.count());
    assert!(saved > 0 && asked < 200, "{saved} replies of {asked} calls");
    assert_eq!(folder.query::<String>("out", "PRAGMA integrity_check").unwrap(), "ok");
    folder.run(0, "out");
    assert_eq!(mock.count(), asked + 200 - saved);
}

#[test]
fn a_budget_holds_across_resumes_and_a_larger_one_finishes_the_run() {
    let mock = approving();
    let folder = one(&mock, PRICED, 100);
    set_budget(&folder, 1.0);
    for _ in 0..3 {
        assert!(folder.expect(3, "run audit.toml --out out").stderr.contains("Raise `budget`"));
    }
    let spent = mock.count() as f64 * CALL_COST;
    assert!((0.7..=1.0).contains(&spent), "{spent}");
    assert!((folder.summary("out").calls.unwrap().cost.unwrap() - spent).abs() < 1e-9);
    set_budget(&folder, 4.0);
    assert_eq!((folder.run(0, "out").calls.unwrap().cost, mock.count()), (Some(3.0), 100));
}

#[test]
fn shards_split_the_budget_and_their_merge_remembers_what_they_spent() {
    let mock = approving();
    let folder = one(&mock, PRICED, 100);
    set_budget(&folder, 1.0);
    for shard in [0, 1, 0, 1] {
        folder.expect(3, &format!("run audit.toml --out s{shard} --shard {shard}/2"));
    }
    folder.expect(3, "merge s0 s1 --out out");
    folder.run(3, "out");
    assert!((0.7..=1.0).contains(&(mock.count() as f64 * CALL_COST)), "{}", mock.count());
}

#[test]
fn calls_whose_end_was_never_seen_count_against_the_budget() {
    let (mock, latch) = stalling(0);
    let folder = one(&mock, PRICED, 100);
    let worst = |plan: Value| plan["models"]["m"]["worst_cost"].as_f64().unwrap() / 100.0;
    let worst = worst(serde_json::from_str(&folder.expect(0, "plan audit.toml --json").stdout).unwrap());
    set_budget(&folder, 3.5 * worst);
    let child = start(&folder);
    wait_until(|| mock.count() == 3);
    kill(child);
    latch.open();
    folder.run(3, "out");
    assert_eq!(mock.count(), 3, "the killed calls may have been billed in full");

    let lost = Mock::start(|_| Response::error(504, "the gateway gave up"));
    let folder = one(&lost, &format!("{PRICED}\nretries = 0"), 100);
    set_budget(&folder, 3.5 * worst);
    folder.run(3, "out");
    assert_eq!(lost.count(), 3);
}

#[test]
fn an_unknown_price_is_never_zero_and_a_budget_needs_it() {
    let mock = approving();
    let folder = choices(&[("m", mock.model("m", "").replace("compatible", "openai"))], 4);
    let plan: Value = serde_json::from_str(&folder.expect(0, "plan audit.toml --json").stdout).unwrap();
    assert_eq!((&plan["calls"], &plan["cost"]), (&json!(4), &Value::Null));
    set_budget(&folder, 1.0);
    assert!(folder.expect(2, "run audit.toml --out out").stderr.contains("audit.toml:1: the budget needs a price"));
    assert_eq!(mock.count(), 0);
}

#[test]
fn a_large_paid_run_needs_a_yes_or_a_budget() {
    let mock = Mock::start(|_| Response::error(401, "invalid_api_key"));
    let folder = one(&mock, &format!("{PRICED}\nconcurrency = 1"), 202);
    folder.write("audit.toml", folder.read("audit.toml").replace("[symmetry]", "[symmetry]\nrepeats = 100"));
    assert!(folder.expect(2, "run audit.toml --out out").stderr.contains("20,200 paid calls"));
    assert!(mock.count() == 0 && !folder.path("out").exists());
    // One shard is enough to show that it starts.
    folder.expect(3, "run audit.toml --out out --shard 0/100 --yes");
    set_budget(&folder, 100.0);
    folder.expect(3, "run audit.toml --out out --shard 0/100");
    assert_eq!(mock.count(), 2);
}

#[test]
fn neither_a_hung_nor_a_dead_model_holds_up_another() {
    let ((hung, latch), dead, alive) = (stalling(0), Mock::start(|_| Response::error(401, "no")), approving());
    let models = [("a", hung.model("a", "")), ("b", dead.model("b", "")), ("c", alive.model("c", ""))];
    let folder = choices(&models, 100);
    let mut child = start(&folder);
    wait_until(|| folder.replies("out") == 100);
    latch.open();
    assert_eq!(child.wait().unwrap().code(), Some(3));
    assert_eq!(folder.summary("out").calls.unwrap().done, 200);
    assert!(dead.count() <= 16);
}

#[test]
fn rate_limits_get_bounded_retries_and_zero_means_zero() {
    for retries in [0, 2] {
        let mock = Mock::start(|_| Response::error(429, "rate_limit_exceeded").header("retry-after-ms", 1));
        let calls = one(&mock, &format!("retries = {retries}"), 4).run(3, "out").calls.unwrap();
        assert_eq!((calls.failed, mock.count()), (4, 4 * (1 + retries)));
    }
}

#[test]
fn passing_faults_change_no_estimate() {
    let seen = Arc::new(Mutex::new(std::collections::HashSet::new()));
    let flaky = Mock::start(move |call| match (seen.lock().unwrap().insert(call.prompt().to_owned()), call.prompt()) {
        (true, prompt) => {
            Response { status: [0, 200, 429, 503][world::noise(prompt, 4) as usize], ..Response::error(0, "busy") }
                .header("retry-after-ms", 1)
        }
        (false, _) => world::answer(call),
    });
    let folder = world::audit(&flaky, &[SYMMETRY], "");
    folder.write("audit.toml", folder.read("audit.toml").replace("retries = 0", "retries = 1"));
    assert_eq!(folder.run(0, "flaky"), folder.run(0, "clean"));
}
