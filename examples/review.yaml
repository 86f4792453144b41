# Has a model review the uncommitted changes and mend what it finds, with your consent.
# It needs the `claude` CLI, and edits your files. The tests are $TEST_COMMAND, or `make test`.
#
#   TEST_COMMAND='cargo test' waypost run examples/review.yaml --budget 2
name: Review and mend
description: Reviews uncommitted changes, asks before fixing them, and runs the tests.

states:
  START:
    sh: |
      set -e
      diff=$(git diff HEAD)
      if [ -z "$diff" ]; then
        echo '<result>There are no uncommitted changes to review.</result>'
      else
        printf '%s\n' "$diff" >"$RAYMOND_TASK_FOLDER/changes.diff"
        echo '<goto>REVIEW</goto>'
      fi

  REVIEW:
    prompt: |
      Read the diff in {{task_folder}}/changes.diff, and the code around it. Look for bugs,
      unhandled errors and missing tests. Leave style alone, and edit nothing yet.

      If all is well, end with <result>a one-line verdict</result>. Otherwise end with
      <ask next="DECIDE">your findings, numbered, then: Which of these shall I fix?</ask>
    allowed_transitions:
      - tag: result
      - tag: ask
        next: DECIDE

  DECIDE:
    prompt: |
      The author answered: {{input}}

      If they want nothing fixed, end with <result>the findings that stay open</result>.
      Otherwise make the fixes that they chose, and no others. Then end with <goto>TEST</goto>.
    allowed_transitions:
      - tag: result
      - tag: goto
        target: TEST

  # A script decides whether the tests pass, and bounds the number of repairs.
  TEST:
    sh: |
      work=$RAYMOND_TASK_FOLDER
      echo >>"$work/attempts"
      if bash -c "${TEST_COMMAND:-make test}" >"$work/tests.log" 2>&1; then
        echo '<goto>SUMMARY</goto>'
      elif [ "$(grep -c '' "$work/attempts")" -lt 3 ]; then
        echo '<print>The tests fail; going back to repair them.</print>'
        echo '<goto>REPAIR</goto>'
      else
        echo "The tests still fail after two repairs; see $work/tests.log" >&2
        exit 1
      fi
    # Idle time, and the tests write only to their log.
    timeout: 1800

  REPAIR:
    prompt: |
      The tests fail. Their output is in {{task_folder}}/tests.log.
      Mend the cause, without weakening or removing a test.
    allowed_transitions:
      - tag: goto
        target: TEST

  SUMMARY:
    model: haiku
    prompt: |
      The tests pass. End with <result>what you changed, in three lines at most</result>.
    allowed_transitions:
      - tag: result
