//! How a file is laid out, which the models forget. Only fixes and ignore comments need it, so it
//! is worked out again on demand.

use std::iter;
use std::ops::Range;

use waypost_formats::raymond::{Language, split_extension};
use waypost_formats::{FileId, Format, Workflow, is_json, roast};
use waypost_syntax::shell::{Quoting, Script};
use waypost_syntax::yaml::{self, Node};
use waypost_syntax::{Span, Style, Text, line_around, next_line};

/// The keys whose text a shell reads.
const SCRIPT_KEYS: [&str; 3] = ["sh", "ps1", "command"];

pub(crate) struct Layout<'a> {
    pub(crate) text: &'a str,
    pub(crate) is_json: bool,
    pub(crate) newline: &'static str,
    /// The file's YAML or front matter, and its root.
    yaml: Option<(Span, Node)>,
    /// What the rest is written in, if it is a state's file.
    language: Option<Language>,
    script: Option<Script<'a>>,
    ruby_comments: Vec<Span>,
    /// In the order of the text, and each before those inside it.
    items: Vec<Item>,
    pub(crate) has_errors: bool,
}

/// A YAML entry or list item, or a Ruby statement.
pub(crate) struct Item {
    /// With any dash.
    pub(crate) span: Span,
    pub(crate) key: Option<Text>,
    /// None in Ruby.
    pub(crate) value: Option<Node>,
    /// Whether it stands between brackets or braces.
    pub(crate) is_flow: bool,
    parent: Option<usize>,
}

/// What opens a comment and what closes it.
pub(crate) type Delimiters = (&'static str, &'static str);

impl<'a> Layout<'a> {
    pub(crate) fn of(workflow: &'a Workflow, file: FileId) -> Self {
        let source = &workflow.sources[file];
        let text = &*source.text;
        let language = split_extension(&source.path.to_string_lossy()).1;
        let mut layout = Self {
            text,
            is_json: is_json(&source.path),
            newline: if text[line_around(text, 0).end..].starts_with("\r\n") {
                "\r\n"
            } else {
                "\n"
            },
            yaml: None,
            language,
            script: (language == Some(Language::Bash)).then(|| Script::parse(text)),
            ruby_comments: Vec::new(),
            items: Vec::new(),
            has_errors: false,
        };
        let parts = &workflow.yaml_parts;
        if let Ok(index) = parts.binary_search_by_key(&file, |part| part.location.file) {
            let span = parts[index].location.span;
            let document = yaml::parse_part(text, span.range());
            layout.add_children(&document.root, None);
            layout.yaml = Some((span, document.root));
            layout.has_errors = !document.errors.is_empty();
        } else if workflow.format() == Format::Roast {
            let roast::Layout { comments, statements } = roast::Layout::of(text);
            statements.into_iter().for_each(|statement| layout.add_statement(statement));
            layout.ruby_comments = comments;
            layout.has_errors = workflow.is_unusable;
        }
        layout
    }

    fn add_children(&mut self, node: &Node, parent: Option<usize>) {
        let is_flow = self.is_bracketed(node) || parent.is_some_and(|id| self.items[id].is_flow);
        let entries = node.entries().iter().map(|entry| (Some(&entry.key), &entry.value));
        let mut reached = node.span.start();
        for (key, value) in entries.chain(node.items().iter().map(|item| (None, item))) {
            let head = key.map_or(value.span, |key| key.span);
            // What an alias or a merge brings in is written elsewhere.
            if head.start() < reached || !node.span.contains(head) {
                continue;
            }
            let dash = (key.is_none() && !is_flow).then(|| self.dash_before(head, reached));
            let span = dash.flatten().unwrap_or(head).cover(head).cover(value.span);
            reached = span.end();
            let (key, id) = (key.cloned(), self.items.len());
            self.items.push(Item { span, key, value: Some(value.clone()), is_flow, parent });
            self.add_children(value, Some(id));
        }
    }

    fn dash_before(&self, value: Span, earliest: usize) -> Option<Span> {
        let mut starts = self.lines_up_from(value.start()).map(|line| self.code_start(line.start));
        let dash = starts.find(|&at| at <= earliest || self.text[at..].starts_with('-'))?;
        Some(Span::empty(dash.max(earliest)))
    }

    fn add_statement(&mut self, span: Span) {
        let mut around =
            iter::successors(self.items.len().checked_sub(1), |&id| self.items[id].parent);
        let parent = around.find(|&id| self.items[id].span.end() > span.start());
        self.items.push(Item { span, key: None, value: None, is_flow: false, parent });
    }

    pub(crate) fn is_bracketed(&self, node: &Node) -> bool {
        node.as_text().is_none() && self.text[node.span].starts_with(['[', '{'])
    }

    pub(crate) fn root(&self) -> Option<&Node> {
        self.yaml.as_ref().map(|(_, root)| root)
    }

    /// The items that hold the byte at `offset`, from the inside out.
    pub(crate) fn around(&self, offset: usize) -> impl Iterator<Item = &Item> {
        let last = self.items.partition_point(|item| item.span.start() <= offset).checked_sub(1);
        iter::successors(last.map(|id| &self.items[id]), |item| self.parent(item))
            .filter(move |item| offset < item.span.end())
    }

