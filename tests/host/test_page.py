import os
import re
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tests.support import needs
from tests.support.claude import Transcript

HOSTILE = '"><script>document.title="ran"</script><img src=/x></title></style>{{ 7*7 }}'


@contextmanager
def browser():
    chromium = needs.program("chromium")
    with sync_playwright() as playwright:
        # Chromium puts a socket in TMPDIR, and the scratch one is too long a path for that.
        short = {name: value for name, value in os.environ.items() if name != "TMPDIR"}
        yield playwright.chromium.launch(executable_path=chromium, env=short).new_page()


def test_the_page_shows_hostile_text_as_text_and_fits_a_phone(team):
    step = team.report["timeline"][1] | {"title": HOSTILE, "detail": "w" * 400}
    link = team.upload(
        team.token("first"),
        task={"title": HOSTILE, "ref": "a"},
        summary=HOSTILE,
        highlights=[HOSTILE],
        models=[HOSTILE],
        timeline=[step],
        proof={"tests": None, "screenshots": [], "review": {"verdict": "a", "notes": HOSTILE}},
        outputs=[
            {"kind": "pr", "title": HOSTILE, "url": url}
            for url in ("javascript:alert(1)", "http://example.com/", "https://example.com/pull/1")
        ],
    ).json()["url"]
    with browser() as page:
        requests, complaints = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        policy = page.goto(link).headers["content-security-policy"]

        assert policy.startswith("default-src 'none'; style-src 'sha256-")
        assert (requests, complaints, page.locator("script, img").count()) == ([link], [], 0)
        assert page.title() == page.locator("h1").inner_text() == HOSTILE
        assert page.locator("main").inner_text().count(HOSTILE) == 8
        assert page.locator('[property="og:description"]').get_attribute("content") == HOSTILE
        assert page.locator(".products a").get_attribute("href") == "https://example.com/pull/1"
        assert page.locator("dd").all_inner_texts() == ["· Done", "none", "11 s", "$0.03"]
        assert page.locator(".good").count() == 0
        backgrounds = set()
        for width, scheme in ((320, "dark"), (1280, "light")):
            page.set_viewport_size({"width": width, "height": 800})
            page.emulate_media(color_scheme=scheme)
            assert page.evaluate("document.documentElement.scrollWidth") == width
            backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
        assert len(backgrounds) == 2


def test_a_session_of_a_week_folds_leads_to_its_failure_and_prints_whole(machine):
    session = Transcript(machine)
    for day in range(24):
        session.prompt(f"Fix part {day}").read("cart.py").edit(
            f"src/{'api' if day % 2 else 'db'}/cart.py"
        )
        session.pytest(3, failed=int(day == 9)).answer().wait(7 * 3600)
    machine.sync()
    with browser() as page:
        page.set_viewport_size({"width": 320, "height": 700})
        page.set_content(machine.run("report", "last", "--format", "html").stdout)
        assert page.evaluate("document.documentElement.scrollWidth") == 320
        assert page.locator(".badge").count() == 0
        assert page.locator(".checks").bounding_box()["y"] < 500
        assert page.locator("h3").all_inner_texts() == ["src/api/", "src/db/"]
        assert (page.locator("details").count(), page.locator("details[open]").count()) == (24, 3)
        assert page.locator("time").last.inner_text().startswith("6d ")
        for name, words in ("First failure", "1 failed"), ("Turned green", "green again"):
            row = page.locator(page.get_by_role("link", name=name).get_attribute("href"))
            assert row.is_visible()
            assert words in row.inner_text()
        assert page.locator("figure rect.bad").count() == 1
        page.emulate_media(media="print", color_scheme="dark")
        assert page.locator("li.row").first.evaluate("row => row.checkVisibility()")
        assert (
            page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(255, 255, 255)"
        )


def test_all_that_is_not_shown_is_one_page_and_the_front_page_has_only_the_public(team):
    token = team.token("Robin <b>")
    ids = {}
    for ref, visibility in [
        *((f"p{n}", "public") for n in range(26)),
        *zip("abcd", ["unlisted", "private"] * 2, strict=True),
    ]:
        task = {"title": f"Report {ref}", "ref": ref}
        ids[ref] = team.upload(token, task=task, visibility=visibility).json()["id"]
    team.ask("DELETE", f"/api/v1/session-reports/{ids['d']}", token)
    expiry = {"audience": "public", "expires_in": 0}
    team.ask("PUT", f"/api/v1/session-report/{ids['c']}/share", token, json=expiry)
    routes = [f"/s/{ids[ref]}" for ref in "bcd"] + [
        "/s/rps_none",
        "/nothing",
    ]
    [(status, text)] = {
        (a.status_code, a.text) for a in (team.ask("GET", route) for route in routes)
    }
    assert (status, "taken back" in text, "<style>" in text) == (404, True, True)
    for past in "/?page=3", "/?page=x":
        answer = team.ask("GET", past)
        assert (answer.status_code, "The list has no such page" in answer.text) == (404, True)
    first, second = (team.ask("GET", route).text for route in ("/", "/?page=2"))
    assert re.findall(r"Report (\w+)", first + second) == [f"p{n}" for n in reversed(range(26))]
    assert ("Robin &lt;b&gt;" in first, "?page=2" in first, "?page=3" in second) == (
        True,
        True,
        False,
    )
    for ref, badge in ("a", "unlisted"), ("p0", "public"), ("b", "private"):
        assert f'badge">{badge}<' in team.ask("GET", f"/s/{ids[ref]}", token).text
