import json
import os
import time

import pytest

from recorder.model import checks
from recorder.model.totals import Usage
from tests.support.claude import Transcript, red_to_green

BASH = {"tool_name": "Bash", "tool_input": {"command": "pytest"}}


def labels(machine):
    machine.sync()
    return [(step.label, step.status) for step in machine.timeline()[1]]


@pytest.mark.parametrize(
    "opening",
    [
        "<command-name>/clear</command-name>",
        "<local-command-stdout>ok</local-command-stdout>",
        "<bash-input>ls</bash-input>",
        "<system-reminder>Injected.</system-reminder>",
        "<command-message>init</command-message>\n<command-name>/init</command-name>",
    ],
)
def test_the_title_is_the_first_thing_a_person_typed(machine, opening):
    session = Transcript(machine).user("Caveat", isMeta=True).prompt(opening)
    session.prompt("<ide_opened_file>a.py</ide_opened_file>\nFix the cart").answer()
    assert machine.own_words().request == machine.sessions()[0].title == "Fix the cart"


def test_a_reply_over_many_lines_counts_once_with_its_largest_output(machine):
    session = Transcript(machine, "Go")
    for output in (1, 1, 250):
        session.answer(id="msg_1", usage={"input_tokens": 10, "output_tokens": output})
    machine.sync()
    assert machine.timeline()[0].totals.usage == (("claude-sonnet-4-6", Usage(10, 250)),)


def test_bad_bytes_become_replacement_characters_and_are_kept_raw(machine):
    session = Transcript(machine, "half \ud83d pair").bash("echo REDACTED")
    raw = b"\xef\xbb\xbf" + session.path.read_bytes().replace(b"REDACTED", b"\xff").replace(
        b"\n", b"\r\n"
    )
    session.path.write_bytes(raw)
    assert labels(machine) == [("half \ufffd pair", "done"), ("echo \ufffd", "done")]
    machine.run("export", "last", "out")
    assert next((machine.home / "out").rglob("*.jsonl")).read_bytes() == raw


def test_lines_that_cannot_be_read_are_counted_and_stop_nothing(machine):
    session = Transcript(machine, "Go")
    with session.path.open("a") as file:
        file.write('not json\n[1]\n{"type": "user", "message": 3}\n\n{"type": "new-kind"}\n')
        file.write('{"type": "user", "x": ' + "[" * 100_000 + "\n")
    session.user("x", timestamp="0001-01-01").bash("ls", "x" * 15_000_000).bash("pwd")
    assert [label for label, _ in labels(machine)] == ["Go", "ls", "pwd"]
    assert machine.not_understood() == 6


def test_sync_names_a_file_that_gives_no_steps(machine):
    Transcript(machine).line("new-kind")
    machine.run("sync")
    assert (machine.not_understood(), machine.sessions()) == (1, [])
    assert machine.json("list", "--json") == []


def test_a_last_line_without_its_line_feed_is_read_once(machine):
    session = Transcript(machine, "Go").bash("ls")
    session.path.write_bytes(session.path.read_bytes()[:-1])
    before = labels(machine)
    with session.path.open("a") as file:
        file.write("\n")
    assert before == labels(machine) == [("Go", "done"), ("ls", "done")]


def test_steps_keep_their_order_when_the_clock_is_set_back(machine):
    Transcript(machine, "One").bash("first").answer().wait(-3600).prompt("Two").bash(
        "second"
    ).answer()
    assert [label for label, _ in labels(machine)] == [
        "One",
        "first",
        "Done.",
        "Two",
        "second",
        "Done.",
    ]
    assert machine.timeline()[0].totals.worked_seconds == 6


def test_a_summary_at_the_end_of_spilled_output_is_found_even_if_it_comes_late(machine):
    session = Transcript(machine, "Go")
    spilled = session.path.with_suffix("") / "tool-results" / "b1.txt"
    session.bash(
        "pytest | cat", "<persisted-output>", details={"persistedOutputPath": str(spilled)}
    )
    machine.sync()
    spilled.parent.mkdir(parents=True)
    spilled.write_text("." * 50_000 + "\n4 failed, 9 passed in 2.00s\n")
    machine.sync()
    assert [(step.status, step.tests) for step in machine.tools()] == [
        ("failed", checks.Tests(9, 4))
    ]


