"""Who of the watchlist speaks in this recording, and when? Each voice's winner is one decision."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

from scorenorm.tasks.open_set import OpenSet

if TYPE_CHECKING:
    from scorenorm.arrays import Indices, Matrix, Vector


class Search(OpenSet):
    """An open set on single speakers' tests, whose rows and thresholds then search recordings.

    A voice is heard in pieces as long as those tests, and `counts` says how many each has.
    """

    name, title = "search", "search of whole recordings"
    protocol = "scorenorm.protocols.settings:SearchProtocol"
    tables = ("search",)
    hears_recordings = True
    refused_keys: ClassVar[dict[str, str]] = OpenSet.refused_keys | dict.fromkeys(
        ("trials", "gallery", "probes"), "a search draws its own speakers. Give a `corpus` instead."
    )

    def winners(self, watchlist: Matrix, counts: Indices) -> Indices:
        """Each voice's best model, from the (pieces, models) scores."""
        return self.means(watchlist, counts).argmax(axis=1)

    @staticmethod
    def means(scores: Vector | Matrix, counts: Indices) -> Vector:
        """Of each voice's pieces. Unlike their best, it does not rise as a stranger speaks on."""
        import numpy as np

        return (np.add.reduceat(scores, counts.cumsum() - counts, dtype=np.float64).T / counts).T
