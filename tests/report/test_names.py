"""What a default report may name, and that nothing else of a session reaches it."""

import json
import random
from datetime import UTC, datetime

import pytest

from recorder.app.reports import FORMATS
from tests.support.claude import LONG_AGO, Transcript, red_to_green

KNOWN = (
    "Garcia Whitfield Okafor Pfizer Barclays Northwind lymphoma diabetes layoffs lawsuit".split()
)
BEDROCK = "arn:aws:bedrock:us-east-1:" + "1" * 12
ORDINARY = """
salary patients divorce grant rose sunset merger bonus tenant eviction refugee hospice casino
witness adoption bribe orchard walnut harbour violin
""".split()
FRAMES = "{}", "{}_test", "get{}Report", "sync-{}-orders", "{}util", "data{}", "{}2"


def made_up_facts(chance):
    """Coined names, real-looking ones, a diagnosis, a plan, a number, a host, and plain words."""
    while True:
        syllables = (chance.choice("bdfgklmnprstvz") + chance.choice("aeiou") for _ in range(4))
        coined = "".join(syllables).capitalize()
        number = str(chance.randrange(10**6, 10**9))
        yield chance.choice([coined, chance.choice(KNOWN), number, f"{coined}.internal"])
        yield from chance.sample(ORDINARY, 2)


@pytest.mark.parametrize("seed", range(8))
def test_no_private_fact_reaches_any_format_from_any_place(machine, seed):
    chance, planted = random.Random(seed), set()
    facts = made_up_facts(chance)

    def name():
        planted.add(fact := next(facts))
        return chance.choice(FRAMES).format(fact)

    def prose():
        """Ordinary words too must not get out of a sentence, a document's name or a read file's."""
        planted.add(secret := chance.choice(["pregnant", "resigning", "overdraft", "wedding"]))
        return f"{name()} {secret}"

    session = Transcript(machine, cwd=f"/work/{name()}")
    for _ in range(6):
        session.extra = {"gitBranch": f"fix/{name()}"}
        arn = f"arn:aws:bedrock:eu-west-1:{name()}:application-inference-profile/{name()}"
        session.model = chance.choice(
            [arn, f"ft:gpt-4o:{name()}::a", f"claude-opus-4-{name()}", f"gemini-2.5-pro-{name()}"]
        )
        session.prompt(f"Fix {prose()}.").line("ai-title", aiTitle=prose())
        session.read(f"src/{prose()}.py", prose()).edit(f"docs/{prose()}.md", prose(), prose())
        session.edit(f"{name()}/{name()}.ts").edit(f"src/{name()}/cart.py").edit(f"a.{name()}")
        session.edit(f"{name()}/README.md").edit(f"/work/{name()}/a.py").edit(f"{prose()}.csv")
        session.bash(f"cat > {name()}.go <<E\n{prose()}\nE").bash(f"./{name()}.sh", prose())
        session.bash(f"{name()} {prose()}").bash(f"make test-{name()}", f"> {name()}", 2)
        session.bash(f"pytest {name()}", f"FAILED {name()}::a\n1 failed in 1s", 1)
        session.bash(f"npm run deploy:{name()}", f"https://{name()}.example.com")
        session.bash(f"git commit -m '{prose()}' && git push origin {name()}")
        subject = f"feat({name()}): {prose()}"
        session.bash(f"git commit -m '{subject}'", f"[{name()} abc1234] {subject}")
        session.edit(f"fix_{name()}.sql").edit(f"tests/test_{name()}.py").bash(f"git {name()}")
        session.bash(f"npm run {name()}").bash(f"docker {name()}").bash(f"gh {name()} list")
        for link in f"{name()}.example.com/a/shop", f"github.com/{name()}/{name()}":
            session.bash(f"gh pr create -t '{prose()}'", f"https://{link}/pull/7")
        session.tool(f"mcp__{name()}__{name()}", {"q": prose()}, prose()).tool(name(), {})
        session.tool("TodoWrite", {"todos": [{"content": prose(), "status": "pending"}]})
        session.tool("Agent", {"description": prose(), "subagent_type": name()}).tool(
            "Skill", {"skill": name()}
        )
        session.answer(f"{prose()}?")
    at = datetime.fromtimestamp(LONG_AGO, UTC).isoformat()
    steps = [{"at": at, "title": f"Mail {name()}", "status": "passed", "detail": prose()}]
    machine.run("record", "--session", harness := f"Run {name()}", stdin=json.dumps(steps[0]))

    shown = ""
    for id in session.id, harness:
        report = machine.report(id)
        shown += "".join(form(report) for form in FORMATS.values())
        for form in "stream-step", "agent-step":
            shown += machine.run("tail", id, "--format", form).stdout
    assert "…/README.md" in shown
    opened = FORMATS["json"](machine.report(session.id, names=True))
    assert sum(word in opened for word in ORDINARY) > 10, "The facts are where names come from."
    assert [f for f in planted if f.lower().removesuffix(".internal") in shown.lower()] == []


