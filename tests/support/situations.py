"""Puts each agent into each situation of the table in docs/agents.md.

A function here leaves the agent's files in the home folder, and returns how they were made: `RAN`
by the real program, or model-written after its `SOURCE` or other people's `NOTES`. It returns None
for an agent that does not record the situation. `test_situations` says what must then hold.
"""

import json
import re
import shutil
import sqlite3
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path

from tests.support import editors
from tests.support.claude import Transcript
from tests.support.editors import PATCH, RED, chat_request, chat_terminal, write_chat, write_cursor
from tests.support.samples import sample_home

RAN, SOURCE, NOTES = "Ran", "Source", "Notes"
FAULTS = Path(__file__).parents[1] / "agents/faults"
PROMPT = "The discount test is failing. Fix it and commit."
LATE = "2026-12-29T23:00:00.000Z"
_TIME = re.compile(r'(?<=")\d{4}-\d\d-\d\dT[\d:.]+Z(?=")|(?<=[:,( ])1\d{12}\b')


def recorded(machine, name, how=RAN):
    machine.copy_in(sample_home(name) if "/" in name else FAULTS / name)
    return how


def basic(machine, agent):
    """The recording of the usual task, by its main file."""
    recorded(machine, f"{agent}/{'a-basic' if agent == 'claude-code' else 'basic'}")
    return main_file(machine)


def main_file(machine):
    files = (
        file for file in machine.home.glob(".*/**/*") if file.suffix in (".jsonl", ".json", ".db")
    )
    return max(files, key=lambda file: file.stat().st_size)


def rewrite(file, change):
    """`change` is given the text, which for a database is its dump."""
    if file.suffix != ".db":
        text = file.read_text()
        assert change(text) != text
        file.write_text(change(text))
        return
    with closing(sqlite3.connect(file)) as database:
        dump = "\n".join(database.iterdump())
    assert change(dump) != dump
    file.unlink()
    with closing(sqlite3.connect(file)) as database:
        database.executescript(change(dump))


def sql(file, statement, *values):
    with closing(sqlite3.connect(file)) as database, database:
        return database.execute(statement, values).fetchall()


def records_in(file):
    return list(map(json.loads, file.read_text().splitlines()))


def append(file, *records):
    editors.write(file, [*records_in(file), *records])


def qwen_line(file, kind, part, **fields):
    line = {"type": kind, "uuid": str(part), "timestamp": LATE, "sessionId": file.stem}
    return line | {"message": {"parts": [part]}} | fields


def qwen_call(file, tool, given, output, **fields):
    answer = {"id": tool, "response": {"output": output}}
    return [
        qwen_line(
            file, "assistant", {"functionCall": {"id": tool, "name": tool, "args": given}}, **fields
        ),
        qwen_line(file, "tool_result", {"functionResponse": answer}, **fields),
    ]


def copilot_line(kind, **data):
    return {"type": kind, "id": f"{kind} {data}", "timestamp": LATE, "data": data}


def copilot_call(tool, given, result, **fields):
    return [
        copilot_line(
            "tool.execution_start", toolCallId=tool, toolName=tool, arguments=given, **fields
        ),
        copilot_line("tool.execution_complete", toolCallId=tool, result=result, **fields),
    ]


def subagent(machine, agent):
    match agent:
        case "claude-code":
            return recorded(machine, "claude-code/b-parallel-subagent")
        case "codex" | "gemini-cli" | "opencode":
            return recorded(machine, f"{agent}/subagent")
        case "cline" | "kilo":
            return recorded(machine, "cline-subagent" if agent == "cline" else "kilo-subagent-cost")
        case "cursor":
            return recorded(machine, "cursor-subagent", NOTES)
        case "pi":
            return recorded(machine, "pi-subagent-run", SOURCE)
        case "copilot-cli":
            start, end = copilot_call("task", {"description": "Check"}, {"content": "It fails."})
            ran = {"content": f"{RED}\n<exited with exit code 1>"}
            own = copilot_call("bash", {"command": "pytest -q"}, ran, parentToolCallId="task")
            append(basic(machine, agent), start, *own, end)
            return NOTES
        case "qwen-code":
            file = basic(machine, agent)
            append(file, *qwen_call(file, "agent", {"description": "Check"}, "It fails."))
            output = f"Command: pytest -q\nOutput: {RED}\nError: (none)\nExit Code: 1\nSignal: 0"
            own = qwen_call(
                file, "run_shell_command", {"command": "pytest -q"}, output, agentId="a1"
            )
            editors.write(file.parents[1] / f"subagents/{file.stem}/agent-a1.jsonl", own)
        case "copilot-chat":
            shown = [chat_terminal("pytest -q", RED, 1, subAgentInvocationId="r1-0")]
            call = "runSubagent", {"description": "Check"}, "It fails."
            write_chat(machine, chat_request("r1", PROMPT, call, shown=shown))
    return SOURCE


