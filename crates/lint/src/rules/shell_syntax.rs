rule! {
    /// `bash -n` cannot parse a script or command, so the step fails when it gets that far. The
    /// check runs nothing of the script, and never stops a run from starting.
    ///
    /// ```text
    /// states:
    ///   START:
    ///     sh: |
    ///       if [ -f done ] then
    ///         echo "<result>done</result>"
    ///       fi
    ///       ^^
    /// ```
    "shell-syntax", Error, Check::Shell
}
