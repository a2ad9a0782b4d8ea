"""report.html: one page that needs no network and no other file."""

import base64
import struct
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from scorenorm.evaluation.tables import Claim
from scorenorm.report import words
from scorenorm.report.advice import advise
from scorenorm.report.causes import causes
from scorenorm.report.detail_tables import detail_tables
from scorenorm.report.findings import Findings
from scorenorm.report.paper_tables import methods_table, prompted_tables
from scorenorm.report.pictures import Picture
from scorenorm.store.notes import Note

MOST_NAMES = 200  # listed for one kind of omission; left_out.csv has all


class Chapter(NamedTuple):
    """All that the page says of one experiment."""

    findings: Findings
    notes: list[Note]
    pictures: list[tuple[Picture, bytes]]


class ClaimGroup(NamedTuple):
    """One claim over the systems and variants that test it."""

    paper: str
    statement: str
    verdicts: Sequence[tuple[str, int]]
    rows: list[Claim]


def page(chapters: Sequence[Chapter], provenance: Mapping[str, Any]) -> str:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("page.html.j2").render(
        words=words,
        most_names=MOST_NAMES,
        experiments=[_experiment(chapter) for chapter in chapters],
        methods=methods_table([chapter.findings for chapter in chapters]),
        config=yaml.safe_dump(provenance["config"], allow_unicode=True, default_flow_style=None),
        versions=sorted(provenance["versions"].items()),
        data=sorted(provenance["data"].items()),
    )


def _experiment(chapter: Chapter) -> dict[str, Any]:
    findings, notes, pictures = chapter
    left_out, figures = defaultdict(list), defaultdict(list)
    for note in notes:
        if note.kind != "warning":
            left_out[note.kind].append(note)
    for picture, png in pictures:
        width, height = struct.unpack_from(">II", png, 16)
        image = {"png": base64.b64encode(png).decode(), "width": width, "height": height}
        figures[picture.system].append(picture._asdict() | image)
    return {
        **findings.outline,
        "advice": [advise(findings, run) for run in findings.featured],
        "warnings": [note.reason for note in notes if note.kind == "warning"],
        "claims": _claim_groups([row for row in findings.tables["claims"] if row["tested"]]),
        "untested": [row for row in findings.tables["claims"] if not row["tested"]],
        "paper_tables": list(prompted_tables(findings).values()),
        "tables": list(detail_tables(findings)),
        "figures": figures,
        "left_out": [
            (kind, len({note.name for note in of_kind}), causes(of_kind), of_kind)
            for kind, of_kind in sorted(left_out.items())
        ],
    }


def _claim_groups(claims: Sequence[Claim]) -> list[ClaimGroup]:
    by_claim = defaultdict(list)
    for claim in claims:
        by_claim[claim["claim"]].append(claim)
    return [
        ClaimGroup(
            rows[0]["paper"],
            rows[0]["statement"],
            Counter(row["verdict"] for row in rows).most_common(),
            rows,
        )
        for rows in by_claim.values()
    ]
