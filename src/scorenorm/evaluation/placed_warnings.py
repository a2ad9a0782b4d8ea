"""Jobs do not know the names of their runs, so a warning gets its place only at the end."""

from collections.abc import Iterable, Iterator, Sequence

from scorenorm.evaluation.panel import RunDescription
from scorenorm.store.artifact import Artifact
from scorenorm.store.notes import Note

_SHOWN = 4


def placed_warnings(
    notes: Iterable[Note], runs: Sequence[RunDescription], evaluations: Sequence[Artifact]
) -> Iterator[Note]:
    """The notes, with each warning that concerns only some of the runs led by their names."""
    notes_of_runs = [set(evaluation.notes) for evaluation in evaluations]
    for note in dict.fromkeys(notes):
        concerned = [note in of_run for of_run in notes_of_runs]
        if note.kind == "warning" and any(concerned) and not all(concerned):
            places = list(dict.fromkeys(_places(runs, concerned)))
            more = f" and {len(places) - _SHOWN:,} more" if len(places) > _SHOWN else ""
            reason = f"System {', '.join(places[:_SHOWN])}{more}: {note.reason}"
            yield Note("warning", ", ".join(places), reason)
        else:
            yield note


def _places(runs: Sequence[RunDescription], concerned: Sequence[bool]) -> Iterator[str]:
    """For each run that is concerned, the shortest name that fits no run that is not."""
    spared = {
        name for run, hit in zip(runs, concerned, strict=True) if not hit for name in _names(run)
    }
    for run, hit in zip(runs, concerned, strict=True):
        if hit:
            yield next(name for name in _names(run) if name not in spared)


def _names(run: RunDescription) -> tuple[str, str, str]:
    variant = f"{run['system']} ({run['variant']})" if run["variant"] else run["system"]
    return run["system"], variant, f"{variant} in repeat {run['repeat']}"
