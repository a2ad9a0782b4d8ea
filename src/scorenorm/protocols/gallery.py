"""An open set from two lists of `utterance speaker`: the gallery and the probes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from scorenorm.corpora.manifest import Utterance
from scorenorm.errors import ScorenormError, a_few
from scorenorm.formats.ids import locate, positions
from scorenorm.formats.names import refuse_near_misses
from scorenorm.formats.speakers import UtteranceInfo, read_speakers
from scorenorm.formats.trials import TrialList
from scorenorm.protocols.listed import merged_info, segments_from_corpus, side_of
from scorenorm.protocols.segments import Segment
from scorenorm.protocols.trials import Side, Trials


def open_set_of(
    gallery: str, probes: str, speakers: str | None = None, *, exact_names: bool = False
) -> Trials:
    """One model per gallery speaker. A probe whose speaker has no model is unknown.

    The `speakers` table adds what the lists lack, such as genders and conditions.
    """
    enrolled, tested = read_speakers(gallery), read_speakers(probes)
    if not exact_names:
        lists = (gallery, enrolled), (probes, tested)
        refuse_near_misses({path: (i.speaker for i in each.values()) for path, each in lists})
    if both := [name for name in tested if name in enrolled]:
        raise ScorenormError(
            f"{probes}: {len(both):,} of its utterances are also in {gallery}: {a_few(both)}. "
            "A speaker must be tested on other speech than they enrolled: remove them from one."
        )
    if speakers is not None:
        table = read_speakers(speakers, [*tested, *enrolled])
        enrolled, tested = (_described(each, table, speakers) for each in (enrolled, tested))
    enrolment: dict[str, list[str]] = {}
    for name, info in enrolled.items():
        enrolment.setdefault(info.speaker, []).append(name)
    if len(enrolment) < 2:
        raise ScorenormError(
            f"{gallery}: an open set needs two speakers, and it has {len(enrolment)}. Its lines "
            "are `utterance speaker`. For one speaker, use the verification task."
        )
    infos = [merged_info(s, [enrolled[name] for name in names]) for s, names in enrolment.items()]
    models = side_of(list(enrolment), infos, enrolment)
    tests = side_of(list(tested), list(tested.values()), {})
    model = positions(tests.speakers, models.ids)
    known = np.flatnonzero(model >= 0)
    return Trials(models, tests, model[known], known, np.ones(len(known), bool), open_set=True)


def require_known_and_unknown(trials: Trials, gallery: str, probes: str) -> None:
    if not len(trials.test):
        raise ScorenormError(
            f"{probes}: none of its speakers, such as {trials.tests.speakers[0]!r}, is in "
            f"{gallery}, which has {a_few(trials.models.ids)}. Add tests of enrolled speakers, "
            "and spell the names alike."
        )
    if len(trials.test) == len(trials.tests):
        raise ScorenormError(
            f"{probes}: every speaker in it is enrolled, so there can be no false alarm. Add "
            f"tests of speakers who are not in {gallery}."
        )


def with_audio(
    trials: Trials, utterances: Sequence[Utterance]
) -> tuple[Trials, list[Segment], list[Segment]]:
    """The trials as a corpus describes them, and each model's and test's audio."""
    listed = TrialList(trials.models.ids, trials.tests.ids, trials.model, trials.test, None)
    models, tests = segments_from_corpus(listed, trials.models.utterances, utterances)

    def heard(side: Side, segments: list[Segment]) -> Side:
        return replace(Side.of(segments), speakers=side.speakers, utterances=side.utterances)

    described = replace(
        trials, models=heard(trials.models, models), tests=heard(trials.tests, tests)
    )
    return described, models, tests


def _described(
    listed: dict[str, UtteranceInfo], table: dict[str, UtteranceInfo], path: str
) -> dict[str, UtteranceInfo]:
    locate(list(listed), list(table), what="speaker", path=path)
    for name, info in listed.items():
        if table[name].speaker != info.speaker:
            raise ScorenormError(
                f"{path}: the speaker of {name!r} is {table[name].speaker!r} here, but "
                f"{info.speaker!r} in the gallery or probes. Correct one of them."
            )
    return {name: table[name] for name in listed}
