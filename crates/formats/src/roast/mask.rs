//! Makes the copy of a file that the parser reads. It has every token in the same place, but
//! nothing that the grammar's scanner gets wrong.

use memchr::{memchr, memmem};

/// The scanner aborts the process if the names of the open heredocs outgrow its small buffer.
const MAX_HEREDOC_BYTES_PER_LINE: usize = 255;
/// What the scanner stores for a heredoc besides its name.
const HEREDOC_OVERHEAD: usize = 4;

pub(super) fn masked(text: &str) -> Vec<u8> {
    let mut bytes = text.as_bytes().to_vec();
    mask_other_scripts(text, &mut bytes);
    mask_oversized_heredocs(&mut bytes);
    bytes
}

/// To Ruby all that is not ASCII is a letter, but the scanner looks only at its lowest byte.
fn mask_other_scripts(text: &str, bytes: &mut [u8]) {
    for (at, letter) in text.char_indices().filter(|(_, letter)| !letter.is_ascii()) {
        let is_bom = at == 0 && letter == '\u{feff}';
        // There it must stay a single character.
        if is_bom || text[..at].ends_with(['?', '\\']) {
            continue;
        }
        bytes[at] = if letter.is_uppercase() { b'Z' } else { b'_' };
        bytes[at + 1..at + letter.len_utf8()].iter_mut().for_each(|it| *it = b'a' + *it % 26);
    }
}

/// Turns the `<<` of each heredoc past the limit into another operator.
fn mask_oversized_heredocs(bytes: &mut [u8]) {
    let starts: Vec<_> = memmem::find_iter(bytes, "<<").collect();
    let (mut previous, mut used) = (0, 0);
    for start in starts {
        if memchr(b'\n', &bytes[previous..start]).is_some() {
            used = 0;
        }
        previous = start;
        let Some(length) = name_length(&bytes[start + 2..]) else { continue };
        if used + length + HEREDOC_OVERHEAD > MAX_HEREDOC_BYTES_PER_LINE {
            bytes[start..start + 2].copy_from_slice(b"+ ");
        } else {
            used += length + HEREDOC_OVERHEAD;
        }
    }
}

/// That of the heredoc name after a `<<`, counted no further than the limit.
fn name_length(rest: &[u8]) -> Option<usize> {
    let rest = rest.strip_prefix(b"~").or_else(|| rest.strip_prefix(b"-")).unwrap_or(rest);
    let rest = &rest[..rest.len().min(MAX_HEREDOC_BYTES_PER_LINE)];
    let length = match rest.split_first()? {
        (quote @ (b'\'' | b'"' | b'`'), name) => name.iter().take_while(|&it| it != quote).count(),
        _ => rest.iter().take_while(|&&it| it.is_ascii_alphanumeric() || it == b'_').count(),
    };
    (length > 0).then_some(length)
}