    /// The items that begin in `range`, however deep.
    pub(crate) fn within(&self, range: Range<usize>) -> impl Iterator<Item = &Item> {
        let first = self.items.partition_point(|item| item.span.start() < range.start);
        self.items[first..].iter().take_while(move |item| item.span.start() < range.end)
    }

    pub(crate) fn parent(&self, item: &Item) -> Option<&Item> {
        item.parent.map(|id| &self.items[id])
    }

    /// Those of the root, for None.
    pub(crate) fn children(&self, parent: Option<&Item>) -> impl Iterator<Item = &Item> {
        let (span, range) = (parent.map(|it| it.span), parent.map(|it| it.span.range()));
        self.within(range.unwrap_or(0..usize::MAX))
            .filter(move |item| self.parent(item).map(|it| it.span) == span)
    }

    /// The mapping or list that `item` is written in.
    pub(crate) fn collection_of<'s>(&'s self, item: &Item) -> Option<&'s Node> {
        self.parent(item).map_or(self.root(), |parent| parent.value.as_ref())
    }

    /// The key or value that is written at `offset`, and its item.
    pub(crate) fn scalar_at(&self, offset: usize) -> Option<(&Text, &Item)> {
        let item = self.around(offset).next()?;
        let mut scalars = item.key.iter().chain(item.value.as_ref()?.as_text());
        Some((scalars.find(|text| text.span.range().contains(&offset))?, item))
    }

    pub(crate) fn is_yaml_at(&self, offset: usize) -> bool {
        self.yaml.as_ref().is_some_and(|(span, _)| span.touches(offset))
    }

    /// Whether `offset` is in the text of a prompt's own file.
    pub(crate) fn is_markdown_at(&self, offset: usize) -> bool {
        self.language == Some(Language::Markdown) && !self.is_yaml_at(offset)
    }

    pub(crate) fn is_script(&self) -> bool {
        self.language.is_some_and(|language| language != Language::Markdown)
    }

    pub(crate) fn delimiters_at(&self, offset: usize) -> Delimiters {
        match self.language {
            _ if self.is_markdown_at(offset) => ("<!--", " -->"),
            Some(Language::Batch) => ("::", ""),
            _ => ("#", ""),
        }
    }

    /// Whether what looks like the start of a comment at `offset` is one.
    pub(crate) fn opens_comment(&self, offset: usize) -> bool {
        if self.is_markdown_at(offset) {
            return true;
        } else if let Some(script) = &self.script {
            return script.quoting_at(offset..offset + 1).is_none_or(|it| it == Quoting::Comment);
        } else if self.yaml.is_none() && self.language.is_none() {
            let next = self.ruby_comments.partition_point(|comment| comment.end() <= offset);
            return self.ruby_comments.get(next).is_some_and(|comment| comment.start() <= offset);
        }
        let is_free = self.text[..offset].chars().next_back().is_none_or(char::is_whitespace);
        is_free
            && self.scalar_at(offset).is_none_or(|(scalar, item)| {
                let is_script = item.key.as_ref().is_some_and(|key| SCRIPT_KEYS.contains(&&**key));
                let is_on_header = offset < self.line(scalar.span.start()).end;
                scalar.style == Style::Block && (is_script || is_on_header)
            })
    }

    /// Whether a script's line may have a comment above it, as one in a string may not.
    pub(crate) fn begins_command(&self, line: &Range<usize>) -> bool {
        let start = self.code_start(line.start);
        let first = start..self.text.ceil_char_boundary(start + 1);
        let is_in_text = |script: &Script<'_>| {
            !self.text[start..].starts_with(['"', '\''])
                && script.quoting_at(first).is_some_and(|quoting| quoting != Quoting::Bare)
        };
        let is_continued = self.text[..line.start].trim_end().ends_with(['\\', '`', '^']);
        !is_continued && !self.script.as_ref().is_some_and(is_in_text)
    }

    pub(crate) fn line(&self, offset: usize) -> Range<usize> {
        line_around(self.text, offset)
    }

    /// Where the line after that of `offset` begins, or else the end of the text.
    pub(crate) fn next_line(&self, offset: usize) -> usize {
        next_line(self.text, offset).unwrap_or(self.text.len())
    }

    pub(crate) fn lines_below(&self, offset: usize) -> impl Iterator<Item = Range<usize>> {
        let next = |at: &usize| Some(self.next_line(*at)).filter(|&at| at < self.text.len());
        iter::successors(next(&offset), next).map(|start| self.line(start))
    }

    /// The line of `offset`, and then those above it.
    pub(crate) fn lines_up_from(&self, offset: usize) -> impl Iterator<Item = Range<usize>> {
        iter::successors(Some(self.line(offset)), |line| {
            let ending = 1 + usize::from(self.text[..line.start].ends_with("\r\n"));
            Some(self.line(line.start.checked_sub(ending)?))
        })
    }

    /// The white space that the line of `offset` begins with.
    pub(crate) fn indent(&self, offset: usize) -> &'a str {
        let line = &self.text[self.line(offset)];
        &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
    }

    pub(crate) fn code_start(&self, offset: usize) -> usize {
        self.line(offset).start + self.indent(offset).len()
    }

    /// One level of indentation, as the file has it.
    pub(crate) fn indent_step(&self) -> &'a str {
        let mut indents = self.items.iter().take(64).map(|item| self.indent(item.span.start()));
        indents.find(|indent| !indent.is_empty()).unwrap_or("  ")
    }
}
