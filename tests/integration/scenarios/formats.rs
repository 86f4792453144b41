//! Each YAML format's own control flow, under a script.

use crate::support::Project;

pub(super) const RAYMOND: &str = r#"
states:
  START:
    sh: |
      echo '<fork item="a">WORK</fork><fork item="b">WORK</fork><goto>PLAN</goto>'
  WORK:
    sh: echo "<result>$item</result>"
  PLAN:
    sh: echo '<function return="ASK">HELP</function>'
  HELP:
    sh: echo '<call-workflow return="BACK">../other.yaml</call-workflow>'
  BACK:
    sh: echo '<result>helped</result>'
  ASK:
    prompt: Got {{input}}.
    allowed_transitions:
      - {tag: ask, next: END, timeout: 24h, timeout_next: LATE}
      - {tag: result}
  END:
    sh: echo "<result>$RAYMOND_INPUT</result>"
  LATE:
    sh: echo '<result>late</result>'
"#;
pub(super) const OTHER: &str = "states:\n  1_START: {sh: echo '<result>other</result>'}\n";

pub(super) const BERNSTEIN: &str = "
name: flow
description: d
nodes:
  - {id: left, command: touch ran}
  - {id: right, agent: qa, prompt: 'Do {goal}', loop: {until: 'true', max_iterations: 2}}
  - {id: maybe, depends_on: [left], when: 'false', command: touch ran}
  - {id: ship, depends_on: [maybe, right], interactive: true, command: touch ran}
";

pub(super) const RIG: &str = r#"
name: flow
steps:
  - name: both
    type: parallel
    steps:
      - {name: fetch, type: http, http: {url: "http://example.invalid/"}, save_as: body, max_retries: 1, retry_delay_ms: 3600000}
      - {name: note, type: tool, tool: write, config: {file_path: ran, content: x}}
  - {name: decide, type: condition, condition: "${body} == 'big'", then: approve, else: each}
  - {name: approve, type: gate, message: "Ship ${body}?", on_failure: sorry}
  - name: each
    type: loop
    loop_over: [a, b]
    loop_body: {name: ask, type: prompt, prompt: "About ${loop.item}"}
  - {name: inner, type: sub_workflow, workflow: inner.yaml, save_as: got, goto: end}
  - {name: sorry, type: bash, command: touch ran}
  - {name: end, type: checkpoint}
"#;
pub(super) const INNER: &str =
    "name: inner\nsteps:\n  - {name: deep, type: bash, command: touch ran}\n";

#[test]
fn raymond_forks_calls_and_asks() {
    let project = Project::with("flow.yaml", RAYMOND);
    project.write("other.yaml", OTHER);
    let tests = r#"
  - name: is answered
    replies: &all
      START: <fork item="a">WORK</fork><fork item="b">WORK</fork><goto>PLAN</goto>
      WORK: <result>worked</result>
      PLAN: <function return="ASK">HELP</function>
      HELP: <call-workflow return="BACK">../other.yaml</call-workflow>
      1_START: <result>other</result>
      BACK: <result>helped</result>
      ASK:
        - {error: overloaded}
        - no tag at all
        - <ask next="END" timeout="24h" timeout_next="LATE">Why?</ask>
      ASK (answer): because
      END: <result>ended</result>
    expect:
      path: [START, WORK, WORK, PLAN, HELP, 1_START, BACK, ASK, END]
      result: ended
      variables: {item: b}
      prompts: {ASK: [Got helped., could not be used], ASK (answer): Why?, END: because}
  - name: is not
    replies: {<<: *all, ASK (answer): {timeout: true}, LATE: <result>late</result>}
    expect: {result: late}
  - name: begins elsewhere
    start: ASK
    replies: {ASK: <result>early</result>}
    expect: {path: [ASK]}"#;
    project.rehearse(tests, &["--coverage"]).exits(0).shows("8 of 8 steps, 13 of 13 edges");
}

#[test]
fn raymond_stops_at_its_budget() {
    let tests = "\n  - {name: t, replies: {START: {output: <result>a</result>, cost: 500}}, expect: {error: budget}}";
    let project = Project::with_states("\n  START: {prompt: Say <result>a</result>}");
    project.write(".raymond/config.toml", "[raymond]\nbudget = 5.0");
    project.rehearse(tests, &[]).exits(0);
}

#[test]
fn bernstein_tests_loops_and_asks() {
    let project = Project::with("flow.yaml", BERNSTEIN);
    let tests = "
  - name: ships
    goal: it
    replies: &all
      left:
      right: [first, second]
      right (until): [false, true]
      maybe (when): false
      ship (answer): yes
      ship: shipped
    expect:
      path: [left, right, ship]
      output: [second, shipped]
      prompts: {right: Do it}
  - name: is refused
    replies: {<<: *all, ship (answer): no}
    expect: {error: was not approved}
  - name: times out
    replies: {<<: *all, left: {timeout: true}}
    expect: {path: [left, right], error: timed out}";
    project.rehearse(tests, &[]).exits(0);
    assert_eq!(project.entries(), [".git", "flow.test.yaml", "flow.yaml"]);
    assert_eq!(
        project.failures("\n  - {name: t, replies: {maybe (when): no}}"),
        ["3: `maybe (when)` must be `true`, `false` or a mapping"]
    );
}

#[test]
fn rig_branches_retries_without_waiting_and_calls() {
    let project = Project::with("flow.yaml", RIG);
    project.write("inner.yaml", INNER);
    let tests = "
  - name: ships
    replies: &all
      fetch: [{status: 503}, big]
      note:
      approve: yes
      ask: [one, two]
      deep: from below
    expect:
      path: [both, fetch, note, decide, approve, each, ask, ask, inner, deep, end]
      variables: {body: big, got: from below}
      prompts: {approve: Ship big?, ask: [About a, About b]}
  - name: is refused
    replies: {<<: *all, approve: no, sorry: ''}
    expect:
      path: [both, fetch, note, decide, approve, sorry, end]
  - name: gives up
    replies: {<<: *all, fetch: {status: 404}}
    expect: {error: '404'}";
    project.rehearse(tests, &[]).exits(0);
    assert_eq!(project.entries(), [".git", "flow.test.yaml", "flow.yaml", "inner.yaml"]);
}

#[test]
fn a_loop_without_effects_and_a_gate_without_an_answer_both_end() {
    for (step, replies) in [("type: checkpoint, goto: a", "{}"), ("type: gate", "{a: maybe}")] {
        let project = Project::with("flow.yaml", &format!("name: f\nsteps: [{{name: a, {step}}}]"));
        let failures =
            project.failures(&format!("\n  - {{name: t, max_steps: 5, replies: {replies}}}"));
        assert!(failures[0].contains("still going after 5 steps, now at `a`"), "{failures:?}");
    }
}
