"""Model-written sessions of the agents that cannot be run here."""

import json

ID = "0b9f3c52-7a41-4d6e-9c11-5e2f8a7d3b60"
NOON_MS = 1_796_126_400_000
RED = "FAILED test_cart.py::test_discount\n1 failed, 2 passed in 0.1s"
PATCH = "*** Begin Patch\n*** Update File: /work/shop/cart.py\n@@\n-a = 1\n+a = 2\n*** End Patch"


def write(file, content):
    """A list is written as JSON lines."""
    file.parent.mkdir(parents=True, exist_ok=True)
    records = content if file.suffix == ".jsonl" else [content]
    file.write_text("".join(f"{json.dumps(record)}\n" for record in records))
    return file


def chat_request(id, text, *calls, shown=(), at=NOON_MS):
    """Each call is a tool's name, its arguments and its answer."""
    functions = [
        {"id": f"{id}-{n}", "name": name, "arguments": json.dumps(given)}
        for n, (name, given, _) in enumerate(calls)
    ]
    metadata = {
        "toolCallRounds": [{"response": "", "toolCalls": functions}, {"response": "Done."}],
        "toolCallResults": {
            f"{id}-{n}": {"content": [{"value": c[2]}]} for n, c in enumerate(calls)
        },
        "promptTokens": 9000,
        "outputTokens": 100,
    }
    return {
        "requestId": id,
        "timestamp": at,
        "message": {"text": text},
        "modelId": "copilot/claude-sonnet-4-5",
        "response": list(shown),
        "result": {"timings": {"totalElapsed": 5000}, "metadata": metadata},
    }


def chat_terminal(command, output="", code=None, **fields):
    data = {"commandLine": {"original": command}, "terminalCommandOutput": {"text": output}}
    data |= {} if code is None else {"terminalCommandState": {"exitCode": code}}
    part = {"kind": "toolInvocationSerialized", "toolCallId": f"shown {command}"}
    return part | {"toolSpecificData": data} | fields


def write_chat(machine, *changes, user=".config/Code/User", folder="file:///work/shop"):
    """Each change is a request to add, or an entry of VS Code's log."""
    storage = machine.home / user / "workspaceStorage/5f2a"
    write(storage / "workspace.json", {"folder": folder})
    log = [one if "kind" in one else {"kind": 2, "k": ["requests"], "v": [one]} for one in changes]
    start = {"kind": 0, "v": {"version": 3, "sessionId": ID, "requests": []}}
    return write(storage / f"chatSessions/{ID}.jsonl", [start, *log])


def write_cline_task(machine, *shown, user=".config/Code/User"):
    """Each is the kind of a message and its text."""
    task = machine.home / user / f"globalStorage/saoudrizwan.claude-dev/tasks/{NOON_MS}"
    start = {"request": "# Current Working Directory (/work/shop) Files", "tokensIn": 9}
    said = [("task", "Fix it."), ("api_req_started", start), *shown, ("completion_result", "Done.")]
    messages = [
        {
            "ts": NOON_MS + n,
            "say": kind,
            "text": text if isinstance(text, str) else json.dumps(text),
        }
        for n, (kind, text) in enumerate(said)
    ]
    return write(task / "ui_messages.json", messages)


def write_cursor(machine, prompt, *uses):
    stamp = "<timestamp>Tuesday, Dec 1, 2026, 1:00 PM (UTC+1)</timestamp>\n"
    blocks = [{"type": "tool_use", "name": name, "input": given} for name, given in uses]
    said = [("user", {"type": "text", "text": f"{stamp}{prompt}"})]
    said += [("assistant", block) for block in [*blocks, {"type": "text", "text": "Done."}]]
    return write(
        machine.home / f".cursor/projects/work-shop/agent-transcripts/{ID}/{ID}.jsonl",
        [{"role": role, "message": {"content": [block]}} for role, block in said],
    )
