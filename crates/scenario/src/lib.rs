//! Runs the tests of scenario files. The real interpreters do the work, and a [`Script`] replies
//! in place of their effects.

mod judge;
mod runner;
mod script;
mod write;

pub use judge::Mismatch;
pub use runner::{Failure, Runner, Verdict};
pub use script::{Script, Trace, Trodden};
pub use waypost_formats::scenario::{ScenarioFile, Test, is_scenario_path};
