use proptest::prelude::*;
use serde_yaml::Value;

use super::*;
use crate::{Style, Text};

const FIXTURE: &str = include_str!("every_style.yaml");

/// Scalars as text, since the tree leaves their types to each format.
fn to_value(node: &Node) -> Value {
    match &node.kind {
        Kind::Scalar(_) if node.is_null() => Value::Null,
        Kind::Scalar(text) => match node.as_plain().map(serde_yaml::from_str) {
            Some(Ok(typed @ (Value::Bool(_) | Value::Number(_)))) => typed,
            _ => Value::String(text.to_string()),
        },
        Kind::Sequence(items) => items.iter().map(to_value).collect(),
        Kind::Mapping(mapping) => Value::Mapping(
            mapping
                .entries
                .iter()
                .map(|entry| ((*entry.key).into(), to_value(&entry.value)))
                .collect(),
        ),
    }
}

fn texts<'a>(node: &'a Node, found: &mut Vec<&'a Text>) {
    found.extend(node.as_text());
    node.items().iter().for_each(|item| texts(item, found));
    for entry in node.entries() {
        found.push(&entry.key);
        texts(&entry.value, found);
    }
}

/// Every run of ASCII letters in every scalar must be found where it is written.
fn assert_exact_ranges(source: &str, document: &Document) {
    let mut all = Vec::new();
    texts(&document.root, &mut all);
    for text in all {
        let written = &source[text.span];
        match text.style {
            Style::Plain => assert!(written.split_whitespace().eq(text.split_whitespace())),
            Style::SingleQuoted | Style::DoubleQuoted => {
                assert_eq!(serde_yaml::from_str::<String>(written).unwrap(), **text);
            }
            Style::Block => {
                let body = written.split_once(['\n', '\r']).map_or("", |(_, body)| body);
                assert!(written.starts_with(['|', '>']), "{written:?}");
                assert!(body.split_whitespace().eq(text.split_whitespace()), "{written:?}");
            }
            Style::Verbatim => assert_eq!(written, &**text),
        }
        let locator = text.locator(source);
        for word in text.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| !word.is_empty()) {
            let start = word.as_ptr() as usize - text.as_ptr() as usize;
            assert_eq!(&source[locator.span(start..start + word.len())], word, "in {written:?}");
        }
    }
}

fn assert_agrees(source: &str) {
    let document = parse(source);
    assert_eq!(document.errors, [], "in {source:?}");
    let mut expected: Value = serde_yaml::from_str(source.trim_start_matches('\u{feff}')).unwrap();
    expected.apply_merge().unwrap();
    assert_eq!(to_value(&document.root), expected, "in {source:?}");
    assert_exact_ranges(source, &document);
}

