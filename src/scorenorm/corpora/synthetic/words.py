"""What synthetic speakers say: combination-lock prompts, and strings of everyday words."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from scorenorm.corpora.lexicon import DIGIT_PAIRS, Lexicon, number_words

# Each of CMUdict's phones is in three of these or more.
_EVERYDAY = """
    about above again air beige bird book both boy bridge bring brown calm catch change cheap
    choice city cloud coin cold could dark day dog early edge fair father few fish foot fresh give
    good green half happy heavy help high house huge join judge king large lazy leave long measure
    month mother move much music name near noise north now ocean off open other paper path push
    quick rain rather river road rose safe shop show sing small south speak sugar sweet take thank
    these thin this time usual very view vision voice walk warm watch west wide wood yard yellow
    young zone
"""
VOCABULARY = _EVERYDAY.split()


@cache
def phones_of(word: str) -> tuple[str, ...]:
    return Lexicon().pronounce(word)[0]


def everyday_words(rng: np.random.Generator) -> Iterator[str]:
    """Successive shuffles of the vocabulary, so that even a little speech covers every phone."""
    while True:
        yield from rng.permutation(VOCABULARY).tolist()


def lock_prompts(rng: np.random.Generator) -> Iterator[tuple[str, list[str]]]:
    """Prompts that never repeat, each as a name like `62_31_53` and as words."""
    used = set()
    while True:
        doublets = [DIGIT_PAIRS[index] for index in rng.integers(len(DIGIT_PAIRS), size=3)]
        if (name := "_".join(doublets)) not in used:
            used.add(name)
            yield name, [word for doublet in doublets for word in number_words(doublet)]
