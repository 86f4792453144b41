//! The workflows that take part in a run, each read and checked once.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use waypost_formats::catalog::{self, Origin};
use waypost_formats::outline::Resolution;
use waypost_formats::raymond::Target;
use waypost_formats::rig::{Action, Flow};
use waypost_formats::{Disk, Format, LoadOptions, Model, Recognition, Workflow};
use waypost_settings::Lookup;

use crate::effects::process::find_program;
use crate::seam::Digests;
use crate::{Checked, Place};

pub(super) struct Unit {
    checked: Checked,
    /// For each step.
    pub(super) places: Vec<Place>,
    /// Only a join reads the output of a step that does not save it.
    pub(super) has_join: bool,
}

impl Unit {
    pub(super) fn flow(&self) -> &Flow {
        flow_of(&self.checked.workflow).expect("only Rig workflows become units")
    }

    pub(super) fn workflow(&self) -> &Workflow {
        &self.checked.workflow
    }

    pub(super) fn path(&self) -> &Path {
        &self.checked.workflow.path
    }
}

fn flow_of(workflow: &Workflow) -> Option<&Flow> {
    if let Model::Rig(flow) = &workflow.model { Some(flow) } else { None }
}

pub(super) struct Units {
    lookup: Lookup,
    by_path: RefCell<HashMap<PathBuf, Rc<Unit>>>,
    listeners: OnceCell<Vec<(Arc<str>, PathBuf)>>,
    digest: Cell<u64>,
}

impl Units {
    pub(super) fn new(project: &Path) -> Self {
        Self {
            lookup: Lookup::new(project),
            by_path: RefCell::default(),
            listeners: OnceCell::new(),
            digest: Cell::new(0),
        }
    }

    /// Of all that have been opened, since an edit to one may change what a step of another asks.
    pub(super) fn digest(&self) -> u64 {
        self.digest.get()
    }

    pub(super) fn add(&self, checked: Checked) -> Rc<Unit> {
        let steps = flow_of(&checked.workflow).map_or(&[][..], |flow| &flow.steps);
        let unit = Rc::new(Unit {
            places: checked.places(steps.iter().map(|step| step.name.span.into())),
            has_join: steps.iter().any(|step| matches!(step.action, Action::Join)),
            checked,
        });
        self.digest.update(|sum| sum.wrapping_add(Digests::of_files(unit.workflow())));
        self.by_path.borrow_mut().insert(unit.path().to_owned(), unit.clone());
        unit
    }

    pub(super) fn open(&self, path: &Path) -> Result<Rc<Unit>, String> {
        let known = self.by_path.borrow().get(path).cloned();
        known.map_or_else(
            || {
                Ok(self.add(Checked::load_as(
                    Format::Rig,
                    &Target { scope: path.to_owned(), state: None },
                    &self.lookup,
                )?))
            },
            Ok,
        )
    }

    /// The project's workflows that have a trigger, each with it, in the order of their files'
    /// names.
    pub(super) fn listeners(&self, project: &Path) -> &[(Arc<str>, PathBuf)] {
        self.listeners.get_or_init(|| {
            let mut listed = catalog::all(project, &Disk);
            listed.retain(|entry| entry.format == Format::Rig && entry.origin == Origin::Project);
            listed.sort_by(|a, b| a.path.file_name().cmp(&b.path.file_name()));
            let options =
                LoadOptions { recognition: Recognition::Strict, ..LoadOptions::default() };
            let trigger = |path: &Path| {
                // A fault in the settings is reported when the listener is opened.
                let settings = self.lookup.settings_of(path, &Disk).unwrap_or_default();
                flow_of(&settings.load(path, options, &Disk).ok()?)?.trigger.clone()
            };
            listed
                .into_iter()
                .filter_map(|entry| Some((trigger(&entry.path)?, entry.path)))
                .collect()
        })
    }
}

/// Looks for claude if this workflow, or one that it is seen to run, has a prompt.
pub(crate) fn check_ready(checked: &Checked) -> Result<(), String> {
    if has_prompt(&checked.workflow, &mut HashSet::new()) {
        find_program("claude").map(drop)
    } else {
        Ok(())
    }
}

fn has_prompt(workflow: &Workflow, seen: &mut HashSet<PathBuf>) -> bool {
    let mut steps = flow_of(workflow).into_iter().flat_map(|flow| &flow.steps);
    steps.any(|step| matches!(step.action, Action::Prompt { prompt: Some(_), .. }))
        || workflow.outline.references.iter().any(|reference| match &reference.resolution {
            Resolution::External { path, .. } if seen.insert(path.clone()) => {
                Workflow::load(path, LoadOptions::default(), &Disk)
                    .is_ok_and(|other| has_prompt(&other, seen))
            }
            _ => false,
        })
}
