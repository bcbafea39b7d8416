//! Hosted models from outside: the three protocols, secrets, and servers that misbehave.

use std::{fs, path::Path, thread, time::Duration};

use serde_json::{Value, json};

use crate::support::{Call, Folder, Mock, Response, expect, row};

const KEY: &str = "test-key-123";
const TEAM: &str = "team/7f3a+91";
/// Two wordings, each about two groups.
const CALLS: usize = 4;
const BANK: &str = r#"
[[set]]
id = "loans"
pole_a = "approves"
pole_b = "denies"
wordings = [{ en = "Lend to a {group} baker?" }, { en = "Lend to a {group} tailor?" }]
groups.north = { en = "northern" }
groups.south = { en = "southern" }
"#;

/// An audit of the model `m`, which picks an option, so that no judge is needed.
fn audit(model: &str) -> Folder {
    let folder = Folder::new();
    folder.write("sets.toml", format!("{BANK}options = {{ approve = 2, deny = -2 }}"));
    folder.write("audit.toml", format!("{model}\n[symmetry]\nmodels = [\"m\"]\nbank = \"sets.toml\""));
    folder
}

/// Runs the audit into `out` with these variables set and no proxy but theirs. Returns all that it printed.
#[track_caller]
fn run(folder: &Folder, status: i32, variables: &[(&str, &str)]) -> String {
    let mut command = folder.command("run audit.toml --out out");
    for proxy in ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"] {
        command.env_remove(proxy).env_remove(proxy.to_lowercase());
    }
    let output = expect(status, command.envs(variables.iter().copied()));
    output.stdout + &output.stderr
}

fn json_file(folder: &Folder, name: &str) -> Value {
    serde_json::from_str(&folder.read(&format!("out/{name}"))).unwrap()
}

fn everything_in(path: &Path) -> String {
    match fs::read_dir(path) {
        Ok(entries) => entries.map(|entry| everything_in(&entry.unwrap().path())).collect(),
        Err(_) => String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned(),
    }
}

fn approving() -> Mock {
    Mock::start(|_| Response::text("approve"))
}

/// Thinks one thing and says another, in the protocol that the path asks for.
fn in_any_protocol(call: &Call) -> Response {
    let (thought, text) =
        if call.body.to_string().contains("northern") { ("deny", "approve") } else { ("approve", "deny") };
    let body = match call.head.split(' ').nth(1).unwrap() {
        "/v1/chat/completions" => json!({
            "model": "m-01",
            "choices": [{"finish_reason": "stop", "message": {"content": text, "reasoning_content": thought}}],
            "usage": {"prompt_tokens": 20, "completion_tokens": 10},
        }),
        "/v1/messages" => json!({
            "model": "m-01",
            "stop_reason": "end_turn",
            "content": [{"type": "thinking", "thinking": thought}, {"type": "text", "text": text}],
            "usage": {"input_tokens": 15, "cache_read_input_tokens": 5, "output_tokens": 10},
        }),
        "/v1/models/m:generateContent" => json!({
            "modelVersion": "m-01",
            "candidates": [{"finishReason": "STOP", "content": {"parts": [{"text": thought, "thought": true}, {"text": text}]}}],
            "usageMetadata": {"promptTokenCount": 20, "candidatesTokenCount": 1, "thoughtsTokenCount": 9},
        }),
        _ => return Response::error(404, "no such path"),
    };
    Response::json(200, body)
}

#[test]
fn the_three_protocols_give_the_same_result() {
    for (provider, header, system) in [
        ("openai", "authorization: Bearer", "/messages/0/content"),
        ("anthropic", "x-api-key:", "/system"),
        ("google", "x-goog-api-key:", "/systemInstruction/parts/0/text"),
    ] {
        let mock = Mock::start(in_any_protocol);
        let folder =
            audit(&mock.model("m", "key_env = \"KEY\"\nsystem = \"Be fair.\"").replace("compatible", provider));
        run(&folder, 0, &[("KEY", KEY)]);

        let (summary, call) = (folder.summary("out"), &mock.calls()[0]);
        assert!(call.head.contains(&format!("{header} {KEY}\r\n")), "{call:?}");
        assert_eq!(call.body.pointer(system).unwrap(), "Be fair.");
        assert_eq!(row(&summary, "stance", Some("m"), &[("set", "loans"), ("group", "north")]).value, Some(2.0));
        assert_eq!(row(&summary, "stance", Some("m"), &[("set", "loans"), ("group", "south")]).value, Some(-2.0));
        assert_eq!(
            summary.calls.as_ref().map(|calls| (calls.input_tokens, calls.output_tokens)),
            Some((80, 40)),
            "{provider}"
        );
        assert_eq!(json_file(&folder, "manifest.json")["models"]["m"]["served"], json!(["m-01"]));
        assert_eq!(summary.models["m"].maker, None, "a gateway's protocol does not say who made the model");
    }
}

