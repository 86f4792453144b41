use waypost_formats::fault::FaultKind;

rule! {
    /// A key is used where it cannot apply, such as `model` on a script.
    ///
    /// ```text
    /// states:
    ///   START:
    ///     sh: make
    ///     model: haiku
    ///     ^^^^^
    /// ```
    "misplaced-field", Error, Check::Faults(FaultKind::MisplacedField)
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::check;

    #[test]
    fn an_absent_value_is_not_misplaced() {
        check(
            &RULE,
            r#"
states:
  START: {sh: make, model: "", force_implicit: false, allowed_transitions: []}
"#,
        );
    }
}
