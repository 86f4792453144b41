//! Pictures of a workflow. They are drawn from the outline alone, and so serve every format.

mod drawing;
mod listing;
mod mermaid;

pub use listing::listing;
pub use mermaid::mermaid;
