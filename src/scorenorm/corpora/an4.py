"""CMU's AN4: wav/set/speaker/id.wav, listed and transcribed in etc/. One session per speaker."""

import re
from collections.abc import Sequence
from pathlib import Path

from scorenorm.corpora.files import choose_subsets, recordings, require_audio, walk
from scorenorm.corpora.manifest import Manifest, Utterance
from scorenorm.errors import ScorenormError
from scorenorm.formats.table import GENDERS, numbered_lines


def read(path: Path, *, subsets: Sequence[str]) -> Manifest:
    files = walk(path)
    audio = {file.stem.lower(): file for file in recordings(files)}
    lists = {
        (file.stem.lower().removeprefix("an4_"), file.extension): Path(file.path)
        for file in files
        if file.stem.lower() in ("an4_train", "an4_test")
    }
    present = {subset for subset, kind in lists if kind == "fileids"}
    utterances = []
    for subset in sorted(choose_subsets(path, subsets, present) & present):
        listing, transcription = lists[subset, "fileids"], lists.get((subset, "transcription"))
        names = [re.split(r"[/\\]", line)[-1].lower() for _, line in numbered_lines(listing)]
        require_audio(
            [name for name in names if name not in audio],
            listing,
            "Copy wav/ again. Headerless .raw files cannot be read: use the WAV or SPHERE release.",
        )
        texts = _texts(transcription) if transcription else {}
        for name in names:
            file = audio[name]
            speaker = (path.name, *file.folders)[-1].lower()
            gender = GENDERS[speaker[0]] if speaker.startswith(("f", "m")) else ""
            text = texts.get(name, "")
            utterances.append(Utterance(name, speaker, "1", file.path, gender, text=text))
    return Manifest(utterances)


def _texts(path: Path) -> dict[str, str]:
    texts = {}
    for number, line in numbered_lines(path):
        if not (match := re.fullmatch(r"(.*)\(([^()]+)\)", line)):
            raise ScorenormError(f"{path}, line {number}: expected `WORDS (id)`. Add the id.")
        words = re.sub(r"</?s>", " ", match[1], flags=re.IGNORECASE).split()
        texts[match[2].strip().rpartition("/")[2].lower()] = " ".join(words)
    return texts
