//! Keeps API keys, and the environment variables that a workflow reads, out of what is shown.

use std::borrow::Cow;
use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::env;

use percent_encoding::utf8_percent_encode;

use crate::effects::http::RESERVED;
use crate::{Ending, Launch};

/// Anything shorter is no secret, and would be found all over any text.
const SHORTEST: usize = 4;

/// Anything shorter is a word that only fills the place of a key, as for a local server.
const SHORTEST_KEY: usize = 16;

/// Names by value, longest first, since one value may hold another.
#[derive(Default)]
pub(crate) struct Secrets(RefCell<BTreeMap<(Reverse<usize>, String), String>>);

impl Secrets {
    pub(crate) fn of(environment: &BTreeMap<String, String>) -> Self {
        let secrets = Self::default();
        environment.iter().for_each(|(name, value)| secrets.add(&format!("${{{name}}}"), value));
        for (name, key) in env::vars_os() {
            if name.as_encoded_bytes().ends_with(b"_API_KEY") && key.len() >= SHORTEST_KEY {
                secrets.add_key(&key.to_string_lossy());
            }
        }
        secrets
    }

    pub(crate) fn add_key(&self, key: &str) {
        self.add("[API key]", key.trim());
    }

    /// The value is also known as it is spelt in a URL and in JSON.
    pub(crate) fn add(&self, stand_in: &str, value: &str) {
        if value.len() < SHORTEST {
            return;
        }
        let quoted = serde_json::Value::from(value).to_string();
        let in_url = utf8_percent_encode(value, RESERVED).to_string();
        for spelling in [value, &in_url, &quoted[1..quoted.len() - 1]] {
            let key = (Reverse(spelling.len()), spelling.to_owned());
            self.0.borrow_mut().entry(key).or_insert_with(|| stand_in.to_owned());
        }
    }

    /// None if the text holds no secret.
    pub(crate) fn hidden(&self, text: &str) -> Option<String> {
        if let Cow::Owned(hidden) = self.hide(text) { Some(hidden) } else { None }
    }

    /// Whoever gave a launch its environment gets the result only from the record, so those values
    /// stay in it.
    pub(crate) fn hide_in(&self, ending: &Ending, launch: &Launch) -> Ending {
        let mut ending = ending.clone();
        if let Ending::Completed { result: Some(text), .. } = &mut ending {
            let mut others = self.0.borrow().clone();
            others.retain(|(_, value), _| launch.environment.values().all(|given| given != value));
            *text = Self(others.into()).hide(text).into_owned();
        }
        ending
    }

    pub(crate) fn hide<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let hide_one = |text: Cow<'a, str>, ((_, value), stand_in): (&(_, String), &String)| {
            if text.contains(value) { text.replace(value, stand_in).into() } else { text }
        };
        self.0.borrow().iter().fold(text.into(), hide_one)
    }
}
