"""grep on the host beside ripgrep, and on either side of simulated cards."""

import random
import resource
import shutil
import subprocess
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from omniflash._core import Error, Profile
from omniflash.bench.search import cards_of, costs_of
from omniflash.drive.opening import open as open_drive

LOG_LINES = 100_000
# ripgrep and grep -E read these alike.
SEARCHES = {
    "one string": ("", ["timed out"]),
    "in either case": ("i", ["Timed Out"]),
    "16 strings": ("", [f"user={number * 6151:05d} " for number in range(16)]),
    "expression": ("n", ["ERROR .* disk [0-9]+"]),
    "no string": ("", ["[a-z]{7,}[^a-z ][a-z]{7}"]),
    "most lines": ("c", ["GET"]),
}
# The lz4 tool's options.
FRAMES = {", LZ4": [], ", LZ4 with no content checksum": ["--no-frame-crc"]}
HOST_CORES = 4
WRITE_BYTES = (4 << 10, 16 << 20)
KEYWORDS = {"i": "ignore_case", "n": "line_number", "c": "count"}


def log_pieces(size: int) -> Iterator[bytes]:
    """A seeded server log that repeats every 9 MB. One line in a thousand reports a time-out."""
    rng = random.Random(0)
    paths = ["index.html", "api/v1/orders", "api/v1/users", "static/site.css", "account/login"]

    def line(number: int) -> str:
        start = f"2026-01-01T{number // 3600 % 24:02d}:{number // 60 % 60:02d}:{number % 60:02d}Z"
        if rng.random() < 0.001:
            return f"{start} ERROR node-{rng.randrange(40)} disk {rng.randrange(12)} timed out\n"
        request = f"{rng.choices(['GET', 'POST'], [4, 1])[0]} /{rng.choice(paths)}"
        cost = f"bytes={rng.randrange(9999)} ms={rng.randrange(200)}"
        who = f"node-{rng.randrange(40)} user={rng.randrange(10**5):05d}"
        return f"{start} INFO {who} {request} {cost}\n"

    text = "".join(map(line, range(LOG_LINES))).encode()
    return (text[: size - done] for done in range(0, size, len(text)))


def write_log(path: Path, size: int, write_bytes: int) -> None:
    """The page cache holds a file in pieces as large as its writes, and large ones map cheaply."""
    with path.open("wb") as file:
        for piece in log_pieces(size):
            for start in range(0, len(piece), write_bytes):
                file.write(piece[start : start + write_bytes])
                file.flush()


def keywords_of(flags: str) -> dict[str, Any]:
    return {"extended_regexp": True} | {KEYWORDS[flag]: True for flag in flags}


def ripgrep(flags: str, patterns: list[str], path: Path) -> bytes:
    options = ["--no-config", "--no-unicode", "--encoding=none", f"-a{flags}"]
    command = ["rg", *options, *(f"--regexp={pattern}" for pattern in patterns), "--", str(path)]
    return subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout


def clocks() -> tuple[float, float]:
    """Wall time, and the CPU time of this process's threads and its children."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter(), time.process_time() + children.ru_utime + children.ru_stime


def best_of(calls: list[Callable[[], object]], rounds: int) -> list[tuple[float, float]]:
    best = [(float("inf"), float("inf"))] * len(calls)
    for _ in range(rounds):
        for index, call in enumerate(calls):
            wall, cpu = clocks()
            call()
            wall_after, cpu_after = clocks()
            best[index] = (
                min(best[index][0], wall_after - wall),
                min(best[index][1], cpu_after - cpu),
            )
    return best


def on_the_host(path: Path, rounds: int) -> Iterator[dict[str, Any]]:
    """Neither side's time includes starting its process."""
    if not (compares := shutil.which("rg") is not None):
        warnings.warn("grep has no reference: install ripgrep", stacklevel=1)
    with open_drive(backend=None) as drive:
        for name, (flags, patterns) in SEARCHES.items():
            ours = partial(drive.grep, patterns, path, **keywords_of(flags))
            found = ours()
            calls: list[Callable[[], object]] = [ours]
            if compares:
                calls += [partial(ripgrep, flags, patterns, it) for it in (path, Path("/dev/null"))]
                counted = b"%d\n" % found.matches if found.matches else b""
                if calls[1]() != (counted if "c" in flags else found.data):
                    raise Error(f"grep and ripgrep disagree on the search {name!r}")
            times = best_of(calls, rounds)
            row = {"search": name, "matches": found.matches}
            row |= dict(zip(("wall_s", "cpu_s"), times[0], strict=True))
            if compares:
                spent = (whole - start for whole, start in zip(*times[1:], strict=True))
                row |= dict(zip(("ripgrep_wall_s", "ripgrep_cpu_s"), spent, strict=True))
            yield row


def on_either_side(
    path: Path, profile: Profile, counts: Sequence[int], places: Sequence[str]
) -> Iterator[dict[str, Any]]:
    """In simulated time, from storage. Each card has the same file, and they share one host."""
    files = {"": path}
    for label, options in FRAMES.items():
        files[label] = path.with_suffix(f".{len(files)}.lz4")
        subprocess.run(["lz4", "-q", *options, path, files[label]], check=True)
    searches = [("one string", ""), ("expression", ""), *(("one string", it) for it in FRAMES)]
    for count, (name, label) in product(counts, searches):
        flags, patterns = SEARCHES[name]
        cards, found = cards_of([str(files[label])] * count, profile, HOST_CORES), set()
        for place in places:
            elapsed_ns, results = cards.grep(patterns, "n" in flags, place)
            found |= {result.matches for result in results}
            if len(found) > 1:
                raise Error(f"the placements disagree on the search {name + label!r}")
            yield {"search": name + label} | costs_of(place, elapsed_ns, results)
