workflow: repo-health.yaml
tests:
  - name: hands the number of files to the checks
    replies:
      LIST_FILES: <result>12</result>
      MEASURE: <goto>LARGE_FILES</goto>
      LARGE_FILES: <goto>CONFLICTS</goto>
      CONFLICTS: <goto>LINKS</goto>
      LINKS: <goto>REPORT</goto>
      REPORT: <result>All is well.</result>
    real: [START]
    expect:
      path: [START, LIST_FILES, MEASURE, LARGE_FILES, CONFLICTS, LINKS, REPORT]
      result: All is well.
      prompts:
        MEASURE: "12"
