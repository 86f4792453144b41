/// The last few kilobytes of a stream.
#[derive(Default)]
pub(super) struct Tail(String);

impl Tail {
    const BYTES: usize = 8 << 10;

    pub(super) fn push(&mut self, text: &str) {
        self.0.push_str(text);
        self.0.drain(..self.0.ceil_char_boundary(self.0.len().saturating_sub(Self::BYTES)));
    }

    pub(super) fn into_text(self) -> String {
        self.0
    }
}
