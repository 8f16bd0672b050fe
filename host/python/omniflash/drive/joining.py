"""Finds the process that owns a drive, so that it can be used through that one."""

import os
from collections.abc import Mapping
from typing import Any

from omniflash import _core
from omniflash.serving.sharing import addresses
from omniflash.serving.sharing.client import SharedDrive, SharedFile
from omniflash.serving.sharing.link import Link, NoOwner


def may_join(settings: Mapping[str, Any]) -> bool:
    """False for settings that only a card of one's own can honour."""
    own = any(settings.get(key) for key in ("waves", "cxl", "profile", "overrides"))
    return bool(settings.get("share", True)) and not own


def join(path: str, settings: Mapping[str, Any] | None = None) -> SharedDrive | None:
    """The owner of an image, or of the mount that a directory is in. None if there is none."""
    address = addresses.of_image(path)
    found = (address, "") if address else addresses.in_mount(path)
    return _connect(*found, path, settings or {}) if found else None


def join_mount(path: str, settings: Mapping[str, Any]) -> SharedDrive | None:
    """The same for any path inside a mount, which becomes the result's root."""
    found = addresses.in_mount(path)
    return _connect(*found, path, settings) if found else None


def open_in_mount(path: str, mode: str, settings: Mapping[str, Any]) -> SharedFile | None:
    """A regular file inside a mount, as its owner has it open."""
    if not os.path.isfile(path) or (shared := join_mount(path, settings)) is None:
        return None
    # The kernel checks our permissions, and on closing hands over what programs have mapped.
    os.close(os.open(path, os.O_RDONLY if mode == "rb" else os.O_RDWR))
    try:
        return shared.files.open("", _core.OpenMode.read if mode == "rb" else _core.OpenMode.update)
    except PermissionError:
        return None  # another user's writes go through the kernel


def _connect(
    address: addresses.Address, root: str, label: str, settings: Mapping[str, Any]
) -> SharedDrive | None:
    if not may_join(settings):
        return None
    link = Link(address, label, bool(settings.get("read_only")))
    try:
        link.session()
    except NoOwner:
        return None
    if settings.get("backend", "model") not in ("model", link.facts["backend"]):
        return None
    return SharedDrive(link, root)
