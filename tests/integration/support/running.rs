//! Shorthands for the usual test: one workflow, `flow.yaml` or `flow.rb`, and one run of it, `r`.

use serde_json::Value;

use super::{Finished, Project};

pub(crate) const RUN: &[&str] = &["run", "flow.yaml", "--run-id", "r"];
pub(crate) const RUN_RUBY: &[&str] = &["run", "flow.rb", "--run-id", "r"];
pub(crate) const RESUME: &[&str] = &["resume", "r"];

impl Project {
    /// A project whose workflow has these Raymond states, which may be indented by any amount.
    pub(crate) fn with_states(states: &str) -> Self {
        let project = Self::new();
        project.write_states("flow.yaml", states);
        project
    }

    /// A project with this Roast workflow, and Ruby to run it.
    pub(crate) fn with_ruby(workflow: &str) -> Self {
        let project = Self::with("flow.rb", workflow);
        project.link_program("ruby");
        project
    }

    pub(crate) fn write_states(&self, path: &str, states: &str) {
        self.write(path, format!("states:{states}\n"));
    }

    pub(crate) fn append(&self, path: &str, text: &str) {
        self.write(path, self.read(path) + text);
    }

    pub(crate) fn run(&self, options: &[&str]) -> Finished {
        self.waypost(&[RUN, options].concat())
    }

    pub(crate) fn run_ruby(&self, options: &[&str]) -> Finished {
        self.waypost(&[RUN_RUBY, options].concat())
    }

    pub(crate) fn resume(&self, options: &[&str]) -> Finished {
        self.waypost(&[RESUME, options].concat())
    }

    /// A run and its steps, as `runs show` gives them.
    pub(crate) fn record(&self, id: &str) -> Value {
        self.waypost(&["runs", "show", id, "--json"]).exits(0).json()
    }

    pub(crate) fn lines(&self, path: &str) -> Vec<String> {
        self.read(path).lines().map(str::to_owned).collect()
    }

    /// The objects of one type in a file that `--events` wrote.
    pub(crate) fn events(&self, path: &str, kind: &str) -> Value {
        let events = self.lines(path).into_iter().map(|line| serde_json::from_str(&line).unwrap());
        events.filter(|event: &Value| event["type"] == kind).collect()
    }
}

impl Finished {
    /// Asserts success, and all of stdout but its last newline.
    #[track_caller]
    pub(crate) fn prints(self, text: &str) -> Self {
        let finished = self.exits(0);
        assert_eq!(finished.stdout, format!("{text}\n"), "\n{}", finished.stderr);
        finished
    }

    #[track_caller]
    pub(crate) fn shows(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "stdout lacks {text:?}:\n{}", self.stdout);
        self
    }
}

/// One field of each object in a JSON array, as text.
pub(crate) fn column(objects: &Value, field: &str) -> Vec<String> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    objects.as_array().unwrap().iter().map(|object| text(&object[field])).collect()
}
