//! One request to a model's API, tried again while the provider is busy.

mod anthropic;
mod gemini;
mod openai;

use std::time::Duration;

use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue, RETRY_AFTER};
use reqwest::{Method, StatusCode, Url};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::http::{HttpRequest, Response};
use super::{Effect, Site};
use crate::StepKind;
use crate::store::Outcome;

const MOST_TRIES: u32 = 5;
/// A run that must wait longer is better resumed later.
const LONGEST_WAIT: Duration = Duration::from_secs(300);
const TIMEOUT: Duration = Duration::from_secs(600);

/// The details of its outcome are `model`, `input_tokens` and `output_tokens`.
#[derive(Deserialize, Serialize)]
pub(crate) struct Chat {
    provider: Provider,
    model: String,
    #[serde(skip_serializing)]
    pub(crate) api_key: String,
    #[serde(skip_serializing)]
    base_url: String,
    temperature: Option<f64>,
    /// The conversation so far, ending in the prompt.
    messages: Vec<Message>,
    #[serde(skip)]
    pub(crate) timeout: Option<Duration>,
}

#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
enum Provider {
    OpenAi,
    Anthropic,
    Gemini,
    /// Speaks as OpenAI does.
    Perplexity,
}

#[derive(Deserialize, Serialize)]
struct Message {
    role: Role,
    content: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
enum Role {
    User,
    Assistant,
}

/// A chat as one provider wants it.
struct Wire {
    /// Below the base URL.
    path: Vec<String>,
    headers: Vec<(&'static str, String)>,
    body: Value,
    read: fn(&Value) -> Reply<'_>,
}

struct Reply<'a> {
    /// None if the response has no place for one.
    text: Option<String>,
    stop: Stop<'a>,
    model: &'a Value,
    input_tokens: &'a Value,
    output_tokens: &'a Value,
}

enum Stop<'a> {
    Finished,
    CutOff,
    /// In the provider's word.
    Withheld(&'a str),
}

impl Effect for Chat {
    const KIND: StepKind = StepKind::Chat;

    fn request(&self) -> &str {
        self.messages.last().map_or("", |prompt| &prompt.content)
    }

    async fn perform(&self, site: &mut Site<'_>) -> Result<Outcome, Outcome> {
        let asked = site.cancel.run_until_cancelled(self.ask(site.notice)).await;
        Ok(asked.ok_or_else(Outcome::default)?.unwrap_or_else(Outcome::failed))
    }
}

impl Chat {
    fn wire(&self) -> Wire {
        match self.provider {
            Provider::OpenAi | Provider::Perplexity => openai::wire(self),
            Provider::Anthropic => anthropic::wire(self),
            Provider::Gemini => gemini::wire(self),
        }
    }

    async fn ask(&self, notice: &dyn Fn(String)) -> Result<Outcome, String> {
        let wire = self.wire();
        let request = self.http_request(&wire)?;
        let mut tries = 1;
        loop {
            let response = request.send().await?;
            let body: Value = serde_json::from_str(&response.body).unwrap_or_default();
            if response.status.is_success() {
                return Ok((wire.read)(&body).into_outcome());
            }
            let wait = retry_after(&response.headers, Timestamp::now())
                .unwrap_or(Duration::from_secs(1 << (tries - 1)));
            if !may_pass(response.status, &body) || tries == MOST_TRIES || wait > LONGEST_WAIT {
                return Err(explain(&response, &body));
            }
            notice(format!("got the status {}, and tries again in {wait:.0?}", response.status));
            tokio::time::sleep(wait).await;
            tries += 1;
        }
    }

    fn http_request(&self, wire: &Wire) -> Result<HttpRequest, String> {
        let unusable = "the base URL must start with `http://` or `https://`";
        let mut url = Url::parse(&self.base_url).map_err(|_| unusable)?;
        url.path_segments_mut().map_err(|()| unusable)?.pop_if_empty().extend(&wire.path);
        let mut headers = HeaderMap::new();
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        for (name, value) in &wire.headers {
            let value = HeaderValue::from_str(value.trim())
                .map_err(|_| "the API key holds a character that a header cannot")?;
            headers.insert(HeaderName::from_static(name), value);
        }
        Ok(HttpRequest {
            method: Method::POST,
            url,
            headers,
            body: Some(wire.body.to_string()),
            timeout: self.timeout.or(Some(TIMEOUT)).filter(|limit| !limit.is_zero()),
            description: String::new(),
        })
    }

