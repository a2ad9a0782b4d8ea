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
    key: str  # blank while the files are being replaced, which may then have several digests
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
            version, checksum = fields.pop("format_version"), fields.pop("checksum", None)
            require_known_format(version, path)
            if checksum not in (None, digest_of(fields)):  # release 0.1.0 wrote none
                raise KeyError
            receipts[fields["name"]] = Receipt(**fields)
        except (json.JSONDecodeError, UnicodeError, KeyError, TypeError, AttributeError):
            raise ScorenormError(f"{path}: this is damaged. Delete it and run again.") from None
    return receipts


def write_receipt(results: Path, receipt: Receipt) -> None:
    with atomic(receipt_path(results, receipt.name)) as temporary:
        fields = receipt._asdict()
        fields |= {"format_version": FORMAT_VERSION, "checksum": digest_of(fields)}
        temporary.write_text(json.dumps(fields))