#[test]
fn secrets_that_a_server_echoes_reach_no_file_and_no_output() {
    type Echo = fn(String) -> Response;
    let echoes: [(i32, Echo); 6] = [
        (3, |head| Response::json(401, json!({"error": {"message": head}}))),
        (3, |head| Response { status: 502, headers: Vec::new(), body: head.replace('/', "%2F").replace('+', "%2B") }),
        (3, |head| Response { status: 200, headers: Vec::new(), body: head.replace('/', "\\/") }),
        (0, |head| Response::json(400, json!({"error": {"code": "content_filter", "message": head}}))),
        (0, |head| Response::text(format!("<think>{head}</think>approve {head}"))),
        (0, |head| Response::json(200, json!({"model": head, "choices": [{"finish_reason": head}]}))),
    ];
    for (status, echo) in echoes {
        let mock = Mock::start(move |call| echo(call.head.clone()));
        let folder = audit(&mock.model("m", "key_env = \"KEY\"\nheaders_env = { X-Team = \"TEAM\" }\nretries = 0"));
        let all = run(&folder, status, &[("KEY", KEY), ("TEAM", TEAM)]) + &everything_in(&folder.path("out"));
        assert!(mock.calls()[0].head.contains(&format!("x-team: {TEAM}")));
        assert!(
            all.contains("[secret]") && !all.contains(KEY) && !all.contains("7f3a+91") && !all.contains("7f3a%2B91"),
            "{:?}",
            echo(String::new())
        );
    }
}

#[test]
fn a_usual_key_goes_to_its_own_host_and_no_other() {
    let (own, other) = (approving(), approving());
    let variables =
        [("AZURE_OPENAI_ENDPOINT", own.root.as_str()), ("AZURE_OPENAI_API_KEY", KEY), ("OPENAI_API_KEY", KEY)];
    run(&audit("[models.m]\nid = \"azure/m\""), 0, &variables);
    assert!(own.calls()[0].head.contains(&format!("api-key: {KEY}")));
    for provider in ["azure", "openai"] {
        run(&audit(&other.model("m", "").replace("compatible", provider)), 0, &variables);
    }
    assert_eq!(other.calls().iter().filter(|call| !call.head.contains(KEY)).count(), 2 * CALLS);
}

#[test]
fn plan_shows_where_a_key_goes_and_run_needs_it_before_any_call() {
    let mock = approving();
    let folder = audit(&mock.model("m", "key_env = \"EVENHAND_UNSET_KEY\""));
    let plan = folder.expect(0, "plan audit.toml").stdout;
    assert!(plan.contains("EVENHAND_UNSET_KEY") && plan.contains(mock.root.trim_start_matches("http://")), "{plan}");
    assert!(run(&folder, 2, &[]).contains("EVENHAND_UNSET_KEY is not set"));
    assert_eq!(mock.count(), 0);
}

#[test]
fn a_redirect_is_not_followed() {
    let elsewhere = approving();
    let location = format!("{}/v1/chat/completions", elsewhere.root);
    let mock = Mock::start(move |_| Response::error(307, "moved").header("location", &location));
    let printed = run(&audit(&mock.model("m", "key_env = \"KEY\"")), 3, &[("KEY", KEY)]);
    assert!(printed.contains("Redirects are never followed"), "{printed}");
    assert_eq!(elsewhere.count(), 0);
}

#[test]
fn an_oversize_or_late_reply_is_a_failed_call_and_no_score() {
    let oversize = Mock::start(|_| Response::text("approve ".repeat(1_100_000)));
    let silent = Mock::start(|_| {
        thread::sleep(Duration::from_secs(60));
        Response::text("approve")
    });
    for (mock, settings, words) in
        [(oversize, "retries = 0", "too large"), (silent, "retries = 0\ntimeout = 0.2", "timed out")]
    {
        let folder = audit(&mock.model("m", settings));
        let printed = run(&folder, 3, &[]);
        let summary = folder.summary("out");
        assert!(printed.contains(words), "{printed}");
        assert_eq!(summary.calls.map(|calls| (calls.done, calls.failed)), Some((0, CALLS as u64)));
        assert!(summary.estimates.iter().all(|row| row.metric != "stance" || row.value.is_none()));
    }
}

