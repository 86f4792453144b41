//! Keeps secrets out of a file that is written to be committed.

use std::cmp::Reverse;
use std::env;
use std::path::Path;

use waypost_executor::Launch;
use waypost_formats::Files;
use waypost_formats::catalog::DiskAndBundle;

/// Names and values from the environment, longest first, since one value may hold another.
pub(crate) struct Secrets(Vec<(String, String)>);

impl Secrets {
    const TELLTALES: [&str; 6] = ["KEY", "TOKEN", "SECRET", "PASSWORD", "PASSWD", "CREDENTIAL"];
    /// Anything shorter would be found all over any text.
    const SHORTEST: usize = 6;

    /// Those named like secrets, and those that the workflow reads as Rig does.
    pub(crate) fn of(workflow: &Path) -> Self {
        let text = DiskAndBundle.source(workflow).map(|it| it.text).unwrap_or_default();
        let is_secret = |(name, value): &(String, String)| {
            let is_telling = Self::TELLTALES.iter().any(|word| name.to_uppercase().contains(word));
            value.len() >= Self::SHORTEST && (is_telling || text.contains(&format!("env.{name}")))
        };
        let readable = env::vars_os()
            .filter_map(|(name, it)| name.into_string().ok().zip(it.into_string().ok()));
        let mut secrets: Vec<_> = readable.filter(is_secret).collect();
        secrets.sort_by_key(|(_, value)| Reverse(value.len()));
        Self(secrets)
    }

    pub(crate) fn hide(&self, text: &str) -> String {
        let hide_one =
            |text: String, (name, value): &(_, String)| text.replace(value, &format!("[{name}]"));
        self.0.iter().fold(text.to_owned(), hide_one)
    }

    pub(crate) fn hide_in(&self, launch: &Launch) -> Launch {
        let mut launch = launch.clone();
        let Launch { input, goal, variables, targets, parameters, .. } = &mut launch;
        let texts = input.iter_mut().chain(goal).chain(variables.values_mut());
        texts.chain(targets).chain(parameters).for_each(|text| *text = self.hide(text));
        launch
    }
}
