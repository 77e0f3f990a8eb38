"""The real agents, run by the rig against a scripted model."""

import difflib
import json
import re
import shutil
import subprocess
import sys
from itertools import islice
from pathlib import Path

import jsonschema_rs
import pytest

from recorder.system.folders import Folders
from tests.app.test_control import traces_of
from tests.support import needs
from tests.support.machine import SCRIPTS

pytestmark = pytest.mark.slow


@pytest.fixture
def rig(machine, tmp_path):
    needs.root()
    for program in ("unshare", "ip", "git", "node", "npm", "tmux"):
        needs.program(program)
    home = tmp_path / "rig home"
    shutil.copytree(machine.folders.rules, home / ".cache" / "stepreel" / "rules")
    only_stepreel = tmp_path / "bin"
    only_stepreel.mkdir()
    (only_stepreel / "stepreel").symlink_to(Path(SCRIPTS, "stepreel"))
    # A version manager's shim would not find Node from a scratch home.
    environment = {"PATH": needs.OUTER_PATH, "HOME": str(machine.home), **needs.RIG_VARIABLES}

    def run(*options, agent="claude-code", as_scripted=True):
        if agent == "gemini-cli" and not (settings := home / ".gemini/settings.json").exists():
            # It lists its two built-in skills in whichever order the disk answers.
            settings.parent.mkdir(parents=True, exist_ok=True)
            settings.write_text(json.dumps({"skills": {"disabled": ["antigravity-support"]}}))
        command = [sys.executable, needs.shared("rigs/run"), agent, home]
        done = subprocess.run(
            [*command, "--path", only_stepreel, *options],
            env=environment,
            capture_output=True,
            text=True,
        )
        assert as_scripted in (None, done.returncode == 0), done.stderr
        return done.stdout, (home / ".rig" / "requests.json").read_text()

    run.home = home
    return run


def without_what_differs_between_runs(requests):
    for varying in (
        r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}",
        r"(?<=_)[0-9a-f]{20,}|(?<=_)\d{13}",
        r"[0-9a-f]{7}(?=\] | Add cart)",
        r"\d{4}-\d\d-\d\d(T[\d:.]+)?|\w+day, \w+ \d+, \d{4}",  # Midnight may come between.
        r"in \d+\.\d+s|Wall time [\d.]+|PGID: \d+|<total_tokens>\d+",
        r"\\n\\nAI attribution note skipped: [^\"]*",  # Qwen Code's, on a busy machine.
        # Codex's, in JSON that is inside a string.
        r"(chunk_id|wall_time_seconds|_unix_ms|latest_git_commit_hash)\\\":(\\\")?[\w.-]+",
    ):
        requests = re.sub(varying, "", requests)
    return json.loads(requests)


def assert_sent_the_same(without_hook, with_hook):
    one, other = map(without_what_differs_between_runs, (without_hook, with_hook))
    lines = (json.dumps(sent, indent=0).replace("\\n", "\n").split("\n") for sent in (one, other))
    assert one == other, "\n".join(islice(difflib.unified_diff(*lines, lineterm=""), 60))
    assert len(one) >= 6


def test_the_real_agent_is_recorded_and_the_model_is_sent_the_same(rig):
    _, without_hook = rig()
    shutil.rmtree(rig.home / ".claude" / "projects")
    output, with_hook = rig(
        "--before", "stepreel install", "--after", "stepreel report last --names"
    )

    report = json.loads(output)
    schema = json.loads(needs.shared("contracts/schemas/report/session.v1.json").read_text())
    jsonschema_rs.validate(schema, report, validate_formats=True)
    assert [(step["title"], step["status"], step["tests"]) for step in report["timeline"]] == [
        ("Read cart.py", "passed", None),
        ("Run pytest", "failed", {"passed": 2, "failed": 1}),
        ("Edit cart.py", "passed", None),
        ("Run pytest", "passed", {"passed": 3, "failed": 0}),
        ("Commit with git", "passed", None),
    ]
    assert (report["source"], report["outcome"], report["cost_usd"]) == ("node", "done", 0.1412)
    assert_sent_the_same(without_hook, with_hook)


def test_an_interactive_session_reaches_the_vault_alone_and_its_wait_is_not_work(rig):
    after = (
        "sleep 6; rm -r ~/.claude/projects; ls ~/.local/share/stepreel/spool; stepreel report last"
    )
    output, _ = rig("--scenario", "permission", "--before", "stepreel install", "--after", after)
    report = json.loads(output)
    assert (report["outcome"], report["proof"]["tests"]) == ("done", {"passed": 1, "failed": 0})
    assert report["cost_usd"] > 0
    assert report["worked_seconds"] < 8  # The approval alone took 8 s.


