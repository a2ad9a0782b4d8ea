"""Speakers on both sides of an experiment whom no table names, but whom the ids show."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np

from scorenorm.arrays import Indices
from scorenorm.errors import a_few, warn
from scorenorm.protocols.trials import Side, Trials

MOST_WORDS = 4  # in a prefix, as in `corpus/language/speaker_17`
FEWEST_SPEAKERS = 5  # without labels, fewer prefixes are taken for languages or corpora
PURE_SHARE = 0.9  # of the prefixes must be one speaker's, to trust those that no trial tests


class _Prefixes(NamedTuple):
    """The first `words` words of an id, after the leading folders `start`."""

    start: str
    words: int

    def pattern(self, end: str = "[-_/]") -> str:
        word = r"[^-_/\n]*"
        return rf"^{re.escape(self.start)}((?:{word}[-_/]){{{self.words - 1}}}{word}){end}"

    def among(self, lines: str, end: str = "[-_/]") -> set[str]:
        return set(re.findall(self.pattern(end), lines, re.MULTILINE)) - {""}

    def of_side(self, side: Side) -> list[str]:
        """Of each id, or of its first utterance. A name without such a prefix is its own."""
        match = re.compile(self.pattern()).match
        names = (side.utterances.get(name, [name])[0] for name in side.ids)
        return [found[1] if (found := match(name)) else name for name in names]


def prefix_leak(
    role: str, outside: Collection[str], evaluated: Collection[str], trials: Trials
) -> str | None:
    """A sentence that starts with `role`, as "A cohort", if the ids show shared speakers.

    `outside` and `evaluated` hold ids and speakers, and share none. A prefix may also be a
    language, a prompt or a corpus, which the labels show: non-target trials then share it too.
    """
    lines = "\n".join(outside), "\n".join(evaluated)
    own = _leading_folders(outside), _leading_folders(evaluated)
    common, doubtful = _leading_folders(own) if all(own) else "", set[str]()
    for starts in dict.fromkeys([own, (common, common)]):
        for words in range(1, MOST_WORDS + 1):
            of_theirs, of_ours = (_Prefixes(start, words) for start in starts)
            theirs, ours = of_theirs.among(lines[0]), of_ours.among(lines[1])
            shared = theirs & ours
            named = theirs.intersection(evaluated) | ours.intersection(outside)
            if not (shared or named):
                break  # so no longer prefix is shared either
            pure, mixed = _sorted_by_labels(of_ours, trials)
            found = named if len(ours) > 1 else named - ours
            if pure or mixed:
                found |= shared if len(pure) >= PURE_SHARE * len(pure | mixed) else set()
            elif len(ours) >= FEWEST_SPEAKERS:
                found |= of_theirs.among(lines[0], "/") & of_ours.among(lines[1], "/")
                doubtful |= shared
            if speakers := found - mixed:
                return (
                    f"{role} must hold other speakers, but its ids and the trials' share "
                    f"{len(speakers):,} speakers' prefixes: {a_few(sorted(speakers))}."
                )
    if doubtful:
        warn(
            f"{role} must hold other speakers, and its ids and the trials' share the prefixes "
            f"{a_few(sorted(doubtful))}. Label the trials, to show whether those are speakers."
        )
    return None


def _leading_folders(names: Iterable[str]) -> str:
    """Those of all the paths, as `test/wav/` in `test/wav/id10001/video/1.wav`."""
    common = os.path.commonprefix([name for name in names if "/" in name])  # noqa: RUF071
    return common[: common.rfind("/") + 1]


def _sorted_by_labels(prefixes: _Prefixes, trials: Trials) -> tuple[set[str], set[str]]:
    """The prefixes that only target trials have on both sides, and those of several speakers."""
    if not trials.target.any() or (trials.target.all() and not trials.open_set):
        return set(), set()
    of_models, of_tests = prefixes.of_side(trials.models), prefixes.of_side(trials.tests)
    names, codes = np.unique(of_models + of_tests, return_inverse=True)
    models, tests = np.split(codes, [len(of_models)])
    alike = models[trials.model] == tests[trials.test]

    def counts(of: Indices) -> Indices:
        return np.bincount(of, minlength=len(names))

    targets = counts(models[trials.model[alike & trials.target]])
    pairs = (
        counts(models) * counts(tests) if trials.open_set else counts(models[trials.model[alike]])
    )
    mixed = set(names[pairs > targets].tolist())
    if trials.open_set:  # no model has a stranger's prefix, but the probes may name their speakers
        ids = set(trials.tests.ids)  # a speaker whom no table names is called after an id
        named = set(zip(of_tests, trials.tests.speakers, strict=False))
        people = Counter(prefix for prefix, speaker in named if speaker not in ids)
        mixed |= {prefix for prefix, count in people.items() if count > 1}
    return set(names[targets > 0].tolist()) - mixed, mixed
