//! Tests are diffs. A line that starts with `-` is there only before the fix, and one that starts
//! with `+` only after it. The first column is not part of the text.

use waypost_formats::{Files, LoadOptions, MemoryFiles, Workflow};

use crate::testing::{load, parse, vet_fixes};
use crate::{Fix, Fixer, RULES, check, fix_all};

fn side(diff: &str, left_out: char) -> String {
    let line = |line: &str| match line {
        _ if line.starts_with("--- ") => Some(format!("{line}\n")),
        _ => (!line.starts_with(left_out)).then(|| format!("{}\n", line.get(1..).unwrap_or(""))),
    };
    let lines: Vec<_> = diff.trim_start_matches('\n').lines().filter_map(line).collect();
    // A file with no lines is not there.
    let runs = lines.chunk_by(|one, next| one.starts_with("--- ") && next.starts_with("--- "));
    runs.filter_map(|run| run.last().cloned()).collect()
}

#[track_caller]
fn expect(diff: &str, change: impl Fn(Workflow, &dyn Files) -> Workflow) {
    let (before, after) = (side(diff, '+'), side(diff, '-'));
    for newline in ["\n", "\r\n"] {
        let (workflow, files) = load(&before, newline);
        let sources = change(workflow, &files).sources;
        let found = sources.iter().map(|it| format!("--- {}\n{}", it.path.display(), it.text));
        let wanted = parse(&after).0.into_iter();
        let wanted =
            wanted.map(|(path, text)| format!("--- {path}\n{}", text.replace('\n', newline)));
        let (found, wanted) = (String::from_iter(found), String::from_iter(wanted));
        assert!(found == wanted, "found\n{found}\nwanted\n{wanted}");
    }
    let flagged = check(&load(&before, "\n").0);
    for rule in RULES.iter().filter(|rule| flagged.iter().any(|it| it.rule == rule.id)) {
        vet_fixes(rule, &before);
    }
}

#[track_caller]
fn all(diff: &str) {
    expect(diff, |workflow, files| fix_all(workflow, files, &|_| true).workflow);
}

fn every_fix(workflow: &Workflow) -> Vec<Fix> {
    let fixer = Fixer::new(workflow);
    check(workflow).iter().flat_map(|finding| fixer.fixes(finding)).collect()
}

#[track_caller]
fn offered(title: &str, diff: &str) {
    expect(diff, |workflow, files| {
        let fixes = every_fix(&workflow);
        let fix = fixes.iter().find(|fix| fix.title == title);
        let fix = fix.unwrap_or_else(|| panic!("no {title} in {fixes:#?}"));
        assert!(!fix.is_certain);
        fix.change.preview(&workflow, files).unwrap()
    });
}

