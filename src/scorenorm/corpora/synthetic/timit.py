"""Sentences with phone and word labels, laid out as TIMIT is."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from scorenorm.corpora.synthetic.channel import CLEAN
from scorenorm.corpora.synthetic.speakers import Speaker, write_sphere
from scorenorm.corpora.synthetic.tract import RATE
from scorenorm.corpora.synthetic.voice import TimedLabel
from scorenorm.corpora.synthetic.words import everyday_words
from scorenorm.progress import progress

_SAID_BY_ALL = {
    "SA1": "take these warm yellow fish south now",
    "SA2": "both young father bird could watch heavy rain",
}
_WORDS_PER_SENTENCE = 8
_DIALECT_REGIONS = 8


def write_timit(folder: Path, speakers: Sequence[Speaker], share: slice, *, sentences: int) -> None:
    for speaker in progress(speakers[share], "Synthesising speakers"):
        part = "TRAIN" if speaker.number % 5 else "TEST"
        region = f"DR{1 + speaker.number // 2 % _DIALECT_REGIONS}"
        home = folder / part / region / f"{speaker.gender}{speaker.id}".upper()
        script = {name: text.split() for name, text in _SAID_BY_ALL.items()}
        words = everyday_words(speaker.rng("script"))
        script |= {f"SX{n + 1}": list(islice(words, _WORDS_PER_SENTENCE)) for n in range(sentences)}
        session = speaker.session("booth", CLEAN)
        for name, said in script.items():
            speech = session.record(said)
            write_sphere(home / f"{name}.WAV", [speech.samples], RATE)
            sentence = TimedLabel(0, len(speech.samples), f"{' '.join(said).capitalize()}.")
            labels = {"PHN": speech.phones(), "WRD": speech.words(), "TXT": [sentence]}
            for extension, spans in labels.items():
                text = "".join(f"{start} {end} {label}\n" for start, end, label in spans)
                (home / f"{name}.{extension}").write_text(text, encoding="ascii")
