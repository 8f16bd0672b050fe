"""The folder that keeps settled drives and the finished runs of sweeps."""

import hashlib
import os
from contextlib import suppress
from functools import cache
from pathlib import Path

from omniflash import _core

MOST_BYTES = 4 << 30
KEPT_FILES = ("build-*/*.drive", "build-*/*.row")


@cache
def build_name() -> str:
    """What one build has worked out says nothing of another."""
    files = [Path(_core.__file__), *sorted(Path(__file__).parent.rglob("*.py"))]
    stamps = [(status.st_size, status.st_mtime_ns) for status in map(os.stat, files)]
    return "build-" + hashlib.sha256(repr(stamps).encode()).hexdigest()[:16]


def cache_folder() -> Path | None:
    """This build's, or None if it cannot be made. What was used longest ago goes to make room."""
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    root = Path(os.environ.get("OMNIFLASH_CACHE") or Path(home, "omniflash"))
    try:
        (root / build_name()).mkdir(0o700, parents=True, exist_ok=True)
    except OSError:
        return None
    with suppress(OSError):  # another process may be at the same work
        files = [(path.stat(), path) for pattern in KEPT_FILES for path in root.glob(pattern)]
        used = 0
        for status, path in sorted(files, key=lambda it: -it[0].st_mtime):
            used += status.st_blocks * 512
            if used > MOST_BYTES:
                path.unlink()
    return root / build_name()
