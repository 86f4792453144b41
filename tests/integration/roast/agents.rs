//! The `agent` cog.

use super::with_cogs;
use crate::support::{FakeAgent, Finished, Project, RUN_RUBY, Reply};

fn with_agents(settings: &str, cogs: &str) -> Project {
    with_cogs(&format!("config {{ agent {{ {settings} }} }}"), cogs)
}

const SESSIONS: &str = "
    agent(:first) { ['one', 'two'] }
    agent(:second) { |my| my.session = agent!(:first).session; ['three', 'four'] }
    ruby { puts agent!(:second).response, agent!(:second).session }";

#[test]
#[ignore = "needs Ruby"]
fn pi_is_the_default_and_forks_at_every_prompt() {
    let project = with_agents("quiet!", SESSIONS);
    let pi = FakeAgent::pi(&project, ["a", "b", "c", "d"]);
    project.run_ruby(&[]).prints("d\ns4");
    assert_eq!(pi.prompts(), ["one", "two", "three", "four"]);
    assert_eq!(pi.conversations(), ["new", "fork s1", "fork s2", "fork s3"]);
    assert!(pi.calls().iter().all(|call| !call.has("--no-session") && !call.has("--model")));
}

#[test]
#[ignore = "needs Ruby"]
fn claude_forks_a_given_session_and_continues_its_own() {
    let project = with_agents("quiet!", SESSIONS);
    let claude = FakeAgent::claude(&project, ["a", "b", "c", "d"]);
    Finished::of(project.command(RUN_RUBY).env("ROAST_DEFAULT_AGENT_PROVIDER", " Claude "))
        .prints("d\ns3");
    assert_eq!(claude.conversations(), ["new", "continue s1", "fork s1", "continue s3"]);
}

#[test]
#[ignore = "needs Ruby"]
fn settings_become_arguments() {
    let project = with_cogs(
        "config do
          agent { provider :claude }
          agent(:tuned) do
            model 'anthropic/opus'
            replace_system_prompt 'Be brief'
            append_system_prompt 'Be kind'
            skip_permissions!
            working_directory 'part'
            command 'claude --extra'
            dump_raw_agent_messages_to 'logs/raw'
          end
        end",
        "agent(:plain) { 'one' }; agent(:tuned) { 'two' }",
    );
    project.write("part/.keep", "");
    let claude = FakeAgent::claude(&project, ["first reply", "second reply"]);
    project.run_ruby(&["-m", "haiku"]).prints("first reply\nsecond reply");

    let [plain, tuned] = claude.calls().try_into().unwrap();
    assert_eq!(plain.option("--model"), Some("haiku"));
    assert_eq!(
        ["--model", "--system-prompt", "--append-system-prompt"].map(|name| tuned.option(name)),
        ["opus", "Be brief", "Be kind"].map(Some)
    );
    for flag in ["--dangerously-skip-permissions", "--extra"] {
        assert!(tuned.has(flag) && !plain.has(flag), "{flag}");
    }
    assert_eq!(tuned.directory, project.path("part"));
    assert!(project.read("logs/raw").contains(r#""result":"second reply""#));
}

#[test]
#[ignore = "needs Ruby"]
fn an_agents_error_is_a_failure_of_its_cog() {
    let cogs = "agent(:a) { 'try' }; ruby { p agent?(:a) }";
    let project = with_agents("", cogs);
    FakeAgent::pi(&project, [Reply::failure("out of credit")]);
    project.run_ruby(&[]).exits(1).says("out of credit");

    let project = with_agents("continue_on_failure!", cogs);
    FakeAgent::pi(&project, [Reply::failure("out of credit")]);
    project.run_ruby(&[]).prints("false");
}

#[test]
#[ignore = "needs Ruby"]
fn costs_add_up_and_the_budget_stops_the_run_until_it_is_raised() {
    let project = with_agents(
        "quiet!; continue_on_failure!",
        "agent(:a) { ['one', 'two'] }
        agent { 'three' }
        ruby { p agent!(:a).stats.usage.cost_usd }",
    );
    let pi = FakeAgent::pi(&project, [0.25, 0.5, 1.0].map(|cost| Reply::text("ok").costing(cost)));
    project.run_ruby(&["--budget", "0.6"]).exits(1).says("budget");
    assert_eq!(pi.prompts(), ["one", "two"]);
    project.resume(&["--budget", "5"]).prints("0.75");
    assert_eq!(pi.prompts(), ["one", "two", "three"]);
    assert_eq!(project.record("r")["run"]["cost_usd"], 1.75);
}

#[test]
#[ignore = "needs Ruby"]
fn a_prompt_is_shown_before_it_is_sent_and_not_on_a_replay() {
    let project = with_agents("show_prompt!", "agent(:ask) { 'one' }; cmd { 'test -e open' }");
    FakeAgent::pi(&project, ["a"]);
    project.run_ruby(&[]).exits(1).says("ask prompt:\none\n→ ask\n");
    project.write("open", "");
    let resumed = project.resume(&[]).exits(0);
    assert!(!resumed.stderr.contains("ask prompt:"), "{}", resumed.stderr);
}
