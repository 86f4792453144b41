//! Reads tags out of a step's output as it streams, and forgets the rest.

use std::collections::HashMap;

use waypost_formats::raymond::tags::{Scanner, TagKind};

use crate::effects::{MAX_VALUE_BYTES, Reader};
use crate::seam::Seam;
use crate::{EventKind, Stream};

pub(super) struct TagReader<'a> {
    seam: &'a Seam<'a>,
    /// For each stream, the text that may yet be part of a tag.
    streams: HashMap<Stream, (Scanner, Vec<u8>)>,
    /// The transition tags on stdout, as they were printed.
    transitions: String,
    is_too_long: bool,
}

impl<'a> TagReader<'a> {
    pub(super) fn new(seam: &'a Seam<'a>) -> Self {
        Self { seam, streams: HashMap::new(), transitions: String::new(), is_too_long: false }
    }
}

impl Reader for TagReader<'_> {
    fn read(&mut self, stream: Stream, text: &str) {
        let (scanner, held) = self.streams.entry(stream).or_default();
        held.extend_from_slice(text.as_bytes());
        scanner.scan(held, |tag| {
            if tag.kind == TagKind::Print {
                let body = String::from_utf8_lossy(&held[tag.body]);
                let text = format!("{}\n", body.strip_suffix('\n').unwrap_or(&body));
                self.seam.emit(EventKind::Print { text, stream: Stream::Stdout, name: None });
            } else if stream == Stream::Stdout && self.transitions.len() <= MAX_VALUE_BYTES {
                self.transitions.extend([&String::from_utf8_lossy(&held[tag.whole]), "\n"]);
            }
        });
        self.is_too_long |= scanner.abandon_before(held.len().saturating_sub(MAX_VALUE_BYTES));
        held.drain(..scanner.release());
    }

    fn finish(&mut self) -> Result<String, String> {
        let is_empty = self.transitions.is_empty();
        if self.transitions.len() > MAX_VALUE_BYTES || is_empty && self.is_too_long {
            return Err(format!(
                "printed more than the limit of {} MiB in its tags",
                MAX_VALUE_BYTES >> 20
            ));
        }
        if is_empty {
            return Err("printed no transition tag on stdout, such as `<goto>NEXT</goto>` or \
                        `<result>done</result>`"
                .to_owned());
        }
        Ok(std::mem::take(&mut self.transitions))
    }
}
