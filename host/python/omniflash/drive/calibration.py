"""What host work costs in simulated time: the stored measurements, or else the shipped ones."""

import json
import os
from pathlib import Path

from omniflash import _core
from omniflash._core import InputError
from omniflash.base.atomic import atomic_output

# Far outside any machine's figures, and far inside what the clock's arithmetic can hold.
SMALLEST, LARGEST = 1e-6, 1e9


def stored_path() -> Path:
    if named := os.environ.get("OMNIFLASH_CALIBRATION"):
        return Path(named)
    folder = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    return Path(folder, "omniflash", "calibration.json")


def load() -> dict[str, float]:
    """Return every figure. A stored file may hold only some of them."""
    figures = _core.shipped_calibration()
    path = stored_path()
    cure = "run `omniflash calibrate` again, or remove the file"
    try:
        stored = json.loads(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return figures
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: is not JSON ({error}); {cure}") from None
    if not isinstance(stored, dict):
        raise InputError(f"{path}: must hold one JSON object; {cure}")
    for name, value in stored.items():
        if name not in figures:
            raise InputError(f"{path}: there is no figure {name!r}; use {', '.join(figures)}")
        if type(value) not in (int, float) or not SMALLEST <= value <= LARGEST:
            raise InputError(f"{path}: {name} must be a positive number, not {value!r}; {cure}")
        figures[name] = float(value)
    return figures


def store(figures: dict[str, float]) -> Path:
    path = stored_path()
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_output(path) as draft:
        draft.write_text(json.dumps(figures, indent=2) + "\n")
    return path
