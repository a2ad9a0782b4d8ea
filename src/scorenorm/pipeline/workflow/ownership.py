"""Publishing replaces or removes only files that a run wrote and that nobody has changed."""

import os
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from scorenorm.errors import ScorenormError, a_few
from scorenorm.progress import log
from scorenorm.store.digests import file_digest
from scorenorm.store.published import Receipt


def foreign_files_error(paths: Collection[object]) -> ScorenormError:
    return ScorenormError(
        f"{a_few(paths)} would be replaced, and no run here has written it. Move or delete it, or "
        "set `results` to another folder."
    )


def protect_user_files(
    results: Path, new: Mapping[str, str], removed: Iterable[str], receipts: Iterable[Receipt]
) -> None:
    """Refuse to replace a foreign file, and move a changed one aside. `new` holds digests."""
    written = {path: digests for receipt in receipts for path, digests in receipt.files.items()}
    foreign, changed = [], {}
    for name in (*new, *removed):
        path = results / name
        digest = file_digest(path) if path.is_file() else None
        if not os.path.lexists(path) or (digest and digest == new.get(name)):
            continue
        if name not in written or not digest:
            foreign.append(path)
        elif digest not in written[name].split():
            changed[path] = path.with_name(f"{path.name}.{digest[:8]}.bak")
    if foreign:
        raise foreign_files_error(foreign)
    for path, backup in changed.items():
        os.replace(path, backup)
        log.warning("warning: %s was edited or damaged. It is kept as %s.", path, backup.name)
