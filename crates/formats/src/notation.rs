//! What an editor shows of a format beyond the outline. It is worked out only when asked for, so
//! that lint and keystrokes do not pay for it.

use std::ops::Range;

use rustc_hash::FxHashMap;
use waypost_syntax::{Locator, Span, Text};

use crate::outline::DefinitionId;
use crate::{FileId, Format, Location, Model, Workflow, bernstein, raymond, rig, roast};

/// A word of a tag, placeholder or expression, which the file's own language sees as mere text.
#[derive(Clone, Copy, Debug)]
pub struct Mark {
    pub span: Span,
    pub kind: MarkKind,
    pub doc: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MarkKind {
    Keyword,
    Attribute,
    Operator,
    Text,
    Constant,
    Variable,
    /// That of a definition.
    Name,
    /// That of a group or of another workflow.
    Namespace,
}

/// Puts marks on the parts of one text.
pub(crate) struct Marker<'a> {
    locator: Locator<'a>,
    marks: &'a mut Vec<Mark>,
}

impl<'a> Marker<'a> {
    pub(crate) fn new(text: &'a Text, source: &'a str, marks: &'a mut Vec<Mark>) -> Self {
        Self { locator: text.locator(source), marks }
    }

    pub(crate) fn mark(&mut self, range: Range<usize>, kind: MarkKind, doc: &'static str) {
        self.marks.push(Mark { span: self.locator.span(range), kind, doc });
    }
}

/// What holds for a run though it is not written there. It is shown after `location`.
pub struct Hint {
    pub location: Location,
    pub label: String,
}

impl Hint {
    pub(crate) fn of(
        location: impl Into<Location>,
        facts: impl IntoIterator<Item = Option<String>>,
    ) -> Option<Self> {
        let label = facts.into_iter().flatten().collect::<Vec<_>>().join(" · ");
        (!label.is_empty()).then(|| Self { location: location.into(), label })
    }
}

/// What a project's configuration gives the steps that do not say otherwise.
#[derive(Debug, Default)]
pub struct Defaults {
    pub agent: Option<&'static str>,
    pub model: Option<String>,
    /// In seconds; 0 for none.
    pub timeout: Option<f64>,
}

pub(crate) fn describe_timeout(seconds: f64) -> String {
    let unit = [(3600.0, "h"), (60.0, "min")].into_iter().find(|(size, _)| seconds % size == 0.0);
    let (size, unit) = unit.unwrap_or((1.0, "s"));
    if seconds == 0.0 {
        "no timeout".to_owned()
    } else {
        format!("timeout {} {unit}", seconds / size)
    }
}

/// A piece to fill in, written with LSP's `${1:default}` and with two spaces to a level.
pub struct Snippet {
    pub label: &'static str,
    pub doc: &'static str,
    pub home: Home,
    pub body: &'static str,
}

/// Where a snippet may begin.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    /// As an item of the list with this key.
    ItemOf(&'static str),
    /// As an entry of the mapping with this key.
    EntryOf(&'static str),
    /// As a statement in the block of this method, or for "" at the top level.
    BlockOf(&'static str),
    /// In a prompt or script, after this text.
    After(&'static str),
}

pub(crate) const fn snippet(
    home: Home,
    label: &'static str,
    doc: &'static str,
    body: &'static str,
) -> Snippet {
    Snippet { label, doc, home, body }
}

impl Format {
    pub fn snippets(self) -> &'static [Snippet] {
        match self {
            Self::Raymond => raymond::notation::SNIPPETS,
            Self::Bernstein => bernstein::notation::SNIPPETS,
            Self::Rig => rig::notation::SNIPPETS,
            Self::Roast => roast::notation::SNIPPETS,
        }
    }
}

pub type StepFinder<'a> = Box<dyn Fn(&str) -> Option<DefinitionId> + 'a>;

impl Workflow {
    /// In no order. Names that the outline has may be left out.
    pub fn marks(&self, file: FileId) -> Vec<Mark> {
        let (source, variables) = (&self.sources[file].text, &self.outline.variables);
        match &self.model {
            Model::Raymond(scope) => raymond::notation::marks(scope, file, source, variables),
            Model::Bernstein(dag) => bernstein::notation::marks(dag, source),
            Model::Rig(flow) => rig::notation::marks(flow, source, variables),
            Model::Roast(script) => roast::notation::marks(script),
        }
    }

    pub fn hints(&self, defaults: &Defaults) -> Vec<Hint> {
        match &self.model {
            Model::Raymond(scope) => raymond::notation::hints(scope, defaults),
            Model::Bernstein(dag) => bernstein::notation::hints(dag, defaults),
            Model::Rig(flow) => rig::notation::hints(flow),
            Model::Roast(script) => roast::notation::hints(script),
        }
    }

    /// Whether a script that is handed `variable` has one called `name` that the outline misses.
    pub fn hides_variable(&self, variable: &str, name: &str) -> bool {
        self.as_raymond().is_some_and(|it| raymond::notation::hides_variable(it, variable, name))
    }

    /// Whether the definition's settings may hang on how its name is spelt.
    pub fn picks_by_pattern(&self, id: DefinitionId) -> bool {
        let Model::Roast(script) = &self.model else { return false };
        let cog = id.checked_sub(script.scopes.len());
        cog.is_some_and(|cog| script.picked_by_pattern.contains(&script.cogs[cog].kind))
    }

    /// The method whose block a statement at `offset` would stand in, as for [`Home::BlockOf`].
    pub fn block_at(&self, file: FileId, offset: usize) -> Option<&str> {
        let before = &self.sources[file].text[..offset];
        (self.format() == Format::Roast).then(|| roast::notation::block_at(before))
    }

    /// Whether a new run may begin at any definition.
    pub fn begins_anywhere(&self) -> bool {
        self.format() == Format::Raymond
    }

    /// Finds the definition behind a step of a run, by the step's name.
    pub fn step_finder(&self) -> StepFinder<'_> {
        if let Model::Roast(script) = &self.model {
            return Box::new(|name| roast::notation::definition_of_step(script, name));
        }
        let definitions = self.outline.definitions.iter().enumerate().rev();
        let ids: FxHashMap<_, _> = definitions.map(|(id, it)| (&*it.name, id)).collect();
        // A test is a step of its own, such as `build (when)`.
        Box::new(move |name| ids.get(name).or_else(|| ids.get(name.rsplit_once(" (")?.0)).copied())
    }
}
