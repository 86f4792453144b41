//! The steps and edges as plain text, which is what a dry run prints.

use std::fmt::Write;

use waypost_formats::outline::{DefinitionId, DefinitionKind, Endpoint, Outline};

/// Lists what a run from `starts` can reach, nearest first.
pub fn listing(outline: &Outline, starts: &[DefinitionId]) -> String {
    let names = outline.distinct_names();
    let mut edges_from = vec![Vec::new(); names.len()];
    outline.edges.iter().for_each(|edge| edges_from[edge.from].push(edge));
    let mut text = String::new();
    for id in outline.within_reach_of(starts) {
        let definition = &outline.definitions[id];
        let kind = match definition.kind {
            DefinitionKind::Prompt => " (prompt)",
            DefinitionKind::Script => " (script)",
            DefinitionKind::Other => "",
        };
        let _ = writeln!(text, "{}{kind}", names[id]);
        for edge in &edges_from[id] {
            let to = match &edge.to {
                &Endpoint::Definition(to) => names[to].to_string(),
                Endpoint::External(name) => name.to_string(),
                Endpoint::Missing(name) => format!("{name} (missing)"),
                Endpoint::Finish => "(end)".to_owned(),
            };
            let _ = writeln!(text, "  {}", format!("{} -> {to}", edge.label).trim_start());
        }
        if definition.is_open {
            text.push_str("  decided at run time\n");
        }
    }
    text
}
