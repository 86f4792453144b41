use waypost_formats::fault::FaultKind;

rule! {
    /// Two keys cannot be used together: a state is either a prompt or a script.
    ///
    /// ```text
    /// states:
    ///   START:
    ///     prompt: Build it.
    ///     sh: make
    ///     ^^
    /// ```
    "conflicting-fields", Error, Check::Faults(FaultKind::ConflictingFields)
}
