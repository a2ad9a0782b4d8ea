"""Find and remove the intermediates that no job of a plan needs."""

import re
import shutil
from collections.abc import Iterable
from pathlib import Path

from scorenorm.store.atomic import PARTIAL
from scorenorm.store.digests import DIGEST_CHARACTERS
from scorenorm.store.jobs import Job, map_inputs
from scorenorm.store.published import read_receipts

_KEYED = re.compile(rf"([0-9a-f]{{{DIGEST_CHARACTERS}}})(\.npz|\.log|\.part)?")


def unneeded(results: Path, jobs: Iterable[Job]) -> list[Path]:
    """Keyed files and folders outside `jobs`, and what killed jobs left half-written.

    What `export` and `bundle` read stays, since the published results may be of an earlier plan.
    """
    needed = {job.output for job in jobs}
    # This adds the entries' names and settings too, which match no file.
    map_inputs(needed.add, [receipt.scores for receipt in read_receipts(results).values()])
    found = []
    for path in (*results.glob("store/*/*"), *results.glob("logs/*/*")):
        keyed = _KEYED.fullmatch(path.name)
        unused = keyed and f"{path.parent.name}/{keyed[1]}.npz" not in needed
        if unused or path.name.startswith(PARTIAL):
            found.append(path)
    # A killed publish leaves its own beside the tables, the listings, plots and scores.
    for folder in ("", "*/", "plots/*/", "*/scores/**/"):
        found += results.glob(f"{folder}{PARTIAL}{'[0-9a-f]' * 12}*")
    # A corpus's marker goes before its folder, so that an interruption leaves no marker alone.
    return sorted(found, key=lambda path: (path.is_dir(), path))


def bytes_in(path: Path) -> int:
    return sum(each.lstat().st_size for each in (path.rglob("*") if path.is_dir() else [path]))


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink()
