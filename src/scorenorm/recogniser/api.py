"""Identify and verify speakers exactly as the benchmark did."""

import copy
import os
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np

from scorenorm.audio.recording import Audio, Recording
from scorenorm.errors import ScorenormError, WarningTally
from scorenorm.recogniser import batch
from scorenorm.recogniser.bundle import Bundle, Match
from scorenorm.recogniser.enrolment import read_enrolment, with_speakers, without
from scorenorm.recogniser.file import load_bundle, locked, save_bundle
from scorenorm.recogniser.prompts import fresh_prompt
from scorenorm.recogniser.retune import retuned
from scorenorm.recogniser.search import all_cores, hearing_of, turns_of
from scorenorm.recogniser.several import read_call, read_strangers
from scorenorm.recogniser.summary import summary_of
from scorenorm.recogniser.systems import BundleInput
from scorenorm.scores import Pairs
from scorenorm.voices.turns import Turn


class Recogniser:
    """A bundle in service. A sample is a vector or, where the system hears audio, a `Recording`,
    a file's path or its bytes.

    Any number of threads may use it at once, also while one enrols: a call is scored wholly
    before the change or wholly after it. Bad input raises a `ScorenormError` and changes nothing.
    docs/service.md has an example that runs.
    """

    def __init__(self, bundle: Bundle) -> None:
        self._bundle, self._editing = bundle, threading.Lock()
        self._warned: set[object] = set()  # the kinds that single calls have given

    @classmethod
    def load(cls, path: str | os.PathLike[str], plugins: Sequence[type] = ()) -> Self:
        """Open a file that `scorenorm bundle` or `save` wrote.

        `plugins` are the classes of the trained plug-ins that it scores with. It imports none.
        """
        return cls(load_bundle(Path(path), plugins))

    @classmethod
    @contextmanager
    def editing(cls, path: str | os.PathLike[str], plugins: Sequence[type] = ()) -> Iterator[Self]:
        """Load, edit in a `with` block, and save. Other processes that do so wait their turn."""
        with locked(Path(path)):
            yield (recogniser := cls.load(path, plugins))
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
    def corrections(self) -> dict[str, float]:
        """What is added to each speaker's scores. It is zero for the benchmark's own models."""
        bundle = self._bundle
        return dict(zip(bundle.speakers, bundle.corrections.tolist(), strict=True))

    @property
    def miss_rate(self) -> float:
        """The share of the benchmark's enrolled speakers' calls that it misses. NaN if unknown."""
        return float(self._bundle.miss_rate)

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

    def identify(self, sample: BundleInput, **details: Any) -> Match:
        """The enrolled speaker with the highest raw score, and whether to accept them.

        Of several voices or channels it takes the best. A verification bundle refuses, since its
        threshold is for one claimed speaker.

        `details` describe the call, for the methods that use them: `duration` in seconds, which
        audio tells by itself, `condition`, and the experiment's `quality` columns in lower case.
        """
        bundle = self._bundle
        with WarningTally(self._warned):
            return bundle.matches([read_call(bundle, sample, details)])[0]

    def identify_all(
        self, samples: Iterable[BundleInput], details: Sequence[Mapping[str, Any]] = ()
    ) -> list[Match | ScorenormError]:
        """What `identify` gives each call, or the error that it would raise, but quicker.

        `details` holds each call's, in the same order. All calls meet the same watchlist.
        It warns if the calls as a whole are unlike the bundle's.
        """
        listed = _batch(samples, details, "identify_all")
        places = list(map(str, range(len(listed))))
        found: dict[str, Match | ScorenormError] = {}
        named, known = zip(places, listed, strict=True), dict(zip(places, details, strict=False))
        with WarningTally():
            for place, match in batch.winners(self._bundle, named, known, found.__setitem__):
                found[place] = match
        return [found[place] for place in places]

    def verify(self, name: str, sample: BundleInput, **details: Any) -> Match:
        """Whether to accept the sample as the enrolled speaker `name`. See `identify`.

        A prompted bundle needs the `text` that was asked for, and accepts only if it was said.
        Audio in which several voices speak is never accepted: see `Match.several_voices`.
        """
        bundle = self._bundle
        claim = Pairs(np.array([bundle.model_of(name)]), np.zeros(1, int))
        with WarningTally(self._warned):
            return bundle.matches([read_call(bundle, sample, details, claim=True)], claim)[0]

    def search(self, audio: Audio) -> list[Turn]:
        """Who speaks when in a whole recording, by channel and then by time.

        Each voice is identified once, and a stranger's is accepted at the bundle's rate.
        """
        bundle = self._bundle
        with WarningTally(self._warned), all_cores() as pool:
            return turns_of(bundle, hearing_of(bundle).recording(Recording.of(audio), pool.map))

    def prompt(self, words: Iterable[str] | None = None, length: int | None = None) -> str:
        """A fresh text for a prompted bundle's `verify`, from the system's cryptographic source.

        It has three digit pairs, such as "62 31 53", or is drawn from at least ten `words`.
        `length` asks for more of them. The service has to remember it, and use it only once.
        """
        bundle = self._bundle
        if bundle.text is None:
            raise ScorenormError(
                "this bundle checks no text. Bundle a `task: prompted` experiment."
            )
        return fresh_prompt(partial(bundle.text.pronounce, bundle.systems), words, length)

    def enrol(
        self,
        name: str,
        samples: Sequence[BundleInput] | BundleInput,
        *,
        add: bool = False,
        force: bool = False,
        exact_names: bool = False,
        **details: Any,
    ) -> None:
        """Add a speaker from one or more samples, and set the threshold for the new watchlist.

        With `add`, the samples join those of someone who is enrolled. `details` are as for
        `identify`, of all the samples together. A prompted bundle needs `text`, with one for each.

        Unless `force`, it refuses audio without speech, samples of different people, and the voice
        of someone who is enrolled. Unless `exact_names`, it refuses a name that is spelt almost
        like an enrolled one.
        """
        options = {"add": add, "force": force, "exact_names": exact_names}
        self.enrol_all({name: samples}, {name: details}, **options)

    def enrol_all(
        self,
        enrolments: Mapping[str, Sequence[BundleInput] | BundleInput],
        details: Mapping[str, Mapping[str, Any]] | None = None,
        *,
        add: bool = False,
        force: bool = False,
        exact_names: bool = False,
    ) -> None:
        """Add several speakers, or none if one fails. The threshold is set only once."""
        with WarningTally():
            known, bundle = details or {}, self._bundle
            read = {
                name: read_enrolment(bundle, name, _as_list(own), known.get(name, {}), force=force)
                for name, own in enrolments.items()
            }
            with self._editing:
                if read:
                    self._bundle = with_speakers(
                        self._bundle, read, add=add, exact_names=exact_names
                    )

    def remove(self, name: str) -> None:
        """Delete a speaker's models and tests, or one named model, and set the threshold anew."""
        with self._editing, WarningTally():
            self._bundle = without(self._bundle, name)

    def retune(
        self, samples: Iterable[BundleInput], details: Sequence[Mapping[str, Any]] = ()
    ) -> list[int]:
        """Take strangers' calls into the cohort and the sample, and set the threshold anew.

        Returns the places of the calls that were left out, since they match enrolled people.
        """
        with WarningTally():
            listed, bundle = _batch(samples, details, "retune"), self._bundle
            read = list(map(partial(read_strangers, bundle), listed, details or [{}] * len(listed)))
            tests = [test for own in read for test in own]
            with self._editing:
                self._bundle, suspects, _ = retuned(self._bundle, tests)
        places = [place for place, own in enumerate(read) for _ in own]
        return sorted({places[suspect] for suspect in suspects})

    def describe(self) -> str:
        """What `scorenorm show` prints."""
        return summary_of(self._bundle)


def _batch(samples: Iterable[BundleInput], details: Sequence[object], method: str) -> list[Any]:
    if isinstance(samples, Audio | Mapping):
        raise ScorenormError(f"give `{method}` a list of calls, and not one alone.")
    listed = list(np.asarray(samples) if hasattr(samples, "__array__") else samples)
    if details and len(details) != len(listed):
        raise ScorenormError(
            f"{len(listed):,} calls have {len(details):,} details. Give one for each call."
        )
    return listed


def _as_list(samples: Any) -> list[Any]:
    """A lone sample counts as a list of one."""
    if isinstance(samples, Audio | Mapping) or not np.iterable(samples):
        return [samples]
    listed = list(np.asarray(samples) if hasattr(samples, "__array__") else samples)
    is_vector = listed and isinstance(listed[0], int | float | np.number)
    return [samples] if is_vector else listed
