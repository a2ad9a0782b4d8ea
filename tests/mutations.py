"""Damaged copies of a valid file, for fuzzing its reader."""

import random
import re

ODD = [
    *(b"", b" ", b"\t", b"\n", b"\r", b"\0", b"\0B", b"\x04", b"[", b"]", b",", b";", b":", b'"'),
    *(b"\xff\xff\xff\xff", b"\xff\xff\xff\x7f", b"\0\0\0\0", b"\0\0\0\x80", b"\0\0\x80\x7f"),
    *(b"nan", b"inf", b"-1", b"0", b"1e999", b"1e38", b"1e39", b"1e-999", b"1_0"),
    *(b"9" * 19, b"9" * 5000),
    *(b"FV ", b"DM ", b"CM ", b"<NA>", b"<", b">", b"#", b"|", b"/", b"..", b"\\", b"x" * 300),
    *(text.encode() for text in ("\ufeff", "\xa0", "\x1c", "\x85", "²", "٣", "İ", "\u2028")),
]


def mutants(whole, seed=0):
    """Endless. Each has one to three changes, half of which fall near one end of the file."""
    rng = random.Random(seed)
    while True:
        data = bytearray(whole)
        for _ in range(rng.choice([1, 1, 2, 3])):
            _change(data, rng)
        yield bytes(data)


def _change(data, rng):
    if not data:
        return
    near = min(int(rng.expovariate(1 / rng.choice([20, 1000]))), len(data) - 1)
    anywhere = rng.randrange(len(data))
    at = rng.choice([near, len(data) - 1 - near, anywhere, anywhere])
    odd, length = rng.choice(ODD), rng.choice([1, 2, 4, 8, 40])
    match rng.randrange(8):
        case 0:
            data[at] ^= 1 << rng.randrange(8)
        case 1:
            data[at] = rng.randrange(256)
        case 2:
            data[at : at + len(odd)] = odd
        case 3:
            data[at:at] = odd
        case 4:
            del data[at : at + rng.choice([length, length, len(data)])]
        case 5:
            data[at:at] = data[anywhere : anywhere + length]
        case _:
            if word := re.compile(rb"(?<![^\s,])[^\s,]+").search(bytes(data), at):
                data[word.start() : word.end()] = odd
