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


def create_namespace(
    image: str | os.PathLike[str], name: str, size: int | str, isolation: str = "none"
) -> dict[str, Any]:
    """Make a namespace of zeros, of `size` bytes or such as "1GiB", and return the new list.

    With an `isolation` it has its own GC and its own part of the write buffer. "channel" and "die"
    give it those for itself, and "shared" a fair share of the dies that no namespace owns.
    """
    require_local(image)
    size = _core.parse_size(size) if isinstance(size, str) else integer(size, "size")
    if not 0 <= size < 2**64:
        raise InputError(f"a namespace cannot have {size} bytes")
    listed = _core.create_namespace(image, utf8(name, "name"), size, utf8(isolation, "isolation"))
    return _document(image, listed)


def delete_namespace(image: str | os.PathLike[str], name: str) -> dict[str, Any]:
    """Delete a namespace with all its data, and return the new list."""
    require_local(image)
    return _document(image, _core.delete_namespace(image, utf8(name, "name")))


def rename_namespace(image: str | os.PathLike[str], name: str, new_name: str) -> dict[str, Any]:
    """Give a namespace another name, and return the new list. Its id and its data stay."""
    require_local(image)
    listed = _core.rename_namespace(image, utf8(name, "name"), utf8(new_name, "new_name"))
    return _document(image, listed)


def _document(image: str | os.PathLike[str], listed: _core.NamespaceList) -> dict[str, Any]:
    return {
        "image": os.fspath(image),
        "namespaces": [
            {
                "id": space.id,
                "name": space.name,
                "size_bytes": space.size_bytes,
                "isolation": space.isolation,
                "dies": space.dies,
                "channels": space.channels,
                "buffer_bytes": space.buffer_bytes,
            }
            for space in listed.namespaces
        ],
        "free_bytes": listed.free_bytes,
        "free_bytes_with": listed.free_bytes_with,
        "swaps": listed.swaps,
    }
