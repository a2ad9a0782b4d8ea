"""Advice for a protocol that cannot be filled."""

from collections.abc import Mapping


def one_of(remedies: Mapping[str, object]) -> str:
    """A sentence of the remedies that apply: those whose value is true."""
    *others, last = [remedy for remedy, applies in remedies.items() if applies]
    sentence = f"{', '.join(others)} or {last}." if others else f"{last}."
    return sentence[0].upper() + sentence[1:]
