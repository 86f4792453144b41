//! Reads a Rig file into its model.

use serde::de::IgnoredAny;
use serde_json::{Map, Value};
use waypost_syntax::yaml::{Document, Entry, Kind, Node};
use waypost_syntax::{LineIndex, Position, Span, Text, Unit};

use super::expression::{Expression, OperandKind};
use super::fields::Fields;
use super::table::{self, as_count};
use super::{
    Action, Flow, Guard, Http, Items, Jump, JumpKind, Link, Step, StepId, StepType, Use, UseKind,
    placeholder,
};
use crate::fault::{Fault, FaultKind, Gravity};
use crate::fields::Dialect;
use crate::recognize::is_json;
use crate::validate::Validator;
use crate::{Model, Source, Workflow};

pub(crate) fn read(source: Source, mut document: Document) -> Workflow {
    document.drop_repeats(false);
    let is_json = is_json(&source.path);
    let dialect = if is_json { &table::JSON } else { &table::YAML };
    let mut validator = Validator::new(0, &document, table::WORKFLOW, dialect);
    validator.check_document();
    if is_json && document.errors.is_empty() {
        check_is_json(&source.text, &mut validator);
    }
    let mut reader = Reader {
        source: &source.text,
        is_json,
        dialect,
        validator,
        flow: Flow::default(),
        uses: Vec::new(),
    };
    reader.read_workflow(&document.root);
    let Reader { mut flow, mut validator, .. } = reader;
    flow.link(&mut validator);
    let mut faults = validator.faults;
    let is_unusable = document.is_cut_short || flow.steps.is_empty() && !document.errors.is_empty();
    faults.retain(|fault| !is_unusable || fault.kind == FaultKind::Syntax);
    Workflow::of_file(source, table::WORKFLOW, faults, is_unusable, Model::Rig(flow))
}

/// The YAML tree reads JSON, but lets comments and trailing commas by.
fn check_is_json(text: &str, validator: &mut Validator<'_>) {
    let json = text.trim_start_matches('\u{feff}');
    let Err(error) = serde_json::from_str::<IgnoredAny>(json) else { return };
    let position =
        Position { line: error.line().saturating_sub(1), column: error.column().saturating_sub(1) };
    let start = text.len() - json.len() + LineIndex::new(json, Unit::Utf8).offset(position);
    let message = error.to_string();
    let message = format!(
        "this is not valid JSON: {}",
        message.split(" at line ").next().unwrap_or_default()
    );
    validator.report(
        FaultKind::Syntax,
        Gravity::Fatal,
        Span::new(start, text.ceil_char_boundary(start + 1)),
        message,
    );
}

struct Reader<'a> {
    source: &'a str,
    is_json: bool,
    dialect: &'a Dialect,
    validator: Validator<'a>,
    flow: Flow,
    /// Of the step that is being read.
    uses: Vec<Use>,
}

impl<'a> Reader<'a> {
    fn read_workflow(&mut self, root: &'a Node) {
        let fields = Fields { step: root, dialect: self.dialect };
        self.flow.name = fields.text("name").map(|name| name.value.clone()).unwrap_or_default();
        self.flow.description = fields.text("description").map(|text| text.value.clone());
        self.flow.trigger = fields.name("trigger").map(|trigger| trigger.value.clone());
        self.flow.defaults = self.define(root.get("defaults").map_or(&[], Node::entries));
        self.flow.uses_in_defaults = std::mem::take(&mut self.uses);
        self.flow.order =
            self.read_steps(root.get("steps").map_or(&[], Node::items), None, usize::MAX);
        root.walk(&mut |node| {
            self.validator.faults.extend(Fault::merge_key(node, "Rig's own runner ignores `<<`"))
        });
    }

    fn read_steps(
        &mut self,
        nodes: &'a [Node],
        parent: Option<(StepId, StepType)>,
        until: usize,
    ) -> Vec<StepId> {
        let steps = nodes.iter().enumerate().filter(|(_, node)| node.as_mapping().is_some());
        steps
            .map(|(index, node)| {
                self.read_step(
                    node,
                    parent,
                    nodes.get(index + 1).map_or(until, |next| next.span.start()),
                )
            })
            .collect()
    }