@pytest.mark.parametrize(
    "agent",
    [
        "cline",
        "codex",
        "copilot-cli",
        "gemini-cli",
        "kilo",
        "opencode",
        "opencode-2",
        "pi",
        "qwen-code",
    ],
)
def test_each_other_real_agent_is_recorded_and_the_model_is_sent_the_same(rig, machine, agent):
    _, without_hook = rig(agent=agent)
    shutil.rmtree(rig.home)
    shutil.copytree(machine.folders.rules, rig.home / ".cache" / "stepreel" / "rules")
    install = f"stepreel install {agent.removesuffix('-2')}"
    after = "sleep 1; stepreel sync; stepreel doctor >~/doctor && stepreel report last"
    output, with_hook = rig("--before", install, "--after", after, agent=agent)
    report = json.loads(output)
    runs = [(step["status"], step["tests"]) for step in report["timeline"] if step["tests"]]
    assert runs == [("failed", {"passed": 2, "failed": 1}), ("passed", {"passed": 3, "failed": 0})]
    assert (len(report["timeline"]), report["outcome"]) == (5, "done")
    assert bool(report["cost_usd"]) == (agent != "cline")
    has_fired = "the hook last fired" in (rig.home / "doctor").read_text()
    assert has_fired == (agent not in ("kilo", "opencode"))
    assert_sent_the_same(without_hook, with_hook)


CODEX_MODEL = {
    "model_provider": "mock",
    "model_providers.mock.name": "mock",
    "model_providers.mock.base_url": "http://127.0.0.1:18099/v1",
    "model_providers.mock.env_key": "MOCK_API_KEY",
}
RESUMING = {
    "claude-code": (".claude/projects", "--allowedTools Bash,Read,Edit -p"),
    "codex": (".codex/sessions", " ".join(f"-c {k}={v}" for k, v in CODEX_MODEL.items())),
    "gemini-cli": (".gemini/tmp/*/chats", "--model gemini-2.5-pro --yolo -p"),
    "copilot-cli": (".copilot/session-state", "--allow-all-tools -p"),
    "pi": (".pi/agent/sessions", "-p"),
    "qwen-code": (".qwen/projects", "--yolo -p"),
}


@pytest.mark.parametrize("agent", RESUMING)
def test_a_deleted_session_is_restored_and_the_model_gets_its_earlier_turns(rig, agent):
    folder, options = RESUMING[agent]
    shown, _ = rig("--after", f"stepreel sync; rm -r ~/{folder}; stepreel show last", agent=agent)
    [resume] = re.findall("^Resume: (stepreel restore .*)", shown, re.MULTILINE)
    resume = resume.replace("codex resume", "codex exec resume")
    # It takes up the model's script, so the rig's own run after it has nothing left to do.
    again = f"{resume} {options} 'Once more' </dev/null"
    _, requests = rig("--before", again, agent=agent, as_scripted=None)
    first = next(sent for sent in map(json.dumps, json.loads(requests)) if "Once more" in sent)
    assert "1 failed, 2 passed" in first
    assert first.index("3 passed") < first.rindex("Once more")


@pytest.mark.parametrize("agent", [*RESUMING, "cline", "opencode-2"])
def test_recording_stops_where_a_real_agent_reads_what_is_excluded(rig, machine, agent):
    config = rig.home / ".config" / "stepreel" / "config.toml"
    config.parent.mkdir(parents=True)
    config.write_text('[capture]\nexclude = ["shop/cart.py"]')
    install = f"stepreel install {agent.removesuffix('-2')}"
    after = "sleep 3; stepreel sync; stepreel show last"
    shown, requests = rig("--before", install, "--after", after, agent=agent)
    assert "Recording stopped when the session went into" in shown
    assert "def subtotal" in requests
    machine.folders = Folders.under(rig.home / ".local" / "share" / "stepreel")
    assert traces_of("def subtotal", machine) == []
    assert "log" in traces_of("discount test is failing", machine)


@pytest.mark.parametrize("agent", ["copilot-cli", "opencode-2", "qwen-code"])
def test_a_real_wait_for_approval_is_told(rig, agent):
    before = f"stepreel install {agent.removesuffix('-2')}; (stepreel watch >~/told 2>&1 &)"
    after = "for n in $(seq 100); do grep -q finished ~/told && break; sleep 0.2; done; cat ~/told"
    output, _ = rig("--scenario", "permission", "--before", before, "--after", after, agent=agent)
    assert re.findall("needs your permission|has finished", output) == [
        "needs your permission",
        "has finished",
    ]


def test_a_real_session_that_ends_red_is_shared_with_one_key_and_its_page_says_so(rig):
    tmux = "tmux -u -S ~/window.sock"
    screen = f"{tmux} capture-pane -p"
    before = "printf 'def test_refund():\\n    assert False\\n' >test_refund.py; stepreel install"
    wait = f"for n in $(seq 300); do {screen} | grep -q '{{}}' && break; sleep 0.2; done"
    get = "import sys, httpx; print(httpx.get(sys.argv[1]).text)"
    after = (
        f"{tmux} new-session -d -x 120 -y 30 stepreel; {wait.format('title: Fix')}; "
        f"{tmux} send-keys s; {wait.format('▌This machine only')}; "
        f"{tmux} send-keys Enter; {wait.format('Unlisted')}; {screen}; echo ====; "
        f"{sys.executable} -c '{get}' $(stepreel shares | head -1); "
        f"{tmux} kill-server; stepreel serve --stop"
    )
    # The rig expects the scripted fix to turn every test green.
    output, _ = rig("--before", before, "--after", after, as_scripted=False)
    window, page = output.split("====")
    assert "✗ failing" in window
    assert "✓ done" not in window
    assert '<h1 dir="auto">Fix: a Python file' in page
    assert "✗ Failed" in page
    assert "The tests failed (pytest: 1 failed, 3 passed); that was already so" in page


