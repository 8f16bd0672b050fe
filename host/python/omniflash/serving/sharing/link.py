"""A client's connections to the owner of a drive."""

import errno
import mmap
import os
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from omniflash._core import Error
from omniflash.serving.sharing.addresses import Address
from omniflash.serving.sharing.channel import VERSION, Channel, Message, new_socket
from omniflash.serving.sharing.values import error_from_json, from_json

MOST_IDLE_CHANNELS = 8


class NoOwner(Error):
    """Nobody whom we would trust serves the drive."""


class Link:
    """Any thread may use it. It connects at its first use, and anew in a forked child."""

    def __init__(self, address: Address, label: str, read_only: bool = False) -> None:
        self.address, self.label, self.read_only = address, label, read_only
        self.facts: dict[str, Any] = {}
        self._closed = False
        self._forget()

    def _forget(self) -> None:
        self._process = os.getpid()
        self._lock = threading.RLock()
        self._anchor: Channel | None = None
        self._session = ""
        self.cache: mmap.mmap | None = None  # the owner's, if it lets us read there
        self._idle: deque[Channel] = deque()

    def __del__(self) -> None:
        self.close()

    def session(self) -> str:
        """Connects if need be. What is open on the drive belongs to one session."""
        if self._process != os.getpid():
            self._forget()
        with self._lock:
            if self._closed:
                raise OSError(errno.EBADF, "the drive is closed")
            if self._anchor is None:
                self._anchor, answer = self._dial({"read_only": self.read_only})
                self._session = answer.body["session"]
                for file in answer.files:
                    with suppress(OSError):  # as under `ulimit -v`
                        self.cache = mmap.mmap(file, 0, prot=mmap.PROT_READ)
            return self._session

    def holds(self, session: str) -> bool:
        return not self._closed and self._process == os.getpid() and session == self._session

    @contextmanager
    def channel(self) -> Iterator[Channel]:
        """Yield one for this thread alone. An exception drops it, which ends its work."""
        session = self.session()
        try:
            channel = self._idle.pop()
        except IndexError:
            try:
                channel, answer = self._dial({"session": session})
            except NoOwner:
                raise self._lost() from None
            channel.map_window(answer.files[0])
        try:
            yield channel
        except BaseException:
            channel.close()
            raise
        if len(self._idle) < MOST_IDLE_CHANNELS and not self._closed:
            self._idle.append(channel)
        else:
            channel.close()

    def send(self, channel: Channel, body: Any, files: Sequence[int] = ()) -> None:
        try:
            channel.send(body, files)
        except ConnectionError:
            raise self._lost() from None

    def receive(self, channel: Channel) -> Message:
        try:
            return channel.receive()
        except ConnectionError:
            raise self._lost() from None

    def call(self, *body: Any) -> Any:
        with self.channel() as channel:
            self.send(channel, body)
            outcome = outcome_of(self.receive(channel))
        return returned(outcome)

    def close(self) -> None:
        self._closed, self.cache = True, None
        while self._idle:
            self._idle.pop().close()
        if self._anchor:
            self._anchor.close()

    def _lost(self) -> Error:
        return Error(f"{self.label}: its owner has closed it or died; open it again")

    def _dial(self, greeting: dict[str, Any]) -> tuple[Channel, Message]:
        channel = Channel(new_socket())
        try:
            channel.socket.connect(self.address.name)
            owner = channel.peer()
            if owner.user not in (0, os.geteuid(), self.address.owner):
                raise ConnectionRefusedError
            facts = channel.receive().body
            if facts.get("version", VERSION) != VERSION:
                facts = {"refused": "runs another version of omniflash"}
            if "refused" in facts:
                raise Error(
                    f"{self.label}: in use by process {owner.process}; that {facts['refused']}"
                )
            channel.send(greeting)
            answer = channel.receive()
            if "error" in answer.body:  # as from a later owner, which knows no session of ours
                raise ConnectionRefusedError
        except BaseException as error:
            channel.close()
            if isinstance(error, ConnectionError):
                raise NoOwner(f"{self.label}: no process has it open and shares it") from None
            raise
        self.facts = {**facts, "process": owner.process}
        return channel, answer


def outcome_of(reply: Message) -> Any:
    """A reply's value, or its exception. Take it before the channel is given back."""
    if "error" in reply.body:
        return error_from_json(*reply.body["error"])
    return from_json(reply.body["value"], reply.files)


def returned(outcome: Any) -> Any:
    try:
        if isinstance(outcome, Exception):
            raise outcome
        return outcome
    finally:
        del outcome  # or the exception and its traceback would keep each other
