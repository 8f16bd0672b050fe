"""Drive profiles: the shipped ones, and users' TOML files."""

import os
import tomllib
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from omniflash import _core

Overrides: TypeAlias = Mapping[str, object] | Iterable[str]


def load_profile(profile: str | os.PathLike[str], overrides: Overrides = ()) -> _core.Profile:
    """Read a profile and change fields of it, given as a mapping or as FIELD=VALUE strings."""
    if isinstance(overrides, Mapping):
        overrides = [
            f"{field}={str(value).lower() if isinstance(value, bool) else value}"
            for field, value in overrides.items()
        ]
    elif isinstance(overrides, str):
        overrides = [overrides]
    return _core.load_profile(os.fspath(profile), list(overrides))


def describe_profile(profile: _core.Profile) -> dict[str, Any]:
    """Every field, and the capacity that follows from them."""
    return {**tomllib.loads(profile.to_toml()), "capacity_bytes": profile.capacity_pages * 4096}
