//! Keeps the client's diagnostics current. One task does all the publishing, so nothing arrives
//! out of order, and a burst of edits is checked once.

use std::collections::{HashMap, HashSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::{Arc, Weak};

use lsp_types::{Diagnostic, DiagnosticSeverity, Url};
use tokio::sync::mpsc::UnboundedReceiver;
use waypost_formats::{Files, Workflow};
use waypost_settings::SettingsError;
use waypost_syntax::LineIndex;

use crate::convert;
use crate::session::Session;

pub(crate) enum News {
    /// The file was opened, edited, saved or closed.
    Touched(PathBuf),
    /// The same text may now have other findings.
    Recheck,
}

type ByFile = HashMap<PathBuf, Vec<Diagnostic>>;

pub(crate) async fn publish(session: Arc<Session>, mut news: UnboundedReceiver<News>) {
    let mut checked = Vec::new();
    let mut shown: HashMap<PathBuf, (Url, Vec<Diagnostic>)> = HashMap::new();
    let mut batch = Vec::new();
    while news.recv_many(&mut batch, usize::MAX).await > 0 {
        let mut touched = HashSet::new();
        for news in batch.drain(..) {
            match news {
                News::Touched(path) => drop(touched.insert(path)),
                News::Recheck => checked.clear(),
            }
        }
        checked = check_open_workflows(&session, &checked);
        let wanted: HashMap<_, _> =
            checked.iter().flat_map(|(_, by_file)| by_file.iter()).collect();
        let paths: HashSet<_> =
            touched.iter().chain(shown.keys()).chain(wanted.keys().copied()).cloned().collect();

        // Versions are read before the first `.await`, after which they may have moved on.
        let mut updates = Vec::new();
        for path in paths {
            let diagnostics = wanted.get(&path).map_or(&[][..], |diagnostics| diagnostics);
            let Some((uri, version)) = session.documents.uri_of(&path) else { continue };
            let is_news = shown.get(&path).map_or(&[][..], |(_, shown)| shown) != diagnostics;
            if is_news || version.is_some() && touched.contains(&path) {
                let earlier_uri = shown.remove(&path).map(|(uri, _)| uri);
                let uri = earlier_uri.filter(|_| version.is_none()).unwrap_or(uri);
                shown.extend(
                    (!diagnostics.is_empty()).then(|| (path, (uri.clone(), diagnostics.to_vec()))),
                );
                updates.push((uri, diagnostics.to_vec(), version));
            }
        }
        for (uri, diagnostics, version) in updates {
            session.client.publish_diagnostics(uri, diagnostics, version).await;
        }
    }
}

type Checked = (Weak<Workflow>, Arc<ByFile>);

/// Lints only the workflows that are not among the `earlier` ones.
fn check_open_workflows(session: &Session, earlier: &[Checked]) -> Vec<Checked> {
    let check = |workflow: Arc<Workflow>| {
        let identity = Arc::downgrade(&workflow);
        let known = earlier.iter().find(|(known, _)| known.ptr_eq(&identity)).cloned();
        let lint = || catch_unwind(AssertUnwindSafe(|| lint(session, &workflow)));
        known.unwrap_or_else(|| (identity, lint().unwrap_or_default().into()))
    };
    session.documents.open_workflows().into_iter().map(check).collect()
}

fn lint(session: &Session, workflow: &Workflow) -> ByFile {
    let findings = session.findings(workflow);
    let by_file = findings.chunk_by(|a, b| a.location.file == b.location.file).map(|findings| {
        let source = &workflow.sources[findings[0].location.file];
        let lines = LineIndex::new(&source.text, session.abilities.unit);
        (
            source.path.clone(),
            findings.iter().map(|finding| convert::diagnostic(&lines, finding)).collect(),
        )
    });
    let bad_settings = session.documents.settings_of(&workflow.path).err();
    by_file.chain(bad_settings.map(|error| of_settings(session, error))).collect()
}

fn of_settings(session: &Session, error: SettingsError) -> (PathBuf, Vec<Diagnostic>) {
    let text = session.documents.source(&error.path).map(|it| it.text).unwrap_or_default();
    // The file may have changed since it was read.
    let [start, end] = [error.range.start, error.range.end].map(|at| text.floor_char_boundary(at));
    let diagnostic = Diagnostic {
        range: convert::range(&LineIndex::new(&text, session.abilities.unit), (start..end).into()),
        severity: Some(DiagnosticSeverity::ERROR),
        source: Some(convert::SOURCE.to_owned()),
        message: error.message,
        ..Diagnostic::default()
    };
    (error.path, vec![diagnostic])
}
