"""The protocol of an experiment with a ready trial list, or a gallery and probes."""

from scorenorm.errors import warn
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
from scorenorm.store.artifact import Artifact, ArtifactWriter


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
) -> None:
    # Without labels, a trial is a target if its two sides have the same speaker.
    needed = speakers is None and manifest is None
    listed = read_trials(trials, columns=columns, need_labels=needed, option="trial_columns")
    if listed.target is not None:
        require_both_classes(listed.target, trials)
    if not exact_names:
        refuse_near_misses_in(listed.speakers, trials)
    enrolled = enrolment_of(listed, enrolment, exact_names=exact_names)
    if manifest is None:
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
    target = same_speaker(listed, *sides) if listed.target is None else listed.target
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
