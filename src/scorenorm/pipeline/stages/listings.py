"""An experiment's protocol.csv and trials.csv."""

from typing import Any

import pandas as pd

from scorenorm.corpora.manifest import ROLES
from scorenorm.formats.csv_frames import csv_bytes
from scorenorm.protocols.segments import load_segments
from scorenorm.protocols.trials import Trials
from scorenorm.store.artifact import Artifact, ArtifactWriter

PROTOCOL_COLUMNS = (
    *("id", "role", "speaker", "gender", "session", "path", "channel", "start", "end"),
    *("variant", "repeat", "utterance", "condition"),
)


def list_speech(
    out: ArtifactWriter, *, sources: list[Artifact], draws: list[list[Any]], path: str
) -> None:
    """`draws` has the variant and repeat of each of `sources`."""
    rows = []
    for source, (variant, repeat) in zip(sources, draws, strict=True):
        for role in ROLES:
            for name, pieces in load_segments(source, role):
                for row, start, end in pieces:
                    who = name, role, row.speaker, row.gender, row.session
                    place = row.path, row.channel or None, round(start, 6), round(end, 6)
                    rows.append((*who, *place, variant, repeat, row.id, row.condition))
    out.file(f"files/{path}", csv_bytes(pd.DataFrame(rows, columns=PROTOCOL_COLUMNS, dtype=object)))


def list_pairs(
    out: ArtifactWriter, *, sources: list[Artifact], draws: list[list[Any]], path: str
) -> None:
    frames = []
    for trials, (variant, repeat) in zip(map(Trials.load, sources), draws, strict=True):
        columns = {
            "model": pd.Categorical(trials.models.ids)[trials.model],
            "test": pd.Categorical(trials.tests.ids)[trials.test],
            "label": pd.Categorical(["nontarget", "target"])[trials.target.astype("int8")],
        }
        frames.append(pd.DataFrame(columns).assign(variant=variant, repeat=repeat))
    out.file(f"files/{path}", csv_bytes(pd.concat(frames, ignore_index=True)))
