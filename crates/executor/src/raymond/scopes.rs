//! The scopes that a run has entered, each read and checked once.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use waypost_formats::raymond::{Scope, StateId, Target};
use waypost_formats::{Disk, Format};
use waypost_settings::Lookup;

use crate::{Checked, Place};

pub(super) struct OpenScope {
    pub(super) checked: Checked,
    /// For each state.
    pub(super) places: Vec<Place>,
    /// Tells its scripts' copies from those of other scopes.
    pub(super) number: usize,
}

impl OpenScope {
    pub(super) fn scope(&self) -> &Scope {
        scope_of(&self.checked)
    }

    pub(super) fn path(&self) -> &Path {
        &self.checked.workflow.path
    }

    /// How an agent remembers it. The run's own scope has no path there, and so may be moved.
    pub(super) fn key(&self) -> PathBuf {
        if self.number == 0 { PathBuf::new() } else { self.path().to_owned() }
    }

    /// Checks that `name` is a state here.
    pub(super) fn state_named(&self, name: &str) -> Result<Arc<str>, String> {
        self.scope().resolve(name).map(|_| name.into())
    }
}

pub(super) fn scope_of(checked: &Checked) -> &Scope {
    checked.workflow.as_raymond().expect("only Raymond workflows are loaded as scopes")
}

pub(super) struct Scopes {
    by_path: RefCell<HashMap<PathBuf, Rc<OpenScope>>>,
    lookup: Lookup,
}

impl Scopes {
    pub(super) fn new(project: &Path) -> Self {
        Self { by_path: RefCell::default(), lookup: Lookup::new(project) }
    }

    pub(super) fn add(&self, checked: Checked) -> Rc<OpenScope> {
        let places = checked.places(scope_of(&checked).states.iter().map(|state| state.location));
        let mut scopes = self.by_path.borrow_mut();
        let number = scopes.len();
        let entry = scopes.entry(checked.workflow.path.clone());
        entry.or_insert_with(|| Rc::new(OpenScope { checked, places, number })).clone()
    }

    /// The scope that an agent is in, at `state`.
    pub(super) fn get(&self, path: &Path, state: &str) -> Result<Rc<OpenScope>, String> {
        let known = match path.as_os_str().is_empty() {
            true => self.by_path.borrow().values().find(|scope| scope.number == 0).cloned(),
            false => self.by_path.borrow().get(path).cloned(),
        };
        known.map_or_else(
            || self.open(&Target { scope: path.to_owned(), state: Some(state.to_owned()) }),
            Ok,
        )
    }

    /// The scope and state that a `*-workflow` tag in the scope at `from` names.
    pub(super) fn follow(
        &self,
        from: &Path,
        specifier: &str,
    ) -> Result<(Rc<OpenScope>, StateId), String> {
        let target = Target::of_specifier(from, specifier, &Disk);
        let scope = self.open(&target)?;
        let start = scope.scope().start(target.state.as_deref());
        let start = start.map_err(|why| format!("in {}, {why}", scope.path().display()))?;
        Ok((scope, start))
    }

    fn open(&self, target: &Target) -> Result<Rc<OpenScope>, String> {
        if let Some(known) = self.by_path.borrow().get(&target.scope) {
            return Ok(known.clone());
        }
        Checked::load_as(Format::Raymond, target, &self.lookup).map(|checked| self.add(checked))
    }
}
