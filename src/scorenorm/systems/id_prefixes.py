"""Speakers on both sides of an experiment whom no table names, but whom the ids show."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np

from scorenorm.arrays import Indices
from scorenorm.errors import a_few
from scorenorm.protocols.trials import Side, Trials

MOST_WORDS = 4  # in a prefix, as in `corpus/language/speaker_17`
FEWEST_SPEAKERS = 5  # without labels, fewer prefixes are taken for languages or corpora
PURE_SHARE = 0.9  # of the prefixes must be one speaker's, to trust those that no trial tests


class _Prefixes(NamedTuple):
    """The first `words` words of an id, after the leading folders `start`."""

    start: str
    words: int

    @property
    def pattern(self) -> re.Pattern[str]:
        word = r"[^-_/\n]*"
        words = rf"(?:{word}[-_/]){{{self.words - 1}}}{word}"
        return re.compile(rf"^{re.escape(self.start)}({words})[-_/]", re.MULTILINE)

    def among(self, lines: str) -> set[str]:
        return set(self.pattern.findall(lines)) - {""}

    def of_side(self, side: Side) -> list[str]:
        """Of each id, or of its first utterance. A name without such a prefix is its own."""
        match = self.pattern.match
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
    common = _leading_folders(own) if all(own) else ""
    labelled = trials.target.any() and (trials.open_set or not trials.target.all())
    for starts in dict.fromkeys([own, (common, common)]):
        for words in range(1, MOST_WORDS + 1):
            of_theirs, of_ours = (_Prefixes(start, words) for start in starts)
            theirs, ours = of_theirs.among(lines[0]), of_ours.among(lines[1])
            found = theirs.intersection(evaluated) | ours.intersection(outside)
            if not found and theirs.isdisjoint(ours):
                break  # so no longer prefix is shared either
            found -= ours if len(ours) == 1 else set()
            of_models, of_tests = of_ours.of_side(trials.models), of_ours.of_side(trials.tests)
            mixed, doubt = _of_several_speakers(of_tests, trials), ""
            if labelled and not ours.isdisjoint(of_models):
                of_targets, of_nontargets = _on_both_sides(of_models, of_tests, trials)
                mixed |= of_nontargets
                are_speakers = len(of_targets - mixed) > PURE_SHARE * len(of_targets | mixed)
            else:
                are_speakers = not mixed and FEWEST_SPEAKERS <= len(ours) <= len(evaluated) / 2
                doubt = "" if found else "If they are no speakers, a speakers file will show it. "
            if speakers := (found | (theirs & ours if are_speakers else set())) - mixed:
                return (
                    f"{role} must hold other speakers, but its ids and the trials' share "
                    f"{len(speakers):,} speakers' prefixes: {a_few(sorted(speakers))}. {doubt}"
                ).rstrip()
    return None


def _leading_folders(names: Iterable[str]) -> str:
    """Those of all the paths, as `test/wav/` in `test/wav/id10001/video/1.wav`."""
    common = os.path.commonprefix([name for name in names if "/" in name])  # noqa: RUF071
    return common[: common.rfind("/") + 1]


def _of_several_speakers(of_tests: list[str], trials: Trials) -> set[str]:
    """The tests' prefixes that a table gives to more than one speaker."""
    ids = {*trials.models.ids, *trials.tests.ids}  # without a table, speakers are called after ids
    named = set(zip(of_tests, trials.tests.speakers, strict=False))
    counts = Counter(prefix for prefix, speaker in named if speaker not in ids)
    return {prefix for prefix, count in counts.items() if count > 1}


def _on_both_sides(
    of_models: list[str], of_tests: list[str], trials: Trials
) -> tuple[set[str], set[str]]:
    """The prefixes that a target trial's model and test share, and the same for non-targets."""
    names, codes = np.unique(of_models + of_tests, return_inverse=True)
    models, tests = np.split(codes, [len(of_models)])
    alike = models[trials.model] == tests[trials.test]

    def counts(of: Indices) -> Indices:
        return np.bincount(of, minlength=len(names))

    targets = counts(models[trials.model[alike & trials.target]])
    listed = counts(models[trials.model[alike]])
    pairs = counts(models) * counts(tests) if trials.open_set else listed
    return set(names[targets > 0].tolist()), set(names[pairs > targets].tolist())
