"""Fresh texts for a login, which nobody can foresee."""

import math
import secrets
from collections.abc import Callable, Iterable

from scorenorm.corpora.lexicon import DIGIT_PAIRS, Pronunciation
from scorenorm.errors import ScorenormError

FEWEST_WORDS = 10  # with fewer, an old answer has much in common with a new prompt
FEWEST_PROMPTS = 100_000
LONGEST = 20


def fresh_prompt(
    pronounce: Callable[[str], Pronunciation], words: Iterable[str] | None, length: int | None
) -> str:
    """`length` digit pairs, or words of the list. Words that sound alike count as one."""
    if words is None:
        choices, shortest = DIGIT_PAIRS, 3
    else:
        listed = words.split() if isinstance(words, str) else [str(w).strip() for w in words]
        sounds = {tuple(pronounce(word)): word for word in reversed(listed) if word}
        if len(choices := list(sounds.values())) < FEWEST_WORDS:
            raise ScorenormError(
                f"the list has {len(choices)} words that sound different, so a recorded answer "
                f"would often fit a new prompt. Give at least {FEWEST_WORDS}."
            )
        shortest = max(4, math.ceil(math.log(FEWEST_PROMPTS, len(choices)) - 1e-9))
    length = shortest if length is None else length
    if not isinstance(length, int) or not shortest <= length <= LONGEST:
        raise ScorenormError(
            f"a prompt's length is {length!r}. Give {shortest} to {LONGEST}, since a shorter one "
            "could be guessed."
        )
    return " ".join(secrets.choice(choices) for _ in range(length))
