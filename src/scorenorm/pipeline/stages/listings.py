"""An experiment's protocol.csv and trials.csv."""

from collections.abc import Iterator
from typing import Any

from scorenorm.corpora.manifest import ROLES
from scorenorm.formats.csv_text import csv_bytes
from scorenorm.protocols.segments import load_segments
from scorenorm.protocols.trials import Trials
from scorenorm.store.artifact import Artifact, ArtifactWriter

PROTOCOL_COLUMNS = (
    *("id", "role", "speaker", "gender", "session", "path", "channel", "start", "end"),
    *("variant", "repeat", "utterance", "condition"),
)
TRIAL_COLUMNS = ("model", "test", "label", "variant", "repeat")


def list_speech(
    out: ArtifactWriter, *, sources: list[Artifact], draws: list[list[Any]], path: str
) -> None:
    """`draws` has the variant and repeat of each of `sources`."""

    def rows() -> Iterator[tuple[object, ...]]:
        for source, (variant, repeat) in zip(sources, draws, strict=True):
            for role in ROLES:
                for name, pieces in load_segments(source, role):
                    for row, start, end in pieces:
                        place = row.path, row.channel or None, round(start, 6), round(end, 6)
                        who = name, role, row.speaker, row.gender, row.session
                        yield *who, *place, variant, repeat, row.id, row.condition

    out.file(f"files/{path}", csv_bytes(PROTOCOL_COLUMNS, rows()))


def list_pairs(
    out: ArtifactWriter, *, sources: list[Artifact], draws: list[list[Any]], path: str
) -> None:
    def rows() -> Iterator[tuple[object, ...]]:
        for source, (variant, repeat) in zip(sources, draws, strict=True):
            trials = Trials.load(source)
            models, tests = trials.models.ids, trials.tests.ids
            for model, test, target in zip(
                trials.model.data, trials.test.data, trials.target.data, strict=True
            ):
                label = "target" if target else "nontarget"
                yield models[model], tests[test], label, variant, repeat

    out.file(f"files/{path}", csv_bytes(TRIAL_COLUMNS, rows()))
