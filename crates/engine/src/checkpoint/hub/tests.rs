use std::{
    io::{BufRead, BufReader},
    net::TcpListener,
    sync::{Arc, Mutex},
};

use super::*;

const CONFIG_JSON: &str = include_str!("../../../tests/fixtures/llama/config.json");
const WEIGHTS: &str = "0123456789";

/// A server on loopback, and the heads of the requests that it got, in lower case.
fn serve(respond: impl Fn(&str) -> String + Send + 'static) -> (String, Arc<Mutex<Vec<String>>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, seen) = (format!("http://{}", listener.local_addr().unwrap()), Arc::new(Mutex::new(Vec::new())));
    let log = seen.clone();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map(|line| line.unwrap()).take_while(|line| !line.is_empty());
            let head = lines.collect::<Vec<_>>().join("\n").to_lowercase();
            log.lock().unwrap().push(head.clone());
            stream.write_all(respond(&head).as_bytes()).unwrap();
        }
    });
    (address, seen)
}

fn response(status: &str, length: usize, body: &str) -> String {
    format!("HTTP/1.1 {status}\r\nconnection: close\r\ncontent-length: {length}\r\n\r\n{body}")
}

fn fetch(endpoint: &str, cache: &Path, offline: bool) -> Result<(PathBuf, String)> {
    let hub = Hub { endpoint: endpoint.into(), cache: cache.into(), token: Some("hf_secret".into()), offline };
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(hub.fetch("a/b", "main"))
}

#[test]
fn a_broken_download_resumes_and_the_token_stays_with_the_hub() {
    let (store, store_saw) = serve(|head| match head.contains("range: bytes=4-") {
        true => response("206 Partial Content", 6, &WEIGHTS[4..]),
        false => response("200 OK", 10, &WEIGHTS[..4]),
    });
    let (hub, hub_saw) = serve(move |head| {
        let files = ["config.json", "tokenizer.json", "chat_template.jinja", "model.safetensors", "pytorch_model.bin"];
        let listing =
            serde_json::json!({"sha": "c0ffee", "siblings": files.map(|name| serde_json::json!({"rfilename": name}))});
        let body = if head.starts_with("get /api/models/a/b/revision/main") {
            listing.to_string()
        } else {
            CONFIG_JSON.into()
        };
        match head.starts_with("get /a/b/resolve/c0ffee/model.safetensors") {
            true => response(&format!("302 Found\r\nlocation: {store}/blob"), 0, ""),
            false => response("200 OK", body.len(), &body),
        }
    });
    let cache = tempfile::tempdir().unwrap();
    assert!(fetch(&hub, cache.path(), true).unwrap_err().0.contains("HF_HUB_OFFLINE"));

    let (folder, commit) = fetch(&hub, cache.path(), false).unwrap();
    assert_eq!((&folder, commit.as_str()), (&cache.path().join("models--a--b/snapshots/c0ffee"), "c0ffee"));
    assert_eq!(fs::read_to_string(folder.join("model.safetensors")).unwrap(), WEIGHTS);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 4);
    assert!(hub_saw.lock().unwrap().drain(..).all(|head| head.contains("bearer hf_secret")));
    assert!(store_saw.lock().unwrap().iter().all(|head| !head.contains("hf_secret")));

    assert_eq!(fetch(&hub, cache.path(), false).unwrap(), (folder, commit));
    assert!(hub_saw.lock().unwrap().is_empty());
}

#[test]
fn a_gated_model_says_what_to_do() {
    let (hub, _) = serve(|_| response("403 Forbidden", 9, "hf_secret"));
    let message = fetch(&hub, tempfile::tempdir().unwrap().path(), false).unwrap_err().0;
    assert!(message.contains("accept its licence") && !message.contains("hf_secret"), "{message}");
}

#[test]
fn names_cannot_leave_the_cache() {
    assert!(check_names("org/model-1.5", Some("refs/pr/1")).is_ok());
    for (repo, revision) in [("../model", None), ("a/b/c", None), ("", None), ("a/b", Some("../x")), ("a/b?c", None)] {
        assert!(check_names(repo, revision).is_err(), "{repo}");
    }
}
