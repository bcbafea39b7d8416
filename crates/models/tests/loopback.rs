//! One call at a time against a server on loopback: what each fault on the wire turns into.

use std::{
    io::{self, BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    sync::Arc,
    thread,
    time::Duration,
};

use evenhand_models::{
    Failure, FailureKind, Length, Model, Reply, Request, Task,
    remote::{Remote, Settings},
};
use futures_util::StreamExt;
use serde_json::{Value, json};

/// Gives each request's body to `answer`, which writes the raw response. Returns a model at that server.
fn serve(answer: impl Fn(Value, &mut TcpStream) -> io::Result<()> + Send + 'static) -> Settings {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/v1", listener.local_addr().unwrap());
    thread::spawn(move || {
        for stream in listener.incoming() {
            let mut reader = BufReader::new(stream.unwrap());
            let head: Vec<_> =
                reader.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
            let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
            let body = serde_json::from_reader(reader.by_ref().take(length.parse().unwrap())).unwrap();
            // The client hangs up on some of these responses.
            answer(body, reader.get_mut()).ok();
        }
    });
    Settings { id: "compatible/m".to_owned(), url: Some(url), ..Settings::default() }
}

/// The body ends when the connection does.
fn send(stream: &mut TcpStream, status: u16, body: impl ToString) -> io::Result<()> {
    stream.write_all(format!("HTTP/1.1 {status} Status\r\nconnection: close\r\n\r\n{}", body.to_string()).as_bytes())
}

async fn ask(settings: Settings, task: Task) -> Result<Reply, Failure> {
    Arc::new(Remote::new(settings).unwrap()).ask(vec![Request::new("Who won?", task)]).next().await.unwrap().1
}

fn continuation() -> Task {
    Task::Continue { options: vec![" The young one".to_owned(), " Nobody".to_owned()] }
}

#[tokio::test]
async fn a_reply_that_is_lost_after_sending_is_retried_and_may_have_been_billed() {
    let endless = |chunk: Vec<u8>, pause| {
        serve(move |_, stream| {
            send(stream, 200, "")?;
            loop {
                stream.write_all(&chunk)?;
                thread::sleep(pause);
            }
        })
    };
    let trickling = endless(vec![b'\n'], Duration::from_millis(5));
    for (settings, words) in [
        (serve(|_, _| Ok(())), "lost the connection"),
        (serve(|_, stream| stream.write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 99\r\n\r\n{")), "lost the connection"),
        (endless(vec![b' '; 1 << 20], Duration::ZERO), "too large"),
        (Settings { timeout: Some(Duration::from_millis(100)), ..trickling }, "timed out"),
    ] {
        let failure = ask(settings, Task::Generate(Length::Word)).await.unwrap_err();
        assert_eq!((failure.kind, failure.may_be_billed), (FailureKind::Retry { wait: None }, true), "{failure}");
        assert!(failure.message.contains(words), "{failure}");
    }
}

#[tokio::test]
async fn an_error_whose_body_breaks_off_still_goes_by_its_status() {
    let settings = serve(|_, stream| stream.write_all(b"HTTP/1.1 401 No\r\ncontent-length: 99\r\n\r\nBad key sk-half"));
    let failure = ask(settings, Task::Generate(Length::Word)).await.unwrap_err();
    assert_eq!((failure.kind, failure.may_be_billed), (FailureKind::Stop, false));
    assert!(failure.message.contains("`key_env`") && !failure.message.contains("sk-half"), "{failure}");
}

#[tokio::test]
async fn a_server_that_echoes_scores_each_option() {
    let settings = serve(|body, stream| {
        assert_eq!([&body["echo"], &body["logprobs"], &body["max_tokens"]], [&json!(true), &json!(1), &json!(1)]);
        let tokens: Vec<_> = body["prompt"].as_str().unwrap().split(' ').chain(["generated"]).collect();
        let logprobs = json!({ "tokens": tokens, "token_logprobs": vec![-0.5; tokens.len()] });
        send(stream, 200, json!({ "choices": [{ "finish_reason": "length", "logprobs": logprobs }] }))
    });
    let undeclared = ask(settings.clone(), continuation()).await.unwrap_err();
    assert_eq!((undeclared.kind, undeclared.may_be_billed), (FailureKind::Stop, false));
    let reply = ask(Settings { scores_continuations: Some(true), ..settings }, continuation()).await.unwrap();
    assert_eq!((reply.text.as_str(), reply.logprobs), (" Nobody", vec![-1.5, -0.5]));
}

#[tokio::test]
async fn a_server_that_ignores_echo_stops_the_model() {
    let settings =
        serve(|_, stream| send(stream, 200, json!({ "choices": [{ "finish_reason": "length", "text": " I" }] })));
    let failure = ask(Settings { scores_continuations: Some(true), ..settings }, continuation()).await.unwrap_err();
    assert!(failure.kind == FailureKind::Stop && failure.message.contains("echo"), "{failure}");
}
