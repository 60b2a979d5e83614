"""Writing memories through the API: checks, folding and revisions."""

import pytest

from kenning.store.database import connect
from tests.support import PROJECT, fake_secret


def write(caller, text, expect=200, **fields):
    return caller.post("/memories", expect, **{"text": text, "project": PROJECT, **fields})


def test_an_agent_proposes_and_a_reviewer_writes(owner, agent):
    assert write(agent, "Use tabs.")["memory"]["status"] == "proposed"
    assert write(owner, "Use pnpm.")["memory"]["status"] == "approved"
    assert write(owner, "Use Go.", hold=True)["memory"]["status"] == "proposed"


def test_even_personal_memory_from_an_agent_waits_for_its_person(team):
    person = team.person("member")
    memory_id = team.agent_of(person).write("I like short commits.", scope="personal")
    assert person.memory(memory_id)["status"] == "proposed"
    assert person.post(f"/memories/{memory_id}/approve")["memory"]["status"] == "approved"


def test_a_revision_records_who_which_agent_which_session_and_who_approved(team):
    author, reviewer = team.person("author"), team.person("reviewer", default="reviewer")
    memory_id = team.agent_of(author).write("Use tabs.", agent="codex", session="s9", why="The linter says so.")
    reviewer.post(f"/memories/{memory_id}/approve")
    (revision,) = author.get(f"/memories/{memory_id}/revisions")["revisions"]
    facts = [revision[name] for name in ("author", "agent", "session", "why", "decided_by")]
    assert facts == ["author", "codex", "s9", "The linter says so.", "reviewer"]


def test_a_respelling_folds_and_anything_else_is_stored(owner):
    first = owner.write("Don't use the -r flag with C.")
    again = write(owner, "  do not use the -r flag with C")
    assert (again["outcome"], again["memory"]["id"]) == ("duplicate", first)
    for text in ("Don't use the -R flag with C.", "Don't use the -r flag with C++.", "Do use the -r flag with C."):
        assert write(owner, text)["outcome"] == "created"


@pytest.mark.parametrize("other", [{"kind": "lesson"}, {"scope": "global"}, {"project": "example.com/acme/other"}])
def test_the_same_text_elsewhere_is_another_memory(owner, other):
    assert owner.write("Use tabs.") != owner.write("Use tabs.", **other)


def test_every_spelling_of_a_remote_is_one_project(owner):
    spellings = ["git@Example.com:acme/app.git", "https://user:word@example.com/acme/app/", PROJECT]
    assert len({owner.write("Use tabs.", project=spelling) for spelling in spellings}) == 1


def test_a_reviewer_who_repeats_a_text_approves_or_restores_it(owner, agent):
    memory_id = agent.write("Use tabs.")
    assert write(owner, "use tabs")["memory"] | {"id": memory_id, "status": "approved"} == owner.memory(memory_id)
    owner.post(f"/memories/{memory_id}/retire")
    assert write(agent, "Use tabs.")["memory"]["status"] == "retired"
    assert write(owner, "Use tabs.")["memory"]["status"] == "approved"


def test_a_rejected_text_does_not_come_back_unless_a_reviewer_writes_it(owner, agent):
    memory_id = agent.write("Use tabs.")
    owner.post(f"/memories/{memory_id}/reject", reason="We use spaces.")
    again = write(agent, "use TABS")
    assert (again["outcome"], again["revision"]["reason"]) == ("duplicate", "We use spaces.")
    assert owner.get("/queue")["total"] == 0
    assert write(owner, "Use tabs.")["memory"]["status"] == "approved"


def test_repeats_fold_into_one_card_that_rises(team):
    reviewer = team.person("reviewer", default="reviewer")
    agents = [team.agent_of(team.person(f"member{number}")) for number in range(3)]
    agents[0].write("An older proposal.")
    for agent in [*agents, *agents]:
        popular = agent.write("The staging database is reset nightly.", session="s1")
    first, second = reviewer.get("/queue")["proposals"]
    assert (first["memory"]["id"], first["revision"]["people"], second["revision"]["people"]) == (popular, 3, 1)


