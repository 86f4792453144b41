use waypost_formats::fault::FaultKind;

rule! {
    /// A condition is outside its format's grammar.
    ///
    /// ```text
    /// name: flow
    /// steps:
    ///   - name: deploy
    ///     condition: env.BRANCH = 'main'
    ///                           ^ write `==`
    ///     command: make deploy
    /// ```
    "invalid-expression", Error, Check::Faults(FaultKind::InvalidExpression)
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::check;

    #[test]
    fn the_place_is_inside_a_bernstein_condition() {
        check(
            &RULE,
            r#"
name: flow
phases: [build, check]
nodes:
  a: {phase: build, role: qa, retry: {until: "'é' in result && True"}}
                                                            ^^ `and`
  b: {phase: build, role: qa, retry: {until: yes}}
"#,
        );
    }
}
