//! Roast: cogs in scopes, written in Ruby. The file is parsed here, and never evaluated.

mod ambiguity;
mod config;
mod cursor;
mod input;
mod layout;
mod link;
mod mask;
mod model;
pub(crate) mod notation;
mod outline;
mod padding;
mod parse;
mod read;
mod recognize;
mod ruby;
mod scope;
mod shell_line;
mod survey;
pub mod table;
mod taint;
mod tree;
mod typing;
mod walk;

pub use layout::Layout;
pub use model::{Accessor, Argument, Cog, CogId, Literal, Name, Scope, ScopeId, Script, Selector};
pub(crate) use outline::add_outline;
pub(crate) use read::read;
pub(crate) use recognize::may_be_workflow;
pub(crate) use typing::being_typed;
