"""Advice for a protocol that cannot be filled."""

from collections.abc import Collection, Mapping, Sized

from scorenorm.errors import ScorenormError


def require_two_utterances(speech: Collection[Sized]) -> None:
    """No setting helps a corpus with one utterance per speaker."""
    if speech and all(len(own) == 1 for own in speech):
        raise ScorenormError(
            "every speaker has only one utterance, so none is left to test on. Add recordings from "
            "other sittings or, at the price of optimistic figures, list several spans of each "
            "recording in a `csv` corpus, with `start`, `end` and a `role` of enrol or test."
        )


def one_of(remedies: Mapping[str, object]) -> str:
    """A sentence of the remedies that apply: those whose value is true."""
    *others, last = [remedy for remedy, applies in remedies.items() if applies]
    sentence = f"{', '.join(others)} or {last}." if others else f"{last}."
    return sentence[0].upper() + sentence[1:]
