"""Keeps what `auto` has measured with the image or directory, as an extended attribute."""

import json
import os
import zlib
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from omniflash import _core
from omniflash.base.profiles import DIRECTORY_PROFILE, load_profile
from omniflash.drive import calibration

# The clocks never mix, and each has a record of its own.
ATTRIBUTE = "user.omniflash.placement.{clock}"
MOST_BYTES = 1900  # ext4 has about 4,000 for all of a file's attributes


class Learning:
    """Measurements hold only for the card and the host that gave them, which `stamp` stands for."""

    def __init__(self, path: str, settings: Mapping[str, Any]) -> None:
        clock = settings.get("clock", "wall")
        profile = load_profile(
            settings.get("profile") or DIRECTORY_PROFILE, settings.get("overrides", ())
        )
        host = (
            [settings.get("host_cores", 4), calibration.load()]
            if clock == "simulated"
            else [len(os.sched_getaffinity(0)), os.uname().nodename]
        )
        card = [settings.get("backend", "model"), bool(settings.get("cxl")), profile.to_toml()]
        card += [settings.get("policy", "omni"), settings.get("direct")]
        self._path, self._attribute = os.path.abspath(path), ATTRIBUTE.format(clock=clock)
        self._stamp = zlib.crc32(json.dumps([card, host]).encode())

    def recall(self, compute: _core.Compute) -> None:
        # With no record, or a damaged one, `auto` starts from its assumptions.
        with suppress(OSError, ValueError, TypeError, RecursionError):
            stamp, rows = json.loads(os.getxattr(self._path, self._attribute))
            if stamp == self._stamp:
                compute.recall(rows)

    def keep(self, compute: _core.Compute) -> None:
        rows = [[int(value) for value in row] for row in compute.learned()]
        while len(record := json.dumps([self._stamp, rows], separators=(",", ":"))) > MOST_BYTES:
            rows.pop()
        if rows:
            with suppress(OSError):  # it is not ours to write, or its file system has no attributes
                os.setxattr(self._path, self._attribute, record.encode())
