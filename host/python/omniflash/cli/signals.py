"""Lets a command that has made a scratch folder remove it when it is told to end."""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

ENDING = (signal.SIGTERM, signal.SIGHUP)


class Ended(BaseException):
    pass


@contextmanager
def unwinding_on_signals() -> Iterator[None]:
    """The first signal unwinds the stack as Ctrl-C does, and then ends the process.

    A second one ends it at once.
    """
    caught = [number for number in ENDING if signal.getsignal(number) == signal.SIG_DFL]

    def restore() -> None:
        for number in caught:
            signal.signal(number, signal.SIG_DFL)

    def unwind(number: int, _frame: object) -> NoReturn:
        restore()
        raise Ended(number)

    try:
        for number in caught:
            signal.signal(number, unwind)
        yield
    except Ended as ended:
        os.kill(os.getpid(), ended.args[0])
        raise
    finally:
        restore()
