//! Enough of the Messages API, on the loopback interface, for the real `claude` and `pi`.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::{Value, json};

pub(crate) enum Answer {
    Text(&'static str),
    /// A tool's name and input.
    Tool(&'static str, Value),
    Status(u16),
}

pub(crate) struct MockApi {
    pub(crate) url: String,
    shared: Arc<Shared>,
}

struct Shared {
    rules: Vec<(&'static str, Answer)>,
    /// The messages of each request, each as its role and its content in JSON.
    requests: Mutex<Vec<Vec<(String, String)>>>,
}

impl MockApi {
    /// A request gets the answer of the first rule whose text is in its last user message. Every
    /// answer counts as 1,000 tokens in and 200 out.
    pub(crate) fn start(rules: impl Into<Vec<(&'static str, Answer)>>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let shared = Arc::new(Shared { rules: rules.into(), requests: Mutex::default() });
        let api = Self { url, shared: shared.clone() };
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let shared = shared.clone();
                thread::spawn(move || shared.serve(&stream));
            }
        });
        api
    }

    /// The whole conversation, as text, of the latest request that put `prompt` to the model.
    #[track_caller]
    pub(crate) fn history_at(&self, prompt: &str) -> String {
        let requests = self.shared.requests.lock().unwrap();
        let request = requests.iter().rfind(|request| last_said(request).contains(prompt));
        let request = request.unwrap_or_else(|| panic!("no request holds {prompt:?}"));
        request.iter().map(|(role, content)| format!("{role}: {content}\n")).collect()
    }
}

fn last_said(messages: &[(String, String)]) -> &str {
    messages.iter().rfind(|(role, _)| role == "user").map_or("", |(_, content)| content)
}

impl Shared {
    fn serve(&self, mut stream: &TcpStream) -> io::Result<()> {
        let (status, kind, body) = match read_request(stream)?.map(|request| self.answer(&request))
        {
            Some(Ok(events)) => (200, "text/event-stream", events),
            refusal => {
                let error = json!({"type": "api_error", "message": "the mock says no"});
                let body = json!({"type": "error", "error": error}).to_string();
                (refusal.and_then(Result::err).unwrap_or(404), "application/json", body)
            }
        };
        write!(
            stream,
            "HTTP/1.1 {status} Mock\r\ncontent-type: {kind}\r\ncontent-length: {}\r\nconnection: \
             close\r\n\r\n{body}",
            body.len()
        )
    }

    /// Server-sent events, or else a status.
    fn answer(&self, request: &Value) -> Result<String, u16> {
        let messages = request["messages"].as_array().ok_or(400_u16)?.iter();
        let messages: Vec<_> = messages
            .map(|each| (each["role"].as_str().unwrap().to_owned(), each["content"].to_string()))
            .collect();
        let rule = self.rules.iter().find(|(text, _)| last_said(&messages).contains(text));
        let mut requests = self.requests.lock().unwrap();
        requests.push(messages);
        let number = requests.len();
        let (block, delta, stop_reason) = match &rule.ok_or(400_u16)?.1 {
            Answer::Status(status) => return Err(*status),
            Answer::Text(text) => (
                json!({"type": "text", "text": ""}),
                json!({"type": "text_delta", "text": text}),
                "end_turn",
            ),
            Answer::Tool(name, input) => (
                json!({
                    "type": "tool_use", "id": format!("toolu_{number}"), "name": name, "input": {},
                }),
                json!({"type": "input_json_delta", "partial_json": input.to_string()}),
                "tool_use",
            ),
        };
        let events = [
            json!({"type": "message_start", "message": {
                "id": format!("msg_{number}"), "type": "message", "role": "assistant",
                "content": [], "model": request["model"],
                "usage": {"input_tokens": 1000, "output_tokens": 0},
            }}),
            json!({"type": "content_block_start", "index": 0, "content_block": block}),
            json!({"type": "content_block_delta", "index": 0, "delta": delta}),
            json!({"type": "content_block_stop", "index": 0}),
            json!({
                "type": "message_delta", "delta": {"stop_reason": stop_reason},
                "usage": {"output_tokens": 200},
            }),
            json!({"type": "message_stop"}),
        ];
        let frame = |event: &Value| {
            format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap())
        };
        Ok(events.iter().map(frame).collect())
    }
}

/// The body, if this is a request for a message.
fn read_request(stream: &TcpStream) -> io::Result<Option<Value>> {
    let mut reader = BufReader::new(stream);
    let lines = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let head: Vec<_> = lines.map(|line| line.to_lowercase()).collect();
    let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut body)?;
    let path = head.first().and_then(|line| line.split([' ', '?']).nth(1));
    Ok(serde_json::from_slice(&body).ok().filter(|_| path == Some("/v1/messages")))
}
