"""Turns a user's bytes into text."""

import io
import json


def decoded(
    stream: io.BufferedReader, errors: str = "strict", encoding: str | None = None
) -> io.TextIOWrapper:
    """Read `stream` as `encoding`, or else as Unicode, and leave its line ends as they are.

    A byte-order mark, or the zeros in the first character, show UTF-16 and UTF-32. All else is
    UTF-8: a legacy encoding is never guessed.
    """
    encoding = encoding or json.detect_encoding(stream.peek(4)[:4])
    return io.TextIOWrapper(stream, encoding, errors, newline="")
