"""TIMIT: {TRAIN,TEST}/DRn/speaker/sentence.{WAV,PHN,WRD,TXT}. One session per speaker."""

import os
from collections.abc import Sequence
from pathlib import Path

from scorenorm.corpora.files import choose_subsets, recordings, walk
from scorenorm.corpora.lexicon import PHONES
from scorenorm.corpora.manifest import Manifest, PhoneLabel, Utterance
from scorenorm.errors import ScorenormError
from scorenorm.formats.table import numbered_lines
from scorenorm.store.notes import Note

# Labels count the original's samples, also in copies whose audio was resampled.
LABEL_RATE = 16000
# A closure is the first half of its stop, or all of it where there is no release.
RELEASES = {
    "bcl": ("b",),
    "dcl": ("d", "jh"),
    "gcl": ("g",),
    "pcl": ("p",),
    "tcl": ("t", "ch"),
    "kcl": ("k",),
}
FOLDED = {
    **{phone.lower(): phone for phone in PHONES},
    **{closure: stops[0].upper() for closure, stops in RELEASES.items()},
    "ax": "AH",
    "ax-h": "AH",
    "axr": "ER",
    "ix": "IH",
    "ux": "UW",
    "hv": "HH",
    "dx": "T",
    "el": "L",
    "em": "M",
    "en": "N",
    "nx": "N",
    "eng": "NG",
    **dict.fromkeys(["h#", "pau", "epi", "sil", "q"], "SIL"),
}


def read(path: Path, *, subsets: Sequence[str]) -> Manifest:
    files = walk(path)
    beside = {(file.folders, file.stem.lower(), file.extension): file.path for file in files}
    above = Path(os.path.abspath(path)).parts[-3:]
    placed = []
    for file in recordings(files):
        *folders, speaker = (name.lower() for name in (*above, *file.folders))
        subset = next((name for name in folders[-2:] if name in ("train", "test")), "")
        placed.append((file, subset, speaker))
    chosen = choose_subsets(path, subsets, {subset for _, subset, _ in placed if subset})
    # Some copies hold the tree twice, so rows and notes are kept by id.
    rows, notes = {}, {}
    for file, subset, speaker in placed:
        sentence = file.stem.lower()
        name = f"{speaker}_{sentence}"
        if not subset or speaker[:1] not in ("f", "m"):
            notes[name] = Note("file", file.path, "not under TRAIN/DRn/speaker or TEST/DRn/speaker")
        elif subset in chosen and sentence.startswith("sa"):
            notes[name] = Note("utterance", name, "an SA sentence, which every speaker reads")
        elif subset in chosen and name not in rows:
            phn, wrd, txt = (beside.get((file.folders, sentence, e)) for e in ("phn", "wrd", "txt"))
            lines = numbered_lines(Path(words)) if (words := wrd or txt) else ()
            text = " ".join(word for _, line in lines for word in line.split()[2:])
            phones = _phones(Path(phn)) if phn else ()
            rows[name] = Utterance(
                name, speaker, "1", file.path, speaker[0], text=text, phones=phones
            )
    return Manifest(list(rows.values()), list(notes.values()))


def _phones(path: Path) -> tuple[PhoneLabel, ...]:
    phones: list[PhoneLabel] = []
    previous = ""
    for number, line in numbered_lines(path):
        try:
            first, last, label = line.lower().split()
            start, end, phone = int(first) / LABEL_RATE, int(last) / LABEL_RATE, FOLDED[label]
        except (ValueError, KeyError):
            raise ScorenormError(
                f"{path}, line {number}: expected two sample numbers and one of TIMIT's 61 labels, "
                f"but found {line[:60]!r}. Copy the file again."
            ) from None
        # CMUdict has no glottal stop: it goes to the sound that it begins.
        if (
            previous == "q"
            or label in RELEASES.get(previous, ())
            or (phone == FOLDED.get(previous) == "SIL" and label != "q")
        ):
            start = phones.pop().start
        phones.append(PhoneLabel(start, end, phone))
        previous = label
    return tuple(phones)
