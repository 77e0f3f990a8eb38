import json
import random
import re
import string
import sys

import pytest
from hypothesis import HealthCheck, given, settings, strategies

from recorder.app.reports import FORMATS, ReportBuilder
from recorder.model.tokens import SHAPES
from recorder.report.redact import Redactor
from recorder.report.redact.contexts import CONTEXTS
from recorder.report.redact.harvest import secrets_in
from recorder.report.redact.scanner import TokenScanner
from recorder.system.errors import Problem
from tests.support import planting, secrets_gen
from tests.support.claude import Transcript, red_to_green
from tests.support.planting import title


def scrambled(length, alphabet=string.ascii_uppercase + "234567"):
    return "".join(random.Random(length).choices(alphabet, k=length))


TOKEN = "gl" + "pat-" + scrambled(20, string.ascii_letters + string.digits)


def everything(report):
    return "\n".join(form(report) for form in FORMATS.values())


@pytest.mark.parametrize("shape", SHAPES, ids=lambda shape: shape.name)
def test_each_shape_takes_its_example(scanner, shape):
    token = shape.example[0] + scrambled(shape.example[1])
    assert Redactor(scanner, random_strings=False).redact(f"see {token}") == "see [redacted]"


@pytest.mark.parametrize("context", CONTEXTS, ids=lambda context: context.name)
def test_each_context_takes_its_example_in_a_slot_and_anywhere_in_a_session(scanner, context):
    line = context.example.format("plumtree7")
    assert "plumtree" not in Redactor(scanner).redact(line)
    assert "plumtree7" in secrets_in(f"before\n{line}\nafter")


@pytest.mark.parametrize("context", CONTEXTS, ids=lambda context: context.name)
@settings(max_examples=30, suppress_health_check=list(HealthCheck))
@given(data=strategies.data())
def test_a_context_cannot_match_without_one_of_its_cues(context, data):
    pattern = re.compile(context.pattern.replace("(?=[acelmpst_-])", ""), re.IGNORECASE | re.ASCII)
    text = data.draw(strategies.from_regex(pattern, alphabet=string.printable))
    assert any(cue in text.lower() for cue in context.cues)
    assert re.search(context.pattern, text, re.IGNORECASE | re.ASCII)


@pytest.mark.parametrize("frame", ["{}.", "({})", "keys/{}.txt", "名{}名", "é {}, é"])
def test_kingfisher_finds_a_token_whatever_stands_around_it(scanner, frame):
    token = "dop" + "_v1_" + scrambled(64, "0123456789abcdef")
    redacted = Redactor(scanner, random_strings=False).redact(frame.format(token))
    assert redacted == frame.format("[redacted]")


def test_secrets_planted_anywhere_reach_no_format(machine):
    planted = secrets_gen.secrets(3)
    session = Transcript(machine, "Fix the cart.")
    for _, secret, line in planted:
        session.prompt(line).bash(line, line).bash(
            f"pytest -k '{secret}'", f"{line}\n1 passed in 1s"
        )
        session.bash(f"git commit -m '{line}'", f"[main abc1234] {line}")
        session.read("a.py", line).edit("a.py", line, line).tool("Grep", {"pattern": line}, line)
        session.tool("Agent", {"description": line}).tool("WebFetch", {"url": line}).answer(line)
    text = everything(machine.report(names=True))
    assert "a.py" in text
    assert [kind for kind, secret, _ in planted if planting.shows(secret, text)] == []


def test_secrets_in_the_first_sentence_are_withheld(scanner):
    leaks, tried = planting.leaks_from_first_sentences(scanner, seed=1)
    assert len(leaks) <= tried * 0.01, leaks


def test_ordinary_first_sentences_stay_whole(scanner):
    assert planting.changed(planting.written_sentences(), scanner) == []


def test_nearly_all_first_sentences_stay_whole_with_the_public_ones_among_them(scanner):
    sentences = planting.public_sentences() + planting.written_sentences()
    changed = planting.changed(sentences, scanner)
    assert len(changed) <= len(sentences) * 0.05, changed


