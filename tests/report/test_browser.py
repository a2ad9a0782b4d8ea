import shlex
import shutil

import pytest
from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
QUIET = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
QUIET += ["--disable-background-networking", "--disable-component-update"]

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on PATH")


@pytest.fixture(scope="module")
def opened(results, tmp_path_factory):
    """The page, moved away from its folder and all unfolded, and what happened as it loaded."""
    address = shutil.copyfile(results / "report.html", tmp_path_factory.mktemp("page") / "a.html")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)
        page, events = browser.new_page(offline=True), []
        page.on("request", lambda request: events.append(request.url))
        page.on("console", lambda message: events.append(message.text))
        page.on("pageerror", lambda error: events.append(error.message))
        page.on("dialog", lambda dialog: (events.append(dialog.message), dialog.dismiss()))
        page.goto(address.as_uri())
        page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
        yield page, events
        browser.close()


def test_the_page_loads_alone_and_without_a_word(opened, results):
    page, events = opened
    assert events == [page.url]
    widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
    assert len(widths) == len(list(results.glob("plots/*/*.png")))
    assert min(widths) > 500


@pytest.mark.parametrize(("width", "height"), [(1280, 720), (390, 844)])
def test_the_first_screen_has_the_answer_its_command_and_a_picture(opened, width, height):
    page, _ = opened
    page.set_viewport_size({"width": width, "height": height})
    assert page.locator("h2").first.inner_text() == "Recommendation"
    for part in ("h4", ".command"):
        box = page.locator(f".answer {part}").first.bounding_box()
        assert box["y"] + box["height"] < height
    assert page.locator(".answer img").first.bounding_box()["y"] < height


def test_only_what_can_be_bundled_has_a_command(opened, results, hostile):
    commands = [shlex.split(text) for text in opened[0].locator(".command").all_inner_texts()]
    assert [words[2:4] for words in commands] == [
        [str(results), name] for name in (hostile[0], "digits", "watchlist")
    ]


def test_names_stay_text(opened, hostile):
    page, _ = opened
    experiment, systems = hostile
    assert page.locator("script").count() == 1
    assert page.locator("h3").first.inner_text().startswith(experiment)
    assert page.locator("#systems .system code:first-child").all_inner_texts()[:2] == systems


@pytest.mark.parametrize("width", [320, 390, 1280])
def test_the_page_never_scrolls_sideways(opened, width):
    page, _ = opened
    page.set_viewport_size({"width": width, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_columns_sort_both_ways_by_value_with_blanks_last(opened):
    page, _ = opened
    table = page.get_by_role("region", name="Every method and cohort size").first

    def after_click(title):
        button = table.get_by_role("button", name=title).first
        button.click()
        place = button.evaluate("button => button.parentElement.cellIndex") + 1
        return list(dict.fromkeys(table.locator(f"td:nth-child({place})").all_inner_texts()))

    assert after_click("K") == ["2", "5", "10", "–"]
    assert after_click("K") == ["10", "5", "2", "–"]
    assert after_click("Method") == ["AS-norm 1 (asnorm1)", "Raw scores (none)", "S-norm (snorm)"]