    /// Sets the temperature only if the workflow does, since some models refuse any.
    fn with_temperature(&self, mut settings: Value) -> Value {
        if let Some(temperature) = self.temperature {
            settings["temperature"] = temperature.into();
        }
        settings
    }
}

impl Reply<'_> {
    fn into_outcome(self) -> Outcome {
        let Self { text, stop, model, input_tokens, output_tokens } = self;
        let error = match stop {
            Stop::CutOff => Some("the reply was cut off at the model's token limit".to_owned()),
            Stop::Withheld(reason) => Some(format!("the provider withheld the reply ({reason})")),
            Stop::Finished if text.is_none() => {
                Some("the response holds no reply; is the base URL right?".to_owned())
            }
            Stop::Finished => None,
        };
        let details =
            json!({"model": model, "input_tokens": input_tokens, "output_tokens": output_tokens});
        let output = text.unwrap_or_default();
        Outcome { output, error, details: Some(details), ..Outcome::default() }
    }
}

/// OpenAI gives a 429 for an empty account too, which no wait cures.
fn may_pass(status: StatusCode, body: &Value) -> bool {
    status.is_server_error()
        || status == StatusCode::TOO_MANY_REQUESTS && body["error"]["code"] != "insufficient_quota"
}

/// The header holds seconds or a date.
fn retry_after(headers: &HeaderMap, now: Timestamp) -> Option<Duration> {
    let value = headers.get(RETRY_AFTER)?.to_str().ok()?;
    match value.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => {
            let time = DateTimeParser::new().parse_timestamp(value).ok()?;
            Some(time.duration_since(now).try_into().unwrap_or_default())
        }
    }
}

fn explain(response: &Response, body: &Value) -> String {
    let error = &body["error"];
    let said = error["message"].as_str().or(error.as_str()).unwrap_or(&response.body).trim();
    let colon = if said.is_empty() { "" } else { ": " };
    format!("got the status {}{colon}{said:.1000}", response.status)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn request(provider: &str, base_url: &str, model: &str) -> Result<HttpRequest, String> {
        let chat = json!({
            "provider": provider, "model": model, "api_key": "key\n", "base_url": base_url,
            "messages": [{"role": "user", "content": "Hi"}],
        });
        let chat: Chat = serde_json::from_value(chat).unwrap();
        chat.http_request(&chat.wire())
    }

    #[test]
    fn perplexity_gets_a_chat_completion() {
        let request = request("perplexity", "https://api.perplexity.ai", "sonar").unwrap();
        assert_eq!(request.url.as_str(), "https://api.perplexity.ai/chat/completions");
        assert_eq!(request.headers["authorization"], "Bearer key");
        let body = r#"{"model":"sonar","messages":[{"role":"user","content":"Hi"}]}"#;
        assert_eq!(request.body.unwrap(), body);
    }

    #[test]
    fn a_model_stays_one_segment_of_the_url() {
        let request = request("gemini", "http://host/v1beta/", "../a?b").unwrap();
        assert_eq!(request.url.as_str(), "http://host/v1beta/models/..%2Fa%3Fb:generateContent");
    }

    #[test]
    fn a_base_url_needs_its_scheme() {
        for base_url in ["localhost:11434/v1", "host/v1"] {
            assert!(request("openai", base_url, "m").err().unwrap().contains("`http://`"));
        }
    }

    #[test]
    fn retry_after_is_seconds_or_a_date() {
        let wait = |value| {
            let headers = HeaderMap::from_iter([(RETRY_AFTER, HeaderValue::from_static(value))]);
            retry_after(&headers, "2027-01-02T08:00:00Z".parse().unwrap()).map(|it| it.as_secs())
        };
        assert_eq!(wait("7"), Some(7));
        assert_eq!(wait("Sat, 02 Jan 2027 08:01:00 GMT"), Some(60));
        assert_eq!(wait("Fri, 01 Jan 2027 08:00:00 GMT"), Some(0));
        assert_eq!(wait("soon"), None);
    }
}
