rule! {
    /// [ShellCheck](https://www.shellcheck.net), if it is installed, finds fault with a script or
    /// command. Its `style` and `info` levels are reported as `info`. A `.shellcheckrc` and
    /// `# shellcheck disable=SC2164` comments work as they do for any script.
    ///
    /// ```text
    /// states:
    ///   START:
    ///     sh: |
    ///       cd build
    ///       ^^^^^^^^ SC2164
    ///       echo "<result>done</result>"
    /// ```
    "shellcheck", Warning, Check::Shell
}
