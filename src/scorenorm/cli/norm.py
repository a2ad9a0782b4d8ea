"""`scorenorm norm`: one method's scores for a trial list, with no workflow."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TextIO

from typer import Option

from scorenorm.errors import ScorenormError, likely_meant, warn
from scorenorm.norms.catalogue import METHODS, Method
from scorenorm.norms.needs import Need
from scorenorm.progress import show_progress
from scorenorm.store.atomic import atomic

if TYPE_CHECKING:
    from scorenorm.arrays import Vector
    from scorenorm.formats.trials import TrialList

DEFAULT_SIZE = 300
LINES_AT_ONCE = 1024
_OFFERED = {
    name: method
    for name, method in METHODS["verification"].items()
    if not method.needs & {Need.WORLD, Need.CONDITIONS}
}


def _file(description: str, *names: str) -> object:
    return Option(*names, metavar="FILE", help=description, show_default=False)


def normalise(
    *,
    vectors: Annotated[str, _file("The models' and tests' vectors: .ark, .scp, .npz or .npy.")],
    cohort: Annotated[str | None, _file("Other speakers' vectors, in any of those forms.")] = None,
    trials: Annotated[str, _file("The trial list, with or without labels; - for standard input.")],
    method: Annotated[
        str, Option(metavar="NAME", help=f"{', '.join(_OFFERED)}, or your own module:function.")
    ],
    cohort_size: Annotated[
        int | None,
        Option(
            min=1,
            metavar="K",
            help="How many of the closest members asnorm1, asnorm2, cn and ucn use.",
            show_default=f"{DEFAULT_SIZE}, or all if there are fewer",
        ),
    ] = None,
    mean: Annotated[str | None, _file("A vector to subtract first, such as mean_vec.npy.")] = None,
    output: Annotated[str, _file("Where to write; - for standard output.", "--output", "-o")],
    enrolment: Annotated[
        str | None, _file("Lines of `model utterance ...`: a model is the mean of its utterances.")
    ] = None,
    cohort_speakers: Annotated[
        str | None, _file("The cohort's utt2spk, to average its vectors by speaker.")
    ] = None,
    vector_ids: Annotated[str | None, _file("The ids of the rows of an .npy --vectors.")] = None,
    cohort_ids: Annotated[str | None, _file("The ids of the rows of an .npy --cohort.")] = None,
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
) -> None:
    """Write normalised cosine scores in the trials' order, as `model test score` and any label.

    WeSpeaker's `asnorm` is `--method asnorm1`, and its `--top_n` is `--cohort-size`:

    \b
    scorenorm norm --vectors xvector.scp --cohort spk_xvector.scp --trials trials \\
        --mean mean_vec.npy --method asnorm1 --cohort-size 300 -o scores.txt
    """
    import numpy as np

    from scorenorm.formats.trials import read_trials
    from scorenorm.formats.vector_files import vector_files
    from scorenorm.norms.apply import apply_method
    from scorenorm.norms.normalised import require_finite
    from scorenorm.protocols.listed import enrolment_of
    from scorenorm.protocols.trials import Side
    from scorenorm.scores import Decisions, RawScores
    from scorenorm.systems.embeddings.vectors import VectorSettings, embed

    chosen = _method(method)
    if cohort is None and (chosen.needs or chosen.sized or cohort_speakers or cohort_ids):
        raise ScorenormError("This needs other speakers' vectors. Give them as --cohort.")
    if cohort_size and not chosen.sized:
        warn(f"`{chosen.name}` has no cohort size, so --cohort-size is not used.")
    if os.path.isfile(output):
        read = [trials, mean, enrolment, cohort_speakers, *vector_files(vectors, vector_ids)]
        read += vector_files(cohort, cohort_ids) if cohort else []
        if os.path.realpath(output) in {os.path.realpath(path) for path in read if path}:
            raise ScorenormError(f"{output} is one of the inputs. Give -o another name.")

    show_progress()
    with _opened(output) as file:
        listed = read_trials(trials, columns=columns, need_labels=False, option="--columns")
        embedded, _ = embed(
            VectorSettings(
                vectors, vector_ids, mean, cohort, cohort_ids, cohort_speakers, None, allow_overlap
            ),
            Side(listed.model_ids, [], [], [], [], enrolment_of(listed, enrolment)),
            Side(listed.test_ids, [], [], [], []),
            pairs=(listed.model, listed.test),
        )
        raw_scores = embedded.score_trials(listed.model, listed.test)
        unlabelled = np.zeros(len(raw_scores), np.int8)
        raw = RawScores(
            Decisions(listed.model, listed.test, unlabelled, raw_scores), cohort=embedded.cohort
        )
        size = cohort_size or min(DEFAULT_SIZE, raw.cohort.size if raw.cohort else 0)
        with redirect_stdout(sys.stderr):  # a plug-in may print
            [(_, scores)] = apply_method(raw, "verification", chosen.name, [size])
        require_finite(scores, chosen.name)
        file.writelines(_lines(listed, scores))


def _method(name: str) -> Method:
    if ":" in name:
        from scorenorm.norms.plugin import check_plugin

        with redirect_stdout(sys.stderr):
            return check_plugin(name)
    bare = re.sub(r"[-_ ]", "", name.lower())
    if bare in _OFFERED:
        return _OFFERED[bare]
    advice = likely_meant(name, _OFFERED)
    if bare == "asnorm":
        advice = "Choose `asnorm1`, as in WeSpeaker, or `asnorm2`."
    elif bare in METHODS["verification"]:
        advice = f"It needs more than vectors. Choose from: {', '.join(_OFFERED)}."
    raise ScorenormError(f"--method: `{name}` is not a method of this command. {advice}")


@contextmanager
def _opened(output: str) -> Iterator[TextIO]:
    """A file appears whole or not at all. Pipes and devices are written as they are."""
    try:
        if output in ("-", "/dev/stdout"):
            yield sys.stdout
        elif os.path.exists(output) and not os.path.isfile(output):
            with open(output, "w", encoding="utf-8") as file:
                yield file
        else:
            with atomic(Path(output).resolve()) as path, path.open("w", encoding="utf-8") as file:
                yield file
    except BrokenPipeError:
        raise
    except OSError as error:
        raise ScorenormError(f"{output} cannot be written: {error.strerror}.") from error


def _lines(listed: "TrialList", scores: "Vector") -> Iterator[str]:
    import numpy as np

    gap = "\t" if " " in "".join([*listed.model_ids, *listed.test_ids]) else " "
    line = f"%s{gap}%s{gap}%.6f"
    ends = ["\n"] if listed.target is None else [f"{gap}nontarget\n", f"{gap}target\n"]
    end_of = np.zeros(len(scores), bool) if listed.target is None else listed.target
    models, tests, templates = (
        np.array(texts, dtype=object)
        for texts in (listed.model_ids, listed.test_ids, [line + end for end in ends])
    )
    for start in range(0, len(scores), LINES_AT_ONCE):
        part = slice(start, start + LINES_AT_ONCE)
        cells: list[object] = [None] * (3 * len(scores[part]))
        cells[0::3] = models.take(listed.model[part]).tolist()
        cells[1::3] = tests.take(listed.test[part]).tolist()
        cells[2::3] = scores[part].tolist()
        yield "".join(templates.take(end_of[part]).tolist()) % tuple(cells)
