//! Finds the files under a folder that may be workflows.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use ignore::{WalkBuilder, WalkState};
use waypost_formats::is_searched;

/// Leaves out what git ignores.
pub(crate) fn search(folder: &Path, max_depth: Option<usize>) -> Vec<PathBuf> {
    let found = Mutex::new(Vec::new());
    let mut walk = WalkBuilder::new(folder);
    // Formats keep workflows in hidden folders of their own.
    walk.max_depth(max_depth)
        .hidden(false)
        .require_git(false)
        .filter_entry(|entry| entry.file_name() != ".git" && entry.file_name() != ".waypost");
    walk.build_parallel().run(|| {
        Box::new(|entry| {
            if let Some(entry) =
                entry.ok().filter(|entry| is_searched(entry.path()) && entry.path().is_file())
            {
                found.lock().expect("pushing does not panic").push(tidy(entry.path()));
            }
            WalkState::Continue
        })
    });
    found.into_inner().expect("pushing does not panic")
}

/// One spelling for `./a/` and `a`.
pub(crate) fn tidy(path: &Path) -> PathBuf {
    path.strip_prefix(".")
        .ok()
        .filter(|rest| !rest.as_os_str().is_empty())
        .unwrap_or(path)
        .components()
        .collect()
}
