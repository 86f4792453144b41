//! The configuration of `docs/helix.md` in real Helix, on a pseudo-terminal.

use std::fs;
use std::os::unix::fs::symlink;

use crate::manual::Page;
use crate::support::{Project, Terminal, wait_until};

const WORKFLOW: &str = "\
states:
  START:
    sh: echo '<goto>FINSH</goto>'
  FINISH:
    sh: echo through >log; echo '<result>over</result>'
";

#[test]
#[ignore = "needs Helix"]
fn a_workflow_is_mended_renamed_run_and_completed() {
    let manual = Page::read("docs/helix.md");
    let project = Project::with("flow.yaml", WORKFLOW);
    project.link_program("hx");
    symlink(env!("CARGO_BIN_EXE_waypost"), project.bin().join("waypost")).unwrap();
    let config = project.home().join(".config/helix");
    fs::create_dir_all(&config).unwrap();
    fs::write(config.join("languages.toml"), manual.samples("toml")[0]).unwrap();

    let mut command = project.program("sh");
    command.args(["-c", "stty rows 30 cols 120 && exec hx flow.yaml:3:22 >&2"]);
    let (mut terminal, helix) = Terminal::spawn(command);
    // Helix draws only the cells that change, so each wait is for a word in a blank place.
    terminal.answer("missing-target", " a");
    terminal.answer("Change", "\r:write\r");
    wait_until("the fix is saved", || project.read("flow.yaml").contains("<goto>FINISH<"));

    terminal.press(" r");
    // Until Helix has heard that the last write is done, it takes that for another program's.
    terminal.answer("rename-to:", "\x15ZQX\r:write!\r");
    let renamed = WORKFLOW.replace("FINSH", "ZQX").replace("FINISH", "ZQX");
    wait_until("the new name is saved", || project.read("flow.yaml") == renamed);

    terminal.press("geotimeo\x18");
    // Escape, in a form that the next key cannot turn into Alt.
    terminal.answer("property", "\x03\x1b[27u");
    terminal.press(&manual.samples("text")[0].replace('\n', "\r"));
    project.wait_for("log");
    terminal.press(":quit!\r");
    helix.finish().exits(0);
}
