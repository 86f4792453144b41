//! Decides which boxes and arrows a diagram has, whatever it is drawn with.

use std::borrow::Cow;

use rustc_hash::{FxHashMap, FxHashSet};
use waypost_formats::outline::{
    DefinitionId, DefinitionKind, Edge, EdgeKind, Endpoint, Graph, Outline,
};

pub(crate) struct Drawing<'a> {
    /// The outline's definitions, in its order, and then the rest.
    pub(crate) nodes: Vec<Node<'a>>,
    pub(crate) arrows: Vec<Arrow<'a>>,
}

pub(crate) struct Node<'a> {
    pub(crate) label: Cow<'a, str>,
    pub(crate) kind: NodeKind,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum NodeKind {
    Definition(DefinitionKind),
    External,
    Missing,
    Start,
    Finish,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Arrow<'a> {
    pub(crate) from: usize,
    pub(crate) to: usize,
    pub(crate) label: Cow<'a, str>,
    pub(crate) is_dashed: bool,
}

impl<'a> Drawing<'a> {
    pub(crate) fn of(outline: &'a Outline) -> Self {
        let nodes = outline.definitions.iter().zip(outline.distinct_names());
        let nodes = nodes
            .map(|(definition, label)| Node { label, kind: NodeKind::Definition(definition.kind) });
        let mut drawing = Self { nodes: nodes.collect(), arrows: Vec::new() };
        if !outline.entries.is_empty() {
            let from = drawing.add("", NodeKind::Start);
            let arrows = outline.entries.iter().map(|&to| Arrow {
                from,
                to,
                label: "".into(),
                is_dashed: false,
            });
            drawing.arrows.extend(arrows);
        }
        let mut calls = Calls::of(outline);
        let mut extras = FxHashMap::default();
        for edge in &outline.edges {
            let (label, kind, owner) = match &edge.to {
                &Endpoint::Definition(to) => {
                    drawing.connect(edge, to, outline, &mut calls);
                    continue;
                }
                Endpoint::Finish if calls.only_returns(edge.from) => continue,
                Endpoint::Finish => ("", NodeKind::Finish, Some(edge.from)),
                Endpoint::Missing(name) => (&**name, NodeKind::Missing, None),
                Endpoint::External(name) => (&**name, NodeKind::External, None),
            };
            let to =
                *extras.entry((label, kind, owner)).or_insert_with(|| drawing.add(label, kind));
            drawing.connect(edge, to, outline, &mut calls);
        }
        let mut seen = FxHashSet::default();
        drawing.arrows.retain(|arrow| seen.insert(arrow.clone()));
        drawing
    }

    fn add(&mut self, label: &'a str, kind: NodeKind) -> usize {
        self.nodes.push(Node { label: label.into(), kind });
        self.nodes.len() - 1
    }

    /// A return is drawn from where the callee finishes, or from the caller if that is not known.
    fn connect(&mut self, edge: &'a Edge, to: usize, outline: &Outline, calls: &mut Calls) {
        let arrow = Arrow {
            from: edge.from,
            to,
            label: Cow::Borrowed(&edge.label),
            is_dashed: edge.is_dashed,
        };
        let finishers = match edge.kind {
            EdgeKind::AfterCall(Some(callee)) => calls.finishers_of(callee),
            _ => &[],
        };
        if finishers.is_empty() {
            return self.arrows.push(arrow);
        }
        let label = format!("{} ({})", edge.label, outline.definitions[edge.from].name);
        self.arrows.extend(finishers.iter().map(|&from| Arrow {
            from,
            label: label.clone().into(),
            ..arrow.clone()
        }));
    }
}

/// Which definitions belong to which callee.
struct Calls {
    within_call: Graph,
    can_finish: FxHashSet<DefinitionId>,
    in_a_callee: Vec<Option<usize>>,
    at_top_level: Vec<Option<usize>>,
    finishers: FxHashMap<DefinitionId, Vec<DefinitionId>>,
}

impl Calls {
    fn of(outline: &Outline) -> Self {
        let targets = |kind| {
            outline.edges.iter().filter_map(move |edge| match edge.to {
                Endpoint::Definition(to) if edge.kind == kind => Some(to),
                _ => None,
            })
        };
        let within_call = outline.graph(EdgeKind::stays_in_call);
        Self {
            in_a_callee: within_call.distances(targets(EdgeKind::Call)),
            at_top_level: within_call
                .distances(targets(EdgeKind::Spawn).chain(outline.entries.iter().copied())),
            within_call,
            can_finish: outline.finishers().collect(),
            finishers: FxHashMap::default(),
        }
    }

    fn only_returns(&self, definition: DefinitionId) -> bool {
        self.in_a_callee[definition].is_some() && self.at_top_level[definition].is_none()
    }

    fn finishers_of(&mut self, callee: DefinitionId) -> &[DefinitionId] {
        self.finishers.entry(callee).or_insert_with(|| {
            let mut reached = Vec::new();
            let mut seen = FxHashSet::default();
            self.within_call.walk([callee], |definition, _| {
                let is_new = seen.insert(definition);
                reached.extend(
                    Some(definition).filter(|_| is_new && self.can_finish.contains(&definition)),
                );
                is_new
            });
            reached
        })
    }
}
