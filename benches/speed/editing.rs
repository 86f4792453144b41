//! The language server, as an editor meets it: a real process over stdio.

use std::time::Duration;

use serde_json::{Value, json};
use url::Url;

use crate::formats::Format;
use crate::lsp_client::LspClient;
use crate::scratch::Scratch;
use crate::table::Row;
use crate::timing::{medians, time};

const ROUNDS: usize = 51;

pub(crate) fn measure(format: &Format, clean: &str) -> Vec<Row> {
    let text = &[clean, format.fault].concat();
    let scratch = Scratch::with(format.file, text);
    let open = || Buffer::open(&scratch, format, text);
    let row = |name: &str, took| Row::new(format!("{}: {name}", format.name), took);
    let keystroke = |name: &str, press: &mut dyn FnMut() -> Duration| {
        let [took, pass] = medians(ROUNDS, [press, &mut || time(|| (format.bare_pass)(text)).0]);
        row(name, took).against("bare pass", pass).target(3.0)
    };
    let mut buffer = open();

    let prose = place_after(text, format.before_prose);
    let valid = keystroke("keystroke to diagnostics", &mut || {
        let (took, findings) = time(|| buffer.insert(&prose, "x"));
        assert_eq!(findings, 1, "the text should stay valid");
        took
    });

    let name = place_after(text, format.before_name);
    let [completion] = medians(ROUNDS, [&mut || time(|| buffer.complete(&name)).0]);

    let mut key = place_after(text, format.before_key);
    buffer.fault_check = format.syntax_check.unwrap_or(format.fault_check);
    buffer.insert(&key, &format!("{}\n", format.half_typed));
    key["character"] = format.half_typed.len().into();
    let half_typed = keystroke("the same, on a half-typed line", &mut || {
        let (took, findings) = time(|| buffer.insert(&key, "x"));
        assert!(findings > 1 || format.syntax_check.is_some(), "the line should be an error");
        took
    });

    let [start] = medians(ROUNDS, [&mut || time(open).0]);
    vec![
        valid,
        half_typed,
        row("completion", completion),
        row("server start to diagnostics", start),
    ]
}

/// Near the middle, where an edit is as far as can be from either end.
fn place_after(text: &str, marker: &str) -> Value {
    let starts = text.match_indices(marker).map(|(start, _)| start);
    let start = starts.min_by_key(|start| start.abs_diff(text.len() / 2)).expect("the marker");
    let before = &text[..start + marker.len()];
    let column = before.rsplit('\n').next().unwrap().encode_utf16().count();
    json!({"line": before.matches('\n').count(), "character": column})
}

/// A server with one open file. Every set of its diagnostics must hold the fault in the last line.
struct Buffer {
    client: LspClient,
    uri: String,
    version: u32,
    fault_check: &'static str,
}

impl Buffer {
    fn open(scratch: &Scratch, format: &Format, text: &str) -> Self {
        let mut client = LspClient::start(&mut scratch.waypost(&["lsp"]));
        client.initialize(json!({"capabilities": {}}));
        let uri = String::from(Url::from_file_path(scratch.path(format.file)).unwrap());
        let document = json!({"uri": uri, "languageId": "", "version": 1, "text": text});
        client.notify("textDocument/didOpen", json!({"textDocument": document}));
        let mut buffer = Self { client, uri, version: 1, fault_check: format.fault_check };
        buffer.await_diagnostics();
        buffer
    }

    /// Gives the number of diagnostics that follow.
    fn insert(&mut self, at: &Value, text: &str) -> usize {
        self.version += 1;
        let params = json!({
            "textDocument": {"uri": self.uri, "version": self.version},
            "contentChanges": [{"range": {"start": at, "end": at}, "text": text}],
        });
        self.client.notify("textDocument/didChange", params);
        self.await_diagnostics()
    }

    fn await_diagnostics(&mut self) -> usize {
        let is_fresh = |published: &Value| published["version"] == self.version;
        let published = self.client.notification("textDocument/publishDiagnostics", is_fresh);
        let diagnostics = published["diagnostics"].as_array().unwrap();
        assert!(diagnostics.iter().any(|it| it["code"] == self.fault_check), "{published}");
        diagnostics.len()
    }

    fn complete(&mut self, at: &Value) {
        let params = json!({"textDocument": {"uri": self.uri}, "position": at});
        let list = self.client.request("textDocument/completion", params).unwrap();
        assert!(list["items"][0].is_object(), "nothing was offered at {at}");
    }
}
