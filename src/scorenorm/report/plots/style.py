"""One colour per method throughout, from the colour-blind-safe sets of Okabe and Ito, and of Tol.

There are more methods than such colours, so relatives share one and differ in dash and marker.
"""

from collections.abc import Iterable
from itertools import cycle
from typing import Any

BLACK, GREY, BLUE, SKY, GREEN = "#000000", "#777777", "#0072B2", "#56B4E9", "#009E73"
ORANGE, VERMILION, PINK, INDIGO = "#E69F00", "#D55E00", "#CC79A7", "#332288"
WINE, OLIVE = "#882255", "#999933"
DASHES = SOLID, DASHED, DOTTED, DASH_DOT = "-", "--", ":", "-."

# Changes to Matplotlib's copy of seaborn's white-grid theme.
RC: dict[str, Any] = {
    "font.family": "DejaVu Sans",
    "font.size": 9.6,
    "axes.titlesize": "medium",
    **dict.fromkeys(["legend.fontsize", "xtick.labelsize", "ytick.labelsize"], 8.8),
    "legend.title_fontsize": "medium",
    "lines.linewidth": 1.2,
    "patch.linewidth": 0.8,
    **dict.fromkeys(["xtick.bottom", "ytick.left"], False),
    **dict.fromkeys(["xtick.major.size", "ytick.major.size"], 4.8),
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.color": "#e3e3e3",
    "legend.frameon": False,
    "legend.handlelength": 2.6,
    "lines.markersize": 4,
    "text.parse_math": False,  # a name such as $x_1$ stays text
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
}

_LOOKS = {
    "none": (BLACK, SOLID, "o"),
    "none_all_frames": (GREY, DOTTED, "v"),
    "none_phone": (GREY, DASHED, "s"),
    "none_state": (GREY, DASH_DOT, "D"),
    "wmn": (GREEN, SOLID, "s"),
    "cn": (ORANGE, SOLID, "^"),
    "ucn": (BLUE, SOLID, "o"),
    "tnorm": (VERMILION, SOLID, "D"),
    "tnorm_phone": (SKY, SOLID, "s"),
    "tnorm_state": (INDIGO, SOLID, "^"),
    "znorm": (SKY, DASHED, "v"),
    "hnorm": (SKY, DOTTED, "P"),
    "snorm": (PINK, SOLID, "X"),
    "ztnorm": (OLIVE, DASHED, "<"),
    "tznorm": (OLIVE, DOTTED, ">"),
    "asnorm1": (INDIGO, DASHED, "s"),
    "asnorm2": (INDIGO, DOTTED, "d"),
    "atnorm": (ORANGE, DASHED, "p"),
    "adnorm": (GREEN, DASHED, "H"),
    "qmf": (WINE, DOTTED, "P"),
    "condcal": (WINE, DASHED, "X"),
    "fused": (WINE, DASH_DOT, "*"),
}
COLOURS = (BLUE, ORANGE, GREEN, VERMILION, PINK, OLIVE, SKY, INDIGO)  # for plug-ins and systems


class Palette:
    """Keywords for `Axes.plot`, by method. Plug-ins take the spare looks in order of name."""

    def __init__(self, methods: Iterable[str]) -> None:
        plugins = zip(sorted(set(methods) - _LOOKS.keys()), cycle(COLOURS))
        self._looks = _LOOKS | {name: (colour, DASH_DOT, "h") for name, colour in plugins}

    def line(self, method: str) -> dict[str, Any]:
        colour, dash, _ = self._looks[method]
        return {"color": colour, "linestyle": dash}

    def point(self, method: str) -> dict[str, Any]:
        colour, _, marker = self._looks[method]
        return {"color": colour, "marker": marker}
