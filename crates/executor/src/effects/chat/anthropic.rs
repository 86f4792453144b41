//! Anthropic's Messages API.

use serde_json::{Value, json};

use super::{Chat, Reply, Stop, Wire};

pub(super) fn wire(chat: &Chat) -> Wire {
    // The API requires a limit, and refuses one above the model's own.
    let max_tokens = if chat.model.starts_with("claude-3") { 4096 } else { 32_000 };
    let body = json!({"model": chat.model, "max_tokens": max_tokens, "messages": chat.messages});
    Wire {
        path: vec!["v1".into(), "messages".into()],
        headers: vec![
            ("x-api-key", chat.api_key.clone()),
            ("anthropic-version", "2023-06-01".into()),
        ],
        body: chat.with_temperature(body),
        read,
    }
}

fn read(body: &Value) -> Reply<'_> {
    let blocks = body["content"].as_array();
    Reply {
        text: blocks.map(|blocks| blocks.iter().filter_map(|it| it["text"].as_str()).collect()),
        stop: match body["stop_reason"].as_str() {
            Some("max_tokens" | "model_context_window_exceeded") => Stop::CutOff,
            Some(reason @ "refusal") => Stop::Withheld(reason),
            _ => Stop::Finished,
        },
        model: &body["model"],
        input_tokens: &body["usage"]["input_tokens"],
        output_tokens: &body["usage"]["output_tokens"],
    }
}
