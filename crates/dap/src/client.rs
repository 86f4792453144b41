//! Messages from and to the editor.

use std::cell::Cell;
use std::io::{self, BufRead, Read, Write};
use std::thread;

use anyhow::{Context, Result};
use dapts::{IEvent, OutputEvent, OutputEventCategory, Request, event};
use serde_json::{Value, json};
use tokio::sync::mpsc;

/// Ends when stdin does.
pub(crate) fn requests() -> mpsc::UnboundedReceiver<Result<Request>> {
    let (sender, requests) = mpsc::unbounded_channel();
    thread::spawn(move || {
        let mut stdin = io::stdin().lock();
        std::iter::from_fn(|| read(&mut stdin).transpose()).all(|it| sender.send(it).is_ok())
    });
    requests
}

fn read(input: &mut impl BufRead) -> Result<Option<Request>> {
    let mut length = None;
    loop {
        let Some(header) = input.lines().next().transpose()? else { return Ok(None) };
        match header.strip_prefix("Content-Length:") {
            Some(number) => length = number.trim().parse().ok(),
            None if header.is_empty() => break,
            None => {}
        }
    }
    let body = input.take(length.context("a message on stdin has no `Content-Length`")?);
    serde_json::from_reader(body).context("a message on stdin is not a request")
}

#[derive(Default)]
pub(crate) struct Client {
    sent: Cell<u64>,
}

impl Client {
    pub(crate) fn respond(&self, request: &Request, outcome: Result<Value>) {
        let mut response = json!({
            "type": "response",
            "request_seq": request.seq,
            "command": request.command,
            "success": outcome.is_ok(),
        });
        let body = outcome.unwrap_or_else(|error| {
            response["message"] = format!("{error:#}").into();
            json!({})
        });
        self.send(response, body);
    }

    pub(crate) fn emit<E: IEvent>(&self, body: E::Body) {
        self.send(json!({ "type": "event", "event": E::EVENT }), json!(body));
    }

    pub(crate) fn write(&self, category: OutputEventCategory, output: String) {
        let category = Some(category);
        self.emit::<event::Output>(OutputEvent { category, output, ..OutputEvent::default() });
    }

    /// A line of the debugger's own.
    pub(crate) fn say(&self, line: &str) {
        self.write(OutputEventCategory::Console, format!("{}\n", line.trim_end()));
    }

    fn send(&self, mut message: Value, body: Value) {
        self.sent.update(|sent| sent + 1);
        message["seq"] = self.sent.get().into();
        if !body.is_null() {
            message["body"] = body;
        }
        let (text, mut stdout) = (message.to_string(), io::stdout().lock());
        // A client that has gone has closed stdin too, which ends the session.
        let _ = write!(stdout, "Content-Length: {}\r\n\r\n{text}", text.len())
            .and_then(|()| stdout.flush());
    }
}
