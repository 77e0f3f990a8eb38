"""What no reader understands is kept, makes the diff partial, and shows in `doctor`."""

import pytest

from tests.support.claude import Transcript
from tests.support.editors import write, write_cursor
from tests.support.situations import basic, main_file


def reasons(machine):
    return {one["reason"] for one in machine.json("diff", "last", "--json")["reasons"]}


@pytest.mark.parametrize("agent", ["cline", "copilot-cli", "cursor", "pi", "qwen-code"])
def test_every_file_of_a_session_is_kept(machine, agent, tmp_path):
    file = write_cursor(machine, "Go") if agent == "cursor" else basic(machine, agent)
    own = {"pi": file.with_suffix(""), "qwen-code": file.parents[1] / "subagents" / file.stem}
    folder = own.get(agent, file.parent)
    write(folder / "notes/plan.md", "walrus")
    machine.sync()
    assert "unknown_file" not in reasons(machine)
    write(folder / "helper.jsonl", [{"new": "form"}])
    machine.sync()
    assert "unknown_file" in reasons(machine)
    assert machine.sessions()[0].net.partial
    assert "not known: helper.jsonl" in machine.run("doctor", ok=None).stdout
    machine.run("export", "last", str(tmp_path / "out"))
    assert {"plan.md", "helper.jsonl"} <= {path.name for path in (tmp_path / "out").rglob("*")}


@pytest.mark.parametrize(
    ("tool", "may_write"),
    [
        ("Frobnicate", True),
        ("mcp__filesystem__write_file", True),
        ("mcp__serena__find_and_replace", True),
        ("mcp__playwright__browser_run_code", True),
        ("mcp__context7__get-library-docs", False),
        ("mcp__github__issue_write", False),
        ("mcp__playwright__browser_click", False),
        ("SendMessage", False),
    ],
)
def test_an_unknown_tool_may_have_changed_files_unless_its_name_says_not(machine, tool, may_write):
    Transcript(machine, "Go").pytest(3).tool(tool, {}).answer()
    machine.sync()
    [session] = machine.sessions()
    assert (session.net.partial, session.verdict) == (
        may_write,
        "stale" if may_write else "passing",
    )
    assert reasons(machine) == ({"unknown_tool"} if may_write else set())
    assert (tool in machine.run("doctor", ok=None).stdout) == may_write


def test_a_subagent_without_a_record_makes_the_diff_partial_until_that_comes(machine):
    session = Transcript(machine, "Go")
    session.tool("Agent", {"description": "Fix"}, details={"agentId": "a1"}).answer()
    machine.sync()
    assert (machine.sessions()[0].net.partial, reasons(machine)) == (True, {"subagent"})
    file = main_file(machine)
    said = {"type": "assistant", "uuid": "u", "timestamp": "2026-01-01T00:00:00Z", "agentId": "a1"}
    said |= {"isSidechain": True, "message": {"content": [{"type": "text", "text": "Nothing."}]}}
    write(file.with_suffix("") / "subagents/agent-a1.jsonl", [said])
    machine.sync()
    assert (machine.sessions()[0].net.partial, reasons(machine)) == (False, set())


def test_a_subagents_file_in_a_new_form_makes_the_diff_partial(machine):
    write(basic(machine, "cline").with_name("agent_1.messages.json"), {"turns": []})
    machine.sync()
    assert "unknown_file" in reasons(machine)


def test_a_digest_and_a_report_are_partial_without_a_subagents_record(machine):
    given = {"file_path": "/work/shop/cart.py", "content": "a\n"}
    session = Transcript(machine, "Go").tool(
        "Write", given, details={"type": "create", "content": "a\n"}
    )
    session.tool("Agent", {"description": "Fix"}, details={"agentId": "a1"}).answer()
    machine.sync()
    assert machine.json("digest", "--json")[0]["changes"]["partial"]
    assert "at least" in machine.run("report", "last", "--format", "md").stdout
