"""Listens for clients, and gives each of their channels a thread."""

import os
import secrets
import select
import socket
import threading
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from omniflash import _core
from omniflash.serving.sharing import addresses
from omniflash.serving.sharing.channel import VERSION, Channel, Peer, new_socket
from omniflash.serving.sharing.requests import Requests, Served, Session
from omniflash.serving.sharing.rights import Rights, is_trusted
from omniflash.serving.sharing.values import error_to_json, to_json

# For the owner's user and root together, and as many again for all others.
MOST_CHANNELS = 128
MOST_REQUEST_BYTES = 1 << 20  # of JSON
GREETING_S = 5


class Owner:
    """It must be closed before its drive is."""

    def __init__(
        self,
        drive: _core.Drive,
        facts: dict[str, Any],
        placed: Counter[str],
        describe: Callable[[], dict[str, Any]],
    ) -> None:
        """Each client is told the `facts`."""
        self._served = Served(drive, placed, describe, self._status)
        self._facts = facts
        self._cache = _core.share_host_cache(drive.files)
        self._process = os.getpid()
        self._allows_others = False
        self._lock = threading.Lock()
        self._closed = False
        self._sessions: dict[str, Session] = {}
        self._listeners: dict[socket.socket, threading.Thread] = {}
        self._channels: dict[Channel, tuple[threading.Thread, bool]] = {}

    def listen(self, address: addresses.Address) -> None:
        """If another has the name, the drive is simply not shared by it."""
        listener = new_socket()
        try:
            listener.bind(address.name)
            listener.listen(socket.SOMAXCONN)
        except OSError:
            return listener.close()
        listener.setblocking(False)
        self._listeners[listener] = self._start(self._accept, listener)

    def add_mount(self, mount: _core.Mount, directory: str, allows_others: bool) -> None:
        """`directory` is the real path at which it has just been mounted."""
        self._served.mount, self._allows_others = mount, allows_others
        here = [each for each in addresses.mounts() if each.directory == directory]
        self.listen(here[-1].address)

    def close(self) -> None:
        """Cuts the clients off, and waits for their requests to end."""
        if os.getpid() != self._process:
            return
        with self._lock:
            self._closed = True
            threads = [*self._listeners.values(), *(each for each, _ in self._channels.values())]
            for connection in [*self._listeners, *(each.socket for each in self._channels)]:
                with suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)
        for thread in threads:
            if thread is not threading.current_thread():  # the collector may call this on any
                thread.join()
        vars(self).pop("_served", None)  # which refers back to us, and would keep the drive open

    @staticmethod
    def _start(run: Callable[..., None], *arguments: object) -> threading.Thread:
        thread = threading.Thread(target=run, args=arguments, name="omniflash-share", daemon=True)
        thread.start()
        return thread

    def _accept(self, listener: socket.socket) -> None:
        waiting = select.poll()
        waiting.register(listener, select.POLLIN)
        with listener:
            while waiting.poll() and not self._closed:
                try:
                    self._admit(Channel(new_socket(listener), MOST_REQUEST_BYTES))
                except (OSError, RuntimeError):  # out of descriptors or threads, for now
                    threading.Event().wait(0.05)

    def _admit(self, channel: Channel) -> None:
        peer = channel.peer()
        trusted = is_trusted(peer)
        with self._lock:
            if not trusted and not self._allows_others:
                refusal = "belongs to another user, and is not mounted with --allow-other"
            elif sum(kind == trusted for _, kind in self._channels.values()) >= MOST_CHANNELS:
                refusal = f"already serves {MOST_CHANNELS} connections, which is the limit"
            elif not self._closed:
                self._channels[channel] = self._start(self._serve, channel, peer), trusted
                return
            else:
                refusal = "is closing"
        with suppress(OSError):
            channel.send({"refused": refusal}, wait=False)
        channel.close()

    def _serve(self, channel: Channel, peer: Peer) -> None:
        try:
            channel.send({"version": VERSION, **self._facts})
            channel.socket.settimeout(GREETING_S)
            greeting = channel.receive().body
            channel.socket.settimeout(None)
            if "session" in greeting:
                self._work(channel, peer, self._sessions[greeting["session"]])
            else:
                self._hold_session(channel, Rights(peer, bool(greeting["read_only"])))
        except Exception as error:
            with suppress(OSError):
                channel.send({"error": error_to_json(error)}, wait=False)
        finally:
            with self._lock:
                del self._channels[channel]
                channel.close()

    def _hold_session(self, channel: Channel, rights: Rights) -> None:
        """A client's first channel only stands for its life, so that others may come and go."""
        token, session = secrets.token_hex(16), Session(rights)
        self._sessions[token] = session
        try:
            # The cache holds every user's files.
            lends = self._cache >= 0 and is_trusted(rights.peer)
            channel.send({"session": token}, [os.dup(self._cache)] if lends else [])
            channel.receive()
        finally:
            del self._sessions[token]
            for each in list(session.channels):
                each.hang_up()
            # Or their closing would write them back with the interpreter's lock held.
            for opened in list(session.files.values()):
                with suppress(OSError, _core.Error):
                    opened.file.flush()

    def _work(self, channel: Channel, peer: Peer, session: Session) -> None:
        if peer.user != session.rights.peer.user:
            raise ValueError("this session is another user's")
        requests = Requests(self._served, session, channel)
        session.channels.add(channel)
        try:
            channel.send({"window": True}, [channel.make_window()])
            while True:
                message = channel.receive()
                files: list[int] = []
                try:
                    reply = {"value": to_json(requests(*message), files)}
                except Exception as error:
                    reply = {"error": error_to_json(error)}
                channel.send(reply, files)
        finally:
            session.channels.discard(channel)

    def _status(self) -> dict[str, Any]:
        drive = self._served.drive
        return {
            "now_ns": drive.now_ns(),
            "clients": len(self._sessions),
            "flash": to_json(_core.drive_counters(drive), []),
            "cache": to_json(drive.files.stats(), []),
            "placed": dict(self._served.placed),
            "read_times": list(drive.files.read_times().items()),
        }
