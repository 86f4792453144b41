use waypost_formats::roast::Script;

use crate::report::Report;

rule! {
    /// A `repeat` sets no `max_iterations`, and its scope has no `break!`, `fail!`, `raise`, `exit`
    /// or `abort`.
    ///
    /// ```text
    /// --- flow.rb
    /// execute(:attempt) { agent { "Make the tests pass" } }
    /// execute { repeat(run: :attempt) }
    ///                        ^^^^^^^
    /// ```
    "endless-loop", Warning, Check::Roast(check)
}

fn check(script: &Script, report: &mut Report<'_>) {
    for cog in script.cogs.iter().filter(|cog| &*cog.kind == "repeat" && !cog.may_be_limited) {
        if let Some(run) = cog.run.literal()
            && let Some(scope) = script.scope_run_by(cog).map(|id| &script.scopes[id])
            && !scope.is_open
            && !scope.may_stop
        {
            let message = format!(
                "nothing ends this loop; call `break!` in `{}`, or set `max_iterations`",
                run.value
            );
            report.add(run.span.into(), message);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::check;

    #[test]
    fn a_block_out_of_view_may_end_the_loop() {
        check(
            &RULE,
            "
--- flow.rb
execute(:borrowed) { ruby(&STEP) }
execute(:deferred) { ruby { stop = -> { break! }; stop.call } }
execute(:plain) { ruby { 1 } }
execute do
  repeat(run: :borrowed)
  repeat(run: :deferred)
  repeat(run: :plain, &START)
  repeat(run: :plain) { 0 }
               ^^^^^
end
",
        );
    }
}
