//! Keeps the values of environment variables that a workflow reads out of what is recorded.

use std::borrow::Cow;
use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// Anything shorter is no secret, and would be found all over any text.
const SHORTEST: usize = 4;

/// Names by value, longest first, since one value may hold another.
#[derive(Default)]
pub(crate) struct Secrets(RefCell<BTreeMap<(Reverse<usize>, String), String>>);

impl Secrets {
    pub(crate) fn of(environment: &BTreeMap<String, String>) -> Self {
        let secrets = Self::default();
        environment.iter().for_each(|(name, value)| secrets.add(&format!("${{{name}}}"), value));
        secrets
    }

    pub(crate) fn add(&self, stand_in: &str, value: &str) {
        if value.len() >= SHORTEST {
            self.0
                .borrow_mut()
                .entry((Reverse(value.len()), value.to_owned()))
                .or_insert_with(|| stand_in.to_owned());
        }
    }

    pub(crate) fn hide<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let hide_one = |text: Cow<'a, str>, ((_, value), stand_in): (&(_, String), &String)| {
            if text.contains(value) { text.replace(value, stand_in).into() } else { text }
        };
        self.0.borrow().iter().fold(text.into(), hide_one)
    }
}
