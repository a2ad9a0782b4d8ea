"""How well named voices match a reference, by time and by people. Times are in seconds."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from scorenorm.arrays import Mask, Matrix
from scorenorm.metrics.bootstrap import (
    FEWEST_REPLICATES,
    FEWEST_SPEAKERS,
    interval,
    speaker_counts,
    widening_for,
)

# Each figure is a factor times the ratio of two sums.
FIGURES = {
    "recall_pct": (100, "right_time", "enrolled_time"),
    "precision_pct": (100, "right_time", "named_time"),
    "found_pct": (100, "found", "present"),
    "false_names_per_hour": (3600, "false_names", "seconds"),
    "named_strangers_pct": (100, "named_strangers", "stranger_voices"),
}
_SUMS = sorted({name for _, *names in FIGURES.values() for name in names})
NOBODY = ""

Spans = Iterable[Sequence[float]]  # each a start and an end


class Overlap(NamedTuple):
    """Of one voice with the reference."""

    seconds: float  # zero if the voice is not scored
    shared: dict[str, float]  # with each speaker

    @property
    def owner(self) -> str:
        """Whoever speaks for most of its time."""
        return max(self.shared, key=self.shared.__getitem__, default=NOBODY)


class Aligned(NamedTuple):
    """One recording's voices against its reference."""

    seconds: float
    spoken: dict[str, float]  # by each speaker
    voices: list[Overlap]

    @classmethod
    def of(
        cls, reference: Mapping[str, Spans], voices: Sequence[Spans], seconds: float | None
    ) -> Self:
        """Without the recording's `seconds`, only the reference's time is scored.

        A voice then counts only if at least half of it lies there.
        """
        spans = [np.reshape(list(each), (-1, 2)) for each in (*reference.values(), *voices)]
        edges = np.unique(np.concatenate(spans))

        def covered(own: Matrix) -> Mask:
            mask = np.zeros(len(edges) - 1, bool)
            for first, stop in edges.searchsorted(own):
                mask[first:stop] = True
            return mask

        lengths, speaking = np.diff(edges), np.array(list(map(covered, spans[: len(reference)])))
        scored = lengths if seconds else lengths * speaking.any(axis=0)

        def overlap(voice: Mask) -> Overlap:
            if 2 * (time := float(scored @ voice)) < lengths @ voice:
                return Overlap(0.0, {})
            shared = zip(reference, (speaking[:, voice] @ lengths[voice]).tolist(), strict=True)
            return Overlap(time, {name: each for name, each in shared if each})

        spoken = dict(zip(reference, (speaking @ lengths).tolist(), strict=True))
        overlaps = [overlap(covered(own)) for own in spans[len(reference) :]]
        return cls(seconds or float(scored.sum()), spoken, overlaps)


def summarise_search(
    recordings: Sequence[Aligned],
    names: Iterable[str | None],
    enrolled: Collection[str],
    *,
    replicates: int = 1000,
    seed: int = 0,
) -> dict[str, float | None]:
    """Each of `FIGURES` with its 95 % interval; None where it is undefined.

    `names` holds the name that each voice of each recording was given, or None. The intervals
    resample the enrolled speakers and the strangers, and need ten of each. A figure that no
    resampling changes, as when no name is false, has none.

    >>> news = Aligned.of({"ann": [(0, 4)], "stranger": [(4, 10)]}, [[(1, 6)], [(6, 10)]], 10)
    >>> figures = summarise_search([news], ["ann", None], ["ann"])
    >>> figures["recall_pct"], figures["precision_pct"], figures["found_pct"]
    (75.0, 60.0, 100.0)
    """
    by_speaker = _sums(recordings, iter(names), set(enrolled))
    speakers = sorted(by_speaker)
    sums = np.array([[by_speaker[speaker][name] for speaker in speakers] for name in _SUMS])
    known = np.isin(speakers, list(enrolled))
    strata = np.flatnonzero(known), np.flatnonzero(~known & (np.array(speakers) != NOBODY))
    fewest, redrawn = min(map(len, strata)), np.full((len(FIGURES), 1), np.nan)
    if fewest >= FEWEST_SPEAKERS and replicates >= FEWEST_REPLICATES:
        counts = np.ones((len(speakers), replicates))
        for stratum in strata:
            counts[stratum] = speaker_counts([speakers[i] for i in stratum], replicates, seed)
        redrawn = _figures(sums @ counts)
    row: dict[str, float | None] = {}
    for figure, value, values in zip(FIGURES, _figures(sums.sum(axis=1)), redrawn, strict=True):
        varies = len(np.unique(values[~np.isnan(values)].round(10))) > 1
        ends = interval(values, widening_for(fewest)) if varies else (None, None)
        row[figure] = None if np.isnan(value) else float(value)
        row |= dict(zip(interval_columns(figure), ends, strict=True))
    return row


def interval_columns(figure: str) -> list[str]:
    stem, unit = (figure[:-4], "_pct") if figure.endswith("_pct") else (figure, "")
    return [f"{stem}_{end}{unit}" for end in ("low", "high")]


def _sums(
    recordings: Sequence[Aligned], names: Iterable[str | None], enrolled: set[str]
) -> dict[str, dict[str, float]]:
    """Shared out to the speakers, so that these can be resampled."""
    sums: dict[str, dict[str, float]] = defaultdict(lambda: dict.fromkeys(_SUMS, 0.0))
    for seconds, spoken, voices in recordings:
        found, all_spoken = set(), sum(spoken.values())
        for voice, name in zip(voices, names, strict=False):
            own = sums[owner := voice.owner]
            is_stranger = owner != NOBODY and owner not in enrolled
            own["stranger_voices"] += is_stranger
            if name is not None and voice.seconds:
                own["named_time"] += voice.seconds
                own["named_strangers"] += is_stranger
                own["false_names"] += name != owner
                found |= {name} & {owner}
                if name in voice.shared:
                    sums[name]["right_time"] += voice.shared[name]
        for speaker, time in spoken.items():
            own = sums[speaker]
            own["seconds"] += seconds * time / all_spoken
            if speaker in enrolled:
                own["enrolled_time"] += time
                own["present"] += 1
                own["found"] += speaker in found
    return sums


def _figures(sums: Matrix) -> Matrix:
    total = dict(zip(_SUMS, sums, strict=True))
    return np.array(
        [
            factor * total[part] / np.where(total[whole], total[whole], np.nan)
            for factor, part, whole in FIGURES.values()
        ]
    )
