"""Work that an earlier release filed as a session of its own counts once."""

from pathlib import Path

from recorder.agents import AGENTS
from recorder.index.database import delete_index
from recorder.ingest.loop import IngestLoop
from recorder.vault.labels import HookLabel, Identity, SessionRef
from tests.support.editors import ID, chat_request, write_chat

REVERTED = Path(__file__).parents[1] / "agents/faults/codex-edit-splits-session"


def store_the_revert_apart(machine):
    """As format 1 has it."""
    [source] = AGENTS["codex"].sources(machine.home / ".codex")
    [name] = [name for name in source.files if "_" in Path(name).name]
    id = Path(name).stem[len("rollout-2026-01-01T00-00-00-") :]
    with machine.archive() as archive:
        ingest = IngestLoop(archive)
        ingest.run([ingest.take(source._replace(session_id=id, files=[name]))])
    return SessionRef("codex", id).id, source.home / name


def totals(machine):
    return [(s["steps"], s["cost_usd"], s["changes"]) for s in machine.json("list", "--json")]


def test_a_codex_revert_from_format_1_counts_once_and_stays_in_the_vault(machine):
    machine.copy_in(REVERTED)
    machine.sync()
    once, cost = totals(machine), machine.json("stats", "--json")["total"]
    id, file = store_the_revert_apart(machine)
    assert len(machine.sessions()) == 2
    machine.sync()
    assert (totals(machine), machine.json("stats", "--json")["total"]) == (once, cost)
    delete_index(machine.folders.index_file)
    assert totals(machine) == once
    machine.run("export", id, machine.home / "out")
    assert next((machine.home / "out").rglob(file.name)).read_bytes() == file.read_bytes()


def test_a_revert_that_only_format_1_has_stays_a_session(machine):
    machine.copy_in(REVERTED)
    _, file = store_the_revert_apart(machine)
    file.unlink()
    machine.sync()
    assert len(machine.sessions()) == 2


def test_a_chat_that_format_2_filed_under_copilot_cli_counts_once(machine):
    request = chat_request("r1", "Fix it.")
    payload = (
        b'{"hook_event_name": "UserPromptSubmit", "prompt": "Fix it.", "session_id": "%b",'
        b' "transcript_path": "/x/GitHub.copilot-chat/t.jsonl"}' % ID.encode()
    )
    with machine.archive() as archive:
        recording = archive.recording((ref := SessionRef("copilot-cli", ID)).id)
        recording.identify(Identity(*ref))
        label = HookLabel(delivery="1", event="x", at=request["timestamp"] / 1000, pid=None)
        recording.add_hooks([(label, payload)])
    machine.sync()
    assert [session.agent for session in machine.sessions()] == ["copilot-cli"]
    write_chat(machine, request)
    machine.sync()
    assert [session.agent for session in machine.sessions()] == ["copilot-chat"]
