//! `waypost list`.

use std::collections::{BTreeSet, HashSet};
use std::env;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use serde::Serialize;
use waypost_formats::catalog::{self, DiskAndBundle, Origin};
use waypost_formats::{LoadOptions, Model, Recognition, Workflow};

use crate::search::search;
use crate::terminal::{printable, short_path};

/// Keeps a listing quick even in a home folder. `lint` searches all the way down.
const SEARCH_DEPTH: usize = 4;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Only the workflows that are built into waypost
    #[arg(long)]
    bundled_only: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Row {
    /// What to give `waypost run`.
    name: String,
    kind: &'static str,
    steps: usize,
    source: String,
    /// Why it cannot be run, if it cannot.
    error: Option<String>,
}

pub(crate) fn list(arguments: &Arguments) -> Result<ExitCode> {
    let (here, mut names) = (env::current_dir()?, HashSet::new());
    let mut named = catalog::all(&here, &DiskAndBundle);
    let mut seen: HashSet<_> = named.iter().map(|entry| entry.path.clone()).collect();
    named.retain(|entry| {
        (!arguments.bundled_only || entry.origin == Origin::Bundled)
            && names.insert(entry.name.clone())
    });
    let load = |path: &Path| {
        Workflow::load(
            path,
            LoadOptions { recognition: Recognition::Strict, ..LoadOptions::default() },
            &DiskAndBundle,
        )
        .ok()
    };
    let mut rows = Vec::new();
    if !arguments.bundled_only {
        let found = BTreeSet::from_iter(search(&here, Some(SEARCH_DEPTH)))
            .into_iter()
            .filter_map(|path| load(&path));
        let unnamed = found.filter(|workflow| seen.insert(workflow.path.clone()));
        rows.extend(
            unnamed.map(|workflow| Row::of(&short_path(&workflow.path), "project", &workflow)),
        );
    }
    rows.extend(named.iter().filter_map(|entry| {
        let source = if entry.origin == Origin::Bundled {
            "bundled".into()
        } else {
            short_path(&entry.path)
        };
        Some(Row::of(&entry.name, &source, &load(&entry.path)?))
    }));
    let text =
        if arguments.json { serde_json::to_string_pretty(&rows)? + "\n" } else { table(&rows) };
    io::stdout().write_all(text.as_bytes())?;
    Ok(ExitCode::SUCCESS)
}

impl Row {
    fn of(name: &str, source: &str, workflow: &Workflow) -> Self {
        let is_legacy = matches!(&workflow.model, Model::Bernstein(dag) if dag.is_legacy);
        Self {
            name: name.to_owned(),
            kind: if is_legacy { "bernstein (phases)" } else { workflow.format().name() },
            steps: workflow.outline.definitions.len(),
            source: source.to_owned(),
            error: waypost_lint::check(workflow)
                .into_iter()
                .filter(|finding| finding.is_fatal)
                .min_by_key(|finding| finding.rule != "yaml-syntax")
                .map(|finding| finding.message),
        }
    }
}

fn table(rows: &[Row]) -> String {
    let widest = |cell: fn(&Row) -> &str| {
        rows.iter().map(|row| cell(row).chars().count()).fold(4, usize::max)
    };
    let (name_width, kind_width) = (widest(|row| &row.name), widest(|row| row.kind));
    let line = |name: &str, kind: &str, steps: &str, source: &str| {
        printable(&format!("{name:name_width$}  {kind:kind_width$}  {steps:>5}  {source}\n"))
    };
    let lines = rows.iter().map(|row| {
        let error =
            row.error.as_ref().map_or_else(String::new, |error| format!("  (invalid: {error})"));
        line(&row.name, row.kind, &row.steps.to_string(), &format!("{}{error}", row.source))
    });
    [line("NAME", "KIND", "STEPS", "SOURCE")].into_iter().chain(lines).collect()
}
