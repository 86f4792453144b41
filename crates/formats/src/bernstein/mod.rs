//! Bernstein: a graph of commands and agents. It has two dialects, the manifest and the older
//! phases.

pub mod condition;
mod describe;
mod manifest;
mod model;
pub(crate) mod notation;
mod outline;
mod phases;
mod scalars;
pub mod table;

pub use model::{
    AgentWork, Dag, Edge, EdgeType, Guard, Job, Loop, Node, NodeId, Phase, Shell, Task, Work,
};
pub(crate) use outline::add_outline;
pub(crate) use scalars::is_read_as_text;
pub use scalars::is_slug;
use waypost_syntax::yaml::{self, Document};

use crate::fault::{FaultKind, Gravity};
use crate::validate::Validator;
use crate::{Files, Model, Source, Workflow, catalog};

/// Each workflow is its own file, followed by the nodes that it shares with others.
macro_rules! bundle {
    ($($name:literal $(+ $shared:literal)*),+ $(,)?) => {
        [$(($name, concat!(
            include_str!(concat!("bundled/", $name, ".yaml.in")),
            $(include_str!(concat!("bundled/", $shared, ".yaml.in"))),*
        ))),+]
    };
}

/// By name.
pub(crate) const BUNDLED: [(&str, &str); 6] = bundle! {
    "dependency-bump" + "prepare" + "find-tests",
    "doc-update" + "prepare",
    "hot-fix" + "prepare" + "find-tests",
    "idea-to-pr" + "prepare" + "find-tests",
    "refactor-with-tests" + "prepare" + "find-tests",
    "security-review" + "prepare",
};

/// Whether `nodes` holds something that only a Bernstein node would be.
pub(crate) fn shows_nodes(root: &yaml::Node) -> bool {
    let has = |node: &yaml::Node, key| node.entry(key).is_some();
    root.get("nodes").is_some_and(|nodes| {
        nodes
            .items()
            .iter()
            .any(|node| has(node, "id") && (has(node, "command") || has(node, "agent")))
            || nodes.entries().iter().any(|entry| has(&entry.value, "phase"))
    })
}

pub(crate) fn read(source: Source, mut document: Document, files: &dyn Files) -> Workflow {
    document.drop_repeats(true);
    let root = &document.root;
    let is_legacy = root.entry("phases").is_some()
        || root.get("nodes").is_some_and(|nodes| nodes.as_mapping().is_some());
    let shape = if is_legacy { table::LEGACY } else { table::MANIFEST };
    let mut validator = Validator::new(0, &document, shape, &table::DIALECT);
    validator.check_document();
    check_as_pyyaml(&document, &mut validator);
    let mut dag = match is_legacy {
        true => phases::read(root, &source.text, &mut validator),
        false => manifest::read(root, &source.text, &mut validator),
    };
    dag.link(&mut validator);
    let roles = catalog::project_around(&source.path, files).join("templates/roles");
    dag.find_misspelt_roles(|role| files.kind(&roles.join(role)).is_some());
    Workflow::of_file(source, shape, validator.faults, document.is_cut_short, Model::Bernstein(dag))
}

/// What Bernstein's YAML library refuses, and ours reads.
fn check_as_pyyaml(document: &Document, validator: &mut Validator<'_>) {
    const KNOWN_TAGS: [&str; 8] =
        ["!", "!!str", "!!int", "!!float", "!!bool", "!!null", "!!seq", "!!map"];
    if let Some(marker) = document.next_document {
        validator.report(
            FaultKind::Syntax,
            Gravity::Fatal,
            marker,
            "a workflow is one YAML document, and this begins another",
        );
    }
    document.root.walk(&mut |node| {
        if let Some(tag) = node.tag.as_ref().filter(|tag| !KNOWN_TAGS.contains(&&*tag.value)) {
            let message = format!(
                "YAML reads `{}` as a tag, and knows no such tag; put the value in quotes",
                tag.value
            );
            validator.report(FaultKind::Syntax, Gravity::Fatal, tag.span, message);
        }
    });
}

/// What both dialects say of the whole workflow.
fn read_header(root: &yaml::Node) -> Dag {
    let text = |key| scalars::text_of(root, key).map(|text| text.value.clone());
    Dag {
        name: text("name").unwrap_or_default(),
        version: text("version").unwrap_or_else(|| "1.0.0".into()),
        ..Dag::default()
    }
}

/// Refuses a `nodes` or `phases` of the right type with nothing in it.
fn check_not_empty<T>(
    root: &yaml::Node,
    key: &str,
    parts: fn(&yaml::Node) -> Option<&[T]>,
    validator: &mut Validator<'_>,
) {
    if let Some(node) = root.get(key).filter(|node| parts(node).is_some_and(<[_]>::is_empty)) {
        validator.report(
            FaultKind::InvalidValue,
            Gravity::Fatal,
            node.span,
            format!("`{key}` cannot be empty"),
        );
    }
}
