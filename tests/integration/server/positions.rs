//! Lines and columns, in both directions and in both encodings.

use std::ops::Range;

use fastrand::Rng;
use serde_json::json;

use super::{BROKEN_LINK, CLEAN, FLOW, NOTHING};
use crate::support::Project;
use crate::support::editor::Editor;

const ENCODINGS: [&str; 2] = ["utf-16", "utf-8"];

const WIDE: &str = "\
states:
  START:
    prompt: |
      🎉 on an earlier line
      🎉日本 <goto>終了</goto>
";

#[test]
fn columns_count_the_units_of_the_agreed_encoding() {
    let project = Project::new();
    for (mut editor, start, end) in
        [(Editor::start(&project), 17, 19), (Editor::with_encoding(&project, "utf-8"), 23, 29)]
    {
        editor.open(FLOW, WIDE);
        let expected =
            json!({"start": {"line": 4, "character": start}, "end": {"line": 4, "character": end}});
        assert_eq!(editor.diagnostics(FLOW)[0]["range"], expected);
    }
}

#[test]
fn edits_and_requests_land_after_wide_characters_with_either_line_end() {
    let project = Project::new();
    for encoding in ENCODINGS {
        for line_end in ["\n", "\r\n"] {
            let mut editor = Editor::with_encoding(&project, encoding);
            let text = format!("{WIDE}  終🎉:\n    sh: ./route\n").replace('\n', line_end);
            editor.open(FLOW, &text);
            editor.replace(FLOW, "了", "x");
            assert_eq!(editor.findings(FLOW)[0], "missing-target 終x");
            editor.accept(FLOW, "<goto>終‸x", "終🎉");
            assert_eq!(editor.findings(FLOW), NOTHING);
            assert_eq!(editor.definitions(FLOW, "<goto>‸終"), ["flow.yaml:6"]);
        }
    }
}

#[test]
fn a_bom_in_the_buffer_counts_as_a_character() {
    let project = Project::new();
    for encoding in ENCODINGS {
        let mut editor = Editor::with_encoding(&project, encoding);
        editor.open(FLOW, &format!("\u{feff}nmae: x\n{CLEAN}"));
        assert_eq!(editor.findings(FLOW), ["unknown-field nmae"]);
        editor.replace(FLOW, "ma", "am");
        assert_eq!(editor.findings(FLOW), NOTHING);
    }
}

#[test]
fn only_the_protocols_line_ends_end_a_line() {
    let project = Project::new();
    let mut editor = Editor::start(&project);
    editor.open(FLOW, &format!("# a\u{2028}b\u{2029}c\u{85}d\n{BROKEN_LINK}"));
    editor.replace(FLOW, "NOWHERE", "ELSEWHERE");
    assert_eq!(editor.findings(FLOW), ["missing-target ELSEWHERE"]);
}

#[test]
fn random_edits_end_as_opening_their_result_does() {
    const PIECES: [&str; 14] = [
        "",
        "x",
        " ",
        "\n",
        "\r\n",
        ": ",
        "\"",
        "- ",
        "é",
        "日本",
        "🎉",
        "<goto>GONE</goto>",
        "\n    modle: 🎉\n",
        "\n  EXTRA:\n    sh: ./route\n",
    ];
    // Out of the edits' reach, so that the file is a workflow to a server that sees it afresh.
    const HEAD: &str = "states:\n  FIRST:\n    prompt: <goto>LOST</goto>\n";
    let project = Project::new();
    for encoding in ENCODINGS {
        let mut editor = Editor::with_encoding(&project, encoding);
        for seed in 0..15 {
            let mut rng = Rng::with_seed(seed);
            let (edited, fresh) = (format!("edited{seed}.yaml"), format!("fresh{seed}.yaml"));
            let mut text = CLEAN.replace("states:\n", HEAD);
            editor.open(&edited, &text);
            for _ in 0..20 {
                let mut changes = Vec::new();
                for _ in 0..rng.usize(1..=3) {
                    let range = short_range(&mut rng, &text, HEAD.len());
                    let piece = rng.choice(PIECES).unwrap();
                    text.replace_range(range.clone(), piece);
                    changes.push((range, piece));
                }
                editor.edit(&edited, &changes);
            }
            editor.open(&fresh, &text);
            let expected = editor.diagnostics(&fresh);
            assert!(!expected.is_empty(), "seed {seed}:\n{text}");
            assert_eq!(editor.diagnostics(&edited), expected, "{encoding}, seed {seed}:\n{text}");
        }
    }
}

/// Between places where a cursor can be, which is not inside a CRLF.
fn short_range(rng: &mut Rng, text: &str, from: usize) -> Range<usize> {
    let places: Vec<_> = (from..=text.len())
        .filter(|&at| text.is_char_boundary(at) && !text[..at].ends_with('\r'))
        .collect();
    let start = rng.usize(..places.len());
    places[start]..places[(start + rng.usize(..4)).min(places.len() - 1)]
}
