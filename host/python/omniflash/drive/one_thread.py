"""Keeps a second thread out of a drive in simulated time, whose clock runs on its caller's."""

import threading
from functools import partial
from typing import Any

from omniflash import _core

ON_THE_CLOCK = (_core.FileSystem, _core.Compute, _core.File)
# Letting go of something must not fail, so these wait for their turn.
WAITING = ("flush", "close")


class OneThread:
    """Stands for a compiled object, and for those that it gives out."""

    def __init__(self, target: object, turn: "threading.RLock | None" = None) -> None:
        self._target = target
        self._turn = turn or threading.RLock()

    def __getattr__(self, name: str) -> Any:
        member = getattr(self._target, name)
        return partial(self._call, name) if callable(member) else self._guarded(member)

    def __del__(self) -> None:
        with self._turn:
            del self._target

    def _call(self, name: str, *arguments: object, **keywords: object) -> Any:
        if not self._turn.acquire(blocking=name in WAITING):
            raise _core.Error(
                "another thread is using this drive, and simulated time is for one thread at a "
                'time; open it with clock="wall"'
            )
        try:
            named = {key: bare(value) for key, value in keywords.items()}
            return self._guarded(getattr(self._target, name)(*map(bare, arguments), **named))
        finally:
            self._turn.release()

    def _guarded(self, value: object) -> Any:
        return OneThread(value, self._turn) if isinstance(value, ON_THE_CLOCK) else value


def bare(value: Any) -> Any:
    """The compiled object itself."""
    return value._target if isinstance(value, OneThread) else value
