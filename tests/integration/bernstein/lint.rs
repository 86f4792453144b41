//! Findings on values that are wrong in an unusual way.

use super::manifest;
use crate::support::{Project, column};

fn checks(text: &str) -> Vec<String> {
    let linted = Project::with("flow.yaml", text).waypost(&["lint", "--json", "flow.yaml"]);
    column(&linted.json(), "check")
}

#[test]
fn a_dependency_of_the_wrong_type_is_one_finding() {
    assert_eq!(checks(&manifest(" [{id: a, command: make, depends_on: [7]}]")), ["invalid-type"]);
}

#[test]
fn a_tag_decides_the_type() {
    assert_eq!(checks(&manifest(" [{id: !!str 7, command: !!int 7}]")), ["invalid-type"]);
}

#[test]
fn a_null_phase_is_a_type_error() {
    let text = "name: old\nphases: [all, null]\nnodes: {a: {phase: all, role: qa}}\n";
    assert_eq!(checks(text), ["invalid-type"]);
}
