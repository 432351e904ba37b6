"""Fuzz one of our parsers: python -m fuzz TARGET -max_total_time=60

It needs atheris, and takes libFuzzer's options. A finding is saved as crash-*, and giving that file
in place of the options repeats it.
"""

import random
import re
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import atheris

with atheris.instrument_imports(include=["confoundry"]):
    from confoundry.errors import ConfoundryError
    from fuzz.targets import TARGETS

# What means something to some parser, and what lies at the edge of a type.
PIECES = [
    *"$|,;\t\n\r\0\x1a'\"\\()[]{}=.#-:? \x85\u2028\u00a0\u0301\u2019İß😀",
    *("),(", ");", "\r\n", "NULL", "true", "\\u0000", " " * 3000, "[" * 3000),
]
NUMBERS = [
    *("", "0", "-1", "1.5", "nan", "inf", "infinity", "1e999", "²", "٣", "00000000", "99991231"),
    *("9" * 5, "9" * 10, "9" * 19, "9" * 400, "-" + "9" * 18),
]


def damaged(sample: str, data: bytes) -> bytes:
    """The input is a list of edits. Loaders are slow, so each run tries many."""
    text, edits = bytearray(sample.encode()), atheris.FuzzedDataProvider(data)
    while edits.remaining_bytes():
        at = edits.ConsumeIntInRange(0, len(text))
        if edits.ConsumeBool() and (value := re.compile(rb"\b\d+").search(text, at)):
            at, end = value.span()
            piece = edits.PickValueInList(NUMBERS)
        else:
            end = at + edits.PickValueInList([0, 0, 0, 1, 1, 2, 8])
            piece = edits.PickValueInList([*PIECES, "", "", "", None])
        text[at:end] = edits.ConsumeBytes(2) if piece is None else piece.encode()
    return bytes(text)


def mutated(data: bytes, most: int, seed: int) -> bytes:
    """libFuzzer alone would spend its few thousand runs on one or two edits each."""
    chance = random.Random(seed)
    if chance.random() < 0.5:
        return atheris.Mutate(data, most)
    return chance.randbytes(chance.choice([8, 30, 120]))


def run(data: bytes) -> None:
    with TemporaryDirectory() as folder, suppress(ConfoundryError):
        target(Path(folder), lambda sample: damaged(sample, data))


if len(sys.argv) < 2 or sys.argv[1] not in TARGETS:
    sys.exit(f"{__doc__}\nThe targets are {', '.join(TARGETS)}.")
target = TARGETS[sys.argv[1]]
with TemporaryDirectory() as scratch:
    # The sound sample must not be refused, or the fuzzer would try nothing.
    target(Path(scratch), str.encode)
atheris.Setup([sys.argv[0], "-timeout=30", *sys.argv[2:]], run, custom_mutator=mutated)
atheris.Fuzz()
