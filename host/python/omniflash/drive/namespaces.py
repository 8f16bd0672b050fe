"""Dividing a raw image among tenants."""

import os
from typing import Any

from omniflash import InputError, _core
from omniflash.base.arguments import integer, utf8
from omniflash.serving.nvme import require_local


def list_namespaces(image: str | os.PathLike[str]) -> dict[str, Any]:
    """What `omniflash namespace list --json` prints. An undivided drive is one, `default`."""
    require_local(image)
    return _document(image, _core.list_namespaces(image))


def create_namespace(image: str | os.PathLike[str], name: str, size: int | str) -> dict[str, Any]:
    """Make a namespace of zeros, of `size` bytes or such as "1GiB", and return the new list."""
    require_local(image)
    size = _core.parse_size(size) if isinstance(size, str) else integer(size, "size")
    if not 0 <= size < 2**64:
        raise InputError(f"a namespace cannot have {size} bytes")
    return _document(image, _core.create_namespace(image, utf8(name, "name"), size))


def delete_namespace(image: str | os.PathLike[str], name: str) -> dict[str, Any]:
    """Delete a namespace with all its data, and return the new list."""
    require_local(image)
    return _document(image, _core.delete_namespace(image, utf8(name, "name")))


def _document(image: str | os.PathLike[str], listed: _core.NamespaceList) -> dict[str, Any]:
    return {
        "image": os.fspath(image),
        "namespaces": [
            {"id": space.id, "name": space.name, "size_bytes": space.size_bytes}
            for space in listed.namespaces
        ],
        "free_bytes": listed.free_bytes,
    }