    fn read_step(
        &mut self,
        node: &'a Node,
        parent: Option<(StepId, StepType)>,
        until: usize,
    ) -> StepId {
        let (id, first_fault) = (self.flow.steps.len(), self.validator.faults.len());
        let fields = Fields { step: node, dialect: self.dialect };
        let step_type = fields.check(parent.is_some(), until, &mut self.validator);
        let is_half_typed = self.validator.document.lost_text_in(node.span.start()..until);
        if fields.get("name").is_none_or(|name| name.as_text().is_some_and(|name| name.is_empty()))
            && !is_half_typed
        {
            let gravity = if parent.is_some() { Gravity::Error } else { Gravity::Fatal };
            self.validator.report(
                FaultKind::MissingField,
                gravity,
                node.head(),
                "a step needs `name`",
            );
        }
        let count = |key| fields.get(key).and_then(as_count);
        let link = |name: &Text| Link { name: name.clone(), step: None };
        let jumps = JumpKind::ALL
            .into_iter()
            .filter_map(|kind| Some(Jump { kind, to: link(fields.name(kind.key())?) }));
        let depends_on = fields
            .get("depends_on")
            .map_or(&[][..], |names| names.as_sequence().unwrap_or(std::slice::from_ref(names)));
        let step = Step {
            name: fields
                .name("name")
                .cloned()
                .unwrap_or_else(|| Text::verbatim("", Span::empty(node.span.start()))),
            extent: node.span,
            parent: parent.map(|(parent, _)| parent),
            end: id + 1,
            position: 0,
            condition: node
                .get("condition")
                .filter(|condition| !self.is_json || !condition.is_null())
                .and_then(|condition| self.read_guard(condition.as_text()?)),
            action: step_type
                .and_then(|step_type| self.read_action(fields, step_type))
                .unwrap_or(Action::Nothing),
            save_as: fields.name("save_as").cloned(),
            jumps: jumps.filter(|_| parent.is_none()).collect(),
            max_iterations: count("max_iterations"),
            max_retries: count("max_retries").unwrap_or(0),
            retry_delay_ms: count("retry_delay_ms").unwrap_or(1000),
            timeout_ms: count("timeout_ms").unwrap_or(0),
            depends_on: depends_on.iter().filter_map(Node::as_text).map(link).collect(),
            waits_for: Vec::new(),
            uses: std::mem::take(&mut self.uses),
            is_watched: false,
            is_in_loop: parent.is_some_and(|(parent, kind)| {
                kind == StepType::Loop || self.flow.steps[parent].is_in_loop
            }),
            is_half_typed,
            error: self.validator.faults[first_fault..]
                .iter()
                .find(|fault| fault.gravity > Gravity::Warning)
                .map(|fault| fault.message.to_string()),
        };
        if let Some(name) = &step.save_as {
            self.note_setting(name);
            self.flow.savers.entry(name.value.clone()).or_default().push(id);
        }
        self.flow.steps.push(step);
        step_type.inspect(|&step_type| self.read_children(id, fields, step_type, until));
        id
    }

    /// A step that holds others is read before them, and its action then learns their ids.
    fn read_children(&mut self, id: StepId, fields: Fields<'a>, step_type: StepType, until: usize) {
        let nodes = match step_type {
            StepType::Parallel => fields.get("steps").map_or(&[][..], Node::items),
            StepType::Loop | StepType::Retry => {
                fields.get("loop_body").map_or(&[][..], std::slice::from_ref)
            }
            _ => return,
        };
        let children = self.read_steps(nodes, Some((id, step_type)), until);
        let end = self.flow.steps.len();
        let step = &mut self.flow.steps[id];
        step.end = end;
        match &mut step.action {
            action if children.is_empty() => *action = Action::Nothing,
            Action::Parallel(branches) => *branches = children,
            Action::Loop { body, .. } | Action::Retry(body) => *body = children[0],
            _ => {}
        }
    }

    fn read_action(&mut self, fields: Fields<'a>, step_type: StepType) -> Option<Action> {
        let mut text = |key| fields.text(key).map(|text| self.filled(text, UseKind::Elsewhere));
        Some(match step_type {
            StepType::Prompt | StepType::SpawnSession => Action::Prompt {
                prompt: text("prompt"),
                model: text("model"),
                is_new_session: step_type == StepType::SpawnSession,
            },
            StepType::Gate => Action::Gate(text("message").or_else(|| text("gate"))),
            StepType::WaitEvent => Action::WaitEvent(text("event")?),
            StepType::Emit => Action::Emit {
                event: text("event")?,
                data: fields
                    .get("data")
                    .map_or("".into(), |data| self.value(data, UseKind::Elsewhere)),
            },
            StepType::SubWorkflow => Action::SubWorkflow {
                workflow: text("workflow")?,
                inputs: self.values(fields.get("inputs").map_or(&[], Node::entries)),
            },
            StepType::Tool => {
                let name = text("tool")?;
                let parameters = fields.parameters().map(|Entry { key, value }| {
                    (
                        key.to_string(),
                        self.value(
                            value,
                            if &**key == "command" {
                                UseKind::InCommand
                            } else {
                                UseKind::Elsewhere
                            },
                        ),
                    )
                });
                let command = fields.parameters().find(|entry| &*entry.key == "command");
                let command = command.and_then(|entry| entry.value.as_text()).cloned();
                Action::Tool { name, parameters: parameters.collect(), command }
            }
            StepType::Bash => {
                Action::Bash(self.filled(fields.text("command")?, UseKind::InCommand))
            }
            StepType::Transform => Action::Transform(match fields.get("transform")? {
                node if node.as_mapping().is_some() => self.define(node.entries()).into(),
                node => (*self.filled(node.as_text()?, UseKind::Elsewhere)).into(),
            }),
            StepType::Http => {
                Action::Http(self.read_http(Fields { step: fields.get("http")?, ..fields })?.into())
            }
            StepType::Loop => {
                Action::Loop { items: self.read_items(fields.get("loop_over")?), body: 0 }
            }
            StepType::Retry => Action::Retry(0),
            StepType::Parallel => Action::Parallel(Vec::new()),
            StepType::Condition => Action::Condition,
            StepType::Join => Action::Join,
            StepType::Checkpoint => Action::Nothing,
        })
    }

