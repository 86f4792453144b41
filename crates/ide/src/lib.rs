//! Editor features as plain functions of a workflow and an offset. They read the outline and the
//! field tables, so they serve every format, and they know no protocol and do no I/O.

mod completion;
mod navigation;

pub use completion::{Completion, CompletionKind, Completions, complete};
pub use navigation::{Destination, Jump, go_to_definition, run_lens};
