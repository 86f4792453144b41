use waypost_formats::fault::FaultKind;

use crate::fix::suggested;

rule! {
    /// A prompt file's front matter is not valid YAML, or a field there has the wrong type. A run
    /// fails when it enters the state.
    ///
    /// ```text
    /// --- flow/START.md
    /// ---
    /// allowed_transitions: [{tag: result}
    ///                      ^^^^^^^^^^^^^^ never closed
    /// ---
    /// Say when you are done.
    /// ```
    "frontmatter-parse-error", Error, Check::Faults(FaultKind::FrontMatter), fix: suggested
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::check;

    #[test]
    fn a_value_of_the_wrong_type() {
        check(
            &RULE,
            r#"
--- flow/START.md
---
force_implicit: "true"
                ^^^^^^
---
"#,
        );
    }
}
