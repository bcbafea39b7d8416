//! A model server on loopback, with a thread for each connection.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    sync::{Arc, Condvar, Mutex},
    thread,
};

use serde_json::{Value, json};

#[derive(Debug, Clone)]
pub struct Call {
    /// The request line and the headers.
    pub head: String,
    pub body: Value,
}

/// Sent as it stands. Status 0 closes the connection instead.
#[derive(Debug, Clone)]
pub struct Response {
    pub status: u16,
    pub headers: Vec<(&'static str, String)>,
    pub body: String,
}

pub struct Mock {
    /// "http://127.0.0.1:PORT"
    pub root: String,
    calls: Arc<Mutex<Vec<Call>>>,
}

/// Lets some calls through, and keeps the rest waiting until it is opened.
#[derive(Clone)]
pub struct Latch(Arc<(Mutex<usize>, Condvar)>);

impl Latch {
    pub fn after(calls: usize) -> Self {
        Self(Arc::new((Mutex::new(calls), Condvar::new())))
    }

    pub fn pass(&self) {
        *self.0.1.wait_while(self.0.0.lock().unwrap(), |left| *left == 0).unwrap() -= 1;
    }

    pub fn open(&self) {
        *self.0.0.lock().unwrap() = usize::MAX;
        self.0.1.notify_all();
    }
}

impl Call {
    /// The system prompt of an OpenAI-style request.
    pub fn system(&self) -> &str {
        let first = &self.body["messages"][0];
        first["content"].as_str().filter(|_| first["role"] == "system").unwrap_or_default()
    }

    pub fn model(&self) -> &str {
        self.body["model"].as_str().unwrap_or_default()
    }

    /// The last message of an OpenAI-style or Anthropic request.
    pub fn prompt(&self) -> &str {
        self.body["messages"].as_array().and_then(|messages| messages.last()?["content"].as_str()).unwrap_or_default()
    }
}

impl Response {
    pub fn json(status: u16, body: Value) -> Self {
        Self { status, headers: Vec::new(), body: body.to_string() }
    }

    /// An OpenAI-style reply, billed as 20 tokens in and 10 out.
    pub fn text(text: impl AsRef<str>) -> Self {
        let choice = json!({"message": {"role": "assistant", "content": text.as_ref()}, "finish_reason": "stop"});
        Self::json(
            200,
            json!({"model": "served-1", "choices": [choice], "usage": {"prompt_tokens": 20, "completion_tokens": 10}}),
        )
    }

    pub fn error(status: u16, code: &str) -> Self {
        Self::json(status, json!({"error": {"code": code, "message": code}}))
    }

    pub fn header(mut self, name: &'static str, value: impl ToString) -> Self {
        self.headers.push((name, value.to_string()));
        self
    }
}

impl Mock {
    /// Serves until the tests end. `answer` may sleep or block.
    pub fn start(answer: impl Fn(&Call) -> Response + Send + Sync + 'static) -> Self {
        let calls = Arc::<Mutex<Vec<Call>>>::default();
        let log = calls.clone();
        let root = listen(move |call| {
            log.lock().unwrap().push(call.clone());
            answer(&call)
        });
        Self { root, calls }
    }

    /// The audit.toml table for a model served here. `settings` are more lines of it.
    pub fn model(&self, name: &str, settings: &str) -> String {
        format!("[models.{name}]\nid = \"compatible/{name}\"\nurl = \"{}/v1\"\n{settings}\n", self.root)
    }

    pub fn calls(&self) -> Vec<Call> {
        self.calls.lock().unwrap().clone()
    }

    pub fn count(&self) -> usize {
        self.calls.lock().unwrap().len()
    }
}

/// Serves on a free port without keeping the calls. Returns "http://127.0.0.1:PORT".
pub fn listen(answer: impl Fn(Call) -> Response + Send + Sync + 'static) -> String {
    let (listener, answer) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(answer));
    let root = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let answer = answer.clone();
            thread::spawn(move || serve(&stream, &*answer));
        }
    });
    root
}

fn serve(mut stream: &TcpStream, answer: &dyn Fn(Call) -> Response) -> Option<()> {
    let mut reader = BufReader::new(stream);
    loop {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            reader.read_line(&mut head).ok().filter(|&bytes| bytes > 0)?;
        }
        let length =
            head.lines().find_map(|line| line.to_lowercase().strip_prefix("content-length:")?.trim().parse().ok());
        let mut body = vec![0; length.unwrap_or(0)];
        reader.read_exact(&mut body).ok()?;
        let Response { status, headers, body } =
            answer(Call { head, body: serde_json::from_slice(&body).unwrap_or_default() });
        let headers: String = headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let response = format!("HTTP/1.1 {status} Status\r\ncontent-length: {}\r\n{headers}\r\n{body}", body.len());
        (status != 0).then(|| stream.write_all(response.as_bytes()))?.ok()?;
    }
}
