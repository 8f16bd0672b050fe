"""fio's numbers, sizes and times, and its lists of one value for each direction."""

import re
from collections.abc import Sequence

from omniflash.replaying.fio.syntax import Section, Setting

LARGEST = 2**62
LONGEST_NS = 2**56
NUMBER = re.compile(r"(?:0x([0-9a-f]{1,16})|([0-9]{1,19}))\s*(?:([kmgtp])(i)?)?b?")
TIME = re.compile(r"([0-9]{1,19})\s*([a-z]*)")
NS = {"us": 10**3, "usec": 10**3, "ms": 10**6, "msec": 10**6, "s": 10**9, "sec": 10**9}
NS |= {"m": 60 * 10**9, "h": 3600 * 10**9, "d": 86400 * 10**9}
SWITCHES = {"": True, "1": True, "true": True, "0": False, "false": False}


class Values:
    """Reads the settings of one section. Each refusal names the line."""

    def __init__(self, section: Section, warnings: list[str]) -> None:
        self.settings = section.settings
        self.warnings = warnings
        self.kb_base = int(self.choice("kb_base", ("1024", "1000")))

    def __contains__(self, option: str) -> bool:
        return option in self.settings

    def __getitem__(self, option: str) -> Setting:
        return self.settings[option]

    def text(self, option: str, default: str = "") -> str:
        return self[option].value.lower() if option in self else default

    def choice(self, option: str, allowed: Sequence[str]) -> str:
        """The first is the default."""
        if self.text(option, allowed[0]) not in allowed:
            self[option].refuse(f"must be {' or '.join(allowed)}")
        return self.text(option, allowed[0])

    def switch(self, option: str) -> bool:
        if self.text(option, "0") not in SWITCHES:
            self[option].refuse("must be 0 or 1, or stand alone")
        return SWITCHES[self.text(option, "0")]

    def number_in(self, option: str, text: str, least: int = 0, most: int = LARGEST) -> int:
        found = NUMBER.fullmatch(text.strip())
        if not found:
            self[option].refuse("must be a whole number with an optional unit, such as 1536k")
        # By default fio swaps the standard's prefixes, for the sake of old scripts.
        base = 1024 if (self.kb_base == 1024) != bool(found[4]) else 1000
        number: int = int(found[1], 16) if found[1] else int(found[2])
        number *= int(base ** " kmgtp".index(found[3] or " "))
        if not least <= number <= most:
            self[option].refuse(f"must be from {least:,} to {most:,}")
        if found[4] and base == 1000:
            self.warnings.append(self[option].message(f"means {number:,} to fio, and so here"))
        return number

    def number(self, option: str, default: int, least: int = 0, most: int = LARGEST) -> int:
        return self.number_in(option, self.text(option), least, most) if option in self else default

    def is_share(self, option: str) -> bool:
        return self.text(option).endswith("%")

    def extent(self, option: str, whole: int, default: int) -> int:
        """Bytes, or a percentage of `whole`."""
        if not self.is_share(option):
            return self.number(option, default)
        most = 10**6 if option == "io_size" else 100
        return whole * self.number_in(option, self.text(option)[:-1], 0, most) // 100

    def time_ns(self, option: str, unit: str) -> int:
        found = TIME.fullmatch(self.text(option, "0"))
        if not found or (found[2] or unit) not in NS:
            self[option].refuse("must be one whole number of us, ms, s, m, h or d, such as 1500ms")
        if int(found[1]) * NS[found[2] or unit] > LONGEST_NS:
            self[option].refuse("is over two years")
        return int(found[1]) * NS[found[2] or unit]

    def by_direction(self, option: str) -> list[str]:
        """For reads, writes and trims. The last value stands for those after it; "" is none."""
        if option in self and not self.text(option).strip(", "):
            self[option].refuse("needs a value")
        parts = [part.strip() for part in self.text(option).split(",")]
        if len(parts) > 3:
            self[option].refuse("has more than three values: for reads, writes and trims")
        return parts + parts[-1:] * (3 - len(parts))

    def fraction_in(self, option: str, text: str, below: float) -> float:
        if not re.fullmatch(r"[0-9]*\.?[0-9]+", text) or not 0 < float(text) < below:
            self[option].refuse(f"needs a number above 0 and below {below:g}")
        return float(text)

    def percentages(self, option: str, texts: Sequence[str]) -> list[float]:
        """As shares. Those left blank share the rest."""
        given = [self.number_in(option, text, 0, 100) if text.strip() else None for text in texts]
        rest, blanks = 100 - sum(filter(None, given)), given.count(None)
        if rest < 0 or (rest > 0 and not blanks):
            self[option].refuse(f"has percentages that add up to {100 - rest}, not 100")
        return [(rest / blanks if it is None else it) / 100 for it in given]
