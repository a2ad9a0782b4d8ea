"""Search many files on all cores. One that cannot be read does not stop the others."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from contextvars import copy_context
from functools import partial
from typing import NamedTuple

from scorenorm.audio.recording import Recording
from scorenorm.errors import ScorenormError
from scorenorm.recogniser.bundle import Bundle
from scorenorm.recogniser.search import all_cores, granted_cores, hearing_of, turns_of
from scorenorm.voices.preview import previews
from scorenorm.voices.turns import Turn


class Searched(NamedTuple):
    name: str
    path: str
    seconds: float = 0.0
    turns: Sequence[Turn] = ()
    previews: dict[int, bytes] | None = None
    problem: str = ""  # why it could not be searched


@contextmanager
def search_archive(
    bundle: Bundle,
    files: Sequence[tuple[str, str]],
    *,
    cores: int | None = None,
    preview_seconds: float = 0,
    show: Callable[[float], object] = lambda _: None,
) -> Iterator[Iterator[Searched]]:
    """The results of the (name, path) pairs, in their order. `show` is told each share of a file.

    Files are decoded side by side, and share one pool for their windows, so that a single long
    file uses all cores too. The first files get previews, up to `preview_seconds` in all.
    """
    cores, left, hearing = cores or granted_cores(), preview_seconds, hearing_of(bundle)

    def search(name: str, path: str) -> Searched:
        shown = 0.0

        def advance(share: float) -> None:
            nonlocal shown
            shown += share
            show(share)

        try:
            heard = hearing.recording(Recording(path), windows.map, advance)
            return Searched(name, path, heard.seconds, turns_of(bundle, heard))
        except ScorenormError as error:
            return Searched(name, path, problem=str(error))
        finally:
            show(1 - shown)

    def finished(waiting: deque[Future[Searched]]) -> Searched:
        nonlocal left
        searched = waiting.popleft().result()
        seconds = searched.seconds * len({turn.channel for turn in searched.turns})
        if not 0 < seconds <= left:
            return searched
        left -= seconds
        return searched._replace(previews=previews(Recording(searched.path)))

    def results() -> Iterator[Searched]:
        waiting = deque[Future[Searched]]()
        for each in files:
            # The context holds the tally of warnings.
            waiting.append(readers.submit(copy_context().run, partial(search, *each)))
            if len(waiting) > cores:
                yield finished(waiting)
        while waiting:
            yield finished(waiting)

    # The windows' pool closes first, which ends the readers that wait for it.
    with all_cores(cores) as readers, all_cores(cores) as windows:
        yield results()
