"""A login bundle on real speech: newcomers, replays to `prompt()`, and extra speech.

Some of a finished prompted experiment's speakers are removed from its bundle and enrolled again
from their files. The thresholds have seen these speakers, so text.csv has the held-out rates.

    python benchmarks/real_logins.py results ocean mllr
"""

import argparse
import time
import warnings
from collections import defaultdict
from pathlib import Path

import numpy as np

from scorenorm import Recogniser, Recording, ScorenormError
from scorenorm.corpora.recordings import recording_of
from scorenorm.evaluation.stored_results import find_run
from scorenorm.protocols.segments import load_segments
from scorenorm.recogniser.build import build_bundle

RATE = 16000


def enrol_again(login, enrolments, samples):
    for segment in enrolments:
        login.remove(segment.speaker)
    refused, started = 0, time.process_time()
    for segment in enrolments:
        rows = [piece[0] for piece in segment.pieces][:samples]
        audio, texts = list(map(recording_of, rows)), [row.text for row in rows]
        try:
            login.enrol(segment.speaker, audio, text=texts)
        except ScorenormError as error:
            refused += 1
            print(error)
            login.enrol(segment.speaker, audio, text=texts, force=True)
    seconds = (time.process_time() - started) / len(enrolments)
    print(f"{refused} of {len(enrolments)} enrolments were refused. One took {seconds:.1f} s.")


def attempts(login, row, other, stranger):
    """Each is its kind, the claimed speaker, the audio and the text. `other` is the same voice."""
    said, more = (recording_of(each).samples(RATE) for each in (row, other))
    yield "right answer", row.speaker, said, row.text
    yield "impostor", stranger, said, row.text
    yield "replay to digit pairs", row.speaker, said, login.prompt()
    yield "replay to another text", row.speaker, said, other.text
    for level in 0, -10, -20:
        extra = more * np.float32(10 ** (level / 20))
        for place, parts in ("before", [extra, said]), ("after", [said, extra]):
            yield f"speech {place}, {level} dB", row.speaker, np.concatenate(parts), row.text


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in "results", "experiment", "system":
        parser.add_argument(name)
    parser.add_argument("--speakers", type=int, default=12)
    parser.add_argument("--samples", type=int, help="to enrol on, if fewer than in the benchmark")
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    found = Path(given.results), given.experiment
    login, run = (
        Recogniser(build_bundle(*found, system=given.system)),
        find_run(*found, given.system),
    )
    protocol = run.artifact(run.entry["protocol"])
    enrolments = load_segments(protocol, "enrol")
    enrolments = enrolments[:: len(enrolments) // given.speakers][: given.speakers]
    enrol_again(login, enrolments, given.samples)
    tests, outcomes = load_segments(protocol, "test"), defaultdict(list)
    for place, segment in enumerate(enrolments):
        rows = [test.pieces[0][0] for test in tests if test.speaker == segment.speaker][:8]
        for row, other in zip(rows, [*rows[1:], rows[0]], strict=True):
            for kind, name, audio, text in attempts(
                login, row, other, enrolments[place - 1].speaker
            ):
                try:
                    match = login.verify(name, Recording(audio, rate=RATE), text=text)
                    outcomes[kind].append((match.accepted, match.text_accepted, False))
                except ScorenormError:
                    outcomes[kind].append((False, False, True))
    print(f"{'':26}{'attempts':>9}{'accepted':>9}{'text':>9}{'errors':>9}")
    for kind, own in outcomes.items():
        print(f"{kind:26}" + "".join(f"{count:9}" for count in (len(own), *np.sum(own, axis=0))))


if __name__ == "__main__":
    main()