    fn read_http(&mut self, fields: Fields<'a>) -> Option<Http> {
        let headers = fields.get("headers").map_or(&[][..], Node::entries).iter();
        let headers = headers
            .filter_map(|entry| {
                Some((entry.key.clone(), self.filled(entry.value.as_text()?, UseKind::Elsewhere)))
            })
            .collect();
        let mut text = |key| fields.text(key).map(|text| self.filled(text, UseKind::Elsewhere));
        Some(Http {
            method: text("method"),
            headers,
            body: text("body"),
            response_path: text("response_path"),
            url: text("url")?,
            timeout_ms: fields.get("timeout_ms").and_then(as_count).unwrap_or(30_000),
            max_retries: fields.get("max_retries").and_then(as_count).unwrap_or(0),
        })
    }

    fn read_items(&mut self, node: &Node) -> Items {
        if let Some(path) = node.as_text().filter(|text| !text.contains("${")) {
            self.uses.push(Use {
                path: path.trim().into(),
                span: path.inner_span(),
                kind: UseKind::Elsewhere,
            });
            return Items::Path(path.trim().to_owned());
        }
        if node.as_mapping().is_none() {
            let message = "Rig's own runner takes only a variable's bare name in `loop_over`, \
                           though waypost runs this";
            self.validator.report(FaultKind::NotPortable, Gravity::Warning, node.span, message);
        }
        let listed = self.value(node, UseKind::Elsewhere);
        listed
            .as_str()
            .and_then(|text| placeholder::lone(text.trim()))
            .map(str::to_owned)
            .map_or(Items::Listed(listed), Items::Path)
    }

    fn read_guard(&mut self, text: &Text) -> Option<Guard> {
        let parsed = Expression::parse(text);
        let expression = parsed
            .map_err(|error| {
                self.validator.report_expression(text, self.source, error, Gravity::Error)
            })
            .ok()?;
        let locator = text.locator(self.source);
        for operand in expression
            .tests()
            .into_iter()
            .flat_map(|(left, comparison)| [Some(left), comparison.map(|(_, right)| right)])
            .flatten()
        {
            let (start, inside) = (operand.range.start, placeholder::find(&operand.text, false));
            let whole = (operand.kind == OperandKind::Path).then(|| operand.range.clone());
            let ranges =
                whole.into_iter().chain(inside.map(|range| start + range.start..start + range.end));
            self.uses.extend(ranges.map(|range| Use {
                path: text[range.clone()].into(),
                span: locator.span(range),
                kind: UseKind::Elsewhere,
            }));
        }
        Some(Guard { text: text.clone(), expression })
    }

    /// Notes the placeholders of a text that is filled in when the step runs.
    fn filled(&mut self, text: &Text, kind: UseKind) -> Text {
        let (locator, ranges) =
            (text.locator(self.source), placeholder::find(text, kind == UseKind::InCommand));
        self.uses.extend(ranges.map(|range| Use {
            path: text[range.clone()].into(),
            span: locator.span(range),
            kind,
        }));
        text.clone()
    }

    fn value(&mut self, node: &Node, kind: UseKind) -> Value {
        match &node.kind {
            Kind::Scalar(text) => {
                let typed = node
                    .as_plain()
                    .filter(|_| self.is_json)
                    .and_then(|literal| serde_json::from_str(literal).ok());
                typed.unwrap_or_else(|| (*self.filled(text, kind)).into())
            }
            Kind::Sequence(items) => items.iter().map(|item| self.value(item, kind)).collect(),
            Kind::Mapping(mapping) => self.values(&mapping.entries).into(),
        }
    }

    fn values(&mut self, entries: &[Entry]) -> Map<String, Value> {
        entries
            .iter()
            .map(|entry| (entry.key.to_string(), self.value(&entry.value, UseKind::Elsewhere)))
            .collect()
    }

    /// Entries that each give a variable its value.
    fn define(&mut self, entries: &[Entry]) -> Map<String, Value> {
        entries.iter().for_each(|entry| self.note_setting(&entry.key));
        self.values(entries)
    }

    fn note_setting(&mut self, variable: &Text) {
        let here = variable.inner_span();
        let first = *self.flow.variables.entry(variable.value.clone()).or_insert(here);
        self.flow.repeats.extend((first != here).then_some((here, first)));
    }
}
