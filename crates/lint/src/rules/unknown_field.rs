use waypost_formats::fault::FaultKind;

rule! {
    /// A key is not one of the format's, so a run ignores it. At the top level, a key that starts
    /// with `x-` or defines an anchor is left alone. The retired key `id` is an error.
    ///
    /// ```text
    /// states:
    ///   START:
    ///     prompt: <result>done</result>
    ///     modle: opus
    ///     ^^^^^ did you mean `model`?
    /// ```
    "unknown-field", Warning, Check::Faults(FaultKind::UnknownField)
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::check;

    #[test]
    fn marked_keys_are_left_alone_only_outside_states() {
        check(
            &RULE,
            "
x-owner: me
defaults: {quick: &quick haiku}
id: nightly
^^ no longer
model: opus
^^^^^ it belongs to a state
states:
  START: {prompt: a, x-note: b}
                     ^^^^^^
",
        );
    }

    #[test]
    fn a_rule_s_near_miss_is_flagged_but_a_fork_s_attribute_is_not() {
        check(
            &RULE,
            "
states:
  START:
    prompt: a
    allowed_transitions:
      - {tag: goto, taget: START, why: because}
                    ^^^^^ `target`
      - {tag: fork, target: START, next: START, text: hello}
",
        );
    }

    #[test]
    fn front_matter_has_no_timeout() {
        check(
            &RULE,
            "
--- wf/START.md
---
timeout: 3
^^^^^^^
---
",
        );
    }
}
