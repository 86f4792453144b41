//! Scopes, loops, and the calls that leave them.

use super::{check_fails, check_prints};

const SCOPES: &str = "
    execute(:double) do
      ruby(:twice) { |_, number| number * 2 }
      outputs { ruby!(:twice).value }
    end
    execute(:bare) { ruby(:pair) { |_, value, index| [value, index] } }
    execute(:obey) do
      ruby { |_, order| next! if order == :next; break! if order == :break }
      ruby(:done) { |_, order| order }
      outputs { ruby!(:done).value }
    end
    execute(:strict) do
      ruby(:passed_over) { skip! }
      outputs! { ruby!(:passed_over).value }
    end
    execute(:count) do
      ruby { |_, seen| next! if seen.size == 1; break! if seen.size == 2 }
      outputs { |seen, index| seen + [index] }
    end";

#[test]
#[ignore = "needs Ruby"]
fn a_call_gives_its_scopes_final_output() {
    check_prints(
        SCOPES,
        &[
            ("call(:c, run: :double) { 4 }; ruby { p from(call!(:c)) }", "8"),
            ("call(:c, run: :bare) { 4 }; ruby { p from(call!(:c)).value }", "[4, 0]"),
            (
                "call(:c, run: :double) { 4 }
                ruby { p from(call!(:c)) { |out, value| [out, value, ruby!(:twice).value] } }",
                "[8, 4, 8]",
            ),
            ("call(:c, run: :obey) { :break }; ruby { p from(call!(:c)) }", "nil"),
        ],
    );
    check_fails(
        SCOPES,
        &[
            ("call(run: :strict) { 1 }", "passed_over"),
            ("call(run: :double) { 1 }; ruby { ruby!(:twice) }", "twice"),
        ],
    );
}

#[test]
#[ignore = "needs Ruby"]
fn a_scope_may_recurse_and_gets_a_copy_of_its_value() {
    check_prints(
        "execute(:drain) do
          ruby { |_, list| list.clear }
          call(run: :drain) { |_, list| list.empty? ? skip! : list.drop(1) }
          ruby { |_, list| p list }
        end",
        &[("call(run: :drain) { [1, 2] }", "[]\n[2]\n[1, 2]")],
    );
}

#[test]
#[ignore = "needs Ruby"]
fn a_map_runs_its_scope_for_each_item() {
    check_prints(
        SCOPES,
        &[
            ("map(:m, run: :double) { 1..3 }; ruby { p collect(map!(:m)) }", "[2, 4, 6]"),
            ("map(:m, run: :double) { 5 }; ruby { p collect(map!(:m)) }", "[10]"),
            ("map(:m, run: :double) { nil }; ruby { p collect(map!(:m)) }", "[]"),
            ("map(:m, run: :double) { 1..3 }; ruby { p from(map!(:m).iteration(-2)) }", "4"),
            (
                "map(:m, run: :double) { 1..3 }
                ruby { p reduce(map!(:m), 100) { |sum, out| sum + out unless out == 4 } }",
                "108",
            ),
            (
                "map(:m, run: :bare) { |my| my.initial_index = 7; { a: 1 } }
                ruby { p collect(map!(:m)) { ruby!(:pair).value } }",
                "[[[:a, 1], 7]]",
            ),
            (
                "map(:m, run: :obey) { %i[a next b break c] }
                ruby { p collect(map!(:m)), map!(:m).iteration?(3), map!(:m).iteration?(4) }",
                "[:a, nil, :b, nil, nil]\ntrue\nfalse",
            ),
        ],
    );
}

#[test]
#[ignore = "needs Ruby"]
fn a_repeat_feeds_each_output_to_the_next_round() {
    check_prints(
        SCOPES,
        &[
            (
                "repeat(:r, run: :double) { |my| my.max_iterations = 3; 1 }
                ruby { repeat!(:r).then { |r| p r.value, from(r.first), collect(r.results) } }",
                "8\n2\n[2, 4, 8]",
            ),
            ("repeat(:r, run: :count) { [] }; ruby { p repeat!(:r).value }", "[0, 1, 2]"),
            (
                "repeat(:r, run: :count) { |my| my.initial_index = 5; [] }
                ruby { p repeat!(:r).value }",
                "[5, 6, 7]",
            ),
        ],
    );
}

#[test]
#[ignore = "needs Ruby"]
fn next_and_break_at_the_top_end_the_run_as_a_success() {
    check_prints(
        "",
        &[
            ("ruby { puts 'a'; next! }; ruby { puts 'b' }", "a"),
            ("ruby { break! }; ruby { puts 'b' }; outputs { puts 'last'; 'unseen' }", "last"),
        ],
    );
}

#[test]
#[ignore = "needs Ruby"]
fn a_failure_rises_until_a_cog_goes_on_from_it() {
    let top = "config { map(:lenient) { continue_on_failure! } }
        execute(:obey) { ruby { |_, order| fail!('as told') if order == :fail } }";
    check_prints(
        top,
        &[("map(:lenient, run: :obey) { %i[a fail] }; ruby { p map?(:lenient) }", "false")],
    );
    check_fails(top, &[("map(run: :obey) { %i[a fail] }; ruby { puts 'on' }", "as told")]);
}
