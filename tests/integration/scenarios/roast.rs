use crate::support::Project;

const FLOW: &str = r#"
config do
  map(:reviews) { parallel 4 }
  cmd(:slow) { async! }
  cmd(:probe) { no_fail_on_error! }
end
execute do
  cmd(:slow) { "echo slow; touch ran" }
  cmd(:probe) { "echo oops >&2; exit 3" }
  map(:reviews, run: :review) { targets }
  cmd(:never) { skip! }
  ruby(:sum) { [cmd!(:slow).text, cmd!(:probe).status.exitstatus, kwarg(:tone), *args].join(" ") }
  cmd { ["echo", ruby!(:sum).value] }
end
execute(:review) do
  cmd(:source) { |_, file| ["echo", file] }
  cmd(:lint) { ["echo", cmd!(:source).text] }
end
"#;

#[test]
#[ignore = "needs Ruby"]
fn cogs_come_in_a_fixed_order_and_the_most_exact_key_wins() {
    let project = Project::with_ruby(FLOW);
    let test = |number| {
        format!("
  - name: round {number}
    targets: [a, b, c]
    args: [loud]
    set: {{tone: dry}}
    replies:
      slow: late
      probe: {{exit: 3}}
      reviews[1].source: exact
      reviews.source: [first, third]
      lint:
      cmd#1:
    expect:
      path: [slow, probe, reviews, 'reviews[0].source', lint, source, lint, source, reviews.lint, sum, cmd#1]
      variables: {{sum: late 3 dry loud}}
      prompts:
        reviews[1].lint: echo exact
        reviews[2].lint: echo third")
    };
    let tests: String = (0..5).map(test).collect();
    project.rehearse(&tests, &["--coverage"]).exits(0).shows("7 of 8 steps, 11 of 11 edges");
    assert_eq!(project.entries(), [".git", "flow.rb", "flow.test.yaml"]);
}

#[test]
#[ignore = "needs Ruby"]
fn a_chat_needs_no_key_and_a_misspelt_cog_is_named() {
    let project = Project::with_ruby(
        "execute do\n  chat(:greet) { 'Hello' }\n  agent(:act) { chat!(:greet).text }\nend",
    );
    project
        .rehearse(
            "\n  - {name: t, replies: {greet: Hi, act: ok}, expect: {prompts: {act: Hi}}}",
            &[],
        )
        .exits(0);
    let failures = project.failures("\n  - {name: t, replies: {gret: Hi}}");
    assert_eq!(failures[0], "3: no cog is named `gret`; did you mean `greet`?");
    assert!(failures[1].contains("add\n  greet: "), "{failures:?}");
}

#[test]
#[ignore = "needs Ruby"]
fn an_endless_repeat_is_stopped() {
    let project =
        Project::with_ruby("execute { repeat(:r, run: :s) { 1 } }\nexecute(:s) { ruby(:n) { 1 } }");
    assert!(project.failures("\n  - {name: t, max_steps: 9}")[0].contains("after 9 steps"));
}

#[test]
#[ignore = "needs Ruby"]
fn the_starter_a_scaffold_and_a_recorded_run_pass() {
    let project = Project::with_ruby(FLOW);
    project.waypost(&["init", "review", "--format", "roast"]).exits(0);
    project.waypost(&["test", "--scaffold", "flow.rb"]).exits(0);
    project.run_ruby(&["a", "b"]).exits(0);
    project.waypost(&["test", "--from-run", "r", "--target", "run.test.yaml"]).exits(0);
    assert!(project.read("run.test.yaml").contains(r#"probe: {stderr: "oops\n", exit: 3}"#));
    project.waypost(&["test"]).exits(0).shows("4 passed");
}

#[test]
#[ignore = "needs ruby"]
fn ruby_that_loops_without_a_cog_is_stopped_and_the_next_test_runs() {
    let project = Project::with_ruby("execute { ruby(:spin) { sleep 0.01 while args.any? } }");
    let failures = project.failures("\n  - {name: a, args: [ever], max_seconds: 1}\n  - {name: b}");
    assert!(matches!(&failures[..], [only] if only.contains("`max_seconds`")), "{failures:?}");
}
