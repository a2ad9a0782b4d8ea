"""A small prompted experiment on synthetic digit pairs. As a script, it records an answer."""

import sys

import soundfile
import soxr

from scorenorm.corpora.lexicon import number_words
from scorenorm.corpora.synthetic.channel import OFFICE
from scorenorm.corpora.synthetic.speakers import Speaker
from scorenorm.corpora.synthetic.tract import RATE

NEWCOMER = 41


def said(text, speaker=NEWCOMER, session="today"):
    """Samples at 8 kHz, by a speaker of `synthetic_corpus(..., "yoho")` or a later one."""
    words = [word for pair in text.split() for word in number_words(pair)]
    recorded = Speaker("yoho", 0, speaker).session(session, OFFICE).record(words)
    return soxr.resample(recorded.samples, RATE, 8000)


if __name__ == "__main__":
    soundfile.write(sys.argv[1], said(sys.argv[2]), 8000)
