//! Pictures are tested as their readers meet them: by parsing the SVG.

use std::path::Path;

use roxmltree::{Document, Node};
use waypost_formats::{LoadOptions, MemoryFiles, Workflow};

use crate::{Picture, Undrawable, mermaid};

fn load(path: &str, text: &str) -> Workflow {
    let files = MemoryFiles::from_iter([(path, text)]);
    Workflow::load(Path::new(path), LoadOptions::default(), &files).unwrap()
}

fn name(index: usize) -> String {
    if index == 0 { "START".to_owned() } else { format!("S{index}") }
}

fn goto(index: usize) -> String {
    format!("<goto>{}</goto>", name(index))
}

fn states(count: usize, mut prompt: impl FnMut(usize) -> String) -> Workflow {
    let states = (0..count).map(|id| format!("  {}: {{prompt: '{}'}}\n", name(id), prompt(id)));
    load("flow.yaml", &format!("states:\n{}", states.collect::<String>()))
}

fn with_class<'a>(svg: &'a Document<'a>, class: &str) -> Vec<Node<'a, 'a>> {
    let has_class = |all: &str| all.split(' ').any(|it| it == class);
    svg.descendants().filter(|it| it.attribute("class").is_some_and(has_class)).collect()
}

fn titles<'a>(svg: &'a Document<'a>, class: &str) -> Vec<&'a str> {
    with_class(svg, class).iter().map(|it| it.first_child().unwrap().text().unwrap()).collect()
}

/// Left, top, right and bottom.
fn bounds(element: Node<'_, '_>) -> [f64; 4] {
    let rect = element.descendants().find(|it| it.has_tag_name("rect")).unwrap();
    let [x, y, width, height] =
        ["x", "y", "width", "height"].map(|key| rect.attribute(key).unwrap().parse().unwrap());
    [x, y, x + width, y + height]
}

fn overlap(a: [f64; 4], b: [f64; 4]) -> bool {
    a[0] < b[2] && b[0] < a[2] && a[1] < b[3] && b[1] < a[3]
}

#[test]
fn kinds_and_faults_are_marked() {
    let yaml = r#"
states:
  START: {prompt: <goto>WORK</goto> <goto>GONE</goto>}
  WORK: {sh: echo '<call-workflow return="START">../b.yaml</call-workflow>'}
  LOST: {prompt: <result>a</result>}
"#;
    let picture = Picture::of(&load("flow.yaml", yaml));
    let svg = Document::parse(&picture.svg).unwrap();
    assert_eq!(titles(&svg, "prompt"), ["START", "LOST"]);
    assert_eq!(titles(&svg, "script"), ["WORK"]);
    assert_eq!(titles(&svg, "workflow"), ["../b.yaml"]);
    assert_eq!(titles(&svg, "missing"), ["GONE"]);
    assert_eq!(titles(&svg, "unreachable"), ["LOST"]);
    assert_eq!(picture.nodes.iter().map(|it| it.place.line).collect::<Vec<_>>(), [3, 4, 5]);
}

#[test]
fn a_scope_frames_its_cogs_which_show_their_source() {
    let ruby = "execute(:inner) do\r\n  cmd(:a) do\r\n    'ls'\r\n  end\r\nend\r\n\
                execute do\r\n  call(:b, run: :inner) {}\r\nend\r\n";
    let picture = Picture::of(&load("flow.rb", ruby));
    let svg = Document::parse(&picture.svg).unwrap();
    let (nodes, frames) = (with_class(&svg, "node"), with_class(&svg, "frame"));
    let framed = frames.into_iter().map(|frame| {
        let inside = picture.nodes.iter().filter(|it| overlap(bounds(frame), bounds(nodes[it.id])));
        inside.map(|it| &*it.name).collect::<Vec<_>>()
    });
    assert_eq!(framed.collect::<Vec<_>>(), [["inner", "inner/cmd(:a)"], ["execute", "call(:b)"]]);
    assert_eq!(picture.nodes[2].text, "cmd(:a) do\n  'ls'\nend");
}

#[test]
fn any_name_or_prompt_stays_text() {
    let text = r#""</script>]]><b a='\"'>&lt;\x01\uffff检🚀""#;
    let picture =
        Picture::of(&load("<b .yaml", &format!("states: {{{text}: {{prompt: {text}}}}}")));
    let svg = Document::parse(&picture.svg).unwrap();
    assert_eq!(titles(&svg, "node"), ["</script>]]><b a='\"'>&lt;␁�检🚀"]);
    let page = picture.html();
    assert_eq!(page.matches("</script>").count(), 1);
    assert!(!page.contains("<b ") && !page.contains('\x01'));
}

