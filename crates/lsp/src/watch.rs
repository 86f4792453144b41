//! Notices changes on disk by looking again at whatever was looked at. Unlike a client's watcher,
//! that works in every editor, and also for files outside the workspace.

use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io};

use dashmap::DashMap;
use waypost_formats::{Disk, Files, PathKind};

/// Holds what each path was like before it was first read.
#[derive(Default)]
pub(crate) struct WatchedDisk {
    kinds: DashMap<PathBuf, Option<PathKind>>,
    stamps: DashMap<PathBuf, Option<(SystemTime, u64)>>,
}

fn stamp(path: &Path) -> Option<(SystemTime, u64)> {
    let metadata = fs::metadata(path).ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}

impl WatchedDisk {
    pub(crate) fn watch(&self, path: &Path) {
        if !self.stamps.contains_key(path) {
            self.stamps.insert(path.to_owned(), stamp(path));
        }
    }

    pub(crate) fn has_changed(&self) -> bool {
        self.kinds.iter().any(|seen| Disk.kind(seen.key()) != *seen)
            || self.stamps.iter().any(|seen| stamp(seen.key()) != *seen)
    }

    pub(crate) fn forget(&self) {
        self.kinds.clear();
        self.stamps.clear();
    }
}

impl Files for WatchedDisk {
    fn kind(&self, path: &Path) -> Option<PathKind> {
        let kind = Disk.kind(path);
        self.kinds.entry(path.to_owned()).or_insert(kind);
        kind
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<String>> {
        self.watch(folder);
        Disk.list(folder)
    }

    fn bytes(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.watch(path);
        Disk.bytes(path)
    }
}