@pytest.mark.parametrize(
    "prompt",
    [
        "The password is swordfish",
        "The db password is pineapple",
        "The password is monkey",
        "The password is butterfly.",
        "the db password for prod is correct horse battery staple",
        "use swordfish as the password",
        "Log in with admin:swordfish and check the page",
        "ssh in as deploy, pw Swordfish99",
        "The PIN is 4921, unlock it",
        "密码是swordfish，请登录",
        "Das Passwort ist schwertfisch",
        "Try Xk9!mP2^vL7q on staging",
        "def total(prices):\n    return 1",
        "const a = require('b');",
        "Traceback (most recent call last):",
        "2026-01-02 10:11:12 ERROR worker died",
        "TypeError: x is not a function",
        '{"a": 1}',
        "SELECT name FROM customers",
        "$ make all",
        "git push origin secret-branch",
        "```py\nprint(1)\n```",
        "https://internal.example.com/ticket/1",
    ],
)
def test_a_credential_code_or_a_log_gives_way_to_the_composed_title(scanner, prompt):
    assert title(prompt, scanner) == ""


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("Fix the cart. The password is swordfish.", "Fix the cart."),
        ("Updating a team is VERY\n  slow. Look into it.", "Updating a team is VERY slow."),
        (
            f"{'Make it work ' * 4}for\nPostgres too. Thanks",
            f"{'Make it work ' * 4}for Postgres too.",
        ),
        ("Fix the cart\nThe rest can wait", "Fix the cart"),
        ("Fix the cart\n- and the till", "Fix the cart"),
        ("Hi!\n\nOK. Fix [cart.py](src/cart.py) please", "Fix cart.py please"),
        ("Implement the following plan:\n\n# Round half up\n\nSteps", "Round half up"),
        ("## Fix the cart\nmore", "Fix the cart"),
        ("Fix this error: TypeError: x is not a function", "Fix this error"),
        ("Run `make all -j4` and report", "Run … and report"),
        ("Fix https://x.example.com/a?b=c, please", "Fix …, please"),
        (
            "Why is db.corp.test or 10.0.0.7:5432 slow?",
            "Why is [redacted] or [redacted]:5432 slow?",
        ),
        ("Compare /work/shop/a.py with ~/notes/b.md.", "Compare a.py with …."),
        ('Open "/mnt/client files/c.pdf" and D:\\x\\y.txt', "Open … and …"),
        ("Write to kim@example.com about it", "Write to [redacted] about it"),
    ],
)
def test_a_title_is_one_sentence_without_code_links_or_outside_paths(scanner, prompt, expected):
    assert title(prompt, scanner) == expected


@pytest.mark.parametrize(
    "disguise",
    [
        "\u200b".join,
        "\u00ad".join,
        "\u0301".join,
        lambda token: token.translate(str.maketrans("apeo-", "арео‐")),
        lambda token: "".join(chr(ord(character) + 0xFEE0) for character in token),
    ],
)
def test_invisible_and_look_alike_characters_hide_nothing(scanner, disguise):
    assert (
        Redactor(scanner, random_strings=False).redact(f"a {disguise(TOKEN)} b") == "a [redacted] b"
    )
    assert title(f"Try {disguise(TOKEN)} now", scanner) == ""


@pytest.mark.parametrize(
    "appear",
    [
        lambda session: session.read(".env", "     1\tNODE_ENV=production\n     2\tGATE=plumtree"),
        lambda session: session.bash("cat .env.local", "GATE='plumtree'"),
        lambda session: session.bash("export GATE=plumtree && make"),
        lambda session: session.bash("mysql -u app -pplumtree orders"),
        lambda session: session.edit("db.yml", "a", "password: plumtree"),
        lambda session: session.prompt("The password is plumtree."),
        lambda session: session.bash("deploy --password \\\n  plumtree"),
        lambda session: session.bash("cat db.yml", "password: |\n  plumtree"),
        lambda session: session.read("pod.yml", "  3→- name: DB_PASSWORD\n  4→  value: plumtree"),
        lambda session: session.edit("db.py", "a", 'PASSWORD = (\n    "plumtree"\n)'),
    ],
)
def test_a_value_that_was_a_secret_anywhere_goes_even_without_a_shape(machine, appear):
    machine.configure('[share]\ntitle = "typed"\nopen_projects = ["shop"]')
    session = Transcript(machine, "Try plumtree in production").edit("production/Plumtree_notes.md")
    assert "plumtree" in everything(machine.report())
    appear(session)
    draft = machine.draft()
    assert "plumtree" not in everything(draft.report).lower()
    assert "production/[redacted]_notes.md" in [output.title for output in draft.report.outputs]
    assert draft.withheld_line == "Withheld: session secret (1), title with a credential (1)."


