"""Copilot Chat and the older tasks of Cline's extension. These records are model-written."""

import json
import time

import pytest

from recorder.model.checks import Tests
from recorder.model.steps import End
from tests.support.editors import (
    ID,
    RED,
    chat_request,
    chat_terminal,
    write,
    write_chat,
    write_cline_task,
)
from tests.support.samples import sample_home
from tests.support.situations import main_file, rewrite

CART = "/work/shop/cart.py"
SWAP = {"filePath": CART, "oldString": "a = 1", "newString": "a = 2"}
EDITED = "The following files were successfully edited"
RUN = "run_in_terminal", {"command": "pytest"}
USERS = [
    ".config/Code/User",
    ".config/Code - Insiders/User",
    ".vscode-server/data/User",
    ".vscode-server-insiders/data/User",
]


def taken_in(machine):
    machine.sync()
    [session] = machine.sessions()
    assert machine.not_understood() == 0
    return session


@pytest.mark.parametrize("user", USERS)
def test_a_chat_has_its_edits_commands_and_outcomes(machine, user):
    calls = ("replace_string_in_file", SWAP, EDITED), (*RUN, "")
    request = chat_request("r1", "Fix it.", *calls, shown=[chat_terminal("pytest", RED, 1)])
    title = {"kind": 1, "k": ["customTitle"], "v": "The cart"}
    folder = (
        "vscode-remote://ssh-remote%2Bbox/work/shop" if "server" in user else "file:///work/shop"
    )
    write_chat(machine, request, title, user=user, folder=folder)
    session = taken_in(machine)
    assert [(s.label, s.status) for s in machine.tools()] == [
        ("Edit cart.py", "done"),
        ("pytest", "failed"),
    ]
    assert (session.title, session.project.name, session.net.added) == ("The cart", "shop", 1)
    assert (session.is_failing, session.totals.tests) == (True, Tests(2, 1))
    assert "Copilot Chat" not in machine.problems()


def test_a_chat_that_is_saved_whole_reads_like_its_log(machine):
    request = chat_request("r1", "Fix it.", ("replace_string_in_file", SWAP, EDITED))
    log = write_chat(machine, request, folder="file:///c%3A/work/shop")
    log.unlink()
    write(log.with_suffix(".json"), {"requests": [request]})
    session = taken_in(machine)
    assert (session.project.root, len(machine.tools())) == ("c:/work/shop", 1)


def test_a_request_gets_its_steps_once_the_log_has_its_result(machine):
    request = chat_request("r1", "Fix it.", ("replace_string_in_file", SWAP, EDITED))
    result = {"kind": 1, "k": ["requests", 0, "result"], "v": request.pop("result")}
    log = write_chat(machine, request)
    with log.open("a") as file:
        file.write(json.dumps(result)[:40])
    assert (taken_in(machine).turns, machine.tools()) == (1, [])
    with log.open("a") as file:
        file.write(f"{json.dumps(result)[40:]}\n")
    assert (taken_in(machine).state, len(machine.tools())) == ("done", 1)


@pytest.mark.parametrize(
    ("output", "shown", "verdict", "status"),
    [
        ("3 passed in 1s", [], "passing", "stopped"),
        (RED, [], None, "stopped"),
        ("", [], None, "stopped"),
        ("", [chat_terminal("pytest", "", 0)], "passing", "done"),
        ("", [chat_terminal("pytest", isConfirmed={"type": 0})], None, "stopped"),
    ],
)
def test_without_an_exit_status_only_the_output_tells(machine, output, shown, verdict, status):
    write_chat(machine, chat_request("r1", "Test it.", (*RUN, output), shown=shown))
    session = taken_in(machine)
    assert (session.verdict, machine.tools()[0].status) == (verdict, status)
    assert session.has_failing_tests == (output == RED)


@pytest.mark.parametrize(
    ("calls", "shown", "changes"),
    [
        ([("replace_string_in_file", SWAP, "String replacement failed: no match")], [], (0, False)),
        ([("multi_replace_string_in_file", {"replacements": [SWAP]}, EDITED)], [], (1, True)),
        ([("create_file", {"filePath": CART, "content": "a\n"}, EDITED)], [], (1, False)),
        ([], [{"kind": "textEditGroup", "uri": {"fsPath": CART}}], (1, True)),
    ],
)
def test_each_edit_of_a_chat_is_exact_or_marked(machine, calls, shown, changes):
    write_chat(machine, chat_request("r1", "Fix it.", *calls, shown=shown))
    net = taken_in(machine).net
    assert (net.files, net.partial) == changes


