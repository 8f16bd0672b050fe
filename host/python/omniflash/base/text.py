"""Turns a user's bytes into text."""

import io
import json


def decoded(
    stream: io.BufferedReader, errors: str = "strict", encoding: str | None = None
) -> io.TextIOWrapper:
    """Read `stream` as Unicode, or else as `encoding`, and leave its line ends as they are.

    A byte-order mark, or the zeros in the first character, show UTF-16 and UTF-32. All else is
    `encoding` or UTF-8: a legacy encoding is never guessed.
    """
    shown = json.detect_encoding(stream.peek(4)[:4])
    encoding = encoding if encoding and shown == "utf-8" else shown
    return io.TextIOWrapper(stream, encoding, errors, newline="")
