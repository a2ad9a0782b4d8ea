"""Combination-lock prompts at 8 kHz, laid out as YOHO is."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import soxr

from scorenorm.corpora.synthetic.channel import OFFICE
from scorenorm.corpora.synthetic.speakers import Speaker, write_sphere
from scorenorm.corpora.synthetic.tract import RATE
from scorenorm.corpora.synthetic.words import lock_prompts
from scorenorm.progress import progress

_YOHO_RATE = 8000


def write_yoho(
    folder: Path,
    speakers: Sequence[Speaker],
    share: slice,
    *,
    enrol_sessions: int,
    enrol_utterances: int,
    test_sessions: int,
    test_utterances: int,
) -> None:
    for speaker in progress(speakers[share], "Synthesising speakers"):
        _write_part(folder, "enroll", speaker, enrol_sessions, enrol_utterances)
        _write_part(folder, "verify", speaker, test_sessions, test_utterances)
    if lines := [f"{speaker.id} {speaker.gender.upper()}\n" for speaker in speakers[share]]:
        (folder / "speaker.doc").write_text("".join(lines), encoding="ascii")


def _write_part(folder: Path, part: str, speaker: Speaker, sessions: int, utterances: int) -> None:
    for number in range(1, sessions + 1):
        session = speaker.session(f"{part} {number}", OFFICE)
        for name, words in islice(lock_prompts(speaker.rng("script", part, number)), utterances):
            samples = soxr.resample(session.record(words).samples, RATE, _YOHO_RATE)
            path = folder / part / speaker.id / str(number) / f"{name}.wav"
            write_sphere(path, [samples], _YOHO_RATE)
