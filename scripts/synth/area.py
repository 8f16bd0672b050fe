"""What each UltraScale+ cell occupies."""

import re
from collections import Counter

from scripts.synth.yosys import SynthError

RESOURCES = ("lut", "ff", "bram", "uram", "dsp")

# A LUT RAM cell counts as every LUT that it takes, and block RAM is counted in 36 Kb tiles.
FOOTPRINTS: list[tuple[str, str | None, float]] = [
    (r"LUT[1-6]|LUT6_2|INV|SRL16E|SRLC16E|SRLC32E|RAM(32|64)X1S", "lut", 1),
    (r"RAM(32|64)X1D|RAM128X1S", "lut", 2),
    (r"RAM(32|64)M|RAM128X1D|RAM256X1S", "lut", 4),
    (r"RAM32M16|RAM64M8|RAM256X1D|RAM512X1S|RAM32X16DR8|RAM64X8SW", "lut", 8),
    (r"FD[RSCP]E(_1)?|LD[CP]E", "ff", 1),
    (r"RAMB18E2", "bram", 0.5),
    (r"RAMB36E2", "bram", 1),
    (r"URAM288", "uram", 1),
    (r"DSP48E2", "dsp", 1),
    (r"CARRY[48]|MUXF[789]", None, 0),
]


def occupancy(cells: Counter[str]) -> dict[str, float]:
    """Add up the cells. One of an unknown type is an error, so that nothing goes uncounted."""
    total: dict[str, float] = dict.fromkeys(RESOURCES, 0)
    for cell, count in cells.items():
        footprint = next((row for row in FOOTPRINTS if re.fullmatch(row[0], cell)), None)
        if footprint is None:
            raise SynthError(f"the size of a {cell} is unknown: add it to scripts/synth/area.py")
        _, resource, size = footprint
        if resource:
            total[resource] += count * size
    return total