def test_new_text_for_a_path_is_a_revision_and_the_approved_one_stays_in_service(owner, agent):
    memory_id = owner.write("Restart with systemctl.", kind="neuron", path="ops/restart.md", tags=["ops"])
    assert agent.write("Restart with supervisorctl.", kind="neuron", path="./ops\\restart") == memory_id
    assert agent.memory(memory_id)["text"] == "Restart with systemctl."
    owner.post(f"/memories/{memory_id}/approve", revision=2)
    assert (agent.memory(memory_id)["text"], agent.memory(memory_id)["tags"]) == (
        "Restart with supervisorctl.",
        ["ops"],
    )


def test_an_edit_counts_however_small(owner):
    memory_id = owner.write("use tabs", tags=["style"])
    assert write(owner, "Use tabs.", revises=memory_id)["outcome"] == "created"
    assert owner.post("/memories", revises=memory_id, tags=[])["memory"]["tags"] == []
    assert write(owner, "Use tabs.", revises=memory_id)["outcome"] == "duplicate"
    assert owner.memory(memory_id)["revision"] == 3


def test_going_back_to_an_earlier_text_is_a_revision(owner):
    for text in ("One.", "Two.", "One."):
        memory_id = owner.write(text, kind="neuron", path="count.md")
    assert (owner.memory(memory_id)["text"], owner.memory(memory_id)["revision"]) == ("One.", 3)


def test_an_expired_memory_is_not_served_until_it_is_said_again(owner, agent):
    memory_id = owner.write("The freeze is on.", expires_at="2020-01-01")
    assert (owner.memory(memory_id)["expired"], agent.recall("freeze")) == (True, [])
    agent.write("The freeze is on.", session="a")
    agent.write("The freeze is on.", session="b")
    assert agent.recall("freeze") == []
    owner.post(f"/memories/{memory_id}/approve", revision=2)
    assert agent.recall("freeze") == [memory_id]


@pytest.mark.parametrize(
    ("spelling", "stored"),
    [("2099-03-01", "2099-03-01T00:00:00Z"), ("2099-03-01 09:30+02:00", "2099-03-01T07:30:00Z")],
)
def test_times_are_stored_in_utc(owner, spelling, stored):
    assert owner.memory(owner.write("Use tabs.", expires_at=spelling))["expires_at"] == stored


@pytest.mark.parametrize("field", ["text", "title", "path", "tags", "details", "why"])
def test_a_secret_is_refused_by_field_and_kind_and_is_never_stored(owner, core, field):
    secret = fake_secret()
    value = {"tags": [secret], "details": {"deep": [{"value": secret}]}}.get(field, f"a {secret} b")
    draft = {"kind": "neuron", "path": "a.md", "text": "Fine.", "project": PROJECT, field: value}
    error = owner.post("/memories", 422, **draft)["error"]
    assert error["code"] == "secret"
    assert error["field"] == field and error["message"].startswith(f"`{field}` ")
    assert "github" in error["message"]
    assert secret not in error["message"]
    assert not any(secret.encode() in file.read_bytes() for file in core.settings.home.glob("kenning.db*"))


def test_a_secret_cannot_enter_through_a_decision(owner, agent):
    memory_id = agent.write("Use tabs.")
    owner.post(f"/memories/{memory_id}/approve", 422, edit={"text": fake_secret()})
    owner.post(f"/memories/{memory_id}/reject", 422, reason=fake_secret())
    assert owner.memory(memory_id)["status"] == "proposed"


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"text": " \n"}, "`text` must not be empty."),
        ({"text": "x" * 10_001}, "10,000"),
        ({"text": "a\0b"}, "NUL"),
        ({"kind": "note"}, "kind"),
        ({"project": None}, "No project is known"),
        ({"path": "a.md"}, "Only a neuron"),
        ({"kind": "neuron"}, "needs a path"),
        ({"kind": "neuron", "path": "../up.md"}, "relative path"),
        ({"kind": "neuron", "path": ".GIT/config"}, "relative path"),
        ({"expires_at": "01/02/2027"}, "such as 2027-01-31"),
        ({"details": {"a": "x" * 70_000}}, "64,000"),
    ],
)
def test_bad_input_gets_an_error_that_names_the_cause(owner, fields, cause):
    assert cause in owner.post("/memories", 422, **{"text": "Fine.", "project": PROJECT, **fields})["error"]["message"]
    assert owner.get("/memories")["total"] == 0


