"""scorenorm search"""

import csv
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TextIO
from urllib.parse import quote

import typer

from scorenorm.cli.options import Plugins, file_option, plugin_classes
from scorenorm.cli.output import guard_output
from scorenorm.cli.service import Faults, counting_warnings
from scorenorm.corpora.files import RANKS, named_audio, split_name
from scorenorm.errors import ScorenormError, a_few, warn

if TYPE_CHECKING:
    from scorenorm.recogniser.archive import Searched
    from scorenorm.recogniser.bundle import Bundle

COLUMNS = ("recording", "channel", "start", "end", "voice", "speaker", "score", "llr", "accepted")
MOST_EMBEDDED_SECONDS = 5 * 3600  # about 50 MB of page


@counting_warnings
def search(
    bundle_file: Annotated[
        Path, typer.Argument(metavar="BUNDLE", help="An open set's, from `scorenorm bundle`.")
    ],
    audio: Annotated[list[Path], typer.Argument(help="Recordings, or folders of them.")],
    output: Annotated[
        str, file_option("The turns as CSV; - for standard output.", "--output", "-o")
    ] = "-",
    rttm: Annotated[str | None, file_option("The turns as RTTM too.")] = None,
    html: Annotated[
        str | None, file_option("A page with timelines, which plays the turns.")
    ] = None,
    cores: Annotated[int | None, typer.Option(min=1, help="[default: all]")] = None,
    plugins: Plugins = None,
) -> None:
    """Find who of the enrolled speaks in whole recordings, and when.

    A row is a turn: recording, channel, start, end, voice, speaker, score, llr and accepted.
    `speaker` is the voice's best match, and it is a stranger unless accepted. Each recording is
    written when it is done. One that cannot be read is named, and the exit status is 1.

    \b
      scorenorm search watchlist.npz archive -o turns.csv --html timeline.html
    """
    from scorenorm.recogniser.archive import search_archive
    from scorenorm.recogniser.file import load_bundle
    from scorenorm.recogniser.search import require_searchable
    from scorenorm.store.user_code import plugin_files

    bundle = load_bundle(bundle_file, plugin_classes(plugins))
    require_searchable(bundle)
    files = named_audio(audio)
    code = [path for each in plugins or () for path in plugin_files(each)]
    output, inputs = output or "-", [*map(str, (bundle_file, *dict(files).values(), *code))]
    _guard([path for path in (output, rttm, html) if path], inputs)
    (unknown := Faults()).add_unknown_files(audio)
    failures, total, speechless, named = unknown.count, len(files) + unknown.count, [], set[str]()
    with ExitStack() as stack:
        show = stack.enter_context(_progress_bar(len(files)))
        outputs = _Outputs(stack, bundle, output, rttm, html)
        embedded = MOST_EMBEDDED_SECONDS if html else 0
        results = search_archive(bundle, files, cores=cores, preview_seconds=embedded, show=show)
        for searched in stack.enter_context(results):
            outputs.write(searched)
            named |= {turn.speaker for turn in searched.turns if turn.accepted}
            if searched.problem:
                failures += 1
                print(f"error: {searched.problem}", file=sys.stderr)
            elif not searched.turns:
                speechless.append(searched.name)
        if failures == total:  # here, so that no empty output is left
            raise ScorenormError(f"{failures:,} of {total:,} could not be searched.")
    if speechless:
        warn(f"Nobody speaks in {a_few(speechless, shown=100)}.")
    if failures:
        others = f"The other {total - failures:,} are written."
        raise ScorenormError(f"{failures:,} of {total:,} could not be searched. {others}")
    found = f"{len(named):,} of the {len(bundle.speakers):,} enrolled"
    print(f"Found {found} in {len(files):,} recording{'s' * (len(files) > 1)}.", file=sys.stderr)


def _guard(outputs: list[str], inputs: list[str]) -> None:
    for first, second in combinations(outputs, 2):
        if os.path.realpath(first) == os.path.realpath(second) != os.devnull:
            raise ScorenormError(f"{second} is named for two outputs. Give each its own file.")
    for output in outputs:
        guard_output(output, inputs)
        if os.path.isfile(output) and split_name(os.path.basename(output))[1] in RANKS:
            raise ScorenormError(
                f"{output} is a recording, and would be lost. Give -o, --rttm and --html each a "
                "file of its own."
            )


class _Outputs:
    """They grow with each recording, so an interrupted search keeps what it has found.

    No earlier file is replaced until there is a result to put in it.
    """

    def __init__(
        self, stack: ExitStack, bundle: "Bundle", table: str, rttm: str | None, html: str | None
    ) -> None:
        from scorenorm.report.timeline import Timeline

        self._table, self._rttm, self._page = (
            stack.enter_context(_appended(path)) if path else None for path in (table, rttm, html)
        )
        self._folder = os.path.dirname(os.path.abspath(html or "."))
        self._timeline, self._started = Timeline(), False
        self._waiting = self._timeline.start(len(bundle.speakers), bundle.false_alarm_rate)

    def write(self, searched: "Searched") -> None:
        from scorenorm.formats.csv_text import escape_formula
        from scorenorm.formats.rttm_lines import rttm_line

        name, path, seconds, turns, previews, problem = searched
        if self._page and problem:
            self._waiting += self._timeline.failure(name, problem)
        elif self._page:
            sounds = previews or quote(os.fsencode(os.path.relpath(path, self._folder)))
            self._waiting += self._timeline.recording(name, seconds, turns, sounds)
        if problem and not self._started:
            return
        assert self._table
        files = [file for file in (self._table, self._rttm, self._page) if file]
        table = csv.writer(self._table, lineterminator="\n")
        if not self._started:
            for file in files:
                if file is not sys.stdout and os.path.isfile(file.name):
                    file.truncate(0)
            table.writerow(COLUMNS)
            self._started = True
        for turn in turns:
            row = turn._replace(speaker=escape_formula(turn.speaker))
            table.writerow([escape_formula(name), *row])
            if self._rttm:
                self._rttm.write(rttm_line(name, turn.channel, turn.start, turn.end, turn.label))
        if self._page:
            self._page.write(self._waiting)
        self._waiting = ""
        for file in files:
            file.flush()


@contextmanager
def _appended(path: str) -> Iterator[TextIO]:
    if path in ("-", "/dev/stdout"):
        yield sys.stdout
        return
    is_new = not os.path.lexists(path)
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with open(path, "a", encoding="utf-8", errors="backslashreplace") as file:
        try:
            yield file
        except BaseException:
            if is_new and not file.tell():
                os.unlink(path)
            raise


@contextmanager
def _progress_bar(files: int) -> Iterator[Callable[[float], None]]:
    from rich.console import Console
    from rich.progress import Progress

    console, on_screen = Console(stderr=True), sys.stdout.isatty()
    # Rows for the terminal pass through the bar's console, and all others go where they were sent.
    with Progress(console=console, redirect_stdout=on_screen and console.is_terminal) as bar:
        task = bar.add_task(f"Searching {files:,} recording{'s' * (files > 1)}", total=files)
        yield lambda done: bar.advance(task, done)
