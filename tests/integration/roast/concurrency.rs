//! Async cogs and parallel maps. Commands wait for each other's files, so that they can finish
//! only if they overlap.

use rustix::process::Signal;

use super::{check_fails, check_prints, with_cogs};
use crate::support::RUN_RUBY;

#[test]
#[ignore = "needs Ruby"]
fn an_async_cog_runs_beside_later_ones_and_is_waited_for() {
    let top = "config { cmd(:slow) { async! } }";
    check_prints(
        top,
        &[
            (
                "cmd(:slow) { 'until [ -e go ]; do sleep 0.02; done; echo slow' }
                cmd { 'touch go' }
                ruby { puts cmd!(:slow).text }",
                "slow",
            ),
            (
                "cmd(:slow) { 'sleep 0.1; echo late > note' }; outputs { puts File.read('note') }",
                "late",
            ),
        ],
    );
    check_fails(top, &[("cmd(:slow) { 'exit $((40 + 2))' }; ruby { 1 }", "42")]);
}

#[test]
#[ignore = "needs Ruby"]
fn a_parallel_map_keeps_the_order_of_its_items() {
    check_prints(
        r#"config { map { parallel! } }
        execute(:relay) do
          cmd(:leg) { |_, n| "until [ -e #{n + 1} ]; do sleep 0.02; done; touch #{n}; echo #{n}" }
        end"#,
        &[(
            "cmd { 'touch 4' }
            map(:m, run: :relay) { 1..3 }
            ruby { p collect(map!(:m)).map(&:integer!) }",
            "[1, 2, 3]",
        )],
    );
}

#[test]
#[ignore = "needs Ruby"]
fn a_parallel_map_stays_within_its_limit() {
    let project = with_cogs(
        "config { map { parallel 2 } }
        execute(:work) do
          cmd do
            'echo in >> trace
            until [ $(grep -c in trace) -ge 2 ]; do sleep 0.02; done
            echo out >> trace'
          end
        end",
        "map(run: :work) { 1..6 }",
    );
    project.spawn(RUN_RUBY).finish().exits(0);
    let trace = project.lines("trace");
    let running = trace.iter().scan(0, |count, line| {
        *count += if line == "in" { 1 } else { -1 };
        Some(*count)
    });
    assert_eq!((trace.len(), running.max()), (12, Some(2)));
}

#[test]
#[ignore = "needs Ruby"]
fn break_ends_the_commands_that_run_beside_it() {
    let top = "config { map { parallel! }; cmd(:aside) { async! } }
        HOLD = 'echo $$ > held; exec sleep 120'
        AWAIT = 'until [ -s held ]; do sleep 0.02; done'
        execute(:race) do
          cmd { |_, command| command }
          ruby { break! }
        end";
    for cogs in [
        "map(run: :race) { [HOLD, AWAIT] }",
        "cmd(:aside) { HOLD }; cmd { AWAIT }; ruby { break! }",
    ] {
        let project = with_cogs(top, cogs);
        let run = project.spawn(RUN_RUBY);
        let held = project.stray("held");
        run.finish().exits(0);
        held.ends();
    }
}

#[test]
#[ignore = "needs Ruby"]
fn ctrl_c_ends_ruby_and_its_commands() {
    let project = with_cogs(
        "File.open('host', 'w') { |file| file.puts Process.pid }",
        "cmd { 'echo $$ > held; exec sleep 120' }",
    );
    let run = project.spawn(RUN_RUBY);
    let strays = ["host", "held"].map(|name| project.stray(name));
    run.stop(Signal::INT).exits(1).says("waypost resume r");
    strays.iter().for_each(|stray| stray.ends());
}
