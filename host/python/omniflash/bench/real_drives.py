"""Real drives under uniform 4 KiB writes, as published.

The figures are from the data of Haas, Lee, Bonnet and Leis, "SSD-iq" (PVLDB 18(11), 2025).
"""

from typing import NamedTuple


class RealDrive(NamedTuple):
    #: For each offered rate of writes that it kept up with: a read's p50, p99 and p99.99 in µs.
    read_us: dict[int, tuple[int, int, int]]
    flat_out_iops: int
    waf: float | None


REAL_DRIVES = {
    "Solidigm D7-P5520": RealDrive(
        {
            10_000: (70, 256, 523),
            30_000: (116, 401, 656),
            50_000: (118, 424, 676),
            100_000: (140, 465, 749),
        },
        129_900,
        3.53,
    ),
    "Samsung PM9A3": RealDrive(
        {10_000: (64, 237, 530), 30_000: (73, 317, 876), 50_000: (104, 373, 890)}, 71_400, None
    ),
    "Micron 7450 PRO": RealDrive(
        {10_000: (65, 234, 1157), 30_000: (75, 384, 3408), 50_000: (110, 4757, 5835)}, 94_300, None
    ),
    "Micron 7450 MAX": RealDrive(
        {
            10_000: (65, 161, 813),
            30_000: (74, 318, 1402),
            50_000: (76, 3065, 5709),
            100_000: (121, 458, 1614),
        },
        159_400,
        1.89,
    ),
}
