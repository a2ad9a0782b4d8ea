"""A figure with panels of a fixed size, cropped to whatever its labels need."""

import io
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font
from matplotlib.text import Text
from matplotlib.ticker import LogLocator, NullLocator

from scorenorm.report.plots.style import RC, VERMILION

DPI = 200
_LONGEST_LINE = 70
_LONGEST_NAME = 24


@contextmanager
def house_style() -> Iterator[None]:
    """Draw and save within this, so that no user's matplotlibrc changes a plot."""
    with matplotlib.rc_context():
        matplotlib.rcdefaults()
        matplotlib.style.use(["seaborn-v0_8-whitegrid", RC])
        yield


def seaborn() -> Any:
    """It is slow to import, so only the jobs whose plots use it do."""
    import seaborn

    return seaborn


class Sheet:
    """Panels side by side. Sizes are in inches, and labels hang outside them."""

    def __init__(
        self, widths: Sequence[float] = (3.6,), height: float = 3.0, *, gap: float = 0.75
    ) -> None:
        total = sum(widths) + gap * (len(widths) - 1)
        self.figure = Figure(figsize=(total, height), dpi=DPI)
        edges = {"left": 0, "right": 1, "bottom": 0, "top": 1}
        grid = self.figure.add_gridspec(1, len(widths), width_ratios=widths, **edges)
        grid.update(wspace=gap * len(widths) / sum(widths))
        self.panels: list[Axes] = list(grid.subplots(squeeze=False)[0])
        self.legend: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1)}  # keywords

    def files(self, title: str, subject: str, *, synthetic: bool) -> dict[str, bytes]:
        """The finished figure by file suffix, the same bytes on every run."""
        self._head(title, subject, synthetic)
        # Matplotlib's own search would skip a name that starts with an underscore.
        if keys := {a.get_label(): a for a in self.figure.findobj(lambda a: a.get_gid() == "key")}:
            self.figure.legend(keys.values(), [*map(str, keys)], alignment="left", **self.legend)
        for text in self.figure.findobj(Text):
            text.set_text(printable(text.get_text()))
            if hasattr(text, "set_fontfeatures"):  # since Matplotlib 3.11
                text.set_fontfeatures(["-liga"])  # for one "fi", a PDF would embed the font again
        box = self.figure.get_tightbbox().padded(0.08)
        found = {}
        for suffix, metadata in (("png", {}), ("pdf", {"CreationDate": None})):
            content = io.BytesIO()
            self.figure.savefig(content, format=suffix, bbox_inches=box, metadata=metadata)
            found[suffix] = content.getvalue()
        return found

    def _head(self, title: str, subject: str, synthetic: bool) -> None:
        # Nothing is bold: embedding a second font would take a sixth of a plot's time.
        lines: list[tuple[str, dict[str, Any]]] = [
            (title, {"size": 11}),
            *((line, {"color": "#444444"}) for line in textwrap.wrap(subject, _LONGEST_LINE)),
            *([("Synthetic speech", {"color": VERMILION})] if synthetic else []),
        ]
        inches = 0.33 if any(panel.get_title("left") for panel in self.panels) else 0.13
        for line, look in reversed(lines):
            self.figure.text(0, 1 + inches / self.figure.get_figheight(), line, **look)
            inches += 0.18


def printable(words: str) -> str:
    """Matplotlib's font has no CJK, for one, and empty boxes would make names look alike.

    A `Sheet` applies this to all text but tick labels, which are made again as it is saved.
    """
    font = get_font(f"{matplotlib.get_data_path()}/fonts/ttf/DejaVuSans.ttf")
    return "".join(
        c if c.isascii() or font.get_char_index(ord(c)) else ascii(c)[1:-1] for c in words
    )


def shortened(name: str) -> str:
    """A condition's name. A folder's tells most at its end."""
    half = _LONGEST_NAME // 2
    return printable(name if len(name) <= _LONGEST_NAME else f"{name[:half]}…{name[-half:]}")


def log_axis(panel: Axes, name: str, ticks: Sequence[float]) -> None:
    """Make the axis `x` or `y` logarithmic, with plain numbers at `ticks` in each decade."""
    panel.set(**{f"{name}scale": "log"})
    locators = {"major_locator": LogLocator(subs=ticks), "minor_locator": NullLocator()}
    getattr(panel, f"{name}axis").set(major_formatter="{x:,g}", **locators)


def named(label: str) -> dict[str, Any]:
    """Keywords that put an artist into the legend, which stands to the right of all panels."""
    return {"label": label, "gid": "key"}
