use super::offered;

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
