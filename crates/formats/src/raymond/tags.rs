//! The tags that a model or a script prints to steer a run. Lint and the executor read them alike.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TagKind {
    Goto,
    Reset,
    Call,
    Function,
    Result,
    Fork,
    Ask,
    CallWorkflow,
    FunctionWorkflow,
    ForkWorkflow,
    ResetWorkflow,
    Print,
}

impl TagKind {
    pub(super) const TRANSITIONS: [Self; 11] = [
        Self::Goto,
        Self::Reset,
        Self::Call,
        Self::Function,
        Self::Result,
        Self::Fork,
        Self::Ask,
        Self::CallWorkflow,
        Self::FunctionWorkflow,
        Self::ForkWorkflow,
        Self::ResetWorkflow,
    ];

    pub const fn name(self) -> &'static str {
        match self {
            Self::Goto => "goto",
            Self::Reset => "reset",
            Self::Call => "call",
            Self::Function => "function",
            Self::Result => "result",
            Self::Fork => "fork",
            Self::Ask => "ask",
            Self::CallWorkflow => "call-workflow",
            Self::FunctionWorkflow => "function-workflow",
            Self::ForkWorkflow => "fork-workflow",
            Self::ResetWorkflow => "reset-workflow",
            Self::Print => "print",
        }
    }

    pub const fn doc(self) -> &'static str {
        match self {
            Self::Goto => "Enter a state in the same conversation.",
            Self::Reset => "Enter a state in a new conversation.",
            Self::Call => {
                "Enter a state on a copy of the conversation, and come back with its result."
            }
            Self::Function => "Enter a state in a new conversation, and come back with its result.",
            Self::Result => "Return to the caller, or end the agent.",
            Self::Fork => "Start another agent in parallel, and go on at `next`.",
            Self::Ask => "Wait for a person's answer, and go on at `next`.",
            Self::CallWorkflow => "`call` into another workflow.",
            Self::FunctionWorkflow => "`function` into another workflow.",
            Self::ForkWorkflow => "`fork` into another workflow.",
            Self::ResetWorkflow => "Leave for another workflow, with no way back.",
            Self::Print => "Show text to the user.",
        }
    }

    /// The keys that mean something in a rule for this tag.
    pub fn keys(self) -> &'static [&'static str] {
        match self {
            Self::Goto => &["target", "input"],
            Self::Reset | Self::ResetWorkflow => &["target", "input", "cd", "task"],
            Self::Call | Self::Function | Self::CallWorkflow => &["target", "return", "input"],
            Self::FunctionWorkflow => &["target", "return", "input", "cd"],
            Self::Fork | Self::ForkWorkflow => &["target", "next", "input", "cd", "task"],
            Self::Ask => &["next", "timeout", "timeout_next"],
            Self::Result => &["payload"],
            Self::Print => &[],
        }
    }

    pub fn takes(self, key: &str) -> bool {
        self.keys().contains(&key)
    }

    /// The kind of a transition tag.
    pub(super) fn from_name(name: &str) -> Option<Self> {
        Self::TRANSITIONS.into_iter().find(|kind| kind.name() == name)
    }

    /// Whether the body names another workflow instead of a state.
    pub fn leaves_scope(self) -> bool {
        matches!(
            self,
            Self::CallWorkflow | Self::FunctionWorkflow | Self::ForkWorkflow | Self::ResetWorkflow
        )
    }

    /// Why the tag cannot have `task` with this value, if it cannot.
    pub fn refuses_task(self, value: &str) -> Option<String> {
        if !self.takes("task") {
            return Some(format!(
                "`{}` does not take `task`; only forks and resets do",
                self.name()
            ));
        }
        (value == "inherit" && !self.is_fork()).then(|| {
            format!("`{}` keeps its task folder anyway; `inherit` is for forks", self.name())
        })
    }

    /// Why the tag cannot have `cd`, if it is one that does not simply ignore it.
    pub fn refuses_cd(self) -> Option<String> {
        matches!(self, Self::Ask | Self::CallWorkflow).then(|| {
            format!(
                "`{}` does not take `cd`, since its conversation stays where it began",
                self.name()
            )
        })
    }

    pub fn is_fork(self) -> bool {
        matches!(self, Self::Fork | Self::ForkWorkflow)
    }
}

/// The attributes whose value is the name of a state.
pub(super) const STATE_ATTRIBUTES: [&str; 3] = ["return", "next", "timeout_next"];

/// Where a tag's parts lie in the text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tag {
    pub kind: TagKind,
    pub whole: Range<usize>,
    pub attributes: Range<usize>,
    pub body: Range<usize>,
}

/// All the tags of a text, in the order that they open.
pub fn find(text: &str) -> Vec<Tag> {
    let mut tags = Vec::new();
    Scanner::default().scan(text.as_bytes(), |tag| tags.push(tag));
    tags.sort_by_key(|tag| tag.whole.start);
    tags
}

/// Finds tags in text that is still arriving.
#[derive(Default)]
pub struct Scanner {
    /// For each kind, the latest opener that has not been closed.
    openers: [Option<usize>; TagKind::TRANSITIONS.len() + 1],
    scanned: usize,
}

const LONGEST_NAME: usize = TagKind::FunctionWorkflow.name().len();

