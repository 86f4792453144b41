//! Text on stdin, standing in for a file.

use std::io;
use std::path::{Path, PathBuf};

use path_clean::PathClean;
use waypost_formats::{Disk, Files, MAX_FILE_BYTES, PathKind, read_limited};

/// The disk, but with `bytes` at `path`, whether or not there is such a file.
pub(super) struct Piped {
    pub(super) path: PathBuf,
    pub(super) bytes: Vec<u8>,
}

impl Piped {
    pub(super) fn read(path: PathBuf) -> io::Result<Self> {
        Ok(Self { path, bytes: read_limited(io::stdin(), 0, MAX_FILE_BYTES)? })
    }

    pub(super) fn is_at(&self, path: &Path) -> bool {
        path.clean() == self.path.clean()
    }

    /// The file's name, if `folder` is its folder.
    fn name_in(&self, folder: &Path) -> Option<&str> {
        self.path.file_name()?.to_str().filter(|name| self.is_at(&folder.join(name)))
    }
}

impl Files for Piped {
    fn kind(&self, path: &Path) -> Option<PathKind> {
        match self.name_in(path) {
            Some(_) => Some(PathKind::Folder),
            None if self.is_at(path) => Some(PathKind::File),
            None => Disk.kind(path),
        }
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<String>> {
        let Some(own) = self.name_in(folder) else { return Disk.list(folder) };
        let others = Disk.list(folder).unwrap_or_default().into_iter().filter(|name| name != own);
        Ok(others.chain([own.to_owned()]).collect())
    }

    fn bytes(&self, path: &Path) -> io::Result<Vec<u8>> {
        if self.is_at(path) { Ok(self.bytes.clone()) } else { Disk.bytes(path) }
    }
}
