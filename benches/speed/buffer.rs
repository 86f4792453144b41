//! A language server with one open file: a real process over stdio, ours or the peer's.

use std::time::Duration;
use std::{fs, mem};

use serde_json::{Value, json};
use url::Url;

use crate::formats::Format;
use crate::lsp_client::LspClient;
use crate::peers;
use crate::scratch::{Scratch, memory};
use crate::table::Figure;
use crate::timing::time;

const SETTINGS: &str = "workspace/configuration";

pub(crate) fn waypost(scratch: &Scratch) -> LspClient {
    let mut client = LspClient::start(&mut scratch.waypost(&["lsp"]));
    let folders = json!([{"uri": uri(scratch, ""), "name": "project"}]);
    client.initialize(json!({"capabilities": {}, "workspaceFolders": folders}));
    client
}

/// With our schema of the format, and no other.
pub(crate) fn yaml_language_server(scratch: &Scratch, format: &Format) -> LspClient {
    let mut command = peers::isolated(scratch, &["yaml-language-server", "--stdio"]);
    let mut client = LspClient::start(&mut command);
    client.initialize(json!({"capabilities": {"workspace": {"configuration": true}}}));
    let asked = client.receive(|message| message["method"] == SETTINGS);
    let schema =
        format!("{}/schemas/{}.json", env!("CARGO_MANIFEST_DIR"), format.name.to_lowercase());
    let yaml = json!({
        "validate": true, "completion": true, "schemas": {schema: format.file},
        "schemaStore": {"enable": false}, "kubernetesCRDStore": {"enable": false},
    });
    client.send(json!({"id": asked["id"], "result": [yaml, {}, {}, {}, {}]}));
    client
}

fn uri(scratch: &Scratch, file: &str) -> String {
    Url::from_file_path(scratch.path(file)).unwrap().into()
}

/// Near the middle, where an edit is as far as can be from either end.
pub(crate) fn place_after(text: &str, marker: &str) -> Value {
    let starts = text.match_indices(marker).map(|(start, _)| start);
    let start = starts.min_by_key(|start| start.abs_diff(text.len() / 2)).expect(marker);
    let before = &text[..start + marker.len()];
    let column = before.rsplit('\n').next().unwrap().encode_utf16().count();
    json!({"line": before.matches('\n').count(), "character": column})
}

pub(crate) struct Buffer {
    client: LspClient,
    uri: String,
    version: u32,
    /// Where diagnostics must show a fault to count as fresh and whole.
    pub(crate) last_line: Option<usize>,
    pub(crate) diagnostics: Vec<Value>,
}

impl Buffer {
    /// `text` has a fault in its last line.
    pub(crate) fn open(mut client: LspClient, scratch: &Scratch, file: &str, text: &str) -> Self {
        let (uri, last_line) = (uri(scratch, file), Some(text.lines().count() - 1));
        let document = json!({"uri": uri, "languageId": "", "version": 1, "text": text});
        client.notify("textDocument/didOpen", json!({"textDocument": document}));
        let mut buffer = Self { client, uri, version: 1, last_line, diagnostics: Vec::new() };
        buffer.await_diagnostics();
        buffer
    }

    /// Times an edit until its diagnostics have come.
    pub(crate) fn replace(&mut self, start: &Value, end: &Value, text: &str) -> Duration {
        self.version += 1;
        self.last_line = self.last_line.map(|line| line + text.matches('\n').count());
        self.diagnostics.clear();
        let params = json!({
            "textDocument": {"uri": self.uri, "version": self.version},
            "contentChanges": [{"range": {"start": start, "end": end}, "text": text}],
        });
        let edit = || {
            self.client.notify("textDocument/didChange", params);
            self.await_diagnostics();
        };
        time(edit).0
    }

    /// The peer names no version, so its edits must move the last line.
    fn await_diagnostics(&mut self) {
        let is_proof =
            |it: &Value| self.last_line.is_none_or(|line| it["range"]["start"]["line"] == line);
        let is_fresh = |published: &Value| {
            published.get("version").is_none_or(|version| *version == self.version)
                && published["diagnostics"].as_array().unwrap().iter().any(is_proof)
        };
        let mut message = loop {
            let message = self.client.receive(|_| true);
            match message["method"].as_str() {
                Some("textDocument/publishDiagnostics") if is_fresh(&message["params"]) => {
                    break message;
                }
                Some(SETTINGS) => self.client.send(json!({"id": message["id"], "result": [{}]})),
                _ => {}
            }
        };
        self.diagnostics = mem::take(message["params"]["diagnostics"].as_array_mut().unwrap());
    }

    /// Times a request, whose answer must have something at the JSON pointer `proof`.
    pub(crate) fn ask(&mut self, method: &str, at: &Value, proof: &str) -> Duration {
        let params = json!({"textDocument": {"uri": self.uri}, "position": at, "newName": "other"});
        let (took, answer) =
            time(|| self.client.request(&format!("textDocument/{method}"), params));
        let answer = answer.unwrap_or_else(|error| panic!("{method} at {at}: {error}"));
        assert!(answer.pointer(proof).is_some(), "{method} at {at}: {:.500}", answer.to_string());
        took
    }

    /// None but on Linux.
    pub(crate) fn memory(&self, field: &str) -> Option<Figure> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.client.server.id()));
        status.ok().map(|status| memory(&status, field))
    }
}