def background(machine, agent):
    """A run of the tests fails in the background."""
    match agent:
        case "claude-code":
            session = Transcript(machine, PROMPT).bash("pytest", details={"backgroundTaskId": "b1"})
            news = f"<status>failed</status><exit_code>1</exit_code><output>\n{RED}\n</output>"
            session.tool("TaskOutput", {"task_id": "b1"}, news).answer()
        case "codex":
            return recorded(machine, "codex/long-command")
        case "copilot-cli":
            return recorded(machine, "copilot-background-tests")
        case "qwen-code":
            file = basic(machine, agent)
            started = "Background shell started.\nid: bg_1\npid: 7\noutput file: /tmp/bg_1.output"
            news = "<task-notification><task-id>bg_1</task-id><exit-code>1</exit-code>"
            news += f'<output-tail truncated="false">{RED}</output-tail></task-notification>'
            ran = qwen_call(file, "run_shell_command", {"command": "pytest -q"}, started)
            append(file, *ran, qwen_line(file, "user", {"text": news}, provenance="system"))
        case "gemini-cli":
            calls = [
                (
                    "run_shell_command",
                    {"command": "pytest -q"},
                    "Command moved to background (PID: 7).",
                ),
                ("read_background_output", {"pid": 7}, f"Full Log Output:\n{RED}"),
            ]
            file = basic(machine, agent)
            for name, given, output in calls:
                result = [{"functionResponse": {"response": {"output": output}}}]
                call = {
                    "id": name,
                    "name": name,
                    "args": given,
                    "status": "success",
                    "result": result,
                }
                append(file, {"id": name, "timestamp": LATE, "type": "gemini", "toolCalls": [call]})
        case "opencode":
            recorded(machine, "opencode/v2-basic")
            file = main_file(machine)
            [(session, seq, at)] = sql(
                file, "SELECT session_id, max(seq), time_created FROM session_message"
            )
            running = {"status": "running", "shellID": "s1"}
            state = {"status": "completed", "input": {"command": "pytest -q"}, "metadata": running}
            call = {"content": [{"type": "tool", "id": "c1", "name": "shell", "state": state}]}
            news = {"text": RED, "metadata": {"shellID": "s1", "exit": 1}}
            for n, (kind, data) in enumerate([("assistant", call), ("synthetic", news)], 1):
                columns = "id, session_id, type, seq, time_created, time_updated, data"
                row = f"msg_z{n}", session, kind, seq + n, at + n, at + n, json.dumps(data)
                sql(file, f"INSERT INTO session_message ({columns}) VALUES (?,?,?,?,?,?,?)", *row)
        case _:
            return None
    return SOURCE


def editing(machine, agent):
    """One line of cart.py changes, by `apply_patch` where the agent has it."""
    match agent:
        case "cline":
            return recorded(machine, "cline-apply-patch")
        case "cursor":
            read = "Read", {"path": "/work/shop/cart.py"}
            write_cursor(machine, PROMPT, read, ("ApplyPatch", PATCH))
            return NOTES
        case "copilot-chat":
            write_chat(
                machine, chat_request("r1", PROMPT, ("apply_patch", {"input": PATCH}, "Done"))
            )
            return SOURCE
        case "copilot-cli":
            patch = json.dumps(PATCH.replace("/work/", "/home/sam/"))
            start = r'("toolName": ?)"edit"(, ?"arguments": ?)\{.*?\}'
            rewrite(
                basic(machine, agent),
                lambda text: re.sub(start, lambda m: f'{m[1]}"apply_patch"{m[2]}{patch}', text),
            )
            return NOTES
        case "opencode" | "kilo":
            file = basic(machine, agent)
            [(id, data)] = sql(
                file, """SELECT id, data FROM part WHERE data LIKE '%"tool":"edit"%'"""
            )
            part = json.loads(data) | {"tool": "apply_patch"}
            state = part["state"]
            patched = {"filePath": state["input"]["filePath"], "patch": state["metadata"]["diff"]}
            state |= {"input": {"patchText": PATCH}, "metadata": {"files": [patched]}}
            sql(file, "UPDATE part SET data = ? WHERE id = ?", json.dumps(part), id)
            return SOURCE
    basic(machine, agent)
    return RAN