def test_a_chats_hooks_and_its_file_are_one_session(machine):
    request = chat_request("r1", "Fix it.", ("replace_string_in_file", SWAP, EDITED))
    shared = {"session_id": ID, "transcript_path": f"/x/GitHub.copilot-chat/transcripts/{ID}.jsonl"}
    use = {"tool_name": "replace_string_in_file", "tool_input": SWAP, "tool_use_id": "r1-0"}
    for n, (event, fields) in enumerate(
        [("UserPromptSubmit", {"prompt": "Fix it."}), ("PostToolUse", use)]
    ):
        at = request["timestamp"] / 1000 + n + 0.1
        machine.spool(shared | fields | {"hook_event_name": event}, at, agent="copilot-cli")
    write_chat(machine, request)
    session = taken_in(machine)
    assert (session.turns, len(machine.tools()), session.net.added) == (1, 1, 1)


@pytest.mark.parametrize("user", USERS)
def test_an_older_task_of_cline_has_its_edits_commands_and_outcomes(machine, user):
    def answered(text):
        return "api_req_started", {"request": f"[tool for 'x'] Result:\n\n{text}", "cost": 0.01}

    blocks = "------- SEARCH\na = 1\n=======\na = 2\n+++++++ REPLACE"
    edit = "tool", {"tool": "editedExistingFile", "path": "cart.py", "content": blocks}
    file = write_cline_task(
        machine,
        *(edit, answered("The user denied this operation.")),
        *(edit, answered("The content was successfully saved to cart.py.")),
        *(("command", "pytestREQ_APP"), ("command_output", RED), answered("Command executed.")),
        user=user,
    )
    write(file.parents[2] / "settings/cline_mcp_settings.json", {"key": "decoy"})
    write(file.with_name("api_conversation_history.json"), ["walrus"])
    session = taken_in(machine)
    assert [(step.label, step.action.stopped) for step in machine.tools()] == [
        ("Edit cart.py", End.DENIED),
        ("Edit cart.py", None),
        ("pytest", End.UNRECORDED),
    ]
    assert (session.project.name, session.net.added, session.is_failing) == ("shop", 1, True)
    with machine.archive() as archive:
        kept = b"".join(record.data for _, record in archive.recording(session.id).records())
    assert (b"walrus" in kept, b"decoy" in kept) == (True, False)
    assert "Cline: found" in machine.run("doctor", ok=None).stdout


@pytest.mark.parametrize(("source", "problems"), [("vscode", set()), ("cli", {"Cline"})])
def test_doctor_blames_no_hook_that_cannot_fire(machine, source, problems):
    machine.copy_in(sample_home("cline/basic"))
    file = main_file(machine)
    document = json.loads(file.read_text())
    for number, message in enumerate(document["messages"]):
        message["ts"] = time.time() * 1000 + 30_000 + number
    write(file, document)
    manifest = file.with_name(f"{file.parent.name}.json")
    rewrite(manifest, lambda text: json.dumps(json.loads(text) | {"source": source}))
    machine.run("install", "cline")
    machine.sync()
    assert machine.problems() - {"Claude Code"} == problems


@pytest.mark.parametrize("agent", ["copilot-chat", "cline"])
def test_what_was_read_in_an_excluded_folder_stays_out(machine, agent):
    machine.configure('[capture]\nexclude = ["/work/client"]')
    path = "/work/client/plan.txt"
    if agent == "cline":
        read = "tool", {"tool": "readFile", "path": path}
        file = write_cline_task(machine, read, ("api_req_started", {"request": "walrus"}))
        write(file.with_name("api_conversation_history.json"), ["walrus"])
    else:
        write_chat(machine, chat_request("r1", "Go", ("read_file", {"filePath": path}, "walrus")))
    machine.sync()
    with machine.archive() as archive:
        ids = [folder.name for folder in machine.folders.vault.iterdir()]
        kept = b"".join(one.data for id in ids for _, one in archive.recording(id).records())
    assert b"walrus" not in kept


@pytest.mark.parametrize("mark", ["fork", "restoredFromSessionId", "other"])
def test_what_a_fork_of_cline_has_copied_counts_nowhere(machine, mark):
    machine.copy_in(sample_home("cline/basic"))
    file = main_file(machine)
    document, manifest = json.loads(file.read_text()), file.with_name(f"{file.parent.name}.json")
    started = {"started_at": "2026-12-30T10:00:00Z", "metadata": {mark: "1"}}
    write(manifest, json.loads(manifest.read_text()) | started)
    again = {"id": "again", "role": "user", "content": "<user_input>Again.</user_input>"}
    write(file, {"messages": [*document["messages"], again | {"ts": 1_798_700_000_000}]})
    session = taken_in(machine)
    assert (session.turns, session.totals.tool_calls) == ((2, 5) if mark == "other" else (1, 0))
