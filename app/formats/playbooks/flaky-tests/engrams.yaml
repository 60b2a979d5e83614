engrams:
  - id: ENG-FLAKY-TESTS-001
    status: active
    type: procedural
    scope: global
    tags: [flaky-tests]
    statement: >-
      Do not get a flaky test to pass with a retry, a sleep or a longer timeout. If it is unrelated to your change,
      quarantine it in a pull request of its own, with the failing CI run, a ticket and an owner. The owner fixes or
      deletes it within two weeks.
    rationale: >-
      Retries hide real races, and a quarantine with no end is a silent loss of coverage.
  - id: ENG-FLAKY-TESTS-002
    status: active
    type: procedural
    scope: global
    tags: [flaky-tests]
    statement: >-
      Call a failing test flaky only after it has both passed and failed on the same commit. Rerun a failed CI job
      once at most, and say in the pull request that you did.
    rationale: >-
      Rerunning until green lets an intermittent bug through.
  - id: ENG-FLAKY-TESTS-003
    status: active
    type: procedural
    scope: global
    tags: [flaky-tests]
    statement: >-
      When you fix a flaky test, name the cause in the pull request, and say how many of 100 runs failed before and
      after the fix, under the load or test order that reproduced it. If you could not reproduce it, say so and leave
      the ticket open.
    rationale: >-
      One green run says little about a test that usually passes.
