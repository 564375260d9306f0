"""The page in a real browser."""

import shutil
import threading

import pytest
from playwright.sync_api import expect, sync_playwright

from grader.review.server import listening

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
# Every address is relative, so that whatever got through would reach the test's own server.
ACTIVE = (
    "<script>document.title = 'ran'</script><img src='leak' onerror=\"document.title = 'ran'\">"
    "<link rel=stylesheet href=leak><meta http-equiv=refresh content='0;url=leak'><iframe src=leak></iframe>"
    "<p style='background: url(leak)'>styled</p><a href=leak>link</a>\n\n![picture](leak)"
)
CELLS = [
    {"cell_type": "markdown", "source": f"$$\\sum_t \\gamma^t$$\n\n{ACTIVE}"},
    {
        "cell_type": "code",
        "source": "plot()",
        "outputs": [
            {"data": {"image/png": PIXEL}},
            {"data": {"text/html": ACTIVE.partition("</script>")[2]}},
            {"data": {"application/javascript": "document.title = 'ran'"}},
            {"data": {"image/svg+xml": "<svg xmlns='http://www.w3.org/2000/svg'><image href='leak'/></svg>"}},
        ],
    },
]
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not program:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])


def test_two_markers_mark_a_class_from_the_keyboard(room, browser):
    for number in range(4):
        room.hand_in(f"sample-{number}", 50, f"Answer {number}: $\\gamma^2$ {ACTIVE}", cells=CELLS)
    requests, errors = [], []

    def opened(address):
        page = browser.new_page()
        page.set_default_timeout(60_000)
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(address)
        return page

    def on_screen(page):
        expect(page.locator("#answer:not(.loading) math")).to_be_visible()
        return page.inner_text("#who")

    def save(page, keys, said):
        student = on_screen(page)
        page.keyboard.type(keys + "\n")
        expect(page.locator("#saved")).to_have_text(f"Saved {said} for {student}.")
        return room[student].result.exercises[1]

    with listening(room.folder, marker="marker-1") as (server, address):
        threading.Thread(target=server.serve_forever, daemon=True).start()
        one = opened(address)
        one.get_by_text("4 to mark").click()
        assert save(one, "acSay why.", 6).comment == "Say why."
        assert save(one, "10q", 10).comment == "Say why."
        one.keyboard.press("k")
        assert save(one, "sq", 4).comment == ""

        # The second marker is given another answer, goes to the first one's all the same, and is too late.
        contested, two = on_screen(one), opened(f"{address}mark")
        assert on_screen(two) != contested
        two.fill("#marker", "marker-2")
        two.click(f"#dots [title={contested}]")
        assert on_screen(two) == contested
        save(one, "3", 3)
        two.keyboard.type("8cMine.\n")
        expect(two.locator("#problem")).to_contain_text("marker-1 gave this 3")
        expect(two.locator("#comment")).to_have_value("Mine.")
        assert save(two, "", 8).comment == "Mine."
        assert [(d.marker, d.score) for d in room[contested].decisions["why"]] == [("marker-1", 3), ("marker-2", 8)]
        two.close()

        save(one, "0", 0)
        expect(one.locator("#done")).to_be_visible()
        one.keyboard.press("h")
        expect(one.locator("#who")).to_contain_text("Student ")

        # An override, while another form holds a draft.
        one.goto(f"{address}student?id={contested}")
        for name, points in (("why", "1"), ("value", "70")):
            one.click(f"#{name} .edit summary")
            one.fill(f"#{name} [name=points]", points)
        one.click("#value .primary")
        expect(one.locator("#value .notice")).to_contain_text("needs a reason")
        one.fill("#value [name=reason]", "The task was unclear.")
        one.click("#value .primary")
        expect(one.locator("#history")).to_contain_text("The task was unclear.")
        expect(one.locator(".total")).to_contain_text("78")
        expect(one.locator("#why [name=points]")).to_have_value("1")

        frame = one.frame_locator("iframe")
        expect(frame.locator("math munderover, math munder, math msub").first).to_be_visible()
        assert frame.locator("img[src^='data:image/png']").evaluate("image => image.naturalWidth") == 1
        assert frame.locator("script, a, iframe, [style], [onerror], body link").count() == 0
        assert "ran" not in [frame.title() for frame in one.frames]
        one.close()
        server.shutdown()
    assert not errors and all(url.startswith((address, "data:")) and "leak" not in url for url in requests)
    assert f"{contested},graded,78" in (room.folder / "grades.csv").read_text()
