"""Texts that an utterance does not say, as when a recording is replayed to a fresh prompt."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain

from scorenorm.corpora.lexicon import STATES_PER_PHONE, Pronunciation
from scorenorm.seeds import derive_seed

MOST_DRAWS = 50


class WrongTexts:
    """Draws from a corpus's own texts and words. A draw depends on its name, not on any order."""

    def __init__(self, pronunciations: Mapping[str, Sequence[Sequence[str]]], seed: int) -> None:
        texts = sorted({tuple(map(tuple, words)) for words in pronunciations.values()})
        self._words, self._seed = list(chain.from_iterable(texts)), seed
        self._by_length = defaultdict[int, list[Pronunciation]](list)
        for words in texts:
            self._by_length[len(words)].append(list(words))

    def both(self, name: str, said: Pronunciation, frames: int) -> list[Pronunciation]:
        """Another text and one with a wrong word; or none, unless both can be found."""
        text, word = (draw(name, said, frames) for draw in (self.other_text, self.wrong_word))
        return [text, word] if text and word else []

    def other_text(self, name: str, said: Pronunciation, frames: int) -> Pronunciation | None:
        """One of as many words: the corpus's or, if it has no other, words drawn at random."""
        texts = self._by_length[len(said)]
        listed = self._draws(lambda turn: texts[self._index(len(texts), name, "text", turn)])
        made = self._draws(lambda turn: [self._word(name, turn, at) for at in range(len(said))])
        return _first_wrong(chain(listed if texts else (), made), said, frames)

    def wrong_word(self, name: str, said: Pronunciation, frames: int) -> Pronunciation | None:
        """The same text with one word replaced."""

        def replaced(turn: int) -> Pronunciation:
            at = self._index(len(said), name, "place", turn)
            return [*said[:at], self._word(name, turn), *said[at + 1 :]]

        return _first_wrong(self._draws(replaced), said, frames)

    @staticmethod
    def _draws(draw: Callable[[int], Pronunciation]) -> Iterator[Pronunciation]:
        return map(draw, range(MOST_DRAWS))

    def _word(self, *draw: object) -> tuple[str, ...]:
        return self._words[self._index(len(self._words), "word", *draw)]

    def _index(self, count: int, *draw: object) -> int:
        return derive_seed(self._seed, "wrong texts", *draw) % count


def _first_wrong(
    texts: Iterable[Pronunciation], said: Pronunciation, frames: int
) -> Pronunciation | None:
    """Homophones are not wrong, and a text too long for the frames would be too easy to reject."""
    right = list(chain.from_iterable(said))
    for words in texts:
        phones = list(chain.from_iterable(words))
        if phones != right and len(phones) * STATES_PER_PHONE <= frames:
            return words
    return None
