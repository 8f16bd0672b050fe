"""Making an image file, and looking into one."""

import os
from typing import Any

from omniflash import _core
from omniflash.base.profiles import Overrides, describe_profile, load_profile
from omniflash.drive.health import describe_health
from omniflash.serving.nvme import require_local


def format_image(
    path: str | os.PathLike[str],
    profile: str | os.PathLike[str] = "fast",
    overrides: Overrides = (),
    *,
    raw: bool = False,
    force: bool = False,
    backend: str = "model",
    waves: str | None = None,
) -> None:
    """Make a sparse image that holds an empty file store, or with `raw` a block device."""
    require_local(path)
    _core.format_image(path, load_profile(profile, overrides), raw, force, backend, waves or "")


def describe_image(
    path: str | os.PathLike[str], *, backend: str = "model", waves: str | None = None
) -> dict[str, Any]:
    """What `omniflash info --json` prints."""
    require_local(path)
    summary = _core.summarise_image(path, backend, waves or "")
    document: dict[str, Any] = {
        "image": os.fspath(path),
        "kind": "files" if summary.store else "raw",
        "capacity_bytes": summary.capacity_bytes,
        "disk_bytes": os.stat(path).st_blocks * 512,
        "free_blocks": summary.free_blocks,
        "buffered_pages": summary.buffered_pages,
    }
    if store := summary.store:
        document |= {
            "format_version": store.format_version,
            "files": store.files,
            "directories": store.directories,
            "used_bytes": store.space.total_bytes - store.space.free_bytes,
            "free_bytes": store.space.free_bytes,
        }
    return {
        **document,
        "health": describe_health(path),
        "profile": describe_profile(summary.profile),
    }
