//! The `chat` cog, against a mock of each provider's API.

use std::fs;
use std::time::Instant;

use serde_json::{Value, json};

use super::with_cogs;
use crate::support::{Background, Finished, Project, RESUME, RUN_RUBY, WebServer, response};

const KEY: &str = "made-up-key-7391";

#[derive(Clone, Copy, Debug)]
enum Provider {
    OpenAi,
    Anthropic,
    Gemini,
}

use Provider::{Anthropic, Gemini, OpenAi};

const PROVIDERS: [Provider; 3] = [OpenAi, Anthropic, Gemini];

impl Provider {
    fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    fn reply(self, text: &str) -> String {
        self.reply_ending(text, ["stop", "end_turn", "STOP"][self as usize])
    }

    fn cut_off_reply(self, text: &str) -> String {
        self.reply_ending(text, ["length", "max_tokens", "MAX_TOKENS"][self as usize])
    }

    /// It counts as 731 tokens in and 419 out.
    fn reply_ending(self, text: &str, reason: &str) -> String {
        let (start, rest) = text.split_at(1);
        let body = match self {
            OpenAi => json!({
                "id": "chatcmpl-1", "object": "chat.completion", "model": "m",
                "choices": [{
                    "index": 0, "finish_reason": reason,
                    "message": {"role": "assistant", "content": text, "refusal": null},
                }],
                "usage": {"prompt_tokens": 731, "completion_tokens": 419, "total_tokens": 1150},
            }),
            Anthropic => json!({
                "id": "msg_1", "type": "message", "role": "assistant", "model": "m",
                "content": [{"type": "text", "text": start}, {"type": "text", "text": rest}],
                "stop_reason": reason, "stop_sequence": null,
                "usage": {"input_tokens": 731, "output_tokens": 419},
            }),
            Gemini => json!({
                "candidates": [{
                    "content": {"role": "model", "parts": [{"text": start}, {"text": rest}]},
                    "finishReason": reason, "index": 0,
                }],
                "usageMetadata": {
                    "promptTokenCount": 731, "candidatesTokenCount": 419, "totalTokenCount": 1150,
                },
                "modelVersion": "m",
            }),
        };
        response(200, &body.to_string())
    }

    fn error(self, status: u16, message: &str) -> String {
        let body = match self {
            OpenAi => json!({"error": {"message": message, "type": "server_error", "code": null}}),
            Anthropic => {
                json!({"type": "error", "error": {"type": "api_error", "message": message}})
            }
            Gemini => json!({"error": {"code": status, "message": message, "status": "UNKNOWN"}}),
        };
        response(status, &body.to_string()).replacen("\r\n", "\r\nretry-after: 0\r\n", 1)
    }
}

/// A workflow whose provider is a mock, which gives these responses in order.
struct Chat {
    project: Project,
    server: WebServer,
    provider: Provider,
}

impl Chat {
    fn new(provider: Provider, settings: &str, cogs: &str, responses: &[String]) -> Self {
        let top = format!("config {{ chat {{ provider :{}; {settings} }} }}", provider.name());
        Self { project: with_cogs(&top, cogs), server: WebServer::giving(responses), provider }
    }

    fn waypost(&self, arguments: &[&str]) -> Finished {
        let mut command = self.project.command(arguments);
        // All of them, so that not even a wrong choice of provider leaves this machine.
        for provider in PROVIDERS {
            command.env(format!("{}_API_BASE", provider.name().to_uppercase()), &self.server.url);
        }
        command.env(format!("{}_API_KEY", self.provider.name().to_uppercase()), KEY);
        Background::of(&mut command).finish()
    }

    fn run(&self) -> Finished {
        self.waypost(RUN_RUBY)
    }

    fn bodies(&self) -> Vec<Value> {
        self.server.requests().iter().map(|it| serde_json::from_str(&it.body).unwrap()).collect()
    }

    /// The messages of each request, as `ROLE:TEXT` with spaces between them.
    fn conversations(&self) -> Vec<String> {
        let message = |message: &Value| {
            let texts =
                [&message["content"], &message["content"][0]["text"], &message["parts"][0]["text"]];
            let text = texts.into_iter().find_map(Value::as_str).unwrap();
            format!("{}:{text}", message["role"].as_str().unwrap())
        };
        let list = if matches!(self.provider, Gemini) { "contents" } else { "messages" };
        let conversation = |body: &Value| {
            Vec::from_iter(body[list].as_array().unwrap().iter().map(message)).join(" ")
        };
        self.bodies().iter().map(conversation).collect()
    }
}

const ASK: &str = "chat(:a) { 'Ask' }";

#[test]
#[ignore = "needs Ruby"]
fn each_provider_is_asked_in_its_own_way() {
    for (provider, path, header, scheme, model) in [
        (OpenAi, "/chat/completions", "authorization", "Bearer ", Some("gpt-4o-mini")),
        (Anthropic, "/v1/messages", "x-api-key", "", Some("claude-haiku-4-5")),
        (Gemini, "/models/gemini-3.1-flash-lite:generateContent", "x-goog-api-key", "", None),
    ] {
        let chat = Chat::new(provider, "temperature 0.25", ASK, &[provider.reply("Voilà")]);
        chat.run().prints("Voilà").says("731").says("419");
        assert_eq!(chat.conversations(), ["user:Ask"]);

        let (request, body) = (&chat.server.requests()[0], &chat.bodies()[0]);
        assert_eq!(request.line(), format!("POST {path}"));
        assert_eq!(request.header(header), Some(&*format!("{scheme}{KEY}")));
        assert_eq!(request.header("content-type"), Some("application/json"));
        assert_eq!(body["model"].as_str(), model);
        let options = if matches!(provider, Gemini) { &body["generationConfig"] } else { body };
        assert_eq!(options["temperature"], 0.25);
        if matches!(provider, Anthropic) {
            assert_eq!(request.header("anthropic-version"), Some("2023-06-01"));
            assert!(body["max_tokens"].is_u64(), "{body}");
        }
    }
}

