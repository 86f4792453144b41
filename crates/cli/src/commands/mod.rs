//! A module for each command, with its arguments.

pub(crate) mod export;
pub(crate) mod init;
pub(crate) mod lint;
pub(crate) mod list;
pub(crate) mod reference;
pub(crate) mod run;
pub(crate) mod runs;
pub(crate) mod serve;
pub(crate) mod test;
