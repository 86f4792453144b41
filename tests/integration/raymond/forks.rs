//! Parallel agents.

use crate::support::{FakeAgent, Project, RUN, Reply, column};

#[test]
fn the_workers_of_a_multi_fork_run_at_the_same_time_and_the_run_waits_for_them() {
    let project = Project::with_states(
        r#"
        START:
          sh: |
            echo '<fork me="a" other="b">REVIEWER</fork> <fork me="b" other="a">REVIEWER</fork>'
            echo '<goto>END</goto>'
        REVIEWER:
          sh: |
            echo > $me.began
            until [ -e $other.began ]; do sleep 0.02; done
            echo $RAYMOND_AGENT_ID > $me.ended; echo '<result>dropped</result>'
        END:
          sh: echo '<result>from main</result>'"#,
    );
    project.spawn(RUN).finish().prints("from main");
    assert_eq!(project.read("a.ended") + &project.read("b.ended"), "main_review1\nmain_review2\n");
}

#[test]
fn with_one_job_steps_take_turns() {
    let project = Project::with_states(
        r#"
        START:
          sh: echo '<fork>WORK</fork><fork>WORK</fork><goto>WORK</goto>'
        WORK:
          sh: echo in >> trace; sleep 0.05; echo out >> trace; echo '<result>ok</result>'"#,
    );
    project.run(&["--jobs", "1"]).prints("ok");
    assert_eq!(project.read("trace"), "in\nout\n".repeat(3));
}

#[test]
fn input_and_attributes_go_to_the_workers_first_state_only() {
    let project = Project::with_states(
        r#"
        START:
          sh: echo '<fork next="END" input="in" item="it">FIRST</fork>'
        FIRST:
          sh: echo "<print>first $RAYMOND_INPUT $item</print><goto>SECOND</goto>"
        SECOND:
          sh: echo "<print>second ${item-unset}</print><result></result>"
        END:
          sh: echo "<result>parent ${RAYMOND_INPUT-unset} ${item-unset}</result>""#,
    );
    project.run(&[]).prints("first in it\nsecond unset\nparent unset unset");
}

#[test]
fn a_worker_starts_in_the_launch_directory_with_its_own_task_folder_unless_told_otherwise() {
    let project = Project::with_states(
        r#"
        START:
          sh: mkdir -p a/b; echo '<reset cd="a">SPLIT</reset>'
        SPLIT:
          sh: echo '<fork>W</fork><fork cd="b" task="inherit">W</fork><goto>END</goto>'
        W:
          sh: echo "${RAYMOND_TASK_FOLDER##*/}" > folder; echo '<result></result>'
        END:
          sh: echo '<result>ok</result>'"#,
    );
    project.run(&[]).prints("ok");
    assert_eq!(project.read("folder"), "main_w1\n");
    assert_eq!(project.read("a/b/folder"), "main\n");
}

#[test]
fn a_models_multi_fork_gives_each_worker_a_new_conversation() {
    let project = Project::with_states(
        "
        START: {prompt: Split.}
        WORK: {prompt: 'Do {{item}} as {{agent_id}}.'}
        END: {prompt: Sum up.}",
    );
    let forks = r#"<fork next="END" item="a">WORK</fork> <fork next="END.md" item="b">WORK</fork>"#;
    let done = "<result>ok</result>";
    let claude = FakeAgent::claude(&project, [forks, done, done, done]);
    project.run(&["--jobs", "1"]).prints("ok");
    assert_eq!(claude.prompts()[1..], ["Do a as main_work1.", "Do b as main_work2.", "Sum up."]);
    assert_eq!(claude.conversations(), ["new", "new", "new", "continue s1"]);
}

#[test]
fn forks_that_disagree_on_the_next_state_start_nothing() {
    let project = Project::with_states(
        r#"
        START:
          sh: echo '<fork next="A">A</fork><fork next="B">A</fork>'
        A: {sh: echo '<result></result>'}
        B: {sh: echo '<result></result>'}"#,
    );
    project.run(&[]).exits(1).says("both `A` and `B`");
    assert_eq!(column(&project.record("r")["steps"], "name"), ["START"]);
}

#[test]
fn a_model_may_not_set_variables_that_change_how_a_script_runs() {
    for name in ["PATH", "HOME", "BASH_ENV", "ENV", "LD_PRELOAD", "DYLD_X", "RAYMOND_INPUT"] {
        let project = Project::with_states(
            "
            START: {prompt: Split.}
            WORK: {sh: echo > ran; echo '<result></result>'}",
        );
        FakeAgent::claude(&project, [&*format!(r#"<fork next="WORK" {name}="x">WORK</fork>"#)]);
        project.run(&[]).exits(1).says(&format!("may not set `{name}`"));
        assert!(!project.path("ran").exists());
    }
}

#[test]
fn a_failing_script_stops_the_other_agents() {
    let project = Project::with_states(
        r#"
        START:
          sh: echo '<fork next="SLOW">BROKEN</fork>'
        SLOW:
          sh: echo $$ > slow; exec sleep 120
        BROKEN:
          sh: until [ -s slow ]; do sleep 0.02; done; exit 1"#,
    );
    project.spawn(RUN).finish().exits(1).says("state `BROKEN` of agent `main_broken1`");
    project.stray("slow").ends();
}

#[test]
fn a_parked_agent_lets_the_others_finish_and_alone_is_resumed() {
    let project = Project::with_states(
        r#"
        START:
          sh: echo '<fork next="END">WORK</fork>'
        WORK:
          prompt: Work. <result>...</result>
        END:
          sh: echo END >> trace; echo '<result>from main</result>'"#,
    );
    let mut replies = vec![Reply::failure("overloaded"); 3];
    replies.push("<result>ok</result>".into());
    FakeAgent::claude(&project, replies);
    project.run(&["--jobs", "1"]).exits(1).says("agent `main_work1`");
    assert_eq!(project.lines("trace"), ["END"]);
    project.resume(&[]).prints("from main");
    assert_eq!(project.lines("trace"), ["END"]);
}

#[test]
fn a_state_and_a_workflow_of_one_name_give_workers_different_ids() {
    let project = Project::with_states(
        r#"
        START: {sh: 'echo "<fork next=\"W\">W</fork><fork-workflow>../w.yaml</fork-workflow>"'}
        W: {sh: 'echo $RAYMOND_AGENT_ID >> ids; echo "<result></result>"'}"#,
    );
    project.write(
        "w.yaml",
        "states: {START: {sh: 'echo $RAYMOND_AGENT_ID >> ids; echo \"<result></result>\"'}}",
    );
    project.run(&[]).exits(0);
    let mut ids = project.lines("ids");
    ids.sort();
    assert_eq!(ids, ["main", "main_w1", "main_w2"]);
}
