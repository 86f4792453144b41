//! `waypost lsp`, as a real process over stdio.

mod gate;

mod completion;
mod diagnostics;
mod folders;
mod navigation;
mod positions;
mod protocol;
mod questions;
mod runs;

const FLOW: &str = "flow.yaml";

const CLEAN: &str = "\
states:
  START:
    prompt: |
      Plan, then <goto>REVIEW</goto>.
  REVIEW:
    prompt: <result>done</result>
";

/// One finding: `missing-target NOWHERE`.
const BROKEN_LINK: &str = "\
states:
  START:
    prompt: <goto>NOWHERE</goto>
";

const NOTHING: [&str; 0] = [];
