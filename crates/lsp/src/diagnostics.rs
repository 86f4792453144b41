//! Keeps the client's diagnostics current. One task does all the publishing, so nothing arrives
//! out of order, and a burst of edits is checked once.

use std::collections::{HashMap, HashSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::{Arc, Weak};

use lsp_types::{Diagnostic, Url};
use tokio::sync::mpsc::UnboundedReceiver;
use tower_lsp::Client;
use waypost_formats::Workflow;
use waypost_lint::Severity;
use waypost_syntax::{LineIndex, Unit};

use crate::convert;
use crate::documents::Documents;

type ByFile = HashMap<PathBuf, Vec<Diagnostic>>;

/// `touched` names each file that was opened, edited, saved or closed.
pub(crate) async fn publish(
    client: Client,
    documents: Arc<Documents>,
    unit: Unit,
    mut touched: UnboundedReceiver<PathBuf>,
) {
    let mut checked = Vec::new();
    let mut shown: HashMap<PathBuf, (Url, Vec<Diagnostic>)> = HashMap::new();
    let mut batch = Vec::new();
    while touched.recv_many(&mut batch, usize::MAX).await > 0 {
        let batch: HashSet<_> = batch.drain(..).collect();
        checked = check_open_workflows(&documents, &checked, unit);
        let wanted: HashMap<_, _> =
            checked.iter().flat_map(|(_, by_file)| by_file.iter()).collect();
        let paths: HashSet<_> =
            batch.iter().chain(shown.keys()).chain(wanted.keys().copied()).cloned().collect();
        // Versions are read before the first `.await`, after which they may have moved on.
        let mut updates = Vec::new();
        for path in paths {
            let diagnostics = wanted.get(&path).map_or(&[][..], |diagnostics| diagnostics);
            let Some((uri, version)) = documents.uri_of(&path) else { continue };
            let is_news = shown.get(&path).map_or(&[][..], |(_, shown)| shown) != diagnostics;
            if is_news || version.is_some() && batch.contains(&path) {
                let earlier_uri = shown.remove(&path).map(|(uri, _)| uri);
                let uri = earlier_uri.filter(|_| version.is_none()).unwrap_or(uri);
                shown.extend(
                    (!diagnostics.is_empty()).then(|| (path, (uri.clone(), diagnostics.to_vec()))),
                );
                updates.push((uri, diagnostics.to_vec(), version));
            }
        }
        for (uri, diagnostics, version) in updates {
            client.publish_diagnostics(uri, diagnostics, version).await;
        }
    }
}

type Checked = (Weak<Workflow>, Arc<ByFile>);

/// Lints only the workflows that are not among the `earlier` ones.
fn check_open_workflows(documents: &Documents, earlier: &[Checked], unit: Unit) -> Vec<Checked> {
    let mut checked: Vec<Checked> = Vec::new();
    for path in documents.open_paths() {
        let check = || {
            let (workflow, _) = documents.workflow_of(&path)?;
            let identity = Arc::downgrade(&workflow);
            let known = checked.iter().chain(earlier).find(|(known, _)| known.ptr_eq(&identity));
            Some(known.cloned().unwrap_or_else(|| (identity, lint(&workflow, unit).into())))
        };
        // A bug that one file brings out must not cost the others their diagnostics.
        let found = catch_unwind(AssertUnwindSafe(check)).ok().flatten();
        checked.extend(found);
    }
    checked
}

fn lint(workflow: &Workflow, unit: Unit) -> ByFile {
    let mut findings = waypost_lint::check(workflow);
    // These describe good workflows, and would underline half of one.
    findings.retain(|finding| finding.severity > Severity::Info);
    let by_file = findings.chunk_by(|a, b| a.location.file == b.location.file).map(|findings| {
        let source = &workflow.sources[findings[0].location.file];
        let lines = LineIndex::new(&source.text, unit);
        (
            source.path.clone(),
            findings.iter().map(|finding| convert::diagnostic(&lines, finding)).collect(),
        )
    });
    by_file.collect()
}
