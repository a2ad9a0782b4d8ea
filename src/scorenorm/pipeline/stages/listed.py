"""The protocol of an experiment with a ready trial list, or a gallery and probes."""

from scorenorm.errors import ScorenormError, warn
from scorenorm.formats.score_output import ListLayout
from scorenorm.formats.trials import read_trials
from scorenorm.protocols.gallery import open_set_of, require_known_and_unknown, with_audio
from scorenorm.protocols.listed import (
    checked_trials,
    enrolment_of,
    refuse_near_misses_in,
    require_both_classes,
    same_speaker,
    segments_from_corpus,
    sides_from_labels,
    sides_from_segments,
)
from scorenorm.protocols.segments import load_utterances, save_segments
from scorenorm.protocols.unlabelled import unchecked_trials, unlabelled_sides
from scorenorm.store.artifact import Artifact, ArtifactWriter

_PLACEHOLDERS = " If they are placeholders, add `tune_on` and `unlabelled: true`."
_NO_LABELS = "To score it for a submission, add `tune_on`. To measure it, give the key"


def list_trials(
    out: ArtifactWriter,
    *,
    manifest: Artifact | None,
    trials: str,
    columns: str | None,
    speakers: str | None,
    enrolment: str | None,
    open_set: bool,
    exact_names: bool = False,
    unlabelled: bool = False,
) -> None:
    # Without labels, a trial is a target if its two sides have the same speaker.
    needed = speakers is None and manifest is None and not unlabelled
    listed = read_trials(
        trials, columns=columns, need_labels=needed, remedy=_NO_LABELS, option="trial_columns"
    )
    out.json("layout", ListLayout.of(listed.header, listed.has_sides))
    if listed.target is not None and not unlabelled:
        require_both_classes(listed.target, trials, _PLACEHOLDERS)
    if not exact_names:
        refuse_near_misses_in(listed.speakers, trials)
    enrolled = enrolment_of(listed, enrolment, exact_names=exact_names)
    if manifest is None and unlabelled:
        sides = unlabelled_sides(listed, enrolled, speakers)
    elif manifest is None:
        sides = sides_from_labels(
            listed, listed.target, enrolled, speakers, exact_names=exact_names
        )
    else:
        if speakers is not None:
            warn(f"{speakers} is not used: the corpus names the speakers.")
        models, tests = segments_from_corpus(listed, enrolled, load_utterances(manifest))
        save_segments(out, "enrol", models)
        save_segments(out, "test", tests)
        sides = sides_from_segments(models, tests, enrolled)
    if unlabelled:
        listed = listed._replace(target=None)
        unchecked_trials(listed, *sides, name=trials, open_set=open_set).save(out)
        return
    target = same_speaker(listed, *sides) if listed.target is None else listed.target
    if listed.target is None and not target.any():
        raise ScorenormError(
            f"{trials}: there is no target trial among {len(target):,}, by the speakers' names. "
            "Check them or, for an evaluation set, add `tune_on` and `unlabelled: true`."
        )
    require_both_classes(target, trials)
    checked_trials(listed, target, *sides, name=trials, open_set=open_set).save(out)


def list_open_set(
    out: ArtifactWriter,
    *,
    manifest: Artifact | None,
    gallery: str,
    probes: str,
    speakers: str | None,
    exact_names: bool = False,
) -> None:
    if manifest is not None and speakers is not None:
        warn(f"{speakers} is not used: the corpus describes the speakers.")
    trials = open_set_of(gallery, probes, None if manifest else speakers, exact_names=exact_names)
    require_known_and_unknown(trials, gallery, probes)
    if manifest is not None:
        trials, models, tests = with_audio(trials, load_utterances(manifest))
        save_segments(out, "enrol", models)
        save_segments(out, "test", tests)
    trials.save(out)
