use crate::RULES;
use crate::testing::load;

#[track_caller]
fn check(id: &str, fixture: &str) {
    crate::testing::check(RULES.iter().find(|rule| rule.id == id).unwrap(), fixture);
    let count = |newline| crate::check(&load(fixture, newline).0).len();
    assert_eq!(count("\n"), count("\r\n"));
}

#[test]
fn a_comment_covers_its_line_or_the_entry_below() {
    check(
        "missing-target",
        "
states:
  START: {prompt: <goto>A</goto>} # waypost: ignore[dead-end-state,missing-target] why
  NEXT: {prompt: <goto>B</goto>}
                       ^
  #waypost:ignore[missing-target]

  # More words
  LONG:
    prompt: |
      é

      <goto>C</goto>
  # waypost: ignore[unknown-field]
  LAST: {prompt: <goto>D</goto>}
                       ^
",
    );
}

#[test]
fn an_item_is_covered_whole_and_a_key_alone() {
    check(
        "unknown-field",
        "
name: flow
steps:
# waypost: ignore[unknown-field]
- name: a
  command: ls
  one: 1
- name: b
  # waypost: ignore[unknown-field]
  two: 2
  three: 3
  ^^^^^
  command: ls
",
    );
}

#[test]
fn a_prompt_has_no_comments_but_a_script_has() {
    check(
        "missing-target",
        r#"
states:
  START:
    prompt: |
      # waypost: ignore[missing-target]
      <goto>A</goto> # waypost: ignore[missing-target]
            ^
  QUOTED: {prompt: "<goto>B</goto> # waypost: ignore[missing-target]"}
                          ^
  SCRIPT:
    sh: |
      # waypost: ignore[missing-target]
      echo '<goto>C</goto>'
      echo '<goto>D</goto>'
                  ^
"#,
    );
}

#[test]
fn each_file_of_a_folder_has_its_own_comments() {
    check(
        "missing-target",
        "
--- wf/START.md
---
allowed_transitions:
  # waypost: ignore[missing-target]
  - {tag: goto, target: A}
  - {tag: goto, target: B}
                        ^
---
--- wf/PROMPT.md
<!-- waypost: ignore[missing-target] -->
One paragraph,
<goto>C</goto>

# waypost: ignore[missing-target]
<goto>D</goto>
      ^
<goto>E</goto> <!-- waypost: ignore[missing-target] -->
--- wf/SCRIPT.sh
echo '<goto>F</goto>' # waypost: ignore[missing-target]
echo '<goto>G</goto> # waypost: ignore[missing-target]'
            ^
# waypost: ignore[missing-target]
if true; then
  echo '<goto>H</goto>'
fi
cat <<END
<goto>I</goto>
      ^
END
",
    );
}

#[test]
fn a_ruby_statement_is_covered_with_its_block_and_heredoc() {
    check(
        "missing-target",
        "
--- flow.rb
execute do
  # waypost: ignore[missing-target]
  ruby do
    cmd!(:a)
  end
  # waypost: ignore[missing-target]
  chat { <<~A }
#{cmd!(:b)}
  A
  chat { <<~A }
    # waypost: ignore[missing-target]
    #{cmd!(:c)}
            ^
  A
  ruby { cmd!(:d) } # waypost: ignore[missing-target]
end
",
    );
}

#[test]
fn a_finding_about_a_whole_file_is_silenced_from_anywhere_in_it() {
    let fixture = "--- flow.rb\nexecute(:part) { ruby { 1 } }\n";
    let is_flagged = |text: &str| {
        crate::check(&load(text, "\n").0).iter().any(|finding| finding.rule == "missing-field")
    };
    assert!(is_flagged(fixture));
    assert!(!is_flagged(&format!("{fixture}# waypost: ignore[missing-field]")));
}

#[test]
fn what_refuses_a_run_is_never_silenced() {
    check(
        "invalid-value",
        "
states:
  START: {prompt: a, timeout: -1} # waypost: ignore[invalid-value]
                              ^^
",
    );
    check(
        "missing-target",
        "
name: flow
description: A sample
nodes:
  - {id: a, command: ls, depends_on: [b]} # waypost: ignore[missing-target]
                                      ^
",
    );
}
