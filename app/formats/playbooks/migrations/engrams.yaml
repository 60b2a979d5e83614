engrams:
  - id: ENG-MIGRATIONS-001
    status: active
    type: procedural
    scope: global
    tags: [migrations]
    statement: >-
      A database migration must work with the release that is still running. Rename a column in three
      separately deployed pull requests: add the new column and write to both; backfill and switch the reads; then
      stop writing the old one. Drop a column only once a release that no longer uses it has been deployed.
    rationale: >-
      During a deploy, and after a rollback, old code runs on the new schema.
  - id: ENG-MIGRATIONS-002
    status: active
    type: procedural
    scope: global
    tags: [migrations]
    statement: >-
      Backfill existing rows in a job of its own, never inside a schema migration. The job works in batches, can be
      stopped and run again, and has a dry run that prints how many rows it would change.
    rationale: >-
      A long migration holds locks and blocks the deploy.
  - id: ENG-MIGRATIONS-003
    status: active
    type: procedural
    scope: global
    tags: [migrations]
    statement: >-
      A pull request with a database migration states the size of each table that it alters, the lock that it takes,
      and how to roll back. Ask for production row counts; do not infer them from development data.
    rationale: >-
      What is instant on a laptop can lock a large table for minutes.
  - id: ENG-MIGRATIONS-004
    status: active
    type: procedural
    scope: global
    tags: [migrations]
    statement: >-
      Run migrations only against a local or throw-away database. For staging and production, give a person the exact
      command, even if you have the credentials.
    rationale: >-
      Whoever changes a shared database must be there to watch it.
