//! Each type of step that needs no other, the tools, and what is printed.

use super::{FLOW, question, with_steps};
use crate::support::{FakeAgent, Project, Reply};

#[test]
fn prompts_share_a_conversation_until_a_new_one_is_spawned() {
    let project = with_steps(
        "
        - {name: draft, prompt: 'Describe ${input}', save_as: draft}
        - {name: trim, prompt: 'Shorten ${draft}', save_as: short}
        - {name: fresh, type: spawn_session}
        - {name: judge, prompt: 'Judge ${short}'}",
    );
    let claude = FakeAgent::claude(&project, ["a long tale", "a tale", "fair"]);
    project.run(&["--input", "owls"]).prints("fair");
    assert_eq!(claude.prompts(), ["Describe owls", "Shorten a long tale", "Judge a tale"]);
    assert_eq!(claude.conversations(), ["new", "continue s1", "new"]);
}

#[test]
fn a_steps_model_beats_the_flag_for_that_step_only() {
    for (options, next) in [(&["-m", "opus"][..], "opus"), (&[], "default")] {
        let project = with_steps(
            "
            - {name: quick, prompt: Skim, model: haiku}
            - {name: slow, prompt: Think}",
        );
        let claude = FakeAgent::claude(&project, ["one", "two"]);
        project.run(options).prints("one\ntwo");
        let calls = claude.calls();
        assert_eq!([0, 1].map(|call| calls[call].option("--model")), [Some("haiku"), Some(next)]);
    }
}

#[test]
fn a_failed_prompt_is_tried_again_if_the_step_says_so() {
    let project = with_steps("\n- {name: ask, prompt: Hello, max_retries: 1, retry_delay_ms: 0}");
    FakeAgent::claude(&project, [Reply::failure("overloaded"), "hi".into()]);
    project.run(&[]).prints("hi");
}

#[test]
fn a_gate_asks_until_it_hears_yes_or_no() {
    let project = with_steps(
        "
        - {name: sure, gate: 'Delete ${input}?', save_as: answer}
        - {name: tell, transform: 'heard ${answer}'}",
    );
    assert_eq!(question(project.run(&["--input", "tmp"])), "Delete tmp?");
    assert_eq!(question(project.resume(&["--input", "perhaps"])), "Delete tmp?");
    project.resume(&["--input", " Y "]).prints("heard yes");
}

#[test]
fn a_refused_gate_fails_and_is_not_retried() {
    let project = with_steps("\n- {name: sure, type: gate, max_retries: 2, retry_delay_ms: 0}");
    assert_eq!(question(project.run(&[])), "Continue?");
    project.resume(&["--input", "no"]).exits(1).says("not approved");
    project.waypost(&["run", FLOW, "--on-ask", "reject"]).exits(1).says("not approved");
}

#[test]
fn a_refused_gate_is_not_asked_again_by_a_retry_around_it() {
    let project = with_steps(
        "
        - name: insist
          max_retries: 2
          retry_delay_ms: 0
          loop_body: {name: sure, gate: Really?}",
    );
    project.run(&[]).exits(2);
    project.resume(&["--input", "no"]).exits(1).says("not approved");
}

#[test]
fn a_transform_sets_variables_from_their_earlier_values() {
    let project = with_steps(
        "
        - {name: start, transform: {left: L, right: R}}
        - {name: swap, transform: {left: '${right}', right: '${left}'}}
        - {name: keep, type: checkpoint}
        - {name: show, transform: '${left}${right} ${keep.status}'}",
    );
    project.run(&[]).prints("RL success");
}

