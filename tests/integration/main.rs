//! Tests of the built binary. They are one crate, so that it is linked once.

mod support;

mod durability;
mod examples;
mod lint;
mod processes;
mod raymond;
mod real_agents;
mod runs;
mod server;
#[cfg(unix)]
mod neovim;
