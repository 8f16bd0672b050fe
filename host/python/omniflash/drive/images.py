"""Making an image file, and looking into one."""

import os
from collections import Counter
from contextlib import closing
from typing import Any

from omniflash import _core
from omniflash.base.atomic import refuse_sources
from omniflash.base.profiles import Overrides, describe_profile, load_profile
from omniflash.drive.files import Files
from omniflash.drive.health import describe_health, health_document
from omniflash.drive.joining import join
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
    if os.path.isfile(profile):
        refuse_sources(path, [profile])
    _core.format_image(path, load_profile(profile, overrides), raw, force, backend, waves or "")


def describe_image(
    path: str | os.PathLike[str], *, backend: str = "model", waves: str | None = None
) -> dict[str, Any]:
    """What `omniflash info --json` prints."""
    require_local(path)
    if os.path.isfile(path) and (shared := join(os.fspath(path), {"waves": waves})):
        with closing(shared):
            return {**shared.link.call("describe"), "image": os.fspath(path)}
    summary = _core.summarise_image(path, backend, waves or "")
    return _document(path, summary, describe_health(path))


def describe_drive(drive: _core.Drive, image: str | None) -> dict[str, Any]:
    """The same of an image that this process has open."""
    if image is None:
        raise _core.InputError("this drive is no image of this machine")
    kinds = Counter(info.kind == "directory" for _, info in Files(drive.files, image).walk())
    summary = _core.summarise_drive(drive, kinds[False], kinds[True])
    return _document(image, summary, health_document(_core.drive_health(drive)))


def _document(
    path: str | os.PathLike[str], summary: _core.ImageSummary, health: dict[str, Any]
) -> dict[str, Any]:
    document: dict[str, Any] = {
        "image": os.fspath(path),
        "kind": "files" if summary.store else "raw",
        "image_version": summary.image_version,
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
        "health": health,
        "profile": describe_profile(summary.profile),
    }
