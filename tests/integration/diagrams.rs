//! `waypost diagram` as an image and as a page.

use crate::support::Project;

#[test]
fn every_format_is_drawn_as_an_image_and_as_a_page() {
    let workflows = [
        ("raymond.yaml", "states: {START: {sh: echo greeting}}"),
        ("rig.yaml", include_str!("../../fixtures/accepted/rig.yaml")),
        ("bernstein.yaml", include_str!("../../fixtures/accepted/bernstein.yaml")),
        ("roast.rb", "execute do\n  cmd(:greet) { 'echo' }\nend\n"),
    ];
    for (path, text) in workflows {
        let project = Project::with(path, text);
        let svg = project.waypost(&["diagram", path, "--svg"]).exits(0).stdout;
        assert!(svg.starts_with("<svg ") && svg.contains(r#"data-id="0""#), "{svg}");
        project.waypost(&["diagram", path, "--html", "--output", "page.html"]).exits(0);
        let page = project.read("page.html");
        assert!(page.contains(&svg) && page.contains(&format!("<p>{path}:")), "{page}");
    }
}

#[test]
fn a_workflow_too_large_to_draw_is_refused_and_the_output_is_kept() {
    let states: String = (0..5001).map(|id| format!("  S{id}: {{prompt: a}}\n")).collect();
    let project = Project::with("flow.yaml", &format!("states:\n{states}"));
    project.write("old.svg", "old");
    project
        .waypost(&["diagram", "flow.yaml", "--svg", "--output", "old.svg"])
        .exits(1)
        .says("cannot draw flow.yaml: it has 5001 boxes");
    assert_eq!(project.read("old.svg"), "old");
}