fn any_value() -> impl Strategy<Value = Value> {
    let text = "([a-z]{1,6}|[ \n\t'\"\\\\:#,{}<>é日😀-]){0,12}";
    let leaf = prop_oneof![
        1 => Just(Value::Null),
        1 => any::<i32>().prop_map(Value::from),
        8 => text.prop_map(Value::from),
    ];
    leaf.prop_recursive(4, 40, 5, |inner| {
        let entries = prop::collection::vec(("k[a-zé :]{0,5}", inner.clone()), 0..5);
        prop_oneof![
            prop::collection::vec(inner, 0..5).prop_map(Value::Sequence),
            entries.prop_map(|entries| {
                Value::Mapping(
                    entries.into_iter().map(|(key, value)| (key.into(), value)).collect(),
                )
            }),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(400))]

    #[test]
    fn emitted_documents_agree_with_serde_yaml(value in any_value(), windows: bool) {
        let root = Value::Mapping([("root".into(), value)].into_iter().collect());
        let source = serde_yaml::to_string(&root).unwrap();
        let saved_on_windows = format!("\u{feff}{}", source.replace('\n', "\r\n"));
        assert_agrees(if windows { &saved_on_windows } else { &source });
    }

    #[test]
    fn scalars_of_many_lines_agree_with_serde_yaml(
        lines in prop::collection::vec("[a-zé😀]{1,5}( {1,2}[a-z日]{1,5}){0,3} ?\n?", 1..5),
        (open, close) in prop::sample::select(vec![
            ("", ""), ("'", "'"), ("\"", "\""),
            ("|\n    ", ""), (">-\n    ", ""), ("&a |+ # c\n    ", ""),
        ]),
    ) {
        let text = lines.join("\n    ");
        assert_agrees(&format!("a:\n  é: {open}{text}{close}\n  b: [x, {{y: z}}]\n"));
    }

    #[test]
    fn no_edit_of_the_fixture_panics(
        at in 0..FIXTURE.len(),
        cut in 0..12usize,
        typed in "[\\[\\]{}:,'\"|>&*!#?\\\\\t\n\r é-]{0,4}",
    ) {
        let (start, end) = (FIXTURE.floor_char_boundary(at), FIXTURE.floor_char_boundary(at + cut));
        exercise(&format!("{}{typed}{}", &FIXTURE[..start], &FIXTURE[end..]), start);
    }
}

/// Slices the source by every range that comes out of it, which panics on a bad one.
fn exercise(source: &str, cursor: usize) {
    let document = parse(source);
    let mut all = Vec::new();
    texts(&document.root, &mut all);
    let spans = all.iter().flat_map(|text| [text.span, text.locator(source).span(0..text.len())]);
    let word = Cursor::at(source, 0..source.len(), cursor).map(|cursor| cursor.word);
    for span in spans.chain(document.errors.iter().map(|error| error.span)).chain(word) {
        assert!(source.get(span.range()).is_some(), "{span:?} in {source:?}");
    }
}

#[test]
fn the_fixture_agrees_with_serde_yaml_however_it_is_saved() {
    assert_agrees(FIXTURE);
    assert_agrees(FIXTURE.trim_end());
    assert_agrees(&format!("\u{feff}{}", FIXTURE.replace('\n', "\r\n")));
    assert_agrees(&FIXTURE.replace('\n', "\r"));
}

#[test]
fn no_prefix_of_the_fixture_panics() {
    for (end, _) in FIXTURE.char_indices() {
        exercise(&FIXTURE[..end], end);
    }
}

#[test]
fn what_libyaml_accepts_is_no_error() {
    assert_agrees(
        "a:\n  b: [\n    \"x\",\n  ]\n  c: |\n    f() {\n    }\n  d: {\n    'k': 'v'\n}\n",
    );
    assert_agrees("a:\n  b: \"one\n  two\nthree\"\n  c: d\n");
}

#[test]
fn json_s_spelling_of_an_emoji_is_read() {
    for source in
        [r#"{"a": "\\ud83d \ud83d\ude00 b"}"#, "x: 1\na: \"\\\\ud83d \\ud83d\\ude00 b\"\n"]
    {
        let document = parse(source);
        let text = document.root.get("a").unwrap().as_text().unwrap();
        assert_eq!((&**text, &*document.errors), ("\\ud83d 😀 b", &[][..]));
        assert_eq!(&source[text.locator(source).span(text.len() - 1..text.len())], "b");
    }
}

#[test]
fn an_empty_value_sits_after_its_indicator() {
    let document = parse("a: # note\nb:\n  -\n  - x\n");
    assert_eq!(document.root.get("a").unwrap().span.range(), 2..2);
    assert_eq!(document.root.get("b").unwrap().items()[0].span.range(), 16..16);
}

#[test]
fn only_the_first_document_is_read() {
    let document = parse("%YAML 1.1\n---\na: 1\n---\n[broken\n");
    assert_eq!((document.errors.len(), document.root.entries().len()), (0, 1));
}

/// Checks the one error that `line` causes, and that the entries around it survive.
#[track_caller]
fn assert_recovers(line: &str, underlined: &str, message: &str) {
    let source = format!("top:\n  A:\n    x: \"1\"\n{line}\n    y: 2\n  B:\n    z: \"3\"\n");
    let document = parse(&source);
    let errors: Vec<_> = document.errors.iter().map(|error| &source[error.span]).collect();
    assert_eq!(errors, [underlined]);
    assert!(document.errors[0].message.contains(message), "{}", document.errors[0].message);
    let top = document.root.get("top").unwrap();
    assert!(top.get("A").unwrap().get("x").is_some());
    assert_eq!(&source[top.get("B").unwrap().get("z").unwrap().span], "\"3\"");
}

#[test]
fn a_half_typed_line_costs_nothing_else() {
    assert_recovers("    mod", "mod", "expected `:`");
    assert_recovers("  NEW", "NEW", "expected `:`");
    assert_recovers("    k: {{a}} b", "b", "put it in quotes");
    assert_recovers("    k:v", "k:v", "space after the colon");
    assert_recovers("    k: \"é", "\"é", "never closed");
    assert_recovers("    k: [a, {b: c", "[a, {b: c", "never closed");
    assert_recovers("    k:\n      - {b: c,", "{b: c,", "never closed");
    assert_recovers("    k:\n      mod\n      l: 1", "mod", "expected `:`");
    assert_recovers("    k: Note: this", ": this", "cannot hold `: `");
    assert_recovers("    k: v\n      l: w", "l: w", "indented too far");
    assert_recovers("    k: |\n      one\nflush left\n      two", "flush left", "indent it");
    assert_recovers("    k: *nowhere", "*nowhere", "no anchor");
    assert_recovers("    k: \"a\" b", "\"a\" b", "follows the closing quote");
    assert_recovers("\tk: v", "k: v", "tab");
    assert_recovers("    k:\u{a0}v", "k:\u{a0}v", "no-break space");
    assert_recovers("   k: v", "k: v", "line up");
}

#[test]
fn a_half_typed_line_costs_nothing_else_in_a_huge_file() {
    let document = parse(&format!("a: 1\nhalf\nb: 2\n#{}\nc: 3\n", "x".repeat(5 << 20)));
    assert_eq!(document.errors.len(), 1);
    assert!(document.root.get("c").is_some());
}

#[test]
fn a_broken_line_of_json_costs_only_itself() {
    let source = "{\n  \"a\": 1,\n  \"na\n  \"b\": [2]\n}\n";
    let document = parse(source);
    assert_eq!(
        document.errors.iter().map(|error| &source[error.span]).collect::<Vec<_>>(),
        ["\"na"]
    );
    assert!(document.root.get("a").is_some() && document.root.get("b").is_some());
}

#[test]
fn input_past_a_limit_is_refused() {
    let bomb: String =
        (1..12).map(|n| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9))).collect();
    for (source, limit) in [
        (format!("a0: &a0 x\n{bomb}"), "aliases expand"),
        (format!("a: {}", "[".repeat(100_000)), "levels deep"),
        ("- ".repeat(100_000), "levels deep"),
        ("a: 1\0b: 2".to_owned(), "NUL"),
    ] {
        let errors = parse(&source).errors;
        assert!(errors[0].message.contains(limit), "{errors:?}");
    }
}