@pytest.mark.parametrize(
    ("model", "shown"),
    [
        ("claude-opus-4-5-20251101", "claude-opus-4-5"),
        ("gpt-7-preview", "custom model"),
        ("claude-sonnet-4-6[1m]", "claude-sonnet-4-6"),
        ("zorblax/gpt-5.3-codex", "gpt-5.3-codex"),
        (
            f"{BEDROCK}:inference-profile/us.anthropic.claude-opus-4-1-v1:0",
            "claude-opus-4-1",
        ),
        (f"{BEDROCK}:application-inference-profile/a1", "custom model"),
        ("gpt-4o-zorblax", "custom model"),
        ("novartis", "custom model"),
    ],
)
def test_a_model_has_the_price_lists_id_or_none(machine, model, shown):
    Transcript(machine, "Hi", model=model).answer()
    assert machine.report().models == machine.report(names=True).models == [shown]


def test_a_closed_report_has_only_words_from_our_lists(machine):
    session = Transcript(machine, "Add a feed").read("src/old.py").edit("src/patients/feed.ts")
    session.edit("package.json").edit("config/rates.yml").edit("src/patients/index.ts")
    session.edit("tests/feed.test.ts").tool("mcp__github__list_orders", {})
    session.bash("gh pr create", "https://github.com/acme/shop/pull/12").answer()
    report = machine.report()
    assert report.task.title == (
        "Feature: 2 TypeScript files in src, a test file and 2 other files, pull request #12"
    )
    assert [step.title for step in report.timeline] == [
        "Read a Python file in src",
        "Edit a TypeScript file in src",
        "Edit package.json",
        "Edit a YAML file in config",
        "Edit src/…/index.ts",
        "Edit a TypeScript test file in tests",
        "Use an MCP tool",
        "Open a pull request",
    ]
    assert (report.outputs[0].title, report.outputs[0].url) == ("Pull request #12", None)


@pytest.mark.parametrize(
    ("prompt", "files", "title"),
    [
        ("Fix the total", "test_cart.py cart.py NOTES.md", "Fix in shop: cart.py and 2 more files"),
        ("Rename the till", "till.py cart/index.ts", "Refactor in shop: till.py and cart/index.ts"),
        ("Add more", "tests/test_cart.py", "Tests in shop: test_cart.py"),
        ("Fix the typo", "guide.md", "Docs in shop: guide.md (+1 −1 lines)"),
        ("On error, add a retry", "cart.py", "Feature in shop: cart.py"),
        ("I get an error", "cart.py", "Fix in shop: cart.py"),
        ("Hmm", "uv.lock", "Upgrade in shop: uv.lock (+1 −1 lines)"),
        ("Hmm", "cart.py", "Change in shop: cart.py"),
        ("Fix the total", "", "Investigation in shop: 1 file read"),
        ("Review this branch", "", "Review in shop: 1 file read"),
    ],
)
def test_the_title_is_composed_from_what_was_asked_and_done(machine, prompt, files, title):
    session = Transcript(machine, prompt).read("cart.py")
    for file in files.split():
        session.edit(file)
    assert machine.report(names=True).task.title == title


def test_no_hosts_redactor_takes_a_composed_title_for_a_credential(machine):
    red_to_green(machine, cwd="/work/auth")
    assert machine.report(names=True).task.title == "Fix in auth – cart.py"


def test_names_opens_them_for_one_call(machine):
    red_to_green(machine)
    machine.sync()
    for command in "report", "tail", "share":
        for names in ["--names"], []:
            done = machine.run(command, "last", *names)
            assert ("cart.py" in done.stdout + done.stderr) == bool(names)
    assert "strict" in machine.run("report", "last", "--names", "--strict", ok=False).stderr


def test_a_worktree_that_goes_by_its_branch_is_not_called_the_project(machine):
    session = Transcript(machine, cwd="/work/round-up")
    session.extra = {"gitBranch": "kim/round-up"}
    session.prompt("Fix it").edit("cart.py").answer()
    report = machine.report(names=True)
    assert report.task.title == "Fix: cart.py"
    assert "on the branch kim/round-up" in report.summary


def test_an_open_project_opens_no_project_inside_it(machine):
    machine.configure('[share]\nopen_projects = ["/work"]')
    red_to_green(machine, cwd="/work/zorblax")
    assert machine.report().task.title == "Fix: a Python file (+1 −1 lines)"


def test_own_words_come_by_option_or_by_config(machine):
    Transcript(machine, "Hi!").answer().prompt("continue").answer().prompt("Mend it. Now.").answer()
    machine.sync()
    given = machine.json("report", "last", "--title", "Call +1 202 555 0142")
    assert given["task"]["title"] == "Call [redacted]"
    assert "For Kim" in machine.run("share", "last", "--title", "For Kim").stderr
    assert "strict" in machine.run("report", "last", "--title", "A", "--strict", ok=False).stderr
    assert machine.report().task.title == "Discussion with Claude Code"
    machine.configure('[share]\ntitle = "typed"')
    assert machine.report().task.title == "Mend it."
