"""The version of everything stored under a results folder."""

from pathlib import Path

from scorenorm.errors import ScorenormError

FORMAT_VERSION = 1


def require_known_format(version: int, path: Path, newest: int = FORMAT_VERSION) -> None:
    if version > newest:
        raise ScorenormError(
            f"{path}: stored in format {version} by a newer scorenorm; this one reads up to "
            f"format {newest}. Upgrade scorenorm, or set `results` to another folder."
        )
