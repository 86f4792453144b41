//! Values in shell commands.

use serde_json::json;

use crate::support::{Finished, Project};

const VALUE: &str = "it's \"a\" $(echo b) * \\n\nEOF\n&";

fn run(command: &str, value: &str) -> Finished {
    let workflow = json!({
        "name": "test",
        "defaults": {"v": "", "flags": "-n x"},
        "steps": [{"name": "only", "command": command}],
    });
    let project = Project::with("flow.json", &workflow.to_string());
    project.waypost(&["run", "flow.json", "--set", &format!("v={value}")])
}

/// `§` stands for the value in what the command must print.
#[track_caller]
fn check(command: &str, printed: &str) {
    run(command, VALUE).prints(&printed.replace('§', VALUE));
}

#[test]
fn a_value_stays_text_in_everyday_commands() {
    check("echo ${v} | cat; echo '<${v}>' \"<${v}>\"", "§\n<§> <§>");
    check("case ${v} in it*) echo \"${unset:-${v}}\";; esac", "§");
    check("all=(${v} x); [[ -n ${v} ]] && echo ${#all[@]}", "2");
    check("if true; then\n\tcat <<-EOF\n\t\t${v}\n\tEOF\nfi", "§");
    check("echo \"$(cat <<'EOF'\n$HOME ${v}\nEOF\n)\"", "$HOME §");
}

#[test]
fn a_default_is_code_and_an_unknown_name_is_the_shells() {
    check("f=a.c; echo ${flags}; echo ${f} ${f%.c} \\${v}", "xa.c a ${v}");
}

#[test]
fn arithmetic_takes_only_a_whole_number() {
    run("echo $((${v} + 1))", "41").prints("42");
    run("echo $((${v} + 1))", "4 + 1").exits(1).says("not a whole number");
}

#[test]
fn a_line_that_only_begins_like_the_delimiter_does_not_end_a_here_document() {
    check("cat <<END\nENDPOINT=${v}\nEND", "ENDPOINT=§");
    check("cat <<'END'\nENDPOINT=${v}\nEND", "ENDPOINT=§");
}

#[test]
fn an_indented_delimiter_does_not_end_a_here_document() {
    check("cat <<EOF\n  EOF\n${v}\nEOF", "  EOF\n§");
}

#[test]
fn two_here_documents_may_begin_on_one_line() {
    check("cat - /dev/fd/3 <<A 3<<B\na ${v}\nA\nb ${v}\nB", "a §\nb §");
}

#[test]
fn a_here_document_may_begin_with_a_backslash() {
    check("cat <<'EOF'\n\\title ${v}\nEOF", "\\title §");
    check("cat <<EOF\n\\title ${v}\nEOF", "\\title §");
}

#[test]
fn an_indented_line_of_a_here_document_may_begin_with_an_expansion() {
    check("cat <<EOF\n  $(echo \"${v}\")\n  ${unset:-${v}}\nEOF", "  §\n  §");
}

#[test]
fn a_here_documents_first_line_may_go_on_after_a_semicolon() {
    check("if cat <<EOF; then echo end; fi\n${v}\nEOF", "§\nend");
}

#[test]
fn a_value_may_be_quoted_within_a_pattern() {
    check("x=${v}/rest; echo \"${x#\"${v}\"/}\"", "rest");
    check("[[ ${v} =~ ^\"${v}\"$ ]] && echo same", "same");
}
