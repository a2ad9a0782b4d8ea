"""Identify and verify speakers exactly as the benchmark did."""

import copy
import os
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from scorenorm.errors import warn
from scorenorm.recogniser.bundle import Bundle, Test
from scorenorm.recogniser.file import load_bundle, locked, save_bundle
from scorenorm.recogniser.systems import Samples
from scorenorm.systems.scorer import Claims


class Match(NamedTuple):
    speaker: str  # the winner, even if not accepted; or the claimed speaker
    score: float  # normalised, as `scorenorm export` prints it
    llr: float  # the natural log-likelihood ratio
    accepted: bool  # the score is at least the threshold


class Recogniser:
    """A bundle in service. A sample is a vector or, where the system hears audio, a file's path.

    Any number of threads may use it at once, also while one enrols: a call is scored wholly
    before the change or wholly after it. Bad input raises a `ScorenormError` and changes nothing.
    docs/service.md has an example that runs.
    """

    def __init__(self, bundle: Bundle) -> None:
        self._bundle, self._editing = bundle, threading.Lock()

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Open a file that `scorenorm bundle` or `save` wrote."""
        return cls(load_bundle(Path(path)))

    @classmethod
    @contextmanager
    def editing(cls, path: str | os.PathLike[str]) -> Iterator[Self]:
        """Load, edit in a `with` block, and save. Other processes that do so wait their turn."""
        with locked(Path(path)):
            yield (recogniser := cls.load(path))
            recogniser.save(path)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the bundle. The file is replaced whole or not at all."""
        save_bundle(self._bundle, Path(path))

    @property
    def speakers(self) -> list[str]:
        """The watchlist, in the order of enrolment."""
        return list(self._bundle.speakers)

    @property
    def threshold(self) -> float:
        """The least score that is accepted. In an open set it follows the watchlist."""
        return self._bundle.threshold.value

    @property
    def hears_audio(self) -> bool:
        return self._bundle.hears_audio

    @property
    def method(self) -> str:
        return self._bundle.method

    @property
    def cohort_size(self) -> int | None:
        return self._bundle.cohort_size

    @property
    def provenance(self) -> dict[str, Any]:
        """The experiment, settings, data digests and versions that the bundle was made from."""
        return copy.deepcopy(self._bundle.provenance)

    def identify(self, sample: Samples, **details: Any) -> Match:
        """The enrolled speaker with the highest raw score, and whether to accept them.

        `details` describe the call, for the methods that use them: `duration` in seconds, which
        audio tells by itself, `condition`, and the experiment's `quality` columns in lower case.
        """
        bundle = self._bundle
        return matches(bundle, [bundle.read(sample, details)])[0]

    def verify(self, name: str, sample: Samples, **details: Any) -> Match:
        """Whether to accept the sample as the enrolled speaker `name`. See `identify`."""
        bundle = self._bundle
        claim = Claims(np.array([bundle.model_of(name)]), np.zeros(1, int))
        return matches(bundle, [bundle.read(sample, details)], claim)[0]

    def enrol(self, name: str, samples: Sequence[Samples] | Samples, **details: Any) -> None:
        """Add a speaker from one or more samples, and set the threshold for the new watchlist.

        `details` are as for `identify`, of all the samples together.
        """
        self.enrol_all({name: samples}, {name: details})

    def enrol_all(
        self,
        enrolments: Mapping[str, Sequence[Samples] | Samples],
        details: Mapping[str, Mapping[str, Any]] | None = None,
    ) -> None:
        """Add several speakers, or none if one fails. The threshold is set only once."""
        listed = {name: _as_list(samples) for name, samples in enrolments.items()}
        with self._editing:
            if listed:
                self._bundle = self._bundle.with_speakers(listed, details or {})

    def remove(self, name: str) -> None:
        """Delete a speaker's model, and set the threshold for the new watchlist."""
        with self._editing:
            self._bundle = self._bundle.without(name)


def matches(bundle: Bundle, tests: Sequence[Test], claims: Claims | None = None) -> list[Match]:
    """One for each claim, or else for each call."""
    if claims is None and bundle.task != "open_set" and len(bundle.speakers) > 1:
        warn(
            "This bundle's threshold is for verifying one claimed speaker. The best of "
            f"{len(bundle.speakers):,} passes it far more often: for a watchlist, bundle an "
            "open-set experiment."
        )
    models, scores = bundle.score(tests, claims)
    llrs, accepted = bundle.calibrator.apply(scores), bundle.threshold.accepts(scores)
    names = [bundle.speakers[model] for model in models.tolist()]
    return list(map(Match, names, scores.tolist(), llrs.tolist(), accepted.tolist()))


def _as_list(samples: Any) -> list[Any]:
    """A lone sample counts as a list of one."""
    if isinstance(samples, str | os.PathLike | Mapping) or not np.iterable(samples):
        return [samples]
    listed = list(np.asarray(samples) if hasattr(samples, "__array__") else samples)
    is_vector = listed and isinstance(listed[0], int | float | np.number)
    return [samples] if is_vector else listed
