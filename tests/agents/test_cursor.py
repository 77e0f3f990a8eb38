"""Cursor and VS Code cannot be run without an account, so these records are model-written."""

import codecs
import json
from datetime import UTC, datetime

import pytest

from recorder.model.steps import End
from tests.support.samples import Sample

ID = "0b9f3c52-7a41-4d6e-9c11-5e2f8a7d3b60"
NOON = datetime(2026, 12, 1, 12, tzinfo=UTC).timestamp()
EDIT = {"path": "/work/shop/cart.py", "old_string": "a = 1", "new_string": "a = 2"}
TESTS = {"command": "pytest -q"}


def write_turn(machine, prompt, clock="1:00 PM"):
    stamp = f"<timestamp>Tuesday, Dec 1, 2026, {clock} (UTC+1)</timestamp>\n"
    said = [
        ("user", {"type": "text", "text": f"{stamp}<user_query>\n{prompt}\n</user_query>"}),
        ("assistant", {"type": "tool_use", "name": "StrReplace", "input": EDIT}),
        ("assistant", {"type": "tool_use", "name": "Shell", "input": TESTS}),
        ("assistant", {"type": "text", "text": "Fixed.\n\n[REDACTED]"}),
    ]
    file = machine.home / f".cursor/projects/work-shop/agent-transcripts/{ID}/{ID}.jsonl"
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("a") as lines:
        for role, block in said:
            print(json.dumps({"role": role, "message": {"content": [block]}}), file=lines)


def fire_turn(machine, prompt, *, start=NOON + 5, through=("cursor",), mark=b""):
    output = json.dumps({"output": "3 passed in 0.1s", "exitCode": 0})
    ran = {"tool_name": "Shell", "tool_input": TESTS}
    events = [
        ("beforeSubmitPrompt", {"prompt": prompt}),
        ("postToolUseFailure", ran | {"error_message": "1 failed, 2 passed in 0.1s"}),
        ("postToolUse", {"tool_name": "StrReplace", "tool_input": EDIT}),
        ("postToolUse", ran | {"tool_output": output}),
        ("afterAgentResponse", {"text": "Fixed."}),
        ("stop", {"status": "completed", "input_tokens": 1000, "output_tokens": 100}),
    ]
    for number, (event, fields) in enumerate(events):
        payload = fields | {
            "hook_event_name": event,
            "conversation_id": ID,
            "session_id": ID,
            "generation_id": prompt,
            "tool_use_id": f"call\n{number}",
            "cursor_version": "2026.09.10",
            "model": "claude-sonnet-4-6",
            "workspace_roots": ["/work/shop"],
        }
        for agent in through:
            machine.spool(mark + json.dumps(payload).encode(), start + number, "", agent, event)


def test_a_transcript_alone_claims_no_outcome_for_a_command(machine):
    write_turn(machine, "Fix the cart.")
    report = machine.report()
    [listed] = machine.json("list", "--json")
    assert (listed["project"], listed["started_at"]) == ("shop", "2026-12-01T12:00:00.000Z")
    assert [step.label for step in machine.timeline()[1]] == [
        *("Fix the cart.", "Edit cart.py", "pytest -q", "Fixed.")
    ]
    assert (listed["tests"], report.cost_usd, report.timeline[-1].status) == (None, None, "skipped")
    assert End.UNRECORDED in {step.action.stopped for step in machine.tools()}


@pytest.mark.parametrize("mark", [b"", codecs.BOM_UTF8], ids=["plain", "as on Windows"])
@pytest.mark.parametrize("through", [["cursor"], ["claude-code"], ["cursor", "claude-code"]])
def test_its_payloads_make_one_session_through_whichever_hooks(machine, through, mark):
    write_turn(machine, "Fix the cart.")
    fire_turn(machine, "Fix the cart.", through=through, mark=mark)
    machine.sync()
    [listed] = machine.json("list", "--json")
    assert (listed["agent"], listed["steps"], listed["cost_usd"]) == ("cursor", 3, 0.0045)
    assert (listed["tests"], listed["had_failing_tests"]) == ({"passed": 3, "failed": 0}, True)
    assert listed["resume"].endswith(f"cursor-agent --resume {ID}")
    assert [step.kind for step in machine.timeline()[1]].count("prompt") == 1


def test_the_transcript_tells_of_turns_before_the_first_hook_and_their_cost_is_unknown(machine):
    write_turn(machine, "Fix the cart.")
    machine.sync()
    write_turn(machine, "Fix it again.", "2:00 PM")
    fire_turn(machine, "Fix it again.", start=NOON + 3605)
    machine.sync()
    prompts = [step.label for step in machine.timeline()[1] if step.kind == "prompt"]
    assert (prompts, len(machine.tools())) == (["Fix the cart.", "Fix it again."], 5)
    assert machine.report().cost_usd is None


def test_vs_codes_payloads_make_one_session_under_copilot(machine):
    shared = {"session_id": ID, "cwd": "/work/shop", "timestamp": "2026-12-01T12:00:00Z"}
    shared["transcript_path"] = f"/x/GitHub.copilot-chat/transcripts/{ID}.jsonl"
    use = {"tool_name": "read_file", "tool_input": {"filePath": "/work/shop/cart.py"}}
    for agent in ("claude-code", "copilot-cli"):
        for event, fields in (
            ("UserPromptSubmit", {"prompt": "Read the cart."}),
            ("PostToolUse", use | {"tool_use_id": "a"}),
        ):
            machine.spool(shared | fields | {"hook_event_name": event}, NOON, agent=agent)
    machine.sync()
    [session] = machine.sessions()
    assert session.agent == "copilot-chat"
    assert [step.label for step in machine.timeline()[1]] == ["Read the cart.", "Read cart.py"]


def test_copilot_clis_payloads_through_claude_codes_hooks_make_no_second_session(machine):
    sample = Sample("copilot-cli/basic")
    machine.copy_in(sample.home)
    for payload, at, _ in sample.hooks:
        machine.spool(payload, at, agent="claude-code")
    machine.sync()
    assert ([s.agent for s in machine.sessions()], len(machine.tools())) == (["copilot-cli"], 5)
