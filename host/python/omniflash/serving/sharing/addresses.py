"""Where an owner listens: abstract unix sockets, which vanish with their process."""

import os
import re
import stat
from pathlib import PurePosixPath
from typing import NamedTuple

MOUNT_TYPE = b"fuse.omniflash"


class Address(NamedTuple):
    name: str
    # Anyone can listen on any name, so a client talks only to this user, its own, and root.
    owner: int


class Mounted(NamedTuple):
    address: Address
    directory: str
    root: str  # what of the drive is there: all of it, but for a bind mount


def of_image(path: str | os.PathLike[str]) -> Address | None:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    name = f"\0omniflash/image/{status.st_dev}/{status.st_ino}"
    return Address(name, status.st_uid) if stat.S_ISREG(status.st_mode) else None


def mounts() -> list[Mounted]:
    """The drives that are mounted, oldest first. It asks nothing of their servers."""

    def path_in(field: bytes) -> str:
        return os.fsdecode(re.sub(rb"\\([0-7]{3})", lambda m: bytes([int(m[1], 8)]), field))

    found = []
    with open("/proc/self/mountinfo", "rb") as table:
        for line in table:
            place, _, system = (part.split() for part in line.partition(b" - "))
            if system[0] == MOUNT_TYPE and (user := re.search(rb"\buser_id=(\d+)", system[-1])):
                address = Address(_mount_name(place[2].decode()), int(user[1]))
                found.append(Mounted(address, path_in(place[4]), path_in(place[3])))
    return found


def in_mount(path: str | os.PathLike[str]) -> tuple[Address, str] | None:
    """The server of a path inside a mounted drive, and the path's name on that drive."""
    try:
        device = os.stat(path).st_dev
    except (OSError, ValueError):
        return None
    if os.major(device) != 0:
        return None
    name, real = _mount_name(f"0:{os.minor(device)}"), PurePosixPath(os.path.realpath(path))
    for mount in reversed(mounts()):
        if mount.address.name == name and real.is_relative_to(mount.directory):
            inside = PurePosixPath(mount.root, real.relative_to(mount.directory))
            return mount.address, str(inside).lstrip("/")
    return None


def _mount_name(device: str) -> str:
    return f"\0omniflash/mount/{device}"
