//! Events, live and recorded, in the words of Raymond's daemon.

use std::sync::Arc;

use jiff::Timestamp;
use serde_json::{Value, json};
use waypost_executor::store::{QuestionRecord, RunRecord, RunStatus, StepRecord};
use waypost_executor::{Ending, Event, EventKind, StepKind, StepStatus, Stream};

/// In bytes. Longer output is sent in pieces, so that a backlog of events has a known size.
const LONGEST_TEXT: usize = 16 << 10;

pub(crate) struct Frame {
    pub(crate) json: String,
    pub(crate) run_id: Option<Arc<str>>,
    /// The step whose start or end this tells of.
    pub(crate) step: Option<(u32, StepStatus)>,
    /// Whether it is the run's last.
    pub(crate) is_final: bool,
}

impl Frame {
    pub(crate) fn plain(body: Value) -> Self {
        Self { json: body.to_string(), run_id: None, step: None, is_final: false }
    }

    fn new(run_id: &str, time: Timestamp, mut body: Value) -> Self {
        (body["WorkflowID"], body["Timestamp"]) = (json!(run_id), json!(time));
        Self { run_id: Some(run_id.into()), ..Self::plain(body) }
    }

    pub(crate) fn missed(count: u64) -> Self {
        Self::plain(json!({ "type": "events_missed", "Count": count }))
    }

    /// While the daemon `is_stopping`, a run that says it was cancelled has only been parked.
    pub(crate) fn all_of(event: &Event, is_stopping: bool) -> Vec<Self> {
        let (mut progress, mut is_final) = (None, false);
        let bodies = match &event.kind {
            EventKind::RunStarted { resumed: true, .. } => {
                vec![json!({ "type": "workflow_resuming" })]
            }
            EventKind::RunStarted { .. } => vec![json!({ "type": "workflow_started" })],
            EventKind::StepStarted { step, name, agent, kind, .. } => {
                progress = Some((*step, StepStatus::Running));
                vec![StepName { step: *step, name, agent, kind: *kind }.started()]
            }
            EventKind::StepFinished {
                step, name, agent, kind, status, error, cost_usd, ..
            } => {
                progress = Some((*step, *status));
                vec![StepName { step: *step, name, agent, kind: *kind }.ended(
                    *status,
                    error.as_deref(),
                    *cost_usd,
                )]
            }
            EventKind::Output { step, stream, text } => output(*step, *stream, text),
            EventKind::Print { text, .. } => pieces(text)
                .map(|text| json!({ "type": "print_output", "Content": text }))
                .collect(),
            EventKind::Notice { message } => vec![json!({ "type": "notice", "Message": message })],
            EventKind::Transition { agent, from, via, to } => {
                let kind = if to.is_some() { "transition_occurred" } else { "agent_terminated" };
                vec![json!({
                    "type": kind,
                    "AgentID": agent,
                    "FromState": from,
                    "ToState": to,
                    "TransitionType": via,
                })]
            }
            EventKind::Question(question) => vec![json!({
                "type": "agent_ask_started",
                "AgentID": question.agent_id,
                "AskID": question.ask_id,
                "Prompt": pieces(&question.prompt).next(),
            })],
            EventKind::RunEnded { ending, total_cost_usd } => {
                let (status, error) = match ending {
                    Ending::Completed { .. } => (RunStatus::Completed, None),
                    Ending::Asking { .. } => (RunStatus::Asking, None),
                    Ending::Failed(failure) => (RunStatus::Failed, Some(&*failure.error)),
                    Ending::Cancelled if is_stopping => (RunStatus::Queued, None),
                    Ending::Cancelled => (RunStatus::Cancelled, None),
                };
                is_final = status.has_ended();
                vec![stopped(status, error, *total_cost_usd)]
            }
        };
        let frame =
            |body| Self { step: progress, is_final, ..Self::new(&event.run_id, event.time, body) };
        bodies.into_iter().map(frame).collect()
    }

    /// Tells of a recorded step, from its start if that `is_new` to the reader.
    pub(crate) fn all_of_step(run_id: &str, record: &StepRecord, is_new: bool) -> Vec<Self> {
        let StepRecord { step, name, agent, kind, status, .. } = record;
        let name = StepName { step: *step, name, agent, kind: *kind };
        let mut frames =
            Vec::from_iter(is_new.then(|| Self::new(run_id, record.started_at, name.started())));
        if !matches!(status, StepStatus::Running | StepStatus::Asking) {
            let mut bodies = match kind {
                StepKind::Agent | StepKind::Chat => {
                    output(*step, Stream::Assistant, &record.output)
                }
                _ => output(*step, Stream::Stdout, &record.log),
            };
            bodies.push(name.ended(*status, record.error.as_deref(), record.cost_usd));
            let time = record.ended_at.unwrap_or(record.started_at);
            frames.extend(bodies.into_iter().map(|body| Self::new(run_id, time, body)));
        }
        frames
    }

    /// For an answer that is recorded while its run is paused, and so cannot tell of it.
    pub(crate) fn of_answer(question: &QuestionRecord) -> Self {
        let QuestionRecord { run_id, step, name, agent, .. } = question;
        let (step, status) = (*step, StepStatus::Succeeded);
        let body =
            StepName { step, name, agent, kind: StepKind::Question }.ended(status, None, 0.0);
        Self { step: Some((step, status)), ..Self::new(run_id, Timestamp::now(), body) }
    }

    pub(crate) fn of_ending(run: &RunRecord) -> Self {
        let body = stopped(run.status, run.error.as_deref(), run.cost_usd);
        Self::new(&run.run_id, run.ended_at.unwrap_or(run.started_at), body)
    }
}

struct StepName<'a> {
    step: u32,
    name: &'a str,
    agent: &'a str,
    kind: StepKind,
}

impl StepName<'_> {
    fn started(&self) -> Value {
        json!({
            "type": "state_started",
            "Step": self.step,
            "StateName": self.name,
            "AgentID": self.agent,
            "StateType": self.kind,
        })
    }

    fn ended(&self, status: StepStatus, error: Option<&str>, cost: f64) -> Value {
        let mut body = self.started();
        body["type"] = json!(match (status, self.kind) {
            (StepStatus::Failed, _) => "error_occurred",
            (StepStatus::Succeeded, StepKind::Question) => "agent_ask_resumed",
            _ => "state_completed",
        });
        (body["Status"], body["ErrorMessage"], body["CostUSD"]) =
            (json!(status), json!(error), json!(cost));
        body
    }
}

fn stopped(status: RunStatus, error: Option<&str>, cost: f64) -> Value {
    let kind = match status {
        RunStatus::Completed => "workflow_completed",
        RunStatus::Asking => "workflow_waiting",
        _ => "workflow_paused",
    };
    json!({ "type": kind, "Status": status, "ErrorMessage": error, "TotalCostUSD": cost })
}

fn output(step: u32, stream: Stream, text: &str) -> Vec<Value> {
    let (kind, key) = match stream {
        Stream::Stdout => ("script_output", "Stdout"),
        Stream::Stderr => ("script_output", "Stderr"),
        Stream::Assistant => ("progress_message", "Message"),
        Stream::Tool => ("tool_invocation", "Detail"),
    };
    pieces(text).map(|text| json!({ "type": kind, "Step": step, key: text })).collect()
}

fn pieces(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let piece;
        (piece, text) = text.split_at(text.floor_char_boundary(LONGEST_TEXT));
        (!piece.is_empty()).then_some(piece)
    })
}
