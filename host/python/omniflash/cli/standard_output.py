"""Standard output whose failures, such as a full disk or a reader that has gone, name it."""

import io
import os
import sys
from typing import Any


class NamedOutput(io.FileIO):
    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            # What is still buffered would fail again as Python exits, so it goes nowhere.
            os.dup2(os.open(os.devnull, os.O_WRONLY), self.fileno())
            error.filename = "standard output"
            raise


def use_named_standard_output() -> None:
    given = sys.stdout
    if given is not sys.__stdout__ or not isinstance(given, io.TextIOWrapper):
        return
    sys.stdout = io.TextIOWrapper(
        io.BufferedWriter(NamedOutput(given.fileno(), "w", closefd=False)),
        given.encoding,
        "backslashreplace",  # for names that the locale cannot show
        line_buffering=given.line_buffering or given.write_through,
    )
