//! How settings merge, and what they change.

use super::{check_fails, check_prints, with_cogs};
use crate::support::{Finished, RUN_RUBY};

#[test]
#[ignore = "needs Ruby"]
fn the_narrower_setting_wins_wherever_it_is_written() {
    let project = with_cogs(
        "config do
          cmd(:job_named) { working_directory 'name' }
          cmd(/job/) { working_directory 'early' }
          cmd(/_/) { working_directory 'late' }
          cmd { working_directory 'type'; show_stdout! }
        end
        config { global { working_directory 'global' } }",
        r#"[:job_named, :job_other, :job, :plain, nil].each do |name|
          cmd(name) { 'basename "$(pwd)"' }
        end"#,
    );
    for folder in ["name", "early", "late", "type", "global"] {
        project.write(&format!("{folder}/.keep"), "");
    }
    project.run_ruby(&[]).prints("name\nlate\nearly\ntype\ntype");
}

#[test]
#[ignore = "needs Ruby"]
fn a_pattern_never_matches_an_anonymous_cog() {
    check_prints(
        "config { cmd(//) { show_stdout! } }",
        &[("cmd { 'echo anonymous' }; cmd(:a) { 'echo named' }", "named")],
    );
}

#[test]
#[ignore = "needs Ruby"]
fn a_commands_streams_are_shown_only_on_request() {
    let project = with_cogs(
        "config { cmd(:loud) { display! } }",
        "cmd(:loud) { 'echo $((100 + 1)); echo $((7000 + 2)) >&2' }
        cmd(:quiet) { 'echo $((100 + 3)); echo $((7000 + 4)) >&2' }",
    );
    let run = project.run_ruby(&[]).prints("101").says("7002");
    assert!(!run.stderr.contains("7004"), "{}", run.stderr);
}

#[test]
#[ignore = "needs Ruby"]
fn going_on_after_a_failure_does_not_cover_exceptions() {
    let top = "config { global { no_abort_on_failure! } }";
    check_prints(
        top,
        &[
            ("cmd(:c) { 'false' }; ruby { p cmd?(:c) }", "false"),
            ("cmd(:c) { ['no-such-program', 'x'] }; ruby { p cmd?(:c) }", "false"),
        ],
    );
    check_fails(top, &[("ruby { raise 'broken' }; ruby { puts 'on' }", "broken")]);
}

#[test]
#[ignore = "needs Ruby"]
fn a_bad_setting_is_named() {
    for (setting, error) in [
        ("chat { temperature 1 + 1 }", "temperature"),
        ("cmd { working_directory 'no-such-folder' }", "no-such-folder"),
    ] {
        let project = with_cogs(&format!("config {{ {setting} }}"), "cmd { 'echo ran > trace' }");
        project.run_ruby(&[]).exits(1).says(error);
        assert_eq!(project.read("trace"), "");
    }
}

#[test]
#[ignore = "needs Ruby"]
fn the_environment_sets_the_directory_and_overrides_variables() {
    let project = with_cogs(
        "config { cmd { show_stdout! } }",
        "cmd { 'cat note; echo $COLOR' }; ruby { puts File.read('note'), ENV['COLOR'] }",
    );
    project.write("there/note", "found\n");
    let mut command = project.command(RUN_RUBY);
    command.env("ROAST_WORKING_DIRECTORY", project.path("there"));
    command.envs([("COLOR", "red"), ("ROAST_CMD_ENV_OVERRIDE__COLOR", "blue")]);
    Finished::of(&mut command).prints("found\nblue\nfound\nred");
}
