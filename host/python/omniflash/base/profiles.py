"""Drive profiles: the shipped ones, users' TOML files, and MQSim's ssdconfig.xml."""

import os
import tempfile
import tomllib
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from omniflash import InputError, _core
from omniflash.base import mqsim
from omniflash.base.arguments import utf8

Overrides: TypeAlias = Mapping[str, object] | Iterable[str]

# The largest shipped drive that fits in an Alveo.
SCRATCH_PROFILE = "card"
# Of the card before a directory, or ordinary files.
DIRECTORY_PROFILE = "smartssd"


def load_profile(profile: str | os.PathLike[str], overrides: Overrides = ()) -> _core.Profile:
    """Read a profile and change fields of it, given as a mapping or as FIELD=VALUE strings."""
    if isinstance(overrides, Mapping):
        overrides = [f"{field}={value}" for field, value in overrides.items()]
    elif isinstance(overrides, str):
        overrides = [overrides]
    name = utf8(profile, "--profile")
    is_file = name not in _core.shipped_profiles() and os.path.isfile(profile)
    # As a failed `omniflash profile ... > FILE` leaves. It would pass for the default drive.
    if is_file and os.path.getsize(profile) == 0:
        raise InputError(f"{name}: is empty; start from what `omniflash profile NAME` prints")
    changes = [assignment(utf8(each, "--set")) for each in overrides]
    if is_file and (translated := mqsim.as_toml(profile, name)) is not None:
        with tempfile.NamedTemporaryFile("w", encoding="utf-8", prefix="omniflash-") as file:
            print(translated, file=file, flush=True)
            return _core.load_profile(file.name, changes)
    return _core.load_profile(name, changes)


def assignment(text: str) -> str:
    """TOML knows `true`, but not Python's `True`."""
    field, _, value = text.partition("=")
    return f"{field}={value.lower()}" if value.strip().lower() in ("true", "false") else text


def describe_profile(profile: _core.Profile) -> dict[str, Any]:
    """Every field, and the capacity that follows from them."""
    return {**tomllib.loads(profile.to_toml()), "capacity_bytes": profile.capacity_pages * 4096}


def layout_of(profile: str | os.PathLike[str], overrides: Overrides = ()) -> str:
    return str(describe_profile(load_profile(profile, overrides)).get("layout", "fixed"))


def flash_shape(profile: Mapping[str, Any]) -> tuple[int, int]:
    """Planes on a channel, and 4 KiB pages in a block. Planes that work together count as one."""
    together = profile.get("planes_per_die", 1)
    pages = profile["pages_per_block"] * together * profile.get("page_bytes", 4096) // 4096
    return profile["planes_per_channel"] // together, pages
