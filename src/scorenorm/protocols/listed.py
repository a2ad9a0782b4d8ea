"""Builds a protocol from a user's trial list."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from itertools import chain

import numpy as np

from scorenorm.arrays import Indices, Mask
from scorenorm.corpora.manifest import Utterance
from scorenorm.errors import ScorenormError, a_few, warn
from scorenorm.formats.enrolment import read_enrolment
from scorenorm.formats.ids import locate, positions
from scorenorm.formats.names import canonical, near_miss, refuse_near_misses, spelt_alike
from scorenorm.formats.pairs import SpeakerColumns, pair_keys
from scorenorm.formats.speakers import UtteranceInfo, read_speakers, split_speakers
from scorenorm.formats.trials import TrialList
from scorenorm.protocols.segments import Segment, joined_cell
from scorenorm.protocols.speech import as_tested
from scorenorm.protocols.trials import Side, Trials

Enrolment = dict[str, list[str]]


def enrolment_of(listed: TrialList, path: str | None, *, exact_names: bool = False) -> Enrolment:
    """The utterances of each listed model; empty without a map."""
    return (
        {}
        if path is None
        else enrolment_in(read_enrolment(path), listed.model_ids, path, exact_names)
    )


def enrolment_in(
    enrolment: Enrolment, models: list[str], path: str, exact_names: bool
) -> Enrolment:
    names = list(map(canonical, models))
    locate(names, list(enrolment), what="enrolment", path=path)
    # A line under a slip of a model's name would leave that model short of an utterance.
    if not exact_names and (unused := enrolment.keys() - names):
        for name, model in spelt_alike(unused, names).items():
            raise near_miss(path, name, model)
    return {model: enrolment[name] for model, name in zip(models, names, strict=True)}


def sides_from_labels(
    listed: TrialList,
    target: Mask | None,
    enrolment: Enrolment,
    speakers: str | None,
    *,
    named_by_speaker: bool = False,
    exact_names: bool = False,
) -> tuple[Side, Side]:
    """Models and tests with their speakers: from a file, the list's columns or target trials.

    With `named_by_speaker`, a model that the file lacks is a speaker of that name.
    """
    ids = listed.model_ids, listed.test_ids
    if speakers is not None:
        known = read_speakers(speakers, [*ids[1], *ids[0], *chain(*enrolment.values())])
        if named_by_speaker:
            known = {name: UtteranceInfo(canonical(name)) for name in listed.model_ids} | known
        if target is None and not exact_names:  # with labels, the targets check the names
            refuse_near_misses({speakers: (info.speaker for info in known.values())})
        # The reader has warned of such a file. Where it contradicts the targets, they are used.
        doubtful = target is not None and split_speakers(known)
        with suppress(ScorenormError) if doubtful else nullcontext():
            sides = _sides(listed, enrolment, *_look_up(listed, enrolment, known, speakers))
            if target is None or not doubtful or same_speaker(listed, *sides)[target].all():
                return sides
    if listed.speakers:
        pairs = zip(ids, listed.speakers, strict=True)
        models, tests = ([UtteranceInfo(of[name]) for name in names] for names, of in pairs)
        return _sides(listed, enrolment, models, tests)
    assert target is not None
    return _sides(listed, enrolment, *_infer_speakers(listed, target, enrolment))


def _look_up(
    listed: TrialList, enrolment: Enrolment, known: dict[str, UtteranceInfo], path: str
) -> tuple[list[UtteranceInfo], list[UtteranceInfo]]:
    genders = {info.speaker: info.gender for info in known.values()}
    # Kaldi's recipes name a model after its speaker.
    named = {name: UtteranceInfo(name, gender) for name, gender in genders.items()}
    spelt = {
        model: named[name] for model in listed.model_ids if (name := canonical(model)) in named
    }
    known = named | spelt | known
    parts = [
        utterances
        if (utterances := enrolment.get(model, [model]))[0] in known or model not in known
        else [model]
        for model in listed.model_ids
    ]
    locate([*listed.test_ids, *chain(*parts)], list(known)[::-1], what="speaker", path=path)
    models = [
        merged_info(model, [known[name] for name in names])
        for model, names in zip(listed.model_ids, parts, strict=True)
    ]
    return models, [known[test] for test in listed.test_ids]


def refuse_near_misses_in(speakers: SpeakerColumns | None, name: str) -> None:
    """Check a list's own columns of speakers, if they gave its labels."""
    refuse_near_misses({name: chain(*(side.values() for side in speakers or ()))})


