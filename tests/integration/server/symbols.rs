use serde_json::{Value, json};

use super::samples::{self, BERNSTEIN, PHASES, RAYMOND, RIG, ROAST};
use crate::support::editor::{Editor, string};

fn tree(symbols: &Value) -> String {
    let show = |symbol: &Value| match tree(&symbol["children"]).as_str() {
        "" => string(&symbol["name"]),
        children => format!("{} [{children}]", string(&symbol["name"])),
    };
    symbols.as_array().into_iter().flatten().map(show).collect::<Vec<_>>().join(", ")
}

#[test]
fn a_file_s_symbols_are_its_steps_and_variables() {
    let project = samples::project();
    let mut editor = samples::opened(Editor::modern(&project));
    let mut symbols = |path| editor.ask("textDocument/documentSymbol", path, json!({})).unwrap();
    assert_eq!(tree(&symbols(RAYMOND)), "START, item, CHECK, WORK");
    assert_eq!(tree(&symbols(PHASES)), "make, check, build, test");
    assert_eq!(tree(&symbols(RIG)), "tries, build, log, both [tell], count");
    assert_eq!(
        tree(&symbols(ROAST)),
        "execute [cmd(:files), map(:all), agent(:summary)], each [each/cmd 1]"
    );
    let ship = &symbols(BERNSTEIN)[1];
    assert_eq!(editor.slice(BERNSTEIN, &ship["selectionRange"]), "ship");
    assert!(editor.slice(BERNSTEIN, &ship["range"]).ends_with("timeout_seconds: 45"));

    let mut plain = samples::opened(Editor::start(&project));
    let flat = plain.ask("textDocument/documentSymbol", RIG, json!({})).unwrap();
    assert_eq!((&flat[2]["name"], &flat[2]["containerName"]), (&json!("tell"), &json!("both")));
}

#[test]
fn a_search_covers_closed_files_and_unsaved_edits() {
    let project = samples::project();
    project.write("folder/START.md", "<goto>BUILD</goto>");
    project.write("folder/BUILD.sh", "echo '<result>ok</result>'");
    project.write("waypost.toml", "exclude = ['phases.yaml']");
    let mut editor = Editor::modern(&project);
    editor.open_saved(ROAST);
    editor.replace(ROAST, "map(:all", "map(:build_all");
    let found = editor.client.request("workspace/symbol", json!({"query": "build"})).unwrap();
    let show =
        |it: &Value| format!("{} {}", editor.path_of(&it["location"]["uri"]), string(&it["name"]));
    let found: Vec<_> = found.as_array().unwrap().iter().map(show).collect();
    assert_eq!(
        found,
        [
            "bernstein.yaml build",
            "folder/BUILD.sh BUILD",
            "rig.yaml build",
            "roast.rb map(:build_all)"
        ]
    );
}

#[test]
fn what_an_alias_repeats_is_listed_and_hinted_once() {
    let project = samples::project();
    let mut editor = Editor::modern(&project);
    let first = "&first {name: a, loop_over: input, loop_body: {name: each, command: ls}}";
    editor.open(RIG, &format!("name: r\nsteps:\n  - {first}\n  - {{<<: *first, name: b}}\n"));
    let symbols = editor.ask("textDocument/documentSymbol", RIG, json!({})).unwrap();
    assert_eq!(tree(&symbols), "a [each], b");
    let hints = editor.ask("textDocument/inlayHint", RIG, json!({"range": symbols[0]["range"]}));
    assert_eq!(hints.unwrap().as_array().unwrap().len(), 1);
}
