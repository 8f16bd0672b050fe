"""Seeded damage to a file, for the readers' fuzz tests."""

import io
import os
import random
import warnings

from omniflash import InputError

FIRST = int(os.environ.get("FUZZ_SEED", 0))
SEEDS = range(FIRST, FIRST + int(os.environ.get("FUZZ_CASES", 60)))
TOKENS = [
    *(b"\xff\xff\xff\xff", b"\xff\xff\xff\x7f", b"\0\0\0\0", b"\xff\xfe", b"\xef\xbb\xbf"),
    *b"-1 99999999999999999999 1e999 nan True null 'O' '>U9' ( [ ] { \" , ; # sep= id".split(),
    *(b" ", b"\t", b"\r", b"\n", b"1,500"),
]


def mutate(content, dice):
    for _ in range(dice.randint(1, 3)):
        at = dice.randrange(min(len(content), dice.choice([16, 128, 1 << 20])) + 1)
        new = dice.choice([dice.choice(TOKENS), dice.randbytes(1), b""])
        replaced = dice.choice([len(new)] * 4 + [0, dice.randrange(20), len(content)])
        content = content[:at] + new + content[at + replaced :]
    return content


def fuzz(name, sound, read):
    """Yield what `read` makes of each damaged copy that it does not refuse by name."""

    def attempt(content):
        file = io.BytesIO(content)
        file.name = name
        with warnings.catch_warnings(action="ignore"):
            return read(file)

    attempt(sound)
    for seed in SEEDS:
        try:
            yield attempt(mutate(sound, random.Random(seed)))
        except InputError as error:
            assert name in str(error), seed
        except Exception as error:
            error.add_note(f"replay with FUZZ_CASES=1 FUZZ_SEED={seed}")
            raise
