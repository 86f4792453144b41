//! Puts a run's questions to the person at the terminal, one at a time.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::convert::Infallible;
use std::io::Write;

use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::sync::Notify;
use waypost_executor::{Event, EventKind, Handle, Question};

use super::progress::Progress;
use crate::terminal::{self, BOLD, DIM, WARNING, printable, short_path};

#[derive(Default)]
pub(super) struct Interviewer {
    /// By step.
    open: RefCell<BTreeMap<u32, Question>>,
    changed: Notify,
}

impl Interviewer {
    pub(super) fn observe(&self, event: &Event) {
        let mut open = self.open.borrow_mut();
        match &event.kind {
            EventKind::Question(question) => drop(open.insert(question.step, question.clone())),
            EventKind::StepFinished { step, .. } if open.remove(step).is_some() => {}
            _ => return,
        }
        self.changed.notify_one();
    }

    pub(super) async fn interview(&self, run: &Handle, progress: &Progress) -> Infallible {
        let mut lines = BufReader::new(tokio::io::stdin()).lines();
        loop {
            let question = self.until(|open| open.values().next().cloned()).await;
            progress.set_paused(true);
            show(&question);
            let line = tokio::select! {
                line = lines.next_line() => Some(line.ok().flatten()),
                () = self.until(|open| (!open.contains_key(&question.step)).then_some(())) => None,
            };
            self.open.borrow_mut().remove(&question.step);
            match line {
                Some(Some(text)) => drop(run.answer(Some(question.step), text).await),
                Some(None) => {
                    terminal::say("");
                    self.open.borrow_mut().clear();
                    run.stop_asking();
                }
                None => {}
            }
            progress.set_paused(false);
        }
    }

    async fn until<T>(&self, test: impl Fn(&BTreeMap<u32, Question>) -> Option<T>) -> T {
        loop {
            if let Some(found) = test(&self.open.borrow()) {
                return found;
            }
            self.changed.notified().await;
        }
    }
}

fn show(question: &Question) {
    let files: String =
        question.files.iter().map(|file| format!("  {}\n", short_path(file))).collect();
    let wanted = if question.choices.is_empty() {
        "the answer".to_owned()
    } else {
        question.choices.join(" or ")
    };
    let hint = format!("{DIM}Type {wanted}, or press Ctrl-D to answer later.{DIM:#}");
    let text = format!(
        "{WARNING}?{WARNING:#} {BOLD}{}{BOLD:#}\n{}{hint}\n> ",
        printable(&question.prompt),
        printable(&files)
    );
    let _ = anstream::stderr().write_all(text.as_bytes());
}