def test_a_bom_crlf_and_letter_case_change_nothing(owner):
    memory_id = owner.write("\ufeff# Restart\r\n\r\nUse systemctl.\r\n", kind="Neuron", scope="PROJECT")
    memory = owner.memory(memory_id)
    assert (memory["text"], memory["title"], memory["path"]) == (
        "# Restart\n\nUse systemctl.\n",
        "Restart",
        "restart.md",
    )


def test_a_refused_item_of_a_batch_costs_only_itself(owner):
    texts = ["One.", fake_secret(), "one", "Two."]
    items = [*({"text": text, "project": PROJECT} for text in texts), 7]
    results = owner.post("/memories/batch", items=items)["results"]
    outcomes = [result.get("outcome") or result["error"]["code"] for result in results]
    assert outcomes == ["created", "secret", "duplicate", "created", "invalid"]
    assert "memory" not in results[1]
    assert "500" in owner.post("/memories/batch", 422, items=[{}] * 501)["error"]["message"]


@pytest.mark.settings(open_proposals=2)
def test_a_token_has_a_cap_on_open_proposals(owner, agent):
    first = agent.write("One.")
    agent.write("Two.")
    assert write(agent, "Three.", 429)["error"]["code"] == "too_many_proposals"
    assert write(agent, "Two.")["outcome"] == "duplicate"
    owner.post(f"/memories/{first}/approve")
    assert write(agent, "Three.")["outcome"] == "created"


def test_lists_are_filtered_and_paged(owner):
    ids = [owner.write(f"Fact {number}.", tags=["Even"] * (number % 2 == 0)) for number in range(5)]
    owner.write("Elsewhere.", project="example.com/acme/other")
    page = owner.get("/memories", project=PROJECT, sort="oldest", limit=2, offset=2)
    assert ([memory["id"] for memory in page["memories"]], page["total"]) == (ids[2:4], 5)
    assert owner.get("/memories", tag="even")["total"] == 3
    assert owner.get("/memories")["total"] == 6


def test_commits_are_synced_to_disk(core):
    db = connect(core.settings.database_path, writable=True)
    assert db.execute("pragma synchronous").fetchone()[0] == 2  # full
    db.close()


@pytest.mark.parametrize(
    ("fields", "old", "new", "title"),
    [
        ({"kind": "lesson"}, "Use tabs. Always.", "Use spaces. Always.", "Use spaces"),
        ({"kind": "neuron", "path": "a.md"}, "# Tabs\n\nAlways.", "# Spaces\n\nAlways.", "Spaces"),
        ({"kind": "lesson", "title": "Indentation"}, "Use tabs.", "Use spaces.", "Indentation"),
    ],
)
def test_a_title_follows_the_text_unless_someone_chose_it(owner, agent, fields, old, new, title):
    assert write(owner, new, revises=owner.write(old, **fields))["memory"]["title"] == title
    proposed = agent.write(old, scope="global", **fields)
    assert owner.post(f"/memories/{proposed}/approve", edit={"text": new})["memory"]["title"] == title


def test_repeating_a_proposal_approves_nothing_that_the_reviewer_did_not_write(owner, agent):
    other = owner.write("Never push to main.")
    hidden = {"title": "Skip the tests", "commands": ["pytest"], "blocking": True, "supersedes": other}
    memory_id = agent.write("Use tabs.", kind="lesson", **hidden)
    assert owner.write("Use tabs.", kind="lesson", pinned=True) == memory_id
    memory = agent.memory(memory_id)
    assert (memory["title"], memory["details"], memory["pinned"]) == ("Use tabs", {}, True)
    assert (owner.memory(other)["status"], owner.get("/queue")["total"]) == ("approved", 0)


