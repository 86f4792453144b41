//! A module for each command, with its arguments.

pub(crate) mod export;
pub(crate) mod lint;
pub(crate) mod run;
pub(crate) mod runs;
