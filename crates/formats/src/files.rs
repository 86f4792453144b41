use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use waypost_syntax::Span;

use crate::fault::{Fault, FaultKind, Gravity};
use crate::{FileId, Location};

/// The largest file that is read, and the most that a zip may unpack to.
pub const MAX_FILE_BYTES: u64 = 32 << 20;

/// The text of one file.
#[derive(Clone, Debug)]
pub struct Source {
    pub path: PathBuf,
    pub text: String,
    /// Whether a byte order mark was dropped from it.
    pub has_bom: bool,
    /// Whether some bytes were not text, and stand as U+FFFD.
    pub is_malformed: bool,
}

impl Source {
    pub fn new(path: &Path, text: String) -> Self {
        Self { path: path.to_owned(), text, has_bom: false, is_malformed: false }
    }

    /// Reads UTF-8, or whatever a byte order mark announces, and drops the mark.
    pub fn decode(path: &Path, bytes: &[u8]) -> Self {
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
        let has_bom = encoding_rs::Encoding::for_bom(bytes).is_some();
        Self { path: path.to_owned(), text: text.into_owned(), has_bom, is_malformed }
    }

    pub(crate) fn encoding_fault(&self, file: FileId, kind: FaultKind) -> Option<Fault> {
        const REPLACEMENT: char = char::REPLACEMENT_CHARACTER;
        let start = self.is_malformed.then(|| self.text.find(REPLACEMENT))??;
        let location = Location { file, span: Span::new(start, start + REPLACEMENT.len_utf8()) };
        let message = "this is not UTF-8; save the file as UTF-8".into();
        Some(Fault { kind, gravity: Gravity::Fatal, location, message })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PathKind {
    File,
    Folder,
}

pub trait Files {
    fn kind(&self, path: &Path) -> Option<PathKind>;

    /// The names of the files directly in `folder`, in any order.
    fn list(&self, folder: &Path) -> io::Result<Vec<String>>;

    fn bytes(&self, path: &Path) -> io::Result<Vec<u8>>;

    fn source(&self, path: &Path) -> io::Result<Source> {
        Ok(Source::decode(path, &self.bytes(path)?))
    }
}

pub struct Disk;

impl Files for Disk {
    fn kind(&self, path: &Path) -> Option<PathKind> {
        match fs::metadata(path).ok()? {
            metadata if metadata.is_dir() => Some(PathKind::Folder),
            metadata => metadata.is_file().then_some(PathKind::File),
        }
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<String>> {
        let mut names = Vec::new();
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            let kind = entry.file_type()?;
            if kind.is_file() || kind.is_symlink() && entry.path().is_file() {
                names.extend(entry.file_name().into_string());
            }
        }
        Ok(names)
    }

    fn bytes(&self, path: &Path) -> io::Result<Vec<u8>> {
        let file = File::open(path)?;
        let size = file.metadata()?.len();
        read_limited(file, size, MAX_FILE_BYTES)
    }
}

/// Reads to the end, unless that is further than `limit`, whatever `claimed_size` says.
pub fn read_limited(reader: impl Read, claimed_size: u64, limit: u64) -> io::Result<Vec<u8>> {
    if claimed_size <= limit {
        let mut bytes = Vec::with_capacity(claimed_size as usize + 1);
        if reader.take(limit + 1).read_to_end(&mut bytes)? as u64 <= limit {
            return Ok(bytes);
        }
    }
    let message = format!("it is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20);
    Err(io::Error::new(io::ErrorKind::FileTooLarge, message))
}

/// Files held in memory, such as the members of a zip.
#[derive(Default)]
pub struct MemoryFiles(BTreeMap<PathBuf, Vec<u8>>);

impl<P: Into<PathBuf>, B: Into<Vec<u8>>> FromIterator<(P, B)> for MemoryFiles {
    fn from_iter<I: IntoIterator<Item = (P, B)>>(files: I) -> Self {
        Self(files.into_iter().map(|(path, bytes)| (path.into(), bytes.into())).collect())
    }
}

impl Files for MemoryFiles {
    fn kind(&self, path: &Path) -> Option<PathKind> {
        let (next, _) = self.0.range(path.to_owned()..).next()?;
        if next == path {
            return Some(PathKind::File);
        }
        next.starts_with(path).then_some(PathKind::Folder)
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<String>> {
        let inside = self.0.keys().filter(|path| path.parent() == Some(folder));
        Ok(inside.filter_map(|path| Some(path.file_name()?.to_str()?.to_owned())).collect())
    }

    fn bytes(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.0.get(path).cloned().ok_or_else(|| io::ErrorKind::NotFound.into())
    }
}