#[test]
#[ignore = "needs Ruby"]
fn config_wins_over_the_environment_and_quiet_shows_nothing() {
    let settings = "base_url ENV['OPENAI_API_BASE'] + '/own'; api_key 'own'; model 'm2'; quiet!";
    let chat = Chat::new(OpenAi, settings, ASK, &[OpenAi.reply("Unseen")]);
    let run = chat.run().exits(0);
    assert!(run.stdout.is_empty() && !run.stderr.contains("Unseen"), "{run:?}");
    let (request, body) = (&chat.server.requests()[0], &chat.bodies()[0]);
    assert_eq!(request.line(), "POST /own/chat/completions");
    assert_eq!(request.header("authorization"), Some("Bearer own"));
    assert_eq!((&body["model"], body.get("temperature")), (&json!("m2"), None));
}

#[test]
#[ignore = "needs Ruby"]
fn a_missing_key_is_named_and_nothing_is_sent() {
    let chat = Chat::new(OpenAi, "provider :gemini", ASK, &[]);
    chat.run().exits(1).says("GEMINI_API_KEY");
    assert!(chat.server.requests().is_empty());
}

#[test]
#[ignore = "needs Ruby"]
fn a_session_can_be_continued_branched_and_trimmed() {
    let cogs = "chat(:a) { 'q1' }
        chat(:b) { |my| my.session = chat!(:a).session; 'q2' }
        chat { |my| my.session = chat!(:a).session; 'q3' }
        chat { |my| my.session = chat!(:b).session.last; 'q4' }";
    for (provider, role) in PROVIDERS.into_iter().zip(["assistant", "assistant", "model"]) {
        let replies = ["r1", "r2", "r3", "r4"].map(|text| provider.reply(text));
        let chat = Chat::new(provider, "", cogs, &replies);
        chat.run().prints("r1\nr2\nr3\nr4");
        let expected = [(1, 2), (1, 3), (2, 4)]
            .map(|(past, now)| format!("user:q{past} {role}:r{past} user:q{now}"));
        assert_eq!(chat.conversations()[1..], expected);
    }
}

#[test]
#[ignore = "needs Ruby"]
fn a_refusal_or_a_cut_off_reply_fails_the_cog_without_a_retry() {
    for provider in PROVIDERS {
        for (response, error) in [
            (provider.error(400, "no such model"), "no such model"),
            (provider.cut_off_reply("Half a"), "token"),
            (response(200, "<html>"), "base URL"),
        ] {
            let chat = Chat::new(provider, "", ASK, &[response]);
            assert_eq!(chat.run().exits(1).says(error).stdout, "");
            assert_eq!(chat.server.requests().len(), 1);
        }
    }
    let cogs = format!("{ASK}; ruby {{ p chat?(:a) }}");
    Chat::new(OpenAi, "continue_on_failure!", &cogs, &[OpenAi.error(400, "no")])
        .run()
        .prints("false");
}

#[test]
#[ignore = "needs Ruby"]
fn a_busy_provider_gets_five_tries() {
    for provider in PROVIDERS {
        let busy = [429, 500, 503, 529].map(|status| provider.error(status, "busy"));
        let ending_in = |last| Chat::new(provider, "", ASK, &[&busy[..], &[last]].concat());
        ending_in(provider.reply("At last")).run().prints("At last");

        let chat = ending_in(provider.error(429, "still busy"));
        chat.run().exits(1).says("still busy");
        assert_eq!(chat.conversations(), ["user:Ask"; 5]);
    }
}

#[test]
#[ignore = "needs Ruby"]
fn a_retry_waits_as_long_as_it_is_told_to() {
    let busy = OpenAi.error(429, "busy").replace("retry-after: 0", "retry-after: 3");
    let chat = Chat::new(OpenAi, "", ASK, &[busy, OpenAi.reply("Now")]);
    let start = Instant::now();
    chat.run().prints("Now");
    assert!(start.elapsed().as_secs() >= 3);
}

#[test]
#[ignore = "needs Ruby"]
fn a_resume_keeps_a_reply_and_its_session_and_the_key_is_never_kept() {
    let cogs = "chat(:a) { 'q1' }; chat { |my| my.session = chat!(:a).session; 'q2' }";
    for provider in PROVIDERS {
        // Some providers quote the key that they turn down.
        let refusal = provider.error(401, &format!("{KEY} is not valid"));
        let chat =
            Chat::new(provider, "", cogs, &[provider.reply("r1"), refusal, provider.reply("r2")]);
        let failed = chat.waypost(&[RUN_RUBY, &["--events", "events"]].concat());
        assert!(!failed.exits(1).says("is not valid").stderr.contains(KEY));
        chat.waypost(&[RESUME, &["--events", "events"]].concat()).shows("r2").exits(0);
        let [_, refused, repeated] = chat.conversations().try_into().unwrap();
        assert_eq!(refused, repeated);

        let store = fs::read_dir(chat.project.path(".waypost")).unwrap();
        let paths = store.map(|entry| entry.unwrap().path()).chain([chat.project.path("events")]);
        for path in paths.filter(|path| path.is_file()) {
            let content = fs::read(&path).unwrap();
            assert!(!String::from_utf8_lossy(&content).contains(KEY), "{path:?} has the key");
        }
    }
}
