"""What the commands that open a bundle share."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, ParamSpec

import typer

from scorenorm.cli.options import file_option
from scorenorm.errors import ScorenormError, WarningTally

if TYPE_CHECKING:
    from scorenorm.recogniser.bundle import Bundle

MOST_NAMED = 100  # faulty calls; after these, a message each would only bury the count
MOST_ALIKE = 10  # one mistake, such as another model's vectors, fails every call in the same words

BundleFile = Annotated[Path, typer.Argument(metavar="BUNDLE", help="From `scorenorm bundle`.")]
VectorIds = Annotated[str | None, file_option("The ids of the rows of an .npy --vectors.")]
Details = Annotated[
    Path | None,
    file_option("A table by `id`: each sample's text, duration, condition or quality, if used."),
]
Text = Annotated[str | None, typer.Option(help="Prompted: what the one file should say.")]
Channel = Annotated[
    int,
    typer.Option(
        metavar="N", help="Of each file, from 1. [default: all, mixed]", show_default=False
    ),
]
Options = ParamSpec("Options")


def counting_warnings(command: Callable[Options, None]) -> Callable[Options, None]:
    @wraps(command)
    def counting(*arguments: Options.args, **options: Options.kwargs) -> None:
        with WarningTally():
            command(*arguments, **options)

    return counting


class Faults:
    """Names the calls that fail on standard error, and counts them."""

    def __init__(self) -> None:
        self.count, self._named = 0, Counter[str]()

    def __call__(self, name: str, error: ScorenormError) -> None:
        self.count += 1
        if self._named.total() < MOST_NAMED and self._named[str(error)] < MOST_ALIKE:
            self._named[str(error)] += 1
            file = Path(str(error).partition(": ")[0])  # an audio file's fault begins with its path
            is_named = file.suffix and (name == file.stem or f"/{file}".endswith(f"/{name}"))
            typer.echo(f"error: {error}" if is_named else f"error: {name}: {error}", err=True)

    def add_unknown_files(self, audio: Sequence[Path]) -> None:
        """A folder's file that may be a call must not be passed over with a status of 0."""
        from scorenorm.corpora.files import unknown_files

        fault = ScorenormError("it may be audio, but of no known kind. Convert it, or move it out.")
        for path in unknown_files(audio):
            self(path, fault)


def print_change(before: "Bundle", after: "Bundle") -> None:
    from scorenorm.recogniser.operating_point import miss_rate_of

    print(f"Threshold: {before.threshold.value:.6g} before, {after.threshold.value:.6g} after.")
    old, new = (100 * miss_rate_of(each) for each in (before, after))
    if not math.isnan(old + new):
        print(f"Misses to expect on calls as benchmarked: {old:.1f} % before, {new:.1f} % after.")
