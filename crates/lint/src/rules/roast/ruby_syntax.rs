use waypost_formats::fault::FaultKind;

rule! {
    /// A Roast file is not valid Ruby. Only the first such place is reported, and nothing else is
    /// checked. A run leaves the verdict to Ruby itself.
    ///
    /// ```text
    /// --- flow.rb
    /// execute do
    ///   cmd(:build) { "make" } ]
    ///                          ^
    /// end
    /// ```
    "ruby-syntax", Error, Check::Faults(FaultKind::RubySyntax)
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::check;

    #[test]
    fn names_may_be_in_any_script() {
        check(
            &RULE,
            "
--- flow.rb
class Été; end
execute do
  cmd(:日本) { ?é }
  chat { <<~終 }
    #{cmd!(:日本).text}
  終
end
",
        );
    }

    #[test]
    fn a_long_string_after_a_shift_is_no_heredoc() {
        let long = "a".repeat(300);
        check(&RULE, &format!("--- flow.rb\nexecute {{ ruby {{ log <<'{long}' }} }}"));
    }
}
