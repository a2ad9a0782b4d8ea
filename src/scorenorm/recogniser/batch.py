"""Score many calls in level memory. A call that cannot be scored does not stop the others."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from scorenorm.arrays import Indices
from scorenorm.errors import ScorenormError, warn
from scorenorm.formats.trials import TrialList
from scorenorm.recogniser.bundle import Bundle, Match, Test
from scorenorm.recogniser.drift import FEWEST_CALLS, Thinned
from scorenorm.recogniser.several import read_call
from scorenorm.recogniser.systems import BundleInput
from scorenorm.scores import Pairs

CALLS_AT_ONCE = 512
FRAMES_AT_ONCE = ROWS_AT_ONCE = 2**16

Named = Iterable[tuple[str, BundleInput | ScorenormError]]  # an error if it could not be read
Failed = Callable[[str, ScorenormError], None]  # is told each call's name and fault


def winners(
    bundle: Bundle, samples: Named, details: Mapping[str, Mapping[str, Any]], failed: Failed
) -> Iterator[tuple[str, Match]]:
    """Each call's best match. `details` holds what is known of the calls, by name."""
    bundle.require_watchlist()
    hashes = array("q")  # the names themselves would take ten times the memory
    for names, calls in _batches(bundle, samples, details, failed):
        hashes.extend(map(hash, names))
        yield from zip(names, bundle.matches(calls), strict=True)
    (ordered := np.asarray(hashes)).sort()
    if repeats := np.count_nonzero(ordered[1:] == ordered[:-1]):
        warn(
            f"{repeats:,} calls have the id of an earlier one, so their rows cannot be told apart."
        )


def claimed(
    bundle: Bundle,
    samples: Named,
    details: Mapping[str, Mapping[str, Any]],
    failed: Failed,
    speaker: str,
) -> Iterator[tuple[str, Match]]:
    """Each call's match with one speaker."""
    model = bundle.model_of(speaker)
    for names, calls in _batches(bundle, samples, details, failed, claim=True):
        pairs = Pairs(np.full(len(calls), model), np.arange(len(calls)))
        yield from zip(names, bundle.matches(calls, pairs), strict=True)


def listed(
    bundle: Bundle,
    samples: Named,
    details: Mapping[str, Mapping[str, Any]],
    failed: Failed,
    trials: TrialList,
) -> Iterator[tuple[str, Match]]:
    """The match of each trial, in the list's order. Samples that it does not name are skipped."""
    models = np.full(len(trials.model_ids), -1)
    for number, name in enumerate(trials.model_ids):
        try:
            models[number] = bundle.model_of(name)
        except ScorenormError as error:
            failed(f"the trials of {name}", error)
    usable = np.flatnonzero(models[trials.model] >= 0)
    order = usable[np.argsort(trials.test[usable], kind="stable")]
    starts = np.searchsorted(trials.test[order], np.arange(len(trials.test_ids) + 1))
    tests = {name: number for number, name in enumerate(trials.test_ids)}
    waiting = {name for name, number in tests.items() if starts[number] < starts[number + 1]}

    def wanted() -> Named:
        for name, sample in samples:
            if name in waiting:
                waiting.remove(name)
                yield name, sample
            elif name in tests and starts[tests[name]] < starts[tests[name] + 1]:
                raise ScorenormError(f"more than one sample has the id {name!r}. Keep one.")

    scores, texts = np.full((2, len(trials.test)), np.nan)
    alone = np.ones(len(trials.test), bool)
    for names, calls in _batches(bundle, wanted(), details, failed, claim=True):
        own: list[Indices] = [order[starts[tests[n]] : starts[tests[n] + 1]] for n in names]
        rows = np.concatenate(own)
        pairs = Pairs(models[trials.model[rows]], np.repeat(range(len(own)), list(map(len, own))))
        scores[rows], texts[rows] = bundle.score(calls, pairs)[1], bundle.text_scores(calls, pairs)
        alone[rows] = np.array([call.alone for call in calls])[pairs.test]
    for name in sorted(waiting):
        failed(
            name, ScorenormError("the trials name it, but it has no sample. Spell the ids alike.")
        )
    scored = np.flatnonzero(~np.isnan(scores))
    for rows in np.array_split(scored, 1 + len(scored) // ROWS_AT_ONCE):
        claimed = (trials.model_ids[model] for model in trials.model[rows].tolist())
        tested = (trials.test_ids[test] for test in trials.test[rows].tolist())
        matches = bundle.judged(claimed, scores[rows], texts[rows], alone[rows])
        yield from zip(tested, matches, strict=True)


def readable(sample: BundleInput | ScorenormError) -> BundleInput:
    if isinstance(sample, ScorenormError):
        raise sample
    return sample


def _batches(
    bundle: Bundle,
    samples: Named,
    details: Mapping[str, Mapping[str, Any]],
    failed: Failed,
    *,
    claim: bool = False,
) -> Iterator[tuple[list[str], list[Test]]]:
    names, calls, frames = list[str](), list[Test](), 0
    seen, first = Thinned(), next(iter(bundle.systems))
    for name, sample in samples:
        try:
            calls.append(read_call(bundle, readable(sample), details.get(name, {}), claim=claim))
        except ScorenormError as error:
            failed(name, error)
            continue
        names.append(name)
        seen.add(calls[-1].calls[first])
        frames += sum(len(call.values) for call in calls[-1].calls.values())
        if len(calls) == CALLS_AT_ONCE or frames >= FRAMES_AT_ONCE:
            yield names, calls
            names, calls, frames = [], [], 0
    if calls:
        yield names, calls
    known = bundle.known_calls if seen.count >= FEWEST_CALLS else None
    if known and known.are_unlike(np.array(seen.profiles)):
        warn(
            f"These {seen.count:,} calls are unlike those that the threshold was set on, as after "
            "a drift to another channel. Strangers may be accepted far more often than asked. Give "
            "a few hundred strangers' calls of this kind to `scorenorm retune`."
        )