def test_a_background_test_run_gets_its_result_from_a_later_turn(machine):
    session = Transcript(machine, "Go", at=time.time() - 60)
    session.bash("pytest", details={"backgroundTaskId": "b1"}).answer()
    machine.sync()
    assert machine.timeline()[0].state == machine.tools()[0].status == "waiting"
    output = "<status>completed</status><exit_code>0</exit_code><output>\n7 passed in 9s\n</output>"
    session.prompt("And?").tool("TaskOutput", {"task_id": "b1"}, output).answer()
    machine.sync()
    assert (machine.tools()[0].status, machine.tools()[0].tests) == ("done", checks.Tests(7, 0))
    assert machine.timeline()[0].state == "done"


def test_a_subagent_in_the_main_file_goes_under_the_step_that_started_it(machine):
    session = Transcript(machine, "Go").call("Task", {"description": "Look"})
    task = session.call_id
    session.user("Look around", isSidechain=True)
    session.call("Bash", {"command": "ls"}, isSidechain=True, parentUuid="x")
    session.result(isSidechain=True, parentUuid="y").call_id = task
    session.result().answer()
    machine.sync()
    assert [(step.label, step.depth) for step in machine.tools()] == [("Task Look", 0), ("ls", 1)]


def test_hooks_without_ids_make_steps_that_the_transcript_replaces(machine):
    session = Transcript(machine, at=time.time() - 60)
    start = session.at
    machine.spool(session.hook("UserPromptSubmit", prompt="Go"), start + 0.9)
    machine.spool(session.hook("PreToolUse", **BASH), start + 2.1)
    machine.spool(session.hook("Notification", message="Claude needs your permission"), start + 2.2)
    assert labels(machine) == [("Go", "done"), ("pytest", "needs_you")]
    output = {"stdout": "3 passed in 0.1s"}
    machine.spool(session.hook("PostToolUse", tool_response=output, **BASH), start + 2.9)
    assert labels(machine) == [("Go", "done"), ("pytest", "done")]
    session.prompt("Go").bash("pytest", output["stdout"])
    assert labels(machine) == [("Go", "done"), ("pytest", "done")]
    assert machine.tools()[0].key == session.call_id


def test_a_permission_request_needs_you_until_the_tool_starts(machine):
    session = Transcript(machine, "Go", at=time.time() - 4).call("Bash", BASH["tool_input"])
    machine.spool(session.hook("PermissionRequest", **BASH), pid=os.getpid())
    assert labels(machine)[-1] == ("pytest", "needs_you")
    assert machine.timeline()[0].state == "needs_you"
    session.wait(2).line("call-started", toolUseId=session.call_id)
    assert labels(machine)[-1] == ("pytest", "running")


def test_a_call_that_only_the_batch_hook_mentions_is_a_step(machine):
    session = Transcript(machine)
    calls = [
        BASH | {"tool_use_id": "a", "tool_response": "<tool_use_error>Invalid</tool_use_error>"},
        BASH | {"tool_use_id": "b", "tool_response": "Permission to use Bash has been denied."},
    ]
    machine.spool(session.hook("PostToolBatch", tool_calls=calls))
    assert labels(machine) == [("pytest", "failed"), ("pytest", "stopped")]
    assert machine.report().cost_usd is None


@pytest.mark.parametrize(
    ("pid", "silence", "state"),
    [("own", 0, "running"), (999_999_999, 0, "stopped"), ("", 0, "running"), ("", 3600, "stopped")],
)
def test_an_agent_lives_by_its_pid_or_else_by_its_silence(machine, pid, silence, state):
    payload = Transcript(machine).hook("PreToolUse", tool_use_id="a", **BASH)
    machine.spool(payload, time.time() - silence, os.getpid() if pid == "own" else pid)
    assert labels(machine) == [("pytest", state)]
    assert machine.timeline()[0].state == state


