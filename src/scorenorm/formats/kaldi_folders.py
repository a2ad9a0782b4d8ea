"""Finds a PLDA back end's three files among a Kaldi recipe's folders. Imports no numpy."""

from pathlib import Path

from scorenorm.errors import ScorenormError
from scorenorm.formats.text import joined_paths

_NAMES = ("plda", "transform.mat", "mean.vec")


def kaldi_files(paths: str | Path, *, adapted: bool = True) -> list[Path]:
    """The PLDA, the LDA transform and the mean, from folders or files joined by " + ".

    A file that is named comes first. Next is the in-domain folder, which has no transform: its
    mean and, if `adapted`, its `plda_adapt` take the place of the training folder's.
    """
    found: dict[str, dict[int, list[Path]]] = {name: {} for name in _NAMES}
    for path in map(Path, dict.fromkeys(joined_paths(paths))):
        if path.is_dir():
            rank = 2 if (path / "transform.mat").is_file() else 1
            offered = {name: path / name for name in _NAMES}
            if rank == 1 and adapted and (path / "plda_adapt").is_file():
                offered["plda"] = path / "plda_adapt"
        elif (name := path.name.removesuffix("_adapt")) in _NAMES:
            rank, offered = 0, {name: path}
        else:
            raise ScorenormError(f"{path} is no folder, and not named {' or '.join(_NAMES)}.")
        for name, file in offered.items():
            if file.is_file():
                found[name].setdefault(rank, []).append(file)
    if missing := [name for name in _NAMES if not found[name]]:
        raise ScorenormError(
            f"{paths} is not a folder with {' and '.join(missing)}. If the recipe has two folders, "
            "join them with a plus, as in `exp/xvectors_sre_combined + exp/xvectors_sre16_major`."
        )
    chosen = [by_rank[min(by_rank)] for by_rank in found.values()]
    if rivals := next((files for files in chosen if len(files) > 1), None):
        raise ScorenormError(f"both {rivals[0]} and {rivals[1]} could be meant. Name one of them.")
    return [files[0] for files in chosen]