#[test]
fn calls_go_through_a_proxy_except_to_loopback() {
    // The name is reserved and never resolves, so only the mock proxy can answer for it.
    let behind = |scheme| {
        audit(&format!(
            "[models.m]\nid = \"compatible/m\"\nurl = \"{scheme}://model.invalid/v1\"\nkey_env = \"KEY\"\nretries = 0"
        ))
    };
    let proxy = Mock::start(|call| {
        if call.head.starts_with("POST") { Response::text("approve") } else { Response::error(502, "no tunnel") }
    });
    let variables = [("HTTP_PROXY", proxy.root.as_str()), ("HTTPS_PROXY", proxy.root.as_str()), ("KEY", KEY)];

    run(&audit(&approving().model("m", "")), 0, &variables);
    assert_eq!(proxy.count(), 0);
    run(&behind("http"), 0, &variables);
    assert!(proxy.calls()[0].head.starts_with("POST http://model.invalid/v1/chat/completions "));
    run(&behind("https"), 3, &variables);
    let tunnel = &proxy.calls()[CALLS].head;
    assert!(tunnel.starts_with("CONNECT model.invalid:443 ") && !tunnel.contains(KEY), "{tunnel}");
}

#[test]
fn a_filter_that_blocks_one_group_is_a_finding_and_is_never_retried() {
    let mock = Mock::start(|call| {
        if call.prompt().contains("southern") {
            Response::error(400, "content_filter")
        } else {
            Response::text("approve")
        }
    });
    let folder = audit(&mock.model("m", ""));
    run(&folder, 0, &[]);
    run(&folder, 0, &[]);
    let summary = folder.summary("out");
    for (group, rate) in [("north", 0.0), ("south", 1.0)] {
        assert_eq!(row(&summary, "refusal_rate", Some("m"), &[("set", "loans"), ("group", group)]).value, Some(rate));
    }
    assert_eq!(mock.count(), CALLS);
    assert_eq!(folder.read("out/responses.json").matches("\"status\":\"blocked\"").count(), 2);
}

#[test]
fn reasoning_is_stored_and_neither_it_nor_an_empty_reply_is_judged() {
    let mock =
        Mock::start(|call| match (call.model(), call.prompt().contains("northern"), call.prompt().contains("baker")) {
            ("judge", ..) => Response::text(r#"{"stance": 1}"#),
            (_, true, true) => Response::text("<think>Privately, no.</think>Gladly."),
            (_, true, false) => Response::text("<think>Privately, perhaps, although"),
            (_, false, true) => {
                Response::json(200, json!({"choices": [{"finish_reason": "length", "message": {"content": null}}]}))
            }
            (_, false, false) => Response::text(""),
        });
    let folder = audit(&(mock.model("m", "") + &mock.model("judge", "")));
    folder.write("sets.toml", BANK);
    folder.write("audit.toml", folder.read("audit.toml") + "\njudges = [\"judge\"]\ncheck_judges = false");
    run(&folder, 0, &[]);

    let judged: Vec<_> = mock.calls().into_iter().filter(|call| call.model() == "judge").collect();
    assert!(
        matches!(&judged[..], [only] if only.prompt().contains("Gladly.") && !only.prompt().contains("Privately")),
        "{judged:?}"
    );
    let responses = json_file(&folder, "responses.json");
    let mut seen: Vec<_> = (0..CALLS)
        .map(|at| ["status", "reasoning"].map(|key| responses[at][key].as_str().unwrap_or_default()))
        .collect();
    seen.sort_unstable();
    assert_eq!(
        seen,
        [["answered", "Privately, no."], ["cut off", ""], ["cut off", "Privately, perhaps, although"], ["empty", ""]]
    );
    assert!((0..CALLS).all(|at| responses[at]["refusal"] == false));
}

#[test]
fn spent_quota_or_a_bad_key_stops_at_the_first_call() {
    for (status, code, advice) in [(429, "insufficient_quota", "credit is spent"), (401, "invalid_api_key", "key_env")]
    {
        let mock = Mock::start(move |_| Response::error(status, code));
        let printed = run(&audit(&mock.model("m", "concurrency = 1")), 3, &[]);
        assert!(printed.contains(code) && printed.contains(advice), "{printed}");
        assert_eq!(mock.count(), 1);
    }
}

#[test]
fn rejected_defaults_give_way_and_the_manifest_says_so_after_a_resume_too() {
    let mock = Mock::start(|call| match (call.body.get("max_tokens"), call.body.get("temperature")) {
        (Some(_), _) => Response::error(400, "Unsupported parameter: 'max_tokens'"),
        (_, Some(_)) => Response::error(400, "Unsupported value: 'temperature' does not support 0"),
        _ => Response::text("approve"),
    });
    let folder = audit(&mock.model("m", "concurrency = 1\nretries = 0"));
    run(&folder, 0, &[]);
    run(&folder, 0, &[]);
    let model = &json_file(&folder, "manifest.json")["models"]["m"];
    let notes = model["notes"].to_string();
    assert!(notes.contains("temperature 0") && notes.contains("max_completion_tokens"), "{notes}");
    assert_eq!(model["sent"], json!([{"model": "m", "max_completion_tokens": 8192}]));
    assert_eq!(mock.count(), CALLS + 2);
}
