//! The `cmd` and `ruby` cogs, and reading their outputs.

use super::{check_fails, check_prints, with_cogs};

#[test]
#[ignore = "needs Ruby"]
fn a_command_is_a_shell_line_unless_it_has_arguments() {
    check_prints(
        "config { cmd { show_stdout! } }",
        &[
            ("cmd { 'echo ab | tr a x' }", "xb"),
            ("cmd { ['echo $((1 + 2))'] }", "3"),
            ("cmd { ['echo', '$HOME; *', 7] }", "$HOME; * 7"),
            ("cmd { |my| my.args = ['a  b']; 'echo' }", "a  b"),
            ("cmd { |my| my.command = 'echo field'; 'echo result' }", "field"),
            ("cmd { |my| my.stdin = 'naïve'; 'cat; echo end' }", "naïve\nend"),
            ("cmd { 'cat; echo empty' }", "empty"),
        ],
    );
}

#[test]
#[ignore = "needs Ruby"]
fn a_commands_output_has_both_streams_and_its_status() {
    check_prints(
        "config { cmd { no_fail_on_error! } }",
        &[
            (
                "cmd(:c) { 'echo o; echo e >&2; exit 4' }
                ruby { cmd!(:c).then { |c| p [c.out, c.err, c.status.exitstatus] } }",
                r#"["o\n", "e\n", 4]"#,
            ),
            (
                "cmd(:c) { 'kill -9 $$' }
                ruby { cmd!(:c).status.then { |s| p [s.signaled?, s.termsig] } }",
                "[true, 9]",
            ),
            (
                "cmd(:c) { |my| my.stdin = 'x' * 999_999; 'cat' }; ruby { p cmd!(:c).out.size }",
                "1000000",
            ),
        ],
    );
}

#[test]
#[ignore = "needs Ruby"]
fn text_is_read_as_lines_json_or_a_number() {
    let rows = [
        (r#"" a \n\n b ""#, "lines", r#"["a","","b"]"#),
        (r#"" a b \n""#, "text", r#""a b""#),
        (r#"'So: {"k": [1]}, I think'"#, "json![:k]", "[1]"),
        (r#""```json\n[1]\n```\n```json\n[2]\n```\n```\n[3]\n```""#, "json!", "[2]"),
        (r#""a ``` b\n```json\n5\n```""#, "json!", "5"),
        (r#""\e[0m \e[1m [4]""#, "json!", "[4]"),
        ("' '", "json!", "{}"),
        ("'prose'", "json", "null"),
        ("'$1,250.50'", "float!", "1250.5"),
        (r#""3 tries\nfrom 4 up to 9""#, "integer!", "9"),
        ("'-2.5'", "integer!", "-3"),
        ("'none'", "integer", "null"),
    ];
    let cogs = rows.iter().enumerate().map(|(name, (text, method, _))| {
        format!(
            "cmd(:c{name}) {{ ['printf', '%s', {text}] }}
            ruby {{ puts JSON.generate(cmd!(:c{name}).{method}) }}\n"
        )
    });
    with_cogs("", &cogs.collect::<String>())
        .run_ruby(&[])
        .prints(&rows.map(|row| row.2).join("\n"));
}

#[test]
#[ignore = "needs Ruby"]
fn a_ruby_output_stands_in_for_its_value() {
    check_prints(
        "",
        &[
            ("ruby(:r) { [3, 1] }; ruby { p [ruby!(:r).sort, ruby!(:r)[0]] }", "[[1, 3], 3]"),
            ("ruby(:r) { { n: 2, add: ->(x) { x + 1 } } }; ruby { p ruby!(:r).add(4) }", "5"),
            ("ruby(:r) { ->(x) { x * 2 } }; ruby { p ruby!(:r).call(4) }", "8"),
            ("ruby(:r) { |my| my.value = 1; 2 }; ruby { p ruby!(:r).value }", "1"),
            ("ruby(:r) { nil }; ruby { p [ruby?(:r), ruby!(:r).value] }", "[true, nil]"),
            ("ruby { p [' '.blank?, ''.presence, %w[a b].second] }", r#"[true, nil, "b"]"#),
            ("%w[a b].each { |word| ruby { puts word } }; puts 'body'", "body\na\nb"),
        ],
    );
}

#[test]
#[ignore = "needs Ruby"]
fn the_three_accessors_tell_what_became_of_a_cog() {
    let project = with_cogs(
        "config { ruby(:failed) { continue_on_failure! } }",
        "ruby(:skipped) { skip! }
        ruby(:failed) { fail! }
        ruby do
          %i[skipped failed later absent].each do |name|
            ruby!(name)
          rescue Roast::CogInputManager::CogOutputAccessError => error
            puts error.class.name.split('::').last
          end
          p %i[skipped failed later].map { |name| [ruby(name), ruby?(name)] }.uniq
        end
        ruby(:later) { 1 }",
    );
    project.run_ruby(&[]).prints(
        "CogSkippedError\nCogFailedError\nCogNotYetRunError\nCogDoesNotExistError\n[[nil, false]]",
    );
}

#[test]
#[ignore = "needs Ruby"]
fn a_mistake_or_a_failure_ends_the_run() {
    check_fails(
        "",
        &[
            ("cmd { 'exit $((40 + 2))' }; ruby { puts 'on' }", "42"),
            ("cmd { ['no-such-program', 'x'] }", "no-such-program"),
            ("cmd { ' ' }", "command"),
            ("ruby { puts 'on' }; ruby(:twin) { 1 }; cmd(:twin) { 'true' }", "twin"),
            ("ruby { cmd?(:ghost) }", "ghost"),
            ("call(run: :nowhere) { 1 }", "nowhere"),
            ("ruby { fail!('not today') }", "not today"),
        ],
    );
}

#[test]
#[ignore = "needs Ruby"]
fn output_that_is_not_utf8_is_kept_byte_for_byte() {
    let cogs = r#"
        cmd(:raw) { "printf 'caf\\351 [1]'" }
        ruby { puts cmd!(:raw).out.unpack1('H*'), cmd!(:raw).text, cmd!(:raw).json }
        cmd { "test -e open" }"#;
    let project = with_cogs("", cogs);
    let printed = "636166e9205b315d\ncaf\u{fffd} [1]\n1\n";
    assert_eq!(project.run_ruby(&[]).exits(1).stdout, printed);
    project.write("open", "");
    assert_eq!(project.resume(&[]).exits(0).stdout, printed);
}

#[test]
#[ignore = "needs Ruby"]
fn a_ruby_output_converts_as_its_value_does() {
    check_prints(
        "",
        &[
            ("ruby(:a) { [1, 2] }; ruby { puts ruby!(:a).to_json }", "[1,2]"),
            ("ruby(:a) { [1, 1] }; ruby { puts ruby!(:a).to_set.size }", "1"),
        ],
    );
}