impl Scanner {
    /// Reports each tag that closes in the part of `text` that earlier calls did not have.
    pub fn scan(&mut self, text: &[u8], mut found: impl FnMut(Tag)) {
        while let Some(distance) = memchr::memchr(b'<', &text[self.scanned..]) {
            let start = self.scanned + distance;
            let is_closer = text.get(start + 1) == Some(&b'/');
            let name_start = start + 1 + usize::from(is_closer);
            let letters = text[name_start..].iter().take(LONGEST_NAME + 1);
            let name_end = name_start
                + letters.take_while(|&&byte| byte.is_ascii_lowercase() || byte == b'-').count();
            let Some(&follower) = text.get(name_end) else {
                self.scanned = start;
                return;
            };
            self.scanned = name_end;
            let name = &text[name_start..name_end];
            let mut kinds = TagKind::TRANSITIONS.into_iter().chain([TagKind::Print]);
            let Some(kind) = kinds.find(|kind| kind.name().as_bytes() == name) else { continue };
            let opener = &mut self.openers[kind as usize];
            if !is_closer {
                if follower == b'>' || follower.is_ascii_whitespace() && kind != TagKind::Print {
                    *opener = Some(start);
                }
            } else if follower == b'>'
                && let Some(open) = *opener
                && let Some(length) = memchr::memchr(b'>', &text[open..start])
            {
                *opener = None;
                let attributes = open + 1 + name.len()..open + length;
                found(Tag {
                    kind,
                    whole: open..name_end + 1,
                    attributes,
                    body: open + length + 1..start,
                });
            }
        }
        self.scanned = text.len();
    }

    /// Gives up on openers before `offset`, and says whether there were any.
    pub fn abandon_before(&mut self, offset: usize) -> bool {
        self.openers.iter_mut().filter_map(|opener| opener.take_if(|open| *open < offset)).count()
            > 0
    }

    /// How many bytes at the start of the text can no longer be part of a tag. The caller must drop
    /// them, since later offsets count from there.
    pub fn release(&mut self) -> usize {
        let released = self.openers.iter().flatten().copied().min().unwrap_or(self.scanned);
        self.openers.iter_mut().flatten().for_each(|open| *open -= released);
        self.scanned -= released;
        released
    }
}

/// The `name="value"` pairs in `range`, as ranges of names and values. In a script a quote may
/// have an `escape` before it.
pub fn attributes(
    text: &str,
    range: Range<usize>,
    escape: Option<char>,
) -> impl Iterator<Item = (Range<usize>, Range<usize>)> {
    let text = &text[..range.end];
    let mut at = range.start;
    std::iter::from_fn(move || {
        loop {
            let equals = at + text[at..].find('=')?;
            let before =
                text[at..equals].trim_end_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
            let name = at + before.len()..equals;
            at = equals + 1;
            let unescaped = escape.and_then(|escape| text[at..].strip_prefix(escape));
            let mut rest = unescaped.unwrap_or(&text[at..]).chars();
            let Some(quote @ ('"' | '\'')) = rest.next().filter(|_| !name.is_empty()) else {
                continue;
            };
            let Some((value, _)) = rest.as_str().split_once(quote) else { continue };
            let start = text.len() - rest.as_str().len();
            at = start + value.len() + 1;
            let value = unescaped
                .and(escape)
                .and_then(|escape| value.strip_suffix(escape))
                .unwrap_or(value);
            return Some((name, start..start + value.len()));
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bodies(text: &str) -> Vec<(TagKind, &str)> {
        find(text).into_iter().map(|tag| (tag.kind, &text[tag.body])).collect()
    }

    #[test]
    fn an_opener_without_its_own_closer_is_text() {
        assert_eq!(bodies("use a <goto> tag: <goto>END</goto>"), [(TagKind::Goto, "END")]);
        assert_eq!(
            bodies("<results>3</results> <GOTO>A</GOTO> <goto>A</goto <fork-x>A</fork>"),
            []
        );
        assert_eq!(bodies("<print x=\"1\">a</print>"), []);
    }

    #[test]
    fn tags_inside_tags_count() {
        let found = bodies("<result>say <goto\n>A</goto></result>");
        assert_eq!(found, [(TagKind::Result, "say <goto\n>A</goto>"), (TagKind::Goto, "A")]);
    }

    #[test]
    fn attributes_need_quotes_and_no_spaces() {
        let read = |text: &'static str, escape| -> Vec<_> {
            attributes(text, 0..text.len(), escape)
                .map(|(name, value)| (&text[name], &text[value]))
                .collect()
        };
        assert_eq!(read(r#" a="x='1'" b = "2" c=3 d='é' e="#, None), [("a", "x='1'"), ("d", "é")]);
        assert_eq!(read(r#" a=\"1\" b="2""#, Some('\\')), [("a", "1"), ("b", "2")]);
        assert_eq!(read(r#" a=\"1\""#, None), []);
    }

    #[test]
    fn text_may_arrive_in_any_pieces() {
        let text = "a < b <print>é</print> <function-workflow return=\"A\">B</function-workflow> <";
        for size in 1..text.len() {
            let (mut scanner, mut held, mut found) = (Scanner::default(), Vec::new(), Vec::new());
            for piece in text.as_bytes().chunks(size) {
                held.extend(piece);
                scanner.scan(&held, |tag| {
                    found.push(String::from_utf8(held[tag.body].to_vec()).unwrap());
                });
                held.drain(..scanner.release());
            }
            assert_eq!((found, &*held), (vec!["é".to_owned(), "B".to_owned()], &b"<"[..]));
        }
    }
}
