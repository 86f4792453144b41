//! One good workflow for each format and dialect, for the features that serve them all.

use crate::support::Project;
use crate::support::editor::Editor;

pub(super) const RAYMOND: &str = "raymond.yaml";
pub(super) const BERNSTEIN: &str = "bernstein.yaml";
pub(super) const PHASES: &str = "phases.yaml";
pub(super) const RIG: &str = "rig.yaml";
pub(super) const ROAST: &str = "roast.rb";

pub(super) const ALL: [&str; 5] = [RAYMOND, BERNSTEIN, PHASES, RIG, ROAST];

const TEXTS: [&str; 5] = [
    r#"states:
  START:
    prompt: |
      Tâche 🦀 {{input}}: <fork next="CHECK" item="a">WORK</fork>
    model: opus
  "CHECK":
    sh: echo '<goto>WORK.md</goto>'
    ps1: echo '<goto>WORK</goto>'
    timeout: 90
  WORK:
    prompt: Do {{item}}.
    allowed_transitions:
      - {tag: result, payload: done}
"#,
    r#"name: sample
description: Tâche 🦀
nodes:
  - id: build
    agent: backend
    prompt: 🦀 {goal}
    loop:
      until: make test
  - id: ship
    depends_on: ["build"]
    command: make ship
    timeout_seconds: 45
"#,
    r#"name: sample
phases: [make, check]
nodes:
  build: {phase: make, role: backend}
  test:
    phase: check
    role: qa
    depends_on:
      - {source: build, condition: "status == 'done' and output.n > 2"}
"#,
    r#"name: sample
defaults: {tries: 0}
steps:
  - name: build
    command: make ${tries} "${HOME}"
    save_as: log
  - name: both
    condition: build.status == 'success' AND NOT tries
    steps:
      - name: tell
        prompt: 🦀 ${log} ${input}
  - name: count
    transform: {tries: 1}
    goto: build
"#,
    r#"config do
  agent { provider :claude }
  agent(:summary) { model "haiku" }
end

execute do
  cmd(:files) { "ls" }
  map(:all, run: :each) { cmd!(:files).lines }
  agent(:summary) do
    "🦀 #{cmd!(:files).text}"
  end
end

execute(:each) do
  cmd { |_, file| ["wc", file] }
end
"#,
];

pub(super) fn project() -> Project {
    let project = Project::new();
    ALL.iter().zip(TEXTS).for_each(|(path, text)| project.write(path, text));
    project
}

pub(super) fn opened(mut editor: Editor<'_>) -> Editor<'_> {
    ALL.iter().for_each(|path| editor.open_saved(path));
    editor
}

#[test]
fn they_have_no_findings() {
    let project = project();
    let mut editor = opened(Editor::modern(&project));
    ALL.iter().for_each(|path| assert_eq!(editor.findings(path), super::NOTHING, "{path}"));
}
