use super::{all, offered};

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
