//! Loads a workflow for running, through the same code that lints it.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use waypost_formats::raymond::Target;
use waypost_formats::{Disk, Location, Platform, Workflow};
use waypost_lint::Finding;
use waypost_syntax::{LineIndex, Unit};

use crate::{Error, Place};

/// A workflow and what lint says of it.
pub struct Checked {
    pub workflow: Workflow,
    pub findings: Vec<Finding>,
}

impl fmt::Debug for Checked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Checked").field(&self.workflow.path).finish()
    }
}

impl Checked {
    /// Refuses what the format's own runner would refuse.
    pub fn load(target: &Target, platform: Platform) -> Result<Self, Error> {
        let workflow = Workflow::load(&target.scope, target.load_options(platform), &Disk)?;
        let mut findings = waypost_lint::check(&workflow);
        if target.state.is_some() {
            findings.retain(|finding| !finding.rule.ends_with("-entry-point"));
        }
        let checked = Self { workflow, findings };
        if checked.findings.iter().any(|finding| finding.is_fatal) {
            return Err(Error::Refused(Box::new(checked)));
        }
        Ok(checked)
    }

    pub(crate) fn places(&self, locations: impl Iterator<Item = Location>) -> Vec<Place> {
        let sources = self.workflow.sources.iter();
        let files: Vec<(Arc<Path>, _)> = sources
            .map(|source| (source.path.as_path().into(), LineIndex::new(&source.text, Unit::Utf8)))
            .collect();
        let place = |location: Location| {
            let (file, lines) = &files[location.file];
            Place { file: file.clone(), line: lines.position(location.span.start()).line + 1 }
        };
        locations.map(place).collect()
    }

    /// The first finding that keeps the workflow from running, on one line.
    pub fn refusal(&self) -> Option<String> {
        let finding = self.findings.iter().find(|finding| finding.is_fatal)?;
        let Place { file, line } = self.places([finding.location].into_iter()).pop()?;
        Some(format!("{}:{line}: {}", file.display(), finding.message))
    }
}
