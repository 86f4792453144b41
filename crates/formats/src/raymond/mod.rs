//! Raymond: a state machine of prompts and scripts, kept in a YAML file, a folder or a zip.

mod convert;
pub mod duration;
mod folder;
mod manifest;
mod model;
pub(crate) mod notation;
mod outline;
mod policy;
mod recognize;
pub mod table;
pub mod tags;
mod target;
pub mod template;
mod transitions;
mod typing;
mod variables;
mod yaml_scope;
mod zip;

pub use convert::{Converted, convert};
pub use folder::is_state_file;
pub(crate) use folder::{MANIFEST, read_folder, shows_protocol};
pub use manifest::{Backend, Input, InputMode, Manifest, PiOptions};
pub use model::{Language, Lookup, Scope, ScopeKind, State, StateId, split_extension};
pub(crate) use outline::add_outline;
pub use policy::{Policy, same_state};
pub(crate) use recognize::shows_states;
pub use target::Target;
pub use transitions::{Attribute, Transition, Word};
pub(crate) use typing::being_typed;
pub(crate) use yaml_scope::{read_yaml, suggests_states};
pub(crate) use zip::read_zip;
