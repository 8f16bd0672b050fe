"""What a client may do. Another user reads by the files' permissions, and changes nothing."""

import errno
import os
import posixpath
from dataclasses import dataclass

from omniflash import _core
from omniflash.serving.sharing.channel import Peer

READ, SEARCH = 4, 1


def is_trusted(peer: Peer) -> bool:
    return peer.user in (0, os.geteuid())


@dataclass(frozen=True)
class Rights:
    peer: Peer
    read_only: bool  # as the client asked

    def require_trust(self, path: str | None = None) -> None:
        if not is_trusted(self.peer):
            cause = "another user owns this drive, so only its mount can do this for you"
            raise PermissionError(errno.EACCES, cause, path)

    def require_writing(self, path: str | None = None) -> None:
        self.require_trust(path)
        if self.read_only:
            raise OSError(errno.EROFS, os.strerror(errno.EROFS), path)

    def find(self, files: _core.FileSystem, path: str, wanted: int = 0) -> tuple[str, int]:
        """A path and a base for `files`, if the client may reach that file and do what is wanted.

        Another user's path is walked by ids, so no rename can come between a check and its use.
        """
        if is_trusted(self.peer):
            return path, 0
        names = posixpath.normpath(path.lstrip("/")).split("/")
        info = files.stat("")
        try:
            for name in names if names != ["."] else ():
                if info.kind == "directory":
                    self._require(info, SEARCH)
                info = files.stat(name, info.id)
            self._require(info, wanted)
        except OSError as error:
            error.filename = path
            raise
        return "", info.id

    def _require(self, info: _core.FileInfo, wanted: int) -> None:
        shift = 6 if info.owner == self.peer.user else 3 if info.group in self.peer.groups else 0
        if info.mode >> shift & wanted != wanted:
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
