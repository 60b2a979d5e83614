engrams:
  - id: ENG-INCIDENTS-001
    status: active
    type: procedural
    scope: global
    tags: [incidents]
    statement: >-
      During a production incident or outage, investigate read-only. Propose each restart, rollback, flag change or
      data repair to the incident lead, with the command and how to undo it, and wait for their yes.
    rationale: >-
      Two uncoordinated changes hide each other's effect.
  - id: ENG-INCIDENTS-002
    status: active
    type: procedural
    scope: global
    tags: [incidents]
    statement: >-
      If an outage began with a deploy, propose the rollback first and look for the root cause afterwards. Fix forward
      only if the previous release cannot run on the present data.
    rationale: >-
      A hurried fix is one more untested release.
  - id: ENG-INCIDENTS-003
    status: active
    type: procedural
    scope: global
    tags: [incidents]
    statement: >-
      If users noticed an incident, write its postmortem within three working days, with the headings that `kenning
      neuron outline incident` prints. Give times in UTC, each with its source, and name roles, not people. Every
      follow-up needs an owner and a ticket. Propose the postmortem as a neuron in knowledge/incidents.
    rationale: >-
      Whoever meets the same symptom next is then given the cause and the fix.
