//! One HTTP request.

use std::error::Error;
use std::sync::LazyLock;
use std::time::Duration;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC};
use reqwest::header::HeaderMap;
use reqwest::{Client, Method, StatusCode, Url, redirect};

use super::{Effect, MAX_VALUE_BYTES, Site};
use crate::StepKind;
use crate::director::Reply;
use crate::store::Outcome;

/// What is percent-encoded in a value that goes into a URL.
pub(crate) const RESERVED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub(crate) struct HttpRequest {
    pub(crate) method: Method,
    pub(crate) url: Url,
    pub(crate) headers: HeaderMap,
    pub(crate) body: Option<String>,
    pub(crate) timeout: Option<Duration>,
    /// For the journal, which must not get a key in any encoding.
    pub(crate) description: String,
}

pub(super) struct Response {
    pub(super) status: StatusCode,
    pub(super) headers: HeaderMap,
    pub(super) body: String,
}

static CLIENT: LazyLock<Result<Client, String>> = LazyLock::new(|| {
    // A redirect would carry the headers, keys included, to a place that the author did not name.
    let builder = Client::builder()
        .redirect(redirect::Policy::none())
        .user_agent(concat!("waypost/", env!("CARGO_PKG_VERSION")));
    // A connection belongs to the runtime of the run that made it, which may end at any time.
    builder.pool_max_idle_per_host(0).build().map_err(explain)
});

impl Effect for HttpRequest {
    const KIND: StepKind = StepKind::Http;

    fn request(&self) -> &str {
        &self.description
    }

    async fn perform(&self, site: &mut Site<'_>) -> Result<Outcome, Outcome> {
        let sent =
            site.cancel.run_until_cancelled(self.send()).await.ok_or_else(Outcome::default)?;
        Ok(sent.map_or_else(Outcome::failed, |Response { status, body, .. }| Outcome {
            output: body,
            error: complaint(status),
            ..Outcome::default()
        }))
    }

    fn imitate(&self, reply: &Reply, _: &mut Site<'_>) -> Outcome {
        let status = reply.status.and_then(|status| StatusCode::from_u16(status).ok());
        Outcome {
            error: reply.failure().or(status.and_then(complaint)),
            ..Outcome::of_reply(reply)
        }
    }
}

fn complaint(status: StatusCode) -> Option<String> {
    (status.as_u16() >= 400).then(|| format!("got the status {status}"))
}

impl HttpRequest {
    pub(super) async fn send(&self) -> Result<Response, String> {
        let mut request = reqwest::Request::new(self.method.clone(), self.url.clone());
        *request.headers_mut() = self.headers.clone();
        *request.body_mut() = self.body.clone().map(Into::into);
        *request.timeout_mut() = self.timeout;
        let mut response = CLIENT.as_ref()?.execute(request).await.map_err(explain)?;
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(explain)? {
            body.extend_from_slice(&chunk);
            if body.len() > MAX_VALUE_BYTES {
                return Err(format!(
                    "got a response past the limit of {} MiB",
                    MAX_VALUE_BYTES >> 20
                ));
            }
        }
        Ok(Response {
            status: response.status(),
            headers: std::mem::take(response.headers_mut()),
            body: encoding_rs::UTF_8.decode(&body).0.into_owned(),
        })
    }
}

/// The innermost cause is the one that a person can act on. The URL may hold a key.
fn explain(error: reqwest::Error) -> String {
    let error = error.without_url();
    let cause = std::iter::successors(Some(&error as &dyn Error), |&error| error.source())
        .last()
        .unwrap_or(&error);
    format!("got no response: {cause}")
}
