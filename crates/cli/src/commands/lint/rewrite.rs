//! Puts fixed text back in a file, as that file was saved.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use tempfile::NamedTempFile;
use waypost_formats::Source;

/// `text` in the encoding of `original`, with its byte order mark.
pub(super) fn encode_like(original: &[u8], text: &str) -> Vec<u8> {
    let utf16 = |bytes: fn(u16) -> [u8; 2]| {
        [0xfeff].into_iter().chain(text.encode_utf16()).flat_map(bytes).collect()
    };
    match original {
        [0xff, 0xfe, ..] => utf16(u16::to_le_bytes),
        [0xfe, 0xff, ..] => utf16(u16::to_be_bytes),
        [0xef, 0xbb, 0xbf, ..] => ["\u{feff}", text].concat().into(),
        _ => text.into(),
    }
}

/// Replaces the file that `source` was read from in one step, so that a crash leaves it whole.
pub(super) fn rewrite(source: &Source, text: &str) -> io::Result<()> {
    let path = fs::canonicalize(&source.path)?;
    let (original, metadata) = (fs::read(&path)?, fs::metadata(&path)?);
    if metadata.permissions().readonly() {
        return Err(io::Error::other("it is read-only"));
    }
    if encode_like(&original, &source.text) != original {
        return Err(io::Error::other("it changed while it was being checked"));
    }
    let mut file = NamedTempFile::new_in(path.parent().unwrap_or(Path::new(".")))?;
    file.write_all(&encode_like(&original, text))?;
    // Root, as in a container, must not take the file from its owner. Others may be unable to.
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        let _ = fchown(&file, Some(metadata.uid()), Some(metadata.gid()));
    }
    file.as_file().set_permissions(metadata.permissions())?;
    file.as_file().sync_all()?;
    file.persist(path).map(drop).map_err(Into::into)
}
