//! OpenAI's Chat Completions, which Perplexity and most local servers speak too.

use serde_json::{Value, json};

use super::{Chat, Reply, Stop, Wire};

pub(super) fn wire(chat: &Chat) -> Wire {
    Wire {
        path: vec!["chat".into(), "completions".into()],
        headers: vec![("authorization", format!("Bearer {}", chat.api_key))],
        body: chat.with_temperature(json!({"model": chat.model, "messages": chat.messages})),
        read,
    }
}

fn read(body: &Value) -> Reply<'_> {
    let choice = &body["choices"][0];
    let refusal = choice["message"]["refusal"].as_str().filter(|refusal| !refusal.is_empty());
    Reply {
        text: choice["message"]["content"].as_str().map(str::to_owned),
        stop: match (choice["finish_reason"].as_str(), refusal) {
            (Some("length"), _) => Stop::CutOff,
            (_, Some(reason)) | (Some(reason @ "content_filter"), _) => Stop::Withheld(reason),
            _ => Stop::Finished,
        },
        model: &body["model"],
        input_tokens: &body["usage"]["prompt_tokens"],
        output_tokens: &body["usage"]["completion_tokens"],
    }
}
