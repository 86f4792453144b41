//! The steps and edges as plain text, which is what a dry run prints.

use std::fmt::Write;

use waypost_formats::outline::{DefinitionId, DefinitionKind, Endpoint, Outline};

/// Lists what a run from `start` can reach, nearest first.
pub fn listing(outline: &Outline, start: DefinitionId) -> String {
    let names = outline.distinct_names();
    let mut edges_from = vec![Vec::new(); names.len()];
    outline.edges.iter().for_each(|edge| edges_from[edge.from].push(edge));
    let mut text = String::new();
    for id in outline.within_reach_of(start) {
        let definition = &outline.definitions[id];
        let kind = match definition.kind {
            DefinitionKind::Prompt => " (prompt)",
            DefinitionKind::Script => " (script)",
            DefinitionKind::Other => "",
        };
        let _ = writeln!(text, "{}{kind}", names[id]);
        for edge in &edges_from[id] {
            let _ = match &edge.to {
                &Endpoint::Definition(to) => writeln!(text, "  {} -> {}", edge.label, names[to]),
                Endpoint::External(name) => writeln!(text, "  {} -> {name}", edge.label),
                Endpoint::Missing(name) => writeln!(text, "  {} -> {name} (missing)", edge.label),
                Endpoint::Finish => writeln!(text, "  {}", edge.label),
            };
        }
        if definition.is_open {
            text.push_str("  decided at run time\n");
        }
    }
    text
}
