"""Receipts: which files were published under fixed names in a results folder, from which key."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from scorenorm.errors import ScorenormError
from scorenorm.store.atomic import atomic
from scorenorm.store.digests import digest_of
from scorenorm.store.version import FORMAT_VERSION, require_known_format

RESULTS = "eer.csv"  # the name of the publication that holds the tables, the page and the plots


class Receipt(NamedTuple):
    name: str  # its main file, under the results folder
    key: str  # blank while the files are being replaced
    files: dict[str, str]  # digests, by path under the results folder
    summary: str = ""
    captions: dict[str, str] = {}  # noqa: RUF012 (never mutated)
    scores: list[dict[str, Any]] = []  # noqa: RUF012


def receipt_path(results: Path, name: str) -> Path:
    return results / "store" / "published" / f"{digest_of(name)}.json"


def read_receipts(results: Path) -> dict[str, Receipt]:
    receipts = {}
    for path in sorted((results / "store" / "published").glob("[!.]*.json")):
        try:
            fields = json.loads(path.read_bytes())
        except ValueError:
            raise ScorenormError(f"{path}: this is damaged. Delete it and run again.") from None
        require_known_format(fields.pop("format_version"), path)
        receipts[fields["name"]] = Receipt(**fields)
    return receipts


def write_receipt(results: Path, receipt: Receipt) -> None:
    with atomic(receipt_path(results, receipt.name)) as temporary:
        temporary.write_text(json.dumps({"format_version": FORMAT_VERSION, **receipt._asdict()}))