#[test]
fn a_loop_takes_a_list_json_text_or_lines() {
    let project = with_steps(
        "
        - name: each
          loop_over: input
          save_as: seen
          loop_body: {name: one, transform: '${loop.index}=${loop.item}'}",
    );
    for input in [r#"["a b", "c"]"#, "a b\n\nc\n", "a b\r\nc\r\n"] {
        project.run(&["--input", input]).prints(r#"["0=a b","1=c"]"#);
    }
    project.run(&["--input", ""]).prints("[]");
    project.run(&[]).exits(1).says("`input` is not set");
}

#[test]
fn a_loop_over_a_commands_crlf_lines_has_no_carriage_return_in_the_last() {
    let project = with_steps(
        r#"
        - {name: list, command: printf 'a\r\nb\r\n', save_as: lines}
        - name: each
          loop_over: lines
          save_as: seen
          loop_body: {name: one, transform: '${loop.item}'}"#,
    );
    project.run(&[]).prints(r#"["a","b"]"#);
}

#[test]
fn an_inner_loop_hides_the_outer_item() {
    let project = with_steps(
        "
        - name: rows
          loop_over: input
          loop_body:
            name: cells
            loop_over: loop.item
            loop_body: {name: cell, command: 'echo ${loop.index} ${loop.item}'}",
    );
    project.run(&["--input", r#"[["a", "b"], ["c"]]"#]).prints("0 a\n1 b\n0 c");
}

#[test]
fn the_file_tools_write_edit_read_search_and_list() {
    let project = with_steps(
        r#"
        - name: write
          tool: write
          config: {file_path: pets/list, content: "cat\ndog\ncat"}
          save_as: written
        - name: edit
          tool: edit
          config: {file_path: pets/list, old_string: cat, new_string: owl, replace_all: true}
          save_as: edited
        - {name: read, tool: read, config: {file_path: pets/list, offset: 1, limit: 1}}
        - {name: find, tool: grep, config: {pattern: ^D, path: pets, ignore_case: true}}
        - {name: miss, tool: grep, config: {pattern: cat, path: pets}}
        - {name: list, tool: ls, args: {path: pets}}"#,
    );
    project.write("pets/.old/list", "");
    project.run(&[]).prints("2\tdog\npets/list:2:dog\n.old/\nlist  (11 bytes)");
    assert_eq!(project.read("pets/list"), "owl\ndog\nowl");
}

#[test]
fn the_grep_tool_does_not_find_the_runs_own_record() {
    let project = with_steps(
        "
        - {name: note, command: 'echo ${input} > note'}
        - {name: find, tool: grep, config: {pattern: '${input}'}}",
    );
    let run = project.run(&["--input", "needle"]).prints("./note:1:needle");
    assert!(!run.stderr.contains("runs.db"), "{}", run.stderr);
}

#[test]
fn an_ambiguous_edit_fails_and_changes_nothing() {
    let project = with_steps(
        "\n- {name: edit, tool: edit, config: {file_path: list, old_string: a, new_string: b}}",
    );
    project.write("list", "a a");
    project.run(&[]).exits(1).says("replace_all");
    assert_eq!(project.read("list"), "a a");
}

#[test]
fn the_bash_tool_keeps_stderr_and_the_bash_step_passes_it_on() {
    let project = with_steps(
        "
        - {name: tool, tool: bash, command: echo $TERM >&2, save_as: tool}
        - {name: step, command: echo aside >&2, save_as: step}
        - {name: show, transform: '[${tool}] [${step}]'}",
    );
    project.run(&[]).prints("[dumb] []").says("aside");
}

#[test]
fn json_keeps_its_types_and_yaml_scalars_are_text() {
    let json = r#"{"name": "typed", "defaults": {"all": [1, true]},
        "steps": [{"name": "show", "transform": "${all} ${all[0]}"}]}"#;
    let project = Project::with("flow.json", json);
    project.write(FLOW, json);
    project.waypost(&["run", "flow.json"]).prints("[1,true] 1");
    project.run(&[]).prints(r#"["1","true"] 1"#);
}

#[test]
fn a_saved_output_is_shown_only_if_it_is_the_result() {
    let project = with_steps(
        "
        - {name: first, command: echo hidden, save_as: first}
        - {name: second, command: echo shown}
        - {name: third, command: echo result, save_as: third}
        - {name: keep, type: checkpoint}
        - {name: end}",
    );
    let run = project.run(&[]).prints("shown\nresult");
    assert!(!run.stderr.contains("hidden"), "{}", run.stderr);
}
