import os

from playwright.sync_api import sync_playwright

from tests.support import needs

HOSTILE = '"><script>document.title="ran"</script><img src=/x></title></style>{{ 7*7 }}'


def test_the_page_shows_hostile_text_as_text_and_fits_a_phone(team):
    step = team.report["timeline"][1] | {"title": HOSTILE, "detail": "w" * 400}
    link = team.upload(
        team.token("first"),
        task={"title": HOSTILE, "ref": "a"},
        summary=HOSTILE,
        highlights=[HOSTILE],
        models=[HOSTILE],
        timeline=[step],
        outputs=[
            {"kind": "pr", "title": HOSTILE, "url": url}
            for url in ("javascript:alert(1)", "http://example.com/", "https://example.com/pull/1")
        ],
    ).json()["url"]
    chromium = needs.program("chromium")
    with sync_playwright() as playwright:
        # Chromium puts a socket in TMPDIR, and the scratch one is too long a path for that.
        short = {name: value for name, value in os.environ.items() if name != "TMPDIR"}
        page = playwright.chromium.launch(executable_path=chromium, env=short).new_page()
        requests, complaints = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        policy = page.goto(link).headers["content-security-policy"]

        assert policy.startswith("default-src 'none'; style-src 'sha256-")
        assert (requests, complaints, page.locator("script, img").count()) == ([link], [], 0)
        assert page.title() == page.locator("h1").inner_text() == HOSTILE
        assert page.locator("main").inner_text().count(HOSTILE) == 8
        assert page.locator('[property="og:description"]').get_attribute("content") == HOSTILE
        assert page.locator("a").get_attribute("href") == "https://example.com/pull/1"
        assert page.locator("dd").all_inner_texts() == ["✓ Done", "3 passed", "11 s", "$0.03"]
        backgrounds = set()
        for width, scheme in ((360, "dark"), (1280, "light")):
            page.set_viewport_size({"width": width, "height": 800})
            page.emulate_media(color_scheme=scheme)
            assert page.evaluate("document.documentElement.scrollWidth") == width
            backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
        assert len(backgrounds) == 2
