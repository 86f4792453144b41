//! Running Raymond workflows.

mod asks;
mod command_line;
mod config;
mod forks;
mod prompts;
mod scopes;
mod transitions;
mod workflows;