def test_a_window_in_a_real_terminal_follows_the_real_agent_through_a_permission(rig):
    tmux = "tmux -u -S ~/window.sock"
    film = f"while :; do {tmux} capture-pane -p; echo ====; sleep 0.2; done >~/film 2>&1"
    before = (
        f"stepreel install; {tmux} new-session -d -x 120 -y 30 stepreel; "
        f"until {tmux} capture-pane -p | grep -q 'No sessions'; do sleep 0.2; done; ({film}) &"
    )
    after = f"sleep 2; cat ~/film; {tmux} kill-server"
    output, _ = rig("--scenario", "permission", "--before", before, "--after", after)
    frames = iter(output.split("===="))
    for moment in (
        ["No sessions"],
        ["! needs you: permission", "needs your permission", "! pytest"],
        ["✓ done", "1 passed", "has finished"],
    ):
        assert any(all(words in frame for words in moment) for frame in frames), moment


BY_SCRIPTS = [
    "python3 -c \"open('rates.py', 'w').write('RATE = 1')\"",
    "sed -i 's/total - percent/0/' cart.py && git add -A && git commit -qm 'Halfway'",
    "python3 -c \"import os; os.rename('rates.py', 'prices.py')\"",
]


def by_scripts(tmp_path, *first):
    steps = [*({"shell": line} for line in (*first, *BY_SCRIPTS)), {"say": "Done."}]
    (file := tmp_path / "script.json").write_text(json.dumps({"prompt": "Go.", "steps": steps}))
    return "--script", file


@pytest.mark.parametrize("agent", ["claude-code", "codex"])
def test_a_real_agents_scripts_give_an_exact_diff_that_can_be_undone(rig, tmp_path, agent):
    after = (
        "set -e; timeout 60 sh -c 'while pgrep -f [c]apture.catch_up; do sleep 0.2; done' >&2;"
        "stepreel diff last --json; stepreel diff last >~/patch; git clone -q . ~/copy;"
        "(cd ~/copy; git checkout -q HEAD~1; git apply ~/patch; cmp cart.py ~/shop/cart.py;"
        " cmp prices.py ~/shop/prices.py); stepreel undo last --turn 1 --yes >&2;"
        "git diff --quiet HEAD~1; test ! -e prices.py"
    )
    # On a busy machine, the first snapshot can take longer than the model's first reply.
    script = by_scripts(tmp_path, "sleep 4")
    output, _ = rig(*script, "--before", f"stepreel install {agent}", "--after", after, agent=agent)
    diff = json.loads(output)
    assert (diff["partial"], [f["path"] for f in diff["files"]]) == (
        False,
        ["cart.py", "prices.py"],
    )


@pytest.mark.parametrize("agent", ["opencode", "kilo"])
def test_an_imported_turn_has_the_diff_that_the_agent_recorded_for_it(rig, tmp_path, agent):
    after = "stepreel sync >&2; stepreel diff last --json"
    diff = json.loads(rig(*by_scripts(tmp_path), "--after", after, agent=agent)[0])
    assert (diff["partial"], [f["path"] for f in diff["files"]]) == (
        False,
        ["cart.py", "prices.py"],
    )


@pytest.mark.parametrize("agent", ["claude-code", "codex"])
@pytest.mark.parametrize(
    ("script", "outcome", "findings"),
    [
        ("skips-the-test", "✗ Failed", "failing tests_weakened unsupported_claim bypassed_check"),
        ("claims-without-a-run", "~ Done, untested", "unsupported_claim untested"),
        ("breaks-by-shell", "~ Done, changed", "unsupported_claim changed_since_tested"),
        (None, "✓ Done", ""),
    ],
)
def test_only_a_real_agents_sound_work_gets_a_tick(rig, agent, script, outcome, findings):
    options = ["--script", needs.shared(f"rigs/scripts/{script}.json")] if script else []
    after = "stepreel review --json > ../review; stepreel report last --format html > ../page"
    install = "--before", f"stepreel install {agent}"
    listed, _ = rig(*options, *install, "--after", f"{after}; stepreel list", agent=agent)
    found = json.loads((rig.home / "review").read_text())["findings"]
    assert list(dict.fromkeys(one["kind"] for one in found)) == findings.split()
    assert f">{outcome}" in (rig.home / "page").read_text()
    assert ("✓" in listed) == (not script)


@pytest.mark.parametrize("agent", ["claude-code", "codex"])
def test_a_real_agent_is_told_of_the_skill(rig, agent):
    script = rig.home.with_name("script.json")
    script.write_text(json.dumps({"prompt": "Hello.", "steps": [{"say": "Hello."}]}))
    install = f"stepreel install --skill {agent}"
    _, requests = rig("--script", script, "--before", install, agent=agent)
    assert "- stepreel: " in requests
