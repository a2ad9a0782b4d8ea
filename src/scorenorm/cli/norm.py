"""`scorenorm norm`: one method's scores for a trial list, with no workflow."""

import re
import sys
from collections.abc import Iterator
from contextlib import redirect_stdout
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from scorenorm.cli.options import ExactNames, file_option, require_trials_or_gallery
from scorenorm.cli.output import opened_output
from scorenorm.errors import ScorenormError, likely_meant, warn
from scorenorm.norms.catalogue import METHODS, find_method
from scorenorm.norms.families.plugin import is_plugin
from scorenorm.norms.method import Normaliser
from scorenorm.norms.needs import Need
from scorenorm.progress import show_progress
from scorenorm.store.user_code import plugin_files

if TYPE_CHECKING:
    from scorenorm.arrays import Vector
    from scorenorm.protocols.trials import Trials
    from scorenorm.scores import Decisions
    from scorenorm.systems.embeddings.training import BackendSettings

DEFAULT_SIZE = 300
_OFFERED = {
    name: method
    for name, method in METHODS["verification"].items()
    if not method.needs & {Need.WORLD, Need.CONDITIONS}
}


class Format(StrEnum):
    kaldi = "kaldi"
    wespeaker = "wespeaker"


def normalise(
    *,
    vectors: Annotated[str, file_option("The models' and tests' vectors. May be repeated.")],
    cohort: Annotated[str | None, file_option("Other speakers' vectors. May be repeated.")] = None,
    trials: Annotated[
        str | None, file_option("The trial list, with or without labels; - for standard input.")
    ] = None,
    open_set: Annotated[
        bool, Option("--open-set", help="Write each test's winner, as the open-set task scores it.")
    ] = False,
    gallery: Annotated[
        str | None, file_option("Open set: the enrolled `utterance speaker`.")
    ] = None,
    probes: Annotated[str | None, file_option("Open set: the tests' `utterance speaker`.")] = None,
    method: Annotated[
        str, Option(metavar="NAME", help=f"{', '.join(_OFFERED)}, or your own module:function.")
    ],
    cohort_size: Annotated[
        int | None,
        Option(
            min=1,
            metavar="K",
            help="How many of the closest members the adaptive methods use.",
            show_default=f"{DEFAULT_SIZE}, or all if there are fewer",
        ),
    ] = None,
    mean: Annotated[
        str | None, file_option("A vector to subtract first, such as mean_vec.npy.")
    ] = None,
    output: Annotated[str, file_option("Where to write; - for standard output.", "--output", "-o")],
    enrolment: Annotated[
        str | None,
        file_option("Lines of `model utterance ...`: a model is the mean of its utterances."),
    ] = None,
    cohort_speakers: Annotated[
        str | None, file_option("The cohort's utt2spk, to average its vectors by speaker.")
    ] = None,
    speakers: Annotated[
        str | None,
        file_option("The trials' utt2spk, to refuse their speakers in --cohort and --train."),
    ] = None,
    vector_ids: Annotated[
        str | None, file_option("The ids of the rows of an .npy --vectors.")
    ] = None,
    cohort_ids: Annotated[
        str | None, file_option("The ids of the rows of an .npy --cohort.")
    ] = None,
    backend: Annotated[
        str | None, Option(metavar="NAME", help="cosine, wccn or plda.", show_default="cosine")
    ] = None,
    train: Annotated[str | None, file_option("Other speakers' vectors, to train it on.")] = None,
    train_speakers: Annotated[str | None, file_option("Their utt2spk.")] = None,
    train_ids: Annotated[str | None, file_option("The ids of the rows of an .npy --train.")] = None,
    shrinkage: Annotated[
        float | None, Option(help="Of the within-speaker covariance, from 0 to 1.")
    ] = None,
    lda_dim: Annotated[int | None, Option(help="PLDA: the dimensions that LDA keeps.")] = None,
    adapt: Annotated[
        str | None, file_option("PLDA: unlabelled in-domain vectors to adapt to.")
    ] = None,
    kaldi_backend: Annotated[
        str | None,
        Option(metavar="FOLDER", help="Kaldi's plda, transform.mat and mean.vec. May be repeated."),
    ] = None,
    columns: Annotated[
        str | None,
        Option(metavar="ROLES", help="The list's columns if unclear, such as label,model,test."),
    ] = None,
    allow_overlap: Annotated[
        bool,
        Option(
            "--allow-overlap",
            help="Only warn if the cohort overlaps the trials, or a test repeats its enrolment.",
        ),
    ] = False,
    exact_names: ExactNames = False,
    output_format: Annotated[
        Format, Option("--format", help="wespeaker adds the vectors' lengths and top-K means.")
    ] = Format.kaldi,
) -> None:
    """Write normalised scores in the trials' order, as `model test score` and any label.

    These are the verification task's scores, in which tnorm, cn and ucn use --cohort. The open-set
    task's tnorm, cn and ucn are other formulas, over the enrolled models, and a threshold from one
    task does not suit the other. For those scores add --open-set, with --gallery and --probes or
    with a list that pairs every model with every test.

    WeSpeaker's `asnorm` is `--method asnorm1`, and its `--top_n` is `--cohort-size`:

    \b
    scorenorm norm --vectors xvector.scp --cohort spk_xvector.scp --trials trials \\
        --mean mean_vec.npy --method asnorm1 --cohort-size 300 -o scores.txt
    """
    from scorenorm.formats.trials import read_trials
    from scorenorm.formats.vector_files import vector_files
    from scorenorm.norms.apply import apply_method
    from scorenorm.norms.normalised import require_finite
    from scorenorm.norms.plugin_input import described
    from scorenorm.protocols.gallery import open_set_of
    from scorenorm.protocols.listed import enrolment_of, refuse_near_misses_in
    from scorenorm.systems.embeddings.cohort import CohortSettings
    from scorenorm.systems.embeddings.direct import trials_of
    from scorenorm.systems.embeddings.groups import VectorSet
    from scorenorm.systems.embeddings.training import make_backend
    from scorenorm.systems.embeddings.vectors import score_vectors
    from scorenorm.systems.embeddings.wespeaker import quality_measures

    require_trials_or_gallery(trials, gallery, probes, open_set=open_set)
    if gallery and (enrolment or columns):
        raise ScorenormError("--enrolment and --columns describe --trials. Leave them out.")
    task = "open_set" if open_set else "verification"
    chosen = _method(method, task)
    if cohort is None and (chosen.pool == "cohort" or cohort_speakers or cohort_ids):
        raise ScorenormError("This needs other speakers' vectors. Give them as --cohort.")
    if cohort and Need.WATCHLIST in chosen.needs:
        warn(f"In an open set `{chosen.name}` uses the enrolled models, so --cohort is not used.")
    if cohort_size and not chosen.sized:
        warn(f"`{chosen.name}` has no cohort size, so --cohort-size is not used.")
    if speakers and not (cohort or train or adapt or is_plugin(method)):
        warn("There is no --cohort or --train to check, so --speakers is not used.")
    read: list[str | Path | None] = [trials, gallery, probes, enrolment]
    read += [speakers, cohort_speakers, *(vector_files(mean) if mean else [])]
    read += vector_files(vectors, vector_ids) + (vector_files(cohort, cohort_ids) if cohort else [])
    training, files = _backend(
        mean,
        backend=backend,
        train=train,
        train_speakers=train_speakers,
        train_ids=train_ids,
        shrinkage=shrinkage,
        lda_dim=lda_dim,
        adapt=adapt,
        kaldi_backend=kaldi_backend,
    )
    with redirect_stdout(sys.stderr):  # a plug-in may print as it is imported
        read += [*files, *(plugin_files(method) if ":" in method else [])]

    show_progress()
    with opened_output(output, inputs=read) as file:
        table = speakers if is_plugin(method) else None  # only a plug-in reads more than overlap
        if gallery and probes:
            protocol = open_set_of(gallery, probes, table, exact_names=exact_names)
            labelled = True
        else:
            listed = read_trials(
                str(trials), columns=columns, need_labels=False, option="--columns"
            )
            if not exact_names:
                refuse_near_misses_in(listed.speakers, str(trials))
            enrolled = enrolment_of(listed, enrolment, exact_names=exact_names)
            protocol = trials_of(listed, enrolled, table, name=str(trials), open_set=open_set)
            labelled = listed.target is not None
        trained = make_backend(training)  # first, so that its vectors are freed by now
        members = CohortSettings(
            cohort, cohort_ids, cohort_speakers, None, allow_overlap, speakers, exact_names
        )
        raw, embedded = score_vectors(
            VectorSet.read(vectors, vector_ids),
            protocol,
            trained=trained,
            settings=members,
            describe=is_plugin(method),
        )
        size = cohort_size or min(DEFAULT_SIZE, chosen.available(raw))
        given = described(raw, protocol.models, protocol.tests, embedded)
        with redirect_stdout(sys.stderr):  # a plug-in may print
            [(_, scores)] = apply_method(given, task, chosen.name, [size])
        require_finite(scores, chosen.name)
        measures = []
        if output_format is Format.wespeaker:
            if not (cohort and labelled) or open_set:
                raise ScorenormError(
                    "--format wespeaker needs a --cohort and labelled --trials, without --open-set."
                )
            top = size if chosen.sized else None
            measures = quality_measures(vectors, vector_ids, protocol, embedded, top)
        file.writelines(_lines(protocol, raw.decisions, scores, measures, labelled=labelled))