#[track_caller]
fn assert_cursor(marked: &str, expected: &str) {
    let source = marked.replace('‸', "");
    let found = Cursor::at(&source, 0..source.len(), marked.find('‸').unwrap());
    let shown = found.map_or("none".to_owned(), |Cursor { path, slot, word, siblings }| {
        let path = path.iter().map(|step| if let Step::Key(key) = step { key } else { "-" });
        let path = path.collect::<Vec<_>>().join("/");
        let slot = if let Slot::Key { .. } = slot { "Key".to_owned() } else { format!("{slot:?}") };
        let siblings: Vec<_> =
            siblings.iter().map(|(key, value)| format!("{key}={value}")).collect();
        format!("{path} {slot} `{}` {}", &source[word], siblings.join(","))
    });
    assert_eq!(shown.trim(), expected);
}

#[test]
fn the_cursor_is_placed_in_half_typed_text() {
    assert_cursor("‸", "Key ``");
    assert_cursor("a:\n  x: 1\n  mo‸\n  y: 2\nb: 3\n", "a Key `mo` x=1,y=2");
    assert_cursor("a:\n  x: |\n    k: v\n  ‸\n", "a Key `` x=|");
    assert_cursor("a:\n  x: |\n    k: ‸v\n", "a/x Prose `k: v`");
    assert_cursor("a:\n- t: go\n  u: ‸\n- t: no\n", "a/-/u Value `` t=go");
    assert_cursor("a:\n  - {t: go, u: \"B‸\n", "a/-/u Value `B` t=go");
    assert_cursor("a: [{t: go}, {t: no, ‸ }]\n", "a/- Key `` t=no");
    assert_cursor("a: [x, y‸\nb: 1\n", "a/- Value `y` b=1");
    assert_cursor("{\n  \"a\": [\n    {\"t\": \"go\", \"‸\"}\n  ]\n}", "a/- Key `` t=go");
    assert_cursor("a: 1 # no‸te\n", "none");
}
