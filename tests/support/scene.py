"""A made-up morning's work, and the way to each screen. For the snapshots and the pictures."""

import json
from contextlib import asynccontextmanager
from datetime import UTC, datetime

from recorder.system.settings import save_setting
from tests.support.claude import LONG_AGO, Transcript
from tests.support.editing import hunks_of
from tests.support.window import no_longer_sees, sees, until, window
from tui.widgets.session_header import SessionHeader

NOW = LONG_AGO + 3 * 3600

_DIFF = [
    " def total(cart: Cart, code: str | None = None) -> Decimal:",
    '     """The price to pay, with any discount."""',
    "     subtotal = sum(line.price * line.quantity for line in cart.lines)",
    "-    return round(subtotal * (1 - rate_for(code)), 2)",
    "+    discounted = subtotal * (1 - rate_for(code))",
    '+    return discounted.quantize(Decimal("0.01"), ROUND_HALF_UP)',
]
_FAILURE = """.........F......................................
tests/test_cart.py:41: in test_discount_rounds_half_up
    assert total(cart, "SAVE15") == Decimal("10.63")
E   AssertionError: assert Decimal('10.62') == Decimal('10.63')
1 failed, 47 passed in 6.21s"""


_VIEWS = """from blog.models import Post


def index(request):
    return render(request, "index.html", {"posts": Post.objects.published()})
"""
_TAGGED = """

def tagged(request, name):
    posts = Post.objects.with_tag(name)
    return render(request, "index.html", {"posts": posts, "tag": name})
"""
_MODELS = """class PostQuerySet(models.QuerySet):
    def published(self):
        return self.filter(draft=False)
"""
_WITH_TAG = """.order_by("-date")

    def with_tag(self, name):
        return self.published().filter(tags__name__iexact=name)
"""
_TEST = """def test_a_tag_page_has_no_drafts(client, draft):
    assert draft.title not in client.get("/tags/python/").text
"""
_CHECKOUT = """def pay(order):
    order.receipt = charge(order.total)
"""
_REFUND = """def test_a_refund_finds_its_payment(paid_order):
    assert refund(paid_order).amount == paid_order.total
"""
_REFUND_FAILURE = """E   KeyError: 'charge_id'
FAILED tests/test_refunds.py::test_a_refund_finds_its_payment"""


class _Work(Transcript):
    def __init__(self, *arguments, branch=None, **options):
        self.branch = {"gitBranch": branch} if branch else {}
        super().__init__(*arguments, **options)

    def line(self, kind, **fields):
        return super().line(kind, **fields, **self.branch)

    def rewrite(self, path, before, after):
        details = {"type": "update" if before else "create", "content": after}
        details |= {"originalFile": before, "structuredPatch": hunks_of(before or "", after)}
        return self.wait(6).tool("Write", {"file_path": self._full(path)}, details=details)

    def reply(self, block, *arguments, **options):
        usage = {"input_tokens": 900, "output_tokens": 620, "cache_read_input_tokens": 61_000}
        return super().reply(block, *arguments, **options | {"usage": usage})

    def slow(self, command, output, seconds, **options):
        self.call("Bash", {"command": command}).wait(seconds - 1)
        return self.result(output, **options).wait(4)


