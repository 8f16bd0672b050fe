"""Runs Yosys, and keeps each result under a hash of all that went into it."""

import subprocess
import tempfile
from functools import cache
from pathlib import Path

from scripts.synth.units import digest


class SynthError(Exception):
    """The design cannot be measured."""


@cache
def version() -> str:
    return subprocess.run(["yosys", "-V"], capture_output=True, text=True, check=True).stdout


def run(script: str, files: dict[str, str], cache_folder: Path) -> str:
    """Run `script` beside `files`, and return what it writes to the file `result`."""
    kept = cache_folder / digest(version(), script, *files, *files.values())
    if not kept.exists():
        cache_folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache_folder) as scratch:
            for name, text in {**files, "script.ys": script}.items():
                Path(scratch, name).write_text(text)
            done = subprocess.run(
                ["yosys", "-q", "-l", "log", "script.ys"], cwd=scratch, capture_output=True
            )
            if done.returncode != 0:
                log = Path(scratch, "log").read_text(errors="replace").splitlines()
                raise SynthError("Yosys failed:\n" + "\n".join(log[-40:]))
            Path(scratch, "result").replace(kept)
    return kept.read_text()
