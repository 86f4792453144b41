//! Enough of the Messages API, on the loopback interface, for the real `claude` and `pi`.

use serde_json::{Value, json};

use super::web_server::{Request, WebServer, response_with};

pub(crate) enum Answer {
    Text(&'static str),
    /// A tool's name and input.
    Tool(&'static str, Value),
    Status(u16),
}

pub(crate) struct MockApi {
    pub(crate) url: String,
    server: WebServer,
}

impl MockApi {
    /// A request gets the answer of the first rule whose text is in its last user message. Every
    /// answer counts as 1,000 tokens in and 200 out.
    pub(crate) fn start(rules: impl Into<Vec<(&'static str, Answer)>>) -> Self {
        let (rules, mut number) = (rules.into(), 0);
        let server = WebServer::start(move |request| {
            number += 1;
            let events = body_of(request).ok_or(404).and_then(|it| answer(&rules, &it, number));
            Some(events.map_or_else(refusal, |it| {
                response_with("content-type: text/event-stream", 200, &it)
            }))
        });
        Self { url: server.url.clone(), server }
    }

    /// The whole conversation, as text, of the latest request that put `prompt` to the model.
    #[track_caller]
    pub(crate) fn history_at(&self, prompt: &str) -> String {
        let requests = self.server.requests();
        let mut conversations = requests.iter().filter_map(body_of).map(|it| messages_of(&it));
        let request = conversations.rfind(|messages| last_said(messages).contains(prompt));
        let request = request.unwrap_or_else(|| panic!("no request holds {prompt:?}"));
        request.iter().map(|(role, content)| format!("{role}: {content}\n")).collect()
    }
}

/// None unless this is a request for a message.
fn body_of(request: &Request) -> Option<Value> {
    let path = request.line().split([' ', '?']).nth(1);
    serde_json::from_str(&request.body).ok().filter(|_| path == Some("/v1/messages"))
}

/// Each as its role, and its content in JSON.
fn messages_of(body: &Value) -> Vec<(String, String)> {
    let messages = body["messages"].as_array().into_iter().flatten();
    messages
        .map(|it| (it["role"].as_str().unwrap().to_owned(), it["content"].to_string()))
        .collect()
}

fn last_said(messages: &[(String, String)]) -> &str {
    messages.iter().rfind(|(role, _)| role == "user").map_or("", |(_, content)| content)
}

fn refusal(status: u16) -> String {
    let error = json!({"type": "api_error", "message": "the mock says no"});
    let body = json!({"type": "error", "error": error}).to_string();
    response_with("content-type: application/json", status, &body)
}

/// Server-sent events, or else a status.
fn answer(rules: &[(&str, Answer)], request: &Value, number: usize) -> Result<String, u16> {
    let messages = messages_of(request);
    let rule = rules.iter().find(|(text, _)| last_said(&messages).contains(text));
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
    let frame =
        |event: &Value| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap());
    Ok(events.iter().map(frame).collect())
}
