"""A figure with panels of a fixed size, cropped to whatever its labels need."""

import io
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, cast

import matplotlib
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font
from matplotlib.text import Text

from scorenorm.report.plots.style import RC, VERMILION

DPI = 200
_LONGEST_LINE = 70


@contextmanager
def house_style() -> Iterator[None]:
    """Draw and save within this, so that no user's matplotlibrc changes a plot."""
    with matplotlib.rc_context():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(cast(Any, RC))
        yield


class Sheet:
    """Panels side by side. Sizes are in inches, and labels hang outside them."""

    def __init__(
        self, widths: Sequence[float] = (3.6,), height: float = 3.0, *, gap: float = 0.75
    ) -> None:
        total = sum(widths) + gap * (len(widths) - 1)
        self.figure = Figure(figsize=(total, height), dpi=DPI)
        self._canvas = FigureCanvasAgg(self.figure)
        self.panels: list[Axes] = []
        left = 0.0
        for width in widths:
            self.panels.append(self.figure.add_axes((left / total, 0, width / total, 1)))
            left += width + gap

    def legend(self, panel: Axes, title: str | None = None) -> None:
        """The legend of `panel`, to the right of all data."""
        # Matplotlib's own search would skip a name that starts with an underscore.
        artists = [a for a in (*panel.lines, *panel.patches, *panel.collections) if a.get_gid()]
        self.figure.legend(
            artists,
            [str(artist.get_label()) for artist in artists],
            title=title,
            alignment="left",
            loc="upper left",
            bbox_to_anchor=(1, 1),
        )

    def files(self, title: str, subject: str, *, synthetic: bool) -> dict[str, bytes]:
        """The finished figure by file suffix, the same bytes on every run."""
        self._head(title, subject, synthetic)
        for text in self.figure.findobj(Text):
            _make_printable(text)
        box = self.figure.get_tightbbox(self._canvas.get_renderer()).padded(0.08)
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


def _make_printable(text: Text) -> None:
    if hasattr(text, "set_fontfeatures"):  # since Matplotlib 3.11
        text.set_fontfeatures(["-liga"])  # for one "fi", a PDF would embed the font again
    if not (words := text.get_text()).isascii():
        # Matplotlib's font has no CJK, for one, and empty boxes would make names look alike.
        font = get_font(f"{matplotlib.get_data_path()}/fonts/ttf/DejaVuSans.ttf")
        known = (c if c.isascii() or font.get_char_index(ord(c)) else ascii(c)[1:-1] for c in words)
        text.set_text("".join(known))


def named(label: str) -> dict[str, Any]:
    """Keywords that put an artist into the legend."""
    return {"label": label, "gid": "legend"}


def explain(panel: Axes, why: str) -> None:
    """Say in a panel why it is empty."""
    wrapped, box = textwrap.fill(why, 36), {"color": "white"}
    panel.text(0.5, 0.5, wrapped, transform=panel.transAxes, ha="center", va="center", bbox=box)