#[test]
fn a_long_name_is_wrapped_by_its_width_and_then_cut() {
    let yaml = format!("states: {{{}: {{prompt: a}}}}", "检".repeat(100));
    let picture = Picture::of(&load("flow.yaml", &yaml));
    let svg = Document::parse(&picture.svg).unwrap();
    let lines = svg.descendants().filter(|it| it.has_tag_name("text")).filter_map(|it| it.text());
    let full = "检".repeat(14);
    assert_eq!(lines.collect::<Vec<_>>(), [&full, &full, &format!("{full}…")]);
}

#[track_caller]
fn assert_drawn_apart(workflow: &Workflow) {
    let picture = Picture::try_of(workflow).unwrap();
    let svg = Document::parse(&picture.svg).unwrap();
    let parts = ["node", "signpost", "label"].map(|class| with_class(&svg, class)).concat();
    let boxes: Vec<_> = parts.into_iter().map(bounds).collect();
    assert!(boxes.len() >= workflow.outline.definitions.len());
    for (index, &one) in boxes.iter().enumerate() {
        assert!(!boxes[..index].iter().any(|&other| overlap(one, other)), "{}", picture.svg);
    }
}

#[test]
fn no_box_or_label_touches_another() {
    let mut random = fastrand::Rng::with_seed(1);
    for count in 1..30 {
        let workflow = states(count, |_| {
            (0..random.usize(..5)).map(|_| goto(random.usize(..=count))).collect()
        });
        assert_drawn_apart(&workflow);
    }
}

#[test]
fn scopes_that_call_one_another_in_cycles_are_drawn() {
    let mut random = fastrand::Rng::with_seed(1);
    for count in (4..12).cycle().take(24) {
        let scopes = (0..count).map(|scope| {
            let callees = [scope + 1, random.usize(..count), scope + 1];
            let calls = callees.map(|callee| format!("  call(run: :s{})\n", callee % count));
            format!("execute(:s{scope}) do\n{}end\n", calls.concat())
        });
        let text = format!("execute {{ call(run: :s0) }}\n{}", scopes.collect::<String>());
        assert_drawn_apart(&load("flow.rb", &text));
    }
}

#[test]
fn a_wide_fan_is_drawn_sideways() {
    let fan = states(40, |id| (1..40).filter(|_| id == 0).map(goto).collect());
    let picture = Picture::of(&fan);
    let svg = Document::parse(&picture.svg).unwrap();
    let boxes: Vec<_> = with_class(&svg, "node").into_iter().map(bounds).collect();
    assert!(boxes[1..].iter().all(|branch| branch[0] > boxes[0][2]));
}

#[test]
fn a_chain_with_side_exits_stays_straight() {
    let picture = Picture::of(&states(40, |id| goto(id + 1) + "<result>a</result>"));
    let svg = Document::parse(&picture.svg).unwrap();
    let boxes: Vec<_> = with_class(&svg, "prompt").into_iter().map(bounds).collect();
    assert!(boxes.iter().all(|step| (step[0] - boxes[0][0]).abs() < 10.0));
}

#[test]
fn long_arrows_end_at_signposts_only_when_they_are_many() {
    for (count, signposts) in [(13, 0), (14, 7)] {
        let picture = Picture::of(&states(count, |id| goto(id + 1) + &goto(0)));
        let svg = Document::parse(&picture.svg).unwrap();
        assert_eq!(titles(&svg, "signpost"), vec!["START"; signposts]);
    }
}

#[test]
fn a_huge_workflow_has_a_flowchart_and_a_picture_that_says_why_not() {
    let calls = states(10_000, |id| match id {
        9_999 => "<result>a</result>".to_owned(),
        _ => format!(r#"<call return="S{0}">S{0}</call>"#, id + 1),
    });
    assert!(mermaid(&calls.outline).contains(r#"S9999 -.->|"return (START)"| S1"#));
    assert!(matches!(Picture::try_of(&calls), Err(Undrawable::TooLarge(_))));
    assert!(Picture::of(&calls).svg.contains("a picture holds 5000"));
}
