"""Pooling sessions, where a single one is too short for a model or a test.

Unless `pool_sessions` decides, sessions are pooled only if each file is a session of its own and
the protocol cannot be filled otherwise. No session is in both enrolment and test either way.
"""

from collections.abc import Callable, Iterable, Iterator

from scorenorm.corpora.manifest import Item, Utterance
from scorenorm.errors import warn


def one_file_per_session(rows: Iterable[Utterance]) -> bool:
    files = {(row.speaker, row.session, row.path) for row in rows}
    return len(files) == len({file[:2] for file in files})


def pooled(
    sessions: Iterable[list[Item]], enough: Callable[[list[Item]], bool]
) -> Iterator[list[Item]]:
    """Join successive whole sessions until they are `enough`, again and again."""
    group: list[Item] = []
    for session in sessions:
        group += session
        if enough(group):
            yield group
            group = []


def warn_of_pooling() -> None:
    warn(
        "Each file counts as a session, and single files are too short, so enrolment pools several "
        "and the tests come from the others. If a speaker's files were recorded in one sitting, "
        "the error rates are optimistic."
    )


def warn_of_few_speakers(eligible: int, with_pooling: int) -> None:
    if with_pooling > 2 * eligible:
        warn(
            f"Only {eligible:,} speakers can enrol on a single file. With `pool_sessions: true` in "
            f"the protocol, {with_pooling:,} could."
        )
