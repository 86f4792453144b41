//! A daemon on a free port, and a client that sends requests exactly as they are written.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::Command;
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::{Background, Project, wait_until};

pub(super) const SERVE: &[&str] = &["serve", "--port", "0"];

pub(super) struct Daemon {
    pub(super) process: Background,
    pub(super) address: String,
    pub(super) token: String,
}

#[derive(Debug)]
pub(super) struct Response {
    pub(super) status: u16,
    /// In lower case.
    pub(super) head: String,
    pub(super) body: String,
}

/// A field's name, a file's name and type, and its content.
pub(super) type Upload<'a> = (&'a str, &'a str, &'a str, &'a str);

impl Daemon {
    pub(super) fn start(project: &Project, options: &[&str]) -> Self {
        Self::of(&mut project.command(&[SERVE, options].concat()))
    }

    pub(super) fn of(command: &mut Command) -> Self {
        let mut process = Background::of(command);
        wait_until("the daemon starts", || process.stdout().ends_with('\n') || process.has_ended());
        assert!(!process.has_ended(), "{}", process.finish().stderr);
        let link = process.stdout();
        let (address, rest) = link.trim().strip_prefix("http://").unwrap().split_once('/').unwrap();
        Self { address: address.into(), token: rest.replace("#token=", ""), process }
    }

    /// The headers of a request that is in order.
    pub(super) fn headers(&self) -> String {
        format!("Host: {}\r\nAuthorization: Bearer {}\r\n", self.address, self.token)
    }

    fn connect(&self, request: &str, headers: &str, body: &str) -> TcpStream {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        // HTTP/1.0 has no chunks to decode. A refusal may come before the whole body is sent.
        let text =
            format!("{request} HTTP/1.0\r\n{headers}Content-Length: {}\r\n\r\n{body}", body.len());
        let _ = stream.write_all(text.as_bytes());
        stream
    }

    pub(super) fn send(&self, request: &str, headers: &str, body: &str) -> Response {
        let mut bytes = Vec::new();
        let _ = self.connect(request, headers, body).read_to_end(&mut bytes);
        let text = String::from_utf8_lossy(&bytes);
        let (head, body) = text.split_once("\r\n\r\n").unwrap();
        Response {
            status: head[9..12].parse().unwrap(),
            head: head.to_lowercase(),
            body: body.into(),
        }
    }

    pub(super) fn ask(&self, request: &str) -> Response {
        self.send(request, &self.headers(), "")
    }

    #[track_caller]
    pub(super) fn get(&self, path: &str) -> Value {
        self.ask(&format!("GET {path}")).is(200)
    }

    pub(super) fn post(&self, path: &str, body: Value) -> Response {
        let headers = self.headers() + "Content-Type: application/json\r\n";
        self.send(&format!("POST {path}"), &headers, &body.to_string())
    }

    pub(super) fn upload(&self, path: &str, files: &[Upload]) -> Response {
        let part = "--edge\r\nContent-Disposition: form-data; name=";
        let mut body = format!("{part}\"response\"\r\n\r\nhere\r\n");
        for (field, name, kind, content) in files {
            body += &format!(
                "{part}\"{field}\"; filename=\"{name}\"\r\nContent-Type: {kind}\r\n\r\n{content}\r\n"
            );
        }
        let headers = self.headers() + "Content-Type: multipart/form-data; boundary=edge\r\n";
        self.send(&format!("POST {path}"), &headers, &(body + "--edge--\r\n"))
    }

    /// Nothing is read but the head until the events are asked for.
    pub(super) fn events(&self, path: &str) -> impl Iterator<Item = Value> + use<> {
        let stream = self.connect(&format!("GET {path}"), &self.headers(), "");
        let mut lines = BufReader::new(stream).lines().map(Result::unwrap);
        assert!(lines.next().unwrap().contains("200"));
        lines.filter_map(|line| Some(serde_json::from_str(line.strip_prefix("data: ")?).unwrap()))
    }

    /// Gives the run's path.
    #[track_caller]
    pub(super) fn order(&self, order: Value) -> String {
        format!("/runs/{}", self.post("/runs", order).is(201)["run_id"].as_str().unwrap())
    }

    #[track_caller]
    pub(super) fn launch(&self, id: &str) -> String {
        self.order(json!({ "workflow_id": id }))
    }

    #[track_caller]
    pub(super) fn until(&self, run: &str, status: &str) -> Value {
        wait_until(&format!("{run} is {status}"), || {
            let run = self.get(run);
            assert!(run["status"] != "failed" || status == "failed", "{run}");
            run["status"] == status
        });
        self.get(run)
    }

    /// The run's oldest open question, and its path.
    #[track_caller]
    pub(super) fn question(&self, run: &str) -> (Value, String) {
        self.until(run, "asking");
        let question = self.get(&format!("{run}/pending-asks"))[0].take();
        let path = format!("{run}/asks/{}", question["ask_id"].as_str().unwrap());
        (question, path)
    }

    #[track_caller]
    pub(super) fn answer(&self, run: &str, text: &str) {
        self.post(&self.question(run).1, json!({ "response": text })).is(200);
    }
}

impl Response {
    /// The body as JSON, or null.
    #[track_caller]
    pub(super) fn is(&self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.body);
        serde_json::from_str(&self.body).unwrap_or_default()
    }

    #[track_caller]
    pub(super) fn refuses(&self, status: u16, complaint: &str) {
        assert!(self.is(status)["error"].as_str().unwrap().contains(complaint), "{}", self.body);
    }
}
