"""The search through text."""

import io
import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeAlias, Unpack

from omniflash._core import InputError
from omniflash.drive.drive_file import byte_view
from omniflash.drive.operations import Operations, Options, Source, Target, printable, request
from omniflash.drive.results import Report

Pattern: TypeAlias = str | bytes


@dataclass(frozen=True)
class Matches:
    matches: int  # lines
    data: bytes | None  # the lines as grep prints them; None if they went to a target
    report: Report

    @property
    def lines(self) -> list[bytes]:
        """Each without its newline."""
        return (self.data or b"").split(b"\n")[:-1]


def one_a_line(patterns: Pattern | Iterable[Pattern]) -> bytes:
    single = isinstance(patterns, str | bytes) or not isinstance(patterns, Iterable)
    lines = []
    for pattern in [patterns] if single else patterns:
        if not isinstance(pattern, str | bytes):
            raise InputError(f"a pattern is a str or bytes, not {type(pattern).__name__}")
        lines.append(os.fsencode(pattern) + b"\n")
    return b"".join(lines)


class Grepping(Operations):
    def grep(
        self,
        patterns: Pattern | Iterable[Pattern],
        source: Source,
        target: Target | None = None,
        *,
        fixed_strings: bool = False,
        extended_regexp: bool = False,
        ignore_case: bool = False,
        invert_match: bool = False,
        count: bool = False,
        line_number: bool = False,
        **options: Unpack[Options],
    ) -> Matches:
        """Find the lines that match any of `patterns`, as `LC_ALL=C grep -a` does.

        The keywords are grep's long options, and the patterns have its syntax, not Python's. A file
        of LZ4 frames is searched as its content. With `count`, no lines are given.
        """
        text, kept = byte_view(one_a_line(patterns)), io.BytesIO()
        flags = (fixed_strings, extended_regexp, ignore_case, invert_match, count, line_number)
        with (
            self._holding_card,
            self._source(source) as file,
            self._target(kept if target is None else target, file) as (out, write),
        ):
            name, asked = printable(file.name), request(options, write)
            done = self._compute.grep(file.core, name, text, list(map(bool, flags)), out, asked)
        data = kept.getvalue() if target is None else None
        return Matches(done.matches, data, self._report(done))
