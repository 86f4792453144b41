//! The keys that describe a whole workflow, as far as a run needs them.

use waypost_syntax::yaml::{Entry, Node};

use super::table::{as_bool, as_number, given, given_text};

#[derive(Clone, Debug, Default)]
pub struct Manifest {
    /// False for a folder or zip without a `workflow.yaml`.
    pub exists: bool,
    pub name: Option<String>,
    pub description: Option<String>,
    pub backend: Backend,
    pub input: Option<Input>,
    /// In seconds; 0 for none.
    pub timeout: Option<f64>,
    /// None for `auto`.
    pub requires_human_input: Option<bool>,
    /// In US dollars. This and the next two hold only under a daemon.
    pub default_budget: Option<f64>,
    pub working_directory: Option<String>,
    pub environment: Vec<(String, String)>,
}

#[derive(Clone, Debug, Default)]
pub struct Input {
    pub mode: InputMode,
    pub label: Option<String>,
    pub description: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum InputMode {
    Required,
    #[default]
    Optional,
    None,
}

#[derive(Clone, Debug, Default)]
pub enum Backend {
    #[default]
    Claude,
    Pi(Box<PiOptions>),
}

#[derive(Clone, Debug, Default)]
pub struct PiOptions {
    pub provider: Option<String>,
    pub thinking: Option<String>,
    pub session_dir: Option<String>,
    pub tools: Vec<String>,
    pub extensions: Vec<String>,
    pub skills: Vec<String>,
    pub no_tools: bool,
    pub no_builtin_tools: bool,
    pub no_extensions: bool,
    pub no_skills: bool,
}

impl Manifest {
    pub(super) fn read(root: &Node) -> Self {
        // Any backend but pi is a fault that the table reports.
        let backend = given(root, "backend").map_or(Backend::Claude, |backend| {
            Backend::Pi(Box::new(
                backend.value.get("options").map(PiOptions::read).unwrap_or_default(),
            ))
        });
        let variables = root.entries_of("environment");
        let variable =
            |entry: &Entry| Some((entry.key.to_string(), entry.value.as_text()?.to_string()));
        Self {
            exists: true,
            name: text_of(root, "name"),
            description: text_of(root, "description"),
            default_budget: root.get("default_budget").and_then(as_number).filter(|&usd| usd > 0.0),
            working_directory: text_of(root, "working_directory"),
            environment: variables.iter().filter_map(variable).collect(),
            backend,
            input: given(root, "input").map(|input| Input::read(&input.value)),
            timeout: root.get("timeout").and_then(as_number),
            requires_human_input: given_text(root, "requires_human_input")
                .and_then(|text| text.parse().ok()),
        }
    }
}

fn text_of(node: &Node, key: &str) -> Option<String> {
    given_text(node, key).map(|text| text.to_string())
}

impl Input {
    fn read(input: &Node) -> Self {
        let mode = match text_of(input, "mode").as_deref() {
            Some("required") => InputMode::Required,
            Some("none") => InputMode::None,
            _ => InputMode::Optional,
        };
        Self { mode, label: text_of(input, "label"), description: text_of(input, "description") }
    }
}

impl PiOptions {
    fn read(options: &Node) -> Self {
        let text = |key| text_of(options, key);
        let flag = |key| options.get(key).and_then(as_bool).unwrap_or_default();
        let list = |key| {
            let items = options.items_of(key);
            items.iter().filter_map(Node::as_text).map(|text| text.to_string()).collect()
        };
        Self {
            provider: text("provider"),
            thinking: text("thinking"),
            session_dir: text("session_dir"),
            tools: list("tools"),
            extensions: list("extensions"),
            skills: list("skills"),
            no_tools: flag("no_tools"),
            no_builtin_tools: flag("no_builtin_tools"),
            no_extensions: flag("no_extensions"),
            no_skills: flag("no_skills"),
        }
    }
}
