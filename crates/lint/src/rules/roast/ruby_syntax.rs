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