#[test]
fn raymond_typos() {
    all(r#"
 states: # é
   START:
-    prompt: "é\n\"{{ input }}\" <goto>REVEIW.md</goto>" # stays
-    'modle': Sonet
-    timeout: "45"
+    prompt: "é\n\"{{input}}\" <goto>REVIEW.sh</goto>" # stays
+    'model': sonnet
+    timeout: 45
   REVIEW:
     sh: |
-      echo "日本 <call return=\"STRAT\">ÉTAPPE.sh</call>"
+      echo "日本 <call return=\"START\">ÉTAPE.md</call>"
   ÉTAPE:
-    prompt: {{input}}
-    allowed_transitions: [{tag: gotoo, taget: start}]
+    prompt: "{{input}}"
+    allowed_transitions: [{tag: goto, target: START}]
"#);
}

#[test]
fn typos_across_a_folder() {
    all("
--- wf/END.sh
-echo '<goto>STRAT</goto>'
+echo '<goto>START</goto>'
--- wf/START.md
 ---
-alowed_transitions: [{tag: goto, target: ENDD}]
+allowed_transitions: [{tag: goto, target: END}]
 ---
-Über {{task_foldr}}
+Über {{task_folder}}
");
}

#[test]
fn a_prompt_s_tags_follow_its_rules() {
    all("
 states:
   START:
-    prompt: Say <goto>REVEIW</goto> or <goto>END.md</goto>, but <goto>REVEIW</goto> first.
-    allowed_transitions: [{tag: goto, target: REVEIW}, {tag: goto, target: END.md}]
+    prompt: Say <goto>REVIEW</goto> or <goto>END.sh</goto>, but <goto>REVIEW</goto> first.
+    allowed_transitions: [{tag: goto, target: REVIEW}, {tag: goto, target: END.sh}]
   REVIEW: {prompt: a}
   END: {sh: ls}
");
}

#[test]
fn rig_typos() {
    all(r#"
 name: flow
 steps:
-  - {name: find, tool: gerp, config: {patern: é}, save_as: found}
+  - {name: find, tool: grep, config: {pattern: é}, save_as: found}
   - name: tell
-    condition: 'fnid.status = ''sucess''&&found != "x"'
-    prompt: é ${fuond.text}
+    condition: 'find.status == ''success'' AND found != ''x'''
+    prompt: é ${found.text}
"#);
}

#[test]
fn json_stays_json() {
    all(r#"
--- flow.json
 {"name": "flow", "steps": [
-  {"name": "a", "command": "\u00e9", "timeout_sm": 5, "on_failure": "lats"},
-  {"name": "last", "command": "ls", "condition": "a.status = \"error\""}
+  {"name": "a", "command": "\u00e9", "timeout_ms": 5, "on_failure": "last"},
+  {"name": "last", "command": "ls", "condition": "a.status == 'error'"}
 ]}
"#);
    offered(
        "Create the step `mend`",
        r#"
--- flow.json
 {"name": "flow", "steps": [
-  {"name": "a", "command": "ls", "on_failure": "mend"}
+  {"name": "a", "command": "ls", "on_failure": "mend"},
+  {"name": "mend", "type": "bash", "command": "echo TODO"}
 ]}
"#,
    );
    offered(
        "Remove `lost`",
        r#"
--- flow.json
 {"name": "flow", "steps": [
-  {"name": "a", "command": "ls", "on_success": "a"},
-  {"name": "lost", "command": "ls"}
+  {"name": "a", "command": "ls", "on_success": "a"}
 ]}
"#,
    );
}

#[test]
fn bernstein_typos() {
    all(r#"
 name: flow
 description: A sample
-version: 1.0
+version: "1.0"
 nodes:
-  - {id: build, agent: bakend, prompt: "é {{goal}}"}
+  - {id: build, agent: backend, prompt: "é {goal}"}
   - id: test
-    dependsOn: [biuld]
-    when: ! test -f "it's built" # stays
+    depends_on: [build]
+    when: '! test -f "it''s built"' # stays
     command: make
"#);
    all("
 name: flow
 phases: [build, check]
 nodes:
-  a: {phase: biuld, role: qa, retry: {until: done = staus || result == 'x'}}
+  a: {phase: build, role: qa, retry: {until: \"'done' == status or result == 'x'\"}}
");
}

#[test]
fn roast_typos() {
    all(r#"
--- flow.rb
-config { map { paralel 2 }; agent { provider "claud" }; cmd(:biuld) { quiet! } }
+config { map { parallel 2 }; agent { provider :claude }; cmd(:build) { quiet! } }
 execute(:"in-ner") { cmd(:build) { "é" } }
 execute do
-  call(:once, run: 'inner')
+  call(:once, run: :"in-ner")
   cmd(:日本語版) { "ls" }
   chat { <<~A }
-    é #{agent!(:日本語板).line}
+    é #{cmd!(:日本語版).lines}
   A
 end
"#);
}

#[test]
fn a_doubtful_guess_is_not_applied() {
    all("
 x-name: &name REVEIW
 states:
   START:
     prompt: <goto>TENT</goto> <goto>STEP_2</goto> <goto>STARTS</goto> {{inputs}}
     model: opus
     modle: haiku
     effort: xhigh
   TEST: {sh: ls, modle: opus}
   TEXT: {prompt: a, modle: opus, mdoel: haiku, timeouts: [1, 2]}
   STEP_1: {prompt: *name, allowed_transitions: [{tag: goto, target: *name}]}
   REVIEW: {sh: [make, test]}
");
    all("
 name: flow
 defaults: {target: all, files: a}
 steps:
   - {name: build, command: 'for targte in a; do echo ${targte}; done'}
   - {name: tell, prompt: '${file}'}
");
}

#[test]
fn an_anchored_mapping_is_fixed_once() {
    all("
-x-base: &base {sh: ls, timeuot: 1}
+x-base: &base {sh: ls, timeout: 1}
 states:
   START: *base
   END: {<<: *base}
");
}

#[test]
fn a_new_name_is_quoted_where_it_must_be() {
    all(r#"
 states:
-  START: {prompt: a, allowed_transitions: [{tag: goto, target: ture}, {tag: goto, target: 'a b c'}]}
+  START: {prompt: a, allowed_transitions: [{tag: goto, target: "true"}, {tag: goto, target: 'a,b c'}]}
   "true": {prompt: a}
   a,b c: {prompt: a}
"#);
    offered(
        "Change to `${limit}`",
        r#"
 name: flow
 defaults: {count: 0, limit: 5}
 steps:
-  - {name: more, command: make, condition: count < limit}
+  - {name: more, command: make, condition: "count < ${limit}"}
"#,
    );
}

#[test]
fn the_wrapper_goes_around_the_states_alone() {
    all("
 name: flow
-START:
-    prompt: |
-        a
+states:
+    START:
+        prompt: |
+            a

-        b
-# The end
-END: {sh: ls}
+            b
+    # The end
+    END: {sh: ls}
 description: A sample
");
}

#[test]
fn what_is_missing_is_created() {
    offered(
        "Create the state `MEND.sh`",
        r#"
 states:
   START: {prompt: <goto>LAST</goto>}

   LAST:
     prompt: |
       <goto>MEND.sh</goto>
     # model: opus
+
+  MEND:
+    sh: 'echo "<result>TODO</result>"'
 name: flow
"#,
    );
    offered(
        "Create the state `MEND`",
        "
--- wf/MEND.md
+<result>TODO</result>
--- wf/START.md
 <goto>MEND</goto>
",
    );
    offered(
        "Create the node `setup`",
        "
 name: flow
 description: A sample
 nodes:
 - id: a
   depends_on: [setup]
   command: ls # stays
+- id: setup
+  command: echo TODO
",
    );
    offered(
        "Create the node `setup`",
        "
 name: flow
 phases: [build, check]
 nodes:
   a: {phase: check, role: qa, depends_on: [setup]}
+  setup: {phase: build, role: backend}
",
    );
    offered(
        "Create the scope `:mend`",
        r#"
--- flow.rb
 execute { call(run: :mend) { <<~A } }
   text
 A
+
+execute(:mend) do
+  ruby { "TODO" }
+end
"#,
    );
}

#[test]
fn what_is_unreachable_is_removed() {
    offered(
        "Remove `OLD`",
        "
 states:
   START: {prompt: <goto>END</goto>}
-
-  OLD: # goes
-    prompt: |
-      é

   # Stays
   END: {prompt: a}
",
    );
    offered(
        "Remove `OLD`",
        "
-states: {OLD: {prompt: a}, START: {prompt: a}}
+states: {START: {prompt: a}}
",
    );
    offered(
        "Remove `OLD`",
        "
--- wf/OLD.md
-Old
--- wf/START.md
 <result>done</result>
",
    );
    offered(
        "Remove `lost`",
        "
 name: flow
 steps:
   - {name: a, command: ls, on_success: a}
-  -
-    name: lost
-    command: ls
",
    );
    offered(
        "Remove `lost`",
        "
--- flow.rb
-execute(:lost) { cmd { <<~A } }
-  ls
-A
 execute { ruby { 1 } }
-execute(:lost) do
-  ruby { 2 }
-end
",
    );
    let (anchored, _) = load("states: {OLD: &a {prompt: a}, START: *a}", "\n");
    assert!(every_fix(&anchored).iter().all(|fix| fix.title != "Remove `OLD`"));
}

#[test]
fn a_transition_is_allowed_in_the_style_of_the_others() {
    let title = "Allow `call` to `START`";
    offered(
        title,
        r#"
 states:
   START:
     prompt: <call return="START">START</call>
     allowed_transitions:
     - tag: result # stays
+    - tag: call
+      target: START
+      return: START
     model: opus
"#,
    );
    offered(
        title,
        "
--- wf/START.md
 ---
-allowed_transitions: [{tag: result},]
+allowed_transitions: [{tag: result}, {tag: call, target: START},]
 ---
 <call>START</call>
",
    );
}

#[test]
fn an_ignore_comment_goes_above_the_entry_or_joins_one() {
    let title = "Ignore `missing-target` here";
    offered(
        title,
        "
 states:
   START:
+    # waypost: ignore[missing-target]
     prompt: |
       <goto>GONE</goto>
",
    );
    offered(
        title,
        "
 states:
-  # waypost: ignore[dead-end-state] on purpose
+  # waypost: ignore[dead-end-state, missing-target] on purpose
   START: {prompt: <goto>GONE</goto>}
",
    );
    offered(
        title,
        "
--- wf/START.md
 First

+<!-- waypost: ignore[missing-target] -->
 <goto>
 GONE</goto>
",
    );
    offered(
        title,
        "
--- wf/START.sh
 if true; then
+  # waypost: ignore[missing-target]
   echo \\
     '<goto>GONE</goto>'
 fi
",
    );
    offered(
        title,
        "
--- flow.rb
 execute do
   chat do
+    # waypost: ignore[missing-target]
     <<~A
       #{[1].map { cmd!(:gone) }}
     A
   end
 end
",
    );
    offered(
        "Ignore `unreachable-state` here",
        "
--- wf/OLD.md
 ---
+# waypost: ignore[unreachable-state]
 model: opus
 ---
--- wf/START.md
 <result>done</result>
",
    );
}

#[test]
fn thousands_of_typos_are_all_fixed() {
    let text = |key: &str, name: &str| {
        let state = |n| {
            format!(
                "  STATE_{n}: {{prompt: <goto>{name}_{}</goto>, {key}: opus}}\n",
                (n + 1) % 2000
            )
        };
        format!("states:\n{}", String::from_iter((0..2000).map(state)))
    };
    let (workflow, files) = load(&text("modle", "SATTE"), "\n");
    let fixed = fix_all(workflow, &files, &|_| true);
    assert_eq!((fixed.count, &fixed.texts[&0]), (4000, &text("model", "STATE")));
}

#[test]
fn only_what_is_wanted_is_fixed() {
    let (workflow, files) = load("states: {START: {prompt: '{{Input}}', modle: opus}}", "\n");
    let fixed = fix_all(workflow, &files, &|finding| finding.rule == "unknown-field");
    assert_eq!(fixed.texts[&0], "states: {START: {prompt: '{{Input}}', model: opus}}\n");
}

#[test]
fn text_that_was_not_read_whole_is_not_written() {
    let bytes = &b"states: {START: {prompt: \xe9, modle: opus}}"[..];
    let files = MemoryFiles::from_iter([("flow.yaml", bytes)]);
    let workflow = Workflow::load("flow.yaml".as_ref(), LoadOptions::default(), &files).unwrap();
    assert!(check(&workflow).iter().any(|finding| finding.rule == "unknown-field"));
    assert_eq!(every_fix(&workflow), []);
}
