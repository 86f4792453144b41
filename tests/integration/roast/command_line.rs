//! Starting a workflow, and what is shown of it.

use super::{FLOW, check_prints, with_cogs, workflow};
use crate::support::{Finished, Project, RUN_RUBY};

#[test]
fn without_ruby_the_error_says_what_to_install() {
    let project = Project::with(FLOW, &workflow("", "ruby { 1 }"));
    Finished::of(project.command(RUN_RUBY).env("PATH", project.bin()))
        .exits(1)
        .says("`ruby`")
        .says("install Ruby");
}

#[test]
#[ignore = "needs Ruby"]
fn targets_and_parameters_reach_every_scope() {
    let project = with_cogs(
        "execute(:show) { ruby { puts JSON.generate([targets, args, kwargs.sort]) } }",
        "call(run: :show) { nil }
        ruby { |_, given| p [given.targets.size, arg?(:fast), kwarg!(:k), kwarg(:other)] }",
    );
    let words = ["a b", "*.md", "--set", "s=1", "--", "--fast", "k=old", "-k=x=y", "--name", "z"];
    project.run_ruby(&words).prints(concat!(
        r#"[["a b","*.md"],["fast","name","z"],[["k","x=y"],["s","1"]]]"#,
        "\n",
        r#"[2, true, "x=y", nil]"#
    ));
}

#[test]
#[ignore = "needs Ruby"]
fn execute_is_a_spelling_of_run_and_target_wants_exactly_one() {
    let project = with_cogs("", "ruby { puts target! }");
    project.waypost(&["execute", FLOW, "one"]).prints("one");
    project.waypost(&["execute", FLOW]).exits(1).says("target");
    project.waypost(&["execute", FLOW, "one", "two"]).exits(1).says("target");
}

#[test]
#[ignore = "needs Ruby"]
fn an_exception_is_shown_at_its_line_whatever_the_line_endings() {
    let text = workflow("# é", "ruby { puts 'é' }\nruby do\n  Integer('many')\nend");
    for text in [text.clone(), format!("\u{feff}{}", text.replace('\n', "\r\n"))] {
        let project = Project::with_ruby(&text);
        let run = project.run_ruby(&["--events", "events"]).exits(1).says("flow.rb:5").says("many");
        assert_eq!(run.stdout, "é\n");
        assert_eq!(project.events("events", "run_ended")[0]["line"], 5);
    }
}

#[test]
#[ignore = "needs Ruby"]
fn a_dry_run_and_a_syntax_error_evaluate_nothing() {
    let project = with_cogs("File.write('trace', 'ran')", "ruby { 1 }");
    project.run_ruby(&["--dry-run"]).exits(0);
    project.append(FLOW, "execute do\n");
    project.run_ruby(&[]).exits(1).says("ruby-syntax");
    assert_eq!(project.read("trace"), "");
}

#[test]
#[ignore = "needs Ruby"]
fn every_way_to_print_reaches_stdout_in_order() {
    check_prints(
        "config { cmd { show_stdout! } }",
        &[
            ("ruby { puts 1; STDOUT.puts 2; system('echo 3') }; cmd { 'echo 4' }", "1\n2\n3\n4"),
            ("ruby { print 'a'; warn 'b'; Roast::Log.info 'c' }; ruby { puts 'd' }", "ad"),
        ],
    );
}