def test_an_ordinary_word_that_was_a_secret_names_no_file(machine):
    session = Transcript(machine, "Go").edit("pineapple.py")
    assert "pineapple" in everything(machine.report(names=True))
    session.prompt("The db password is pineapple")
    assert "pineapple" not in everything(machine.report(names=True))


@pytest.mark.parametrize(
    ("private", "kind"),
    [
        ("+44 20 7946 0958", "phone or id number"),
        ("(202) 555-0142", "phone or id number"),
        ("555-0142", "phone or id number"),
        ("030/12345678", "phone or id number"),
        ("4111 " + "1111 " * 2 + "1111", "card number"),
        ("DE89 3704 0044 " + "0532 0130 00", "IBAN"),
        ("GB82WEST" + "12345698765432", "IBAN"),
        ("078-05-" + "1120", "national id"),
        ("QQ 12 34 56 C", "national id"),
        ("123.456.789-09", "national id"),
        ("12345678Z", "national id"),
        ("192.0.2.17", "IP address"),
        ("2001:db8::8a2e:7334", "IP address"),
        ("billing.example.com", "host name"),
        ("ledger.corp", "host name"),
        ("orders-prod-03", "host name"),
        ("pg-1.eu.zorblax", "host name"),
    ],
)
def test_own_words_lose_numbers_and_addresses(scanner, private, kind):
    redactor = Redactor(scanner)
    assert redactor.redact_words(f"Why does {private} fail?") == "Why does [redacted] fail?"
    assert redactor.withheld == {kind: 1}


def test_versions_dates_and_file_names_are_no_addresses(scanner):
    words = "Fix #1234 in cart.test.ts and my-app.config.js for 3.12.1 by 2026-12-30 12:30:45, a::b"
    assert Redactor(scanner).redact_words(words) == words


def test_names_in_ordinary_code_are_not_taken_for_secrets():
    code = """token = lexer.next_token(); password: str; api_key=api_key; secret: config.secret
        password = os.environ["PASSWORD"]; token: lookahead; accessToken: string; MAX_TOKENS=8192"""
    assert secrets_in(code) == set()


def test_typed_titles_and_open_names_still_pass_the_redactor(machine):
    machine.configure(
        '[share]\ndeny = ["Blue Heron", "acme"]\ntitle = "typed"\nopen_projects = ["*"]'
    )
    prompt = "Ask marta about blue  heron, not martathon"
    session = Transcript(machine, prompt, cwd="/home/marta/acme-shop", model=f"tuned-{TOKEN}")
    session.edit(f"keys/{TOKEN}.txt").edit("src/AcmeClient.py").tool(f"mcp__acme__{TOKEN}", {})
    session.bash("gh pr create", "https://github.com/acme/shop/pull/1").answer()
    report = machine.report()
    assert report.task.title == "Ask [redacted] about [redacted], not martathon"
    assert report.outputs[0].url is None
    assert not any(word in everything(report).lower() for word in ("acme", TOKEN[6:].lower()))


def test_strict_leaves_out_every_typed_word_name_and_link(machine):
    session = red_to_green(machine, "Fix the discount").tool("mcp__crm__lookup", {})
    session.bash("gh pr create", "https://github.com/acme/shop/pull/1").answer()
    machine.sync()
    text = machine.run("report", "last", "--strict").stdout
    assert not any(word in text for word in ("discount", "cart", "shop", "crm", "lookup", "https"))
    assert json.loads(text)["proof"]["tests"] == {"passed": 3, "failed": 0}


def test_if_the_redactor_cannot_run_there_is_no_report(machine, monkeypatch):
    monkeypatch.setitem(sys.modules, "kingfisher_sdk", None)
    with pytest.raises(Problem, match="no report was made"):
        TokenScanner(machine.folders.rules)


@pytest.mark.parametrize(("value", "offered"), [("walrus", ""), ("badger", "Try the walrus today")])
def test_a_report_needs_only_the_index_and_knows_the_secrets_of_inherited_turns(
    machine, value, offered
):
    session = Transcript(machine)
    session.extra = {"forkedFrom": {"sessionId": "parent"}}
    session.prompt("Set up").read(".env", f"GATEWAY={value}").answer()
    session.extra = {}
    session.prompt("Go on").line("ai-title", aiTitle="Try the walrus today").answer()
    machine.sync()
    assert machine.json("search", "--json", "gateway") == []
    with machine.archive() as archive:
        id = machine.sessions()[0].id
        (machine.folders.vault / id / "log").unlink()
        words = ReportBuilder(archive, id).own_words()
    assert words.agents_title == offered
