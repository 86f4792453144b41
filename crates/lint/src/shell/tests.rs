use super::ShellChecker;
use crate::rules::shell_syntax::RULE;
use crate::testing::{self, load};
use crate::{Finding, Fixer};

/// Also proves that CRLF changes nothing, and that each finding can be ignored by its fix.
#[track_caller]
fn check(fixture: &str) {
    testing::check(&RULE, fixture);
    let [with_lf, with_crlf] = ["\n", "\r\n"].map(|newline| {
        let ((workflow, files), checker) = (load(fixture, newline), ShellChecker::new(false));
        let findings = checker.check(&workflow);
        assert_eq!(checker.known(&workflow), findings);
        for finding in &findings {
            let fix = Fixer::new(&workflow).fixes(finding).pop().expect(&finding.message);
            let after = fix.change.preview(&workflow, &files).unwrap();
            let text = &after.sources[finding.location.file].text;
            assert!(checker.check(&after).len() < findings.len(), "{text}");
            assert_eq!(after.shell_code().len(), workflow.shell_code().len(), "{text}");
        }
        let shown = |Finding { location, message, .. }| {
            (workflow.sources[location.file].text[location.span].to_owned(), message)
        };
        Vec::from_iter(findings.into_iter().map(shown))
    });
    assert_eq!(with_lf, with_crlf);
}

#[test]
fn an_error_is_placed_through_each_style_of_scalar() {
    check(
        r#"
states:
  START:
    sh: |
      echo "naïve 日本語"
      cat <<EOF
      ) fi
      EOF
        echo é )
        ^^^^^^^^ unexpected token `)`
  FOLDED:
    sh: >
      echo one
      two

      done
      ^^^^
  ESCAPED: {sh: "echo \"\u00e9\"\n\tfi\necho"}
                                    ^^
  QUOTED: {sh: 'echo ''é'' )'}
                ^^^^^^^^^^^^
  ANCHORED: {sh: &shared esac}
                         ^^^^
  ALIASED: {sh: *shared}
"#,
    );
}

#[test]
fn a_quote_left_open_is_not_closed_by_the_next_script() {
    check(
        r#"
states:
  START: {sh: echo "a}
              ^^^^^^^ matching
  NEXT: {sh: echo b"}
             ^^^^^^^ matching
  LAST: {sh: echo "c"}
"#,
    );
}

#[test]
fn a_script_file_is_checked() {
    check("--- flow/START.sh\n#!/bin/bash\necho é\n  fi\n  ^^\necho '<result>a</result>'");
}

#[test]
fn rig_placeholders_trip_nothing_and_shift_nothing() {
    check(
        r#"
name: flow
defaults: {opener: "if true; then"}
steps:
  - {name: a, command: "echo ${input.a-b} '${input.c}'", save_as: out}
  - {name: b, command: "${opener} echo a; fi"}
  - name: c
    command: |
      echo ${out} ${input.name}
      echo ${out} )
      ^^^^^^^^^^^^^
  - {name: d, type: tool, tool: bash, config: {command: done}}
                                                        ^^^^
"#,
    );
}

#[test]
fn bernstein_commands_and_loop_tests_are_checked() {
    check(
        r#"
name: flow
description: A sample
nodes:
  - id: a
    command: echo {goal} | wc -c
  - id: b
    command: echo {goal} )
             ^^^^^^^^^^^^^
    loop:
      until: test -f "done
             ^^^^^^^^^^^^^
"#,
    );
}

#[test]
fn roast_strings_and_heredocs_are_decoded() {
    check(
        r##"
--- flow.rb
execute do
  cmd(:a) { "echo \"é\"\nfi" }
                         ^^
  cmd(:b) { 'echo \'a\' "\n"' }
  cmd(:c) { "#{opener} echo a; fi" }
  cmd(:d) { ["echo", "("] }
  cmd(:e) do
    <<~SH
      cat <<EOF
      #{name} )
      EOF
      done
      ^^^^
    SH
  end
end
"##,
    );
}

#[test]
fn what_bash_would_run_is_no_error() {
    for script in [
        "shopt -s extglob\nrm !(keep)",
        "source ./options\nls @(a|b)",
        "tail -n +3 \"$0\"\nexit 0\n) payload (",
        "exec python3 -x \"$0\"\nprint('a')",
        "shopt -s expand_aliases\nalias begin='{'\nbegin ls; }",
        "cat <<EOF\nno end",
        "echo a \\",
        "# only a comment",
    ] {
        check(&format!("--- flow/START.sh\n{script}"));
    }
}

#[test]
fn what_only_looks_like_an_excuse_is_none() {
    check("--- flow/START.sh\nrm !(keep)\n^^^^^^^^^^");
    check("--- flow/START.sh\nif true; then\nexit 1\nfi\ndone\n^^^^");
    check("--- flow/START.sh\nexec >log\ndone\n^^^^");
    check("--- flow/START.sh\nfind . -name a\nrm !(keep)\n^^^^^^^^^^");
    check("--- flow/START.sh\ngit config alias x\necho unalias it\ndone\n^^^^");
}

#[test]
fn workflows_that_share_a_bash_keep_their_own_findings() {
    let scripts = ["echo \"open", "echo $sound", "echo shut\"", "true", "echo \"open"];
    let workflows = scripts.map(|it| load(&format!("states:\n  START:\n    sh: '{it}'\n"), "\n").0);
    let together = ShellChecker::new(false).check_all(&workflows.each_ref());
    assert_eq!(Vec::from_iter(together.iter().map(Vec::len)), [1, 0, 1, 0, 1]);
    assert_eq!(together, workflows.map(|workflow| ShellChecker::new(false).check(&workflow)));
}
