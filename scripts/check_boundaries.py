"""Refuse an include that leaves its room for one that it may not use: check_boundaries.py [ROOT]

docs/guides/developing.md says what each room holds. pyproject.toml has Python's layers.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

DRIVER = ("driver/abi", "driver/base", "driver")
SIM = ("sim/clock", "sim/profile", "sim/model", "sim/rtl")
OPENED = ("host/kernels", "host/files", "host/runtime", "host/block", "host/nvme")
HOST = (*OPENED, "host/open", "host/replay", "host/serve", "host/bench")

# A file is in the room with the longest name that its path starts with.
MAY_USE: dict[str, tuple[str, ...]] = {
    "driver/abi": (),
    "driver/base": ("driver/abi",),
    "driver": DRIVER,
    "driver/xrt": DRIVER,
    "hls": ("driver/abi",),
    "rtl": ("driver/abi",),
    "sim/clock": (*DRIVER, "hls"),
    "sim/profile": (*DRIVER, "hls"),
    "sim/model": (*DRIVER, "hls", "sim/clock", "sim/profile"),
    "sim/rtl": (*DRIVER, *SIM, "rtl"),
    "host/kernels": DRIVER,
    "host/files": (*DRIVER, "host/kernels"),
    "host/runtime": (*DRIVER, "host/kernels", "host/files"),
    "host/block": (*DRIVER, "host/kernels"),
    "host/nvme": (*DRIVER, "host/kernels", "host/block"),
    "host/open": (*DRIVER, "driver/xrt", *OPENED, *SIM),
    "host/replay": (*DRIVER, "host/open", "host/block", *SIM),
    "host/serve": (*DRIVER, *OPENED, "host/open"),
    "host/bench": (*DRIVER, "driver/xrt", *HOST, "host/python", *SIM, "hls", "rtl"),
    "host/python": (*DRIVER, *HOST),
}
TOPS = sorted({room.split("/")[0] for room in MAY_USE})
SUFFIXES = {".cpp", ".hpp", ".h", ".sv", ".svh"}
INCLUDE = re.compile(r"""\s*[#`]\s*include\s*["<]([^">]+)""")


def room_of(path: PurePosixPath) -> str | None:
    return next((str(folder) for folder in path.parents if str(folder) in MAY_USE), None)


def crossings(root: Path, file: Path) -> Iterator[str]:
    name = PurePosixPath(file.relative_to(root))
    room = room_of(name)
    if room is None:
        yield f"{name}: is in no room"
        return
    for number, line in enumerate(file.read_text().splitlines(), 1):
        if not (match := INCLUDE.match(line)):
            continue
        target = PurePosixPath(match[1])
        if ".." in target.parts or target.parts[0] in (".", "tests"):
            yield f"{name}:{number}: {target} is not the path of a room's file from the root"
        elif (used := room_of(target)) not in (None, room, *MAY_USE[room]):
            yield f"{name}:{number}: {room} may not use {used}, and includes {target}"


def main() -> int:
    root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parent.parent
    files = sorted(f for top in TOPS for f in (root / top).rglob("*") if f.suffix in SUFFIXES)
    faults = [fault for file in files for fault in crossings(root, file)]
    print(*faults, f"boundaries: {len(faults)} crossings in {len(files)} files", sep="\n")
    return 1 if faults or not files else 0


if __name__ == "__main__":
    sys.exit(main())