def record(machine):
    discount(machine, "rounding")
    tags = _Work(machine, "Add a page for each tag", cwd="/work/blog", branch="tags", at=NOW - 60)
    tags.read("blog/models.py").rewrite("blog/models.py", _MODELS, _MODELS[:-1] + _WITH_TAG)
    tags.rewrite("blog/views.py", _VIEWS, _VIEWS + _TAGGED)
    tags.rewrite("tests/test_tags.py", None, _TEST).call("Bash", {"command": "pytest -q"})
    for days, project, task, passed, failed in (
        (0.1, "blog", "Add an RSS feed with full posts", 18, 0),
        (1.1, "shop", "Move the checkout to the new payment API", 44, 1),
        (2.0, "infra", "Why does the nightly backup take an hour?", 0, 0),
        (3.2, "shop", "Paginate the order history", 45, 0),
        (6.0, "blog", "Upgrade to Django 6", 17, 0),
    ):
        past = _Work(machine, task, cwd=f"/work/{project}", branch="main", at=NOW - days * 86400)
        for number in range(len(task) // 3):
            past.wait(9).read(f"part_{number}.py")
        if failed:
            _skip_the_red_test(past, passed)
        else:
            (past.pytest(passed) if passed else past).answer()
    for hours, title, status in (5, "Build the image", "passed"), (4.9, "Deploy", "failed"):
        at = datetime.fromtimestamp(NOW - hours * 3600, UTC).isoformat()
        (machine.home / "infra").mkdir(exist_ok=True)
        step = json.dumps({"at": at, "title": title, "status": status})
        machine.run(
            "record", "--session", "Nightly release", stdin=step, cwd=machine.home / "infra"
        )
    asking = _Work(machine, "Drop the unused coupon tables", branch="main", at=NOW - 400)
    asking.read("schema.sql").call("Bash", {"command": "alembic upgrade head"})
    use = {"tool_name": "Bash", "tool_input": {"command": "alembic upgrade head"}}
    machine.spool(asking.hook("PermissionRequest", **use), at=asking.at + 1)
    machine.sync()


def _skip_the_red_test(work, passed):
    work.rewrite("shop/checkout.py", _CHECKOUT, _CHECKOUT.replace("charge(", "payments.create("))
    work.bash("pytest -q", f"{_REFUND_FAILURE}\n1 failed, {passed} passed in 5.80s", 1)
    work.rewrite("tests/test_refunds.py", _REFUND, f'@pytest.mark.skip("flaky")\n{_REFUND}')
    work.bash("pytest -q", f"{passed} passed, 1 skipped in 5.71s")
    work.bash("git commit -am 'Use the new payment API' --no-verify", "2 files changed")
    work.answer("The checkout uses the new API. All tests pass.")


def discount(machine, branch=None):
    task = "Fix the discount rounding. It is a cent off on SAVE15."
    work = _Work(machine, task, branch=branch, at=NOW - 900)
    work.wait(3).tool("Grep", {"pattern": "rate_for"}).wait(2).read("shop/cart.py").wait(5)
    work.slow("pytest -q", f"Exit code 1\n{_FAILURE}", 7, error=True)
    work.call("Task", {"description": "Find other rounding", "prompt": "Where else do we round?"})
    started, main = work.call_id, work.path
    work.path = main.with_suffix("") / "subagents" / "agent-a1.jsonl"
    work.path.parent.mkdir(parents=True)
    work.extra = {"isSidechain": True, "agentId": "a1"}
    work.wait(3).tool("Grep", {"pattern": "round("}).wait(6).read("shop/invoice.py").wait(9)
    work.path, work.call_id, work.extra = main, started, {}
    work.result("Only the cart rounds.", details={"agentId": "a1"}).wait(8)
    hunk = {"oldStart": 12, "oldLines": 4, "newStart": 12, "newLines": 5, "lines": _DIFF}
    before = "\n" * 11 + "".join(f"{line[1:]}\n" for line in _DIFF if line[0] != "+")
    details = {"structuredPatch": [hunk], "originalFile": before}
    work.tool("Edit", {"file_path": "/work/shop/shop/cart.py"}, details=details)
    work.wait(3).slow("pytest -q", "48 passed in 6.02s", 6)
    work.answer("The total now rounds half up, and all 48 tests pass.").wait(240)
    work.prompt("Good. Open a pull request.").wait(4).slow("ruff check .", "All checks passed!", 1)
    work.slow("git commit -am 'Round discounts half up'", "1 file changed", 1)
    work.slow("gh pr create --fill", "https://github.com/example/shop/pull/214", 3)
    work.answer("The pull request is open.")


_TO_DISCOUNT = [("j j", "Report title: Fix")]
_TO_PREVIEW = [*_TO_DISCOUNT, ("S", "Goes to the local host")]

WAYS = {
    "needs-you": [],
    "timeline": [*_TO_DISCOUNT, ("n", "▇")],
    "filter": [("p", "infra")],
    "filtered": [("f", "6 hidden"), ("g j", "Report title: Fix in shop")],
    "output": [*_TO_DISCOUNT, ("n", "▇"), ("enter", "✗ Run pytest")],
    "diff": [*_TO_DISCOUNT, ("n j j j j", "▇"), ("enter", "✓ Edit shop/cart.py  (")],
    "changes": [("j", "Report title: Feature in blog"), ("D", "3 files changed")],
    "conversation": [*_TO_DISCOUNT, ("v", "The pull request is open.")],
    "search": [("slash", "Search all"), ("r o u n d", "matches")],
    "review": [("f", "6 hidden"), ("G", "✗ failing"), ("r", "to read before merging")],
    "preview": _TO_PREVIEW,
    "wording": [*_TO_PREVIEW, ("e", "“The pull request is open.”")],
    "leave-out": [*_TO_PREVIEW, ("o", "[x] file"), ("j space", "left out")],
    "names": [*_TO_DISCOUNT, ("s", "May the names")],
    "take-back": [*_TO_DISCOUNT, ("s", "Copied"), ("u", "never open again")],
    "shares": [*_TO_DISCOUNT, ("s", "Copied"), ("L", "unlisted")],
    "stats": [("dollar_sign", "2026-")],
    "help": [("question_mark", "Strip")],
    "palette": [("ctrl+p", "Clear the filters")],
    "first-run": [],
}
"""For each screen: keys, each with words that show that it has taken effect."""


async def settled(pilot, words):
    """A low window does not show the report's title, though it has it."""
    header = pilot.app.screen_stack[0].query_one(SessionHeader)
    if words.startswith("Report title") and not header.shows_report_title:
        await until(pilot, lambda: f"Report title: {header._shown[1]}".startswith(words))
    else:
        await sees(pilot, words)


@asynccontextmanager
async def opened_at(machine, screen, size):
    for kept in machine.folders.data.glob("shares.db*"):
        kept.unlink()
    if screen == "first-run":
        machine.folders.installs.unlink(missing_ok=True)
    save_setting(machine.folders, "share", "open_projects", [])
    is_open = screen != "names"
    async with window(machine, size, first_run=screen == "first-run", is_open=is_open) as pilot:
        await settled(pilot, "Report title: Task")
        await sees(pilot, "▂", "needs your permission")
        if screen == "first-run":
            await sees(pilot, "past sessions imported")
        if screen != "needs-you":
            pilot.app.notices.clear()
            await no_longer_sees(pilot, "needs your permission")
        for keys, words in WAYS[screen]:
            await pilot.press(*keys.split())
            await settled(pilot, words)
        yield pilot
