"""Adding people to a bundle's watchlist, and removing them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from statistics import fmean
from typing import Any

import numpy as np

from scorenorm.arrays import Indices, Mask
from scorenorm.audio.recording import Recording
from scorenorm.calibration.inputs import DURATION
from scorenorm.errors import NoSpeechError, ScorenormError, a_few, warn
from scorenorm.formats.names import canonical
from scorenorm.norms.needs import Need
from scorenorm.recogniser import voices
from scorenorm.recogniser.bundle import Bundle
from scorenorm.recogniser.cohort import members_named, without_members
from scorenorm.recogniser.corrections import corrected, with_reference
from scorenorm.recogniser.names import new_names
from scorenorm.recogniser.operating_point import refitted, rescaled
from scorenorm.recogniser.origins import Enrolment, Source
from scorenorm.recogniser.several import require_one_voice
from scorenorm.recogniser.systems import BundleInput, read_by_each
from scorenorm.systems.scorer import Call

INSIST = "add --force (in Python, force=True)"


class RefusedError(ScorenormError):
    """One person of several is at fault."""

    def __init__(self, message: str, speaker: str = "") -> None:
        super().__init__(message)
        self.speaker = speaker


def read_enrolment(
    bundle: Bundle,
    name: str,
    samples: Sequence[BundleInput],
    details: Mapping[str, Any],
    *,
    ids: Sequence[str] = (),
    force: bool = False,
) -> Enrolment:
    """`details` are of all the samples together, and `ids` are their names in a file of vectors."""
    if not len(samples):
        raise ScorenormError(f"there is no sample of {name!r}. Give at least one.")
    for sample in () if force else samples:
        require_one_voice(bundle, sample, INSIST)
    details = dict(details)
    texts = _texts(details.pop("text", None) if bundle.text else None, len(samples))
    calls = [_read(bundle, *each, force=force) for each in zip(samples, texts, strict=True)]
    if bundle.text and not force:
        _require_said(bundle, name, samples, calls)
    sources = list(map(Source.of, samples, ids or [""] * len(samples)))
    return Enrolment(calls, sources, details, force)


def with_speakers(
    bundle: Bundle, given: Mapping[str, Enrolment], *, add: bool = False, exact_names: bool = False
) -> Bundle:
    """With `add`, they are enrolled already and keep their earlier samples."""
    bundle, first = with_reference(bundle), len(bundle.speakers)
    order, labels, kept_measures = bundle.speakers, list(map(canonical, map(str, given))), {}
    if add:
        models = [*map(bundle.model_of, given)]
        names = [bundle.speakers[model] for model in models]
        labels = bundle.labels.model_speakers[models].tolist()
        joined = [
            _joined(bundle, model, new) for model, new in zip(models, given.values(), strict=True)
        ]
        kept_measures = dict(enumerate(bundle.measures.of_models[models]))
        others = ~np.isin(np.arange(first), models)
        bundle, first = (
            bundle.keeping(others, np.ones(len(bundle.labels.speakers), bool)),
            others.sum(),
        )
    else:
        names = new_names(list(given), order, exact=exact_names)
        joined = list(given.values())
    enrolments = dict(zip(names, joined, strict=True))
    for name, each in enrolments.items():
        _require_one_voice(bundle, name, each)
    measures = [
        bundle.measures.of(each.calls, each.details, bundle.axes, model=True)
        if all(map(_is_whole, each.calls))
        else kept_measures[place]
        for place, each in enumerate(joined)
    ]
    grown = bundle.with_models(enrolments, labels, np.array(measures).reshape(len(joined), -1))
    new = np.arange(first, len(grown.speakers))
    grown, members = _recognised(grown, new)
    shrunk = without_members(grown, members)
    finished = corrected(shrunk, new)
    if alike := [pair for model in new.tolist() if (pair := _sounds_like(finished, model))]:
        warn(f"{'; '.join(alike)}. If two are one person, keep one name and use --add.")
    finished = refitted(finished) if shrunk is grown else rescaled(finished)
    return replace(finished, edited=True)


def without(bundle: Bundle, name: str) -> Bundle:
    """Drops the model of that name, every model of that speaker, and their tests."""
    models = np.array([canonical(each) != canonical(name) for each in bundle.labels.model_speakers])
    if models.all() or canonical(name) in map(canonical, bundle.speakers):
        models[bundle.model_of(name)] = False
    if (left := int(models.sum())) < (fewest := _fewest_speakers(bundle)):
        size = f" at K = {bundle.cohort_size}" if bundle.cohort_size else ""
        raise ScorenormError(
            f"`{bundle.method}`{size} needs {fewest} enrolled speakers, and removing {name!r} "
            f"would leave {left}. Enrol others first, or bundle a row with a smaller K."
        )
    shrunk = with_reference(bundle).keeping(models, bundle.labels.tests_kept(models))
    return replace(refitted(shrunk), edited=True)


def pooled(details: Sequence[Mapping[str, Any]]) -> dict[str, float]:
    """An enrolment's measures, as in the benchmark: the total duration, and means over time."""
    shared = set.intersection(*map(set, details)) - {"condition", "text"} if details else set()
    seconds = [each.get(DURATION, 1) for each in details]
    means = {name: fmean([each[name] for each in details], seconds) for name in shared}
    return means | ({DURATION: sum(seconds)} if DURATION in shared else {})


def _texts(given: Any, samples: int) -> list[Any]:
    """One for each sample. One text alone stands for all."""
    if isinstance(given, str | bytes) or not np.iterable(given):
        return [given] * samples
    if len(texts := list(given)) != samples:
        raise ScorenormError(
            f"{samples:,} samples have {len(texts):,} texts. Give one text for each, in order."
        )
    return texts