def test_a_pid_that_a_younger_process_has_taken_is_not_the_agent(machine):
    payload = Transcript(machine).hook("PreToolUse", tool_use_id="a", **BASH)
    machine.spool(payload, time.time() - 30 * 86400, os.getpid())
    assert labels(machine) == [("pytest", "stopped")]


def test_payloads_of_nobody_are_kept_but_make_no_session(machine):
    cursor = Transcript(machine).hook("PreToolUse", cursor_version="2", tool_use_id="a", **BASH)
    for payload in (cursor, b"not json", {"session_id": "../../escape"}):
        machine.spool(payload)
    machine.sync()
    assert machine.sessions() == list(machine.folders.spool.iterdir()) == []
    with machine.archive() as archive:
        [folder] = machine.folders.vault.iterdir()
        kept = [record.data for _, record in archive.recording(folder.name).records()]
    assert kept[1:3] == [json.dumps(cursor).encode(), b"not json"]


def test_neither_a_payload_nor_a_link_makes_us_copy_another_file(machine):
    private = machine.home / "private.jsonl"
    private.write_text("private\n")
    session = red_to_green(machine)
    (session.path.with_suffix("") / "subagents").mkdir(parents=True)
    (session.path.with_suffix("") / "subagents" / "agent-a.jsonl").symlink_to(private)
    machine.spool(session.hook("Stop", transcript_path=str(private)))
    machine.sync()
    with machine.archive() as archive:
        copied = archive.recording(machine.sessions()[0].id).files
    assert copied == [f"projects/-work-shop/{session.id}.jsonl"]


def test_counts_that_another_tool_saved_as_floats_or_text_are_read(machine):
    Transcript(machine, "Go").answer(usage={"input_tokens": 1000.0, "output_tokens": "100"})
    assert machine.report().cost_usd == 0.0045


@pytest.mark.parametrize("duration", ["nan", "inf"])
def test_a_duration_that_is_no_number_does_not_reach_the_timeline(machine, duration):
    session = Transcript(machine, "Go").bash("ls")
    use = {"tool_name": "Bash", "tool_use_id": session.call_id, "duration_ms": duration}
    machine.spool(session.hook("PostToolUse", **use), at=session.at)
    machine.sync()
    assert [step.seconds for step in machine.tools()] == [1]


@pytest.mark.parametrize("details", [7, True, "text", [{"a": 1}], {"stdout": 7}, {"agentId": []}])
def test_other_uses_of_our_field_names_lose_no_step(machine, details):
    session = Transcript(machine, "Go").tool("mcp__shop__find", {}, "found", details=details)
    session.line("system", subtype="turn_duration", message=details)
    assert machine.sync().failures == 0
    assert machine.told == []
    assert [step.status for step in machine.tools()] == ["done"]
    assert machine.timeline()[0].end == "answered"


def test_the_branch_commits_and_plan_are_those_of_the_end(machine):
    session = Transcript(machine, "Go")
    session.extra = {"gitBranch": "main"}
    todos = [{"status": status} for status in ("completed", "in_progress", "pending")]
    session.tool("TodoWrite", {"todos": todos}).bash("git commit -m a", "[main 1a2b3c4] a")
    session.bash("cat log.txt", "[main 9999999] only quoted").tool("TaskCreate", {"subject": "x"})
    session.extra = {"gitBranch": "fix/cart"}
    for id, status in ("1", "completed"), ("1", "completed"), ("2", "deleted"):
        session.tool("TaskUpdate", {"taskId": id, "status": status})
    session.bash("git commit -m b", "[detached HEAD 5d6e7f8] b").answer()
    machine.sync()
    [listed] = machine.json("list", "--json")
    assert (listed["branch"], listed["commits"]) == ("fix/cart", ["1a2b3c4", "5d6e7f8"])
    assert listed["plan"] == {"done": 2, "total": 3}


def test_a_rewind_to_before_the_first_prompt_is_marked(machine):
    session = Transcript(machine).user("Break it.", parentUuid=None).pytest(2, 1).answer()
    session.user("Start again.", parentUuid=None).answer()
    machine.sync()
    prompts = [step for step in machine.timeline()[1] if step.opens_turn]
    assert [step.rewound for step in prompts] == [True, False]
    assert machine.sessions()[0].checks == ()
