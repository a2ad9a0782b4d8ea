"""Captions for `snakemake --report`, which needs each as a reStructuredText file."""

import re
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from scorenorm.store.atomic import atomic
from scorenorm.store.digests import digest_of
from scorenorm.store.published import RESULTS, Receipt

TABLE_CAPTIONS = {
    "report.html": "The recommendation in plain words, with all tables, plots and provenance.",
    "eer.csv": "Error rates of every system, method and cohort size, with speaker-level intervals.",
    "comparisons.csv": "Paired differences against raw scores and against the best method.",
    "claims.csv": "Whether each claim of the two papers holds on these experiments.",
}


class Captioned(NamedTuple):
    path: str
    caption: str  # the path of its file
    category: str


def caption_files(results: Path, current: Mapping[str, Receipt]) -> list[Captioned]:
    if RESULTS not in current:
        return []
    files = []
    for path, text in (TABLE_CAPTIONS | current[RESULTS].captions).items():
        caption = results.absolute() / "store" / "cache" / f"caption-{digest_of(text)}.rst"
        if not caption.exists():
            with atomic(caption) as temporary:
                # Escape users' names, or they would be read as markup or a template.
                temporary.write_text(
                    re.sub(r"([^\w\s]|_)", r"\\\1", " ".join(text.split())), "utf-8"
                )
        category = PurePosixPath(path).parent.name or "Tables"
        files.append(Captioned(str(results / path), str(caption), category))
    return files
