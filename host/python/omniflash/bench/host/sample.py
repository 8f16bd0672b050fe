"""The bytes that the CRC and LZ4 rows work on."""

import random
from itertools import accumulate

from omniflash import InputError
from omniflash.bench.host import Settings

GENERATED_WORDS = 600_000
VOCABULARY_WORDS = 5_000
MOST_BYTES = 256 << 20


def generated_text() -> bytes:
    """About 4 MB of seeded words, with the frequencies of Zipf's law."""
    rng = random.Random(0)
    words = [
        bytes(rng.choices(b"etaoinshrdlucmfwypvbgk", k=rng.randint(2, 9)))
        for _ in range(VOCABULARY_WORDS)
    ]
    weights = list(accumulate(1 / rank for rank in range(1, VOCABULARY_WORDS + 1)))
    return b" ".join(rng.choices(words, cum_weights=weights, k=GENERATED_WORDS))


def sample_bytes(settings: Settings) -> bytes:
    """The first 256 MiB of the user's files joined, or else generated text."""
    if not settings.files:
        return generated_text()
    sample = bytearray()
    for path in settings.files:
        with path.open("rb") as file:
            sample += file.read(MOST_BYTES - len(sample))
    if not sample:
        names = ", ".join(map(str, settings.files))
        raise InputError(f"{names}: empty, so there is nothing to time")
    return bytes(sample)
