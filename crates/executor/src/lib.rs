//! Runs workflows durably.
//!
//! A format's interpreter decides control flow and nothing else. Whatever touches the world is an
//! effect that it asks of the seam, which journals, replays, times, cancels and pays for it.

mod effects;
mod error;
mod event;
mod launch;
mod load;
mod platform;
mod raymond;
mod run;
mod seam;
mod settings;
pub mod store;

pub use error::Error;
pub use event::{Ending, Event, EventKind, Failure, Place, Question, StepKind, StepStatus, Stream};
pub use launch::{Launch, OnAsk, Resumption};
pub use load::Checked;
pub use platform::interrupted;
pub use run::{Handle, Plan, Run, block_on};
