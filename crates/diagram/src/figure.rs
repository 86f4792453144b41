//! Gives a drawing's boxes and arrows their looks and sizes.

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use waypost_formats::outline::{DefinitionKind, Outline};

use crate::drawing::{Drawing, Node, NodeKind};
use crate::text::Caption;

pub(crate) const PADDING: f64 = 12.0;
/// The room for an icon, left of a name.
pub(crate) const ICON_WIDTH: f64 = 20.0;
/// The room for a remark, below a name.
pub(crate) const REMARK_HEIGHT: f64 = 12.0;

pub(crate) struct Figure<'a> {
    pub(crate) shapes: Vec<Shape<'a>>,
    pub(crate) links: Vec<Link>,
}

pub(crate) struct Shape<'a> {
    pub(crate) node: Node<'a>,
    pub(crate) caption: Caption,
    pub(crate) is_unreachable: bool,
    /// Whether it may lead somewhere that no arrow shows.
    pub(crate) is_open: bool,
}

/// All the arrows from one shape to another, drawn as one.
pub(crate) struct Link {
    pub(crate) from: usize,
    pub(crate) to: usize,
    pub(crate) label: String,
    pub(crate) caption: Caption,
    pub(crate) is_dashed: bool,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Size {
    pub(crate) width: f64,
    pub(crate) height: f64,
}

impl<'a> Figure<'a> {
    pub(crate) fn of(outline: &'a Outline) -> Self {
        let drawing = Drawing::of(outline);
        let mut is_unreachable = vec![!outline.entries.is_empty(); outline.definitions.len()];
        for id in outline.within_reach_of(&outline.entries) {
            is_unreachable[id] = false;
        }
        let links = links(&drawing);
        let shapes = drawing.nodes.into_iter().enumerate().map(|(id, node)| {
            // A frame already says what a step is nested in.
            let parent = node.parent.map(|parent| &*outline.definitions[parent].name);
            let own_name = parent.and_then(|it| node.label.strip_prefix(it)?.strip_prefix('/'));
            Shape {
                caption: Caption::of(own_name.unwrap_or(&node.label)),
                is_unreachable: is_unreachable.get(id) == Some(&true),
                is_open: outline.definitions.get(id).is_some_and(|it| it.is_open),
                node,
            }
        });
        Self { shapes: shapes.collect(), links }
    }
}

fn links(drawing: &Drawing<'_>) -> Vec<Link> {
    let mut places = FxHashMap::default();
    let mut bundles = Vec::<Vec<_>>::new();
    for arrow in &drawing.arrows {
        // A shape has room for one loop.
        let key = (arrow.from, arrow.to, arrow.is_dashed && arrow.from != arrow.to);
        let place = *places.entry(key).or_insert_with(|| {
            bundles.push(Vec::new());
            bundles.len() - 1
        });
        bundles[place].push(arrow);
    }
    let links = bundles.iter().map(|arrows| {
        let labels = arrows.iter().map(|arrow| arrow.label.clone()).filter(|it| !it.is_empty());
        let label = labels.collect::<Vec<Cow<'_, str>>>().join(", ");
        Link {
            from: arrows[0].from,
            to: arrows[0].to,
            caption: Caption::of(&label),
            label,
            is_dashed: arrows.iter().all(|arrow| arrow.is_dashed),
        }
    });
    links.collect()
}

impl Shape<'_> {
    /// Its class in `picture.css`.
    pub(crate) fn class(&self) -> &'static str {
        match self.node.kind {
            NodeKind::Definition(DefinitionKind::Prompt) => "prompt",
            NodeKind::Definition(DefinitionKind::Script) => "script",
            NodeKind::Definition(DefinitionKind::Other) => "other",
            NodeKind::External => "workflow",
            NodeKind::Missing => "missing",
            NodeKind::Start => "start",
            NodeKind::Finish => "end",
        }
    }

    pub(crate) fn is_dot(&self) -> bool {
        matches!(self.node.kind, NodeKind::Start | NodeKind::Finish)
    }

    /// What is unusual about it, in words, for those who cannot tell colours apart.
    pub(crate) fn remark(&self) -> Option<&'static str> {
        match self.node.kind {
            NodeKind::Missing => Some("missing"),
            _ if self.is_unreachable => Some("unreachable"),
            _ => self.is_open.then_some("open-ended"),
        }
    }

    pub(crate) fn size(&self) -> Size {
        if self.is_dot() {
            return Size { width: 18.0, height: 18.0 };
        }
        let (least_width, below) = self.remark().map_or((28.0, 0.0), |_| (68.0, REMARK_HEIGHT));
        Size {
            width: self.caption.width().max(least_width).ceil() + ICON_WIDTH + 2.0 * PADDING,
            height: self.caption.height().max(16.0) + below + 20.0,
        }
    }
}

impl Link {
    pub(crate) fn is_loop(&self) -> bool {
        self.from == self.to
    }

    pub(crate) fn label_size(&self) -> Size {
        if self.caption.lines.is_empty() {
            return Size::default();
        }
        Size { width: self.caption.width() + 6.0, height: self.caption.height() }
    }
}
