//! What the tests share.

mod agent;
mod background;
mod kills;
mod mock_api;
mod lsp_client;
mod project;
mod running;
mod terminal;

pub(crate) use agent::{FakeAgent, Reply};
pub(crate) use background::{Background, wait_until};
pub(crate) use kills::survives_kills;
pub(crate) use mock_api::{Answer, MockApi};
pub(crate) use project::{Finished, Project};
pub(crate) use running::{RESUME, RUN, column};
pub(crate) use terminal::Terminal;
pub(crate) use lsp_client::LspClient;
pub(crate) use project::Project;
