"""Figures 7 and 8 and Table 3 of Zhang et al., "OmniCache" (FAST '24), scaled down."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from omniflash import _core
from omniflash.drive import calibration

# The shares of the file that the host's and the device's caches hold, as the paper's 20 or 16 and 4
# GB do of its 64; the placement; and how much of Equation 1 that uses.
SYSTEMS = {
    "no cache, on the device": (0, 0, "device", "queue"),
    "host cache, on the host": (20 / 64, 0, "host", "queue"),
    "both caches, ratio": (16 / 64, 4 / 64, "ratio", "queue"),
    "dynamic, data movement": (16 / 64, 4 / 64, "dynamic", "movement"),
    "dynamic, + execution": (16 / 64, 4 / 64, "dynamic", "execution"),
    "dynamic, + queue": (16 / 64, 4 / 64, "dynamic", "queue"),
    "auto": (16 / 64, 4 / 64, "auto", "queue"),
}
SHARING = tuple(SYSTEMS)[:3]
PAGE_BYTES = 4096


@dataclass(frozen=True)
class Setup:
    profile: _core.Profile
    host_cores: int
    file_bytes: int
    requests: int  # that are timed, after as many as the file has blocks

    def run(self, system: str, checksummers: int, each: int) -> _core.SharedFileRun:
        *shares, place, terms = SYSTEMS[system]
        host, device = (int(float(share) * self.file_bytes) for share in shares)
        return _core.run_shared_file(
            *(self.profile, self.host_cores, calibration.load(), self.file_bytes, host, device),
            *(place, _core.ModelTerms[terms], checksummers, each, each),
            *(self.file_bytes // PAGE_BYTES, self.requests),
        )


def read_crc_write(setup: Setup, system: str, threads: int) -> dict[str, Any]:
    run = setup.run(system, threads, 0)
    micros = np.array(run.checksum_ns) / 1e3
    return {
        "system": system,
        "threads": threads,
        "mb_per_s": run.checksum_mb_per_s,
        "device_share": run.device_share,
        "mean_us": float(micros.mean()),
        "p99_us": float(np.percentile(micros, 99)),
    }


def sharing(setup: Setup, system: str) -> dict[str, Any]:
    run = setup.run(system, 0, 16)
    rates = {"read_mb_per_s": run.read_mb_per_s, "write_mb_per_s": run.write_mb_per_s}
    return {"system": system.split(",")[0], **rates}