def same_speaker(listed: TrialList, models: Side, tests: Side) -> Mask:
    """Whether each trial's model and test have the same speaker."""
    of_models = positions(models.speakers, tests.speakers)
    return of_models[listed.model] == positions(tests.speakers, tests.speakers)[listed.test]


def segments_from_corpus(
    listed: TrialList, enrolment: Enrolment, utterances: Sequence[Utterance]
) -> tuple[list[Segment], list[Segment]]:
    """The audio of each model and test. An id may include its file's extension."""
    by_id = {u.id + os.path.splitext(u.path)[1]: u for u in utterances}
    by_id |= {utterance.id: utterance for utterance in utterances}
    enrolled = {model: enrolment.get(model, [model]) for model in listed.model_ids}
    wanted = [*listed.test_ids, *(name for names in enrolled.values() for name in names)]
    locate(wanted, list(by_id), what="audio", path="the corpus")
    models = [Segment.of(model, map(by_id.__getitem__, names)) for model, names in enrolled.items()]
    for model in models:
        merged_info(model.id, [UtteranceInfo(piece.utterance.speaker) for piece in model.pieces])
    tests = [as_tested(Segment.of(test, [by_id[test]])) for test in listed.test_ids]
    sounds = [[piece.utterance.sound for piece in model.pieces] for model in models]
    _refuse_reuse(listed, sounds, [test.pieces[0].utterance.sound for test in tests])
    return models, tests


def sides_from_segments(
    models: Sequence[Segment], tests: Sequence[Segment], enrolment: Enrolment
) -> tuple[Side, Side]:
    # Vectors are looked up by the trial list's spelling of an id, not by the corpus's.
    return replace(Side.of(models), utterances=enrolment), replace(Side.of(tests), utterances={})


def require_both_classes(target: Mask, name: str, remedy: str = "") -> None:
    if target.all() or not target.any():
        kind = "non-target" if target.any() else "target"
        raise ScorenormError(
            f"{name}: there is no {kind} trial among {len(target):,}. An error rate needs both "
            f"kinds: check that the file is whole, and its labels.{remedy}"
        )


def checked_trials(
    listed: TrialList, target: Mask, models: Side, tests: Side, *, name: str, open_set: bool
) -> Trials:
    require_labels_fit_speakers(listed, target, models, tests, name)
    if models.utterances:
        _refuse_reuse(listed, [models.utterances[model] for model in models.ids], tests.ids)
    else:
        warn_of_self_trials(listed, name)
    keys = np.sort(pair_keys(listed.model, listed.test))
    repeats = int(np.count_nonzero(keys[1:] == keys[:-1]))
    if not open_set:
        if repeats:
            warn(f"{name}: {repeats:,} lines repeat an earlier trial. Each counts, as in Kaldi.")
        return Trials(models, tests, listed.model, listed.test, target)
    _require_open_set(listed, target, len(keys) - repeats, name)
    pairs = np.unique(np.stack([listed.model[target], listed.test[target]]), axis=1)
    return Trials(models, tests, pairs[0], pairs[1], np.ones(pairs.shape[1], bool), open_set=True)


def require_labels_fit_speakers(
    listed: TrialList, target: Mask, models: Side, tests: Side, name: str
) -> None:
    same = same_speaker(listed, models, tests)
    if (wrong := target & ~same).any():
        raise ScorenormError(
            f"{name}: {_describe(listed, wrong)} are targets between two speakers. Check that the "
            "speaker labels belong to this list, and that 1 means target."
        )
    if (wrong := same & ~target).any():
        warn(
            f"{name}: {_describe(listed, wrong)} are non-targets within one speaker. That is right "
            "for a wrong pass phrase; otherwise check the labels."
        )


def _require_open_set(listed: TrialList, target: Mask, distinct: int, name: str) -> None:
    models, tests = len(listed.model_ids), len(listed.test_ids)
    if distinct < models * tests:
        pairs = np.unique(listed.test.astype(np.int64) * models + listed.model)
        gap = int(np.count_nonzero(pairs == np.arange(len(pairs))))
        example = f"{listed.model_ids[gap % models]} {listed.test_ids[gap // models]}"
        raise ScorenormError(
            f"{name}: an open set pairs each of the {models:,} models with each of the {tests:,} "
            f"tests, but it lacks {models * tests - distinct:,} of these pairs, such as "
            f"{example!r}. Add them, or use the verification task."
        )
    if len(np.unique(listed.test[target])) == tests:
        raise ScorenormError(
            f"{name}: every test has a target model, so no speaker is unknown. Add tests of "
            "speakers who are not enrolled, or use the verification task."
        )
    if models < 2:
        raise ScorenormError(f"{name}: an open set needs two models. Use the verification task.")


