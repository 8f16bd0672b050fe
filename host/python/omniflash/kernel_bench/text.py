"""The grep and XXH32 measurements."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from omniflash import _twins
from omniflash.kernel_bench.meter import Meter, cut, rate
from omniflash.kernel_bench.streams import Source

STRINGS = 16
STRING_BYTES = 8
LONGEST_LINE = 1024
FOLDED_LINE = 99
MOST_RARE = 4096
INVERT = 1


def rare_strings(texts: Sequence[bytes]) -> list[bytes]:
    """Pieces of the texts themselves, from evenly spaced places, and of those the least common."""
    whole = b"\n".join(texts)
    starts = range(0, len(whole) - STRING_BYTES, max(1, len(whole) // MOST_RARE))
    seen = Counter(whole[start : start + STRING_BYTES] for start in starts)
    once = [piece for piece, count in seen.items() if count == 1 and b"\n" not in piece]
    return once[:: max(1, len(once) // STRINGS)][:STRINGS]


def grep_at(texts: Sequence[bytes], strings: Sequence[bytes], invert: bool) -> dict[str, Any]:
    meter = Meter("grep", f"{len(strings)} strings")
    params, table = _twins.grep_filter(strings, INVERT if invert else 0)
    outputs = meter.run([(params, table + text) for text in texts])
    lines = selected = 0
    for text, output in zip(texts, outputs, strict=True):
        first, *rest = text.split(b"\n")
        kept = [line for line in rest[:-1] if any(it in line for it in strings) != invert]
        meter.check(output == b"\n".join([first, *kept, *rest[-1:]]), "Python's search")
        lines, selected = lines + len(rest[:-1]), selected + len(kept)
    share = selected / max(1, lines)
    return {**rate(sum(map(len, texts)), meter.cycles), "strings": len(strings), "selected": share}


def with_short_lines(text: bytes) -> bytes:
    """Folds very long lines, so that data which is not text has lines to select too."""
    return b"\n".join(
        line if len(line) <= LONGEST_LINE else b"\n".join(cut(line, FOLDED_LINE))
        for line in text.split(b"\n")
    )


def grep(sources: Sequence[Source]) -> dict[str, Any]:
    texts = [piece for source in sources for piece in cut(with_short_lines(source.data))]
    strings = rare_strings(texts)
    return {**grep_at(texts, strings, False), "others": [grep_at(texts, strings, True)]}


def xxh32(sources: Sequence[Source]) -> dict[str, Any]:
    meter = Meter("xxh32", ", ".join(source.name for source in sources))
    inputs = [piece for source in sources for piece in cut(source.data)]
    outputs = meter.run([(_twins.xxh32_params(), piece) for piece in inputs])
    meter.check(all(map(_twins.libxxhash_agrees, inputs, outputs)), "libxxhash")
    return rate(sum(map(len, inputs)), meter.cycles)