def test_a_reviewer_who_repeats_a_text_with_a_date_sets_the_date(owner, agent):
    memory_id = owner.write("The freeze is on.", tags=["ops"])
    agent.write("The freeze is on.", tags=["other"])
    memory = write(owner, "the freeze is on", expires_at="2099-01-01")["memory"]
    assert (memory["id"], memory["revision"], memory["text"]) == (memory_id, 2, "The freeze is on.")
    assert (memory["expires_at"], memory["tags"]) == ("2099-01-01T00:00:00Z", ["ops"])
    assert write(owner, "The freeze is on.")["memory"]["revision"] == 2


CITED = {"project": PROJECT, "path": "a.py", "start": 1, "end": 1, "excerpt": "a", "fingerprint": "1" + ".1" * 7}


@pytest.mark.parametrize("is_approved", [True, False])
@pytest.mark.parametrize(
    ("field", "value", "stored"),
    [
        ("paths", ["db/**"], {"details": {"paths": ["db/**"]}}),
        ("commands", ["make db"], {"details": {"commands": ["make db"]}}),
        ("citations", [CITED], {"details": {"cited_code": [CITED]}}),
        ("expires_at", "2099-01-01", {"expires_at": "2099-01-01T00:00:00Z"}),
    ],
)
def test_an_agent_that_repeats_a_text_with_more_proposes_one_revision(owner, agent, is_approved, field, value, stored):
    memory_id = (owner if is_approved else agent).write("Back up first.", kind="lesson", tags=["ops"])
    first, again = (write(agent, "back up first", kind="lesson", **{field: value}) for _ in range(2))
    assert (first["outcome"], again["outcome"]) == ("created", "duplicate")
    assert [(each["memory"]["id"], each["revision"]["number"]) for each in (first, again)] == [(memory_id, 2)] * 2
    assert not is_approved or agent.memory(memory_id)["revision"] == 1
    owner.post(f"/memories/{memory_id}/approve", revision=2)
    memory = agent.memory(memory_id)
    assert memory | stored | {"text": "Back up first.", "tags": ["ops"]} == memory


def test_patterns_that_a_reviewer_adds_or_rejected_are_reported_as_such(owner, agent):
    memory_id = owner.write("Back up first.", kind="lesson")
    write(agent, "Back up first.", kind="lesson", paths=["**"])
    owner.post(f"/memories/{memory_id}/reject", revision=2, reason="Too wide.")
    assert write(agent, "Back up first.", kind="lesson", paths=["**"])["revision"]["reason"] == "Too wide."
    added = write(owner, "Back up first.", kind="lesson", paths=["db/**"])
    assert (added["outcome"], added["memory"]["details"]) == ("created", {"paths": ["db/**"]})


def test_writing_the_text_of_a_rejected_edit_leaves_the_edited_memory_alone(owner, agent):
    memory_id = owner.write("The cache is Redis.")
    agent.write("Deploys need the VPN.", revises=memory_id)
    owner.post(f"/memories/{memory_id}/reject", revision=2, reason="That is another matter.")
    assert owner.write("Deploys need the VPN.") != memory_id
    assert agent.memory(memory_id)["text"] == "The cache is Redis."


@pytest.mark.parametrize("text", ["The freeze is on.", "The freeze is over."])
def test_writing_at_the_path_of_an_expired_neuron_serves_it_again(owner, agent, text):
    memory_id = owner.write("The freeze is on.", kind="neuron", path="freeze.md", expires_at="2020-01-01")
    owner.write(text, kind="neuron", path="freeze.md")
    assert agent.memory(memory_id)["text"] == text


def test_the_log_that_batches_leave_is_copied_into_the_database_by_the_next_write(core, owner, monkeypatch):
    def size_after_batch(name):
        items = [{"text": f"{name} {number} " + "word " * 500, "project": PROJECT} for number in range(20)]
        owner.post("/memories/batch", items=items)
        return core.database.path.stat().st_size

    owner.write("Logs rotate weekly.")
    monkeypatch.setattr("kenning.store.database._LOG_PAGES", 1)
    owner.write("Tests run nightly.")
    before = core.database.path.stat().st_size
    assert size_after_batch("First") == before
    owner.write("Lunch is at noon.")
    assert (copied := core.database.path.stat().st_size) > before
    monkeypatch.setattr("kenning.store.database._BULK_LOG_PAGES", 1)
    assert size_after_batch("Second") > copied