def _require_said(
    bundle: Bundle, name: str, samples: Sequence[BundleInput], calls: Sequence[Mapping[str, Call]]
) -> None:
    assert bundle.text is not None
    wrong = [
        f"{Recording.of(sample)} (number {place + 1})"
        for place, (sample, call) in enumerate(zip(samples, calls, strict=True))
        if not bundle.text.is_said(bundle.systems, call)
    ]
    if wrong:
        raise RefusedError(
            f"of the samples of {name!r}, these do not say their text, or say more: "
            f"{a_few(wrong)}. Record them again or, if the texts are right, {INSIST}.",
            name,
        )


def _read(bundle: Bundle, sample: BundleInput, text: Any, *, force: bool) -> dict[str, Call]:
    read = partial(bundle.text.read, text=text) if bundle.text else read_by_each
    try:
        return read(bundle.systems, sample)
    except NoSpeechError as error:
        if not force:
            raise NoSpeechError(f"{error} To enrol all its sound, {INSIST}.") from None
    systems = {
        n: each._replace(scorer=each.scorer.hearing_all()) for n, each in bundle.systems.items()
    }
    return read(systems, sample)


def _joined(bundle: Bundle, model: int, new: Enrolment) -> Enrolment:
    if (old := bundle.enrolments.get(bundle.speakers[model])) is None:
        calls = {name: each.scorer.model_call(model) for name, each in bundle.systems.items()}
        if None in calls.values() or bundle.text:
            raise ScorenormError(
                f"the bundle does not hold the speech that {bundle.speakers[model]!r} was enrolled "
                "on. Remove them, and enrol them again from all their samples."
            )
        count = int(bundle.labels.model_samples[model])
        old = Enrolment([calls] * count, [Source()] * count, {})  # type: ignore[list-item]
    held = {each._replace(path="", id="") for each in old.sources if each.digest}
    again = [each for each in new.sources if each._replace(path="", id="") in held]
    if again and not new.forced:
        raise ScorenormError(
            f"{bundle.speakers[model]!r} is already enrolled from the audio of {a_few(again)}, "
            "which would then count twice. Give --add only the new samples."
        )
    details = pooled([old.details, new.details])
    return Enrolment([*old.calls, *new.calls], [*old.sources, *new.sources], details, new.forced)


def _is_whole(call: Mapping[str, Call]) -> bool:
    """Not so where a model of the benchmark stands in for its samples."""
    return all(each.vector is not None or each.statics is not None for each in call.values())


def _recognised(bundle: Bundle, models: Indices) -> tuple[Bundle, dict[str, Mask]]:
    """The bundle in which these models' tests bear their names, and their cohort members."""
    labels, (key, system) = bundle.labels, next(iter(bundle.systems.items()))
    speakers, model_speakers = labels.speakers.astype(object), labels.model_speakers.tolist()
    taken = set(model_speakers)
    cohort, renamed = voices.in_cohort(bundle, models), set()
    for place, found in enumerate(voices.in_sample(bundle, models)):
        model = int(models[place])
        calls = bundle.enrolments[bundle.speakers[model]].calls
        reused = [
            test for call in calls if _is_whole(call) for test in system.scorer.find(call[key])
        ]
        found += labels.speakers[reused].tolist()
        for name, each in bundle.systems.items():
            found += filter(None, each.member_names[cohort[name][:, place]].tolist())
        free = [name for name in found if name not in taken]
        speakers[np.isin(labels.speakers, free)] = model_speakers[model]
        renamed.update(free)
        taken.update(free)
    members = members_named(bundle, renamed)
    members = {name: each | cohort[name].any(axis=1) for name, each in members.items()}
    labels = replace(labels, speakers=speakers.astype(str))
    return replace(bundle, labels=labels), members


def _require_one_voice(bundle: Bundle, name: str, enrolment: Enrolment) -> None:
    if not enrolment.forced and (odd := voices.other_voice(bundle, enrolment.calls)):
        sources = [enrolment.sources[place] for place in odd]
        shown = [
            each.path or each.id or f"number {n + 1}" for n, each in zip(odd, sources, strict=True)
        ]
        raise RefusedError(
            f"the {len(enrolment.calls):,} samples of {name!r} are of different people: "
            f"{a_few(shown)} and the others do not match. Give one person's samples or, if they "
            f"are one person's, {INSIST}.",
            name,
        )


def _sounds_like(bundle: Bundle, model: int) -> str:
    """Says whose voice the model may have, or is blank. It refuses one that it surely has."""
    name, speakers = bundle.speakers[model], bundle.labels.model_speakers
    if (enrolment := bundle.enrolments[name]).forced:
        return ""
    others = speakers[:model] != speakers[model]
    if not bundle.has_watchlist:  # a trial list's models that are named by utterance are nobody
        others &= speakers[:model] == np.array(bundle.speakers[:model], str)
    if not (double := voices.double_of(bundle, model, enrolment.calls, np.flatnonzero(others))):
        return ""
    other = bundle.speakers[double.model]
    if double.is_sure:
        raise RefusedError(
            f"{name!r} has the voice of {other!r}, who is already enrolled. Give {other!r} these "
            f"samples with --add (in Python, add=True) or, if they are two people, {INSIST}.",
            name,
        )
    return f"{name!r} sounds like {other!r}"


def _fewest_speakers(bundle: Bundle) -> int:
    """An open set needs a winner, and some methods need its rivals."""
    rivals = [
        each.size or 2  # of two scores, T-norm makes the higher 1 whatever they are
        for system in bundle.systems.values()
        for each in system.normalisers
        if Need.WATCHLIST in each.needs
    ]
    return max(rivals, default=0) + 1 if bundle.has_watchlist else 0