def undo(machine, agent):
    """The person takes back the turn that ran the tests."""
    match agent:
        case "claude-code":
            session = Transcript(machine, "Hello").answer()
            before = records_in(main_file(machine))[-1]["uuid"]
            session.user(PROMPT, parentUuid=before)
            session.pytest(2, 1).answer()
            session.user("Again.", parentUuid=before)
            session.answer()
        case "opencode":
            return recorded(machine, "opencode-2-undo")
        case "kilo":
            file = basic(machine, agent)
            revert = {"messageID": sql(file, "SELECT min(id) FROM message")[0][0], "snapshot": "1"}
            sql(file, "UPDATE session SET revert = ?", json.dumps(revert))
        case "codex":
            rollback = {"type": "thread_rolled_back", "num_turns": 1}
            append(
                basic(machine, agent), {"timestamp": LATE, "type": "event_msg", "payload": rollback}
            )
        case "gemini-cli":
            file = basic(machine, agent)
            first = next(
                r for r in records_in(file) if r.get("type") == "user" and PROMPT in str(r)
            )
            append(file, {"$rewindTo": first["id"]})
        case "pi":
            file = basic(machine, agent)
            first = next(r for r in records_in(file) if r.get("message", {}).get("role") == "user")
            append(file, first | {"timestamp": LATE, "id": "again"})
        case "qwen-code":
            append(
                basic(machine, agent),
                {"timestamp": LATE, "type": "system", "subtype": "rewind", "uuid": "a"},
            )
        case "copilot-cli":
            file = basic(machine, agent)
            first = next(r for r in records_in(file) if r["type"] == "user.message")
            append(file, copilot_line("session.snapshot_rewind", upToEventId=first["id"]))
            return NOTES
        case "copilot-chat":
            ran = chat_request("r1", PROMPT, shown=[chat_terminal("pytest", RED, 1)])
            again = chat_request("r2", "Again.", at=editors.NOON_MS + 60_000)
            write_chat(machine, ran, {"kind": 2, "k": ["requests"], "i": 0, "v": [again]})
        case _:
            return None
    return SOURCE