def _refuse_reuse(listed: TrialList, of_models: list[list[str]], of_tests: list[str]) -> None:
    """Refuse trials whose test audio is part of the model's enrolment audio."""
    owners = np.repeat(np.arange(len(of_models)), [len(names) for names in of_models])
    sounds = positions([name for names in of_models for name in names], of_tests)
    enrolled = pair_keys(owners[sounds >= 0], sounds[sounds >= 0])
    tried = pair_keys(listed.model, positions(of_tests, of_tests)[listed.test])
    if (reused := np.isin(tried, enrolled, kind="sort")).any():
        raise ScorenormError(
            f"{_describe(listed, reused)} test a model on audio that it was enrolled on. "
            "Remove these trials, or that audio from the enrolment."
        )


def warn_of_self_trials(listed: TrialList, name: str) -> None:
    if (itself := _self_trials(listed)).any():
        warn(f"{name}: {_describe(listed, itself)} test an id against itself, lowering the EER.")


def _self_trials(listed: TrialList) -> Mask:
    return positions(listed.model_ids, listed.test_ids)[listed.model] == listed.test


def _infer_speakers(
    listed: TrialList, target: Mask, enrolment: Mapping[str, list[str]]
) -> tuple[list[UtteranceInfo], list[UtteranceInfo]]:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    names, count = [*listed.model_ids, *listed.test_ids], len(listed.model_ids)
    links: list[tuple[Indices, Indices]] = [(listed.model[target], listed.test[target])]
    # An id on both sides is one utterance, unless models and tests are numbered separately.
    if enrolment or target[_self_trials(listed)].all():
        enrolled = [enrolment.get(model, [model]) for model in listed.model_ids]
        owners = np.repeat(np.arange(count), [len(utterances) for utterances in enrolled])
        tests = positions([name for utterances in enrolled for name in utterances], listed.test_ids)
        links.append((owners[tests >= 0], tests[tests >= 0]))
    model, test = np.concatenate(links, axis=1)
    graph = coo_array((np.ones(len(model), bool), (model, test + count)), (len(names),) * 2)
    total, groups = connected_components(graph, directed=False)
    warn(
        f"Without usable speaker labels, the {total:,} groups that target trials join stand in "
        "for speakers. If a speaker is split over groups, intervals are too narrow and folds "
        "leak. Give an utt2spk file as `speakers`, or --speakers."
    )
    # Name each group after its first id, so that line order does not change the bootstrap.
    labels: dict[int, UtteranceInfo] = {}
    for node in sorted(range(len(names)), key=names.__getitem__):
        if groups[node] not in labels:
            side = "model" if node < count else "test"
            labels[groups[node]] = UtteranceInfo(f"group of {side} {names[node]}")
    known = [labels[group] for group in groups.tolist()]
    return known[:count], known[count:]


def merged_info(model: str, parts: list[UtteranceInfo]) -> UtteranceInfo:
    if len(parts) == 1:
        return parts[0]
    if len(speakers := dict.fromkeys(part.speaker for part in parts)) > 1:
        raise ScorenormError(
            f"model {model!r} is enrolled on several speakers: {a_few(speakers)}. "
            "Correct the enrolment map or the speaker labels."
        )
    [(condition, _)] = Counter(part.condition for part in parts).most_common(1)
    weights = [part.seconds or 1 for part in parts]
    columns = {
        heading: joined_cell([part.columns.get(heading, "") for part in parts], weights)
        for heading in parts[0].columns
    }
    seconds = sum(part.seconds for part in parts)
    return parts[0]._replace(condition=condition, seconds=seconds, columns=columns)


def _sides(
    listed: TrialList, enrolment: Enrolment, models: list[UtteranceInfo], tests: list[UtteranceInfo]
) -> tuple[Side, Side]:
    return side_of(listed.model_ids, models, enrolment), side_of(listed.test_ids, tests, {})


def side_of(ids: list[str], known: list[UtteranceInfo], enrolment: Enrolment) -> Side:
    speakers, genders, conditions, seconds, cells = map(list, zip(*known, strict=True))
    headings = dict.fromkeys(chain.from_iterable(cells))
    columns = {heading: [row.get(heading, "") for row in cells] for heading in headings}
    return Side(ids, speakers, genders, conditions, seconds, enrolment, columns)


def _describe(listed: TrialList, chosen: Mask) -> str:
    row = int(chosen.argmax())
    pair = f"{listed.model_ids[listed.model[row]]} {listed.test_ids[listed.test[row]]}"
    return f"{np.count_nonzero(chosen):,} of the trials, such as {pair!r},"
