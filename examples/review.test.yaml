# Rehearses review.yaml with no model, and runs none of its scripts:
#
#   waypost test examples/review.yaml --coverage
workflow: review.yaml
tests:
  - name: fixes what the author chooses, and repairs the tests
    replies: &all
      START: <goto>REVIEW</goto>
      REVIEW: <ask next="DECIDE">1. A file stays open. Which of these shall I fix?</ask>
      REVIEW (answer): the first
      DECIDE: <goto>TEST</goto>
      TEST: [<goto>REPAIR</goto>, <goto>SUMMARY</goto>]
      REPAIR: Mended.
      SUMMARY: <result>The file is closed.</result>
    expect:
      path: [START, REVIEW, DECIDE, TEST, REPAIR, TEST, SUMMARY]
      result: The file is closed.
      prompts:
        DECIDE: "The author answered: the first"

  - name: edits nothing without consent
    replies:
      <<: *all
      REVIEW (answer): none
      DECIDE: <result>A file stays open.</result>
    expect:
      path: [START, REVIEW, DECIDE]

  - name: asks nobody if all is well
    replies:
      <<: *all
      REVIEW: <result>All is well.</result>
    expect:
      path: [START, REVIEW]
      result: All is well.

  - name: asks no model if nothing has changed
    replies:
      START: <result>There are no uncommitted changes to review.</result>
    expect:
      path: [START]