def resumed(machine, agent):
    """The later half of the session happens a day later."""

    def moment(text):
        return int(text) / 1000 if text.isdigit() else datetime.fromisoformat(text).timestamp()

    def shifted(text):
        times = sorted(map(moment, _TIME.findall(text)))

        def later(found):
            if moment(found[0]) <= times[len(times) // 2]:
                return found[0]
            if found[0].isdigit():
                return str(int(found[0]) + 86_400_000)
            return f"{datetime.fromisoformat(found[0]) + timedelta(1):%FT%T.%f}Z"

        return _TIME.sub(later, text)

    match agent:
        case "cursor":
            return None
        case "copilot-cli":
            recorded(machine, "copilot-resumed-next-day")
        case "copilot-chat":
            later = chat_request("r2", "Again.", at=editors.NOON_MS + 86_400_000)
            write_chat(machine, chat_request("r1", PROMPT), later)
        case _:
            rewrite(basic(machine, agent), shifted)
    return SOURCE


def moved(machine, agent):
    """It is taken in, and then archived, or moved with its project."""
    if agent in ("cline", "copilot-cli"):
        return None
    editing(machine, agent)
    file = main_file(machine)
    machine.sync()
    match agent:
        case "opencode" | "kilo":
            sql(file, "UPDATE session SET time_archived = 1, time_updated = time_updated + 1")
        case "codex" | "qwen-code":
            folder = (
                machine.home / ".codex/archived_sessions"
                if agent == "codex"
                else file.parent / "archive"
            )
            folder.mkdir()
            shutil.move(file, folder)
        case _:
            project = file.parents[{"cursor": 2, "gemini-cli": 1, "copilot-chat": 1}.get(agent, 0)]
            project.rename(project.with_name("elsewhere"))
    return NOTES if agent == "cursor" else SOURCE


def wrapped(machine, agent):
    """The agent adds the word "walrus" to the prompt, or says it in a message of its own."""
    wrappings = {
        "claude-code": "<system-reminder>walrus</system-reminder>{}",
        "cline": '{}\n<file_content path="a.txt">walrus</file_content>',
        "gemini-cli": "{}\n--- Content from referenced files ---\nwalrus",
        "qwen-code": "{}\n--- Content from referenced files ---\nwalrus",
        "pi": '<skill name="fix" location="/s/SKILL.md">\nwalrus\n</skill>\n\n{}',
        "codex": "# Files mentioned by the user:\n\n## walrus: /w\n\n## My request for Codex:\n{}",
    }
    match agent:
        case "copilot-cli":
            recorded(machine, "copilot-autopilot")
            reminder = "You have not yet marked the task as complete. walrus"
            hook = {
                "hook_event_name": "UserPromptSubmit",
                "session_id": main_file(machine).parent.name,
            }
            machine.spool(hook | {"prompt": reminder}, agent=agent)
            return RAN
        case "cursor":
            write_cursor(
                machine, f"<attached_files>walrus</attached_files><user_query>{PROMPT}</user_query>"
            )
            return NOTES
        case "copilot-chat":
            write_chat(
                machine, chat_request("r1", PROMPT) | {"variableData": {"variables": ["walrus"]}}
            )
        case "opencode" | "kilo":
            return None
        case "claude-code":
            Transcript(machine, wrappings[agent].format(PROMPT)).answer()
        case _:
            whole = json.dumps(wrappings[agent].format(PROMPT))[1:-1]
            rewrite(basic(machine, agent), lambda text: text.replace(PROMPT, whole))
    return SOURCE


def ends_by_tool(machine, agent):
    match agent:
        case "claude-code":
            Transcript(machine, PROMPT).tool("StructuredOutput", {"fixed": True})
        case "copilot-cli":
            return recorded(machine, "copilot-autopilot")
        case "copilot-chat":
            write_chat(machine, chat_request("r1", PROMPT, ("task_complete", {}, "Done")))
        case "qwen-code":
            file = basic(machine, agent)
            append(file, *qwen_call(file, "structured_output", {}, "Accepted"))
        case "cline":
            file = basic(machine, agent)
            document = json.loads(file.read_text())
            last = document["messages"][-1]
            use = {
                "type": "tool_use",
                "id": "s",
                "name": "submit_and_exit",
                "input": {"summary": "Fixed."},
            }
            answer = {
                "id": "end",
                "role": "user",
                "content": [{"type": "tool_result", "tool_use_id": "s"}],
            }
            document["messages"][-1:] = [last | {"content": [use]}, {"ts": last["ts"] + 1} | answer]
            editors.write(file, document)
        case "opencode" | "kilo":
            file = basic(machine, agent)
            rewrite(
                file,
                lambda dump: dump.replace(
                    '"finish":"stop"', '"finish":"tool-calls","structured":{}'
                ),
            )
            ended = """SELECT id FROM message WHERE data LIKE '%"structured"%'"""
            sql(file, f"DELETE FROM part WHERE message_id IN ({ended})")
        case _:
            return None
    return SOURCE


def own_folders(machine, agent):
    """A session in a removed worktree writes a plan. All agents' places hold for any session."""
    places = {
        "claude-code": ("shop/.claude/worktrees/otter", ".claude/plans/a.md"),
        "cline": (".cline/worktrees/a1b2/shop", ".cline/data/sessions/1/a.md"),
        "codex": (".codex/worktrees/a1b2/shop", ".codex/memories/a.md"),
        "copilot-chat": ("shop.worktrees/otter", ".config/Code/User/workspaceStorage/1/plan.md"),
        "copilot-cli": ("copilot-worktrees/shop/otter", ".copilot/session-state/1/plan.md"),
        "cursor": (".cursor/worktrees/shop/a1b", ".cursor/plans/a.plan.md"),
        "gemini-cli": ("shop/.gemini/worktrees/otter", ".gemini/tmp/shop/plans/a.md"),
        "kilo": ("shop/.kilo/worktrees/otter", "shop/.kilo/worktrees/otter/.kilo/plans/a.md"),
        "opencode": ("shop", ".local/share/opencode/plans/a.md"),
        "qwen-code": ("shop/.qwen/worktrees/otter", ".qwen/plans/a.md"),
    }
    if agent not in places:
        return None
    worktree, plan = (f"/home/sam/{place}" for place in places[agent])
    Transcript(machine, PROMPT, cwd=worktree).pytest(2, 1).edit(plan).answer()
    return NOTES if agent in ("copilot-chat", "copilot-cli", "cursor") else SOURCE
