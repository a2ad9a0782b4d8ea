"""The page of a search, in Chromium."""

import shutil

import numpy as np
import pytest
from playwright.sync_api import sync_playwright
from typer.testing import CliRunner

from scorenorm import Recogniser, Recording
from scorenorm.cli import search
from scorenorm.cli.main import app

from voices import RATE, write

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
QUIET = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync", "--mute-audio"]
QUIET += ["--disable-background-networking", "--disable-component-update"]
NAME, FILE = '<img src=x onerror="alert(1)">', "<script>alert(1) #?%20'\".wav"

pytestmark = [
    pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on PATH"),
    pytest.mark.filterwarnings("ignore::scorenorm.ScorenormWarning"),
]


@pytest.fixture(scope="module")
def opened(watchlist, show, said, tmp_path_factory):
    """The page, with room for the sound of the first file only, and what happens on it."""
    folder = tmp_path_factory.mktemp("timeline")
    recogniser = Recogniser.load(watchlist)
    recogniser.remove("bo")
    recogniser.enrol(NAME, Recording(np.concatenate(said["bo"][2:]), rate=RATE))
    recogniser.save(folder / "w.npz")
    files = [write(folder / name, show) for name in ("show.wav", FILE)]
    words = ["search", folder / "w.npz", *files, folder / "gone.wav", "--html", folder / "a/p.html"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(search, "MOST_EMBEDDED_SECONDS", 40)
        CliRunner().invoke(app, list(map(str, words)))
    files[0].unlink()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)
        page, events = browser.new_page(offline=True), []
        page.on("console", lambda message: events.append(message.text))
        page.on("pageerror", lambda error: events.append(error.message))
        page.on("dialog", lambda dialog: (events.append(dialog.message), dialog.dismiss()))
        page.goto((folder / "a/p.html").as_uri())
        yield page, events
        browser.close()


def test_names_stay_text(opened):
    page, events = opened
    assert page.locator("section").first.locator(".who span").all_inner_texts() == [
        "ann",
        NAME,
        "voice2",
    ]
    assert page.locator("h2").nth(1).inner_text().startswith(FILE.removesuffix(".wav"))
    assert "cannot be read" in page.locator("section").last.inner_text()
    assert (page.locator("script").count(), page.locator("img").count(), events) == (1, 0, [])


@pytest.mark.parametrize("section", [0, 1], ids=["embedded", "linked"])
def test_a_click_plays_the_turn_to_its_end(opened, section):
    page, events = opened
    own = page.locator("section").nth(section)
    turn, audio = own.locator(".turn").nth(2), own.locator("audio").element_handle()
    start, end = (float(turn.get_attribute(f"data-{name}")) for name in ("start", "end"))
    audio.evaluate("a => a.onplaying = () => a.began ??= a.currentTime")
    turn.click()
    page.wait_for_function("([a, time]) => a.currentTime > time", arg=[audio, start + 0.2])
    assert start - 0.05 <= audio.evaluate("a => a.began") < start + 2
    audio.evaluate("(a, time) => a.currentTime = time", end - 0.3)
    page.wait_for_function("a => a.paused", arg=audio)
    assert end <= audio.evaluate("a => a.currentTime") < 36
    assert events == []


@pytest.mark.parametrize("width", [320, 1280])
def test_the_page_never_scrolls_sideways(opened, width):
    page, _ = opened
    page.set_viewport_size({"width": width, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= width
