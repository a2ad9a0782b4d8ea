from string import ascii_lowercase

from scorenorm.protocols.prompts import why_unalignable
from scorenorm.report.causes import causes
from scorenorm.store.notes import Note


def test_reasons_that_differ_in_a_word_a_number_or_their_own_file_are_one_cause():
    notes = [Note("utterance", word, f"the lexicon lacks {word!r}") for word in ("o'er", "b", "c")]
    notes += [Note("utterance", f"u{n}", why_unalignable([[1] * n], 0.01)) for n in (5, 60)]
    notes += [Note("file", f"{name}.wav", f"{name}.wav: it is empty") for name in "wxyz"]
    notes += [Note("utterance", "v", "it overlaps 'w'")] * 2
    assert causes(notes) == [
        ("it is empty", ["w.wav", "x.wav", "y.wav", "z.wav"]),
        ("the lexicon lacks …", ["o'er", "b", "c"]),
        ("… s is too short for its text, whose … phones need … s", ["u5", "u60"]),
        ("it overlaps 'w'", ["v"]),
    ]


def test_rare_causes_share_the_last_line_and_no_name_is_lost():
    found = causes(Note("file", letter, f"fault {letter}") for letter in ascii_lowercase)
    assert len(found) == 8
    assert found[-1] == ("other reasons", list(ascii_lowercase[7:]))
    assert [name for _, names in found for name in names] == list(ascii_lowercase)
