//! The workflows that are built in.

use std::fs;
use std::os::unix::fs::symlink;

use crate::support::{FakeAgent, Finished, Project, column};

/// In a repository with one commit, which the run must leave as it is, with an agent that only
/// says `ok`.
struct Trial {
    project: Project,
    claude: FakeAgent,
}

impl Trial {
    fn new() -> Self {
        let project = Project::with("notes.txt", "Hello.\n");
        let claude = FakeAgent::claude(&project, ["ok"; 8]);
        let trial = Self { project, claude };
        trial.git("init");
        trial.git("add .");
        trial.git("-c user.name=Tester -c user.email=tester@example.com commit -m Begin");
        trial
    }

    fn git(&self, arguments: &str) -> String {
        Finished::of(self.project.program("git").args(arguments.split(' '))).exits(0).stdout
    }

    /// Has the agent leave this file among the notes, as its prompt asks.
    fn writing(self, note: &str) -> Self {
        let (bin, home) = (self.project.bin(), self.project.home());
        fs::rename(bin.join("claude"), bin.join("scripted")).unwrap();
        fs::write(home.join("note"), note).unwrap();
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/integration/bernstein/scribe.sh");
        symlink(script, bin.join("claude")).unwrap();
        self
    }

    fn run(&self, name: &str, environment: &[(&str, &str)]) -> Finished {
        let mut command = self.project.command(&["run", name, "-g", "the goal"]);
        let run = Finished::of(command.envs(environment.iter().copied()));
        // A run begins by printing the findings of lint, if there are any.
        assert!(run.stderr.starts_with("Running "), "{}", run.stderr);
        assert_eq!(self.git("status --porcelain"), "");
        assert_eq!(self.git("rev-list --count --all"), "1\n");
        run
    }

    fn roles(&self) -> Vec<String> {
        let role = |prompt: &String| prompt.lines().next().unwrap().replace("Your role: ", "");
        self.claude.prompts().iter().map(role).collect()
    }
}

const PASSING: (&str, &str) = ("TEST_COMMAND", "true");

/// Tests that fail while the agent has been called exactly this often.
fn failing_after(calls: usize) -> String {
    format!("test $(ls ~/fake-agent | grep -c prompt) != {calls}")
}

#[test]
fn there_are_six_and_all_are_valid() {
    let listed = Project::new().waypost(&["list", "--bundled-only", "--json"]).exits(0).json();
    assert_eq!(column(&listed, "error"), ["null"; 6]);
}

#[test]
fn idea_to_pr_implements_until_the_tests_pass_and_prints_its_draft() {
    let trial = Trial::new();
    trial.run("idea-to-pr", &[("TEST_COMMAND", &failing_after(2))]).exits(0).shows("ok");
    assert_eq!(trial.roles(), ["architect", "backend", "backend", "reviewer"]);
}

#[test]
fn hot_fix_makes_the_tests_fail_and_then_pass() {
    let trial = Trial::new();
    trial.run("hot-fix", &[("TEST_COMMAND", &failing_after(2))]).exits(0);
    assert_eq!(trial.roles(), ["qa", "qa", "backend"]);
}

#[test]
fn refactor_with_tests_starts_only_from_passing_tests() {
    let trial = Trial::new();
    trial.run("refactor-with-tests", &[("TEST_COMMAND", "false")]).exits(1);
    trial.run("refactor-with-tests", &[PASSING]).exits(0);
    assert_eq!(trial.roles(), ["qa", "backend"]);
}

#[test]
fn dependency_bump_repairs_only_what_the_update_breaks() {
    for (tests, roles) in [("true", &["devops"][..]), (&failing_after(1), &["devops", "backend"])] {
        let trial = Trial::new();
        let environment = [("TEST_COMMAND", tests), ("UPDATE_COMMAND", "echo raised")];
        trial.run("dependency-bump", &environment).exits(0).shows("raised");
        assert_eq!(trial.roles(), roles);
    }
}

#[test]
fn doc_update_rewrites_only_if_the_audit_finds_something() {
    let (sound, stale) = (Trial::new(), Trial::new().writing("findings.md"));
    for (trial, roles) in [(sound, &["analyst"][..]), (stale, &["analyst", "docs"])] {
        trial.run("doc-update", &[]).exits(0);
        assert_eq!(trial.roles(), roles);
    }
}

#[test]
fn security_review_verifies_three_searches_and_prints_the_report() {
    let trial = Trial::new();
    trial.run("security-review", &[]).exits(0).shows("ok");
    assert_eq!(trial.roles(), ["security", "security", "security", "adversary"]);
}

#[test]
fn no_agent_is_paid_if_the_tests_cannot_be_found() {
    let trial = Trial::new();
    trial.run("idea-to-pr", &[]).exits(1).says("Set TEST_COMMAND");
    assert!(trial.claude.calls().is_empty());
}
