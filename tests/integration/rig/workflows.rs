//! Workflows that run others, by name or by an event.

use super::{with_steps, workflow};
use crate::support::Project;

#[test]
fn a_workflow_is_found_by_its_stem_or_its_name() {
    let project =
        Project::with(".rig/workflows/stem.yml", &workflow("\n- {name: a, transform: found}"));
    for name in ["stem", "test"] {
        project.waypost(&["run", name]).prints("found");
    }
}

#[test]
fn a_sub_workflow_sees_only_its_defaults_and_inputs() {
    let project = with_steps(
        "
        - {name: set, transform: {own: parent}}
        - {name: call, workflow: parts/greet.yaml, inputs: {who: '${input}'}, save_as: greeting}",
    );
    project.write(
        "parts/greet.yaml",
        "name: greet\ndefaults: {who: nobody, own: child}\nsteps: [{name: say, command: 'echo \
         ${own} greets ${who}'}]\n",
    );
    project.run(&["--input", "you; two"]).prints("child greets you; two");
}

#[test]
fn a_sub_workflows_failure_is_its_callers() {
    let project = with_steps("\n- {name: call, workflow: broken}");
    project.write(".rig/extensions/broken.yaml", workflow("\n- {name: inner, command: exit 4}"));
    project.run(&[]).exits(1).says("broken.yaml").says("status 4");
}

#[test]
fn sub_workflows_go_sixteen_levels_deep() {
    let project = with_steps(
        "
        - {name: note, command: echo level >> trace}
        - {name: deeper, workflow: flow.yaml}",
    );
    project.run(&[]).exits(1).says("16 levels");
    assert_eq!(project.lines("trace").len(), 1 + 16);
}

#[test]
fn an_event_runs_the_workflows_it_triggers_in_file_order_but_none_within_itself() {
    let project = with_steps("\n- {name: tell, type: emit, event: site.up, data: {port: 80}}");
    for (file, trigger) in [("b", "site.up"), ("a", "site.*"), ("c", "site.down")] {
        let say = format!("\n- {{name: say, transform: '{file} ${{event.data.port}}'}}");
        project.write(
            &format!(".rig/workflows/{file}.yaml"),
            format!("trigger: {trigger}\n{}", workflow(&say)),
        );
    }
    project.append(".rig/workflows/a.yaml", "- {name: echo, type: emit, event: site.seen}\n");
    project.run(&[]).prints("a 80\nb 80");
}