def _backend(mean: str | None, **options: object) -> "tuple[BackendSettings, list[Path]]":
    """Its settings, checked as a config's are, and the files that they name."""
    from scorenorm.systems.embeddings.training import BackendSettings

    if not (given := {key: value for key, value in options.items() if value is not None}):
        return BackendSettings(mean=mean), []  # without loading the config's checks
    from scorenorm.pipeline.config.problems import ConfigError, validated
    from scorenorm.systems.embeddings.spec import BackendKeys

    def as_option(key: re.Match[str]) -> str:
        return "--" + key[1].replace("_", "-")

    try:
        keys = validated(BackendKeys, given | {"mean": mean}, ())
    except ConfigError as error:
        message = re.sub(r"^(\w+):", r"`\1`:", str(error).removeprefix("config: "))
        raise ScorenormError(re.sub(r"`(\w+)`", as_option, message)) from None
    if keys.lacks_training_set:
        raise ScorenormError(f"--backend {keys.backend} needs --train and --train-speakers.")
    return BackendSettings(**keys.backend_settings()), keys.backend_files()


def _method(name: str, task: str) -> Normaliser:
    if is_plugin(name):
        with redirect_stdout(sys.stderr):
            return find_method(task, name)
    bare = re.sub(r"[-_ ]", "", name.lower())
    if bare in _OFFERED:
        return METHODS[task][bare]
    advice = likely_meant(name, _OFFERED)
    if bare == "asnorm":
        advice = "Choose `asnorm1`, as in WeSpeaker, or `asnorm2`."
    elif bare in METHODS["verification"]:
        advice = f"It needs more than vectors. Choose from: {', '.join(_OFFERED)}."
    raise ScorenormError(f"--method: `{name}` is not a method of this command. {advice}")


def _lines(
    trials: "Trials",
    listed: "Decisions",
    scores: "Vector",
    measures: list["Vector"],
    *,
    labelled: bool,
) -> Iterator[str]:
    """`measures` follow the label. They hold a value per model and per test, in turn."""
    from scorenorm.formats.rows import written_ids
    from scorenorm.formats.score_output import Column, label_column, lines_of, text_column

    gap, *ids = written_ids(trials.models.ids, trials.tests.ids)
    sides = listed.model, listed.test
    columns = [*map(text_column, ids, sides), Column("%.5f" if measures else "%.6f", scores)]
    columns += [label_column(listed.label)] * labelled
    columns += [Column("%.4f", values, sides[place % 2]) for place, values in enumerate(measures)]
    return lines_of(gap, columns)
